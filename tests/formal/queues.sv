// The FIFO and the register slice lose, invent and reorder nothing.

// Follows one value, of the prover's choosing, from its push to its pop.
module keeps_order #(parameter PLACES = 1) (
    input clock, reset, follow,
    input push_valid, push_ready, pop_valid, pop_ready,
    input [3:0] push_data, pop_data
);
    wire push = push_valid && push_ready, pop = pop_valid && pop_ready;
    reg [3:0] held, ahead, followed;
    reg following, was_full;
    always @(posedge clock) begin
        held <= held + push - pop;
        if (held == PLACES) was_full <= 1;
        if (following && pop) begin
            following <= ahead != 0;
            ahead <= ahead - 1;
        end else if (!following && push && follow) begin
            following <= 1;
            followed <= push_data;
            ahead <= held - pop;
        end
        if (reset) {held, following, was_full} <= 0;
    end

    always @* if (!reset) begin
        assert (push_ready == (held != PLACES));
        if (pop_valid) assert (held != 0);
        if (pop_valid && following && ahead == 0) assert (pop_data == followed);
        cover (was_full && following && pop && held == 1);
    end
    is_brief hiding (.clock, .reset, .waiting(held != 0 && !pop_valid));
    holds_still #(4) pops (.clock, .reset, .valid(pop_valid), .ready(pop_ready), .data(pop_data));
endmodule

module fifo (input clock, wanted, follow, push_valid, pop_ready, input [3:0] push_data);
    wire reset, push_ready, pop_valid, empty;
    wire [3:0] pop_data;
    first_reset start (.*);
    small_fifo queue (.*);
    always @* if (!reset && empty) assert (!pop_valid);
    keeps_order #(.PLACES(4)) order (.*);
endmodule

module slice (input clock, wanted, follow, push_valid, pop_ready, input [3:0] push_data);
    wire reset, push_ready, pop_valid;
    wire [3:0] pop_data;
    first_reset start (.*);
    small_slice queue (.*);
    keeps_order #(.PLACES(2)) order (.*);
endmodule
