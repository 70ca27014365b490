use super::counters::Counters;
use super::receive::Receive;
use super::transmit::Transmit;
use crate::cells::{Beat, Merge, Source};
use crate::dma::{AxiManager, Burst, MemoryPort, Region, Span, WriteData};
use crate::endpoints::{Endpoints, Outgoing};
use crate::host_port::{AxiSubordinate, HostPort, Store};
use crate::link::{Flit, LinkIn, LinkOut, Port};
use crate::matching::{Answer, Matcher};
use crate::offload::{Calculation, Outcome};
use crate::records::{Access, Cookie, Entry, Fault, FetchHeader, MatchTrace, PacketKind, Raw};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The whole card. Rust cannot yet compute one width from another, so `presets` spells them out.
///
/// | parameter | is |
/// |---|---|
/// | `W`, `B`, `L` | a beat in bits, bytes and 64-bit words |
/// | `R` | log2 of the beats in the window's 4 KiB |
/// | `T` | log2 of each sender's reads in flight, `W / 16` |
/// | `ENTRIES`, `E`, `I`, `J` | entries per queue, their log2, one more and two more |
/// | `N` | log2 of the most nodes |
/// | `K` | log2 of the places in all trees' windows |
/// | `A` | log2 of the slots of all user endpoints |
#[derive(LogicBlock, SmartDefault)]
pub struct Nic<
    const W: usize,
    const B: usize,
    const L: usize,
    const R: usize,
    const T: usize,
    const ENTRIES: usize,
    const E: usize,
    const I: usize,
    const J: usize,
    const N: usize,
    const K: usize,
    const A: usize,
> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub s_axi: AxiSubordinate<W, B>,
    pub m_axi: AxiManager<W, B>,
    pub m_axis: LinkOut<W>,
    pub s_axis: LinkIn<W>,
    pub trace_valid: Signal<Out, Bit>,
    pub trace_data: Signal<Out, MatchTrace>,
    /// Nothing will change until an input does, so the clock may stop.
    pub idle: Signal<Out, Bit>,

    host: HostPort<W, B, L, R, ENTRIES>,
    memory: MemoryPort<W, B>,
    port: Port<W, 3>,
    transmit: Transmit<W, T, K>,
    receive: Receive<W, B, N>,
    requests: Merge<Entry, 2>,
    matcher: Matcher<E, I, J>,
    counters: Counters,
    endpoints: Endpoints<W, B, L, A, N>,
    #[default(Constant::new(true))]
    has_endpoints: Constant<Bit>,
    fault: DFF<Fault>,
    /// Something moved in the last cycle. One register for the whole card would be too far away.
    stirred_out: DFF<Bit>,
    stirred_in: DFF<Bit>,
    /// Cycles to wait before saying `idle`.
    settling: DFF<Bits<4>>,
    stirred: Signal<Local, Bit>,
    user_work: Signal<Local, Bit>,
    reply: Signal<Local, Access>,
    region: Signal<Local, Region>,
    flit: Signal<Local, Flit<W>>,
    beat: Signal<Local, Beat<W>>,
}

impl<
    const W: usize,
    const B: usize,
    const L: usize,
    const R: usize,
    const T: usize,
    const ENTRIES: usize,
    const E: usize,
    const I: usize,
    const J: usize,
    const N: usize,
    const K: usize,
    const A: usize,
> Nic<W, B, L, R, T, ENTRIES, E, I, J, N, K, A>
{
    /// A card that drops all that is for its user endpoints, so that synthesis leaves them out.
    pub fn without_endpoints() -> Self {
        Self { has_endpoints: Constant::new(false), ..Self::default() }
    }
}

impl<
    const W: usize,
    const B: usize,
    const L: usize,
    const R: usize,
    const T: usize,
    const ENTRIES: usize,
    const E: usize,
    const I: usize,
    const J: usize,
    const N: usize,
    const K: usize,
    const A: usize,
