// Plants a tree in a switch with two ports, gives each port five transfers from a file, and prints
// each beat that leaves port 1.
module bench;
    reg clock = 0, reset = 1, planting = 0, valid = 0;
    reg [143:0] stimulus [0:9];
    reg [143:0] in_0 = 0, in_1 = 0;
    wire out_valid, out_last;
    wire [63:0] out_data;
    wire [74:0] out_user;

    matchwire_switch under_test (
        .clock(clock), .reset(reset),
        .manage_valid(planting), .manage_register(`TREE_REGISTER), .manage_value(`TREE),
        .s_extension_0(32'd0), .s_extension_1(32'd0),
        .s_axis_0_tvalid(valid), .s_axis_0_tid(2'd3), .m_axis_0_tready(1'b1),
        .s_axis_0_tuser(in_0[142:68]), .s_axis_0_tlast(in_0[64]), .s_axis_0_tdata(in_0[63:0]),
        .s_axis_1_tvalid(valid), .s_axis_1_tid(2'd3), .m_axis_1_tready(1'b1),
        .s_axis_1_tuser(in_1[142:68]), .s_axis_1_tlast(in_1[64]), .s_axis_1_tdata(in_1[63:0]),
        .m_axis_1_tvalid(out_valid), .m_axis_1_tlast(out_last), .m_axis_1_tdata(out_data),
        .m_axis_1_tuser(out_user)
    );

    always #1 clock = !clock;
    // The lowest bit of tuser marks a transfer with no beat.
    always @(posedge clock)
        if (out_valid !== 0 && out_user[0] !== 1) $display("%h %b", out_data, out_last);

    integer n;
    initial begin
        $readmemh(`STIMULUS, stimulus);
        repeat (2) @(posedge clock);
        @(negedge clock) {reset, planting} = 2'b01;
        for (n = 0; n < 5; n = n + 1)
            @(negedge clock) {planting, valid, in_0, in_1} = {2'b01, stimulus[n], stimulus[n + 5]};
        @(negedge clock) valid = 0;
        repeat (60) @(posedge clock);
        $finish(0);
    end
endmodule
