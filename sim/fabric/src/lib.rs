//! What the two backends have in common: a set of cards and switches, as their hosts see it.

mod link;
mod partition;
mod pcie;
mod time;

pub use link::{Faults, Framing, Harm, Hazard, HeldCredit, Hop, LinkUse, Transfer};
pub use partition::{Crossing, Partition, Transport};
pub use pcie::{PcieLane, PcieRate, ToCard, ToHost};
pub use time::{Time, earlier};

use matchwire_spec::{End, JobTrace, MatchTrace, Network, Preset};

/// The cluster to build.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// With the clock and the link's rate that are to be simulated, whatever it was built for.
    pub preset: Preset,
    pub topology: Network,
    pub faults: Faults,
    /// One link, with its serialisers.
    pub wire: Time,
    /// One way between card and host.
    pub pcie: Time,
    pub pcie_rate: PcieRate,
    /// Evaluate a device only while it has work. Changes no result.
    pub skip_idle: bool,
    /// Changes no result.
    pub threads: usize,
    /// The part of it that this process simulates. Changes no result.
    pub partition: Partition,
}

impl Shape {
    /// Nodes on one switch, with perfect wires and PCIe 3.0 x16.
    pub fn flat(preset: Preset, nodes: usize, wire: Time, pcie: Time) -> Self {
        let (topology, faults) = (Network::flat(nodes), Faults::default());
        Self {
            preset,
            topology,
            faults,
            wire,
            pcie,
            pcie_rate: PcieRate::new(3, 16),
            skip_idle: true,
            threads: 1,
            partition: Partition::WHOLE,
        }
    }
}

/// Something that left a card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// `at` is when it reaches the host, so at least `Shape::pcie` after it left.
    Pcie { node: usize, at: Time, transaction: ToHost },
    /// `at` is when the matcher answered.
    Match { node: usize, at: Time, trace: MatchTrace },
    /// `at` is when a handler's job gave up its core.
    Job { node: usize, at: Time, trace: JobTrace },
}

/// Cards, links and switches. At time zero all are out of reset and idle.
pub trait Fabric {
    /// Has a transaction reach a card at `at`, which is not before the last limit given to
    /// `run_until`, nor before the last delivery to that card.
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard);

    /// No output will leave before this time. `None` if nothing can move until the next delivery,
    /// whether the hardware is empty or stuck.
    fn next_activity(&self) -> Option<Time>;

    /// Does all that happens before `limit`. Each card's matches are in order of time, and so are
    /// its writes. How a stretch of time is cut into calls changes no result.
    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>);

    /// When the first link that has stayed dead was given up, and its sending end.
    fn dead_link(&self) -> Option<(Time, End)>;

    /// By sending end, in the order of `Network::ends`, for those that this partition owns.
    fn links(&self) -> Vec<(End, LinkUse)>;

    /// Nothing that happens at one end of a link reaches the other sooner than this. It is not zero.
    fn lookahead(&self) -> Time;

    /// What has left for other partitions since the last call.
    fn take_crossings(&mut self) -> Vec<Crossing>;

    /// Takes what another partition has sent. Those of one link must keep their order.
    fn accept_crossing(&mut self, crossing: Crossing);

    /// Keeps each packet's hops from now on, if it can. Changes no result.
    fn log_hops(&mut self) {}

    /// Those since the last call. None comes later than the outputs that its packet's end causes.
    fn take_hops(&mut self) -> Vec<Hop> {
        Vec::new()
    }
}
