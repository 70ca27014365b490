//! The queues' statistics: the card's counters, and the driver's of what the card never sees.

use super::Endpoint;
use super::host_queues::HostQueues;
use crate::{Bus, Error, Wanted};
use matchwire_spec::{MatchTrace, Register, Role};

#[derive(Default)]
pub(super) struct Tally {
    /// Messages by whether they were expected, and then by whether they were long.
    messages: [[u64; 2]; 2],
    /// Receives that went to the card are counted there.
    receives: u64,
    /// Of those messages, the ones that wait.
    unexpected: u64,
    /// Of the driver's posted and unexpected queue.
    peaks: [u64; 2],
}

impl Tally {
    pub fn count(&mut self, &MatchTrace { role, hit, length, .. }: &MatchTrace, short_limit: u32) {
        if role == Role::Message {
            self.messages[usize::from(hit)][usize::from(length > short_limit)] += 1;
            self.unexpected += u64::from(!hit);
        } else if role == Role::Receive || role == Role::Claim && hit {
            self.receives += 1;
            self.unexpected -= u64::from(hit);
        }
    }

    pub fn note_lengths(&mut self, queues: &HostQueues) {
        for (peak, queue) in self.peaks.iter_mut().zip([&queues.posted, &queues.unexpected]) {
            *peak = (*peak).max(queue.len() as u64);
        }
    }
}

impl<B: Bus> Endpoint<B> {
    /// One of the card's counters, as if it had seen the neighbours' messages too. A peak is the
    /// largest of the card's, the driver's, and their sum whenever it was read.
    pub fn statistic(&mut self, register: Register) -> Result<u64, Error> {
        while self.poll_completion()? {}
        let anything = Wanted { context: 0, source: None, tag: None };
        let on_card = match self.matches_on_host() {
            true => 0,
            false => self.catch_up_with_card(anything).map(|()| self.read_register(register))?,
        };
        let queue = [Register::PostedPeak, Register::UnexpectedPeak]
            .iter()
            .position(|&peak| peak == register);
        if let Some(queue) = queue.filter(|_| self.neighbours.is_some()) {
            let length =
                self.statistic([Register::PostedLength, Register::UnexpectedLength][queue])?;
            self.tally.peaks[queue] = self.tally.peaks[queue].max(length);
        }
        let Tally { messages: [unexpected, expected], receives, unexpected: waiting, peaks } =
            self.tally;
        let HostQueues { posted, also_on_card, .. } = &self.queues;
        Ok(match register {
            Register::PostedLength => on_card + (posted.len() - also_on_card.len()) as u64,
            Register::UnexpectedLength => on_card + waiting,
            Register::PostedPeak => on_card.max(peaks[0]),
            Register::UnexpectedPeak => on_card.max(peaks[1]),
            Register::Receives => on_card + receives,
            Register::ExpectedShort => on_card + expected[0],
            Register::ExpectedLong => on_card + expected[1],
            Register::UnexpectedShort => on_card + unexpected[0],
            Register::UnexpectedLong => on_card + unexpected[1],
            _ => on_card,
        })
    }
}
