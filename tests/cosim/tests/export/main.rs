//! The form of the exported Verilog, and that a second simulator runs it.

mod equivalence;
#[path = "../../poison.rs"]
mod poison;
#[path = "../../raw.rs"]
mod raw;

use matchwire_model::Port;
use matchwire_spec::{
    CollectiveHeader, Element, PacketKind, SwitchRegister, TreeEntry, VirtualChannel,
};
use std::fs;
use std::path::Path;
use std::process::Command;

const SMALL_SWITCH: &str = include_str!(concat!(env!("OUT_DIR"), "/switch_64_2.v"));
const CARD: &str = include_str!(concat!(env!("OUT_DIR"), "/nic_again.v"));

#[test]
fn another_process_generates_the_same_text() {
    let modules = matchwire_rtl::nic_verilog(matchwire_presets::ecp5()).iter();
    assert!(CARD == modules.map(|(_, text)| *text).collect::<String>());
}

#[test]
fn a_module_is_named_after_its_type_and_where_need_be_its_size() {
    for name in ["matcher", "index", "pool", "sender", "fifo_16x65", "ram_16x65", "slice_65"] {
        assert!(CARD.contains(&format!("\nmodule matchwire_nic_{name} (")), "{name}");
    }
}

#[test]
fn the_text_has_each_module_once_under_a_plain_name() {
    let text = SMALL_SWITCH;
    assert!(!text.contains('$'));
    let modules =
        text.split("\nmodule ").skip(1).map(|rest| rest.split_once("endmodule").unwrap().0);
    let modules = modules.map(|module| module.split_once(' ').unwrap());
    let (names, bodies): (Vec<_>, Vec<_>) = modules.unzip();
    assert!(names.iter().all(|name| name.starts_with("matchwire_switch")));
    assert!((1..bodies.len()).all(|n| !bodies[..n].contains(&bodies[n])));
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A packet of the `Collective` channel as `ecp5`'s transfers: `tuser`, `tlast` and `tdata` in hex.
fn transfers(words: [u64; 5]) -> String {
    let mut port = Port::new(matchwire_presets::ecp5());
    for (word, n) in words.into_iter().zip(1..) {
        let mut data = [0; 64];
        data[..8].copy_from_slice(&word.to_le_bytes());
        let (last, channel) = (n == words.len(), VirtualChannel::Collective as u8);
        port.send(matchwire_model::Beat { data, last, channel });
    }
    let line = |word| {
        let transfer = port.next_transfer().unwrap();
        let ([low, high, ..], last) = (transfer.sideband.encode(), u8::from(transfer.last));
        format!("{high:03x}{low:016x}{last}{word:016x}\n")
    };
    words.map(line).concat()
}

#[test]
fn a_switch_with_two_ports_adds_in_icarus() {
    let first_word = |kind| {
        CollectiveHeader { kind, bytes: 8, element: Element::F64, ..Default::default() }.encode()[0]
    };
    let packet = |value: f64| [first_word(PacketKind::Contribution), 0, 0, 0, value.to_bits()];
    let [tree, ..] = TreeEntry { children: 0b11, is_root: true, ..TreeEntry::default() }.encode();
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("icarus_switch");
    let design = program.with_extension("v");
    fs::write(&design, SMALL_SWITCH).unwrap();
    let stimulus = program.with_extension("hex");
    fs::write(&stimulus, [1.5, 2.25].map(packet).map(transfers).concat()).unwrap();
    output_of(
        Command::new("iverilog")
            .arg(format!("-DSTIMULUS={stimulus:?}"))
            .arg(format!("-DTREE_REGISTER=16'd{}", SwitchRegister::Tree as u16))
            .arg(format!("-DTREE=32'd{tree}"))
            .arg("-o")
            .args([&program, &design])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/export/sum_bench.v")),
    );
    let header =
        [first_word(PacketKind::Result), 0, 0, 0].map(|word| format!("{word:016x} 0\n")).concat();
    assert_eq!(
        output_of(Command::new("vvp").arg(program)),
        format!("{header}{:016x} 1\n", 3.75_f64.to_bits())
    );
}
