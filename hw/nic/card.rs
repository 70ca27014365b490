use super::counters::Counters;
use super::receive::Receive;
use super::transmit::Transmit;
use crate::cells::{Beat, Merge, Source};
use crate::dma::{AxiManager, Burst, MemoryPort, Region, WriteData};
use crate::host_port::{AxiSubordinate, HostPort};
use crate::link::{Flit, LinkIn, LinkOut, Port};
use crate::matching::{Answer, Matcher};
use crate::offload::Outcome;
use crate::records::{Cookie, Entry, Fault, FetchHeader, MatchTrace, Raw};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// The whole card. Rust cannot yet compute one width from another, so `presets` spells them out.
///
/// | parameter | is |
/// |---|---|
/// | `W`, `B`, `L` | a beat in bits, bytes and 64-bit words |
/// | `R` | log2 of the beats in the window's 4 KiB |
/// | `T` | log2 of each sender's reads in flight, `W / 16` |
/// | `ENTRIES`, `E`, `I`, `J` | entries per queue, their log2, one more and two more |
/// | `N` | log2 of the most nodes |
#[derive(LogicBlock, Default)]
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
    transmit: Transmit<W, T>,
    receive: Receive<W, B, N>,
    requests: Merge<Entry, 2>,
    matcher: Matcher<E, I, J>,
    counters: Counters,
    fault: DFF<Fault>,
    /// Cycles to wait before saying `idle`.
    settling: DFF<Bits<4>>,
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
> Logic for Nic<W, B, L, R, T, ENTRIES, E, I, J, N>
{
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, fault, settling);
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
        self.idle.next = (self.settling.q.val() == 0) && !self.port.busy.val();
        if self.reset.val()
            || self.host.working.val()
            || self.memory.working.val()
            || self.transmit.working.val()
            || self.matcher.working.val()
            || self.receive.working.val()
            || self.port.moving.val()
        {
            self.settling.d.next = 15.into();
        } else if self.settling.q.val() != 0 {
            self.settling.d.next = self.settling.q.val() - 1;
        }
    }
}
