use crate::cells::{Arbiter, Beat, BeatSink, constant, each};
use crate::records::CollectiveHeader;
use crate::reduce::Task;
use matchwire_spec::RECORD_BYTES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    /// Looking for a group in which every member shows a packet.
    Choose,
    /// Comparing the members' headers.
    Check,
    /// Taking a beat from all members at once.
    Stream,
}

/// Finds a group whose contributions have all come, and lines their beats up for the tree.
///
/// A group's lowest member is its leader. Only the leader's header goes into the tree.
#[derive(LogicBlock, SmartDefault)]
pub struct Gather<const W: usize, const P: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub inputs: [BeatSink<W>; P],
    /// There is room after the tree for another beat.
    pub room: Signal<In, Bit>,
    /// A beat is taken, and will be at the outputs in the next cycle.
    pub issues: Signal<Out, Bit>,
    #[default(each())]
    pub tasks: [Signal<Out, Task>; P],
    #[default(each())]
    pub operands: [Signal<Out, Bits<W>>; P],
    pub checking: Signal<Out, Bit>,

    #[default(each())]
    heads: [Head<W>; P],
    turns: Arbiter<P>,
    phase: DFF<Phase>,
    leader: DFF<Bits<P>>,
    first_word: DFF<Bits<64>>,
    header_beats_left: DFF<Bits<3>>,
    /// Leaders whose members show other headers. Only the end of a packet can change that.
    refused: DFF<Bits<P>>,
    issued: DFF<Task>,
    contributing: DFF<Bits<P>>,
    #[default(each())]
    beats: [DFF<Bits<W>>; P],

    header: Signal<Local, CollectiveHeader>,
    members: Signal<Local, Bits<P>>,
    offering: Signal<Local, Bits<P>>,
    all_offering: Signal<Local, Bits<16>>,
    agreed: Signal<Local, Bit>,
    last: Signal<Local, Bit>,
    #[default(constant((8 * RECORD_BYTES).div_ceil(W)))]
    header_beats: Constant<Bits<3>>,
    #[default(Constant::new(Task::default()))]
    no_task: Constant<Task>,
}

impl<const W: usize, const P: usize> Logic for Gather<W, P> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, leader, first_word, header_beats_left, refused);
        dff_setup!(self, clock, issued, contributing);
        clock!(self, clock, turns);
        self.turns.reset.next = self.reset.val();
        self.header.next = bit_cast::<256, 64>(self.first_word.q.val()).into();
        self.members.next = bit_cast::<P, 16>(self.header.val().members);

        self.offering.next = 0.into();
        for p in 0..P {
            self.heads[p].beat.next = self.inputs[p].data.val();
            if self.inputs[p].valid.val() {
                self.offering.next = self.offering.val().replace_bit(p, true);
            }
        }
        self.all_offering.next = bit_cast::<16, P>(self.offering.val());
        self.turns.requests.next = 0.into();
        self.turns.taken.next = true;
        if (self.phase.q.val() == Phase::Choose) && self.offering.val().any() {
            for p in 0..P {
                if self.heads[p].leader.val().get_bit(p)
                    && !(self.heads[p].members.val() & !self.all_offering.val()).any()
                    && !self.refused.q.val().get_bit(p)
                {
                    self.turns.requests.next = self.turns.requests.val().replace_bit(p, true);
                }
            }
        }
        self.checking.next = self.phase.q.val() == Phase::Check;
        self.issues.next = (self.phase.q.val() == Phase::Stream)
            && self.room.val()
            && !(self.members.val() & !self.offering.val()).any();

        for p in 0..P {
            self.inputs[p].ready.next = self.issues.val() && self.members.val().get_bit(p);
            self.beats[p].clock.next = self.clock.val();
            self.beats[p].d.next = self.beats[p].q.val();
            if self.inputs[p].ready.val() {
                self.beats[p].d.next = self.heads[p].data.val();
            }
            self.operands[p].next = self.beats[p].q.val();
            if self.contributing.q.val().get_bit(p) {
                self.tasks[p].next = self.issued.q.val();
            } else {
                self.tasks[p].next = self.no_task.val();
            }
        }

        self.contributing.d.next = 0.into();
        match self.phase.q.val() {
            Phase::Choose => {
                if self.turns.requests.val().any() {
                    self.phase.d.next = Phase::Check;
                    self.leader.d.next = self.turns.grant.val();
                    for p in 0..P {
                        if self.turns.grant.val().get_bit(p) {
                            self.first_word.d.next = self.heads[p].first_word.val();
                        }
                    }
                }
            }
            Phase::Check => {
                self.agreed.next = true;
                for p in 0..P {
                    if self.members.val().get_bit(p)
                        && (self.heads[p].first_word.val() != self.first_word.q.val())
                    {
                        self.agreed.next = false;
                    }
                }
                self.header_beats_left.d.next = self.header_beats.val();
                if self.agreed.val() {
                    self.phase.d.next = Phase::Stream;
                } else {
                    self.phase.d.next = Phase::Choose;
                    self.refused.d.next = self.refused.q.val() | self.leader.q.val();
                }
            }
            Phase::Stream => {
                if self.issues.val() {
                    self.last.next = false;
                    for p in 0..P {
                        if self.leader.q.val().get_bit(p) && self.heads[p].last.val() {
                            self.last.next = true;
                        }
                    }
                    self.issued.d.next.valid = true;
                    self.issued.d.next.operation = self.header.val().operation;
                    self.issued.d.next.element = self.header.val().element;
                    self.issued.d.next.last = self.last.val();
                    self.contributing.d.next = self.members.val();
                    if self.header_beats_left.q.val().any() {
                        self.header_beats_left.d.next = self.header_beats_left.q.val() - 1;
                        self.contributing.d.next = self.leader.q.val();
                    }
                    if self.last.val() {
                        self.phase.d.next = Phase::Choose;
                        self.refused.d.next = 0.into();
                    }
                }
            }
        }

        if self.reset.val() {
            self.phase.d.next = Phase::Choose;
            self.refused.d.next = 0.into();
            self.contributing.d.next = 0.into();
        }
    }
}

/// The parts of the beat that a port shows, on the chance that it starts a packet.
#[derive(LogicBlock, SmartDefault)]
struct Head<const W: usize> {
    beat: Signal<In, Beat<W>>,
    data: Signal<Out, Bits<W>>,
    last: Signal<Out, Bit>,
    first_word: Signal<Out, Bits<64>>,
    members: Signal<Out, Bits<16>>,
    leader: Signal<Out, Bits<16>>,
    header: Signal<Local, CollectiveHeader>,
}

impl<const W: usize> Logic for Head<W> {
    #[hdl_gen]
    fn update(&mut self) {
        self.data.next = self.beat.val().data;
        self.last.next = self.beat.val().last;
        self.first_word.next = self.data.val().get_bits::<64>(0);
        self.header.next = bit_cast::<256, 64>(self.first_word.val()).into();
        self.members.next = self.header.val().members;
        self.leader.next = self.members.val() & !(self.members.val() - 1);
    }
}
