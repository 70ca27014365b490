// A port's parts: its buffers and its credits.

// What is kept comes out once and in order, and what is forgotten or finds no room never does.
module buffer (input clock, wanted, follow, push, decide, keep, pop_ready, input [3:0] pushed);
    wire reset, pop_valid;
    wire [3:0] pop_data;
    wire [2:0] popped;
    first_reset start (.*);
    small_buffer queue (.*);

    reg [2:0] kept, hidden, ahead, pops;
    reg [3:0] followed;
    reg following, was_full, forgot;
    wire enters = push && kept + hidden < 4, pop = pop_valid && pop_ready;
    wire forgets = decide && !keep;
    always @(posedge clock) begin
        hidden <= decide ? 0 : hidden + enters;
        kept <= kept - pop + (decide && keep ? hidden + enters : 0);
        pops <= pops + pop;
        if (push && !enters) was_full <= 1;
        if (forgets && hidden != 0) forgot <= 1;
        if (following) begin
            ahead <= ahead - pop;
            if (pop && ahead == 0 || forgets && ahead >= kept) following <= 0;
        end else if (enters && follow && !forgets) begin
            following <= 1;
            followed <= pushed;
            ahead <= kept + hidden - pop;
        end
        if (reset) {kept, hidden, pops, following, was_full, forgot} <= 0;
    end
    always @* if (!reset) begin
        assert (popped == pops);
        if (pop_valid) assert (kept != 0);
        if (pop_valid && following && ahead == 0) assert (pop_data == followed);
        cover (was_full && forgot && following && pop && ahead == 0);
    end
    is_brief hiding (.clock, .reset, .waiting(kept != 0 && !pop_valid));
    holds_still #(4) steady (.clock, .reset, .valid(pop_valid), .ready(pop_ready), .data(pop_data));
endmodule

// No beat leaves without a credit, and the link does not idle while one has. The far end reports
// its count of freed lots whenever it likes, so any number of reports may have been lost.
module link_credits (
    input clock, wanted, flits_ready, sources_0_valid, sources_1_valid, sources_2_valid,
    input [`W:0] sources_0_data, sources_1_data, sources_2_data,
    input collective,
    input [19:0] freeing
);
    wire reset, flits_valid, sources_0_ready, sources_1_ready, sources_2_ready;
    wire [`W+4:0] flits_data;
    wire [19:0] freed;
    // As on the card, whose first source has two channels.
    wire [1:0] channels_0 = collective ? 3 : 0, channels_1 = 1, channels_2 = 2;
    first_reset start (.*);
    matchwire_nic_transmitter transmitter (
        .buffers_0({2'd0, channels_0}), .buffers_1({2'd0, channels_1}), .buffers_2({2'd0, channels_2}),
        .freed({30'd0, freed}), .offering(), .starved(), .solvent(), .roomy(), .*
    );

    // A source does not withdraw its offer, or change its channel.
    holds_still #(2, 1) source_0 (clock, reset, sources_0_valid, sources_0_ready, channels_0);
    holds_still #(2, 1) source_1 (clock, reset, sources_1_valid, sources_1_ready, channels_1);
    holds_still #(2, 1) source_2 (clock, reset, sources_2_valid, sources_2_ready, channels_2);

    for (genvar channel = 0; channel < 4; channel++) begin : channels
        wire wanting = sources_0_valid && channels_0 == channel
            || sources_1_valid && channels_1 == channel
            || sources_2_valid && channels_2 == channel;
        wire sent = flits_valid && flits_ready && flits_data[`W+1+:4] == channel;
        reg [7:0] count;
        reg [4:0] lots;
        wire [4:0] report = freeing[5*channel+:5], gain = report - lots;
        wire [7:0] owed = count - {lots, 3'd0};
        assign freed[5*channel+:5] = lots;
        always @(posedge clock) begin
            count <= reset ? 0 : count + sent;
            lots <= reset ? 0 : gain <= owed[7:3] ? report : lots;
        end
        // `owed` grows by one at a time, so it cannot get past 128 without breaking this.
        wire is_full = owed[7:3] == 16;
        always @* if (!reset && sent) assert (!is_full);
        is_brief #(3) silence (.clock, .reset, .waiting(wanting && !is_full && !flits_valid));
    end
    always @* cover (!reset && channels[1].sent && channels[1].lots == 2);
endmodule
