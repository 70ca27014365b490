//! The area of an advised card, estimated from the one that was synthesised.

use crate::sizing::matcher_bytes;
use crate::words::{amount, significant};
use matchwire_report::differences;
use matchwire_spec::Preset;
use serde_json::Value;

/// What `matchwire area` wrote for the `datacenter` preset.
const SYNTHESISED: &str = include_str!("../../../docs/area/asap7.json");
/// The keys of a preset in which a card may differ from that one. The last two cost no area.
const FREE_KEYS: [&str; 3] = ["match_entries=", "clock_mhz=", "link_gbit_s="];

pub struct Estimate {
    pub mm2: f64,
    /// What it rests on, in words.
    pub basis: String,
}

/// The matcher's RAM shrinks or grows with its bits, and all else is taken to stay. The error says
/// why there is no estimate.
pub fn estimate(advised: Preset) -> Result<Estimate, String> {
    let base = matchwire_presets::datacenter();
    let is_free = |difference: &String| FREE_KEYS.iter().any(|key| difference.starts_with(key));
    if !differences(advised, base).iter().all(is_free) {
        return Err(format!(
            "It differs from the {} card in more than its entries. To find its area, run \
             matchwire area on the preset below.",
            base.name()
        ));
    }
    let (whole, matcher_ram) = synthesised().expect("the file has the card and its matcher");
    Ok(Estimate {
        mm2: whole + matcher_ram * (matcher_bytes(advised) / matcher_bytes(base) - 1.0),
        basis: format!(
            "An estimate for ASAP7, before layout: {} mm² was synthesised with {}, and the \
             matcher's RAM is scaled from that.",
            significant(whole, 2),
            amount(base.match_entries() as f64, "entries")
        ),
    })
}

/// In mm²: the whole card, and its matcher's RAM.
fn synthesised() -> Option<(f64, f64)> {
    let card = &serde_json::from_str::<Value>(SYNTHESISED).ok()?["nic"];
    let matcher = card["blocks"].as_array()?.iter().find(|block| block["name"] == "matcher")?;
    card["area_mm2"].as_f64().zip(matcher["ram_mm2"].as_f64())
}
