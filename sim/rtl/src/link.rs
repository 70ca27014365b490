use matchwire_fabric::Transfer;
use matchwire_spec::describe::{from_bytes, to_bytes};
use matchwire_spec::{Extension, RECORD_BYTES, Sideband};
use matchwire_verilated::{Model, Pin};

crate::pins!(Stream { tvalid, tdata, tlast, tid, tuser });
crate::pins!(Status { tready, starved, replay, down });

/// One end of a link, on a card or a switch. An input keeps its value until it is set again.
#[derive(Clone, Copy)]
pub struct LinkPins {
    inward: Stream,
    outward: Stream,
    status: Status,
    /// In and out, if the link has lanes.
    extension: Option<[Pin; 2]>,
}

impl LinkPins {
    /// `link_in` and `link_out` are the names of a `LinkIn` and a `LinkOut` of the model.
    pub fn find(model: &Model, link_in: &str, link_out: &str) -> Self {
        Self {
            inward: Stream::find(model, link_in),
            outward: Stream::find(model, link_out),
            status: Status::find(model, link_out),
            extension: None,
        }
    }

    /// With the pins of these names for the `Extension` each way.
    pub fn extended(self, model: &Model, names: [&str; 2]) -> Self {
        Self { extension: Some(names.map(|name| model.pin(name))), ..self }
    }

    /// Those of a link that carries no `Extension`.
    pub fn plain(self) -> Self {
        Self { extension: None, ..self }
    }

    #[inline]
    pub fn set_transfer(&self, model: &mut Model, transfer: Option<&Transfer>) {
        model.set_bit(self.inward.tvalid, transfer.is_some());
        if let Some(transfer) = transfer {
            model.set(self.inward.tid, transfer.channel % 4);
            model.set_bit(self.inward.tlast, transfer.last);
            model.set_bytes(self.inward.tdata, &transfer.data);
            model.set_bytes(self.inward.tuser, &to_bytes(transfer.sideband.encode()));
            if let Some([inward, _]) = self.extension {
                model.set(inward, transfer.extension().encode()[0]);
            }
        }
    }

    #[inline]
    pub fn set_ready(&self, model: &mut Model, ready: bool) {
        model.set_bit(self.status.tready, ready);
    }

    #[inline]
    pub fn is_offering(&self, model: &Model) -> bool {
        model.bit(self.outward.tvalid)
    }

    /// The transfer on offer, with zeros for what a serialiser leaves out. It leaves at the next
    /// edge if the link is ready.
    #[inline]
    pub fn transfer(&self, model: &Model) -> Option<Transfer> {
        if !self.is_offering(model) {
            return None;
        }
        let record: [u8; RECORD_BYTES] = padded(model.bytes(self.outward.tuser));
        let mut sideband = Sideband::decode(from_bytes(&record)).expect("it has no codes");
        if !sideband.closing {
            sideband = Sideband { empty: sideband.empty, ..Sideband::default() };
        }
        let extension = self.extension.map_or(0, |[_, outward]| model.get(outward));
        let extension = Extension::decode([extension, 0, 0, 0]).expect("it has no codes");
        Some(Transfer {
            data: padded(if sideband.empty { &[] } else { model.bytes(self.outward.tdata) }),
            last: model.bit(self.outward.tlast),
            channel: extension.buffer << 2 | model.get(self.outward.tid) as u8,
            sideband,
            more_credits: extension.credits,
        })
    }

    #[inline]
    pub fn is_starved(&self, model: &Model) -> bool {
        model.bit(self.status.starved)
    }

    #[inline]
    pub fn starts_replay(&self, model: &Model) -> bool {
        model.bit(self.status.replay)
    }

    #[inline]
    pub fn is_down(&self, model: &Model) -> bool {
        model.bit(self.status.down)
    }
}

fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut array = [0; N];
    array[..bytes.len()].copy_from_slice(bytes);
    array
}
