//! Our description against the packaged headers: MPICH's, Open MPI's and that of the standard ABI.

use matchwire_abi::constants::{Row, Value, rows};
use matchwire_abi::{Kind, OPEN_MPI_LIBRARY, header, stand_ins};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADER: &str = include_str!("../../mpi/include/mpi.h");
const INCLUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../mpi/include");
/// `make test` installs MPICH 5's there.
const MPI_5: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/mpich/include");

/// What Open MPI 5 has added, or has only if it is built so.
const NOT_IN_EVERY_OPEN_MPI: &str = "MPI_ERRORS_ABORT MPI_SESSION_NULL MPI_ERR_SESSION \
    MPI_ERR_PROC_ABORTED MPI_ERR_VALUE_TOO_LARGE MPI_COMM_TYPE_HW_GUIDED MPI_COMM_TYPE_HW_UNGUIDED \
    MPI_MAX_PSET_NAME_LEN MPI_MAX_STRINGTAG_LEN MPI_INTEGER16 MPI_REAL2 MPI_COMPLEX4 \
    MPI_LB MPI_UB";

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

/// The value of each expression, in a C program of this name.
fn values(name: &str, compiler: &mut Command, header: &str, expressions: &[String]) -> Vec<i64> {
    let lines = expressions.iter().map(|text| format!("printf(\"%ld\\n\", (long)({text}));\n"));
    let program = format!(
        "#include <{header}>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {{\n{}}}\n",
        lines.collect::<String>()
    );
    let source = scratch_file(&format!("{name}.c"), &program);
    let binary = source.with_extension("");
    output_of(compiler.args(["-w", "-o"]).args([&binary, &source]));
    let printed = output_of(&mut Command::new(binary));
    let values = Vec::from_iter(printed.lines().map(|line| line.parse().unwrap()));
    assert_eq!(values.len(), expressions.len());
    values
}

fn assert_all_hold(name: &str, compiler: &mut Command, header: &str, claims: &[String]) {
    assert!(claims.len() > 200);
    for (claim, value) in claims.iter().zip(values(name, compiler, header, claims)) {
        assert_eq!(value, 1, "{claim}");
    }
}

fn cc(include: &str) -> Command {
    let mut compiler = Command::new("cc");
    compiler.args(["-I", include]);
    compiler
}

/// All that have a name in the standard.
fn standard_rows() -> impl Iterator<Item = Row> {
    rows().into_iter().filter(|row| row.name.starts_with("MPI_"))
}

fn in_every_open_mpi(row: &Row) -> bool {
    !NOT_IN_EVERY_OPEN_MPI.split_whitespace().any(|name| name == row.name)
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
            ["#define", name, _, ..] if name.starts_with("MPI") && !name.contains('(') => {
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
    let ours = values("ours", &mut cc(INCLUDE), "mpi.h", &facts);
    let theirs = values("mpich", &mut cc(MPI_5), "mpi.h", &facts);
    facts.iter().zip(ours).zip(theirs).for_each(|((fact, a), b)| assert_eq!(a, b, "{fact}"));
}

/// C allows a function to be declared twice only if both declarations agree.
#[test]
fn prototypes_are_those_of_mpich() {
    let start = HEADER.find("#define MATCHWIRE_CALL").unwrap();
    let end = HEADER.rfind("#ifdef __cplusplus").unwrap();
    let ours = HEADER[start..end].lines().filter(|line| !line.starts_with("#define MPI_"));
    let program = format!("#include <mpi.h>\n{}\n", ours.collect::<Vec<_>>().join("\n"));
    output_of(cc(MPI_5).arg("-fsyntax-only").arg(scratch_file("twice.c", &program)));
}

#[test]
fn every_function_of_the_standard_abi_has_a_signature() {
    let ours = Vec::from_iter(header::functions().into_iter().chain(header::extensions()));
    let theirs = std::fs::read_to_string(format!("{MPI_5}/mpi_abi.h")).unwrap();
    let names =
        theirs.lines().filter_map(|line| Some(line.split_once(" PMPI_")?.1.split_once('(')?.0));
    let names = Vec::from_iter(names.map(|name| format!("MPI_{name}")));
    assert!(names.len() > 600);
    for name in names {
        assert!(ours.iter().any(|function| function.name == name), "{name}");
    }
}

#[test]
fn constants_and_layouts_are_those_of_the_standard_abi() {
    let claim = |row: Row| Some(format!("(long)({}) == {}", row.name, row.standard?));
    let mut claims = Vec::from_iter(standard_rows().filter_map(claim));
    claims.push("sizeof(MPI_Status) == 32 && offsetof(MPI_Status, MPI_ERROR) == 8".into());
    assert_all_hold("standard", &mut cc(MPI_5), "mpi_abi.h", &claims);
}

#[test]
fn constants_and_layouts_are_those_of_open_mpi() {
    let claim = |row: Row| match row.open_mpi? {
        Value::Number(number) => Some(format!("(long)({}) == {number}", row.name)),
        Value::Symbol(symbol) => Some(format!("(void *)({}) == (void *)&{symbol}", row.name)),
    };
    let mut claims = Vec::from_iter(standard_rows().filter(in_every_open_mpi).filter_map(claim));
    claims.push("sizeof(MPI_Status) == 24 && offsetof(MPI_Status, MPI_ERROR) == 8".into());
    claims.push(
        "offsetof(MPI_Status, _cancelled) == 12 && offsetof(MPI_Status, _ucount) == 16".into(),
    );
    assert_all_hold("open_mpi", &mut Command::new("mpicc.openmpi"), "mpi.h", &claims);
}

/// Fortran's limits leave out the null, and it has no tool interface.
#[test]
fn constants_are_those_of_open_mpis_fortran() {
    let is_checked = |row: &Row| row.kind != Kind::Limit && !row.name.starts_with("MPI_T_");
    let rows = standard_rows().filter(in_every_open_mpi).filter(is_checked);
    let checks = Vec::from_iter(rows.filter_map(|row| {
        Some(format!("if ({0} /= {1}) print *, '{0}'\n", row.name, row.open_mpi_fortran?))
    }));
    assert!(checks.len() > 200);
    let program = format!("implicit none\ninclude 'mpif.h'\n{}end\n", checks.concat());
    let source = scratch_file("fortran.f90", &program);
    let binary = source.with_extension("");
    output_of(Command::new("mpifort.openmpi").arg("-o").args([&binary, &source]));
    assert_eq!(output_of(&mut Command::new(binary)), "");
}

#[test]
fn predefined_objects_are_as_large_as_open_mpis() {
    let file = output_of(Command::new("cc").arg(format!("-print-file-name={OPEN_MPI_LIBRARY}")));
    let symbols = output_of(Command::new("nm").args(["-DS", "--defined-only", file.trim_end()]));
    let sizes = BTreeMap::from_iter(symbols.lines().filter_map(|line| {
        let [_, size, _, name] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((name, usize::from_str_radix(size, 16).ok()?))
    }));
    let mut objects = stand_ins::open_mpi_objects();
    objects.retain(|(name, _)| sizes.contains_key(name));
    assert!(objects.len() > 100);
    objects.into_iter().for_each(|(name, bytes)| assert_eq!(bytes, sizes[name], "{name}"));
}
