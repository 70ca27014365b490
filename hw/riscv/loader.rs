use super::Word;
use rust_hdl_core::prelude::*;

/// Takes a load's byte or half from its word, and extends it.
#[derive(LogicBlock, Default)]
pub struct Loader {
    pub funct3: Signal<In, Bits<3>>,
    /// The address within the word.
    pub place: Signal<In, Bits<2>>,
    pub word: Signal<In, Word>,
    pub value: Signal<Out, Word>,
    half: Signal<Local, Bits<16>>,
    octet: Signal<Local, Bits<8>>,
    signs: Signal<Local, Word>,
}

impl Logic for Loader {
    #[hdl_gen]
    fn update(&mut self) {
        self.half.next = self.word.val().get_bits::<16>(0);
        if self.place.val().get_bit(1) {
            self.half.next = self.word.val().get_bits::<16>(16);
        }
        self.octet.next = self.half.val().get_bits::<8>(0);
        if self.place.val().get_bit(0) {
            self.octet.next = self.half.val().get_bits::<8>(8);
        }
        self.signs.next = 0.into();
        if ((self.funct3.val() == 0) && self.octet.val().get_bit(7))
            || ((self.funct3.val() == 1) && self.half.val().get_bit(15))
        {
            self.signs.next = !self.signs.val();
        }
        if self.funct3.val().get_bit(1) {
            self.value.next = self.word.val();
        } else if self.funct3.val().get_bit(0) {
            self.value.next = (self.signs.val() << 16) | bit_cast::<32, 16>(self.half.val());
        } else {
            self.value.next = (self.signs.val() << 8) | bit_cast::<32, 8>(self.octet.val());
        }
    }
}
