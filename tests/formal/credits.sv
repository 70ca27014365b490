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
