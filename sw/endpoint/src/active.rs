//! Active Messages, after von Eicken, Culler, Goldstein and Schauser: a message names the handler
//! that takes it in.
//!
//! A request's handler may return one reply, and a reply's none. Neither can send or wait in any
//! other way. Each request holds one of eight credits for its node until a reply returns it, an
//! empty one if need be, and a node runs handlers while it waits for credit. So no queue overflows
//! and no flood deadlocks.
//!
//! ```no_run
//! # use matchwire_endpoint::{Error, Node};
//! use matchwire_endpoint::active::ActiveMessages;
//! # fn ask(node: &Node) -> Result<(), Error> {
//! let mut port = ActiveMessages::new(node.open(0, 0)?, 0_u64)?;
//! let note = port.on_reply(|answer, message| *answer = message.arguments[0]);
//! let double = port.on_request(move |_, message| Some(note.with([2 * message.arguments[0]])));
//! port.request(1 - node.rank(), double.with([21]))?;
//! port.barrier()?;
//! assert_eq!(port.state, 42);
//! # Ok(()) }
//! ```

use crate::error::at_most;
use crate::{Data, Endpoint, Error, Place, Refusal, Segment, Ticket};
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

const KEY: u32 = 0x41_4d53;
const MESSAGES: u8 = 1;
const CREDITS: u8 = 8;

// A message's `value` is one of these, and in its upper half the handler or the barrier's round.
const REQUEST: u64 = 0;
const REPLY: u64 = 1;
const EMPTY_REPLY: u64 = 2;
const ARRIVED: u64 = 3;

/// Marks what belongs to a request.
#[derive(Clone, Copy, Debug)]
pub enum Request {}
/// Marks what belongs to a reply.
#[derive(Clone, Copy, Debug)]
pub enum Reply {}

/// A handler's name. It is the same on every node that has added the same handlers in one order.
#[derive(Clone, Copy, Debug)]
pub struct Handler<Kind>(u32, PhantomData<Kind>);

/// A handler and its arguments.
#[derive(Clone, Copy, Debug)]
pub struct Call<Kind>(Handler<Kind>, [u64; 4]);

impl<Kind> Handler<Kind> {
    /// With up to four arguments. The others are zero.
    pub fn with<const N: usize>(self, arguments: [u64; N]) -> Call<Kind> {
        const { assert!(N <= 4, "a handler has four arguments at most") };
        Call(self, std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0)))
    }
}

/// What a handler is given.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Message {
    pub node: u16,
    pub arguments: [u64; 4],
    /// This node's, where a bulk store has put its bytes.
    pub segment: Segment,
}

type Function<State, Output> = Box<dyn FnMut(&mut State, Message) -> Output>;

/// An endpoint, its handlers, and the `State` that they work on. Handlers run only inside its calls.
pub struct ActiveMessages<State> {
    /// What handlers are given.
    pub state: State,
    endpoint: Endpoint,
    requests: Vec<Function<State, Option<Call<Reply>>>>,
    replies: Vec<Function<State, ()>>,
    /// By node, requests that have had no reply.
    unanswered: Vec<u8>,
    /// By round of the barrier, arrivals that it has not used.
    arrived: [u32; 16],
}

impl<State> ActiveMessages<State> {
    /// Every node calls it at once, with an endpoint of the same number and size.
    pub fn new(mut endpoint: Endpoint, state: State) -> Result<Self, Error> {
        let nodes = usize::from(endpoint.node().size());
        endpoint.open_as_chosen(MESSAGES, 2 * usize::from(CREDITS) * nodes + 32)?;
        endpoint.share_alike(KEY)?;
        let (requests, replies, unanswered) = (Vec::new(), Vec::new(), vec![0; nodes]);
        Ok(Self { state, endpoint, requests, replies, unanswered, arrived: [0; 16] })
    }

    /// For its segment and its tickets.
    pub fn endpoint(&mut self) -> &mut Endpoint {
        &mut self.endpoint
    }

    /// Adds a handler for requests. Add them all before the first other call.
    pub fn on_request(
        &mut self,
        handler: impl FnMut(&mut State, Message) -> Option<Call<Reply>> + 'static,
    ) -> Handler<Request> {
        self.requests.push(Box::new(handler));
        Handler(self.requests.len() as u32 - 1, PhantomData)
    }

    /// Adds a handler for replies.
    pub fn on_reply(
        &mut self,
        handler: impl FnMut(&mut State, Message) + 'static,
    ) -> Handler<Reply> {
        self.replies.push(Box::new(handler));
        Handler(self.replies.len() as u32 - 1, PhantomData)
    }

