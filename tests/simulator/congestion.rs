//! Flows that share links, as `matchwire bench congestion` measures them.

use crate::targets::{figure, rows};

#[test]
fn no_flow_outruns_its_link_and_an_incast_fills_the_receivers() {
    let rows = rows("congestion", "model");
    let of = |traffic: &str, name| {
        figure(rows.iter().find(|row| row["traffic"] == traffic).unwrap(), name)
    };
    assert!(
        rows.iter().all(|row| (5.0..95.0).contains(&figure(row, "gbit_s"))
            || row["traffic"] == "pair beside incast"),
        "{rows:?}"
    );
    assert!(of("permutation 1", "gbit_s") < of("permutation 1", "mean_gbit_s"), "{rows:?}");
    assert!(of("incast", "gbit_s") > 85.0, "{rows:?}");
    assert!(of("pair beside incast", "ratio_to_alone") > 1.0, "{rows:?}");
}
