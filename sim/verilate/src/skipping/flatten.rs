//! Puts the contents of every instance into one netlist.

use super::modules::{Module, Port};
use super::netlist::{Block, Constant, Kind, Netlist, Place, Process, Signal, Statement, Term};
use super::refusal::{Reason, Refusal};
use super::statements::{Names, Parameter, Reader};
use super::tokens::{Cursor, Literal};
use super::{checks, flags};
use std::collections::HashMap;

/// The last module is the top.
pub fn flatten(modules: &[Module], shared: &[&str]) -> Result<Netlist, Refusal> {
    let top = modules.last().expect("a design has a module");
    let netlist = Netlist { name: top.name.into(), ..Netlist::default() };
    let (families, constants, clocks) = Default::default();
    let mut design = Design { netlist, shared, families, constants, clocks };
    let signals = design.ports(top, None);
    design.instantiate(modules, &signals, None)?;
    for (port, signal) in top.ports.iter().zip(signals) {
        let netlist = &mut design.netlist;
        if port.is_input {
            netlist.signals[signal].kind = Kind::Input;
        } else {
            let pin = netlist.add(Signal { kind: Kind::Output, ..wire(port, None) });
            design.connect((pin, None), (signal, None));
        }
    }
    if let Some(module) = shared.iter().find(|module| !design.families.contains_key(**module)) {
        return Err(Reason::NotShared.at(module));
    }
    checks::design(&design.netlist, &design.clocks)?;
    Ok(design.netlist)
}

fn wire(port: &Port, family: Option<usize>) -> Signal {
    Signal { name: port.name.into(), bits: port.bits, kind: Kind::Wire, family, initial: None }
}

struct Design<'a> {
    netlist: Netlist,
    shared: &'a [&'a str],
    /// By module, the family's number and its ports' signals.
    families: HashMap<&'a str, (usize, Vec<usize>)>,
    /// The number of each in the netlist.
    constants: HashMap<Constant, usize>,
    /// The signals that follow a `posedge`.
    clocks: Vec<usize>,
}

impl<'a> Design<'a> {
    fn ports(&mut self, module: &Module, family: Option<usize>) -> Vec<usize> {
        module.ports.iter().map(|port| self.netlist.add(wire(port, family))).collect()
    }

    /// Adds the contents of the last of `modules`, which may instantiate only the others.
    fn instantiate(
        &mut self,
        modules: &[Module<'a>],
        port_signals: &[usize],
        family: Option<usize>,
    ) -> Result<(), Refusal> {
        let (module, earlier) = modules.split_last().expect("there is a module");
        let names = module.ports.iter().map(|port| port.name).zip(port_signals.iter().copied());
        let names = Names { signals: names.collect(), parameters: HashMap::new() };
        Instance { design: self, earlier, text: module.items, names, family }.items()
    }

    /// Adds one more copy of a shared module, which is the last of `modules`.
    fn add_copy(&mut self, modules: &[Module<'a>], connected: &[usize]) -> Result<(), Refusal> {
        let module = modules.last().expect("there is a module");
        if !self.families.contains_key(module.name) {
            let family = self.netlist.families.len();
            self.netlist.families.push(0);
            let signals = self.ports(module, Some(family));
            self.instantiate(modules, &signals, Some(family))?;
            self.families.insert(module.name, (family, signals));
        }
        let (family, signals) = self.families[module.name].clone();
        let copy = self.netlist.families[family];
        if copy == flags::MOST_COPIES {
            return Err(Reason::TooManyCopies.at(module.name));
        }
        self.netlist.families[family] += 1;
        for ((port, inner), &outer) in module.ports.iter().zip(signals).zip(connected) {
            let (inner, outer) = ((inner, Some(copy)), (outer, None));
            if port.is_input { self.connect(inner, outer) } else { self.connect(outer, inner) }
        }
        Ok(())
    }

    fn connect(&mut self, to: Place, from: Place) {
        let [target, source] = [to, from].map(|(signal, copy)| self.netlist.whole(signal, copy));
        let body = vec![Statement::Assign(target, vec![Term::Part(source)])];
        self.netlist.processes.push(Process { clocked: false, family: None, body });
    }
}

/// One instance, as it is read.
struct Instance<'a, 'd> {
    design: &'d mut Design<'a>,
    earlier: &'d [Module<'a>],
    text: Cursor<'a>,
    names: Names<'a>,
    family: Option<usize>,
}

impl<'a> Instance<'a, '_> {
    fn items(mut self) -> Result<(), Refusal> {
        let mut clocked = Vec::new();
        loop {
            let start = self.text;
            match self.text.next()? {
                "endmodule" => break,
                "wire" | "reg" => self.declaration()?,
                "localparam" => self.parameter()?,
                "initial" => self.initial()?,
                "assign" => {
                    let body = self.reader(false).assignment()?;
                    let process = self.process(false, body)?;
                    self.design.netlist.processes.push(process);
                }
                "always" => match self.always()? {
                    process if process.clocked => clocked.push(process),
                    process => self.design.netlist.processes.push(process),
                },
                name => {
                    let place = self.earlier.iter().position(|module| module.name == name);
                    self.child(place.ok_or_else(|| start.refuse(Reason::Syntax))?)?;
                }
            }
        }
        // One process, so that a RAM is read before it is written, which may then be in place.
        if !clocked.is_empty() {
            checks::may_merge(&self.design.netlist, &clocked)?;
            let body = clocked.into_iter().flat_map(|process| process.body).collect();
            self.design.netlist.processes.push(Process {
                clocked: true,
                family: self.family,
                body,
            });
        }
        Ok(())
    }

