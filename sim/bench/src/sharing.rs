//! What ranks cost one another: by sharing a card, or by staying outside MPI.

use crate::measure::{measure_on, rounded};
use crate::offload::with_baselines;
use matchwire_job::Cluster;
use matchwire_system::Failure;
use serde_json::{Value, json};

type Rows = Result<Vec<Value>, Failure>;

const FULL_NODE: usize = 32;
pub const PAIRS: usize = 16;
/// What each pair sends: the bytes of a message, and how many.
const STREAM: [usize; 2] = [256 << 10, 4];

const FLOOD_RANKS: usize = 8;
const SLEEP_US: usize = 10_000;
/// Each sender's messages and their bytes. The first is no flood. The second outgrows the overflow
/// buffers that a card is given, and the third its entries.
const FLOODS: [[usize; 2]; 3] = [[0, 0], [16, 16 << 10], [640, 8]];
const BEHIND: [usize; 2] = [400, 8 << 10];

pub fn node_latency(cluster: &mut Cluster) -> Rows {
    with_baselines(cluster, |cluster| {
        let mut rows = Vec::new();
        for (nodes, wanted) in [(2, 1), (2, FULL_NODE), (1, FULL_NODE)] {
            let per_node = fill_nodes(cluster, wanted);
            if nodes * per_node > 1 {
                rows.push(json!({
                    "path": if nodes == 1 { "within a node" } else { "between nodes" },
                    "ranks_per_node": per_node,
                    "bytes": 8,
                    "one_way_ns": rounded(times(cluster, nodes * per_node, "pingpong", [8])?[0], 1),
                }));
            }
        }
        // A card for one rank has given the first row twice.
        rows.dedup();
        Ok(rows)
    })
}

pub fn pairs(cluster: &mut Cluster) -> Rows {
    let pairs = fill_nodes(cluster, PAIRS);
    let times = times(cluster, 2 * pairs, "pairs", STREAM)?;
    let gbit_s = |pairs: usize, ns: f64| (8 * pairs * STREAM[0] * STREAM[1]) as f64 / ns;
    let together = gbit_s(pairs, times.iter().copied().fold(0.0, f64::max));
    let row = |pair: Value, gbit_s: f64, share: f64| {
        let ratio = rounded(gbit_s / share, 4);
        json!({ "pair": pair, "gbit_s": rounded(gbit_s, 2), "ratio_to_share": ratio })
    };
    let each = times.iter().enumerate();
    let each = each.map(|(pair, &ns)| row(pair.into(), gbit_s(1, ns), together / pairs as f64));
    Ok(each.chain([row("all".into(), together, together)]).collect())
}

pub fn bystanders(cluster: &mut Cluster) -> Rows {
    let mut rows = Vec::new();
    // With several to a node, rank 1 shares the sleeper's card.
    let mut placements = vec![1, FLOOD_RANKS / 2];
    placements.dedup_by_key(|wanted| fill_nodes(cluster, *wanted));
    for wanted in placements {
        let per_node = fill_nodes(cluster, wanted);
        let floods = |what| FLOODS.map(|flood| (what, SLEEP_US, flood)).to_vec();
        let behind = [(SLEEP_US, FLOODS[0]), (SLEEP_US, BEHIND), (10 * SLEEP_US, BEHIND)];
        let behind = behind.map(|(sleep, flood)| ("third", sleep, flood)).to_vec();
        for points in [floods("ping-pong"), floods("allreduce"), behind] {
            let words = points.iter().flat_map(|&(what, sleep, [count, bytes])| {
                [what.into(), sleep.to_string(), count.to_string(), bytes.to_string()]
            });
            let times = times(cluster, FLOOD_RANKS, "bystanders", words)?;
            rows.extend(points.iter().zip(&times).map(|(&(what, sleep, [count, bytes]), ns)| {
                json!({
                    "what": if what == "third" { "next message" } else { what },
                    "ranks_per_node": per_node,
                    "sleep_us": sleep,
                    "flood_messages": count,
                    "flood_bytes": bytes,
                    "time_ns": rounded(*ns, 1),
                    "ratio_to_no_flood": rounded(ns / times[0], 4),
                })
            }));
        }
    }
    Ok(rows)
}

/// Puts so many ranks on each node, or as many as the preset allows. Says how many that is.
pub fn fill_nodes(cluster: &mut Cluster, wanted: usize) -> usize {
    let per_node = wanted.min(cluster.settings.preset.contexts());
    cluster.settings.host.ranks_per_node = per_node as u16;
    per_node
}

pub fn times(
    cluster: &mut Cluster,
    ranks: usize,
    program: &str,
    arguments: impl IntoIterator<Item: ToString>,
) -> Result<Vec<f64>, Failure> {
    let arguments = arguments.into_iter().map(|argument| argument.to_string());
    Ok(measure_on(cluster, ranks, program, arguments)?.0.into_iter().map(|[ns]| ns).collect())
}
