//! The rewriting refuses all that it does not handle. `tests/cosim` checks what it accepts.

use matchwire_verilate::skipping::{Reason, rewrite};

const CHILD: &str = "
module child (input wire clock, input wire [3:0] d, output reg [3:0] q);
    always @(posedge clock) q <= d;
endmodule
module inverter (input wire [3:0] d, output wire [3:0] q);
    assign q = ~d;
endmodule";

fn design(items: &str) -> String {
    format!(
        "{CHILD}
module top (input wire clock, input wire other, input wire [3:0] a, output reg [3:0] y);
    reg [3:0] t;
    reg [3:0] u;
    reg bit;
    reg [3:0] mem [15:0];
    {items}
endmodule"
    )
}

#[track_caller]
fn assert_refused(reason: Reason, cases: &[&str]) {
    for items in cases {
        let refusal = rewrite(&design(items), &[]).expect_err(items);
        assert_eq!(refusal.reason, reason, "{items}: {refusal}");
    }
}

#[test]
fn only_rising_edges_of_the_one_clock_are_handled() {
    let edges = [
        "always @(negedge clock) y <= a;",
        "always @(posedge clock or posedge other) y <= a;",
        "always @(a) y = a + t;",
        "always #1 y = a;",
    ];
    assert_refused(Reason::Sensitivity, &edges);
    let clocks = [
        "always @(posedge other) y <= a;",
        "child c (.clock(other), .d(a), .q(y));",
        "assign bit = clock & other; always @(posedge bit) y <= a;",
        "assign bit = ~clock; child c (.clock(bit), .d(a), .q(y));",
        "always @(posedge clock) bit <= other; always @(posedge bit) y <= a;",
    ];
    assert_refused(Reason::OtherClock, &clocks);
    assert_refused(Reason::ClockAsData, &["assign y = a + clock;"]);
}

#[test]
fn each_copy_of_a_shared_module_must_have_the_one_clock() {
    let pair = |second: &str| {
        let items = format!(
            "child c (.clock(clock), .d(a), .q(t)); child e (.clock({second}), .d(t), .q(y));"
        );
        rewrite(&design(&items), &["child"]).map(drop).map_err(|refusal| refusal.reason)
    };
    assert_eq!([pair("clock"), pair("other")], [Ok(()), Err(Reason::OtherClock)]);
}

#[test]
fn a_case_keeps_the_brackets_of_its_subject() {
    let items = "always @(*) case (a & 4'd3) 1: y = 1; default: y = 0; endcase";
    let text = rewrite(&design(items), &[]).unwrap();
    assert!(text.contains("_a & 4'd3 ) == 1)"), "{text}");
    let cases = [
        "always @(*) case (a) 1: y = 1; endcase",
        "always @(*) case (a) 1, 2: y = 1; default: y = 0; endcase",
        "always @(*) case (a) default: y = 0; 1: y = 1; endcase",
        "always @(*) case (a) t: y = 1; default: y = 0; endcase",
        "always @(*) case (a + t) 4'd1: y = 1; 5'd2: y = 2; default: y = 0; endcase",
    ];
    assert_refused(Reason::Case, &cases);
}

#[test]
fn the_rest_of_verilog_is_refused() {
    let syntax = [
        "reg signed [3:0] s;",
        "integer n;",
        "wire w = other;",
        "`ifdef X assign y = a; `endif",
        "assign y = $signed(a);",
        "assign y = 4'bx;",
        "assign y = 4'sd1;",
        "assign y = a >>> 1;",
        "assign y = other ? a : t;",
        "assign y = a[3 -: 2];",
        "assign {y, t} = a;",
        "assign #1 y = a;",
        "always @(posedge clock) y <= mem[a][0];",
        "stranger s (.d(a));",
        "top again (.clock(clock), .other(other), .a(a), .y(t));",
        "/* never closed",
    ];
    assert_refused(Reason::Syntax, &syntax);
    let names = ["assign y = b;", "reg t;", "always @(*) casez (a) default: y = 0; endcase"];
    assert_refused(Reason::UnknownName, &names);
    let ranges = ["reg [4:1] r;", "reg [0:3] r;", "assign y = a[4];", "assign y = a[1:2];"];
    assert_refused(Reason::Range, &ranges);
    let connections = [
        "inverter i (a, y);",
        "inverter i (.d(a));",
        "inverter i (.d(other), .q(y));",
        "inverter i (.d(a + 1), .q(y));",
    ];
    assert_refused(Reason::Connection, &connections);
    assert_refused(Reason::Initial, &["initial begin y = 1; end", "initial y = 1;"]);
    assert_refused(Reason::TooWide, &["reg [599:0] wide; assign y = wide[a +: 4];"]);
}

#[test]
fn logic_whose_value_depends_on_when_it_runs_is_refused() {
    let kinds = [
        "always @(*) y <= a;",
        "always @(posedge clock) begin y = a; y <= t; end",
        "always @(posedge clock) mem[a] = a;",
    ];
    assert_refused(Reason::KindOfAssignment, &kinds);
    let drivers = [
        "assign y = a; assign y = t;",
        "assign a = t;",
        "always @(posedge clock) y <= a; always @(posedge clock) y <= t;",
    ];
    assert_refused(Reason::Drivers, &drivers);
    let early = [
        "always @(posedge clock) begin t = t + 1; y <= t; end",
        "always @(posedge clock) begin if (other) t = a; y <= t; end",
        "always @(*) begin y = t; t = a; end",
    ];
    assert_refused(Reason::ReadTooEarly, &early);
    let latches = [
        "always @(*) if (other) y = a;",
        "always @(*) begin y[0] = other; if (other) y[1] = other; end",
        "always @(*) y[a] = other;",
    ];
    assert_refused(Reason::Latch, &latches);
    let temporaries = [
        "always @(posedge clock) t = a; assign y = t;",
        "always @(posedge clock) t = a; always @(posedge clock) y <= t;",
    ];
    assert_refused(Reason::TemporaryEscapes, &temporaries);
    let memories = [
        "assign y = mem[a];",
        "always @(posedge clock) begin mem[a] <= a; y <= mem[a]; end",
        "always @(posedge clock) mem[a] <= a; always @(posedge clock) y <= mem[a];",
    ];
    assert_refused(Reason::MemoryOrder, &memories);
    let loops = [
        "assign t = u; assign u = t; assign y = t;",
        "assign t = u + a; assign u = ~t; assign y = t;",
    ];
    assert_refused(Reason::Loop, &loops);
}

#[test]
fn a_shared_module_must_have_from_1_to_64_instances() {
    let shared = |copies: usize| {
        let copy = |n| format!("wire [3:0] q{n}; inverter i{n} (.d(a), .q(q{n}));");
        let verilog = design(&(0..copies).map(copy).collect::<String>());
        rewrite(&verilog, &["inverter"]).err().map(|refusal| refusal.reason)
    };
    assert_eq!(
        [0, 64, 65].map(shared),
        [Some(Reason::NotShared), None, Some(Reason::TooManyCopies)]
    );
}

#[test]
fn a_refusal_shows_its_line() {
    let refusal = rewrite(&design("always @(negedge clock) y <= a;"), &[]).unwrap_err();
    assert_eq!(refusal.place, "line 13, `always @(negedge clock) y <= a;`");
}
