use super::{Settings, Standing};
use crate::cells::{Beat, BeatSource, Sink, Source, constant};
use crate::dma::Span;
use crate::link::Serialiser;
use crate::records::{Address, Event, EventKind, Fault};
use matchwire_spec::{RECORD_BYTES, WINDOW_REPORT_LINES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Empty,
    /// Waits for a free slot, and for the DMA writer.
    Place,
    Give,
}

/// Has events written to the ring in host memory, and adds those for faults and freed lines.
#[derive(LogicBlock, SmartDefault)]
pub struct EventRing<const W: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub standing: Signal<In, Standing>,
    pub first_fault: Signal<In, Fault>,
    /// The fields of `Standing`, and `phase`, are filled in here.
    pub events: Sink<Event>,
    pub span: Source<Span>,
    pub beats: BeatSource<W>,
    serialiser: Serialiser<W>,
    stage: DFF<Stage>,
    newest: DFF<Event>,
    written: DFF<Bits<16>>,
    // These three lag `written` and `newest` by a cycle, which is less than an event takes.
    has_room: DFF<Bit>,
    slot_address: DFF<Address>,
    head_is_stale: DFF<Bit>,
    fault_told: DFF<Bit>,
    fault_untold: Signal<Local, Bit>,
    untaken: Signal<Local, Bits<16>>,
    slot: Signal<Local, Bits<16>>,
    unreported: Signal<Local, Bits<16>>,
    #[default(constant(RECORD_BYTES))]
    event_bytes: Constant<Bits<12>>,
    #[default(constant(WINDOW_REPORT_LINES))]
    report_lines: Constant<Bits<16>>,
}

impl<const W: usize> Logic for EventRing<W> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            stage,
            newest,
            written,
            has_room,
            slot_address,
            head_is_stale,
            fault_told
        );
        clock!(self, clock, serialiser);
        self.serialiser.reset.next = self.reset.val();
        Source::<Beat<W>>::link(&mut self.beats, &mut self.serialiser.beats);

        self.untaken.next = self.written.q.val() - self.settings.val().events_taken;
        self.has_room.d.next = self.untaken.val() < self.settings.val().event_slots;
        self.slot.next = self.written.q.val() & (self.settings.val().event_slots - 1);
        self.slot_address.d.next =
            self.settings.val().event_ring + (bit_cast::<48, 16>(self.slot.val()) << 5);
        self.unreported.next = self.standing.val().window_head - self.newest.q.val().window_head;
        self.head_is_stale.d.next = self.unreported.val() >= self.report_lines.val();

        // A fault goes first, so that the host never acts on what came after the dropped work.
        self.fault_untold.next =
            (self.first_fault.val() != Fault::None) && !self.fault_told.q.val();
        self.events.ready.next = (self.stage.q.val() == Stage::Empty) && !self.fault_untold.val();
        self.span.valid.next = (self.stage.q.val() == Stage::Place) && self.has_room.q.val();
        self.span.data.next.address = self.slot_address.q.val();
        self.span.data.next.bytes = self.event_bytes.val();
        self.serialiser.record.valid.next = self.stage.q.val() == Stage::Give;
        self.serialiser.record.data.next = self.newest.q.val().to_bits();

        match self.stage.q.val() {
            Stage::Empty => {
                if self.fault_untold.val() {
                    self.newest.d.next.kind = EventKind::Faulted;
                    self.newest.d.next.fault = self.first_fault.val();
                    self.fault_told.d.next = true;
                    self.stage.d.next = Stage::Place;
                } else if self.events.valid.val() {
                    self.newest.d.next = self.events.data.val();
                    self.stage.d.next = Stage::Place;
                } else if self.head_is_stale.q.val() {
                    self.newest.d.next.kind = EventKind::WindowFreed;
                    self.stage.d.next = Stage::Place;
                }
                if self.fault_untold.val() || self.events.valid.val() || self.head_is_stale.q.val()
                {
                    self.newest.d.next.window_head = self.standing.val().window_head;
                    self.newest.d.next.posted_held = self.standing.val().posted_held;
                    self.newest.d.next.unexpected_held = self.standing.val().unexpected_held;
                    self.newest.d.next.numbers_out = self.standing.val().numbers_out;
                }
            }
            Stage::Place => {
                if self.has_room.q.val() && self.span.ready.val() {
                    self.newest.d.next.phase =
                        (self.written.q.val() & self.settings.val().event_slots) == 0;
                    self.written.d.next = self.written.q.val() + 1;
                    self.stage.d.next = Stage::Give;
                }
            }
            Stage::Give => {
                if self.serialiser.record.ready.val() {
                    self.stage.d.next = Stage::Empty;
                }
            }
            _ => self.stage.d.next = Stage::Empty,
        }

        if self.first_fault.val() == Fault::None {
            self.fault_told.d.next = false;
        }
        if self.settings.val().ring_restarted || self.reset.val() {
            self.written.d.next = 0.into();
            self.has_room.d.next = false;
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Empty;
            self.newest.d.next.window_head = 0.into();
            self.head_is_stale.d.next = false;
        }
    }
}
