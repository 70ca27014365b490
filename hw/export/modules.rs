//! Rust-HDL writes a module for every instance. This keeps one of each kind.

use super::names;
use std::collections::{BTreeMap, HashMap};

/// A RAM with fewer rows is better made of logic.
const BLOCK_RAM_ROWS: usize = 32;

struct Merger<'a> {
    top: &'a str,
    /// The text after the name, by the instance's path.
    generated: BTreeMap<&'a str, &'a str>,
    /// The name given to each distinct text.
    names: HashMap<String, String>,
    output: String,
}

pub fn merge(top: &str, generated: &str) -> String {
    let modules = generated.split("\nmodule ").skip(1).map(|module| {
        let module = &module[..module.find("endmodule").expect("a module ends")];
        module.split_at(module.find('(').expect("a module has ports"))
    });
    let output = format!("// {top}, generated from Rust-HDL. Edit the Rust, not this file.\n");
    let mut merger = Merger { top, generated: modules.collect(), names: HashMap::new(), output };
    merger.emit("top");
    merger.output
}

impl Merger<'_> {
    /// Writes the module at `path` after its children, unless its like is there. Gives its name.
    fn emit(&mut self, path: &str) -> String {
        let mut text = String::new();
        for line in self.generated[path].lines().map(str::trim_end).filter(|l| !l.is_empty()) {
            let line = match line.trim_start().split_once(' ') {
                Some((child, instance)) if self.generated.contains_key(child) => {
                    format!("    {} {instance}", self.emit(child))
                }
                _ => with_ram_attributes(line),
            };
            text += &line;
            text.push('\n');
        }
        if let Some(name) = self.names.get(&text) {
            return name.clone();
        }
        let name = self.fresh_name(path);
        self.output += &format!("\nmodule {name}{}endmodule\n", names::plain(path, &text));
        self.names.insert(text, name.clone());
        name
    }

    fn fresh_name(&self, path: &str) -> String {
        if path == "top" {
            return self.top.to_owned();
        }
        let base = format!("{}_{}", self.top, names::stem(path));
        let mut candidates = [base.clone()].into_iter().chain((2..).map(|n| format!("{base}_{n}")));
        candidates.find(|name| !self.names.values().any(|taken| taken == name)).expect("endless")
    }
}

/// No block uses a row that it reads while writing it, so synthesis need add no bypass.
fn with_ram_attributes(line: &str) -> String {
    let last_row = line.split_once("] mem[").and_then(|(_, rest)| rest.strip_suffix(":0];"));
    match last_row.and_then(|row| row.parse::<usize>().ok()) {
        Some(last) if last + 1 >= BLOCK_RAM_ROWS => {
            format!("    (* ram_style = \"block\", no_rw_check *) {}", line.trim_start())
        }
        Some(_) => format!("    (* no_rw_check *) {}", line.trim_start()),
        None => line.to_owned(),
    }
}
