//! Spanning trees, for aggregation.

use super::{End, Network, Ports, ports_in};
use std::collections::BTreeMap;

/// One switch's part in a spanning tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub switch: usize,
    /// The ports that lead down to members.
    pub children: Ports,
    /// The port that leads to the root, unless this is the root.
    pub parent: Option<usize>,
}

impl Network {
    /// The lowest tree that joins these nodes, each switch before those below it. Where several
    /// roots are equally low, consecutive values of `choice` give different ones. Only links that
    /// are down can leave none.
    pub fn spanning_tree(
        &self,
        members: impl Iterator<Item = usize> + Clone,
        choice: usize,
    ) -> Option<Vec<Branch>> {
        (choice..choice + self.0.topology.roots())
            .find_map(|choice| self.tree(members.clone(), choice))
    }

    fn tree(&self, members: impl Iterator<Item = usize>, choice: usize) -> Option<Vec<Branch>> {
        let mut branches = BTreeMap::new();
        for node in members {
            let mut below = Some(End::Card(node));
            while let Some(End::Port { switch, port }) = below.take().and_then(|end| self.peer(end))
            {
                let branch = branches.entry(switch).or_insert_with(|| {
                    let uplinks = self.0.topology.uplinks(&self.0.links, switch);
                    let parent = self.in_turn(switch, uplinks, choice);
                    let parent = parent.filter(|&port| self.0.links.far(switch, port).is_some());
                    below = parent.map(|port| End::Port { switch, port });
                    Branch { switch, children: 0, parent }
                });
                branch.children |= 1 << port;
            }
        }
        let below = |branch: Branch| {
            let switches = ports_in(branch.children)
                .filter_map(move |port| self.0.links.far(branch.switch, port));
            switches.map(|switch| branches[&switch])
        };
        let mut tops = branches.values().filter(|branch| branch.parent.is_none());
        let mut root = *tops.next().filter(|_| tops.next().is_none())?;
        while let Some(only) = below(root).next().filter(|_| root.children.is_power_of_two()) {
            root = Branch { parent: None, ..only };
        }
        let (mut tree, mut done) = (vec![root], 0);
        while let Some(&branch) = tree.get(done) {
            tree.extend(below(branch));
            done += 1;
        }
        Some(tree)
    }
}
