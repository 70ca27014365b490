//! The tree of blocks, as plain data. A nested name is spelt `request$valid`, as in Rust-HDL.

use rust_hdl_core::atom::{Atom, AtomKind, is_atom_signed};
use rust_hdl_core::prelude::*;
use rust_hdl_core::probe::Probe;

#[derive(Debug)]
pub struct Instance {
    pub name: String,
    pub signals: Vec<Declaration>,
    pub children: Vec<Instance>,
    pub code: Verilog,
}

#[derive(Debug)]
pub struct Declaration {
    pub name: String,
    pub kind: AtomKind,
    pub bits: usize,
    /// Such as `signed [7:0] `, or empty for one bit.
    pub shape: String,
    /// For a constant, its value.
    pub value: Option<String>,
    /// The values of the enums in its type, such as `Channel$Data`, with their numbers.
    pub codes: Vec<(String, usize)>,
}

impl Instance {
    pub fn read(name: &str, block: &dyn Block) -> Self {
        let mut reader = Reader::default();
        block.accept(name, &mut reader);
        reader.open.pop().expect("the top stays open")
    }

    pub fn ports(&self) -> impl Iterator<Item = &Declaration> {
        self.signals.iter().filter(|signal| signal.kind.is_parameter())
    }

    /// For a flip-flop, its value at power-up.
    pub fn flip_flop_value(&self) -> Option<&str> {
        let Verilog::Custom(code) = &self.code else { return None };
        let (value, rest) = code.strip_prefix("initial begin")?.split_once(';')?;
        let rest: String = rest.split_whitespace().collect();
        value
            .trim()
            .strip_prefix("q = ")
            .filter(|_| rest == "endalways@(posedgeclock)beginq<=d;end")
    }
}

#[derive(Default)]
struct Reader {
    open: Vec<Instance>,
    interfaces: Vec<String>,
}

impl Probe for Reader {
    fn visit_start_scope(&mut self, name: &str, node: &dyn Block) {
        let name = name.to_owned();
        self.open.push(Instance { name, signals: vec![], children: vec![], code: node.hdl() });
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.interfaces.push(format!("{name}$"));
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        let sign = if is_atom_signed(signal) { "signed " } else { "" };
        let declaration = Declaration {
            name: self.interfaces.concat() + name,
            kind: signal.kind(),
            bits: signal.bits(),
            shape: match signal.bits() {
                // A `Bits<1>` stays a vector, since it may be indexed.
                1 if !signal.descriptor().name.starts_with("Bits") => sign.to_owned(),
                bits => format!("{sign}[{}:0] ", bits - 1),
            },
            value: (signal.kind() == AtomKind::Constant).then(|| signal.verilog().to_string()),
            codes: codes(&signal.descriptor()),
        };
        self.open.last_mut().expect("a signal is in a block").signals.push(declaration);
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.interfaces.pop();
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        if self.open.len() > 1 {
            let child = self.open.pop();
            self.open.last_mut().expect("it has a parent").children.extend(child);
        }
    }
}

fn codes(descriptor: &TypeDescriptor) -> Vec<(String, usize)> {
    match &descriptor.kind {
        TypeKind::Enum(values) => values.iter().map(|v| v.replace("::", "$")).zip(0..).collect(),
        TypeKind::Composite(fields) => fields.iter().flat_map(|field| codes(&field.kind)).collect(),
        _ => Vec::new(),
    }
}
