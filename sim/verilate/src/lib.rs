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

pub use lint::lint;

use std::path::PathBuf;
use std::{env, fs, io, process};

/// Verilog with one top, which has the inputs `clock` and `reset`, and uses only rising edges.
#[derive(Hash)]
pub struct Design {
    name: String,
    verilog: String,
    trace_depth: Option<usize>,
    shared_modules: Vec<String>,
}

impl Design {
    /// `name`, in snake case, must differ from that of every other design in the program.
    pub fn new(name: &str, verilog: String) -> Self {
        Self { name: name.to_owned(), verilog, trace_depth: None, shared_modules: Vec::new() }
    }

    /// Lets a `Wave` show this many levels of modules. Each adds to the time to compile.
    pub fn traced(self, depth: usize) -> Self {
        Self { trace_depth: Some(depth), ..self }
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
    println!("cargo:rerun-if-changed=build.rs");
    verilator::rerun_if_replaced();
    if let Err(error) = try_build(designs) {
        eprintln!("error: {error}");
        process::exit(1);
    }
}

/// Writes a file to `OUT_DIR`, for `include_str!`.
pub fn keep(file_name: &str, text: &str) {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join(file_name), text).expect("OUT_DIR is writable");
}

fn try_build(designs: impl IntoIterator<Item = Design>) -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::Error::other("OUT_DIR is not set"))?);
    // OUT_DIR is target/PROFILE/build/PACKAGE/out. The C++ is the same in every profile.
    let target = out.ancestors().nth(4).filter(|dir| dir.join("CACHEDIR.TAG").exists());
    let cache = target.unwrap_or(&out).join("verilated");
    println!("cargo:rustc-link-search=native={}", out.display());

    let mut wrappers = String::new();
    for design in designs {
        let folder = cache.join(&design.name);
        fs::create_dir_all(&cache)?;
        let lock = fs::File::create(folder.with_extension("lock"))?;
        lock.lock()?;
        compile::refresh(&design, &folder)?;
        keep(&format!("{}.v", design.name), &design.verilog);
        let library = format!("lib{}.a", design.name);
        fs::copy(folder.join(&library), out.join(&library))?;
        println!("cargo:rustc-link-lib=static={}", design.name);
        wrappers += &fs::read_to_string(folder.join(compile::WRAPPER))?;
    }
    fs::write(out.join("designs.rs"), wrappers)
}
