use super::address_map::AddressMap;
use super::packet_memory::PacketMemory;
use super::{Call, Claim, CoreSet, Fill, Job, Limits, Progress, Purpose, Row, RowStore};
use super::{StateAccess, Verdict};
use crate::cells::{Source, each};
use crate::records::*;
use crate::riscv::{Hart, Word};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Free,
    Loading,
    Running,
    /// What the job has asked for must not land in the next one's memory.
    Draining,
    Reporting,
    Finishing,
    Retiring,
}

/// A hart with its code, memory and registers, which has one job at a time.
#[derive(LogicBlock, SmartDefault)]
pub struct HandlerCore<
    const DATA_BITS: usize,
    const LANES: usize,
    const LOCAL_ROW_BITS: usize,
    const CODE_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub code_store: Signal<In, RowStore>,

    pub claimed: Signal<In, Bit>,
    pub claim: Signal<In, Claim>,
    /// The claim's elders. This core `suits` it if no other context has been here since the last
    /// wipe.
    pub kin: Signal<In, CoreSet>,
    pub is_kin: Signal<Out, Bit>,
    pub suits: Signal<Out, Bit>,
    pub wiping: Signal<Out, Bit>,
    pub progress: Signal<In, Progress>,
    pub occupied: Signal<Out, Bit>,
    pub heading: Signal<Out, Bit>,
    pub passed: Signal<Out, Bit>,

    pub filling: Signal<In, Bit>,
    pub fill: Signal<In, Fill<DATA_BITS>>,
    pub reading: Signal<In, Bit>,
    pub read_row: Signal<In, Row>,
    pub row: Signal<Out, Bits<DATA_BITS>>,

    /// A call holds still until it is `decided`, or its rows have been read and it is `released`.
    pub calls: Source<Call>,
    pub may_request: Signal<In, Bit>,
    pub may_supply: Signal<In, Bit>,
    pub decided: Signal<In, Bit>,
    pub verdict: Signal<In, Verdict>,
    pub released: Signal<In, Bit>,

    pub state: Source<StateAccess>,
    pub answered: Signal<In, Bit>,
    pub old_word: Signal<In, Word>,
    pub traces: Source<JobTrace>,

    hart: Hart,
    code: RAM<Bits<64>, CODE_ROW_BITS>,
    memory: PacketMemory<DATA_BITS, LANES, LOCAL_ROW_BITS>,
    map: AddressMap,
    stage: DFF<Stage>,
    job: DFF<Job>,
    limits: DFF<Limits>,
    skipped: DFF<Bit>,
    elders: DFF<CoreSet>,
    has_header: DFF<Bit>,
    has_passed: DFF<Bit>,
    cycles: DFF<Bits<30>>,
    fetched_word: DFF<Bits<13>>,
    #[default(each())]
    order_words: [DFF<Word>; 8],
    operand: DFF<Word>,
    lost: DFF<Bit>,
    transfers: DFF<Bits<8>>,
    ordering: DFF<Bit>,
    has_called: DFF<Bit>,
    /// An access to the state is offered, and is under way.
    asking: DFF<Bit>,
    has_asked: DFF<Bit>,
    asked: DFF<StateAccess>,
    /// What the last load gives, unless that was of the core's memory.
    load_was_local: DFF<Bit>,
    word: DFF<Word>,

    claimed_job: Signal<Local, Job>,
    claimed_id: Signal<Local, Bits<10>>,
    own_id: Signal<Local, Bits<10>>,
    code_word: Signal<Local, Bits<13>>,
    address: Signal<Local, Word>,
    grain: Signal<Local, Bits<10>>,
    register: Signal<Local, CoreRegister>,
    number: Signal<Local, Bits<4>>,
    to_register: Signal<Local, Bit>,
    order_word: Signal<Local, Word>,
    order_bits: Signal<Local, Raw>,
    order: Signal<Local, HandlerOrder>,
    in_turn: Signal<Local, Bit>,
    is_served: Signal<Local, Bit>,
    began: Signal<Local, Bit>,
    ending: Signal<Local, Ending>,
    is_mpi: Signal<Local, Bit>,
    finishes: Signal<Local, Bit>,
}

impl<
    const DATA_BITS: usize,
    const LANES: usize,
    const LOCAL_ROW_BITS: usize,
    const CODE_ROW_BITS: usize,
