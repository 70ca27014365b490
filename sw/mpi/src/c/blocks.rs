//! The arguments of collectives that depend on the rank: roots, and a block for each.

use super::argument::{Arg, one_message};
use super::constants::{PROC_NULL, ROOT};
use super::parameter::Count;
use super::pointer::{Choice, Counts, Pointer};
use crate::communicator::Comm;
use crate::elements::Elements;
use crate::error::{Class, Result};
use crate::library::Library;
use std::ffi::c_int;

#[derive(Clone, Copy)]
pub struct Root {
    pub place: usize,
    is_here: bool,
    is_inter: bool,
}

impl Root {
    /// `None` for the rest of the root's group in an intercommunicator, which does nothing.
    pub fn decode(comm: &Comm, root: Arg<c_int>) -> Result<Option<Self>> {
        let place = match root.value {
            PROC_NULL if comm.is_inter() => return Ok(None),
            ROOT if comm.is_inter() => comm.place,
            _ => comm.remote.start + root.rank(comm, Class::Root)?,
        };
        Ok(Some(Self { place, is_here: place == comm.place, is_inter: comm.is_inter() }))
    }

    /// Decodes arguments that mean nothing, and so may be anything, on the other ranks.
    pub fn alone<T: Default>(self, decode: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_here { decode() } else { Ok(T::default()) }
    }

    /// A rank's own share. The root may leave it in place, and has none in an intercommunicator.
    pub fn own_block(
        self,
        mpi: &Library,
        buf: Arg<Choice>,
        count: Arg<Count>,
        datatype: Arg<c_int>,
    ) -> Result<Option<Elements>> {
        let decode = || mpi.message(buf, count, datatype);
        match (self.is_here, self.is_inter) {
            (true, true) => Ok(None),
            (true, false) => buf.unless_in_place(decode),
            (false, _) => decode().map(Some),
        }
    }
}

/// The ways in which a call gives a block for each rank.
#[derive(Clone, Copy)]
pub enum Blocks {
    /// The same for all.
    One(Arg<Choice>, Arg<Count>, Arg<c_int>),
    /// One after another.
    Even(Arg<Choice>, Arg<Count>, Arg<c_int>),
    /// With counts and displacements.
    Varying(Arg<Choice>, Arg<Counts>, Arg<Counts>, Arg<c_int>),
    /// With datatypes too, and displacements in bytes.
    Typed(Arg<Choice>, Arg<Counts>, Arg<Counts>, Arg<Pointer<c_int>>),
}

impl Blocks {
    pub fn buffer(self) -> Arg<Choice> {
        let (Self::One(buf, ..)
        | Self::Even(buf, ..)
        | Self::Varying(buf, ..)
        | Self::Typed(buf, ..)) = self;
        buf
    }

    pub fn decode(self, mpi: &Library, ranks: usize) -> Result<Vec<Elements>> {
        let block = |count: Arg<Count>, displacement: i64, datatype| {
            let elements = count.count()?;
            let datatype = mpi.committed(datatype, elements)?;
            let unit = if matches!(self, Self::Typed(..)) { 1 } else { datatype.extent() };
            let offset = (displacement as isize).wrapping_mul(unit);
            one_message(self.buffer().elements_at(offset, elements, datatype)?, count.name)
        };
        let (counts, displacements, datatypes) = match self {
            Self::One(_, count, datatype) => return Ok(vec![block(count, 0, datatype)?]),
            Self::Even(_, count, datatype) => {
                let at = |rank: i64| block(count, rank.wrapping_mul(count.value), datatype);
                return (0..ranks as i64).map(at).collect();
            }
            Self::Varying(_, counts, displs, datatype) => (counts, displs, vec![datatype; ranks]),
            Self::Typed(_, counts, displs, datatypes) => {
                (counts, displs, datatypes.each(ranks, Ok)?)
            }
        };
        let places = counts.items(ranks)?.into_iter().zip(displacements.items(ranks)?);
        places
            .zip(datatypes)
            .map(|((count, at), datatype)| block(count, at.value, datatype))
            .collect()
    }
}
