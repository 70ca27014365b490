use super::handler_core::HandlerCore;
use super::shared_state::SharedState;
use super::{Call, Claim, CoreSet, Fill, Progress, Row, RowStore, Verdict};
use crate::cells::{Arbiter, constant, each};
use crate::records::JobTrace;
use matchwire_spec::MAX_HANDLER_CORES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Makes all cores look like one. The sizes are as for `Handlers`.
#[derive(LogicBlock, SmartDefault)]
pub struct Cores<
    const DATA_BITS: usize,
    const CORES: usize,
    const LANES: usize,
    const LOCAL_ROW_BITS: usize,
    const CODE_ROW_BITS: usize,
    const STATE_ROW_BITS: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub code_store: Signal<In, RowStore>,
    /// To the state.
    pub host_store: Signal<In, RowStore>,

    /// The scheduler's.
    pub claim: Signal<In, Claim>,
    pub free: Signal<Out, CoreSet>,
    pub has_spare: Signal<Out, Bit>,
    pub suit: Signal<Out, CoreSet>,
    pub wiping: Signal<Out, Bit>,
    pub are_idle: Signal<Out, Bit>,
    pub fill: Signal<In, Fill<DATA_BITS>>,

    /// The checker's. A cycle after it has been `listening`, there may be a `caller`.
    pub listening: Signal<In, Bit>,
    pub may_request: Signal<In, Bit>,
    pub may_supply: Signal<In, Bit>,
    pub caller: Signal<Out, CoreSet>,
    pub call: Signal<Out, Call>,
    pub verdict: Signal<In, Verdict>,

    /// The row reader's.
    pub reading: Signal<In, CoreSet>,
    pub read_row: Signal<In, Row>,
    pub row: Signal<Out, Bits<DATA_BITS>>,
    pub released: Signal<In, CoreSet>,

    pub traced: Signal<Out, Bit>,
    pub trace: Signal<Out, JobTrace>,

    #[default(each())]
    cores: [HandlerCore<DATA_BITS, LANES, LOCAL_ROW_BITS, CODE_ROW_BITS>; CORES],
    state: SharedState<STATE_ROW_BITS>,
    call_turns: Arbiter<MAX_HANDLER_CORES>,
    state_turns: Arbiter<MAX_HANDLER_CORES>,
    trace_turns: Arbiter<MAX_HANDLER_CORES>,
    called: DFF<CoreSet>,
    has_trace: DFF<Bit>,
    last_trace: DFF<JobTrace>,

    occupied: Signal<Local, CoreSet>,
    heading: Signal<Local, CoreSet>,
    passed: Signal<Local, CoreSet>,
    progress: Signal<Local, Progress>,
    kin: Signal<Local, CoreSet>,
    below_lowest: Signal<Local, CoreSet>,
    claimed: Signal<Local, CoreSet>,
    filling: Signal<Local, CoreSet>,
    decided: Signal<Local, CoreSet>,
    calling: Signal<Local, CoreSet>,
    asking: Signal<Local, CoreSet>,
    retiring: Signal<Local, CoreSet>,
    #[default(constant((1 << CORES) - 1))]
    built: Constant<CoreSet>,
    #[default(std::array::from_fn(constant))]
    numbers: [Constant<Bits<4>>; CORES],
}

impl<
    const DATA_BITS: usize,
    const CORES: usize,
    const LANES: usize,
    const LOCAL_ROW_BITS: usize,
    const CODE_ROW_BITS: usize,
    const STATE_ROW_BITS: usize,
