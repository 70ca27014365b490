//! The fields of an IEEE 754 number of `BITS` bits, `EXPONENT_BITS` of them exponent.

pub const fn fraction_bits<const BITS: usize, const EXPONENT_BITS: usize>() -> usize {
    BITS - 1 - EXPONENT_BITS
}

pub const fn sign<const BITS: usize>() -> usize {
    1 << (BITS - 1)
}

pub const fn fraction<const BITS: usize, const EXPONENT_BITS: usize>() -> usize {
    (1 << fraction_bits::<BITS, EXPONENT_BITS>()) - 1
}

pub const fn infinity<const BITS: usize, const EXPONENT_BITS: usize>() -> usize {
    sign::<BITS>() - 1 - fraction::<BITS, EXPONENT_BITS>()
}

/// A word of 64 bits in which each element of `BITS` bits has this value.
pub const fn in_each<const BITS: usize>(value: usize) -> usize {
    usize::MAX / ((1 << BITS) - 1) * value
}

/// The canonical quiet NaN.
pub const fn nan<const BITS: usize, const EXPONENT_BITS: usize>() -> usize {
    infinity::<BITS, EXPONENT_BITS>() | 1 << (fraction_bits::<BITS, EXPONENT_BITS>() - 1)
}
