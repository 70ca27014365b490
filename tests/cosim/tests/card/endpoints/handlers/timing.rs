//! What handlers cost other traffic, and how near the model's cycles are.

use super::jobs::send_by_handlers;
use super::programs::*;
use super::*;
use crate::cluster::Cluster;
use matchwire_cosim::instructions::{LOAD, immediate, register, store};
use matchwire_fabric::Time;
use rand::SeedableRng;

#[test]
fn traffic_without_handlers_takes_the_same_cycles_on_dpu_as_on_datacenter() {
    for_seeds(1, |random| {
        let seed = random.random();
        let [dpu, datacenter] = ["dpu", "datacenter"].map(|name| {
            let (preset, random) =
                (matchwire_presets::named(name).unwrap(), &mut Random::seed_from_u64(seed));
            let shape = shape(preset, crate::HOSTS);
            let rtl = RtlFabric::with_designs(shape, tops(preset, true), None).unwrap();
            let mut bench =
                Bench::on(Twins::around(Box::new(rtl), shape, &[ContextId(0)], seed), crate::HOSTS);
            crate::all_to_all(&mut bench.twins, random);
            bench.twins.compare_despite_races();
            super::super::random_accesses(&mut bench, 10, random);
            bench.twins.clusters().map(|cluster| {
                // A card tells of its own cores when its registers are read.
                let is_traffic = |output: &Output| {
                    !matches!(
                        output,
                        Output::Pcie { transaction: matchwire_fabric::ToHost::Loaded(_), .. }
                    )
                };
                Vec::from_iter(cluster.history.drain(..).filter(is_traffic))
            })
        });
        for (dpu, datacenter) in dpu.iter().zip(&datacenter) {
            dpu.iter().zip(datacenter).for_each(|(dpu, datacenter)| assert_eq!(dpu, datacenter));
            assert_eq!(dpu.len(), datacenter.len());
        }
    });
}

/// From now until the last thing leaves a card, and the cycles of all jobs.
fn measure(cluster: &mut Cluster, cycle: Time) -> [u64; 2] {
    let start = cluster.now;
    cluster.history.clear();
    cluster.settle();
    let (mut end, mut cycles) = (start, 0);
    for output in &cluster.history {
        let (Output::Pcie { at, .. } | Output::Match { at, .. } | Output::Job { at, .. }) = output;
        end = end.max(*at);
        if let Output::Job { trace, .. } = output {
            cycles += u64::from(trace.cycles);
        }
    }
    [(end - start).0 / cycle.0, cycles]
}

#[test]
fn the_models_cycles_are_near_those_of_the_hardware() {
    use HandlerAction::*;
    let work = |program: Program| {
        let used =
            [immediate(LOAD, 0, A, LOCAL, 70), register(1, 0, A, A, A), store(0, A, LOCAL, 90)];
        program.then(used).load(A, B, 0).then([register(1, 4, A, A, C)]).store(A, B, 4)
    };
    let computing = Program::new().constant(B, STATE_BASE).constant(C, 10).repeat(C, work).end();
    let thrice = |order| Program::new().constant(C, 3).repeat(C, |p| p.order(order, &[])).end();
    let awaited =
        |order| Program::new().order(order, &[]).set(CoreRegister::AwaitTransfers, 0).end();
    let answer =
        |bytes| Program::new().order(access_to(0, order(Put, PAYLOAD, bytes, 0)), &[]).end();
    let cases = [
        ("nothing", Program::new().end(), 8),
        ("computing", computing, 8),
        ("short answers", answer(8), 8),
        ("long answers", answer(1024), 1024),
        ("events", thrice(order(Tell, 0, 8, 0)), 8),
        ("writes", thrice(order(Write, PAYLOAD, 512, 61)), 1024),
        ("reads", awaited(order(Read, PAYLOAD, 2048, 61)), 8),
        ("vectors", awaited(order(Combine, PAYLOAD, 1024, 2048)), 8),
    ];
    let mut far = Vec::new();
    for preset in presets() {
        let mut bench = Bench::with_handlers(Box::new(skipping(preset)), preset, 1, 1);
        let mut compare = |bench: &mut Bench, name: &str, count| {
            let [rtl, model] =
                bench.twins.clusters().map(|cluster| measure(cluster, Time::cycle(preset)));
            println!("{preset:?}, {name} x {count}: {rtl:?} on the RTL, {model:?} on the model");
            // The hosts act only every so many cycles.
            if rtl[0].abs_diff(model[0]) > rtl[0] / 10 + 25 {
                far.push(format!("{name} x {count} in {preset:?}"));
            }
        };
        for (name, program, bytes) in &cases {
            bench.attach(1, 1, program);
            for count in [1, 100] {
                let message =
                    Access { queue: 1, confirm: false, ..to((1, 0), Verb::Enqueue, 0, *bytes) };
                (0..count).for_each(|_| bench.give_indirect((0, 0), message, SOURCE));
                compare(&mut bench, name, count);
            }
        }
        bench.attach(0, 1, &supplier());
        bench.attach(1, 2, &Program::new().for_payload(Write).end());
        send_by_handlers(&mut bench, REGION_BYTES);
        compare(&mut bench, "rendezvous", 1);
    }
    assert!(far.is_empty(), "{far:?}");
}
