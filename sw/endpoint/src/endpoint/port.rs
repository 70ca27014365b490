//! An open endpoint of the card's: commands in, answers out, and its closing.

use super::answers::{ANSWERS, Answers, Pending};
use super::handlers::Attached;
use super::{Counts, Ticket};
use crate::error::{at_most, warn};
use crate::progress;
use crate::progress::Task;
use crate::segment::Memory;
use crate::{Error, Node, Peer};
use matchwire_driver::Sizes;
use matchwire_driver::user::{AccessPayload, Lease, QueueEntry, UserEndpoint, Watch};
use matchwire_runtime::{NetAddress, NodeId, Rank};
use matchwire_spec::{Access, ENDPOINTS, Verb};
use std::cell::RefCell;

/// A task may use it while its owner waits, so nothing is borrowed during a wait.
pub(super) struct Port {
    node: Node,
    number: u8,
    pub card: RefCell<UserEndpoint>,
    pub answers: RefCell<Answers>,
    pub counts: RefCell<Counts>,
    /// By number, the ranks whose endpoint of that number it is connected to. None if it never was.
    far_ends: RefCell<[Option<Vec<bool>>; ENDPOINTS]>,
    pub attached: RefCell<Attached>,
    pub memory: Memory,
}

/// Whether the owner may take the access as a sign that the sender has done with its memory.
fn tells_owner(access: &Access) -> bool {
    match access.verb {
        Verb::Enqueue | Verb::Atomic => true,
        Verb::Read => access.notify && !access.more,
        _ => access.notify,
    }
}

impl Port {
    pub fn new(node: Node, lease: Lease, sizes: Sizes, memory: Memory) -> Self {
        Self {
            node,
            number: lease.number,
            card: UserEndpoint::new(lease, sizes, node.job.costs, node.job.send_path).into(),
            answers: Answers::new(node.size()).into(),
            counts: RefCell::default(),
            far_ends: Default::default(),
            attached: RefCell::default(),
            memory,
        }
    }

    pub fn set_connections(&self, first: Peer, count: u16, open: bool) -> Result<(), Error> {
        at_most("a node", first.node.into(), usize::from(self.node.size()) - 1)?;
        let far = first.access(0)?.endpoint;
        let mut far_ends = self.far_ends.borrow_mut();
        let connected =
            far_ends[usize::from(far)].get_or_insert_with(|| vec![false; self.node.size().into()]);
        connected[first.node.into()..][..count.into()].fill(open);
        let placement = self.node.job.placement;
        let mut nodes = placement.nodes_of(Rank(first.node)..Rank(first.node + count));
        if !open {
            // The card has one connection for all of a node's ranks, and others may still need it.
            let is_needed =
                |node| placement.ranks_on(NodeId(node)).any(|rank| connected[rank.index()]);
            nodes.start.0 += u16::from(is_needed(nodes.start.0));
            nodes.end.0 -= u16::from(!nodes.is_empty() && is_needed(nodes.end.0 - 1));
        }
        self.node.launcher.connect(self.number, nodes, far, open);
        Ok(())
    }

    pub fn issue<T>(
        &self,
        ticket: &Ticket<T>,
        access: Access,
        payload: AccessPayload,
    ) -> Result<(), Error> {
        let node = at_most("a node", access.destination.into(), usize::from(self.node.size()) - 1)?;
        if tells_owner(&access) {
            // The card goes on to the next request while it reads for this one.
            self.await_answers(|answers| answers.reads[node] == 0)?;
        }
        if self.answers.borrow().count() >= ANSWERS / 2 {
            self.await_answers(|answers| answers.count() < ANSWERS / 2)?;
            while self.take_answer()? {}
        }
        let mut launcher = self.node.launcher;
        while let Some(obstacle) = self.obstacle(payload) {
            let what = format_args!("endpoint {}, for room in its command ring", self.number);
            progress::idle(launcher, what, &[obstacle], None);
        }
        let cookie = self.answers.borrow_mut().expect(ticket, &access);
        // Until here its destination has been a rank, as the program gave it.
        let NetAddress(destination) = self.node.job.placement.address_of(Rank(access.destination));
        let access = Access { destination, cookie, confirm: true, ..access };
        self.card.borrow_mut().issue(&mut launcher, access, payload);
        Ok(())
    }

