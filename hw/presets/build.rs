//! `include_dir!` cannot tell cargo that a new file in this folder matters.

fn main() {
    println!("cargo::rerun-if-changed=.");
}
