use super::frame_check::FrameCheck;
use super::receiver::Reception;
use super::replay::Replay;
use super::{LinkBeat, LinkOut, Lots};
use crate::cells::{Sink, constant};
use crate::records::{Extension, Sideband};
use matchwire_spec::{DOWN_CYCLES, FRAME_BEATS, POLL_CYCLES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

const POLL_BITS: usize = clog2(POLL_CYCLES);
const DOWN_BITS: usize = clog2(DOWN_CYCLES);

/// Puts beats into frames, and keeps on until they and this end's credits are known to have arrived.
#[derive(LogicBlock, SmartDefault)]
pub struct FrameSender<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub flits: Sink<LinkBeat<DATA_BITS>>,
    pub link: LinkOut<DATA_BITS>,
    pub extension: Signal<Out, Extension>,
    pub far: Signal<In, Sideband>,
    pub reception: Signal<In, Reception>,
    /// What has left this end's buffers.
    pub freed: Signal<In, Lots>,
    pub starving: Signal<In, Bit>,
    pub busy: Signal<Out, Bit>,
    replay: Replay<DATA_BITS>,
    crc: FrameCheck<DATA_BITS>,

    // The next transfer. Block RAM is too slow for the CRC to follow it within the cycle.
    staged: DFF<Bit>,
    staged_beat: DFF<LinkBeat<DATA_BITS>>,
    staged_sideband: DFF<Sideband>,
    staged_credits: DFF<Bits<30>>,

    // What is on the pins.
    valid: DFF<Bit>,
    beat: DFF<LinkBeat<DATA_BITS>>,
    sideband: DFF<Sideband>,
    more_credits: DFF<Bits<30>>,
    starved: DFF<Bit>,
    rewound: DFF<Bit>,
    down: DFF<Bit>,

    /// Beats that the frame may take after the next.
    room: DFF<Bits<4>>,
    epoch: DFF<Bit>,
    ask: DFF<Bit>,
    last_freed: DFF<Lots>,
    /// `freed` has changed since `ask` did.
    unasked: DFF<Bit>,
    /// A trailer must go, even if no beat does.
    due: DFF<Bit>,
    poll: DFF<Bit>,
    waited: DFF<Bits<DOWN_BITS>>,

    advancing: Signal<Local, Bit>,
    refunding: Signal<Local, Bit>,
    waiting: Signal<Local, Bit>,
    going_back: Signal<Local, Bit>,
    sending: Signal<Local, Bit>,
    closing: Signal<Local, Bit>,
    next_beat: Signal<Local, LinkBeat<DATA_BITS>>,
    next_sideband: Signal<Local, Sideband>,
    shown: Signal<Local, Sideband>,
    buffer: Signal<Local, Bits<4>>,
    #[default(constant(FRAME_BEATS - 1))]
    most_room: Constant<Bits<4>>,
}

