//! Traffic that makes flows share links: permutations, an incast beside a pair, and all-to-alls.

use crate::alltoall::time_blocks;
use crate::measure::{measure_on, rounded};
use matchwire_job::Cluster;
use matchwire_settings::Alltoall;
use matchwire_system::Failure;
use serde_json::{Value, json};

type Rows = Result<Vec<Value>, Failure>;

/// Each is one run under the cluster's settings, which it may change.
const CASES: [fn(&mut Cluster) -> Rows; 4] = [permutations, incast, shift, alltoalls];

const BYTES: usize = 256 << 10;
const PERMUTATION_RANKS: usize = 64;
const PERMUTATIONS: [usize; 3] = [1, 2, 3];
const INCAST_RANKS: usize = 32;
/// Static routes take the uplink by the destination modulo 8, so both ways between these two share
/// one with what goes to rank 0.
const PAIR: [usize; 2] = [8, 16];
const PAIR_BYTES: usize = 32 << 10;
/// On a dragonfly of 9 groups of 8 nodes, each group sends to the next.
const SHIFT_RANKS: usize = 72;
const SHIFT: usize = 8;
const ALLTOALL_RANKS: usize = 32;
const BLOCKS: [usize; 3] = [1 << 10, 16 << 10, 64 << 10];

pub fn congestion(cluster: &mut Cluster) -> Rows {
    let chosen = cluster.settings;
    let mut rows = Vec::new();
    for case in CASES {
        rows.extend(case(cluster)?);
        cluster.settings = chosen;
    }
    Ok(rows)
}

fn permutations(cluster: &mut Cluster) -> Rows {
    exchanges(cluster, "permutation", PERMUTATION_RANKS, &PERMUTATIONS)
}

fn shift(cluster: &mut Cluster) -> Rows {
    exchanges(cluster, "shift", SHIFT_RANKS, &[SHIFT])
}

/// A variant is a permutation's seed, or a shift's distance.
fn exchanges(cluster: &mut Cluster, pattern: &str, ranks: usize, variants: &[usize]) -> Rows {
    let points = run(cluster, ranks, pattern, variants)?;
    let row = |(variant, [slowest, mean]): (&usize, [f64; 2])| {
        json!({
            "traffic": format!("{pattern} {variant}"),
            "ranks": ranks,
            "bytes": BYTES,
            "time_ns": rounded(8.0 * BYTES as f64 / slowest, 1),
            "gbit_s": rounded(slowest, 2),
            "mean_gbit_s": rounded(mean, 2),
        })
    };
    Ok(variants.iter().zip(points).map(row).collect())
}

fn incast(cluster: &mut Cluster) -> Rows {
    let [alone, beside, first_end, last_end, received] =
        run(cluster, INCAST_RANKS, "incast", &[PAIR_BYTES, PAIR[0], PAIR[1]])?[0];
    let row = |traffic: &str, bytes: usize, messages: usize, ns: f64| {
        json!({
            "traffic": traffic,
            "ranks": INCAST_RANKS,
            "bytes": bytes,
            "time_ns": rounded(ns, 1),
            "gbit_s": rounded((8 * bytes * messages) as f64 / ns, 2),
        })
    };
    let mut pair = row("pair beside incast", PAIR_BYTES, 1, beside);
    pair["ratio_to_alone"] = rounded(beside / alone, 3).into();
    let mut incast = row("incast", BYTES, INCAST_RANKS - 1 - PAIR.len(), received);
    incast["ratio_of_last_to_first"] = rounded(last_end / first_end, 3).into();
    Ok(vec![row("pair alone", PAIR_BYTES, 1, alone), pair, incast])
}

fn alltoalls(cluster: &mut Cluster) -> Rows {
    cluster.settings.mpi.alltoall = Alltoall::PostAll;
    let row = |(bytes, ns, gbit_s)| {
        json!({
            "traffic": "all-to-all",
            "ranks": ALLTOALL_RANKS,
            "bytes": bytes,
            "time_ns": rounded(ns, 1),
            "gbit_s": rounded(gbit_s, 2),
        })
    };
    Ok(time_blocks(cluster, ALLTOALL_RANKS, &BLOCKS)?.into_iter().map(row).collect())
}

fn run<const N: usize>(
    cluster: &mut Cluster,
    ranks: usize,
    pattern: &str,
    numbers: &[usize],
) -> Result<Vec<[f64; N]>, Failure> {
    let numbers = [BYTES].iter().chain(numbers).map(usize::to_string);
    Ok(measure_on(cluster, ranks, "congestion", [pattern.into()].into_iter().chain(numbers))?.0)
}
