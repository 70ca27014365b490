//! How cards and switches are cabled: one switch, or a fat tree of two or three levels.
//!
//! Switches are numbered level by level, from the leaves. The low ports of each lead down, and the
//! rest up. A *pod* is a set of leaves that share their parents; with two levels there is one.

use crate::{OWN_PORT, SWITCH_PORTS};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The cabling of a cluster, and its routes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    nodes: usize,
    levels: usize,
    leaf_nodes: usize,
    leaf_uplinks: usize,
    /// With three levels, this is also the number of uplinks of a switch in the middle.
    pod_leaves: usize,
}

/// Where a link ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum End {
    Card(usize),
    Port { switch: usize, port: usize },
}

/// One switch's part in a spanning tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub switch: usize,
    /// The ports that lead down to members: bit n is port n.
    pub children: u16,
    /// The port that leads to the root, unless this is the root.
    pub parent: Option<usize>,
}

/// No such cluster can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unbuildable {
    /// The radix is not in [`Topology::RADICES`].
    Radix,
    /// The oversubscription is zero, or leaves a leaf no uplink.
    Oversubscription,
    /// Three levels hold from 1 to `most` nodes.
    Nodes { most: usize },
}

enum Place {
    Leaf(usize),
    Middle { pod: usize, plane: usize },
    Core { plane: usize, uplink: usize },
}

impl Topology {
    pub const RADICES: RangeInclusive<usize> = 4..=SWITCH_PORTS;

    /// The fewest levels that hold `nodes`, using `radix` ports of each switch. A leaf has
    /// `oversubscription` nodes for each uplink, and the levels above are not oversubscribed.
    pub fn new(nodes: usize, radix: usize, oversubscription: usize) -> Result<Self, Unbuildable> {
        if !Self::RADICES.contains(&radix) {
            return Err(Unbuildable::Radix);
        }
        if !(1..radix).contains(&oversubscription) {
            return Err(Unbuildable::Oversubscription);
        }
        let leaf_uplinks = radix / (oversubscription + 1);
        let leaf_nodes = leaf_uplinks * oversubscription;
        let most = leaf_nodes * (radix / 2) * radix;
        if !(1..=most).contains(&nodes) {
            Err(Unbuildable::Nodes { most })
        } else if nodes <= radix {
            Ok(Self::flat(nodes))
        } else if nodes <= leaf_nodes * radix {
            Ok(Self { nodes, levels: 2, leaf_nodes, leaf_uplinks, pod_leaves: radix })
        } else {
            Ok(Self { nodes, levels: 3, leaf_nodes, leaf_uplinks, pod_leaves: radix / 2 })
        }
    }

    /// One switch, with node n on port n. Panics unless they fit.
    pub const fn flat(nodes: usize) -> Self {
        assert!(0 < nodes && nodes <= SWITCH_PORTS, "the nodes must fit one switch");
        Self { nodes, levels: 1, leaf_nodes: nodes, leaf_uplinks: 0, pod_leaves: 1 }
    }

    pub fn nodes(&self) -> usize {
        self.nodes
    }

    pub fn levels(&self) -> usize {
        self.levels
    }

    pub fn switches(&self) -> usize {
        let cores = if self.levels == 3 { self.leaf_uplinks * self.pod_leaves } else { 0 };
        self.first_core() + cores
    }

    /// 0 for a leaf, then 1 and 2.
    pub fn level(&self, switch: usize) -> usize {
        usize::from(switch >= self.leaves()) + usize::from(switch >= self.first_core())
    }

    /// The switch and port of a node.
    pub fn leaf(&self, node: usize) -> (usize, usize) {
        (node / self.leaf_nodes, node % self.leaf_nodes)
    }

    /// The destination that names a switch. A node's is its number.
    pub fn address(&self, switch: usize) -> usize {
        self.nodes + switch
    }

    /// Every end that has a link: the cards, then the switches' ports.
    pub fn ends(self) -> impl Iterator<Item = End> {
        let ports = |switch| (0..SWITCH_PORTS).map(move |port| End::Port { switch, port });
        let all = (0..self.nodes).map(End::Card).chain((0..self.switches()).flat_map(ports));
        all.filter(move |&end| self.peer(end).is_some())
    }

    /// The other end of the link, if there is one.
    pub fn peer(&self, end: End) -> Option<End> {
        let Self { leaf_nodes, leaf_uplinks, pod_leaves, .. } = *self;
        let (switch, port) = match end {
            End::Card(node) => self.leaf(node),
            End::Port { switch, port } => match self.place(switch) {
                Place::Leaf(leaf) if port < leaf_nodes => {
                    let node = leaf * leaf_nodes + port;
                    return (node < self.nodes).then_some(End::Card(node));
                }
                Place::Leaf(leaf) if port < leaf_nodes + leaf_uplinks => {
                    (self.middle(leaf / pod_leaves, port - leaf_nodes), leaf % pod_leaves)
                }
                Place::Middle { pod, plane } if port < pod_leaves => {
                    let leaf = pod * pod_leaves + port;
                    (leaf < self.leaves()).then_some((leaf, leaf_nodes + plane))?
                }
                Place::Middle { pod, plane } if self.levels == 3 && port < 2 * pod_leaves => {
                    (self.first_core() + plane * pod_leaves + port - pod_leaves, pod)
                }
                Place::Core { plane, uplink } if port < self.pods() => {
                    (self.middle(port, plane), pod_leaves + uplink)
                }
                _ => return None,
            },
        };
        Some(End::Port { switch, port })
    }

