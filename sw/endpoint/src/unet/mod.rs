//! U-Net, after von Eicken, Basu, Buch and Vogels: each endpoint has a communication segment, and
//! queues of sends, receives and free buffers.
//!
//! Endpoints 0 and 1 are the card's. Any further ones are emulated, and share the card's endpoint 2.
//! A message that finds no room is dropped, as in U-Net.
//!
//! ```no_run
//! # use matchwire_endpoint::{Error, Node};
//! use matchwire_endpoint::unet::{Address, Content, UNet};
//! # fn exchange(node: &Node) -> Result<(), Error> {
//! let mut endpoint = UNet::new(node).open(5, 8192)?;
//! let channel = endpoint.connect(Address { node: 1 - node.rank(), endpoint: 5 })?;
//! endpoint.give_buffer(0)?;
//! node.barrier();
//! endpoint.send(channel, 4096..5000)?;
//! assert_eq!(endpoint.receive()?.content, Content::Buffer(0..904));
//! # Ok(()) }
//! ```

mod drops;
mod emulation;

use crate::error::at_most;
use crate::segment::Memory;
use crate::{
    Arrival, Counts, Data, Delivery, Endpoint, Error, Node, NoticeKind, Peer, Place, Rights,
    Segment, progress,
};
use drops::Drops;
use emulation::{Envelope, Kernel, enqueue_now, in_parts};
use matchwire_driver::Bus;
use matchwire_runtime::Launcher;
use matchwire_runtime::abi::Charge;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

const RECEIVES: u8 = 1;
/// Descriptors that a receive queue holds.
const CAPACITY: usize = 768;
const KEY: u32 = 0x55_4e45;
/// The card's endpoint for all that are emulated, and the first of those.
const SHARED: u8 = 2;
/// A card knows all emulated endpoints of a node as one. So an endpoint on a card shows in this slot
/// a byte for each `Address`, which says whether it has a channel, and a kernel looks before it writes.
const CHANNELS: u8 = 1;

/// A U-Net endpoint of some node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[repr(C)]
pub struct Address {
    pub node: u16,
    pub endpoint: u8,
}

impl Address {
    fn on_card(self) -> Peer {
        Peer { node: self.node, endpoint: self.endpoint.min(SHARED) }
    }

    fn place_in_channels(self) -> usize {
        usize::from(self.node) << 8 | usize::from(self.endpoint)
    }
}

/// An open channel, which is known by its far end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel(pub(crate) Address);

/// Where a message's bytes are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// In the descriptor itself, as there are at most 32.
    Small(Vec<u8>),
    /// In a free buffer, which is the user's again.
    Buffer(Range<usize>),
    /// Where the sender put them, by direct access.
    Deposited(Range<usize>),
}

/// An entry of the receive queue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Descriptor {
    pub channel: Channel,
    pub content: Content,
}

/// A node's U-Net: the service that opens endpoints.
pub struct UNet {
    node: Node,
    delivery: Delivery,
    /// Once an emulated endpoint is open.
    kernel: Rc<RefCell<Option<Kernel>>>,
}

impl UNet {
    /// A node needs one.
    pub fn new(node: &Node) -> Self {
        let kernel = Rc::new(RefCell::new(None::<Kernel>));
        progress::register(&kernel);
        Self { node: *node, delivery: Delivery::Polled, kernel }
    }

