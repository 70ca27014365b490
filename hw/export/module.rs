//! The text of one module.

use super::instance::{Declaration, Instance};
use super::processes::{self, Processes};
use super::syntax::{Statement, block_text, in_word, slice, words};
use super::unroll::unroll;
use rust_hdl_core::atom::AtomKind;
use rust_hdl_core::prelude::Verilog;
use std::collections::{BTreeMap, BTreeSet};

/// A RAM with fewer rows is better made of logic.
const BLOCK_RAM_ROWS: usize = 32;

/// What stands between a module's name and `endmodule`. `module_of` names a child's module.
pub fn text(instance: &Instance, module_of: impl FnMut(&Instance) -> String) -> String {
    let mut statements = match &instance.code {
        Verilog::Combinatorial(block) => unroll(block),
        Verilog::Empty | Verilog::Custom(_) => Vec::new(),
        _ => panic!("{} wraps foreign Verilog", instance.name),
    };
    let registers = take_registers(instance, &mut statements);
    let mut module =
        Module { instance, registers, wires: BTreeSet::new(), temporaries: BTreeSet::new() };
    let logic = module.logic(&statements);
    let body = module.declarations() + &module.children(module_of) + &logic;
    module.with_plain_names(&format!("{}{}{body}", module.ports(), module.codes(&body)))
}

/// The flip-flops on the module's own clock, which become its registers. Drops their clock wires.
fn take_registers<'a>(
    instance: &'a Instance,
    statements: &mut Vec<Statement>,
) -> BTreeMap<&'a str, &'a str> {
    let flip_flops: BTreeMap<_, _> =
        instance.children.iter().filter_map(|c| Some((&*c.name, c.flip_flop_value()?))).collect();
    let mut registers = BTreeMap::new();
    statements.retain(|statement| {
        let Statement::Assign { target, value, .. } = statement else { return true };
        let clocked = target.strip_suffix("$clock").filter(|_| value == "clock");
        let register = clocked.and_then(|name| flip_flops.get_key_value(name));
        registers.extend(register);
        register.is_none()
    });
    registers
}

struct Module<'a> {
    instance: &'a Instance,
    /// Each register's value at power-up.
    registers: BTreeMap<&'a str, &'a str>,
    /// The targets of an `assign`.
    wires: BTreeSet<String>,
    /// The targets of the clocked process.
    temporaries: BTreeSet<String>,
}

