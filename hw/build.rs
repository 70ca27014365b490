//! Lists each block's type with its fields, so that the export can name a module after its type.
//! Rust-HDL shows the export every field of a block, but not what the block is called.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut table = String::from("&[\n");
    for path in sources(Path::new("."))? {
        println!("cargo::rerun-if-changed={}", path.display());
        let source = fs::read_to_string(path)?;
        for (name, fields) in source.split("\n#[derive(LogicBlock").skip(1).filter_map(block) {
            table += &format!("    ({name:?}, &{fields:?}),\n");
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("blocks.rs"), table + "]\n")
}

fn sources(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// The name and fields of the first struct in `source`, as rustfmt lays it out.
fn block(source: &str) -> Option<(&str, Vec<&str>)> {
    let (_, declaration) = source.split_once("struct ")?;
    let name = declaration.split(['<', ' ']).next()?;
    let (body, _) = declaration.split_once("{\n")?.1.split_once("\n}")?;
    let lines = body.lines().filter(|line| !line.trim_start().starts_with(['/', '#']));
    Some((name, lines.filter_map(|line| line.split_once(": ")?.0.rsplit(' ').next()).collect()))
}
