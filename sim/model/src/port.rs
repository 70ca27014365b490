//! One end of a link: frames, credits and replay.

use matchwire_fabric::Transfer;
use matchwire_spec::describe::to_bytes;
use matchwire_spec::{
    CHECKED_BITS, CREDIT_LOT, EXTENSION_DISTANCE, FRAME_BEATS, LINK_CREDITS, MAX_BUFFERS, Preset,
    Sideband, link_crc,
};
use std::collections::VecDeque;

/// Of the credits of all buffers, the bits that a `Sideband` has. An `Extension` has the rest.
const SIDEBAND_CREDIT_BITS: u32 = 20;
/// The most beats that may wait for an acknowledgement: half the sequence numbers.
const WINDOW: usize = 128;

/// Part of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beat {
    /// A narrower beat is followed by zeros.
    pub data: [u8; 64],
    pub last: bool,
    /// The number of the far buffer.
    pub channel: u8,
}

/// It has no timer, so its owner must `poll` it now and then while it is not settled.
pub struct Port {
    beat_bits: usize,
    /// The trailer that this end would send, but for `sequence` and `check`.
    near: Sideband,
    /// The last that came intact.
    far: Sideband,
    /// Their credits, with those of their extensions.
    near_credits: u64,
    far_credits: u64,
    unacknowledged: VecDeque<Beat>,
    /// How many of those have been sent in this epoch.
    sent: usize,
    spent: [u8; MAX_BUFFERS],
    owes_trailer: bool,
    /// `near_credits` when `ask` last flipped, unless they have changed since.
    asked_about: Option<u64>,
    outgoing_frame: Vec<Transfer>,
    incoming_frame: Vec<Transfer>,
    buffers: [VecDeque<Beat>; MAX_BUFFERS],
    freed: [u8; MAX_BUFFERS],
}

impl Port {
    pub fn new(preset: Preset) -> Self {
        Self {
            beat_bits: 8 * preset.beat_bytes(),
            near: Sideband::default(),
            far: Sideband::default(),
            near_credits: 0,
            far_credits: 0,
            unacknowledged: VecDeque::new(),
            sent: 0,
            spent: [0; MAX_BUFFERS],
            owes_trailer: false,
            asked_about: Some(0),
            outgoing_frame: Vec::new(),
            incoming_frame: Vec::new(),
            buffers: Default::default(),
            freed: [0; MAX_BUFFERS],
        }
    }

    /// Panics if the far end has given back credits that were never spent.
    pub fn credits(&self, channel: u8) -> usize {
        let freed = (self.far_credits >> (5 * channel)) as usize * CREDIT_LOT;
        let away = self.spent[usize::from(channel)].wrapping_sub(freed as u8);
        LINK_CREDITS.checked_sub(away.into()).expect("the far end made a credit up")
    }

    pub fn can_send(&self, channel: u8) -> bool {
        self.credits(channel) > 0 && self.unacknowledged.len() < WINDOW
    }

    pub fn send(&mut self, beat: Beat) {
        let spent = &mut self.spent[usize::from(beat.channel)];
        *spent = spent.wrapping_add(1);
        self.unacknowledged.push_back(beat);
    }

    /// Beats that `send` has taken and `next_transfer` has yet to give.
    pub fn unsent(&self) -> usize {
        self.unacknowledged.len() - self.sent
    }

    /// The beats that have been accepted on a channel, and whose credits are still held.
    pub fn buffer(&self, channel: u8) -> &VecDeque<Beat> {
        &self.buffers[usize::from(channel)]
    }

    /// Takes a beat from a buffer, and so gives its credit back.
    pub fn receive(&mut self, channel: u8) -> Option<Beat> {
        let beat = self.buffers[usize::from(channel)].pop_front()?;
        let freed = &mut self.freed[usize::from(channel)];
        *freed = freed.wrapping_add(1);
        let lots = self.freed.map(|beats| u64::from(beats) / CREDIT_LOT as u64);
        self.near_credits = lots.iter().rfold(0, |credits, lots| credits << 5 | lots);
        if self.asked_about.take_if(|credits| *credits != self.near_credits).is_some() {
            self.owes_trailer = true;
        }
        Some(beat)
    }

    /// The far end is known to have all that this one has to tell it.
    pub fn is_settled(&self) -> bool {
        let confirmed = self.asked_about.is_some() && self.near.ask == self.far.echo;
        confirmed && self.unacknowledged.is_empty() && !self.owes_trailer
    }