    /// The port by which a packet for `address` leaves a switch, or [`OWN_PORT`].
    ///
    /// A packet for a node climbs until the node is below it, by uplinks that the node's number
    /// picks, and then descends. A switch can be reached only from below.
    pub fn route(&self, switch: usize, address: usize) -> Option<usize> {
        if let Some(target) = address.checked_sub(self.nodes) {
            return (target < self.switches()).then(|| self.route_to_switch(switch, target))?;
        }
        let (leaf, port) = self.leaf(address);
        let pod = leaf / self.pod_leaves;
        match self.place(switch) {
            Place::Leaf(here) if here == leaf => Some(port),
            Place::Middle { pod: here, .. } if here == pod => Some(leaf % self.pod_leaves),
            Place::Core { .. } => Some(pod),
            _ => Some(self.uplink(switch, address)),
        }
    }

    /// The lowest tree that joins these nodes, root first. Where several roots are equally low,
    /// consecutive values of `choice` give different ones.
    pub fn spanning_tree(
        &self,
        members: impl IntoIterator<Item = usize>,
        choice: usize,
    ) -> Vec<Branch> {
        let mut tree = Vec::new();
        let mut below: Vec<End> = members.into_iter().map(End::Card).collect();
        while !below.is_empty() {
            let mut level = BTreeMap::<usize, u16>::new();
            for end in below.drain(..) {
                if let Some(End::Port { switch, port }) = self.peer(end) {
                    *level.entry(switch).or_default() |= 1 << port;
                }
            }
            for (&switch, &children) in level.iter().rev() {
                let parent = (level.len() > 1).then(|| self.uplink(switch, choice));
                below.extend(parent.map(|port| End::Port { switch, port }));
                tree.push(Branch { switch, children, parent });
            }
        }
        tree.reverse();
        tree
    }

    /// Such as `card3`, or `leaf0.3` for port 3 of the first leaf.
    pub fn name(&self, end: End) -> String {
        match end {
            End::Card(node) => format!("card{node}"),
            End::Port { switch, port } => format!("{}.{port}", self.switch_name(switch)),
        }
    }

    pub fn switch_name(&self, switch: usize) -> String {
        match self.level(switch) {
            _ if self.levels == 1 => "switch".into(),
            0 => format!("leaf{switch}"),
            1 => format!("spine{}", switch - self.leaves()),
            _ => format!("core{}", switch - self.first_core()),
        }
    }

    /// Each level takes its own digit of `choice`.
    fn uplink(&self, switch: usize, choice: usize) -> usize {
        match self.level(switch) {
            0 => self.leaf_nodes + choice % self.leaf_uplinks,
            _ => self.pod_leaves + choice / self.leaf_uplinks % self.pod_leaves,
        }
    }

    fn route_to_switch(&self, switch: usize, target: usize) -> Option<usize> {
        match (self.place(switch), self.place(target)) {
            _ if switch == target => Some(OWN_PORT),
            (Place::Leaf(leaf), Place::Middle { pod, plane }) if leaf / self.pod_leaves == pod => {
                Some(self.leaf_nodes + plane)
            }
            (Place::Leaf(_), Place::Core { plane, .. }) => Some(self.leaf_nodes + plane),
            (Place::Middle { plane: here, .. }, Place::Core { plane, uplink }) if here == plane => {
                Some(self.pod_leaves + uplink)
            }
            _ => None,
        }
    }

    fn place(&self, switch: usize) -> Place {
        match self.level(switch) {
            0 => Place::Leaf(switch),
            1 => {
                let middle = switch - self.leaves();
                Place::Middle { pod: middle / self.leaf_uplinks, plane: middle % self.leaf_uplinks }
            }
            _ => {
                let core = switch - self.first_core();
                Place::Core { plane: core / self.pod_leaves, uplink: core % self.pod_leaves }
            }
        }
    }

    fn leaves(&self) -> usize {
        self.nodes.div_ceil(self.leaf_nodes)
    }

    fn pods(&self) -> usize {
        self.leaves().div_ceil(self.pod_leaves)
    }

    fn middle(&self, pod: usize, plane: usize) -> usize {
        self.leaves() + pod * self.leaf_uplinks + plane
    }

    fn first_core(&self) -> usize {
        self.middle(self.pods(), 0)
    }
}
