//! Taking back an RTS. The two drivers talk in `Credit` packets, which follow the RTS and are
//! not matched, and the receiver's takes it out of the unexpected queue.

use super::flow::notice;
use super::{Endpoint, Notice};
use crate::{Bus, Completion, Cookie, Error, Outcome};
use matchwire_spec::{CompletionEntry, NetAddress, Queue};

impl<B: Bus> Endpoint<B> {
    /// Asks a peer to drop the RTS with this cookie. The answer is a completion of its own,
    /// `Cancelled` or `Kept`, and no other RTS may take the cookie until it has come.
    pub fn withdraw(&mut self, peer: NetAddress, cookie: Cookie) -> Result<(), Error> {
        if self.is_neighbour(peer) {
            self.withdraw_from_neighbour(peer, cookie);
            return Ok(());
        }
        let cookie = self.attachments.cookie_to_withdraw(cookie);
        self.awaited.expect();
        self.send_record(peer, notice(peer, Notice::Withdraw, cookie, 0))
    }

    pub(super) fn take_withdrawn(&mut self, answer: &CompletionEntry) {
        let outcome = if answer.length == 1 { Outcome::Cancelled } else { Outcome::Kept };
        self.awaited.came();
        if outcome == Outcome::Cancelled {
            self.awaited.came(); // In place of the RTS's `Sent`.
        }
        self.completions.push_back(Completion { cookie: Cookie(answer.tag), outcome });
    }

    /// Answers every request so far. The card must hold no message.
    pub(super) fn answer_withdrawals(&mut self) {
        while let Some((origin, cookie)) = self.withdrawals.pop() {
            // One that the driver has received is still in the card's queue, until it is retired.
            let is_gone = self.drop_rts(origin, cookie);
            if is_gone {
                self.spilled[Queue::Unexpected as usize].remove_rts(origin, cookie.0);
            }
            self.deferred.push_back(notice(origin, Notice::Withdrawn, cookie, is_gone.into()));
        }
    }

    /// Takes an RTS out of the driver's own queue, and says whether it was there.
    pub(super) fn drop_rts(&mut self, origin: NetAddress, Cookie(cookie): Cookie) -> bool {
        let unexpected = &mut self.queues.unexpected;
        unexpected.find_rts(origin.0, cookie).and_then(|age| unexpected.remove(age)).is_some()
    }
}
