//! A schedule in the form that the card runs.

use super::Run;
use crate::buffer::Buffer;
use crate::collective::schedule::Step;
use matchwire_driver::{Action, Wanted};
use matchwire_runtime::Placement;

impl Run {
    fn wanted(&self, from: usize, buffer: Buffer) -> Wanted {
        self.envelope(from, buffer).wanted().expect("a step has a peer")
    }

    /// An offloaded schedule as the card does it, with the threshold of each action.
    pub(super) fn actions(
        &self,
        placement: Placement,
        has_accumulators: bool,
    ) -> Vec<(usize, Action)> {
        let (mut actions, mut firsts) = (Vec::new(), Vec::new());
        for &(threshold, step) in &self.schedule.steps {
            firsts.push(actions.len());
            let mut push = |action| actions.push((firsts[threshold], action));
            match step {
                Step::ReceiveAddend { from, buffer, left, right } if has_accumulators => {
                    let (operation, element) = self.schedule.in_alu;
                    let operand = if buffer.span() == left.span() { right } else { left }.span();
                    let buffer = right.span().address;
                    push(Action::Prepare { operation, element, operand, buffer });
                    push(Action::PostAddend(self.wanted(from, right), right.span()));
                }
                Step::CombineAddend { .. } if has_accumulators => {}
                _ => push(self.action(step, placement)),
            }
        }
        actions
    }

    fn action(&self, step: Step, placement: Placement) -> Action {
        match step {
            Step::Send { to, buffer } => {
                let to =
                    self.envelope(to, buffer).destination(placement).expect("a step has a peer");
                Action::Rts(to, buffer.span())
            }
            Step::Receive { from, buffer } | Step::ReceiveAddend { from, buffer, .. } => {
                Action::Post(self.wanted(from, buffer), buffer.span())
            }
            Step::Accumulate { accumulator, vector, result } => {
                Action::Allreduce(self.allreduce(accumulator, result), vector.span())
            }
            Step::Combine { left, right } | Step::CombineAddend { left, right } => {
                let (operation, element) = self.schedule.in_alu;
                Action::Combine {
                    operation,
                    element,
                    from: left.span(),
                    into: right.span().address,
                }
            }
            Step::Aggregate { tree, bytes, vector, result } => Action::Reduce(
                self.reduction(tree, bytes, result),
                vector.map(|vector| vector.span().address),
            ),
            Step::Copy { .. } | Step::Release { .. } => unreachable!("only a host takes this step"),
        }
    }
}
