use super::{Note, Row, Terms, Tree, Trees};
use crate::cells::{Arbiter, constant, each};
use crate::records::{CollectiveHeader, PacketKind};
use crate::reduce::Task;
use matchwire_spec::{MAX_TREES, RECORD_BYTES};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    /// Looks for a tree for which every child has brought a contribution.
    Choose,
    /// These three read the children's notes and compare them.
    Recall,
    Collect,
    Check,
    Header,
    Payload,
}

/// Picks a tree whose contributions have all come, and has their beats go to the ALUs together.
#[derive(LogicBlock, SmartDefault)]
pub struct Gather<const DATA_BITS: usize, const PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub children: [Signal<In, Bits<PORTS>>; MAX_TREES],
    #[default(each())]
    pub parents: [Signal<In, Bits<PORTS>>; MAX_TREES],
    // To and from each port's `Intake`.
    #[default(each())]
    pub holding: [Signal<In, Trees>; PORTS],
    #[default(each())]
    pub notes: [Signal<In, Note>; PORTS],
    pub tree: Signal<Out, Tree>,
    pub row: Signal<Out, Row>,
    pub used: Signal<Out, Bits<PORTS>>,
    /// There is room after the ALUs for another beat.
    pub room: Signal<In, Bit>,
    /// A beat is asked for. In the next cycle it is to go to the ALUs, with the outputs below.
    pub issues: Signal<Out, Bit>,
    #[default(each())]
    pub tasks: [Signal<Out, Task>; PORTS],
    /// The beat is `header`, which takes the place of port 0's.
    pub in_header: Signal<Out, Bit>,
    pub header: Signal<Out, Bits<32>>,
    pub working: Signal<Out, Bit>,

    round_robin: Arbiter<MAX_TREES>,
    stage: DFF<Stage>,
    /// Trees whose children disagree. Nothing changes that but a reset.
    stuck: DFF<Trees>,
    chosen: DFF<Tree>,
    members: DFF<Bits<PORTS>>,
    is_root: DFF<Bit>,
    givers: DFF<Bits<PORTS>>,
    /// The bits that some, and that all, of the members' terms have.
    some_terms: DFF<Terms>,
    all_terms: DFF<Terms>,
    next_row: DFF<Row>,
    final_row: DFF<Row>,
    issued: DFF<Task>,
    contributing: DFF<Bits<PORTS>>,
    issued_header: DFF<Bit>,
    header_word: DFF<Bits<32>>,

    held: Signal<Local, Trees>,
    note: Signal<Local, Note>,
    some: Signal<Local, Terms>,
    all: Signal<Local, Terms>,
    giving: Signal<Local, Bits<PORTS>>,
    outcome: Signal<Local, CollectiveHeader>,
    element_code: Signal<Local, Bits<4>>,
    final_byte: Signal<Local, Bits<12>>,
    ends_header: Signal<Local, Bit>,
    ends_packet: Signal<Local, Bit>,
    #[default(constant((8 * RECORD_BYTES).div_ceil(DATA_BITS) - 1))]
    final_header_row: Constant<Row>,
    #[default(constant(clog2(DATA_BITS / 8)))]
    byte_bits: Constant<Bits<3>>,
    #[default(Constant::new(Task::default()))]
    no_task: Constant<Task>,
}

