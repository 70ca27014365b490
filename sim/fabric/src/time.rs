//! Virtual time.

use matchwire_spec::Preset;
use std::ops::{Add, AddAssign, Mul, Sub};

/// An instant or a span of virtual time, in picoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(transparent)]
pub struct Time(pub u64);

impl Time {
    pub const ZERO: Self = Self(0);

    pub const fn from_ns(nanoseconds: u64) -> Self {
        Self(nanoseconds * 1000)
    }

    /// One clock cycle of a preset.
    pub const fn cycle(preset: Preset) -> Self {
        Self::period(preset.clock_mhz())
    }

    pub const fn period(mhz: u64) -> Self {
        Self(1_000_000_u64.div_ceil(mhz))
    }

    /// How long `bytes` take at `mbit_s`.
    pub const fn to_send(bytes: usize, mbit_s: u64) -> Self {
        Self((bytes as u64 * 8_000_000).div_ceil(mbit_s))
    }

    pub fn nanoseconds(self) -> f64 {
        self.0 as f64 / 1e3
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e12
    }
}

/// Of two times or cycles, either of which may be never.
#[inline]
pub fn earlier<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.min(other)),
        (one, other) => one.or(other),
    }
}

impl Add for Time {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Time {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<u64> for Time {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0 * times)
    }
}
