//! TCP and UDP over an endpoint, by `smoltcp`. Each IP packet is one message.
//!
//! ```no_run
//! # use matchwire_endpoint::{Error, Node};
//! use matchwire_endpoint::ip::{Stack, address, smoltcp::socket::udp};
//! # fn greet(node: &Node) -> Result<(), Box<dyn std::error::Error>> {
//! let mut stack = Stack::new(node, 0)?;
//! let buffer = || udp::PacketBuffer::new(vec![udp::PacketMetadata::EMPTY; 8], vec![0; 8192]);
//! let handle = stack.sockets.add(udp::Socket::new(buffer(), buffer()));
//! let socket = stack.sockets.get_mut::<udp::Socket>(handle);
//! socket.bind(7)?;
//! socket.send_slice(b"hello", (address(1 - node.rank()), 7))?;
//! stack.poll_until(|sockets| sockets.get::<udp::Socket>(handle).can_recv())?;
//! # Ok(()) }
//! ```

pub use smoltcp;

use crate::{Arrival, Delivery, Endpoint, Error, MESSAGE_BYTES, Node, Ticket};
use smoltcp::iface::{Config, Interface, SocketSet};
use smoltcp::phy::{self, DeviceCapabilities, Medium};
use smoltcp::time::Instant;
use smoltcp::wire::{HardwareAddress, IpCidr, Ipv4Packet};
use std::collections::VecDeque;
use std::net::Ipv4Addr;

const PACKETS: u8 = 1;
/// The segment has so many buffers for receiving, and then as many for sending.
const BUFFERS: usize = 16;
const FIRST_ADDRESS: u32 = Ipv4Addr::new(10, 0, 0, 1).to_bits();

/// A node's address: 10.0.0.1 for node 0, and so on.
pub fn address(node: u16) -> Ipv4Addr {
    Ipv4Addr::from_bits(FIRST_ADDRESS + u32::from(node))
}

/// An endpoint as a network device. It copies each packet once, each way, and drops one that finds
/// no free buffer.
struct Link {
    endpoint: Endpoint,
    /// The last sends, each with its buffer.
    sends: VecDeque<(usize, Ticket)>,
    failure: Result<(), Error>,
}

impl Link {
    fn take_in(&mut self, arrival: &Arrival) -> Result<Vec<u8>, Error> {
        self.endpoint.note_copy(arrival.range.len());
        if let Some(packet) = arrival.short_message() {
            return Ok(packet.into());
        }
        let packet = self.endpoint.segment().to_vec(arrival.range.clone());
        self.endpoint.give_buffer(arrival.range.start).map(|_| packet)
    }

    fn send(&mut self, packet: &[u8]) -> Result<(), Error> {
        let node =
            Ipv4Packet::new_unchecked(packet).dst_addr().to_bits().wrapping_sub(FIRST_ADDRESS);
        if node >= self.endpoint.node().size().into() {
            return Ok(());
        }
        let mut buffer = (BUFFERS + self.sends.len()) * MESSAGE_BYTES;
        if self.sends.len() == BUFFERS
            && let Some((oldest, sent)) = self.sends.pop_front()
        {
            self.endpoint.outlast(&sent)?;
            buffer = oldest;
        }
        self.endpoint.note_copy(packet.len());
        self.endpoint.segment().write(buffer, packet);
        let (peer, bytes) = (self.endpoint.peer(node as u16), buffer..buffer + packet.len());
        self.endpoint
            .enqueue(peer, PACKETS, 0, bytes)
            .map(|sent| self.sends.push_back((buffer, sent)))
    }
}

struct Incoming(Vec<u8>);

impl phy::RxToken for Incoming {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, parse: F) -> R {
        parse(&self.0)
    }
}

impl phy::TxToken for &mut Link {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, fill: F) -> R {
        let mut packet = vec![0; length];
        let result = fill(&mut packet);
        self.failure = self.failure.and_then(|()| self.send(&packet));
        result
    }
}

impl phy::Device for Link {
    type RxToken<'a> = Incoming;
    type TxToken<'a> = &'a mut Self;

    fn receive(&mut self, _: Instant) -> Option<(Incoming, &mut Self)> {
        let arrival = self.endpoint.poll(PACKETS).transpose()?;
        let packet = arrival.and_then(|arrival| self.take_in(&arrival));
        let packet = packet.inspect_err(|&error| self.failure = Err(error)).ok()?;
        Some((Incoming(packet), self))
    }

    fn transmit(&mut self, _: Instant) -> Option<&mut Self> {
        Some(self)
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ip;
        capabilities.max_transmission_unit = MESSAGE_BYTES;
        capabilities.max_burst_size = Some(self.endpoint.slots().min(BUFFERS));
        capabilities
    }
}

/// A node's IPv4 stack, with a largest packet of [`MESSAGE_BYTES`].
pub struct Stack {
    /// Its sockets, to add to and use.
    pub sockets: SocketSet<'static>,
    /// For the context that a TCP socket needs to connect.
    pub interface: Interface,
    link: Link,
    started: std::time::Instant,
}

impl Stack {
    /// Every node calls it at once, with the number of a free endpoint.
    pub fn new(node: &Node, number: u8) -> Result<Self, Error> {
        let mut endpoint = node.open(number, 2 * BUFFERS * MESSAGE_BYTES)?;
        endpoint.connect_all()?;
        endpoint.open_queue(PACKETS, 768, Delivery::Polled)?;
        for buffer in 0..endpoint.slots().min(BUFFERS) {
            endpoint.give_buffer(buffer * MESSAGE_BYTES)?;
        }
        endpoint.flush()?;
        let mut link = Link { endpoint, sends: VecDeque::new(), failure: Ok(()) };
        let mut config = Config::new(HardwareAddress::Ip);
        config.random_seed = node.rank().into();
        let mut interface = Interface::new(config, &mut link, Instant::ZERO);
        let own = IpCidr::new(address(node.rank()).into(), 8);
        interface.update_ip_addrs(|addresses| addresses.extend([own]));
        node.barrier();
        Ok(Self {
            sockets: SocketSet::new(Vec::new()),
            interface,
            link,
            started: std::time::Instant::now(),
        })
    }

    /// For its counts.
    pub fn endpoint(&mut self) -> &mut Endpoint {
        &mut self.link.endpoint
    }

    /// Takes in what has come, and sends what is due.
    pub fn poll(&mut self) -> Result<(), Error> {
        self.interface.poll(self.now(), &mut self.link, &mut self.sockets);
        self.link.failure
    }

    /// Polls until the sockets are as wanted, and idles between packets and timers.
    pub fn poll_until(
        &mut self,
        mut is_done: impl FnMut(&mut SocketSet<'static>) -> bool,
    ) -> Result<(), Error> {
        loop {
            self.poll()?;
            if is_done(&mut self.sockets) {
                return Ok(());
            }
            let patience = self.interface.poll_delay(self.now(), &self.sockets);
            self.link.endpoint.await_arrival(PACKETS, patience.map(Into::into))?;
        }
    }

    fn now(&self) -> Instant {
        Instant::from_micros(self.started.elapsed().as_micros() as i64)
    }
}
