//! The statements that are left after unrolling, and their text.

use crate::expression::{Expression, Namer, Part, Start};
use std::collections::BTreeSet;

#[derive(Clone)]
pub enum Statement {
    Assign {
        target: Part,
        value: Expression,
    },
    If {
        test: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// The last arm is taken for every value that the others do not name.
    Case {
        subject: Expression,
        arms: Vec<(Option<Expression>, Vec<Statement>)>,
    },
}

impl Statement {
    pub fn each_target<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        let arms = match self {
            Self::Assign { target, .. } => return visit(&target.signal),
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::Case { arms, .. } => arms.iter().map(|(_, arm)| arm).collect(),
        };
        arms.into_iter().flatten().for_each(|statement| statement.each_target(visit));
    }
}

/// Drops each assignment that a later one overrides on every path, before anything has read it.
pub fn without_overridden(block: Vec<Statement>) -> Vec<Statement> {
    keep_needed(block, &mut BTreeSet::new())
}

/// Works backwards. `overridden` has the signals whose value at that point is never used.
fn keep_needed(block: Vec<Statement>, overridden: &mut BTreeSet<String>) -> Vec<Statement> {
    let mut kept = Vec::new();
    for mut statement in block.into_iter().rev() {
        let (read, arms) = match &mut statement {
            Statement::Assign { target, .. } if overridden.contains(&target.signal) => continue,
            Statement::Assign { target, value } => {
                match &target.start {
                    Start::Whole => _ = overridden.insert(target.signal.clone()),
                    Start::Field(_) => {}
                    Start::At(start) => start.each_signal(&mut |read| _ = overridden.remove(read)),
                }
                (value, Vec::new())
            }
            Statement::If { test, then, otherwise } => (test, vec![then, otherwise]),
            Statement::Case { subject, arms } => {
                (subject, arms.iter_mut().map(|(_, arm)| arm).collect())
            }
        };
        let after = if arms.is_empty() { BTreeSet::new() } else { overridden.clone() };
        for arm in arms {
            let mut within = after.clone();
            *arm = keep_needed(std::mem::take(arm), &mut within);
            overridden.retain(|signal| within.contains(signal));
        }
        read.each_signal(&mut |read| _ = overridden.remove(read));
        kept.push(statement);
    }
    kept.reverse();
    kept
}

/// The statements that assign the chosen targets, with the branches around them.
pub fn slice(block: &[Statement], chosen: &impl Fn(&str) -> bool) -> Vec<Statement> {
    let keep = |statement: &Statement| match statement {
        Statement::Assign { target, .. } => chosen(&target.signal).then(|| statement.clone()),
        Statement::If { test, then, otherwise } => {
            let (then, otherwise) = (slice(then, chosen), slice(otherwise, chosen));
            let used = !then.is_empty() || !otherwise.is_empty();
            used.then(|| Statement::If { test: test.clone(), then, otherwise })
        }
        Statement::Case { subject, arms } => {
            let bodies: Vec<_> = arms.iter().map(|(_, arm)| slice(arm, chosen)).collect();
            bodies.iter().any(|body| !body.is_empty()).then(|| {
                let arms = arms.iter().map(|(label, _)| label.clone()).zip(bodies).collect();
                Statement::Case { subject: subject.clone(), arms }
            })
        }
    };
    block.iter().filter_map(keep).collect()
}

pub struct Printer<'a> {
    pub name: Namer<'a>,
    /// Writes a target, and its `=` or `<=`.
    pub assign: &'a dyn Fn(&Part) -> String,
}

impl Printer<'_> {
    /// `begin`, the statements, and `end` at the given depth.
    pub fn block(&self, block: &[Statement], depth: usize) -> String {
        if block.is_empty() {
            return "begin end".to_owned();
        }
        let indent = "    ".repeat(depth);
        let line = |statement| format!("{indent}    {}\n", self.statement(statement, depth + 1));
        format!("begin\n{}{indent}end", block.iter().map(line).collect::<String>())
    }

    fn statement(&self, statement: &Statement, depth: usize) -> String {
        match statement {
            Statement::Assign { target, value } => {
                format!("{} {};", (self.assign)(target), value.text(self.name))
            }
            Statement::If { test, then, otherwise } => {
                let otherwise = match &otherwise[..] {
                    [] => String::new(),
                    [next @ Statement::If { .. }] => {
                        format!(" else {}", self.statement(next, depth))
                    }
                    _ => format!(" else {}", self.block(otherwise, depth)),
                };
                format!("if ({}) {}{otherwise}", test.text(self.name), self.block(then, depth))
            }
            Statement::Case { subject, arms } => {
                let indent = "    ".repeat(depth);
                let mut text = format!("case ({})\n", subject.text(self.name));
                for (place, (label, arm)) in arms.iter().enumerate() {
                    let label = match label.as_ref().map(|label| label.text(self.name)) {
                        Some(label) if place + 1 < arms.len() => label,
                        Some(label) => format!("default /* {label} */"),
                        None => "default".to_owned(),
                    };
                    text += &format!("{indent}    {label}: {}\n", self.block(arm, depth + 1));
                }
                text + &indent + "endcase"
            }
        }
    }
}
