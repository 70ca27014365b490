//! Finds the expressions that mean one thing in Rust and another in Rust-HDL's Verilog.
//!
//! Rust cuts each result to the width of its type. Verilog first widens the operands to the widest
//! that is near, which is 32 bits beside any number (IEEE 1364-2005, 5.4). A sum then keeps its
//! carry, and `~` sets the new bits. Those *extra bits* do no harm unless something looks at them.

use crate::expression::{Expression, INTEGER_BITS, Operator, Part, Start};

/// The part of an expression whose extra bits would change the result.
pub type Verdict<'a> = Result<(), &'a Expression>;

/// The part, if any, that may give an expression extra bits.
type Extra<'a> = Result<Option<&'a Expression>, &'a Expression>;

pub fn check_assignment<'a>(target: &'a Part, value: &'a Expression) -> Verdict<'a> {
    check_start(target)?;
    let rust = value.rust_bits().unwrap_or(target.bits);
    let extra = extra_bits(value, rust, target.bits.max(verilog_bits(value)))?;
    if target.bits > rust { forbid(extra) } else { Ok(()) }
}

/// A test, an index, or another place in which Verilog adds no width from outside.
pub fn check_alone(value: &Expression) -> Verdict<'_> {
    check_within(value, 0)
}

/// A `case` widens its subject to the width of its labels.
pub fn check_subject(subject: &Expression) -> Verdict<'_> {
    check_within(subject, INTEGER_BITS)
}

fn check_within(value: &Expression, least_bits: usize) -> Verdict<'_> {
    let verilog = verilog_bits(value).max(least_bits);
    forbid(extra_bits(value, value.rust_bits().unwrap_or(verilog), verilog)?)
}

fn check_start(part: &Part) -> Verdict<'_> {
    if let Start::At(start) = &part.start { check_alone(start) } else { Ok(()) }
}

fn forbid(extra: Option<&Expression>) -> Verdict<'_> {
    extra.map_or(Ok(()), Err)
}

/// For an expression that Rust works out in `rust` bits, and Verilog in `verilog`.
fn extra_bits(expression: &Expression, rust: usize, verilog: usize) -> Extra<'_> {
    let inside =
        |operand| extra_bits(operand, Expression::rust_bits(operand).unwrap_or(rust), verilog);
    let overflow = Ok((verilog > rust).then_some(expression));
    match expression {
        Expression::Number(_) | Expression::Code(..) => Ok(None),
        Expression::Part(part) => check_start(part).map(|()| None),
        // `~|a` is one operator in Verilog, with a result of one bit.
        Expression::Not(a) if matches!(**a, Expression::Reduce(..)) => inside(a),
        Expression::Not(a) | Expression::Negate(a) => inside(a).and(overflow),
        Expression::Reduce(Operator::And, a) if Some(verilog_bits(a)) > a.rust_bits() => Err(a),
        Expression::Reduce(_, a) => check_alone(a).map(|()| None),
        Expression::Cast(a, bits) => {
            let extra = inside(a)?;
            forbid(extra.filter(|_| *bits > a.rust_bits().unwrap_or(*bits))).map(|()| None)
        }
        Expression::ReplaceBit { of, index, with } => {
            check_alone(index).and(forbid(inside(with)?)).and(inside(of))
        }
        Expression::Binary(a, operator, b) => match operator {
            Operator::Add | Operator::Subtract => inside(a).and(inside(b)).and(overflow),
            Operator::Multiply => match a.rust_bits().and(b.rust_bits()) {
                // Rust's product is as wide as both factors together.
                Some(_) if verilog < rust => Err(expression),
                Some(_) => forbid(inside(a)?.or(inside(b)?)).map(|()| None),
                None => inside(a).and(inside(b)).and(overflow),
            },
            Operator::ShiftLeft => check_alone(b).and(inside(a)).and(overflow),
            Operator::ShiftRight => check_alone(b).and(forbid(inside(a)?)).map(|()| None),
            Operator::And => Ok(inside(b)?.and(inside(a)?)),
            Operator::Or | Operator::Xor => Ok(inside(a)?.or(inside(b)?)),
            Operator::Logical(_) => check_alone(a).and(check_alone(b)).map(|()| None),
            Operator::Compare(_) => {
                let verilog = verilog_bits(a).max(verilog_bits(b));
                let side = |one, other: &Expression| {
                    let rust = Expression::rust_bits(one).or(other.rust_bits());
                    forbid(extra_bits(one, rust.unwrap_or(verilog), verilog)?)
                };
                side(a, b).and(side(b, a)).map(|()| None)
            }
        },
    }
}

/// The width of Rust-HDL's text for an expression, before anything around it widens that.
fn verilog_bits(expression: &Expression) -> usize {
    match expression {
        Expression::Number(number) => number.bits,
        Expression::Code(..) => INTEGER_BITS,
        Expression::Part(part) => part.bits,
        Expression::Cast(a, bits) => verilog_bits(a).max(*bits),
        Expression::Not(a) | Expression::Negate(a) => verilog_bits(a),
        Expression::Reduce(..) => 1,
        Expression::ReplaceBit { of, with, .. } => {
            verilog_bits(of).max(verilog_bits(with)).max(INTEGER_BITS)
        }
        Expression::Binary(a, operator, b) => match operator {
            Operator::Compare(_) | Operator::Logical(_) => 1,
            Operator::ShiftLeft | Operator::ShiftRight => verilog_bits(a),
            _ => verilog_bits(a).max(verilog_bits(b)),
        },
    }
}
