//! The engine's work in real time: starting ranks, waiting for them, and seeing them off.

use super::Engine;
use crate::failure::{Failure, cannot, status};
use crate::host::Host;
use crate::node::{Node, State};
use crate::observer::Observer;
use crate::process::{has_children, kill_descendants};
use crate::{Launch, Progress, Setup};
use matchwire_fabric::Time;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::time::{Duration, Instant};

/// After a rank has failed, the others have this long to reach the same virtual time.
const GRACE: Duration = Duration::from_secs(1);
const TIME_TO_FLUSH: Duration = Duration::from_millis(500);
const TICK_MS: u8 = 200;
/// Once a rank has been detained the run is not repeatable anyway, so later ones need not wait.
const IMPATIENT_TICK_MS: u8 = 1;

impl Engine<'_> {
    pub(super) fn start_ranks(&mut self) -> Result<(), Failure> {
        let job = self.job;
        Launch::allow_descriptors(job.shape.topology.nodes())?;
        let mut seeds = SmallRng::seed_from_u64(job.seed);
        for rank in 0..job.shape.topology.nodes() {
            let flags = job.setup.flags | self.tracer.as_ref().map_or(0, |_| Setup::TRACE);
            let setup = Setup { rank: rank as u16, flags, ..job.setup };
            let (process, channel) = job.launch.start(setup)?;
            let host = Host::new(&job.shape, &job.host, &mut seeds);
            let observer = Observer::new(setup, Time::cycle(job.shape.preset), self.tracer.clone());
            self.nodes.push(Node::new(rank, process, channel, host, observer));
        }
        Ok(())
    }

    /// Sleeps until a rank ends its turn, a signal comes or a tick has passed.
    pub(super) fn sleep(&mut self) -> Result<(), Failure> {
        let bells = self.nodes.iter().filter(|n| n.may_ring()).map(|n| n.channel.simulator_bell());
        let sources = std::iter::once(self.supervisor.alarm()).chain(bells);
        let mut sources: Vec<_> = sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        let is_impatient = self.has_detained && self.any(State::Running);
        let is_quiet =
            match poll(&mut sources, if is_impatient { IMPATIENT_TICK_MS } else { TICK_MS }) {
                Ok(rung) => rung == 0,
                Err(Errno::EINTR) => false,
                Err(error) => return Err(cannot("wait for the ranks")(error)),
            };
        let rung: Vec<bool> = sources.iter().map(|source| source.any() == Some(true)).collect();
        if rung[0] {
            self.supervisor.silence();
        }
        let nodes = self.nodes.iter_mut().filter(|node| node.may_ring());
        for (node, &rung) in nodes.zip(&rung[1..]) {
            if rung {
                node.take_turn(self.fabric_time)?;
            } else if is_quiet {
                self.has_detained |= node.detain_if_asleep();
            }
        }
        Ok(())
    }

    /// Deals with signals, deaths and progress. Fails if the run must end now.
    pub(super) fn attend(&mut self) -> Result<(), Failure> {
        self.look_around()?;
        if self.first_failure().is_some() {
            let now = Instant::now();
            if now > *self.give_up_at.get_or_insert(now + GRACE) {
                return self.check_ranks();
            }
        }
        Ok(())
    }

    /// The same, but a rank's failure ends nothing.
    pub(super) fn look_around(&mut self) -> Result<(), Failure> {
        self.supervisor.check()?;
        self.tracer.iter().try_for_each(|tracer| tracer.borrow().check())?;
        self.check_exits()?;
        self.tick();
        match self.job.deadline {
            Some(deadline) if Instant::now() >= deadline => {
                let message = format!("the time of --timeout is up: {}", self.activities());
                Err(Failure::new(status::STUCK, message))
            }
            _ => Ok(()),
        }
    }

    fn check_exits(&mut self) -> Result<(), Failure> {
        if self.supervisor.child_ended() {
            self.nodes.iter_mut().try_for_each(Node::check_exit)?;
        }
        if self.nodes.iter().any(Node::has_joined) {
            for node in &mut self.nodes {
                if let Some(exit) = node.exit.filter(|_| !node.has_joined()) {
                    let when = "without calling MPI_Init, which other ranks called";
                    node.fail(Time::ZERO, Failure::exited(node.rank, exit, when));
                }
            }
        }
        Ok(())
    }

    fn tick(&mut self) {
        if self.last_tick.elapsed() < Duration::from_millis(TICK_MS.into()) {
            return;
        }
        self.last_tick = Instant::now();
        let progress = Progress {
            now: self.fabric_time,
            transactions: self.transactions,
            messages: self.nodes.iter().map(|node| node.observer.counters.messages()).sum(),
            ranks: self.activities(),
        };
        (self.on_progress)(&progress);
    }

    fn activities(&self) -> String {
        let activities: Vec<_> = self.nodes.iter().map(|n| (n.rank, n.activity())).collect();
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
        for node in self.nodes.drain(..) {
            // A rank that does not hear this is killed below.
            node.channel.reply(None).ok();
        }
        let deadline = Instant::now() + TIME_TO_FLUSH;
        while has_children() && Instant::now() < deadline && self.sleep().is_ok() {}
        kill_descendants(&[]);
    }
}
