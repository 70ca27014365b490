use crate::designs;
use crate::uart::Uart;
use matchwire_spec::bridge::BAUD;
use matchwire_verilated::{Design, Model, Pin};
use std::io::{self, ErrorKind, Read, Write};

/// A read times out after this many cycles of silence: twice what the longest `Fill` takes.
const PATIENCE_CYCLES: u64 = 16_000;
/// Longer than the board takes to leave reset.
const START_CYCLES: u64 = 32;

/// A Verilated board, as the serial port that leads to it. Its clock runs while a read waits.
pub struct SimulatedBoard {
    model: Model,
    uart: Uart,
    rx: Pin,
    tx: Pin,
    cycles: u64,
}

impl Default for SimulatedBoard {
    fn default() -> Self {
        Self::of(&designs::BOARD)
    }
}

impl SimulatedBoard {
    /// The board design with one core for handlers on node 0.
    pub fn with_handler_core() -> Self {
        Self::of(&designs::HANDLER_BOARD)
    }

    /// Powers on any design that has the ports of `matchwire_board`, such as its netlist.
    pub fn of(design: &'static Design) -> Self {
        let mut board = Self::wired_to(design);
        board.hold("locked", true);
        board
    }

    fn wired_to(design: &'static Design) -> Self {
        let model = Model::new(design, "board");
        let (rx, tx) = (model.pin("uart_rx"), model.pin("uart_tx"));
        let mut board = Self { model, uart: Uart::default(), rx, tx, cycles: 0 };
        board.set_baud(BAUD);
        board
    }

    /// Changes the rate at the computer's end.
    pub fn set_baud(&mut self, baud: u32) {
        self.uart.baud = baud.into();
    }

    /// Sets `reset` or `locked`, and gives the board time to notice.
    pub fn hold(&mut self, input: &str, high: bool) {
        self.model.set(self.model.pin(input), high);
        (0..START_CYCLES).for_each(|_| self.tick());
    }

    /// Since power-on.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    fn tick(&mut self) {
        self.model.set(self.rx, self.uart.drive());
        self.model.tick();
        self.uart.sample(self.model.is_high(self.tx));
        self.cycles += 1;
    }
}

impl Read for SimulatedBoard {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut deadline = self.cycles + PATIENCE_CYCLES;
        while self.uart.received.is_empty() {
            if self.cycles == deadline {
                return Err(ErrorKind::TimedOut.into());
            }
            self.tick();
            if self.uart.is_sending() {
                deadline = self.cycles + PATIENCE_CYCLES;
            }
        }
        self.uart.received.read(into)
    }
}

impl Write for SimulatedBoard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.uart.to_send.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use matchwire_serial::{Bridge, Error, Place};

    #[test]
    fn the_bridge_outlives_a_card_that_ignores_it() {
        let mut line = SimulatedBoard::wired_to(&designs::LONE_BRIDGE);
        line.hold("reset", false);
        let mut bridge = Bridge::connect(&mut line).unwrap();
        let card = |node| Place { node, memory: false, offset: 0 };
        assert_eq!(bridge.read(card(0), 2), Err(Error::Unanswered(0)));
        assert_eq!(bridge.write(card(1), &[1, 2]), Err(Error::Unanswered(1)));
        assert!(Bridge::connect(line).is_ok());
    }
}
