//! Keeps one module of each kind.

use super::instance::Instance;
use super::names::{self, Label};
use super::{module, waivers};
use std::collections::HashMap;

/// Stands on both sides of a module's number, until all modules are known and can be named.
const MARK: char = '\0';

#[derive(Default)]
struct Library {
    texts: Vec<String>,
    labels: Vec<Label>,
    /// The number given to each distinct element of an array, by its description.
    elements: HashMap<String, usize>,
}

/// The top's module, after all that it needs. A module's first line is a comment that starts with
/// its file's name, and no other line starts with `//`.
pub fn write(instance: &Instance) -> String {
    let mut library = Library::default();
    let top_text = library.text(instance);
    let names = names::choose(&instance.name, &library.labels);
    let modules = names.iter().zip(&library.texts).chain([(&instance.name, &top_text)]);
    let file = |(name, text): (&String, &String)| {
        let module = format!("module {name}{}endmodule\n", with_names(text, &names));
        format!("// {name}.v, generated from Rust-HDL. Edit the Rust, not this file.\n")
            + &waivers::around(&module, *name == instance.name)
    };
    modules.map(file).collect()
}

fn with_names<'a>(text: &'a str, names: &'a [String]) -> String {
    let piece = |(place, piece): (usize, &'a str)| match place % 2 {
        0 => piece,
        _ => &names[piece.parse::<usize>().expect("marks enclose a number")],
    };
    text.split(MARK).enumerate().map(piece).collect()
}

impl Library {
    fn text(&mut self, instance: &Instance) -> String {
        module::text(instance, |child| format!("{MARK}{}{MARK}", self.number_of(child)))
    }

    fn number_of(&mut self, instance: &Instance) -> usize {
        if !instance.name.contains('$') {
            return self.add(instance);
        }
        // An array's elements are mostly alike, and describing one is quicker than writing it.
        let description = format!("{:?}", (&instance.signals, &instance.children, &instance.code));
        if let Some(&number) = self.elements.get(&description) {
            return number;
        }
        let number = self.add(instance);
        self.elements.insert(description, number);
        number
    }

    fn add(&mut self, instance: &Instance) -> usize {
        let text = self.text(instance);
        self.texts.iter().position(|known| *known == text).unwrap_or_else(|| {
            self.texts.push(text);
            self.labels.push(Label::of(instance));
            self.texts.len() - 1
        })
    }
}
