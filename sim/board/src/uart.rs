//! The computer's end of the serial line, in cycles of the board's clock.

use std::collections::VecDeque;

/// A start bit, 8 data bits and a stop bit.
const BITS: u64 = 10;
const CLOCK_HZ: u64 = matchwire_spec::bridge::CLOCK_MHZ * 1_000_000;

/// A byte on its way.
#[derive(Default)]
struct Character {
    /// Lowest first, from the start bit.
    bits: u16,
    /// Cycles since it began, times the baud rate. A bit lasts `CLOCK_HZ` of these.
    elapsed: u64,
}

#[derive(Default)]
pub struct Uart {
    pub baud: u64,
    pub to_send: VecDeque<u8>,
    pub received: VecDeque<u8>,
    sending: Option<Character>,
    receiving: Option<Character>,
}

impl Uart {
    pub fn is_sending(&self) -> bool {
        self.sending.is_some()
    }

    /// The level to drive in this cycle.
    pub fn drive(&mut self) -> bool {
        if self.sending.as_ref().is_none_or(|sending| sending.elapsed >= BITS * CLOCK_HZ) {
            let framed = |byte| Character { bits: 1 << 9 | u16::from(byte) << 1, elapsed: 0 };
            self.sending = self.to_send.pop_front().map(framed);
        }
        let Some(sending) = &mut self.sending else { return true };
        let bit = sending.elapsed / CLOCK_HZ;
        sending.elapsed += self.baud;
        sending.bits >> bit & 1 == 1
    }

    /// Takes the level in this cycle. A byte without its stop bit is dropped.
    pub fn sample(&mut self, high: bool) {
        if self.receiving.is_none() && high {
            return;
        }
        let receiving = self.receiving.get_or_insert_default();
        let middles_passed = |elapsed| (elapsed + CLOCK_HZ / 2) / CLOCK_HZ;
        let bit = middles_passed(receiving.elapsed);
        receiving.elapsed += self.baud;
        if middles_passed(receiving.elapsed) > bit {
            receiving.bits |= u16::from(high) << bit;
            if bit == BITS - 1 {
                self.received.extend(high.then_some((receiving.bits >> 1) as u8));
                self.receiving = None;
            }
        }
    }
}
