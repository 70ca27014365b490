//! Cabling, routes and spanning trees, in clusters of many shapes.

use matchwire_spec::{End, OWN_PORT, ROUTE_ROWS, Topology, Unbuildable};
use std::collections::{BTreeSet, HashSet};

fn clusters() -> impl Iterator<Item = Topology> {
    [(4, 1), (4, 3), (5, 1), (6, 2), (7, 2), (8, 3), (16, 1), (16, 2)].into_iter().flat_map(
        |(radix, oversubscription)| {
            let sizes = (1..=40).chain([64, 128, 129, 200]);
            sizes.filter_map(move |nodes| Topology::new(nodes, radix, oversubscription).ok())
        },
    )
}

/// The ends by which a packet leaves switches, and where it stops.
fn path(topology: Topology, from: usize, address: usize) -> (Vec<End>, Option<usize>) {
    let mut ends = vec![End::Card(from)];
    loop {
        match topology.peer(*ends.last().unwrap()).expect("a route leads to a link") {
            End::Card(node) => return (ends, Some(node)),
            End::Port { switch, .. } => match topology.route(switch, address) {
                None => return (ends, None),
                Some(OWN_PORT) => return (ends, Some(topology.address(switch))),
                Some(port) => ends.push(End::Port { switch, port }),
            },
        }
        assert!(ends.len() <= 2 * topology.levels());
    }
}

fn climbs(topology: Topology, end: End) -> bool {
    let height = |end| match end {
        End::Card(_) => 0,
        End::Port { switch, .. } => 1 + topology.level(switch),
    };
    height(end) < height(topology.peer(end).unwrap())
}

#[test]
fn sizes_follow_from_radix_and_oversubscription() {
    let size =
        |nodes, radix, over| Topology::new(nodes, radix, over).map(|t| (t.levels(), t.switches()));
    assert_eq!(size(16, 16, 1), Ok((1, 1)));
    assert_eq!(size(17, 16, 1), Ok((2, 3 + 8)));
    assert_eq!(size(128, 16, 1), Ok((2, 16 + 8)));
    assert_eq!(size(192, 16, 3), Ok((2, 16 + 4)));
    assert_eq!(size(129, 16, 1), Ok((3, 17 + 24 + 64)));
    assert_eq!(size(1024, 16, 1), Ok((3, 128 + 128 + 64)));
    assert_eq!(size(1025, 16, 1), Err(Unbuildable::Nodes { most: 1024 }));
    assert_eq!(size(17, 4, 1), Err(Unbuildable::Nodes { most: 16 }));
    assert_eq!(size(2, 4, 4), Err(Unbuildable::Oversubscription));
    assert_eq!(size(2, 17, 1), Err(Unbuildable::Radix));
}

#[test]
fn every_cluster_that_the_cards_allow_fits_the_routing_table() {
    for radix in Topology::RADICES {
        for oversubscription in 1..radix {
            let sizes = 1..=matchwire_spec::MAX_NODES;
            for topology in sizes.filter_map(|n| Topology::new(n, radix, oversubscription).ok()) {
                assert!(topology.address(topology.switches()) <= ROUTE_ROWS);
            }
        }
    }
}

#[test]
fn every_link_has_two_ends_with_names_of_their_own() {
    for topology in clusters() {
        let mut names = HashSet::new();
        for end in topology.ends() {
            assert_eq!(topology.peer(topology.peer(end).unwrap()), Some(end));
            assert!(names.insert(topology.name(end)));
        }
    }
}

#[test]
fn every_route_arrives_and_never_climbs_after_descending() {
    for topology in clusters() {
        for from in 0..topology.nodes() {
            for to in 0..topology.nodes() {
                let (ends, stop) = path(topology, from, to);
                assert_eq!(stop, Some(to));
                assert!(ends.is_sorted_by_key(|&end| !climbs(topology, end)));
            }
        }
    }
}

#[test]
fn a_shift_on_a_full_tree_uses_no_link_twice() {
    for (nodes, radix) in [(16, 4), (64, 16), (128, 16), (128, 8)] {
        let topology = Topology::new(nodes, radix, 1).unwrap();
        for shift in 0..nodes {
            let mut used = HashSet::new();
            let mut ends = (0..nodes).flat_map(|n| path(topology, n, (n + shift) % nodes).0);
            assert!(ends.all(|end| used.insert(end)), "{topology:?} shifted by {shift}");
        }
    }
}

#[test]
fn a_spanning_tree_joins_just_its_members_and_each_can_reach_the_switches_above_it() {
    for topology in clusters() {
        for (stride, choice) in [(1, 0), (3, 1), (7, 13), (50, 77)] {
            let members: BTreeSet<_> = (0..topology.nodes()).rev().step_by(stride).collect();
            let tree = topology.spanning_tree(members.iter().copied(), choice);
            assert!(
                tree[0].parent.is_none() && (tree.len() == 1 || tree[0].children.count_ones() > 1)
            );
            let mut open = vec![(tree[0], vec![])];
            let mut found = BTreeSet::new();
            while let Some((branch, mut above)) = open.pop() {
                above.push(topology.address(branch.switch));
                for port in (0..16).filter(|port| branch.children >> port & 1 == 1) {
                    match topology.peer(End::Port { switch: branch.switch, port }).unwrap() {
                        End::Card(node) => {
                            assert!(above.iter().all(|&to| path(topology, node, to).1 == Some(to)));
                            assert!(found.insert(node));
                        }
                        End::Port { switch, port } => {
                            let child = tree.iter().find(|child| child.switch == switch).unwrap();
                            assert_eq!(child.parent, Some(port));
                            open.push((*child, above.clone()));
                        }
                    }
                }
            }
            assert_eq!(found, members);
        }
    }
}
