//! Keeps a connection's speed apart from the size of its sockets, as a split-connection proxy does.
//!
//! The link loses nothing, so bytes are acknowledged to their socket as soon as it has them. They
//! wait at the far node until its socket has room, and `WINDOW` of them may be on their way. Only
//! the opening and the closing are acknowledged from end to end.

use crate::MESSAGE_BYTES;
use smoltcp::phy::ChecksumCapabilities;
use smoltcp::wire::{
    IPV4_HEADER_LEN, IpProtocol, Ipv4Packet, Ipv4Repr, TCP_HEADER_LEN, TcpControl, TcpPacket,
    TcpRepr, TcpSeqNumber,
};
use std::collections::{BTreeMap, VecDeque};
use std::net::Ipv4Addr;

/// Several times the bandwidth-delay product, and small enough for one packet.
const WINDOW: usize = 63 << 10;
/// So that a segment is one packet of the card's, and copying overlaps with sending.
const SEGMENT_BYTES: u16 = (MESSAGE_BYTES - IPV4_HEADER_LEN - TCP_HEADER_LEN) as u16;

pub struct Segment<'a> {
    ip: Ipv4Repr,
    tcp: TcpRepr<'a>,
}

impl<'a> Segment<'a> {
    pub fn parse(packet: &'a [u8]) -> Option<Self> {
        let (packet, checks) =
            (Ipv4Packet::new_checked(packet).ok()?, ChecksumCapabilities::ignored());
        let ip = Ipv4Repr::parse(&packet, &checks).ok();
        let ip = ip.filter(|ip| ip.next_header == IpProtocol::Tcp)?;
        let (from, to) = (ip.src_addr.into(), ip.dst_addr.into());
        let tcp =
            TcpRepr::parse(&TcpPacket::new_checked(packet.payload()).ok()?, &from, &to, &checks);
        Some(Self { ip, tcp: tcp.ok()? })
    }

    pub fn has_data(&self) -> bool {
        self.tcp.control == TcpControl::Syn || !self.tcp.payload.is_empty()
    }

    pub fn to_packet(&self) -> Vec<u8> {
        let ip = Ipv4Repr { payload_len: self.tcp.buffer_len(), ..self.ip };
        let (from, to, checks) =
            (ip.src_addr.into(), ip.dst_addr.into(), ChecksumCapabilities::ignored());
        let mut packet = Ipv4Packet::new_unchecked(vec![0; ip.buffer_len() + ip.payload_len]);
        ip.emit(&mut packet, &checks);
        self.tcp.emit(&mut TcpPacket::new_unchecked(packet.payload_mut()), &from, &to, &checks);
        packet.into_inner()
    }
}

/// What the socket here sends.
struct Outbound {
    syn: TcpSeqNumber,
    /// The end of its bytes so far, and of what the far socket has taken.
    sent: TcpSeqNumber,
    acknowledged: TcpSeqNumber,
    has_ended: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    NotYet,
    Waiting,
    Given,
}

/// What it receives.
struct Inbound {
    /// The far socket's SYN, as the pattern of the segments that are made up for this one.
    syn: Segment<'static>,
    waiting: VecDeque<u8>,
    fin: Ending,
    is_reset: bool,
    /// The end of what the socket has been given, of its window, and of what the far node knows.
    given: TcpSeqNumber,
    edge: TcpSeqNumber,
    told: TcpSeqNumber,
}

#[derive(Default)]
struct Connection {
    outbound: Option<Outbound>,
    inbound: Option<Inbound>,
    /// The socket is owed an acknowledgement.
    has_news: bool,
    is_over: bool,
}

#[derive(Default)]
pub struct Proxy {
    /// By the far address, the far port and the port here.
    connections: BTreeMap<(Ipv4Addr, u16, u16), Connection>,
}