> Logic for HandlerCore<DATA_BITS, LANES, LOCAL_ROW_BITS, CODE_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, job, limits, skipped, elders, has_header, has_passed);
        dff_setup!(self, clock, cycles, fetched_word, operand, lost, transfers, ordering);
        dff_setup!(self, clock, has_called, asking, has_asked, asked, load_was_local, word);
        clock!(self, clock, hart, memory);
        self.hart.reset.next = self.reset.val();
        self.memory.reset.next = self.reset.val();

        // Among the other cores.
        self.claimed_job.next = self.claim.val().job;
        self.claimed_id.next = self.claimed_job.val().id;
        self.own_id.next = self.job.q.val().id;
        self.occupied.next = self.stage.q.val() != Stage::Free;
        self.heading.next = self.has_header.q.val();
        self.passed.next = self.has_passed.q.val();
        self.suits.next =
            self.claimed_id.val().get_bits::<6>(4) == self.own_id.val().get_bits::<6>(4);
        self.is_kin.next = (self.claimed_id.val() == self.own_id.val())
            && ((self.claimed_job.val().peer == self.job.q.val().peer)
                || (self.claimed_job.val().kind == JobKind::Outgoing)
                || (self.claimed_job.val().kind == JobKind::Query));
        self.elders.d.next = self.elders.q.val() & self.progress.val().occupied;

        // Instructions.
        self.code.write_clock.next = self.clock.val();
        self.code.write_enable.next = self.code_store.val().valid;
        self.code.write_address.next = bit_cast::<CODE_ROW_BITS, 15>(self.code_store.val().row);
        self.code.write_data.next = self.code_store.val().data;
        self.code_word.next =
            self.limits.q.val().code_start + self.hart.fetch_address.val().get_bits::<13>(2);
        if self.hart.again.val() {
            self.code_word.next = self.fetched_word.q.val();
        }
        self.code.read_clock.next = self.clock.val();
        self.code.read_address.next = self.code_word.val().get_bits::<CODE_ROW_BITS>(1);
        self.fetched_word.d.next = self.code_word.val();
        self.hart.instruction.next = self.code.read_data.val().get_bits::<32>(0);
        if self.fetched_word.q.val().get_bit(0) {
            self.hart.instruction.next = self.code.read_data.val().get_bits::<32>(32);
        }
        self.hart.fetch_refused.next = self.hart.fetched_address.val().get_bit(1)
            || self.hart.fetched_address.val().get_bits::<16>(16).any()
            || (self.hart.fetched_address.val().get_bits::<14>(2)
                >= self.limits.q.val().code_words);
        self.hart.budget.next = self.limits.q.val().budget;
        self.hart.start.next =
            self.filling.val() && self.fill.val().starts && !self.skipped.q.val();

        // Its memory.
        self.map.access.next = self.hart.access.data.val();
        self.map.state_grains.next = self.limits.q.val().state_grains;
        self.memory.wipe.next = self.claimed.val() && !self.suits.val();
        self.wiping.next = self.memory.wiping.val();
        self.memory.filling.next = self.filling.val();
        self.memory.fill.next = self.fill.val();
        self.memory.reading.next = self.reading.val();
        self.memory.read_row.next = self.read_row.val();
        self.row.next = self.memory.row.val();
        self.memory.access.valid.next = self.hart.access.valid.val() && self.map.is_local.val();
        self.memory.access.data.next = self.hart.access.data.val();
        self.memory.mask.next = self.map.mask.val();
        self.hart.loaded.next = self.word.q.val();
        if self.load_was_local.q.val() {
            self.hart.loaded.next = self.memory.loaded.val();
        }

        // The state.
        self.state.valid.next = self.asking.q.val();
        self.state.data.next = self.asked.q.val();
        if self.state.ready.val() {
            self.asking.d.next = false;
        }
        if self.answered.val() {
            self.has_asked.d.next = false;
            self.word.d.next = self.old_word.val();
        } else if self.hart.access.valid.val() && self.map.is_state.val() && !self.has_asked.q.val()
        {
            self.asking.d.next = true;
            self.has_asked.d.next = true;
            self.address.next = self.hart.access.data.val().address;
            self.grain.next =
                self.limits.q.val().state_start + self.address.val().get_bits::<10>(8);
            self.asked.d.next.word = (bit_cast::<16, 10>(self.grain.val()) << 6)
                | bit_cast::<16, 6>(self.address.val().get_bits::<6>(2));
            self.asked.d.next.adds = self.map.adds.val();
            self.asked.d.next.data = self.operand.q.val();
            self.asked.d.next.mask = 0.into();
            if self.hart.access.data.val().is_store {
                self.asked.d.next.data = self.hart.access.data.val().data;
            }
            if self.hart.access.data.val().is_store || self.map.swaps.val() {
                self.asked.d.next.mask = self.map.mask.val();
            }
        }

        // Its registers.
        self.register.next = self.map.register.val();
        self.number.next = self.register.val().into();
        self.to_register.next = self.hart.access.valid.val() && self.map.is_register.val();
        self.is_served.next = self.decided.val() || self.released.val();
        self.order_bits.next = 0.into();
        for w in 0..8 {
            self.order_words[w].clock.next = self.clock.val();
            self.order_words[w].d.next = self.order_words[w].q.val();
            if self.claimed.val() {
                self.order_words[w].d.next = 0.into();
            } else if self.to_register.val() && (self.number.val().index() == w) {
                self.order_words[w].d.next = self.hart.access.data.val().data;
            }
            self.order_word.next = self.order_words[w].q.val();
            self.order_bits.next =
                (self.order_bits.val() >> 32) | (bit_cast::<256, 32>(self.order_word.val()) << 224);
        }
        self.order.next = self.order_bits.val().into();
        if self.to_register.val() {
            match self.register.val() {
                CoreRegister::Order => self.ordering.d.next = !self.is_served.val(),
                CoreRegister::Operand => self.operand.d.next = self.hart.access.data.val().data,
                CoreRegister::HeaderDone => self.has_header.d.next = false,
                _ => {
                    self.word.d.next = 0.into();
                    if self.lost.q.val() {
                        self.word.d.next = 1.into();
                    }
                }
            }
        }
        if self.hart.access.valid.val() {
            self.load_was_local.d.next = self.map.is_local.val();
        }

        self.hart.refusal.next = Ending::Returned;
        self.hart.access.ready.next = self.answered.val();
        if self.map.is_local.val() {
            self.hart.access.ready.next = self.memory.access.ready.val();
        } else if self.map.is_register.val() {
            match self.register.val() {
                CoreRegister::Order => self.hart.access.ready.next = self.is_served.val(),
                CoreRegister::AwaitHeader => {
                    self.hart.access.ready.next =
                        !(self.elders.q.val() & self.progress.val().heading).any()
                }
                CoreRegister::AwaitElders => {
                    self.hart.access.ready.next = !self.elders.q.val().any()
                }
                CoreRegister::AwaitTransfers => {
                    self.hart.access.ready.next = !self.transfers.q.val().any()
                }
                _ => self.hart.access.ready.next = true,
            }
            if self.decided.val() {
                self.hart.refusal.next = self.verdict.val().ending;
            }
        } else if !self.map.is_state.val() {
            self.hart.refusal.next = Ending::BadAccess;
        }

        // Its calls.
        self.ending.next = self.hart.stop.val().ending;
        if self.skipped.q.val() {
            self.ending.next = Ending::Skipped;
        }
        self.is_mpi.next = (self.job.q.val().kind == JobKind::Received)
            || (self.job.q.val().kind == JobKind::Sending);
        self.finishes.next = self.job.q.val().last
            && (self.is_mpi.val()
                || (self.job.q.val().kind == JobKind::Outgoing)
                || (self.job.q.val().kind == JobKind::Query));
        self.in_turn.next =
            self.order.val().in_turn || (self.order.val().action == HandlerAction::Supply);
        self.calls.data.next.order = self.order.val();
        self.calls.data.next.job = self.job.q.val();
        self.calls.data.next.stop = self.hart.stop.val();
        self.calls.data.next.passed = self.has_passed.q.val();
        self.calls.data.next.skipped = self.skipped.q.val();
        self.calls.data.next.purpose = Purpose::Order;
        self.calls.valid.next = false;
        if self.stage.q.val() == Stage::Reporting {
            self.calls.data.next.purpose = Purpose::Failure;
            self.calls.valid.next = true;
        } else if self.stage.q.val() == Stage::Finishing {
            self.calls.data.next.purpose = Purpose::Finish;
            self.calls.valid.next = self.finishes.val() && !self.elders.q.val().any();
        } else if self.ordering.q.val()
            && !(self.in_turn.val() && (self.elders.q.val() & !self.progress.val().passed).any())
        {
            // A packet that could not leave would hold up the mover.
            match self.order.val().action {
                HandlerAction::Enqueue => self.calls.valid.next = self.may_request.val(),
                HandlerAction::Put => self.calls.valid.next = self.may_request.val(),
                HandlerAction::Get => self.calls.valid.next = self.may_request.val(),
                HandlerAction::Supply => self.calls.valid.next = self.may_supply.val(),
                _ => self.calls.valid.next = true,
            }
        }
        if self.has_called.q.val() {
            self.calls.valid.next = false;
        }
        self.has_called.d.next =
            self.calls.ready.val() || (self.has_called.q.val() && !self.is_served.val());
        self.began.next = false;
        if self.ordering.q.val() && self.is_served.val() {
            self.lost.d.next = self.decided.val() && self.verdict.val().lost;
            self.has_passed.d.next = self.has_passed.q.val() || self.in_turn.val();
            self.began.next = (self.released.val()
                || (self.verdict.val().ending == Ending::Returned))
                && (self.order.val().bytes != 0)
                && ((self.order.val().action == HandlerAction::Read)
                    || (self.order.val().action == HandlerAction::Combine));
        }
        if self.filling.val() && self.fill.val().lands {
            if !self.began.val() {
                self.transfers.d.next = self.transfers.q.val() - 1;
            }
        } else if self.began.val() {
            self.transfers.d.next = self.transfers.q.val() + 1;
        }

        // Its job, from start to end.
        self.traces.valid.next = self.stage.q.val() == Stage::Retiring;
        self.traces.data.next = 0.into();
        if self.stage.q.val() == Stage::Retiring {
            self.traces.data.next.owner = self.own_id.val().get_bits::<6>(4);
            self.traces.data.next.attachment = self.own_id.val().get_bits::<4>(0);
            self.traces.data.next.ending = self.ending.val();
            self.traces.data.next.cycles = self.cycles.q.val();
            if !self.skipped.q.val() {
                self.traces.data.next.instructions = self.hart.instructions.val();
            }
        }
        if self.occupied.val() {
            self.cycles.d.next = self.cycles.q.val() + 1;
        }
        match self.stage.q.val() {
            Stage::Free => {
                if self.claimed.val() {
                    self.job.d.next = self.claimed_job.val();
                    self.limits.d.next = self.claim.val().limits;
                    self.skipped.d.next = self.claim.val().skipped;
                    self.elders.d.next = self.kin.val();
                    self.has_header.d.next = self.claim.val().first;
                    self.has_passed.d.next = false;
                    self.operand.d.next = 0.into();
                    self.lost.d.next = false;
                    self.cycles.d.next = 1.into();
                    self.stage.d.next = Stage::Loading;
                }
            }
            Stage::Loading => {
                if self.filling.val() && self.fill.val().starts {
                    self.stage.d.next = Stage::Running;
                }
            }
            Stage::Running => {
                if !self.hart.running.val() {
                    self.has_header.d.next = false;
                    self.stage.d.next = Stage::Draining;
                }
            }
            Stage::Draining => {
                if !self.transfers.q.val().any() {
                    self.stage.d.next = Stage::Finishing;
                    if (self.ending.val() != Ending::Returned)
                        && (self.is_mpi.val() || !self.skipped.q.val())
                    {
                        self.stage.d.next = Stage::Reporting;
                    }
                }
            }
            Stage::Reporting => {
                if self.decided.val() {
                    self.stage.d.next = Stage::Finishing;
                }
            }
            Stage::Finishing => {
                if self.decided.val() || !self.finishes.val() {
                    self.stage.d.next = Stage::Retiring;
                }
            }
            _ => {
                if self.traces.ready.val() {
                    self.stage.d.next = Stage::Free;
                }
            }
        }

        if self.reset.val() {
            self.stage.d.next = Stage::Free;
            self.job.d.next.id = 0.into();
            self.has_header.d.next = false;
            self.transfers.d.next = 0.into();
            self.ordering.d.next = false;
            self.has_called.d.next = false;
            self.asking.d.next = false;
            self.has_asked.d.next = false;
        }
    }
}
