//! The designs that skip their idle blocks, against those that are exported, pin by pin.
//!
//! Noise reaches what no sound traffic does. `card/forms.rs` compares the two under traffic.

use matchwire_cosim::{for_seeds, run_cycles};
use matchwire_rtl::tops;
use matchwire_verilated::Model;
use rand::Rng;
use rand::seq::IndexedRandom;

const CYCLES_TO_EMPTY_TABLES: u64 = 100_000;
const PHASES: usize = 40;
const CYCLES_PER_PHASE: usize = 64;

#[test]
fn noise_on_every_input_gives_the_same_outputs() {
    let pairs = [matchwire_presets::datacenter(), matchwire_presets::ecp5()]
        .map(|preset| tops(preset, false).into_iter().zip(tops(preset, true)));
    for (plain, quick) in pairs.into_iter().flatten() {
        for_seeds(2, |random| {
            let mut models = [plain, quick].map(|design| Model::new(design, "noisy"));
            for model in &mut models {
                let idle = model.pin("idle");
                run_cycles(CYCLES_TO_EMPTY_TABLES, |_| {
                    model.tick();
                    model.bit(idle)
                });
            }
            let ports = plain.ports().iter().filter(|port| port.name != "clock");
            let ports =
                ports.map(|port| (port, [plain, quick].map(|design| design.pin(port.name))));
            let (inputs, outputs): (Vec<_>, Vec<_>) = ports.partition(|(port, _)| port.input);
            for phase in 0..PHASES {
                // Quiet phases let blocks fall asleep, and sparse bits make more sense to them.
                let changes = *[0.0, 0.01, 0.1, 0.5].choose(random).unwrap();
                let density = *[0.02, 0.5].choose(random).unwrap();
                // Emptying the tables again takes longer than all the phases.
                let resets = if phase < PHASES - 4 { 0.0 } else { 0.01 };
                for _ in 0..CYCLES_PER_PHASE {
                    for (port, pins) in &inputs {
                        let mut value = [0; 64];
                        match port.name {
                            "reset" => value[0] = random.random_bool(resets).into(),
                            _ if !random.random_bool(changes) => continue,
                            _ if port.bits == 1 => random.fill(&mut value),
                            _ => value.fill_with(|| {
                                random.random::<u8>() * u8::from(random.random_bool(density))
                            }),
                        }
                        models.iter_mut().zip(pins).for_each(|(m, &pin)| m.set_bytes(pin, &value));
                    }
                    models.iter_mut().for_each(Model::tick);
                    for (port, pins) in &outputs {
                        let [wanted, found] = [0, 1].map(|n| models[n].bytes(pins[n]));
                        assert_eq!(
                            found,
                            wanted,
                            "{} of {} in phase {phase}",
                            port.name,
                            quick.name()
                        );
                    }
                }
            }
        });
    }
}
