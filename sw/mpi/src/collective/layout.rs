//! How a communicator's members combine their vectors: in which switches, and on which cards.

use matchwire_spec::{Branch, End, Network, NodeId, ports_in};

/// Some ranks that combine their vectors. The first takes the outcome to the next stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    pub members: Vec<usize>,
    /// Which of the communicator's trees joins them. With none, the first member's card stands in
    /// for a switch.
    pub tree: Option<usize>,
}

/// A switch's part in one of the communicator's trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub branch: Branch,
    pub tree: usize,
    /// The rank that claims and releases it, which lies below the switch.
    pub keeper: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Each comes after those that feed it, so the last gives the result.
    pub stages: Vec<Stage>,
    pub entries: Vec<Entry>,
    /// How many trees it needs. Stages that share no switch share a tree.
    pub trees: usize,
}

/// A stage in switches that the next switch up may still join.
#[derive(Default)]
struct Open {
    members: Vec<usize>,
    /// With their keepers, the topmost last.
    branches: Vec<(Branch, usize)>,
    /// The way up from the first member, with that one child in each switch.
    trunk: Vec<Branch>,
    /// Trees that finished stages below it use.
    trees_below: usize,
}

impl Layout {
    /// `nodes` is by rank and has none twice, and `choice` picks among equal roots. Some tree must join them.
    pub fn new(
        topology: Network,
        nodes: impl Iterator<Item = NodeId> + Clone,
        choice: usize,
        aggregates: impl Fn(usize) -> bool,
    ) -> Self {
        let mut layout = Self::default();
        let mut open: Vec<(End, Open)> = Vec::new();
        for (rank, node) in nodes.clone().enumerate() {
            open.push((End::Card(node.index()), Open { members: vec![rank], ..Open::default() }));
        }
        let tree = topology
            .spanning_tree(nodes.map(NodeId::index), choice)
            .expect("a tree joins all nodes, and so any of them");
        for &branch in tree.iter().rev() {
            let children = ports_in(branch.children).filter_map(|port| {
                let child = topology.peer(End::Port { switch: branch.switch, port })?;
                Some(open.swap_remove(open.iter().position(|(end, _)| *end == child)?).1)
            });
            let children: Vec<_> = children.collect();
            // Passing one child's packets on takes no ALU.
            let joined = if aggregates(branch.switch) || children.len() == 1 {
                join(branch, children)
            } else {
                layout.stand_in(branch, children)
            };
            match branch.parent {
                Some(port) => open.push((End::Port { switch: branch.switch, port }, joined)),
                None => drop(layout.close(joined)),
            }
        }
        layout
    }

    /// Ends each child's stage below the switch, and has the first one's card combine them.
    fn stand_in(&mut self, branch: Branch, children: Vec<Open>) -> Open {
        let mut trunk = children[0].trunk.clone();
        trunk.push(first_child_alone(branch));
        let members: Vec<_> = children.iter().map(|child| child.members[0]).collect();
        let trees_below = children.into_iter().map(|child| self.close(child)).max().unwrap_or(0);
        let leader = members[0];
        self.stages.push(Stage { members, tree: None });
        let branches = trunk.iter().map(|&branch| (branch, leader)).collect();
        Open { members: vec![leader], branches, trunk, trees_below }
    }

    /// Makes a stage of it, unless it has one member. Returns the trees used up to there.
    fn close(&mut self, Open { members, mut branches, trees_below: tree, .. }: Open) -> usize {
        let Some((root, _)) = branches.last_mut().filter(|_| members.len() > 1) else {
            return tree;
        };
        root.parent = None;
        self.entries.extend(branches.into_iter().map(|(branch, keeper)| Entry {
            branch,
            tree,
            keeper,
        }));
        self.stages.push(Stage { members, tree: Some(tree) });
        self.trees = self.trees.max(tree + 1);
        tree + 1
    }
}

fn join(branch: Branch, children: Vec<Open>) -> Open {
    let mut joined = Open { trunk: children[0].trunk.clone(), ..Open::default() };
    for child in children {
        joined.members.extend(child.members);
        joined.branches.extend(child.branches);
        joined.trees_below = joined.trees_below.max(child.trees_below);
    }
    joined.branches.push((branch, joined.members[0]));
    joined.trunk.push(first_child_alone(branch));
    joined
}

fn first_child_alone(branch: Branch) -> Branch {
    Branch { children: 1 << branch.children.trailing_zeros(), ..branch }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    /// Three levels, so that a tree can lie above a stand-in that lies above a tree.
    fn layout(nodes: &[u16], aggregating: u32) -> Layout {
        let topology = Network::packed(matchwire_spec::FatTree::new(16, 4, 1).unwrap(), true);
        Layout::new(topology, nodes.iter().copied().map(NodeId), 0, |switch| {
            aggregating >> switch & 1 == 1
        })
    }

    #[test]
    fn every_rank_counts_once_and_only_capable_switches_combine() {
        let mut most_trees = 0;
        for aggregating in (0..1 << 17).step_by(37) {
            for nodes in [(0..16).rev().collect(), vec![9, 2, 3, 14, 8], vec![4, 5]] {
                let Layout { stages, entries, trees } = layout(&nodes, aggregating);
                let mut weights = vec![1; nodes.len()];
                for Stage { members, .. } in &stages {
                    assert!(members.iter().all(|&rank| weights[rank] > 0));
                    let taken = members.iter().map(|&rank| std::mem::take(&mut weights[rank]));
                    weights[members[0]] = taken.sum();
                }
                assert_eq!(weights[stages.last().unwrap().members[0]], nodes.len());
                let mut claimed = HashSet::new();
                for Entry { branch: Branch { switch, children, .. }, tree, .. } in entries {
                    assert!(children.count_ones() == 1 || aggregating >> switch & 1 == 1);
                    assert!(claimed.insert((switch, tree)) && tree < trees);
                }
                most_trees = most_trees.max(trees);
            }
        }
        assert_eq!(most_trees, 2);
    }

    #[test]
    fn a_card_stands_in_for_each_switch_that_cannot_aggregate() {
        let all: Vec<_> = (0..16).collect();
        let stand_ins = |aggregating| {
            layout(&all, aggregating).stages.iter().filter(|stage| stage.tree.is_none()).count()
        };
        assert_eq!(layout(&all, !0).stages.len(), 1);
        assert_eq!([!0, !1, !0b110, 0].map(stand_ins), [0, 1, 2, 8 + 4 + 1]);
    }
}
