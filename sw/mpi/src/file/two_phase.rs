//! Collective access in two phases: del Rosario, Bordawekar and Choudhary, "Improved Parallel I/O
//! via a Two-phase Run-time Access Strategy".
//!
//! The bytes that any rank touches are cut into *domains*. Each has an *aggregator*, which alone
//! reads or writes there, and exchanges the data with the ranks. Every stage starts when the request
//! of the one before completes, in whatever MPI call that is.

use super::File;
use super::access::{Access, Direction};
use super::agreement::{to_bytes, to_words};
use crate::buffer::Buffer;
use crate::datatype::divided;
use crate::elements::{Staged, note_copy};
use crate::error::Result;
use crate::library::Library;
use crate::regroup::Regrouped;
use crate::request::{Envelope, Request, Status};
use matchwire_driver::Cookie;
use std::ops::Range;
use std::rc::Rc;

/// Two words: a piece's start and end, or the bytes of a rank's list and data for a domain.
const PAIR_BYTES: usize = 2 * size_of::<usize>();

/// One rank's part in one collective access.
pub struct TwoPhase {
    file: Rc<File>,
    request: Cookie,
    direction: Direction,
    /// `None` if the arguments were bad. The rank still aggregates, so that none hangs.
    access: Option<Access>,
    /// Of the file, as this rank knew it when it made the call.
    size: usize,
    outcome: Result,
    /// What this rank wants of each aggregator, and what each rank wants of this one.
    asked: Shares,
    served: Shares,
    /// What the exchange that is under way fills.
    arrived: Staged,
}

/// Pieces of the file, rank after rank, with the bytes of each rank's list and data.
#[derive(Default)]
struct Shares {
    pieces: Vec<Range<usize>>,
    list_bytes: Vec<usize>,
    data_bytes: Vec<usize>,
}

type Stage = fn(Box<TwoPhase>, &mut Library);

impl Library {
    /// A file's collective accesses run one at a time, in the order of the calls.
    pub fn start_access_together(
        &mut self,
        file: &Rc<File>,
        direction: Direction,
        access: Result<Access>,
    ) -> Cookie {
        let (mut outcome, mut access) = match access {
            Ok(access) if file.comm.size() == 1 => return self.start_access_alone(file, access),
            Ok(access) => (Ok(()), Some(access)),
            Err(error) => (Err(error), None),
        };
        let request = self.requests.insert(Request::new(self.call, Envelope::of_comm(&file.comm)));
        // Only pieces in ascending order give each aggregator one stretch of the data.
        let ascends = |access: &Access| access.pieces.is_sorted_by(|a, b| a.end <= b.start);
        let aggregates = file.tuning.get().aggregates && !file.is_atomic.get();
        if let Some(access) = access.as_mut().filter(|access| !(aggregates && ascends(access))) {
            let storing;
            (storing, outcome) = self.move_alone(file, access);
            self.include(request, storing);
            self.abandon(storing);
        }
        let size = match direction {
            Direction::Read => self.known_size(&file.stored),
            Direction::Write => Ok(i64::MAX as usize),
        };
        file.stored.is_dirty.update(|is_dirty| is_dirty || direction == Direction::Write);
        let task = Box::new(TwoPhase {
            file: file.clone(),
            request,
            direction,
            access,
            size: *size.as_ref().unwrap_or(&0),
            outcome: outcome.and(size.map(drop)),
            asked: Shares::default(),
            served: Shares::default(),
            arrived: Vec::new().into(),
        });
        match file.running.get() {
            Some(_) => file.queued.borrow_mut().push_back(task),
            None => task.survey(self),
        }
        request
    }

    /// For a call whose own collectives must come after those of this rank's earlier accesses.
    pub fn await_collectives(&mut self, file: &File) {
        while let Some(request) = file.running.get() {
            // The program may have freed that one, or may yet wait for it.
            let own = self.complete_at_once(Envelope::of_comm(&file.comm), Status::EMPTY);
            self.include(own, request);
            self.wait(own);
        }
    }

    fn once_complete(&mut self, request: Cookie, next: impl FnOnce(&mut Self) + 'static) {
        self.requests[request].next = Some(Box::new(next));
        self.requests[request].abandoned = true;
        self.settle(request);
    }
}

