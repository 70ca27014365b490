//! Collectives: in the switch where it can do them, and otherwise as rounds of messages.

mod creation;
mod movement;
mod reduction;

use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::error::Result;
use crate::library::{Library, Mode};
use crate::request::{Envelope, Peer, Status};
use matchwire_driver::Receipt;

/// A buffer, and the rank that it goes to or comes from.
type Transfer<'a> = (usize, Buffer<'a>);

/// One rank's part in one collective.
pub struct Collective<'a> {
    library: &'a mut Library,
    comm: &'a Comm,
    rank: usize,
    size: usize,
    /// The first error. The rank still does its part, so that the others do not hang.
    outcome: Result,
}

impl Library {
    pub fn collective(&mut self, comm: &Comm, run: impl FnOnce(&mut Collective)) -> Result {
        let (rank, size) = (comm.rank, comm.size());
        let mut collective = Collective { library: self, comm, rank, size, outcome: Ok(()) };
        run(&mut collective);
        collective.outcome
    }
}

impl Collective<'_> {
    /// Posts the receives, starts the sends, and returns when all are over.
    fn round(&mut self, receives: &[Transfer], sends: &[Transfer]) {
        let mut cookies = Vec::with_capacity(receives.len() + sends.len());
        for (index, &(peer, buffer)) in receives.iter().chain(sends).enumerate() {
            let envelope = Envelope::in_collective(self.comm, Peer::Rank(peer));
            // SAFETY: the request is over before this function returns.
            let buffer = unsafe { buffer.unbound() };
            cookies.push(if index < receives.len() {
                self.library.start_receive(buffer, envelope)
            } else {
                let mode = if receives.is_empty() { self.pace(peer) } else { Mode::Standard };
                self.library.start_send(buffer, envelope, mode)
            });
        }
        self.library.wait_all(&cookies);
        for cookie in cookies {
            let status = self.library.retire(cookie);
            self.note(status);
        }
    }

    /// Ranks that only send could run ahead for ever, and fill the receiver's unexpected queue with
    /// messages that its program cannot ask for sooner. So together they take at most half of it.
    fn pace(&mut self, peer: usize) -> Mode {
        let job = self.library.job;
        let unpaced = &mut self.library.unpaced[usize::from(self.comm.nodes[peer])];
        *unpaced += 1;
        if *unpaced < job.match_entries / (2 * u32::from(job.size)) {
            return Mode::Standard;
        }
        *unpaced = 0;
        Mode::Synchronous
    }

    fn send(&mut self, to: usize, buffer: Buffer) {
        self.round(&[], &[(to, buffer)]);
    }

    fn receive(&mut self, from: usize, buffer: Buffer) {
        self.round(&[(from, buffer)], &[]);
    }

    /// What a message from this rank to itself would do.
    fn copy(&mut self, from: Buffer, mut into: Buffer) {
        let receipt =
            Receipt { source: self.rank as u16, tag: 0, length: from.message_bytes() as u32 };
        self.note(Status::of_message(receipt, into.message_bytes()));
        if from.span().address != into.span().address {
            into.unpack(&from.pack());
        }
    }

    fn note(&mut self, status: Status) {
        if self.outcome.is_ok() {
            self.outcome = status.outcome();
        }
    }

    /// The rank so many places after this one, around the ring of all.
    fn after(&self, distance: usize) -> usize {
        (self.rank + distance) % self.size
    }

    fn before(&self, distance: usize) -> usize {
        (self.rank + self.size - distance) % self.size
    }

    /// This rank's parent and its children, nearest first, in a binomial tree.
    fn binomial_tree(&self, root: usize) -> (Option<usize>, Vec<usize>) {
        let place = self.before(root);
        let to_parent = place & place.wrapping_neg();
        let children = powers_of_two(if place == 0 { self.size } else { to_parent })
            .filter(|distance| place + distance < self.size)
            .map(|distance| self.after(distance));
        ((place != 0).then(|| self.before(to_parent)), children.collect())
    }
}

fn powers_of_two(below: usize) -> impl Iterator<Item = usize> {
    (0..).map(|exponent| 1 << exponent).take_while(move |&power| power < below)
}