    /// Issues a command that goes no further than the card, and waits for its answer.
    pub fn run(&self, command: Access) -> Result<(), Error> {
        let ticket = self.answers.borrow().ticket::<()>();
        self.issue(&ticket, command, AccessPayload::Inline(&[]))?;
        self.outlast(&ticket.pending())?;
        ticket.outcome().map(drop)
    }

    fn obstacle(&self, payload: AccessPayload) -> Option<Watch> {
        self.card.borrow_mut().obstacle(&mut { self.node.launcher }, payload)
    }

    pub fn watch(&self, queue: u8) -> Option<Watch> {
        self.card.borrow().watch(queue)
    }

    pub fn poll(&self, queue: u8) -> Result<Option<QueueEntry>, Error> {
        self.card
            .borrow_mut()
            .poll(&mut { self.node.launcher }, queue)
            .map_err(|_| Error::BadNotice)
    }

    pub fn take_answer(&self) -> Result<bool, Error> {
        let Some(entry) = self.poll(0)? else { return Ok(false) };
        self.answers.borrow_mut().take(&entry.completion).map(|()| true)
    }

    pub fn outlast(&self, access: &Pending) -> Result<(), Error> {
        self.await_answers(|_| access.is_over())
    }

    pub fn drain(&self) -> Result<(), Error> {
        self.await_answers(|answers| answers.count() == 0)
    }

    fn await_answers(&self, are_enough: impl Fn(&Answers) -> bool) -> Result<(), Error> {
        let _inside = self.node.launcher.enter();
        while !are_enough(&self.answers.borrow()) {
            if !self.take_answer()? {
                let what = format_args!("endpoint {}, for the card's answer", self.number);
                progress::idle(self.node.launcher, what, self.watch(0).as_slice(), None);
            }
        }
        Ok(())
    }

    /// Waits for its accesses, and warns of a refusal that the program has not heard of.
    pub fn finish(&self) -> Result<(), Error> {
        let drained = if self.node.launcher.is_in_job() { self.drain() } else { Ok(()) };
        drained.and_then(|()| self.answers.borrow().hear_any()).inspect_err(|error| {
            let (number, rank) = (self.number, self.node.rank());
            warn(format_args!(
                "endpoint {number} of node {rank} ends, and no wait or flush has heard that {error}"
            ));
        })
    }

    /// Shuts peers out, and waits until the card has finished what it had begun for them. The reply
    /// to a request of our own leaves after all of that.
    fn quiesce(&self) -> Result<(), Error> {
        let used = self.far_ends.borrow().each_ref().map(Option::is_some);
        for (endpoint, _) in (0..).zip(used).filter(|&(_, is_used)| is_used) {
            self.set_connections(Peer { node: 0, endpoint }, self.node.size(), false)?;
        }
        if used.contains(&true) {
            // The connection to itself would let the other ranks of its node in again.
            if self.node.job.placement.ranks_per_node() > 1 {
                self.card.borrow_mut().revoke_all(&mut { self.node.launcher });
            }
            let own = Peer { node: self.node.rank(), endpoint: self.number };
            self.set_connections(own, 1, true)?;
            let ticket = self.answers.borrow().ticket::<()>();
            self.issue(
                &ticket,
                Access { verb: Verb::Read, ..own.access(0)? },
                AccessPayload::Inline(&[]),
            )?;
        }
        self.drain()
    }
}

impl Task for Port {
    fn settle(&self) {
        let _ = self.finish();
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.settle();
        if self.node.launcher.is_in_job() {
            if self.quiesce().is_err() {
                self.memory.keep();
            }
            self.node.launcher.close(self.number);
        }
    }
}
