//! The representation `external32`: big-endian, with sizes that the standard fixes.

use super::handle;
use super::{Basic, Datatype, Kind, Scalar};
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

/// One number, and its bytes here and outside.
#[derive(Clone, Copy)]
struct Number {
    scalar: Scalar,
    external_bytes: usize,
}

impl Number {
    /// With how many of them make up the type.
    fn of(basic: Basic) -> (Self, usize) {
        let (scalar, parts) = match basic.kind {
            Kind::Integer(s) | Kind::Float(s) | Kind::Logical(s) | Kind::Opaque(s) => (s, 1),
            Kind::Complex(part) | Kind::Pair(part, _) => (part, 2),
            Kind::Byte => (Scalar::U8, 1),
        };
        let external_bytes = match basic.handle {
            handle::LONG | handle::UNSIGNED_LONG => 4,
            handle::WCHAR => 2,
            _ => scalar.bytes(),
        };
        (Self { scalar, external_bytes }, parts)
    }

    fn export(self, native: &[u8], into: &mut Vec<u8>) {
        let mut bits = from_bytes(native.iter().rev(), 0);
        if self.scalar == Scalar::F80 {
            bits = convert::<X87DoubleExtended, Quad>(bits & ((1 << 80) - 1));
        }
        into.extend(bits.to_le_bytes()[..self.external_bytes].iter().rev());
    }

    fn import(self, external: &[u8], into: &mut Vec<u8>) {
        let is_negative = self.scalar == Scalar::I64 && external[0] >= 0x80;
        let mut bits = from_bytes(external.iter(), if is_negative { !0 } else { 0 });
        if self.scalar == Scalar::F80 {
            bits = convert::<Quad, X87DoubleExtended>(bits);
        }
        into.extend(&bits.to_le_bytes()[..self.scalar.bytes()]);
    }
}

/// The most significant first, below the bits of `fill`.
fn from_bytes<'a>(bytes: impl Iterator<Item = &'a u8>, fill: u128) -> u128 {
    bytes.fold(fill, |bits, &byte| bits << 8 | u128::from(byte))
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

impl Datatype {
    /// Of one element.
    pub fn external_size(&self) -> usize {
        let mut bytes = 0;
        self.walk_numbers(1, |number, count| bytes += count * number.external_bytes);
        bytes
    }

    /// Turns the message of so many elements into `external32`.
    pub fn export(&self, count: usize, message: &[u8]) -> Vec<u8> {
        self.translate(count, message, |number| number.scalar.bytes(), Number::export)
    }

    pub fn import(&self, count: usize, external: &[u8]) -> Vec<u8> {
        self.translate(count, external, |number| number.external_bytes, Number::import)
    }

    fn translate(
        &self,
        count: usize,
        mut from: &[u8],
        width: fn(Number) -> usize,
        translate: fn(Number, &[u8], &mut Vec<u8>),
    ) -> Vec<u8> {
        let mut into = Vec::new();
        self.walk_numbers(count, |number, count| {
            let run;
            (run, from) = from.split_at(count * width(number));
            run.chunks(width(number)).for_each(|bytes| translate(number, bytes, &mut into));
        });
        into
    }

    fn walk_numbers(&self, count: usize, mut visit: impl FnMut(Number, usize)) {
        self.walk_primitives(count, &mut |primitive, count| {
            let (number, parts) = Number::of(primitive);
            visit(number, count * parts);
        });
    }
}
