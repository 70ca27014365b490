//! Barrier, reduce and allreduce.

use super::{Collective, powers_of_two};
use crate::buffer::Buffer;
use crate::communicator::Comm;
use crate::datatype::Datatype;
use crate::error::or_abort;
use crate::library::Library;
use crate::op::Op;
use crate::request::{Envelope, Peer, Request};
use matchwire_driver::Reduction;
use matchwire_spec::{Element, Operation};

impl Library {
    /// The library's own barrier. It sends no message, so no card counts it, and no call of the
    /// program gives its operation for its element, so none can be mistaken for it.
    pub fn meet_all(&mut self) {
        let how =
            Reduction { operation: Operation::Xor, element: Element::F64, ..Reduction::default() };
        self.reduce_in_switch(&self.comms.world.clone(), how, Buffer::empty(), Buffer::empty());
    }

    fn reduce_in_switch(&mut self, comm: &Comm, how: Reduction, vector: Buffer, result: Buffer) {
        let reduction = Reduction { members: comm.members(), group: comm.id as u8, ..how };
        let bytes = vector.span().bytes;
        let request = Request::new(self.call, Envelope::in_collective(comm, Peer::Any));
        let cookie = self.begin(Request { reduces: Some((reduction, bytes)), ..request }, bytes);
        or_abort(self.endpoint.reduce(reduction, vector.payload(), result.span().address, cookie));
        self.wait(cookie);
    }
}

impl Collective<'_> {
    pub fn barrier(&mut self) {
        if !self.library.job.host_collectives {
            let (how, empty) = (Reduction::default(), Buffer::empty());
            return self.library.reduce_in_switch(self.comm, how, empty, empty);
        }
        // Dissemination: after each round a rank has heard from twice as many.
        for distance in powers_of_two(self.size) {
            let (from, to) = (self.before(distance), self.after(distance));
            self.round(&[(from, Buffer::empty())], &[(to, Buffer::empty())]);
        }
    }

    /// One of the program's reductions. With no `root` every rank gets the result; a rank that
    /// gets none gives an empty `result`. The two buffers may be the same.
    pub fn reduce(&mut self, op: Op, vector: Buffer, result: Buffer, root: Option<usize>) {
        if self.reduce_uncounted(op, vector, result, root) {
            self.library.totals.reductions_in_network += 1;
        } else {
            self.library.totals.reductions_on_host += 1;
        }
    }

    /// Says whether the switch did it.
    pub(super) fn reduce_uncounted(
        &mut self,
        op: Op,
        vector: Buffer,
        mut result: Buffer,
        root: Option<usize>,
    ) -> bool {
        let offloaded = op.in_switch(vector.datatype, vector.count);
        if let Some((operation, element)) = offloaded.filter(|_| !self.library.job.host_collectives)
        {
            let root = root.map(|root| self.comm.nodes[root]);
            let how = Reduction { root, operation, element, ..Reduction::default() };
            self.library.reduce_in_switch(self.comm, how, vector, result);
            return true;
        }
        let mut partial = Partial::new(op, vector);
        match root {
            Some(root) => self.up_the_tree(&mut partial, root),
            None => self.recursive_doubling(&mut partial),
        }
        if result.count > 0 {
            result.memory_mut().copy_from_slice(&partial.own);
        }
        false
    }

    fn up_the_tree(&mut self, partial: &mut Partial, root: usize) {
        let (parent, children) = self.binomial_tree(root);
        for child in children {
            self.receive(child, Buffer::of_bytes(&mut partial.other));
            partial.absorb();
        }
        if let Some(parent) = parent {
            self.send(parent, Buffer::of_bytes(&mut partial.own));
        }
    }

    /// The ranks beyond a power of two hand their vectors to a partner, who returns the result.
    fn recursive_doubling(&mut self, partial: &mut Partial) {
        let core = 1 << self.size.ilog2();
        let partner = self.rank ^ core;
        if self.rank >= core {
            self.send(partner, Buffer::of_bytes(&mut partial.own));
            return self.receive(partner, Buffer::of_bytes(&mut partial.own));
        }
        if partner < self.size {
            self.receive(partner, Buffer::of_bytes(&mut partial.other));
            partial.absorb();
        }
        for peer in powers_of_two(core).map(|distance| self.comm.rank ^ distance) {
            let Partial { own, other, .. } = partial;
            self.round(&[(peer, Buffer::of_bytes(other))], &[(peer, Buffer::of_bytes(own))]);
            // With the lower rank's vector on the left, both compute the very same thing.
            if peer < self.rank {
                std::mem::swap(own, other);
            }
            partial.absorb();
        }
        if partner < self.size {
            self.send(partner, Buffer::of_bytes(&mut partial.own));
        }
    }
}

/// What this rank has combined so far, and room for another rank's share.
struct Partial {
    op: Op,
    datatype: &'static Datatype,
    own: Vec<u8>,
    other: Vec<u8>,
}

impl Partial {
    fn new(op: Op, vector: Buffer) -> Self {
        let own = vector.payload().bytes.to_vec();
        Self { op, datatype: vector.datatype, other: vec![0; own.len()], own }
    }

    fn absorb(&mut self) {
        self.op.combine(self.datatype, &mut self.own, &self.other);
    }
}
