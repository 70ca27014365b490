//! Each construct that Rust-HDL would translate wrongly is refused, at its line. Its cure is not.

use matchwire_export::{Design, Error, Refusal, Sources, export};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use std::path::Path;

const FILE: &str = "tests/traps.rs";

fn exported<B: Block + Default>() -> Result<Design, Error> {
    let sources = Sources::read(Path::new(env!("CARGO_MANIFEST_DIR")), &[FILE]).unwrap();
    export(&sources, "sample", B::default)
}

/// Each refusal, after the label at the end of its line.
fn refusals<B: Block + Default>() -> Vec<(&'static str, Refusal)> {
    let faults = exported::<B>().err().expect("the block is refused").0.into_iter();
    let label = |(file, line): (String, usize)| {
        assert_eq!(file, FILE);
        let line = include_str!("traps.rs").lines().nth(line - 1).unwrap();
        line.split_once(" // ").map_or(line, |(_, label)| label)
    };
    faults.map(|fault| (fault.place.map_or("", label), fault.refusal)).collect()
}

fn widened(part: &str) -> Refusal {
    Refusal::Widened(part.into())
}

#[derive(LogicBlock, Default)]
struct Branches {
    a: Signal<In, Bits<4>>,
    n: Signal<In, Bit>,
    out: Signal<Out, Bits<4>>,
}

impl Logic for Branches {
    #[hdl_gen]
    fn update(&mut self) {
        match self.a.val().index() {
            1 if self.n.val() => self.out.next = 1.into(), // guard
            _ => self.out.next = 2.into(),                 // wildcard
            3 => self.out.next = 3.into(),
        }
        for i in 0..=3 {
            self.out.next = self.out.val().replace_bit(i, true);
        }
        for n in 0..4 {
            self.out.next = self.out.val().replace_bit(n, self.n.val());
        }
    }
}

#[test]
fn guards_early_wildcards_inclusive_ranges_and_hidden_signals_are_refused() {
    let expected = [
        ("guard", Refusal::MatchGuard),
        ("wildcard", Refusal::EarlyWildcard),
        ("        for i in 0..=3 {", Refusal::InclusiveRange),
        ("        for n in 0..4 {", Refusal::LoopHidesSignal("n".into())),
    ];
    assert_eq!(refusals::<Branches>(), expected);
}

#[test]
fn the_message_has_file_line_and_cure() {
    let line = include_str!("traps.rs").lines().position(|line| line.ends_with("// guard"));
    let wanted = format!("{FILE}:{}: Rust-HDL drops a `match` guard; use `if`", line.unwrap() + 1);
    let message = exported::<Branches>().err().unwrap().to_string();
    assert_eq!(message.lines().next(), Some(&*wanted));
}

#[derive(LogicBlock, Default)]
struct Widths {
    a: Signal<In, Bits<4>>,
    b: Signal<In, Bits<4>>,
    bit: Signal<In, Bit>,
    table: Signal<In, Bits<32>>,
    flag: Signal<Out, Bit>,
    narrow: Signal<Out, Bits<4>>,
    wide: Signal<Out, Bits<8>>,
}

#[rustfmt::skip]
impl Logic for Widths {
    #[hdl_gen]
    fn update(&mut self) {
        self.flag.next = self.a.val() & 3 == 1; // precedence
        self.flag.next = self.a.val() + 1 == self.b.val(); // carry
        self.flag.next = !self.a.val() == 0; // negation
        self.wide.next = bit_cast::<8, 4>(self.a.val() + self.b.val()); // cast of sum
        self.wide.next = bit_cast::<8, 4>(!self.a.val()); // cast of not
        self.wide.next = bit_cast::<8, 4>(self.a.val() << self.b.val()); // cast of shift
        self.narrow.next = self.a.val().replace_bit(1, !self.bit.val()); // new bit
        self.narrow.next = (self.a.val() + 1) >> 1; // shifted down
        self.wide.next = self.wide.val() << (self.a.val() - 1); // distance
        self.flag.next = (self.a.val() - 1).any(); // any
        self.flag.next = (self.a.val() | 1).all(); // all
        self.flag.next = self.table.val().get_bit((self.a.val() + 1).index()); // index
        self.flag.next = self.table.val().get_bit(self.a.val().index() + self.b.val().index()); // usize
        if self.bit.val() {
            self.flag.next = false;
        } else if self.a.val() < (self.b.val() - 1) { // later test
            match (self.a.val() + self.b.val()).index() { // subject
                0 => self.flag.next = true,
                _ => self.flag.next = false,
            }
        }
    }
}

