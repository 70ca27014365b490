//! What `area` found: `area.json`, and the same as a table.

use super::design::{Design, kind};
use super::library::Source;
use super::mapping::Logic;
use super::timing::TimedPath;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

const FORMAT: u32 = 1;
const PATHS_KEPT: usize = 20;
const PATHS_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Figures<'a> {
    format: u32,
    preset: &'a str,
    match_entries: u64,
    libraries: &'a [Source],
    assumptions: Assumptions<'a>,
    /// `nic` and `switch`, or the one module that was asked for.
    #[serde(flatten)]
    pub tops: BTreeMap<&'a str, Top<'a>>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Assumptions<'a> {
    pub ram_delay_ns: f64,
    pub ram_setup_ns: f64,
    pub ram_mbit_per_mm2: f64,
    pub wire_ff: f64,
    pub dont_use: &'a [String],
}

#[derive(Serialize)]
pub struct Top<'a> {
    fmax_mhz: f64,
    #[serde(flatten)]
    size: Size,
    blocks: Vec<Block<'a>>,
    worst_paths: Vec<TimedPath>,
}

/// All the instances of one block, without the blocks within them.
#[derive(Serialize)]
struct Block<'a> {
    name: &'a str,
    instances: usize,
    /// Of the paths that end in it, wherever they start. None ends in a block with no state.
    fmax_mhz: Option<f64>,
    #[serde(flatten)]
    size: Size,
    worst_path: Option<TimedPath>,
}

#[derive(Serialize)]
struct Size {
    area_mm2: f64,
    logic_mm2: f64,
    ram_mm2: f64,
    ram_bits: u64,
    cells: u64,
    flip_flops: u64,
}

impl<'a> Figures<'a> {
    pub fn new(
        preset: &'a str,
        match_entries: u64,
        libraries: &'a [Source],
        assumptions: Assumptions<'a>,
    ) -> Self {
        Self {
            format: FORMAT,
            preset,
            match_entries,
            libraries,
            assumptions,
            tops: BTreeMap::new(),
        }
    }
}

impl<'a> Top<'a> {
    /// `paths` has the slowest first, and is not empty.
    pub fn new(
        design: &Design<'a>,
        top: &'a str,
        logic: &BTreeMap<&str, Logic>,
        paths: &[TimedPath],
        assumed: &Assumptions,
    ) -> Self {
        let instances = design.blocks(top);
        let size = |modules: &[&'a str]| {
            let rams = modules.iter().flat_map(|module| design.contents(module).rams);
            let ram_bits = rams.map(|(_, ram)| ram.rows * ram.bits).sum();
            Size::new(
                &Vec::from_iter(modules.iter().map(|module| logic[module])),
                ram_bits,
                assumed,
            )
        };
        // Inner blocks follow those that hold them.
        let owner = |path: &TimedPath| {
            instances.iter().rfind(|(at, _)| path.to.starts_with(at)).map(|(_, module)| *module)
        };
        let all = Vec::from_iter(instances.iter().map(|(_, module)| *module));
        let block = |&module: &&str| {
            let copies = Vec::from_iter(all.iter().copied().filter(|other| *other == module));
            let worst_path = paths.iter().find(|path| owner(path) == Some(module)).cloned();
            Block {
                name: if module == top { "rest" } else { kind(copies[0]) },
                instances: copies.len(),
                fmax_mhz: worst_path.as_ref().map(mhz),
                size: size(&copies),
                worst_path,
            }
        };
        let mut blocks = Vec::from_iter(logic.keys().map(block));
        blocks.sort_by(|a, b| b.size.area_mm2.total_cmp(&a.size.area_mm2));
        let worst_paths = paths.iter().take(PATHS_KEPT).cloned().collect();
        Self { fmax_mhz: mhz(&paths[0]), size: size(&all), blocks, worst_paths }
    }
}

/// Rounded down.
fn mhz(path: &TimedPath) -> f64 {
    (1e4 / path.ns.max(1e-3)).floor() / 10.0
}

impl Size {
    fn new(logic: &[Logic], ram_bits: u64, assumed: &Assumptions) -> Self {
        let logic_um2 = logic.iter().map(|logic| logic.um2).sum::<f64>().round();
        let ram_um2 = (ram_bits as f64 / assumed.ram_mbit_per_mm2).round();
        Self {
            area_mm2: (logic_um2 + ram_um2) / 1e6,
            logic_mm2: logic_um2 / 1e6,
            ram_mm2: ram_um2 / 1e6,
            ram_bits,
            cells: logic.iter().map(|logic| logic.cells).sum(),
            flip_flops: logic.iter().map(|logic| logic.flip_flops).sum(),
        }
    }

    fn row(&self, out: &mut Formatter, name: &str, mhz: Option<f64>) -> fmt::Result {
        let mhz = mhz.map_or("-".into(), |mhz| mhz.floor().to_string());
        let Self { area_mm2, logic_mm2, ram_mm2, ram_bits, flip_flops, .. } = self;
        writeln!(
            out,
            "  {name:<18} {mhz:>5} {area_mm2:>10.4} {logic_mm2:>10.4} {ram_mm2:>10.4} \
             {ram_bits:>10} {flip_flops:>10}"
        )
    }
}

impl Display for Top<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let headings = ["mm²", "logic mm²", "RAM mm²", "RAM bits", "flip-flops"];
        let headings = headings.map(|heading| format!(" {heading:>10}")).concat();
        writeln!(out, "  {:<18} {:>5}{headings}", "block", "MHz")?;
        for Block { name, instances, fmax_mhz, size, .. } in &self.blocks {
            let times = if *instances > 1 { format!(" × {instances}") } else { String::new() };
            size.row(out, &format!("{name}{times}"), *fmax_mhz)?;
        }
        self.size.row(out, "all", Some(self.fmax_mhz))?;
        let mut worst = self.worst_paths.iter().take(PATHS_SHOWN);
        worst.try_for_each(|TimedPath { from, to, ns }| {
            writeln!(out, "  {ns:.3} ns: {from} to {to}")
        })
    }
}

impl Display for Figures<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (name, top) in &self.tops {
            let (preset, mhz, mm2) = (self.preset, top.fmax_mhz.floor(), top.size.area_mm2);
            let area = match mm2 {
                ..0.01 => format!("{:.0} µm²", 1e6 * mm2),
                _ => format!("{mm2:.4} mm²"),
            };
            writeln!(out, "{name} ({preset}): {mhz} MHz, {area}, synthesised, before layout")?;
            writeln!(out, "{top}")?;
        }
        writeln!(out, "Assumptions")?;
        for Source { name, volts, celsius } in self.libraries {
            let volts = volts.map(|volts| format!(", {volts} V")).unwrap_or_default();
            let celsius = celsius.map(|celsius| format!(", {celsius} °C")).unwrap_or_default();
            writeln!(out, "  cells  {name}{volts}{celsius}")?;
        }
        let Assumptions { ram_delay_ns, ram_setup_ns, ram_mbit_per_mm2, wire_ff, .. } =
            self.assumptions;
        writeln!(
            out,
            "  RAMs   of any size: {ram_delay_ns} ns from clock to data, {ram_setup_ns} ns of setup, \
             {ram_mbit_per_mm2} Mbit/mm²
  wires  no resistance, and {wire_ff} fF for each input that they reach
  clock  ideal, with no tree and no skew; the ports have a whole cycle
  area   cells and RAMs alone, taking the library's areas as µm²"
        )
    }
}
