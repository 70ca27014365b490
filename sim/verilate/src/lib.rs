//! Turns Verilog into a Rust type, from a build script.
//!
//! ```ignore
//! // build.rs
//! matchwire_verilate::build([Design::new("small_fifo", verilog)]);
//! // lib.rs, which depends on matchwire-verilated
//! include!(concat!(env!("OUT_DIR"), "/designs.rs")); // gives SMALL_FIFO and SmallFifo
//! ```

mod compile;
mod glue;
mod lint;
pub mod skipping;

pub use lint::lint;

use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, io, process};

/// Verilog with one top, which has the inputs `clock` and `reset`, and uses only rising edges.
#[derive(Hash)]
pub struct Design {
    name: String,
    verilog: String,
    trace_depth: Option<usize>,
    shared_modules: Vec<String>,
    is_rewritten: bool,
    has_one_clock: bool,
}

impl Design {
    /// `name`, in snake case, must differ from that of every other design in the program.
    pub fn new(name: &str, verilog: String) -> Self {
        let (name, shared_modules) = (name.to_owned(), Vec::new());
        Self {
            name,
            verilog,
            trace_depth: None,
            shared_modules,
            is_rewritten: false,
            has_one_clock: true,
        }
    }

    /// A design that shows the same pins as `verilog` after every edge, but evaluates only what has
    /// changed. Its outputs never follow an input within the cycle, and it has no waveform. The
    /// instances of each of the `shared` modules run one copy of its code.
    ///
    /// Panics with all that [`skipping::rewrite`] refuses.
    pub fn skipping(name: &str, verilog: &str, shared: &[&str]) -> Self {
        let verilog = skipping::rewrite(verilog, shared)
            .unwrap_or_else(|refusal| panic!("cannot skip the idle blocks of {name}: {refusal}"));
        Self { is_rewritten: true, ..Self::new(name, verilog) }
    }

    /// Lets a `Wave` show this many levels of modules. Each adds to the time to compile.
    pub fn traced(self, depth: usize) -> Self {
        Self { trace_depth: Some(depth), ..self }
    }

    /// For a design whose clocks Verilator does not see to be one. Each `tick` is then two
    /// evaluations.
    pub fn with_derived_clocks(self) -> Self {
        Self { has_one_clock: false, ..self }
    }

    /// Has the instances of a large module share its code, at the price of copying their inputs in
    /// every cycle.
    pub fn sharing(mut self, module: &str) -> Self {
        self.shared_modules.push(module.to_owned());
        self
    }
}

/// Compiles and links the designs, and writes their wrappers to `designs.rs` in `OUT_DIR`. The
/// Verilog of each is kept there as `NAME.v`.
pub fn build(designs: impl IntoIterator<Item = Design>) {
    verilator::rerun_if_replaced();
    if let Err(error) = try_build(designs) {
        eprintln!("error: {error}");
        process::exit(1);
    }
}

/// Writes a file to `OUT_DIR`, for `include_str!`.
pub fn keep(file_name: &str, text: &str) {
    fs::write(out_dir().join(file_name), text).expect("OUT_DIR is writable");
}

/// Writes the names and texts of a design's modules to `OUT_DIR`, as a `&[(&str, &str)]` for
/// `include!`.
pub fn keep_modules<'a>(file_name: &str, modules: impl Iterator<Item = (&'a str, &'a str)>) {
    keep(file_name, &format!("&{:?}", modules.collect::<Vec<_>>()));
}

/// A folder of this name that all profiles and packages share, for a build script's use.
pub fn shared_folder(name: &str) -> PathBuf {
    let out = out_dir();
    // OUT_DIR is target/PROFILE/build/PACKAGE/out.
    let is_usual = out.ancestors().nth(2).is_some_and(|folder| folder.ends_with("build"));
    out.ancestors().nth(4).filter(|_| is_usual).unwrap_or(&out).join(name)
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets OUT_DIR").into()
}

fn try_build(designs: impl IntoIterator<Item = Design>) -> io::Result<()> {
    let (out, cache) = (out_dir(), shared_folder("verilated"));
    fs::create_dir_all(&cache)?;
    let fetch = |design: &Design| {
        let folder = cache.join(&design.name);
        let lock = fs::File::create(folder.with_extension("lock"))?;
        lock.lock()?;
        compile::refresh(design, &folder)?;
        keep(&format!("{}.v", design.name), &design.verilog);
        let library = format!("lib{}.a", design.name);
        fs::copy(folder.join(&library), out.join(&library))?;
        fs::read_to_string(folder.join(compile::WRAPPER))
    };
    // The longest start first, so that the cores finish together.
    let mut designs: Vec<_> = designs.into_iter().collect();
    designs.sort_by_key(|design| Reverse((design.is_rewritten, design.verilog.len())));
    let wrappers = designs.iter().par_bridge().map(fetch).collect::<io::Result<BTreeSet<_>>>()?;
    println!("cargo:rustc-link-search=native={}", out.display());
    designs.iter().for_each(|design| println!("cargo:rustc-link-lib=static={}", design.name));
    fs::write(out.join("designs.rs"), String::from_iter(wrappers))
}
