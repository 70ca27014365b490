//! A board's file in `constraints/`: its part, its clock, and the pins that it uses or ties.

use super::part::Part;
use matchwire_system::Failure;
use matchwire_system::nearest;
use matchwire_system::output;
use matchwire_system::toml_file;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

include!(concat!(env!("OUT_DIR"), "/boards.rs"));

const FORMAT: &str = "1";
const KEYS: [&str; 11] = [
    "format",
    "part",
    "clock.pin",
    "clock.mhz",
    "clock.io",
    "uart.tx",
    "uart.rx",
    "uart.io",
    "reset.pin",
    "reset.active",
    "reset.io",
];
const TIE_KEYS: [&str; 3] = ["pin", "level", "io"];

#[derive(Debug, PartialEq)]
pub struct Board {
    pub name: String,
    pub part: Part,
    pub clock_mhz: f64,
    pub clock: Pin,
    pub uart_tx: Pin,
    pub uart_rx: Pin,
    pub button: Option<Button>,
    pub ties: Vec<Tie>,
}

#[derive(Debug, PartialEq)]
pub struct Pin {
    pub site: String,
    /// Such as `LVCMOS33` or `LVDS`.
    pub standard: String,
}

#[derive(Debug, PartialEq)]
pub struct Button {
    pub pin: Pin,
    pub active_low: bool,
}

/// An output that never changes.
#[derive(Debug, PartialEq)]
pub struct Tie {
    pub port: String,
    pub pin: Pin,
    pub high: bool,
}

impl Board {
    /// Those whose files were in `constraints/` when the command was built.
    pub fn built_in() -> impl Iterator<Item = Result<Self, Failure>> {
        BOARDS.iter().map(|(name, text)| Self::new(name, name, toml_file::parse(text)))
    }

    /// The file that `wanted` is, or that it names in `constraints/` here.
    pub fn file(wanted: &str) -> Option<PathBuf> {
        let local = |name: &str| Path::new("constraints").join(format!("{name}.toml"));
        let files = [PathBuf::from(wanted), local(wanted), local(&wanted.to_lowercase())];
        files.into_iter().find(|file| file.is_file())
    }

    /// `wanted` leads to a file, or is the name of a built-in board.
    pub fn find(wanted: &str) -> Result<Self, Failure> {
        let name = wanted.to_lowercase();
        if let Some(file) = &Self::file(wanted) {
            output::note(&format!("reading {}", file.display()));
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            return Self::new(&name, &file.display().to_string(), toml_file::read(file));
        }
        match BOARDS.iter().find(|board| board.0 == name) {
            Some((name, text)) => Self::new(name, name, toml_file::parse(text)),
            None => {
                let names: Vec<_> = BOARDS.iter().map(|board| board.0).collect();
                Err(Failure::usage(format!(
                    "there is no board or file {wanted:?}; name one of {}, or a board's .toml file",
                    names.join(", ")
                )))
            }
        }
    }

    fn new(
        name: &str,
        origin: &str,
        pairs: Result<Vec<(String, String)>, String>,
    ) -> Result<Self, Failure> {
        let board =
            pairs.and_then(|pairs| Self::from_values(name, &Values(pairs.into_iter().collect())));
        board.map_err(|problem| Failure::usage(format!("in the board file {origin}: {problem}")))
    }

    fn from_values(name: &str, values: &Values) -> Result<Self, String> {
        let format = values.required("format", FORMAT)?;
        if format != FORMAT {
            return Err(format!("it has format {format}, and this matchwire reads only {FORMAT}"));
        }
        let ties = values.ties()?;
        let is_known = |key: &str| KEYS.contains(&key) || key.starts_with("tie.");
        if let Some(key) = values.0.keys().find(|key| !is_known(key)) {
            let meant = nearest(key, KEYS.into_iter().chain(["tie.NAME.pin", "tie.NAME.level"]));
            return Err(format!("there is no key {key}; did you mean {meant}?"));
        }
        let mhz = values.required("clock.mhz", "25")?;
        let clock_mhz = mhz.parse().ok().filter(|mhz| (10.0..=400.0).contains(mhz));
        let has_button = values.0.keys().any(|key| key.starts_with("reset."));
        let board = Self {
            name: name.to_owned(),
            part: values.required("part", "\"LFE5U-85F-6BG381C\"")?.parse()?,
            clock_mhz: clock_mhz
                .ok_or(format!("clock.mhz must be a number from 10 to 400, not {mhz:?}"))?,
            clock: values.pin("clock.pin", "clock.io")?,
            uart_tx: values.pin("uart.tx", "uart.io")?,
            uart_rx: values.pin("uart.rx", "uart.io")?,
            button: has_button.then(|| values.button()).transpose()?,
            ties: ties.iter().map(|name| values.tie(name)).collect::<Result<_, _>>()?,
        };
        let mut sites: Vec<_> = board.pins().map(|(_, pin)| &pin.site).collect();
        sites.sort();
        if let Some(pair) = sites.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("pin {} is given twice", pair[0]));
        }
        Ok(board)
    }

    /// Each port of the FPGA's top, with its pin.
    pub fn pins(&self) -> impl Iterator<Item = (&str, &Pin)> {
        let always =
            [("oscillator", &self.clock), ("uart_tx", &self.uart_tx), ("uart_rx", &self.uart_rx)];
        let button = self.button.iter().map(|button| ("button", &button.pin));
        always.into_iter().chain(button).chain(self.ties.iter().map(|tie| (&*tie.port, &tie.pin)))
    }
}

struct Values(BTreeMap<String, String>);

