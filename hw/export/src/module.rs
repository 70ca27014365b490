//! The text of one module, from its ports to its end.

use crate::expression::{Expression, Number, Part, Start};
use crate::instance::{Instance, Kind, Signal, field_of};
use crate::primitives::Primitive;
use crate::processes::{self, Processes};
use crate::scope::Scope;
use crate::source::Block;
use crate::statement::{Printer, Statement, slice};
use crate::{Refusal, Shape};
use std::collections::{BTreeMap, BTreeSet};

/// All of a module but the names of modules, which are chosen once all are known.
#[derive(PartialEq)]
pub struct Body {
    pub declarations: String,
    pub instances: Vec<Instantiation>,
    pub logic: String,
}

#[derive(PartialEq)]
pub struct Instantiation {
    /// Its place among the block's children.
    pub child: usize,
    pub comment: String,
    pub connections: String,
}

/// `request_valid` for `request$valid`.
pub fn plain(name: &str) -> String {
    name.replace('$', "_")
}

pub fn of_primitive(instance: &Instance, primitive: &Primitive) -> Body {
    let module = Module::new(instance, None, &mut Vec::new());
    Body { declarations: module.ports(), instances: Vec::new(), logic: primitive.text() }
}

pub fn of_block(
    instance: &Instance,
    block: &Block,
    mut scope: Scope,
    mut statements: Vec<Statement>,
) -> Result<Body, Refusal> {
    let mut module = Module::new(instance, Some(block), &mut statements);
    let logic = module.logic(&statements, &scope);
    let signals = module.signals(&mut scope);
    module.check_names(&scope)?;
    let parameters = scope.parameters().map(|parameter| {
        format!("    localparam {}{} = {};\n", parameter.range, parameter.name, parameter.value)
    });
    let sections = [parameters.collect(), signals].into_iter().filter(|text| !text.is_empty());
    let declarations = module.ports() + &sections.collect::<Vec<_>>().join("\n");
    Ok(Body { declarations, instances: module.instances(), logic })
}

struct Module<'a> {
    instance: &'a Instance,
    block: Option<&'a Block>,
    /// The flip-flops on the module's own clock, each with its value at power-up.
    registers: BTreeMap<&'a str, &'a Number>,
    /// The targets of an `assign`.
    wires: BTreeSet<String>,
    /// The targets of the clocked process.
    clocked: BTreeSet<String>,
    /// The inputs of children that are joined straight to another signal, and so need no wire.
    joined: BTreeMap<String, String>,
}

impl<'a> Module<'a> {
    /// Drops the statements that give registers their clock.
    fn new(
        instance: &'a Instance,
        block: Option<&'a Block>,
        statements: &mut Vec<Statement>,
    ) -> Self {
        let flip_flops = instance.children.iter().filter_map(|child| match child.primitive() {
            Some(Primitive::FlipFlop { at_power_up }) => Some((&*child.name, at_power_up)),
            _ => None,
        });
        let flip_flops: BTreeMap<_, _> = flip_flops.collect();
        let mut drivers = BTreeMap::new();
        for statement in statements.iter() {
            statement
                .each_target(&mut |target| *drivers.entry(target.to_owned()).or_insert(0) += 1);
        }
        let mut registers = BTreeMap::new();
        statements.retain(|statement| {
            let Statement::Assign { target, value } = statement else { return true };
            let is_ours = value.whole_signal() == Some("clock") && drivers[&target.signal] == 1;
            let name = target.signal.strip_suffix("$clock").filter(|_| is_ours);
            let register = name.and_then(|name| flip_flops.get_key_value(name));
            registers.extend(register);
            register.is_none()
        });
        let (wires, clocked, joined) = Default::default();
        Self { instance, block, registers, wires, clocked, joined }
    }

