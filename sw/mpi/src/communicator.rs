//! Communicators, and the context ids that keep their messages apart.
//!
//! Each member picks its own id, and senders use the receiver's. So members never have to agree on
//! one, and any number of communicators can be in the making at once.

use crate::collective::{Nodes, Trees};
use crate::object::{Family, Object};
use crate::topology::Topology;
use matchwire_driver::{Cookie, Senders};
use matchwire_runtime::{Placement, Rank};
use matchwire_spec::MAX_TAG;
use std::cell::{OnceCell, RefCell};
use std::ffi::c_int;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::{Deref, Range};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Communicators that one rank can have at once.
pub const IDS: usize = 2048;
pub const WORLD_ID: usize = 0;
pub const SELF_ID: usize = 1;

/// Requests hold their communicator too, so its id outlives `MPI_Comm_free` while they need it.
pub type Comm = Rc<Communicator>;

/// Some of the job's ranks, in order.
pub type Group = Vec<Rank>;

/// One that the program has a handle to.
#[derive(Default)]
pub struct NamedGroup {
    pub members: Group,
    /// The one that it is derived from, if not from `MPI_Init`.
    pub session: Option<Rc<Object>>,
}

impl Deref for NamedGroup {
    type Target = Group;
    fn deref(&self) -> &Group {
        &self.members
    }
}

/// A tag that stands for one making of a communicator.
#[derive(Clone, Copy)]
pub struct Occasion(pub u32);

impl Occasion {
    pub fn named(name: impl Hash) -> Self {
        // Other collectives have the tag 0, and a replay keeps the two highest.
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(name);
        Self(1 + (hash % u64::from(MAX_TAG - 2)) as u32)
    }
}

pub struct Communicator {
    pub object: Rc<Object>,
    pub id: usize,
    /// That of its collectives' messages. Only those that are `ad_hoc` need one to be told apart.
    pub tag: u32,
    /// By place: the ranks, or one group's and then the other's.
    pub members: Group,
    /// The id that each member has for it.
    pub ids: RefCell<Vec<u16>>,
    pub place: usize,
    /// The places of this rank's group, and of the group that it sends to.
    pub local: Range<usize>,
    pub remote: Range<usize>,
    /// Without them its collectives are the hosts' work.
    pub trees: OnceCell<Trees>,
    pub topology: OnceCell<Topology>,
    /// The one that it is derived from, if not from `MPI_Init`.
    pub session: OnceCell<Rc<Object>>,
    nodes: OnceCell<Nodes>,
    senders: OnceCell<Senders>,
}

impl Communicator {
    /// An intercommunicator has a `boundary`: the place at which its second group starts.
    pub fn new(id: usize, members: Group, place: usize, boundary: Option<usize>) -> Self {
        let (local, remote) = match boundary {
            None => (0..members.len(), 0..members.len()),
            Some(boundary) if place < boundary => (0..boundary, boundary..members.len()),
            Some(boundary) => (boundary..members.len(), 0..boundary),
        };
        let name = ["MPI_COMM_WORLD", "MPI_COMM_SELF"].get(id).unwrap_or(&"");
        Self {
            object: Object::new(Family::Comm, handle_of(id), name),
            id,
            tag: 0,
            ids: vec![id as u16; members.len()].into(),
            members,
            place,
            local,
            remote,
            trees: OnceCell::new(),
            topology: OnceCell::new(),
            session: OnceCell::new(),
            nodes: OnceCell::new(),
            senders: OnceCell::new(),
        }
    }

    /// For blocking collectives among ranks that have no communicator yet. They use the context of
    /// `MPI_COMM_SELF`, in which nothing else ever comes from another rank. Threads that make several
    /// at once give each another `occasion`.
    pub fn ad_hoc(&self, members: Group, Occasion(tag): Occasion) -> Comm {
        let place =
            members.iter().position(|&member| member == self.world_rank()).expect("a member");
        let (object, session) = (self.object.clone(), self.session.clone());
        Rc::new(Self { object, session, tag, ..Self::new(SELF_ID, members, place, None) })
    }

    /// The same with other contexts, in which no receive of the program's can take a message.
    pub fn for_partitions(&self) -> Comm {
        let ids = Vec::from_iter(self.ids.borrow().iter().map(|id| id + IDS as u16)).into();
        let twin = Self::new(self.id, self.members.clone(), self.place, self.boundary());
        Rc::new(Self { object: self.object.clone(), ids, ..twin })
    }

    /// The same on every member, for a call on this communicator with this tag.
    pub fn occasion(&self, tag: u32) -> Occasion {
        Occasion::named((self.members[0].0, self.ids.borrow()[0], tag))
    }

    /// Its collectives run one at a time, under this key.
    pub fn queue(&self) -> (usize, u32) {
        (self.id, self.tag)
    }

    pub fn nodes(&self, placement: Placement) -> &Nodes {
        self.nodes.get_or_init(|| Nodes::new(&self.members, self.place, placement))
    }

