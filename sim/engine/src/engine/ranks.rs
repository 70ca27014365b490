//! The engine's work in real time: starting ranks, waiting for them, and seeing them off.

use super::Engine;
use super::rank_table::RankTable;
use crate::failure;
use crate::host::Host;
use crate::observer::Observer;
use crate::process::{Labels, Runner, WakeupDescriptors};
use crate::rank::RankProcess;
use crate::tracer::Tracer;
use crate::{Job, Progress};
use matchwire_fabric::Time;
use matchwire_mailbox::Setup;
use matchwire_system::{Failure, cannot, has_children, kill_descendants};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::Signal;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// After a rank has failed, the others have this long to reach the same virtual time.
const GRACE: Duration = Duration::from_secs(1);
const TIME_TO_FLUSH: Duration = Duration::from_millis(500);
const TICK_MS: u8 = 200;
/// Once a rank has been preempted the run is not repeatable anyway, so later ones need not wait.
const IMPATIENT_TICK_MS: u8 = 1;

/// Those of this partition.
pub fn start(
    job: &Job,
    wakeup: &WakeupDescriptors,
    labels: &mut Labels,
    tracer: &Option<Rc<RefCell<Tracer>>>,
) -> Result<RankTable, Failure> {
    let (placement, mut ranks) = (job.placement, RankTable::default());
    let mut seeds = SmallRng::seed_from_u64(job.settings.seed);
    let mut host = |rank| Host::new(placement.context_of(rank), &mut seeds);
    // The hosts of the partitions before this one draw their seeds too.
    let first = job.own_ranks().next();
    placement.ranks().take_while(|&rank| Some(rank) < first).for_each(|rank| drop(host(rank)));
    for rank in job.own_ranks() {
        let application = job.launch.application_of(rank) as u16;
        let setup = Setup::new(&job.settings, rank, placement, application, tracer.is_some());
        let (runner, mailbox) = match job.replay {
            Some(replay) => {
                replay.start(setup).map(|(own, mailbox)| (Runner::InProcess(own), mailbox))?
            }
            None => {
                let (child, mailbox) = job.launch.start(setup, wakeup, labels)?;
                (Runner::Process { child, wakeup_file: wakeup.file.clone() }, mailbox)
            }
        };
        let observer = Observer::new(setup, Time::cycle(job.shape.preset), tracer.clone());
        ranks.push(RankProcess::new(rank, placement, runner, mailbox, host(rank), observer));
    }
    Ok(ranks)
}

impl Engine<'_, '_> {
    /// Takes the turns that have ended. Without any, it first sleeps until so many have that a core
    /// is free, or a signal comes, or a tick has passed.
    pub(super) fn sleep(&mut self) -> Result<(), Failure> {
        if self.job.replay.is_some() {
            while let Some(&number) = self.ranks.awake().last() {
                self.ranks.change(number, RankProcess::run_turn)?;
            }
            return Ok(());
        }
        let turns_ended = self.wakeup.event.turns_ended();
        if self.take_turns() {
            return Ok(());
        }
        let surplus = if self.ranks.any_blocked() {
            0
        } else {
            self.ranks.running().saturating_sub(self.cores)
        };
        // With none of its own running, a partition waits for what may happen in another.
        let is_impatient = match self.ranks.running() {
            0 => self.job.shape.partition.count > 1,
            _ => self.has_preempted,
        };
        let is_quiet = self.wakeup.event.arm_at(turns_ended.wrapping_add(1 + surplus as u64))
            && self.listen(if is_impatient { IMPATIENT_TICK_MS } else { TICK_MS })?;
        if !self.take_turns() && is_quiet {
            for number in self.ranks.awake().to_vec() {
                self.has_preempted |= self.ranks.change(number, RankProcess::preempt_if_asleep);
            }
        }
        Ok(())
    }

    /// Says whether there were any.
    fn take_turns(&mut self) -> bool {
        let has_ended = |&number: &usize| self.ranks[number].mailbox.has_ended_turn();
        let ended: Vec<_> = self.ranks.awake().iter().copied().filter(has_ended).collect();
        for &number in &ended {
            self.ranks.change(number, |process| process.take_turn(self.fabric_time));
        }
        !ended.is_empty()
    }

