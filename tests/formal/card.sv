// At the whole card's pins, for almost any inputs: stalled outputs hold still, and no DMA
// burst crosses 4 KiB.
module card (
    input clock, wanted,
    input s_axi_awvalid, s_axi_wvalid, s_axi_wlast, s_axi_bready, s_axi_arvalid, s_axi_rready,
    input [7:0] s_axi_awid, s_axi_awlen, s_axi_arid, s_axi_arlen,
    input [21:0] s_axi_awaddr, s_axi_araddr,
    input [2:0] s_axi_awsize, s_axi_arsize,
    input [1:0] s_axi_awburst, s_axi_arburst,
    input [`W-1:0] s_axi_wdata, m_axi_rdata, s_axis_tdata,
    input [`W/8-1:0] s_axi_wstrb,
    input m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rvalid, m_axi_rlast,
    input [7:0] m_axi_bid, m_axi_rid,
    input [1:0] m_axi_bresp, m_axi_rresp, s_axis_tid,
    input m_axis_tready, s_axis_tvalid, s_axis_tlast,
    input [74:0] s_axis_tuser
);
    wire reset, s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid, s_axi_rlast;
    wire m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_bready, m_axi_arvalid, m_axi_rready;
    wire m_axis_tvalid, m_axis_tlast, m_axis_starved, m_axis_replay, m_axis_down;
    wire [74:0] m_axis_tuser;
    wire [7:0] s_axi_bid, s_axi_rid, m_axi_awid, m_axi_awlen, m_axi_arid, m_axi_arlen;
    wire [1:0] s_axi_bresp, s_axi_rresp, m_axi_awburst, m_axi_arburst, m_axis_tid;
    wire [2:0] m_axi_awsize, m_axi_arsize;
    wire [5:0] m_axi_awuser, m_axi_aruser;
    wire [47:0] m_axi_awaddr, m_axi_araddr;
    wire [`W-1:0] s_axi_rdata, m_axi_wdata, m_axis_tdata;
    wire [`W/8-1:0] m_axi_wstrb;
    first_reset start (.*);
    matchwire_nic nic (.trace_valid(), .trace_data(), .cycle_count(32'd0), .job_valid(), .job_data(), .idle(), .*);

    // The host answers only bursts that the card has made, and lets few wait, or ABC would count
    // through all that the card allows.
    reg [7:0] unanswered;
    always @(posedge clock)
        unanswered <= reset ? 0 : unanswered + (m_axi_awvalid && m_axi_awready) - m_axi_bvalid;
    always @* if (!reset) assume (unanswered < 4 && (unanswered != 0 || !m_axi_bvalid));
    reg [7:0] unread;
    wire read_ends = m_axi_rvalid && m_axi_rlast;
    always @(posedge clock) unread <= reset ? 0 : unread + (m_axi_arvalid && m_axi_arready) - read_ends;
    always @* if (!reset) assume (unread < 4 && (unread != 0 || !read_ends));

    holds_still #(10) b (
        clock, reset, s_axi_bvalid, s_axi_bready, {s_axi_bid, s_axi_bresp}
    );
    holds_still #(`W + 11) r (
        clock, reset, s_axi_rvalid, s_axi_rready, {s_axi_rid, s_axi_rdata, s_axi_rresp, s_axi_rlast}
    );
    holds_still #(75) aw (
        clock, reset, m_axi_awvalid, m_axi_awready,
        {m_axi_awid, m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst, m_axi_awuser}
    );
    holds_still #(`W + `W / 8 + 1) w (
        clock, reset, m_axi_wvalid, m_axi_wready, {m_axi_wdata, m_axi_wstrb, m_axi_wlast}
    );
    holds_still #(75) ar (
        clock, reset, m_axi_arvalid, m_axi_arready,
        {m_axi_arid, m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst, m_axi_aruser}
    );
    holds_still #(`W + 78) stream (
        clock, reset, m_axis_tvalid, m_axis_tready,
        {m_axis_tid, m_axis_tdata, m_axis_tlast, m_axis_tuser}
    );
    within_page writes (reset, m_axi_awvalid, m_axi_awaddr[11:0], m_axi_awlen, m_axi_awsize, );
    within_page reads (reset, m_axi_arvalid, m_axi_araddr[11:0], m_axi_arlen, m_axi_arsize, );

    always @* cover (
        !reset && s_axi_bvalid && s_axi_rvalid && m_axi_awvalid && m_axi_wvalid && m_axi_arvalid
            && m_axis_tvalid
    );
endmodule
