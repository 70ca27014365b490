//! Bytes on a serial line: a start bit, 8 data bits from the lowest, and a stop bit.

use super::Byte;
use crate::cells::{Sink, constant};
use matchwire_spec::bridge::{BAUD, CLOCK_MHZ};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The part of a bit that passes in a cycle, in units of 2^-16.
const STEP: u64 = ((BAUD as u64) << 16) / (CLOCK_MHZ * 1_000_000);

/// Ticks once per bit, which need not last a whole number of cycles.
#[derive(LogicBlock, SmartDefault)]
struct BitTimer {
    pub clock: Signal<In, Clock>,
    /// While this is low, the first tick stays half a bit away.
    pub run: Signal<In, Bit>,
    pub tick: Signal<Out, Bit>,
    /// A fraction of a bit, below its carry.
    phase: DFF<Bits<17>>,
    #[default(constant(STEP as usize))]
    step: Constant<Bits<17>>,
}

impl Logic for BitTimer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase);
        self.tick.next = self.phase.q.val().get_bit(16);
        self.phase.d.next = (self.phase.q.val() & 0xffff) + self.step.val();
        if !self.run.val() {
            self.phase.d.next = 0x8000.into();
        }
    }
}

/// Samples each bit in its middle. A byte without its stop bit is dropped.
#[derive(LogicBlock, Default)]
pub struct UartReceiver {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// May change at any time.
    pub line: Signal<In, Bit>,
    /// High for one cycle. The line cannot wait, so there is no `ready`.
    pub valid: Signal<Out, Bit>,
    pub data: Signal<Out, Byte>,
    timer: BitTimer,
    /// May be metastable, so nothing but `level` reads it.
    sampled: DFF<Bit>,
    level: DFF<Bit>,
    was_high: DFF<Bit>,
    bits_left: DFF<Bits<4>>,
    shifter: DFF<Byte>,
    whole: DFF<Bit>,
}

impl Logic for UartReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sampled, level, was_high, bits_left, shifter, whole);
        clock!(self, clock, timer);
        self.sampled.d.next = self.line.val();
        self.level.d.next = self.sampled.q.val();
        self.was_high.d.next = self.level.q.val();
        self.timer.run.next = self.bits_left.q.val().any();
        self.valid.next = self.whole.q.val();
        self.data.next = self.shifter.q.val();

        self.whole.d.next = false;
        if !self.bits_left.q.val().any() {
            if self.was_high.q.val() && !self.level.q.val() {
                self.bits_left.d.next = 10.into();
            }
        } else if self.timer.tick.val() {
            self.bits_left.d.next = self.bits_left.q.val() - 1;
            if self.bits_left.q.val() == 1 {
                self.whole.d.next = self.level.q.val();
            } else {
                self.shifter.d.next = (self.shifter.q.val() >> 1)
                    | (bit_cast::<8, 1>(self.level.q.val().into()) << 7);
            }
            // A start bit that is already over was a glitch.
            if (self.bits_left.q.val() == 10) && self.level.q.val() {
                self.bits_left.d.next = 0.into();
            }
        }

        if self.reset.val() {
            self.bits_left.d.next = 0.into();
        }
    }
}

/// Sends bytes back to back.
#[derive(LogicBlock, Default)]
pub struct UartTransmitter {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub bytes: Sink<Byte>,
    pub line: Signal<Out, Bit>,
    timer: BitTimer,
    /// The bits still to go, from the lowest. The highest that is set is the stop bit.
    shifter: DFF<Bits<10>>,
    /// The inverse of the line, so that it idles from power-on.
    low: DFF<Bit>,
    busy: DFF<Bit>,
}

impl Logic for UartTransmitter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, shifter, low, busy);
        clock!(self, clock, timer);
        self.timer.run.next = !self.reset.val();
        self.line.next = !self.low.q.val();
        self.bytes.ready.next = !self.busy.q.val();

        if !self.busy.q.val() {
            self.busy.d.next = self.bytes.valid.val();
            self.shifter.d.next = (bit_cast::<10, 8>(self.bytes.data.val()) << 1) | 0x200;
        } else if self.timer.tick.val() {
            self.low.d.next = !self.shifter.q.val().get_bit(0);
            self.shifter.d.next = self.shifter.q.val() >> 1;
            self.busy.d.next = self.shifter.q.val() != 1;
        }

        if self.reset.val() {
            self.busy.d.next = false;
            self.low.d.next = false;
        }
    }
}
