//! Running schedules: on the card where it can, and otherwise inside the host's MPI calls.

mod actions;

use super::Collective;
use super::schedule::{Place, Schedule, Step};
use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::error::{Result, or_abort};
use crate::library::Library;
use crate::message::Mode;
use crate::request::{Envelope, Peer, Request, Status};
use matchwire_driver::{Address, Allreduce, Cookie, Page, Receipt, Reduction, Span, fits_card};
use matchwire_spec::{Engine, MAX_TAG, TreeEntry};
use std::collections::{BTreeMap, VecDeque};

/// The collectives that have been started and are not over.
#[derive(Default)]
pub struct Runs {
    /// Each communicator runs one at a time, in the order of the calls.
    by_comm: BTreeMap<(usize, u32), VecDeque<Run>>,
    /// Bit n is set while a schedule has the card's counter n.
    busy_counters: u8,
}

impl Runs {
    /// The requests of those that the program has started without waiting.
    pub fn nonblocking(&self) -> impl Iterator<Item = Cookie> {
        let runs = self.by_comm.values().flatten().filter(|run| run.is_programs_own);
        runs.map(|run| run.request)
    }
}

struct Run {
    comm: Comm,
    /// Its buffers may be given to requests, since the run outlasts those of its steps.
    schedule: Schedule<'static>,
    request: Cookie,
    /// The program has a handle to that request.
    is_programs_own: bool,
    prefers_card: bool,
    /// The counter that it has there, and what the card reads.
    on_card: Option<(u8, Vec<Page>)>,
    started: usize,
    completed: usize,
    /// That of the first truncated message. The rank still does its part, so that none hangs.
    status: Status,
}

impl Library {
    /// Runs a blocking collective.
    pub fn collective(&mut self, comm: &Comm, plan: impl FnOnce(&mut Collective)) -> Result {
        let request = self.start_collective(comm, false, plan);
        self.wait(request).outcome()
    }

    pub fn start_collective(
        &mut self,
        comm: &Comm,
        nonblocking: bool,
        plan: impl FnOnce(&mut Collective),
    ) -> Cookie {
        self.journal.note_synchronisation();
        let (job, card) = (self.job, self.endpoint.capabilities());
        let (rank, size) = (comm.place, comm.members.len());
        // SAFETY: the plan can keep none of its buffers, and `advance` drops the run only when
        // every step is complete.
        let schedule = unsafe { Schedule::new(rank) };
        let mut collective = Collective { comm, job, card, rank, size, nonblocking, schedule };
        plan(&mut collective);
        let schedule = collective.schedule;
        if let Some(place) = schedule.counts_as {
            self.totals.reductions_in_network += u64::from(place != Place::Hosts);
            self.totals.reductions_on_cards += u64::from(place == Place::Cards);
            self.totals.reductions_on_host += u64::from(place == Place::Hosts);
        }
        let is_programs_own = nonblocking && self.comms.get(comm.object.handle).is_some();

        // The card would take longer to read a single round than the host takes to issue it.
        let has_rounds = schedule.steps.last().is_some_and(|&(threshold, _)| threshold > 0);
        let prefers_card =
            schedule.offloaded && job.match_entries > 0 && (nonblocking || has_rounds);
        let reduces = schedule.summary.map(|(bytes, root)| (schedule.in_alu, bytes, root));
        let request = Request::new(self.call, Envelope::of_comm(comm));
        let request = self.requests.insert(Request { reduces, ..request });
        self.runs.by_comm.entry(comm.queue()).or_default().push_back(Run {
            comm: comm.clone(),
            schedule,
            request,
            is_programs_own,
            prefers_card,
            on_card: None,
            started: 0,
            completed: 0,
            status: Status::EMPTY,
        });
        self.advance(comm.queue());
        request
    }

