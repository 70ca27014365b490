use crate::cells::{Fifo, Sink, Source, bundle};
use crate::engines::Delivery;
use crate::records::{CompletionKind, DataHeader, Length, PacketBytes};
use matchwire_spec::PACED_READS;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

const READ_BITS: usize = clog2(PACED_READS);
// An index can name no constant.
const _: () = assert!(READ_BITS == 10);
pub type ReadNumber = Bits<READ_BITS>;

bundle! {
    struct Awaited {
        bytes: Length,
        /// A grant of it was refused.
        failed: bool,
    }
}

/// Counts the bytes that each paced read still lacks, and announces it once it has all.
#[derive(LogicBlock, Default)]
pub struct Tally {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// A number that no read has, and the length of the read that takes it.
    pub numbers: Source<ReadNumber>,
    pub opened: Sink<Length>,
    /// Each is given as its payload is delivered, so no announcement can pass that.
    pub packets: Sink<DataHeader>,
    pub landed: Signal<Out, PacketBytes>,
    pub announcements: Source<Delivery>,

    rows: RAM<Awaited, READ_BITS>,
    /// Numbers that have come back, and how many have ever been given out.
    returned: Fifo<ReadNumber, READ_BITS>,
    used: DFF<Bits<{ READ_BITS + 1 }>>,
    packet: DFF<DataHeader>,
    counting: DFF<Bit>,
    announcing: DFF<Bit>,
    row: Signal<Local, Awaited>,
    destination: Signal<Local, Bits<16>>,
}

impl Logic for Tally {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, used, packet, counting, announcing);
        clock!(self, clock, returned);
        self.returned.reset.next = self.reset.val();
        self.rows.read_clock.next = self.clock.val();
        self.rows.write_clock.next = self.clock.val();

        self.numbers.valid.next = self.returned.pop.valid.val() || !self.used.q.val().get_bit(10);
        self.numbers.data.next = self.used.q.val().get_bits::<READ_BITS>(0);
        self.returned.pop.ready.next = self.numbers.ready.val();
        if self.returned.pop.valid.val() {
            self.numbers.data.next = self.returned.pop.data.val();
        } else if self.numbers.ready.val() {
            self.used.d.next = self.used.q.val() + 1;
        }

        self.packets.ready.next = !self.counting.q.val() && !self.announcing.q.val();
        self.rows.read_address.next = self.packets.data.val().read;
        self.counting.d.next = self.packets.valid.val() && self.packets.ready.val();
        if self.packets.valid.val() && self.packets.ready.val() {
            self.packet.d.next = self.packets.data.val();
        }

        self.opened.ready.next = !self.counting.q.val();
        self.rows.write_enable.next = self.opened.valid.val() || self.counting.q.val();
        self.rows.write_address.next = self.numbers.data.val();
        self.row.next.bytes = self.opened.data.val();
        self.row.next.failed = false;
        self.landed.next = 0.into();
        self.returned.push.valid.next = false;
        self.returned.push.data.next = self.packet.q.val().read;
        if self.counting.q.val() {
            self.landed.next = self.packet.q.val().bytes;
            self.rows.write_address.next = self.packet.q.val().read;
            self.row.next.bytes =
                self.rows.read_data.val().bytes - bit_cast::<32, 12>(self.packet.q.val().bytes);
            self.row.next.failed = self.rows.read_data.val().failed || self.packet.q.val().refused;
            if !self.row.val().bytes.any() {
                self.returned.push.valid.next = true;
                self.announcing.d.next = !self.row.val().failed;
            }
        } else if self.announcements.ready.val() {
            self.announcing.d.next = false;
        }
        self.rows.write_data.next = self.row.val();

        self.destination.next = self.packet.q.val().destination;
        self.announcements.valid.next = self.announcing.q.val();
        self.announcements.data.next = 0.into();
        self.announcements.data.next.announce = true;
        self.announcements.data.next.kind = CompletionKind::RdmaReadDone;
        self.announcements.data.next.cookie = self.packet.q.val().cookie;
        self.announcements.data.next.owner = self.destination.val().get_bits::<6>(10);

        if self.reset.val() {
            self.used.d.next = 0.into();
            self.counting.d.next = false;
            self.announcing.d.next = false;
        }
    }
}
