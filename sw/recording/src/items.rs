//! What a recording holds.

use serde::{Deserialize, Serialize};

/// What was run, and what was in force.
#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub command: Vec<String>,
    pub ranks: u16,
    pub backend: String,
    pub preset: String,
    /// As TOML, unless the preset was given by its name.
    pub sizes: Option<String>,
    /// Those that are not the defaults, each as `KEY=VALUE`.
    pub settings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The next function to get a number.
    Name(String),
    Call(Call),
    /// Once several threads may call at once, a call during which no other began or returned.
    Threaded(ThreadCall),
    /// The two ends of one that has let others run. It is in a stream of its own, under this number.
    Begin(u64),
    Return(u64),
}

/// Its call's `before` is the time since the event before, whichever thread's that was.
#[derive(Default, Serialize, Deserialize)]
pub struct ThreadCall {
    pub call: Call,
    pub thread: u32,
    /// The rank's computing, and this thread's sleeps, since this thread last returned.
    pub away: Pause,
    /// The numbers of its sends, receives and probes.
    pub messages: Vec<u64>,
}

/// It is written when it returns, so the calls of its callbacks come before it.
#[derive(Default, Serialize, Deserialize)]
pub struct Call {
    pub function: u16,
    pub before: Pause,
    pub arguments: Vec<Argument>,
    /// What timing or payloads decided, in the order in which the library asked.
    pub decisions: Vec<i64>,
    /// Those that the call left in its arguments.
    pub handles: Vec<i32>,
    pub has_failed: bool,
    /// A poll that found nothing. If it tested requests, its decisions are those that were pending.
    pub is_fruitless: bool,
    /// The computing that it did in the middle, as a user's operation does, and on how many bytes.
    pub work_ns: u64,
    pub work_bytes: u64,
}

/// The program's own time since the call before.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pause {
    /// On the machine that recorded it, before any scaling.
    pub computing_ns: u64,
    /// Sleeps, and readings of a clock.
    pub idle_ps: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Argument {
    Integer(i64),
    /// The address of a payload, which is not kept.
    Buffer(u64),
    /// What the call read through a pointer, and how far it read or wrote.
    Memory {
        read: Vec<u8>,
        bytes: u64,
    },
    Null,
    StatusIgnore,
    Unweighted,
    /// A callback. Only its time and its own MPI calls are kept.
    Function,
    /// What an info object held.
    Hints(Vec<(Vec<u8>, Vec<u8>)>),
}

/// The message that a receive with a wildcard got.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Match {
    /// The receive's place among its rank's sends, receives and probes.
    pub number: u64,
    pub source: u16,
    pub tag: u32,
}

impl std::ops::AddAssign for Pause {
    fn add_assign(&mut self, more: Self) {
        self.computing_ns += more.computing_ns;
        self.idle_ps += more.idle_ps;
    }
}
