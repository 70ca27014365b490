//! Cards, links and switches in virtual time, with work per packet and none per cycle.

mod agenda;
mod card;
mod crossbar;
mod delays;
mod link;
mod switch;
mod trees;

use agenda::{Agenda, Happening};
use card::{Surroundings, TimedCard};
use link::Link;
use matchwire_baselines::Baseline;
use matchwire_fabric::{Crossing, Fabric, Hop, LinkUse, Output, Shape, Time, ToCard};
use matchwire_spec::End;
use switch::TimedSwitch;

/// The `model` backend.
pub struct ModelFabric {
    cards: Vec<TimedCard>,
    switches: Vec<TimedSwitch>,
    agenda: Agenda,
    shape: Shape,
    hops: Option<Vec<Hop>>,
}

impl ModelFabric {
    pub fn new(shape: Shape) -> Self {
        Self {
            cards: (0..shape.topology.nodes()).map(|node| TimedCard::new(node, shape)).collect(),
            switches: (0..shape.topology.switches()).map(|n| TimedSwitch::new(n, shape)).collect(),
            agenda: Agenda::new(&shape),
            shape,
            hops: None,
        }
    }

    /// Gives every card queues without limit, whose searches take as long as this baseline's.
    pub fn match_as(&mut self, baseline: Baseline) {
        self.cards.iter_mut().for_each(|card| card.match_as(baseline));
    }

    fn all_links(&self) -> impl Iterator<Item = &Link> {
        let ports = self.switches.iter().flat_map(|switch| switch.links());
        let links = self.cards.iter().map(|card| &card.link).chain(ports);
        links.filter(|link| self.shape.partition.owns(&self.shape.topology, link.near))
    }
}

impl Fabric for ModelFabric {
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard) {
        let at = self.cards[node].admit(at, &transaction);
        self.agenda.add(at, End::Card(node), Happening::FromHost(transaction));
    }

    fn next_activity(&self) -> Option<Time> {
        self.agenda.next_time()
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        while let Some((now, end, happening)) = self.agenda.take_before(limit) {
            if let (Some(hops), Happening::Arrival(packet, flight)) = (&mut self.hops, &happening) {
                hops.push(link::hop(&self.shape, end, packet, *flight));
            }
            let agenda = &mut self.agenda;
            match end {
                End::Card(node) => {
                    self.cards[node].handle(happening, &mut Surroundings { now, agenda, outputs });
                }
                End::Port { switch, port } => {
                    self.switches[switch].handle(now, port, happening, agenda);
                }
            }
        }
    }

    fn dead_link(&self) -> Option<(Time, End)> {
        let deaths = self.all_links().filter_map(|link| Some((link.died?, link.near)));
        self.shape.faults.can_strike().then_some(deaths)?.min()
    }

    fn links(&self) -> Vec<(End, LinkUse)> {
        self.all_links().map(|link| (link.near, link.usage)).collect()
    }

    fn lookahead(&self) -> Time {
        self.shape.wire + Time::cycle(self.shape.preset)
    }

    fn take_crossings(&mut self) -> Vec<Crossing> {
        std::mem::take(&mut self.agenda.crossings)
    }

    fn accept_crossing(&mut self, crossing: Crossing) {
        self.agenda.add_crossing(crossing);
    }

    fn log_hops(&mut self) {
        self.hops.get_or_insert_default();
    }

    fn take_hops(&mut self) -> Vec<Hop> {
        self.hops.as_mut().map(std::mem::take).unwrap_or_default()
    }
}
