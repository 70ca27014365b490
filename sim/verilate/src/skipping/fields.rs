//! Cuts each signal that holds a beat's data, and a little more, into two.

use super::netlist::{
    BULK_BITS, Block, Expression, Kind, Netlist, Part, Signal, Statement, Term, is_zero,
    replace_assignments, replace_sources,
};
use super::refusal::{Reason, Refusal};
use std::collections::HashMap;
use std::ops::Range;

/// The data is always the first field, so it is in the low bits. It keeps the signal's number.
pub fn split(netlist: &mut Netlist) -> Result<(), Refusal> {
    check(netlist)?;
    let mut tails = Tails(HashMap::new());
    for number in 0..netlist.signals.len() {
        let signal = netlist.signals[number].clone();
        if signal.bits > BULK_BITS {
            let initial = signal.initial.as_ref().map(|value| format!("{value} >> {BULK_BITS}"));
            let tail = netlist.add(Signal { bits: signal.bits - BULK_BITS, initial, ..signal });
            tails.0.insert(number, tail);
        }
    }
    for index in 0..netlist.processes.len() {
        let body = std::mem::take(&mut netlist.processes[index].body);
        let mut body =
            replace_assignments(body, &mut |target, value| tails.assign(netlist, target, value));
        replace_sources(&mut body, &|part| tails.read(part));
        netlist.processes[index].body = body;
    }
    tails.0.keys().for_each(|&signal| netlist.signals[signal].bits = BULK_BITS);
    Ok(())
}

fn check(netlist: &Netlist) -> Result<(), Refusal> {
    let parts = netlist.processes.iter().flat_map(|process| {
        let targets = process.assignments().into_iter().map(|(target, _)| target);
        targets.chain(process.sources())
    });
    let computed =
        parts.filter(|part| !netlist.is_fixed(part)).map(|it| &netlist.signals[it.signal]);
    let pins = netlist.signals.iter().filter(|it| matches!(it.kind, Kind::Input | Kind::Output));
    let too_wide = computed.chain(pins).find(|signal| signal.bits > BULK_BITS);
    too_wide.map_or(Ok(()), |signal| Err(Reason::TooWide.at(&signal.name)))
}

/// By signal, the new one that holds its bits past the data.
struct Tails(HashMap<usize, usize>);

impl Tails {
    /// The part's fields, lowest first, each with its positions within the part.
    fn fields(&self, part: Part) -> Vec<(Range<usize>, Part)> {
        let Range { start, end } = part.bits;
        let Some(&tail) = self.0.get(&part.signal) else { return vec![(0..end - start, part)] };
        let cut = BULK_BITS.clamp(start, end);
        let high = cut.saturating_sub(BULK_BITS)..end.saturating_sub(BULK_BITS);
        let fields = [
            (0..cut - start, Part { bits: start..cut, ..part.clone() }),
            (cut - start..end - start, Part { signal: tail, bits: high, ..part }),
        ];
        fields.into_iter().filter(|(within, _)| !within.is_empty()).collect()
    }

    /// A concatenation has the width of the part, so the expression around it keeps its meaning.
    fn read(&self, part: Part) -> Expression {
        let text = |text: &str| Term::Text(text.into());
        let mut fields = self.fields(part).into_iter().map(|(_, part)| Term::Part(part));
        match (fields.next(), fields.next()) {
            (Some(low), Some(high)) => vec![text("{"), high, text(","), low, text("}")],
            (only, _) => only.into_iter().collect(),
        }
    }

    fn assign(&self, netlist: &mut Netlist, target: Part, value: Expression) -> Block {
        let mut block = Block::new();
        let fields = self.fields(target.clone());
        let source = match netlist.moved(&target, &value) {
            Some(source) if source.signal != target.signal => source.clone(),
            _ if fields.len() == 1 || is_zero(&value) => {
                let assign = |(_, field)| Statement::Assign(field, value.clone());
                return fields.into_iter().map(assign).collect();
            }
            _ => {
                let (bits, like) = (target.bits.len(), netlist.signals[target.signal].clone());
                assert!(target.copy.is_none(), "a shared module's input is only ever copied");
                let both = netlist.add(Signal { bits, kind: Kind::Wire, initial: None, ..like });
                block.push(Statement::Assign(netlist.whole(both, None), value));
                netlist.whole(both, None)
            }
        };
        for (Range { start, end }, field) in fields {
            let bits = source.bits.start + start..source.bits.start + end;
            block.push(Statement::Assign(field, vec![Term::Part(Part { bits, ..source.clone() })]));
        }
        block
    }
}
