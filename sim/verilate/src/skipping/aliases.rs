//! Removes the wires that only give another signal a second name.

use super::netlist::{Kind, Netlist, Part, Statement, Term, replace_assignments, replace_sources};
use super::refusal::{Reason, Refusal};
use std::collections::BTreeMap;
use std::iter;

pub fn remove(netlist: &mut Netlist) -> Result<(), Refusal> {
    let mut assignments = vec![0; netlist.signals.len()];
    for (target, _) in netlist.processes.iter().flat_map(|process| process.assignments()) {
        assignments[target.signal] += 1;
    }
    let mut originals = BTreeMap::new();
    for process in &netlist.processes {
        let writes = process.writes();
        // A local that is used again would hold something else by the time the alias is read.
        let is_steady = |source: &Part| {
            assignments[source.signal] == 1
                || netlist.signals[source.signal].kind == Kind::Register
                || !writes.contains(&(source.signal, None))
        };
        for (target, value) in process.assignments() {
            if let Some(source) = netlist.moved(target, value)
                && netlist.signals[target.signal].kind == Kind::Wire
                && (assignments[target.signal], target.copy) == (1, None)
                && netlist.is_whole(target)
                && netlist.is_whole(source)
                && is_steady(source)
            {
                originals.insert(target.signal, (source.signal, source.copy));
            }
        }
    }
    for &alias in originals.keys() {
        let mut chain = iter::successors(Some(alias), |wire| Some(originals.get(wire)?.0));
        if chain.nth(originals.len() + 1).is_some() {
            return Err(Reason::Loop.at(&netlist.signals[alias].name));
        }
    }
    for process in &mut netlist.processes {
        process.body = replace_assignments(std::mem::take(&mut process.body), &mut |to, value| {
            let stays = !originals.contains_key(&to.signal);
            stays.then_some(Statement::Assign(to, value)).into_iter().collect()
        });
        replace_sources(&mut process.body, &|mut part| {
            while let Some(&(signal, copy)) = originals.get(&part.signal) {
                (part.signal, part.copy) = (signal, copy.or(part.copy));
            }
            vec![Term::Part(part)]
        });
    }
    Ok(())
}
