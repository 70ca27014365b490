//! Works out from a link's pins how much credit its sending end has spent and not had back.

use matchwire_fabric::Transfer;
use matchwire_spec::{CREDIT_LOT, LINK_CREDITS, MAX_BUFFERS, VirtualChannel};

/// Of each buffer's count in `Sideband::credits`.
const LOT_BITS: usize = 5;

#[derive(Default)]
pub struct CreditWatch {
    /// The channels of the open frame's beats. Only its trailer tells which of them are replays.
    frame: Vec<u8>,
    next_sequence: u8,
    spent: [usize; MAX_BUFFERS],
    credits: u64,
}

impl CreditWatch {
    /// This and the next give the beats that are held, if those may have changed.
    pub fn sent(&mut self, &Transfer { channel, sideband, .. }: &Transfer) -> Option<u64> {
        self.frame.extend((!sideband.empty).then_some(channel));
        (sideband.closing && !sideband.empty).then_some(())?;
        let ahead = sideband.sequence.wrapping_add(1).wrapping_sub(self.next_sequence);
        let fresh = ahead.cast_signed().max(0).cast_unsigned();
        self.next_sequence = self.next_sequence.wrapping_add(fresh);
        let channels = self.frame.drain(..).rev().take(fresh.into());
        channels.for_each(|channel| self.spent[usize::from(channel)] += 1);
        Some(self.held())
    }

    /// A trailer repeats the whole count, so the next one makes good a corrupted one.
    pub fn received(&mut self, transfer: &Transfer) -> Option<u64> {
        let of_lanes = u64::from(transfer.more_credits) << (LOT_BITS * VirtualChannel::ALL.len());
        let credits = of_lanes | u64::from(transfer.sideband.credits);
        (transfer.sideband.closing && credits != self.credits).then(|| {
            self.credits = credits;
            self.held()
        })
    }

    /// In beats, of whole lots: the rest of a lot never comes back to an idle link.
    fn held(&self) -> u64 {
        let held = |(channel, spent): (usize, &usize)| {
            let returned = self.credits as usize >> (LOT_BITS * channel);
            let lots = (spent / CREDIT_LOT).wrapping_sub(returned) % (1 << LOT_BITS);
            // More can only be credit for a frame that is still open.
            if lots * CREDIT_LOT > LINK_CREDITS { 0 } else { (lots * CREDIT_LOT) as u64 }
        };
        self.spent.iter().enumerate().map(held).sum()
    }
}
