//! Sorts a module's assignments into processes, without changing what they compute.
//!
//! What feeds only registers goes in the clocked process, where a simulator works it out once in a
//! cycle and skips the branches not taken. Every other signal gets a process of its own, so that a
//! handshake between parent and child never looks like a loop.

use crate::expression::{Expression, Start};
use crate::statement::Statement;
use std::collections::{BTreeMap, BTreeSet};

type Names<'a> = BTreeSet<&'a str>;

pub struct Processes<'a> {
    /// The targets of each combinational process, in order of first assignment.
    pub combinational: Vec<Names<'a>>,
    /// The targets of the clocked process: inputs of registers, and temporaries.
    pub clocked: Names<'a>,
}

/// One signal's part in an assignment to `reader`, in its value or in a test around it.
#[derive(Clone, Copy)]
struct Read<'a> {
    signal: &'a str,
    reader: &'a str,
    position: usize,
    /// Every path to here has assigned the signal.
    assigned: bool,
}

#[derive(Default)]
struct Survey<'a> {
    position: usize,
    /// Positions of each target's first and last assignment.
    spans: BTreeMap<&'a str, (usize, usize)>,
    reads: Vec<Read<'a>>,
    /// Reads by the tests of the enclosing branches.
    tests: Vec<Read<'a>>,
}

/// `is_wire` says that a target is seen outside the module's own statements, and `is_register`
/// that it is the input of a register.
pub fn sort<'a>(
    block: &'a [Statement],
    is_wire: impl Fn(&str) -> bool,
    is_register: impl Fn(&str) -> bool,
) -> Processes<'a> {
    let mut survey = Survey::default();
    survey.block(block, &mut Names::new());
    let Survey { spans, mut reads, .. } = survey;
    reads.retain(|read| spans.contains_key(read.signal));

    // Whatever reads a signal between two of its assignments must share a process with it.
    let mut group: BTreeMap<_, _> = spans.iter().map(|(&name, span)| (name, span.0)).collect();
    for read in &reads {
        let (first, last) = spans[read.signal];
        let (a, b) = (group[read.signal], group[read.reader]);
        if first < read.position && read.position <= last && a != b {
            group.values_mut().filter(|g| **g == a.max(b)).for_each(|g| *g = a.min(b));
        }
    }

    let wires = spans.keys().copied().filter(|name| is_wire(name));
    let not_temporaries = reads.iter().filter(|read| !read.assigned || is_register(read.signal));
    let mut combinational: BTreeSet<_> =
        wires.chain(not_temporaries.map(|read| read.signal)).map(|name| group[name]).collect();
    loop {
        let known = combinational.len();
        for read in reads.iter().rev() {
            if combinational.contains(&group[read.reader]) {
                combinational.insert(group[read.signal]);
            }
        }
        if combinational.len() == known {
            break;
        }
    }

    let members = |chosen: &dyn Fn(&usize) -> bool| {
        group.iter().filter(|(_, g)| chosen(g)).map(|(&name, _)| name).collect()
    };
    Processes {
        combinational: combinational.iter().map(|wanted| members(&|g| g == wanted)).collect(),
        clocked: members(&|g| !combinational.contains(g)),
    }
}

impl<'a> Survey<'a> {
    fn block(&mut self, block: &'a [Statement], assigned: &mut Names<'a>) {
        for statement in block {
            self.position += 1;
            let outer_tests = self.tests.len();
            match statement {
                Statement::Assign { target, value } => {
                    self.note_reads(value, assigned);
                    if let Start::At(start) = &target.start {
                        self.note_reads(start, assigned);
                    }
                    let target = &*target.signal;
                    self.reads
                        .extend(self.tests.iter().map(|&read| Read { reader: target, ..read }));
                    self.spans.entry(target).or_insert((self.position, 0)).1 = self.position;
                    assigned.insert(target);
                }
                Statement::If { test, then, otherwise } => {
                    self.note_reads(test, assigned);
                    self.branches([then, otherwise].into_iter(), assigned);
                }
                Statement::Case { subject, arms } => {
                    self.note_reads(subject, assigned);
                    self.branches(arms.iter().map(|(_, arm)| arm), assigned);
                }
            }
            self.tests.truncate(outer_tests);
        }
    }

    fn note_reads(&mut self, expression: &'a Expression, assigned: &Names) {
        let position = self.position;
        let read =
            |signal| Read { signal, reader: "", position, assigned: assigned.contains(signal) };
        expression.each_signal(&mut |signal| self.tests.push(read(signal)));
    }

    fn branches(
        &mut self,
        arms: impl Iterator<Item = &'a Vec<Statement>>,
        assigned: &mut Names<'a>,
    ) {
        let after_each = arms.map(|arm| {
            let mut assigned = assigned.clone();
            self.block(arm, &mut assigned);
            assigned
        });
        let after_all = after_each.reduce(|mut all, one| {
            all.retain(|name| one.contains(name));
            all
        });
        *assigned = after_all.expect("a branch has an arm");
    }
}
