//! What communicators, datatypes, windows and files have in common.

use crate::attribute::Attribute;
use crate::buffered::BufferSlot;
use crate::face::Kind;
use crate::handler::Handler;
use std::cell::RefCell;
use std::ffi::c_int;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Comm,
    Session,
    Type,
    Win,
    File,
}

impl Family {
    pub fn kind(self) -> Kind {
        match self {
            Self::Comm => Kind::Comm,
            Self::Session => Kind::Session,
            Self::Type => Kind::Datatype,
            Self::Win => Kind::Win,
            Self::File => Kind::File,
        }
    }
}

/// Keys with their values, in the order in which they were first set.
pub type Hints = Vec<(Vec<u8>, Vec<u8>)>;

pub struct Object {
    pub family: Family,
    pub handle: c_int,
    pub name: RefCell<Vec<u8>>,
    /// The oldest first.
    pub attributes: RefCell<Vec<Attribute>>,
    pub handler: RefCell<Handler>,
    /// For the buffered sends of a communicator or a session.
    pub buffer: Rc<BufferSlot>,
    /// Those that the program has set.
    hints: RefCell<Hints>,
}

impl Object {
    pub fn new(family: Family, handle: c_int, name: &str) -> Rc<Self> {
        Rc::new(Self {
            family,
            handle,
            name: RefCell::new(name.into()),
            attributes: RefCell::default(),
            handler: RefCell::new(Handler::Fatal),
            buffer: Rc::default(),
            hints: RefCell::default(),
        })
    }

    /// Takes the values of those hints that the standard defines for such an object.
    pub fn take_hints(&self, given: &Hints) {
        let mut hints = self.hints.borrow_mut();
        for (key, value) in given.iter().filter(|(key, _)| self.knows(key)) {
            set_hint(&mut hints, key, value);
        }
    }

    pub fn hints_in_force(&self) -> Hints {
        let mut hints: Hints =
            self.defaults().iter().map(|&(key, value)| (key.into(), value.into())).collect();
        self.hints.borrow().iter().for_each(|(key, value)| set_hint(&mut hints, key, value));
        set_hint(&mut hints, b"mpi_memory_alloc_kinds", b"mpi,system");
        hints
    }

    fn knows(&self, key: &[u8]) -> bool {
        self.defaults().iter().any(|(known, _)| known.as_bytes() == key)
    }

    fn defaults(&self) -> &'static [(&'static str, &'static str)] {
        match self.family {
            Family::Comm => &[
                ("mpi_assert_no_any_tag", "false"),
                ("mpi_assert_no_any_source", "false"),
                ("mpi_assert_exact_length", "false"),
                ("mpi_assert_allow_overtaking", "false"),
            ],
            Family::Session => &[("thread_level", "MPI_THREAD_MULTIPLE")],
            Family::Type | Family::File => &[],
            Family::Win => &[
                ("no_locks", "false"),
                ("accumulate_ordering", "rar,raw,war,waw"),
                ("accumulate_ops", "same_op_no_op"),
                ("same_size", "false"),
                ("same_disp_unit", "false"),
                ("alloc_shared_noncontig", "false"),
            ],
        }
    }
}

pub fn set_hint(hints: &mut Hints, key: &[u8], value: &[u8]) {
    match hints.iter_mut().find(|(known, _)| known == key) {
        Some((_, old)) => *old = value.into(),
        None => hints.push((key.into(), value.into())),
    }
}

pub fn hint<'a>(hints: &'a Hints, key: &str) -> Option<&'a [u8]> {
    hints.iter().find(|(known, _)| known == key.as_bytes()).map(|(_, value)| &value[..])
}
