//! The two forms of a parameter: in a function of MPI 3, and in its `_c` twin for large counts.

use super::pointer::{Choice, Counts, Pointer};
use std::ffi::c_int;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Usual,
    Large,
}

/// An `int`, or an `MPI_Count`.
pub type Count = i64;

/// What a function's body takes, and what each form passes for it.
pub trait Parameter: Sized {
    type Usual: Into<Self>;
    type Large: Into<Self>;
}

impl Parameter for Count {
    type Usual = c_int;
    type Large = Self;
}

impl Parameter for Counts {
    type Usual = Pointer<c_int>;
    type Large = Pointer<i64>;
}

macro_rules! alike_in_both {
    ($($type:ty $(where $generic:ident)?),*) => {$(
        impl$(<$generic>)? Parameter for $type {
            type Usual = Self;
            type Large = Self;
        }
    )*};
}

alike_in_both!(c_int, isize, usize, Choice, Pointer<T> where T, Option<T> where T);
