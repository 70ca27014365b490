//! A rank's process and its part of the host, played forward in order of time.

use crate::failure;
use crate::host::{Effect, Host, InboxWrite, Memory, Outgoing, Owner, Refusal};
use crate::observer::Observer;
use crate::process::{Runner, SleepWatch};
use matchwire_fabric::{Time, earlier};
use matchwire_mailbox::{
    CallCell, END_OF_TIME, INBOX_BYTES, Mailbox, Reply, Step, process_of_rank,
};
use matchwire_runtime::{ContextId, Placement, Rank};
use matchwire_spec::MatchTrace;
use matchwire_system::{Failure, cannot, status};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::collections::VecDeque;
use std::process::ExitStatus;
use std::rc::Rc;

/// A rank that polls alone still ends its turn this often, so that others can come back or give up.
const LONGEST_QUIET: Time = Time::from_ns(200_000);

/// A stretch of time in which the ranks cannot affect one another.
#[derive(Clone, Copy, Default)]
pub struct LookaheadWindow {
    pub horizon: Time,
    /// The earliest of the hosts' next events.
    pub first_host: Time,
    /// Nothing more reaches the host of that event before this, but by its own doing.
    pub quiet_for_first: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It is the process's turn. Its host stands still, so that no DMA races with the program.
    Running,
    /// The process sleeps on something outside the job, and its host goes on without it.
    Blocked,
    /// The process sleeps while its log is played.
    Playing,
    /// Waits for the card to answer a load.
    Loading,
    /// Waits for the card or a neighbour to change a word.
    Watching,
    /// Waits for anything to be written, on behalf of polls that it has answered itself.
    Polling,
    /// Waits in `MPI_Finalize` for the job to end.
    Left,
    /// The job has ended, and the process runs to its exit.
    Released,
    /// The rank has failed, or its process has ended.
    Stopped,
}

pub struct RankProcess {
    pub rank: Rank,
    placement: Placement,
    pub state: State,
    pub mailbox: Rc<Mailbox>,
    pub host: Host,
    pub observer: Observer,
    pub exit: Option<ExitStatus>,
    /// The rank's first failure, and its virtual time.
    pub failure: Option<(Time, Failure)>,
    runner: Runner,
    /// Known once the rank has joined.
    memory: Option<Memory>,
    sleep_watch: Option<SleepWatch>,
    log: VecDeque<(Time, Step)>,
    /// What the log's steps write to neighbours.
    payload: VecDeque<u8>,
    /// The words that it waits on, with what they held, and when it gives up.
    watched: Vec<(u64, u64)>,
    alarm: Option<Time>,
    now: Time,
}

impl RankProcess {
    pub(crate) fn new(
        rank: Rank,
        placement: Placement,
        runner: Runner,
        mailbox: Mailbox,
        host: Host,
        observer: Observer,
    ) -> Self {
        Self {
            rank,
            placement,
            state: State::Running,
            mailbox: Rc::new(mailbox),
            host,
            observer,
            exit: None,
            failure: None,
            runner,
            memory: None,
            sleep_watch: None,
            log: VecDeque::new(),
            payload: VecDeque::new(),
            watched: Vec::new(),
            alarm: None,
            now: Time::ZERO,
        }
    }

    pub fn has_joined(&self) -> bool {
        self.memory.is_some()
    }

    /// The process that is the rank, or until that is known the one that was started.
    pub fn signal(&self, signal: Signal) {
        let Runner::Process { child, wakeup_file } = &self.runner else { return };
        // A number that has been given up may be another process's by now.
        let pid = if self.has_joined() {
            process_of_rank(wakeup_file, self.rank)
        } else {
            let is_alive = self.exit.is_none() && self.state != State::Stopped;
            is_alive.then(|| Pid::from_raw(child.id() as i32))
        };
        if let Some(pid) = pid {
            kill(pid, signal).ok();
        }
    }

    /// A stopped rank's stores still reach its card, but the card no longer reaches its memory.
    fn next_host_event(&self) -> Option<Time> {
        self.host.next_event().filter(|_| self.state != State::Stopped)
    }

    pub fn next_event(&self) -> Option<Time> {
        earlier(self.next_host_event(), self.log.front().map(|(at, _)| *at))
    }

