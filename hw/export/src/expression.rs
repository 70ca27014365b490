//! Expressions whose names are resolved and whose widths are known, and their text.
//!
//! The text may have fewer bits than Rust-HDL's, but never fewer than Rust's. `widths` has refused
//! every expression for which that would matter.

use rust_hdl_core::ast::VerilogLiteral;

/// A larger number is mostly a mask, which reads better in hexadecimal.
const MOST_IN_DECIMAL: u128 = 1024;
/// Of a number that is written without a width.
pub const INTEGER_BITS: usize = 32;

/// Gives a signal's name in the text.
pub type Namer<'a> = &'a dyn Fn(&str) -> String;

#[derive(Clone, PartialEq)]
pub struct Number {
    pub bits: usize,
    /// In hexadecimal.
    digits: String,
}

#[derive(Clone, PartialEq)]
pub enum Expression {
    Number(Number),
    /// A value of an enum, by the name of its `localparam`, and its bits.
    Code(String, usize),
    Part(Part),
    Cast(Box<Expression>, usize),
    Not(Box<Expression>),
    Negate(Box<Expression>),
    /// `And`, `Or` or `Xor` of all its bits.
    Reduce(Operator, Box<Expression>),
    Binary(Box<Expression>, Operator, Box<Expression>),
    ReplaceBit {
        of: Box<Expression>,
        index: Box<Expression>,
        with: Box<Expression>,
    },
}

/// Some bits of a signal.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub signal: String,
    pub start: Start,
    pub bits: usize,
}

