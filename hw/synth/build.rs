//! Embeds the boards' files.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("boards.rs"), boards()).expect("OUT_DIR is writable");
}

/// Rust source that embeds each file in `constraints/` under its name.
fn boards() -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../constraints");
    println!("cargo::rerun-if-changed={}", folder.display());
    let entries = fs::read_dir(folder).expect("constraints/ is readable");
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")));
    files.sort();
    let row = |file: &PathBuf| {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        format!("    ({name:?}, include_bytes!({file:?})),\n")
    };
    format!(
        "static BOARDS: &[(&str, &[u8])] = &[\n{}];\n",
        files.iter().map(row).collect::<String>()
    )
}
