//! A board's file in `constraints/`: its part, clock and pins.

use super::part::Part;
use crate::output;
use crate::settings::nearest;
use crate::toml_file;
use matchwire_engine::Failure;
use std::collections::BTreeMap;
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

#[derive(Debug, PartialEq)]
pub struct Board {
    pub name: String,
    pub part: Part,
    pub clock_mhz: f64,
    pub clock: Pin,
    pub uart_tx: Pin,
    pub uart_rx: Pin,
    pub button: Option<Button>,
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

impl Board {
    /// Those whose files were in `constraints/` when the command was built.
    pub fn built_in() -> impl Iterator<Item = Result<Self, Failure>> {
        BOARDS.iter().map(|(name, text)| Self::new(name, name, toml_file::parse(text)))
    }

    /// `wanted` is a file, or the name of one in `constraints/` here, or of a built-in board.
    pub fn find(wanted: &str) -> Result<Self, Failure> {
        let name = wanted.to_lowercase();
        let local = |name: &str| Path::new("constraints").join(format!("{name}.toml"));
        let files = [PathBuf::from(wanted), local(wanted), local(&name)];
        if let Some(file) = files.iter().find(|file| file.is_file()) {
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
        if let Some(key) = values.0.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!(
                "there is no key {key}; did you mean {}?",
                nearest(key, KEYS.into_iter())
            ));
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
        };
        let mut sites: Vec<_> = board.pins().map(|(_, pin)| &pin.site).collect();
        sites.sort();
        if let Some(pair) = sites.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("pin {} is given twice", pair[0]));
        }
        Ok(board)
    }

    /// Each port of the FPGA's top, with its pin.
    pub fn pins(&self) -> impl Iterator<Item = (&'static str, &Pin)> {
        let always =
            [("oscillator", &self.clock), ("uart_tx", &self.uart_tx), ("uart_rx", &self.uart_rx)];
        always.into_iter().chain(self.button.iter().map(|button| ("button", &button.pin)))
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
        if value.is_empty() || !value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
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

    fn button(&self) -> Result<Button, String> {
        let active_low = match self.required("reset.active", "\"high\"")? {
            "high" => false,
            "low" => true,
            other => {
                return Err(format!("reset.active must be \"high\" or \"low\", not {other:?}"));
            }
        };
        Ok(Button { pin: self.pin("reset.pin", "reset.io")?, active_low })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../../tests/samples/board-1.toml");

    fn parse(text: &str) -> Result<Board, String> {
        Board::new("b", "b.toml", toml_file::parse(text.as_bytes()))
            .map_err(|failure| failure.message)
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
