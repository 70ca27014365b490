//! Puts and gets. A datatype's long pieces become a command each: the card's gather and scatter.

use super::{Flavor, Window};
use crate::buffer::Buffer;
use crate::datatype::Type;
use crate::elements::{Elements, Staged, note_copy};
use crate::error::{Class, Result, or_abort};
use crate::library::Library;
use crate::regroup::{Regrouped, cut_to, join};
use crate::request::{Envelope, Request, Status};
use matchwire_driver::Cookie;
use std::ops::Range;

/// Packing or moving this many bytes takes about as long as one more command.
pub(super) const BYTES_WORTH_A_COMMAND: usize = 1024;

/// Elements in a rank's window.
pub struct Target {
    pub rank: usize,
    pub datatype: Type,
    /// Their addresses there, in the order of a message.
    pub(super) pieces: Vec<Range<usize>>,
}

impl Target {
    pub fn bytes(&self) -> usize {
        self.pieces.iter().map(Range::len).sum()
    }

    /// Leaves out whatever a message of this length would not reach.
    pub fn cut_to(&mut self, bytes: usize) {
        cut_to(&mut self.pieces, bytes);
    }

    /// Where these parts of a message lie. They are in order, and do not overlap.
    pub(super) fn narrowed_to(&self, parts: &[Range<usize>]) -> Self {
        let (mut pieces, mut parts, mut start) = (Vec::new(), parts.iter().peekable(), 0);
        for piece in &self.pieces {
            let end = start + piece.len();
            while let Some(&part) = parts.peek().filter(|part| part.start < end) {
                let from = part.start.max(start);
                join(&mut pieces, piece.start + from - start, part.end.min(end) - from);
                if parts.next_if(|part| part.end <= end).is_none() {
                    break;
                }
            }
            start = end;
        }
        Self { rank: self.rank, datatype: self.datatype.clone(), pieces }
    }

    /// The same elements in fewer runs, if that pays, and the memory to move for them.
    fn regroup(&self, direction: Direction, memory: Staged) -> (Option<Self>, Staged) {
        let bytes = self.bytes();
        let are_short = bytes < self.pieces.len() * BYTES_WORTH_A_COMMAND;
        let Some(mut all) = are_short.then(|| Regrouped::if_fewer(&self.pieces)).flatten() else {
            return (None, memory);
        };
        let pieces = std::mem::take(&mut all.runs);
        let image = match direction {
            Direction::Put => {
                note_copy(bytes);
                all.image_of(memory.bytes()).into()
            }
            Direction::Get => Staged::bound_for(vec![0; all.image_bytes], move |image| {
                note_copy(bytes);
                memory.buffer().fill(&all.message_in(image));
                memory.deliver(bytes);
            }),
        };
        (Some(Self { rank: self.rank, datatype: self.datatype.clone(), pieces }), image)
    }
}

impl Window {
    /// Checks that the rank may be accessed now, and there.
    pub fn target(
        &self,
        rank: usize,
        displacement: isize,
        count: usize,
        datatype: Type,
    ) -> Result<Target> {
        self.epochs.borrow().require_access(rank)?;
        let region = self.regions[rank];
        let (offset, reach) =
            (displacement.saturating_mul(region.unit as isize), datatype.reach(count));
        let (start, end) = (offset.saturating_add(reach.start), offset.saturating_add(reach.end));
        if self.flavor != Flavor::Dynamic
            && start < end
            && (start < 0 || end as usize > region.bytes)
        {
            let class = if displacement < 0 { Class::Disp } else { Class::RmaRange };
            return Err(class.error(format!(
                "target_disp={displacement} reaches bytes {start} to {end} of the window of rank \
                 {rank}, which has {}",
                region.bytes
            )));
        }
        let mut pieces = Vec::new();
        datatype.for_each_piece(count, &mut |at, bytes| {
            join(&mut pieces, region.base.wrapping_add_signed(offset + at), bytes);
        });
        Ok(Target { rank, datatype, pieces })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Put,
    Get,
}

impl Library {
    pub fn put(&mut self, window: &Window, origin: &Elements, target: &Target) -> Cookie {
        self.transfer_elements(window, Direction::Put, origin, target, Elements::outgoing)
    }

    pub fn get(&mut self, window: &Window, origin: &Elements, target: &Target) -> Cookie {
        self.note_read_of(target);
        self.transfer_elements(window, Direction::Get, origin, target, Elements::incoming)
    }

