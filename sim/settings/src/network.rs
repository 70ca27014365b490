//! The network that the settings describe. The simulator and every rank build it alike.

use crate::choices::{Routing, TopologyKind};
use crate::sections::{Host, Network, Nic};
use matchwire_fabric::Time;
use matchwire_spec::{
    Dragonfly, End, FRAME_BEATS, FatTree, Link, MAX_NODES, MAX_PAYLOAD_BYTES, Pacing, ROUTE_ROWS,
    Topology, Unbuildable,
};
use rand::rngs::SmallRng;
use rand::{SeedableRng, seq::SliceRandom};
use std::collections::HashMap;
use tinyvec::ArrayVec;

pub const MOST_WINDOW_BYTES: u32 = (1 << 24) - 1;
/// Cycles of an RDMA read's round trip: in the two cards, and in each switch that it passes.
const CARD_CYCLES: u64 = 80;
const SWITCH_CYCLES: u64 = 12;

/// Which place in the network each node has.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[expect(
    clippy::large_enum_variant,
    reason = "a rank gets it in shared memory, so it holds no pointer"
)]
pub enum NodePlacement {
    /// Consecutive nodes fill a switch.
    Packed,
    /// Consecutive nodes are on consecutive switches.
    Spread,
    /// By the seed.
    Random,
    Listed(ArrayVec<[u16; MAX_NODES]>),
}

/// The names of links' ends, with spaces between.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DownLinks(ArrayVec<[u8; Self::MOST_BYTES]>);

impl DownLinks {
    pub const MOST_BYTES: usize = 2048;

    pub fn new(text: &str) -> Option<Self> {
        text.as_bytes().try_into().ok().map(Self)
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.0).expect("it was text")
    }

    fn ends(&self, topology: &dyn Topology) -> Result<Vec<End>, String> {
        let named = (0..topology.switches()).map(|switch| (topology.switch_name(switch), switch));
        let switches: HashMap<_, _> =
            if self.0.is_empty() { HashMap::new() } else { named.collect() };
        let is_inner = |&end: &End| matches!(topology.peer(end), Some(End::Port { .. }));
        let end_of = |name: &str| {
            let (switch, port) = name.split_once('.')?;
            Some(End::Port { switch: *switches.get(switch)?, port: port.parse().ok()? })
                .filter(is_inner)
        };
        let unknown = |name| {
            let first =
                (0..topology.radix()).find(|&port| is_inner(&End::Port { switch: 0, port }));
            let cure = first.map_or("It has only one switch.".into(), |port| {
                format!("Name a switch and its port, as in {}.{port}.", topology.switch_name(0))
            });
            format!(
                "network.down_links: this network has no link between switches at `{name}`. {cure}"
            )
        };
        self.text()
            .split_whitespace()
            .map(|name| end_of(name).ok_or_else(|| unknown(name)))
            .collect()
    }
}

impl Network {
    /// The error says which limit so many nodes break, and what to change.
    pub fn build(&self, nodes: usize, seed: u64) -> Result<matchwire_spec::Network, String> {
        let mut places: Vec<usize> = match self.placement {
            NodePlacement::Listed(places) if places.len() < nodes => {
                let listed = places.len();
                return Err(format!(
                    "network.placement has places for {listed} nodes, not {nodes}; list one for each, and in a sweep part them by spaces"
                ));
            }
            NodePlacement::Listed(places) => {
                places[..nodes].iter().map(|&place| place.into()).collect()
            }
            _ => (0..nodes).collect(),
        };
        let topology = self.smallest(places.iter().max().map_or(0, |last| last + 1))?;
        match self.placement {
            NodePlacement::Spread => {
                places.sort_by_key(|&place| match topology.peer(End::Card(place)) {
                    Some(End::Port { switch, port }) => Some((port, switch)),
                    _ => None,
                })
            }
            NodePlacement::Random => places.shuffle(&mut SmallRng::seed_from_u64(seed)),
            _ => {}
        }
        if nodes + topology.switches() > ROUTE_ROWS {
            return Err(format!(
                "a routing table has {ROUTE_ROWS} rows, too few for so many nodes and switches. Raise network.radix."
            ));
        }
        let down = self.down_links.ends(&*topology)?;
        Ok(matchwire_spec::Network::new(topology, places, &down, self.routing == Routing::Adaptive))
    }

    fn smallest(&self, places: usize) -> Result<Box<dyn Topology>, String> {
        let (radix, oversubscription) = (self.radix.into(), self.oversubscription.into());
        let (built, what, need): (Result<Box<dyn Topology>, _>, _, _) = match self.topology {
            TopologyKind::FatTree => (
                FatTree::new(places, radix, oversubscription).map(|tree| Box::new(tree) as _),
                "three levels of switches hold",
                format!("network.radix ({radix}), so that a leaf switch has an uplink"),
            ),
            TopologyKind::Dragonfly => (
                Dragonfly::new(places, radix, oversubscription).map(|fly| Box::new(fly) as _),
                "a dragonfly holds",
                format!("{}, so that a switch has a local and a global link", radix - 1),
            ),
        };
        let cure = match self.placement {
            NodePlacement::Listed(_) => ", or give network.placement lower places",
            _ => "",
        };
        built.map_err(|why| match why {
            Unbuildable::Places { most } => format!(
                "{what} at most {most} nodes, not {places}, at this radix and oversubscription. Raise network.radix, and if need be the preset's radix{cure}."
            ),
            Unbuildable::Oversubscription => format!("network.oversubscription must be less than {need}"),
        })
    }

    /// What each card's register of that name is to hold.
    pub fn pacing(&self, network: matchwire_spec::Network, nic: &Nic, host: &Host) -> Pacing {
        let window = match self.window_bytes {
            _ if !self.congestion_control => 0,
            0 => self.bytes_in_round_trip(network.longest_route() as u64, nic, host),
            bytes => bytes,
        };
        let any_path = network.is_adaptive() && network.switches() > 1;
        let nodes = if window > 0 || any_path { network.nodes() as u16 } else { 0 };
        Pacing { window, nodes, any_path }
    }

    /// From a grant to its first packet, over so many links each way.
    fn bytes_in_round_trip(&self, links: u64, nic: &Nic, host: &Host) -> u32 {
        const WIDEST_BEAT_BYTES: usize = 64;
        let pcie = host.pcie_rate().time(MAX_PAYLOAD_BYTES);
        let packet = match self.link {
            Link::Serial { mbit_s } => Time((MAX_PAYLOAD_BYTES * 8_000_000 / mbit_s) as u64),
            Link::Parallel => Time::ZERO,
        };
        let packet =
            packet.max(pcie).max(nic.cycle() * (MAX_PAYLOAD_BYTES / WIDEST_BEAT_BYTES) as u64);
        let frame =
            Time(packet.0 * (FRAME_BEATS * WIDEST_BEAT_BYTES) as u64 / MAX_PAYLOAD_BYTES as u64);
        let each_link = (self.wire + nic.cycle() * SWITCH_CYCLES + frame) * 2;
        let ends = host.dma_read() + host.translation_miss + nic.cycle() * CARD_CYCLES + packet;
        let bytes = (each_link * links + ends).0 * MAX_PAYLOAD_BYTES as u64 / packet.0;
        bytes.min(MOST_WINDOW_BYTES.into()) as u32
    }
}
