//! A rank's state between `MPI_Init` and `MPI_Finalize`, and how it starts messages.

use crate::buffer::Buffer;
use crate::collective::Runs;
use crate::communicator::Communicators;
use crate::error::{STATUS_OWN_FAILURE, abort, or_abort};
use crate::op::AnyOp;
use crate::platform::{Job, PLATFORM, Platform, Totals};
use crate::request::{Envelope, Peer, Request, Requests, Status};
use matchwire_driver::{Bus, Cookie, Destination, Endpoint, SendPath, Setup, set_up};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Standard,
    /// Completes only once the message has met its receive.
    Synchronous,
}

pub struct Library {
    pub platform: &'static dyn Platform,
    pub job: Job,
    pub endpoint: Endpoint<Box<dyn Bus + Send>>,
    pub requests: Requests,
    pub comms: Communicators,
    pub totals: Totals,
    pub runs: Runs,
    /// By handle.
    pub user_ops: Vec<Option<AnyOp>>,
    /// The MPI function that is running.
    pub call: &'static str,
    /// Whether that call's errors return, by the handler of the communicator that it concerns.
    pub errors_return: bool,
}

impl Library {
    pub fn start(call: &'static str) -> Self {
        let fail = |reason: &str| abort(STATUS_OWN_FAILURE, reason);
        let Some(&platform) = PLATFORM.get() else {
            fail("this MPI library has no platform; start the program with `matchwire run`")
        };
        let (job, mut bus) = match platform.join() {
            Ok(joined) => joined,
            Err(reason) => fail(&reason),
        };
        let setup = Setup {
            match_entries: job.match_entries,
            sequence_numbers: job.sequence_numbers,
            ..Setup::sharing(job.rank, job.size, job.unexpected_bytes, job.eager_limit)
        };
        let grant = or_abort(set_up(&mut bus, setup));
        let mut library = Self {
            platform,
            job,
            endpoint: or_abort(Endpoint::new(bus, grant, job.costs, job.send_path)),
            requests: Requests::default(),
            comms: Communicators::new(job.rank, job.size),
            totals: Totals::default(),
            runs: Runs::default(),
            user_ops: Vec::new(),
            call,
            errors_return: false,
        };
        library.plant_first_trees();
        // No packet may reach a card before it is set up.
        library.meet_all();
        library
    }

    pub fn finish(&mut self) {
        self.wait_all(&self.requests.abandoned_sends());
        self.meet_all();
        self.platform.leave(self.totals, self.endpoint.usage());
    }

    pub fn start_send(
        &mut self,
        buffer: Buffer<'static>,
        envelope: Envelope,
        mode: Mode,
    ) -> Cookie {
        let Envelope { ref comm, peer: Peer::Rank(rank), tag: Some(tag), collective } = envelope
        else {
            return self.complete_at_once(envelope, Status::EMPTY);
        };
        let context = comm.context(collective);
        let to = Destination { node: comm.nodes[rank], context, source: comm.rank as u16, tag };
        let packed = buffer.has_gaps().then(|| buffer.pack().into_owned());
        let cookie = self
            .begin(Request { packed, ..Request::new(self.call, envelope) }, buffer.message_bytes());

        let request = &mut self.requests[cookie];
        let source = request.packed.as_deref_mut().map_or(buffer, Buffer::of_bytes);
        let refused_before = self.endpoint.usage().sends_without_credit;
        let path = or_abort(match mode {
            Mode::Standard => self.endpoint.send(to, source.payload(), cookie),
            Mode::Synchronous => {
                self.endpoint.offer(to, source.span(), cookie).map(|()| SendPath::Dma)
            }
        });
        match path {
            SendPath::Pio => self.totals.pio_sends += 1,
            SendPath::WriteCombining => self.totals.wc_sends += 1,
            SendPath::Dma => self.totals.dma_sends += 1,
        }
        if self.endpoint.usage().sends_without_credit > refused_before {
            request.remark = "too little is left of this sender's share of mpi.unexpected_bytes";
        }
        request.status = (path != SendPath::Dma).then_some(Status::EMPTY);
        cookie
    }

    pub fn start_receive(&mut self, buffer: Buffer<'static>, envelope: Envelope) -> Cookie {
        let Some(wanted) = envelope.wanted() else {
            return self.complete_at_once(envelope, Status::FROM_NOBODY);
        };
        let mut request = Request::new(self.call, envelope);
        let span = request.receive_into(buffer);
        let cookie = self.begin(request, 0);
        or_abort(self.endpoint.post(wanted, span, cookie));
        cookie
    }

    /// Sends and receives at once, and returns when both are over.
    pub fn send_receive(
        &mut self,
        send: (Buffer, Envelope),
        receive: (Buffer, Envelope),
    ) -> Status {
        // SAFETY: both requests are over before this function returns.
        let (from, into) = unsafe { (send.0.unbound(), receive.0.unbound()) };
        let receiving = self.start_receive(into, receive.1);
        let sending = self.start_send(from, send.1, Mode::Standard);
        self.wait_all(&[receiving, sending]);
        self.retire(sending);
        self.retire(receiving)
    }

    /// Enters a request whose command, with this much payload, is about to go to the card.
    pub fn begin(&mut self, request: Request, payload_bytes: usize) -> Cookie {
        if self.endpoint.may_wait(payload_bytes) {
            self.platform.waiting_for(format_args!("{request}"));
        }
        self.requests.insert(request)
    }

    pub fn complete_at_once(&mut self, envelope: Envelope, status: Status) -> Cookie {
        self.requests.insert(Request { status: Some(status), ..Request::new(self.call, envelope) })
    }
}
