//! What each [`Operation`] means, in the processor's own arithmetic.

use crate::{Element, Operation};
use std::cmp::Ordering;

impl Element {
    pub const fn bytes(self) -> usize {
        match self {
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

impl Operation {
    /// Size of what this operation treats as one item: an element, or a pair.
    pub const fn item_bytes(self, element: Element) -> usize {
        match self {
            Self::MinLoc | Self::MaxLoc => 2 * element.bytes(),
            _ => element.bytes(),
        }
    }
}

/// Combines `other` into `into`, item by item. Bitwise operations take single bytes; with any
/// other, a part of an item at the end is left alone.
pub fn combine(operation: Operation, element: Element, into: &mut [u8], other: &[u8]) {
    let whole = into.len().is_multiple_of(element.bytes());
    let (size, step) = match operation {
        Operation::And | Operation::Or | Operation::Xor if !whole => (1, 1),
        _ => (element.bytes(), operation.item_bytes(element)),
    };
    for (left, right) in into.chunks_exact_mut(step).zip(other.chunks_exact(step)) {
        let (a, b) = (word(&left[..size]), word(&right[..size]));
        let value = match operation {
            Operation::Sum => sum(element, a, b),
            Operation::And => a & b,
            Operation::Or => a | b,
            Operation::Xor => a ^ b,
            Operation::Min | Operation::Max => extreme(operation, element, a, b).0,
            Operation::MinLoc | Operation::MaxLoc => {
                let (value, winner) = extreme(operation, element, a, b);
                let index = |pair: &[u8]| word(&pair[size..size + 4]) as i32;
                let index = match winner {
                    Ordering::Less => index(left),
                    Ordering::Greater => index(right),
                    Ordering::Equal => index(left).min(index(right)),
                };
                left[size..].fill(0);
                left[size..size + 4].copy_from_slice(&index.to_le_bytes());
                value
            }
        };
        left[..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
}

fn word(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

fn is_nan(element: Element, bits: u64) -> bool {
    match element {
        Element::F32 => f32::from_bits(bits as u32).is_nan(),
        Element::F64 => f64::from_bits(bits).is_nan(),
        _ => false,
    }
}

fn canonical(element: Element, bits: u64) -> u64 {
    match element {
        _ if !is_nan(element, bits) => bits,
        Element::F32 => 0x7fc0_0000,
        _ => 0x7ff8_0000_0000_0000,
    }
}

fn sum(element: Element, a: u64, b: u64) -> u64 {
    let sum = match element {
        Element::F32 => (f32::from_bits(a as u32) + f32::from_bits(b as u32)).to_bits().into(),
        Element::F64 => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
        _ => a.wrapping_add(b),
    };
    canonical(element, sum)
}

/// The winning value, and whose it is: `Less` for `a`, `Greater` for `b`, `Equal` in a tie.
fn extreme(operation: Operation, element: Element, a: u64, b: u64) -> (u64, Ordering) {
    let order = match element {
        Element::I32 => (a as i32).cmp(&(b as i32)),
        Element::I64 => (a as i64).cmp(&(b as i64)),
        Element::U32 | Element::U64 => a.cmp(&b),
        Element::F32 => f32::from_bits(a as u32).total_cmp(&f32::from_bits(b as u32)),
        Element::F64 => f64::from_bits(a).total_cmp(&f64::from_bits(b)),
    };
    let winner = match (is_nan(element, a), is_nan(element, b), operation) {
        (false, false, Operation::Min | Operation::MinLoc) => order,
        (false, false, _) => order.reverse(),
        (a_is_nan, b_is_nan, _) => b_is_nan.cmp(&a_is_nan),
    };
    let value = if winner == Ordering::Greater { b } else { a };
    (canonical(element, value), winner)
}
