//! Data representations: how the values in a file differ from those in memory.

use crate::datatype::{Datatype, Type};
use crate::elements::{Elements, Staged};
use crate::error::{Class, Error, Result};
use crate::face::{Face, Kind};
use crate::library::Library;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::rc::Rc;

/// `MPI_Datarep_conversion_function` and `MPI_Datarep_extent_function`, whose parameters are words.
pub type DatarepFunction =
    unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize) -> c_int;

#[derive(Clone)]
pub enum Datarep {
    Native,
    /// The same, under its own name.
    Internal,
    External32,
    User(Rc<UserDatarep>),
}

pub struct UserDatarep {
    pub name: Vec<u8>,
    /// Without one, that direction moves the data as it is in memory.
    pub read: Option<DatarepFunction>,
    pub write: Option<DatarepFunction>,
    pub extent: DatarepFunction,
    pub extra_state: usize,
    /// The most items that a conversion function can be told of.
    pub most_items: usize,
    pub face: &'static Face,
    /// By handle, what `extent` has said.
    pub sizes: RefCell<BTreeMap<c_int, usize>>,
}

/// Some values of predefined types, and their bytes in memory.
#[derive(Clone, Copy, Default)]
struct Amount {
    items: usize,
    bytes: usize,
}

impl Datarep {
    pub fn named(mpi: &Library, name: &[u8]) -> Option<Self> {
        let own = mpi.files.datareps.iter().cloned().map(Self::User);
        let mut all = [Self::Native, Self::Internal, Self::External32].into_iter().chain(own);
        all.find(|datarep| datarep.name() == name)
    }

    pub fn name(&self) -> &[u8] {
        match self {
            Self::Native => b"native",
            Self::Internal => b"internal",
            Self::External32 => b"external32",
            Self::User(user) => &user.name,
        }
    }

    /// The datatype as it lies in the file.
    pub fn layout(&self, mpi: &mut Library, datatype: &Type) -> Result<Type> {
        match self {
            Self::Native | Self::Internal => Ok(datatype.clone()),
            _ => datatype.stored(&mut |item| self.size_of(mpi, item)),
        }
    }

    /// What is to be written.
    pub(super) fn encode(&self, mpi: &mut Library, elements: &Elements) -> Result<Staged> {
        match self {
            Self::External32 => {
                Ok(elements.datatype().export(elements.count(), &elements.pack()).into())
            }
            Self::User(user) if let Some(function) = user.write => {
                let room = self.room_to_convert(mpi, elements)?;
                let items = self.amount(mpi, elements, room.bytes().len())?.items;
                let converted = user.convert(mpi, function, elements, items, &room);
                // What the program's function does is not replayed.
                match mpi.journal.decide(converted.is_err().into()) {
                    0 => Ok(room),
                    _ => converted.and(Err(user.failure("conversion"))),
                }
            }
            _ => Ok(elements.outgoing()),
        }
    }

    /// What is to be read into.
    pub(super) fn room_for(&self, mpi: &mut Library, elements: &Elements) -> Result<Staged> {
        if self.converts_reads() {
            self.room_to_convert(mpi, elements)
        } else {
            Ok(elements.incoming())
        }
    }

    /// Takes so many bytes of that room to the program's buffer, and says how many they make there.
    pub(super) fn decode(
        &self,
        mpi: &mut Library,
        room: Staged,
        bytes: usize,
        elements: &Elements,
    ) -> Result<usize> {
        if !self.converts_reads() {
            room.deliver(bytes);
            return Ok(bytes);
        }
        let Amount { items, bytes } = self.amount(mpi, elements, bytes)?;
        match self {
            Self::User(user) if let Some(function) = user.read => {
                user.convert(mpi, function, elements, items, &room)?;
            }
            _ => elements
                .unpack(&elements.datatype().import(elements.count(), room.bytes())[..bytes]),
        }
        Ok(bytes)
    }

    fn converts_reads(&self) -> bool {
        matches!(self, Self::External32) || matches!(self, Self::User(user) if user.read.is_some())
    }

    fn room_to_convert(&self, mpi: &mut Library, elements: &Elements) -> Result<Staged> {
        Ok(vec![0; elements.count() * self.layout(mpi, elements.datatype())?.size].into())
    }

    /// The whole values among the first so many bytes that the elements have in the file.
    fn amount(&self, mpi: &mut Library, elements: &Elements, stored: usize) -> Result<Amount> {
        let datatype = elements.datatype();
        let size = self.layout(mpi, datatype)?.size.max(1);
        let (whole, mut rest) = (stored / size, stored % size);
        let mut amount = Amount { items: 0, bytes: whole * datatype.size };
        datatype.for_each_item(&mut |item, count| {
            let size = || self.size_of(mpi, item).expect("the layout has asked already");
            let size = (rest > 0).then(size).unwrap_or(1);
            let taken = count.min(rest / size);
            rest = if taken < count { 0 } else { rest - taken * size };
            amount.items += whole * count + taken;
            amount.bytes += taken * item.size;
        });
        Ok(amount)
    }

    /// Of a predefined type.
    fn size_of(&self, mpi: &mut Library, item: &Datatype) -> Result<usize> {
        let Self::User(user) = self else { return Ok(item.external_size()) };
        let handle = item.object.handle;
        if let Some(&size) = user.sizes.borrow().get(&handle) {
            return Ok(size);
        }
        let (datatype, mut extent) = (user.face.argument(Kind::Datatype, handle), 0_i64);
        let into = (&raw mut extent).expose_provenance();
        let words = [datatype, into, user.extra_state, 0, 0, 0];
        let is_known = succeeds(mpi, user.extent, words);
        let size = usize::try_from(mpi.journal.decide(if is_known { extent } else { 0 }));
        let size = size.ok().filter(|&size| size > 0).ok_or_else(|| user.failure("extent"))?;
        user.sizes.borrow_mut().insert(handle, size);
        Ok(size)
    }
}

impl UserDatarep {
    fn convert(
        &self,
        mpi: &mut Library,
        function: DatarepFunction,
        elements: &Elements,
        items: usize,
        room: &Staged,
    ) -> Result {
        if items > self.most_items {
            let why = format!("{items} items are too many for an int; use MPI_Register_datarep_c");
            return Err(Class::Conversion.error(why));
        }
        let datatype = self.face.argument(Kind::Datatype, elements.datatype().object.handle);
        let (memory, stored) = (elements.address(), room.buffer().address());
        let words = [memory, datatype, items, stored, 0, self.extra_state];
        let has_converted = items == 0 || succeeds(mpi, function, words);
        has_converted.then_some(()).ok_or_else(|| self.failure("conversion"))
    }

    fn failure(&self, function: &str) -> Error {
        let name = self.name.escape_ascii();
        Class::Conversion.error(format!("the {function} function of the datarep `{name}` failed"))
    }
}

fn succeeds(mpi: &mut Library, function: DatarepFunction, [a, b, c, d, e, f]: [usize; 6]) -> bool {
    let mut code = 0;
    // SAFETY: the program gave the function for these arguments, and C's callers remove any more.
    mpi.call_operation(|| code = unsafe { function(a, b, c, d, e, f) });
    code == 0
}
