use super::Byte;
use crate::cells::constant;
use matchwire_spec::bridge::CRC_POLYNOMIAL;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// The CRC of a frame, a byte per cycle.
#[derive(LogicBlock, SmartDefault)]
pub struct Crc {
    pub clock: Signal<In, Clock>,
    pub restart: Signal<In, Bit>,
    pub valid: Signal<In, Bit>,
    pub data: Signal<In, Byte>,
    pub value: Signal<Out, Bits<32>>,
    remainder: DFF<Bits<32>>,
    divided: Signal<Local, Bits<32>>,
    #[default(constant(CRC_POLYNOMIAL as usize))]
    polynomial: Constant<Bits<32>>,
    #[default(constant(u32::MAX as usize))]
    all_ones: Constant<Bits<32>>,
}

impl Logic for Crc {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, remainder);
        self.value.next = self.remainder.q.val();
        self.divided.next = self.remainder.q.val() ^ bit_cast::<32, 8>(self.data.val());
        for _bit in 0..8 {
            if self.divided.val().get_bit(0) {
                self.divided.next = (self.divided.val() >> 1) ^ self.polynomial.val();
            } else {
                self.divided.next = self.divided.val() >> 1;
            }
        }
        if self.restart.val() {
            self.remainder.d.next = self.all_ones.val();
        } else if self.valid.val() {
            self.remainder.d.next = self.divided.val();
        }
    }
}
