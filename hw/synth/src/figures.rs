//! What nextpnr says of size and speed, and `synthesis.json`.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// nextpnr's names for what the design needs, and ours.
const RESOURCES: [(&str, &str); 3] =
    [("TRELLIS_COMB", "LUTs"), ("TRELLIS_FF", "flip-flops"), ("DP16KD", "block RAMs")];

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    format: u32,
    board: String,
    part: String,
    /// Four-input LUTs, with those that serve as carry chains or small RAMs.
    luts: u64,
    luts_available: u64,
    flip_flops: u64,
    flip_flops_available: u64,
    block_rams: u64,
    block_rams_available: u64,
    pub fmax_mhz: f64,
    pub clock_mhz: f64,
    seed: u32,
}

#[derive(Deserialize)]
struct Report {
    fmax: BTreeMap<String, Clock>,
    utilization: BTreeMap<String, Use>,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

#[derive(Clone, Copy, Deserialize)]
struct Use {
    used: u64,
    available: u64,
}

impl Figures {
    /// From nextpnr's `--report`. `None` if it lacks a figure.
    pub fn new(report: &str, board: &str, part: &str, clock_mhz: f64, seed: u32) -> Option<Self> {
        let report: Report = serde_json::from_str(report).ok()?;
        let [luts, flip_flops, block_rams] =
            RESOURCES.map(|(name, _)| report.utilization.get(name).copied());
        let slowest = report.fmax.values().map(|clock| clock.achieved).min_by(f64::total_cmp)?;
        Some(Self {
            format: 1,
            board: board.into(),
            part: part.into(),
            luts: luts?.used,
            luts_available: luts?.available,
            flip_flops: flip_flops?.used,
            flip_flops_available: flip_flops?.available,
            block_rams: block_rams?.used,
            block_rams_available: block_rams?.available,
            fmax_mhz: (slowest * 100.0).floor() / 100.0,
            clock_mhz,
            seed,
        })
    }

    pub fn summary(&self) -> String {
        let mut text = format!("synthesised for {} ({})\n", self.board, self.part);
        let uses = [
            (self.luts, self.luts_available),
            (self.flip_flops, self.flip_flops_available),
            (self.block_rams, self.block_rams_available),
        ];
        for ((_, name), (used, available)) in RESOURCES.iter().zip(uses) {
            let share = 100.0 * used as f64 / available as f64;
            text += &format!("  {name:<11} {used} of {available} ({share:.0}%)\n");
        }
        text + &format!("  clock       {} MHz, and closes at {} MHz", self.clock_mhz, self.fmax_mhz)
    }
}

/// What the design needs more of than the part has, from nextpnr's log. It writes no report then.
pub fn shortages(log: &str) -> Vec<String> {
    let shortage = |line: &str| {
        let (cell, counts) = line.strip_prefix("Info:")?.trim().split_once(':')?;
        let (used, rest) = counts.split_once('/')?;
        let used: u64 = used.trim().parse().ok()?;
        let available: u64 = rest.split_whitespace().next()?.parse().ok()?;
        let name = RESOURCES.iter().find(|known| known.0 == cell).map_or(cell, |known| known.1);
        (used > available).then(|| format!("{used} {name} and the part has {available}"))
    };
    log.lines().filter_map(shortage).collect()
}
