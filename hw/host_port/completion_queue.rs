use super::{CardStatus, Settings};
use crate::cells::{Beat, BeatSource, Sink, Source, constant};
use crate::dma::Span;
use crate::link::Serialiser;
use crate::records::{Address, CompletionEntry, CompletionKind, Fault};
use matchwire_spec::{RECORD_BYTES, RING_REPORT_LINES};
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

/// Has completions written to the ring in host memory, and adds those for faults and freed lines.
#[derive(LogicBlock, SmartDefault)]
pub struct CompletionQueue<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub settings: Signal<In, Settings>,
    pub card_status: Signal<In, CardStatus>,
    pub first_fault: Signal<In, Fault>,
    /// The fields of `CardStatus`, and `phase`, are filled in here.
    pub completions: Sink<CompletionEntry>,
    pub span: Source<Span>,
    pub beats: BeatSource<DATA_BITS>,
    serialiser: Serialiser<DATA_BITS>,
    stage: DFF<Stage>,
    newest: DFF<CompletionEntry>,
    written: DFF<Bits<16>>,
    // These three lag `written` and `newest` by a cycle, which is less than a completion takes.
    has_room: DFF<Bit>,
    slot_address: DFF<Address>,
    head_is_stale: DFF<Bit>,
    fault_told: DFF<Bit>,
    fault_untold: Signal<Local, Bit>,
    untaken: Signal<Local, Bits<16>>,
    slot: Signal<Local, Bits<16>>,
    unreported: Signal<Local, Bits<16>>,
    #[default(constant(RECORD_BYTES))]
    completion_bytes: Constant<Bits<12>>,
    #[default(constant(RING_REPORT_LINES))]
    report_lines: Constant<Bits<16>>,
}

impl<const DATA_BITS: usize> Logic for CompletionQueue<DATA_BITS> {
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
        Source::<Beat<DATA_BITS>>::link(&mut self.beats, &mut self.serialiser.beats);

        self.untaken.next = self.written.q.val() - self.settings.val().completions_taken;
        self.has_room.d.next = self.untaken.val() < self.settings.val().completion_slots;
        self.slot.next = self.written.q.val() & (self.settings.val().completion_slots - 1);
        self.slot_address.d.next =
            self.settings.val().completion_queue + (bit_cast::<48, 16>(self.slot.val()) << 5);
        self.unreported.next = self.card_status.val().ring_head - self.newest.q.val().ring_head;
        self.head_is_stale.d.next = self.unreported.val() >= self.report_lines.val();

        // A fault goes first, so that the host never acts on what came after the dropped work.
        self.fault_untold.next =
            (self.first_fault.val() != Fault::None) && !self.fault_told.q.val();
        self.completions.ready.next =
            (self.stage.q.val() == Stage::Empty) && !self.fault_untold.val();
        self.span.valid.next = (self.stage.q.val() == Stage::Place) && self.has_room.q.val();
        self.span.data.next.address = self.slot_address.q.val();
        self.span.data.next.bytes = self.completion_bytes.val();
        self.serialiser.record.valid.next = self.stage.q.val() == Stage::Give;
        self.serialiser.record.data.next = self.newest.q.val().to_bits();

        match self.stage.q.val() {
            Stage::Empty => {
                if self.fault_untold.val() {
                    self.newest.d.next.kind = CompletionKind::Faulted;
                    self.newest.d.next.fault = self.first_fault.val();
                    self.fault_told.d.next = true;
                    self.stage.d.next = Stage::Place;
                } else if self.completions.valid.val() {
                    self.newest.d.next = self.completions.data.val();
                    self.stage.d.next = Stage::Place;
                } else if self.head_is_stale.q.val() {
                    self.newest.d.next.kind = CompletionKind::LinesFreed;
                    self.stage.d.next = Stage::Place;
                }
                if self.fault_untold.val()
                    || self.completions.valid.val()
                    || self.head_is_stale.q.val()
                {
                    self.newest.d.next.ring_head = self.card_status.val().ring_head;
                    self.newest.d.next.posted_held = self.card_status.val().posted_held;
                    self.newest.d.next.unexpected_held = self.card_status.val().unexpected_held;
                    self.newest.d.next.numbers_out = self.card_status.val().numbers_out;
                }
            }
            Stage::Place => {
                if self.has_room.q.val() && self.span.ready.val() {
                    self.newest.d.next.phase =
                        (self.written.q.val() & self.settings.val().completion_slots) == 0;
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
        if self.settings.val().queue_restarted || self.reset.val() {
            self.written.d.next = 0.into();
            self.has_room.d.next = false;
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Empty;
            self.newest.d.next.ring_head = 0.into();
            self.head_is_stale.d.next = false;
        }
    }
}
