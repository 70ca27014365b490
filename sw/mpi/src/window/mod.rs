//! One-sided communication. The origin's card and the target's do it all, locks included, so the
//! target's host need never call MPI.

mod accumulate;
mod epoch;
mod lock;
mod shared;
mod transfer;

pub use accumulate::Change;
pub use shared::Shared;
pub use transfer::Target;

use crate::communicator::Comm;
use crate::error::{Result, or_abort};
use crate::library::Library;
use crate::object::{Family, Object};
use epoch::Epochs;
use matchwire_driver::{Address, Cookie, Remote};
use matchwire_runtime::Placement;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;

/// How a window came by its memory, by MPICH's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Flavor {
    Create = 1,
    Allocate,
    Dynamic,
    Shared,
}

/// The memory that one rank exposes.
#[derive(Clone, Copy)]
pub struct Region {
    pub base: usize,
    pub bytes: usize,
    pub unit: c_int,
}

impl Region {
    pub const EMPTY: Self = Self { base: 0, bytes: 0, unit: 1 };
}

/// The words of each rank's that other ranks' cards work on.
#[derive(Clone, Copy)]
enum Word {
    /// The lock of `MPI_Win_lock`: those who have asked for it, and those who are done.
    LockTaken,
    LockReturned,
    /// The same for the lock of guarded accumulates.
    GuardTaken,
    GuardReturned,
    /// A file's shared pointer, on the first rank.
    Counter,
    /// This rank must guard its accumulates.
    MustGuard,
    /// The unguarded accumulates that this rank has begun, less those that it has waited for.
    Begun,
    /// Those of any rank that it did not wait for, and that have taken effect here.
    Landed,
}

const WORDS: usize = Word::Landed as usize + 1;

pub struct Window {
    pub object: Rc<Object>,
    /// Its own, for its barriers and notices.
    pub comm: Comm,
    pub flavor: Flavor,
    /// By rank.
    pub regions: Vec<Region>,
    shared: Option<Shared>,
    /// What `MPI_Win_attach` has added, by its start, and how often.
    pub attached: RefCell<BTreeMap<usize, usize>>,
    words: Box<[AtomicU64; WORDS]>,
    /// Where each rank has those.
    words_at: Vec<usize>,
    /// By target, a request whose parts are all that is on its way there.
    traffic: RefCell<BTreeMap<usize, Cookie>>,
    epochs: RefCell<Epochs>,
    /// Every rank is known to guard its accumulates.
    all_guard: Cell<bool>,
}

impl Window {
    pub fn own_region(&self) -> &Region {
        &self.regions[self.comm.place]
    }

    fn remote(&self, placement: Placement, rank: usize, address: usize) -> Remote {
        Remote {
            owner: placement.address_of(self.comm.members[rank]),
            address: Address(address as u64),
        }
    }

    fn word_at(&self, rank: usize, word: Word) -> usize {
        self.words_at[rank] + size_of::<u64>() * word as usize
    }
}

impl Library {
    /// Returns the handle.
    pub fn create_window(
        &mut self,
        parent: &Comm,
        flavor: Flavor,
        own: Region,
        shared: Option<Shared>,
    ) -> Result<c_int> {
        or_abort(self.endpoint.open_remote_memory(self.job.placement.node_count()));
        let comm = self.twin(parent)?;
        let words = Box::<[AtomicU64; WORDS]>::default();
        let own = [own.base, own.bytes, own.unit as usize, words.as_ptr().expose_provenance()];
        let all = self.share(&comm, &own.map(|word| word as i64))?;
        let region = |words: &Vec<i64>| Region {
            base: words[0] as usize,
            bytes: words[1] as usize,
            unit: words[2] as c_int,
        };
        Ok(self.windows.insert(|handle| Window {
            object: Object::new(Family::Win, handle, ""),
            comm,
            flavor,
            regions: all.iter().map(region).collect(),
            shared,
            attached: RefCell::default(),
            words,
            words_at: all.iter().map(|words| words[3] as usize).collect(),
            traffic: RefCell::default(),
            epochs: RefCell::default(),
            all_guard: false.into(),
        }))
    }

    /// Returns once no rank uses the window any more.
    pub fn free_window(&mut self, window: &Window) -> Result {
        window.epochs.borrow().require_closed()?;
        self.flush_all(window);
        self.collective(&window.comm, |all| all.barrier())?;
        self.delete_attributes(&window.object)?;
        self.free_comm(&window.comm);
        self.windows.release(window.object.handle);
        Ok(())
    }
}
