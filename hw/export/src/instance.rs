//! The tree of blocks, as plain data. A nested name is spelt `request$valid`, as in Rust-HDL.

use crate::expression::Number;
use crate::primitives::Primitive;
use crate::{Error, Fault, Refusal, Type};
use rust_hdl_core::ast::VerilogStatement;
use rust_hdl_core::atom::{Atom, AtomKind};
use rust_hdl_core::prelude::{Block, Verilog};
use rust_hdl_core::probe::Probe;

/// Starts the name of the empty interface that carries a type's name. No field's name can.
const TYPE_FOLLOWS: &str = "type ";

pub struct Instance {
    pub name: String,
    /// As `std::any::type_name` gives it, if [`announce_type`] has told it.
    pub type_name: Option<String>,
    pub signals: Vec<Signal>,
    pub children: Vec<Instance>,
    pub logic: Logic,
}

pub enum Logic {
    Update(Vec<VerilogStatement>),
    Primitive(Primitive),
}

pub struct Signal {
    pub name: String,
    pub kind: Kind,
    pub holds: Type,
}

#[derive(PartialEq)]
pub enum Kind {
    Input,
    Output,
    Local,
    Constant(Number),
}

/// Tells the export the type, and so the sizes, of the block that `probe` visits next. It is for a
/// `Block` that hands `accept` on to a `dyn Block`, whose type no source shows. Rust-HDL's own
/// probes see an interface with no signals.
pub fn announce_type(type_name: &str, block: &dyn Block, probe: &mut dyn Probe) {
    let name = format!("{TYPE_FOLLOWS}{type_name}");
    probe.visit_start_namespace(&name, block);
    probe.visit_end_namespace(&name, block);
}

/// `push` for `push$2$valid`.
pub fn field_of(name: &str) -> &str {
    name.split_once('$').map_or(name, |(field, _)| field)
}

impl Instance {
    pub fn read(name: &str, block: &dyn Block) -> Result<Self, Error> {
        let mut reader = Reader::default();
        block.accept(name, &mut reader);
        match reader.top {
            Some(top) if reader.faults.is_empty() => Ok(top),
            _ => Err(reader.faults.into_iter().collect()),
        }
    }

    pub fn ports(&self) -> impl Iterator<Item = &Signal> {
        self.signals.iter().filter(|signal| matches!(signal.kind, Kind::Input | Kind::Output))
    }

    pub fn primitive(&self) -> Option<&Primitive> {
        match &self.logic {
            Logic::Primitive(primitive) => Some(primitive),
            Logic::Update(_) => None,
        }
    }

    /// The fields of its struct that leave a trace, some more than once.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let children = self.children.iter().map(|child| &child.name);
        self.signals.iter().map(|signal| &signal.name).chain(children).map(|name| field_of(name))
    }
}

#[derive(Default)]
struct Reader {
    /// The blocks being read, outermost first.
    open: Vec<Instance>,
    interfaces: Vec<String>,
    announced: Option<String>,
    top: Option<Instance>,
    faults: Vec<Fault>,
}

impl Reader {
    fn path(&self, last: &str) -> String {
        self.open.iter().map(|block| format!("{}.", block.name)).collect::<String>() + last
    }
}

impl Probe for Reader {
    fn visit_start_scope(&mut self, name: &str, _: &dyn Block) {
        let (name, logic) = (name.to_owned(), Logic::Update(Vec::new()));
        let (type_name, signals, children) = (self.announced.take(), Vec::new(), Vec::new());
        self.open.push(Instance { name, type_name, signals, children, logic });
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.announced = name.strip_prefix(TYPE_FOLLOWS).map(str::to_owned);
        self.interfaces.push(format!("{name}$"));
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let name = self.interfaces.concat() + name;
        let kind = match atom.kind() {
            AtomKind::InputParameter => Ok(Kind::Input),
            AtomKind::OutputParameter => Ok(Kind::Output),
            AtomKind::LocalSignal => Ok(Kind::Local),
            AtomKind::Constant => Ok(Kind::Constant(Number::of(&atom.verilog()))),
            _ => Err(Refusal::Bidirectional),
        };
        match kind.and_then(|kind| Ok((kind, Type::of(atom.descriptor(), atom.bits())?))) {
            Ok((kind, holds)) => {
                let block = self.open.last_mut().expect("a signal is in a block");
                block.signals.push(Signal { name, kind, holds });
            }
            Err(refusal) => {
                self.faults.push(Refusal::InSignal(self.path(&name), refusal.into()).nowhere());
            }
        }
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.interfaces.pop();
    }

    fn visit_end_scope(&mut self, name: &str, block: &dyn Block) {
        let mut instance = self.open.pop().expect("a block starts before it ends");
        let logic = match block.hdl() {
            Verilog::Empty => Some(Logic::Update(Vec::new())),
            Verilog::Combinatorial(statements) => Some(Logic::Update(statements)),
            Verilog::Custom(code) => Primitive::recognise(&instance, &code).map(Logic::Primitive),
            Verilog::Blackbox(_) | Verilog::Wrapper(_) => None,
        };
        match logic {
            Some(logic) => instance.logic = logic,
            None => self.faults.push(Refusal::ForeignVerilog(self.path(name)).nowhere()),
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(instance),
            None => self.top = Some(instance),
        }
    }
}
