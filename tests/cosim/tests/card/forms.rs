//! Every form of the card and the switch, side by side.

use matchwire_cosim::designs;
use matchwire_fabric::{Crossing, Fabric, LinkUse, Output, Shape, Time, ToCard};
use matchwire_rtl::{RtlFabric, tops};
use matchwire_spec::End;
use matchwire_verilated::Design;

/// What sets a form apart, and its card and switch.
pub type Form = (&'static str, [&'static Design; 2]);

/// Gives all the same inputs and stalls, and panics as soon as one differs.
pub struct Forms {
    /// Clocked in every cycle.
    exported: RtlFabric,
    /// These stop their clocks when they are idle.
    others: Vec<(&'static str, RtlFabric)>,
}

impl Forms {
    pub fn stalled_at_random(shape: Shape, seed: u64) -> Self {
        // No other form may run beside it, or that would show a bug which the tests miss.
        if matchwire_cosim::mutants(shape.preset).is_some() {
            return Self::of_many_switches(shape, seed);
        }
        let skipping @ [_, switch] = tops(shape.preset, true);
        let mut others = vec![("skipping", skipping)];
        if shape.preset == matchwire_presets::ecp5() {
            others.push(("poisoning", [&designs::POISONED_NIC, &designs::POISONED_SWITCH]));
            #[cfg(feature = "raw")]
            others.push(("the export", [&designs::RAW_NIC, switch]));
        }
        // Nine idle crossbars would take most of the time. The switch's own tests use the exported form.
        let [card, plain] = tops(shape.preset, false);
        let switch = if shape.preset.has_adaptive_routing() { switch } else { plain };
        Self::of(shape, seed, [card, switch], &others)
    }

    /// Without the exported form, whose idle switches cost as much as busy ones.
    pub fn of_many_switches(shape: Shape, seed: u64) -> Self {
        let tops = matchwire_cosim::mutants(shape.preset).unwrap_or(tops(shape.preset, true));
        Self::of(shape, seed, tops, &[("stopping the clock", tops)])
    }

    pub fn of(shape: Shape, seed: u64, exported: [&'static Design; 2], others: &[Form]) -> Self {
        let build = |designs, skip_idle| {
            let shape = Shape { skip_idle, ..shape };
            let mut fabric = RtlFabric::with_designs(shape, designs, None).unwrap();
            fabric.stall_at_random(seed);
            fabric
        };
        let others = others.iter().map(|&(name, designs)| (name, build(designs, true)));
        Self { exported: build(exported, false), others: others.collect() }
    }
}

/// A stopped clock's stalls are counted only once it starts again.
fn traffic(fabric: &RtlFabric) -> Vec<(End, LinkUse)> {
    let links = fabric.links().into_iter();
    links.map(|(end, used)| (end, LinkUse { stalled: Time::ZERO, ..used })).collect()
}

impl Fabric for Forms {
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard) {
        self.others.iter_mut().for_each(|(_, other)| other.deliver(node, at, transaction.clone()));
        self.exported.deliver(node, at, transaction);
    }

    fn next_activity(&self) -> Option<Time> {
        self.others.iter().filter_map(|(_, other)| other.next_activity()).min()
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        let start = outputs.len();
        self.exported.run_until(limit, outputs);
        for (name, other) in &mut self.others {
            let mut found = Vec::new();
            other.run_until(limit, &mut found);
            assert_eq!(found, outputs[start..], "{name} has changed an output");
            assert_eq!(
                traffic(other),
                traffic(&self.exported),
                "{name} has changed a link's traffic"
            );
        }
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

/// The fault is of the kind that the export could make: a field's offset is wrong.
#[cfg(feature = "raw")]
#[test]
#[should_panic(expected = "the export has changed")]
fn a_planted_fault_of_the_export_is_noticed() {
    use matchwire_spec::{ContextId, Opcode, SendCommand};
    let shape = crate::twins::shape(matchwire_presets::ecp5(), 2);
    let [_, switch] = tops(shape.preset, true);
    let raw = ("the export", [&designs::RAW_NIC, switch]);
    let forms = Forms::of(shape, 0, [&designs::FAULTY_NIC, switch], &[raw]);
    let mut cluster = crate::cluster::Cluster::new(Box::new(forms), &shape, &[ContextId(0)], 0);
    let (opcode, words) = (Opcode::SendInline, crate::words(8));
    let send = SendCommand { opcode, words, node: 1, length: 8, ..SendCommand::default() };
    cluster.hosts[0].command(send.encode(), &[0; 8]);
    cluster.settle();
}
