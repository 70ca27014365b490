//! A whole design as signals and processes. Expressions stay text, so their meaning is Verilator's.

use super::tokens::Literal;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

/// The width of a beat's data, which costs more to copy than to point at.
pub const BULK_BITS: usize = 512;

#[derive(Default)]
pub struct Netlist {
    pub name: String,
    pub signals: Vec<Signal>,
    pub processes: Vec<Process>,
    pub constants: Vec<Constant>,
    /// The signals that some statement assigns.
    pub assigned: HashSet<usize>,
    /// A *family* is the instances of a shared module. The netlist holds its contents once, and
    /// this is how many copies they stand for.
    pub families: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    pub name: String,
    /// None if it has the width of its value.
    pub bits: Option<usize>,
    pub value: String,
}

impl Constant {
    /// Its name in the rewritten text, given its number.
    pub fn variable(&self, number: usize) -> String {
        format!("c{number}_{}", self.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Wire,
    /// A bulk wire that only ever shows some other bulk signal, or zero.
    Pointer,
    Register,
    Memory {
        rows: usize,
    },
    Input,
    Output,
}

#[derive(Clone)]
pub struct Signal {
    pub name: String,
    pub bits: usize,
    pub kind: Kind,
    pub family: Option<usize>,
    /// Its value at power-up, unless that is zero.
    pub initial: Option<String>,
}

impl Signal {
    /// Whether its variable holds a handle, and not its value.
    pub fn has_handle(&self) -> bool {
        self.bits == BULK_BITS && !matches!(self.kind, Kind::Memory { .. } | Kind::Output)
    }
}

/// A signal, and which copy of it if that is named from outside its family.
pub type Place = (usize, Option<usize>);

/// Some bits of a signal.
#[derive(Clone)]
pub struct Part {
    pub signal: usize,
    pub copy: Option<usize>,
    pub bits: Range<usize>,
    /// What stands in brackets and is not constant: a row, or a choice of bits. Mostly empty.
    pub index: Expression,
}

#[derive(Clone)]
pub enum Term {
    Text(String),
    Part(Part),
}

pub type Expression = Vec<Term>;

#[derive(Clone)]
pub enum Statement {
    Assign(Part, Expression),
    If(Expression, Block, Block),
}

pub type Block = Vec<Statement>;

pub struct Process {
    pub clocked: bool,
    pub family: Option<usize>,
    pub body: Block,
}

impl Netlist {
    pub fn add(&mut self, signal: Signal) -> usize {
        self.signals.push(signal);
        self.signals.len() - 1
    }

    pub fn whole(&self, signal: usize, copy: Option<usize>) -> Part {
        Part { signal, copy, bits: 0..self.signals[signal].bits, index: Vec::new() }
    }

    pub fn is_whole(&self, part: &Part) -> bool {
        part.index.is_empty() && part.bits.len() == self.signals[part.signal].bits
    }

    /// Whether its bits are known, though perhaps not its row.
    pub fn is_fixed(&self, part: &Part) -> bool {
        part.index.is_empty() || matches!(self.signals[part.signal].kind, Kind::Memory { .. })
    }

    /// The source of an assignment that only copies bits, from and to known positions.
    pub fn moved<'a>(&self, target: &Part, value: &'a [Term]) -> Option<&'a Part> {
        let [Term::Part(source)] = value else { return None };
        (self.is_fixed(target) && self.is_fixed(source) && target.bits.len() == source.bits.len())
            .then_some(source)
    }
}

pub fn is_zero(value: &[Term]) -> bool {
    matches!(value, [Term::Text(text)] if Literal::parse(text).is_some_and(|it| it.value == Some(0)))
}

impl Process {
    pub fn assignments(&self) -> Vec<(&Part, &Expression)> {
        let mut found = Vec::new();
        walk(&self.body, &mut |statement| {
            if let Statement::Assign(target, value) = statement {
                found.push((target, value));
            }
        });
        found
    }

    /// All that its tests, values and indices mention.
    pub fn sources(&self) -> Vec<&Part> {
        let mut found = Vec::new();
        walk(&self.body, &mut |statement| each_source(statement, &mut |part| found.push(part)));
        found
    }

    pub fn writes(&self) -> BTreeSet<Place> {
        self.assignments().iter().map(|(target, _)| (target.signal, target.copy)).collect()
    }

    pub fn reads(&self) -> BTreeSet<Place> {
        self.sources().iter().map(|source| (source.signal, source.copy)).collect()
    }
}

/// What a statement reads itself, but not in its branches.
pub fn each_source<'a>(statement: &'a Statement, visit: &mut impl FnMut(&'a Part)) {
    fn within<'a>(terms: &'a [Term], visit: &mut impl FnMut(&'a Part)) {
        for term in terms {
            if let Term::Part(part) = term {
                visit(part);
                within(&part.index, visit);
            }
        }
    }
    match statement {
        Statement::Assign(target, value) => {
            within(&target.index, visit);
            within(value, visit);
        }
        Statement::If(test, ..) => within(test, visit),
    }
}

fn walk<'a>(block: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        if let Statement::If(_, then, otherwise) = statement {
            walk(then, visit);
            walk(otherwise, visit);
        }
    }
}

/// Puts what `replace` gives in place of each assignment.
pub fn replace_assignments(
    block: Block,
    replace: &mut impl FnMut(Part, Expression) -> Block,
) -> Block {
    let each = |statement| match statement {
        Statement::Assign(target, value) => replace(target, value),
        Statement::If(test, then, otherwise) => {
            let then = replace_assignments(then, replace);
            vec![Statement::If(test, then, replace_assignments(otherwise, replace))]
        }
    };
    block.into_iter().flat_map(each).collect()
}

/// Puts what `replace` gives in place of each part that is read.
pub fn replace_sources(block: &mut Block, replace: &impl Fn(Part) -> Expression) {
    fn within(terms: &mut Expression, replace: &impl Fn(Part) -> Expression) {
        let each = |term| match term {
            Term::Part(mut part) => {
                within(&mut part.index, replace);
                replace(part)
            }
            text => vec![text],
        };
        *terms = std::mem::take(terms).into_iter().flat_map(each).collect();
    }
    for statement in block {
        match statement {
            Statement::Assign(target, value) => {
                within(&mut target.index, replace);
                within(value, replace);
            }
            Statement::If(test, then, otherwise) => {
                within(test, replace);
                replace_sources(then, replace);
                replace_sources(otherwise, replace);
            }
        }
    }
}
