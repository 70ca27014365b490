//! Cabling, routes and spanning trees, in networks of many shapes.

use matchwire_spec::{
    Dragonfly, End, FatTree, LANES, MAX_NODES, Network, ROUTE_ROWS, Route, SWITCH_PORTS, Topology,
    Unbuildable, ports_in,
};
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;
use rand::rngs::SmallRng;
use rand::seq::{IteratorRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use std::collections::{BTreeSet, HashSet};

type Kind = fn(usize, usize, usize) -> Option<Box<dyn Topology>>;

/// A new topology is tested by adding it here.
const KINDS: [Kind; 2] = [
    |places, radix, over| Some(Box::new(FatTree::new(places, radix, over).ok()?)),
    |places, radix, over| Some(Box::new(Dragonfly::new(places, radix, over).ok()?)),
];

/// Each shape with all its links, and then with its nodes shuffled and some links down.
fn networks() -> impl Iterator<Item = Network> {
    let (mut networks, mut random) = (Vec::new(), SmallRng::seed_from_u64(1));
    for (radix, over) in [(4, 1), (4, 3), (5, 1), (7, 1), (7, 2), (8, 3), (16, 1), (16, 2), (64, 1)]
    {
        for (kind, nodes) in KINDS.iter().flat_map(|kind| {
            (1..=20).chain([33, 64, 72, 73, 129, 200]).map(move |nodes| (kind, nodes))
        }) {
            for down in [0, 1, 4] {
                let Some(topology) = kind(nodes, radix, over) else { continue };
                let ports = (0..topology.switches())
                    .flat_map(|switch| (0..radix).map(move |port| End::Port { switch, port }));
                let inner =
                    ports.filter(|&end| matches!(topology.peer(end), Some(End::Port { .. })));
                let down = inner.choose_multiple(&mut random, down);
                let mut places = Vec::from_iter(0..nodes);
                if !down.is_empty() {
                    places.shuffle(&mut random);
                }
                networks.push(Network::new(topology, places, &down, random.random_ratio(3, 4)));
            }
        }
    }
    networks.into_iter().filter(|network| network.dead_end().is_none())
}

fn tables(network: Network) -> Vec<Vec<Option<Route>>> {
    (0..network.switches()).map(|switch| network.routes(switch)).collect()
}

/// The ends by which an ordered packet leaves, and the address where it stops.
fn path(
    network: Network,
    tables: &[Vec<Option<Route>>],
    from: usize,
    address: usize,
) -> (Vec<End>, usize) {
    let mut ends = vec![End::Card(from)];
    loop {
        match network.peer(*ends.last().unwrap()).expect("a route leads to a link") {
            End::Card(node) => return (ends, node),
            End::Port { switch, .. } => match tables[switch][address] {
                None => return (ends, network.address(switch)),
                Some(Route { port, .. }) => ends.push(End::Port { switch, port }),
            },
        }
        assert!(ends.len() < 20, "{network:?}");
    }
}

/// The buffer that a link's far end has for one lane.
type Buffer = (End, usize);

/// Which buffer a packet may hold while it waits for which. Panics if some packet does not arrive.
fn waits(network: Network) -> DiGraphMap<Buffer, ()> {
    let (tables, mut waits) = (tables(network), DiGraphMap::new());
    let onward = |(end, lane): Buffer| match network.peer(end).expect("a route leads to a link") {
        End::Card(node) => Err(node),
        End::Port { switch, port } => Ok((switch, port, lane + network.lane_step(switch, port))),
    };
    let buffer = |switch, port, lane| {
        assert!(lane < LANES, "a packet steps past the last lane of {network:?}");
        let end = End::Port { switch, port };
        (end, if network.has_lanes(end) { lane } else { 0 })
    };
    // The flag marks an answer from a switch, which goes on like any ordered packet.
    let mut open = Vec::new();
    for node in 0..network.nodes() {
        let addresses = 0..network.address(network.switches());
        let known = addresses.filter(|&to| tables[network.leaf(node).0][to].is_some());
        open.extend(
            known.map(|to| {
                ((End::Card(node), 0), to, (to >= network.nodes()).then_some(node), false)
            }),
        );
    }
    let mut seen: HashSet<_> = open.iter().copied().collect();
    while let Some((held, to, asker, is_answer)) = open.pop() {
        let (switch, way_in, lane) = match onward(held) {
            Ok(at) => at,
            Err(node) => {
                assert_eq!(node, to);
                continue;
            }
        };
        let next = if to == network.address(switch) {
            vec![(buffer(switch, way_in, lane), asker.unwrap(), None, true)]
        } else {
            let Route { port, choices, detours } = tables[switch][to].expect("a way on");
            let more = choices | if lane == 0 { detours } else { 0 };
            let ports = 1 << port | if is_answer { 0 } else { more };
            Vec::from_iter(
                ports_in(ports).map(|port| (buffer(switch, port, lane), to, asker, is_answer)),
            )
        };
        for step in next {
            waits.add_edge(held, step.0, ());
            open.extend(seen.insert(step).then_some(step));
        }
    }
    waits
}

#[test]
fn sizes_follow_from_radix_and_oversubscription() {
    let tree = |nodes, radix, over| {
        FatTree::new(nodes, radix, over).map(|tree| (tree.longest_route() / 2, tree.switches()))
    };
    assert_eq!(tree(16, 16, 1), Ok((1, 1)));
    assert_eq!(tree(17, 16, 1), Ok((2, 3 + 8)));
    assert_eq!(tree(128, 16, 1), Ok((2, 16 + 8)));
    assert_eq!(tree(192, 16, 3), Ok((2, 16 + 4)));
    assert_eq!(tree(129, 16, 1), Ok((3, 17 + 24 + 64)));
    assert_eq!(tree(1024, 16, 1), Ok((3, 128 + 128 + 64)));
    assert_eq!(tree(1024, 64, 1), Ok((2, 32 + 32)));
    assert_eq!(tree(1025, 16, 1), Err(Unbuildable::Places { most: 1024 }));
    assert_eq!(tree(17, 4, 1), Err(Unbuildable::Places { most: 16 }));
    assert_eq!(tree(2, 4, 4), Err(Unbuildable::Oversubscription));

    let fly =
        |nodes, radix| Dragonfly::new(nodes, radix, 1).map(|fly| (fly.switches(), fly.radix()));
    assert_eq!(fly(72, 16), Ok((9 * 4, 7)));
    assert_eq!(fly(73, 16), Ok((5 * 6, 11)));
    assert_eq!(fly(1056, 16), Ok((33 * 8, 15)));
    assert_eq!(fly(73, 7), Err(Unbuildable::Places { most: 72 }));
}

#[test]
fn every_fat_tree_of_the_usual_switch_fits_the_routing_table() {
    for radix in 4..=SWITCH_PORTS {
        for over in 1..radix {
            for tree in (1..=MAX_NODES).filter_map(|nodes| FatTree::new(nodes, radix, over).ok()) {
                assert!(tree.places() + tree.switches() <= ROUTE_ROWS);
            }
        }
    }
}

#[test]
fn every_link_has_two_ends_with_names_of_their_own() {
    for network in networks() {
        let mut names = HashSet::new();
        for end in network.ends() {
            assert_eq!(network.peer(network.peer(end).unwrap()), Some(end));
            assert!(names.insert(network.name(end)));
        }
    }
}

/// By Dally and Seitz, "Deadlock-Free Message Routing in Multiprocessor Interconnection Networks".
#[test]
fn every_route_arrives_and_no_waits_form_a_cycle() {
    for network in networks() {
        assert!(toposort(&waits(network), None).is_ok(), "{network:?}");
    }
}

#[test]
fn a_dragonfly_would_wait_in_a_cycle_without_its_lanes() {
    let waits = waits(Network::packed(Dragonfly::new(72, 16, 1).unwrap(), true));
    let links = waits.all_edges().map(|((held, _), (wanted, _), ())| (held, wanted));
    assert!(toposort(&DiGraphMap::<_, ()>::from_edges(links), None).is_err());
}

#[test]
fn any_one_link_may_be_down() {
    for (kind, nodes, radix) in [(0, 64, 16), (0, 16, 4), (1, 72, 16), (1, 16, 16)] {
        let topology = || KINDS[kind](nodes, radix, 1).unwrap();
        let whole = Network::new(topology(), Vec::from_iter(0..nodes), &[], true);
        let is_inner = |&end: &End| {
            matches!((end, whole.peer(end)), (End::Port { .. }, Some(End::Port { .. })))
        };
        for down in whole.ends().filter(is_inner) {
            let network = Network::new(topology(), Vec::from_iter(0..nodes), &[down], true);
            assert_eq!(network.dead_end(), None, "{network:?}");
            assert!(network.spanning_tree(0..nodes, 0).is_some(), "{network:?}");
            assert!(toposort(&waits(network), None).is_ok(), "{network:?}");
        }
    }
}

#[test]
fn a_shift_on_a_full_tree_uses_no_link_twice() {
    for (nodes, radix) in [(16, 4), (64, 16), (128, 16), (128, 8)] {
        let network = Network::packed(FatTree::new(nodes, radix, 1).unwrap(), false);
        let tables = tables(network);
        for shift in 0..nodes {
            let mut used = HashSet::new();
            let mut ends =
                (0..nodes).flat_map(|n| path(network, &tables, n, (n + shift) % nodes).0);
            assert!(ends.all(|end| used.insert(end)), "{network:?} shifted by {shift}");
        }
    }
}

#[test]
fn a_spanning_tree_joins_just_its_members_and_each_can_reach_the_switches_above_it() {
    for network in networks() {
        let (tables, mut climbs) = (tables(network), DiGraphMap::new());
        for (stride, choice) in [(1, 0), (3, 1), (7, 13), (50, 77)] {
            let members: BTreeSet<_> = (0..network.nodes()).rev().step_by(stride).collect();
            let Some(tree) = network.spanning_tree(members.iter().copied(), choice) else {
                assert!(!format!("{network:?}").ends_with("{}"), "{network:?} has every link");
                continue;
            };
            assert!(tree[0].parent.is_none());
            assert!(tree.len() == 1 || tree[0].children.count_ones() > 1);
            let mut open = vec![(tree[0], vec![])];
            let mut found = BTreeSet::new();
            while let Some((branch, mut above)) = open.pop() {
                above.push(network.address(branch.switch));
                for port in ports_in(branch.children) {
                    match network.peer(End::Port { switch: branch.switch, port }).unwrap() {
                        End::Card(node) => {
                            assert!(
                                above.iter().all(|&to| path(network, &tables, node, to).1 == to)
                            );
                            assert!(found.insert(node));
                        }
                        End::Port { switch, port } => {
                            let child = tree.iter().find(|child| child.switch == switch).unwrap();
                            assert_eq!(child.parent, Some(port));
                            climbs.add_edge(switch, branch.switch, ());
                            open.push((*child, above.clone()));
                        }
                    }
                }
            }
            assert_eq!(found, members);
        }
        assert!(toposort(&climbs, None).is_ok(), "the trees of {network:?} climb in a circle");
    }
}
