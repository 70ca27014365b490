//! Runs Verilator and the C++ compiler.

use crate::glue::Glue;
use crate::{Design, skipping};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

pub const WRAPPER: &str = "wrapper.rs";

const OPTIONS: &str = "--cc -O3 --x-assign fast --x-initial fast --no-timing --output-split 0 \
                       --expand-limit 4 --inline-mult 0 -Wno-fatal -Wno-lint -Wno-style";
const PLAIN_OPTIONS: &str = "--output-split-cfuncs 2000";
/// One long process gains nothing from these passes, which take a minute over it. Without
/// `expand`, comparisons of wide values reach `wide.h`.
const REWRITTEN_OPTIONS: &str = "--output-split-cfuncs 10000 -fno-life -fno-life-post -fno-split \
                                 -fno-reorder -fno-gate -fno-dfg -fno-merge-cond -fno-table \
                                 -fno-combine -fno-dedup -fno-expand";

/// The passes of GCC's `-O2` whose time grows faster than a function, and which gain nothing here.
const GCC_OPTIONS: [&str; 5] = [
    "-fno-inline-functions-called-once",
    "-fno-gcse",
    "-fno-schedule-insns2",
    "--param=sccvn-max-alias-queries-per-access=30",
    "--param=dse-max-alias-queries-per-store=16",
];

/// Below this much C++, reading Verilator's headers a second time costs more than optimising all.
const SMALL_BYTES: usize = 100_000;

/// Levels of optimisation.
const FULL: u32 = 2;
const HASTY: u32 = 1;

/// With `MATCHWIRE_HASTY`, a design compiles a third sooner and runs a tenth slower.
fn optimisation() -> u32 {
    println!("cargo:rerun-if-env-changed=MATCHWIRE_HASTY");
    if env::var_os("MATCHWIRE_HASTY").is_some_and(|value| !value.is_empty()) { HASTY } else { FULL }
}

/// Leaves the design's library and wrapper in `folder`, unless they are there already.
pub fn refresh(design: &Design, folder: &Path) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    let recipe = [include_str!("compile.rs"), include_str!("glue.rs"), include_str!("wide.h")];
    let compiler = ["TARGET", "CXX", "CXXFLAGS"].map(env::var_os);
    (design, recipe, compiler, verilator::version()).hash(&mut hasher);
    let stamp = |level: u32| folder.join(format!("{:016x}-O{level}.done", hasher.finish()));
    let level = optimisation();
    if stamp(level).exists() || stamp(FULL).exists() {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    verilate(design, folder)?;
    let glue = Glue::read(design, folder)?;
    fs::write(folder.join(WRAPPER), glue.rust())?;
    compile(design, folder, &glue.cpp(), level)?;
    fs::write(stamp(level), "")
}

fn verilate(design: &Design, folder: &Path) -> io::Result<()> {
    let source = folder.join(format!("{}.v", design.name));
    fs::write(&source, &design.verilog)?;
    let configuration = source.with_extension("vlt");
    fs::write(&configuration, sharing(design)?)?;
    let mut command = Command::new("verilator");
    command.args(OPTIONS.split(' ')).args(["--prefix", &format!("V{}", design.name)]);
    command.args(if design.is_rewritten { REWRITTEN_OPTIONS } else { PLAIN_OPTIONS }.split(' '));
    if let Some(depth) = design.trace_depth {
        command.args(["--trace", "--no-trace-params", "--trace-depth", &depth.to_string()]);
    }
    let output = command.arg("--Mdir").arg(folder).args([&configuration, &source]).output()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(io::Error::other(format!("Verilator refused {}:\n{messages}", design.name)));
    }
    for warning in messages.lines().filter(|line| line.starts_with("%Warning")) {
        println!("cargo:warning={warning}");
    }
    Ok(())
}

/// Verilator merges the code of two instances only if neither reaches outside itself, which it
/// would do for its inputs unless they are public.
fn sharing(design: &Design) -> io::Result<String> {
    let mut text = String::from("`verilator_config\n");
    if design.shared_modules.is_empty() {
        return Ok(text);
    }
    let shared = skipping::inputs(&design.verilog, &design.shared_modules);
    for (module, inputs) in shared.map_err(io::Error::other)? {
        text += &format!("no_inline -module \"{module}\"\n");
        for input in inputs.iter().filter(|input| *input != "clock") {
            text += &format!("public_flat_rd -module \"{module}\" -var \"{input}\"\n");
        }
    }
    Ok(text)
}

/// Compiles what runs in every cycle as one optimised unit, and the rest as one plain unit.
fn compile(design: &Design, folder: &Path, glue: &str, level: u32) -> io::Result<()> {
    let mut sources =
        fs::read_dir(folder)?.map(|e| Ok(e?.path())).collect::<io::Result<Vec<_>>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cpp"));
    sources.sort();
    let (mut hot, mut cold, mut bytes) = (include_str!("wide.h").to_owned(), String::new(), 0);
    for path in &sources {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_cold =
            ["__Slow", "__Syms", "__Trace", "__Dpi"].iter().any(|mark| name.contains(mark));
        *(if is_cold { &mut cold } else { &mut hot }) += &format!("#include \"{name}\"\n");
        bytes += fs::metadata(path)?.len() as usize;
    }
    hot += glue;

    let include = verilator::include_dir();
    let unit = |name: &str, text: &str, opt_level| {
        fs::write(folder.join(name), text)?;
        let mut build = cc::Build::new();
        build.cpp(true).std("gnu++17").opt_level(opt_level).debug(false).warnings(false);
        build.includes([&include, &include.join("vltstd")]).file(folder.join(name));
        if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "x86_64") {
            build.flag("-mpopcnt"); // For the CRCs' parities. Processors have had it since 2008.
        }
        for option in GCC_OPTIONS.iter().filter(|_| opt_level > 0) {
            build.flag_if_supported(option);
        }
        if design.is_rewritten {
            build.define("REWRITTEN", None);
        }
        build.out_dir(folder).cargo_metadata(false);
        io::Result::Ok(build)
    };
    let library = if bytes < SMALL_BYTES {
        unit("all.cc", &(hot + &cold), 1)?
    } else {
        let objects = unit("cold.cc", &cold, 0)?.try_compile_intermediates();
        let mut library = unit("hot.cc", &hot, level)?;
        library.objects(objects.map_err(io::Error::other)?);
        library
    };
    library.try_compile(&design.name).map_err(io::Error::other)
}