impl Values {
    fn required(&self, key: &str, example: &str) -> Result<&str, String> {
        let value = self.0.get(key).map(|value| value.trim());
        value.ok_or(format!("{key} is missing; give it as in {key} = {example}"))
    }

    /// A value that goes into the tools' input, and so must be one plain word.
    fn word(&self, key: &str, example: &str) -> Result<String, String> {
        let value = self.required(key, example)?;
        if !is_word(value) {
            return Err(format!("{key} must be one word such as {example}, not {value:?}"));
        }
        Ok(value.to_uppercase())
    }

    fn pin(&self, site: &str, standard: &str) -> Result<Pin, String> {
        let standard = if self.0.contains_key(standard) {
            self.word(standard, "\"LVDS\"")?
        } else {
            "LVCMOS33".into()
        };
        Ok(Pin { site: self.word(site, "\"G2\"")?, standard })
    }

    fn is_high(&self, key: &str) -> Result<bool, String> {
        match self.required(key, "\"high\"")? {
            "high" => Ok(true),
            "low" => Ok(false),
            other => Err(format!("{key} must be \"high\" or \"low\", not {other:?}")),
        }
    }

    fn button(&self) -> Result<Button, String> {
        let active_low = !self.is_high("reset.active")?;
        Ok(Button { pin: self.pin("reset.pin", "reset.io")?, active_low })
    }

    /// The names of the ties.
    fn ties(&self) -> Result<BTreeSet<&str>, String> {
        let keys = self.0.keys().filter_map(|key| Some((key, key.strip_prefix("tie.")?)));
        keys.map(|(key, rest)| match rest.split_once('.').filter(|(name, _)| is_word(name)) {
            Some((name, field)) if TIE_KEYS.contains(&field) => Ok(name),
            Some((name, field)) => {
                let meant = nearest(field, TIE_KEYS.into_iter());
                Err(format!("there is no key {key}; did you mean tie.{name}.{meant}?"))
            }
            None => Err(format!(
                "{key} is no tie; give each a name of one word, as in \
                 tie.led = {{ pin = \"B2\", level = \"high\" }}"
            )),
        })
        .collect()
    }

    fn tie(&self, name: &str) -> Result<Tie, String> {
        let [site, level, standard] = TIE_KEYS.map(|key| format!("tie.{name}.{key}"));
        // The prefix keeps the name apart from Verilog's keywords and the top's own signals.
        let port = format!("tie_{name}");
        Ok(Tie { port, pin: self.pin(&site, &standard)?, high: self.is_high(&level)? })
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../../tests/samples/board-1.toml");

    fn parse(text: &str) -> Result<Board, String> {
        Board::new("b", "b.toml", toml_file::parse(text.as_bytes()))
            .map_err(|failure| failure.to_string())
    }

    #[test]
    fn a_file_of_format_1_opens_however_it_was_saved() {
        let board = parse(SAMPLE).unwrap();
        let pin = |site: &str, standard: &str| Pin { site: site.into(), standard: standard.into() };
        assert_eq!((board.clock_mhz, &board.clock), (100.0, &pin("P3", "LVDS")));
        assert_eq!(
            [&board.uart_tx, &board.uart_rx],
            [&pin("A11", "LVCMOS33"), &pin("C11", "LVCMOS33")]
        );
        assert_eq!(board.button, Some(Button { pin: pin("T1", "LVCMOS25"), active_low: true }));
        assert_eq!(board.part.name, "LFE5UM5G-45F-8BG381C");
        let resaved = format!("\u{feff}{}", SAMPLE.to_uppercase().replace('\n', "\r\n"));
        assert_eq!(parse(&resaved), Ok(board));
    }

    #[test]
    fn pins_are_tied_by_name() {
        let tied = |ties: &str| parse(&format!("{SAMPLE}\n[tie]\n{ties}"));
        let board = tied("Fan = { pin = 'b2', level = 'LOW', io = 'lvcmos25' }").unwrap();
        let pin = Pin { site: "B2".into(), standard: "LVCMOS25".into() };
        assert_eq!(board.ties, [Tie { port: "tie_fan".into(), pin, high: false }]);
        for (wrong, complaint) in [
            ("fan = 'B2'", "tie.fan is no tie"),
            ("'a b' = { pin = 'B2', level = 'low' }", "name of one word"),
            ("fan = { pin = 'B2' }", "tie.fan.level is missing"),
            ("fan = { pin = 'B2', levl = 'low' }", "did you mean tie.fan.level?"),
            ("fan = { pin = 'B2', level = 1 }", "tie.fan.level must be"),
            ("fan = { pin = 'T1', level = 'low' }", "pin T1 is given twice"),
        ] {
            let message = tied(wrong).unwrap_err();
            assert!(message.contains(complaint), "{message}");
        }
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_key_at_fault() {
        for (right, wrong, complaint) in [
            ("format = 1", "format = 2", "format 2"),
            ("format = 1", "", "format is missing"),
            ("mhz", "mzh", "did you mean clock.mhz?"),
            ("100", "\"fast\"", "clock.mhz must be a number"),
            ("A11", "A11\\\"; BLOCK", "uart.tx must be one word"),
            ("A11", "C11", "pin C11 is given twice"),
            ("\"low\"", "0", "reset.active must be"),
            ("LFE5UM5G", "XC7A", "not an ECP5"),
        ] {
            let message = parse(&SAMPLE.replace(right, wrong)).unwrap_err();
            assert!(message.contains("b.toml") && message.contains(complaint), "{message}");
        }
    }
}
