//! Names for modules: the block's type, and its size where one type gives several modules.

use crate::instance::Instance;
use crate::primitives::Primitive;

/// What a module is, such as `fifo` and `128x65`.
#[derive(PartialEq)]
pub struct Label {
    kind: String,
    size: String,
}

impl Label {
    pub fn new(type_name: &str, instance: &Instance) -> Self {
        Self { kind: snake_case(type_name), size: size(instance) }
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

/// Rows by bits, for a RAM or a block around one. Otherwise the bits of the widest port.
fn size(instance: &Instance) -> String {
    let primitives = instance.children.iter().chain([instance]).filter_map(Instance::primitive);
    let rams: Vec<_> = primitives.filter(|part| matches!(part, Primitive::Ram { .. })).collect();
    match rams[..] {
        [Primitive::Ram { rows, bits }] => format!("{rows}x{bits}"),
        _ => instance.ports().map(|port| port.holds.bits).max().unwrap_or(0).to_string(),
    }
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
