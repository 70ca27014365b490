//! The counts of a rank's searches, and the most entries that a card has held, which its registers
//! tell once the run is over.

use crate::Job;
use matchwire_fabric::{Fabric, Output, Time, ToCard, ToHost};
use matchwire_spec::{Ending, JobTrace, MatchTrace, NodeId, Register, Role};
use matchwire_system::Failure;
use serde::{Deserialize, Serialize};

const CARD_REGISTERS: [Register; 2] = [Register::CardPostedPeak, Register::CardUnexpectedPeak];
/// Each context has its own.
const REGISTERS: [Register; 2] = [Register::PostedHeldPeak, Register::UnexpectedHeldPeak];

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
}

/// What the card's cores have done for one rank.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct HandlerJobs {
    pub jobs: u64,
    pub failed: u64,
    pub instructions: u64,
    pub cycles: u64,
}

impl HandlerJobs {
    pub(super) fn count(&mut self, trace: &JobTrace) {
        self.jobs += 1;
        self.failed += u64::from(trace.ending != Ending::Returned);
        self.instructions += u64::from(trace.instructions);
        self.cycles += u64::from(trace.cycles);
    }
}

pub struct CardCounters {
    /// `CARD_REGISTERS`.
    pub held_peaks: [u64; 2],
    /// `REGISTERS`.
    pub contexts: Vec<[u64; 2]>,
}

impl CardCounters {
    /// Reads this partition's cards, whose fabric has been at rest since `now`.
    pub fn read_all(
        fabric: &mut dyn Fabric,
        job: &Job,
        mut now: Time,
    ) -> Result<Vec<Self>, Failure> {
        let contexts = |node| job.placement.ranks_on(node).map(|r| job.placement.context_of(r));
        for node in job.own_nodes() {
            let of_contexts = contexts(node)
                .flat_map(|context| REGISTERS.map(|register| context.offset(register.offset())));
            for offset in CARD_REGISTERS.map(Register::offset).into_iter().chain(of_contexts) {
                fabric.deliver(node.index(), now, ToCard::Load { offset });
            }
        }
        let mut outputs = Vec::new();
        while let Some(activity) = fabric.next_activity() {
            now = now.max(activity) + Time::from_ns(100);
            fabric.run_until(now, &mut outputs);
        }
        let mut answers = vec![Vec::new(); job.placement.node_count().into()];
        for output in outputs {
            if let Output::Pcie { node, transaction: ToHost::Loaded(value), .. } = output {
                answers[node].push(value);
            }
        }
        let card = |node: NodeId| {
            let silent =
                || Failure::internal(format!("card {node} did not answer a register read"));
            Self::from_answers(&answers[node.index()], contexts(node).len()).ok_or_else(silent)
        };
        job.own_nodes().map(card).collect()
    }

    fn from_answers(answers: &[u64], contexts: usize) -> Option<Self> {
        let (&held_peaks, rest) = answers.split_first_chunk()?;
        Some(Self { held_peaks, contexts: rest.as_chunks().0.get(..contexts)?.into() })
    }
}
