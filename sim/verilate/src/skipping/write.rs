//! The rewritten design's text: one clocked process, whose statements run in the order written.
//!
//! At each edge it samples the inputs, settles the wires, works out the registers' next values,
//! commits those, and settles the outputs. Each step is taken only by the clusters that are `due`.
//! A family's copies are visited only while they are `stirred`.

use super::flags::{Flags, WORD_BITS, Word, subscript};
use super::netlist::{BULK_BITS, Kind, Netlist, Part, Place, Signal, Statement, Term};
use super::schedule::{Schedule, Stage};
use std::collections::BTreeSet;

/// A wider register is compared only if it has been assigned.
const CHEAP_BITS: usize = 64;
/// So many flags are first tested together.
const FLAGS_AT_ONCE: usize = 8;

pub fn text(netlist: &Netlist, schedule: &Schedule) -> String {
    let live = schedule.clusters.iter().flat_map(|cluster| &cluster.processes);
    let live = live.map(|&process| &netlist.processes[process]);
    let places = live.flat_map(|process| process.reads().into_iter().chain(process.writes()));
    let used: BTreeSet<_> = places.map(|(signal, _)| signal).collect();
    // The first cell stays zero.
    let owners = used.iter().map(|&n| &netlist.signals[n]).filter(|signal| has_cell(signal));
    let cells = 1 + owners.map(|signal| copies(netlist, signal.family).len()).sum::<usize>();
    let cell_bits = cells.next_power_of_two().ilog2().max(1);
    Writer { netlist, schedule, flags: Flags::new(schedule), used, cell_bits }.module()
}

fn has_cell(signal: &Signal) -> bool {
    signal.has_handle() && signal.kind != Kind::Pointer
}

fn copies(netlist: &Netlist, family: Option<usize>) -> Vec<Option<usize>> {
    family.map_or(vec![None], |family| (0..netlist.families[family]).map(Some).collect())
}

struct Writer<'a> {
    netlist: &'a Netlist,
    schedule: &'a Schedule,
    flags: Flags<'a>,
    used: BTreeSet<usize>,
    cell_bits: u32,
}

