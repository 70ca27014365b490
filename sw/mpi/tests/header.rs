//! Our `mpi.h` against that of the system's MPICH.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADER: &str = include_str!("../include/mpi.h");
const INCLUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include");

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn scratch_file(name: &str, text: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text).unwrap();
    path
}

/// C expressions for each constant's value and size, each type's size, and the status's layout.
fn facts() -> Vec<String> {
    let mut facts = Vec::new();
    for line in HEADER.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            // The version is that of the standard which the library follows, not part of the ABI.
            ["#define", "MPI_VERSION" | "MPI_SUBVERSION", _] => {}
            // An address within the library.
            ["#define", _, "MPIR_Dup_fn"] => {}
            ["#define", name, _, ..] if name.starts_with("MPI_") && !name.contains('(') => {
                facts.extend([name.to_owned(), format!("sizeof({name})")]);
            }
            ["typedef", "int" | "long", name] if !name.contains('(') => {
                facts.push(format!("sizeof({})", name.trim_end_matches(';')));
            }
            _ => {}
        }
    }
    let fields = ["count_lo", "count_hi_and_cancelled", "MPI_SOURCE", "MPI_TAG", "MPI_ERROR"];
    facts.extend(fields.map(|field| format!("offsetof(MPI_Status, {field})")));
    facts.extend(["MPI_Status", "MPI_File"].map(|name| format!("sizeof({name})")));
    facts
}

#[test]
fn constants_and_layouts_are_those_of_mpich() {
    let facts = facts();
    assert!(facts.len() > 500);
    let mut program =
        "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {\n".to_owned();
    for fact in &facts {
        writeln!(program, r#"printf("{fact} = %ld\n", (long)({fact}));"#).unwrap();
    }
    let source = scratch_file("facts.c", &(program + "}\n"));
    let printed = |compiler: &mut Command| {
        let binary = source.with_extension("");
        output_of(compiler.args(["-Wall", "-Wextra", "-Werror", "-o"]).args([&binary, &source]));
        output_of(&mut Command::new(binary))
    };
    let ours = printed(Command::new("cc").args(["-I", INCLUDE]));
    let theirs = printed(&mut Command::new("mpicc.mpich"));
    assert_eq!(ours.lines().count(), facts.len());
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

/// C allows a function to be declared twice only if both declarations agree.
#[test]
fn prototypes_are_those_of_mpich() {
    let start = HEADER.find("#define MATCHWIRE_CALL").unwrap();
    let end = HEADER.rfind("#ifdef __cplusplus").unwrap();
    let ours = HEADER[start..end].lines().filter(|line| !line.starts_with("#define MPI_"));
    let program = format!("#include <mpi.h>\n{}\n", ours.collect::<Vec<_>>().join("\n"));
    output_of(
        Command::new("mpicc.mpich").arg("-fsyntax-only").arg(scratch_file("twice.c", &program)),
    );
}

#[test]
fn the_list_of_functions_is_current() {
    let page = include_str!("../../../docs/functions.md");
    assert!(page == matchwire_mpi::coverage(), "docs/functions.md is stale; run `make docs`");
}
