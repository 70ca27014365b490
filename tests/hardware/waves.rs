//! The layout that comes with `--wave`, and the monitors that it shows.

use crate::support::{Run, compile, scratch};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use vcd::{Command, Header, IdCode, Parser, Value};

/// In the order in which the message of `one_message.c` takes them.
const STEPS: [(&str, &str, &str); 5] = [
    ("card0.matchwire_nic.send_command", "opcode", "SendInline"),
    ("card0.matchwire_nic.header_out", "kind", "Eager"),
    ("card1.matchwire_nic.header_in", "kind", "Eager"),
    ("card1.matchwire_nic.search", "role", "Message"),
    ("card1.matchwire_nic.completion", "kind", "Received"),
];

fn record(preset: &str, wave: &Path) {
    let run = Run::new("rtl", 2, compile("one_message")).options(["--preset", preset]);
    run.options(["--wave".as_ref(), wave.as_os_str()]).finish().succeeded();
}

struct Wave {
    header: Header,
    /// Each with its time.
    changes: Vec<(u64, IdCode, u128)>,
}

impl Wave {
    fn read(file: &Path) -> Self {
        let mut parser = Parser::new(BufReader::new(File::open(file).unwrap()));
        let (header, mut changes, mut now) = (parser.parse_header().unwrap(), Vec::new(), 0);
        for command in parser {
            match command.unwrap() {
                Command::Timestamp(time) => now = time,
                Command::ChangeVector(signal, bits) => {
                    let push = |value, bit: &Value| value << 1 | u128::from(*bit == Value::V1);
                    changes.push((now, signal, bits.iter().fold(0, push)));
                }
                _ => {}
            }
        }
        Self { header, changes }
    }

    fn signal(&self, path: &str) -> IdCode {
        let found = self.header.find_var(&Vec::from_iter(path.split('.')));
        found.unwrap_or_else(|| panic!("the wave has no {path}")).code
    }

    fn history(&self, path: &str) -> impl Iterator<Item = (u64, u128)> + use<'_> {
        let wanted = self.signal(path);
        self.changes.iter().filter(move |change| change.1 == wanted).map(|&(at, _, to)| (at, to))
    }
}

#[test]
fn the_layout_shows_a_message_at_each_step() {
    for preset in ["datacenter", "ecp5"] {
        let folder = scratch();
        record(preset, &folder.path().join("run.vcd"));
        let wave = Wave::read(&folder.path().join("run.vcd"));
        let layout = fs::read_to_string(folder.path().join("run.gtkw")).unwrap();
        for line in layout.lines().filter(|line| !line.starts_with(['[', '@', '-', '*'])) {
            wave.signal(line.split('[').next().unwrap());
        }

        let mut sent = 0;
        for (step, code, name) in STEPS {
            assert!(layout.contains(&format!("\n{step}.tag[27:0]\n")));
            let mut codes = wave.history(&format!("{step}.{code}"));
            let text = name.bytes().fold(0, |text, letter| text << 8 | u128::from(letter));
            let (at, _) = codes.find(|&(_, shown)| shown == text).expect(step);
            let shown = ["source", "tag", "length"].map(|field| {
                let history = wave.history(&format!("{step}.{field}"));
                history.take_while(|&(time, _)| time <= at).last().unwrap().1
            });
            assert_eq!(shown, [0, 42, 100], "{step} on {preset}");
            assert!(at > sent, "{step} on {preset}");
            sent = at;
        }
    }
}

#[test]
fn a_layout_of_the_users_own_stays() {
    let folder = scratch();
    fs::write(folder.path().join("run.gtkw"), "mine").unwrap();
    record("ecp5", &folder.path().join("run.vcd"));
    assert_eq!(fs::read_to_string(folder.path().join("run.gtkw")).unwrap(), "mine");
}
