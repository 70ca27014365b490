use super::output_queue::OutputQueue;
use crate::cells::{Beat, BeatSink, BeatSource, RoundRobin, constant, each};
use crate::link::Buffers;
use matchwire_spec::{LANES, ROUTED_CHANNELS, VirtualChannel, buffer_of};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Joins the lanes of each routed channel at one port. If there are several, those of `Data` queue first.
#[derive(LogicBlock, SmartDefault)]
pub struct Egress<const DATA_BITS: usize, const CROSSBARS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// As in `PortEntry`.
    pub has_lanes: Signal<In, Bit>,
    pub solvent: Signal<In, Buffers>,
    #[default(each())]
    pub crossbars: [BeatSink<DATA_BITS>; CROSSBARS],
    pub channels: [BeatSource<DATA_BITS>; ROUTED_CHANNELS],
    /// The far buffer of each.
    pub buffers: [Signal<Out, Bits<4>>; ROUTED_CHANNELS],
    /// Some queue holds a beat, and that of lane 0 is crowded.
    pub queued: Signal<Out, Bit>,
    pub crowded: Signal<Out, Bit>,
    #[default((0..LANES).filter(|_| CROSSBARS > ROUTED_CHANNELS).map(|_| OutputQueue::default()).collect())]
    queues: Vec<OutputQueue<DATA_BITS>>,
    turns: [LaneTurns; ROUTED_CHANNELS],
    /// By crossbar, what it or its queue shows.
    #[default(each())]
    valid: [Signal<Local, Bit>; CROSSBARS],
    #[default(each())]
    beats: [Signal<Local, Beat<DATA_BITS>>; CROSSBARS],
    #[default(each())]
    ready: [Signal<Local, Bit>; CROSSBARS],
    offered: Signal<Local, Bits<LANES>>,
    credited: Signal<Local, Bits<LANES>>,
    number: Signal<Local, Bits<4>>,
    beat: Signal<Local, Beat<DATA_BITS>>,
    #[default(std::array::from_fn(|c| constant(buffer_of(VirtualChannel::ALL[c % 3], c / 3))))]
    numbers: [Constant<Bits<4>>; CROSSBARS],
    /// So that synthesis drops the turns from a switch with one lane.
    #[default(Constant::new(CROSSBARS == ROUTED_CHANNELS))]
    has_one_lane: Constant<Bit>,
}

impl<const DATA_BITS: usize, const CROSSBARS: usize> Logic for Egress<DATA_BITS, CROSSBARS> {
    #[hdl_gen]
    fn update(&mut self) {
        for c in 0..CROSSBARS {
            self.valid[c].next = self.crossbars[c].valid.val();
            self.beats[c].next = self.crossbars[c].data.val();
        }
        self.queued.next = false;
        self.crowded.next = false;
        for l in 0..self.queues.len() {
            self.queues[l].clock.next = self.clock.val();
            self.queues[l].reset.next = self.reset.val();
            self.queues[l].push.valid.next = self.crossbars[3 * l + 2].valid.val();
            self.queues[l].push.data.next = self.crossbars[3 * l + 2].data.val();
            self.valid[3 * l + 2].next = self.queues[l].pop.valid.val();
            self.beats[3 * l + 2].next = self.queues[l].pop.data.val();
            self.queued.next = self.queued.val() || !self.queues[l].empty.val();
            if l == 0 {
                self.crowded.next = self.queues[l].crowded.val();
            }
        }

        for c in 0..ROUTED_CHANNELS {
            self.offered.next = 0.into();
            self.credited.next = 0.into();
            self.channels[c].valid.next = false;
            self.channels[c].data.next = self.beats[c].val();
            self.buffers[c].next = self.numbers[c].val();
            for l in 0..(CROSSBARS / 3) {
                self.number.next = self.numbers[3 * l + c].val();
                if self.valid[3 * l + c].val() {
                    self.offered.next = self.offered.val().replace_bit(l, true);
                }
                if self.solvent.val().get_bit(self.number.val().index()) {
                    self.credited.next = self.credited.val().replace_bit(l, true);
                }
                self.ready[3 * l + c].next = false;
                if self.has_one_lane.val() || self.turns[c].chosen.val().get_bit(l) {
                    self.channels[c].valid.next = self.valid[3 * l + c].val();
                    self.channels[c].data.next = self.beats[3 * l + c].val();
                    self.ready[3 * l + c].next = self.channels[c].ready.val();
                    if self.has_lanes.val() {
                        self.buffers[c].next = self.numbers[3 * l + c].val();
                    }
                }
            }
            self.turns[c].clock.next = self.clock.val();
            self.turns[c].reset.next = self.reset.val();
            self.turns[c].has_lanes.next = self.has_lanes.val();
            self.turns[c].offered.next = self.offered.val();
            self.turns[c].credited.next = self.credited.val();
            self.turns[c].moves.next = self.channels[c].valid.val() && self.channels[c].ready.val();
            self.beat.next = self.channels[c].data.val();
            self.turns[c].last.next = self.beat.val().last;
        }

        for c in 0..CROSSBARS {
            self.crossbars[c].ready.next = self.ready[c].val();
        }
        for l in 0..self.queues.len() {
            self.queues[l].pop.ready.next = self.ready[3 * l + 2].val();
            self.crossbars[3 * l + 2].ready.next = self.queues[l].push.ready.val();
        }
    }
}

/// Has one channel's lanes take turns by packet. One that lacks a beat or a credit loses its turn at
/// once, unless all share a far buffer.
#[derive(LogicBlock, Default)]
struct LaneTurns {
    clock: Signal<In, Clock>,
    reset: Signal<In, Bit>,
    has_lanes: Signal<In, Bit>,
    offered: Signal<In, Bits<LANES>>,
    credited: Signal<In, Bits<LANES>>,
    chosen: Signal<Out, Bits<LANES>>,
    moves: Signal<In, Bit>,
    last: Signal<In, Bit>,
    round_robin: RoundRobin<LANES>,
    mid_packet: DFF<Bit>,
}

impl Logic for LaneTurns {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, mid_packet);
        clock!(self, clock, round_robin);
        self.round_robin.reset.next = self.reset.val();
        self.chosen.next = self.round_robin.chosen.val();
        self.round_robin.serving.next = self.moves.val() && self.last.val();
        self.round_robin.requests.next = self.offered.val();
        if self.has_lanes.val() && (self.offered.val() & self.credited.val()).any() {
            self.round_robin.requests.next = self.offered.val() & self.credited.val();
        } else if !self.has_lanes.val() && self.mid_packet.q.val() {
            self.round_robin.requests.next = self.offered.val() | self.round_robin.chosen.val();
        }
        if self.reset.val() {
            self.mid_packet.d.next = false;
        } else if self.moves.val() {
            self.mid_packet.d.next = !self.last.val();
        }
    }
}
