//! How busy each link has been over time, in memory that does not grow with the run.

use matchwire_fabric::{Fabric, Output, Time};

const STEPS: u64 = 128;
/// A shorter step would show single packets.
const FIRST_STEP: Time = Time::from_ns(256);

/// Stops the fabric at the end of each step to read its links. The steps double as the run goes on.
pub struct LinkHistory {
    pub step: Time,
    /// By step and then by link, how long that had been busy by the step's end.
    samples: Vec<Vec<Time>>,
}

impl LinkHistory {
    pub fn new() -> Self {
        Self { step: FIRST_STEP, samples: Vec::new() }
    }

    /// As [`Fabric::run_until`].
    pub fn run_until(&mut self, fabric: &mut dyn Fabric, limit: Time, outputs: &mut Vec<Output>) {
        while self.step * STEPS <= limit {
            self.step = self.step * 2;
            self.samples = self.samples.drain(..).skip(1).step_by(2).collect();
        }
        while let end = self.step * (self.samples.len() as u64 + 1)
            && end <= limit
        {
            fabric.run_until(end, outputs);
            self.samples.push(fabric.links().iter().map(|(_, usage)| usage.busy).collect());
        }
        fabric.run_until(limit, outputs);
    }

    /// How long the link at this place of [`Fabric::links`] was busy in each step, given the total.
    pub fn busy(&self, link: usize, total: Time) -> Vec<Time> {
        let mut counted = Time::ZERO;
        let in_step = |so_far: Time| {
            // A packet counts in full when it starts, so some of it may belong to the next step.
            let busy = self.step.min(so_far - counted);
            counted += busy;
            busy
        };
        self.samples.iter().map(|sample| sample[link]).chain([total]).map(in_step).collect()
    }
}
