//! The processor's loads and stores, as bursts on the card's AXI subordinate port.

use crate::device::{Cycle, Jitter};
use crate::{pins, presets};
use matchwire_fabric::ToHost;
use matchwire_spec::{CONTEXT_BYTES, LINE_BYTES, Preset, Register};
use matchwire_verilated::Model;
use std::collections::VecDeque;

const INCREMENTING: u8 = 1;

pins!(Pins {
    awvalid,
    awready,
    awaddr,
    awlen,
    awsize,
    awburst,
    wvalid,
    wready,
    wdata,
    wstrb,
    wlast,
    bvalid,
    bready,
    arvalid,
    arready,
    araddr,
    arsize,
    arburst,
    rvalid,
    rready,
    rdata,
});

enum Access {
    /// `beats` are those of the line that are left to write.
    Store {
        offset: u32,
        data: [u8; LINE_BYTES],
        strobes: u64,
        beats: std::ops::Range<usize>,
    },
    Load {
        offset: u32,
    },
}

/// One access at a time, so that they keep their order.
pub struct ProcessorAccesses {
    pins: Pins,
    beat_bytes: usize,
    /// The register `Rates` is a constant of the build. Other rates are read in its place.
    other_rates: Option<u64>,
    queue: VecDeque<(Cycle, Access)>,
    address_taken: bool,
    /// A beat is on offer, and so may not be withdrawn.
    offering: bool,
}

impl ProcessorAccesses {
    pub fn new(model: &Model, preset: Preset) -> Self {
        Self {
            pins: Pins::find(model, "s_axi"),
            beat_bytes: preset.beat_bytes(),
            other_rates: (!presets().contains(&preset)).then(|| preset.rates().encode()[0]),
            queue: VecDeque::new(),
            address_taken: false,
            offering: false,
        }
    }

    pub fn store(&mut self, due: Cycle, offset: u32, data: [u8; LINE_BYTES], strobes: u64) {
        if let Some(last_byte) = strobes.checked_ilog2() {
            let first_byte = strobes.trailing_zeros() as usize;
            let beats = first_byte / self.beat_bytes..last_byte as usize / self.beat_bytes + 1;
            self.queue.push_back((due, Access::Store { offset, data, strobes, beats }));
        }
    }

    pub fn load(&mut self, due: Cycle, offset: u32) {
        self.queue.push_back((due, Access::Load { offset }));
    }

    pub fn next_work(&self) -> Option<Cycle> {
        self.queue.front().map(|access| access.0)
    }

    pub fn drive(
        &mut self,
        model: &mut Model,
        cycle: Cycle,
        jitter: Jitter,
        send: &mut impl FnMut(ToHost),
    ) {
        let (pins, beat_bytes) = (&self.pins, self.beat_bytes);
        for valid in [pins.awvalid, pins.wvalid, pins.arvalid] {
            model.set_bit(valid, false);
        }
        let Some((_, access)) = self.queue.front_mut().filter(|access| access.0 <= cycle) else {
            return;
        };
        let takes_answer = !jitter.stalls(cycle, 1);
        model.set_bit(pins.bready, takes_answer);
        model.set_bit(pins.rready, takes_answer);

        let answered = match access {
            Access::Store { offset, data, strobes, beats } => {
                let first_byte = beats.start * beat_bytes;
                if !self.address_taken {
                    model.set_bit(pins.awvalid, true);
                    model.set(pins.awaddr, *offset + first_byte as u32);
                    model.set(pins.awlen, beats.len() as u8 - 1);
                    model.set(pins.awsize, beat_bytes.ilog2());
                    model.set(pins.awburst, INCREMENTING);
                    self.address_taken = model.bit(pins.awready);
                } else if beats.start < beats.end && (self.offering || !jitter.stalls(cycle, 2)) {
                    model.set_bit(pins.wvalid, true);
                    model.set_bytes(pins.wdata, &data[first_byte..][..beat_bytes]);
                    model.set(pins.wstrb, *strobes >> first_byte);
                    model.set_bit(pins.wlast, beats.len() == 1);
                    self.offering = !model.bit(pins.wready);
                    beats.start += usize::from(!self.offering);
                }
                takes_answer && model.bit(pins.bvalid)
            }
            Access::Load { offset } => {
                if !self.address_taken {
                    model.set_bit(pins.arvalid, true);
                    model.set(pins.araddr, *offset);
                    model.set(pins.arsize, 3_u8);
                    model.set(pins.arburst, INCREMENTING);
                    self.address_taken = model.bit(pins.arready);
                }
                let answered = takes_answer && model.bit(pins.rvalid);
                if answered {
                    let words = model.bytes(pins.rdata).as_chunks().0;
                    let word = u64::from_le_bytes(words[*offset as usize % beat_bytes / 8]);
                    let is_rates = *offset % CONTEXT_BYTES == Register::Rates.offset();
                    send(ToHost::Loaded(self.other_rates.filter(|_| is_rates).unwrap_or(word)));
                }
                answered
            }
        };
        if answered {
            self.queue.pop_front();
            self.address_taken = false;
        }
    }
}