    /// Chooses how its endpoints wait: by polling, as they otherwise do, or asleep until an interrupt.
    pub fn delivering(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// Opens the endpoint of this number, with a segment of less than 4 GiB. This is privileged.
    pub fn open(&self, number: u8, segment_bytes: usize) -> Result<UNetEndpoint, Error> {
        let (size, launcher) =
            (at_most("a segment's size", segment_bytes, u32::MAX as usize)?, self.node.launcher);
        let mut memory = None;
        let (own, segment, shown) = if number < SHARED {
            let mut endpoint = self.node.open(number, size)?;
            endpoint.open_queue(RECEIVES, CAPACITY, self.delivery)?;
            let shown = endpoint.publish(CHANNELS, usize::from(self.node.size()) << 8, KEY)?;
            let segment = endpoint.segment();
            (Some(endpoint), segment, Some(shown))
        } else {
            let memory = memory.insert(Memory::new(launcher, 0, size)?);
            let (segment, mut kernel) =
                (memory.segment(memory.start, size), self.kernel.borrow_mut());
            let kernel = match &mut *kernel {
                Some(kernel) => kernel,
                none => none.insert(Kernel::new(&self.node, self.delivery)?),
            };
            kernel.open(number, segment).map(|()| (None, segment, None))?
        };
        Ok(UNetEndpoint {
            number,
            segment,
            launcher,
            own,
            kernel: self.kernel.clone(),
            channels: Vec::new(),
            shown,
            drops: Drops::new(&self.node, number),
            _memory: memory,
        })
    }
}

/// An endpoint, on the card or emulated. Emulation makes progress whenever this node waits or
/// polls, here or in MPI. It copies every message. What it drops is counted at the receiver alone,
/// which warns of it unless [`counts`](Self::counts) has told.
pub struct UNetEndpoint {
    number: u8,
    segment: Segment,
    launcher: Launcher,
    own: Option<Endpoint>,
    kernel: Rc<RefCell<Option<Kernel>>>,
    /// The card knows all emulated endpoints of a node as one, so these tell them apart.
    channels: Vec<Channel>,
    /// The same, as the slot `CHANNELS` has them.
    shown: Option<Segment>,
    /// Messages that the card let in, but that came by no channel.
    drops: Drops,
    /// The segment, if it is emulated.
    _memory: Option<Memory>,
}

impl UNetEndpoint {
    /// Its communication segment.
    pub fn segment(&self) -> Segment {
        self.segment
    }

    /// As the card's; those that are emulated share all but `refused`.
    pub fn counts(&mut self) -> Counts {
        let counts = self.either(Endpoint::counts, |kernel, number| kernel.counts(number));
        Counts { refused: counts.refused + self.drops.count(), ..counts }
    }

    /// Opens this end of a channel. This is privileged, and no message needs it again.
    pub fn connect(&mut self, far: Address) -> Result<Channel, Error> {
        self.either(
            |own| own.connect(far.on_card()),
            |kernel, number| kernel.connect(number, far),
        )?;
        self.channels.push(Channel(far));
        self.shown.inspect(|shown| shown.set(far.place_in_channels(), 1_u8));
        Ok(Channel(far))
    }

    /// Closes this end of a channel. This is privileged.
    pub fn disconnect(&mut self, channel: Channel) -> Result<(), Error> {
        self.envelope(channel)?;
        self.channels.retain(|open| *open != channel);
        self.shown.inspect(|shown| shown.set(channel.0.place_in_channels(), 0_u8));
        let peer = channel.0.on_card();
        let is_last = self.channels.iter().all(|open| open.0.on_card() != peer);
        self.either(
            |own| if is_last { own.disconnect(peer) } else { Ok(()) },
            |kernel, number| kernel.disconnect(number, channel),
        )
    }

    /// Adds [`MESSAGE_BYTES`](crate::MESSAGE_BYTES) of the segment to the free queue. The card's
    /// holds [16](Endpoint::slots); `flush` tells if one was too many.
    pub fn give_buffer(&mut self, offset: usize) -> Result<(), Error> {
        self.either(
            |own| own.give_buffer(offset).map(drop),
            |kernel, number| kernel.give_buffer(number, offset),
        )
    }

    /// Lets the far ends of its channels [`deposit`](Self::deposit) anywhere in the segment.
    pub fn allow_direct_access(&mut self) -> Result<(), Error> {
        let whole = 0..self.segment.size();
        self.either(|own| own.expose(0, whole, KEY, Rights::Write), Kernel::allow_direct_access)
    }

    /// Base level: sends a message of one packet at most.
    pub fn send<'a>(&mut self, channel: Channel, data: impl Into<Data<'a>>) -> Result<(), Error> {
        let (envelope, data) = (self.envelope(channel)?, data.into());
        let (peer, copy) = (channel.0.on_card(), data.clone());
        self.either(
            |own| own.enqueue(peer, RECEIVES, envelope.value(), data).map(drop),
            |kernel, number| kernel.send(number, peer, envelope, copy),
        )
    }