    /// Where the ranks of `MPI_ANY_SOURCE` are.
    pub fn senders(&self, placement: Placement) -> Senders {
        *self.senders.get_or_init(|| self.senders_among(self.remote.clone(), placement))
    }

    pub fn senders_among(&self, places: Range<usize>, placement: Placement) -> Senders {
        let (ranks, own) = (&self.members[places], placement.node_of(self.world_rank()));
        match ranks.iter().filter(|&&rank| placement.node_of(rank) == own).count() {
            0 => Senders::OtherNodes,
            near if near == ranks.len() => Senders::ThisNode,
            _ => Senders::Anywhere,
        }
    }

    pub fn world_rank(&self) -> Rank {
        self.members[self.place]
    }

    pub fn rank(&self) -> usize {
        self.place - self.local.start
    }

    pub fn size(&self) -> usize {
        self.local.len()
    }

    pub fn group(&self) -> &[Rank] {
        &self.members[self.local.clone()]
    }

    pub fn remote_group(&self) -> &[Rank] {
        &self.members[self.remote.clone()]
    }

    pub fn is_inter(&self) -> bool {
        self.local != self.remote
    }

    pub fn boundary(&self) -> Option<usize> {
        self.is_inter().then(|| self.local.start.max(self.remote.start))
    }

    /// Collectives have a context apart, where no receive of the program's can take their messages.
    pub fn context_at(&self, place: usize, collective: bool) -> u16 {
        2 * self.ids.borrow()[place] + u16::from(collective)
    }
}

impl fmt::Display for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.id {
            WORLD_ID => write!(f, "MPI_COMM_WORLD"),
            SELF_ID if self.size() == 1 => write!(f, "MPI_COMM_SELF"),
            SELF_ID => write!(f, "world ranks {:?}", self.members),
            id if self.is_inter() => {
                write!(
                    f,
                    "#{id} between world ranks {:?} and {:?}",
                    self.group(),
                    self.remote_group()
                )
            }
            id => write!(f, "#{id} of world ranks {:?}", self.members),
        }
    }
}

pub fn handle_of(id: usize) -> c_int {
    let first: u32 = if id <= SELF_ID { 0x4400_0000 } else { 0x8400_0000 };
    (first + id as u32) as c_int
}

/// By id, the rank above the size of each communicator that has not been freed, or 0.
static RANKS: [AtomicU32; IDS] = [const { AtomicU32::new(0) }; _];

/// Needs no access to the library, so a signal handler or a second thread may ask.
pub fn published_rank_and_size(handle: c_int) -> Option<(c_int, c_int)> {
    let id = handle as usize % IDS;
    let both = RANKS[id].load(Relaxed) as c_int;
    (both != 0 && handle_of(id) == handle).then_some((both >> 16, both & 0xffff))
}

/// This rank's communicators, by id.
pub struct Communicators {
    pub world: Comm,
    pub own: Comm,
    /// Freed ones whose trees may not be free yet, each with the request that will say so.
    pub retiring: Vec<(Comm, Cookie)>,
    /// The ids that threads have promised to others, for communicators that are in the making.
    pub promised: Vec<usize>,
    /// One of those may get trees and an accumulator, which it has not chosen yet.
    pub is_claiming: bool,
    /// Those that have not been freed.
    named: Vec<Option<Comm>>,
    alive: Vec<Weak<Communicator>>,
}

impl Communicators {
    pub fn new(rank: Rank, placement: Placement) -> Self {
        let world =
            Rc::new(Communicator::new(WORLD_ID, placement.ranks().collect(), rank.index(), None));
        let own = Rc::new(Communicator::new(SELF_ID, vec![rank], 0, None));
        let (named, alive) = (vec![None; IDS], (0..IDS).map(|_| Weak::new()).collect());
        let (retiring, promised, is_claiming) = Default::default();
        let mut all = Self { world, own, retiring, promised, is_claiming, named, alive };
        all.insert(all.world.clone());
        all.insert(all.own.clone());
        all
    }

    pub fn insert(&mut self, comm: Comm) -> Comm {
        self.alive[comm.id] = Rc::downgrade(&comm);
        self.named[comm.id] = Some(comm.clone());
        RANKS[comm.id].store((comm.rank() << 16 | comm.size()) as u32, Relaxed);
        comm
    }

    pub fn get(&self, handle: c_int) -> Option<Comm> {
        self.named[handle as usize % IDS].clone().filter(|comm| comm.object.handle == handle)
    }

    pub fn named(&self) -> impl Iterator<Item = &Comm> {
        self.named.iter().flatten()
    }

    /// Also those that have been freed, and still have work under way.
    pub fn alive(&self) -> impl Iterator<Item = Comm> {
        self.alive.iter().filter_map(Weak::upgrade)
    }

    pub fn free(&mut self, id: usize) {
        self.named[id] = None;
        RANKS[id].store(0, Relaxed);
    }

    pub fn free_id(&self) -> Option<usize> {
        (0..IDS).find(|id| self.alive[*id].strong_count() == 0 && !self.promised.contains(id))
    }
}
