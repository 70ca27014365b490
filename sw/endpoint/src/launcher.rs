//! What the launcher gives a process: the card's bus, and the operating system's calls.
//!
//! A program has this crate linked in and the launcher's library preloaded, so the two meet through
//! tables of C functions. A table's name has its version.

use crate::Error;
use matchwire_driver::user::{Lease, Watch};
use matchwire_driver::{Address, Bus, BusCosts, SendPath, Work};
use matchwire_spec::ENDPOINTS;
use std::time::Duration;

/// A process's place in the job. Its size is 0 once the process has left.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Post {
    pub rank: u16,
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

/// The functions are those of `Bus` and `Registry`. No patience is `u64::MAX` nanoseconds.
#[repr(C)]
pub struct Services {
    pub attach: extern "C" fn() -> Post,
    pub detach: extern "C" fn(),
    pub barrier: extern "C" fn(),
    pub open: extern "C" fn(number: u8, start: u64, bytes: usize, lease: &mut Lease) -> bool,
    pub close: extern "C" fn(number: u8),
    pub connect: extern "C" fn(own: u8, first_node: u16, nodes: u16, far: u8, open: bool),
    pub load: extern "C" fn(offset: u32) -> u64,
    pub store: extern "C" fn(offset: u32, value: u64),
    pub store_combining: unsafe extern "C" fn(offset: u32, words: *const u64, count: usize),
    pub fence: extern "C" fn(),
    pub allocate: extern "C" fn(bytes: usize) -> u64,
    pub write: unsafe extern "C" fn(to: u64, bytes: *const u8, count: usize),
    pub poll: unsafe extern "C" fn(at: u64) -> u64,
    pub await_any: unsafe extern "C" fn(watches: *const [u64; 2], count: usize, ns: u64) -> u64,
    pub charge: extern "C" fn(work: Charge, count: usize),
    /// Text for the account of a deadlock.
    pub waiting_for: unsafe extern "C" fn(text: *const u8, bytes: usize),
}

/// Where this library's time starts and ends, how memory goes back, and how it and MPI keep each
/// other going.
#[repr(C)]
pub struct Upkeep {
    pub is_in_job: extern "C" fn() -> bool,
    /// Between these, which nest, only what is charged takes time.
    pub enter: extern "C" fn(),
    pub leave: extern "C" fn(),
    /// Whether this thread is within those, or within a call of MPI.
    pub is_inside: extern "C" fn() -> bool,
    pub release: extern "C" fn(start: u64, bytes: usize),
    /// Lets MPI do what it can without waiting.
    pub serve_mpi: Serve,
    /// `serve` is to be called whenever MPI waits or polls, and `settle` before MPI ends.
    pub enlist: extern "C" fn(serve: Serve, settle: extern "C" fn()),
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

#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub services: &'static Services,
    pub upkeep: &'static Upkeep,
}

/// While it lives the library is at work, and that is not the program's computing.
#[must_use]
pub(crate) struct Inside(&'static Upkeep);

impl Drop for Inside {
    fn drop(&mut self) {
        (self.0.leave)();
    }
}

impl Post {
    pub(crate) fn costs(&self) -> BusCosts {
        BusCosts { store_ns: self.store_ns, line_ns: self.line_ns, dma_read_ns: self.dma_read_ns }
    }

    pub(crate) fn forced_path(&self) -> Option<SendPath> {
        let paths = [SendPath::Pio, SendPath::WriteCombining, SendPath::Dma];
        paths.into_iter().find(|&path| path as u8 == self.forced_path)
    }
}

impl Machine {
    pub fn find() -> Result<Self, Error> {
        const TOO_OLD: Error = Error::Misuse(
            "this program needs a newer matchwire; run it with the one that it was built from",
        );
        // SAFETY: the names end in a null byte, and what bear them are tables that are never freed.
        unsafe {
            let [services, upkeep] = [c"matchwire_services_1", c"matchwire_upkeep_1"]
                .map(|name| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()));
            Ok(Self {
                services: services.cast::<Services>().as_ref().ok_or(Error::NotLaunched)?,
                upkeep: upkeep.cast::<Upkeep>().as_ref().ok_or(TOO_OLD)?,
            })
        }
    }

    pub fn is_in_job(self) -> bool {
        (self.upkeep.is_in_job)()
    }

    pub fn enter(self) -> Inside {
        (self.upkeep.enter)();
        Inside(self.upkeep)
    }

    /// Enters, at the price of a call.
    pub fn call(self) -> Inside {
        let inside = self.enter();
        self.charge(Charge::Call, 1);
        inside
    }

    pub fn charge(self, work: Charge, count: usize) {
        (self.services.charge)(work, count);
    }

    pub fn waiting_for(self, what: &str) {
        // SAFETY: the text outlives the call.
        unsafe { (self.services.waiting_for)(what.as_ptr(), what.len()) }
    }
}

// This crate gives it only addresses within a segment or its own queues, while they are allocated.
impl Bus for Machine {
    fn load(&mut self, offset: u32) -> u64 {
        (self.services.load)(offset)
    }

    fn store(&mut self, offset: u32, value: u64) {
        (self.services.store)(offset, value);
    }

    fn store_combining(&mut self, offset: u32, words: &[u64]) {
        // SAFETY: the words outlive the call.
        unsafe { (self.services.store_combining)(offset, words.as_ptr(), words.len()) }
    }

    fn fence(&mut self) {
        (self.services.fence)();
    }

    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        Some((self.services.allocate)(bytes)).filter(|&start| start != 0).map(Address)
    }

    fn release(&mut self, Address(start): Address, bytes: usize) {
        (self.upkeep.release)(start, bytes);
    }

    fn read(&mut self, from: Address, into: &mut [u8]) {
        // SAFETY: the memory is allocated, and no reference to it is ever made.
        unsafe { into.as_mut_ptr().copy_from(from.0 as *const u8, into.len()) }
    }

    fn write(&mut self, to: Address, bytes: &[u8]) {
        // SAFETY: as for `read`.
        unsafe { (self.services.write)(to.0, bytes.as_ptr(), bytes.len()) }
    }

    fn poll(&mut self, at: Address) -> u64 {
        // SAFETY: as for `read`, and the word is aligned.
        unsafe { (self.services.poll)(at.0) }
    }

    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        self.await_any(&[(at, seen)], None);
        self.poll(at)
    }

    fn await_any(&mut self, watches: &[Watch], patience: Option<Duration>) -> Option<Duration> {
        let watches: Vec<_> = watches.iter().map(|&(at, seen)| [at.0, seen]).collect();
        let ns =
            patience.map_or(u64::MAX, |span| span.as_nanos().min(u128::from(u64::MAX - 1)) as u64);
        // SAFETY: as for `poll`.
        let left = unsafe { (self.services.await_any)(watches.as_ptr(), watches.len(), ns) };
        patience.map(|_| Duration::from_nanos(left))
    }

    fn note(&mut self, work: Work) {
        if let Work::Copy(bytes) = work {
            self.charge(Charge::CopiedBytes, bytes);
        }
    }
}
