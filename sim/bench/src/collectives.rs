//! Collectives in the switches, on the cards and on the hosts.

use crate::measure::{measure_on, rounded};
use matchwire_job::Cluster;
use matchwire_settings::Collectives;
use matchwire_system::Failure;
use serde_json::{Value, json};

/// Each place, with its `mpi.collectives` and `network.aggregating_share`.
const PLACES: [(&str, Collectives, f64); 3] = [
    ("switches", Collectives::Network, 1.0),
    ("cards", Collectives::Network, 0.0),
    ("hosts", Collectives::Host, 1.0),
];
const SHORT: [(&str, u64); 2] = [("barrier", 0), ("allreduce", 8)];
/// These run on one rank count alone.
const LONG: [(&str, u64); 10] = [
    ("allreduce", 4096),
    ("bcast", 256 << 10),
    ("reduce", 256 << 10),
    ("iallreduce", 1 << 20),
    ("allreduce", 4 << 20),
    ("allreduce-bf16", 4 << 20),
    ("reduce-scatter", 4 << 20),
    ("allgather", 128),
    ("allgather", 4 << 20),
    ("transfer", 4 << 20),
];
const LONG_RANKS: usize = 16;

pub fn collectives(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let chosen = cluster.settings;
    let mut rows = Vec::new();
    for ranks in (1..=7).map(|power| 1 << power) {
        let long = if ranks == LONG_RANKS { &LONG[..] } else { &[] };
        let points = [&SHORT[..], long].concat();
        let mut times = Vec::new();
        for (_, collectives, share) in PLACES {
            cluster.settings.mpi.collectives = collectives;
            cluster.settings.network.aggregating_share = share;
            let arguments =
                points.iter().flat_map(|(what, bytes)| [what.to_string(), bytes.to_string()]);
            times.push(measure_on::<2>(cluster, ranks, "collective_times", arguments)?.0);
        }
        for (point, (what, bytes)) in points.into_iter().enumerate() {
            let [on_hosts, _] = times[PLACES.len() - 1][point];
            // A transfer is the yardstick, and the same in every place.
            let places = PLACES.iter().zip(&times).skip(if what == "transfer" { 2 } else { 0 });
            rows.extend(places.map(|((place, ..), times)| {
                let [alone, exposed] = times[point];
                json!({
                    "collective": what,
                    "bytes": bytes,
                    "ranks": ranks,
                    "done_by": place,
                    "time_ns": rounded(alone, 1),
                    "gbit_s": rounded(8.0 * bytes as f64 / alone, 2),
                    "ratio_hidden": rounded((1.0 - exposed / alone).max(0.0), 4),
                    "ratio_of_speed_to_hosts": rounded(on_hosts / alone, 3),
                })
            }));
        }
    }
    cluster.settings = chosen;
    Ok(rows)
}