#[derive(Clone, PartialEq)]
pub enum Start {
    Whole,
    /// A field of a record, by the name of the `localparam` that has its offset.
    Field(String),
    At(Box<Expression>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Multiply,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Compare(&'static str),
    Logical(&'static str),
}

impl Number {
    pub fn new(value: u128, bits: usize) -> Self {
        Self { bits, digits: format!("{value:x}") }
    }

    /// One that Rust does not give a width.
    pub fn integer(value: u128) -> Self {
        Self::new(value, INTEGER_BITS.max((u128::BITS - value.leading_zeros()) as usize))
    }

    pub fn of(literal: &VerilogLiteral) -> Self {
        Self::from_hex(&format!("{literal:x}")).expect("Rust-HDL writes a width and digits")
    }

    /// From text such as `12'hfff`.
    pub fn from_hex(text: &str) -> Option<Self> {
        let (bits, digits) = text.split_once("'h")?;
        Some(Self { bits: bits.parse().ok()?, digits: digits.to_owned() })
    }

    /// None if it is too large.
    pub fn value(&self) -> Option<u128> {
        u128::from_str_radix(&self.digits, 16).ok()
    }

    pub fn hex(&self) -> String {
        format!("{}'h{}", self.bits, self.digits)
    }

    /// For a place whose width does not come from the number.
    pub fn text(&self) -> String {
        match self.value() {
            Some(value) if self.bits == 1 => format!("1'b{value}"),
            Some(value @ ..=MOST_IN_DECIMAL) => value.to_string(),
            _ => self.hex(),
        }
    }
}

impl Operator {
    fn symbol(self) -> &'static str {
        match self {
            Self::Multiply => "*",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Compare(symbol) | Self::Logical(symbol) => symbol,
        }
    }

    /// Whether an operand that is made with `inner` is plain to any reader without brackets.
    fn is_clear_around(self, inner: Self, is_left: bool) -> bool {
        use Operator::*;
        match (self, inner) {
            (Add | Subtract, Multiply) | (Logical(_), Compare(_)) => true,
            (Compare(_), Multiply | Add | Subtract) => true,
            (Add | Subtract, Add | Subtract) => is_left,
            (Multiply | And | Or | Xor | Logical(_), _) => is_left && self == inner,
            _ => false,
        }
    }

    /// The result for two numbers, unless it is negative or too large.
    fn apply(self, a: u128, b: u128) -> Option<Number> {
        let truth = |holds: bool| Some(Number::new(holds.into(), 1));
        let value = match self.symbol() {
            "*" => a.checked_mul(b),
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "<<" => a.checked_mul(2_u128.checked_pow(b.try_into().ok()?)?),
            ">>" => a.checked_shr(b.try_into().ok()?),
            "==" => return truth(a == b),
            "!=" => return truth(a != b),
            "<" => return truth(a < b),
            "<=" => return truth(a <= b),
            ">" => return truth(a > b),
            ">=" => return truth(a >= b),
            "&&" => return truth(a != 0 && b != 0),
            "||" => return truth(a != 0 || b != 0),
            _ => None,
        };
        value.map(Number::integer)
    }
}

impl Part {
    pub fn text(&self, name: Namer) -> String {
        let (signal, bits) = (name(&self.signal), self.bits);
        let start = match &self.start {
            Start::Whole => return signal,
            Start::Field(offset) => offset.clone(),
            Start::At(start) => match start.value() {
                Some(low) if bits > 1 => {
                    return format!("{signal}[{}:{low}]", low + bits as u128 - 1);
                }
                Some(low) => low.to_string(),
                None => start.text(name),
            },
        };
        if bits == 1 {
            format!("{signal}[{start}]")
        } else {
            format!("{signal}[{start} +: {bits}]")
        }
    }
}

impl Expression {
    pub fn integer(value: usize) -> Self {
        Self::Number(Number::integer(value as u128))
    }

    /// Arithmetic on numbers and loop variables is done at once.
    pub fn binary(left: Self, operator: Operator, right: Self) -> Self {
        match left.value().zip(right.value()).and_then(|(a, b)| operator.apply(a, b)) {
            Some(number) => Self::Number(number),
            None => Self::Binary(left.into(), operator, right.into()),
        }
    }

    pub fn value(&self) -> Option<u128> {
        if let Self::Number(number) = self { number.value() } else { None }
    }

    /// The signal, if it is all of one and nothing else.
    pub fn whole_signal(&self) -> Option<&str> {
        if let Self::Part(Part { signal, start: Start::Whole, .. }) = self {
            Some(signal)
        } else {
            None
        }
    }

    /// Its width in Rust. A number has none, but takes that of its neighbour.
    pub fn rust_bits(&self) -> Option<usize> {
        match self {
            Self::Number(number) => (number.bits == 1).then_some(1),
            Self::Code(_, bits) | Self::Part(Part { bits, .. }) | Self::Cast(_, bits) => {
                Some(*bits)
            }
            Self::Not(a) | Self::Negate(a) | Self::ReplaceBit { of: a, .. } => a.rust_bits(),
            Self::Reduce(..) | Self::Binary(_, Operator::Compare(_) | Operator::Logical(_), _) => {
                Some(1)
            }
            Self::Binary(a, Operator::ShiftLeft | Operator::ShiftRight, _) => a.rust_bits(),
            Self::Binary(a, Operator::Multiply, b) => match (a.rust_bits(), b.rust_bits()) {
                (Some(a), Some(b)) => Some(a + b),
                (a, b) => a.or(b),
            },
            Self::Binary(a, _, b) => a.rust_bits().max(b.rust_bits()),
        }
    }

    pub fn each_signal<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        match self {
            Self::Number(_) | Self::Code(..) => {}
            Self::Part(part) => {
                visit(&part.signal);
                if let Start::At(start) = &part.start {
                    start.each_signal(visit);
                }
            }
            Self::Cast(a, _) | Self::Not(a) | Self::Negate(a) | Self::Reduce(_, a) => {
                a.each_signal(visit);
            }
            Self::Binary(a, _, b) => [a, b].iter().for_each(|a| a.each_signal(visit)),
            Self::ReplaceBit { of, index, with } => {
                [of, index, with].iter().for_each(|a| a.each_signal(visit));
            }
        }
    }

    pub fn text(&self, name: Namer) -> String {
        self.phrase(name).text
    }

    fn phrase(&self, name: Namer) -> Phrase {
        match self {
            Self::Number(number) => Phrase::word(number.text()),
            Self::Code(code, _) => Phrase::word(code.clone()),
            Self::Part(part) => Phrase::word(part.text(name)),
            Self::Cast(operand, bits) => operand.cast(*bits, name),
            Self::Not(operand) => match &**operand {
                Self::Reduce(operator, all) => {
                    all.phrase(name).after(&format!("~{}", operator.symbol()))
                }
                _ if operand.rust_bits() == Some(1) => operand.phrase(name).after("!"),
                _ => operand.phrase(name).after("~"),
            },
            Self::Negate(operand) => operand.phrase(name).after("-"),
            Self::Reduce(operator, all) => all.phrase(name).after(operator.symbol()),
            Self::Binary(left, operator, right) => {
                left.phrase(name).with(*operator, right.phrase(name))
            }
            Self::ReplaceBit { of, index, with } => {
                let placed = |bit: Phrase| bit.with(Operator::ShiftLeft, index.phrase(name));
                let mask = || placed(Phrase::word("1".to_owned()));
                let cleared = || of.phrase(name).with(Operator::And, mask().after("~"));
                match with.value() {
                    Some(0) => cleared(),
                    Some(_) => of.phrase(name).with(Operator::Or, mask()),
                    None => cleared().with(Operator::Or, placed(with.phrase(name))),
                }
            }
        }
    }

    fn cast(&self, bits: usize, name: Namer) -> Phrase {
        match (self, self.value()) {
            (_, Some(value @ ..=MOST_IN_DECIMAL)) => Phrase::word(format!("{bits}'d{value}")),
            (_, Some(value)) => Phrase::word(Number::new(value, bits).hex()),
            (Self::Part(part), _) if part.bits < bits => {
                Phrase::word(format!("{{{}'d0, {}}}", bits - part.bits, part.text(name)))
            }
            (Self::Part(part), _) => {
                let start = match &part.start {
                    Start::Whole if part.bits > bits => Start::At(Self::integer(0).into()),
                    start => start.clone(),
                };
                Phrase::word(Part { signal: part.signal.clone(), start, bits }.text(name))
            }
            _ => self.phrase(name).with(Operator::And, Phrase::word(format!("{{{bits}{{1'b1}}}}"))),
        }
    }
}

/// Text that knows whether it needs brackets.
struct Phrase {
    text: String,
    outermost: Outermost,
}

enum Outermost {
    Word,
    Prefix,
    Infix(Operator),
}

impl Phrase {
    fn word(text: String) -> Self {
        Self { text, outermost: Outermost::Word }
    }

    fn after(self, prefix: &str) -> Self {
        let text = match self.outermost {
            Outermost::Word => format!("{prefix}{}", self.text),
            _ => format!("{prefix}({})", self.text),
        };
        Self { text, outermost: Outermost::Prefix }
    }

    fn with(self, operator: Operator, right: Self) -> Self {
        let operand = |phrase: Self, is_left| match phrase.outermost {
            Outermost::Infix(inner) if !operator.is_clear_around(inner, is_left) => {
                format!("({})", phrase.text)
            }
            _ => phrase.text,
        };
        let text =
            format!("{} {} {}", operand(self, true), operator.symbol(), operand(right, false));
        Self { text, outermost: Outermost::Infix(operator) }
    }
}
