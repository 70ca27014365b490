//! The shared library that a rank loads: the MPI library, on a simulated processor.

mod bus;
mod calls;
mod clocks;
mod endpoints;
mod processor;
mod sleeps;

use bus::SimulatedBus;
use matchwire_channel::{Setup, Step, Tally};
use matchwire_driver::Bus;
use matchwire_fabric::Time;
use matchwire_mpi::platform::{self, BusCosts, Job, Platform, SendPath, Totals, Usage};
use matchwire_spec::Topology;
use processor::Processor;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn install() {
        platform::install(&Simulated);
    }
    install
};

struct Simulated;

impl Platform for Simulated {
    fn join(&self) -> Result<(Job, Box<dyn Bus + Send>), String> {
        // The command checks the file that it is given, but cannot see what a script starts.
        // SAFETY: the name ends in a null byte.
        if !unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"ompi_mpi_comm_world".as_ptr()) }.is_null() {
            return Err("this program was built for Open MPI; build it with `matchwire cc`".into());
        }
        let processor = Processor::start()?;
        clocks::become_virtual();
        calls::enter(processor, "MPI_Init");
        Ok((job(&processor.setup), Box::new(SimulatedBus::new(processor))))
    }

    fn enter_call(&self, name: &'static str) {
        if let Some(processor) = Processor::in_job() {
            processor.charge_compute();
            calls::enter(processor, name);
            processor.spend(processor.setup.call);
        }
    }

    fn leave_call(&self) {
        Processor::in_job().into_iter().for_each(calls::leave);
    }

    fn waiting_for(&self, what: std::fmt::Arguments) {
        if let Some(processor) = Processor::in_job() {
            processor.channel.set_text(&what.to_string());
        }
    }

    fn copied(&self, bytes: usize) {
        if let Some(processor) = Processor::in_job() {
            processor.charge_copy(bytes);
        }
    }

    fn compute(&self, work: &mut dyn FnMut()) {
        work();
    }

    fn now(&self) -> f64 {
        clocks::job_seconds()
    }

    fn leave(&self, totals: Totals, usage: Usage) {
        let Some(processor) = Processor::in_job() else { return };
        processor.charge_compute();
        calls::leave(processor);
        processor.channel.set_tally(Tally {
            pio_sends: totals.pio_sends,
            wc_sends: totals.wc_sends,
            dma_sends: totals.dma_sends,
            reductions_in_network: totals.reductions_in_network,
            reductions_on_cards: totals.reductions_on_cards,
            reductions_on_host: totals.reductions_on_host,
            hurried_ps: processor.hurried().0,
            usage,
        });
        processor.ask(Step::Leave);
        clocks::resume_real_pace(processor.stop());
    }

    fn abort(&self, status: i32, reason: &str) -> ! {
        match Processor::in_job() {
            Some(processor) => {
                processor::flush_streams();
                processor.channel.set_text(reason);
                processor.ask(Step::Abort { status });
            }
            None => eprintln!("matchwire: {reason}"),
        }
        processor::quit(status)
    }
}

fn job(setup: &Setup) -> Job {
    let nanoseconds = |time: Time| time.0 as f64 / 1e3;
    let forced_paths = [
        (Setup::FORCE_PIO, SendPath::Pio),
        (Setup::FORCE_WRITE_COMBINING, SendPath::WriteCombining),
        (Setup::FORCE_DMA, SendPath::Dma),
    ];
    Job {
        rank: setup.rank,
        size: setup.size,
        application: 0,
        topology: Topology::new(
            setup.size.into(),
            setup.radix.into(),
            setup.oversubscription.into(),
        )
        .expect("the simulator has built it"),
        match_entries: if setup.host_baseline().is_some() { 0 } else { setup.match_entries },
        sequence_numbers: setup.sequence_numbers,
        unexpected_bytes: setup.unexpected_bytes,
        eager_limit: setup.eager_limit,
        host_collectives: setup.has(Setup::HOST_COLLECTIVES),
        aggregating_share: setup.aggregating_share,
        alltoall_posts_all: setup.has(Setup::ALLTOALL_POSTS_ALL),
        send_path: forced_paths
            .into_iter()
            .find_map(|(flag, path)| setup.has(flag).then_some(path)),
        costs: BusCosts {
            store_ns: nanoseconds(setup.store),
            line_ns: nanoseconds(setup.line),
            dma_read_ns: nanoseconds(setup.dma_read),
        },
    }
}
