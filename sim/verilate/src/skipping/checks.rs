//! Refuses a netlist whose meaning depends on when, or how often, its processes run.

use super::netlist::{Kind, Netlist, Part, Process, Statement, Term, each_source};
use super::refusal::{Reason, Refusal};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// By signal, runs of bits that neither touch nor overlap.
#[derive(Clone, Default, PartialEq)]
struct Bits(BTreeMap<usize, Vec<Range<usize>>>);

impl Bits {
    fn add(&mut self, part: &Part) {
        let (runs, mut new) = (self.0.entry(part.signal).or_default(), part.bits.clone());
        runs.retain(|run| {
            let touches = run.start <= part.bits.end && part.bits.start <= run.end;
            if touches {
                new = run.start.min(new.start)..run.end.max(new.end);
            }
            !touches
        });
        runs.push(new);
    }

    fn runs(&self, signal: usize) -> &[Range<usize>] {
        self.0.get(&signal).map_or(&[], Vec::as_slice)
    }

    /// Those of a signal's runs that lie within `bits`, cut to that.
    fn within(&self, signal: usize, bits: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let cut = |run: &Range<usize>| run.start.max(bits.start)..run.end.min(bits.end);
        self.runs(signal).iter().map(cut).filter(|run| !run.is_empty())
    }

    fn covers(&self, signal: usize, bits: &Range<usize>) -> bool {
        self.within(signal, bits).any(|run| run == *bits)
    }

    fn intersect(&mut self, other: &Self) {
        for (&signal, runs) in &mut self.0 {
            *runs = runs.iter().flat_map(|run| other.within(signal, run)).collect();
        }
    }
}

/// A process must work out its wires afresh in each run, for it runs only when an input changes.
pub fn process(netlist: &Netlist, process: &Process) -> Result<(), Refusal> {
    let mut written = Bits::default();
    let targets = process.assignments().into_iter().map(|(target, _)| target);
    targets
        .filter(|part| netlist.signals[part.signal].kind == Kind::Wire)
        .for_each(|part| written.add(part));
    let refuse = |reason: Reason, signal: usize| reason.at(&netlist.signals[signal].name);
    let mut assigned = Bits::default();
    follow(&process.body, &written, &mut assigned)
        .map_err(|signal| refuse(Reason::ReadTooEarly, signal))?;
    let is_latch =
        |signal: &&usize| written.runs(**signal).iter().any(|run| !assigned.covers(**signal, run));
    match written.0.keys().find(is_latch) {
        Some(&signal) if !process.clocked => Err(refuse(Reason::Latch, signal)),
        _ => Ok(()),
    }
}

/// Adds the bits that every path assigns. The error is a signal that is read before that.
fn follow(block: &[Statement], written: &Bits, assigned: &mut Bits) -> Result<(), usize> {
    for statement in block {
        let mut early = Ok(());
        each_source(statement, &mut |Part { signal, bits, .. }| {
            if written.within(*signal, bits).any(|run| !assigned.covers(*signal, &run)) {
                early = Err(*signal);
            }
        });
        early?;
        match statement {
            Statement::Assign(target, _) => {
                if target.index.is_empty() && written.0.contains_key(&target.signal) {
                    assigned.add(target);
                }
            }
            Statement::If(_, then, otherwise) => {
                let mut other = assigned.clone();
                follow(then, written, assigned)?;
                follow(otherwise, written, &mut other)?;
                assigned.intersect(&other);
            }
        }
    }
    Ok(())
}

