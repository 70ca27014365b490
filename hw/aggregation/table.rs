use crate::cells::{constant, each};
use crate::records::TreeEntry;
use matchwire_spec::MAX_TREES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The switch's entry for each tree.
#[derive(LogicBlock, SmartDefault)]
pub struct Table<const TREES: usize, const PORTS: usize> {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub storing: Signal<In, Bit>,
    pub stored: Signal<In, Bits<80>>,
    /// The last store took effect.
    pub granted: Signal<Out, Bit>,
    /// Sets of ports, by tree. A free entry has no children, and a root no parent.
    #[default(each())]
    pub children: [Signal<Out, Bits<PORTS>>; MAX_TREES],
    #[default(each())]
    pub parents: [Signal<Out, Bits<PORTS>>; MAX_TREES],
    #[default(each())]
    kept_children: [DFF<Bits<PORTS>>; TREES],
    #[default(each())]
    kept_parents: [DFF<Bits<PORTS>>; TREES],
    took_effect: DFF<Bit>,
    entry: Signal<Local, TreeEntry>,
    tree: Signal<Local, Bits<7>>,
    all_children: Signal<Local, Bits<64>>,
    parent: Signal<Local, Bits<6>>,
    new_children: Signal<Local, Bits<PORTS>>,
    new_parent: Signal<Local, Bits<PORTS>>,
    #[default(constant(1))]
    port_zero: Constant<Bits<PORTS>>,
}

impl<const TREES: usize, const PORTS: usize> Logic for Table<TREES, PORTS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, took_effect);
        self.entry.next = bit_cast::<256, 80>(self.stored.val()).into();
        self.tree.next = self.entry.val().tree;
        self.all_children.next = (bit_cast::<64, 48>(self.entry.val().more_children) << 16)
            | bit_cast::<64, 16>(self.entry.val().children);
        self.new_children.next = bit_cast::<PORTS, 64>(self.all_children.val());
        self.parent.next = (bit_cast::<6, 2>(self.entry.val().more_parent) << 4)
            | bit_cast::<6, 4>(self.entry.val().parent);
        self.new_parent.next = self.port_zero.val() << self.parent.val();
        if self.entry.val().is_root {
            self.new_parent.next = 0.into();
        }
        self.granted.next = self.took_effect.q.val();
        if self.storing.val() {
            self.took_effect.d.next = false;
        }
        for t in 0..MAX_TREES {
            self.children[t].next = 0.into();
            self.parents[t].next = 0.into();
        }
        for t in 0..TREES {
            self.kept_children[t].clock.next = self.clock.val();
            self.kept_children[t].d.next = self.kept_children[t].q.val();
            self.kept_parents[t].clock.next = self.clock.val();
            self.kept_parents[t].d.next = self.kept_parents[t].q.val();
            self.children[t].next = self.kept_children[t].q.val();
            self.parents[t].next = self.kept_parents[t].q.val();
            if self.storing.val()
                && (self.tree.val().index() == t)
                && !(self.new_children.val().any() && self.kept_children[t].q.val().any())
            {
                self.took_effect.d.next = true;
                self.kept_children[t].d.next = self.new_children.val();
                self.kept_parents[t].d.next = self.new_parent.val();
            }
            if self.reset.val() {
                self.kept_children[t].d.next = 0.into();
            }
        }
    }
}
