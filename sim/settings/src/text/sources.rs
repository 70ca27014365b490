//! The settings in force: the defaults, then a machine, then a file, then `--set`.

use super::preset::PresetChoice;
use crate::choices::Compute;
use crate::settings::Settings;
use matchwire_spec::Engine;
use matchwire_system::{Failure, toml_file};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Where a command's settings come from.
#[derive(Clone, Default)]
pub struct SettingSources {
    pub preset: PresetChoice,
    /// Our own programs time communication alone, unless the user says otherwise.
    pub exact_by_default: bool,
    /// Those of a recording, as `KEY=VALUE`. All else wins over them.
    pub recorded: Vec<String>,
    /// The name of a real one.
    pub machine: Option<String>,
    pub file: Option<PathBuf>,
    /// Each is `KEY=VALUE`.
    pub assignments: Vec<String>,
}

/// A setting of a sweep, with two or more values.
pub struct SettingList {
    pub key: &'static str,
    pub values: Vec<Value>,
}

impl SettingSources {
    /// The files that it reads, each with its option.
    pub fn files(&self) -> Vec<(&'static str, &Path)> {
        let files = [("--preset", self.preset.file()), ("--config", self.file.as_deref())];
        files.into_iter().filter_map(|(option, file)| Some((option, file?))).collect()
    }

    pub fn load(&self) -> Result<Settings, Failure> {
        self.load_with(|settings, key, text| settings.set(key, text).map(drop))
    }

    /// For a sweep, whose assignments may have several values with commas between.
    pub fn load_lists(&self) -> Result<(Settings, Vec<SettingList>), Failure> {
        self.lists(false)
    }

    /// The same for a comparison, in which a value may stand against itself.
    pub fn load_choices(&self) -> Result<(Settings, Vec<SettingList>), Failure> {
        self.lists(true)
    }

    fn lists(&self, keeps_repeats: bool) -> Result<(Settings, Vec<SettingList>), Failure> {
        let mut lists = Vec::<SettingList>::new();
        let settings = self.load_with(|settings, key, texts| {
            let mut list = SettingList { key: "", values: Vec::new() };
            for text in texts.split(',') {
                let (key, value) = settings.set(key, text)?;
                list.key = key;
                if keeps_repeats || !list.values.contains(&value) {
                    list.values.push(value);
                }
            }
            lists.retain(|earlier| earlier.key != list.key);
            lists.extend((list.values.len() > 1).then_some(list));
            Ok(())
        })?;
        Ok((settings, lists))
    }

    fn load_with(
        &self,
        mut assign: impl FnMut(&mut Settings, &str, &str) -> Result<(), String>,
    ) -> Result<Settings, Failure> {
        let preset = self.preset.load()?;
        if !preset.has(Engine::Messages) {
            return Err(Failure::usage(format!(
                "the preset {} cannot run a job, since ranks meet by messages; add \"messages\" to \
                 its engines",
                preset.name()
            )));
        }
        let mut settings = Settings::defaults(preset);
        if self.exact_by_default {
            settings.host.compute = Compute::None;
        }
        let is_replaced =
            |key| self.assignments.iter().any(|later| later.split('=').next() == Some(key));
        for (key, text) in self.recorded.iter().filter_map(|setting| setting.split_once('=')) {
            if let Err(why) = settings.set(key, text)
                && !is_replaced(key)
            {
                return Err(Failure::usage(format!(
                    "in the recording, {why}. Give --set {key}=VALUE."
                )));
            }
        }
        if let Some(name) = &self.machine {
            settings.describe_machine(name)?;
        }
        if let Some(path) = &self.file {
            let in_file = |why| Failure::usage(format!("{}: {why}", path.display()));
            for (key, text) in toml_file::read(path).map_err(in_file)? {
                settings.set(&key, &text).map_err(in_file)?;
            }
        }
        for assignment in &self.assignments {
            let (key, text) = assignment.split_once('=').ok_or_else(|| {
                Failure::usage(format!("--set {assignment}: write KEY=VALUE, as in seed=2"))
            })?;
            assign(&mut settings, key, text).map_err(Failure::usage)?;
        }
        Ok(settings)
    }
}
