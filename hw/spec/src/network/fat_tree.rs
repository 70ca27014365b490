//! One switch, or a fat tree of two or three levels.
//!
//! Switches are numbered level by level, from the leaves. The low ports of each lead down, and the
//! rest up. A *pod* is a set of leaves that share their parents; with two levels there is one.

use super::{End, Links, Ports, Topology, Unbuildable, Ways, port_set};
use crate::LANES;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FatTree {
    places: usize,
    levels: usize,
    leaf_places: usize,
    leaf_uplinks: usize,
    /// With three levels, this is also the number of uplinks of a spine.
    pod_leaves: usize,
}

enum Position {
    Leaf(usize),
    Spine { pod: usize, plane: usize },
    Core { plane: usize, uplink: usize },
}

impl FatTree {
    /// The fewest levels that hold so many cards, using `radix` ports of each switch. A leaf has
    /// `oversubscription` cards for each uplink, and the levels above are not oversubscribed.
    pub fn new(places: usize, radix: usize, oversubscription: usize) -> Result<Self, Unbuildable> {
        if !(1..radix).contains(&oversubscription) {
            return Err(Unbuildable::Oversubscription);
        }
        let leaf_uplinks = radix / (oversubscription + 1);
        let leaf_places = leaf_uplinks * oversubscription;
        let most = leaf_places * (radix / 2) * radix;
        if !(1..=most).contains(&places) {
            Err(Unbuildable::Places { most })
        } else if places <= radix {
            Ok(Self::flat(places))
        } else if places <= leaf_places * radix {
            Ok(Self { places, levels: 2, leaf_places, leaf_uplinks, pod_leaves: radix })
        } else {
            Ok(Self { places, levels: 3, leaf_places, leaf_uplinks, pod_leaves: radix / 2 })
        }
    }

    /// One switch, with place n on port n.
    pub fn flat(places: usize) -> Self {
        Self { places, levels: 1, leaf_places: places, leaf_uplinks: 0, pod_leaves: 1 }
    }

    fn position(&self, switch: usize) -> Position {
        if let Some(core) = switch.checked_sub(self.first_core()) {
            Position::Core { plane: core / self.pod_leaves, uplink: core % self.pod_leaves }
        } else if let Some(spine) = switch.checked_sub(self.leaves()) {
            Position::Spine { pod: spine / self.leaf_uplinks, plane: spine % self.leaf_uplinks }
        } else {
            Position::Leaf(switch)
        }
    }

    fn ports_up(&self, switch: usize) -> Range<usize> {
        match self.position(switch) {
            Position::Leaf(_) => self.leaf_places..self.leaf_places + self.leaf_uplinks,
            Position::Spine { .. } if self.levels == 3 => self.pod_leaves..2 * self.pod_leaves,
            _ => 0..0,
        }
    }

    /// A packet climbs until the leaf is below it, and then descends.
    fn ports_towards(&self, switch: usize, leaf: usize) -> Range<usize> {
        let only = |port| port..port + 1;
        match self.position(switch) {
            Position::Spine { pod, .. } if pod == leaf / self.pod_leaves => {
                only(leaf % self.pod_leaves)
            }
            Position::Core { .. } => only(leaf / self.pod_leaves),
            _ => self.ports_up(switch),
        }
    }

    fn reaches(&self, links: &Links, switch: usize, leaf: usize) -> bool {
        let leads_on =
            |port| links.far(switch, port).is_some_and(|far| self.reaches(links, far, leaf));
        switch == leaf || self.ports_towards(switch, leaf).any(leads_on)
    }

    fn leaves(&self) -> usize {
        self.places.div_ceil(self.leaf_places)
    }

    fn pods(&self) -> usize {
        self.leaves().div_ceil(self.pod_leaves)
    }

    fn spine(&self, pod: usize, plane: usize) -> usize {
        self.leaves() + pod * self.leaf_uplinks + plane
    }

    fn first_core(&self) -> usize {
        self.spine(self.pods(), 0)
    }
}

impl Topology for FatTree {
    fn places(&self) -> usize {
        self.places
    }

    fn switches(&self) -> usize {
        let cores = if self.levels == 3 { self.leaf_uplinks * self.pod_leaves } else { 0 };
        self.first_core() + cores
    }

    fn radix(&self) -> usize {
        let above =
            if self.levels == 3 { self.pods().max(2 * self.pod_leaves) } else { self.leaves() };
        above.max(self.leaf_places + self.leaf_uplinks)
    }

    fn peer(&self, end: End) -> Option<End> {
        let Self { leaf_places, leaf_uplinks, pod_leaves, .. } = *self;
        let (switch, port) = match end {
            End::Card(place) => (place / leaf_places, place % leaf_places),
            End::Port { switch, port } => match self.position(switch) {
                Position::Leaf(leaf) if port < leaf_places => {
                    let place = leaf * leaf_places + port;
                    return (place < self.places).then_some(End::Card(place));
                }
                Position::Leaf(leaf) if port < leaf_places + leaf_uplinks => {
                    (self.spine(leaf / pod_leaves, port - leaf_places), leaf % pod_leaves)
                }
                Position::Spine { pod, plane } if port < pod_leaves => {
                    let leaf = pod * pod_leaves + port;
                    (leaf < self.leaves()).then_some((leaf, leaf_places + plane))?
                }
                Position::Spine { pod, plane } if self.levels == 3 && port < 2 * pod_leaves => {
                    (self.first_core() + plane * pod_leaves + port - pod_leaves, pod)
                }
                Position::Core { plane, uplink } if port < self.pods() => {
                    (self.spine(port, plane), pod_leaves + uplink)
                }
                _ => return None,
            },
        };
        Some(End::Port { switch, port })
    }

    fn switch_name(&self, switch: usize) -> String {
        match self.position(switch) {
            _ if self.levels == 1 => "switch".into(),
            Position::Leaf(leaf) => format!("leaf{leaf}"),
            Position::Spine { .. } => format!("spine{}", switch - self.leaves()),
            Position::Core { .. } => format!("core{}", switch - self.first_core()),
        }
    }

    fn longest_route(&self) -> usize {
        2 * self.levels
    }

    fn ways(&self, links: &Links, from: usize, to: usize) -> Ways {
        let ports = self.ports_towards(from, to);
        Ways { minimal: links.leading(from, ports, |far| self.reaches(links, far, to)), detours: 0 }
    }

    fn uplinks(&self, _: &Links, switch: usize) -> Ports {
        port_set(self.ports_up(switch))
    }

    fn roots(&self) -> usize {
        self.leaf_uplinks.max(1) * if self.levels == 3 { self.pod_leaves } else { 1 }
    }

    /// Each level takes its own digit, which is known as destination-mod-k.
    fn turn(&self, switch: usize, number: usize) -> usize {
        if switch < self.leaves() { number } else { number / self.leaf_uplinks }
    }

    /// No route needs a second lane. But flows that are spread meet at random, and in one lane
    /// each packet that waits would hold up all behind it.
    fn lane_step(&self, switch: usize, port: usize, is_adaptive: bool) -> usize {
        let has_card = switch < self.leaves() && port < self.leaf_places;
        if is_adaptive && has_card && self.levels > 1 { port % LANES } else { 0 }
    }
}
