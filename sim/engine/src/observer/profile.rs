//! What one rank asked of its card, in memory that does not grow with the run.

use matchwire_fabric::Time;
use matchwire_runtime::Rank;
use matchwire_spec::{MatchTrace, Role};
use serde::{Deserialize, Serialize};

/// The most steps of a `Timeline`, and the most columns of traffic.
const STEPS: usize = 256;
const TRAFFIC_CELLS: usize = 128;

/// Element n counts the values of n bits: 0, then 1, then 2 and 3, then 4 to 7, and so on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Histogram(pub Vec<u64>);

impl Histogram {
    fn count(&mut self, value: u64) {
        let bits = (u64::BITS - value.leading_zeros()) as usize;
        self.0.resize(self.0.len().max(bits + 1), 0);
        self.0[bits] += 1;
    }
}

/// A queue's greatest length in each step of time. The steps double as the run goes on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline {
    step: Time,
    peaks: Vec<u32>,
    length: u32,
}

impl Timeline {
    fn set(&mut self, at: Time, length: u32) {
        self.reach(at);
        self.length = length;
        if let Some(peak) = self.peaks.last_mut() {
            *peak = length.max(*peak);
        }
    }

    fn reach(&mut self, at: Time) {
        while at.0 / self.step.0 >= STEPS as u64 {
            self.step = self.step * 2;
            self.peaks =
                self.peaks.chunks(2).map(|pair| pair[0].max(pair[pair.len() - 1])).collect();
        }
        let steps = (at.0 / self.step.0) as usize + 1;
        self.peaks.resize(self.peaks.len().max(steps), self.length);
    }

    /// When its last step starts.
    pub fn last_step(&self) -> Time {
        self.step * self.peaks.len().saturating_sub(1) as u64
    }

    /// The step and the peaks up to `end`. The step is the same for all that end then.
    pub fn until(&self, end: Time) -> (Time, Vec<u32>) {
        let mut whole = self.clone();
        whole.reach(end);
        (whole.step, whole.peaks)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// These two are by `Queue`.
    pub lengths: [Timeline; 2],
    pub search_lengths: [Histogram; 2],
    /// Of the messages that arrived.
    pub sizes: Histogram,
    /// Receives that are exact, have any source, any tag, or both.
    pub receives: [u64; 4],
    /// Messages and bytes that were sent to each run of `ranks_per_cell`.
    pub traffic: Vec<[u64; 2]>,
    pub ranks_per_cell: usize,
}

impl Profile {
    pub(super) fn new(ranks: usize) -> Self {
        let timeline = Timeline { step: Time::from_ns(1), peaks: Vec::new(), length: 0 };
        let ranks_per_cell = ranks.div_ceil(TRAFFIC_CELLS).next_power_of_two();
        Self {
            lengths: [timeline.clone(), timeline],
            search_lengths: Default::default(),
            sizes: Histogram::default(),
            receives: [0; 4],
            traffic: vec![[0; 2]; ranks.div_ceil(ranks_per_cell)],
            ranks_per_cell,
        }
    }

    pub(super) fn set_lengths(&mut self, at: Time, lengths: [u64; 2]) {
        self.lengths.iter_mut().zip(lengths).for_each(|(line, length)| line.set(at, length as u32));
    }

    pub(super) fn count_search(&mut self, trace: &MatchTrace, inspected: u64) {
        self.search_lengths[trace.role.searches() as usize].count(inspected);
        if trace.role == Role::Message {
            self.sizes.count(trace.length.into());
        } else {
            self.receives[usize::from(trace.any_source) + 2 * usize::from(trace.any_tag)] += 1;
        }
    }

    pub(super) fn count_send(&mut self, to: Rank, length: u32) {
        if let Some([messages, bytes]) = self.traffic.get_mut(to.index() / self.ranks_per_cell) {
            *messages += 1;
            *bytes += u64::from(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeline_keeps_each_peak_and_a_standing_length_as_its_steps_double() {
        let mut line = Profile::new(1).lengths[0].clone();
        for (ns, length) in [(3, 9), (4, 2), (600, 0), (900, 5)] {
            line.set(Time::from_ns(ns), length);
        }
        let (step, peaks) = line.until(Time::from_ns(1000));
        let expected = [vec![9; 2], vec![2; 149], vec![0; 74], vec![5; 26]].concat();
        assert_eq!((step, peaks), (Time::from_ns(4), expected));
    }
}
