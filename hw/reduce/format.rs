//! The fields of an IEEE 754 number of `N` bits, `E` of them exponent.

pub const fn fraction_bits<const N: usize, const E: usize>() -> usize {
    N - 1 - E
}

pub const fn sign<const N: usize>() -> usize {
    1 << (N - 1)
}

pub const fn fraction<const N: usize, const E: usize>() -> usize {
    (1 << fraction_bits::<N, E>()) - 1
}

pub const fn infinity<const N: usize, const E: usize>() -> usize {
    sign::<N>() - 1 - fraction::<N, E>()
}

/// The canonical quiet NaN.
pub const fn nan<const N: usize, const E: usize>() -> usize {
    infinity::<N, E>() | 1 << (fraction_bits::<N, E>() - 1)
}
