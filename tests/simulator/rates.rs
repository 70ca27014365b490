//! The simulated rates of messages and of streams that the design is held to.

use crate::support::{Run, compile};
use crate::targets::{figure, of_size, rows, with_matching};

/// MB/s of `osu_bw` at 1, 2, 4 bytes and so on, between two ConnectX-6 of CSD3 at the University of
/// Cambridge. Measured by StackHPC: `stackhpc/hpc-tests`, Apache-2.0.
const CONNECTX_6: [f64; 19] = [
    6.52, 13.26, 25.68, 52.36, 105.64, 210.11, 389.82, 779.84, 1416.76, 2715.40, 4615.44, 6283.74,
    8932.40, 10433.63, 11196.51, 11047.39, 12057.86, 12200.28, 12230.27,
];
/// The most that it reaches, at 2 MiB.
const CONNECTX_6_PEAK: f64 = 12319.6;

/// The matcher's 3 cycles allow 83 million.
#[test]
fn a_card_takes_messages_as_quickly_as_it_matches_them() {
    let rows = rows("incast", "rtl");
    let rates = with_matching(&rows, "hash").map(|row| figure(row, "messages_per_s"));
    let [exact, wildcard] = Vec::from_iter(rates)[..] else { panic!("{rows:?}") };
    assert!([exact, wildcard].iter().all(|rate| (80e6..83.4e6).contains(rate)), "{rows:?}");
}

#[test]
fn sixteen_pairs_put_thirty_million_messages_a_second_through_one_card() {
    let rows = rows("pair-rate", "rtl");
    let row = with_matching(&rows, "hash").find(|row| row["pairs"] == 16).unwrap();
    assert!(figure(row, "messages_per_s") >= 30e6, "{rows:?}");
}

#[test]
fn a_stream_of_any_size_is_within_5_percent_of_a_connectx_6() {
    let rows = rows("streams", "rtl");
    let mbyte_s = |bytes| figure(of_size(&rows, bytes), "messages_per_s") * bytes as f64 / 1e6;
    for (power, theirs) in CONNECTX_6.into_iter().enumerate() {
        assert!(mbyte_s(1 << power) >= 0.95 * theirs, "2^{power} bytes: {rows:?}");
    }
    // Longer ones would take minutes.
    assert!(mbyte_s(256 << 10) >= 0.95 * CONNECTX_6_PEAK, "{rows:?}");
}

/// Waiting for each DMA read would give 12 Gb/s.
#[test]
fn a_row_of_blocking_sends_streams_from_copies() {
    let run = Run::new("rtl", 2, compile("blocking_stream")).args(["2048"]).finish();
    let gbit_s: f64 = run.succeeded().stdout.trim().parse().unwrap();
    assert!(gbit_s >= 50.0, "{gbit_s} Gb/s");
}
