//! Builds the embedded files: the MPI library, its headers, and our programs and handlers.

use matchwire_abi::{OPEN_MPI_FORTRAN_LIBRARY, OPEN_MPI_LIBRARY, STANDARD_LIBRARY, stand_ins};
use std::env;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADERS: [&str; 9] = [
    "sw/handler/include/matchwire_handler.h",
    "sw/handler/include/matchwire_handler.ld",
    "sw/mpi/include/mpi.h",
    "sw/mpi/include/matchwire_mpi.h",
    "sw/endpoint/include/matchwire.h",
    "sw/endpoint/include/matchwire_active.h",
    "sw/endpoint/include/matchwire_ip.h",
    "sw/endpoint/include/matchwire_split_c.h",
    "sw/endpoint/include/matchwire_unet.h",
];

/// Those of `examples/handlers` that `matchwire bench` runs.
const WORKLOADS: [&str; 5] =
    ["key_value", "storage_target", "strided", "training_input", "virtual_switch"];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let library = build_library();
    let mut files = vec![("libmpi.so.12".into(), library.clone())];
    files.extend(build_stand_ins(&library, &out));
    for file in HEADERS.map(watched).into_iter().chain(listed("sim/embedded/handlers", "elf")) {
        files.push((file.file_name().expect("it is a file").display().to_string(), file));
    }
    let mut sources = listed("sim/embedded/programs", "c");
    let workloads = watched("examples/handlers");
    watched("examples/c/example.h");
    sources.extend(WORKLOADS.map(|name| workloads.join(format!("{name}.c"))));
    for source in sources.into_iter().chain([watched("examples/demo.c")]) {
        let name = source.file_stem().expect("it is a file").display().to_string();
        files.push((name.clone(), build_program(&source, &library, out.join(name))));
    }
    fs::write(out.join("files.rs"), table(&files)).expect("OUT_DIR is writable");
}

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The same, for a file whose change must run this script again.
fn watched(path: impl AsRef<Path>) -> PathBuf {
    let path = in_repository(path);
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

/// The files of one kind in a folder, which it watches.
fn listed(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(watched(folder)).expect("it is a folder");
    let mut files = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
    files.retain(|file| file.extension() == Some(extension.as_ref()));
    files.sort();
    files
}

/// Watches the files that cargo lists beside a library as its sources, in Make's syntax.
fn watch_sources_of(library: &Path) {
    let rule = fs::read_to_string(library.with_extension("d")).expect("cargo has written it");
    let rule = rule.replace("\\ ", "\0");
    let sources = rule.split_whitespace().skip(1).map(|source| source.replace('\0', " "));
    sources.chain(["Cargo.toml".into(), "Cargo.lock".into()]).for_each(|file| drop(watched(file)));
}

/// Stable cargo cannot depend on a shared library as a file, so a second cargo builds it.
fn build_library() -> PathBuf {
    let target = env::var("TARGET").expect("cargo sets TARGET");
    // Clippy has an OUT_DIR of its own, so the top of the target folder spares a second build.
    let folder = matchwire_verilate::shared_folder("rank");
    run(Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args(["build", "--release", "--package", "matchwire-rank", "--target", &target])
        .arg("--target-dir")
        .arg(&folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        // Each turn of a rank starts with cold caches, so the fewer pages its code takes the better.
        .envs([("CARGO_PROFILE_RELEASE_LTO", "fat"), ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")])
        .env_remove("RUSTC_WORKSPACE_WRAPPER"));
    let library = folder.join(target).join("release/libmatchwire_rank.so");
    watch_sources_of(&library);
    library
}

/// The libraries that programs of other ABIs ask for. Each passes for that one, and needs ours.
fn build_stand_ins(library: &Path, out: &Path) -> [(String, PathBuf); 3] {
    let libraries = [
        (STANDARD_LIBRARY, vec![("empty.c", String::new())]),
        (OPEN_MPI_LIBRARY, vec![("objects.c", stand_ins::open_mpi_source())]),
        (OPEN_MPI_FORTRAN_LIBRARY, matchwire_fortran::open_mpi_sources()),
    ];
    libraries.map(|(name, sources)| {
        for (file, text) in &sources {
            fs::write(out.join(file), text).expect("OUT_DIR is writable");
        }
        // They only pass arguments on, and so are not worth the time that optimising takes.
        run(compiler(0)
            .args(["-shared", "-s", "-Wl,--no-as-needed", &format!("-Wl,-soname,{name}"), "-o"])
            .args([&out.join(name), &out.join(sources[0].0), library]));
        (name.into(), out.join(name))
    })
}

fn compiler(optimisation: u32) -> Command {
    let mut compiler =
        cc::Build::new().opt_level(optimisation).debug(false).get_compiler().to_command();
    compiler.args(["-Wall", "-Wextra", "-Werror"]);
    for folder in ["sw/endpoint/include", "sw/mpi/include"] {
        compiler.arg("-I").arg(in_repository(folder));
    }
    compiler
}

fn build_program(source: &Path, library: &Path, program: PathBuf) -> PathBuf {
    run(compiler(2).arg(source).arg("-o").args([&program, library]));
    program
}

fn run(command: &mut Command) {
    let tool = command.get_program().display().to_string();
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    assert!(status.success(), "{tool} failed, for the reason above");
}

/// Rust source that embeds the files, with a hash of them all.
fn table(files: &[(String, PathBuf)]) -> String {
    let mut hasher = DefaultHasher::new();
    let mut source = String::from("static FILES: &[(&str, &[u8])] = &[\n");
    for (name, path) in files {
        hasher.write(&fs::read(path).unwrap_or_else(|error| panic!("{path:?}: {error}")));
        source += &format!("    ({name:?}, include_bytes!({path:?})),\n");
    }
    source + &format!("];\nconst CONTENT_HASH: &str = \"{:016x}\";\n", hasher.finish())
}