    /// The register, if any, whose input is `signal`.
    fn register_behind<'s>(&self, signal: &'s str) -> Option<&'s str> {
        signal.strip_suffix("$d").filter(|name| self.registers.contains_key(name))
    }

    /// A register has the name of its flip-flop: `count`, for `count$q`.
    fn name(&self, signal: &str) -> String {
        if let Some(source) = self.joined.get(signal) {
            return self.name(source);
        }
        plain(
            signal.strip_suffix("$q").filter(|n| self.registers.contains_key(n)).unwrap_or(signal),
        )
    }

    fn own(&self, name: &str) -> Option<&Signal> {
        self.instance.signals.iter().find(|signal| signal.name == name)
    }

    fn logic(&mut self, statements: &[Statement], scope: &Scope) -> String {
        let is_local = |name: &str| self.own(name).is_some_and(|own| own.kind == Kind::Local);
        let is_register = |name: &str| self.register_behind(name).is_some();
        let is_wire = |name: &str| !is_local(name) && !is_register(name);
        let Processes { combinational, clocked } =
            processes::sort(statements, is_wire, is_register);
        self.clocked = clocked.iter().map(|&name| name.to_owned()).collect();

        let mut processes = Vec::new();
        for targets in combinational {
            let process = slice(statements, &|name| targets.contains(name));
            if let [Statement::Assign { target, value }] = &process[..]
                && target.start == Start::Whole
            {
                if let Some(source) = self.direct_source(target, value) {
                    self.joined.insert(target.signal.clone(), source.to_owned());
                    continue;
                }
                self.wires.insert(target.signal.clone());
            }
            processes.push(process);
        }
        let mut text = String::new();
        for process in &processes {
            text += &self.combinational_process(process);
        }
        let clocked =
            self.clocked_process(slice(statements, &|name| clocked.contains(name)), scope);
        [text, clocked]
            .iter()
            .filter(|text| !text.is_empty())
            .map(|text| format!("\n{text}"))
            .collect()
    }

    /// The signal that a child's input only copies.
    fn direct_source<'s>(&self, target: &Part, value: &'s Expression) -> Option<&'s str> {
        let is_of_child =
            self.own(&target.signal).is_none() && self.register_behind(&target.signal).is_none();
        let source = value.whole_signal().filter(|_| value.rust_bits() == Some(target.bits))?;
        let is_constant = self.own(source).is_some_and(|own| matches!(own.kind, Kind::Constant(_)));
        let is_loop = self.name(source) == self.name(&target.signal);
        (is_of_child && !is_constant && !is_loop).then_some(source)
    }

    fn combinational_process(&self, process: &[Statement]) -> String {
        let name = &|signal: &str| self.name(signal);
        match process {
            [Statement::Assign { target, value }] if self.wires.contains(&target.signal) => {
                format!("    assign {} = {};\n", target.text(name), value.text(name))
            }
            _ => {
                let printer = Printer { name, assign: &|target| target.text(name) + " =" };
                format!("    always @(*) {}\n", printer.block(process, 1))
            }
        }
    }

    fn clocked_process(&self, mut process: Vec<Statement>, scope: &Scope) -> String {
        // A register holds its value anyway, unless an earlier statement has given it another.
        let mut earlier = BTreeSet::new();
        process.retain(|statement| {
            let holds = matches!(statement, Statement::Assign { target, value }
            if target.start == Start::Whole && !earlier.contains(&target.signal)
                && self.register_behind(&target.signal).is_some_and(|register| {
                    value.whole_signal() == Some(&format!("{register}$q"))
                }));
            statement.each_target(&mut |target| _ = earlier.insert(target.to_owned()));
            !holds
        });
        // An input that is also read has a process of its own.
        let inputs = self.registers.keys().filter_map(|name| scope.signal(&format!("{name}$d")));
        for input in inputs.filter(|input| !self.clocked.contains(&input.signal)) {
            process
                .push(Statement::Assign { target: input.clone(), value: Expression::Part(input) });
        }
        if process.is_empty() {
            return String::new();
        }
        let name = &|signal: &str| self.name(signal);
        let assign = &|target: &Part| match self.register_behind(&target.signal) {
            Some(register) => {
                target.text(&|signal| match signal == target.signal {
                    true => plain(register),
                    false => name(signal),
                }) + " <="
            }
            None => target.text(name) + " =",
        };
        format!("    always @(posedge clock) {}\n", Printer { name, assign }.block(&process, 1))
    }

    /// The doc comment of the field that has `name`, unless that has been `seen`.
    fn comment<'s>(&self, name: &'s str, seen: &mut BTreeSet<&'s str>) -> String {
        let field = self.block.and_then(|block| block.field(field_of(name)));
        let lines = field.filter(|_| seen.insert(field_of(name))).into_iter().flat_map(|f| &f.doc);
        lines.map(|line| format!("    ///{line}\n")).collect()
    }

    /// Names a signal's record or enum. A block that is generic over types serves many.
    fn type_remark(&self, signal: &Signal) -> String {
        let is_named = matches!(signal.holds.shape, Shape::Enum(_) | Shape::Record(_));
        match self.block.is_some_and(|block| is_named && !block.is_generic_over_types()) {
            true => format!(" /* {} */", signal.holds.name),
            false => String::new(),
        }
    }

    fn variable(&self, name: &str, signal: &Signal) -> String {
        let kind = if self.wires.contains(name) { "wire" } else { "reg" };
        format!("{kind} {}{}", signal.holds.range(), plain(name))
    }

    fn ports(&self) -> String {
        let mut seen = BTreeSet::new();
        let ports = self.instance.ports().map(|port| {
            let declaration = match port.kind {
                Kind::Input => format!("input wire {}{}", port.holds.range(), plain(&port.name)),
                _ => format!("output {}", self.variable(&port.name, port)),
            };
            let comment = self.comment(&port.name, &mut seen);
            format!("{comment}    {declaration}{}", self.type_remark(port))
        });
        format!(" (\n{}\n);\n", ports.collect::<Vec<_>>().join(",\n"))
    }

    /// The ports of children that need a name here, each with that name.
    fn child_ports(&self) -> impl Iterator<Item = (&'a Instance, &'a Signal, String)> {
        let all = self.instance.children.iter().flat_map(|child| {
            child.ports().map(move |port| (child, port, format!("{}${}", child.name, port.name)))
        });
        all.filter(|(child, port, name)| {
            let is_clock = port.name == "clock" && self.registers.contains_key(&*child.name);
            !is_clock && !self.joined.contains_key(name) && !self.clocked.contains(name)
        })
    }

    fn signals(&self, scope: &mut Scope) -> String {
        let (mut text, mut seen) = (String::new(), BTreeSet::new());
        let mut value = |signal: &Signal, number| scope.value(&signal.holds, number).text(&plain);
        for signal in &self.instance.signals {
            let declaration = match &signal.kind {
                Kind::Input | Kind::Output => continue,
                Kind::Local => self.variable(&signal.name, signal),
                Kind::Constant(number) => {
                    let (name, value) = (plain(&signal.name), value(signal, number));
                    format!("localparam [{}:0] {name} = {value}", signal.holds.bits - 1)
                }
            };
            text += &self.comment(&signal.name, &mut seen);
            text += &format!("    {declaration}{};\n", self.type_remark(signal));
        }
        for (child, port, name) in self.child_ports() {
            let (range, remark) = (port.holds.range(), self.type_remark(port));
            text += &match (self.registers.get(&*child.name), &port.kind) {
                (_, Kind::Input) => format!("    {}{remark};\n", self.variable(&name, port)),
                (None, _) => format!("    wire {range}{}{remark};\n", plain(&name)),
                // Newer Verilators object to a value in the declaration, and older ones to a
                // waiver of that.
                (Some(number), _) => format!(
                    "{}    reg {range}{name}{remark}; initial {name} = {};\n",
                    self.comment(&child.name, &mut seen),
                    value(port, number),
                    name = self.name(&name),
                ),
            };
        }
        text
    }

    fn submodules(&self) -> impl Iterator<Item = (usize, &'a Instance)> {
        let children = self.instance.children.iter().enumerate();
        children.filter(|(_, child)| !self.registers.contains_key(&*child.name))
    }

    fn instances(&self) -> Vec<Instantiation> {
        let mut seen = BTreeSet::new();
        let instantiate = |(place, child): (usize, &'a Instance)| {
            let connections = child.ports().map(|port| {
                let signal = self.name(&format!("{}${}", child.name, port.name));
                format!("        .{}({signal})", plain(&port.name))
            });
            let connections = connections.collect::<Vec<_>>().join(",\n");
            Instantiation {
                child: place,
                comment: self.comment(&child.name, &mut seen),
                connections,
            }
        };
        self.submodules().map(instantiate).collect()
    }

    fn check_names(&self, scope: &Scope) -> Result<(), Refusal> {
        let own = self.instance.signals.iter().map(|signal| signal.name.clone());
        let names = own
            .chain(self.child_ports().map(|(_, _, name)| name))
            .chain(self.submodules().map(|(_, child)| child.name.clone()))
            .chain(scope.parameters().map(|parameter| parameter.name.clone()));
        let mut origins = BTreeMap::new();
        for name in names {
            let in_rust = name.replace('$', ".");
            if let Some(other) = origins.insert(self.name(&name), in_rust.clone()) {
                return Err(Refusal::SharedName(other, in_rust));
            }
        }
        Ok(())
    }
}