impl Writer<'_> {
    fn module(&self) -> String {
        let ports =
            self.netlist.signals.iter().filter_map(|Signal { name, bits, kind, .. }| {
                let shape = if *bits > 1 { format!("[{}:0] ", bits - 1) } else { String::new() };
                match kind {
                    Kind::Input => Some(format!("    input wire {shape}{name}")),
                    Kind::Output => Some(format!("    output reg {shape}{name}")),
                    _ => None,
                }
            });
        let inputs = self.used.iter().filter(|&&n| self.netlist.signals[n].kind == Kind::Input);
        let sample: String = inputs.map(|&signal| self.commit_register(signal)).collect();
        let settle = |stage| self.stage(stage, |word| self.settle(word));
        let (outputs, wires) = (settle(Stage::Outputs), settle(Stage::Wires));
        let commit = self.stage(Stage::Clocked, |word| {
            self.each_raised(word, "ran", "", |cluster| self.commit(cluster))
        });
        format!(
            "module {} (\n{}\n);\n{}initial begin\n{}end\n\
             always @(posedge clock) begin\n{sample}{outputs}{wires}{}{commit}{outputs}end\n\
             endmodule\n",
            self.netlist.name,
            ports.collect::<Vec<_>>().join(",\n"),
            self.declarations(),
            self.power_up(),
            self.next_values(),
        )
    }

    fn declarations(&self) -> String {
        let variable = |name: &str, bits: usize, family: Option<usize>, rows: &str| {
            let copies = family.map(|family| format!(" [0:{}]", (1 << self.copy_bits(family)) - 1));
            format!("reg [{}:0] {name}{}{rows};\n", bits - 1, copies.unwrap_or_default())
        };
        let mut text = variable("cells", BULK_BITS, None, &format!(" [0:{}]", self.change() - 1));
        for (number, constant) in self.netlist.constants.iter().enumerate() {
            let range = constant.bits.map(|bits| format!("[{}:0] ", bits - 1)).unwrap_or_default();
            let name = constant.variable(number);
            text += &format!("localparam {range}{name} = {};\n", constant.value);
        }
        for family in 0..self.netlist.families.len() {
            text += &variable(&format!("copy{family}"), self.copy_bits(family), None, "");
            text += &format!("reg [63:0] stirred{family}, unvisited{family};\n");
        }
        for Word { number, family, .. } in &self.flags.words {
            text += &variable(&format!("due{number}"), WORD_BITS, *family, "");
            text += &variable(&format!("ran{number}"), WORD_BITS, *family, "");
        }
        for &number in &self.used {
            let signal @ Signal { name, bits, kind, family, .. } = &self.netlist.signals[number];
            let held = if signal.has_handle() { 32 } else { *bits };
            let (variables, rows): (&[_], _) = match kind {
                Kind::Output => continue,
                Kind::Memory { rows } => (&[("v", held)], format!(" [0:{}]", rows - 1)),
                Kind::Input => (&[("v", held)], String::new()),
                Kind::Wire | Kind::Pointer => (&[("v", held), ("seen", held)], String::new()),
                Kind::Register => (&[("v", held), ("next", *bits), ("set", 1)], String::new()),
            };
            for (prefix, bits) in variables {
                text += &variable(&format!("{prefix}{number}_{name}"), *bits, *family, &rows);
            }
        }
        text
    }

    fn power_up(&self) -> String {
        let (mut text, mut cell) = (String::new(), 0);
        for (family, count) in self.netlist.families.iter().enumerate() {
            text += &format!("stirred{family} = 64'h{:x};\n", u64::MAX >> (64 - count));
        }
        for word in &self.flags.words {
            for copy in copies(self.netlist, word.family) {
                text += &format!("{} = ~0;\n", word.name("due", copy));
            }
        }
        for &number in &self.used {
            let signal = &self.netlist.signals[number];
            for place in copies(self.netlist, signal.family).into_iter().map(|copy| (number, copy))
            {
                if has_cell(signal) {
                    cell += 1;
                    text += &format!("{} = {cell};\n", self.variable("v", place));
                }
                if let Some(value) = &signal.initial {
                    let (now, next) = (self.value(place), self.variable("next", place));
                    text += &format!("{now} = {value};\n{next} = {value};\n");
                }
            }
        }
        text
    }

    /// What `each` gives for a stage's words, with those of a family in a loop over its copies.
    fn stage(&self, stage: Stage, each: impl Fn(&Word) -> String) -> String {
        self.runs(stage, |words| words.iter().map(&each).collect())
    }

    fn runs(&self, stage: Stage, each: impl Fn(&[Word]) -> String) -> String {
        let runs = self.flags.words.chunk_by(|a, b| (a.stage, a.family) == (b.stage, b.family));
        let run = |words: &[Word]| match (each(words), words[0].family) {
            (body, None) => body,
            (body, Some(n)) => format!(
                "unvisited{n} = stirred{n};\nwhile (unvisited{n} != 0) begin\n\
                 copy{n} = $clog2(unvisited{n} & -unvisited{n});\n\
                 unvisited{n} = unvisited{n} & (unvisited{n} - 1);\n{body}end\n"
            ),
        };
        runs.filter(|words| words[0].stage == stage).map(run).collect()
    }

    /// A wire wakes only later clusters, so its word can be cleared once all have had their turn.
    fn settle(&self, word: &Word) -> String {
        let clear = format!("{} = 0;\n", word.name("due", None));
        self.each_raised(word, "due", &clear, |cluster| self.cluster(cluster))
    }

    fn next_values(&self) -> String {
        self.runs(Stage::Clocked, |words| {
            let mut text = String::new();
            for word in words {
                let (due, ran) = (word.name("due", None), word.name("ran", None));
                text += &format!("{ran} = {due};\n{due} = 0;\n");
                text += &self.each_raised(word, "ran", "", |cluster| self.cluster(cluster));
            }
            if let Some(n) = words[0].family {
                let ran: Vec<_> = words.iter().map(|word| word.name("ran", None)).collect();
                text += &format!("if (({}) == 0) stirred{n}[copy{n}] = 0;\n", ran.join(" | "));
            }
            text
        })
    }

    fn each_raised(
        &self,
        word: &Word,
        prefix: &str,
        last: &str,
        each: impl Fn(usize) -> String,
    ) -> String {
        let (name, bits) = (word.name(prefix, None), Vec::from_iter(0..word.clusters.len()));
        let when = |mask: u32, body: String| {
            format!("if (({name} & 32'h{mask:x}) != 0) begin\n{body}end\n")
        };
        // The hint moves the clusters' code out of line, so that the tests share few cache lines.
        let seldom = |&bit: &usize| {
            let (mask, body) = (1_u32 << bit, each(word.clusters.start + bit));
            format!("if ($c1(\"SELDOM(\", {name} & 32'h{mask:x}, \")\")) begin\n{body}end\n")
        };
        let group = |bits: &[usize]| {
            when(bits.iter().map(|bit| 1 << bit).sum(), bits.iter().map(seldom).collect())
        };
        when(u32::MAX, bits.chunks(FLAGS_AT_ONCE).map(group).collect::<String>() + last)
    }

    fn cluster(&self, cluster: usize) -> String {
        let mut text = String::new();
        for &number in &self.schedule.clusters[cluster].processes {
            let process = &self.netlist.processes[number];
            text += &self.block(&process.body, cluster);
            for place in process.writes() {
                let signal = &self.netlist.signals[place.0];
                let wake = self.flags.wake_readers(place, signal.family, Some(cluster));
                let [now, seen] = ["v", "seen"].map(|prefix| self.variable(prefix, place));
                text += &match signal.kind {
                    // To compare it would cost about as much as to wake its readers in vain.
                    Kind::Wire if signal.has_handle() => self.count_change(place) + &wake,
                    Kind::Wire | Kind::Pointer if !wake.is_empty() => {
                        format!("if ({now} != {seen}) begin\n{seen} = {now};\n{wake}end\n")
                    }
                    _ => continue,
                };
            }
        }
        text
    }

    fn commit(&self, cluster: usize) -> String {
        let processes = self.schedule.clusters[cluster].processes.iter();
        let signals = processes.flat_map(|&p| self.netlist.processes[p].writes()).map(|(n, _)| n);
        let registers = signals.filter(|&n| self.netlist.signals[n].kind == Kind::Register);
        registers.map(|signal| self.commit_register(signal)).collect()
    }

    /// An input is a register whose next value is on its pin.
    fn commit_register(&self, number: usize) -> String {
        let (signal, place) = (&self.netlist.signals[number], (number, None));
        let is_pin = signal.kind == Kind::Input;
        let next = if is_pin { signal.name.clone() } else { self.variable("next", place) };
        let now = self.value(place);
        let count = if signal.has_handle() { self.count_change(place) } else { String::new() };
        let wake = self.flags.wake_readers(place, signal.family, None);
        let commit = format!("if ({now} != {next}) begin\n{now} = {next};\n{count}{wake}end\n");
        if is_pin || signal.bits <= CHEAP_BITS {
            return commit;
        }
        format!("if ({0}) begin\n{0} = 0;\n{commit}end\n", self.variable("set", place))
    }

    fn block(&self, block: &[Statement], cluster: usize) -> String {
        let statement = |statement: &Statement| match statement {
            Statement::Assign(target, value) => self.assignment(target, value, cluster),
            Statement::If(test, then, otherwise) => format!(
                "if ({}) begin\n{}end else begin\n{}end\n",
                self.expression(test),
                self.block(then, cluster),
                self.block(otherwise, cluster)
            ),
        };
        block.iter().map(statement).collect()
    }

    fn assignment(&self, target: &Part, value: &[Term], cluster: usize) -> String {
        let (signal, place) = (&self.netlist.signals[target.signal], (target.signal, target.copy));
        let assign =
            |to: String| format!("{to}{} = {};\n", self.choice(target), self.expression(value));
        match signal.kind {
            Kind::Pointer => {
                let source = self.netlist.moved(target, value);
                let handle = source.map_or("0".into(), |s| self.variable("v", (s.signal, s.copy)));
                format!("{} = {handle};\n", self.variable("v", place))
            }
            Kind::Register if signal.bits > CHEAP_BITS => {
                assign(self.variable("next", place)) + &self.variable("set", place) + " = 1;\n"
            }
            Kind::Register => assign(self.variable("next", place)),
            // The row may be the one that is being read.
            Kind::Memory { .. } => assign(self.value(place)) + &self.flags.wake(&[cluster], None),
            Kind::Output => assign(signal.name.clone()),
            Kind::Wire | Kind::Input => assign(self.value(place)),
        }
    }

    fn expression(&self, terms: &[Term]) -> String {
        let term = |term: &Term| match term {
            Term::Text(text) => text.clone(),
            Term::Part(part) => self.value((part.signal, part.copy)) + &self.choice(part),
        };
        terms.iter().map(term).collect::<Vec<_>>().join(" ")
    }

    /// The brackets that choose a part's row and bits.
    fn choice(&self, Part { signal, bits, index, .. }: &Part) -> String {
        let row = (!index.is_empty()).then(|| format!("[{}]", self.expression(index)));
        let is_partial = bits.len() < self.netlist.signals[*signal].bits;
        let bits = is_partial.then(|| format!("[{}+:{}]", bits.start, bits.len()));
        row.into_iter().chain(bits).collect()
    }

    fn value(&self, place: Place) -> String {
        let variable = self.variable("v", place);
        match self.netlist.signals[place.0].has_handle() {
            true => format!("cells[{variable}[{}:0]]", self.cell_bits - 1),
            false => variable,
        }
    }

    fn variable(&self, prefix: &str, (number, copy): Place) -> String {
        let Signal { name, family, .. } = &self.netlist.signals[number];
        format!("{prefix}{number}_{name}{}", subscript(*family, copy))
    }

    fn count_change(&self, place: Place) -> String {
        format!("{0} = {0} + {1};\n", self.variable("v", place), self.change())
    }

    /// What one change adds to a handle, which is also the number of cells.
    fn change(&self) -> usize {
        1 << self.cell_bits
    }

    /// Arrays are a power of two long, so that Verilator checks no index.
    fn copy_bits(&self, family: usize) -> usize {
        self.netlist.families[family].next_power_of_two().ilog2().max(1) as usize
    }
}
