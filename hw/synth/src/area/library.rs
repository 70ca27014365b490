//! Makes one library of the user's files, in picoseconds and femtofarads.
//!
//! Yosys 0.23 and its ABC map to one plain file. This one also lacks the tables of power and noise,
//! which are most of a library, and which each tool would read again for each block.

use super::buffers::Pins;
use super::liberty::Group;
use flate2::read::MultiGzDecoder;
use matchwire_system::Failure;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use wildmatch::WildMatch;

const TABLES: [&str; 6] = [
    "cell_rise",
    "cell_fall",
    "rise_transition",
    "fall_transition",
    "rise_constraint",
    "fall_constraint",
];
const STRUCTURE: [&str; 5] = ["lu_table_template", "cell", "pin", "ff", "timing"];
/// A cell with one of these is neither a gate nor a plain flip-flop.
const UNUSABLE: [&str; 7] =
    ["bus", "bundle", "latch", "latch_bank", "ff_bank", "statetable", "test_cell"];
const PIN_ATTRIBUTES: [&str; 3] = ["direction", "function", "clock"];
const PIN_LOADS: [&str; 3] = ["capacitance", "rise_capacitance", "fall_capacitance"];
const ARC_ATTRIBUTES: [&str; 4] = ["related_pin", "timing_sense", "timing_type", "when"];
/// Where delays and slews are measured, if a file does not say.
const THRESHOLDS: [(&str, f64); 9] = [
    ("input_threshold_pct_fall", 50.0),
    ("input_threshold_pct_rise", 50.0),
    ("output_threshold_pct_fall", 50.0),
    ("output_threshold_pct_rise", 50.0),
    ("slew_derate_from_library", 1.0),
    ("slew_lower_threshold_pct_fall", 20.0),
    ("slew_lower_threshold_pct_rise", 20.0),
    ("slew_upper_threshold_pct_fall", 80.0),
    ("slew_upper_threshold_pct_rise", 80.0),
];

#[derive(Default)]
pub struct Library {
    pub sources: Vec<Source>,
    /// As all files have them.
    thresholds: String,
    templates: Vec<Group>,
    cells: Vec<Group>,
    /// Of all cells, even those that cannot be used.
    names: HashSet<String>,
}

/// What a file says of itself, from which a reader can tell the corner.
#[derive(Serialize)]
pub struct Source {
    pub name: String,
    pub volts: Option<f64>,
    pub celsius: Option<f64>,
}

impl Library {
    /// Each cell's inputs get `wire_ff` more load.
    pub fn read(files: &[PathBuf], dont_use: &[String], wire_ff: f64) -> Result<Self, Failure> {
        let mut library = Self::default();
        for file in files {
            parse(file).and_then(|group| library.add(group, wire_ff)).map_err(|cause| {
                Failure::usage(format!("cannot use --liberty {}: {cause}", file.display()))
            })?;
        }
        let barred = Vec::from_iter(dont_use.iter().map(|pattern| WildMatch::new(pattern.trim())));
        let is_idle = |pattern: &&WildMatch| !library.names.iter().any(|one| pattern.matches(one));
        if let Some(pattern) = barred.iter().find(is_idle) {
            return Err(Failure::usage(format!("--dont-use {pattern} matches no cell's name")));
        }
        library.cells.retain(|cell| !barred.iter().any(|pattern| pattern.matches(cell.title())));
        let needs = [
            ("flip-flop", library.smallest(is_flip_flop).is_some()),
            ("buffer", library.smallest(is_buffer).is_some()),
            ("inverter", library.smallest(is_inverter).is_some()),
            ("AND, OR, NAND or NOR of two inputs", library.smallest(is_plain_gate).is_some()),
        ];
        match needs.iter().find(|(_, present)| !present) {
            Some((kind, _)) => Err(Failure::usage(format!(
                "the library has no {kind} that may be used; give --liberty all the files of one corner"
            ))),
            None => Ok(library),
        }
    }

