//! The ALU against the processor's own arithmetic.

use matchwire_cosim::designs::{ALU_DATACENTER, ALU_ECP5};
use matchwire_cosim::operands::{corners, vector_near};
use matchwire_cosim::{Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_hw::reduce::ALU_LATENCY;
use matchwire_spec::arithmetic::combine;
use matchwire_spec::{Element, Operation};
use rand::Rng;
use rand::seq::IndexedRandom;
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
        let mut present = self.operands.iter().flatten();
        let mut result = present.next().expect("a job has an operand").clone();
        present.for_each(|right| combine(self.operation, self.element, &mut result, right));
        result
    }

    /// The bits of a valid `Task`.
    fn task(&self, last: bool) -> u8 {
        1 | u8::from(last) << 1 | (self.operation as u8) << 2 | (self.element as u8) << 5
    }
}

/// Runs the jobs back to back in both presets. Each result must come after just `ALU_LATENCY`.
fn check(jobs: &[Job], random: &mut Random, mut gaps: Stalls) {
    for design in [&ALU_DATACENTER, &ALU_ECP5] {
        let mut alu = Model::new(design, "alu");
        let inputs = [("left_task", "left"), ("right_task", "right")];
        let inputs = inputs.map(|(task, data)| (alu.pin(task), alu.pin(data)));
        let [result_task, result, busy] = ["result_task", "result", "busy"].map(|n| alu.pin(n));
        let width = alu.bits(result) / 8;

        let mut waiting = VecDeque::new();
        for job in jobs {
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
                let (task, data) = operand.unwrap_or((noise[0] & !1, &noise));
                alu.set(task_pin, task);
                alu.set_bytes(data_pin, data);
            }
            inside.extend(beat.map(|beat| (now + ALU_LATENCY as u64, beat)));
            alu.eval();
            assert_eq!(alu.is_high(busy), !inside.is_empty());
            match inside.pop_front_if(|(due, _)| *due == now) {
                None => assert_eq!(alu.get(result_task) & 1, 0, "a result out of turn"),
                Some((_, (job, task, range, expected))) => {
                    assert_eq!(alu.get(result_task), u64::from(task));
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
