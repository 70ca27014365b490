//! The two blocks whose Verilog Rust-HDL gives as text: `DFF` and `RAM`.

use crate::expression::Number;
use crate::instance::Instance;

/// A RAM with fewer rows is better made of logic, which answers sooner. A hart's registers need that.
const BLOCK_RAM_ROWS: usize = 64;

pub enum Primitive {
    FlipFlop { at_power_up: Number },
    Ram { rows: usize, bits: usize },
}

impl Primitive {
    /// The one whose text is `code`, but for spaces.
    pub fn recognise(instance: &Instance, code: &str) -> Option<Self> {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>();
        let bits_of = |name| instance.ports().find(|port| port.name == name).map(|p| p.holds.bits);
        let candidate = match bits_of("read_address").zip(bits_of("read_data")) {
            Some((address_bits, bits)) => Self::Ram { rows: 1 << address_bits, bits },
            None => {
                let (value, _) = code.split_once('=')?.1.split_once(';')?;
                Self::FlipFlop { at_power_up: Number::from_hex(value.trim())? }
            }
        };
        (squeeze(&candidate.statements()) == squeeze(code)).then_some(candidate)
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::FlipFlop { .. } => "flip_flop",
            Self::Ram { .. } => "ram",
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::FlipFlop { .. } => "A register on a clock of its own.".to_owned(),
            Self::Ram { rows, bits } => format!(
                "A RAM of {rows} rows of {bits} bits. A read takes a cycle, and may give any value\n\
                 if its row is written in that cycle."
            ),
        }
    }

    /// The body of its module.
    pub fn text(&self) -> String {
        // No block uses a row that it reads while writing it, so synthesis need add no bypass.
        let attributes = match self {
            Self::FlipFlop { .. } => "",
            Self::Ram { rows: BLOCK_RAM_ROWS.., .. } => "(* ram_style = \"block\", no_rw_check *) ",
            Self::Ram { .. } => "(* no_rw_check *) ",
        };
        format!("    {attributes}{}", self.statements())
    }

    fn statements(&self) -> String {
        match self {
            Self::FlipFlop { at_power_up } => format!(
                "initial begin
        q = {};
    end

    always @(posedge clock) begin
        q <= d;
    end
",
                at_power_up.hex()
            ),
            Self::Ram { rows, bits } => format!(
                "reg [{}:0] mem [{}:0];

    always @(posedge read_clock) begin
        read_data <= mem[read_address];
    end

    always @(posedge write_clock) begin
        if (write_enable) begin
            mem[write_address] <= write_data;
        end
    end
",
                bits - 1,
                rows - 1
            ),
        }
    }
}
