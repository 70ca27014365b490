use crate::cells::{Beat, BeatSink, Slice, each};
use crate::records::{CollectiveHeader, PacketKind};
use matchwire_spec::MAX_TREES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Stage {
    Look,
    /// Waits until it can have all of its ports at once.
    Claim,
    Stream,
}

/// Sends a result to its tree's children, and a contribution to its parent. Each port takes a beat
/// in its own time, and the next is shown when all have.
#[derive(LogicBlock, SmartDefault)]
pub struct Multicast<const DATA_BITS: usize, const PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    #[default(each())]
    pub children: [Signal<In, Bits<PORTS>>; MAX_TREES],
    #[default(each())]
    pub parents: [Signal<In, Bits<PORTS>>; MAX_TREES],
    pub packets: BeatSink<DATA_BITS>,
    /// The ports that it has or waits for, those that it has, and those that it may not take now.
    pub wanted: Signal<Out, Bits<PORTS>>,
    pub claimed: Signal<Out, Bits<PORTS>>,
    pub barred: Signal<In, Bits<PORTS>>,
    /// One stream to each port.
    pub valid: Signal<Out, Bits<PORTS>>,
    pub ready: Signal<In, Bits<PORTS>>,
    pub beat: Signal<Out, Beat<DATA_BITS>>,
    pub working: Signal<Out, Bit>,

    slice: Slice<Beat<DATA_BITS>>,
    stage: DFF<Stage>,
    targets: DFF<Bits<PORTS>>,
    /// The targets that lack the present beat.
    owed: DFF<Bits<PORTS>>,
    still_owed: Signal<Local, Bits<PORTS>>,
    data: Signal<Local, Bits<DATA_BITS>>,
    header: Signal<Local, CollectiveHeader>,
}

impl<const DATA_BITS: usize, const PORTS: usize> Logic for Multicast<DATA_BITS, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, targets, owed);
        clock!(self, clock, slice);
        self.slice.reset.next = self.reset.val();
        BeatSink::<DATA_BITS>::link(&mut self.packets, &mut self.slice.push);
        self.beat.next = self.slice.pop.data.val();
        self.wanted.next = self.targets.q.val();
        self.claimed.next = 0.into();
        self.valid.next = 0.into();
        if self.stage.q.val() == Stage::Stream {
            self.claimed.next = self.targets.q.val();
            if self.slice.pop.valid.val() {
                self.valid.next = self.owed.q.val();
            }
        }
        self.still_owed.next = self.owed.q.val() & !self.ready.val();
        self.slice.pop.ready.next =
            (self.stage.q.val() == Stage::Stream) && !self.still_owed.val().any();
        self.working.next = self.slice.pop.valid.val()
            && (self.slice.pop.ready.val() || (self.stage.q.val() == Stage::Look));

        match self.stage.q.val() {
            Stage::Look => {
                if self.slice.pop.valid.val() {
                    self.data.next = self.slice.pop.data.val().data;
                    self.header.next =
                        bit_cast::<256, 32>(self.data.val().get_bits::<32>(0)).into();
                    for t in 0..MAX_TREES {
                        if self.header.val().tree.index() == t {
                            self.targets.d.next = self.parents[t].val();
                            if self.header.val().kind == PacketKind::Result {
                                self.targets.d.next = self.children[t].val();
                            }
                        }
                    }
                    self.stage.d.next = Stage::Claim;
                }
            }
            Stage::Claim => {
                self.owed.d.next = self.targets.q.val();
                if !(self.targets.q.val() & self.barred.val()).any() {
                    self.stage.d.next = Stage::Stream;
                }
            }
            Stage::Stream => {
                if self.slice.pop.valid.val() {
                    self.owed.d.next = self.still_owed.val();
                    if self.slice.pop.ready.val() {
                        self.owed.d.next = self.targets.q.val();
                        if self.slice.pop.data.val().last {
                            self.targets.d.next = 0.into();
                            self.stage.d.next = Stage::Look;
                        }
                    }
                }
            }
            _ => self.stage.d.next = Stage::Look,
        }
        if self.reset.val() {
            self.stage.d.next = Stage::Look;
            self.targets.d.next = 0.into();
        }
    }
}
