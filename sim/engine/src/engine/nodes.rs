//! The nodes, with an account of them that spares each window a look at every one.

use super::status::RankFailure;
use crate::node::{Node, State};
use matchwire_fabric::Time;
use matchwire_system::Failure;

const NEVER: Time = Time(u64::MAX);

/// Reads as a slice. All numbers are places in that, and no `Rank` or `NodeId`.
#[derive(Default)]
pub struct Nodes {
    all: Vec<Node>,
    next_events: Vec<Time>,
    /// Those whose processes may end a turn.
    awake: Vec<usize>,
    running: usize,
    pub first_failure: Option<RankFailure>,
    pub any_joined: bool,
}

impl std::ops::Deref for Nodes {
    type Target = [Node];
    fn deref(&self) -> &[Node] {
        &self.all
    }
}

impl Nodes {
    /// It starts with the turn.
    pub fn push(&mut self, node: Node) {
        self.awake.push(self.all.len());
        self.running += 1;
        self.all.push(node);
        self.next_events.push(NEVER);
    }

    /// Every change to a node goes through here.
    pub fn change<T>(&mut self, number: usize, change: impl FnOnce(&mut Node) -> T) -> T {
        let node = &mut self.all[number];
        let (was_awake, was_running) = (node.may_end_turn(), node.state == State::Running);
        let result = change(node);
        let is_running = node.state == State::Running;
        self.running = self.running + usize::from(is_running) - usize::from(was_running);
        self.next_events[number] = node.next_event().filter(|_| !is_running).unwrap_or(NEVER);
        match (was_awake, node.may_end_turn()) {
            (false, true) => self.awake.push(number),
            (true, false) => self.awake.retain(|&other| other != number),
            _ => {}
        }
        self.any_joined |= node.has_joined();
        if let Some((at, failure)) = &node.failure
            && self
                .first_failure
                .as_ref()
                .is_none_or(|first| (*at, node.rank.index()) < first.precedence())
        {
            self.first_failure =
                Some(RankFailure { at: *at, order: node.rank.index(), failure: failure.clone() });
        }
        result
    }

    pub fn change_all(
        &mut self,
        mut change: impl FnMut(&mut Node) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        (0..self.all.len()).try_for_each(|number| self.change(number, &mut change))
    }

    /// Of those that are not running.
    pub fn next_event(&self) -> Option<Time> {
        self.next_events.iter().copied().min().filter(|&at| at != NEVER)
    }

    /// The earliest next event but one. A tie counts twice.
    pub fn second_event(&self) -> Option<Time> {
        let keep_two =
            |[first, second]: [Time; 2], &at: &Time| [first.min(at), second.min(first.max(at))];
        Some(self.next_events.iter().fold([NEVER; 2], keep_two)[1]).filter(|&at| at != NEVER)
    }

    /// The first from this number on that can be played before `horizon`.
    pub fn next_due(&self, from: usize, horizon: Time) -> Option<usize> {
        Some(from + self.next_events[from..].iter().position(|&at| at < horizon)?)
    }

    pub fn awake(&self) -> &[usize] {
        &self.awake
    }

    pub fn running(&self) -> usize {
        self.running
    }

    pub fn any_blocked(&self) -> bool {
        self.awake.len() > self.running
    }
}
