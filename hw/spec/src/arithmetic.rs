//! What each [`Operation`] means, in the processor's own arithmetic.

use crate::{Element, Operation};
use std::cmp::Ordering;

impl Element {
    /// Those that are not small, each at its code.
    pub const WORDS: &[Self] = &[Self::I32, Self::U32, Self::F32, Self::I64, Self::U64, Self::F64];

    pub const fn is_small(self) -> bool {
        self.bytes() < 4
    }

    pub const fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

impl Operation {
    /// Size of what this operation treats as one item: an element, or a pair.
    pub const fn item_bytes(self, element: Element) -> usize {
        match self {
            Self::MinLoc | Self::MaxLoc if !element.is_small() => 2 * element.bytes(),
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
            _ if step == size => extreme(operation, element, a, b).0,
            _ => {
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

/// A float of 16 bits, which the processor has no arithmetic for.
#[derive(Clone, Copy)]
struct SmallFloat {
    fraction_bits: u32,
}

const F16: SmallFloat = SmallFloat { fraction_bits: 10 };
const BF16: SmallFloat = SmallFloat { fraction_bits: 7 };

impl SmallFloat {
    const SIGN: u64 = 1 << 15;

    fn infinity(self) -> u64 {
        Self::SIGN - (1 << self.fraction_bits)
    }

    /// The bits by which a double's fraction is longer.
    fn spare_bits(self) -> u32 {
        f64::MANTISSA_DIGITS - 1 - self.fraction_bits
    }

    /// The number times a power of two, such that subnormals stay subnormal.
    fn scaled(self, bits: u64) -> f64 {
        let magnitude = bits & !Self::SIGN;
        let special = if magnitude >= self.infinity() { f64::INFINITY.to_bits() } else { 0 };
        f64::from_bits((bits & Self::SIGN) << 48 | special | magnitude << self.spare_bits())
    }

    /// Rounding first to a double changes no sum, since that has more than twice the digits.
    fn sum(self, a: u64, b: u64) -> u64 {
        let sum = self.scaled(a) + self.scaled(b);
        if sum.is_nan() {
            return self.infinity() | 1;
        }
        let (magnitude, spare) = (sum.abs().to_bits(), self.spare_bits());
        let is_odd = magnitude >> spare & 1;
        let rounded = (magnitude + (1 << (spare - 1)) - 1 + is_odd) >> spare;
        sum.to_bits() >> 48 & Self::SIGN | rounded.min(self.infinity())
    }
}

fn is_nan(element: Element, bits: u64) -> bool {
    match element {
        Element::F16 => F16.scaled(bits).is_nan(),
        Element::BF16 => BF16.scaled(bits).is_nan(),
        Element::F32 => f32::from_bits(bits as u32).is_nan(),
        Element::F64 => f64::from_bits(bits).is_nan(),
        _ => false,
    }
}

fn canonical(element: Element, bits: u64) -> u64 {
    match element {
        _ if !is_nan(element, bits) => bits,
        Element::F16 => 0x7e00,
        Element::BF16 => 0x7fc0,
        Element::F32 => 0x7fc0_0000,
        _ => 0x7ff8_0000_0000_0000,
    }
}

fn sum(element: Element, a: u64, b: u64) -> u64 {
    let sum = match element {
        Element::F16 => F16.sum(a, b),
        Element::BF16 => BF16.sum(a, b),
        Element::F32 => (f32::from_bits(a as u32) + f32::from_bits(b as u32)).to_bits().into(),
        Element::F64 => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
        _ => a.wrapping_add(b),
    };
    canonical(element, sum)
}

/// The winning value, and whose it is: `Less` for `a`, `Greater` for `b`, `Equal` in a tie.
fn extreme(operation: Operation, element: Element, a: u64, b: u64) -> (u64, Ordering) {
    let order = match element {
        Element::I8 => (a as i8).cmp(&(b as i8)),
        Element::I32 => (a as i32).cmp(&(b as i32)),
        Element::I64 => (a as i64).cmp(&(b as i64)),
        Element::U8 | Element::U32 | Element::U64 => a.cmp(&b),
        Element::F16 => F16.scaled(a).total_cmp(&F16.scaled(b)),
        Element::BF16 => BF16.scaled(a).total_cmp(&BF16.scaled(b)),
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
