//! A chunk: its checksum, its rank, its stream and its length, and then deflated items.

use xxhash_rust::xxh3::xxh3_64;

pub const HEAD_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 8;
/// Quick, since a rank waits for it.
const COMPRESSION_LEVEL: u8 = 2;

/// What a rank learns later than a call has a stream of its own, so that a replay can look ahead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Events,
    Matches,
    /// The numbers of the sends and receives that were cancelled, and of the probes whose message
    /// was never received, since its sender may have cancelled it.
    Cancels,
    Header,
    End,
    /// The calls whose two ends are events, each with its number, in the order of their returns.
    Overlapping,
}

/// Those that each rank has.
pub const RANK_STREAMS: [Stream; 4] =
    [Stream::Events, Stream::Matches, Stream::Cancels, Stream::Overlapping];

/// The place of a stream among those.
pub fn place_of(stream: u16) -> Option<usize> {
    RANK_STREAMS.iter().position(|&known| known as u16 == stream)
}

pub struct Head {
    pub rank: u16,
    pub stream: u16,
    /// Of the whole chunk.
    pub bytes: u64,
}

impl Head {
    pub fn decode([.., r0, r1, s0, s1, b0, b1, b2, b3]: [u8; HEAD_BYTES]) -> Self {
        Self {
            rank: u16::from_le_bytes([r0, r1]),
            stream: u16::from_le_bytes([s0, s1]),
            bytes: HEAD_BYTES as u64 + u64::from(u32::from_le_bytes([b0, b1, b2, b3])),
        }
    }
}

pub fn encode(rank: u16, stream: Stream, items: &[u8]) -> Vec<u8> {
    let body = miniz_oxide::deflate::compress_to_vec(items, COMPRESSION_LEVEL);
    let (stream, length) = ((stream as u16).to_le_bytes(), (body.len() as u32).to_le_bytes());
    let checked = [&rank.to_le_bytes()[..], &stream, &length, &body].concat();
    [&xxh3_64(&checked).to_le_bytes()[..], &checked].concat()
}

pub fn is_intact(chunk: &[u8]) -> bool {
    let (checksum, checked) = chunk.split_at(CHECKSUM_BYTES);
    checksum == xxh3_64(checked).to_le_bytes()
}

pub fn items(chunk: &[u8]) -> Option<Vec<u8>> {
    is_intact(chunk).then(|| miniz_oxide::inflate::decompress_to_vec(&chunk[HEAD_BYTES..]).ok())?
}
