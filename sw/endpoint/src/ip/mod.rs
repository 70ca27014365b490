//! TCP and UDP over an endpoint, by `smoltcp`. Each IP packet is one write, and the link loses none.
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

mod datagrams;
mod device;
mod link;
mod proxy;

pub use smoltcp;

use crate::{Endpoint, Error, Node, progress};
use datagrams::{Datagrams, is_datagram};
use device::Device;
use link::Link;
use proxy::{Proxy, Segment};
use smoltcp::iface::{Config, Interface, PollResult, SocketSet};
use smoltcp::socket::{AnySocket, tcp};
use smoltcp::time::Instant;
use smoltcp::wire::{HardwareAddress, IpCidr};
use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::rc::Rc;

const FIRST_ADDRESS: u32 = Ipv4Addr::new(10, 0, 0, 1).to_bits();
/// Packets to take in before the program may read them, so that a sender's window never runs dry.
const BATCH: usize = 4;

/// A node's address: 10.0.0.1 for node 0, and so on.
pub fn address(node: u16) -> Ipv4Addr {
    Ipv4Addr::from_bits(FIRST_ADDRESS + u32::from(node))
}

/// The node that would have this address, in a job that is large enough.
pub(crate) fn node_at(address: Ipv4Addr) -> Option<u16> {
    address.to_bits().wrapping_sub(FIRST_ADDRESS).try_into().ok()
}

/// A node's IPv4 stack. It copies each packet once, each way.
///
/// Its sockets move only in [`poll`](Self::poll) and [`poll_until`](Self::poll_until). What those
/// have sent goes on in any wait, and dropping the stack waits until it has all left. A datagram
/// may have 65,507 bytes, and waits at its receiver while its socket is full. TCP's bytes are
/// acknowledged to their socket once the link has them, and 63 KiB may wait at the far node besides
/// what its socket holds. A socket's `ack_delay` is ignored.
pub struct Stack {
    /// Its sockets, to add to and use.
    pub sockets: SocketSet<'static>,
    /// For the context that a TCP socket needs to connect.
    pub interface: Interface,
    link: Rc<RefCell<Link>>,
    endpoint: Endpoint,
    proxy: Proxy,
    datagrams: Datagrams,
    started: std::time::Instant,
}

impl Stack {
    /// Every node calls it at once, with the number of a free endpoint.
    pub fn new(node: &Node, number: u8) -> Result<Self, Error> {
        let mut link = Link::open(node, number)?;
        let mut config = Config::new(HardwareAddress::Ip);
        config.random_seed = node.rank().into();
        let mut proxy = Proxy::default();
        let mut device = Device { link: &mut link, proxy: &mut proxy, incoming: None };
        let mut interface = Interface::new(config, &mut device, Instant::ZERO);
        let own = IpCidr::new(address(node.rank()).into(), 8);
        interface.update_ip_addrs(|addresses| addresses.extend([own]));
        let (endpoint, link) = (link.endpoint().duplicate(), Rc::new(RefCell::new(link)));
        progress::register(&link);
        Ok(Self {
            sockets: SocketSet::new(Vec::new()),
            interface,
            link,
            endpoint,
            proxy,
            datagrams: Datagrams::new(node.rank()),
            started: std::time::Instant::now(),
        })
    }

    /// For its counts.
    pub fn endpoint(&mut self) -> &mut Endpoint {
        &mut self.endpoint
    }

    /// Takes in what has come, and sends what is due. Fails, once, if a packet could not be sent.
    pub fn poll(&mut self) -> Result<(), Error> {
        while self.step()? {}
        Ok(())
    }

    /// Polls until the sockets are as wanted, and idles between packets and timers.
    pub fn poll_until(
        &mut self,
        mut is_done: impl FnMut(&mut SocketSet<'static>) -> bool,
    ) -> Result<(), Error> {
        loop {
            let has_more = self.step()?;
            if is_done(&mut self.sockets) {
                return Ok(());
            }
            // `is_done` may have made room in a socket.
            if !has_more && !self.deliver(self.now()) {
                let timeout = self.interface.poll_delay(self.now(), &self.sockets);
                self.link.borrow_mut().idle(timeout.map(Into::into))?;
            }
        }
    }

    /// Takes in a batch, and sends what is due. Says whether more may have come.
    fn step(&mut self) -> Result<bool, Error> {
        let sockets = self.sockets.iter_mut();
        sockets
            .filter_map(|(_, socket)| tcp::Socket::downcast_mut(socket))
            .for_each(|socket| socket.set_ack_delay(None));
        let (now, mut taken) = (self.now(), 0);
        while taken < BATCH
            && let Some(packet) = self.next_packet()
        {
            taken += 1;
            if is_datagram(&packet) {
                self.datagrams.add(packet);
            } else if Segment::parse(&packet).is_none_or(|segment| self.proxy.receive(&segment)) {
                self.take_in(now, &packet);
            }
        }
        loop {
            let due = self.proxy.due();
            due.iter().for_each(|packet| self.take_in(now, packet));
            let (link, proxy) = (&mut *self.link.borrow_mut(), &mut self.proxy);
            let mut device = Device { link, proxy, incoming: None };
            let sent = self.interface.poll_egress(now, &mut device, &mut self.sockets);
            if sent == PollResult::None && due.is_empty() {
                break;
            }
        }
        self.deliver(now);
        self.link.borrow_mut().check().map(|()| taken == BATCH)
    }

    fn next_packet(&self) -> Option<Vec<u8>> {
        self.link.borrow_mut().receive()
    }

    fn take_in(&mut self, now: Instant, packet: &[u8]) {
        let (link, proxy) = (&mut *self.link.borrow_mut(), &mut self.proxy);
        let mut device = Device { link, proxy, incoming: Some(packet) };
        self.interface.poll_ingress_single(now, &mut device, &mut self.sockets);
    }

    /// Says whether any datagram has reached its socket.
    fn deliver(&mut self, now: Instant) -> bool {
        let mut has_moved = false;
        while let Some(packet) = self.datagrams.next(&self.sockets) {
            self.take_in(now, &packet);
            has_moved = true;
        }
        has_moved
    }

    fn now(&self) -> Instant {
        Instant::from_micros(self.started.elapsed().as_micros() as i64)
    }
}