impl Module<'_> {
    /// The register, if any, whose input is `signal`.
    fn register_behind<'s>(&self, signal: &'s str) -> Option<&'s str> {
        signal.strip_suffix("$d").filter(|name| self.registers.contains_key(name))
    }

    fn logic(&mut self, statements: &[Statement]) -> String {
        if let Verilog::Custom(code) = &self.instance.code {
            let lines = code.lines().filter(|line| !line.trim().is_empty());
            return lines.map(|line| format!("    {}{line}\n", ram_attributes(line))).collect();
        }
        let locals = self.instance.signals.iter().filter(|s| s.kind == AtomKind::LocalSignal);
        let locals: BTreeSet<_> = locals.map(|signal| &*signal.name).collect();
        let is_register = |name: &str| self.register_behind(name).is_some();
        let is_wire = |name: &str| !locals.contains(name) && !is_register(name);
        let Processes { combinational, clocked } =
            processes::sort(statements, is_wire, is_register);
        self.temporaries = clocked.iter().map(|&name| name.to_owned()).collect();

        let mut text = String::from("\n");
        for targets in combinational {
            match &slice(statements, &|name| targets.contains(name))[..] {
                [Statement::Assign { target, part, value }] if part.is_empty() => {
                    text += &format!("    assign {target} = {value};\n");
                    self.wires.insert(target.clone());
                }
                process => {
                    let block = block_text(process, 1, &|target, part| format!("{target}{part} ="));
                    text += &format!("    always @(*) {block}\n");
                }
            }
        }
        text + &self.clocked_process(slice(statements, &|name| clocked.contains(name)))
    }

    fn clocked_process(&self, mut process: Vec<Statement>) -> String {
        // A register holds its value anyway, unless an earlier statement has given it another.
        let mut earlier = BTreeSet::new();
        process.retain(|statement| {
            let holds = matches!(statement, Statement::Assign { target, part, value }
                if part.is_empty() && !earlier.contains(target)
                    && self.register_behind(target).is_some_and(|r| *value == format!("{r}$q")));
            statement.each_target(&mut |target| _ = earlier.insert(target.to_owned()));
            !holds
        });
        for register in self.registers.keys() {
            let input = format!("{register}$d");
            if !self.temporaries.contains(&input) {
                let (target, value) = (input.clone(), input);
                process.push(Statement::Assign { target, part: String::new(), value });
            }
        }
        if process.is_empty() {
            return String::new();
        }
        let block = block_text(&process, 1, &|target, part| match self.register_behind(target) {
            Some(register) => format!("{register}$q{part} <="),
            None => format!("{target}{part} ="),
        });
        format!("\n    always @(posedge clock) {block}\n")
    }

    fn variable(&self, name: &str, signal: &Declaration) -> String {
        let kind = if self.wires.contains(name) { "wire" } else { "reg" };
        format!("{kind} {}{name}", signal.shape)
    }

    fn ports(&self) -> String {
        let ports = self.instance.ports().map(|port| match port.kind {
            AtomKind::InputParameter => format!("    input wire {}{}", port.shape, port.name),
            _ => format!("    output {}", self.variable(&port.name, port)),
        });
        format!(" (\n{}\n);\n", ports.collect::<Vec<_>>().join(",\n"))
    }

    /// The values of enums that `body` uses.
    fn codes(&self, body: &str) -> String {
        let used: BTreeSet<_> = words(body).collect();
        let child_ports = self.instance.children.iter().flat_map(Instance::ports);
        let codes = self.instance.signals.iter().chain(child_ports).flat_map(|s| &s.codes);
        let codes: BTreeSet<_> = codes.filter(|(name, _)| used.contains(&**name)).collect();
        codes.iter().map(|(name, value)| format!("    localparam {name} = {value};\n")).collect()
    }

    fn declarations(&self) -> String {
        let mut lines = Vec::new();
        for signal in self.instance.signals.iter().filter(|signal| !signal.kind.is_parameter()) {
            lines.push(match &signal.value {
                Some(value) => format!("localparam {} = {value}", signal.name),
                None => self.variable(&signal.name, signal),
            });
        }
        for child in &self.instance.children {
            for port in child.ports() {
                let name = format!("{}${}", child.name, port.name);
                lines.push(match (self.registers.get(&*child.name), &*port.name) {
                    // Newer Verilators object to a value in the declaration, and older ones
                    // to a waiver of that.
                    (Some(value), "q") => {
                        format!("reg {}{name}; initial {name} = {value}", port.shape)
                    }
                    (Some(_), "clock") => continue,
                    (Some(_), _) if self.temporaries.contains(&name) => continue,
                    _ if port.kind == AtomKind::InputParameter => self.variable(&name, port),
                    _ => format!("wire {}{name}", port.shape),
                });
            }
        }
        lines.iter().map(|line| format!("    {line};\n")).collect()
    }

    fn children(&self, mut module_of: impl FnMut(&Instance) -> String) -> String {
        let children = self.instance.children.iter();
        let children = children.filter(|child| !self.registers.contains_key(&*child.name));
        let instantiate = |child: &Instance| {
            let connect =
                |port: &Declaration| format!("        .{0}({1}${0})", port.name, child.name);
            let ports = child.ports().map(connect).collect::<Vec<_>>().join(",\n");
            format!("\n    {} {} (\n{ports}\n    );\n", module_of(child), child.name)
        };
        children.map(instantiate).collect()
    }

    /// Gives `request_valid` for `request$valid` and `count` for `count$q`, but keeps `$signed`.
    fn with_plain_names(&self, text: &str) -> String {
        let mut origins = BTreeMap::new();
        let mut plain_text = String::new();
        for piece in text.split_inclusive(|c| !in_word(c)) {
            let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !in_word(c)).len());
            let plain = match word.strip_suffix("$q") {
                Some(register) if self.registers.contains_key(register) => {
                    register.replace('$', "_")
                }
                _ if word.starts_with('$') => word.to_owned(),
                _ => word.replace('$', "_"),
            };
            // After a dot stands a child's port, which is no name of this module.
            if !plain_text.ends_with('.') {
                let other = *origins.entry(plain.clone()).or_insert(word);
                let block = &self.instance.name;
                assert!(other == word, "in {block}, {other} and {word} would share a name");
            }
            plain_text.extend([&plain, separator]);
        }
        plain_text
    }
}

/// No block uses a row that it reads while writing it, so synthesis need add no bypass.
fn ram_attributes(line: &str) -> &'static str {
    let last_row = line.split_once("] mem[").and_then(|(_, rest)| rest.strip_suffix(":0];"));
    match last_row.and_then(|row| row.parse::<usize>().ok()) {
        Some(last) if last + 1 >= BLOCK_RAM_ROWS => "(* ram_style = \"block\", no_rw_check *) ",
        Some(_) => "(* no_rw_check *) ",
        None => "",
    }
}
