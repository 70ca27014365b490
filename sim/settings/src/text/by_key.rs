//! Settings by their dotted keys, as users write them and reports store them.

use super::domain::{Field, Whole};
use crate::settings::Settings;
use matchwire_spec::Preset;
use matchwire_system::nearest;
use serde_json::{Map, Value};
use std::sync::LazyLock;

/// Settings as a report stores them, in the order of their declaration.
pub type Config = Map<String, Value>;

impl Settings {
    fn fields(&mut self) -> Vec<Field<'_>> {
        let Self { preset, seed, nic, mpi, host, baseline, network, storage, sim } = self;
        let seed = Field {
            key: "seed",
            meaning: "Decides every random choice.",
            unit: None,
            slot: Box::new((seed, Whole(0..=i64::MAX))),
        };
        let sections = [
            vec![seed],
            nic.fields(*preset),
            mpi.fields(*preset),
            host.fields(*preset),
            baseline.fields(*preset),
            network.fields(*preset),
            storage.fields(*preset),
            sim.fields(*preset),
        ];
        sections.into_iter().flatten().collect()
    }

    /// Takes what the user wrote. Gives the key and the value as a report would have them.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(&'static str, Value), String> {
        let key = key.trim().to_lowercase();
        let text = text.trim().trim_matches(['"', '\'']);
        let mut fields = self.fields();
        let Some(Field { key, slot, .. }) = fields.iter_mut().find(|field| field.key == key) else {
            return Err(format!(
                "there is no setting `{key}`; did you mean `{}`? `matchwire config` lists them all",
                nearest(&key, fields.iter().map(|field| field.key))
            ));
        };
        slot.set(text).map_err(|why| format!("{key} cannot be `{text}`: {why}"))?;
        Ok((key, slot.get()))
    }

    pub fn to_config(mut self) -> Config {
        self.fields().iter().map(|field| (field.key.into(), field.slot.get())).collect()
    }

    /// Those of a stored run. A key or a value that only a later matchwire knows is passed over.
    pub fn from_config(preset: Preset, config: &Config) -> Self {
        let mut settings = Self::defaults(preset);
        for Field { key, mut slot, .. } in settings.fields() {
            config.get(key).and_then(|value| slot.set(&text_of(value)).ok());
        }
        settings
    }

    /// A file that `--config` reads back.
    pub fn to_toml(mut self) -> String {
        let defaults = Self::defaults(self.preset).to_config();
        let mut text = format!(
            "# Settings of matchwire for the {} preset. Use with --config, or as --set KEY=VALUE.\n",
            self.preset.name()
        );
        for Field { key, meaning, unit, slot } in self.fields() {
            let unit = unit.map(|unit| format!(". Unit: {unit}")).unwrap_or_default();
            text += &format!(
                "\n# {meaning}\n# Takes {}{unit}. Default: {}.\n{key} = {}\n",
                slot.takes(),
                text_of(&defaults[key]),
                slot.get()
            );
        }
        text
    }
}

/// A value as `--set` takes it.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// `None` for a setting that has none, or that does not exist.
pub fn unit_of(key: &str) -> Option<&'static str> {
    let mut settings = Settings::defaults(matchwire_presets::datacenter());
    settings.fields().iter().find(|field| field.key == key)?.unit
}

/// Whether it is one of the [`Simulator`](crate::Simulator)'s own settings, which change no result.
pub fn changes_wall_time_only(key: &str) -> bool {
    static KEYS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let Settings { preset, mut sim, .. } = Settings::defaults(matchwire_presets::datacenter());
        sim.fields(preset).iter().map(|field| field.key).collect()
    });
    KEYS.contains(&key)
}