    fn reader(&mut self, clocked: bool) -> Reader<'a, '_> {
        let (text, names, netlist) = (&mut self.text, &self.names, &mut self.design.netlist);
        Reader { text, names, netlist, clocked }
    }

    fn process(&self, clocked: bool, body: Block) -> Result<Process, Refusal> {
        let process = Process { clocked, family: self.family, body };
        checks::process(&self.design.netlist, &process).map(|()| process)
    }

    fn always(&mut self) -> Result<Process, Refusal> {
        self.text.expect("@", Reason::Sensitivity)?;
        let clocked = !self.text.take("(*)");
        if clocked {
            self.text.expect("(", Reason::Sensitivity)?;
            self.text.expect("posedge", Reason::Sensitivity)?;
            let clock = self.names.signal(&mut self.text)?;
            self.design.clocks.push(clock);
            self.text.expect(")", Reason::Sensitivity)?;
        }
        let body = self.reader(clocked).block()?;
        self.process(clocked, body)
    }

    fn new_name(&mut self) -> Result<&'a str, Refusal> {
        let name = self.text.peek();
        match self.names.signals.contains_key(name) || self.names.parameters.contains_key(name) {
            true => Err(self.text.refuse(Reason::UnknownName)),
            false => self.text.name(),
        }
    }

    fn declaration(&mut self) -> Result<(), Refusal> {
        let (bits, name) = (self.text.range()?.unwrap_or(1), self.new_name()?);
        let kind = self.text.range()?.map_or(Kind::Wire, |rows| Kind::Memory { rows });
        let signal = Signal { name: name.into(), bits, kind, family: self.family, initial: None };
        self.names.signals.insert(name, self.design.netlist.add(signal));
        self.text.expect(";", Reason::Syntax)
    }

    /// The `= 3;` of a parameter or an initial value.
    fn constant(&mut self, or: Reason) -> Result<(String, Literal), Refusal> {
        self.text.expect("=", or)?;
        let constant = self.names.constant(self.text.peek()).ok_or_else(|| self.text.refuse(or))?;
        self.text.next()?;
        self.text.expect(";", or).map(|()| constant)
    }

    fn parameter(&mut self) -> Result<(), Refusal> {
        let (bits, name) = (self.text.range()?, self.new_name()?);
        let (value, given) = self.constant(Reason::Syntax)?;
        let constant = Constant { name: name.to_owned(), bits, value };
        let all = &mut self.design.netlist.constants;
        let number = *self.design.constants.entry(constant).or_insert_with_key(|constant| {
            all.push(constant.clone());
            all.len() - 1
        });
        let literal = given.resized(bits.unwrap_or(given.bits));
        self.names
            .parameters
            .insert(name, Parameter { text: all[number].variable(number), literal });
        Ok(())
    }

    fn initial(&mut self) -> Result<(), Refusal> {
        if !self.names.signals.contains_key(self.text.peek()) {
            return Err(self.text.refuse(Reason::Initial));
        }
        let signal = self.names.signal(&mut self.text)?;
        let (value, literal) = self.constant(Reason::Initial)?;
        self.design.netlist.signals[signal].initial = (literal.value != Some(0)).then_some(value);
        Ok(())
    }

    /// An instance of the earlier module at `place`.
    fn child(&mut self, place: usize) -> Result<(), Refusal> {
        let (module, text) = (&self.earlier[place], &mut self.text);
        text.name()?;
        text.expect("(", Reason::Syntax)?;
        let mut connected = Vec::new();
        for port in &module.ports {
            let before = [",", ".", port.name, "("];
            for token in &before[usize::from(connected.is_empty())..] {
                text.expect(token, Reason::Connection)?;
            }
            let signal = self.names.signals.get(text.peek()).copied().filter(|&signal| {
                let Signal { bits, kind, .. } = self.design.netlist.signals[signal];
                bits == port.bits && !matches!(kind, Kind::Memory { .. })
            });
            connected.push(signal.ok_or_else(|| text.refuse(Reason::Connection))?);
            text.next()?;
            text.expect(")", Reason::Connection)?;
        }
        text.expect(")", Reason::Connection)?;
        text.expect(";", Reason::Syntax)?;
        let modules = &self.earlier[..=place];
        match self.family.is_none() && self.design.shared.contains(&module.name) {
            true => self.design.add_copy(modules, &connected),
            false => self.design.instantiate(modules, &connected, self.family),
        }
    }
}
