//! Cuts a design into modules, and reads their ports.

use super::refusal::{Reason, Refusal};
use super::tokens::Cursor;

pub struct Module<'a> {
    pub name: &'a str,
    pub ports: Vec<Port<'a>>,
    /// From after the ports, to `endmodule` and beyond.
    pub items: Cursor<'a>,
}

#[derive(Clone, Copy)]
pub struct Port<'a> {
    pub name: &'a str,
    pub bits: usize,
    pub is_input: bool,
}

/// There is at least one.
pub fn read<'a>(mut text: Cursor<'a>) -> Result<Vec<Module<'a>>, Refusal> {
    let mut modules: Vec<Module> = Vec::new();
    while modules.is_empty() || !text.peek().is_empty() {
        text.expect("module", Reason::Syntax)?;
        if modules.iter().any(|earlier| earlier.name == text.peek()) {
            return Err(text.refuse(Reason::UnknownName));
        }
        let name = text.name()?;
        text.expect("(", Reason::Syntax)?;
        let mut ports = vec![port(&mut text)?];
        while text.take(",") {
            ports.push(port(&mut text)?);
        }
        text.expect(")", Reason::Syntax)?;
        text.expect(";", Reason::Syntax)?;
        modules.push(Module { name, ports, items: text });
        while text.next()? != "endmodule" {}
    }
    Ok(modules)
}

fn port<'a>(text: &mut Cursor<'a>) -> Result<Port<'a>, Refusal> {
    let is_input = text.take("input");
    if !((is_input || text.take("output")) && (text.take("wire") || text.take("reg"))) {
        return Err(text.refuse(Reason::Syntax));
    }
    Ok(Port { bits: text.range()?.unwrap_or(1), name: text.name()?, is_input })
}
