// No entry matches twice. The prover marks any requests that it likes, by a bit of the cookie, and
// a queue never gives out more marked entries than it took in. With one marked, that is the rule.
module stalled_matcher (
    input clock, request_valid, answer_ready,
    input posting, any_source, any_tag, source, tag, marked
);
    wire reset, answer_valid;
    request_t request;
    answer_t answer;
    always @* begin
        request = 0;
        request.posting = posting;
        request.any_source = posting && any_source;
        request.any_tag = posting && any_tag;
        request.source = source;
        request.tag = tag;
        request.cookie = marked;
    end
    first_reset start (.clock, .wanted(1'b0), .reset);
    small_matcher matcher (
        .clock, .reset, .limit(16'd2), .request_valid, .request_data(request),
        .answer_valid, .answer_ready, .answer_data(answer)
    );

    wire answered = !reset && answer_valid && answer_ready;
    wire queued = answered && !answer.hit && !answer.full && !answer.exhausted;
    wire receive_in = queued && answer.posting && answer.receive_cookie[0];
    wire message_in = queued && !answer.posting && answer.message_cookie[0];
    wire receive_out = answered && answer.hit && !answer.posting && answer.receive_cookie[0];
    wire message_out = answered && answer.hit && answer.posting && answer.message_cookie[0];
    reg [1:0] receives = 0, messages = 0;
    always @(posedge clock) begin
        receives <= receives + receive_in - receive_out;
        messages <= messages + message_in - message_out;
    end
    always @* begin
        if (receive_out) assert (receives != 0);
        if (message_out) assert (messages != 0);
        cover (receive_out && receives == 2);
    end
endmodule

// With no stalls there are fewer runs, and each does more, so the prover gets further.
module matcher (input clock, posting, any_source, any_tag, source, tag, marked);
    stalled_matcher busy (.request_valid(1'b1), .answer_ready(1'b1), .*);
endmodule
