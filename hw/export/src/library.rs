//! Keeps one module of each kind.

use crate::instance::{Instance, Logic, field_of};
use crate::module::{self, Body, plain};
use crate::names::{self, Label};
use crate::primitives::Primitive;
use crate::scope::Scope;
use crate::source::{Arguments, Block, Term};
use crate::statement::without_overridden;
use crate::unroll::unroll;
use crate::{Design, Error, Fault, Module, Refusal, Sources, heading, waivers};
use rust_hdl_core::ast::VerilogStatement;
use std::collections::BTreeSet;

/// `type_name` is that of the top, as `std::any::type_name` gives it.
pub fn write(sources: &Sources, top: &Instance, type_name: &str) -> Result<Design, Error> {
    let mut library = Library { sources, entries: Vec::new(), faults: BTreeSet::new() };
    library.add(top, Term::parse(type_name), &top.name);
    if !library.faults.is_empty() {
        return Err(Error(library.faults));
    }
    let labels: Vec<_> = library.entries.iter().map(Entry::label).collect();
    let mut names = names::choose(&top.name, &labels[..labels.len() - 1]);
    names.push(top.name.clone());
    let modules = library.entries.iter().enumerate().map(|(n, entry)| entry.module(n, &names));
    Ok(Design { modules: modules.collect() })
}

struct Library<'a> {
    sources: &'a Sources,
    entries: Vec<Entry<'a>>,
    faults: BTreeSet<Fault>,
}

struct Entry<'a> {
    /// The first that it serves.
    instance: &'a Instance,
    origin: Origin<'a>,
    body: Body,
    /// For each of the body's instances, its entry.
    children: Vec<usize>,
    /// The generic arguments of each instance that it serves.
    uses: Vec<Arguments>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Block(&'a Block),
    Primitive(&'a Primitive),
}

impl<'a> Library<'a> {
    /// The number of an instance's entry. None if it has faults, of which all are noted.
    fn add(&mut self, instance: &'a Instance, declared: Option<Term>, path: &str) -> Option<usize> {
        let (origin, arguments, body) = match &instance.logic {
            Logic::Primitive(primitive) => {
                let body = module::of_primitive(instance, primitive);
                (Origin::Primitive(primitive), Arguments::new(), body)
            }
            Logic::Update(update) => {
                let declared = instance.type_name.as_deref().and_then(Term::parse).or(declared);
                let Some((block, arguments)) = self.sources.identify(instance, declared) else {
                    self.faults.insert(Refusal::NoSource(path.to_owned()).nowhere());
                    return None;
                };
                (Origin::Block(block), arguments, self.body(instance, update, block)?)
            }
        };
        let children = body.instances.iter().map(|instantiation| {
            let child = &instance.children[instantiation.child];
            let declared = origin.block().and_then(|block| {
                Some(self.sources.resolve(
                    &block.field(field_of(&child.name))?.holds,
                    block,
                    &arguments,
                ))
            });
            self.add(child, declared, &format!("{path}.{}", child.name))
        });
        let children = children.collect::<Vec<_>>().into_iter().collect::<Option<Vec<_>>>()?;

        let is_alike = |known: &Entry| {
            known.body == body
                && known.children == children
                && known.origin.block().map(std::ptr::from_ref)
                    == origin.block().map(std::ptr::from_ref)
        };
        let number = self.entries.iter().position(is_alike).unwrap_or_else(|| {
            self.entries.push(Entry { instance, origin, body, children, uses: Vec::new() });
            self.entries.len() - 1
        });
        self.entries[number].uses.push(arguments);
        Some(number)
    }

    fn body(
        &mut self,
        instance: &Instance,
        update: &[VerilogStatement],
        block: &Block,
    ) -> Option<Body> {
        let mut scope = Scope::new(instance);
        let (statements, mut refusals) = unroll(&mut scope, update, &block.update);
        refusals.extend(block.refusals.iter().cloned());
        if update.len() != block.update.len() {
            refusals = vec![(block.line, Refusal::UpdateNotRead)];
        }
        let body = module::of_block(instance, block, scope, without_overridden(statements));
        let body = body.map_err(|refusal| refusals.push((block.line, refusal))).ok();
        self.faults.extend(refusals.into_iter().map(|(line, why)| why.at(&block.file, line)));
        body
    }
}

impl<'a> Origin<'a> {
    fn block(self) -> Option<&'a Block> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }
}

impl Entry<'_> {
    fn label(&self) -> Label {
        match self.origin {
            Origin::Block(block) => Label::new(&block.name, self.instance),
            Origin::Primitive(primitive) => Label::new(primitive.kind(), self.instance),
        }
    }

    /// `names` are those of all entries, among which this one has `number`.
    fn module(&self, number: usize, names: &[String]) -> Module {
        let (name, Body { declarations, instances, logic }) = (names[number].clone(), &self.body);
        let (mut text, mut children) = (format!("module {name}{declarations}"), Vec::new());
        for (instantiation, &entry) in instances.iter().zip(&self.children) {
            let child = plain(&self.instance.children[instantiation.child].name);
            let (comment, connections) = (&instantiation.comment, &instantiation.connections);
            text += &format!("\n{comment}    {} {child} (\n{connections}\n    );\n", names[entry]);
            children.push((child, entry));
        }
        let heading = match self.origin {
            Origin::Block(block) => heading::of_block(&name, block, &self.uses),
            Origin::Primitive(primitive) => heading::of_primitive(&name, primitive),
        };
        let is_top = number + 1 == names.len();
        let ports = self.instance.ports().map(|port| (plain(&port.name), port.holds.clone()));
        Module {
            text: heading + "\n" + &waivers::around(&format!("{text}{logic}endmodule\n"), is_top),
            name,
            is_ram: matches!(self.origin, Origin::Primitive(Primitive::Ram { .. })),
            ports: ports.collect(),
            children,
        }
    }
}
