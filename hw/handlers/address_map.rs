use crate::cells::constant;
use crate::records::CoreRegister;
use crate::riscv::{MemoryAccess, Word};
use matchwire_spec as spec;
use rust_hdl_core::prelude::*;
use smart_default::SmartDefault;

// `update` knows these by their top four bits.
const _: () = assert!(
    spec::LOCAL_BASE == 1 << 28
        && spec::STATE_BASE == 2 << 28
        && spec::ADD_BASE == 3 << 28
        && spec::SWAP_BASE == 4 << 28
        && spec::CORE_REGISTER_BASE == 5 << 28
        && spec::STATE_GRAIN_BYTES == 1 << 8
);

/// Says what a hart's access is for, within the cycle. One that is for nothing is wild.
#[derive(LogicBlock, SmartDefault)]
pub struct AddressMap {
    pub access: Signal<In, MemoryAccess>,
    pub state_grains: Signal<In, Bits<11>>,
    pub is_local: Signal<Out, Bit>,
    pub is_state: Signal<Out, Bit>,
    /// These two are kinds of access to the state.
    pub adds: Signal<Out, Bit>,
    pub swaps: Signal<Out, Bit>,
    pub is_register: Signal<Out, Bit>,
    pub register: Signal<Out, CoreRegister>,
    /// The bits of the word that it names.
    pub mask: Signal<Out, Word>,
    address: Signal<Local, Word>,
    part: Signal<Local, Bits<4>>,
    strobes: Signal<Local, Bits<4>>,
    number: Signal<Local, Bits<4>>,
    #[default(constant(spec::CoreRegister::Lost as usize))]
    loadable: Constant<Bits<4>>,
    #[default(constant(0xff))]
    first_byte: Constant<Word>,
}

impl Logic for AddressMap {
    #[hdl_gen]
    fn update(&mut self) {
        self.address.next = self.access.val().address;
        self.strobes.next = self.access.val().strobes;
        self.part.next = self.address.val().get_bits::<4>(28);
        self.is_local.next = (self.part.val() == 1) && !self.address.val().get_bits::<15>(13).any();
        self.adds.next = self.part.val() == 3;
        self.swaps.next = self.part.val() == 4;
        self.is_state.next = ((self.part.val() == 2)
            || ((self.adds.val() || self.swaps.val())
                && self.strobes.val().all()
                && !self.access.val().is_store))
            && !self.address.val().get_bits::<10>(18).any()
            && (self.address.val().get_bits::<11>(8) < self.state_grains.val());

        self.number.next = self.address.val().get_bits::<4>(2);
        self.register.next = self.number.val().into();
        self.is_register.next = (self.part.val() == 5)
            && !self.address.val().get_bits::<22>(6).any()
            && self.strobes.val().all()
            && ((self.access.val().is_store && (self.number.val() < self.loadable.val()))
                || (!self.access.val().is_store && (self.number.val() == self.loadable.val())));

        self.mask.next = 0.into();
        for b in 0..4 {
            self.mask.next = self.mask.val() >> 8;
            if self.strobes.val().get_bit(b) {
                self.mask.next = self.mask.val() | (self.first_byte.val() << 24);
            }
        }
    }
}
