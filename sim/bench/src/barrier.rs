//! A barrier on the largest clusters, and a projection past them.

use crate::measure::{measure_on, rounded};
use matchwire_job::Cluster;
use matchwire_settings::Collectives;
use matchwire_system::Failure;
use serde_json::{Value, json};

/// In the switches, and on the hosts.
const PLACES: [Collectives; 2] = [Collectives::Network, Collectives::Host];
/// The full trees of one, two and three levels. A fourth would hold 8,192.
const FULL_TREES: [usize; 3] = [16, 128, 1024];
/// The nodes of the MVAPICH2 team's published result for SHARP.
const PROJECTED_RANKS: usize = 7861;

pub fn barrier(cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    let chosen = cluster.settings;
    let links = |ranks| chosen.topology(ranks).map(|topology| topology.longest_route());
    let mut points = Vec::new();
    for ranks in (1..=10).map(|power| 1 << power).filter(|&ranks| links(ranks).is_ok()) {
        cluster.mention(&format!("a barrier on {ranks} ranks"));
        let mut times = [0.0; PLACES.len()];
        for (time, collectives) in times.iter_mut().zip(PLACES) {
            cluster.settings.mpi.collectives = collectives;
            let arguments = ["barrier", "0"].map(String::from);
            *time = measure_on::<2>(cluster, ranks, "collective_times", arguments)?.0[0][0];
        }
        points.push((ranks, "simulated", times));
    }
    if FULL_TREES.map(links) == [Ok(2), Ok(4), Ok(6)] {
        let full: Vec<_> = points.iter().filter(|point| FULL_TREES.contains(&point.0)).collect();
        let times = [0, 1].map(|place| one_level_more([0, 1, 2].map(|tree| full[tree].2[place])));
        points.push((PROJECTED_RANKS, "projected", times));
    } else {
        cluster.mention("no projection: it needs full trees of 16, 128 and 1,024 ranks");
    }
    cluster.settings = chosen;
    let row = |(ranks, basis, [in_switches, on_hosts]): (usize, &str, [f64; 2])| {
        json!({
            "ranks": ranks,
            "basis": basis,
            "switches_ns": rounded(in_switches, 1),
            "hosts_ns": rounded(on_hosts, 1),
            "ratio_of_speed_to_hosts": rounded(on_hosts / in_switches, 3),
        })
    };
    Ok(points.into_iter().map(row).collect())
}

/// Each level adds two hops to a tree's way up and down. The hosts need three more rounds, each two
/// hops longer than those that the last level added. Either way the second difference is constant.
fn one_level_more([one, two, three]: [f64; 3]) -> f64 {
    one + 3.0 * (three - two)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_and_a_parabola_are_continued() {
        assert_eq!([[1.0, 3.0, 5.0], [1.0, 4.0, 9.0]].map(super::one_level_more), [7.0, 16.0]);
    }
}