    pub fn poll(&mut self) {
        (self.near.poll, self.owes_trailer) = (true, true);
    }

    pub fn next_transfer(&mut self) -> Option<Transfer> {
        if self.asked_about.is_none() && self.near.ask == self.far.echo {
            self.asked_about = Some(self.near_credits);
            (self.near.ask, self.owes_trailer) = (!self.near.ask, true);
        }
        let goes_back = self.near.epoch != self.far.retry && self.outgoing_frame.is_empty();
        if goes_back {
            (self.near.epoch, self.sent) = (self.far.retry, 0);
        }
        let beat = self.unacknowledged.get(self.sent);
        if beat.is_none() && !self.owes_trailer {
            return None;
        }
        let (empty, sequence) =
            (beat.is_none(), self.far.acknowledged.wrapping_add(self.sent as u8));
        let Beat { data, last, channel } =
            beat.copied().unwrap_or(Beat { data: [0; 64], last: false, channel: 0 });
        self.sent += usize::from(!empty);
        let mut transfer =
            Transfer { data, last, channel, sideband: Sideband::default(), more_credits: 0 };
        // One beat alone has the best chance on a bad wire.
        if !goes_back && self.unsent() > 0 && self.outgoing_frame.len() + 1 < FRAME_BEATS {
            self.outgoing_frame.push(transfer);
        } else {
            let credits = (self.near_credits % (1 << SIDEBAND_CREDIT_BITS)) as u32;
            transfer.sideband = Sideband { empty, closing: true, sequence, credits, ..self.near };
            transfer.more_credits = (self.near_credits >> SIDEBAND_CREDIT_BITS) as u32;
            self.outgoing_frame.push(transfer);
            transfer.sideband.check = self.crc(&self.outgoing_frame);
            self.outgoing_frame.clear();
            (self.near.poll, self.owes_trailer) = (false, false);
        }
        Some(transfer)
    }

    /// Panics if a beat that is accepted had no credit.
    pub fn accept(&mut self, transfer: Transfer) {
        self.incoming_frame.push(transfer);
        let trailer = transfer.sideband;
        if !trailer.closing {
            return;
        }
        let frame = std::mem::take(&mut self.incoming_frame);
        if trailer.check != self.crc(&frame) {
            return;
        }
        assert!(frame.len() <= FRAME_BEATS, "a frame of {} beats", frame.len());
        let acknowledged = usize::from(trailer.acknowledged.wrapping_sub(self.far.acknowledged));
        self.unacknowledged.drain(..acknowledged);
        self.sent -= acknowledged;
        self.owes_trailer |= !trailer.empty || trailer.poll || trailer.ask != self.far.ask;
        (self.far, self.near.echo) = (trailer, trailer.ask);
        self.far_credits =
            u64::from(transfer.more_credits) << SIDEBAND_CREDIT_BITS | u64::from(trailer.credits);

        if trailer.epoch != self.near.retry {
            return;
        }
        if trailer.sequence != self.near.acknowledged.wrapping_add(frame.len() as u8 - 1) {
            self.near.retry ^= true;
            return;
        }
        for Transfer { data, last, channel, .. } in frame.into_iter().filter(|t| !t.sideband.empty)
        {
            self.near.acknowledged = self.near.acknowledged.wrapping_add(1);
            let buffer = &mut self.buffers[usize::from(channel)];
            buffer.push_back(Beat { data, last, channel });
            assert!(buffer.len() <= LINK_CREDITS, "a beat came without a credit");
        }
    }

    fn crc(&self, frame: &[Transfer]) -> u32 {
        fn bits(bytes: &[u8], count: usize) -> impl Iterator<Item = bool> {
            (0..count).map(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1)
        }
        frame.iter().fold(u32::MAX, |remainder, transfer| {
            let marks = [u8::from(transfer.last) | transfer.channel << 1];
            let sideband = to_bytes(transfer.sideband.encode());
            let data = if transfer.sideband.empty { &[0; 64] } else { &transfer.data };
            let head = bits(&marks, 3).chain(bits(&sideband, CHECKED_BITS));
            let extension = link_crc(0, bits(&to_bytes(transfer.extension().encode()), 32));
            let distance = if extension == 0 { 0 } else { EXTENSION_DISTANCE };
            link_crc(remainder, head.chain(bits(data, self.beat_bits)))
                ^ link_crc(extension, std::iter::repeat_n(false, distance))
        })
    }
}
