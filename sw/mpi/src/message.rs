//! Starting sends and receives.

use crate::elements::Staged;
use crate::error::or_abort;
use crate::library::Library;
use crate::packet_handler::Handling;
use crate::request::{Envelope, Peer, Request, Role, Status};
use crate::strided::Layout;
use matchwire_driver::{Address, Cookie, Destination, SendPath, Senders, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Standard,
    /// Completes only once the message has met its receive.
    Synchronous,
}

impl Library {
    pub fn start_send(&mut self, mut memory: Staged, mut envelope: Envelope, mode: Mode) -> Cookie {
        if envelope.peer == Peer::Nobody {
            return self.complete_at_once(envelope, Status::EMPTY);
        }
        let mark = self.steer(&mut envelope, false);
        let to = envelope.destination(self.job.placement).expect("a send has no wildcard");
        if let Some(elements) = memory.elements() {
            if let Some(layout) = self.layout_for_card(elements) {
                let request =
                    Request { role: Role::Send, mark, ..Request::new(self.call, envelope) };
                return self.start_gathered(request, to, layout, elements.bytes());
            }
            // A receive of the same call has taken the last attachment.
            memory = elements.outgoing();
        }
        let bytes = memory.bytes().len();
        // Programs count on a short send to their own rank being complete at once.
        let others = if envelope.is_to_self() && !envelope.collective { 0 } else { self.burst };
        let (role, memory) = (Role::Send, Some(memory));
        let request = Request { role, memory, mark, ..Request::new(self.call, envelope) };
        let cookie = self.begin(request, bytes);

        let source = self.requests[cookie].buffer();
        let refused_before = self.endpoint.usage().sends_without_credit;
        let path = or_abort(match mode {
            Mode::Standard => self.endpoint.send_behind(others, to, source.payload(), cookie),
            Mode::Synchronous => {
                self.endpoint.send_rts(to, source.span(), cookie).map(|()| SendPath::Dma)
            }
        });
        self.burst += 1;
        match path {
            _ if self.endpoint.goes_by_memory(to.peer, to.context) => {}
            SendPath::Pio => self.totals.pio_sends += 1,
            SendPath::WriteCombining => self.totals.wc_sends += 1,
            SendPath::Dma => self.totals.dma_sends += 1,
        }
        let request = &mut self.requests[cookie];
        request.lacked_credit = self.endpoint.usage().sends_without_credit > refused_before;
        request.status = (path != SendPath::Dma).then_some(Status::EMPTY);
        cookie
    }

    fn start_gathered(
        &mut self,
        request: Request,
        to: Destination,
        layout: Layout,
        bytes: usize,
    ) -> Cookie {
        let cookie = self.begin(request, 0);
        let on_card = self.attach_strided(cookie, layout, Address(0));
        or_abort(self.endpoint.send_rts(to, Span { address: layout.address(), bytes }, on_card));
        self.burst += 1;
        self.totals.dma_sends += 1;
        cookie
    }

    pub fn start_receive(&mut self, memory: Staged, envelope: Envelope) -> Cookie {
        self.start_receive_with(memory, envelope, None)
    }

    pub fn start_receive_with(
        &mut self,
        memory: Staged,
        mut envelope: Envelope,
        handling: Option<Box<Handling>>,
    ) -> Cookie {
        if envelope.peer == Peer::Nobody {
            return self.complete_at_once(envelope, Status::FROM_NOBODY);
        }
        // A replay's receive waits wherever the program's did.
        let (senders, is_wild) = (envelope.senders(self.job.placement), envelope.is_wild());
        let mark = self.steer(&mut envelope, true);
        let wanted = envelope.wanted().expect("it has a peer");
        let mut request = Request { mark, handling, ..Request::new(self.call, envelope) };
        let span = request.receive_into(memory);
        let cookie = self.begin(request, 0);
        let on_card = match self.requests[cookie].handling {
            _ if senders == Senders::ThisNode => cookie,
            None => self.scatter_if_strided(cookie),
            Some(_) if self.has_spare_attachment() => self.attach_packet_handler(cookie),
            Some(_) => cookie,
        };
        self.priced(is_wild, |mpi| or_abort(mpi.endpoint.post_for(senders, wanted, span, on_card)));
        cookie
    }

    /// Each pair has the send's, then the receive's.
    pub fn start_both(
        &mut self,
        [from, into]: [Staged; 2],
        [to, wanted]: [Envelope; 2],
    ) -> [Cookie; 2] {
        self.batch(|mpi| {
            let receive = mpi.start_receive(into, wanted);
            [mpi.start_send(from, to, Mode::Standard), receive]
        })
    }

    /// Returns once what this rank has sent itself has arrived, by sending a message after it. Few
    /// programs expect a receive to be pending when their own `MPI_Ssend` to it has returned.
    pub fn await_own_messages(&mut self) {
        let envelope = Envelope::in_collective(&self.comms.own, Peer::Rank(0));
        let receive = self.start_receive(vec![0].into(), envelope.clone());
        // By rendezvous, since an eager message could pass their payloads.
        let send = self.start_send(vec![0].into(), envelope, Mode::Synchronous);
        self.wait(send);
        self.wait(receive);
    }
}