impl TwoPhase {
    /// The ranks find the span of all their pieces, and settle how it is divided.
    fn survey(mut self: Box<Self>, mpi: &mut Library) {
        self.file.running.set(Some(self.request));
        let pieces = self.access.as_ref().map_or(&[][..], |access| &access.pieces);
        let start = pieces.first().map_or(i64::MAX as usize, |piece| piece.start);
        let (end, tuning) = (pieces.last().map_or(0, |piece| piece.end), self.file.tuning.get());
        let words = [!start, end, self.size, tuning.aggregators, tuning.block_bytes];
        let (request, vote) = mpi.start_vote(&self.file.comm, &self.outcome, &words);
        mpi.once_complete(request, move |mpi| match vote.result(self.outcome.clone()).as_deref() {
            Ok(&[start, end, size, aggregators, block_bytes]) => {
                self.access.iter_mut().for_each(|access| access.stop_at(size));
                match !start..end.min(size) {
                    span if span.is_empty() => self.finish(mpi, Ok(())),
                    span => self.exchange_counts(mpi, span, aggregators, block_bytes),
                }
            }
            failed => self.finish(mpi, failed.map(drop).map_err(Clone::clone)),
        });
    }

    fn exchange_counts(
        mut self: Box<Self>,
        mpi: &mut Library,
        span: Range<usize>,
        aggregators: usize,
        block_bytes: usize,
    ) {
        let (ranks, base) = (self.file.comm.size(), span.start - span.start % block_bytes);
        let width = (span.end - base).div_ceil(aggregators).next_multiple_of(block_bytes);
        let domains = (span.end - base).div_ceil(width);
        // Spread over the ranks, and so over the nodes.
        let aggregator = |domain: usize| domain * ranks / domains;
        let asked = &mut self.asked;
        (asked.list_bytes, asked.data_bytes) = (vec![0; ranks], vec![0; ranks]);
        for piece in self.access.iter().flat_map(|access| &access.pieces) {
            for (domain, part) in divided(piece.start - base..piece.end - base, width) {
                let start = base + domain * width;
                asked.list_bytes[aggregator(domain)] += PAIR_BYTES;
                asked.data_bytes[aggregator(domain)] += part.len();
                asked.pieces.push(start + part.start..start + part.end);
            }
        }
        let mut sent = vec![0; ranks];
        (0..domains).for_each(|domain| sent[aggregator(domain)] = PAIR_BYTES);
        let counts = (0..domains).map(aggregator);
        let counts = to_bytes(counts.flat_map(|at| [asked.list_bytes[at], asked.data_bytes[at]]));
        let received = vec![sent[self.file.comm.place]; ranks];
        let request = self.exchange(mpi, counts.into(), &sent, &received);
        self.then(mpi, request, Self::exchange_lists);
    }

    fn exchange_lists(mut self: Box<Self>, mpi: &mut Library) {
        let counts = self.arrived_pairs().map(|pair| (pair.start, pair.end));
        let (mut list_bytes, mut data_bytes): (Vec<_>, Vec<_>) = counts.unzip();
        for lengths in [&mut list_bytes, &mut data_bytes] {
            lengths.resize(self.file.comm.size(), 0);
        }
        let lists = std::mem::take(&mut self.asked.pieces).into_iter();
        let lists = to_bytes(lists.flat_map(|piece| [piece.start, piece.end]));
        let sent = std::mem::take(&mut self.asked.list_bytes);
        let request = self.exchange(mpi, lists.into(), &sent, &list_bytes);
        self.served.data_bytes = data_bytes;
        self.then(mpi, request, |mut task, mpi| {
            task.served.pieces = task.arrived_pairs().collect();
            match task.direction {
                Direction::Read => task.read(mpi),
                Direction::Write => task.gather(mpi),
            }
        });
    }

    fn gather(mut self: Box<Self>, mpi: &mut Library) {
        let [sent, received] = self.take_data_bytes();
        let request = self.exchange(mpi, self.lent_data(), &sent, &received);
        self.then(mpi, request, Self::write);
    }

