//! Charges the rank's processor for its driver's work in host memory.

use crate::Core;
use matchwire_baselines::Lists;
use matchwire_driver::{Meter, Work};
use matchwire_fabric::Time;
use matchwire_mailbox::Step;
use matchwire_spec::Role;
use std::sync::atomic::Ordering::Relaxed;

/// Its user must hold the processor.
pub struct SimulatedMeter {
    processor: &'static Core,
    /// Prices the searches that the driver makes under a host baseline.
    lists: Lists,
    posts: u32,
}

impl SimulatedMeter {
    pub fn new(processor: &'static Core) -> Self {
        Self { processor, lists: Lists::default(), posts: 0 }
    }
}

impl Meter for SimulatedMeter {
    fn record(&mut self, work: Work) {
        let setup = &self.processor.setup;
        self.processor.spend(match work {
            Work::Send(sent) => return self.processor.log(Step::Send(sent)),
            Work::Spill(queue) => return self.processor.log(Step::Spill(queue)),
            Work::Settle(trace) => return self.processor.log(Step::Settle(trace)),
            Work::Post => return self.posts = self.posts.wrapping_add(1),
            Work::Lookup => setup.host.lookup,
            Work::Copy(bytes) => setup.host.copy_time(bytes),
            Work::Fetch(bytes) => setup.host.fetch_time(bytes),
            Work::Expose(bytes) if setup.mpi.eager_copy => setup.host.copy_time(bytes),
            Work::Register if setup.host.registration > Time::ZERO => setup.host.registration,
            Work::Note if setup.host.neighbour > Time::ZERO => setup.host.neighbour,
            Work::Expose(_) | Work::Register | Work::Note => return,
            Work::Search(mut trace) => {
                trace.any_tag |=
                    trace.role != Role::Message && self.processor.prices_as_wildcards.load(Relaxed);
                self.processor.post(Step::Search { trace, posts: self.posts });
                let baseline = setup.baseline().filter(|_| setup.nic.matching.is_on_host());
                let priced =
                    baseline.and_then(|baseline| Some(baseline.price(self.lists.record(&trace)?)));
                priced.unwrap_or(setup.host.lookup)
            }
        });
    }
}
