//! Each interface, as a way to get a message to the other of two nodes.

use clap::ValueEnum;
use matchwire_endpoint::active::{ActiveMessages, Handler, Request};
use matchwire_endpoint::alewife::{Alewife, Descriptor};
use matchwire_endpoint::ip::smoltcp::iface::SocketHandle;
use matchwire_endpoint::ip::smoltcp::socket::{tcp, udp};
use matchwire_endpoint::ip::{self, Stack};
use matchwire_endpoint::remote_write::RemoteWrite;
use matchwire_endpoint::unet::{self, Content, UNet, UNetEndpoint};
use matchwire_endpoint::{
    Delivery, Endpoint, MESSAGE_BYTES, Node, Place, Rights, Ticket, Update, hamlyn,
};
use std::ops::Range;
use std::slice::from_ref;
use std::time::Instant;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

// A segment has the bytes to send, and then the place where messages land.
const LANDING: usize = 1 << 16;
const SEGMENT_BYTES: usize = 3 * LANDING;
const KEY: u32 = 1;
const QUEUE: u8 = 1;
const PORT: u16 = 7;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Interface {
    UNet,
    UNetDirect,
    UNetEmulated,
    RemoteWrite,
    RemoteMemory,
    RemoteRead,
    RemoteAtomic,
    RemoteQueues,
    Hamlyn,
    HybridDeposit,
    Alewife,
    ActiveMessages,
    Udp,
    Tcp,
}

pub trait Line {
    fn send(&mut self, bytes: usize) -> Outcome;
    fn receive(&mut self, bytes: usize) -> Outcome;
    fn copied_bytes(&mut self) -> u64;

    /// Messages that may be on their way at once, if the receiver has room for only a few.
    fn window(&mut self) -> Option<usize> {
        None
    }

    fn round_trip(&mut self, bytes: usize) -> Outcome {
        self.send(bytes).and_then(|()| self.receive(bytes))
    }

    /// The far half of a round trip.
    fn echo(&mut self, bytes: usize) -> Outcome {
        self.receive(bytes).and_then(|()| self.send(bytes))
    }

    /// If not, `receive` waits for the card's answer to the oldest `send`, and rank 0 does nothing.
    fn is_two_sided(&self) -> bool {
        true
    }

    fn stream_alone(&mut self, bytes: usize, count: usize) -> Outcome<f64> {
        let mut start = Instant::now();
        // Keeps so many on their way, and times the answers.
        let ahead = 32.min(count / 2);
        (0..ahead).try_for_each(|_| self.send(bytes))?;
        for answered in 0..count {
            self.receive(bytes)?;
            if answered == 0 {
                start = Instant::now();
            }
            if answered + ahead < count {
                self.send(bytes)?;
            }
        }
        Ok(start.elapsed().as_nanos() as f64 / (count - 1) as f64)
    }

    /// Fails if anything was refused.
    fn finish(&mut self) -> Outcome;
}

impl Interface {
    pub fn most_bytes(self) -> usize {
        match self {
            Self::RemoteAtomic => 8,
            Self::Udp => MESSAGE_BYTES - 28,
            Self::UNet | Self::UNetEmulated | Self::RemoteQueues | Self::HybridDeposit => {
                MESSAGE_BYTES
            }
            _ => LANDING,
        }
    }

    pub fn open(self, node: &Node) -> Outcome<Box<dyn Line>> {
        let (other, endpoint) = (1 - node.rank(), || node.open(0, SEGMENT_BYTES));
        let line: Box<dyn Line> = match self {
            Self::UNet | Self::UNetDirect | Self::UNetEmulated => {
                Box::new(OnUNet::new(self, node)?)
            }
            Self::RemoteWrite => Box::new((RemoteWrite::new(endpoint()?)?, other)),
            Self::Alewife => Box::new((Alewife::new(endpoint()?)?, other)),
            Self::ActiveMessages => Box::new(Active::new(endpoint()?)?),
            Self::Udp | Self::Tcp => Box::new(OnIp::new(self, node)?),
            _ => Box::new(Bare::new(self, endpoint()?)?),
        };
        node.barrier();
        Ok(line)
    }
}

