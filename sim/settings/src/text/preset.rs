//! The preset that `--preset` names: one that the command knows, or a file.

use matchwire_spec::Preset;
use matchwire_system::Failure;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct PresetChoice {
    /// A name, or the path of a file.
    pub given: PathBuf,
    /// Those whose RTL the command was built with.
    pub built: &'static [Preset],
    /// The sizes that a recording has under that name, if they are its own.
    pub recorded: Option<Preset>,
}

impl Default for PresetChoice {
    fn default() -> Self {
        Self { given: matchwire_presets::datacenter().name().into(), built: &[], recorded: None }
    }
}

/// The presets that can be given by name: the `built` ones, and those of `hw/presets`.
pub fn named_presets(built: &[Preset]) -> Vec<Preset> {
    let mut all = [built, matchwire_presets::built_in()].concat();
    all.sort_by_key(|preset| preset.name());
    all.dedup_by_key(|preset| preset.name());
    all
}

impl PresetChoice {
    pub fn load(&self) -> Result<Preset, Failure> {
        if let Some(preset) = self.recorded.or_else(|| self.named(&self.given.to_string_lossy())) {
            return Ok(preset);
        }
        let is_bare_word = self.given.extension().is_none() && self.given.iter().count() <= 1;
        if is_bare_word && !self.given.is_file() {
            let names = Vec::from_iter(named_presets(self.built).into_iter().map(Preset::name));
            return Err(Failure::usage(format!(
                "there is no preset `{}`; give one of {}, or a .toml file",
                self.given.display(),
                names.join(", ")
            )));
        }
        matchwire_presets::read(&self.given).map_err(Failure::usage)
    }

    /// `None` if it was given by name.
    pub fn file(&self) -> Option<&Path> {
        self.recorded.or(self.named(&self.given.to_string_lossy())).is_none().then_some(&self.given)
    }

    /// Whether the name of the `loaded` preset is also that of one with other sizes.
    pub fn has_namesake(&self, loaded: Preset) -> bool {
        self.named(loaded.name()).is_some_and(|named| named != loaded)
    }

    /// Refuses the `loaded` preset unless the command has its RTL. The refusal ends with `or_else`.
    pub fn require_rtl(&self, loaded: Preset, or_else: Option<&str>) -> Result<(), Failure> {
        if self.built.contains(&loaded) {
            return Ok(());
        }
        let (name, has_namesake) = (loaded.name(), self.has_namesake(loaded));
        let file = self.file().map_or(format!("hw/presets/{name}.toml").into(), Path::to_path_buf);
        let (flaw, first) = match has_namesake {
            true => {
                ("has other sizes than the built-in one", "Give it a name of its own, and build")
            }
            false => ("is not built into this matchwire", "Build"),
        };
        Err(Failure::usage(format!(
            "the preset {name} {flaw}, so it has no RTL. {first} it with `make build PRESET={}` in \
             matchwire's source folder{}.",
            file.display(),
            or_else.map(|cure| format!("; or {cure}")).unwrap_or_default()
        )))
    }

    fn named(&self, name: &str) -> Option<Preset> {
        let is_it = |preset: &Preset| preset.name().eq_ignore_ascii_case(name.trim());
        named_presets(self.built).into_iter().find(is_it)
    }
}
