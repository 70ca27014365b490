//! The two forms of a parameter: in a function of MPI 3, and in its `_c` twin for large counts.

use super::pointer::{Choice, Counts, Pointer};
use crate::face::Pointee;
use std::ffi::c_int;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Usual,
    Large,
}

/// An `int`, or an `MPI_Count`.
pub type Count = i64;

/// What a function's body takes.
pub trait Parameter {
    /// Whatever lies above a narrower type is ignored.
    fn from_word(word: usize, form: Form, pointee: Option<Pointee>) -> Self;
}

macro_rules! parameters {
    ($($type:ty $(where $generic:ident)? = |$word:pat_param, $form:pat_param, $pointee:pat_param| $value:expr;)*) => {$(
        impl$(<$generic>)? Parameter for $type {
            #[inline]
            fn from_word($word: usize, $form: Form, $pointee: Option<Pointee>) -> Self {
                $value
            }
        }
    )*};
}

parameters! {
    c_int = |word, _, _| word as Self;
    isize = |word, _, _| word as Self;
    usize = |word, _, _| word;
    Count = |word, form, _| if form == Form::Usual { (word as c_int).into() } else { word as Self };
    Choice = |word, _, _| Self::from_caller(word);
    Pointer<T> where T = |word, _, pointee| Self::from_caller(word, pointee);
    Counts = |word, form, _| match form {
        Form::Usual => Self::Usual(Pointer::from_caller(word, None)),
        Form::Large => Self::Large(Pointer::from_caller(word, None)),
    };
    Option<Function> where Function = |word, _, _| {
        const { assert!(size_of::<Self>() == size_of::<usize>()) };
        // SAFETY: every optional parameter is a C function, or null.
        unsafe { std::mem::transmute_copy(&word) }
    };
}