    fn add(&mut self, file: Group, wire_ff: f64) -> Result<(), String> {
        if file.get("delay_model") != Some("table_lookup") {
            return Err("its delay_model is not table_lookup".into());
        }
        if file.complex.iter().any(|(name, _)| name == "include_file") {
            return Err("it has an include_file; put that file's text in its place".into());
        }
        let mut converter = Converter::new(&file, self.sources.len(), wire_ff)?;
        let line = |(name, usual)| format!("{name} : {};\n", file.number(name).unwrap_or(usual));
        let thresholds = THRESHOLDS.map(line).concat();
        let (volts, celsius) = (file.number("nom_voltage"), file.number("nom_temperature"));
        if let Some(first) = self.sources.first()
            && (first.volts, first.celsius, &self.thresholds) != (volts, celsius, &thresholds)
        {
            let differences = "its voltage, temperature or thresholds are not those of";
            return Err(format!("{differences} {}; give the files of one corner", first.name));
        }
        self.thresholds = thresholds;
        self.sources.push(Source { name: file.title().into(), volts, celsius });
        for mut group in file.groups {
            let name = group.title().to_owned();
            if group.name == "lu_table_template" {
                self.templates.extend(converter.template(group)?);
            } else if !self.names.insert(name.clone()) {
                return Err(format!("{name} is defined twice; give the files of one corner"));
            } else if let Some(area) = group.get("area").filter(|_| group.number("area").is_none())
            {
                return Err(format!("in {name}, the area {area} is not a number"));
            } else if is_usable(&group) {
                converter.cell(&mut group).map_err(|cause| format!("in {name}, {cause}"))?;
                self.cells.push(group);
            }
        }
        Ok(())
    }

    pub fn text(&self) -> String {
        let groups: String =
            self.templates.iter().chain(&self.cells).map(Group::to_string).collect();
        self.wrap("cells", &groups)
    }

    /// A library of other `groups`, with the same units.
    pub fn wrap(&self, name: &str, groups: &str) -> String {
        format!(
            "library ({name}) {{\ndelay_model : table_lookup;\ntime_unit : \"1ps\";\n\
             capacitive_load_unit (1,ff);\n{}{groups}}}\n",
            self.thresholds
        )
    }

    /// Each cell's area, and whether it is a flip-flop.
    pub fn sizes(&self) -> HashMap<&str, (f64, bool)> {
        self.cells.iter().map(|cell| (cell.title(), (area(cell), is_flip_flop(cell)))).collect()
    }

    pub fn flip_flop_um2(&self) -> f64 {
        area(self.smallest(is_flip_flop).expect("checked when read"))
    }

    /// The smallest buffer's name, and the load of its input.
    pub fn buffer(&self) -> (&str, f64) {
        let cell = self.smallest(is_buffer).expect("checked when read");
        (cell.title(), inputs(cell).filter_map(|pin| pin.number("capacitance")).sum())
    }

    pub fn buffer_pins(&self) -> Pins<'_> {
        let buffers = self.cells.iter().filter(|cell| is_buffer(cell));
        let pins = buffers.filter_map(|cell| {
            let output = cell.all("pin").find(|pin| pin.get("function").is_some())?;
            Some((cell.title(), (inputs(cell).next()?.title(), output.title())))
        });
        pins.collect()
    }

    fn smallest(&self, is_kind: fn(&Group) -> bool) -> Option<&Group> {
        self.cells.iter().filter(|cell| is_kind(cell)).min_by(|a, b| area(a).total_cmp(&area(b)))
    }
}

fn parse(file: &Path) -> Result<Group, String> {
    let mut bytes = fs::read(file).map_err(|error| error.to_string())?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let packed = std::mem::take(&mut bytes);
        let unpacked = MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes);
        unpacked.map_err(|error| format!("its gzip is damaged ({error})"))?;
    }
    let wanted =
        |name: &str| [&TABLES[..], &STRUCTURE, &UNUSABLE].iter().any(|l| l.contains(&name));
    Group::library(&String::from_utf8_lossy(&bytes), wanted)
        .map_err(|cause| format!("it is not a whole Liberty file: {cause}"))
}

fn area(cell: &Group) -> f64 {
    cell.number("area").unwrap_or(0.0)
}

fn inputs(cell: &Group) -> impl Iterator<Item = &Group> {
    cell.all("pin").filter(|pin| pin.get("direction") == Some("input"))
}

