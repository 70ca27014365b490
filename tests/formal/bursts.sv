// No burst of the DMA reader or writer crosses 4 KiB, whatever span it is given. The reader may
// not be given an empty one; `card.sv` proves the rule with the block that sees to that.
module bursts (
    input clock, wanted, span_valid, reading_ready, writing_ready,
    input beats_valid, beats_ready, reply_valid, written_ready,
    input span_t span,
    input [`W:0] beats_data,
    input [`W+8:0] reply
);
    localparam [2:0] SIZE = $clog2(`W / 8);
    wire reset, reading, writing, read_fills_page, write_fills_page;
    burst_t read, write;
    first_reset start (.*);
    matchwire_nic_reader reader (
        .clock, .reset, .span_valid(span_valid && span.bytes != 0), .span_data(span),
        .beats_ready, .reply_valid, .reply,
        .burst_valid(reading), .burst_ready(reading_ready), .burst_data(read)
    );
    matchwire_nic_writer writer (
        .clock, .reset, .span_valid, .span_data(span),
        .beats_valid, .beats_data, .written_ready,
        .burst_valid(writing), .burst_ready(writing_ready), .burst_data(write)
    );
    within_page reads (reset, reading, read.address[11:0], read.more_beats, SIZE, read_fills_page);
    within_page writes (
        reset, writing, write.address[11:0], write.more_beats, SIZE, write_fills_page
    );
    always @* cover (read_fills_page && write_fills_page);
endmodule
