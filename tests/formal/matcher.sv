// No entry matches twice. The prover marks any requests that it likes, by a bit of the cookie, and
// a queue never gives out more marked entries than it took in. With one marked, that is the rule.
// Searches come back to back, so each must see what the two before it are still changing.
module matcher (input clock, posting, any_source, any_tag, source, tag, marked);
    localparam MESSAGE = 0, RECEIVE = 1, SEARCH = 1, HIT = 1, QUEUED = 3;
    wire reset, taken, answer_valid;
    entry_t drawn, request = 0, own, partner;
    answer_t answer;
    always @* begin
        drawn = 0;
        drawn.role = posting ? RECEIVE : MESSAGE;
        drawn.any_source = posting && any_source;
        drawn.any_tag = posting && any_tag;
        drawn.source = source;
        drawn.tag = tag;
        drawn.cookie = marked;
        own = answer.own;
        partner = answer.partner;
    end
    always @(posedge clock) if (reset || taken) request <= drawn;
    first_reset start (.clock, .wanted(1'b0), .reset);
    small_matcher matcher (
        .clock, .reset, .limits({16'd0, 20'h8_0000, 16'd2}), .job(4'(SEARCH)), .request, .taken,
        .wanted(6'd0), .may_ask(1'b0), .overflow_used(32'd0),
        .lend(1'b0), .doubt(1'b0), .spilled(4'd0), .known_miss(1'b0),
        .answer_valid, .answer_ready(1'b1), .answer_data(answer)
    );

    wire answered = !reset && answer_valid;
    wire comes = answered && answer.outcome == QUEUED && own.cookie[0];
    wire goes = answered && answer.outcome == HIT && partner.cookie[0];
    wire by_receive = own.role == RECEIVE;
    reg [1:0] receives = 0, messages = 0;
    always @(posedge clock) begin
        receives <= receives + (comes && by_receive) - (goes && !by_receive);
        messages <= messages + (comes && !by_receive) - (goes && by_receive);
    end
    always @* begin
        if (goes) assert ((by_receive ? messages : receives) != 0);
        cover (goes && !by_receive && receives == 2);
    end
endmodule
