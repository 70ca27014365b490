//! The settings in force: the defaults, then a file, then `--set`.

mod table;
mod value;

use crate::arguments::SettingChoices;
use matchwire_baselines::Kind;
use matchwire_fabric::Time;
use matchwire_shell::toml_file;
use matchwire_shell::{Failure, nearest};
use matchwire_spec::Preset;
use serde_json::{Map, Value};
use table::{Setting, table};

#[derive(Clone)]
pub struct Settings {
    pub preset: Preset,
    /// By dotted key, in the table's order.
    pub values: Map<String, Value>,
    given: Vec<String>,
}

/// Keys, each with two or more values.
pub type Lists = Vec<(String, Vec<Value>)>;

impl Settings {
    pub fn defaults(preset: Preset) -> Self {
        let value = |setting: Setting| {
            let value = setting.range.parse(&setting.default).expect("a default is in its range");
            (setting.key.into(), value)
        };
        Self { preset, values: table(preset).into_iter().map(value).collect(), given: Vec::new() }
    }

    pub fn load(choices: &SettingChoices) -> Result<Self, Failure> {
        Self::load_with(choices, Self::set)
    }

    /// For a sweep, whose `--set` may have several values with commas between.
    pub fn load_lists(choices: &SettingChoices) -> Result<(Self, Lists), Failure> {
        let mut lists = Lists::new();
        let settings = Self::load_with(choices, |settings, key, texts| {
            let (key, mut values) = (key.trim().to_lowercase(), Vec::new());
            for text in texts.split(',') {
                settings.set(&key, text)?;
                values.extend(
                    Some(settings.values[&key].clone()).filter(|new| !values.contains(new)),
                );
            }
            lists.retain(|(earlier, _)| *earlier != key);
            lists.extend((values.len() > 1).then_some((key, values)));
            Ok(())
        })?;
        Ok((settings, lists))
    }

    fn load_with(
        choices: &SettingChoices,
        mut assign: impl FnMut(&mut Self, &str, &str) -> Result<(), String>,
    ) -> Result<Self, Failure> {
        let mut settings = Self::defaults(choices.preset);
        if let Some(path) = &choices.config {
            toml_file::read(path)
                .and_then(|pairs| pairs.iter().try_for_each(|(key, text)| settings.set(key, text)))
                .map_err(|why| Failure::usage(format!("{}: {why}", path.display())))?;
        }
        for assignment in &choices.set {
            let (key, text) = assignment.split_once('=').ok_or_else(|| {
                Failure::usage(format!("--set {assignment}: write KEY=VALUE, as in seed=2"))
            })?;
            assign(&mut settings, key, text).map_err(Failure::usage)?;
        }
        Ok(settings)
    }

    pub fn set(&mut self, key: &str, text: &str) -> Result<(), String> {
        let key = key.trim().to_lowercase();
        let text = text.trim().trim_matches(['"', '\'']).to_lowercase();
        let table = table(self.preset);
        let Some(setting) = table.iter().find(|setting| setting.key == key) else {
            let keys = table.iter().map(|setting| setting.key);
            return Err(format!(
                "there is no setting `{key}`; did you mean `{}`? `matchwire config` lists them all",
                nearest(&key, keys)
            ));
        };
        let refusal = || format!("{key} cannot be `{text}`: it takes {}", setting.range);
        let value = setting.range.parse(&text).ok_or_else(refusal)?;
        self.given.push(key.clone());
        self.values.insert(key, value);
        Ok(())
    }

    pub fn was_given(&self, key: &str) -> bool {
        self.given.iter().any(|given| given == key)
    }

    pub fn integer(&self, key: &str) -> u64 {
        self.values[key].as_u64().expect("the table makes it an integer")
    }

    pub fn real(&self, key: &str) -> f64 {
        self.values[key].as_f64().expect("the table makes it a number")
    }

    pub fn time(&self, key: &str) -> Time {
        Time((self.real(key) * 1e3).round() as u64)
    }

    /// `None` for our own matcher.
    pub fn baseline(&self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| self.is("nic.matching", kind.name()))
    }

    /// A baseline is never named without saying what it is.
    pub fn matching_label(&self) -> String {
        self.baseline().map_or("hash".into(), |kind| format!("{} (cost model)", kind.name()))
    }

    pub fn is(&self, key: &str, value: impl Into<Value>) -> bool {
        self.values[key] == value.into()
    }

    /// A file that `--config` reads back.
    pub fn to_toml(&self) -> String {
        let mut text = format!(
            "# Settings of matchwire for the {} preset. Use with --config, or as --set KEY=VALUE.\n",
            self.preset.name()
        );
        for setting in table(self.preset) {
            let unit = if setting.unit.is_empty() { "" } else { ". Unit: " };
            text += &format!(
                "\n# {}\n# Takes {}{unit}{}. Default: {}.\n{} = {}\n",
                setting.meaning,
                setting.range,
                setting.unit,
                setting.default,
                setting.key,
                self.values[setting.key]
            );
        }
        text
    }
}

/// A value as `--set` takes it.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Empty for a setting that has none, or that does not exist.
pub fn unit_of(key: &str) -> &'static str {
    table(Preset::default())
        .iter()
        .find(|setting| setting.key == key)
        .map_or("", |setting| setting.unit)
}
