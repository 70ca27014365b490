//! The form of the text. `tests/cosim/tests/export` proves that it keeps its meaning.

use matchwire_export::{Design, Sources, announce_type, export, padded_enum};
use rust_hdl_core::prelude::*;
use rust_hdl_core::probe::Probe;
use rust_hdl_widgets::prelude::*;
use std::path::Path;

fn exported<B: Block + Default>() -> Design {
    let sources = Sources::read(Path::new(env!("CARGO_MANIFEST_DIR")), &["tests/text.rs"]).unwrap();
    export(&sources, "sample", B::default).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{text}");
}

/// Two values, in four bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    Eager,
    Read,
}

impl From<Kind> for Bits<4> {
    fn from(kind: Kind) -> Self {
        bits(kind as u64)
    }
}

impl Synth for Kind {
    const BITS: usize = 4;
    fn descriptor() -> TypeDescriptor {
        padded_enum("Kind", 4, &["Eager", "Read"])
    }
    fn vcd(self) -> VCDValue {
        Bits::from(self).into()
    }
    fn verilog(self) -> VerilogLiteral {
        Bits::from(self).into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Header {
    kind: Kind,
    tag: Bits<16>,
    last: Bit,
}

/// Keeps the tags of reads.
#[derive(LogicBlock, Default)]
struct Filter<const TAG_BITS: usize> {
    clock: Signal<In, Clock>,
    /// One in every cycle.
    header: Signal<In, Header>,
    tag: Signal<Out, Bits<TAG_BITS>>,
    seen: DFF<Kind>,
}

impl<const TAG_BITS: usize> Logic for Filter<TAG_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, seen);
        self.tag.next = 1.into();
        self.tag.next = 0.into();
        if (self.header.val().kind == Kind::Read) && (!self.header.val().last) {
            self.tag.next = bit_cast::<TAG_BITS, 16>(self.header.val().tag);
            self.seen.d.next = Kind::Read;
        }
    }
}

#[test]
fn a_module_has_its_comments_sizes_fields_and_codes() {
    let text = exported::<Filter<20>>().text();
    let lines = text.split_inclusive('\n').filter(|line| !line.contains("verilator lint_"));
    let expected = "\
/// Keeps the tags of reads.
///
///   TAG_BITS = 20
///
/// sample.v, generated from `Filter` in tests/text.rs.
/// Edit the Rust, not this file.

module sample (
    input wire clock,
    /// One in every cycle.
    input wire [20:0] header /* Header */,
    output reg [19:0] tag
);
    localparam Header_kind = 0;
    localparam Header_tag = 4;
    localparam Header_last = 20;
    localparam [3:0] Kind_Eager = 0;
    localparam [3:0] Kind_Read = 1;

    reg [3:0] seen /* Kind */; initial seen = Kind_Eager;

    always @(*) begin
        tag = 0;
        if (header[Header_kind +: 4] == Kind_Read && !header[Header_last]) begin
            tag = {4'd0, header[Header_tag +: 16]};
        end
    end

    always @(posedge clock) begin
        if (header[Header_kind +: 4] == Kind_Read && !header[Header_last]) begin
            seen <= Kind_Read;
        end
    end
endmodule
";
    assert_eq!(lines.collect::<String>(), expected);
}

/// Hides a block's type, as a choice among engines does.
struct Hidden(Box<dyn Block>);

impl Default for Hidden {
    fn default() -> Self {
        Self(Box::new(Filter::<7>::default()))
    }
}

impl Logic for Hidden {
    fn update(&mut self) {}
}

impl Block for Hidden {
    fn connect_all(&mut self) {
        self.0.connect_all();
    }
    fn update_all(&mut self) {}
    fn has_changed(&self) -> bool {
        false
    }
    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        announce_type(std::any::type_name::<Filter<7>>(), self, probe);
        self.0.accept(name, probe);
    }
}

#[test]
fn a_hidden_block_can_announce_its_sizes() {
    assert_has(&exported::<Hidden>().text(), "///   TAG_BITS = 7\n");
}

const BYTES: usize = 3;
type Wide = Filter<{ 8 * BYTES }>;

#[derive(LogicBlock, Default)]
struct Bank<const BITS: usize> {
    clock: Signal<In, Clock>,
    header: Signal<In, Header>,
    pair: [Filter<BITS>; 2],
    wide: Wide,
}

impl<const BITS: usize> Logic for Bank<BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, wide);
        self.wide.header.next = self.header.val();
        for n in 0..2 {
            self.pair[n].clock.next = self.clock.val();
            self.pair[n].header.next = self.header.val();
        }
    }
}

#[test]
fn like_instances_share_a_module_whose_sizes_come_from_their_parent() {
    let design = exported::<Bank<9>>();
    let names: Vec<_> = design.modules.iter().map(|module| &*module.name).collect();
    assert_eq!(names, ["sample_filter_21", "sample_filter_24", "sample"]);
    assert_has(&design.modules[0].text, "///   TAG_BITS = 9\n");
    assert_has(&design.modules[1].text, "///   TAG_BITS = 24\n");
    assert_has(&design.top().text, "sample_filter_21 pair_1 (\n        .clock(clock),\n");
}

#[test]
fn a_ram_of_64_rows_is_a_block_ram_and_a_smaller_one_is_not() {
    let (large, small) = (exported::<RAM<Bits<8>, 6>>(), exported::<RAM<Bits<8>, 5>>());
    assert_has(&large.text(), "(* ram_style = \"block\", no_rw_check *) reg [7:0] mem [63:0];");
    assert_has(&small.text(), "(* no_rw_check *) reg [7:0] mem [31:0];");
}

#[derive(LogicBlock, Default)]
struct Sample {
    clock: Signal<In, Clock>,
    step: Signal<In, Bits<4>>,
    early: Signal<Out, Bits<4>>,
    late: Signal<Out, Bits<4>>,
    alone: Signal<Out, Bits<4>>,
    reused: Signal<Local, Bits<4>>,
    sum: Signal<Local, Bits<4>>,
    total: DFF<Bits<4>>,
}

impl Logic for Sample {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, total);
        self.reused.next = self.step.val();
        self.early.next = self.reused.val();
        self.reused.next = !self.step.val();
        self.late.next = self.reused.val();
        self.alone.next = self.total.q.val();
        if self.step.val().any() {
            self.sum.next = self.total.q.val() + self.step.val();
            self.total.d.next = self.sum.val();
        }
    }
}

#[test]
fn statements_go_to_the_process_that_keeps_their_meaning() {
    let expected = "
    always @(*) begin
        reused = step;
        early = reused;
        reused = ~step;
    end
    assign late = reused;
    assign alone = total;

    always @(posedge clock) begin
        if (|step) begin
            sum = total + step;
            total <= sum;
        end
    end
endmodule
";
    assert_has(&exported::<Sample>().text(), expected);
}
