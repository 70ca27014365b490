//! The modules of the exported Verilog, and how they are cut into blocks that are mapped apart.

use std::collections::{BTreeMap, BTreeSet};

/// These and the engines are blocks. A block that is repeated is mapped once; one that is large
/// enough to ask about gets a row of its own. All else is flattened into the block that holds it.
const BLOCKS: [&str; 13] = [
    "host_port",
    "memory_port",
    "port",
    "transmit",
    "receive",
    "matcher",
    "combiner",
    "handler_core",
    "counters",
    "routes",
    "crossbar",
    "aggregator",
    "alu",
];
const ENGINE_INSTANCE: &str = "slots_";
/// Flattened, so that its constants remove the logic that would serve an engine.
const NO_ENGINE: &str = "null_engine";

pub struct Design<'a> {
    modules: BTreeMap<&'a str, Module<'a>>,
}

struct Module<'a> {
    text: &'a str,
    /// Each instance's name and module.
    children: Vec<(&'a str, &'a str)>,
    ram: Option<Ram>,
}

#[derive(Clone, Copy)]
pub struct Ram {
    pub rows: u64,
    pub bits: u64,
}

/// What one block holds, down to the RAMs and the blocks within it.
#[derive(Default)]
pub struct Contents<'a> {
    pub flattened: BTreeSet<&'a str>,
    /// The path and module of each instance.
    pub blocks: Vec<(String, &'a str)>,
    pub rams: Vec<(&'a str, Ram)>,
}

impl<'a> Design<'a> {
    /// From each module's name and text.
    pub fn new(modules: &[(&'a str, &'a str)]) -> Self {
        let names = BTreeSet::from_iter(modules.iter().map(|(name, _)| *name));
        let instance = |line: &'a str| {
            let (module, instance) = line.trim().strip_suffix(" (")?.split_once(' ')?;
            names.contains(module).then_some((instance, module))
        };
        let read = |&(name, text): &(&'a str, &'a str)| {
            let children = text.lines().filter_map(instance).collect();
            (name, Module { text, children, ram: text.lines().find_map(Ram::declared) })
        };
        Self { modules: modules.iter().map(read).collect() }
    }

    /// Of those that have logic.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.modules.iter().filter(|(_, module)| module.ram.is_none()).map(|(name, _)| *name)
    }

    pub fn text(&self, module: &str) -> &'a str {
        self.modules[module].text
    }

    pub fn contents(&self, block: &'a str) -> Contents<'a> {
        let mut contents = Contents::default();
        self.gather(block, "", &mut contents);
        contents
    }

    /// The path and module of each block under `top`, after `top` itself. Paths are OpenSTA's.
    pub fn blocks(&self, top: &'a str) -> Vec<(String, &'a str)> {
        let mut blocks = vec![(String::new(), top)];
        for (outer, module) in self.contents(top).blocks {
            let inner = self.blocks(module).into_iter();
            blocks.extend(inner.map(|(path, module)| (format!("{outer}/{path}"), module)));
        }
        blocks
    }

    fn gather(&self, module: &'a str, path: &str, contents: &mut Contents<'a>) {
        contents.flattened.insert(module);
        for &(instance, child) in &self.modules[module].children {
            let is_engine = instance.starts_with(ENGINE_INSTANCE) && kind(child) != NO_ENGINE;
            if let Some(ram) = self.modules[child].ram {
                contents.rams.push((child, ram));
            } else if is_engine || BLOCKS.contains(&kind(child)) {
                contents.blocks.push((format!("{path}{instance}"), child));
            } else {
                self.gather(child, &format!("{path}{instance}."), contents);
            }
        }
    }
}

impl Ram {
    /// From `reg [15:0] mem [127:0];`.
    fn declared(line: &str) -> Option<Self> {
        let (_, sizes) = line.strip_suffix(":0];")?.split_once("reg [")?;
        let (bits, rows) = sizes.split_once(":0] mem [")?;
        Some(Self { rows: rows.parse::<u64>().ok()? + 1, bits: bits.parse::<u64>().ok()? + 1 })
    }
}

/// `matcher` of `matchwire_nic_matcher`, and `nic` of `matchwire_nic`.
pub fn kind(module: &str) -> &str {
    module.splitn(3, '_').last().unwrap_or(module)
}