fn is_usable(cell: &Group) -> bool {
    let marks = ["dont_use", "pad_cell", "is_level_shifter", "is_isolation_cell", "always_on"];
    cell.name == "cell"
        && area(cell) > 0.0
        && marks.iter().all(|mark| cell.get(mark) != Some("true"))
        && cell.groups.iter().all(|group| !UNUSABLE.contains(&&*group.name))
        && cell.all("pin").all(|pin| pin.get("three_state").is_none())
        && function(cell).is_some()
}

fn is_flip_flop(cell: &Group) -> bool {
    cell.all("ff").next().is_some()
}

fn function(cell: &Group) -> Option<&str> {
    cell.all("pin").find_map(|pin| pin.get("function"))
}

/// It names each of two inputs once, and is no exclusive or.
fn is_plain_gate(cell: &Group) -> bool {
    let Some(function) = function(cell).filter(|text| !text.contains('^')) else { return false };
    let names = function.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    inputs(cell).count() == 2 && names.filter(|name| !name.is_empty()).count() == 2
}

/// For a gate of one input, whether it inverts.
fn inverts(cell: &Group) -> Option<bool> {
    let function = function(cell)?;
    (inputs(cell).count() == 1).then(|| function.contains(['!', '\'']))
}

fn is_buffer(cell: &Group) -> bool {
    inverts(cell) == Some(false)
}

fn is_inverter(cell: &Group) -> bool {
    inverts(cell) == Some(true)
}

/// Brings one file's groups into the common units, and drops what no tool needs.
struct Converter {
    ps: f64,
    ff: f64,
    wire_ff: f64,
    /// Of an input that gives none.
    usual_load: Option<f64>,
    /// Files give one name to different templates.
    prefix: String,
    /// The factor for each index of each template.
    axes: HashMap<String, Vec<f64>>,
}

impl Converter {
    fn new(file: &Group, number: usize, wire_ff: f64) -> Result<Self, String> {
        let time = file.get("time_unit").unwrap_or("1ns");
        let load = file.complex.iter().find(|(name, _)| name == "capacitive_load_unit");
        let load = load.ok_or("it has no capacitive_load_unit")?.1.concat();
        let (ps, ff) =
            (unit(&time.to_lowercase(), "ps", "ns")?, unit(&load.to_lowercase(), "ff", "pf")?);
        let (usual_load, prefix) = (file.number("default_input_pin_cap"), format!("file{number}_"));
        Ok(Self { ps, ff, wire_ff, usual_load, prefix, axes: HashMap::new() })
    }

    /// None for one that no delay uses, such as a waveform's.
    fn template(&mut self, mut template: Group) -> Result<Option<Group>, String> {
        let variables = (1..).map_while(|axis| template.get(&format!("variable_{axis}")));
        let factor = |variable: &str| match variable {
            _ if variable.ends_with("capacitance") => Some(self.ff),
            _ if variable.ends_with("transition") => Some(self.ps),
            _ => None,
        };
        let Some(axes) = variables.map(factor).collect() else { return Ok(None) };
        self.axes.insert(template.title().into(), axes);
        self.table(&mut template)?;
        Ok(Some(template))
    }

    fn cell(&self, cell: &mut Group) -> Result<(), String> {
        cell.simple.retain(|(name, _)| name == "area");
        cell.complex.clear();
        cell.groups.retain(|group| group.get("direction") != Some("internal"));
        for pin in cell.groups.iter_mut().filter(|group| group.name == "pin") {
            let is_input = pin.get("direction") == Some("input");
            if is_input && pin.number("capacitance").is_none() {
                let load = self.usual_load.ok_or(format!("{} has no capacitance", pin.title()))?;
                pin.simple.insert(0, ("capacitance".into(), load.to_string()));
            }
            let wire = if is_input { self.wire_ff } else { 0.0 };
            let loads = PIN_LOADS.map(|name| Some((name, pin.number(name)? * self.ff + wire)));
            pin.simple.retain(|(name, _)| PIN_ATTRIBUTES.contains(&&**name));
            pin.simple.extend(loads.iter().flatten().map(|&(name, ff)| (name.into(), short(ff))));
            pin.complex.clear();
            pin.groups.retain(|arc| arc.get("timing_type") != Some("min_pulse_width"));
            for arc in &mut pin.groups {
                arc.simple.retain(|(name, _)| ARC_ATTRIBUTES.contains(&&**name));
                arc.groups.iter_mut().try_for_each(|table| self.table(table))?;
            }
        }
        let mut tables = cell.all("pin").flat_map(|pin| &pin.groups).flat_map(|arc| &arc.groups);
        if inputs(cell).next().is_some() && !tables.any(|table| table.name.starts_with("cell_")) {
            return Err("there is no table of delays".into());
        }
        Ok(())
    }