#[test]
fn extra_bits_are_refused_wherever_they_would_be_seen() {
    let expected = [
        ("precedence", Refusal::BitwiseInComparison),
        ("carry", widened("a + 1")),
        ("negation", widened("~a")),
        ("cast of sum", widened("a + b")),
        ("cast of not", widened("~a")),
        ("cast of shift", widened("a << b")),
        ("new bit", widened("!bit")),
        ("shifted down", widened("a + 1")),
        ("distance", widened("a - 1")),
        ("any", widened("a - 1")),
        ("all", widened("a | 1")),
        ("index", widened("a + 1")),
        ("usize", Refusal::IndexArithmetic),
        ("later test", widened("b - 1")),
        ("subject", widened("a + b")),
    ];
    assert_eq!(refusals::<Widths>(), expected);
}

#[derive(LogicBlock, Default)]
struct Cured {
    a: Signal<In, Bits<4>>,
    b: Signal<In, Bits<4>>,
    flags: [Signal<Out, Bit>; 4],
    wide: Signal<Out, Bits<8>>,
    next: Signal<Local, Bits<4>>,
}

impl Logic for Cured {
    #[hdl_gen]
    fn update(&mut self) {
        self.next.next = self.a.val() + 1;
        self.flags[0].next = (self.a.val() & 3) == 1;
        self.flags[1].next = self.next.val() == self.b.val();
        self.flags[2].next = self.a.val() + self.b.val() == self.next.val();
        self.flags[3].next = (self.b.val() & (self.a.val() - 1)).any();
        self.wide.next = bit_cast::<8, 4>(self.next.val());
    }
}

#[test]
fn extra_bits_that_nothing_sees_are_accepted() {
    exported::<Cured>().unwrap();
}

#[derive(LogicBlock, Default)]
struct SignExtension {
    narrow: Signal<In, Bits<4>>,
    wide: Signal<Out, Bits<8>>,
}

#[rustfmt::skip]
impl Logic for SignExtension {
    #[hdl_gen]
    fn update(&mut self) {
        self.wide.next = unsigned_cast(signed_bit_cast::<8, 4>(signed_cast(self.narrow.val()))); // sign
    }
}

#[derive(LogicBlock, Default)]
struct SignedPort {
    level: Signal<In, Signed<4>>,
}

impl Logic for SignedPort {
    fn update(&mut self) {}
}

#[test]
fn signed_values_are_refused() {
    assert_eq!(refusals::<SignExtension>(), [("sign", Refusal::Signed)]);
    let in_port = Refusal::InSignal("sample.level".into(), Refusal::Signed.into());
    assert_eq!(refusals::<SignedPort>(), [("", in_port)]);
}

const LIMIT: u64 = 3;

#[derive(LogicBlock, Default)]
struct Names {
    flags: [Signal<In, Bit>; 2],
    flags_0: Signal<Out, Bit>,
    count: Signal<Out, Bits<4>>,
}

impl Logic for Names {
    #[hdl_gen]
    fn update(&mut self) {
        self.count.next = LIMIT.into(); // constant
        for i in 0..2 {
            self.flags_0.next = self.flags[i ^ 1].val(); // power
        }
    }
}

#[test]
fn names_that_verilog_lacks_or_would_merge_are_refused() {
    let expected = [
        ("struct Names {", Refusal::SharedName("flags.0".into(), "flags_0".into())),
        ("constant", Refusal::UnknownName("LIMIT".into())),
        ("power", Refusal::ComputedElement("i^1".into())),
    ];
    assert_eq!(refusals::<Names>(), expected);
}

#[derive(LogicBlock, Default)]
struct Handwritten {
    a: Signal<In, Bit>,
}

impl Logic for Handwritten {
    fn update(&mut self) {}

    fn hdl(&self) -> Verilog {
        Verilog::Custom("always @(negedge a) $finish;".into())
    }
}

#[derive(LogicBlock, Default)]
struct Forgetful {
    out: Signal<Out, Bit>,
}

impl Logic for Forgetful {
    fn update(&mut self) {}
}

#[test]
fn what_cannot_be_checked_is_refused() {
    assert_eq!(refusals::<Handwritten>(), [("", Refusal::ForeignVerilog("sample".into()))]);
    assert_eq!(refusals::<BitSynchronizer>(), [("", Refusal::NoSource("sample".into()))]);
    assert_eq!(refusals::<Forgetful>(), [("", Refusal::Undriven("uut.out".into()))]);
}
