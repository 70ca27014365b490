//! Reading the start of a payload while its RTS and the RDMA read cross the network.

use super::Card;
use super::replies::Reply;
use crate::Packet;
use crate::sender::Payload;
use matchwire_spec::{PacketHead, PacketKind, READ_AHEAD_BYTES, SendCommand, reads_ahead};

/// Of packets that have no destination yet.
const UNADDRESSED: PacketKind = PacketKind::Operand;

/// The RTS whose first packets wait in the sender of replies.
pub struct Guess {
    origin: u16,
    reader: u16,
    address: u64,
    /// No other RTS has named the buffer since.
    is_fresh: bool,
}

impl Card {
    /// Follows each RTS that is sent.
    pub(super) fn read_ahead(&mut self, origin: u16, rts: SendCommand) {
        let address = rts.address;
        if let Some(guess) = &mut self.guess {
            guess.is_fresh &= (guess.origin, guess.address) != (origin, address);
        } else if rts.reads_ahead
            && rts.length as usize > READ_AHEAD_BYTES
            && reads_ahead(self.preset.beat_bytes())
            && self.responder.has_room(0)
            && !self.responder.has_any(UNADDRESSED)
        {
            let header = PacketHead { kind: UNADDRESSED, origin, ..Default::default() };
            let payload = Payload::Memory { address, length: READ_AHEAD_BYTES as u32 };
            self.responder.start(header.encode(), payload, None);
            self.guess = Some(Guess { origin, reader: rts.node, address, is_fresh: true });
        }
    }

    /// Whether the sender of replies can be given one.
    pub(super) fn may_start_reply(&self) -> bool {
        self.guess.is_some() || self.responder.has_room(0)
    }

    /// Gives it one, less what has been read ahead.
    pub(super) fn start_reply(&mut self, (header, payload, sent): Reply) {
        let PacketHead { kind, origin, destination, last, .. } =
            PacketHead::decode(header).unwrap_or_default();
        let guess = self.guess.take().filter(|guess| {
            guess.is_fresh
                && (guess.origin, guess.reader) == (origin, destination)
                && matches!(kind, PacketKind::Data | PacketKind::Addend)
        });
        match (payload, guess) {
            // A shared card's reply comes a turn at a time, and one turn may be all of it.
            (Payload::Memory { address, length }, Some(guess))
                if address == guess.address && (length as usize > READ_AHEAD_BYTES || !last) =>
            {
                let from =
                    |start, last| Packet::of_transfer(header, start..start, Vec::new(), last);
                self.responder.address_newest(from(0, false).header);
                let ahead = READ_AHEAD_BYTES as u32;
                if length > ahead {
                    let (address, length) = (address + u64::from(ahead), length - ahead);
                    let rest = from(READ_AHEAD_BYTES, last).header;
                    self.responder.start(rest, Payload::Memory { address, length }, sent);
                }
            }
            (payload, _) => self.responder.start(header, payload, sent),
        }
        self.drop_wrong_guess();
    }

    /// Follows whatever may bring its packets to the front.
    pub(super) fn drop_wrong_guess(&mut self) {
        while self.guess.is_none() && self.responder.ready_header(UNADDRESSED).is_some() {
            self.responder.take_packet();
        }
    }
}
