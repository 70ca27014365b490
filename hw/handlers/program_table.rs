use super::share::Share;
use super::{AttachmentId, AttachmentStore, Limits};
use crate::cells::{bundle, constant, context_mask, each};
use crate::records::{Attachment, Context, Contexts, Length, Raw};
use matchwire_spec::{ATTACHMENTS, STATE_GRAIN_BYTES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

bundle! {
    struct Range {
        start: Bits<13>,
        size: Bits<14>,
    }
}

/// What the scheduler needs of each attachment. The sizes are as for `Handlers`.
#[derive(LogicBlock, SmartDefault)]
pub struct ProgramTable<
    const CODE_ROW_BITS: usize,
    const STATE_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
    const ATTACHMENT_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub shares: Signal<In, Bits<3>>,
    pub store: Signal<In, AttachmentStore>,
    pub stopping: Signal<In, Bit>,
    pub to_stop: Signal<In, AttachmentId>,
    /// It holds still, and the rest follows a cycle later.
    pub id: Signal<In, AttachmentId>,
    pub limits: Signal<Out, Limits>,
    pub base: Signal<Out, Length>,
    pub arguments: Signal<Out, Raw>,
    pub is_attached: Signal<Out, Bit>,
    pub is_running: Signal<Out, Bit>,

    budgets: RAM<Bits<16>, ATTACHMENT_BITS>,
    codes: RAM<Range, ATTACHMENT_BITS>,
    states: RAM<Range, ATTACHMENT_BITS>,
    bases: RAM<Length, ATTACHMENT_BITS>,
    #[default(each())]
    argument_words: [RAM<Bits<64>, ATTACHMENT_BITS>; 4],
    /// By an attachment's number, the contexts that have it, and those where it is not stopped.
    #[default(each())]
    attached: [DFF<Contexts>; ATTACHMENTS],
    #[default(each())]
    running: [DFF<Contexts>; ATTACHMENTS],
    was_attached: DFF<Bit>,
    was_running: DFF<Bit>,
    #[default(Share::new(CODE_ROW_BITS + 1))]
    code_share: Share,
    #[default(Share::new(STATE_ROW_BITS + 3 - clog2(STATE_GRAIN_BYTES)))]
    state_share: Share,

    stored: Signal<Local, Attachment>,
    stored_bits: Signal<Local, Raw>,
    stored_id: Signal<Local, AttachmentId>,
    words: Signal<Local, Bits<9>>,
    write_row: Signal<Local, Bits<ATTACHMENT_BITS>>,
    read_row: Signal<Local, Bits<ATTACHMENT_BITS>>,
    storer: Signal<Local, Context>,
    stopper: Signal<Local, Context>,
    owner: Signal<Local, Context>,
    has_code: Signal<Local, Bit>,
    argument: Signal<Local, Bits<64>>,
    gathered: Signal<Local, Raw>,
    #[default(constant(context_mask(CONTEXT_BITS)))]
    built: Constant<Context>,
}

impl<
    const CODE_ROW_BITS: usize,
    const STATE_ROW_BITS: usize,
    const CONTEXT_BITS: usize,
    const ATTACHMENT_BITS: usize,
