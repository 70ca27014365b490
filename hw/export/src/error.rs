//! What the export refuses, each with its cure.

use std::collections::BTreeSet;
use std::fmt;

/// All the faults of a design, in the order of its files and lines.
#[derive(Debug)]
pub struct Error(pub BTreeSet<Fault>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    /// The file and the line.
    pub place: Option<(String, usize)>,
    pub refusal: Refusal,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    // For these, Rust-HDL would write wrong Verilog and say nothing.
    MatchGuard,
    EarlyWildcard,
    InclusiveRange,
    LoopHidesSignal(String),
    IndexArithmetic,
    BitwiseInComparison,
    /// The part of an expression that Verilog works out in too many bits.
    Widened(String),
    Signed,

    UnknownName(String),
    ComputedElement(String),
    SliceOfExpression,
    Bidirectional,
    SharedName(String, String),
    Undriven(String),
    RecordWidth(String),
    ForeignVerilog(String),
    NoSource(String),
    UpdateNotRead,
    Unreadable(String),
    /// A signal, and what is wrong with its type.
    InSignal(String, Box<Refusal>),
}

impl Refusal {
    pub(crate) fn at(self, file: &str, line: usize) -> Fault {
        Fault { place: Some((file.to_owned(), line)), refusal: self }
    }

    pub(crate) fn nowhere(self) -> Fault {
        Fault { place: None, refusal: self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::MatchGuard => write!(f, "Rust-HDL drops a `match` guard; use `if`"),
            Self::EarlyWildcard => {
                write!(f, "Verilog tries the arms after a `_` first; make that arm the last")
            }
            Self::InclusiveRange => {
                write!(f, "Rust-HDL loses the last turn of `a..=b`; write `a..b + 1`")
            }
            Self::LoopHidesSignal(name) => {
                write!(f, "Rust-HDL takes `self.{name}` for this loop's variable; rename one")
            }
            Self::IndexArithmetic => write!(
                f,
                "Rust-HDL drops `.index()`, so Verilog works this out in fewer bits than Rust; \
                 do the arithmetic in a `Local` that is wide enough"
            ),
            Self::BitwiseInComparison => {
                write!(f, "Verilog compares before it applies `&`, `|` or `^`; add brackets")
            }
            Self::Widened(part) => write!(
                f,
                "Verilog works out `{part}` in more bits than Rust, and keeps the extra ones; \
                 assign it to a `Local` first"
            ),
            Self::Signed => write!(
                f,
                "Rust-HDL extends no sign in a cast or a shift; use `Bits`, and fill the top bits \
                 yourself"
            ),
            Self::UnknownName(name) => write!(
                f,
                "`{name}` is no signal, decimal number or value of a signal's enum; \
                 give a Rust `const` a `Constant` field"
            ),
            Self::ComputedElement(index) => write!(
                f,
                "`[{index}]` may hold only numbers and loop variables; use a loop of `if`s"
            ),
            Self::SliceOfExpression => {
                write!(f, "Verilog takes bits only from a signal; assign this to a `Local` first")
            }
            Self::Bidirectional => write!(f, "a signal must have one direction; use two"),
            Self::SharedName(one, other) => {
                write!(f, "`{one}` and `{other}` would share a name in Verilog; rename one")
            }
            Self::Undriven(signal) => write!(f, "nothing drives {signal}; assign it"),
            Self::RecordWidth(name) => write!(
                f,
                "the fields of {name} do not add up to its width; describe an enum that has spare \
                 bits with `padded_enum`"
            ),
            Self::ForeignVerilog(block) => write!(
                f,
                "{block} has Verilog of its own, which cannot be checked; build it from `DFF`, an \
                 empty `RAM` and `#[hdl_gen]`"
            ),
            Self::NoSource(block) => write!(
                f,
                "the sources do not have exactly one struct that {block} could be; add its crate \
                 to them, write it without a macro, or give it a name of its own"
            ),
            Self::UpdateNotRead => write!(
                f,
                "this block's `update` is not in its file as it was compiled; write one \
                 `impl Logic` beside the struct, without a macro"
            ),
            Self::Unreadable(cause) => write!(f, "cannot read {cause}"),
            Self::InSignal(signal, refusal) => write!(f, "in {signal}: {refusal}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|Fault { place, refusal }| match place {
            Some((file, line)) => writeln!(f, "{file}:{line}: {refusal}"),
            None => writeln!(f, "{refusal}"),
        })
    }
}

impl std::error::Error for Error {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self([fault].into())
    }
}

impl FromIterator<Fault> for Error {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Self(faults.into_iter().collect())
    }
}
