//! A preset as a report stores it: by name, and with all its sizes.

use matchwire_spec::Preset;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

/// The keys of a preset's file, with their values.
pub type Hardware = Map<String, Value>;

pub fn hardware_of(preset: Preset) -> Hardware {
    let keys = matchwire_presets::to_table(preset).into_iter();
    keys.map(|(key, value)| (key, serde_json::to_value(value).expect("it has no table"))).collect()
}

/// The sizes in which a preset is unlike another, each as `KEY=VALUE`.
pub fn differences(preset: Preset, other: Preset) -> Vec<String> {
    let others = hardware_of(other);
    let unlike = |(key, value): &(String, Value)| key != "name" && others.get(key) != Some(value);
    let unlike = hardware_of(preset).into_iter().filter(unlike);
    unlike.map(|(key, value)| format!("{key}={value}")).collect()
}

#[derive(Serialize, Deserialize)]
struct Fields {
    preset: String,
    /// Reports of the first release lack it. They are all of presets in `hw/presets`.
    hardware: Option<Hardware>,
}

pub(crate) fn serialize<S: Serializer>(preset: &Preset, to: S) -> Result<S::Ok, S::Error> {
    Fields { preset: preset.name().into(), hardware: Some(hardware_of(*preset)) }.serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Preset, D::Error> {
    let Fields { preset: name, hardware } = Fields::deserialize(from)?;
    let Some(mut hardware) = hardware else {
        let unknown = || D::Error::custom("its `preset` is unknown, and it has no `hardware`");
        return matchwire_presets::named(&name).ok_or_else(unknown);
    };
    // A later matchwire may have added keys.
    let known = matchwire_presets::to_table(matchwire_presets::datacenter());
    hardware.retain(|key, _| known.contains_key(key));
    let table = serde_json::from_value(hardware.into()).map_err(D::Error::custom)?;
    let preset = matchwire_presets::from_table(table);
    preset.map_err(|why| D::Error::custom(format!("in `hardware`, {why}")))
}
