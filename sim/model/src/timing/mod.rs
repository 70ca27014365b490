//! Cards, links and switch in virtual time, with work per packet and none per cycle.

mod agenda;
mod card;
mod delays;
mod link;
mod switch;

use agenda::{Agenda, Happening, Place};
use card::{Surroundings, TimedCard};
use matchwire_baselines::Baseline;
use matchwire_fabric::{Fabric, Output, Shape, Time, ToCard};
use switch::TimedSwitch;

/// The `model` backend.
pub struct ModelFabric {
    cards: Vec<TimedCard>,
    switch: TimedSwitch,
    agenda: Agenda,
}

impl ModelFabric {
    /// # Panics
    /// If there are more nodes than the switch has ports.
    pub fn new(shape: Shape) -> Self {
        Self {
            cards: (0..shape.nodes).map(|node| TimedCard::new(node, shape)).collect(),
            switch: TimedSwitch::new(shape),
            agenda: Agenda::default(),
        }
    }

    /// Gives every card queues without limit, whose searches take as long as this baseline's.
    pub fn match_as(&mut self, baseline: Baseline) {
        self.cards.iter_mut().for_each(|card| card.match_as(baseline));
    }
}

impl Fabric for ModelFabric {
    fn deliver(&mut self, node: usize, at: Time, transaction: ToCard) {
        let at = self.cards[node].admit(at, &transaction);
        self.agenda.add(at, Place::Card(node), Happening::FromHost(transaction));
    }

    fn next_activity(&self) -> Option<Time> {
        self.agenda.next_time()
    }

    fn run_until(&mut self, limit: Time, outputs: &mut Vec<Output>) {
        while let Some((now, place, happening)) = self.agenda.take_before(limit) {
            let agenda = &mut self.agenda;
            match place {
                Place::Card(node) => {
                    self.cards[node].handle(happening, &mut Surroundings { now, agenda, outputs });
                }
                Place::SwitchPort(port) => self.switch.handle(now, port, happening, agenda),
            }
        }
    }
}