impl<const DATA_BITS: usize> Logic for FrameSender<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, staged, staged_beat, staged_sideband, staged_credits);
        dff_setup!(self, clock, valid, beat, sideband, more_credits, starved, rewound, down);
        dff_setup!(self, clock, room, epoch, ask, last_freed, unasked, due, poll, waited);
        clock!(self, clock, replay, crc);
        self.replay.reset.next = self.reset.val();
        Sink::<LinkBeat<DATA_BITS>>::link(&mut self.flits, &mut self.replay.push);
        self.replay.acknowledged.next = self.far.val().acknowledged;

        self.advancing.next =
            self.staged.q.val() && (self.link.tready.val() || !self.valid.q.val());
        self.crc.valid.next = self.advancing.val();
        self.crc.first.next = self.sideband.q.val().closing;
        self.crc.flit.next = self.staged_beat.q.val();
        self.crc.sideband.next = self.staged_sideband.q.val();
        self.crc.more_credits.next = self.staged_credits.q.val();
        self.valid.d.next = self.advancing.val() || (self.valid.q.val() && !self.link.tready.val());
        if self.advancing.val() {
            self.beat.d.next = self.staged_beat.q.val();
            self.sideband.d.next = self.staged_sideband.q.val();
            self.more_credits.d.next = self.staged_credits.q.val();
            self.staged.d.next = false;
        }

        // A replay starts between frames, or its first would merge with the one left open.
        self.going_back.next = self.far.val().retry != self.epoch.q.val();
        self.replay.rewind.next = self.going_back.val() && self.staged_sideband.q.val().closing;
        self.sending.next = (self.replay.valid.val() || self.due.q.val())
            && (self.advancing.val() || !self.staged.q.val())
            && !self.replay.rewind.val();
        self.replay.take.next = self.sending.val() && self.replay.valid.val();
        // A frame never waits for a beat, so frames are long only when the link is the bottleneck.
        self.closing.next = !self.replay.valid.val()
            || !self.replay.more.val()
            || !self.room.q.val().any()
            || self.going_back.val();

        self.next_beat.next = self.replay.flit.val();
        self.next_sideband.next = 0.into();
        if !self.replay.valid.val() {
            self.next_beat.next.last = false;
            self.next_beat.next.buffer = 0.into();
            self.next_sideband.next.empty = true;
        }
        if self.closing.val() {
            self.next_sideband.next.closing = true;
            self.next_sideband.next.sequence = self.replay.number.val();
            self.next_sideband.next.acknowledged = self.reception.val().accepted;
            self.next_sideband.next.credits = self.freed.val().get_bits::<20>(0);
            self.next_sideband.next.epoch = self.epoch.q.val();
            self.next_sideband.next.retry = self.reception.val().retry;
            self.next_sideband.next.ask = self.ask.q.val();
            self.next_sideband.next.echo = self.far.val().ask;
            self.next_sideband.next.poll = self.poll.q.val();
        }
        if self.sending.val() {
            self.staged.d.next = true;
            self.staged_beat.d.next = self.next_beat.val();
            self.staged_sideband.d.next = self.next_sideband.val();
            self.staged_credits.d.next = 0.into();
            if self.closing.val() {
                self.staged_credits.d.next = self.freed.val().get_bits::<30>(20);
                self.due.d.next = false;
                self.poll.d.next = false;
            }
        }
        if self.replay.take.val() && self.closing.val() {
            self.room.d.next = self.most_room.val();
        } else if self.replay.take.val() {
            self.room.d.next = self.room.q.val() - 1;
        }
        if self.replay.rewind.val() {
            self.epoch.d.next = self.far.val().retry;
            // One beat alone has the best chance on a bad wire.
            self.room.d.next = 0.into();
        }

        // Credits go at once. The flip of `ask` that confirms them may have to wait for an echo.
        self.last_freed.d.next = self.freed.val();
        self.refunding.next = self.freed.val() != self.last_freed.q.val();
        if self.refunding.val() || self.reception.val().prompted {
            self.due.d.next = true;
        }
        if self.ask.q.val() != self.far.val().echo {
            self.unasked.d.next = self.unasked.q.val() || self.refunding.val();
        } else if self.unasked.q.val() || self.refunding.val() {
            self.ask.d.next = !self.ask.q.val();
            self.unasked.d.next = false;
            self.due.d.next = true;
        }

        // Silence only makes it poll, and never replay, so a wire may be of any length.
        self.waiting.next = !self.replay.empty.val() || (self.ask.q.val() != self.far.val().echo);
        if self.reception.val().answered {
            self.waited.d.next = 0.into();
            self.down.d.next = false;
        } else if self.waiting.val() {
            self.waited.d.next = self.waited.q.val() + 1;
            self.down.d.next = self.down.q.val() || self.waited.q.val().all();
            if self.waited.q.val().get_bits::<POLL_BITS>(0).all() {
                self.due.d.next = true;
                self.poll.d.next = true;
            }
        }

        self.starved.d.next = self.starving.val();
        self.rewound.d.next = self.replay.rewind.val();
        self.shown.next = self.sideband.q.val();
        self.shown.next.check = self.crc.value.val();
        self.link.tvalid.next = self.valid.q.val();
        self.link.tdata.next = self.beat.q.val().data;
        self.link.tlast.next = self.beat.q.val().last;
        self.buffer.next = self.beat.q.val().buffer;
        self.link.tid.next = self.buffer.val().get_bits::<2>(0);
        self.extension.next.buffer = self.buffer.val().get_bits::<2>(2);
        self.extension.next.credits = self.more_credits.q.val();
        self.link.tuser.next = self.shown.val();
        self.link.starved.next = self.starved.q.val();
        self.link.replay.next = self.rewound.q.val();
        self.link.down.next = self.down.q.val();
        self.busy.next = self.waiting.val()
            || self.staged.q.val()
            || self.valid.q.val()
            || self.due.q.val()
            || self.unasked.q.val()
            || self.refunding.val()
            || (self.starved.q.val() != self.starving.val());

        if self.reset.val() {
            self.staged.d.next = false;
            self.staged_sideband.d.next.closing = true;
            self.valid.d.next = false;
            self.sideband.d.next.closing = true;
            self.starved.d.next = false;
            self.rewound.d.next = false;
            self.down.d.next = false;
            self.room.d.next = self.most_room.val();
            self.epoch.d.next = false;
            self.ask.d.next = false;
            self.last_freed.d.next = 0.into();
            self.unasked.d.next = false;
            self.due.d.next = false;
            self.poll.d.next = false;
            self.waited.d.next = 0.into();
        }
    }
}