    /// Plays what happens within the window, or until it is the process's turn.
    pub fn advance(&mut self, window: LookaheadWindow) {
        let is_first = self.next_event() == Some(window.first_host);
        let window = if is_first {
            window
        } else {
            LookaheadWindow { quiet_for_first: Time::ZERO, ..window }
        };
        while self.state != State::Running
            && let Some(now) = self.next_event().filter(|&at| at < window.horizon)
        {
            self.now = now;
            // The host goes first in a tie, so that a poll sees a write of the same instant.
            let played = if self.next_host_event() == Some(now) {
                self.play_host(window)
            } else {
                self.log.pop_front().map_or(Ok(()), |(_, step)| self.play_rank(step, window))
            };
            if let Err(failure) = played {
                self.fail(now, failure);
            }
        }
    }

    fn play_host(&mut self, window: LookaheadWindow) -> Result<(), Failure> {
        let Some(memory) = &mut self.memory else {
            return Err(Failure::internal(format!("the card of rank {} acted unasked", self.rank)));
        };
        match (
            self.host.step(memory).map_err(|refusal| failure::refused(self.rank, refusal))?,
            self.state,
        ) {
            (Effect::Loaded(value), State::Loading) => self.resume(value, window),
            (Effect::MemoryChanged, State::Watching) => self.watch(),
            (Effect::MemoryChanged, State::Polling) => {
                self.end_wait();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn play_rank(&mut self, step: Step, window: LookaheadWindow) -> Result<(), Failure> {
        match step {
            Step::Store { offset, value } => self.host.store(self.now, offset, value),
            Step::Combine { offset, value } => {
                self.host.store_combining(self.now, offset, value);
                // Nothing can come between the words of one instant.
                while let Some(&(at, Step::Combine { offset, value })) = self.log.front()
                    && at == self.now
                {
                    self.log.pop_front();
                    self.host.store_combining(at, offset, value);
                }
            }
            Step::Fence => {
                self.host.fence(self.now);
                self.observer.trace(|to, rank| to.follower.fence(rank, self.now));
            }
            _ if self.state == State::Stopped => {}
            _ if self.now >= END_OF_TIME => {
                let message = format!("rank {} reached the limit of 100 simulated days", self.rank);
                return Err(Failure::new(status::STUCK, message));
            }
            Step::Join { .. } => {}
            Step::WriteNeighbour { neighbour, offset, bytes } => {
                let (offset, bytes) = (offset as usize, bytes as usize);
                let fits = bytes <= self.payload.len() && offset + bytes <= INBOX_BYTES;
                self.check_step(fits && self.has_neighbour(neighbour))?;
                let data = self.payload.drain(..bytes).collect();
                let write = InboxWrite { writer: self.host.context, offset, data };
                self.host.outgoing.push((self.now, Outgoing::WriteNeighbour(neighbour, write)));
            }
            Step::ReadNeighbour { neighbour, from, to, bytes } => {
                self.check_step(self.has_neighbour(neighbour))?;
                let read = Outgoing::ReadNeighbour { neighbour, from, to, bytes: bytes as usize };
                self.host.outgoing.push((self.now, read));
            }
            Step::Search { trace, posts } => {
                let followed = self.observer.follow_driver(self.now, trace, posts);
                self.publish_load(followed)?;
            }
            Step::Settle(trace) => {
                let followed = self.observer.follow_settled(self.now, trace);
                self.publish_load(followed)?;
            }
            Step::Send(sent) => self.observer.record_send(self.now, sent),
            Step::Spill(queue) => self.observer.trace(|to, rank| to.spill(rank, self.now, queue)),
            Step::Enter { cell } => {
                let call = self.mailbox.calls().get(usize::from(cell)).and_then(CallCell::read);
                self.observer
                    .trace(|to, rank| to.enter(rank, self.now, &call.unwrap_or_default().name));
            }
            Step::Return => self.observer.trace(|to, rank| to.leave(rank, self.now)),
            Step::Load { offset } => {
                self.host.load(self.now, offset);
                self.state = State::Loading;
            }
            Step::CatchUp => self.resume(0, window)?,
            Step::AlsoWatch { address, seen } => self.watched.push((address, seen)),
            Step::Alarm { at } => self.alarm = Some(Time(at).clamp(self.now, END_OF_TIME)),
            Step::Watch { address, seen } => {
                self.watched.push((address, seen));
                self.state = State::Watching;
                self.log.extend(self.alarm.take().map(|at| (at, Step::CatchUp)));
                self.watch()?;
            }
            Step::AwaitWrite { until } => {
                self.state = State::Polling;
                self.log.push_back((Time(until).clamp(self.now, END_OF_TIME), Step::CatchUp));
            }
            Step::Leave => self.state = State::Left,
        }
        Ok(())
    }

    fn has_neighbour(&self, context: ContextId) -> bool {
        context.index() < self.placement.ranks_on(self.placement.node_of(self.rank)).len()
    }

    /// The library logs only steps that are sound.
    fn publish_load(&mut self, followed: Result<(), MatchTrace>) -> Result<(), Failure> {
        let impossible = |trace| format!("rank {} gave an impossible {trace:?}", self.rank);
        followed.map_err(|trace| Failure::internal(impossible(trace)))?;
        self.host.outgoing.push((self.now, Outgoing::Load(self.observer.load())));
        Ok(())
    }

    fn check_step(&self, is_sound: bool) -> Result<(), Failure> {
        is_sound.then_some(()).ok_or_else(|| failure::overwrote_library(self.rank))
    }

    fn watch(&mut self) -> Result<(), Failure> {
        for index in 0..self.watched.len() {
            let ((address, seen), mut word) = (self.watched[index], [0; 8]);
            self.with_memory(|memory| memory.read(address & !7, &mut word))?;
            if u64::from_le_bytes(word) != seen {
                self.end_wait();
                break;
            }
        }
        Ok(())
    }

    fn end_wait(&mut self) {
        self.state = State::Playing;
        self.log.clear(); // Of any alarm.
        self.log.push_back((self.now, Step::CatchUp));
    }

    fn resume(&mut self, value: u64, window: LookaheadWindow) -> Result<(), Failure> {
        self.with_memory(Memory::hand_back)?;
        self.watched.clear();
        let mut quiet_until = window.horizon;
        if self.host.is_silent_since(window.first_host) {
            quiet_until = quiet_until.max(window.quiet_for_first.min(self.now + LONGEST_QUIET));
        }
        let quiet_until = self.host.next_effect().map_or(quiet_until, |at| at.min(quiet_until));
        self.state = State::Running;
        let reply = Reply { now: self.now, quiet_until, value };
        self.mailbox.reply(Some(reply)).map_err(cannot("wake a rank"))
    }

    /// Finishes the writes that were gathered, in case one is to a bad address.
    pub fn settle(&mut self) -> Result<(), Failure> {
        if let Err(failure) = self.with_memory(Memory::hand_back) {
            self.fail(self.now, failure);
        }
        Ok(())
    }

    /// Lets the rank return from `MPI_Finalize`, if it waits there.
    pub fn release(&mut self) -> Result<(), Failure> {
        if self.state != State::Left {
            return Ok(());
        }
        self.state = State::Released;
        let reply = Reply { now: Time::ZERO, quiet_until: Time::ZERO, value: 0 };
        self.mailbox.reply(Some(reply)).map_err(cannot("wake a rank"))?;
        self.run_turn()
    }

    /// Runs a rank that has no process until it ends its turn, and takes that.
    pub fn run_turn(&mut self) -> Result<(), Failure> {
        let Runner::InProcess(own) = &mut self.runner else { return Ok(()) };
        if !(own.resume)() {
            if self.stop() != State::Released {
                let why = format!("the recording of rank {} lacks its MPI_Finalize", self.rank);
                self.fail(self.mailbox.clock(), Failure::usage(why + "; record it again"));
            }
        } else if self.mailbox.has_ended_turn() {
            self.take_turn(self.now);
        } else {
            self.check_abort()?;
        }
        Ok(())
    }

    /// Whether the process may end a turn.
    pub fn may_end_turn(&self) -> bool {
        matches!(self.state, State::Running | State::Blocked)
    }

    /// Takes the turn from a process that has slept through the last few calls. Says whether it did.
    pub fn preempt_if_asleep(&mut self) -> bool {
        let preempted = self.state == State::Running
            && self.sleep_watch.as_mut().is_some_and(SleepWatch::sleeps_on)
            && self.mailbox.preempt();
        if preempted {
            self.state = State::Blocked;
            self.take_log();
        }
        preempted
    }

    /// Takes the turn that the process has ended. One that was blocked finds it to be `present`.
    pub fn take_turn(&mut self, present: Time) {
        self.sleep_watch.iter_mut().for_each(SleepWatch::reset);
        if std::mem::replace(&mut self.state, State::Playing) == State::Blocked {
            self.mailbox.take_log().count(); // It has only asked for a turn.
            self.log.push_back((present.max(self.now).max(self.mailbox.clock()), Step::CatchUp));
            return;
        }
        self.take_log();
    }

    fn take_log(&mut self) {
        let mailbox = Rc::clone(&self.mailbox);
        let mut latest = self.now;
        self.payload.extend(mailbox.take_payload());
        for entry in mailbox.take_log() {
            let Some((at, step)) = entry.filter(|&(at, _)| at >= latest) else {
                return self.fail(latest, failure::overwrote_library(self.rank));
            };
            if let Step::Join { arena } = step {
                self.memory = self.reach_memory(arena);
                if self.memory.is_none() {
                    let message = format!("rank {} ended in MPI_Init", self.rank);
                    let failure =
                        self.exit.map(|exit| failure::exited(self.rank, exit, "in MPI_Init"));
                    return self
                        .fail(at, failure.unwrap_or(Failure::new(status::RANK_FAILED, message)));
                }
            }
            self.log.push_back((at, step));
            latest = at;
        }
    }

    /// `None` if the process has ended.
    fn reach_memory(&mut self, arena: u64) -> Option<Memory> {
        let owner = match &self.runner {
            Runner::InProcess(own) => Owner::Simulator(own.memory.clone()),
            Runner::Process { wakeup_file, .. } => {
                let pid = process_of_rank(wakeup_file, self.rank)?;
                self.sleep_watch = Some(SleepWatch::new(pid));
                Owner::Process(pid)
            }
        };
        Some(Memory::new(owner, self.mailbox.clone(), arena))
    }

    /// Notes whether the process has ended, and whether that is a failure.
    pub fn check_exit(&mut self) -> Result<(), Failure> {
        let (Runner::Process { child, .. }, None) = (&mut self.runner, self.exit) else {
            return Ok(());
        };
        self.exit = child.try_wait().map_err(cannot("wait for a rank"))?;
        let Some(exit) = self.exit else { return Ok(()) };
        let state = self.stop();
        let when = match (self.has_joined(), state) {
            (false, _) | (_, State::Released) if exit.success() => return Ok(()),
            (false, _) => "without calling MPI_Init",
            (true, State::Released) => "after MPI_Finalize",
            (true, _) => "without calling MPI_Finalize",
        };
        self.fail(self.mailbox.clock(), failure::exited(self.rank, exit, when));
        Ok(())
    }

    /// Notes whether the rank has ended the job. Whatever started it may still be running.
    pub fn check_abort(&mut self) -> Result<(), Failure> {
        if let Some(failure) = self.aborted() {
            self.stop();
            self.fail(self.mailbox.clock(), failure);
        }
        Ok(())
    }

    /// Gives the state that it was in.
    fn stop(&mut self) -> State {
        let state = std::mem::replace(&mut self.state, State::Stopped);
        if state == State::Running {
            self.take_log();
        }
        state
    }

    /// An abort is the cause of whatever else is then found wrong with its process.
    pub fn fail(&mut self, at: Time, failure: Failure) {
        self.state = State::Stopped;
        if self.failure.is_none() {
            self.failure = Some((at, self.aborted().unwrap_or(failure)));
        }
    }

    /// What the rank is doing, to follow its name.
    pub fn activity(&self) -> String {
        match self.state {
            State::Running if !self.has_joined() => "has not called MPI_Init".into(),
            State::Running | State::Playing | State::Loading | State::Polling => {
                "computes, sleeps or polls".into()
            }
            State::Blocked => "waits for something outside MPI".into(),
            State::Watching => format!("waits in {}", self.mailbox.waiting_for()),
            State::Left => "waits in MPI_Finalize".into(),
            State::Released => "runs on after MPI_Finalize".into(),
            State::Stopped => "has ended".into(),
        }
    }

    /// For a neighbour's copy, which is `at` that time. Says whether the access went well.
    pub fn lend_memory(
        &mut self,
        at: Time,
        access: impl FnOnce(&mut Memory) -> Result<(), Refusal>,
    ) -> bool {
        let Some(memory) = self.memory.as_mut().filter(|_| self.state != State::Stopped) else {
            return false;
        };
        let done = access(memory).and_then(|()| memory.hand_back());
        done.map_err(|refusal| self.fail(at, failure::refused_copy(self.rank, refusal))).is_ok()
    }

    fn with_memory(
        &mut self,
        access: impl FnOnce(&mut Memory) -> Result<(), Refusal>,
    ) -> Result<(), Failure> {
        self.memory
            .as_mut()
            .map_or(Ok(()), access)
            .map_err(|refusal| failure::refused(self.rank, refusal))
    }

    fn aborted(&self) -> Option<Failure> {
        let (code, reason) = self.mailbox.aborted()?;
        // Only the low byte can be an exit status, and a code such as 256 must not read as success.
        let status = if code != 0 && code as u8 == 0 { status::RANK_FAILED } else { code as u8 };
        Some(Failure::new(status, format!("rank {} aborted: {reason}", self.rank)))
    }
}
