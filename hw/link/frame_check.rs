use super::LinkBeat;
use crate::cells::constant;
use crate::records::Sideband;
use matchwire_spec::{CHECKED_BITS, EXTENSION_DISTANCE, link_crc};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// What the CRC takes before a transfer's data: `tlast`, `tid` and most of the sideband.
const HEAD: usize = 3 + CHECKED_BITS;

/// The CRC of a frame, a transfer per cycle. It is linear, so each bit is the parity of some inputs.
#[derive(LogicBlock, SmartDefault)]
pub struct FrameCheck<const DATA_BITS: usize> {
    pub clock: Signal<In, Clock>,
    pub valid: Signal<In, Bit>,
    /// The transfer starts a frame.
    pub first: Signal<In, Bit>,
    pub flit: Signal<In, LinkBeat<DATA_BITS>>,
    pub sideband: Signal<In, Sideband>,
    /// The credits of its `Extension`.
    pub more_credits: Signal<In, Bits<30>>,
    /// Of the frame so far, from the next cycle.
    pub value: Signal<Out, Bits<32>>,
    remainder: DFF<Bits<32>>,
    head: Signal<Local, Bits<HEAD>>,
    data: Signal<Local, Bits<DATA_BITS>>,
    buffer: Signal<Local, Bits<4>>,
    extension: Signal<Local, Bits<32>>,
    of_head: Signal<Local, Bits<32>>,
    of_extension: Signal<Local, Bits<32>>,
    of_data: Signal<Local, Bits<32>>,
    #[default(masks(DATA_BITS))]
    head_masks: [Constant<Bits<HEAD>>; 32],
    #[default(masks(0))]
    data_masks: [Constant<Bits<DATA_BITS>>; 32],
    #[default(masks(EXTENSION_DISTANCE))]
    extension_masks: [Constant<Bits<32>>; 32],
    #[default(constant(u32::MAX as usize))]
    all_ones: Constant<Bits<HEAD>>,
}

/// For each bit of the CRC, which of `BITS` inputs change it, if `following` more come after them.
fn masks<const BITS: usize>(following: usize) -> [Constant<Bits<BITS>>; 32] {
    let mut effect = link_crc(0, (0..=following).map(|place| place == 0));
    let mut masks = [Bits::<BITS>::default(); 32];
    for input in (0..BITS).rev() {
        for (bit, mask) in masks.iter_mut().enumerate() {
            *mask = mask.replace_bit(input, effect >> bit & 1 == 1);
        }
        effect = link_crc(effect, [false]);
    }
    masks.map(Constant::new)
}

impl<const DATA_BITS: usize> Logic for FrameCheck<DATA_BITS> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, remainder);
        self.value.next = self.remainder.q.val();
        if self.valid.val() {
            self.buffer.next = self.flit.val().buffer;
            self.head.next = (bit_cast::<HEAD, 256>(self.sideband.val().to_bits()) << 3)
                | (bit_cast::<HEAD, 2>(self.buffer.val().get_bits::<2>(0)) << 1);
            self.head.next = self.head.val().replace_bit(0, self.flit.val().last);
            // A remainder acts as if it were added to the next 32 bits.
            if self.first.val() {
                self.head.next = self.head.val() ^ self.all_ones.val();
            } else {
                self.head.next = self.head.val() ^ bit_cast::<HEAD, 32>(self.remainder.q.val());
            }
            self.of_head.next = 0.into();
            for n in 0..32 {
                self.of_head.next = self
                    .of_head
                    .val()
                    .replace_bit(n, (self.head.val() & self.head_masks[n].val()).xor());
            }
            self.of_data.next = 0.into();
            if !self.sideband.val().empty {
                self.data.next = self.flit.val().data;
                for n in 0..32 {
                    self.of_data.next = self
                        .of_data
                        .val()
                        .replace_bit(n, (self.data.val() & self.data_masks[n].val()).xor());
                }
            }
            self.extension.next = (bit_cast::<32, 30>(self.more_credits.val()) << 2)
                | bit_cast::<32, 2>(self.buffer.val().get_bits::<2>(2));
            self.of_extension.next = 0.into();
            if self.extension.val().any() {
                for n in 0..32 {
                    self.of_extension.next = self.of_extension.val().replace_bit(
                        n,
                        (self.extension.val() & self.extension_masks[n].val()).xor(),
                    );
                }
            }
            self.remainder.d.next =
                self.of_head.val() ^ self.of_data.val() ^ self.of_extension.val();
        }
    }
}
