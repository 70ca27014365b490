//! All that the rewriting does not handle.

use std::fmt;

/// Why a design was not rewritten.
#[derive(Debug)]
pub struct Refusal {
    pub reason: Reason,
    /// The line and its text, or the name of the signal or module.
    pub place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Syntax,
    UnknownName,
    Sensitivity,
    OtherClock,
    ClockAsData,
    Range,
    Connection,
    Case,
    KindOfAssignment,
    Drivers,
    ReadTooEarly,
    Latch,
    TemporaryEscapes,
    MemoryOrder,
    Initial,
    Loop,
    TooWide,
    TooManyCopies,
    NotShared,
}

impl Reason {
    pub(super) fn at(self, place: &str) -> Refusal {
        Refusal { reason: self, place: place.to_owned() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rule = match self.reason {
            Reason::Syntax => "only the Verilog that the export writes is understood",
            Reason::UnknownName => "a name must be declared once, before it is used",
            Reason::Sensitivity => "a process must start with `@(*)` or `@(posedge CLOCK)`",
            Reason::OtherClock => "every clock must be the top's input `clock`",
            Reason::ClockAsData => "no logic may read the clock",
            Reason::Range => "a range must end at 0, and a choice of bits must lie within it",
            Reason::Connection => "each port must be joined once, to a whole signal of its width",
            Reason::Case => {
                "a `case` must end in `default`, and have single constants of one width as labels"
            }
            Reason::KindOfAssignment => {
                "`<=` is for registers and RAMs in a clocked process, and `=` for all else"
            }
            Reason::Drivers => "a signal must have one driver, and an input none",
            Reason::ReadTooEarly => "a process must assign a variable before it reads it",
            Reason::Latch => "a combinational process must assign its bits on every path",
            Reason::TemporaryEscapes => {
                "only a clocked process itself may read what it assigns with `=`"
            }
            Reason::MemoryOrder => "a RAM must be read by a clocked process, before it is written",
            Reason::Initial => "only a register may have a value at power-up, which is a constant",
            Reason::Loop => "the logic must have no loop, not even through two copies of a module",
            Reason::TooWide => {
                "a signal of more than 512 bits must be no pin, and have no computed choice of bits"
            }
            Reason::TooManyCopies => "a shared module may have at most 64 instances",
            Reason::NotShared => "a module that is to be shared must have an instance",
        };
        write!(f, "{rule}: {}", self.place)
    }
}

impl std::error::Error for Refusal {}
