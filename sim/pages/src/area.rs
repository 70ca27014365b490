//! The area of an advised card.

use matchwire_spec::Preset;

pub struct Estimate {
    pub mm2: f64,
    /// What it rests on, in words.
    pub basis: String,
}

/// The error says why there is none.
pub fn estimate(_: Preset) -> Result<Estimate, String> {
    Err("To find it, run matchwire area on the preset below.".into())
}
