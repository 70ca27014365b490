//! When each rank sends, and to whom. Times are counted in mean gaps between a rank's sends, so that
//! one plan serves every load.

use super::options::Traffic;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::ops::Range;

/// Of the measured window. As much goes before it to fill the queues, and after it to keep them so.
const MARGIN: f64 = 0.25;
pub const LENGTH_IN_WINDOWS: f64 = 1.0 + 2.0 * MARGIN;

pub struct Send {
    pub due: f64,
    to: usize,
}

pub struct Plan {
    /// By rank, in order.
    pub sends: Vec<Vec<Send>>,
    /// The messages that are due in it are measured.
    pub window: Range<f64>,
    /// The ranks that share one load.
    pub sharers: usize,
}

impl Plan {
    /// Each rank is a Poisson source, and sends to the ranks that have its own place in their nodes.
    pub fn new(traffic: &Traffic, seed: u64) -> Self {
        let (mut random, per_node) = (SmallRng::seed_from_u64(seed), traffic.ranks_per_node);
        let flows = traffic.pattern.flows(traffic.nodes, traffic.distance, &mut random);
        let measured = f64::from(traffic.messages);
        let of_rank = |rank: usize| {
            let mut due = 0.0;
            let next = || {
                due -= (1.0 - random.random::<f64>()).ln();
                let node = (flows.destination)(rank / per_node, &mut random)?;
                let to = node * per_node + rank % per_node;
                (due < LENGTH_IN_WINDOWS * measured).then_some(Send { due, to })
            };
            std::iter::from_fn(next).collect()
        };
        Self {
            sends: (0..traffic.nodes * per_node).map(of_rank).collect(),
            window: MARGIN * measured..(1.0 + MARGIN) * measured,
            sharers: flows.fan_in * per_node,
        }
    }

    /// As `traffic.c` reads it.
    pub fn to_bytes(&self, gap_ns: f64) -> Vec<u8> {
        let mut receives = vec![0; self.sends.len()];
        self.sends.iter().flatten().for_each(|send| receives[send.to] += 1);
        let mut end = 0;
        let parts = self.sends.iter().zip(receives).flat_map(|(sends, receives)| {
            let count = sends.len() as u64;
            end += count;
            [end - count, count, receives]
        });
        let send = |&Send { due, to }: &Send| [(1e3 * gap_ns * due) as u64, to as u64];
        parts.chain(self.sends.iter().flatten().flat_map(send)).flat_map(u64::to_ne_bytes).collect()
    }
}
