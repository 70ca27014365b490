//! Presets as TOML files: those in this folder, and a user's own. `docs/presets.md` has the keys.

mod file;

pub use file::{from_table, parse, read, to_table, to_toml};

use include_dir::{Dir, include_dir};
use matchwire_spec::Preset;
use std::path::Path;
use std::sync::LazyLock;

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR");

/// Whether a file of a folder of presets is one.
pub fn is_preset(file: &Path) -> bool {
    file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
        && !file.ends_with("Cargo.toml")
}

/// A preset for each file in this folder, by name.
pub fn built_in() -> &'static [Preset] {
    static ALL: LazyLock<Vec<Preset>> = LazyLock::new(|| {
        let files = FOLDER.files().filter(|file| is_preset(file.path()));
        let parsed = files.map(|file| {
            parse(file.contents())
                .unwrap_or_else(|error| panic!("hw/presets/{}: {error}", file.path().display()))
        });
        let mut presets: Vec<_> = parsed.collect();
        presets.sort_by_key(|preset| preset.name());
        presets
    });
    &ALL
}

pub fn named(name: &str) -> Option<Preset> {
    built_in().iter().copied().find(|preset| preset.name().eq_ignore_ascii_case(name))
}

/// The default.
pub fn datacenter() -> Preset {
    named("datacenter").expect("it has a file")
}

pub fn ecp5() -> Preset {
    named("ecp5").expect("it has a file")
}

/// That of the board design.
pub fn board() -> Preset {
    named("board").expect("it has a file")
}