impl<const DATA_BITS: usize, const PORTS: usize> Logic for Gather<DATA_BITS, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, stuck, chosen, members, is_root, givers);
        dff_setup!(self, clock, some_terms, all_terms, next_row, final_row);
        dff_setup!(self, clock, issued, contributing, issued_header, header_word);
        clock!(self, clock, round_robin);
        self.round_robin.reset.next = self.reset.val();
        self.tree.next = self.chosen.q.val();
        self.row.next = self.next_row.q.val();
        self.in_header.next = self.issued_header.q.val();
        self.header.next = self.header_word.q.val();
        self.held.next = 0.into();
        for p in 0..PORTS {
            self.held.next = self.held.val() | self.holding[p].val();
            self.tasks[p].next = self.no_task.val();
            if self.contributing.q.val().get_bit(p) {
                self.tasks[p].next = self.issued.q.val();
            }
        }

        self.round_robin.taken.next = true;
        self.round_robin.requests.next = 0.into();
        if (self.stage.q.val() == Stage::Choose) && self.held.val().any() {
            self.round_robin.requests.next = self.held.val() & !self.stuck.q.val();
            for t in 0..MAX_TREES {
                if !self.children[t].val().any() {
                    self.round_robin.requests.next =
                        self.round_robin.requests.val().replace_bit(t, false);
                }
                for p in 0..PORTS {
                    if self.children[t].val().get_bit(p) && !self.holding[p].val().get_bit(t) {
                        self.round_robin.requests.next =
                            self.round_robin.requests.val().replace_bit(t, false);
                    }
                }
            }
        }

        self.outcome.next = bit_cast::<256, 32>(self.some_terms.q.val()).into();
        self.outcome.next.tree = bit_cast::<6, 3>(self.chosen.q.val());
        self.outcome.next.kind = PacketKind::Contribution;
        if self.is_root.q.val() {
            self.outcome.next.kind = PacketKind::Result;
        }
        self.ends_header.next = (self.stage.q.val() == Stage::Header)
            && (self.next_row.q.val() == self.final_header_row.val());
        self.ends_packet.next = (self.ends_header.val() && !self.givers.q.val().any())
            || ((self.stage.q.val() == Stage::Payload)
                && (self.next_row.q.val() == self.final_row.q.val()));
        self.issues.next = self.room.val()
            && ((self.stage.q.val() == Stage::Header) || (self.stage.q.val() == Stage::Payload));
        self.working.next = self.issues.val() || (self.stage.q.val() == Stage::Collect);
        self.used.next = 0.into();
        self.contributing.d.next = 0.into();

        if self.round_robin.requests.val().any() {
            for t in 0..MAX_TREES {
                if self.round_robin.grant.val().get_bit(t) {
                    self.chosen.d.next = t.to_bits();
                    self.members.d.next = self.children[t].val();
                    self.is_root.d.next = !self.parents[t].val().any();
                }
            }
            self.stage.d.next = Stage::Recall;
        } else if self.stage.q.val() == Stage::Recall {
            self.stage.d.next = Stage::Collect;
        } else if self.stage.q.val() == Stage::Collect {
            self.some.next = 0.into();
            self.all.next = !self.some.val();
            self.giving.next = 0.into();
            for p in 0..PORTS {
                self.note.next = self.notes[p].val();
                if self.members.q.val().get_bit(p) {
                    self.some.next = self.some.val() | self.note.val().terms;
                    self.all.next = self.all.val() & self.note.val().terms;
                    self.giving.next =
                        self.giving.val().replace_bit(p, self.note.val().has_payload);
                }
            }
            self.some_terms.d.next = self.some.val();
            self.all_terms.d.next = self.all.val();
            self.givers.d.next = self.giving.val();
            self.stage.d.next = Stage::Check;
        } else if self.stage.q.val() == Stage::Check {
            self.final_byte.next = self.outcome.val().bytes - 1;
            self.final_byte.next = self.final_byte.val() >> self.byte_bits.val();
            self.final_row.d.next = self.final_byte.val().get_bits::<8>(0);
            self.next_row.d.next = 0.into();
            self.stage.d.next = Stage::Header;
            // A result that promised bytes and had none would upset the cards.
            if (self.some_terms.q.val() != self.all_terms.q.val())
                || (self.is_root.q.val()
                    && !self.givers.q.val().any()
                    && (self.outcome.val().bytes != 0))
            {
                self.stuck.d.next =
                    self.stuck.q.val().replace_bit(self.chosen.q.val().index(), true);
                self.stage.d.next = Stage::Choose;
            }
        } else if self.issues.val() {
            self.issued.d.next.valid = true;
            self.issued.d.next.operation = self.outcome.val().operation;
            self.element_code.next = bit_cast::<4, 3>(self.outcome.val().element);
            self.element_code.next =
                self.element_code.val().replace_bit(3, self.outcome.val().small);
            self.issued.d.next.element = self.element_code.val().into();
            self.issued.d.next.last = self.ends_packet.val();
            self.issued_header.d.next = self.stage.q.val() == Stage::Header;
            self.header_word.d.next = 0.into();
            if !self.next_row.q.val().any() {
                self.header_word.d.next = bit_cast::<32, 256>(self.outcome.val().to_bits());
            }
            self.contributing.d.next = self.givers.q.val();
            if self.stage.q.val() == Stage::Header {
                self.contributing.d.next = 1.into();
            }
            self.next_row.d.next = self.next_row.q.val() + 1;
            if self.ends_packet.val() {
                self.used.next = self.members.q.val();
                self.stage.d.next = Stage::Choose;
            } else if self.ends_header.val() {
                self.next_row.d.next = 0.into();
                self.stage.d.next = Stage::Payload;
            }
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Choose;
            self.stuck.d.next = 0.into();
            self.contributing.d.next = 0.into();
        }
    }
}
