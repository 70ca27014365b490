// Sums 1.5 and 2.25 in a switch with two ports, and prints each beat that leaves port 1.
module bench;
    reg clock = 0, reset = 1, valid = 0, last = 0;
    reg [63:0] data_0 = 0, data_1 = 0;
    wire out_valid, out_last, idle;
    wire [63:0] out_data;

    matchwire_switch under_test (
        .clock(clock), .reset(reset), .idle(idle),
        .s_axis_0_tvalid(valid), .s_axis_0_tlast(last), .s_axis_0_tdata(data_0),
        .s_axis_1_tvalid(valid), .s_axis_1_tlast(last), .s_axis_1_tdata(data_1),
        .s_axis_0_tid(2'd3), .s_axis_0_credit(4'd0), .m_axis_0_tready(1'b1),
        .s_axis_1_tid(2'd3), .s_axis_1_credit(4'd0), .m_axis_1_tready(1'b1),
        .m_axis_1_tvalid(out_valid), .m_axis_1_tlast(out_last), .m_axis_1_tdata(out_data)
    );

    always #1 clock = !clock;
    always @(posedge clock) if (out_valid !== 0) $display("%h %b", out_data, out_last);

    task send(input [63:0] for_0, input [63:0] for_1, input is_last);
        @(negedge clock) {reset, valid, last, data_0, data_1} = {2'b01, is_last, for_0, for_1};
    endtask

    initial begin
        repeat (2) @(posedge clock);
        send(`FIRST_WORD, `FIRST_WORD, 0);
        repeat (3) send(0, 0, 0);
        send($realtobits(1.5), $realtobits(2.25), 1);
        @(negedge clock) valid = 0;
        repeat (40) @(posedge clock);
        $display("idle %b", idle);
        $finish(0);
    end
endmodule
