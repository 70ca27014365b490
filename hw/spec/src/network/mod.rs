//! How cards and switches are cabled, and how packets and trees find their way.

mod dragonfly;
mod fat_tree;
mod routes;
mod topology;
mod trees;

pub use dragonfly::Dragonfly;
pub use fat_tree::FatTree;
pub use routes::Route;
pub use topology::{Links, Topology, Unbuildable, Ways};
pub use trees::Branch;

use std::collections::HashSet;
use std::fmt;

/// A set of a switch's ports: bit n is port n.
pub type Ports = u64;

/// Lowest first.
pub fn ports_in(mut set: Ports) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

pub fn port_set(ports: impl IntoIterator<Item = usize>) -> Ports {
    ports.into_iter().fold(0, |set, port| set | 1 << port)
}

/// Where a link ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum End {
    Card(usize),
    Port { switch: usize, port: usize },
}

/// A [`Topology`] with a job's nodes in its places, less the links that are down. It is cheap to
/// copy.
#[derive(Clone, Copy)]
pub struct Network(&'static Parts);

#[derive(Debug)]
struct Parts {
    topology: Box<dyn Topology>,
    is_adaptive: bool,
    /// By node, and the other way.
    places: Vec<usize>,
    nodes: Vec<Option<usize>>,
    /// Both ends of each link.
    down: HashSet<End>,
    links: Links,
    uses_lanes: bool,
}

impl fmt::Debug for Network {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Parts { topology, is_adaptive, places, down, .. } = self.0;
        write!(out, "{topology:?}, adaptive: {is_adaptive}, places: {places:?}, down: {down:?}")
    }
}

impl Network {
    /// Node n has the place `places[n]`, and no two have the same. `down` has one end or both of
    /// some links between switches. It stays in memory until the process ends.
    pub fn new(
        topology: Box<dyn Topology>,
        places: Vec<usize>,
        down: &[End],
        is_adaptive: bool,
    ) -> Self {
        let mut nodes = vec![None; topology.places()];
        places.iter().enumerate().for_each(|(node, &place)| nodes[place] = Some(node));
        let down: HashSet<_> =
            down.iter().flat_map(|&end| [Some(end), topology.peer(end)]).flatten().collect();
        let links = Links::new(&*topology, |end| down.contains(&end));
        let steps = |switch| {
            (0..topology.radix()).any(|port| topology.lane_step(switch, port, is_adaptive) > 0)
        };
        let uses_lanes = (0..topology.switches()).any(steps);
        Self(Box::leak(Box::new(Parts {
            topology,
            is_adaptive,
            places,
            nodes,
            down,
            links,
            uses_lanes,
        })))
    }

    /// With node n in place n, and every link up.
    pub fn packed(topology: impl Topology + 'static, is_adaptive: bool) -> Self {
        let places = (0..topology.places()).collect();
        Self::new(Box::new(topology), places, &[], is_adaptive)
    }

    /// One switch, with node n on port n.
    pub fn flat(nodes: usize) -> Self {
        Self::packed(FatTree::flat(nodes), false)
    }

    pub fn nodes(&self) -> usize {
        self.0.places.len()
    }

    pub fn switches(&self) -> usize {
        self.0.topology.switches()
    }

    /// As [`Topology::radix`].
    pub fn radix(&self) -> usize {
        self.0.topology.radix()
    }

    /// As [`Topology::longest_route`].
    pub fn longest_route(&self) -> usize {
        self.0.topology.longest_route()
    }

    /// Whether payloads may take any path.
    pub fn is_adaptive(&self) -> bool {
        self.0.is_adaptive
    }

    /// The switch and port of a node.
    pub fn leaf(&self, node: usize) -> (usize, usize) {
        match self.peer(End::Card(node)) {
            Some(End::Port { switch, port }) => (switch, port),
            _ => unreachable!("every place is a port of a switch"),
        }
    }

    /// The destination that names a switch. A node's is its number.
    pub fn address(&self, switch: usize) -> usize {
        self.nodes() + switch
    }

    /// Every end that has a link: the cards, then the switches' ports.
    pub fn ends(self) -> impl Iterator<Item = End> {
        let ports = move |switch| (0..self.radix()).map(move |port| End::Port { switch, port });
        let all = (0..self.nodes()).map(End::Card).chain((0..self.switches()).flat_map(ports));
        all.filter(move |&end| self.peer(end).is_some())
    }

    /// The other end of the link, if there is one and it is up.
    pub fn peer(&self, end: End) -> Option<End> {
        let Parts { topology, places, nodes, links, .. } = self.0;
        match end {
            End::Card(node) => topology.peer(End::Card(places[node])),
            End::Port { switch, port } => match topology.peer(end)? {
                End::Card(place) => nodes[place].map(End::Card),
                far => links.far(switch, port).map(|_| far),
            },
        }
    }

    /// Whether the link at this end carries lanes beyond the first, and so an `Extension`.
    pub fn has_lanes(&self, end: End) -> bool {
        self.0.uses_lanes
            && matches!((end, self.peer(end)), (End::Port { .. }, Some(End::Port { .. })))
    }

    /// As [`Topology::lane_step`].
    pub fn lane_step(&self, switch: usize, port: usize) -> usize {
        self.0.topology.lane_step(switch, port, self.0.is_adaptive)
    }

    /// Such as `card3`, or `leaf0.3` for port 3 of the first leaf.
    pub fn name(&self, end: End) -> String {
        match end {
            End::Card(node) => format!("card{node}"),
            End::Port { switch, port } => format!("{}.{port}", self.switch_name(switch)),
        }
    }

    pub fn switch_name(&self, switch: usize) -> String {
        self.0.topology.switch_name(switch)
    }

    /// The one of these ports whose turn it is.
    fn in_turn(&self, switch: usize, ports: Ports, number: usize) -> Option<usize> {
        let turn = self.0.topology.turn(switch, number);
        ports_in(ports).nth(turn.checked_rem(ports.count_ones() as usize)?)
    }
}