/// The interfaces that are the primitives themselves, or nearly.
struct Bare {
    interface: Interface,
    endpoint: Endpoint,
    place: Place,
    sent: u64,
    received: u64,
    seen: u64,
    reads: std::collections::VecDeque<Ticket>,
    atomics: std::collections::VecDeque<Ticket<u64>>,
}

const HAMLYN: hamlyn::Slot =
    hamlyn::Slot { number: 1, key: KEY, queue: QUEUE, start: LANDING, area_bytes: LANDING };

impl Bare {
    fn new(interface: Interface, mut endpoint: Endpoint) -> Outcome<Self> {
        let other = endpoint.peer(1 - endpoint.node().rank());
        endpoint.connect(other)?;
        endpoint.open_queue(QUEUE, 768, Delivery::Polled)?;
        endpoint.expose(0, LANDING..SEGMENT_BYTES, KEY, Rights::ReadWrite)?;
        HAMLYN.open(&mut endpoint)?;
        endpoint.segment().write(LANDING, &(1..=LANDING as u64 / 8).collect::<Vec<_>>());
        for buffer in 0..endpoint.slots() {
            endpoint.give_buffer(LANDING + buffer * MESSAGE_BYTES)?;
        }
        let (place, (reads, atomics)) = (Place::new(other, 0, KEY, 0), Default::default());
        Ok(Self { interface, endpoint, place, sent: 0, received: 0, seen: 0, reads, atomics })
    }
}

impl Line for Bare {
    fn send(&mut self, bytes: usize) -> Outcome {
        let (endpoint, place) = (&mut self.endpoint, self.place);
        let other = endpoint.peer(1 - endpoint.node().rank());
        self.sent += 1;
        match self.interface {
            // The receiver polls the word where every message ends, which has its number.
            Interface::RemoteMemory => {
                let end = LANDING + 8 * self.sent as usize % LANDING;
                endpoint.write(place.at(2 * LANDING - bytes), end - bytes..end)?;
            }
            Interface::RemoteRead => self.reads.push_back(endpoint.read(place, 0..bytes)?),
            Interface::RemoteAtomic => {
                self.atomics.push_back(endpoint.atomic(place, Update::Add(1))?)
            }
            Interface::RemoteQueues => drop(endpoint.enqueue(other, QUEUE, 0, 0..bytes)?),
            Interface::HybridDeposit => {
                drop(endpoint.write(place.deposit(0, 64).notify(QUEUE), 0..bytes)?)
            }
            _ => {
                let entry = self.sent as u8 % 8;
                HAMLYN.send(
                    endpoint,
                    other,
                    &hamlyn::Message { entry, offset: 0, source: 0..bytes, metadata: [0; 6] },
                )?;
            }
        }
        Ok(())
    }

    fn receive(&mut self, _: usize) -> Outcome {
        let endpoint = &mut self.endpoint;
        match self.interface {
            Interface::RemoteMemory => {
                self.received += 1;
                while self.seen < self.received {
                    self.seen = endpoint.await_change(3 * LANDING - 8, self.seen);
                }
            }
            Interface::RemoteRead => endpoint.wait(self.reads.pop_front().ok_or("no read")?)?,
            Interface::RemoteAtomic => {
                endpoint.wait(self.atomics.pop_front().ok_or("no atomic")?)?;
            }
            Interface::Hamlyn => drop(HAMLYN.receive(endpoint)?),
            _ => {
                let arrival = endpoint.receive(QUEUE)?;
                if self.interface == Interface::RemoteQueues && arrival.short_message().is_none() {
                    endpoint.give_buffer(arrival.range.start)?;
                }
            }
        }
        Ok(())
    }

    fn window(&mut self) -> Option<usize> {
        match self.interface {
            Interface::RemoteQueues => Some(self.endpoint.slots()),
            Interface::Hamlyn => Some(8),
            _ => None,
        }
    }

