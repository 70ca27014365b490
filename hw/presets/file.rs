//! Reads and writes a preset's file.

use matchwire_spec::{Description, Engine, Link, Preset};
use matchwire_system::{nearest, text_file, toml_file};
use std::path::Path;
use toml::{Table, Value};

/// The version of the table of keys.
const FORMAT: usize = 1;
const PARALLEL: &str = "parallel";
/// What a file need not say.
const DEFAULTS: &[u8] = include_bytes!("datacenter.toml");

/// The keys that are whole numbers, in the order of a file.
fn numbers(sizes: &mut Description) -> [(&'static str, &mut usize); 13] {
    [
        ("data_path_bits", &mut sizes.data_path_bits),
        ("match_entries", &mut sizes.match_entries),
        ("nodes", &mut sizes.nodes),
        ("ranks_per_card", &mut sizes.ranks_per_card),
        ("handler_cores", &mut sizes.handler_cores),
        ("trees", &mut sizes.trees),
        ("tree_credits", &mut sizes.tree_credits),
        ("counters", &mut sizes.counters),
        ("endpoint_slots", &mut sizes.endpoint_slots),
        ("endpoint_lines", &mut sizes.endpoint_lines),
        ("reads_in_flight", &mut sizes.reads_in_flight),
        ("radix", &mut sizes.radix),
        ("clock_mhz", &mut sizes.clock_mhz),
    ]
}

/// An error names the file.
pub fn read(path: &Path) -> Result<Preset, String> {
    let parsed = text_file::read(path, 1).and_then(|bytes| parse(&bytes));
    parsed.map_err(|error| format!("the preset {}: {error}", path.display()))
}

pub fn parse(bytes: &[u8]) -> Result<Preset, String> {
    from_table(toml_file::table(bytes)?)
}

pub fn from_table(given: Table) -> Result<Preset, String> {
    // A later format may have keys that this one lacks, so its version is the better complaint.
    if let Some(format) = given.get("format").filter(|format| whole(format) != Some(FORMAT)) {
        let format = shown(format);
        return Err(format!("format is {format}, and this matchwire reads only format {FORMAT}"));
    }
    let mut keys = toml_file::table(DEFAULTS)?;
    if let Some(unknown) = given.keys().find(|key| !keys.contains_key(*key)) {
        let meant = nearest(unknown, keys.keys().map(String::as_str));
        return Err(format!("there is no key {unknown:?}; did you mean {meant}?"));
    }
    keys.remove("name");
    keys.extend(given.clone());
    let mut sizes = describe(&keys)?;
    // A narrow card cannot hold datacenter's sizes, and a file that names none has not asked for them.
    if !given.contains_key("counters") {
        sizes.counters = sizes.most_counters();
    }
    if !given.contains_key("endpoint_lines") {
        sizes.endpoint_lines = sizes.most_endpoint_lines();
    }
    if !given.contains_key("small_elements") {
        sizes.small_elements = sizes.data_path_bits > 64;
    }
    if !given.contains_key("reads_in_flight") {
        sizes.reads_in_flight = sizes.usual_reads_in_flight();
    }
    Preset::new(sizes).map_err(|broken| broken.to_string())
}

fn describe(keys: &Table) -> Result<Description, String> {
    let name = keys.get("name").and_then(Value::as_str);
    let mut sizes = Description {
        name: name.ok_or("it needs a name, as in: name = \"mine\"")?.into(),
        engines: engines(&keys["engines"])?,
        small_elements: flag(keys, "small_elements")?,
        link: link(&keys["link_gbit_s"])?,
        adaptive_routing: flag(keys, "adaptive_routing")?,
        ..Description::default()
    };
    for (key, size) in numbers(&mut sizes) {
        let wrong = || format!("{key} must be a whole number, not {}", shown(&keys[key]));
        *size = whole(&keys[key]).ok_or_else(wrong)?;
    }
    Ok(sizes)
}

fn flag(keys: &Table, key: &str) -> Result<bool, String> {
    let value = &keys[key];
    let flag = value.as_bool().or_else(|| value.as_str()?.trim().parse().ok());
    flag.ok_or_else(|| format!("{key} must be true or false, not {}", shown(value)))
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn whole(value: &Value) -> Option<usize> {
    number(value).filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|n| n as usize)
}

fn shown(value: &Value) -> String {
    match (value, number(value)) {
        (Value::String(text), _) => format!("{text:?}"),
        (_, Some(number)) => number.to_string(),
        _ => format!("this {}", value.type_str()),
    }
}

fn engines(list: &Value) -> Result<Vec<Engine>, String> {
    let wrong = |value: &Value| {
        format!("engines must be a list of some of {}, not {}", names(Engine::ALL), shown(value))
    };
    let engine = |value: &Value| {
        let is_named = |engine: &&Engine| value.as_str().map(str::trim) == Some(&engine.name());
        Engine::ALL.iter().find(is_named).copied().ok_or_else(|| wrong(value))
    };
    list.as_array().ok_or_else(|| wrong(list))?.iter().map(engine).collect()
}

fn names(engines: &[Engine]) -> String {
    format!("{:?}", Vec::from_iter(engines.iter().map(|engine| engine.name())))
}

fn link(rate: &Value) -> Result<Link, String> {
    match number(rate) {
        Some(gbit_s) => Ok(Link::Serial { mbit_s: (gbit_s * 1e3).round() as usize }),
        None if rate.as_str().map(str::trim) == Some(PARALLEL) => Ok(Link::Parallel),
        None => Err(format!("link_gbit_s must be a number or {PARALLEL:?}, not {}", shown(rate))),
    }
}

/// Every key, for a format that stores a preset within it.
pub fn to_table(preset: Preset) -> Table {
    to_toml(preset).parse().expect("it is TOML")
}

/// A file with every key, which [`parse`] turns into the same preset.
pub fn to_toml(preset: Preset) -> String {
    let mut sizes = preset.description().clone();
    let mut text = format!("format = {FORMAT}\nname = {:?}\n", sizes.name);
    text += &format!("engines = {}\n", names(&sizes.engines));
    text += &format!("adaptive_routing = {}\n", sizes.adaptive_routing);
    text.extend(numbers(&mut sizes).map(|(key, size)| format!("{key} = {size}\n")));
    text += &format!("small_elements = {}\n", sizes.small_elements);
    text + &match sizes.link {
        Link::Parallel => format!("link_gbit_s = {PARALLEL:?}\n"),
        Link::Serial { mbit_s } => format!("link_gbit_s = {}\n", mbit_s as f64 / 1e3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{built_in, datacenter, ecp5};

    #[test]
    fn what_is_printed_reads_back_as_the_same_preset() {
        for &preset in built_in() {
            assert_eq!(parse(to_toml(preset).as_bytes()), Ok(preset));
        }
    }

    #[test]
    fn the_first_format_opens_whole() {
        let sample = include_str!("../../tests/samples/preset-1.toml");
        let opened = to_toml(parse(sample.as_bytes()).unwrap());
        assert!(sample.lines().all(|line| opened.lines().any(|kept| kept == line)), "{opened}");
    }

    #[test]
    fn keys_that_are_left_out_are_those_of_datacenter() {
        let wider = parse(b"name = 'deep'\nmatch_entries = 16384").unwrap();
        let same = Description { name: "deep".into(), ..datacenter().description().clone() };
        assert_eq!(*wider.description(), Description { match_entries: 16384, ..same });
    }

    #[test]
    fn a_narrow_card_gets_the_most_that_it_can_hold() {
        let narrow = parse(b"name = 'Narrow'\ndata_path_bits = 64").unwrap();
        assert_eq!((narrow.name(), narrow.counters(), narrow.endpoint_lines()), ("narrow", 4, 16));
        assert!(!narrow.has_small_elements());
    }

    #[test]
    fn reads_beyond_the_usual_go_to_the_sender_of_replies() {
        for (reads, reply_tags) in [(1, 32), (98, 32), (99, 64), (130, 64), (131, 128), (194, 128)]
        {
            let file = format!("name = 'deep'\nreads_in_flight = {reads}");
            let preset = parse(file.as_bytes()).unwrap();
            assert_eq!((preset.read_tags(), preset.reply_tags()), (32, reply_tags), "{reads}");
        }
    }

    #[test]
    fn a_link_must_keep_up_with_the_cards_patience() {
        let error = parse(b"name = 'slow'\nclock_mhz = 2000\nlink_gbit_s = 1").unwrap_err();
        assert!(error.starts_with("link_gbit_s must be at least 8 "), "{error}");
    }

    #[test]
    fn a_size_that_cannot_be_built_is_refused_with_its_rule() {
        for (key, value, complaint) in [
            ("data_path_bits", "96", "a power of two from 64 to 512, not 96"),
            ("data_path_bits", "1024", "from 64 to 512"),
            ("match_entries", "1000", "a power of two from 4 to 32768, not 1000"),
            ("match_entries", "-4", "a whole number, not -4"),
            ("match_entries", "\"many\"", "a whole number, not \"many\""),
            ("nodes", "2048", "from 2 to 1024"),
            ("ranks_per_card", "128", "from 1 to 64, not 128"),
            ("handler_cores", "16", "must be 0, not 16"),
            ("tree_credits", "128", "2 trees share 128 places"),
            ("counters", "8", "a card of 64 bits holds the pages of 4 schedules"),
            ("endpoint_lines", "64", "a card of 64 bits holds 16 lines"),
            ("reads_in_flight", "27", "from 1 to 26, not 27"),
            ("small_elements", "1", "true or false, not 1"),
            ("radix", "48", "a power of two from 4 to 64, not 48"),
            ("adaptive_routing", "1", "true or false, not 1"),
            ("link_gbit_s", "0", "from 1 to 1600"),
            ("link_gbit_s", "nan", "from 1 to 1600"),
            ("engines", "[]", "at least one"),
            ("engines", "[\"dpu\"]", "], not \"dpu\""),
            ("name", "\"a b\"", "letters, digits"),
            ("format", "2", "reads only format 1"),
            ("match_entry", "8", "did you mean match_entries?"),
        ] {
            let usual = to_toml(ecp5());
            let others = usual.lines().filter(|line| !line.starts_with(&format!("{key} ")));
            let file = format!("{}\n{key} = {value}", Vec::from_iter(others).join("\n"));
            let error = parse(file.as_bytes()).unwrap_err();
            assert!(error.contains(key) && error.contains(complaint), "{key} = {value}: {error}");
        }
        assert!(parse(b"").unwrap_err().contains("needs a name"));
    }
}
