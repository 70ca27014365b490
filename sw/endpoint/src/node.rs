//! A process's place in its job.

use crate::launcher::{Machine, Post};
use crate::{Endpoint, Error, progress};

/// One of the job's nodes, each with one process and one card.
#[derive(Clone, Copy)]
pub struct Node {
    pub(crate) machine: Machine,
    pub(crate) post: Post,
}

/// Joins the job, runs `body`, and if that succeeds waits for every node to do so too.
///
/// A program that also uses MPI calls this between `MPI_Init` and `MPI_Finalize`. Any other may
/// call it once.
pub fn run<E: From<Error>>(body: impl FnOnce(&Node) -> Result<(), E>) -> Result<(), E> {
    let node = Node::attach()?;
    // After a failure the others may never come, and waiting for them would hide its cause.
    body(&node).inspect_err(|_| progress::settle()).map(|()| node.detach())
}

impl Node {
    pub(crate) fn attach() -> Result<Self, Error> {
        let machine = Machine::find()?;
        let post = Some((machine.services.attach)()).filter(|post| post.size > 0);
        let too_late =
            Error::Misuse("this process has left its job; join it once, and before MPI_Finalize");
        let post = post.ok_or(too_late)?;
        (machine.upkeep.enlist)(progress::serve_for_mpi, progress::settle);
        Ok(Self { machine, post })
    }

    pub(crate) fn detach(&self) {
        progress::settle();
        (self.machine.services.detach)();
    }

    /// This node's number, from 0. It is its rank in `MPI_COMM_WORLD` too.
    pub fn rank(&self) -> u16 {
        self.post.rank
    }

    /// How many nodes the job has.
    pub fn size(&self) -> u16 {
        self.post.size
    }

    /// Waits for every node. It runs no handler of the program's, and does not wait for accesses on their way.
    pub fn barrier(&self) {
        (self.machine.services.barrier)();
    }

    /// Opens endpoint 0, 1 or 2 of the card, with a zeroed segment of this size. This is privileged.
    pub fn open(&self, number: u8, segment_bytes: usize) -> Result<Endpoint, Error> {
        Endpoint::open(self, number, Some(segment_bytes))
    }
}