    fn is_two_sided(&self) -> bool {
        !matches!(self.interface, Interface::RemoteRead | Interface::RemoteAtomic)
    }

    fn copied_bytes(&mut self) -> u64 {
        self.endpoint.counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.endpoint.flush()?)
    }
}

struct OnUNet {
    endpoint: UNetEndpoint,
    channel: unet::Channel,
    window: Option<usize>,
}

impl OnUNet {
    fn new(interface: Interface, node: &Node) -> Outcome<Self> {
        let buffers = node.open(1, 0)?.slots();
        let number = if interface == Interface::UNetEmulated { 2 } else { 0 };
        let mut endpoint = UNet::new(node).open(number, SEGMENT_BYTES)?;
        let channel =
            endpoint.connect(unet::Address { node: 1 - node.rank(), endpoint: number })?;
        (0..buffers)
            .try_for_each(|buffer| endpoint.give_buffer(LANDING + buffer * MESSAGE_BYTES))?;
        endpoint.allow_direct_access()?;
        Ok(Self {
            endpoint,
            channel,
            window: (interface != Interface::UNetDirect).then_some(buffers),
        })
    }
}

impl Line for OnUNet {
    fn send(&mut self, bytes: usize) -> Outcome {
        Ok(match self.window {
            Some(_) => self.endpoint.send(self.channel, 0..bytes),
            None => self.endpoint.deposit(self.channel, LANDING, 0..bytes),
        }?)
    }

    fn receive(&mut self, _: usize) -> Outcome {
        if let Content::Buffer(Range { start, .. }) = self.endpoint.receive()?.content {
            self.endpoint.give_buffer(start)?;
        }
        Ok(())
    }

    fn window(&mut self) -> Option<usize> {
        self.window
    }

    fn copied_bytes(&mut self) -> u64 {
        self.endpoint.counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.endpoint.flush()?)
    }
}

impl Line for (RemoteWrite, u16) {
    fn send(&mut self, bytes: usize) -> Outcome {
        match bytes {
            8 => self.0.short(self.1, 0),
            _ => self.0.normal(
                self.1,
                from_ref(&(0..bytes)),
                from_ref(&(LANDING..LANDING + bytes)),
                0,
            ),
        }?;
        Ok(())
    }

    fn receive(&mut self, _: usize) -> Outcome {
        Ok(self.0.event().map(drop)?)
    }

    fn copied_bytes(&mut self) -> u64 {
        self.0.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.0.endpoint().flush()?)
    }
}

impl Line for (Alewife, u16) {
    fn send(&mut self, bytes: usize) -> Outcome {
        let block = 0..bytes;
        let blocks = if bytes > 8 { from_ref(&block) } else { &[] };
        Ok(self.0.launch(self.1, &Descriptor { operands: &[0], blocks })?)
    }

    fn receive(&mut self, _: usize) -> Outcome {
        let head = self.0.head()?;
        Ok(self.0.store_back(head, LANDING)?)
    }

    fn copied_bytes(&mut self) -> u64 {
        self.0.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.0.await_decisions()?)
    }
}

/// A short round trip is a request and its reply. Any other message is a request, or a bulk store.
struct Active {
    /// Its state is the handlers that have run.
    port: ActiveMessages<u64>,
    note: Handler<Request>,
    echo: Handler<Request>,
    awaited: u64,
    other: u16,
}

impl Active {
    fn new(endpoint: Endpoint) -> Outcome<Self> {
        let other = 1 - endpoint.node().rank();
        let mut port = ActiveMessages::new(endpoint, 0)?;
        let answered = port.on_reply(|handled, _| *handled += 1);
        let echo = port.on_request(move |handled, _| {
            *handled += 1;
            Some(answered.with([0]))
        });
        let note = port.on_request(|handled, _| {
            *handled += 1;
            None
        });
        Ok(Self { port, note, echo, awaited: 0, other })
    }
}

