//! The part of Perfetto's protocol buffers that a trace needs. A file is any number of `Trace`s.

use prost::Message;

/// The values of `Event::kind`.
pub const BEGIN: i32 = 1;
pub const END: i32 = 2;
pub const INSTANT: i32 = 3;
pub const COUNTER: i32 = 4;

#[derive(Message)]
pub struct Trace {
    #[prost(message, required, tag = 1)]
    pub packet: Packet,
}

#[derive(Message)]
pub struct Packet {
    #[prost(uint64, optional, tag = 8)]
    pub nanoseconds: Option<u64>,
    #[prost(uint32, required, tag = 10)]
    pub sequence: u32,
    #[prost(message, optional, tag = 11)]
    pub event: Option<Event>,
    #[prost(message, optional, tag = 60)]
    pub track: Option<Track>,
}

#[derive(Message)]
pub struct Track {
    #[prost(uint64, required, tag = 1)]
    pub id: u64,
    #[prost(string, optional, tag = 2)]
    pub name: Option<String>,
    #[prost(message, optional, tag = 3)]
    pub process: Option<Process>,
    #[prost(uint64, optional, tag = 5)]
    pub parent: Option<u64>,
    /// Present if it holds a counter.
    #[prost(message, optional, tag = 8)]
    pub counter: Option<()>,
}

#[derive(Message)]
pub struct Process {
    #[prost(int32, required, tag = 1)]
    pub pid: i32,
    #[prost(string, required, tag = 6)]
    pub name: String,
}

#[derive(Message)]
pub struct Event {
    #[prost(message, repeated, tag = 4)]
    pub arguments: Vec<Argument>,
    #[prost(int32, required, tag = 9)]
    pub kind: i32,
    #[prost(uint64, required, tag = 11)]
    pub track: u64,
    #[prost(string, tag = 23)]
    pub name: String,
    #[prost(int64, optional, tag = 30)]
    pub value: Option<i64>,
    /// An arrow leads from each event of a flow to the next.
    #[prost(fixed64, optional, tag = 47)]
    pub flow: Option<u64>,
    #[prost(fixed64, optional, tag = 48)]
    pub ending_flow: Option<u64>,
}

#[derive(Message)]
pub struct Argument {
    #[prost(uint64, required, tag = 3)]
    pub value: u64,
    #[prost(string, required, tag = 10)]
    pub name: String,
}