> Logic for Nic<W, B, L, R, T, ENTRIES, E, I, J, N, K, A>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fault, stirred_out, stirred_in, settling);
        clock!(self, clock, host, memory, transmit, receive, requests, matcher, counters);
        self.host.reset.next = self.reset.val();
        self.memory.reset.next = self.reset.val();
        self.transmit.reset.next = self.reset.val();
        self.receive.reset.next = self.reset.val();
        self.requests.reset.next = self.reset.val();
        self.matcher.reset.next = self.reset.val();
        self.counters.reset.next = self.reset.val();
        AxiSubordinate::<W, B>::link(&mut self.s_axi, &mut self.host.axi);
        AxiManager::<W, B>::link(&mut self.m_axi, &mut self.memory.axi);
        self.region.next.first = self.host.settings.val().region_first;
        self.region.next.last = self.host.settings.val().region_last;

        // Out.
        self.transmit.node.next = self.host.settings.val().node;
        self.transmit.region.next = self.region.val();
        Source::<Beat<W>>::join(&mut self.transmit.steps, &mut self.host.steps);
        Source::<Raw>::join(&mut self.host.commands, &mut self.transmit.records);
        Source::<Beat<W>>::join(&mut self.host.payloads, &mut self.transmit.payloads);
        Source::<Burst>::join(&mut self.transmit.burst, &mut self.memory.read_bursts);
        self.transmit.reply_valid.next = self.memory.reply_valid.val();
        self.transmit.reply.next = self.memory.reply.val();

        // The link.
        clock!(self, clock, port);
        self.port.reset.next = self.reset.val();
        LinkOut::<W>::link(&mut self.m_axis, &mut self.port.tx);
        LinkIn::<W>::link(&mut self.s_axis, &mut self.port.rx);
        self.port.label.next = 0.into();
        for n in 0..3 {
            self.flit.next = self.transmit.flits[n].data.val();
            self.port.sources[n].valid.next = self.transmit.flits[n].valid.val();
            self.beat.next.data = self.flit.val().data;
            self.beat.next.last = self.flit.val().last;
            self.port.sources[n].data.next = self.beat.val();
            self.port.source_channels[n].next = self.flit.val().channel;
            self.transmit.flits[n].ready.next = self.port.sources[n].ready.val();
        }
        for c in 0..4 {
            Source::<Beat<W>>::join(&mut self.port.channels[c], &mut self.receive.packets[c]);
        }

        // In.
        self.receive.settings.next = self.host.settings.val();
        self.receive.region.next = self.region.val();
        self.receive.standing.next.window_head = self.host.window_head.val();
        self.receive.standing.next.posted_held = self.matcher.holdings.val().posted;
        self.receive.standing.next.unexpected_held = self.matcher.holdings.val().unexpected;
        self.receive.standing.next.numbers_out = self.matcher.holdings.val().numbers_out;
        self.receive.first_fault.next = self.host.first_fault.val();
        self.receive.writes_answered.next = self.memory.writes_answered.val();
        Source::<Burst>::join(&mut self.receive.burst, &mut self.memory.write_bursts);
        Source::<WriteData<W, B>>::join(&mut self.receive.written, &mut self.memory.written);

        // Between the two.
        Source::<FetchHeader>::join(&mut self.receive.own_fetches, &mut self.transmit.own_fetches);
        Source::<Raw>::join(&mut self.receive.remote_fetches, &mut self.transmit.remote_fetches);
        Source::<Raw>::join(&mut self.receive.results, &mut self.transmit.results);
        Source::<Outcome>::join(&mut self.transmit.outcomes, &mut self.receive.outcomes);
        Source::<Beat<W>>::join(&mut self.transmit.combined, &mut self.receive.combined);
        self.transmit.counted.next = self.receive.counted.val();
        Source::<Cookie>::join(&mut self.transmit.sent, &mut self.receive.sent);

        // User endpoints.
        clock!(self, clock, endpoints);
        self.endpoints.reset.next = self.reset.val();
        self.endpoints.node.next = self.host.settings.val().node;
        self.endpoints.privileged.next = self.host.privileged.val();
        Source::<Store<W, B>>::join(&mut self.host.endpoint_stores, &mut self.endpoints.stores);
        Source::<Raw>::join(&mut self.receive.endpoint_requests, &mut self.endpoints.requests);
        Source::<Raw>::join(&mut self.receive.endpoint_replies, &mut self.endpoints.replies);
        Source::<Beat<W>>::join(
            &mut self.receive.request_payloads,
            &mut self.endpoints.request_payloads,
        );
        Source::<Beat<W>>::join(
            &mut self.receive.reply_payloads,
            &mut self.endpoints.reply_payloads,
        );
        Source::<Outgoing>::join(&mut self.endpoints.own_requests, &mut self.transmit.requests);
        Source::<Outgoing>::join(&mut self.endpoints.own_replies, &mut self.transmit.replies);
        Source::<Beat<W>>::join(
            &mut self.endpoints.inline_payloads,
            &mut self.transmit.request_payloads,
        );
        Source::<Span>::join(&mut self.endpoints.span, &mut self.receive.endpoint_span);
        Source::<Beat<W>>::join(&mut self.endpoints.beats, &mut self.receive.endpoint_beats);
        self.receive.fencing.next = self.endpoints.fencing.val();
        self.endpoints.all_written.next = self.receive.all_written.val();
        Source::<Burst>::join(&mut self.endpoints.burst, &mut self.transmit.atomic_burst);
        self.endpoints.reply_valid.next = self.memory.reply_valid.val();
        self.endpoints.reply.next = self.memory.reply.val();
        Source::<Calculation>::join(
            &mut self.endpoints.calculations,
            &mut self.transmit.calculations,
        );
        self.endpoints.calculated.next = self.transmit.calculated.val();
        self.endpoints.result.next = self.transmit.result.val();
        self.user_work.next = self.has_endpoints.val() && self.endpoints.working.val();
        self.reply.next = self.receive.endpoint_replies.data.val().into();
        self.transmit.has_endpoints.next = self.has_endpoints.val();
        if !self.has_endpoints.val() {
            self.host.endpoint_stores.ready.next = true;
            self.receive.endpoint_requests.ready.next = self.receive.endpoint_requests.valid.val();
            self.receive.endpoint_replies.ready.next = self.receive.endpoint_replies.valid.val();
            self.receive.request_payloads.ready.next = true;
            self.receive.reply_payloads.ready.next = self.reply.val().kind == PacketKind::Reply;
            self.transmit.requests.valid.next = false;
            self.transmit.requests.data.next = 0.into();
            self.transmit.replies.valid.next = false;
            self.transmit.replies.data.next = 0.into();
            self.transmit.request_payloads.valid.next = false;
            self.transmit.request_payloads.data.next = 0.into();
            self.receive.endpoint_span.valid.next = false;
            self.receive.endpoint_span.data.next = 0.into();
            self.receive.endpoint_beats.valid.next = false;
            self.receive.endpoint_beats.data.next = 0.into();
            self.receive.fencing.next = false;
            self.transmit.atomic_burst.valid.next = false;
            self.transmit.atomic_burst.data.next = 0.into();
            self.transmit.calculations.valid.next = false;
            self.transmit.calculations.data.next = 0.into();
        }

        // Matching.
        Source::<Entry>::join(&mut self.transmit.posts, &mut self.requests.push[0]);
        Source::<Entry>::join(&mut self.receive.requests, &mut self.requests.push[1]);
        Source::<Entry>::join(&mut self.requests.pop, &mut self.matcher.request);
        Source::<Answer>::join(&mut self.matcher.answer, &mut self.receive.answers);
        Source::<Raw>::join(&mut self.host.handovers, &mut self.matcher.handovers);
        self.transmit.era.next = self.matcher.era.val();
        self.matcher.limits.next.entries = self.host.settings.val().match_entries;
        self.matcher.limits.next.numbers = self.host.settings.val().sequence_numbers;
        self.trace_valid.next = self.receive.trace_valid.val();
        self.trace_data.next = self.receive.trace.val();

        self.counters.short_limit.next = self.host.settings.val().short_limit;
        self.counters.trace_valid.next = self.receive.trace_valid.val();
        self.counters.trace.next = self.receive.trace.val();
        self.counters.holdings.next = self.matcher.holdings.val();
        self.host.counts.next = self.counters.counts.val();

        self.host.fault.next = self.fault.q.val();
        self.fault.d.next = self.receive.fault.val();
        if self.reset.val() {
            self.fault.d.next = Fault::None;
        } else if self.memory.refused.val() {
            self.fault.d.next = Fault::BusError;
        } else if self.matcher.refused.val() {
            self.fault.d.next = Fault::BadCommand;
        } else if self.transmit.fault.val() != Fault::None {
            self.fault.d.next = self.transmit.fault.val();
        }

        // Whatever moves in the card passes one of these points within 15 cycles, or gets stuck.
        // The longest silent paths take about 10: from the window or the link, through a header
        // and a region check, to the first burst or plan.
        self.stirred_out.d.next =
            self.host.working.val() || self.transmit.working.val() || self.user_work.val();
        self.stirred_in.d.next = self.memory.working.val()
            || self.matcher.working.val()
            || self.receive.working.val()
            || self.port.moving.val();
        self.stirred.next = self.stirred_out.q.val() || self.stirred_in.q.val();
        self.idle.next =
            (self.settling.q.val() == 0) && !self.stirred.val() && !self.port.busy.val();
        if self.reset.val() || self.stirred.val() {
            self.settling.d.next = 15.into();
        } else if self.settling.q.val() != 0 {
            self.settling.d.next = self.settling.q.val() - 1;
        }
    }
}
