//! Writes the faces' tables: every constant, and the kinds of every function's parameters.

use matchwire_abi::{constants, header};
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let mut functions = header::functions();
    functions.extend(header::extensions());
    functions.sort_by_key(|function| function.name);
    let signatures = functions.iter().map(|function| {
        let kinds = Vec::from_iter(function.parameters.iter().map(|one| function.kinds_of(one)));
        let (name, result) = (function.name, function.result_kind());
        format!("Signature {{ name: {name:?}, result: {result:?}, parameters: &{kinds:?} }},\n")
    });
    let source = format!(
        "pub static ROWS: &[Row] = &{:#?};\nstatic SIGNATURES: &[Signature] = &[\n{}];\n",
        constants::rows(),
        signatures.collect::<String>()
    );
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("description.rs"), source).expect("OUT_DIR is writable");
}
