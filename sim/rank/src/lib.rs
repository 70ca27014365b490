//! The shared library that a rank loads: the MPI library, on a simulated processor.

#[macro_use]
mod real;

mod alone;
mod clocks;
mod endpoints;
mod leeway;
mod loaded;
mod noise;
mod open_mpi_fortran;
mod pauses;
mod pieces;
mod processor;
mod recording;
mod shared_windows;
mod sleeps;
mod stopwatch;
mod streams;
mod thread_start;
mod threads;
mod ticks;
mod timeouts;
mod turns;

// Its C functions are exported from here.
use matchwire_endpoint as _;

use matchwire_driver::Usage;
use matchwire_fabric::Time;
use matchwire_mailbox::RECORDING_DESCRIPTOR;
use matchwire_recording::Pause;
use matchwire_runtime::{Card, Job, Platform, SharedMemory, Threads, Totals};
use matchwire_settings as settings;
use processor::Processor;
use std::time::Duration;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    // SAFETY: glibc defines it so.
    unsafe extern "C" {
        safe fn on_exit(function: extern "C" fn(i32, usize), argument: usize) -> i32;
    }
    extern "C" fn leave(status: i32, _: usize) {
        if Processor::in_job().is_some() {
            matchwire_mpi::leave_at_exit(status);
        }
    }
    extern "C" fn install() {
        alone::become_job();
        open_mpi_fortran::ensure_ours();
        threads::adopt_first();
        matchwire_runtime::install(&Simulated);
        // It is the first to be given, so it runs after all of the program's own.
        on_exit(leave, 0);
    }
    install
};

struct Simulated;

impl Platform for Simulated {
    fn join(&self) -> Result<(Job, Card), String> {
        // The command checks the file that it is given, but cannot see what a script starts.
        loaded::check_mpi_libraries()?;
        clocks::set_origins();
        let processor = Processor::start()?;
        extern "C" fn child_is_no_rank() {
            Processor::in_job().into_iter().for_each(leave_job);
        }
        // SAFETY: the handler touches only atomics and the system's clocks.
        unsafe { libc::pthread_atfork(None, None, Some(child_is_no_rank)) };
        streams::keep_lines_whole(processor.setup.placement.rank_count() > 1);
        ticks::start();
        Ok(processor.core.join())
    }

    fn threads(&self) -> &'static dyn Threads {
        &turns::Turns
    }

    fn enter_call(&self, name: &'static str) {
        if let Some(processor) = Processor::in_job() {
            // `leave_call` lets go.
            std::mem::forget(processor.hold_for_call());
            processor.enter_call(name);
            processor.look(processor.setup.host.call);
        }
    }

    fn leave_call(&self) {
        if let Some(processor) = Processor::in_job() {
            processor.leave_call();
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

    fn mpi_library(&self) -> Option<&'static str> {
        loaded::mpi_library()
    }

    fn symbol(&self, library: &str, name: &str) -> Option<usize> {
        loaded::symbol(library, name)
    }

    fn recording(&self) -> Option<std::fs::File> {
        Processor::in_job().filter(|processor| processor.setup.is_recorded)?;
        let closed = format!(
            "descriptor {RECORDING_DESCRIPTOR} leads to the recording, but whatever started this \
             rank has closed it; have it leave that open"
        );
        Some(processor::inherited(RECORDING_DESCRIPTOR).unwrap_or_else(|| self.abort(125, &closed)))
    }

    fn record(&self, write: &mut dyn FnMut(Pause)) {
        // `MPI_Finalize` is recorded once the rank has left the job.
        if let Some(processor) = Processor::started() {
            let _hold = processor.hold();
            write(processor.pauses.take(processor));
        }
    }

    fn now(&self) -> f64 {
        clocks::job_seconds()
    }

    fn elapsed(&self) -> Duration {
        Processor::in_job().map_or(Duration::ZERO, |processor| processor.elapsed())
    }

    fn leave(&self, totals: Totals, usage: Usage) {
        let Some(processor) = Processor::in_job() else { return };
        processor.leave(totals, usage);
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
        processor.spend_outside(0, cost(&processor.setup.host));
    }
}

fn leave_job(processor: &Processor) {
    clocks::resume_real_pace(processor.mailbox.clock());
    processor.stop();
}
