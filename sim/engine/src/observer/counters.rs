//! A card's own counters, read through its registers once the run is over.

use matchwire_fabric::{Fabric, Output, Shape, Time, ToCard, ToHost};
use matchwire_spec::{MatchTrace, Register, Role};
use matchwire_system::Failure;
use serde::{Deserialize, Serialize};

const REGISTERS: [Register; 9] = [
    Register::PostedPeak,
    Register::UnexpectedPeak,
    Register::Receives,
    Register::ExpectedShort,
    Register::ExpectedLong,
    Register::UnexpectedShort,
    Register::UnexpectedLong,
    Register::PostedHeldPeak,
    Register::UnexpectedHeldPeak,
];

/// The registers of the same names.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counters {
    pub posted_peak: u64,
    pub unexpected_peak: u64,
    pub receives: u64,
    pub expected_short: u64,
    pub expected_long: u64,
    pub unexpected_short: u64,
    pub unexpected_long: u64,
    pub posted_held_peak: u64,
    pub unexpected_held_peak: u64,
}

impl Counters {
    /// Messages that have arrived.
    pub fn messages(&self) -> u64 {
        self.expected_short + self.expected_long + self.unexpected_short + self.unexpected_long
    }

    /// Counts a message or a receive, after which the queues have these lengths.
    pub(super) fn count(&mut self, trace: &MatchTrace, short_limit: u32, lengths: [u64; 2]) {
        *match (trace.role, trace.hit, trace.length > short_limit) {
            (Role::Message, true, false) => &mut self.expected_short,
            (Role::Message, true, true) => &mut self.expected_long,
            (Role::Message, false, false) => &mut self.unexpected_short,
            (Role::Message, false, true) => &mut self.unexpected_long,
            _ => &mut self.receives,
        } += 1;
        self.posted_peak = self.posted_peak.max(lengths[0]);
        self.unexpected_peak = self.unexpected_peak.max(lengths[1]);
    }

    /// Reads the cards of a fabric that has been at rest since `now`.
    pub(crate) fn read_all(
        fabric: &mut dyn Fabric,
        shape: &Shape,
        mut now: Time,
    ) -> Result<Vec<Self>, Failure> {
        let nodes = shape.partition.nodes(&shape.topology);
        for node in nodes.clone() {
            for register in REGISTERS {
                fabric.deliver(node, now, ToCard::Load { offset: register.offset() });
            }
        }
        let mut outputs = Vec::new();
        while let Some(activity) = fabric.next_activity() {
            now = now.max(activity) + Time::from_ns(100);
            fabric.run_until(now, &mut outputs);
        }
        nodes.map(|card| Self::from_answers(card, &outputs)).collect()
    }

    fn from_answers(card: usize, outputs: &[Output]) -> Result<Self, Failure> {
        let mut answers = outputs.iter().filter_map(|output| match *output {
            Output::Pcie { node, transaction: ToHost::Loaded(value), .. } if node == card => {
                Some(value)
            }
            _ => None,
        });
        let silent = || Failure::internal(format!("card {card} did not answer a register read"));
        let mut next = || answers.next().ok_or_else(silent);
        Ok(Self {
            posted_peak: next()?,
            unexpected_peak: next()?,
            receives: next()?,
            expected_short: next()?,
            expected_long: next()?,
            unexpected_short: next()?,
            unexpected_long: next()?,
            posted_held_peak: next()?,
            unexpected_held_peak: next()?,
        })
    }
}
