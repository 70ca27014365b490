//! Names for modules: the block's type, and its size where one type gives several modules.

use super::instance::Instance;
use std::collections::BTreeSet;

/// Each block's type and fields, from `build.rs`.
const BLOCKS: &[(&str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/blocks.rs"));

/// What a module is, such as `fifo` and `128x65`.
#[derive(PartialEq)]
pub struct Label {
    kind: String,
    size: String,
}

impl Label {
    pub fn of(instance: &Instance) -> Self {
        Self { kind: kind(instance), size: size(instance) }
    }
}

/// A different name for each label, in order.
pub fn choose(top: &str, labels: &[Label]) -> Vec<String> {
    let name = |(place, label): (usize, &Label)| {
        let mut name = format!("{top}_{}", label.kind);
        if labels.iter().any(|other| other.kind == label.kind && other.size != label.size) {
            name += &format!("_{}", label.size);
        }
        match labels[..place].iter().filter(|earlier| *earlier == label).count() {
            0 => name,
            earlier => format!("{name}_v{}", earlier + 1),
        }
    };
    labels.iter().enumerate().map(name).collect()
}

fn kind(instance: &Instance) -> String {
    if rows(instance).is_some() {
        return "ram".into();
    }
    let signals = instance.signals.iter().map(|signal| field(&signal.name));
    let fields: BTreeSet<_> =
        signals.chain(instance.children.iter().map(|child| field(&child.name))).collect();
    // An array of no elements leaves no trace, so the type may have more fields than are seen.
    let types = BLOCKS.iter().filter(|(_, all)| fields.iter().all(|field| all.contains(field)));
    match types.min_by_key(|(_, all)| all.len()) {
        Some((name, _)) => snake_case(name),
        // A block from another crate.
        None => field(&instance.name).into(),
    }
}

/// Rows by bits, for a RAM or a block around one. Otherwise the bits of the widest port.
fn size(instance: &Instance) -> String {
    let widest = |instance: &Instance| instance.ports().map(|port| port.bits).max().unwrap_or(0);
    let parts = instance.children.iter().chain([instance]);
    match parts.filter_map(|part| Some((rows(part)?, part))).collect::<Vec<_>>()[..] {
        [(rows, ram)] => format!("{rows}x{}", ram_port(ram, "read_data").unwrap_or(0)),
        _ => widest(instance).to_string(),
    }
}

fn rows(instance: &Instance) -> Option<usize> {
    ram_port(instance, "read_clock").and(ram_port(instance, "read_address")).map(|bits| 1 << bits)
}

fn ram_port(instance: &Instance, name: &str) -> Option<usize> {
    instance.ports().find(|port| port.name == name).map(|port| port.bits)
}

/// `push` for `push$2$valid`.
fn field(name: &str) -> &str {
    name.split('$').next().unwrap_or(name)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
