//! What a program with user endpoints gets of its launcher. MPI starts the job and gives the
//! barrier, as it does for many runtimes.

mod progress;

use crate::processor::Processor;
use crate::streams;
use matchwire_driver::handlers::HandlerMemory;
use matchwire_driver::user::Lease;
use matchwire_driver::{Address, Bus, Span};
use matchwire_processor::SimulatedBus;
use matchwire_runtime::abi::{Charge, Handling, JobInfo, Placing, Services};
use matchwire_runtime::{NodeId, Platform};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::slice::from_raw_parts;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const COMM_WORLD: c_int = 0x4400_0000;

// SAFETY: this library defines them, as `mpi.h` declares them.
unsafe extern "C" {
    safe fn PMPI_Initialized(flag: &mut c_int) -> c_int;
    safe fn PMPI_Init(count: *mut c_int, arguments: *mut c_void) -> c_int;
    safe fn PMPI_Barrier(comm: c_int) -> c_int;
    safe fn PMPI_Finalize() -> c_int;
}

static BUS: Mutex<Option<SimulatedBus>> = Mutex::new(None);
static STARTED_MPI: AtomicBool = AtomicBool::new(false);

#[unsafe(export_name = "matchwire_services_1")]
static SERVICES: Services = Services {
    attach: attach_alone,
    detach,
    barrier,
    open,
    close,
    connect,
    load,
    store,
    store_combining,
    fence,
    allocate,
    write,
    poll,
    await_any,
    charge,
    waiting_for,
};

#[unsafe(export_name = "matchwire_placing_1")]
static PLACING: Placing = Placing { attach };

#[unsafe(export_name = "matchwire_handling_1")]
static HANDLING: Handling = Handling { claim_room, free_room };

fn processor() -> &'static Processor {
    Processor::in_job().unwrap_or_else(|| {
        eprintln!("matchwire: an endpoint is used after its process has left the job; finish with it first");
        streams::quit(1)
    })
}

fn on_bus<T>(act: impl FnOnce(&mut SimulatedBus) -> T) -> T {
    let processor = processor();
    if processor.setup.is_recorded {
        let reason = "a recording holds only MPI's calls, and this program uses endpoints; \
                      run it without --record";
        crate::Simulated.abort(2, reason);
    }
    let _hold = processor.hold();
    let mut bus = BUS.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the functions below that take addresses are unsafe, and the registry uses its own.
    act(bus.get_or_insert_with(|| unsafe { SimulatedBus::for_endpoints(processor) }))
}

fn on_registry<T>(
    act: impl FnOnce(&mut matchwire_driver::user::Registry, &mut SimulatedBus) -> T,
) -> T {
    on_bus(|bus| act(&mut bus.registry().lock().unwrap_or_else(PoisonError::into_inner), bus))
}

/// An older library takes every rank for a node, and would send to the wrong ones.
extern "C" fn attach_alone() -> JobInfo {
    let mut ranks_per_node = 1;
    let job = attach(&mut ranks_per_node);
    if ranks_per_node > 1 {
        let why = "this program's endpoint library is too old for several ranks on a node; build \
                   it again, or run it with -ppn 1";
        crate::Simulated.abort(1, why);
    }
    job
}

extern "C" fn attach(ranks_per_node: &mut u16) -> JobInfo {
    let mut started = 0;
    PMPI_Initialized(&mut started);
    if started == 0 {
        PMPI_Init(null_mut(), null_mut());
    }
    STARTED_MPI.store(started == 0, Relaxed);
    let Some(processor) = Processor::in_job() else { return JobInfo::default() };
    let job = matchwire_processor::job(&processor.setup);
    *ranks_per_node = job.placement.ranks_per_node();
    JobInfo {
        rank: job.rank,
        size: job.placement.rank_count(),
        forced_path: job.send_path.map_or(u8::MAX, |path| path as u8),
        store_ns: job.costs.store_ns,
        line_ns: job.costs.line_ns,
        dma_read_ns: job.costs.dma_read_ns,
    }
}

