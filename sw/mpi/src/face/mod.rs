//! The library's faces: MPICH's ABI, which it has within, and those that it translates.
//!
//! A face turns each argument into ours as a call starts, what a pointer leads to as it is read or
//! written, and the arguments of the program's own functions as they are called.

mod description;
mod memory;
pub mod sentinels;
mod table;

pub use description::Signature;
pub use matchwire_abi::Kind;
pub use memory::{Pointee, StatusWords, TheirStatus};

use description::ROWS;
use matchwire_abi::constants::{Row, Value};
use matchwire_abi::{OPEN_MPI_LIBRARY, STANDARD_LIBRARY};
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::LazyLock;
use table::Table;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Abi {
    Mpich,
    Standard,
    OpenMpi,
    /// Its handles are not those of Open MPI's C, and one program may use both.
    OpenMpiFortran,
}

pub struct Face {
    pub abi: Abi,
    /// By kind. MPICH's face has none.
    tables: Vec<Table>,
}

static MPICH: Face = Face { abi: Abi::Mpich, tables: Vec::new() };

thread_local! {
    static CURRENT: Cell<&'static Face> = const { Cell::new(&MPICH) };
}

/// That of the call which this thread is making.
pub fn current() -> &'static Face {
    CURRENT.get()
}

/// That of C's names. The libraries that the program has loaded by its first call decide.
#[inline]
pub fn of_c() -> &'static Face {
    static FACE: LazyLock<Face> = LazyLock::new(|| {
        Face::new(
            match matchwire_runtime::installed().and_then(|platform| platform.mpi_library()) {
                Some(OPEN_MPI_LIBRARY) => Abi::OpenMpi,
                Some(STANDARD_LIBRARY) => Abi::Standard,
                _ => Abi::Mpich,
            },
        )
    });
    &FACE
}

pub fn of_open_mpi_fortran() -> &'static Face {
    static FACE: LazyLock<Face> = LazyLock::new(|| Face::new(Abi::OpenMpiFortran));
    &FACE
}

impl Face {
    fn new(abi: Abi) -> Self {
        let pair = |row: &Row| {
            let address = || sentinels::address_of(row.name).map(|address| address as i64);
            Some((row.mpich.map(i64::from).or_else(address)?, abi.value_of(row)?))
        };
        let table = |&kind: &Kind| {
            Table::new(kind, ROWS.iter().filter(|row| row.kind == kind).filter_map(pair).collect())
        };
        Self { abi, tables: Kind::ALL.iter().filter(|_| abi != Abi::Mpich).map(table).collect() }
    }

    /// Makes this the `current` face for a call, even one that throws.
    pub fn during<T>(&'static self, call: impl FnOnce() -> T) -> T {
        struct Outer(&'static Face);
        impl Drop for Outer {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _outer = Outer(CURRENT.replace(self));
        call()
    }

    /// Whether its values of this kind have 64 bits.
    pub fn is_wide(&self, kind: Kind) -> bool {
        kind.is_wide() || (kind.is_handle() && matches!(self.abi, Abi::Standard | Abi::OpenMpi))
    }

    /// Whatever lies above the caller's type is ignored.
    pub fn inward(&self, kind: Kind, theirs: i64) -> i64 {
        let theirs = if self.is_wide(kind) { theirs } else { (theirs as c_int).into() };
        self.tables.get(kind as usize).map_or(theirs, |table| table.inward(theirs))
    }

    pub fn outward(&self, kind: Kind, ours: i64) -> i64 {
        self.tables.get(kind as usize).map_or(ours, |table| table.outward(ours))
    }

    /// An argument for one of the program's functions. Its start serves for a narrower type.
    pub fn argument(&self, kind: Kind, ours: c_int) -> usize {
        self.outward(kind, ours.into()) as usize
    }

    /// What such a function has returned.
    pub fn error_code(&self, theirs: c_int) -> c_int {
        self.inward(Kind::Error, theirs.into()) as c_int
    }

    /// For an attribute, which C is given by its address.
    pub fn constant(&'static self, kind: Kind, ours: &'static c_int) -> &'static c_int {
        let theirs = self.tables.get(kind as usize).and_then(|table| table.theirs((*ours).into()));
        // SAFETY: the machine is little-endian, so a small number starts as an `int` does.
        theirs.map_or(ours, |wide| unsafe { &*std::ptr::from_ref(wide).cast() })
    }

    /// One of the kind `Limit`, such as `MPI_MAX_OBJECT_NAME`.
    pub fn limit(&self, name: &str) -> usize {
        let row = ROWS.iter().rfind(|row| row.name == name).expect("it is in constants.txt");
        self.abi.value_of(row).expect("every ABI has every limit") as usize
    }

    /// The face whose handles are this one's as integers.
    pub fn for_integers(&'static self) -> &'static Self {
        if self.abi == Abi::OpenMpi { of_open_mpi_fortran() } else { self }
    }
}

impl Abi {
    fn value_of(self, row: &Row) -> Option<i64> {
        match (self, row.open_mpi) {
            (Self::Mpich, _) => row.mpich.map(i64::from),
            (Self::Standard, _) => row.standard.map(i64::from),
            (Self::OpenMpiFortran, _) => row.open_mpi_fortran.map(i64::from),
            (Self::OpenMpi, None) => None,
            (Self::OpenMpi, Some(Value::Number(number))) => Some(number.into()),
            (Self::OpenMpi, Some(Value::Symbol(name))) => {
                Some(matchwire_runtime::installed()?.symbol(OPEN_MPI_LIBRARY, name)? as i64)
            }
        }
    }
}
