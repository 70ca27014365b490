//! Arithmetic on each kind of scalar, by the same rules as the switch's.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half, Quad, X87DoubleExtended};
use std::cmp::Ordering;

pub trait Number: Copy {
    const BYTES: usize = size_of::<Self>();

    fn load(bytes: &[u8]) -> Self;
    /// Any NaN is stored as the canonical quiet one.
    fn store(self, bytes: &mut [u8]);
    /// Integers wrap.
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// -0 is below +0. Means nothing for a NaN.
    fn order(self, other: Self) -> Ordering;
    fn is_nan(self) -> bool;
}

fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| bytes[index])
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            fn load(bytes: &[u8]) -> Self {
                Self::from_le_bytes(array(bytes))
            }
            fn store(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
            fn order(self, other: Self) -> Ordering {
                self.cmp(&other)
            }
            fn is_nan(self) -> bool {
                false
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64);

macro_rules! native_floats {
    ($($float:ty: $quiet_nan:literal),*) => {$(
        impl Number for $float {
            fn load(bytes: &[u8]) -> Self {
                Self::from_le_bytes(array(bytes))
            }
            fn store(self, bytes: &mut [u8]) {
                let bits = if self.is_nan() { $quiet_nan } else { self.to_bits() };
                bytes.copy_from_slice(&bits.to_le_bytes());
            }
            fn plus(self, other: Self) -> Self {
                self + other
            }
            fn minus(self, other: Self) -> Self {
                self - other
            }
            fn times(self, other: Self) -> Self {
                self * other
            }
            fn order(self, other: Self) -> Ordering {
                self.total_cmp(&other)
            }
            fn is_nan(self) -> bool {
                self.is_nan()
            }
        }
    )*};
}
native_floats!(f32: 0x7fc0_0000, f64: 0x7ff8_0000_0000_0000);

/// A format that Rust has no type for.
#[derive(Clone, Copy)]
pub struct Soft<F>(F);
pub type F16 = Soft<Half>;
pub type BF16 = Soft<BFloat>;
pub type F80 = Soft<X87DoubleExtended>;
pub type F128 = Soft<Quad>;

impl<F: Float> Number for Soft<F> {
    const BYTES: usize = (F::BITS / 8).next_power_of_two();

    fn load(bytes: &[u8]) -> Self {
        let mut bits = [0; 16];
        bits[..F::BITS / 8].copy_from_slice(&bytes[..F::BITS / 8]);
        Self(F::from_bits(u128::from_le_bytes(bits)))
    }
    fn store(self, bytes: &mut [u8]) {
        let value = if self.is_nan() { F::NAN } else { self.0 };
        bytes.copy_from_slice(&value.to_bits().to_le_bytes()[..bytes.len()]);
    }
    fn plus(self, other: Self) -> Self {
        Self((self.0 + other.0).value)
    }
    fn minus(self, other: Self) -> Self {
        Self((self.0 - other.0).value)
    }
    fn times(self, other: Self) -> Self {
        Self((self.0 * other.0).value)
    }
    fn order(self, other: Self) -> Ordering {
        let by_sign = other.0.is_negative().cmp(&self.0.is_negative());
        self.0.partial_cmp(&other.0).unwrap_or(Ordering::Equal).then(by_sign)
    }
    fn is_nan(self) -> bool {
        self.0.is_nan()
    }
}

/// Calls a generic function with the [`Number`] that a `Scalar` names.
macro_rules! for_scalar {
    ($scalar:expr, $function:ident $arguments:tt) => {{
        use $crate::datatype::Scalar;
        use $crate::op::number::{BF16, F16, F80, F128};
        match $scalar {
            Scalar::I8 => $function::<i8> $arguments,
            Scalar::I16 => $function::<i16> $arguments,
            Scalar::I32 => $function::<i32> $arguments,
            Scalar::I64 => $function::<i64> $arguments,
            Scalar::I128 => $function::<i128> $arguments,
            Scalar::U8 => $function::<u8> $arguments,
            Scalar::U16 => $function::<u16> $arguments,
            Scalar::U32 => $function::<u32> $arguments,
            Scalar::U64 => $function::<u64> $arguments,
            Scalar::F16 => $function::<F16> $arguments,
            Scalar::BF16 => $function::<BF16> $arguments,
            Scalar::F32 => $function::<f32> $arguments,
            Scalar::F64 => $function::<f64> $arguments,
            Scalar::F80 => $function::<F80> $arguments,
            Scalar::F128 => $function::<F128> $arguments,
        }
    }};
}
pub(super) use for_scalar;
