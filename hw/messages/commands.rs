use crate::cells::{Sink, Source};
use crate::records::*;
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;

/// Turns the engine's commands into searches for the matcher, or RDMA reads.
#[derive(LogicBlock, Default)]
pub struct SearchCommands {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, Bit>,
    /// The network address of the command's context.
    pub origin: Signal<In, Bits<16>>,
    pub records: Sink<Raw>,
    pub posts: Source<Entry>,
    /// In which the driver said what that is clear of.
    pub epoch: Signal<Out, Bits<8>>,
    pub rdma_reads: Source<RdmaReadHeader>,
    /// The keys of a `Retire` that have gone.
    retired: DFF<Bits<2>>,
    post: Signal<Local, PostCommand>,
    retire: Signal<Local, RetireCommand>,
    has_more: Signal<Local, Bit>,
    rdma_read: Signal<Local, RdmaReadCommand>,
    is_read: Signal<Local, Bit>,
}

impl Logic for SearchCommands {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, retired);
        self.post.next = self.records.data.val().into();
        self.retire.next = self.records.data.val().into();
        self.has_more.next = (self.post.val().opcode == Opcode::Retire)
            && (self.retired.q.val() != self.retire.val().more);
        if self.reset.val() {
            self.retired.d.next = 0.into();
        } else if self.records.valid.val() && self.posts.ready.val() {
            self.retired.d.next = 0.into();
            if self.has_more.val() {
                self.retired.d.next = self.retired.q.val() + 1;
            }
        }
        self.rdma_read.next = self.records.data.val().into();
        self.is_read.next = self.post.val().opcode == Opcode::RdmaRead;
        self.posts.valid.next = self.records.valid.val() && !self.is_read.val();
        self.rdma_reads.valid.next = self.records.valid.val() && self.is_read.val();
        self.records.ready.next = self.posts.ready.val() && !self.has_more.val();
        if self.is_read.val() {
            self.records.ready.next = self.rdma_reads.ready.val();
        }

        self.posts.data.next = 0.into();
        match self.post.val().opcode {
            Opcode::Probe => self.posts.data.next.role = Role::Probe,
            Opcode::Claim => self.posts.data.next.role = Role::Claim,
            Opcode::Cancel => self.posts.data.next.role = Role::Cancel,
            Opcode::Retire => self.posts.data.next.role = Role::Retire,
            _ => self.posts.data.next.role = Role::Receive,
        }
        if self.post.val().opcode != Opcode::Retire {
            self.posts.data.next.any_source = self.post.val().any_source;
            self.posts.data.next.any_tag = self.post.val().any_tag;
            self.posts.data.next.address = self.post.val().address;
            self.posts.data.next.length = self.post.val().length;
            self.posts.data.next.cookie = self.post.val().cookie;
        }
        // A `Retire` has these, and its first key, in the same places.
        self.epoch.next = self.post.val().epoch;
        self.posts.data.next.clear_of_messages = self.post.val().clear_of_messages;
        self.posts.data.next.clear_of_receives = self.post.val().clear_of_receives;
        self.posts.data.next.context = self.post.val().context;
        self.posts.data.next.source = self.post.val().source;
        self.posts.data.next.tag = self.post.val().tag;
        if self.retired.q.val() == 1 {
            self.posts.data.next.source = self.retire.val().source_1;
            self.posts.data.next.tag = self.retire.val().tag_1;
        } else if self.retired.q.val() == 2 {
            self.posts.data.next.source = self.retire.val().source_2;
            self.posts.data.next.tag = self.retire.val().tag_2;
        } else if self.retired.q.val() == 3 {
            self.posts.data.next.source = self.retire.val().source_3;
            self.posts.data.next.tag = self.retire.val().tag_3;
        }

        self.rdma_reads.data.next = 0.into();
        self.rdma_reads.data.next.kind = PacketKind::RdmaRead;
        self.rdma_reads.data.next.last = true;
        self.rdma_reads.data.next.destination = self.rdma_read.val().node;
        self.rdma_reads.data.next.origin = self.origin.val();
        self.rdma_reads.data.next.position = self.rdma_read.val().remote_address;
        self.rdma_reads.data.next.cookie = self.rdma_read.val().remote_cookie;
        self.rdma_reads.data.next.length = self.rdma_read.val().length;
        self.rdma_reads.data.next.reply_address = self.rdma_read.val().address;
        self.rdma_reads.data.next.reply_cookie = self.rdma_read.val().cookie;
    }
}
