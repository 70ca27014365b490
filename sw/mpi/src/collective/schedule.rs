//! One rank's part in a collective, as steps that each wait for a count of those before.

use super::nodes::Team;
use crate::buffer::Buffer;
use crate::elements::Staged;
use crate::op::Reducer;
use matchwire_spec::{Element, Operation};

#[derive(Clone, Copy)]
pub enum Step<'s> {
    Send {
        to: usize,
        buffer: Buffer<'s>,
    },
    Receive {
        from: usize,
        buffer: Buffer<'s>,
    },
    /// What a message from this rank to itself would do.
    Copy {
        from: Buffer<'s>,
        into: Buffer<'s>,
    },
    /// `right` becomes the schedule's operation of `left` and `right`.
    Combine {
        left: Buffer<'s>,
        right: Buffer<'s>,
    },
    /// A receive into `left` or `right`, and later their combination. A card with accumulators does
    /// it all in the first, and reads only the other vector.
    ReceiveAddend {
        from: usize,
        buffer: Buffer<'s>,
        left: Buffer<'s>,
        right: Buffer<'s>,
    },
    CombineAddend {
        left: Buffer<'s>,
        right: Buffer<'s>,
    },
    /// A piece of a vector, through the rounds of one of the card's accumulators.
    Accumulate {
        accumulator: u8,
        vector: Buffer<'s>,
        result: Option<Buffer<'s>>,
    },
    /// A piece of a vector, through one of the switches' trees.
    Aggregate {
        tree: u8,
        bytes: usize,
        vector: Option<Buffer<'s>>,
        result: Option<Buffer<'s>>,
    },
    /// Gives up a switch's entry for a tree.
    Release {
        switch: usize,
        tree: u8,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Switches,
    Cards,
    Hosts,
}

/// It owns the copies and the scratch that its steps work on.
pub struct Schedule<'s> {
    /// Steps start in order, each once its threshold of them are complete.
    pub steps: Vec<(usize, Step<'s>)>,
    /// Any rank's card may run its part, so messages go by rendezvous, which needs no host.
    pub offloaded: bool,
    pub reducer: Option<Reducer>,
    pub in_alu: (Operation, Element),
    /// The bytes and root of a reduction in the network, for the report of a deadlock.
    pub summary: Option<(usize, Option<usize>)>,
    /// Who does a reduction that the report counts.
    pub counts_as: Option<Place>,
    /// The places of those whom `send` and `receive` name, if not all.
    pub team: Option<Team>,
    rank: usize,
    staged: Vec<Staged>,
    /// The threshold of the next step.
    gate: usize,
    scratch: Vec<Staged>,
    /// Scratch that no step after the gate uses.
    spare: Vec<Buffer<'s>>,
}

impl<'s> Schedule<'s> {
    /// # Safety
    /// No buffer that it lends, or that is in its steps, may be used once it is gone.
    pub unsafe fn new(rank: usize) -> Self {
        Self {
            steps: Vec::new(),
            offloaded: false,
            reducer: None,
            counts_as: None,
            staged: Vec::new(),
            in_alu: Default::default(),
            summary: None,
            team: None,
            rank,
            gate: 0,
            scratch: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub fn reducer(&self) -> &Reducer {
        self.reducer.as_ref().expect("only a reduction combines")
    }

    pub fn may_reorder(&self) -> bool {
        self.reducer.as_ref().is_none_or(Reducer::commutes)
    }

    /// Keeps the program's data in the form that steps need, until `finish`.
    pub fn stage(&mut self, memory: Staged) -> Buffer<'s> {
        // SAFETY: the schedule keeps the memory, and its maker uses no buffer for longer.
        unsafe { self.staged.push_mut(memory).buffer().unbound() }
    }

    /// Hands over the results, once every step is complete.
    pub fn finish(self) {
        self.staged.into_iter().for_each(|memory| memory.deliver(usize::MAX));
    }

    pub fn push(&mut self, step: Step<'s>) {
        self.steps.push((self.gate, step));
    }

    /// Later steps wait for all so far.
    pub fn then(&mut self) {
        self.at_most_pending(0);
    }

    /// Later steps wait until no more than this many of those so far are pending.
    pub fn at_most_pending(&mut self, steps: usize) {
        self.gate = self.gate.max(self.steps.len().saturating_sub(steps));
    }

    pub fn send(&mut self, to: usize, buffer: Buffer<'s>) {
        self.push(Step::Send { to: self.place(to), buffer });
    }

    pub fn receive(&mut self, from: usize, buffer: Buffer<'s>) {
        self.push(Step::Receive { from: self.place(from), buffer });
    }

    fn place(&self, rank: usize) -> usize {
        self.team.as_ref().map_or(rank, |team| team[rank])
    }

    pub fn copy(&mut self, from: Buffer<'s>, into: Buffer<'s>) {
        if from.address() == into.address() || from.count() == 0 {
            return;
        }
        if self.offloaded {
            self.push(Step::Receive { from: self.rank, buffer: into });
            self.push(Step::Send { to: self.rank, buffer: from });
        } else {
            self.push(Step::Copy { from, into });
        }
    }

    pub fn combine(&mut self, left: Buffer<'s>, right: Buffer<'s>) {
        if left.count() > 0 {
            self.push(Step::Combine { left, right });
        }
    }

    /// A round of its own, for an operation that commutes. What is `arriving` is one of the two
    /// that are combined, and is needed for nothing else.
    pub fn exchange_and_combine(
        &mut self,
        peer: usize,
        [leaving, arriving]: [Buffer<'s>; 2],
        [left, right]: [Buffer<'s>; 2],
    ) {
        self.push(Step::ReceiveAddend { from: self.place(peer), buffer: arriving, left, right });
        self.send(peer, leaving);
        self.then();
        self.push(Step::CombineAddend { left, right });
        self.then();
    }

    /// Combines (0, 1), (2, 3) and so on, and then those, as a switch does. Every part but the
    /// first must be scratch. Returns the one that holds the result.
    pub fn combine_in_pairs(&mut self, mut parts: Vec<Buffer<'s>>) -> Buffer<'s> {
        while parts.len() > 1 {
            for &[left, right] in parts.as_chunks().0 {
                self.combine(left, right);
                if self.scratch.iter().any(|room| room.buffer().address() == left.address()) {
                    self.spare.push(left);
                }
            }
            self.then();
            parts = parts.chunks(2).map(|pair| pair[pair.len() - 1]).collect();
        }
        parts[0]
    }

    /// Room for such a buffer, for as long as the schedule lives.
    pub fn scratch_like(&mut self, buffer: Buffer) -> Buffer<'s> {
        if let Some(spare) = self
            .spare
            .pop_if(|spare| (spare.count(), spare.width()) == (buffer.count(), buffer.width()))
        {
            return spare;
        }
        let room = self.scratch.push_mut(vec![0; buffer.bytes()].into());
        // SAFETY: as in `stage`.
        unsafe { room.buffer().unbound() }.with_width(buffer.width())
    }
}
