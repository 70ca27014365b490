// Credits are conserved: none is spent twice, and none goes missing.

// A counter of four credits and a buffer of four places, with a wire of any delay each way.
module credit_loop (input clock, wanted, send, deliver, drain, give_back);
    wire reset, available, has_room, has_beat;
    reg [2:0] outward, buffered, homeward;
    wire spend = send && available, arrive = deliver && outward != 0;
    wire leave = drain && has_beat, refund = give_back && homeward != 0;
    first_reset start (.*);
    small_credits credits (.*);
    small_fifo buffer (
        .clock, .reset, .push_valid(arrive), .push_ready(has_room), .push_data(4'd0),
        .pop_valid(has_beat), .pop_ready(drain), .pop_data()
    );

    reg was_full;
    wire [4:0] away = outward + buffered + homeward;
    always @(posedge clock) begin
        outward <= outward + spend - arrive;
        buffered <= buffered + arrive - leave;
        homeward <= homeward + leave - refund;
        if (!has_room) was_full <= 1;
        if (reset) {outward, buffered, homeward, was_full} <= 0;
    end
    always @* if (!reset) begin
        assert (away <= 4 && available == (away < 4));
        if (arrive) assert (has_room);
        cover (was_full && away == 0);
    end
endmodule

// One channel of a link, seen from the sender's pins. `wanting` says that it has a beat to send.
module keeps_credits (input clock, reset, wanting, tvalid, tready, on_channel, refund);
    wire sent = tvalid && tready && on_channel;
    reg [$clog2(`LINK_CREDITS):0] owed;
    reg was_refunded;
    always @(posedge clock) begin
        owed <= reset ? 0 : owed + sent - refund;
        was_refunded <= !reset && (was_refunded || refund);
    end
    always @* if (!reset) begin
        if (refund) assume (owed != 0);
        if (tvalid && on_channel) assert (owed < `LINK_CREDITS);
        cover (was_refunded && sent && owed == `LINK_CREDITS - 1);
    end
    is_brief #(.CYCLES(3)) silence (
        .clock, .reset, .waiting(wanting && owed < `LINK_CREDITS && !tvalid)
    );
endmodule

// The card's end of a link. A flit is a channel, a `last` and the data, from the top bit down.
module card_link (
    input clock, wanted, link_ready, sources_0_valid, sources_1_valid, sources_2_valid,
    input [`W+2:0] sources_0_data, sources_1_data, sources_2_data,
    input [3:0] returned
);
    wire reset, link_valid, sources_0_ready, sources_1_ready, sources_2_ready;
    wire [`W+2:0] link_data;
    first_reset start (.*);
    matchwire_nic_transmitter transmitter (.*);

    // A source does not withdraw its offer, or change its channel.
    holds_still #(.BITS(2), .ASSUMED(1)) source_0 (
        clock, reset, sources_0_valid, sources_0_ready, sources_0_data[`W+1+:2]
    );
    holds_still #(.BITS(2), .ASSUMED(1)) source_1 (
        clock, reset, sources_1_valid, sources_1_ready, sources_1_data[`W+1+:2]
    );
    holds_still #(.BITS(2), .ASSUMED(1)) source_2 (
        clock, reset, sources_2_valid, sources_2_ready, sources_2_data[`W+1+:2]
    );

    for (genvar channel = 0; channel < 4; channel++) begin : channels
        wire wanting = sources_0_valid && sources_0_data[`W+1+:2] == channel
            || sources_1_valid && sources_1_data[`W+1+:2] == channel
            || sources_2_valid && sources_2_data[`W+1+:2] == channel;
        keeps_credits credits (
            .clock, .reset, .wanting, .tvalid(link_valid), .tready(link_ready),
            .on_channel(link_data[`W+1+:2] == channel), .refund(returned[channel])
        );
    end
endmodule

// The sending half of a switch's port, whose stream must also hold still.
module switch_link (
    input clock, wanted, link_tready,
    input channels_0_valid, channels_1_valid, channels_2_valid, channels_3_valid,
    input [`W:0] channels_0_data, channels_1_data, channels_2_data, channels_3_data,
    input [3:0] refunded, freed
);
    wire reset, channels_0_ready, channels_1_ready, channels_2_ready, channels_3_ready;
    wire link_tvalid, link_tlast;
    wire [`W-1:0] link_tdata;
    wire [1:0] link_tid;
    wire [3:0] link_credit;
    first_reset start (.*);
    matchwire_switch_egress egress (.*);

    wire [3:0] wanting = {channels_3_valid, channels_2_valid, channels_1_valid, channels_0_valid};
    wire [3:0] taken = {channels_3_ready, channels_2_ready, channels_1_ready, channels_0_ready};
    for (genvar channel = 0; channel < 4; channel++) begin : channels
        // A source does not withdraw its offer.
        holds_still #(.ASSUMED(1)) source (clock, reset, wanting[channel], taken[channel], 1'b0);
        keeps_credits credits (
            .clock, .reset, .wanting(wanting[channel]), .tvalid(link_tvalid), .tready(link_tready),
            .on_channel(link_tid == channel), .refund(refunded[channel])
        );
    end
    holds_still #(`W + 3) stream (
        .clock, .reset, .valid(link_tvalid), .ready(link_tready),
        .data({link_tid, link_tlast, link_tdata})
    );
endmodule