> Logic for ProgramTable<CODE_ROW_BITS, STATE_ROW_BITS, CONTEXT_BITS, ATTACHMENT_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, was_attached, was_running);
        self.stored.next = self.store.val().record;
        self.stored_bits.next = self.stored.val().to_bits();
        self.stored_id.next = self.store.val().id;
        self.words.next = self.store.val().words;
        self.write_row.next = self.stored_id.val().get_bits::<ATTACHMENT_BITS>(0);
        self.read_row.next = self.id.val().get_bits::<ATTACHMENT_BITS>(0);

        self.budgets.write_clock.next = self.clock.val();
        self.budgets.write_enable.next = self.words.val().get_bit(0);
        self.budgets.write_address.next = self.write_row.val();
        self.budgets.write_data.next = self.stored.val().budget;
        self.budgets.read_clock.next = self.clock.val();
        self.budgets.read_address.next = self.read_row.val();
        self.codes.write_clock.next = self.clock.val();
        self.codes.write_enable.next = self.words.val().get_bit(1);
        self.codes.write_address.next = self.write_row.val();
        self.codes.write_data.next.start = self.stored.val().code_start;
        self.codes.write_data.next.size = self.stored.val().code_words;
        self.codes.read_clock.next = self.clock.val();
        self.codes.read_address.next = self.read_row.val();
        self.states.write_clock.next = self.clock.val();
        self.states.write_enable.next = self.words.val().get_bit(2);
        self.states.write_address.next = self.write_row.val();
        self.states.write_data.next.start = bit_cast::<13, 10>(self.stored.val().state_start);
        self.states.write_data.next.size = bit_cast::<14, 11>(self.stored.val().state_grains);
        self.states.read_clock.next = self.clock.val();
        self.states.read_address.next = self.read_row.val();
        self.bases.write_clock.next = self.clock.val();
        self.bases.write_enable.next = self.words.val().get_bit(3);
        self.bases.write_address.next = self.write_row.val();
        self.bases.write_data.next = self.stored.val().base;
        self.bases.read_clock.next = self.clock.val();
        self.bases.read_address.next = self.read_row.val();
        self.base.next = self.bases.read_data.val();
        self.gathered.next = 0.into();
        for w in 0..4 {
            self.argument_words[w].write_clock.next = self.clock.val();
            self.argument_words[w].write_enable.next = self.words.val().get_bit(4 + w);
            self.argument_words[w].write_address.next = self.write_row.val();
            self.argument_words[w].write_data.next = self.stored_bits.val().get_bits::<64>(0);
            self.argument_words[w].read_clock.next = self.clock.val();
            self.argument_words[w].read_address.next = self.read_row.val();
            self.argument.next = self.argument_words[w].read_data.val();
            self.gathered.next =
                (self.gathered.val() >> 64) | (bit_cast::<256, 64>(self.argument.val()) << 192);
        }
        self.arguments.next = self.gathered.val();

        self.storer.next = self.stored_id.val().get_bits::<6>(4) & self.built.val();
        self.stopper.next = self.to_stop.val().get_bits::<6>(4) & self.built.val();
        self.owner.next = self.id.val().get_bits::<6>(4) & self.built.val();
        self.has_code.next = self.stored.val().code_words != 0;
        for n in 0..ATTACHMENTS {
            self.attached[n].clock.next = self.clock.val();
            self.attached[n].d.next = self.attached[n].q.val();
            self.running[n].clock.next = self.clock.val();
            self.running[n].d.next = self.running[n].q.val();
            if self.stopping.val() && (self.to_stop.val().get_bits::<4>(0).index() == n) {
                self.running[n].d.next =
                    self.running[n].q.val().replace_bit(self.stopper.val().index(), false);
            }
            if self.words.val().get_bit(1) && (self.stored_id.val().get_bits::<4>(0).index() == n) {
                self.attached[n].d.next = self.attached[n]
                    .q
                    .val()
                    .replace_bit(self.storer.val().index(), self.has_code.val());
                self.running[n].d.next = self.running[n]
                    .d
                    .val()
                    .replace_bit(self.storer.val().index(), self.has_code.val());
            }
            if self.reset.val() {
                self.attached[n].d.next = 0.into();
                self.running[n].d.next = 0.into();
            }
            if self.id.val().get_bits::<4>(0).index() == n {
                self.was_attached.d.next =
                    self.attached[n].q.val().get_bit(self.owner.val().index());
                self.was_running.d.next = self.running[n].q.val().get_bit(self.owner.val().index());
            }
        }
        self.is_attached.next = self.was_attached.q.val();
        self.is_running.next = self.was_running.q.val();

        self.code_share.shares.next = self.shares.val();
        self.code_share.owner.next = self.owner.val();
        self.code_share.start.next = bit_cast::<16, 13>(self.codes.read_data.val().start);
        self.code_share.size.next = bit_cast::<16, 14>(self.codes.read_data.val().size);
        self.state_share.shares.next = self.shares.val();
        self.state_share.owner.next = self.owner.val();
        self.state_share.start.next = bit_cast::<16, 13>(self.states.read_data.val().start);
        self.state_share.size.next = bit_cast::<16, 14>(self.states.read_data.val().size);
        self.limits.next = 0.into();
        self.limits.next.budget = self.budgets.read_data.val();
        self.limits.next.code_start = self.code_share.place.val().get_bits::<13>(0);
        self.limits.next.state_start = self.state_share.place.val().get_bits::<10>(0);
        if self.code_share.fits.val() {
            self.limits.next.code_words = self.codes.read_data.val().size;
        }
        if self.state_share.fits.val() {
            self.limits.next.state_grains = bit_cast::<11, 14>(self.states.read_data.val().size);
        }
    }
}
