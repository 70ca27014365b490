//! A dragonfly, after Kim, Dally, Scott and Abts, "Technology-Driven, Highly-Scalable Dragonfly
//! Topology".
//!
//! *Local* links join every two switches of a group, and *global* links every two groups. A
//! switch's low ports have cards, the next are local, and the rest global.

use super::{End, Links, Ports, Topology, Unbuildable, Ways};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dragonfly {
    places: usize,
    switch_places: usize,
    switch_globals: usize,
}

impl Dragonfly {
    /// The smallest balanced one that holds so many cards. A switch with h global links has
    /// `oversubscription` times h cards, a group has 2h switches, and there are up to 2h² + 1 groups.
    pub fn new(places: usize, radix: usize, oversubscription: usize) -> Result<Self, Unbuildable> {
        let sizes = (1..).map(|switch_globals| Self {
            places,
            switch_places: oversubscription * switch_globals,
            switch_globals,
        });
        let mut sizes = sizes.take_while(|size| size.radix() <= radix);
        let largest = sizes.clone().last().filter(|_| oversubscription > 0);
        let most = largest.ok_or(Unbuildable::Oversubscription)?.most_places();
        sizes
            .find(|size| (1..=size.most_places()).contains(&places))
            .ok_or(Unbuildable::Places { most })
    }

    fn group_switches(&self) -> usize {
        2 * self.switch_globals
    }

    fn group_globals(&self) -> usize {
        self.group_switches() * self.switch_globals
    }

    fn most_places(&self) -> usize {
        (self.group_globals() + 1) * self.group_switches() * self.switch_places
    }

    fn groups(&self) -> usize {
        self.places.div_ceil(self.group_switches() * self.switch_places)
    }

    fn group_of(&self, switch: usize) -> usize {
        switch / self.group_switches()
    }

    fn members(&self, group: usize) -> Range<usize> {
        group * self.group_switches()..(group + 1) * self.group_switches()
    }

    fn locals(&self) -> Range<usize> {
        self.switch_places..self.switch_places + self.group_switches() - 1
    }

    fn globals(&self) -> Range<usize> {
        self.locals().end..self.locals().end + self.switch_globals
    }

    /// A switch's local ports lead to the next switches of its group, round and round.
    fn local_peer(&self, switch: usize, port: usize) -> (usize, usize) {
        let (size, ahead) = (self.group_switches(), port - self.locals().start + 1);
        (switch / size * size + (switch + ahead) % size, self.locals().end - ahead)
    }

    /// A group's global ports lead to the next groups in the same way, as many whole times as they can.
    fn global_peer(&self, switch: usize, port: usize) -> Option<(usize, usize)> {
        let (others, each) = (self.groups() - 1, self.switch_globals);
        let near = switch % self.group_switches() * each + port - self.globals().start;
        let (round, ahead) = (near.checked_div(others)?, near % others + 1);
        let (group, far) =
            ((self.group_of(switch) + ahead) % self.groups(), (round + 1) * others - ahead);
        let end = (self.members(group).start + far / each, self.globals().start + far % each);
        ((round + 1) * others <= self.group_globals()).then_some(end)
    }

    /// The first switch of a group whose local links are all up. Packets pass it where another
    /// local link is down, and no other switch, so two local hops in one lane close no cycle.
    fn hub(&self, links: &Links, group: usize) -> Option<usize> {
        self.members(group)
            .find(|&switch| self.locals().all(|port| links.far(switch, port).is_some()))
    }

    /// The local ports towards any other switch that passes the test.
    fn within_group(&self, links: &Links, from: usize, test: impl Fn(usize) -> bool) -> Ports {
        let group = self.group_of(from);
        match links.leading(from, self.locals(), &test) {
            0 if self.members(group).any(test) => {
                let hub = self.hub(links, group);
                links.leading(from, self.locals(), |far| Some(far) == hub)
            }
            direct => direct,
        }
    }

    /// A switch's global ports into groups that pass the test.
    fn exits(&self, links: &Links, switch: usize, test: impl Fn(usize) -> bool) -> Ports {
        links.leading(switch, self.globals(), |far| test(self.group_of(far)))
    }

    fn are_joined(&self, links: &Links, group: usize, other: usize) -> bool {
        self.members(group).any(|switch| self.exits(links, switch, |far| far == other) != 0)
    }

    /// Of all trees: the hub of the first group that is joined to every other.
    fn root(&self, links: &Links) -> Option<usize> {
        let groups = 0..self.groups();
        let is_central = |&group: &usize| {
            groups.clone().all(|other| other == group || self.are_joined(links, group, other))
        };
        groups.clone().filter(is_central).find_map(|group| self.hub(links, group))
    }
}

impl Topology for Dragonfly {
    fn places(&self) -> usize {
        self.places
    }

    fn switches(&self) -> usize {
        self.groups() * self.group_switches()
    }

    fn radix(&self) -> usize {
        self.globals().end
    }

    fn peer(&self, end: End) -> Option<End> {
        let (switch, port) = match end {
            End::Card(place) => (place / self.switch_places, place % self.switch_places),
            End::Port { switch, port } if port < self.switch_places => {
                let place = switch * self.switch_places + port;
                return (place < self.places).then_some(End::Card(place));
            }
            End::Port { switch, port } if port < self.locals().end => self.local_peer(switch, port),
            End::Port { switch, port } if port < self.radix() => self.global_peer(switch, port)?,
            End::Port { .. } => return None,
        };
        Some(End::Port { switch, port })
    }

    fn switch_name(&self, switch: usize) -> String {
        format!("group{}-switch{}", self.group_of(switch), switch % self.group_switches())
    }

    /// A detour crosses two global links, and a local one in each of three groups.
    fn longest_route(&self) -> usize {
        match self.groups() {
            1 => 3,
            2 => 5,
            _ => 7,
        }
    }

    fn ways(&self, links: &Links, from: usize, to: usize) -> Ways {
        let (home, goal) = (self.group_of(from), self.group_of(to));
        if home == goal {
            return Ways { minimal: self.within_group(links, from, |far| far == to), detours: 0 };
        }
        let is_direct = self.are_joined(links, home, goal);
        let leads_on = |group| self.are_joined(links, group, goal);
        let is_next = |group| if is_direct { group == goal } else { leads_on(group) };
        let minimal = match self.exits(links, from, is_next) {
            0 => self.within_group(links, from, |far| self.exits(links, far, is_next) != 0),
            own => own,
        };
        Ways { minimal, detours: self.exits(links, from, leads_on) & !minimal }
    }

    fn uplinks(&self, links: &Links, switch: usize) -> Ports {
        let root = self.root(links).filter(|&root| root != switch);
        let ports = root.map_or(0, |root| self.ways(links, switch, root).minimal);
        ports & ports.wrapping_neg()
    }

    /// Each global link leads into the next lane, so no packet comes back to a lane that it has left.
    fn lane_step(&self, _: usize, port: usize, _: bool) -> usize {
        self.globals().contains(&port).into()
    }
}
