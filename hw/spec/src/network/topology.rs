//! What a kind of network must say of itself.

use super::{End, Ports, port_set};
use std::fmt::Debug;

/// A way to cable switches, and to route among them. It knows a card only by its *place*, so
/// `End::Card` has a place's number here.
///
/// No packet may come to wait for itself, by way of other packets' links and lanes.
/// `hw/spec/tests/network.rs` checks that, for each topology that it lists.
pub trait Topology: Debug + Send + Sync {
    /// The cards that can be plugged in.
    fn places(&self) -> usize;

    fn switches(&self) -> usize;

    /// No switch uses more ports.
    fn radix(&self) -> usize;

    /// The other end of the cable, if there is one.
    fn peer(&self, end: End) -> Option<End>;

    fn switch_name(&self, switch: usize) -> String;

    /// The most links from card to card, while none is down.
    fn longest_route(&self) -> usize;

    /// The ports that lead on from a switch to another that has places.
    fn ways(&self, links: &Links, from: usize, to: usize) -> Ways;

    /// The ports towards the roots of aggregation trees, whether their links are up or down. All
    /// trees must agree on which way a link climbs, or their results could wait for each other.
    fn uplinks(&self, links: &Links, switch: usize) -> Ports;

    /// How many ways up to a root there are, of which `turn` picks one.
    fn roots(&self) -> usize {
        1
    }

    /// Which of a switch's equal ports a place or a tree with this number takes, modulo their count.
    fn turn(&self, _switch: usize, number: usize) -> usize {
        number
    }

    /// By how many lanes a packet moves up as it comes in by this port.
    fn lane_step(&self, switch: usize, port: usize, is_adaptive: bool) -> usize;
}

/// The good ports for one destination. With no `minimal` one it cannot be reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ways {
    pub minimal: Ports,
    /// Longer ways, which only a packet in lane 0 may take.
    pub detours: Ports,
}

/// The links between switches that are up.
#[derive(Debug)]
pub struct Links {
    radix: usize,
    /// By switch and port, the switch at the far end.
    far: Vec<Option<u16>>,
}

impl Links {
    pub(super) fn new(topology: &dyn Topology, is_down: impl Fn(End) -> bool) -> Self {
        let radix = topology.radix();
        let far = |index| {
            let near = End::Port { switch: index / radix, port: index % radix };
            match topology.peer(near)? {
                End::Port { switch, .. } if !is_down(near) => Some(switch as u16),
                _ => None,
            }
        };
        Self { radix, far: (0..topology.switches() * radix).map(far).collect() }
    }

    /// The switch that a port leads to.
    pub fn far(&self, switch: usize, port: usize) -> Option<usize> {
        self.far[switch * self.radix + port].map(usize::from)
    }

    /// Those of a switch's `ports` that lead to a switch which passes the test.
    pub fn leading(
        &self,
        switch: usize,
        ports: impl IntoIterator<Item = usize>,
        test: impl Fn(usize) -> bool,
    ) -> Ports {
        port_set(ports.into_iter().filter(|&port| self.far(switch, port).is_some_and(&test)))
    }
}

/// No such network can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unbuildable {
    /// The oversubscription leaves a switch no port for another.
    Oversubscription,
    /// At this radix it holds from 1 to `most` cards.
    Places { most: usize },
}