    fn table(&self, table: &mut Group) -> Result<(), String> {
        let template = table.title().to_owned();
        let mut axes: &[f64] = &[];
        if template != "scalar" {
            axes = self.axes.get(&template).ok_or(format!("the template {template} is unknown"))?;
            table.arguments = vec![format!("{}{template}", self.prefix)];
        }
        for (name, rows) in &mut table.complex {
            let axis = (1..).zip(axes).find(|(axis, _)| *name == format!("index_{axis}"));
            let factor = axis.map_or(self.ps, |(_, factor)| *factor);
            for row in rows.iter_mut() {
                *row = scaled(row, factor)?;
            }
            if rows.iter().any(|row| row.matches(',').count() != rows[0].matches(',').count()) {
                return Err(format!("the rows of a {} differ in length", table.name));
            }
        }
        Ok(())
    }
}

/// `text`, such as "10ps", in the `small` unit. The `large` one is a thousand of those.
fn unit(text: &str, small: &str, large: &str) -> Result<f64, String> {
    let count = |suffix| text.strip_suffix(suffix)?.trim().parse::<f64>().ok();
    let factor = count(small).or(count(large).map(|count| count * 1e3));
    factor
        .filter(|factor| *factor > 0.0)
        .ok_or(format!("the unit {text} is not in {small} or {large}"))
}

fn scaled(row: &str, factor: f64) -> Result<String, String> {
    let items = row.split([',', ' ', '\t']).filter(|item| !item.is_empty());
    let numbers = items.map(|item| match item.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(short(number * factor)),
        _ => Err(format!("{item} is not a number")),
    });
    Ok(numbers.collect::<Result<Vec<_>, _>>()?.join(", "))
}

/// The tools keep no more digits than these.
fn short(number: f64) -> String {
    (number as f32).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(units: &str, [slew, load, delay]: [&str; 3]) -> String {
        let text = format!(
            r#"/* A comment. */ library(l) {{ delay_model : table_lookup; {units}
            lu_table_template(t) {{ variable_1 : total_output_net_capacitance
                variable_2 : input_net_transition; index_1("{load}"); index_2("{slew}"); }}
            cell("buffer") {{ area : 2 /* µm² */;
                pin(A) {{ direction : input; capacitance : {load}; }}
                pin(Y) {{ direction : output; function : "A";
                    timing() {{ related_pin : "A"; cell_rise(t) {{
                        index_2("{slew}, {slew}"); values( \
                        "{delay}, \
                         {delay}") }} }} }} }} }}"#
        );
        let mut library = Library::default();
        library.add(Group::library(&text, |_| true).unwrap(), 1.0).unwrap();
        library.text()
    }

    #[test]
    fn any_units_become_picoseconds_and_femtofarads() {
        let small = converted(r#"time_unit:"1ps"; capacitive_load_unit(1,ff);"#, ["20", "3", "50"]);
        for part in [r#"index_1 ("3")"#, r#"("20, 20")"#, r#"("50, 50")"#, "capacitance : 4;"] {
            assert!(small.contains(part), "{part} in {small}");
        }
        assert_eq!(converted("capacitive_load_unit(1,pf);", ["0.02", "3e-3", ".05"]), small);
        let tens = r#"time_unit : "10ps"; capacitive_load_unit (0.1, pF);"#;
        assert_eq!(converted(tens, ["2", "0.03", "5"]), small);
    }
}
