//! The endpoint library's side of [`abi`](crate::abi): safe calls, and a bus to the card.

use crate::abi::{Charge, Handling, JobInfo, Placing, Progress, Serve, Services, Watches};
use crate::placement::{Placement, Rank};
use crate::regions::Regions;
use matchwire_driver::handlers::HandlerMemory;
use matchwire_driver::user::{Lease, Watch};
use matchwire_driver::{Address, Bus, BusCosts, SendPath, Span};
use matchwire_spec::NodeId;
use std::ops::Range;
use std::time::Duration;

const WORD_BYTES: usize = size_of::<u64>();

/// What this copy of the library has allocated, or has been leased.
static REGIONS: Regions = Regions::new();

/// Whatever has started this process as a rank.
#[derive(Clone, Copy)]
pub struct Launcher {
    services: &'static Services,
    progress: &'static Progress,
    /// A launcher without it gives each rank a node.
    placing: Option<&'static Placing>,
    /// One without it has no room for handlers.
    handling: Option<&'static Handling>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoLauncher {
    NotARank,
    /// It is of a release that lacks one of the tables.
    TooOld,
}

/// A process's place in the job that it has joined.
#[derive(Clone, Copy)]
pub struct Membership {
    pub rank: Rank,
    pub placement: Placement,
    pub costs: BusCosts,
    /// `None` takes the quickest for each size.
    pub send_path: Option<SendPath>,
}

/// The words that change when MPI has more to do.
#[derive(Default)]
pub struct MpiWatches(Watches);

/// While it lives the library is at work, and that is not the program's computing.
#[must_use]
pub struct Inside(&'static Progress);

impl Drop for Inside {
    fn drop(&mut self) {
        (self.0.leave)();
    }
}

impl Launcher {
    pub fn find() -> Result<Self, NoLauncher> {
        // SAFETY: the names end in a null byte, and what bear them are tables that are never freed.
        unsafe {
            let [services, progress, placing, handling] = [
                c"matchwire_services_1",
                c"matchwire_progress_1",
                c"matchwire_placing_1",
                c"matchwire_handling_1",
            ]
            .map(|name| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()));
            let (services, progress) = (services.cast::<Services>(), progress.cast::<Progress>());
            Ok(Self {
                services: services.as_ref().ok_or(NoLauncher::NotARank)?,
                progress: progress.as_ref().ok_or(NoLauncher::TooOld)?,
                placing: placing.cast::<Placing>().as_ref(),
                handling: handling.cast::<Handling>().as_ref(),
            })
        }
    }

    /// Joins the job, unless MPI has. `None` once the process has left it.
    pub fn join(self) -> Option<Membership> {
        let mut per_node = 1;
        let JobInfo { rank, size, forced_path, store_ns, line_ns, dma_read_ns } = match self.placing
        {
            Some(placing) => (placing.attach)(&mut per_node),
            None => (self.services.attach)(),
        };
        let paths = [SendPath::Pio, SendPath::WriteCombining, SendPath::Dma];
        (size > 0).then(|| Membership {
            rank,
            placement: Placement::new(size, per_node),
            costs: BusCosts { store_ns, line_ns, dma_read_ns, staging_ns: 0.0 },
            send_path: paths.into_iter().find(|&path| path as u8 == forced_path),
        })
    }

    /// Waits for every rank, and leaves the job if `join` has joined it.
    pub fn leave(self) {
        (self.services.detach)();
    }

    pub fn is_in_job(self) -> bool {
        (self.progress.is_in_job)()
    }

    pub fn barrier(self) {
        (self.services.barrier)();
    }

    /// Opens one of the card's endpoints on a segment. `None` if it is taken.
    pub fn open(self, number: u8, segment: Span) -> Option<Lease> {
        let mut lease = Lease::default();
        (self.services.open)(number, segment.address.0, segment.bytes, &mut lease).then_some(())?;
        for word in [lease.status, lease.interrupt] {
            // SAFETY: the launcher keeps these words for as long as the process lives.
            unsafe { REGIONS.insert(Address(word), WORD_BYTES) };
        }
        Some(lease)
    }

    pub fn close(self, number: u8) {
        (self.services.close)(number);
    }

    /// Opens or closes this end of the connections to one endpoint of each of `nodes`.
    pub fn connect(self, own: u8, nodes: Range<NodeId>, far: u8, open: bool) {
        (self.services.connect)(own, nodes.start, nodes.end.0 - nodes.start.0, far, open);
    }

    /// Turns off the bus's checks, for a segment that is the whole address space.
    ///
    /// # Safety
    /// From now on, every address that this bus is given must be valid, as in C.
    pub unsafe fn allow_any_address(self) {
        // SAFETY: the caller has vouched for all that will be touched.
        unsafe { REGIONS.insert(Address(0), usize::MAX) }
    }

    pub fn enter(self) -> Inside {
        (self.progress.enter)();
        Inside(self.progress)
    }

    /// Enters, at the price of a call.
    pub fn call(self) -> Inside {
        let inside = self.enter();
        self.charge(Charge::Call, 1);
        inside
    }

    /// Whether this thread has entered, or is within a call of MPI.
    pub fn is_inside(self) -> bool {
        (self.progress.is_inside)()
    }

    pub fn charge(self, work: Charge, count: usize) {
        (self.services.charge)(work, count);
    }

    pub fn waiting_for(self, what: &str) {
        // SAFETY: the text outlives the call.
        unsafe { (self.services.waiting_for)(what.as_ptr(), what.len()) }
    }

    /// Has `serve` called whenever MPI waits or polls, and `settle` before MPI ends.
    pub fn register(self, serve: Serve, settle: extern "C" fn()) {
        (self.progress.register)(serve, settle);
    }

    /// Lets MPI do what it can without waiting.
    pub fn serve_mpi(self) -> MpiWatches {
        let mut watches = MpiWatches::default();
        (self.progress.serve_mpi)(&mut watches.0);
        watches
    }

    /// As [`Bus::await_any`], but it also returns once MPI has more to do.
    pub fn await_any_or_mpi(
        self,
        watches: impl Iterator<Item = Watch>,
        MpiWatches(of_mpi): &MpiWatches,
        timeout: Option<Duration>,
    ) -> Option<Duration> {
        let watches = of_mpi.iter().chain(watches.inspect(|&(at, _)| check_word(at)));
        let watches = Vec::from_iter(watches.map(|(at, seen)| [at.0, seen]));
        let ns =
            timeout.map_or(u64::MAX, |span| span.as_nanos().min(u128::from(u64::MAX - 1)) as u64);
        // SAFETY: each word is a region's, or is in MPI's queues, which are never freed.
        let left = unsafe { (self.services.await_any)(watches.as_ptr(), watches.len(), ns) };
        timeout.map(|_| Duration::from_nanos(left))
    }
}