impl Proxy {
    /// Takes a socket's segment, and gives what the far node needs of it.
    pub fn send<'a>(&mut self, Segment { ip, mut tcp }: Segment<'a>) -> Option<Segment<'a>> {
        let (key, syn) = ((ip.dst_addr, tcp.dst_port, tcp.src_port), tcp.seq_number);
        if tcp.control == TcpControl::Rst {
            self.connections.remove(&key);
        } else if tcp.control == TcpControl::Syn {
            let connection = self.connections.entry(key).or_default();
            if connection.outbound.as_ref().is_some_and(|old| old.syn != syn) {
                *connection = Connection::default();
            }
            let fresh = Outbound { syn, sent: syn + 1, acknowledged: syn, has_ended: false };
            connection.outbound.get_or_insert(fresh);
            if let Some((inbound, acknowledged)) = connection.inbound.as_mut().zip(tcp.ack_number) {
                (inbound.told, inbound.edge) = (acknowledged, acknowledged + tcp.window_len.into());
            }
            // A scaled window is rounded down, and `smoltcp` then drops bytes that it had asked for.
            (tcp.max_seg_size, tcp.window_scale) = (Some(SEGMENT_BYTES), None);
            tcp.window_len = WINDOW as u16;
        } else if let Some(connection) = self.connections.get_mut(&key) {
            tcp = connection.send(tcp)?;
        }
        Some(Segment { ip, tcp })
    }

    /// Takes a far node's segment. Says whether it is for the socket as it stands.
    pub fn receive(&mut self, &Segment { ip, tcp }: &Segment) -> bool {
        let (key, syn) = ((ip.src_addr, tcp.src_port, tcp.dst_port), tcp.seq_number);
        if tcp.control == TcpControl::Syn {
            let connection = self.connections.entry(key).or_default();
            if connection.inbound.as_ref().is_some_and(|old| old.syn.tcp.seq_number != syn) {
                *connection = Connection::default();
            }
            connection.inbound.get_or_insert(Inbound {
                syn: Segment { ip, tcp: TcpRepr { payload: &[], ..tcp } },
                waiting: VecDeque::new(),
                fin: Ending::NotYet,
                is_reset: false,
                given: syn + 1,
                edge: syn + 1,
                told: syn,
            });
        }
        self.connections.get_mut(&key).is_none_or(|connection| connection.receive(&tcp))
    }

    /// The packets that the sockets can take now.
    pub fn due(&mut self) -> Vec<Vec<u8>> {
        self.connections.retain(|_, connection| !connection.is_over);
        self.connections.values_mut().filter_map(Connection::due).collect()
    }
}

impl Connection {
    fn send<'a>(&mut self, mut tcp: TcpRepr<'a>) -> Option<TcpRepr<'a>> {
        let (Some(outbound), Some(inbound), Some(taken)) =
            (&mut self.outbound, &mut self.inbound, tcp.ack_number)
        else {
            return Some(tcp);
        };
        inbound.edge = taken + tcp.window_len.into();
        let (is_bare, end) = (tcp.is_empty(), tcp.seq_number + tcp.payload.len());
        let is_new = tcp.seq_number == outbound.sent && !outbound.has_ended;
        if is_new && end <= outbound.acknowledged + WINDOW {
            (outbound.sent, outbound.has_ended) = (end, tcp.control == TcpControl::Fin);
        } else {
            // A probe, or a FIN again. Both only find out whether the far socket is still there.
            (tcp.payload, tcp.control) = (&[], TcpControl::None);
        }
        self.has_news |= !is_bare;
        if inbound.is_reset && !is_bare {
            // A program that only writes must hear of it too.
            inbound.waiting.clear();
            inbound.fin = Ending::Given;
        }
        let is_awaited = inbound.told == inbound.syn.tcp.seq_number
            || (inbound.fin == Ending::Given && inbound.told != taken)
            || taken >= inbound.told + WINDOW / 4;
        (is_awaited || !is_bare).then(|| {
            inbound.told = taken;
            tcp
        })
    }

    fn receive(&mut self, tcp: &TcpRepr) -> bool {
        let (Some(outbound), Some(inbound)) = (&mut self.outbound, &mut self.inbound) else {
            self.is_over = tcp.control == TcpControl::Rst;
            return true;
        };
        if let Some(taken) = tcp.ack_number.filter(|_| tcp.control != TcpControl::Rst) {
            outbound.acknowledged = outbound.acknowledged.max(taken);
        }
        match tcp.control {
            TcpControl::Syn => return true,
            TcpControl::Fin => inbound.fin = Ending::Waiting,
            TcpControl::Rst => inbound.is_reset = true,
            _ => {}
        }
        inbound.waiting.extend(tcp.payload);
        self.has_news = true;
        false
    }

    fn due(&mut self) -> Option<Vec<u8>> {
        let (outbound, inbound) = self.outbound.as_ref().zip(self.inbound.as_mut())?;
        let room = inbound.edge.max(inbound.given) - inbound.given;
        let (bytes, left) = (inbound.waiting.as_slices().0, inbound.waiting.len());
        let payload = &bytes[..bytes.len().min(room)];
        let control = if inbound.fin == Ending::Waiting && payload.len() == left {
            inbound.fin = Ending::Given;
            TcpControl::Fin
        } else if inbound.is_reset && left == 0 {
            self.is_over = true;
            TcpControl::Rst
        } else if self.has_news || !payload.is_empty() {
            TcpControl::None
        } else {
            let has_closed = inbound.fin == Ending::Given && inbound.told == inbound.given;
            self.is_over = has_closed && outbound.acknowledged > outbound.sent;
            return None;
        };
        let acknowledged = outbound.sent.max(outbound.acknowledged);
        let tcp = TcpRepr {
            control,
            seq_number: inbound.given,
            ack_number: Some(acknowledged),
            window_len: (outbound.acknowledged + WINDOW - acknowledged) as u16,
            max_seg_size: None,
            sack_permitted: false,
            payload,
            ..inbound.syn.tcp
        };
        let (packet, taken) = (Segment { tcp, ..inbound.syn }.to_packet(), payload.len());
        (inbound.given, self.has_news) = (inbound.given + tcp.segment_len(), false);
        inbound.waiting.drain(..taken);
        Some(packet)
    }
}
