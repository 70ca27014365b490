//! Keeps the card from ever waiting for this host or a peer's: what is sent has room at the far end,
//! and what is asked of the card has room in our own queue.

use super::{Endpoint, Notice, send_command};
use crate::completion_queue::{CompletionQueue, MOST_SLOTS};
use crate::windows::Windows;
use crate::{Bus, Cookie, Destination, Error};
use matchwire_spec::describe::Words;
use matchwire_spec::{CommandHead, MAX_TREES, NetAddress, Opcode, SendCommand};

/// Completions that may yet come of this process's own commands, however long it stays away.
#[derive(Default)]
pub(super) struct Awaited {
    requests: u32,
    /// By counter, what the steps of its last schedule may give.
    schedules: [u32; MAX_TREES],
}

impl Awaited {
    pub fn expect(&mut self) {
        self.requests += 1;
    }

    pub fn has_no_request(&self) -> bool {
        self.requests == 0
    }

    pub fn came(&mut self) {
        self.requests = self.requests.saturating_sub(1);
    }

    /// A step's receive may be spilled or parked, and so may the RTS that it waits for.
    pub fn expect_schedule(&mut self, counter: u8, steps: usize) {
        self.schedules[usize::from(counter)] = 2 * steps as u32;
    }
}

impl<B: Bus> Endpoint<B> {
    /// Spends credit for an eager payload, and says whether there was enough.
    pub(super) fn pay(&mut self, peer: NetAddress, length: u32) -> Result<bool, Error> {
        while !self.credits.spend(peer, length) {
            // A refund may be among the completions that have come.
            if !self.poll_completion()? {
                self.sends_without_credit += 1;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// An eager payload needs its sender's share of the buffer no longer.
    pub(super) fn give_credit(&mut self, peer: NetAddress, length: u32) {
        if let Some(bytes) = self.credits.finish(peer, length) {
            self.deferred.push_back(notice(peer, Notice::Refund, Cookie(0), bytes));
        }
    }

    /// Has `send` issue one message if the peer's window has room. Otherwise `command` is held until
    /// it has. Says whether it was sent.
    pub(super) fn send_or_hold(
        &mut self,
        peer: NetAddress,
        command: Words,
        send: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let Some(must_ask) = self.enter_window(peer)? else {
            self.sends_held += 1;
            self.windows.iter_mut().for_each(|windows| windows.hold(peer, command));
            return Ok(false);
        };
        send(self)?;
        if must_ask {
            self.deferred.push_back(notice(peer, Notice::Ask, Cookie(0), 0));
        }
        // A process that only sends would otherwise never answer.
        self.issue_unless_batching().map(|()| true)
    }

    fn enter_window(&mut self, peer: NetAddress) -> Result<Option<bool>, Error> {
        let mut left = None;
        loop {
            let Some(windows) = &mut self.windows else { return Ok(Some(false)) };
            if let Some(must_ask) = windows.enter(peer) {
                return Ok(Some(must_ask));
            }
            let patience = left.unwrap_or(windows.time_to_answer());
            let has_waited = patience.is_zero() || windows.holds_any_for(peer);
            let may_release = windows.any_reopened();
            self.issue_deferred()?;
            if self.poll_completion()? {
                continue;
            } else if may_release {
                // The peer is back, and what was held goes first.
                self.await_line()?;
            } else if has_waited {
                return Ok(None);
            } else {
                left = Some(self.await_any(None, Some(patience))?.unwrap_or_default());
            }
        }
    }

    /// Defers the next command that was held and may go now. Says whether there was one.
    pub(super) fn release_held(&mut self) -> bool {
        let released = self.windows.as_mut().and_then(Windows::release);
        let Some((command, peer, must_ask)) = released else { return false };
        self.deferred.push_back(command);
        self.deferred.extend(must_ask.then(|| notice(peer, Notice::Ask, Cookie(0), 0)));
        true
    }

    pub(super) fn count_awaited(&mut self, record: Words) {
        use Opcode::*;
        let opcode = CommandHead::decode(record).map(|head| head.opcode);
        if matches!(opcode, Some(Send | Rts | ReduceInline | Reduce | Combine | Start | Accumulate))
        {
            self.awaited.expect();
        }
    }

    /// Moves to a larger completion queue, if this one might not hold all that can come; or to a
    /// fresh one, so that little of a large queue is ever touched.
    #[inline]
    pub(super) fn make_room(&mut self) -> Result<(), Error> {
        let Some(guarantees) = self.grant.setup.guarantees else { return Ok(()) };
        let Awaited { requests, schedules } = &self.awaited;
        let own = requests + schedules.iter().sum::<u32>() + self.rendezvous.len() as u32;
        let (needed, slots) = (guarantees.reserved_slots + own, self.completion_queue.slots());
        match needed {
            _ if needed <= slots && self.completion_queue.is_worn(&mut self.bus) => {
                self.move_completions(slots)
            }
            _ if needed <= slots => Ok(()),
            0..=MOST_SLOTS => self.move_completions(needed.next_power_of_two()),
            _ if self.grant.setup.is_shared() => Err(Error::TooManyRequests(own)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn move_completions(&mut self, slots: u32) -> Result<(), Error> {
        self.await_line()?;
        let new = CompletionQueue::begin_move(&mut self.bus, slots)?;
        let nothing = notice(self.grant.setup.address(), Notice::Refund, Cookie(0), 0);
        self.store_command(self.paths.for_record(), nothing, &[])?;
        self.completion_queue.take_over(&mut self.bus, new)?;
        while self.completion_queue.has_leftovers() {
            self.poll_completion()?;
        }
        Ok(())
    }
}

/// A `Credit` command, by which one driver tells another something.
pub(super) fn notice(peer: NetAddress, what: Notice, cookie: Cookie, length: u32) -> Words {
    let to = Destination { peer, context: 0, source: what as u16, tag: cookie.0 };
    SendCommand { length, ..send_command(Opcode::Credit, to, cookie) }.encode()
}
