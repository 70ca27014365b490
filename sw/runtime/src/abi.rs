//! The tables of C functions by which the preloaded library serves the endpoint library.
//!
//! The two may be of different releases, so a table's symbol has its version, and its layout stays.

use crate::placement::Rank;
use matchwire_driver::Address;
use matchwire_driver::handlers::HandlerMemory;
use matchwire_driver::user::{Lease, Watch};
use matchwire_spec::{ENDPOINTS, NodeId};

/// A process's place in the job. Its size is 0 once the process has left.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct JobInfo {
    pub rank: Rank,
    pub size: u16,
    /// A `SendPath`'s number, or any other for none.
    pub forced_path: u8,
    pub store_ns: f64,
    pub line_ns: f64,
    pub dma_read_ns: f64,
}

/// Work of the processor's that a simulation is to charge for.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Charge {
    Call,
    Interrupt,
    CopiedBytes,
}

/// The functions are those of `Bus` and `Registry`. No timeout is `u64::MAX` nanoseconds. Those
/// that are `unsafe` need slices that are valid, and addresses of memory that is.
#[repr(C)]
pub struct Services {
    pub attach: extern "C" fn() -> JobInfo,
    pub detach: extern "C" fn(),
    pub barrier: extern "C" fn(),
    pub open: extern "C" fn(number: u8, start: u64, bytes: usize, lease: &mut Lease) -> bool,
    pub close: extern "C" fn(number: u8),
    pub connect: extern "C" fn(own: u8, first: NodeId, nodes: u16, far: u8, open: bool),
    pub load: extern "C" fn(offset: u32) -> u64,
    pub store: extern "C" fn(offset: u32, value: u64),
    pub store_combining: unsafe extern "C" fn(offset: u32, words: *const u64, count: usize),
    pub fence: extern "C" fn(),
    pub allocate: extern "C" fn(bytes: usize) -> u64,
    pub write: unsafe extern "C" fn(to: u64, bytes: *const u8, count: usize),
    pub poll: unsafe extern "C" fn(at: u64) -> u64,
    pub await_any: unsafe extern "C" fn(watches: *const [u64; 2], count: usize, ns: u64) -> u64,
    pub charge: extern "C" fn(work: Charge, count: usize),
    /// Text for the report of a deadlock.
    pub waiting_for: unsafe extern "C" fn(text: *const u8, bytes: usize),
}

/// For a library that knows that ranks may share a node.
#[repr(C)]
pub struct Placing {
    /// In place of `Services::attach`, which ends a job whose ranks do.
    pub attach: extern "C" fn(ranks_per_node: &mut u16) -> JobInfo,
}

/// For a library that loads packet handlers, beside any of MPI's. The functions are those of `Bus`.
#[repr(C)]
pub struct Handling {
    /// Gives the start and end of the place. If it fails, they lie as far apart as the largest gap's.
    pub claim_room:
        extern "C" fn(memory: HandlerMemory, share: usize, bytes: usize, &mut [usize; 2]) -> bool,
    pub free_room: extern "C" fn(memory: HandlerMemory, start: usize, end: usize),
}

/// Where the endpoint library's time starts and ends, how memory goes back, and how it and MPI keep
/// each other going.
#[repr(C)]
pub struct Progress {
    pub is_in_job: extern "C" fn() -> bool,
    /// Between these, which nest, only what is charged takes time.
    pub enter: extern "C" fn(),
    pub leave: extern "C" fn(),
    /// Whether this thread is within those, or within a call of MPI.
    pub is_inside: extern "C" fn() -> bool,
    pub release: unsafe extern "C" fn(start: u64, bytes: usize),
    /// Lets MPI do what it can without waiting.
    pub serve_mpi: Serve,
    /// `serve` is to be called whenever MPI waits or polls, and `settle` before MPI ends.
    pub register: extern "C" fn(serve: Serve, settle: extern "C" fn()),
}

/// Does what is due, and adds the words that change when more is.
pub type Serve = extern "C" fn(&mut Watches);

/// Room for a word of each of the card's endpoints, and for MPI's own.
#[derive(Default)]
#[repr(C)]
pub struct Watches {
    count: usize,
    words: [[u64; 2]; 2 * ENDPOINTS],
}

impl Watches {
    pub fn iter(&self) -> impl Iterator<Item = Watch> {
        self.words[..self.count].iter().map(|&[at, seen]| (Address(at), seen))
    }
}

impl Extend<Watch> for Watches {
    fn extend<I: IntoIterator<Item = Watch>>(&mut self, watches: I) {
        for (Address(at), seen) in watches {
            self.words[self.count] = [at, seen];
            self.count += 1;
        }
    }
}
