// Rules that several proofs share. An input of a proof's top may take any value in any cycle.

// High in the first cycle, and after that whenever `wanted` is.
module first_reset (input clock, wanted, output reset);
    reg started = 0;
    always @(posedge clock) started <= 1;
    assign reset = wanted || !started;
endmodule

// What is offered and not taken is offered again, unchanged.
module holds_still #(parameter BITS = 1, ASSUMED = 0) (
    input clock, reset, valid, ready,
    input [BITS-1:0] data
);
    reg stalled = 0;
    reg [BITS-1:0] offered;
    always @(posedge clock) begin
        stalled <= !reset && valid && !ready;
        offered <= data;
    end
    always @* if (stalled) begin
        if (ASSUMED) assume (valid && data == offered);
        else assert (valid && data == offered);
    end
endmodule

// An incrementing burst of beats of 2^size bytes ends in the 4 KiB page in which it starts.
module within_page (
    input reset, valid,
    input [11:0] offset,
    input [7:0] more_beats,
    input [2:0] size,
    output fills_page
);
    wire [15:0] last_byte = (offset | (16'd1 << size) - 16'd1) + ({8'd0, more_beats} << size);
    always @* if (!reset && valid) assert (last_byte < 4096);
    assign fills_page = !reset && valid && more_beats != 0 && last_byte == 4095;
endmodule

// Something that is `waiting` for no good reason does not do so for long.
module is_brief #(parameter CYCLES = 2) (input clock, reset, waiting);
    reg [$clog2(CYCLES+2)-1:0] waited = 0;
    always @(posedge clock) waited <= waiting && !reset ? waited + 1 : 0;
    always @* assert (waited <= CYCLES);
endmodule
