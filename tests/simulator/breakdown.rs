//! The parts of a message's time.

use crate::support::BACKENDS;
use crate::targets::{bench, figure, of_size, rows};

const PARTS: [&str; 8] = ["call", "store", "pcie", "card", "wire", "switch", "match", "completion"];

/// The program's own figure also has its share of one reading of the clock.
#[test]
fn the_parts_add_up_to_the_time_that_the_program_measures() {
    for backend in BACKENDS {
        for options in [&[][..], &["--machine=csd3"], &["--preset=ecp5"]] {
            let rows = bench("breakdown", backend, options);
            assert_eq!(rows.len(), 6);
            for row in rows {
                let sum: f64 = PARTS.iter().map(|part| figure(&row, &format!("{part}_ns"))).sum();
                let missing = figure(&row, "one_way_ns") - sum;
                assert!((-0.5..3.0).contains(&missing), "{backend} {options:?}: {row}");
            }
        }
    }
}

#[test]
fn a_dearer_cost_shows_in_its_own_part_alone() {
    for backend in BACKENDS {
        let before = rows("breakdown", backend);
        // Each is 20 ns more, which is whole cycles, for each time that a message pays it.
        for (setting, changed, more) in [
            ("host.call_ns=60", "call", 20.0),
            ("host.line_ns=60", "store", 20.0),
            ("host.pcie_ns=270", "pcie", 40.0),
            ("network.wire_ns=70", "wire", 40.0),
        ] {
            let after = bench("breakdown", backend, &["--set", setting]);
            for part in PARTS {
                let time = |rows| figure(of_size(rows, 8), &format!("{part}_ns"));
                let expected = time(&before) + if part == changed { more } else { 0.0 };
                assert!((time(&after) - expected).abs() < 2.0, "{part} by {setting}: {after:?}");
            }
        }
    }
}
