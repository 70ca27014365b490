//! Proves that the export keeps the meaning of Rust-HDL's own Verilog: from power-up, and for any
//! inputs, both give the same outputs in every cycle. Yosys joins the two, and ABC does the proof.

use crate::output_of;
use crate::poison::poisoned;
use matchwire_export::{Sources, export, rust_hdl_verilog};
use matchwire_hw::{cells, dma, link, matching, verilog};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use std::fs;
use std::path::Path;
use std::process::Command;

/// RAMs start as zeros in both.
const MITER: &str = "read_verilog -noautowire raw.v exported.v; proc; memory_collect; memory_map; \
    miter -equiv -flatten top exported miter; hierarchy -top miter; flatten; opt_clean; techmap; \
    setundef -zero -undriven -init; dffunmap; aigmap; opt_clean; write_aiger -zinit miter.aig";

fn are_equivalent<B: Block + Default>(name: &str, exported: &str) -> bool {
    // The ports are paired by name.
    texts_are_equivalent(name, &rust_hdl_verilog(B::default).replace('$', "_"), exported)
}

fn texts_are_equivalent(name: &str, raw: &str, exported: &str) -> bool {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("equivalence").join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("raw.v"), raw).unwrap();
    fs::write(folder.join("exported.v"), exported).unwrap();
    output_of(Command::new("yosys").args(["-q", "-p", MITER]).current_dir(&folder));
    let script = "read miter.aig; strash; scorr; pdr -T 120; write_status verdict";
    let log = output_of(Command::new("yosys-abc").args(["-c", script]).current_dir(&folder));
    match fs::read_to_string(folder.join("verdict")).unwrap().split_whitespace().next() {
        Some("snl_UNSAT") => true,
        Some("snl_SAT") => false,
        _ => panic!("ABC gave no verdict in {}:\n{log}", folder.display()),
    }
}

macro_rules! proofs {
    ($($name:ident: $block:ty,)+) => {$(
        #[test]
        fn $name() {
            let exported = verilog("exported", <$block>::default).text();
            assert!(are_equivalent::<$block>(stringify!($name), &exported));
        }
    )+};
}

proofs! {
    arbiter: cells::Arbiter<5>,
    fifo: cells::Fifo<Bits<4>, 2>,
    forwarding_ram: cells::ForwardingRam<Bits<4>, 2>,
    slice: cells::Slice<cells::Beat<4>>,
    packet_merge: cells::PacketMerge<4, 3>,
    credits: link::Credits<4>,
    link_buffer: link::Buffer<Bits<4>, 2, 3>,
    dma_writer: dma::Writer<64, 8>,
}

/// It reads a signal that it has linked, which takes `raw.rs`.
#[test]
#[ignore = "make slow-tests"]
fn match_queues() {
    let build = matching::Queues::<1, 2, 3, 2>::default;
    let exported = verilog("exported", build).text();
    assert!(texts_are_equivalent("match_queues", &crate::raw::verilog(build), &exported));
}

#[test]
fn poison_shows_in_a_bare_ram_and_never_in_one_that_forwards() {
    fn is_immune<B: Block + Default>(name: &str) -> bool {
        are_equivalent::<B>(name, &poisoned(&verilog("exported", B::default)))
    }
    assert!(!is_immune::<RAM<Bits<4>, 2>>("poisoned_ram"));
    assert!(is_immune::<cells::ForwardingRam<Bits<4>, 2>>("poisoned_forwarding_ram"));
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    First,
    Second,
    Third,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Record {
    low: Bits<3>,
    flag: Bit,
    high: Bits<6>,
}

/// Has every construct that the export writes in another way than Rust-HDL.
#[derive(LogicBlock, Default)]
struct Constructs {
    clock: Signal<In, Clock>,
    a: Signal<In, Bits<6>>,
    b: Signal<In, Bits<6>>,
    place: Signal<In, Bits<2>>,
    given: Signal<In, Record>,
    words: [Signal<Out, Bits<6>>; 9],
    flags: [Signal<Out, Bit>; 4],
    wide: Signal<Out, Bits<40>>,
    kept: Signal<Out, Record>,
    reused: Signal<Local, Bits<6>>,
    sum: Signal<Local, Bits<6>>,
    stage: DFF<Stage>,
    total: DFF<Bits<6>>,
    record: DFF<Record>,
}

#[allow(clippy::nonminimal_bool, reason = "the export must keep these brackets")]
impl Logic for Constructs {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, total, record);
        // Brackets.
        self.words[0].next = self.a.val() - (self.b.val() - 1) - self.total.q.val();
        self.words[1].next = (self.a.val() | self.b.val()) & !(self.a.val() ^ (self.b.val() << 1));
        self.flags[0].next = (self.a.val().any() || self.b.val().all()) && !self.a.val().xor();
        self.flags[1].next = !(self.a.val() < self.b.val()) == ((self.a.val() & 3) != 1);
        // Casts, and choices of bits.
        self.wide.next = !bit_cast::<40, 6>(self.given.val().high) + bits::<40>(5000);
        self.words[2].next = bit_cast::<6, 40>(self.wide.val() >> self.b.val());
        self.words[3].next = bit_cast::<6, 3>(bit_cast::<3, 6>(self.a.val() + self.b.val()));
        self.words[4].next = bit_cast::<6, 40>(self.wide.val()) >> 1;
        self.flags[2].next = self.a.val().get_bit(self.place.val().index());
        // Single bits, and loops.
        self.words[5].next = self.a.val().replace_bit(self.place.val().index(), false);
        for i in 0..3 {
            if i != 1 {
                self.words[5].next =
                    self.words[5].val().replace_bit(2 * i, self.b.val().get_bit(5 - i));
            }
        }
        // A local with two values, and assignments that are overridden or are not.
        self.reused.next = self.a.val().replace_bit(4, true);
        self.words[6].next = self.reused.val();
        self.reused.next = !self.b.val();
        self.words[7].next = 7.into();
        self.words[7].next = self.reused.val();
        self.words[8].next = self.b.val();
        self.flags[3].next = false;
        if self.words[8].val().any() {
            self.flags[3].next = true;
        }
        self.words[8].next = self.total.q.val();
        // Registers.
        self.kept.next = self.record.q.val();
        match self.stage.q.val() {
            Stage::First => self.stage.d.next = Stage::Second,
            Stage::Second => {
                self.sum.next = self.total.q.val() + self.a.val();
                self.total.d.next = self.sum.val();
                self.stage.d.next = Stage::Third;
            }
            Stage::Third => {
                self.record.d.next.high = self.total.q.val();
                self.record.d.next.flag = self.given.val().flag;
                self.stage.d.next = Stage::First;
            }
        }
    }
}

fn constructs() -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources = Sources::read(folder, &["tests/export/equivalence.rs"]).unwrap();
    export(&sources, "exported", Constructs::default).unwrap().text()
}

#[test]
fn every_construct() {
    assert!(are_equivalent::<Constructs>("constructs", &constructs()));
}

#[test]
fn a_planted_fault_of_the_export_is_noticed() {
    let text = constructs();
    for (right, wrong) in [
        ("a - (b - 1)", "a - b - 1"),
        ("Record_flag = 3", "Record_flag = 2"),
        ("total <= sum", "total <= total"),
        ("initial stage = Stage_First", "initial stage = Stage_Second"),
    ] {
        assert!(text.contains(right), "{right} is not in {text}");
        assert!(!are_equivalent::<Constructs>("planted", &text.replace(right, wrong)), "{wrong}");
    }
}