/// A module's clocked processes become one, in which a RAM is written at once.
pub fn may_merge(netlist: &Netlist, clocked: &[Process]) -> Result<(), Refusal> {
    let mut writers = HashMap::new();
    for (number, process) in clocked.iter().enumerate() {
        for (signal, _) in process.writes() {
            if writers.insert(signal, number).is_some() {
                return Err(Reason::Drivers.at(&netlist.signals[signal].name));
            }
        }
    }
    for (number, process) in clocked.iter().enumerate() {
        for source in process.sources() {
            let signal = &netlist.signals[source.signal];
            match (signal.kind, writers.get(&source.signal)) {
                (Kind::Wire, Some(&writer)) if writer != number => {
                    return Err(Reason::TemporaryEscapes.at(&signal.name));
                }
                (Kind::Memory { .. }, Some(&writer)) if writer <= number => {
                    return Err(Reason::MemoryOrder.at(&signal.name));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// `clocks` are the signals at whose rising edges processes run.
pub fn design(netlist: &Netlist, clocks: &[usize]) -> Result<(), Refusal> {
    let refuse = |reason: Reason, signal: usize| Err(reason.at(&netlist.signals[signal].name));
    let mut drivers = BTreeMap::new();
    for (number, process) in netlist.processes.iter().enumerate() {
        for place @ (signal, _) in process.writes() {
            // Without a copy, it is every copy.
            let is_taken = drivers.insert(place, number).is_some()
                || (place.1.is_some() && drivers.contains_key(&(signal, None)));
            if is_taken || netlist.signals[signal].kind == Kind::Input {
                return refuse(Reason::Drivers, signal);
            }
        }
    }
    let (clock_wires, wiring) = clock_tree(netlist);
    if let Some(&clock) = clocks.iter().find(|clock| !clock_wires.contains(clock)) {
        return refuse(Reason::OtherClock, clock);
    }
    for (number, process) in netlist.processes.iter().enumerate() {
        for &Part { signal, .. } in process.sources() {
            let driver = drivers.get(&(signal, None)).filter(|&&driver| driver != number);
            let is_of_another_clocked = driver.is_some_and(|&it| netlist.processes[it].clocked);
            match netlist.signals[signal].kind {
                _ if clock_wires.contains(&signal) && !wiring.contains(&number) => {
                    return refuse(Reason::ClockAsData, signal);
                }
                Kind::Wire if is_of_another_clocked => {
                    return refuse(Reason::TemporaryEscapes, signal);
                }
                Kind::Memory { .. } if !process.clocked => {
                    return refuse(Reason::MemoryOrder, signal);
                }
                _ => {}
            }
        }
    }
    let mut signals = netlist.signals.iter();
    let misplaced = signals.position(|it| it.initial.is_some() && it.kind != Kind::Register);
    misplaced.map_or(Ok(()), |signal| refuse(Reason::Initial, signal))
}

/// The top's clock and the wires that only ever copy it, and the processes that do so.
fn clock_tree(netlist: &Netlist) -> (BTreeSet<usize>, BTreeSet<usize>) {
    // By wire, each process that drives it, and the one bit that it copies, if that is all it does.
    let mut copies = BTreeMap::<usize, Vec<(usize, Option<usize>)>>::new();
    for (number, process) in netlist.processes.iter().enumerate() {
        let copied = match &process.body[..] {
            [Statement::Assign(_, value)] if !process.clocked => match &value[..] {
                [Term::Part(source)] if netlist.is_whole(source) => Some(source.signal),
                _ => None,
            },
            _ => None,
        };
        for (signal, _) in process.writes() {
            if netlist.signals[signal].bits == 1 && netlist.signals[signal].kind == Kind::Wire {
                copies.entry(signal).or_default().push((number, copied));
            }
        }
    }
    let clock = netlist.signals.iter().position(|it| it.kind == Kind::Input && it.name == "clock");
    let (mut wires, mut wiring) = (BTreeSet::from_iter(clock), BTreeSet::new());
    loop {
        let known = wires.len();
        for (&wire, drivers) in &copies {
            if drivers.iter().all(|(_, source)| source.is_some_and(|it| wires.contains(&it))) {
                wires.insert(wire);
                wiring.extend(drivers.iter().map(|&(process, _)| process));
            }
        }
        if wires.len() == known {
            return (wires, wiring);
        }
    }
}
