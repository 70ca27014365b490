//! `smoltcp` drops a datagram that finds no room in its socket. Here it waits for some.

use crate::error::warn;
use smoltcp::iface::SocketSet;
use smoltcp::socket::{AnySocket, udp};
use smoltcp::wire::{IpProtocol, Ipv4Packet, UdpPacket};
use std::collections::{BTreeMap, VecDeque};

/// What a socket has been given since it was last seen empty, for it does not tell of its room.
#[derive(Default)]
struct Filled {
    datagrams: usize,
    bytes: usize,
}

impl Filled {
    /// Says whether one more fits now, or why it never will.
    fn add(&mut self, socket: Option<&udp::Socket>, bytes: usize) -> Result<bool, &'static str> {
        let socket = socket.ok_or("no socket is bound to it")?;
        let fits = |Self { datagrams, bytes: before }: &Self| {
            *datagrams < socket.packet_recv_capacity()
                && before + bytes <= socket.payload_recv_capacity()
        };
        if !fits(&Self::default()) {
            return Err("its socket's buffer is too small for it");
        }
        if !socket.can_recv() {
            *self = Self::default();
        }
        let has_room = fits(self);
        if has_room {
            *self = Self { datagrams: self.datagrams + 1, bytes: self.bytes + bytes };
        }
        Ok(has_room)
    }
}

/// The datagrams for one port.
#[derive(Default)]
struct Port {
    waiting: VecDeque<Vec<u8>>,
    filled: Filled,
    has_warned: bool,
}

pub struct Datagrams {
    rank: u16,
    ports: BTreeMap<u16, Port>,
}

pub fn is_datagram(packet: &[u8]) -> bool {
    Ipv4Packet::new_checked(packet).is_ok_and(|packet| {
        packet.next_header() == IpProtocol::Udp && UdpPacket::new_checked(packet.payload()).is_ok()
    })
}

fn datagram(packet: &[u8]) -> UdpPacket<&[u8]> {
    UdpPacket::new_unchecked(Ipv4Packet::new_unchecked(packet).payload())
}

fn bound<'a>(sockets: &'a SocketSet<'static>, port: u16) -> Option<&'a udp::Socket<'static>> {
    let mut sockets = sockets.iter().filter_map(|(_, socket)| udp::Socket::downcast(socket));
    sockets.find(|socket| socket.endpoint().port == port)
}

impl Datagrams {
    pub fn new(rank: u16) -> Self {
        Self { rank, ports: BTreeMap::new() }
    }

    pub fn add(&mut self, packet: Vec<u8>) {
        self.ports.entry(datagram(&packet).dst_port()).or_default().waiting.push_back(packet);
    }

    /// One that its socket has room for.
    pub fn next(&mut self, sockets: &SocketSet<'static>) -> Option<Vec<u8>> {
        for (&number, port) in &mut self.ports {
            while let Some(packet) = port.waiting.front() {
                match port.filled.add(bound(sockets, number), datagram(packet).payload().len()) {
                    Ok(true) => return port.waiting.pop_front(),
                    Ok(false) => break,
                    Err(_) if std::mem::replace(&mut port.has_warned, true) => {}
                    Err(cause) => warn(format_args!(
                        "node {} drops a datagram for port {number}, since {cause}",
                        self.rank
                    )),
                }
                port.waiting.pop_front();
            }
        }
        None
    }
}
