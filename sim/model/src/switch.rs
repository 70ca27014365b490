//! The switch: a queue per port and channel, routing and aggregation.

use crate::Packet;
use matchwire_spec::arithmetic::combine;
use matchwire_spec::describe::Value;
use matchwire_spec::{
    Channel, CollectiveHeader, MessageHeader, NO_PORT, ROUTE_ROWS, RouteEntry, SWITCH_PORTS,
    SwitchRegister,
};
use std::collections::VecDeque;

/// A packet on its way out. Sets of ports are masks: bit n is port n.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    /// The ports whose oldest packets it was made from.
    pub from: u16,
    /// The ports that it leaves by. None, if the switch has no port for its destination.
    pub to: u16,
    pub packet: Packet,
}

/// A switch with queues of any length.
pub struct Switch {
    /// By channel, then port. Each packet has its number in order of arrival.
    queues: [[VecDeque<(u64, Packet)>; SWITCH_PORTS]; Channel::ALL.len()],
    /// By channel, the ports at which a packet waits.
    occupied: [u16; Channel::ALL.len()],
    built_ports: u16,
    arrivals: u64,
    routes: Vec<u8>,
    addresses: usize,
}

impl Switch {
    pub fn new(ports: usize) -> Self {
        assert!(ports <= SWITCH_PORTS, "a switch has at most {SWITCH_PORTS} ports");
        Self {
            queues: Default::default(),
            occupied: Default::default(),
            built_ports: ((1_u32 << ports) - 1) as u16,
            arrivals: 0,
            routes: vec![NO_PORT as u8; ROUTE_ROWS],
            addresses: 0,
        }
    }

    /// Stores to a register, and gives what it then reads.
    pub fn store(&mut self, register: u16, value: u32) -> u32 {
        match SwitchRegister::from_bits(register.into()) {
            Some(SwitchRegister::Addresses) => self.addresses = value as usize & 0xfff,
            Some(SwitchRegister::Route) => {
                let entry = RouteEntry::decode([value.into(), 0, 0, 0]).expect("it has no codes");
                self.routes[usize::from(entry.address)] = entry.port;
            }
            None => {}
        }
        0
    }

    /// The ports by which the oldest routed packets of a channel would leave.
    pub fn wanted(&self, channel: Channel) -> u16 {
        let routed =
            ports(self.occupied[channel as usize]).filter(|_| channel != Channel::Collective);
        routed.fold(0, |mask, port| {
            mask | self.way_out(port, &self.queues[channel as usize][port][0].1)
        })
    }

    fn route(&self, packet: &Packet) -> usize {
        match usize::from(packet.head().destination) {
            address if self.addresses == 0 => address,
            address if address < self.addresses => self.routes[address % ROUTE_ROWS].into(),
            _ => NO_PORT,
        }
    }

    fn is_store(&self, packet: &Packet) -> bool {
        packet.channel() == Channel::Match
            && self.route(packet) == self.built_ports.count_ones() as usize
    }

    fn way_out(&self, way_in: usize, packet: &Packet) -> u16 {
        port_mask(if self.is_store(packet) { way_in } else { self.route(packet) } as u16)
    }

    fn answer(&mut self, request: &Packet) -> Option<Packet> {
        let request = MessageHeader::decode(request.header)?;
        let length = self.store(request.source, request.length);
        let (destination, origin) = (request.origin, request.destination);
        let answer = MessageHeader { destination, origin, length, bytes: 0, ..request };
        Some(Packet { header: answer.encode(), payload: Vec::new() })
    }

    pub fn accept(&mut self, port: usize, packet: Packet) {
        let channel = packet.channel() as usize;
        self.arrivals += 1;
        self.queues[channel][port].push_back((self.arrivals, packet));
        self.occupied[channel] |= 1 << port;
    }

    /// The packet that has waited longest on a channel, of those whose ports are all `open`.
    pub fn depart(&mut self, channel: Channel, open: u16) -> Option<Departure> {
        let queues = &self.queues[channel as usize];
        let (_, from, to) = ports(self.occupied[channel as usize])
            .filter_map(|port| {
                let (arrival, packet) = &queues[port][0];
                let (from, to) = match channel {
                    Channel::Collective => self.gathered(port, packet)?,
                    _ => (1 << port, self.way_out(port, packet)),
                };
                Some((arrival, from, to & self.built_ports))
            })
            .filter(|(_, _, to)| to & !open == 0)
            .min()?;
        let packet = self.aggregate(channel, from, 0, SWITCH_PORTS)?;
        let packet = if self.is_store(&packet) { self.answer(&packet)? } else { packet };
        Some(Departure { from, to, packet })
    }

    /// The inputs and outputs of a reduction, if `port` is its lowest member and all have joined.
    fn gathered(&self, port: usize, packet: &Packet) -> Option<(u16, u16)> {
        let header = CollectiveHeader::decode(packet.header)?;
        let queues = &self.queues[Channel::Collective as usize];
        let joined = |member: usize| {
            queues[member].front().is_some_and(|(_, other)| other.header[0] == packet.header[0])
        };
        let to = if header.everyone { header.members } else { port_mask(header.root) };
        (ports(header.members).next() == Some(port) && ports(header.members).all(joined))
            .then_some((header.members, to))
    }

    /// Takes the oldest packets of the `members` among `count` ports from `first`, and combines
    /// them as a balanced tree.
    fn aggregate(
        &mut self,
        channel: Channel,
        members: u16,
        first: usize,
        count: usize,
    ) -> Option<Packet> {
        if u32::from(members) >> first & ((1 << count) - 1) == 0 {
            return None;
        }
        if count == 1 {
            return self.pop(channel, first);
        }
        let low = self.aggregate(channel, members, first, count / 2);
        let high = self.aggregate(channel, members, first + count / 2, count / 2);
        match (low, high) {
            (Some(mut low), Some(high)) => {
                let header = CollectiveHeader::decode(low.header)?;
                combine(header.operation, header.element, &mut low.payload, &high.payload);
                Some(low)
            }
            (low, high) => low.or(high),
        }
    }

    fn pop(&mut self, channel: Channel, port: usize) -> Option<Packet> {
        let queue = &mut self.queues[channel as usize][port];
        let (_, packet) = queue.pop_front()?;
        if queue.is_empty() {
            self.occupied[channel as usize] &= !(1 << port);
        }
        Some(packet)
    }
}

fn port_mask(node: u16) -> u16 {
    1_u16.checked_shl(node.into()).unwrap_or(0)
}

/// The ports in a mask, lowest first.
pub(crate) fn ports(mut mask: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use matchwire_spec::{Element, PacketKind};

    #[test]
    fn a_sum_waits_for_every_member_and_groups_by_port() {
        let header = CollectiveHeader {
            kind: PacketKind::Collective,
            last: true,
            bytes: 8,
            element: Element::F64,
            root: 2,
            members: 0b1110,
            ..Default::default()
        };
        let mut switch = Switch::new(4);
        for (port, value) in [(2, 1e16_f64), (1, 1.0), (3, -1e16)] {
            assert_eq!(switch.depart(Channel::Collective, !0), None);
            switch.accept(
                port,
                Packet { header: header.encode(), payload: value.to_le_bytes().into() },
            );
        }
        assert_eq!(switch.depart(Channel::Collective, !0b100), None);
        let sum = switch.depart(Channel::Collective, !0).unwrap();
        assert_eq!((sum.from, sum.to), (0b1110, 0b100));
        assert_eq!(sum.packet.payload, 1.0_f64.to_le_bytes());
    }
}
