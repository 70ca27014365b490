//! The operations in software.

use super::Op;
use super::number::{Number, for_scalar};
use crate::datatype::{Basic, Kind, Scalar};
use std::cmp::Ordering;

impl Op {
    /// Combines `other` into `into`. Both are memory images of a type to which this applies.
    pub fn combine(self, datatype: &Basic, into: &mut [u8], other: &[u8]) {
        let vectors = Vectors { into, other, extent: datatype.extent() };
        match (self, datatype.kind) {
            (Self::BitAnd, _) => vectors.bytewise(|a, b| a & b),
            (Self::BitOr, _) => vectors.bytewise(|a, b| a | b),
            (Self::BitXor, _) => vectors.bytewise(|a, b| a ^ b),
            (Self::And, kind) => vectors.logical(kind, |a, b| a && b),
            (Self::Or, kind) => vectors.logical(kind, |a, b| a || b),
            (Self::Xor, kind) => vectors.logical(kind, |a, b| a != b),
            (_, Kind::Integer(scalar) | Kind::Float(scalar)) => {
                for_scalar!(scalar, real(self, vectors))
            }
            (_, Kind::Complex(part)) => for_scalar!(part, complex(self, vectors)),
            (_, Kind::Pair(value, index)) => {
                let order = |a: &[u8], b: &[u8]| for_scalar!(index, compare(a, b));
                for_scalar!(value, located(self, datatype, &order, vectors));
            }
            (_, Kind::Logical(_) | Kind::Byte | Kind::Opaque(_)) => {
                unreachable!("{self:?} does not apply to {}", datatype.name)
            }
        }
    }
}

struct Vectors<'a> {
    into: &'a mut [u8],
    other: &'a [u8],
    extent: usize,
}

impl Vectors<'_> {
    #[inline(always)]
    fn each(self, combine: impl Fn(&mut [u8], &[u8])) {
        let pairs =
            self.into.chunks_exact_mut(self.extent).zip(self.other.chunks_exact(self.extent));
        pairs.for_each(|(a, b)| combine(a, b));
    }

    /// With a constant extent, so that the loop is vectorised.
    fn numbers<T: Number>(self, combine: impl Fn(T, T) -> T) {
        Self { extent: T::BYTES, ..self }.each(|a, b| combine(T::load(a), T::load(b)).store(a));
    }

    fn bytewise(self, combine: impl Fn(u8, u8) -> u8) {
        self.into.iter_mut().zip(self.other).for_each(|(a, &b)| *a = combine(*a, b));
    }

    fn logical(self, kind: Kind, combine: impl Fn(bool, bool) -> bool) {
        // The bits that make a value true, which leaves out a float's sign, and those of 1.
        let (significant, one): (u128, u128) = match kind {
            Kind::Float(Scalar::F16) => (0x7fff, 0x3c00),
            Kind::Float(Scalar::BF16) => (0x7fff, 0x3f80),
            Kind::Float(Scalar::F32) => (!0 >> 97, 1f32.to_bits().into()),
            Kind::Float(Scalar::F64) => (!0 >> 65, 1f64.to_bits().into()),
            Kind::Float(Scalar::F80) => (!0 >> 49, 0x7fff << 63),
            Kind::Float(_) => (!0 >> 1, 0x3fff << 112),
            _ => (!0, 1),
        };
        let truth = |element: &[u8]| {
            element.iter().zip(significant.to_le_bytes()).any(|(byte, mask)| byte & mask != 0)
        };
        self.each(|a, b| {
            let result = if combine(truth(a), truth(b)) { one } else { 0 };
            a.copy_from_slice(&result.to_le_bytes()[..a.len()]);
        });
    }
}

fn real<T: Number>(op: Op, vectors: Vectors) {
    match op {
        Op::Sum => vectors.numbers(T::plus),
        Op::Product => vectors.numbers(T::times),
        _ => vectors.numbers(|a: T, b| if winner(op, a, b) == Ordering::Greater { b } else { a }),
    }
}

fn complex<T: Number>(op: Op, vectors: Vectors) {
    let half = vectors.extent / 2;
    let parts = |element: &[u8]| (T::load(element), T::load(&element[half..]));
    vectors.each(|into, other| {
        let ((a, b), (c, d)) = (parts(into), parts(other));
        let (real, imaginary) = match op {
            Op::Sum => (a.plus(c), b.plus(d)),
            _ => (a.times(c).minus(b.times(d)), a.times(d).plus(b.times(c))),
        };
        real.store(&mut into[..half]);
        imaginary.store(&mut into[half..]);
    });
}

type IndexOrder<'a> = &'a dyn Fn(&[u8], &[u8]) -> Ordering;

fn located<T: Number>(op: Op, datatype: &Basic, index_order: IndexOrder, vectors: Vectors) {
    let [value, index] = datatype.fields();
    vectors.each(|into, other| {
        let by_index = || index_order(&into[index.clone()], &other[index.clone()]);
        if winner(op, T::load(into), T::load(other)).then_with(by_index) == Ordering::Greater {
            into.copy_from_slice(other);
        }
        T::load(into).store(&mut into[value.clone()]);
        into[value.end..index.start].fill(0);
        into[index.end..].fill(0);
    });
}

fn compare<T: Number>(a: &[u8], b: &[u8]) -> Ordering {
    T::load(a).order(T::load(b))
}

/// `Less` if `a` wins and `Greater` if `b` does. A NaN beats any number and ties with a NaN.
fn winner<T: Number>(op: Op, a: T, b: T) -> Ordering {
    match (a.is_nan(), b.is_nan(), op) {
        (false, false, Op::Min | Op::MinLoc) => a.order(b),
        (false, false, _) => b.order(a),
        (a_is_nan, b_is_nan, _) => b_is_nan.cmp(&a_is_nan),
    }
}
