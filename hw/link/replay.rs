use super::{Count, LinkBeat};
use crate::cells::Sink;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Holds each beat from when it has won its turn until the far end has acknowledged it.
#[derive(LogicBlock, Default)]
pub struct Replay<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub push: Sink<LinkBeat<DATA_BITS>>,
    /// There is a beat to send: `flit`, whose number is `number`.
    pub valid: Signal<Out, Bit>,
    pub flit: Signal<Out, LinkBeat<DATA_BITS>>,
    pub number: Signal<Out, Count>,
    /// Another can follow it at once.
    pub more: Signal<Out, Bit>,
    pub take: Signal<In, Bit>,
    pub acknowledged: Signal<In, Count>,
    /// Go back to the first beat that is not acknowledged.
    pub rewind: Signal<In, Bit>,
    pub empty: Signal<Out, Bit>,
    rows: RAM<LinkBeat<DATA_BITS>, 7>,
    head: DFF<Count>,
    tail: DFF<Count>,
    /// The row now in the read register is the head's, and was written before it was read.
    showing: DFF<Bit>,
    has_room: DFF<Bit>,
    several: DFF<Bit>,
    after_head: Signal<Local, Count>,
    unsent: Signal<Local, Count>,
    held: Signal<Local, Count>,
}

impl<const DATA_BITS: usize> Logic for Replay<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, tail, showing, has_room, several);
        self.rows.read_clock.next = self.clock.val();
        self.rows.write_clock.next = self.clock.val();

        // Few may wait unsent, or a short packet would queue behind another channel's long ones.
        // Both limits act a cycle late, which leaves room for one more beat.
        self.unsent.next = self.tail.q.val() - self.head.q.val();
        self.held.next = self.tail.q.val() - self.acknowledged.val();
        self.has_room.d.next = (self.unsent.val() < 4) && (self.held.val() < 127);
        self.empty.next = self.tail.q.val() == self.acknowledged.val();
        self.push.ready.next = self.has_room.q.val();
        self.rows.write_address.next = bit_cast::<7, 8>(self.tail.q.val());
        self.rows.write_data.next = self.push.data.val();
        self.rows.write_enable.next = self.push.valid.val() && self.has_room.q.val();
        if self.rows.write_enable.val() {
            self.tail.d.next = self.tail.q.val() + 1;
        }

        self.valid.next = self.showing.q.val();
        self.flit.next = self.rows.read_data.val();
        self.number.next = self.head.q.val();
        self.after_head.next = self.head.q.val() + 1;
        // Worked out a cycle ahead, since the CRC depends on it.
        self.more.next = self.several.q.val();
        if self.rows.write_enable.val() == self.take.val() {
            self.several.d.next = self.unsent.val() >= 2;
        } else if self.take.val() {
            self.several.d.next = self.unsent.val() >= 3;
        } else {
            self.several.d.next = self.unsent.val() >= 1;
        }
        if self.take.val() {
            self.rows.read_address.next = bit_cast::<7, 8>(self.after_head.val());
            self.head.d.next = self.after_head.val();
            self.showing.d.next = self.more.val();
        } else {
            self.rows.read_address.next = bit_cast::<7, 8>(self.head.q.val());
            self.showing.d.next = self.head.q.val() != self.tail.q.val();
        }
        if self.rewind.val() {
            self.head.d.next = self.acknowledged.val();
            self.showing.d.next = false;
        }

        if self.reset.val() {
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.showing.d.next = false;
            self.has_room.d.next = true;
        }
    }
}