impl Line for Active {
    fn send(&mut self, bytes: usize) -> Outcome {
        Ok(match bytes {
            8 => self.port.request(self.other, self.note.with([0])),
            _ => self.port.store(self.other, LANDING, 0..bytes, self.note.with([])),
        }?)
    }

    fn receive(&mut self, _: usize) -> Outcome {
        self.awaited += 1;
        Ok(self.port.serve_until(|&handled| handled >= self.awaited)?)
    }

    fn round_trip(&mut self, bytes: usize) -> Outcome {
        if bytes == 8 {
            self.port.request(self.other, self.echo.with([0]))?
        } else {
            self.send(bytes)?
        }
        self.receive(bytes)
    }

    fn echo(&mut self, bytes: usize) -> Outcome {
        self.receive(bytes)?;
        if bytes == 8 { Ok(()) } else { self.send(bytes) }
    }

    fn copied_bytes(&mut self) -> u64 {
        self.port.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.port.barrier()?)
    }
}

struct OnIp {
    stack: Stack,
    socket: SocketHandle,
    is_tcp: bool,
    other: u16,
}

impl OnIp {
    fn new(interface: Interface, node: &Node) -> Outcome<Self> {
        let (mut stack, other, is_tcp) =
            (Stack::new(node, 0)?, 1 - node.rank(), interface == Interface::Tcp);
        let socket = if is_tcp {
            let buffer = || tcp::SocketBuffer::new(vec![0; u16::MAX.into()]);
            let mut socket = tcp::Socket::new(buffer(), buffer());
            socket.set_nagle_enabled(false);
            socket.set_ack_delay(None);
            match other {
                0 => socket.listen(PORT)?,
                _ => socket.connect(stack.interface.context(), (ip::address(other), PORT), PORT)?,
            }
            let socket = stack.sockets.add(socket);
            stack.poll_until(|sockets| sockets.get::<tcp::Socket>(socket).may_send())?;
            socket
        } else {
            let buffer = || {
                udp::PacketBuffer::new(
                    vec![udp::PacketMetadata::EMPTY; 64],
                    vec![0; 64 * MESSAGE_BYTES],
                )
            };
            let mut socket = udp::Socket::new(buffer(), buffer());
            socket.bind(PORT).map(|()| stack.sockets.add(socket))?
        };
        Ok(Self { stack, socket, is_tcp, other })
    }
}

impl Line for OnIp {
    fn send(&mut self, mut bytes: usize) -> Outcome {
        let (socket, to) = (self.socket, (ip::address(self.other), PORT));
        while self.is_tcp && bytes > 0 {
            if !self.stack.sockets.get::<tcp::Socket>(socket).can_send() {
                self.stack.poll_until(|sockets| sockets.get::<tcp::Socket>(socket).can_send())?;
            }
            let socket = self.stack.sockets.get_mut::<tcp::Socket>(socket);
            bytes -= socket.send(|room| (room.len().min(bytes), room.len().min(bytes)))?;
        }
        if !self.is_tcp {
            self.stack.sockets.get_mut::<udp::Socket>(socket).send(bytes, to)?;
        }
        Ok(self.stack.poll()?)
    }

    fn receive(&mut self, mut bytes: usize) -> Outcome {
        let socket = self.socket;
        while self.is_tcp && bytes > 0 {
            self.stack.poll_until(|sockets| sockets.get::<tcp::Socket>(socket).can_recv())?;
            let socket = self.stack.sockets.get_mut::<tcp::Socket>(socket);
            bytes -= socket.recv(|come| (come.len().min(bytes), come.len().min(bytes)))?;
        }
        if !self.is_tcp {
            self.stack
                .poll_until(|sockets| sockets.get_mut::<udp::Socket>(socket).recv().is_ok())?;
        }
        Ok(())
    }

    fn window(&mut self) -> Option<usize> {
        Some(self.stack.endpoint().slots())
    }

    fn copied_bytes(&mut self) -> u64 {
        self.stack.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(())
    }
}
