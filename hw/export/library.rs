//! Keeps one module of each kind, named after its first instance.

use super::instance::Instance;
use super::module;
use std::collections::HashMap;

#[derive(Default)]
struct Library<'a> {
    top: &'a str,
    /// The name given to each distinct text.
    names: HashMap<String, String>,
    /// The name given to each distinct element of an array, by its description.
    elements: HashMap<String, String>,
    modules: String,
}

/// The top's module, after all that it needs.
pub fn write(instance: &Instance) -> String {
    let top = &instance.name;
    let mut library = Library { top, ..Library::default() };
    let text = module::text(instance, |child| library.module_of(child));
    format!(
        "// {top}, generated from Rust-HDL. Edit the Rust, not this file.\n\
         {}\nmodule {top}{text}endmodule\n",
        library.modules
    )
}

impl Library<'_> {
    fn module_of(&mut self, instance: &Instance) -> String {
        if !instance.name.contains('$') {
            return self.add(instance);
        }
        // An array's elements are mostly alike, and describing one is quicker than writing it.
        let description = format!("{:?}", (&instance.signals, &instance.children, &instance.code));
        if let Some(name) = self.elements.get(&description) {
            return name.clone();
        }
        let name = self.add(instance);
        self.elements.insert(description, name.clone());
        name
    }

    fn add(&mut self, instance: &Instance) -> String {
        let text = module::text(instance, |child| self.module_of(child));
        if let Some(name) = self.names.get(&text) {
            return name.clone();
        }
        let without_index = instance.name.split('$').next().unwrap_or_default();
        let base = format!("{}_{without_index}", self.top);
        let mut candidates = [base.clone()].into_iter().chain((2..).map(|n| format!("{base}_{n}")));
        let name = candidates.find(|name| !self.names.values().any(|taken| taken == name));
        let name = name.expect("the candidates never end");
        self.modules += &format!("\nmodule {name}{text}endmodule\n");
        self.names.insert(text, name.clone());
        name
    }
}
