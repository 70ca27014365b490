//! The ALU against the processor's own arithmetic, and for floats of 16 bits against LLVM's.

use matchwire_cosim::designs::{ALU_DATACENTER, ALU_ECP5};
use matchwire_cosim::operands::{corners, vector_near};
use matchwire_cosim::{Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_hw::reduce::ALU_LATENCY;
use matchwire_presets::{datacenter, ecp5};
use matchwire_spec::arithmetic::combine;
use matchwire_spec::{Element, Operation};
use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half};
use std::collections::VecDeque;

/// The wider preset's beat.
const MOST_BEAT_BYTES: usize = 64;

struct Job {
    operation: Operation,
    element: Element,
    operands: [Option<Vec<u8>>; 2],
}

impl Job {
    fn random(random: &mut Random, operation: Operation, element: Element, bytes: usize) -> Self {
        let left = vector_near(random, element, &[], bytes);
        let mut operands = [Some(vector_near(random, element, &left, bytes)), Some(left)];
        operands.rotate_left(random.random_range(0..2));
        Self { operation, element, operands }
    }

    fn expected(&self) -> Vec<u8> {
        let [Some(left), Some(right)] = &self.operands else {
            return self.operands.iter().flatten().next().expect("a job has an operand").clone();
        };
        let mut result = left.clone();
        combine(self.operation, self.element, &mut result, right);
        let outside = match self.element {
            Element::F16 => by_llvm::<Half>(self.operation, left, right),
            Element::BF16 => by_llvm::<BFloat>(self.operation, left, right),
            _ => None,
        };
        assert!(
            outside.is_none_or(|outside| outside == result),
            "the contract's arithmetic is off"
        );
        result
    }

    /// The bits of a valid `Task`.
    fn task(&self, last: bool) -> u64 {
        1 | u64::from(last) << 1 | (self.operation as u64) << 2 | (self.element as u64) << 5
    }
}

/// `None` for a bitwise operation.
fn by_llvm<F: Float>(operation: Operation, left: &[u8], right: &[u8]) -> Option<Vec<u8>> {
    let combine: fn(F, F) -> F = match operation {
        Operation::Sum => |a, b| (a + b).value,
        Operation::Min | Operation::MinLoc => F::minimum,
        Operation::Max | Operation::MaxLoc => F::maximum,
        _ => return None,
    };
    let load = |bytes: &[u8; 2]| F::from_bits(u16::from_le_bytes(*bytes).into());
    let store =
        |float: F| (if float.is_nan() { F::NAN } else { float }.to_bits() as u16).to_le_bytes();
    let pairs = left.as_chunks().0.iter().zip(right.as_chunks().0);
    Some(pairs.flat_map(|(a, b)| store(combine(load(a), load(b)))).collect())
}

/// Runs the jobs back to back in both presets. Each result must come after just `ALU_LATENCY`.
fn check(jobs: &[Job], random: &mut Random, mut gaps: Stalls) {
    for (design, preset) in [(&ALU_DATACENTER, datacenter()), (&ALU_ECP5, ecp5())] {
        let mut alu = Model::new(design, "alu");
        let inputs = [("left_task", "left"), ("right_task", "right")];
        let inputs = inputs.map(|(task, data)| (alu.pin(task), alu.pin(data)));
        let [result_task, result, busy] = ["result_task", "result", "busy"].map(|n| alu.pin(n));
        let width = alu.bits(result) / 8;

        let mut waiting = VecDeque::new();
        for job in jobs.iter().filter(|job| preset.reduces(job.element)) {
            let expected = job.expected();
            for (n, beat) in expected.chunks(width).enumerate() {
                let task = job.task((n + 1) * width >= expected.len());
                waiting.push_back((job, task, n * width..n * width + beat.len(), beat.to_vec()));
            }
        }
        let mut inside = VecDeque::new();
        run_cycles(1000 + 10 * waiting.len() as u64, |now| {
            let beat = if gaps.now() { None } else { waiting.pop_front() };
            for (side, &(task_pin, data_pin)) in inputs.iter().enumerate() {
                let operand = beat.as_ref().and_then(|(job, task, range, _)| {
                    Some((*task, &job.operands[side].as_ref()?[range.clone()]))
                });
                let noise: [u8; MOST_BEAT_BYTES] = random.random();
                let (task, data) = operand.unwrap_or((random.random_range(0..256) << 1, &noise));
                alu.set(task_pin, task);
                alu.set_bytes(data_pin, data);
            }
            inside.extend(beat.map(|beat| (now + ALU_LATENCY as u64, beat)));
            alu.eval();
            assert_eq!(alu.is_high(busy), !inside.is_empty());
            match inside.pop_front_if(|(due, _)| *due == now) {
                None => assert_eq!(alu.get(result_task) & 1, 0, "a result out of turn"),
                Some((_, (job, task, range, expected))) => {
                    assert_eq!(alu.get(result_task), task);
                    let got = &alu.bytes(result)[..expected.len()];
                    assert!(
                        got == expected,
                        "{} gave {got:02x?}, not {expected:02x?}, for {:?} of {:?} {:02x?}",
                        design.name(),
                        job.operation,
                        job.element,
                        job.operands.each_ref().map(|o| o.as_ref().map(|o| &o[range.clone()])),
                    );
                }
            }
            alu.tick();
            waiting.is_empty() && inside.is_empty()
        });
    }
}