    /// Direct access: puts a message of any length at an offset in the far end's segment. Between
    /// the card's endpoints no host copies it. An emulated far end takes it as messages, so past
    /// 16 of those (4 in `ecp5`) this call waits while that node computes.
    pub fn deposit<'a>(
        &mut self,
        channel: Channel,
        offset: usize,
        data: impl Into<Data<'a>>,
    ) -> Result<(), Error> {
        let (envelope, data, peer) = (self.envelope(channel)?, data.into(), channel.0.on_card());
        at_most("the end of a deposit", offset.saturating_add(data.len()), u32::MAX as usize)?;
        let Some(own) = &mut self.own else {
            return self.either(
                |_| Ok(()),
                |kernel, number| kernel.deposit(number, peer, envelope, offset, data),
            );
        };
        if peer.endpoint != SHARED {
            return own.write(direct(peer, self.number, offset), data).map(drop);
        }
        in_parts(self.launcher, envelope, offset, data, |value, part| {
            enqueue_now(own, peer, value, part)
        })
    }

    /// Waits until all that was sent has left the segment. Fails if a card dropped any of it.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.either(Endpoint::flush, |kernel, _| kernel.endpoint.flush())
    }

    /// The next descriptor, if there is one by now.
    pub fn poll(&mut self) -> Result<Option<Descriptor>, Error> {
        let mut kernel = self.kernel.borrow_mut();
        kernel.as_mut().map_or(Ok(()), Kernel::sort_arrivals)?;
        let Some(own) = &mut self.own else {
            return Ok(kernel.as_mut().and_then(|kernel| kernel.take(self.number)));
        };
        while let Some(arrival) = own.poll(RECEIVES)? {
            let descriptor = describe(&arrival);
            match descriptor.content {
                _ if self.channels.contains(&descriptor.channel) => return Ok(Some(descriptor)),
                Content::Buffer(buffer) => drop(own.give_buffer(buffer.start)?),
                _ => {}
            }
            self.drops.add();
        }
        Ok(None)
    }

    /// Waits until there is one.
    pub fn receive(&mut self) -> Result<Descriptor, Error> {
        loop {
            if let Some(descriptor) = self.poll()? {
                return Ok(descriptor);
            }
            let kernel = self.kernel.borrow();
            let endpoints = self.own.iter().chain(kernel.as_ref().map(|kernel| &kernel.endpoint));
            let (mut watches, mut interrupts) = (Vec::new(), false);
            for endpoint in endpoints {
                watches.push(endpoint.watch(RECEIVES)?);
                interrupts |= endpoint.interrupts(RECEIVES)?;
            }
            let what = format_args!("U-Net endpoint {}, for a message", self.number);
            progress::idle(self.launcher, what, &watches, None);
            let mut launcher = self.launcher;
            interrupts &= watches.iter().any(|&(at, seen)| launcher.poll(at) != seen);
            // These are never coalesced, so an interrupt comes with the message.
            self.launcher.charge(Charge::Interrupt, interrupts.into());
        }
    }

    fn envelope(&self, channel: Channel) -> Result<Envelope, Error> {
        if !self.channels.contains(&channel) {
            return Err(Error::Refused(crate::Refusal::ClosedChannel));
        }
        Ok(Envelope { to: channel.0.endpoint, from: self.number, part: None })
    }

    fn either<T>(
        &mut self,
        on_card: impl FnOnce(&mut Endpoint) -> T,
        emulated: impl FnOnce(&mut Kernel, u8) -> T,
    ) -> T {
        match &mut self.own {
            Some(own) => on_card(own),
            None => emulated(
                self.kernel.borrow_mut().as_mut().expect("opening it started one"),
                self.number,
            ),
        }
    }
}

impl Drop for UNetEndpoint {
    fn drop(&mut self) {
        self.either(|_| (), Kernel::close);
    }
}

/// The channel that an arrival came by. Only a kernel is believed about its own endpoints.
fn channel(from: Peer, claimed: u8) -> Channel {
    let endpoint = if from.endpoint == SHARED { claimed.max(SHARED) } else { from.endpoint };
    Channel(Address { node: from.node, endpoint })
}

fn describe(arrival: &Arrival) -> Descriptor {
    let range = arrival.range.clone();
    let (from, content) = match arrival.short_message() {
        _ if arrival.kind == NoticeKind::Written => {
            (arrival.value as u8, Content::Deposited(range))
        }
        Some(bytes) => (Envelope::of(arrival.value).from, Content::Small(bytes.into())),
        None => (Envelope::of(arrival.value).from, Content::Buffer(range)),
    };
    Descriptor { channel: channel(arrival.from, from), content }
}

/// Where a deposit goes, at an endpoint of the card's. Its tag is its sender's number.
fn direct(peer: Peer, from: u8, offset: usize) -> Place {
    Place::new(peer, 0, KEY, offset).notify(RECEIVES).tagged(from.into())
}
