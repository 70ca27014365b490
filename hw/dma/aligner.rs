use crate::cells::{BeatSink, BeatSource, Sink, bundle, constant};
use crate::records::PacketBytes;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    /// Offsets are taken modulo the size of a beat.
    pub struct Alignment {
        /// Where the first byte lies in the first beat in.
        from: Bits<6>,
        /// Where it is to lie in the first beat out.
        to: Bits<6>,
        /// With none, the input is only drained.
        bytes: PacketBytes,
    }
}

/// Shifts a packet's bytes from one offset within a beat to another, a beat per cycle.
///
/// For each job it takes beats up to one marked `last` and gives just enough to hold `bytes`. So
/// a packet that is too long or too short never upsets the next. The output is not registered,
/// and its bytes outside the job may hold anything.
#[derive(LogicBlock, SmartDefault)]
pub struct Aligner<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub job: Sink<Alignment>,
    pub push: BeatSink<DATA_BITS>,
    pub pop: BeatSource<DATA_BITS>,
    taking: DFF<Bit>,
    giving: DFF<Bit>,
    /// The first beat out needs two beats in.
    priming: DFF<Bit>,
    more_beats: DFF<Bits<13>>,
    /// Bytes to shift the new beat up by, and the one before it down by.
    up: DFF<Bits<13>>,
    down: DFF<Bits<13>>,
    earlier: DFF<Bits<DATA_BITS>>,
    from: Signal<Local, Bits<13>>,
    to: Signal<Local, Bits<13>>,
    shift: Signal<Local, Bits<13>>,
    final_byte: Signal<Local, Bits<13>>,
    offering: Signal<Local, Bit>,
    accepting: Signal<Local, Bit>,
    #[default(constant(DATA_BITS / 8))]
    beat_bytes: Constant<Bits<13>>,
    #[default(constant(DATA_BITS / 8 - 1))]
    byte_mask: Constant<Bits<13>>,
    #[default(constant(clog2(DATA_BITS / 8)))]
    byte_bits: Constant<Bits<3>>,
    #[default(constant(DATA_BITS / 4 - 1))]
    up_to_beat: Constant<Bits<13>>,
}

impl<const DATA_BITS: usize> Logic for Aligner<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, taking, giving, priming, more_beats, up, down, earlier);
        self.from.next = bit_cast::<13, 6>(self.job.data.val().from) & self.byte_mask.val();
        self.to.next = bit_cast::<13, 6>(self.job.data.val().to) & self.byte_mask.val();
        self.shift.next = (self.to.val() - self.from.val()) & self.byte_mask.val();
        self.final_byte.next = self.to.val() + bit_cast::<13, 12>(self.job.data.val().bytes) - 1;
        self.job.ready.next = !self.taking.q.val() && !self.giving.q.val();
        if self.job.valid.val() && !self.taking.q.val() && !self.giving.q.val() {
            self.taking.d.next = true;
            self.giving.d.next = self.job.data.val().bytes != 0;
            self.priming.d.next = self.from.val() > self.to.val();
            self.more_beats.d.next = self.final_byte.val() >> self.byte_bits.val();
            self.up.d.next = self.shift.val();
            self.down.d.next = (self.beat_bytes.val() - self.shift.val()) & self.up_to_beat.val();
        }

        self.offering.next = self.giving.q.val()
            && !self.priming.q.val()
            && (self.push.valid.val() || !self.taking.q.val());
        self.pop.valid.next = self.offering.val();
        self.pop.data.next = 0.into();
        if self.offering.val() {
            self.pop.data.next.last = self.more_beats.q.val() == 0;
            self.pop.data.next.data = (self.earlier.q.val() >> (self.down.q.val() << 3))
                | (self.push.data.val().data << (self.up.q.val() << 3));
        }
        if self.offering.val() && self.pop.ready.val() {
            self.more_beats.d.next = self.more_beats.q.val() - 1;
            self.giving.d.next = self.more_beats.q.val() != 0;
        }

        self.accepting.next = self.taking.q.val()
            && (self.priming.q.val() || !self.giving.q.val() || self.pop.ready.val());
        self.push.ready.next = self.accepting.val();
        if self.accepting.val() && self.push.valid.val() {
            self.earlier.d.next = self.push.data.val().data;
            self.priming.d.next = false;
            self.taking.d.next = !self.push.data.val().last;
        }

        if self.reset.val() {
            self.taking.d.next = false;
            self.giving.d.next = false;
        }
    }
}
