//! What ties the board design to one board: a PLL, and the places of the pins.

use super::board::{Board, Tie};

/// The baud rate follows the clock, and a UART tolerates about twice this.
const MOST_ERROR_PPM: u32 = 10_000;

/// The dividers of an ECP5's PLL, which feeds back from one output and gives the clock on another.
#[derive(Debug, PartialEq)]
pub struct Pll {
    input: u32,
    feedback: u32,
    feedback_output: u32,
    output: u32,
    /// What it makes.
    pub mhz: f64,
}

impl Pll {
    /// The most exact setting; of those, the one with the fastest phase detector, and then the
    /// oscillator nearest its middle. The ranges are those of Lattice's data sheet for the family.
    pub fn new(from_mhz: f64, to_mhz: f64) -> Option<Self> {
        let inputs =
            (1..=128).filter(|&input| (10.0..=400.0).contains(&(from_mhz / f64::from(input))));
        let loops = inputs.flat_map(|input| (1..=80).map(move |feedback| (input, feedback)));
        let settings = loops.flat_map(|(input, feedback)| {
            (1..=128).filter_map(move |feedback_output| {
                let oscillator =
                    from_mhz / f64::from(input) * f64::from(feedback * feedback_output);
                let output = (oscillator / to_mhz).round();
                let mhz = oscillator / output;
                let error_ppm = ((mhz / to_mhz - 1.0).abs() * 1e6) as u32;
                let pll = Self { input, feedback, feedback_output, output: output as u32, mhz };
                let rank = (error_ppm, input, (oscillator - 600.0).abs() as u32);
                (error_ppm <= MOST_ERROR_PPM && (400.0..=800.0).contains(&oscillator))
                    .then_some((rank, pll))
            })
        });
        settings.min_by_key(|(rank, _)| *rank).map(|(_, pll)| pll)
    }
}

/// The top, `matchwire_fpga`. It only joins the vendor's PLL to `matchwire_board`, and ties pins.
pub fn verilog(board: &Board, pll: &Pll) -> String {
    let Pll { input, feedback, feedback_output, output, .. } = pll;
    let (button_port, reset) = match &board.button {
        Some(button) if button.active_low => ("input wire button, ", "~button"),
        Some(_) => ("input wire button, ", "button"),
        None => ("", "1'b0"),
    };
    let (mut tie_ports, mut ties) = (String::new(), String::new());
    for Tie { port, high, .. } in &board.ties {
        tie_ports += &format!(", output wire {port}");
        ties += &format!("    assign {port} = 1'b{};\n", u8::from(*high));
    }
    format!(
        r#"module matchwire_fpga (input wire oscillator, {button_port}input wire uart_rx, output wire uart_tx{tie_ports});
    wire clock, feedback, locked;
{ties}
    (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
    EHXPLLL #(
        .CLKI_DIV({input}), .CLKFB_DIV({feedback}), .FEEDBK_PATH("CLKOP"),
        .CLKOP_ENABLE("ENABLED"), .CLKOP_DIV({feedback_output}), .CLKOP_CPHASE({}),
        .CLKOS_ENABLE("ENABLED"), .CLKOS_DIV({output}), .CLKOS_CPHASE({})
    ) pll (
        .CLKI(oscillator), .CLKFB(feedback), .CLKOP(feedback), .CLKOS(clock), .LOCK(locked),
        .RST(1'b0), .STDBY(1'b0)
    );

    matchwire_board board (
        .clock(clock), .reset({reset}), .locked(locked), .uart_rx(uart_rx), .uart_tx(uart_tx)
    );
endmodule
"#,
        feedback_output - 1,
        output - 1,
    )
}

/// The pins and the oscillator's frequency, in Lattice's LPF format.
pub fn preferences(board: &Board) -> String {
    let mut text = format!("FREQUENCY PORT \"oscillator\" {} MHZ;\n", board.clock_mhz);
    for (port, pin) in board.pins() {
        // An input with nothing on it must read as a released button, or an idle line.
        let pull = match (port, &board.button) {
            ("button", Some(button)) if !button.active_low => " PULLMODE=DOWN",
            ("button" | "uart_rx", _) => " PULLMODE=UP",
            _ => "",
        };
        text += &format!("LOCATE COMP \"{port}\" SITE \"{}\";\n", pin.site);
        text += &format!("IOBUF PORT \"{port}\" IO_TYPE={}{pull};\n", pin.standard);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pll_makes_the_clock_from_the_usual_oscillators() {
        for (from, to) in
            [12.0, 25.0, 48.0, 50.0, 100.0, 125.0].into_iter().flat_map(|f| [(f, 60.0), (f, 75.0)])
        {
            let Pll { input, feedback, feedback_output, output, .. } = Pll::new(from, to).unwrap();
            let oscillator = from / f64::from(input) * f64::from(feedback * feedback_output);
            assert!((400.0..=800.0).contains(&oscillator));
            assert_eq!(oscillator / f64::from(output), to, "from {from} MHz");
        }
        assert!((Pll::new(14.31818, 60.0).unwrap().mhz - 60.0).abs() < 0.6);
        assert_eq!(Pll::new(9.0, 60.0), None);
    }
}
