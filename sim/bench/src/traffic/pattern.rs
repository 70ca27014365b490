//! Which node sends to which.

use clap::ValueEnum;
use rand::Rng;
use rand::rngs::SmallRng;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Pattern {
    /// Each message goes to any other node, with equal odds
    Uniform,
    /// Each node has one partner, drawn at random, and is the partner of one
    Permutation,
    /// Each node sends to the one that is --distance further on
    Shift,
    /// All send to node 0, whose link the load is of
    Incast,
}

/// Gives the node for a sender's next message, or `None` if that node sends nothing.
type Destination = Box<dyn Fn(usize, &mut SmallRng) -> Option<usize>>;

/// A pattern on so many nodes.
pub struct Flows {
    pub destination: Destination,
    /// How many senders' worth of traffic the busiest card takes. They share the load.
    pub fan_in: usize,
}

impl Pattern {
    /// There must be two nodes or more, and `distance` must be less than that.
    pub fn flows(self, nodes: usize, distance: usize, random: &mut SmallRng) -> Flows {
        let even = |destination| Flows { destination, fan_in: 1 };
        match self {
            Self::Uniform => even(Box::new(move |from, random| {
                Some((from + random.random_range(1..nodes)) % nodes)
            })),
            Self::Permutation => {
                // Sattolo's shuffle, which leaves no node its own partner.
                let mut partners = Vec::from_iter(0..nodes);
                (1..nodes).rev().for_each(|node| partners.swap(node, random.random_range(0..node)));
                even(Box::new(move |from, _| Some(partners[from])))
            }
            Self::Shift => even(Box::new(move |from, _| Some((from + distance) % nodes))),
            Self::Incast => Flows {
                destination: Box::new(|from, _| (from > 0).then_some(0)),
                fan_in: nodes - 1,
            },
        }
    }
}