extern "C" fn detach() {
    if STARTED_MPI.load(Relaxed) {
        PMPI_Finalize();
    } else {
        barrier();
    }
}

extern "C" fn barrier() {
    PMPI_Barrier(COMM_WORLD);
}

extern "C" fn open(number: u8, start: u64, bytes: usize, lease: &mut Lease) -> bool {
    let segment = Span { address: Address(start), bytes };
    on_registry(|registry, bus| registry.open(bus, number, segment)).map(|new| *lease = new).is_ok()
}

extern "C" fn close(number: u8) {
    if Processor::in_job().is_some() {
        on_registry(|registry, bus| registry.close(bus, number));
    }
}

extern "C" fn connect(own: u8, first: NodeId, nodes: u16, far: u8, open: bool) {
    on_registry(|registry, bus| {
        registry.connect(bus, own, first..NodeId(first.0 + nodes), far, open)
    });
}

extern "C" fn claim_room(
    memory: HandlerMemory,
    share: usize,
    bytes: usize,
    place: &mut [usize; 2],
) -> bool {
    let claimed = on_bus(|bus| bus.claim_room(memory, share, bytes));
    *place = claimed.as_ref().map_or_else(|&most| [0, most], |room| [room.start, room.end]);
    claimed.is_ok()
}

extern "C" fn free_room(memory: HandlerMemory, start: usize, end: usize) {
    on_bus(|bus| bus.free_room(memory, start..end));
}

extern "C" fn load(offset: u32) -> u64 {
    on_bus(|bus| bus.load(offset))
}

extern "C" fn store(offset: u32, value: u64) {
    on_bus(|bus| bus.store(offset, value));
}

unsafe extern "C" fn store_combining(offset: u32, words: *const u64, count: usize) {
    // SAFETY: the caller passes the parts of a slice.
    let words = unsafe { from_raw_parts(words, count) };
    on_bus(|bus| bus.store_combining(offset, words));
}

extern "C" fn fence() {
    on_bus(Bus::fence);
}

extern "C" fn allocate(bytes: usize) -> u64 {
    on_bus(|bus| bus.allocate(bytes)).map_or(0, |start| start.0)
}

unsafe extern "C" fn write(to: u64, bytes: *const u8, count: usize) {
    // SAFETY: the caller passes the parts of a slice.
    let bytes = unsafe { from_raw_parts(bytes, count) };
    on_bus(|bus| bus.write(Address(to), bytes));
}

unsafe extern "C" fn poll(at: u64) -> u64 {
    on_bus(|bus| bus.poll(Address(at)))
}

unsafe extern "C" fn await_any(watches: *const [u64; 2], count: usize, ns: u64) -> u64 {
    // SAFETY: the caller passes the parts of a slice.
    let watches = unsafe { from_raw_parts(watches, count) };
    let watches: Vec<_> = watches.iter().map(|&[at, seen]| (Address(at), seen)).collect();
    let timeout = (ns != u64::MAX).then(|| Duration::from_nanos(ns));
    on_bus(|bus| bus.await_any(&watches, timeout)).map_or(u64::MAX, |left| left.as_nanos() as u64)
}

extern "C" fn charge(work: Charge, count: usize) {
    let processor = processor();
    let _hold = processor.hold_for_call();
    match work {
        Charge::Call => processor.look(processor.setup.host.endpoint_call * count as u64),
        Charge::Interrupt => processor.spend(processor.setup.host.interrupt * count as u64),
        Charge::CopiedBytes => processor.spend(processor.setup.host.copy_time(count)),
    }
}

unsafe extern "C" fn waiting_for(text: *const u8, bytes: usize) {
    // SAFETY: the caller passes the parts of a slice.
    let text = unsafe { from_raw_parts(text, bytes) };
    let processor = processor();
    let _hold = processor.hold();
    processor.mailbox.set_waiting_for(format_args!("{}", String::from_utf8_lossy(text)));
}