    pub(super) fn note_read_of(&mut self, target: &Target) {
        if let Some(first) = target.pieces.first() {
            self.note_remote_read(target.rank, first.start);
        }
    }

    /// Returns once all that this rank has started there is over.
    pub fn flush(&mut self, window: &Window, rank: usize) {
        let traffic = window.traffic.borrow_mut().remove(&rank);
        // The caller may be in a loop, waiting for its own memory to change.
        let Some(traffic) = traffic else { return self.take_completions() };
        let is_shared = self.waiters.may_overlap && self.requests.is_pending(traffic);
        if is_shared {
            // Another thread's flush must wait for it too.
            self.track(window, rank, traffic);
        }
        self.wait(traffic);
        let later = window.traffic.borrow().get(&rank).copied();
        if later.is_some_and(|later| is_shared && !self.requests.is_pending(later)) {
            self.flush(window, rank);
        }
    }

    pub fn flush_all(&mut self, window: &Window) {
        let ranks = Vec::from_iter(window.traffic.borrow().keys().copied());
        if ranks.is_empty() {
            self.take_completions();
        }
        ranks.into_iter().for_each(|rank| self.flush(window, rank));
    }

    /// The origin's side is packed if the pieces at either end are short.
    fn transfer_elements(
        &mut self,
        window: &Window,
        direction: Direction,
        origin: &Elements,
        target: &Target,
        stage: fn(&Elements) -> Staged,
    ) -> Cookie {
        let most = 1 + origin.bytes() / BYTES_WORTH_A_COMMAND;
        let mut pieces = Vec::new();
        origin.for_each_piece(|piece| pieces.extend((pieces.len() <= most).then_some(piece)));
        if pieces.len().max(target.pieces.len()) > most {
            return self.transfer(window, direction, stage(origin), target);
        }
        let cookie = self.issue_pieces(window, direction, pieces, target);
        self.track(window, target.rank, cookie)
    }

    pub(super) fn transfer(
        &mut self,
        window: &Window,
        direction: Direction,
        memory: Staged,
        target: &Target,
    ) -> Cookie {
        let (regrouped, memory) = target.regroup(direction, memory);
        let target = regrouped.as_ref().unwrap_or(target);
        let cookie = self.issue_pieces(window, direction, vec![memory.buffer()], target);
        self.requests[cookie].memory = Some(memory);
        self.track(window, target.rank, cookie)
    }

    /// Gives the card a command for each run that is whole at both ends.
    fn issue_pieces(
        &mut self,
        window: &Window,
        direction: Direction,
        local: Vec<Buffer>,
        target: &Target,
    ) -> Cookie {
        let status = Some(Status { bytes: target.bytes(), ..Status::EMPTY });
        let request =
            Request { status, ..Request::new(self.call, Envelope::of_comm(&window.comm)) };
        let cookie = self.begin(request, 0);
        let mut remote = target.pieces.iter().cloned();
        let mut there = 0..0;
        let mut left = target.bytes().min(local.iter().map(|here| here.count()).sum());
        for mut here in local {
            while here.count() > 0 {
                if there.is_empty() {
                    let Some(next) = remote.next() else { return cookie };
                    there = next;
                }
                let bytes = here.count().min(there.len());
                let (run, at) = (
                    here.part(0..bytes),
                    window.remote(self.job.placement, target.rank, there.start),
                );
                left -= bytes;
                let is_answered = direction == Direction::Get || left == 0;
                or_abort(match direction {
                    Direction::Put => {
                        self.endpoint.put(at, run.payload(), is_answered.then_some(cookie))
                    }
                    Direction::Get => self.endpoint.get(at, run.span(), cookie),
                });
                self.requests[cookie].parts += usize::from(is_answered);
                (here, there.start) = (here.part(bytes..here.count()), there.start + bytes);
            }
        }
        cookie
    }

    /// Has `flush` wait for the request.
    pub(super) fn track(&mut self, window: &Window, rank: usize, request: Cookie) -> Cookie {
        let idle = || self.complete_at_once(Envelope::of_comm(&window.comm), Status::EMPTY);
        let traffic = *window.traffic.borrow_mut().entry(rank).or_insert_with(idle);
        self.include(traffic, request);
        request
    }
}
