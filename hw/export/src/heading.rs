//! The comments with which a module starts: where it comes from, what it does, and its sizes.
//!
//! They start with `///`, since tools take a `//` before some words as an order.

use crate::primitives::Primitive;
use crate::source::{Arguments, Block};

pub fn of_primitive(module: &str, primitive: &Primitive) -> String {
    let lines: String =
        primitive.description().lines().map(|line| format!("/// {line}\n")).collect();
    format!("{lines}///\n/// {module}.v, generated from Rust-HDL. Edit the Rust, not this file.\n")
}

/// `uses` has the generic arguments of each instance that the module serves.
pub fn of_block(module: &str, block: &Block, uses: &[Arguments]) -> String {
    let doc: String = block.doc.iter().map(|line| format!("///{line}\n")).collect();
    let mut sizes = String::new();
    for generic in &block.generics {
        let mut values = Vec::new();
        for value in
            uses.iter().map(|arguments| &arguments[&generic.name]).filter(|it| it.is_known())
        {
            let value = value.to_string();
            if !values.contains(&value) {
                values.push(value);
            }
        }
        if !values.is_empty() {
            sizes += &format!("///   {} = {}\n", generic.name, values.join(" or "));
            sizes.extend(generic.doc.iter().map(|line| format!("///      {line}\n")));
        }
    }
    let origin = format!(
        "/// {module}.v, generated from `{}` in {}.\n/// Edit the Rust, not this file.\n",
        block.name, block.file
    );
    let paragraphs = [doc, sizes, origin].into_iter().filter(|text| !text.is_empty());
    paragraphs.collect::<Vec<_>>().join("///\n")
}
