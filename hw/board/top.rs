use super::bridge::Bridge;
use super::node::{Card, Node};
use super::reset::ResetSynchroniser;
use crate::cells::each;
use crate::switch::Switch;
use matchwire_spec::bridge::{CLOCK_MHZ, NODES};
use matchwire_spec::{Engine, Preset};
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

/// All of the board design but its PLL and pins. Every input but the clock may change at any time.
#[derive(LogicBlock, SmartDefault)]
pub struct Board<const TREES: usize, const TREE_CREDITS: usize, const TREE_ROW_BITS: usize> {
    /// At the `board` preset's rate.
    pub clock: Signal<In, Clock>,
    /// The button, high while it is pressed.
    pub reset: Signal<In, Bit>,
    /// The PLL's lock.
    pub locked: Signal<In, Bit>,
    pub uart_rx: Signal<In, Bit>,
    pub uart_tx: Signal<Out, Bit>,
    synchroniser: ResetSynchroniser,
    bridge: Bridge,
    /// One for each node and then the switch, so that no reset net has to cross the chip.
    #[default(each())]
    local_resets: [ResetSynchroniser; NODES + 1],
    #[default(each())]
    nodes: [Node; NODES],
    switch: Switch<64, NODES, { NODES + 1 }, TREES, TREE_CREDITS, TREE_ROW_BITS, 3, 4, 7>,
}

impl<const TREES: usize, const TREE_CREDITS: usize, const TREE_ROW_BITS: usize>
    Board<TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    /// With a preset for each node, whose card `card` builds.
    pub fn new(presets: [Preset; NODES], card: impl Fn(Preset) -> Card) -> Self {
        let is_in_step = presets.iter().all(|preset| preset.clock_mhz() == CLOCK_MHZ);
        assert!(is_in_step, "the UART and the PLL are built for one clock");
        let mut board = Self { nodes: presets.map(card).map(Node::new), ..Self::default() };
        board.switch.has_trees =
            Constant::new(presets.iter().any(|preset| preset.has(Engine::Collectives)));
        board
    }
}

impl<const TREES: usize, const TREE_CREDITS: usize, const TREE_ROW_BITS: usize> Logic
    for Board<TREES, TREE_CREDITS, TREE_ROW_BITS>
{
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, synchroniser, bridge, switch);
        self.synchroniser.button.next = self.reset.val();
        self.synchroniser.locked.next = self.locked.val();
        self.bridge.reset.next = self.synchroniser.reset.val();
        self.bridge.uart_rx.next = self.uart_rx.val();
        self.uart_tx.next = self.bridge.uart_tx.val();
        for n in 0..(NODES + 1) {
            self.local_resets[n].clock.next = self.clock.val();
            self.local_resets[n].button.next = self.bridge.reset_cards.val();
            self.local_resets[n].locked.next = true;
        }
        for n in NODES..(NODES + 1) {
            self.switch.reset.next = self.local_resets[n].reset.val();
        }

        // After reset node n is on port n, so the switch needs no routes.
        self.switch.manage.valid.next = false;
        self.switch.manage.register.next = 0.into();
        self.switch.manage.value.next = 0.into();

        for n in 0..NODES {
            self.nodes[n].clock.next = self.clock.val();
            self.nodes[n].reset.next = self.local_resets[n].reset.val();
            self.nodes[n].access.next = self.bridge.access.val();
            self.nodes[n].start.next = self.bridge.start.val().get_bit(n);
            self.bridge.answers[n].next = self.nodes[n].answer.val();

            // The links are wires, which take a transfer in every cycle.
            self.nodes[n].tx.tready.next = true;
            self.switch.s_axis[n].tvalid.next = self.nodes[n].tx.tvalid.val();
            self.switch.s_axis[n].tdata.next = self.nodes[n].tx.tdata.val();
            self.switch.s_axis[n].tlast.next = self.nodes[n].tx.tlast.val();
            self.switch.s_axis[n].tid.next = self.nodes[n].tx.tid.val();
            self.switch.s_axis[n].tuser.next = self.nodes[n].tx.tuser.val();
            self.switch.s_extension[n].next = 0.into();
            self.switch.m_axis[n].tready.next = true;
            self.nodes[n].rx.tvalid.next = self.switch.m_axis[n].tvalid.val();
            self.nodes[n].rx.tdata.next = self.switch.m_axis[n].tdata.val();
            self.nodes[n].rx.tlast.next = self.switch.m_axis[n].tlast.val();
            self.nodes[n].rx.tid.next = self.switch.m_axis[n].tid.val();
            self.nodes[n].rx.tuser.next = self.switch.m_axis[n].tuser.val();
        }
    }
}