    /// Takes a complete request that stands for steps of a communicator's oldest collective.
    pub fn finish_step(&mut self, cookie: Cookie) {
        let Request { envelope, status, .. } = self.requests.remove(cookie);
        let runs = self.runs.by_comm.get_mut(&envelope.comm.queue());
        let run = runs.and_then(VecDeque::front_mut).expect("a step of a live collective");
        match run.on_card {
            Some(_) => run.completed = run.schedule.steps.len(),
            None => run.count(status.unwrap_or(Status::EMPTY)),
        }
        self.advance(envelope.comm.queue());
    }

    /// Starts whatever can be started of one communicator's collectives.
    fn advance(&mut self, comm: (usize, u32)) {
        let mut runs = self.runs.by_comm.remove(&comm).unwrap_or_default();
        while let Some(run) = runs.front_mut() {
            if run.on_card.is_none() && !self.start_on_card(run, 0) {
                self.advance_on_host(run);
            }
            let Some(run) = runs.pop_front_if(|run| run.completed == run.schedule.steps.len())
            else {
                break;
            };
            self.runs.busy_counters &= !run.counter_bit();
            run.schedule.finish();
            self.requests[run.request].status = Some(run.status);
            self.settle(run.request);
        }
        // The card can queue a schedule behind another of its own.
        let mut after = 0;
        for run in &mut runs {
            if run.on_card.is_none() && (after == 0 || !self.start_on_card(run, after)) {
                break;
            }
            after = run.counter_bit();
        }
        if !runs.is_empty() {
            self.runs.by_comm.insert(comm, runs);
        }
    }

    /// Says whether it did, which takes a free one of this rank's counters.
    fn start_on_card(&mut self, run: &mut Run, after: u8) -> bool {
        let free = self.endpoint.counters() & !self.runs.busy_counters;
        let counter = free.trailing_zeros() as u8;
        if !(run.prefers_card && free != 0 && run.started < 1.min(run.schedule.steps.len())) {
            return false;
        }
        let has_accumulators = self.endpoint.capabilities().has(Engine::Accumulators);
        let steps = run.actions(self.job.placement, has_accumulators);
        if !fits_card(steps.iter().copied()) {
            run.prefers_card = false;
            return false;
        }
        let cookie = self.begin_step(run, 0);
        let pages = or_abort(self.endpoint.lay_out(steps, counter, cookie));
        let address = Address(pages.as_ptr().expose_provenance() as u64);
        let span = Span { address, bytes: size_of_val(&pages[..]) };
        or_abort(self.endpoint.start(span, counter, after));
        run.on_card = Some((counter, pages));
        self.runs.busy_counters |= run.counter_bit();
        true
    }

    /// The commands of all steps that are due go to the card together, but before any of the host's
    /// own work.
    fn advance_on_host(&mut self, run: &mut Run) {
        while let Some(step) = run.due() {
            if run.is_hosts_work(step) {
                self.take_due_step(run, step);
                continue;
            }
            // The first of many sends has as much to gain from DMA as the last.
            let others = run.sends_due().saturating_sub(1);
            self.batch(|mpi| {
                while let Some(step) = run.due().filter(|&step| !run.is_hosts_work(step)) {
                    mpi.burst = others;
                    mpi.take_due_step(run, step);
                }
            });
        }
    }

    fn take_due_step(&mut self, run: &mut Run, step: Step<'static>) {
        run.started += 1;
        if let Some(status) = self.take_step(run, step) {
            run.count(status);
        }
    }

