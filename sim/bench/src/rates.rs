//! How many messages a card takes in a second, and how well streams of each size fill a link.

use crate::measure::rounded;
use crate::offload::with_baselines;
use crate::sharing::{PAIRS, fill_nodes, times};
use matchwire_job::Cluster;
use matchwire_system::Failure;
use serde_json::{Value, json};

type Rows = Result<Vec<Value>, Failure>;

const SENDERS: usize = 15;
const MESSAGES_PER_SENDER: usize = 200;
/// The messages that each pair has in flight, as in the OSU benchmarks.
pub const WINDOW: usize = 64;
const ROUNDS: usize = 8;
/// What a pair sends of one size, unless a single round is more.
const STREAM_BYTES: usize = 2 << 20;

pub fn incast(cluster: &mut Cluster) -> Rows {
    fill_nodes(cluster, 1);
    with_baselines(cluster, |cluster| {
        let times = times(cluster, 1 + SENDERS, "fan_in", [MESSAGES_PER_SENDER])?;
        let messages = SENDERS * MESSAGES_PER_SENDER;
        let row = |(receives, ns)| {
            json!({
                "receives": receives,
                "messages": messages,
                "messages_per_s": per_second(messages, ns),
            })
        };
        Ok(["exact", "wildcard"].into_iter().zip(times).map(row).collect())
    })
}

pub fn pair_rate(cluster: &mut Cluster) -> Rows {
    let most = fill_nodes(cluster, PAIRS);
    with_baselines(cluster, |cluster| {
        let row = |pairs| {
            fill_nodes(cluster, pairs);
            let ns = times(cluster, 2 * pairs, "in_flight", [WINDOW, 8, ROUNDS])?[0];
            let rate = per_second(pairs * WINDOW, ns);
            Ok(json!({ "pairs": pairs, "bytes": 8, "messages_per_s": rate }))
        };
        [1, 2, PAIRS].into_iter().filter(|&pairs| pairs <= most).map(row).collect()
    })
}

pub fn streams(cluster: &mut Cluster) -> Rows {
    let sizes = Vec::from_iter((0..=18).map(|power| 1_usize << power));
    let points = sizes.iter().flat_map(|&bytes| [bytes, rounds_of(bytes)]);
    let times = times(cluster, 2, "in_flight", [WINDOW].into_iter().chain(points))?;
    let row = |(bytes, ns)| {
        json!({
            "bytes": bytes,
            "messages_per_s": per_second(WINDOW, ns),
            "gbit_s": rounded((8 * WINDOW * bytes) as f64 / ns, 3),
        })
    };
    Ok(sizes.into_iter().zip(times).map(row).collect())
}

pub fn rounds_of(bytes: usize) -> usize {
    (STREAM_BYTES / WINDOW / bytes).clamp(1, ROUNDS)
}

fn per_second(messages: usize, nanoseconds: f64) -> u64 {
    (messages as f64 * 1e9 / nanoseconds).round() as u64
}
