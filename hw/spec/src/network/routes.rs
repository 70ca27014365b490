//! The switches' routing tables.

use super::{End, Network, Ports, Ways, ports_in};
use crate::{PortEntry, PortGroup, Preset, RouteEntry, SwitchRegister};
use std::collections::BTreeSet;

/// One row of a routing table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Route {
    /// For all that must keep its order.
    pub port: usize,
    /// As the registers of these names.
    pub choices: Ports,
    pub detours: Ports,
}

impl Route {
    pub const fn by(port: usize) -> Self {
        Self { port, choices: 0, detours: 0 }
    }
}

impl Network {
    /// A switch's routes, by address. It has none for itself, or for a switch that is not above it.
    pub fn routes(&self, switch: usize) -> Vec<Option<Route>> {
        let mut known = vec![None; self.switches()];
        let to_node = |node| {
            let (leaf, port) = self.leaf(node);
            if leaf == switch {
                return Some(Route::by(port));
            }
            let Ways { minimal, detours } =
                *known[leaf].get_or_insert_with(|| self.ways(switch, leaf));
            let port = self.in_turn(switch, minimal, self.0.places[node])?;
            let has_choice = self.is_adaptive() && (minimal | detours).count_ones() > 1;
            Some(if has_choice {
                Route { port, choices: minimal, detours }
            } else {
                Route::by(port)
            })
        };
        let mut routes: Vec<_> = (0..self.nodes()).map(to_node).collect();
        routes.resize(self.address(self.switches()), None);
        let mut climbs: Vec<_> = self.parents(switch).collect();
        while let Some((first_port, above)) = climbs.pop() {
            routes[self.address(above)] = Some(Route::by(first_port));
            climbs.extend(self.parents(above).map(|(_, higher)| (first_port, higher)));
        }
        routes
    }

    /// The stores that set a switch up: register and value.
    pub fn routing_stores(&self, switch: usize, preset: Preset) -> Vec<(u16, u32)> {
        let mut stores = Vec::new();
        let mut store = |register: SwitchRegister, [value, ..]: [u64; 4]| {
            stores.push((register as u16, value as u32));
        };
        for port in 0..self.radix() {
            let step = self.lane_step(switch, port) as u8;
            let has_lanes = self.has_lanes(End::Port { switch, port });
            store(SwitchRegister::Port, PortEntry { port: port as u8, step, has_lanes }.encode());
        }
        let (own, discard) = (Route::by(preset.radix()), Route::by(preset.radix() + 1));
        let (mut routes, mut last) = (self.routes(switch), Route::default());
        routes[self.address(switch)] = Some(own);
        for (address, route) in routes.iter().enumerate() {
            let route = route.unwrap_or(discard);
            for (register, ports, before) in [
                (SwitchRegister::Choices, route.choices, last.choices),
                (SwitchRegister::Detours, route.detours, last.detours),
            ] {
                let changed =
                    PortGroup::all(ports).zip(PortGroup::all(before)).filter(|(a, b)| a != b);
                changed.for_each(|(group, _)| store(register, group.encode()));
            }
            let entry = RouteEntry { address: address as u16, port: route.port as u8 };
            store(SwitchRegister::Route, entry.encode());
            last = route;
        }
        store(SwitchRegister::Addresses, [routes.len() as u64, 0, 0, 0]);
        stores
    }

    /// A switch that a packet can come to, and a node to which it then has no route.
    pub fn dead_end(&self) -> Option<(usize, usize)> {
        let leaves: BTreeSet<_> = (0..self.nodes()).map(|node| self.leaf(node).0).collect();
        leaves.iter().find_map(|&goal| {
            let (mut seen, mut open) = (leaves.clone(), Vec::from_iter(leaves.iter().copied()));
            while let Some(switch) = open.pop() {
                if switch == goal {
                    continue;
                }
                let Ways { minimal, detours } = self.ways(switch, goal);
                if minimal == 0 {
                    return Some((
                        switch,
                        (0..self.nodes()).find(|&node| self.leaf(node).0 == goal)?,
                    ));
                }
                let next =
                    ports_in(minimal | detours).filter_map(|port| self.0.links.far(switch, port));
                open.extend(next.filter(|&far| seen.insert(far)));
            }
            None
        })
    }

    fn ways(&self, from: usize, to: usize) -> Ways {
        self.0.topology.ways(&self.0.links, from, to)
    }

    /// The uplinks that are up, and the switch that each leads to.
    fn parents(&self, switch: usize) -> impl Iterator<Item = (usize, usize)> {
        let uplinks = ports_in(self.0.topology.uplinks(&self.0.links, switch));
        uplinks.filter_map(move |port| Some((port, self.0.links.far(switch, port)?)))
    }
}
