//! The shared library that a rank loads: the MPI library, on a simulated processor.

#[macro_use]
mod real;

mod alone;
mod bus;
mod calls;
mod clocks;
mod endpoints;
mod inboxes;
mod loaded;
mod meter;
mod noise;
mod pauses;
mod pieces;
mod processor;
mod shared_windows;
mod sleeps;
mod stopwatch;
mod streams;
mod thread_start;
mod threads;
mod ticks;
mod timeouts;

// Its C functions are exported from here.
use matchwire_endpoint as _;

use bus::SimulatedBus;
use inboxes::SimulatedInboxes;
use matchwire_driver::{BusCosts, SendPath, Usage};
use matchwire_fabric::Time;
use matchwire_mailbox::{Setup, SoftwareCounters, Step};
use matchwire_runtime::{Card, Job, Platform, SharedMemory, Totals};
use matchwire_settings as settings;
use matchwire_spec::Topology;
use meter::SimulatedMeter;
use processor::Processor;
use std::time::Duration;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn install() {
        alone::become_job();
        threads::adopt_first();
        matchwire_runtime::install(&Simulated);
    }
    install
};

struct Simulated;

impl Platform for Simulated {
    fn join(&self) -> Result<(Job, Card), String> {
        // The command checks the file that it is given, but cannot see what a script starts.
        if loaded::has_foreign_mpi() {
            return Err("this program was built for Open MPI; build it with `matchwire cc`".into());
        }
        clocks::set_origins();
        let processor = Processor::start()?;
        extern "C" fn child_is_no_rank() {
            Processor::in_job().into_iter().for_each(leave_job);
        }
        // SAFETY: the handler touches only atomics and the system's clocks.
        unsafe { libc::pthread_atfork(None, None, Some(child_is_no_rank)) };
        streams::keep_lines_whole(processor.setup.placement.rank_count() > 1);
        ticks::start();
        calls::enter(processor, "MPI_Init");
        let bus = Box::new(SimulatedBus::new(processor));
        let meter = Box::new(SimulatedMeter::new(processor));
        let inboxes = Box::new(SimulatedInboxes(processor));
        Ok((job(&processor.setup), Card { bus, inboxes, meter: Some(meter) }))
    }

    fn enter_call(&self, name: &'static str) {
        if let Some(processor) = Processor::in_job() {
            // `leave_call` lets go.
            std::mem::forget(processor.hold_for_call());
            calls::enter(processor, name);
            processor.look(processor.setup.host.call);
        }
    }

    fn leave_call(&self) {
        if let Some(processor) = Processor::in_job() {
            calls::leave(processor);
            processor.let_go();
        }
    }

    fn waiting_for(&self, what: std::fmt::Arguments) {
        if let Some(processor) = Processor::in_job() {
            processor.mailbox.set_waiting_for(what);
        }
    }

    fn copied(&self, bytes: usize) {
        charge(|host| host.copy_time(bytes));
    }

    fn combined(&self, bytes: usize) {
        charge(|host| host.reduce_time(bytes));
    }

    fn compute(&self, work: &mut dyn FnMut()) {
        match Processor::in_job() {
            Some(processor) => processor.without_hold(work),
            None => work(),
        }
    }

    fn share_memory(
        &self,
        bytes: usize,
        key: Option<u64>,
    ) -> std::io::Result<Box<dyn SharedMemory>> {
        Ok(Box::new(shared_windows::Mapping::new(bytes, key)?))
    }

    fn profilers_function(&self, name: &str) -> Option<usize> {
        loaded::profilers_function(name)
    }

    fn now(&self) -> f64 {
        clocks::job_seconds()
    }

    fn elapsed(&self) -> Duration {
        Duration::from_nanos(Processor::in_job().map_or(0, |rank| rank.mailbox.clock().0 / 1000))
    }

    fn leave(&self, totals: Totals, usage: Usage) {
        let Some(processor) = Processor::in_job() else { return };
        calls::leave(processor);
        processor.mailbox.set_counters(SoftwareCounters {
            pio_sends: totals.pio_sends,
            wc_sends: totals.wc_sends,
            dma_sends: totals.dma_sends,
            reductions_in_network: totals.reductions_in_network,
            reductions_on_cards: totals.reductions_on_cards,
            reductions_on_host: totals.reductions_on_host,
            usage,
        });
        processor.ask(Step::Leave);
        ticks::stop();
        leave_job(processor);
    }

    fn abort(&self, status: i32, reason: &str) -> ! {
        let told = Processor::in_job().map(|rank| rank.mailbox.abort(status, reason, &rank.wakeup));
        if !matches!(told, Some(Ok(()))) {
            eprintln!("matchwire: {reason}");
        }
        streams::quit(status)
    }
}

/// For the library's own work. Outside a call that communicates, the stopwatch has that already.
fn charge(cost: impl FnOnce(&settings::Host) -> Time) {
    if let Some(processor) = Processor::in_job().filter(|p| p.is_held() || !p.is_measuring()) {
        let _hold = processor.hold();
        processor.spend(cost(&processor.setup.host));
    }
}

fn leave_job(processor: &Processor) {
    clocks::resume_real_pace(processor.mailbox.clock());
    processor.stop();
}

fn job(&Setup { rank, placement, application, nic, mpi, host, network, .. }: &Setup) -> Job {
    let (radix, oversubscription) = (network.radix.into(), network.oversubscription.into());
    Job {
        rank,
        placement,
        application,
        topology: Topology::new(placement.node_count().into(), radix, oversubscription)
            .expect("the simulator has built it"),
        match_entries: if nic.matching.is_on_host() { 0 } else { nic.match_entries },
        sequence_numbers: nic.sequence_numbers,
        unexpected_bytes: mpi.unexpected_bytes,
        eager_limit: mpi.eager_limit,
        host_collectives: mpi.collectives == settings::Collectives::Host,
        aggregating_share: network.aggregating_share,
        alltoall_posts_all: mpi.alltoall == settings::Alltoall::PostAll,
        send_path: match host.send_path {
            settings::SendPath::Auto => None,
            settings::SendPath::Pio => Some(SendPath::Pio),
            settings::SendPath::WriteCombining => Some(SendPath::WriteCombining),
            settings::SendPath::Dma => Some(SendPath::Dma),
        },
        costs: BusCosts {
            store_ns: host.store.nanoseconds(),
            line_ns: host.line.nanoseconds(),
            dma_read_ns: host.dma_read().nanoseconds(),
        },
    }
}