    /// Returns the step's status if it is complete already.
    fn take_step(&mut self, run: &Run, step: Step<'static>) -> Option<Status> {
        let cookie = match step {
            Step::Send { to, buffer } => {
                let mode = if run.schedule.offloaded { Mode::Synchronous } else { Mode::Standard };
                self.start_send(buffer.into(), run.envelope(to, buffer), mode)
            }
            Step::Receive { from, buffer } | Step::ReceiveAddend { from, buffer, .. } => {
                self.start_receive(buffer.into(), run.envelope(from, buffer))
            }
            Step::Copy { from, mut into } => {
                self.platform.copied(into.fill(from.memory()));
                let (source, length) = (run.comm.world_rank().0, from.bytes() as u32);
                let receipt = Receipt { source, tag: 0, length };
                return Some(Status::of_message(receipt, into.bytes()));
            }
            Step::Combine { left, right } | Step::CombineAddend { left, right }
                if !run.schedule.offloaded =>
            {
                run.schedule.reducer().combine(self, left, right);
                return Some(Status::EMPTY);
            }
            Step::Aggregate { tree, bytes, vector, result } => {
                let (cookie, vector) = (self.begin_step(run, bytes), vector.as_ref());
                let reduction = run.reduction(tree, bytes, result);
                or_abort(self.endpoint.reduce(reduction, vector.map(Buffer::payload), cookie));
                cookie
            }
            Step::Accumulate { accumulator, vector, result } => {
                let (cookie, reduction) =
                    (self.begin_step(run, 0), run.allreduce(accumulator, result));
                or_abort(self.endpoint.allreduce(reduction, vector.payload(), cookie));
                cookie
            }
            Step::Combine { left, right } | Step::CombineAddend { left, right } => {
                let (cookie, into) = (self.begin_step(run, 0), right.span().address);
                or_abort(self.endpoint.combine(run.schedule.in_alu, left.span(), into, cookie));
                cookie
            }
            Step::Release { switch, tree } => {
                self.store_entry(&run.comm, switch, TreeEntry { tree, ..TreeEntry::default() })
            }
        };
        self.requests[cookie].is_step = true;
        let status = self.requests[cookie].status?;
        self.requests.remove(cookie);
        Some(status)
    }

    fn begin_step(&mut self, run: &Run, payload_bytes: usize) -> Cookie {
        let request = Request::new(self.call, Envelope::of_comm(&run.comm));
        self.begin(Request { is_step: true, ..request }, payload_bytes)
    }
}

impl Run {
    fn due(&self) -> Option<Step<'static>> {
        let &(threshold, step) = self.schedule.steps.get(self.started)?;
        (threshold <= self.completed).then_some(step)
    }

    fn sends_due(&self) -> usize {
        let later = self.schedule.steps[self.started..].iter();
        let due = later.take_while(|&&(threshold, _)| threshold <= self.completed);
        due.filter(|(_, step)| matches!(step, Step::Send { .. })).count()
    }

    fn is_hosts_work(&self, step: Step) -> bool {
        let computes =
            matches!(step, Step::Copy { .. } | Step::Combine { .. } | Step::CombineAddend { .. });
        computes && !self.schedule.offloaded
    }

    fn count(&mut self, status: Status) {
        self.completed += 1;
        if self.status.dropped == 0 && status.dropped > 0 {
            self.status = status;
        }
    }

    fn counter_bit(&self) -> u8 {
        self.on_card.as_ref().map_or(0, |(counter, _)| 1 << counter)
    }

    /// A card cannot report a truncation, so there lengths that differ must not match at all.
    fn tag(&self, buffer: Buffer) -> u32 {
        if self.schedule.offloaded { buffer.bytes() as u32 & MAX_TAG } else { self.comm.tag }
    }

    fn envelope(&self, peer: usize, buffer: Buffer) -> Envelope {
        let (tag, offloaded) = (Some(self.tag(buffer)), self.schedule.offloaded);
        Envelope { tag, offloaded, ..Envelope::in_collective(&self.comm, Peer::Rank(peer)) }
    }

    fn reduction(&self, tree: u8, bytes: usize, result: Option<Buffer>) -> Reduction {
        let (operation, element) = self.schedule.in_alu;
        let result = result.map(|result| result.span().address);
        Reduction { tree, operation, element, bytes, result }
    }

    fn allreduce(&self, accumulator: u8, result: Option<Buffer>) -> Allreduce {
        let (operation, element) = self.schedule.in_alu;
        let result = result.map(|result| result.span().address);
        Allreduce { accumulator, operation, element, result }
    }
}