> Logic for Cores<DATA_BITS, CORES, LANES, LOCAL_ROW_BITS, CODE_ROW_BITS, STATE_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, called, has_trace, last_trace);
        clock!(self, clock, state, call_turns, state_turns, trace_turns);
        self.state.reset.next = self.reset.val();
        self.call_turns.reset.next = self.reset.val();
        self.state_turns.reset.next = self.reset.val();
        self.trace_turns.reset.next = self.reset.val();

        // What each shows.
        self.occupied.next = 0.into();
        self.heading.next = 0.into();
        self.passed.next = 0.into();
        self.kin.next = 0.into();
        self.suit.next = 0.into();
        self.calling.next = 0.into();
        self.asking.next = 0.into();
        self.retiring.next = 0.into();
        self.wiping.next = false;
        self.row.next = 0.into();
        for c in 0..CORES {
            self.occupied.next = self.occupied.val().replace_bit(c, self.cores[c].occupied.val());
            self.heading.next = self.heading.val().replace_bit(c, self.cores[c].heading.val());
            self.passed.next = self.passed.val().replace_bit(c, self.cores[c].passed.val());
            self.kin.next = self.kin.val().replace_bit(c, self.cores[c].is_kin.val());
            self.suit.next = self.suit.val().replace_bit(c, self.cores[c].suits.val());
            self.calling.next = self.calling.val().replace_bit(c, self.cores[c].calls.valid.val());
            self.asking.next = self.asking.val().replace_bit(c, self.cores[c].state.valid.val());
            self.retiring.next =
                self.retiring.val().replace_bit(c, self.cores[c].traces.valid.val());
            self.wiping.next = self.wiping.val() || self.cores[c].wiping.val();
            self.row.next = self.row.val() | self.cores[c].row.val();
        }
        self.progress.next.occupied = self.occupied.val();
        self.progress.next.heading = self.heading.val();
        self.progress.next.passed = self.passed.val();
        self.free.next = self.built.val() & !self.occupied.val();
        self.below_lowest.next = self.free.val() - 1;
        self.has_spare.next =
            (self.free.val() & self.below_lowest.val()).any() || (self.built.val() == 1);
        self.are_idle.next = !self.occupied.val().any() && !self.has_trace.q.val();

        // They take turns.
        self.call_turns.requests.next = 0.into();
        if self.listening.val() && !self.called.q.val().any() {
            self.call_turns.requests.next = self.calling.val();
        }
        self.call_turns.taken.next = true;
        self.called.d.next = self.call_turns.grant.val();
        self.caller.next = self.called.q.val();
        self.state_turns.requests.next = self.asking.val();
        if self.host_store.val().valid {
            self.state_turns.requests.next = 0.into();
        }
        self.state_turns.taken.next = true;
        self.state.store.next = self.host_store.val();
        self.state.asker.next = self.state_turns.grant.val();
        self.trace_turns.requests.next = self.retiring.val();
        self.trace_turns.taken.next = true;
        self.has_trace.d.next = self.retiring.val().any();
        self.traced.next = self.has_trace.q.val();
        self.trace.next = self.last_trace.q.val();
        self.call.next = 0.into();
        self.state.access.next = 0.into();
        for c in 0..CORES {
            if self.called.q.val().get_bit(c) {
                self.call.next = self.cores[c].calls.data.val();
            }
            if self.state_turns.grant.val().get_bit(c) {
                self.state.access.next = self.cores[c].state.data.val();
            }
            if self.trace_turns.grant.val().get_bit(c) {
                self.last_trace.d.next = self.cores[c].traces.data.val();
                self.last_trace.d.next.core = self.numbers[c].val();
            }
        }

        // What each is shown.
        self.claimed.next = self.claim.val().cores;
        self.filling.next = self.fill.val().cores;
        self.decided.next = self.verdict.val().cores;
        for c in 0..CORES {
            self.cores[c].clock.next = self.clock.val();
            self.cores[c].reset.next = self.reset.val();
            self.cores[c].code_store.next = self.code_store.val();
            self.cores[c].claimed.next = self.claimed.val().get_bit(c);
            self.cores[c].claim.next = self.claim.val();
            self.cores[c].kin.next = self.kin.val() & self.occupied.val();
            self.cores[c].progress.next = self.progress.val();
            self.cores[c].filling.next = self.filling.val().get_bit(c);
            self.cores[c].fill.next = self.fill.val();
            self.cores[c].reading.next = self.reading.val().get_bit(c);
            self.cores[c].read_row.next = self.read_row.val();
            self.cores[c].released.next = self.released.val().get_bit(c);
            self.cores[c].calls.ready.next = self.call_turns.grant.val().get_bit(c);
            self.cores[c].may_request.next = self.may_request.val();
            self.cores[c].may_supply.next = self.may_supply.val();
            self.cores[c].decided.next = self.decided.val().get_bit(c);
            self.cores[c].verdict.next = self.verdict.val();
            self.cores[c].state.ready.next = self.state_turns.grant.val().get_bit(c);
            self.cores[c].answered.next = self.state.answered.val().get_bit(c);
            self.cores[c].old_word.next = self.state.old_word.val();
            self.cores[c].traces.ready.next = self.trace_turns.grant.val().get_bit(c);
        }

        if self.reset.val() {
            self.called.d.next = 0.into();
            self.has_trace.d.next = false;
        }
    }
}
