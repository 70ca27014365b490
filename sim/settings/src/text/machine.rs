//! The real machines that `--machine` names. Each is a file of settings.

use crate::settings::Settings;
use matchwire_system::{Failure, toml_file};

const MACHINES: [(&str, &str); 1] = [("csd3", include_str!("../../machines/csd3.toml"))];

impl Settings {
    pub(super) fn describe_machine(&mut self, name: &str) -> Result<(), Failure> {
        let is_it = |(known, _): &&(&str, &str)| known.eq_ignore_ascii_case(name.trim());
        let (name, file) = MACHINES.iter().find(is_it).ok_or_else(|| {
            Failure::usage(format!(
                "there is no machine `{name}`; give {}, or describe your own with --config",
                MACHINES.map(|(name, _)| name).join(" or ")
            ))
        })?;
        let refusal = |why| Failure::usage(format!("--machine {name}: {why}"));
        for (key, text) in toml_file::parse(file.as_bytes()).map_err(refusal)? {
            self.set(&key, &text).map_err(refusal)?;
        }
        Ok(())
    }
}
