//! How a call gets from one of a function's names to its body: through a profiler, or a face.
//!
//! Every argument of MPI's is an integer or a pointer. The calling conventions of x86-64 and Arm
//! give each a word of its own, so one definition serves for every ABI's types.

use super::parameter::{Form, Parameter};
use crate::face::{self, Abi, Face, Kind, Pointee, Signature};
use std::sync::OnceLock;

/// `MPI_Rget_accumulate` has so many.
const MOST_ARGUMENTS: usize = 13;

/// By which of its names a function was called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Plain,
    /// The `PMPI_` name, which a profiler must not see.
    Profiled,
    /// Our `libmpi_mpifh.so.40`.
    OpenMpiFortran,
}

pub struct Exported {
    name: &'static str,
    body: fn(&mut Arguments) -> isize,
    profiler: OnceLock<Option<usize>>,
    signature: OnceLock<Option<&'static Signature>>,
}

impl Exported {
    pub const fn new(name: &'static str, body: fn(&mut Arguments) -> isize) -> Self {
        Self { name, body, profiler: OnceLock::new(), signature: OnceLock::new() }
    }

    /// An error handler may throw through this.
    #[inline(never)]
    pub fn call(&self, caller: Caller, words: &[usize]) -> isize {
        if caller == Caller::Plain
            && let Some(address) = *self.profiler.get_or_init(|| profilers_function(self.name))
        {
            return pass_on(address, words);
        }
        let face = match caller {
            Caller::OpenMpiFortran => face::of_open_mpi_fortran(),
            _ => face::of_c(),
        };
        let mut arguments = Arguments { words: words.iter(), kinds: [].iter(), face };
        if face.abi == Abi::Mpich {
            return (self.body)(&mut arguments);
        }
        let (kind, result) =
            face.during(|| match self.signature.get_or_init(|| Signature::of(self.name)) {
                Some(signature) => {
                    arguments.kinds = signature.parameters.iter();
                    (signature.result, (self.body)(&mut arguments))
                }
                None => (Some(Kind::Error), super::unsupported::refuse(self.name) as isize),
            });
        kind.map_or(result, |kind| face.outward(kind, result as i64) as isize)
    }
}

pub struct Arguments<'a> {
    words: std::slice::Iter<'a, usize>,
    kinds: std::slice::Iter<'static, [Option<Kind>; 2]>,
    face: &'static Face,
}

impl Arguments<'_> {
    #[inline]
    pub fn take<T: Parameter>(&mut self, form: Form) -> T {
        let (word, face) = (self.words.next().copied().unwrap_or(0), self.face);
        let [own, pointee] = self.kinds.next().copied().unwrap_or_default();
        let word = own.map_or(word, |kind| face.inward(kind, word as i64) as usize);
        T::from_word(word, form, pointee.map(|kind| Pointee { face, kind }))
    }
}

/// The address of a profiler's function that should have got the call of this name, and has not.
pub fn profilers_function(name: &str) -> Option<usize> {
    matchwire_runtime::installed()?.profilers_function(name)
}

#[cold]
fn pass_on(address: usize, words: &[usize]) -> isize {
    type W = usize;
    type Profilers = extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, W, W) -> isize;
    let [a, b, c, d, e, f, g, h, i, j, k, l, m]: [W; MOST_ARGUMENTS] =
        std::array::from_fn(|index| words.get(index).copied().unwrap_or(0));
    // SAFETY: a profiler's function takes the arguments of the one that it stands for, and C's
    // callers remove any more.
    unsafe {
        std::mem::transmute::<usize, Profilers>(address)(a, b, c, d, e, f, g, h, i, j, k, l, m)
    }
}