    fn write(mut self: Box<Self>, mpi: &mut Library) {
        let all = Regrouped::new(&std::mem::take(&mut self.served.pieces));
        let image = all.image_of(std::mem::replace(&mut self.arrived, Vec::new().into()).bytes());
        note_copy(image.len());
        let stored = &self.file.stored;
        let written = stored.write(&all.runs, &image);
        self.outcome = written.map(drop).map_err(|error| stored.failure("write", error));
        self.after_storage(mpi, &all.runs, Self::conclude);
    }

    fn read(mut self: Box<Self>, mpi: &mut Library) {
        let all = Regrouped::new(&std::mem::take(&mut self.served.pieces));
        let (stored, mut image) = (&self.file.stored, vec![0; all.image_bytes]);
        let read = stored.read(&all.runs, Buffer::of_bytes(&mut image));
        self.outcome = read.map(drop).map_err(|error| stored.failure("read", error));
        self.arrived = all.message_in(&image).into();
        self.after_storage(mpi, &all.runs, Self::scatter);
    }

    fn scatter(mut self: Box<Self>, mpi: &mut Library) {
        let [received, sent] = self.take_data_bytes();
        let data = std::mem::replace(&mut self.arrived, Vec::new().into());
        note_copy(data.bytes().len());
        let sides = [(data, &sent[..]), (self.lent_data(), &received[..])];
        let request = mpi.start_collective(&self.file.comm, false, |all| all.exchange_bytes(sides));
        self.then(mpi, request, Self::conclude);
    }

    /// No rank returns before all the data is in the file, and each learns of any failure.
    fn conclude(self: Box<Self>, mpi: &mut Library) {
        let (request, vote) = mpi.start_vote(&self.file.comm, &self.outcome, &[]);
        let outcome = self.outcome.clone();
        mpi.once_complete(request, move |mpi| self.finish(mpi, vote.result(outcome).map(drop)));
    }

    fn finish(self, mpi: &mut Library, outcome: Result) {
        let Self { file, request, access, .. } = self;
        let bytes = outcome.and_then(|()| access.map_or(Ok(0), |access| access.finish(mpi)));
        mpi.set_outcome(request, &file, bytes);
        file.running.set(None);
        mpi.settle(request);
        let next = file.queued.borrow_mut().pop_front();
        next.into_iter().for_each(|task| task.survey(mpi));
    }

    fn then(self: Box<Self>, mpi: &mut Library, request: Cookie, stage: Stage) {
        mpi.once_complete(request, move |mpi| stage(self, mpi));
    }

    fn after_storage(self: Box<Self>, mpi: &mut Library, runs: &[Range<usize>], stage: Stage) {
        if runs.is_empty() {
            return stage(self, mpi);
        }
        let request = mpi.occupy_storage(&self.file.comm, runs);
        self.then(mpi, request, stage);
    }

    /// Sends each rank so many bytes, and receives so many from each.
    fn exchange(
        &mut self,
        mpi: &mut Library,
        outgoing: Staged,
        sent: &[usize],
        received: &[usize],
    ) -> Cookie {
        self.arrived = vec![0; received.iter().sum()].into();
        let sides = [(outgoing, sent), (lent(&self.arrived), received)];
        mpi.start_collective(&self.file.comm, false, |all| all.exchange_bytes(sides))
    }

    fn arrived_pairs(&self) -> impl Iterator<Item = Range<usize>> {
        let mut words = to_words(self.arrived.bytes());
        std::iter::from_fn(move || Some(words.next()?..words.next()?))
    }

    fn take_data_bytes(&mut self) -> [Vec<usize>; 2] {
        [&mut self.asked, &mut self.served].map(|shares| std::mem::take(&mut shares.data_bytes))
    }

    fn lent_data(&self) -> Staged {
        self.access.as_ref().map_or(Buffer::empty().into(), |access| lent(&access.memory))
    }
}

/// A task's memory, for one of its exchanges.
fn lent(memory: &Staged) -> Staged {
    // SAFETY: the exchange's request holds the task, whose next stage is the first to use the memory.
    unsafe { memory.buffer().unbound() }.into()
}