    /// Has a node run a handler.
    pub fn request(
        &mut self,
        node: u16,
        Call(handler, arguments): Call<Request>,
    ) -> Result<(), Error> {
        let index = at_most("a node", node.into(), self.unanswered.len() - 1)?;
        while self.unanswered[index] == CREDITS {
            self.serve()?;
        }
        self.unanswered[index] += 1;
        self.send(node, REQUEST, handler.0, &arguments)
    }

    /// Stores `data` at an offset in a node's segment, and then has it run a handler.
    pub fn store<'a>(
        &mut self,
        node: u16,
        offset: usize,
        data: impl Into<Data<'a>>,
        then: Call<Request>,
    ) -> Result<(), Error> {
        let (data, segment) = (data.into(), self.endpoint.segment());
        // The handler must not run if the card would refuse the bytes.
        if !segment.holds(&(offset..offset.saturating_add(data.len())))
            || matches!(&data, Data::Segment(source) if !segment.holds(source))
        {
            return Err(Error::Refused(Refusal::OutOfBounds));
        }
        self.endpoint.write(Place::new(self.endpoint.peer(node), 0, KEY, offset), data)?;
        self.request(node, then)
    }

    /// Fetches from an offset in a node's segment. The cards do that alone, so it runs no handler.
    pub fn get(&mut self, node: u16, offset: usize, into: Range<usize>) -> Result<Ticket, Error> {
        self.endpoint.read(Place::new(self.endpoint.peer(node), 0, KEY, offset), into)
    }

    /// Runs the handlers of all that has come.
    pub fn poll(&mut self) -> Result<(), Error> {
        while let Some(arrival) = self.endpoint.poll(MESSAGES)? {
            self.handle(&arrival)?;
        }
        Ok(())
    }

    /// Stands for computing that takes `span`. If the endpoint was [made](Endpoint::delivering) to
    /// interrupt, handlers run meanwhile.
    pub fn compute(&mut self, mut span: Duration) -> Result<(), Error> {
        while !span.is_zero() {
            if self.endpoint.work_until_interrupt(&mut span) {
                self.poll()?;
            }
        }
        Ok(())
    }

    /// Runs handlers until the state is as wanted.
    pub fn serve_until(&mut self, mut is_done: impl FnMut(&State) -> bool) -> Result<(), Error> {
        while !is_done(&self.state) {
            self.serve()?;
        }
        Ok(())
    }

    /// Runs handlers until every node has called it, and every request before that has been handled.
    pub fn barrier(&mut self) -> Result<(), Error> {
        self.endpoint.flush()?;
        while self.unanswered.iter().any(|&count| count > 0) {
            self.serve()?;
        }
        let (rank, size) = (self.endpoint.node().rank(), self.endpoint.node().size());
        for round in 0..size.next_power_of_two().ilog2() {
            self.send((rank + (1 << round)) % size, ARRIVED, round, &[])?;
            while self.arrived[round as usize] == 0 {
                self.serve()?;
            }
            self.arrived[round as usize] -= 1;
        }
        Ok(())
    }

    fn send(&mut self, node: u16, kind: u64, number: u32, arguments: &[u64]) -> Result<(), Error> {
        let (value, bytes) =
            (u64::from(number) << 32 | kind, bytemuck::cast_slice::<_, u8>(arguments));
        self.endpoint.enqueue(self.endpoint.peer(node), MESSAGES, value, bytes).map(drop)
    }

    fn serve(&mut self) -> Result<(), Error> {
        let arrival = self.endpoint.next_arrival(MESSAGES)?;
        self.handle(&arrival)
    }

    fn handle(&mut self, arrival: &crate::Arrival) -> Result<(), Error> {
        const UNKNOWN: Error = Error::Misuse(
            "a message names a handler that this node lacks; add the same ones on all",
        );
        let (kind, number) = (arrival.value as u32 as u64, (arrival.value >> 32) as usize);
        let (node, arguments) = (arrival.from.node, bytemuck::cast(arrival.short_message));
        let message = Message { node, arguments, segment: self.endpoint.segment() };
        match kind {
            REQUEST => {
                match self.requests.get_mut(number).ok_or(UNKNOWN)?(&mut self.state, message) {
                    Some(Call(handler, arguments)) => {
                        self.send(node, REPLY, handler.0, &arguments)?
                    }
                    None => self.send(node, EMPTY_REPLY, 0, &[])?,
                }
            }
            ARRIVED => *self.arrived.get_mut(number).ok_or(UNKNOWN)? += 1,
            _ => {
                let unanswered = &mut self.unanswered[usize::from(node)];
                *unanswered = unanswered.saturating_sub(1);
                if kind == REPLY {
                    self.replies.get_mut(number).ok_or(UNKNOWN)?(&mut self.state, message);
                }
            }
        }
        Ok(())
    }
}
