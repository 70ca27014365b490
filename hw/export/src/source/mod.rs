//! What only the Rust source knows of a block: its name, doc comments, generics and lines.
//!
//! Rust-HDL shows every field of an instance, but not its type. So an instance is matched to the
//! struct that has those fields, and its sizes are followed down from the type of the top.

mod files;
mod terms;
mod update;

pub use terms::{Arguments, Term};
pub use update::Line;

use crate::instance::Instance;
use crate::{Error, Refusal};
use std::collections::BTreeSet;
use std::path::Path;

/// The blocks of some crates.
#[derive(Default)]
pub struct Sources {
    blocks: Vec<Block>,
    definitions: Vec<Definition>,
}

pub struct Block {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub doc: Vec<String>,
    pub generics: Vec<Generic>,
    pub fields: Vec<Field>,
    /// The statements of its `update`.
    pub update: Vec<Line>,
    /// What is refused there, by line.
    pub refusals: Vec<(usize, Refusal)>,
}

pub struct Generic {
    pub name: String,
    pub doc: Vec<String>,
    pub is_type: bool,
    pub default: Option<Term>,
}

pub struct Field {
    pub name: String,
    pub doc: Vec<String>,
    /// For an array, its elements' type.
    pub holds: Term,
    pub is_array: bool,
}

/// A `const`, or a type's alias.
struct Definition {
    name: String,
    file: String,
    generics: Vec<Generic>,
    meaning: Term,
}

impl Block {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn is_generic_over_types(&self) -> bool {
        self.generics.iter().any(|generic| generic.is_type)
    }
}

impl Sources {
    /// Reads the crates whose root files are `roots`, and all their modules. Comments and errors
    /// name each file by its path from `folder`.
    pub fn read(folder: &Path, roots: &[&str]) -> Result<Self, Error> {
        let mut sources = Self::default();
        roots
            .iter()
            .try_for_each(|root| files::read(&mut sources, folder, Path::new(root), true))?;
        Ok(sources)
    }

    /// The struct of an instance, and as many of its generic arguments as `declared` tells.
    pub(crate) fn identify(
        &self,
        instance: &Instance,
        declared: Option<Term>,
    ) -> Option<(&Block, Arguments)> {
        let seen: BTreeSet<_> = instance.fields().collect();
        // An array of no elements leaves no trace.
        let fits = |block: &&Block| {
            seen.iter().all(|name| block.field(name).is_some())
                && block.fields.iter().all(|field| field.is_array || seen.contains(&*field.name))
        };
        let fitting: Vec<_> = self.blocks.iter().filter(fits).collect();
        if let Some(Term::Named(name, given)) = declared
            && let [block] = Vec::from_iter(fitting.iter().filter(|block| block.name == name))[..]
        {
            return Some((block, self.bind(&block.generics, given, &block.file)));
        }
        let [block] = fitting[..] else { return None };
        Some((block, block.generics.iter().map(|it| (it.name.clone(), Term::Unknown)).collect()))
    }
}
