//! Communicators, and the context ids that keep their messages apart.

use crate::collective::Trees;
use matchwire_driver::Cookie;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

/// Communicators that one rank can have at once.
pub const IDS: usize = 2048;
pub const WORLD_ID: usize = 0;
pub const SELF_ID: usize = 1;

/// Bit n is set if id n is free.
pub type FreeIds = [u8; IDS / 8];

/// Requests hold their communicator too, so its id outlives `MPI_Comm_free` while they need it.
pub type Comm = Arc<Communicator>;

pub struct Communicator {
    /// The same on every member.
    pub id: usize,
    /// The node of each rank.
    pub nodes: Vec<u16>,
    pub rank: usize,
    /// Without them its collectives are the hosts' work.
    pub trees: OnceLock<Trees>,
    errors_return: AtomicBool,
}

impl Communicator {
    fn new(id: usize, nodes: Vec<u16>, rank: usize) -> Comm {
        Arc::new(Self { id, nodes, rank, trees: OnceLock::new(), errors_return: false.into() })
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Collectives have a context apart, where no receive of the program's can take their messages.
    pub fn context(&self, collective: bool) -> u16 {
        2 * self.id as u16 + u16::from(collective)
    }

    /// The nodes, whatever their order.
    pub fn members(&self) -> BTreeSet<u16> {
        self.nodes.iter().copied().collect()
    }

    /// The error handler is `MPI_ERRORS_RETURN`.
    pub fn errors_return(&self) -> bool {
        self.errors_return.load(Ordering::Relaxed)
    }

    pub fn set_errors_return(&self, errors_return: bool) {
        self.errors_return.store(errors_return, Ordering::Relaxed);
    }
}

impl fmt::Display for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.id {
            WORLD_ID => write!(f, "MPI_COMM_WORLD"),
            SELF_ID => write!(f, "MPI_COMM_SELF"),
            id => write!(f, "#{id} of world ranks {:?}", self.nodes),
        }
    }
}

/// This rank's communicators, by id.
pub struct Communicators {
    pub world: Comm,
    /// Freed ones whose trees may not be free yet, each with the request that will say so.
    pub retiring: Vec<(Comm, Cookie)>,
    /// Those to which the program has a handle.
    named: Vec<Option<Comm>>,
    alive: Vec<Weak<Communicator>>,
}

impl Communicators {
    pub fn new(node: u16, nodes: u16) -> Self {
        let world = Communicator::new(WORLD_ID, (0..nodes).collect(), node.into());
        let mut all = Self {
            world: world.clone(),
            retiring: Vec::new(),
            named: vec![None; IDS],
            alive: (0..IDS).map(|_| Weak::new()).collect(),
        };
        all.insert(world);
        all.create(SELF_ID, vec![node], 0);
        all
    }

    pub fn create(&mut self, id: usize, nodes: Vec<u16>, rank: usize) -> Comm {
        self.insert(Communicator::new(id, nodes, rank))
    }

    pub fn get(&self, id: usize) -> Option<Comm> {
        self.named.get(id)?.clone()
    }

    pub fn named(&self) -> impl Iterator<Item = &Comm> {
        self.named.iter().flatten()
    }

    pub fn free(&mut self, id: usize) {
        self.named[id] = None;
    }

    pub fn free_ids(&self) -> FreeIds {
        let is_free = |id: usize| u8::from(self.alive[id].strong_count() == 0);
        std::array::from_fn(|byte| (0..8).map(|bit| is_free(8 * byte + bit) << bit).sum())
    }

    fn insert(&mut self, comm: Comm) -> Comm {
        self.alive[comm.id] = Arc::downgrade(&comm);
        self.named[comm.id] = Some(comm.clone());
        comm
    }
}
