use crate::cells::{Sink, Source, constant};
use crate::dma::{Region, RegionCheck};
use crate::host_port::FaultReport;
use crate::records::{Cookie, DataHeader, Fault, PacketKind, Raw, RdmaReadHeader, VirtualChannel};
use crate::sender::Transfer;
use matchwire_spec::ADDEND_COOKIES;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use smart_default::SmartDefault;

/// Makes a reply of each RDMA read of another card. The sender would drop one that leaves the
/// region, and its grant with it, so a grant is checked here and gets headers alone.
#[derive(LogicBlock, SmartDefault)]
pub struct ReadAnswers {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    pub paces: Signal<In, Bit>,
    pub region: Signal<In, Region>,
    pub reads: Sink<Raw>,
    pub replies: Source<Transfer>,
    pub fault: Signal<Out, FaultReport>,
    check: RegionCheck,
    /// `check` has had its cycle with the read.
    is_measured: DFF<Bit>,
    read: Signal<Local, RdmaReadHeader>,
    reply_cookie: Signal<Local, Cookie>,
    owner: Signal<Local, Bits<16>>,
    is_grant: Signal<Local, Bit>,
    is_refused: Signal<Local, Bit>,
    may_go: Signal<Local, Bit>,
    answer: Signal<Local, DataHeader>,
    #[default(constant(ADDEND_COOKIES as usize >> 3))]
    addend_cookies: Constant<Bits<21>>,
}

impl Logic for ReadAnswers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_measured);
        clock!(self, clock, check);
        self.read.next = self.reads.data.val().into();
        self.check.region.next = self.region.val();
        self.check.address.next = self.read.val().position;
        self.check.length.next = self.read.val().length;
        self.is_grant.next = self.paces.val() && self.reads.valid.val() && self.read.val().paced;
        self.is_refused.next = self.is_grant.val() && self.check.outside.val();
        self.may_go.next = self.is_measured.q.val() || !self.is_grant.val();

        self.answer.next = 0.into();
        self.answer.next.kind = PacketKind::Data;
        self.reply_cookie.next = self.read.val().reply_cookie;
        if self.reply_cookie.val().get_bits::<21>(3) == self.addend_cookies.val() {
            self.answer.next.kind = PacketKind::Addend;
        }
        self.answer.next.destination = self.read.val().origin;
        self.answer.next.origin = self.read.val().destination;
        self.answer.next.position = self.read.val().reply_address;
        self.answer.next.cookie = self.read.val().reply_cookie;
        self.replies.data.next = 0.into();
        self.replies.data.next.announce = true;
        if self.is_grant.val() {
            self.answer.next.read = self.read.val().read;
            self.answer.next.paced = true;
            self.answer.next.any_path = self.read.val().any_path;
            self.answer.next.refused = self.is_refused.val();
            self.replies.data.next.checked = true;
            self.replies.data.next.headers_only = self.is_refused.val();
            self.replies.data.next.more = self.read.val().more;
            self.replies.data.next.announce = !self.read.val().more && !self.is_refused.val();
        }
        self.replies.data.next.header = self.answer.val().to_bits().into();
        self.replies.data.next.channel = VirtualChannel::Data;
        self.replies.data.next.address = self.read.val().position;
        self.replies.data.next.length = self.read.val().length;
        self.replies.data.next.cookie = self.read.val().cookie;
        self.replies.valid.next = self.reads.valid.val() && self.may_go.val();
        self.reads.ready.next = self.replies.ready.val() && self.may_go.val();
        self.is_measured.d.next =
            self.is_grant.val() && !self.reads.ready.val() && !self.reset.val();

        self.owner.next = self.read.val().destination;
        self.fault.next.owner = self.owner.val().get_bits::<6>(10);
        self.fault.next.fault = Fault::None;
        if self.is_refused.val() && self.reads.ready.val() {
            self.fault.next.fault = Fault::OutsideRegion;
        }
    }
}
