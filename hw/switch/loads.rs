use super::Load;
use crate::cells::{constant, each};
use crate::link::Buffers;
use matchwire_spec::{CROWDED_PACKETS, LANES, VirtualChannel, buffer_of};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Tells the selectors how the outputs that lead to other switches stand.
#[derive(LogicBlock, SmartDefault)]
pub struct Loads<const PORTS: usize, const CROSSBARS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The ports that have lanes.
    pub onward: Signal<In, Bits<PORTS>>,
    /// By port.
    #[default(each())]
    pub roomy: [Signal<In, Buffers>; PORTS],
    /// By crossbar.
    #[default(each())]
    pub lent: [Signal<In, Bits<PORTS>>; CROSSBARS],
    /// Of the crossbar for `Data` in lane 0.
    pub asked: Signal<In, Bits<PORTS>>,
    /// As each port's `Egress` has them.
    pub queued: Signal<In, Bits<PORTS>>,
    pub crowded: Signal<In, Bits<PORTS>>,
    pub loads: [Signal<Out, Load<PORTS>>; LANES],
    rooms: [DFF<Bits<PORTS>>; LANES],
    /// Entry n has the outputs of that crossbar that have been lent more than n times in a row.
    runs: [DFF<Bits<PORTS>>; CROWDED_PACKETS],
    longer: Signal<Local, Bits<PORTS>>,
    longest: Signal<Local, Bits<PORTS>>,
    room: Signal<Local, Bits<PORTS>>,
    buffers: Signal<Local, Buffers>,
    number: Signal<Local, Bits<4>>,
    used: Signal<Local, Bits<PORTS>>,
    load: Signal<Local, Load<PORTS>>,
    #[default(std::array::from_fn(|lane| constant(buffer_of(VirtualChannel::Data, lane))))]
    numbers: [Constant<Bits<4>>; LANES],
}

impl<const PORTS: usize, const CROSSBARS: usize> Logic for Loads<PORTS, CROSSBARS> {
    #[hdl_gen]
    fn update(&mut self) {
        for l in 0..LANES {
            self.number.next = self.numbers[l].val();
            self.room.next = 0.into();
            for p in 0..PORTS {
                self.buffers.next = self.roomy[p].val();
                if self.buffers.val().get_bit(self.number.val().index()) {
                    self.room.next = self.room.val().replace_bit(p, true);
                }
            }
            self.rooms[l].clock.next = self.clock.val();
            self.rooms[l].d.next = self.room.val() & self.onward.val();
        }

        self.longer.next = self.asked.val() & !self.lent[2].val() & self.onward.val();
        for n in 0..CROWDED_PACKETS {
            self.runs[n].clock.next = self.clock.val();
            self.runs[n].d.next = (self.runs[n].q.val() | self.longer.val())
                & (self.lent[2].val() | self.asked.val());
            self.longer.next = self.longer.val() & self.runs[n].q.val();
            self.longest.next = self.runs[n].q.val();
            if self.reset.val() {
                self.runs[n].d.next = 0.into();
            }
        }

        self.used.next = self.queued.val();
        for c in 0..CROSSBARS {
            self.used.next = self.used.val() | self.lent[c].val();
        }
        for l in 0..LANES {
            self.loads[l].next = 0.into();
        }
        for l in 0..(CROSSBARS / 3) {
            self.load.next.roomy = self.rooms[l].q.val();
            self.load.next.unlent = self.onward.val() & !self.lent[3 * l + 2].val();
            self.load.next.unused = self.onward.val() & !self.used.val();
            self.load.next.calm = 0.into();
            if l == 0 {
                self.load.next.calm =
                    self.rooms[l].q.val() & !self.crowded.val() & !self.longest.val();
            }
            self.loads[l].next = self.load.val();
        }
    }
}
