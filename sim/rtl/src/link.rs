use matchwire_verilated::{Model, Pin};

/// One beat on a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beat<'a> {
    pub channel: u8,
    pub last: bool,
    pub data: &'a [u8],
}

/// What both directions of a link have.
#[derive(Clone, Copy)]
struct Direction {
    tvalid: Pin,
    tdata: Pin,
    tlast: Pin,
    tid: Pin,
    credit: Pin,
}

impl Direction {
    fn find(model: &Model, name: &str) -> Self {
        let [tvalid, tdata, tlast, tid, credit] = ["tvalid", "tdata", "tlast", "tid", "credit"]
            .map(|pin| model.pin(&format!("{name}_{pin}")));
        Self { tvalid, tdata, tlast, tid, credit }
    }
}

/// One end of a link, on a card or a switch. An input keeps its value until it is set again.
/// Credits are masks: bit n is channel n.
#[derive(Clone, Copy)]
pub struct LinkPins {
    inward: Direction,
    outward: Direction,
    tready: Pin,
}

impl LinkPins {
    /// `link_in` and `link_out` are the names of a `LinkIn` and a `LinkOut` of the model.
    pub fn find(model: &Model, link_in: &str, link_out: &str) -> Self {
        Self {
            inward: Direction::find(model, link_in),
            outward: Direction::find(model, link_out),
            tready: model.pin(&format!("{link_out}_tready")),
        }
    }

    #[inline]
    pub fn set_beat(&self, model: &mut Model, beat: Option<Beat>) {
        model.set(self.inward.tvalid, beat.is_some());
        if let Some(beat) = beat {
            model.set(self.inward.tid, beat.channel);
            model.set(self.inward.tlast, beat.last);
            model.set_bytes(self.inward.tdata, beat.data);
        }
    }

    #[inline]
    pub fn set_credits(&self, model: &mut Model, credits: u8) {
        model.set(self.inward.credit, credits);
    }

    #[inline]
    pub fn set_ready(&self, model: &mut Model, ready: bool) {
        model.set(self.tready, ready);
    }

    /// The beat on offer. It leaves at the next edge if the link is ready.
    #[inline]
    pub fn beat<'a>(&self, model: &'a Model) -> Option<Beat<'a>> {
        model.is_high(self.outward.tvalid).then(|| Beat {
            channel: model.get(self.outward.tid) as u8,
            last: model.is_high(self.outward.tlast),
            data: model.bytes(self.outward.tdata),
        })
    }

    /// The credits that leave in this cycle.
    #[inline]
    pub fn credits(&self, model: &Model) -> u8 {
        model.get(self.outward.credit) as u8
    }
}
