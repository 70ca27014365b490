use super::{AttachmentId, AttachmentStore};
use crate::cells::bundle;
use crate::records::{Address, Attachment, Length};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    struct Reach {
        region_bytes: Length,
        endpoint: Bits<2>,
    }

    /// Events that have been written, and those that have been lost.
    pub struct EventCounts {
        written: Bits<16>,
        lost: Bits<16>,
    }

    /// What an attachment's orders may reach.
    pub struct Rights {
        region: Address,
        region_bytes: Length,
        endpoint: Bits<2>,
        events: Bits<42>,
        taken: Bits<16>,
    }
}

/// What the checker needs of each attachment.
#[derive(LogicBlock, Default)]
pub struct AccessTable<const ATTACHMENT_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub store: Signal<In, AttachmentStore>,
    pub id: Signal<In, AttachmentId>,
    /// These two are a cycle after `id`.
    pub rights: Signal<Out, Rights>,
    pub counts: Signal<Out, EventCounts>,
    /// The counts of `id` become `counted`, but only while it `may_count`.
    pub counting: Signal<In, Bit>,
    pub counted: Signal<In, EventCounts>,
    pub may_count: Signal<Out, Bit>,

    regions: RAM<Address, ATTACHMENT_BITS>,
    reaches: RAM<Reach, ATTACHMENT_BITS>,
    rings: RAM<Bits<42>, ATTACHMENT_BITS>,
    taken: RAM<Bits<16>, ATTACHMENT_BITS>,
    all_counts: RAM<EventCounts, ATTACHMENT_BITS>,
    stored: Signal<Local, Attachment>,
    stored_id: Signal<Local, AttachmentId>,
    words: Signal<Local, Bits<9>>,
    write_row: Signal<Local, Bits<ATTACHMENT_BITS>>,
    read_row: Signal<Local, Bits<ATTACHMENT_BITS>>,
}

impl<const ATTACHMENT_BITS: usize> Logic for AccessTable<ATTACHMENT_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        self.stored.next = self.store.val().record;
        self.stored_id.next = self.store.val().id;
        self.words.next = self.store.val().words;
        self.write_row.next = self.stored_id.val().get_bits::<ATTACHMENT_BITS>(0);
        self.read_row.next = self.id.val().get_bits::<ATTACHMENT_BITS>(0);

        self.regions.write_clock.next = self.clock.val();
        self.regions.write_enable.next = self.words.val().get_bit(0);
        self.regions.write_address.next = self.write_row.val();
        self.regions.write_data.next = self.stored.val().region;
        self.regions.read_clock.next = self.clock.val();
        self.regions.read_address.next = self.read_row.val();
        self.rights.next.region = self.regions.read_data.val();
        self.reaches.write_clock.next = self.clock.val();
        self.reaches.write_enable.next = self.words.val().get_bit(1);
        self.reaches.write_address.next = self.write_row.val();
        self.reaches.write_data.next.region_bytes = self.stored.val().region_bytes;
        self.reaches.write_data.next.endpoint = self.stored.val().endpoint;
        self.reaches.read_clock.next = self.clock.val();
        self.reaches.read_address.next = self.read_row.val();
        self.rights.next.region_bytes = self.reaches.read_data.val().region_bytes;
        self.rights.next.endpoint = self.reaches.read_data.val().endpoint;
        self.rings.write_clock.next = self.clock.val();
        self.rings.write_enable.next = self.words.val().get_bit(2);
        self.rings.write_address.next = self.write_row.val();
        self.rings.write_data.next = self.stored.val().events;
        self.rings.read_clock.next = self.clock.val();
        self.rings.read_address.next = self.read_row.val();
        self.rights.next.events = self.rings.read_data.val();

        self.taken.write_clock.next = self.clock.val();
        self.taken.write_enable.next = self.words.val().get_bit(2) || self.words.val().get_bit(8);
        self.taken.write_address.next = self.write_row.val();
        self.taken.write_data.next = bit_cast::<16, 48>(self.stored.val().region);
        self.taken.read_clock.next = self.clock.val();
        self.taken.read_address.next = self.read_row.val();
        self.rights.next.taken = self.taken.read_data.val();
        self.all_counts.write_clock.next = self.clock.val();
        self.all_counts.write_enable.next = self.words.val().get_bit(2) || self.counting.val();
        self.all_counts.write_address.next = self.read_row.val();
        self.all_counts.write_data.next = self.counted.val();
        self.all_counts.read_clock.next = self.clock.val();
        self.all_counts.read_address.next = self.read_row.val();
        self.counts.next = self.all_counts.read_data.val();
        self.may_count.next = !self.words.val().get_bit(2);
        if self.words.val().get_bit(2) {
            self.taken.write_data.next = 0.into();
            self.all_counts.write_address.next = self.write_row.val();
            self.all_counts.write_data.next = 0.into();
        }
    }
}
