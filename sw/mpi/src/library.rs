//! A rank's state while it is in the job.

use crate::attribute::Keyval;
use crate::blocking_send::BlockingSends;
use crate::buffered::BufferSlot;
use crate::collective::Runs;
use crate::communicator::{Communicators, NamedGroup};
use crate::datatype::Types;
use crate::error::{Result, STATUS_OWN_FAILURE, abort, or_abort};
use crate::file::Files;
use crate::handler::UserHandler;
use crate::handles::Handles;
use crate::journal::Journal;
use crate::object::Object;
use crate::op::UserOp;
use crate::packet_handler::PacketHandlers;
use crate::partitioned::ChunkTags;
use crate::request::{Envelope, Persistent, Request, Requests, Role, Status};
use crate::request_index::RequestIndexes;
use crate::timer::Timers;
use crate::waiters::Waiters;
use crate::window::Window;
use matchwire_driver::{Bus, Cookie, Endpoint};
use matchwire_recording::RankWriter;
use matchwire_runtime::{Job, Joined, NodeId, Platform, Threads, Totals};
use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomPinned;
use std::rc::Rc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

static NODE: AtomicU16 = AtomicU16::new(0);

/// This rank's node. It needs no access to the library, so a signal handler may ask.
pub fn published_node() -> NodeId {
    NodeId(NODE.load(Relaxed))
}

pub struct Library {
    pub platform: &'static dyn Platform,
    pub threads: &'static dyn Threads,
    /// The program has asked for `MPI_THREAD_MULTIPLE`.
    pub allows_threads: bool,
    pub waiters: Waiters,
    pub job: Job,
    pub endpoint: Endpoint<Box<dyn Bus + Send>>,
    pub requests: Requests,
    pub runs: Runs,
    pub timers: Timers,
    pub request_indexes: RequestIndexes,
    pub totals: Totals,
    pub journal: Journal,
    /// `MPI_APPNUM`, whose address C is given.
    pub application: c_int,
    /// Polls since the platform was last told what the rank waits for.
    pub polls_since_reason: Cell<u32>,
    /// Sends that have been started since a request last ended, by which the next chooses its path.
    pub burst: usize,
    pub blocking_sends: BlockingSends,
    /// The process's buffer for buffered sends.
    pub buffer: Rc<BufferSlot>,
    pub chunk_tags: Rc<ChunkTags>,
    /// `None` until the first has been started.
    pub open_sessions: Option<usize>,
    /// The card has the built-in handler's code.
    pub has_loaded_strided: bool,

    pub comms: Communicators,
    /// The cards and the links allow aggregation trees.
    pub has_trees: bool,
    pub types: Types,
    pub groups: Handles<NamedGroup>,
    pub handlers: Handles<UserHandler>,
    pub keyvals: Handles<Keyval>,
    pub packet_handlers: PacketHandlers,
    pub persistent: Handles<Persistent>,
    pub sessions: Handles<Rc<Object>>,
    pub user_ops: Handles<UserOp>,
    pub windows: Handles<Window>,
    pub files: Files,

    /// The MPI function that is running.
    pub call: &'static str,
    /// Whose handler deals with that call's errors, if not `MPI_COMM_WORLD`'s.
    pub blamed: Option<Rc<Object>>,
    /// The program's operations that are running. A collective is half way through a step
    /// meanwhile, so nothing may communicate.
    pub operations: usize,
    /// The running call is between the platform's `enter_call` and `leave_call`.
    pub is_communicating: bool,
    /// A thread keeps its reference while it stands by, so the compiler must not take it for unique.
    _is_shared: PhantomPinned,
}

impl Library {
    pub fn start(call: &'static str) -> Self {
        let joined = matchwire_runtime::join();
        let Joined { platform, job, endpoint } =
            joined.unwrap_or_else(|reason| abort(STATUS_OWN_FAILURE, &reason));
        NODE.store(job.node().0, Relaxed);
        let mut library = Self {
            platform,
            threads: platform.threads(),
            allows_threads: false,
            waiters: Waiters::default(),
            job,
            endpoint,
            requests: Requests::default(),
            has_trees: false,
            comms: Communicators::new(job.rank, job.placement),
            totals: Totals::default(),
            journal: platform
                .recording()
                .map_or(Journal::Off, |file| Journal::recording(RankWriter::new(file, job.rank.0))),
            runs: Runs::default(),
            timers: Timers::new(),
            request_indexes: RequestIndexes::default(),
            application: job.application.into(),
            polls_since_reason: Cell::new(0),
            burst: 0,
            blocking_sends: BlockingSends::default(),
            buffer: Rc::default(),
            chunk_tags: Rc::default(),
            open_sessions: None,
            has_loaded_strided: false,
            types: Types::new(),
            groups: Handles::starting_at(0x8800_0000),
            handlers: Handles::starting_at(0x9400_0000),
            keyvals: Handles::starting_at(0xa400_0000),
            packet_handlers: PacketHandlers::default(),
            persistent: Handles::starting_at(0xec00_0000),
            sessions: Handles::starting_at(0xb800_0000),
            user_ops: Handles::starting_at(0x9800_0000),
            windows: Handles::starting_at(0xa000_0000),
            files: Files::new(),
            call,
            blamed: None,
            operations: 0,
            is_communicating: true,
            _is_shared: PhantomPinned,
        };
        library.claim_first_trees();
        // No packet may reach a card before it is set up.
        library.internal_barrier();
        platform.leave_call();
        library
    }

    /// Says whether the rank has left the job, which it does only if this is `for_good`.
    pub fn finish(&mut self, for_good: bool) -> Result<bool> {
        for comm in [self.comms.own.clone(), self.comms.world.clone()] {
            self.delete_attributes(&comm.object)?;
        }
        self.waiters.forget_all();
        self.detach(&self.buffer.clone());
        self.drain(|request| request.abandoned && request.role == Role::Send);
        or_abort(self.endpoint.issue_retires());
        self.internal_barrier();
        let leaves = self.journal.decide(for_good.into()) != 0;
        if leaves {
            self.platform.leave(self.totals, self.endpoint.usage());
        }
        Ok(leaves)
    }

    /// Enters a request whose command, with this much payload, is about to go to the card.
    pub fn begin(&mut self, request: Request, payload_bytes: usize) -> Cookie {
        if self.endpoint.may_wait(payload_bytes) {
            self.set_wait_reason(format_args!("{request}"));
        }
        self.requests.insert(request)
    }

    /// What `start` starts goes to the card together, two commands to a line.
    pub fn batch<T>(&mut self, start: impl FnOnce(&mut Self) -> T) -> T {
        self.endpoint.begin_batch();
        let started = start(self);
        or_abort(self.endpoint.end_batch());
        started
    }

    pub fn complete_at_once(&mut self, envelope: Envelope, status: Status) -> Cookie {
        self.requests.insert(Request { status: Some(status), ..Request::new(self.call, envelope) })
    }
}
