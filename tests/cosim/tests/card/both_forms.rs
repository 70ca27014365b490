//! The exported Verilog, clocked in every cycle, beside the form that skips what is idle.

use matchwire_fabric::{Crossing, Fabric, LinkUse, Output, Shape, Time, ToCard};
use matchwire_rtl::RtlFabric;
use matchwire_spec::End;

/// Gives both the same inputs and stalls, and panics as soon as they differ.
pub struct BothForms {
    exported: RtlFabric,
    skipping: RtlFabric,
}

impl BothForms {
    pub fn stalled_at_random(shape: Shape, seed: u64) -> Self {
        let [exported, skipping] = [false, true].map(|skip_idle| {
            let mut fabric = RtlFabric::new(Shape { skip_idle, ..shape }, None).unwrap();
            fabric.stall_at_random(seed);
            fabric
        });
        Self { exported, skipping }
    }
}

impl Fabric for BothForms {
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard) {
        self.exported.deliver(node, at, transaction.clone());
        self.skipping.deliver(node, at, transaction);
    }

    fn next_activity(&self) -> Option<Time> {
        self.skipping.next_activity()
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        let (mut wanted, start) = (Vec::new(), outputs.len());
        self.exported.run_until(limit, &mut wanted);
        self.skipping.run_until(limit, outputs);
        assert_eq!(outputs[start..], wanted, "skipping has changed an output");
        // A stopped clock's stalls are counted only once it starts again.
        let [found, wanted] = [&self.skipping, &self.exported].map(|fabric| {
            let links = fabric.links().into_iter();
            Vec::from_iter(links.map(|(end, used)| (end, LinkUse { stalled: Time::ZERO, ..used })))
        });
        assert_eq!(found, wanted, "skipping has changed a link's traffic");
    }

    fn dead_link(&self) -> Option<(Time, End)> {
        self.exported.dead_link()
    }

    fn links(&self) -> Vec<(End, LinkUse)> {
        self.exported.links()
    }

    fn lookahead(&self) -> Time {
        self.exported.lookahead()
    }

    fn take_crossings(&mut self) -> Vec<Crossing> {
        unreachable!("these tests have one partition")
    }

    fn accept_crossing(&mut self, _: Crossing) {
        unreachable!("these tests have one partition")
    }
}