#[test]
fn every_pair_of_corner_values_is_exact_at_full_rate() {
    for_seeds(1, |random| {
        for &element in Element::ALL {
            let corners = corners(element);
            let job = |&operation: &Operation| {
                let mut operands = [Vec::new(), Vec::new()];
                for pair in corners.iter().flat_map(|a| corners.iter().map(move |b| [a, b])) {
                    for (operand, value) in operands.iter_mut().zip(pair) {
                        operand.extend(&value.to_le_bytes()[..element.bytes()]);
                        let index_bytes = operation.item_bytes(element) - element.bytes();
                        operand.extend(&random.random::<u64>().to_le_bytes()[..index_bytes]);
                    }
                }
                Job { operation, element, operands: operands.map(Some) }
            };
            let jobs: Vec<_> = Operation::ALL.iter().map(job).collect();
            check(&jobs, random, Stalls::never());
        }
    });
}

#[test]
fn float_sums_round_as_the_processor_does() {
    for_seeds(2, |random| {
        let jobs =
            [Element::F32, Element::F64].map(|e| Job::random(random, Operation::Sum, e, 1 << 19));
        check(&jobs, random, Stalls::never());
    });
}

#[test]
fn sums_of_16_bit_floats_round_as_llvm_does() {
    for_seeds(2, |random| {
        let jobs = [Element::F16, Element::BF16].map(|element| {
            let every =
                Vec::from_iter((0..=u16::MAX).cycle().take(1 << 18).flat_map(u16::to_le_bytes));
            let near = vector_near(random, element, &every, every.len());
            Job { operation: Operation::Sum, element, operands: [Some(every), Some(near)] }
        });
        check(&jobs, random, Stalls::never());
    });
}

#[test]
fn every_pair_of_bytes_is_exact() {
    let operands =
        [0, 1].map(|byte| Some(Vec::from_iter((0..=u16::MAX).map(|n| n.to_le_bytes()[byte]))));
    let job = |operation, element| Job { operation, element, operands: operands.clone() };
    let operations = [Operation::Sum, Operation::Min, Operation::Max];
    let jobs = operations.map(|operation| [Element::I8, Element::U8].map(|e| job(operation, e)));
    for_seeds(1, |random| check(jobs.as_flattened(), random, Stalls::never()));
}

fn any_job(random: &mut Random) -> Job {
    let operation = *Operation::ALL.choose(random).unwrap();
    let element = *Element::ALL.choose(random).unwrap();
    let bytes = operation.item_bytes(element) * random.random_range(1..20);
    Job::random(random, operation, element, bytes)
}

#[test]
fn operations_may_change_from_beat_to_beat_with_any_gaps() {
    for_seeds(4, |random| {
        let jobs: Vec<_> = (0..1000).map(|_| any_job(random)).collect();
        let gaps = Stalls::random(random);
        check(&jobs, random, gaps);
    });
}

#[test]
fn a_lone_operand_passes_unchanged() {
    for_seeds(1, |random| {
        let mut jobs: Vec<_> = (0..1000).map(|_| any_job(random)).collect();
        jobs.iter_mut().step_by(2).for_each(|job| job.operands[random.random_range(0..2)] = None);
        let gaps = Stalls::random(random);
        check(&jobs, random, gaps);
    });
}
