//! Stands in for the `verilator` crate, so that `verilated`, which was written for Verilator 4,
//! builds unchanged against Verilator 5. It runs inside build scripts.

use std::path::PathBuf;
use std::process::{Command, exit};
use std::{env, fs};

const CURE: &str = "Put Verilator 5.006 or later first on PATH. Debian 12 and Ubuntu 24.04 have one \
                    (`apt install verilator`), but Ubuntu 22.04 does not: there take `verilator` \
                    from conda-forge, or build it as https://verilator.org/guide/latest/install.html \
                    says.";

/// What `verilator --version` prints. Ends the build if that is not version 5 or later.
pub fn version() -> String {
    let version = ask(&["--version"]);
    let major = version.split([' ', '.']).nth(1).and_then(|major| major.parse::<u32>().ok());
    if major < Some(5) {
        eprintln!("error: matchwire cannot be built with {version}. {CURE}");
        exit(1);
    }
    version
}

/// The folder with the headers and sources of Verilator's run-time library.
pub fn include_dir() -> PathBuf {
    PathBuf::from(ask(&["--getenv", "VERILATOR_ROOT"])).join("include")
}

/// Has Cargo run the build script again when another Verilator may have taken this one's place.
pub fn rerun_if_replaced() {
    println!("cargo:rerun-if-changed={}", include_dir().join("verilated_config.h").display());
    println!("cargo:rerun-if-env-changed=VERILATOR_ROOT");
    println!("cargo:rerun-if-env-changed=PATH");
}

fn ask(arguments: &[&str]) -> String {
    match Command::new("verilator").args(arguments).output() {
        Ok(output) if output.status.success() => {
            return String::from_utf8_lossy(&output.stdout).trim().to_owned();
        }
        Ok(output) => eprintln!("{}", String::from_utf8_lossy(&output.stderr)),
        Err(error) => eprintln!("verilator: {error}"),
    }
    eprintln!("error: building matchwire needs Verilator, which did not run. {CURE}");
    exit(1);
}

/// For `verilated`: the last interface that it knows, which Verilator 5 still offers.
pub fn verilator_version() -> Option<(u32, u32)> {
    version();
    Some((4, 38))
}

/// For `verilated`: a root with the files that it expects, each leading to the installed ones.
pub fn find_verilator_root() -> Option<PathBuf> {
    let installed = include_dir();
    rerun_if_replaced();
    let include = |file: &str| format!("#include \"{}\"\n", installed.join(file).display());
    let files = [
        ("verilated.h", include("verilated.h")),
        ("verilated.cpp", include("verilated.cpp") + &include("verilated_threads.cpp")),
        ("verilated_vcd_c.h", include("verilated_vcd_c.h") + "#define rolloverMB rolloverSize\n"),
        ("verilated_vcd_c.cpp", include("verilated_vcd_c.cpp")),
        // Nothing uses these, and they are slow to compile.
        ("verilated_cov.cpp", String::new()),
        ("verilated_dpi.cpp", String::new()),
        ("verilated_save.cpp", String::new()),
        ("verilated_vpi.cpp", String::new()),
    ];
    let root = PathBuf::from(env::var_os("OUT_DIR")?).join("verilator");
    fs::create_dir_all(root.join("include")).ok()?;
    for (name, text) in files {
        fs::write(root.join("include").join(name), text).ok()?;
    }
    Some(root)
}