/// The launcher's calls may wait for other threads, so the regions cannot stay locked during them.
#[track_caller]
fn check(at: Address, bytes: usize) {
    REGIONS.with(at, bytes, drop);
}

#[track_caller]
fn check_word(at: Address) {
    assert!(at.0.is_multiple_of(WORD_BYTES as u64), "a word at {:#x} is not aligned", at.0);
    check(at, WORD_BYTES);
}

impl Bus for Launcher {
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

    fn claim_room(
        &mut self,
        memory: HandlerMemory,
        share: usize,
        bytes: usize,
    ) -> Result<Range<usize>, usize> {
        let (handling, mut place) = (self.handling.ok_or(0_usize)?, [0; 2]);
        let is_claimed = (handling.claim_room)(memory, share, bytes, &mut place);
        if is_claimed { Ok(place[0]..place[1]) } else { Err(place[1] - place[0]) }
    }

    fn free_room(&mut self, memory: HandlerMemory, place: Range<usize>) {
        if let Some(handling) = self.handling {
            (handling.free_room)(memory, place.start, place.end);
        }
    }

    fn fence(&mut self) {
        (self.services.fence)();
    }

    fn allocate(&mut self, bytes: usize) -> Option<Address> {
        let start =
            Some((self.services.allocate)(bytes)).filter(|&start| start != 0).map(Address)?;
        // SAFETY: it is ours until it is released, and is rounded up to whole words.
        unsafe { REGIONS.insert(start, bytes.next_multiple_of(WORD_BYTES)) };
        Some(start)
    }

    fn release(&mut self, start: Address, bytes: usize) {
        REGIONS.remove(start, bytes.next_multiple_of(WORD_BYTES));
        // SAFETY: it was a region, and so one allocation, which this bus can no longer reach.
        unsafe { (self.progress.release)(start.0, bytes) }
    }

    fn read(&mut self, from: Address, into: &mut [u8]) {
        REGIONS.read(from, into);
    }

    fn write(&mut self, to: Address, bytes: &[u8]) {
        check(to, bytes.len());
        // SAFETY: the memory is a region's, and the bytes outlive the call.
        unsafe { (self.services.write)(to.0, bytes.as_ptr(), bytes.len()) }
    }

    fn poll(&mut self, at: Address) -> u64 {
        check_word(at);
        // SAFETY: the word is a region's, and aligned.
        unsafe { (self.services.poll)(at.0) }
    }

    fn await_change(&mut self, at: Address, seen: u64) -> u64 {
        self.await_any(&[(at, seen)], None);
        self.poll(at)
    }

    fn await_any(&mut self, watches: &[Watch], timeout: Option<Duration>) -> Option<Duration> {
        self.await_any_or_mpi(watches.iter().copied(), &MpiWatches::default(), timeout)
    }
}