    /// Sleeps until a rank wakes it or a signal comes. Says whether the time ran out instead.
    fn listen(&self, milliseconds: u8) -> Result<bool, Failure> {
        let sources = [self.supervisor.alarm(), self.wakeup.event.descriptor()];
        let mut sources = sources.map(|source| PollFd::new(source, PollFlags::POLLIN));
        let is_quiet = match poll(&mut sources, milliseconds) {
            Ok(heard) => heard == 0,
            Err(Errno::EINTR) => false,
            Err(error) => return Err(cannot("wait for the ranks")(error)),
        };
        let [signalled, woken] = sources.map(|source| source.any() == Some(true));
        if signalled {
            self.supervisor.clear();
        }
        if woken {
            self.wakeup.event.clear();
        }
        Ok(is_quiet)
    }

    /// Deals with signals, deaths and progress. Fails if the run must end now.
    pub(super) fn attend(&mut self) -> Result<(), Failure> {
        self.supervisor.check()?;
        self.tracer.iter().try_for_each(|tracer| tracer.borrow().check())?;
        for signal in self.supervisor.signals_to_forward() {
            self.ranks.iter().for_each(|process| process.signal(signal));
        }
        if self.wakeup.event.any_aborted() {
            self.ranks.change_all(RankProcess::check_abort)?;
        }
        self.check_exits()?;
        self.tick()?;
        // After `MPI_Finalize` a rank may have results to write, so it is waited for in any case.
        if let Some(first) = self.ranks.first_failure.as_ref().filter(|_| !self.has_released) {
            let now = Instant::now();
            if now > *self.give_up_at.get_or_insert(now + GRACE) {
                return Err(first.failure.clone());
            }
        }
        match self.job.deadline {
            Some(deadline) if Instant::now() >= deadline => {
                Err(Failure::TimedOut { activity: self.activities() })
            }
            _ => Ok(()),
        }
    }

    fn check_exits(&mut self) -> Result<(), Failure> {
        let left_unjoined = |process: &RankProcess| process.exit.filter(|_| !process.has_joined());
        if self.supervisor.child_ended() {
            self.ranks.change_all(RankProcess::check_exit)?;
            self.any_left_unjoined =
                self.ranks.iter().any(|process| left_unjoined(process).is_some());
        }
        if !(self.any_left_unjoined && self.ranks.any_joined) {
            return Ok(());
        }
        self.ranks.change_all(|process| {
            if let Some(exit) = left_unjoined(process) {
                let when = "without calling MPI_Init, which other ranks called";
                process.fail(Time::ZERO, failure::exited(process.rank, exit, when));
            }
            Ok(())
        })
    }

    fn tick(&mut self) -> Result<(), Failure> {
        if self.last_tick.elapsed() < Duration::from_millis(TICK_MS.into()) {
            return Ok(());
        }
        self.last_tick = Instant::now();
        let progress = Progress {
            now: self.fabric_time,
            transactions: self.transactions,
            messages: self.ranks.iter().map(|process| process.observer.counters.messages()).sum(),
            ranks: self.activities(),
        };
        (self.on_progress)(&progress);
        self.partitions.check()
    }

    pub(super) fn activities(&self) -> String {
        let activities: Vec<_> = self.ranks.iter().map(|n| (n.rank, n.activity())).collect();
        let alike = activities.chunk_by(|a, b| a.1 == b.1).map(|alike| match alike {
            [(first, activity), .., (last, _)] => {
                format!("each of ranks {first}-{last} {activity}")
            }
            _ => format!("rank {} {}", alike[0].0, alike[0].1),
        });
        alike.collect::<Vec<_>>().join("; ")
    }

    /// Gives the job's processes a moment to flush their output, then kills all that remain.
    pub(super) fn dismiss_ranks(&mut self) {
        self.await_exits(TIME_TO_FLUSH);
        // Those that compute have not heard yet.
        let joined = self.ranks.iter().filter(|process| process.has_joined());
        joined.for_each(|process| process.signal(Signal::SIGTERM));
        self.await_exits(Duration::from_millis(TICK_MS.into()));
        kill_descendants(&[]);
    }

    fn await_exits(&mut self, patience: Duration) {
        let deadline = Instant::now() + patience;
        while has_children() && Instant::now() < deadline {
            let turns_ended = self.wakeup.event.turns_ended();
            for process in self.ranks.iter().filter(|process| process.mailbox.has_ended_turn()) {
                // A rank that does not hear this is killed below.
                process.mailbox.reply(None).ok();
            }
            if self.wakeup.event.arm_at(turns_ended.wrapping_add(1))
                && self.listen(TICK_MS).is_err()
            {
                break;
            }
        }
    }
}
