//! A switch's part in aggregation trees.

use crate::Packet;
use matchwire_spec::arithmetic::combine;
use matchwire_spec::{CollectiveHeader, PacketKind, Ports, Preset, TreeEntry, ports_in};
use std::collections::VecDeque;

struct Tree {
    entry: TreeEntry,
    /// By port.
    held: Vec<VecDeque<(CollectiveHeader, Vec<u8>)>>,
}

/// The trees of one switch, with room for any number of contributions.
pub struct Aggregator {
    trees: Vec<Tree>,
    /// What it has combined and not yet sent, each with the ports that it is for.
    outcomes: VecDeque<(Ports, Packet)>,
}

impl Aggregator {
    pub fn new(preset: Preset) -> Self {
        let free =
            |_| Tree { entry: TreeEntry::default(), held: vec![VecDeque::new(); preset.radix()] };
        let trees = (0..preset.trees()).map(free).collect();
        Self { trees, outcomes: VecDeque::new() }
    }

    /// Says whether the store took effect.
    pub fn store(&mut self, entry: TreeEntry) -> bool {
        let tree = self.trees.get_mut(usize::from(entry.tree));
        let Some(tree) =
            tree.filter(|tree| entry.all_children() == 0 || tree.entry.all_children() == 0)
        else {
            return false;
        };
        tree.entry = entry;
        self.outcomes.extend(std::iter::from_fn(|| tree.gather()));
        true
    }

    pub fn contribute(&mut self, port: usize, packet: Packet) {
        let header = CollectiveHeader::decode(packet.header).unwrap_or_default();
        if let Some(tree) = self.trees.get_mut(usize::from(header.tree)) {
            tree.held[port].push_back((header, packet.payload));
            self.outcomes.extend(tree.gather());
        }
    }

    /// The ports to which a result from above goes on.
    pub fn children(&self, result: &Packet) -> Ports {
        let tree = CollectiveHeader::decode(result.header).unwrap_or_default().tree;
        self.trees.get(usize::from(tree)).map_or(0, |tree| tree.entry.all_children())
    }

    /// The oldest outcome and its ports, if those are all `open`.
    pub fn depart(&mut self, open: Ports) -> Option<(Ports, Packet)> {
        self.outcomes.pop_front_if(|(to, _)| *to & !open == 0)
    }
}

impl Tree {
    /// Combines the oldest contribution of each child, if all have one and they agree.
    fn gather(&mut self) -> Option<(Ports, Packet)> {
        let (children, TreeEntry { is_root, tree, .. }) = (self.entry.all_children(), self.entry);
        let (kind, to) = match self.entry.parent_port() {
            None => (PacketKind::Result, children),
            Some(parent) => (PacketKind::Contribution, 1 << parent),
        };
        let outcome_of = |port: usize| {
            let &(CollectiveHeader { last, bytes, operation, element, .. }, _) =
                self.held[port].front()?;
            let blank = CollectiveHeader { kind, tree, ..CollectiveHeader::default() };
            Some(CollectiveHeader { last, bytes, operation, element, ..blank })
        };
        let header = outcome_of(ports_in(children).next()?)?;
        if !ports_in(children).all(|port| outcome_of(port) == Some(header)) {
            return None;
        }
        let all_abstain = ports_in(children).all(|port| self.held[port][0].1.is_empty());
        if is_root && all_abstain && header.bytes > 0 {
            return None;
        }

        let mut payloads = vec![Vec::new(); self.held.len()];
        for port in ports_in(children) {
            payloads[port] = self.held[port].pop_front()?.1;
        }
        Some((to, Packet { header: header.encode(), payload: in_pairs(header, &mut payloads) }))
    }
}

/// Combines them as a balanced tree, in which an empty side passes the other on.
fn in_pairs(header: CollectiveHeader, payloads: &mut [Vec<u8>]) -> Vec<u8> {
    if let [payload] = payloads {
        return std::mem::take(payload);
    }
    let (low, high) = payloads.split_at_mut(payloads.len() / 2);
    let (mut low, high) = (in_pairs(header, low), in_pairs(header, high));
    combine(header.operation, header.element, &mut low, &high);
    if low.is_empty() { high } else { low }
}

#[cfg(test)]
mod tests {
    use super::*;
    use matchwire_spec::Element;

    #[test]
    fn a_sum_waits_for_every_child_and_groups_by_port() {
        let (kind, element) = (PacketKind::Contribution, Element::F64);
        let header = CollectiveHeader { kind, bytes: 8, element, ..Default::default() }.encode();
        let mut aggregator = Aggregator::new(matchwire_presets::ecp5());
        assert!(aggregator.store(TreeEntry { children: 0b1110, parent: 5, ..Default::default() }));
        for (port, value) in [(2, 1e16_f64), (1, 1.0), (3, -1e16)] {
            assert_eq!(aggregator.depart(!0), None);
            aggregator.contribute(port, Packet { header, payload: value.to_le_bytes().into() });
        }
        assert_eq!(aggregator.depart(!(1 << 5)), None);
        let sum = Packet { header, payload: 1.0_f64.to_le_bytes().into() };
        assert_eq!(aggregator.depart(!0), Some((1 << 5, sum)));
    }
}
