//! The card's DMA reads, and its limit on those in flight.

use super::Card;
use super::schedules::PAGE_TAG;
use crate::endpoints::UPDATE_TAG;
use crate::sender::Sender;
use matchwire_fabric::ToHost;
use matchwire_spec::Fault;

const SENDERS: usize = 5;

#[derive(Default)]
pub struct Reads {
    /// In bursts.
    in_flight: usize,
    /// The sender that is asked first. They take turns only while the limit holds them back.
    first: usize,
    is_held_back: bool,
}

impl Card {
    /// The next DMA read, if there is room for one.
    pub fn next_read(&mut self) -> Option<ToHost> {
        let (in_flight, limit) = (self.reads.in_flight, self.preset.reads_in_flight());
        if in_flight < limit
            && let Some(read) = self.next_page_read().or_else(|| self.endpoints.next_read())
        {
            self.reads.in_flight += 1;
            return Some(read);
        }
        let mut turns = (self.reads.first..self.reads.first + SENDERS).map(|turn| turn % SENDERS);
        let (sender, bursts) = turns.find_map(|n| Some((n, self.senders()[n].next_bursts()?)))?;
        if in_flight > 0 && in_flight + bursts > limit {
            (self.reads.first, self.reads.is_held_back) = (sender, true);
            return None;
        }
        let first = if self.reads.is_held_back { sender + 1 } else { 0 };
        self.reads = Reads { in_flight: in_flight + bursts, first, is_held_back: false };
        let read = self.senders()[sender].next_read();
        self.take_turns();
        read
    }

    /// Takes the fields of a `ToCard::Completion`.
    pub(super) fn take_answer(&mut self, tag: u8, data: Vec<u8>, last: bool, failed: bool) {
        let sender = self.senders().into_iter().position(|sender| sender.has_tag(tag));
        let read = match tag {
            PAGE_TAG => self.schedules.take_page(&data, last).map(|owner| (owner, 1)),
            UPDATE_TAG => self.endpoints.finish_update(&data).map(|(owner, (header, payload))| {
                self.reply(owner, (header, payload, None));
                (owner, 1)
            }),
            _ => sender.and_then(|n| self.senders()[n].complete(tag, data, last, failed)),
        };
        self.drop_wrong_guess();
        let Some((owner, bursts)) = read else { return };
        if last {
            self.reads.in_flight -= bursts;
        }
        if failed {
            self.fault(owner, Fault::BusError);
        }
    }

    fn senders(&mut self) -> [&mut Sender; SENDERS] {
        [
            &mut self.commanded,
            &mut self.responder,
            &mut self.requested,
            &mut self.accumulators.reader,
            &mut self.handlers_reader,
        ]
    }
}
