use super::{Job, Pass, Purpose, Round};
use crate::cells::{Fifo, Sink, Source, bundle};
use crate::records::{Context, Element, Operation, PacketBytes, PacketKind, PartialHeader, Raw};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

bundle! {
    /// Who has added an accumulator's rounds, and how many.
    struct Plan {
        owner: Context,
        rounds: Bits<4>,
    }

    /// Vectors that differ in this do not belong together.
    struct Shape {
        bytes: PacketBytes,
        operation: Operation,
        element: Element,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Choose,
    /// These two go on to `following`, once the RAMs show the job's rows or the pass is done.
    Look,
    Move,
    /// A partial goes to its slot.
    Land,
    Landed,
    /// A new job.
    Begin,
    /// The two halves of a round.
    Send,
    Meet,
    Advance,
    Finish,
}

/// Decides on each pass. It starts none that would have to wait for the link or the host, so it can
/// always take a partial.
#[derive(LogicBlock, Default)]
pub struct RoundSequencer {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub node: Signal<In, Bits<16>>,
    pub jobs: Sink<Job>,
    pub arriving: Sink<Raw>,
    /// Once `ready`, these two stay so until they are given one.
    pub leaving: Source<PartialHeader>,
    pub finished: Source<Job>,
    pub running: Signal<Out, Bit>,
    pub current: Signal<Out, Job>,
    pub route: Signal<Out, Pass>,
    pub done: Signal<In, Bit>,
    /// The current job is a `BadCommand`.
    pub refused: Signal<Out, Bit>,
    pub working: Signal<Out, Bit>,

    stage: DFF<Stage>,
    following: DFF<Stage>,
    job: DFF<Job>,
    pass: DFF<Pass>,
    /// By accumulator. One that is in use has its job here, among the `due` or among the `waiting`.
    in_use: DFF<Bits<8>>,
    has_plan: DFF<Bits<8>>,
    plans: RAM<Plan, 3>,
    is_waiting: DFF<Bits<8>>,
    waiting: RAM<Job, 3>,
    due: Fifo<Job, 3>,
    /// By accumulator and round.
    rounds: RAM<Round, 7>,
    is_full: DFF<Bits<128>>,
    shapes: RAM<Shape, 7>,

    header: Signal<Local, PartialHeader>,
    destination: Signal<Local, Bits<16>>,
    number: Signal<Local, Bits<3>>,
    slot: Signal<Local, Bits<7>>,
    shape: Signal<Local, Shape>,
    is_own: Signal<Local, Bit>,
    /// The rounds that the job's context has and keeps.
    kept: Signal<Local, Bits<4>>,
}

impl Logic for RoundSequencer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, following, job, pass);
        dff_setup!(self, clock, in_use, has_plan, is_waiting, is_full);
        clock!(self, clock, due);
        self.due.reset.next = self.reset.val();
        self.header.next = self.arriving.data.val().into();
        self.destination.next = self.header.val().destination;
        self.number.next = self.job.q.val().accumulator;
        self.slot.next =
            (bit_cast::<7, 3>(self.number.val()) << 4) | bit_cast::<7, 4>(self.job.q.val().round);
        self.shape.next.bytes = self.job.q.val().bytes;
        self.shape.next.operation = self.job.q.val().operation;
        self.shape.next.element = self.job.q.val().element;
        self.is_own.next = self.has_plan.q.val().get_bit(self.number.val().index())
            && (self.plans.read_data.val().owner == self.job.q.val().owner);
        self.kept.next = 0.into();
        if self.is_own.val()
            && !(self.job.q.val().restarts && (self.job.q.val().purpose == Purpose::AddRound))
        {
            self.kept.next = self.plans.read_data.val().rounds;
        }

        self.plans.read_clock.next = self.clock.val();
        self.plans.read_address.next = self.number.val();
        self.plans.write_clock.next = self.clock.val();
        self.plans.write_enable.next = false;
        self.plans.write_address.next = self.number.val();
        self.plans.write_data.next.owner = self.job.q.val().owner;
        self.plans.write_data.next.rounds = self.kept.val() + 1;
        self.rounds.read_clock.next = self.clock.val();
        self.rounds.read_address.next = self.slot.val();
        self.rounds.write_clock.next = self.clock.val();
        self.rounds.write_enable.next = false;
        self.rounds.write_address.next =
            (bit_cast::<7, 3>(self.number.val()) << 4) | bit_cast::<7, 4>(self.kept.val());
        self.rounds.write_data.next = self.job.q.val().added;
        self.waiting.read_clock.next = self.clock.val();
        self.waiting.read_address.next = self.number.val();
        self.waiting.write_clock.next = self.clock.val();
        self.waiting.write_enable.next = false;
        self.waiting.write_address.next = self.number.val();
        self.waiting.write_data.next = self.job.q.val();
        self.shapes.read_clock.next = self.clock.val();
        self.shapes.read_address.next = self.slot.val();
        self.shapes.write_clock.next = self.clock.val();
        self.shapes.write_enable.next = false;
        self.shapes.write_address.next = self.slot.val();
        self.shapes.write_data.next = self.shape.val();

        self.leaving.valid.next = false;
        self.leaving.data.next = 0.into();
        self.leaving.data.next.kind = PacketKind::Partial;
        self.leaving.data.next.last = true;
        self.leaving.data.next.bytes = self.job.q.val().bytes;
        self.leaving.data.next.accumulator = self.number.val();
        self.leaving.data.next.round = self.rounds.read_data.val().peer_round;
        self.leaving.data.next.operation = self.job.q.val().operation;
        self.leaving.data.next.element = self.job.q.val().element.into();
        self.leaving.data.next.destination = self.rounds.read_data.val().peer;
        self.leaving.data.next.origin =
            (bit_cast::<16, 6>(self.job.q.val().owner) << 10) | self.node.val();
        self.due.push.valid.next = self.stage.q.val() == Stage::Advance;
        self.due.push.data.next = self.job.q.val();
        self.due.push.data.next.round = self.job.q.val().round + 1;
        self.finished.valid.next = self.stage.q.val() == Stage::Finish;
        self.finished.data.next = self.job.q.val();
        self.arriving.ready.next = self.stage.q.val() == Stage::Landed;
        self.running.next = self.stage.q.val() == Stage::Move;
        self.current.next = self.job.q.val();
        self.route.next = self.pass.q.val();
        self.working.next = self.stage.q.val() == Stage::Look;
        self.due.pop.ready.next = false;
        self.jobs.ready.next = false;
        self.refused.next = false;

        match self.stage.q.val() {
            Stage::Choose => {
                if self.arriving.valid.val() {
                    self.job.d.next.owner = self.destination.val().get_bits::<6>(10);
                    self.job.d.next.accumulator = self.header.val().accumulator;
                    self.job.d.next.round = self.header.val().round;
                    self.job.d.next.bytes = self.header.val().bytes;
                    self.job.d.next.operation = self.header.val().operation;
                    self.job.d.next.element = self.header.val().element.into();
                    self.following.d.next = Stage::Land;
                    self.stage.d.next = Stage::Look;
                } else if self.due.pop.valid.val()
                    && self.leaving.ready.val()
                    && self.finished.ready.val()
                {
                    self.due.pop.ready.next = true;
                    self.job.d.next = self.due.pop.data.val();
                    self.following.d.next = Stage::Send;
                    self.stage.d.next = Stage::Look;
                } else if self.jobs.valid.val() && self.finished.ready.val() {
                    self.jobs.ready.next = true;
                    self.job.d.next = self.jobs.data.val();
                    self.following.d.next = Stage::Begin;
                    self.stage.d.next = Stage::Look;
                }
            }
            Stage::Look => {
                self.pass.d.next = 0.into();
                self.stage.d.next = self.following.q.val();
            }
            Stage::Move => {
                if self.done.val() {
                    self.stage.d.next = self.following.q.val();
                }
            }
            Stage::Land => {
                self.pass.d.next.from_partial = true;
                self.pass.d.next.to_slot = self.is_own.val();
                self.following.d.next = Stage::Landed;
                self.stage.d.next = Stage::Move;
            }
            Stage::Landed => {
                self.stage.d.next = Stage::Choose;
                if self.is_own.val() {
                    self.is_full.d.next =
                        self.is_full.q.val().replace_bit(self.slot.val().index(), true);
                    self.shapes.write_enable.next = true;
                    // At once, since the peer's next may be right behind.
                    if self.is_waiting.q.val().get_bit(self.number.val().index())
                        && (self.waiting.read_data.val().round == self.job.q.val().round)
                    {
                        self.job.d.next = self.waiting.read_data.val();
                        self.following.d.next = Stage::Meet;
                        self.stage.d.next = Stage::Look;
                    }
                }
            }
            Stage::Begin => {
                self.pass.d.next.from_operand = true;
                self.following.d.next = Stage::Finish;
                self.stage.d.next = Stage::Move;
                if (self.job.q.val().purpose == Purpose::Addend)
                    || (self.job.q.val().purpose == Purpose::Announce)
                {
                    self.pass.d.next.from_addend = true;
                    self.pass.d.next.to_memory = true;
                } else if self.in_use.q.val().get_bit(self.number.val().index())
                    || ((self.job.q.val().purpose == Purpose::AddRound) && self.kept.val().all())
                {
                    self.refused.next = true;
                    self.following.d.next = Stage::Choose;
                } else if self.job.q.val().purpose == Purpose::AddRound {
                    self.plans.write_enable.next = true;
                    self.rounds.write_enable.next = true;
                    self.has_plan.d.next =
                        self.has_plan.q.val().replace_bit(self.number.val().index(), true);
                    self.is_full.d.next = self
                        .is_full
                        .q
                        .val()
                        .replace_bit(self.rounds.write_address.val().index(), false);
                } else {
                    self.in_use.d.next =
                        self.in_use.q.val().replace_bit(self.number.val().index(), true);
                    // The one before the first.
                    self.job.d.next.round = 15.into();
                    self.job.d.next.rounds = self.kept.val();
                    self.pass.d.next.to_accumulator = true;
                    self.following.d.next = Stage::Advance;
                }
            }
            Stage::Send => {
                self.pass.d.next.from_accumulator = true;
                self.stage.d.next = Stage::Move;
                if self.job.q.val().round == self.job.q.val().rounds {
                    self.in_use.d.next =
                        self.in_use.q.val().replace_bit(self.number.val().index(), false);
                    self.pass.d.next.to_memory = self.job.q.val().writes;
                    self.following.d.next = Stage::Finish;
                } else if self.rounds.read_data.val().sends {
                    self.leaving.valid.next = true;
                    self.pass.d.next.to_link = true;
                    self.following.d.next = Stage::Meet;
                } else {
                    self.stage.d.next = Stage::Meet;
                }
            }
            Stage::Meet => {
                if !self.rounds.read_data.val().receives {
                    self.stage.d.next = Stage::Advance;
                } else if self.is_full.q.val().get_bit(self.slot.val().index())
                    && (self.shapes.read_data.val() == self.shape.val())
                {
                    self.is_full.d.next =
                        self.is_full.q.val().replace_bit(self.slot.val().index(), false);
                    self.is_waiting.d.next =
                        self.is_waiting.q.val().replace_bit(self.number.val().index(), false);
                    self.pass.d.next = 0.into();
                    self.pass.d.next.from_accumulator = !self.rounds.read_data.val().replaces;
                    self.pass.d.next.from_slot = true;
                    self.pass.d.next.to_accumulator = true;
                    self.following.d.next = Stage::Advance;
                    self.stage.d.next = Stage::Move;
                } else {
                    self.waiting.write_enable.next = true;
                    self.is_waiting.d.next =
                        self.is_waiting.q.val().replace_bit(self.number.val().index(), true);
                    self.stage.d.next = Stage::Choose;
                }
            }
            _ => self.stage.d.next = Stage::Choose,
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Choose;
            self.job.d.next = 0.into();
            self.in_use.d.next = 0.into();
            self.has_plan.d.next = 0.into();
            self.is_waiting.d.next = 0.into();
            self.is_full.d.next = 0.into();
        }
    }
}
