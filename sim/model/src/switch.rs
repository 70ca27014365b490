//! The switch: a queue per port and channel, routing and aggregation.

use crate::Packet;
use crate::aggregation::Aggregator;
use crate::packet::routed_to;
use matchwire_spec::describe::Value;
use matchwire_spec::{
    DataHeader, MessageHeader, PacketKind, PortEntry, PortGroup, Ports, Preset, ROUTE_ROWS, Route,
    RouteEntry, SwitchRegister, TreeEntry, VirtualChannel, port_set, ports_in,
};
use std::collections::VecDeque;

const DISCARD: Route = Route::by(usize::MAX);

/// A packet on its way out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    /// The port whose oldest packet it was. None, if the switch has combined it.
    pub from: Ports,
    /// The ports that it leaves by. None, if the switch has no port for its destination.
    pub to: Ports,
    pub packet: Packet,
}

/// A switch with queues of any length. Lanes and choices only change when and where a packet goes, so
/// its own queues know neither.
pub struct Switch {
    preset: Preset,
    /// By channel, then port. Each packet has its number in order of arrival.
    queues: [Vec<VecDeque<(u64, Packet)>>; VirtualChannel::ALL.len()],
    /// By channel, the ports at which a packet waits.
    occupied: [Ports; VirtualChannel::ALL.len()],
    built_ports: Ports,
    arrivals: u64,
    routes: Vec<Route>,
    addresses: usize,
    /// The choices and detours of the next route.
    staged: Route,
    ports: Vec<PortEntry>,
    aggregator: Aggregator,
}

impl Switch {
    pub fn new(preset: Preset) -> Self {
        Self {
            preset,
            queues: std::array::from_fn(|_| vec![VecDeque::new(); preset.radix()]),
            occupied: Default::default(),
            built_ports: port_set(0..preset.radix()),
            arrivals: 0,
            routes: Vec::new(),
            addresses: 0,
            staged: Route::default(),
            ports: vec![PortEntry::default(); preset.radix()],
            aggregator: Aggregator::new(preset),
        }
    }

    /// Stores to a register, and gives what it then reads.
    pub fn store(&mut self, register: u16, value: u128) -> u32 {
        const NO_CODES: &str = "the values of the registers have no codes";
        let words = [value as u64, (value >> 64) as u64, 0, 0];
        let replaced =
            |set| PortGroup::decode(words).expect(NO_CODES).replace_in(set) & self.built_ports;
        match SwitchRegister::from_bits(register.into()) {
            Some(SwitchRegister::Addresses) => self.addresses = value as usize & 0xfff,
            Some(SwitchRegister::Route) => {
                let entry = RouteEntry::decode(words).expect(NO_CODES);
                let address = usize::from(entry.address);
                self.routes.resize(self.routes.len().max(address + 1), DISCARD);
                self.routes[address] = Route { port: entry.port.into(), ..self.staged };
            }
            Some(SwitchRegister::Tree) => {
                let entry = TreeEntry::decode(words).expect(NO_CODES);
                let children = entry.all_children() & self.built_ports;
                let entry = TreeEntry::new(entry.tree, children, entry.parent_port());
                return self.aggregator.store(entry).into();
            }
            _ if !self.preset.has_adaptive_routing() => {}
            Some(SwitchRegister::Port) => {
                let entry = PortEntry::decode(words).expect(NO_CODES);
                self.ports
                    .get_mut(usize::from(entry.port))
                    .into_iter()
                    .for_each(|kept| *kept = entry);
            }
            Some(SwitchRegister::Choices) => self.staged.choices = replaced(self.staged.choices),
            Some(SwitchRegister::Detours) => self.staged.detours = replaced(self.staged.detours),
            None => {}
        }
        0
    }

    pub fn port(&self, port: usize) -> PortEntry {
        self.ports[port]
    }

    /// For a packet of a routed channel. It has choices only if the packet may take any path, and
    /// names the switch itself only for a store.
    pub fn route(&self, packet: &Packet) -> Route {
        let destination = routed_to(packet.header).0;
        let route = match usize::from(destination) {
            address if self.addresses == 0 => Route::by(address),
            address if address < self.addresses => {
                *self.routes.get(address % ROUTE_ROWS).unwrap_or(&DISCARD)
            }
            _ => DISCARD,
        };
        // A switch has only context 0.
        let is_store = || {
            packet.channel() == VirtualChannel::Match && packet.head().destination == destination
        };
        let takes_any_path = || {
            packet.kind() == PacketKind::Data
                && DataHeader::decode(packet.header).is_some_and(|header| header.any_path)
        };
        match route {
            Route { choices: 1.., .. } if takes_any_path() => route,
            Route { port, .. } if port == self.preset.radix() && !is_store() => DISCARD,
            Route { port, .. } => Route::by(port),
        }
    }

    /// Makes the store that a packet asks for.
    pub(crate) fn answer(&mut self, request: &Packet) -> Packet {
        let request = MessageHeader::decode(request.header).unwrap_or_default();
        let length = self
            .store(request.source, u128::from(request.position) << 32 | u128::from(request.length));
        let (destination, origin) = (request.origin, request.destination);
        let answer =
            MessageHeader { destination, origin, length, bytes: 0, for_switch: false, ..request };
        Packet { header: answer.encode(), payload: Vec::new() }
    }

    pub fn accept(&mut self, port: usize, packet: Packet) {
        if packet.kind() == PacketKind::Contribution {
            return self.aggregator.contribute(port, packet);
        }
        let channel = packet.channel() as usize;
        self.arrivals += 1;
        self.queues[channel][port].push_back((self.arrivals, packet));
        self.occupied[channel] |= 1 << port;
    }

    /// The ports by which the oldest packets of a channel would leave.
    pub fn wanted(&self, channel: VirtualChannel) -> Ports {
        self.fronts(channel).fold(0, |all, (.., to)| all | to)
    }

    /// The packet that has waited longest on a channel, of those whose ports are all `open`.
    pub fn depart(&mut self, channel: VirtualChannel, open: Ports) -> Option<Departure> {
        if channel == VirtualChannel::Collective
            && let Some((to, packet)) = self.aggregator.depart(open | !self.built_ports)
        {
            return Some(Departure { from: 0, to: to & self.built_ports, packet });
        }
        let (_, port, to) = self.fronts(channel).filter(|(.., to)| to & !open == 0).min()?;
        let queue = &mut self.queues[channel as usize][port];
        let (_, packet) = queue.pop_front()?;
        if queue.is_empty() {
            self.occupied[channel as usize] &= !(1 << port);
        }
        let is_store =
            channel == VirtualChannel::Match && self.route(&packet).port == self.preset.radix();
        let packet = if is_store { self.answer(&packet) } else { packet };
        Some(Departure { from: 1 << port, to, packet })
    }

    /// Each port's oldest packet: its number, that port, and its ways out.
    fn fronts(&self, channel: VirtualChannel) -> impl Iterator<Item = (u64, usize, Ports)> {
        ports_in(self.occupied[channel as usize]).map(move |way_in| {
            let (arrival, packet) = &self.queues[channel as usize][way_in][0];
            if channel == VirtualChannel::Collective {
                return (*arrival, way_in, self.aggregator.children(packet));
            }
            let to = match self.route(packet).port {
                port if port == self.preset.radix() => Some(way_in),
                port => (port < self.preset.radix()).then_some(port),
            };
            (*arrival, way_in, port_set(to))
        })
    }
}
