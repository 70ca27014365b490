//! Writes a module for each preset, since a block's sizes are parameters of its type.
//!
//! `MATCHWIRE_PRESET` names one more preset's file, and `MATCHWIRE_ONLY` the one to simulate.

use matchwire_presets::{board, is_preset, read, to_toml};
use matchwire_spec::{
    ACCUMULATORS, ATTACHMENTS, COMMAND_RING_BYTES, ENDPOINTS, LINE_BYTES, LOCAL_BYTES,
    MAX_PAYLOAD_BYTES, MAX_ROUNDS, Preset, READ_BURST_BYTES, SLOT_REGISTERS, handler_code_bytes,
    handler_state_bytes,
};
use std::path::{Path, PathBuf};
use std::{env, fs, process};

const BUILT_IN: &str = "../presets";
const EXAMPLES: &str = "../../examples/presets";

/// Every parameter that `sized!` uses. Rust cannot yet work one out from another within a type.
fn parameters(preset: Preset) -> [(&'static str, usize); 41] {
    let (sizes, bytes) = (preset.description(), preset.beat_bytes());
    let endpoints = preset.contexts() * ENDPOINTS;
    let vector_beats = ACCUMULATORS * MAX_PAYLOAD_BYTES / bytes;
    let cores = preset.handler_cores().max(1);
    let crossbars = preset.lanes() * matchwire_spec::ROUTED_CHANNELS;
    let log2 = |size: usize| size.ilog2() as usize;
    [
        ("DATA_BITS", 8 * bytes),
        ("DATA_BYTES", bytes),
        ("DATA_WORDS", bytes / 8),
        ("RING_ROW_BITS", log2(preset.contexts() * COMMAND_RING_BYTES / bytes)),
        ("CONTEXT_BITS", log2(preset.contexts()) + 1),
        ("REPLY_ROW_BITS", log2(preset.contexts() * preset.waiting_replies())),
        ("READ_TAG_BITS", log2(preset.read_tags())),
        ("REPLY_TAG_BITS", log2(preset.reply_tags())),
        ("REPLY_BEAT_BITS", log2(preset.reply_tags() * READ_BURST_BYTES / bytes)),
        ("REPLY_FLAGS", preset.reply_tags().max(32)),
        ("NODE_BITS", log2(sizes.nodes)),
        ("SLOT_BITS", log2(sizes.match_entries)),
        ("ENTRY_BITS", log2(sizes.match_entries) + 1),
        ("POINTER_BITS", log2(sizes.match_entries) + 2),
        ("TREES", sizes.trees),
        ("TREE_CREDITS", sizes.tree_credits),
        ("TREE_CREDIT_BITS", log2(sizes.trees * sizes.tree_credits)),
        ("TREE_ROW_BITS", log2(preset.tree_beats())),
        ("COUNTERS", sizes.counters),
        ("VECTOR_ROW_BITS", log2(vector_beats)),
        ("SLOT_ROW_BITS", log2(vector_beats * (MAX_ROUNDS + 1))),
        ("ENDPOINT_SLOTS", sizes.endpoint_slots),
        ("ENDPOINT_BITS", log2(endpoints)),
        ("ENDPOINT_RING_BITS", log2(endpoints * sizes.endpoint_lines * LINE_BYTES / bytes)),
        ("ENDPOINT_SLOT_BITS", log2(endpoints * sizes.endpoint_slots)),
        ("ENDPOINT_REGISTER_BITS", log2(endpoints * sizes.endpoint_slots * SLOT_REGISTERS)),
        ("CONNECTION_BITS", log2(preset.contexts() * sizes.nodes)),
        ("ENDPOINT_LINES", sizes.endpoint_lines),
        ("HANDLER_TAG_BITS", log2(preset.handler_tags())),
        ("CORES", cores),
        ("LANES", bytes / 4),
        ("LOCAL_ROW_BITS", log2(LOCAL_BYTES / bytes)),
        ("CODE_ROW_BITS", log2(handler_code_bytes(cores) / 8)),
        ("STATE_ROW_BITS", log2(handler_state_bytes(cores) / 8)),
        ("ATTACHMENT_BITS", log2(preset.contexts() * ATTACHMENTS)),
        ("PORTS", preset.radix()),
        ("CROSSBAR_PORTS", preset.radix() + 1),
        ("CROSSBARS", crossbars),
        ("BUFFERS", crossbars + 1),
        ("LABEL_BITS", 7 + if preset.has_adaptive_routing() { 2 * preset.radix() } else { 0 }),
        ("PACES", preset.has_adaptive_routing().into()),
    ]
}

fn module_name(preset: Preset) -> String {
    format!("preset_{}", preset.name().replace('-', "_"))
}

fn module(preset: Preset) -> String {
    let constant = |(name, size)| format!("    pub const {name}: usize = {size};\n");
    let constants = parameters(preset).map(constant).concat();
    let (name, file) = (module_name(preset), to_toml(preset));
    format!("pub mod {name} {{\n    const FILE: &str = {file:?};\n{constants}    sized!();\n}}\n")
}

/// A function that lists the tops of these presets. If `head` makes it inline, only a crate that
/// calls it pays for compiling them.
fn list(head: &str, doc: &str, presets: &[Preset]) -> String {
    let tops = Vec::from_iter(presets.iter().map(|&preset| module_name(preset) + "::tops()"));
    format!("/// {doc}\n{head}() -> Vec<Tops> {{ vec![{}] }}\n", tops.join(", "))
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
}

fn watch_and_read(file: &Path) -> Result<Preset, String> {
    println!("cargo::rerun-if-changed={}", file.display());
    read(file)
}

/// By the names of their files.
fn presets_in(folder: &str) -> Result<Vec<Preset>, String> {
    println!("cargo::rerun-if-changed={folder}");
    let files = fs::read_dir(folder).map_err(|error| format!("{folder}: {error}"))?;
    let mut files = Vec::from_iter(files.flatten().map(|entry| entry.path()));
    files.retain(|file| is_preset(file));
    files.sort();
    files.iter().map(|file| read(file)).collect()
}

fn source() -> Result<String, String> {
    let (built_in, mut examples) = (presets_in(BUILT_IN)?, presets_in(EXAMPLES)?);
    let in_workspace = |file| Path::new("../..").join(file);
    let own = variable("MATCHWIRE_PRESET").map(|file| watch_and_read(&in_workspace(file)));
    let own = own.transpose()?;
    // A user's preset may have grown from an example, and kept its name.
    examples.retain(|example| own.is_none_or(|own| module_name(own) != module_name(*example)));

    let mut all: Vec<Preset> = Vec::new();
    for &preset in built_in.iter().chain(&examples).chain(&own) {
        match all.iter().find(|other| module_name(**other) == module_name(preset)) {
            None => all.push(preset),
            Some(other) if *other == preset => {}
            Some(other) => {
                let name = other.name();
                return Err(format!(
                    "there is a preset called {name} already; choose another name"
                ));
            }
        }
    }

    // The board design is simulated whole, so its preset need not be as well.
    let is_wanted = |preset: &Preset| {
        Some(*preset) == own || (*preset != board() && !examples.contains(preset))
    };
    let mut simulated: Vec<_> = all.iter().copied().filter(is_wanted).collect();
    if let Some(name) = variable("MATCHWIRE_ONLY") {
        let only = all.iter().find(|preset| name.eq_ignore_ascii_case(preset.name()));
        let missing = || format!("there is no preset called {name:?}; choose one of {all:?}");
        simulated = vec![*only.ok_or_else(missing)?];
    }
    examples.retain(|example| !simulated.contains(example));
    Ok(String::from_iter(all.into_iter().map(module))
        + &list("pub fn simulated", "Those that the `rtl` backend has.", &simulated)
        + &list(
            "#[inline] pub fn examples",
            "The rest of `examples/presets`, which the tests add.",
            &examples,
        ))
}

fn main() {
    let source = source().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        process::exit(1)
    });
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("presets.rs"), source).expect("OUT_DIR is writable");
}
