//! Writing a recording. The file must be open for appending, since all ranks write to it.

use crate::chunk::{self, RANK_STREAMS, Stream};
use crate::{Event, FORMAT, Header, Match, SIGNATURE, ThreadCall};
use serde::Serialize;
use std::fs::File;
use std::io::{self, Write};

/// Of items, before they are compressed. A replay holds one chunk of each stream for each rank.
const CHUNK_BYTES: usize = 128 << 10;

pub fn write_header(mut file: &File, header: &Header) -> io::Result<()> {
    let header = postcard::to_stdvec(header).map_err(io::Error::other)?;
    let header = chunk::encode(0, Stream::Header, &header);
    file.write_all(&[SIGNATURE, &FORMAT.to_le_bytes(), &header].concat())
}

/// Once every rank has finished.
pub fn write_end(mut file: &File) -> io::Result<()> {
    file.write_all(&chunk::encode(0, Stream::End, &[]))
}

pub struct RankWriter {
    file: File,
    rank: u16,
    unwritten: [Vec<u8>; RANK_STREAMS.len()],
}

impl RankWriter {
    pub fn new(file: File, rank: u16) -> Self {
        Self { file, rank, unwritten: Default::default() }
    }

    pub fn add_event(&mut self, event: &Event) -> io::Result<()> {
        self.add(Stream::Events, event)
    }

    pub fn add_match(&mut self, found: Match) -> io::Result<()> {
        self.add(Stream::Matches, &found)
    }

    pub fn add_cancel(&mut self, number: u64) -> io::Result<()> {
        self.add(Stream::Cancels, &number)
    }

    pub fn add_overlapping(&mut self, number: u64, call: &ThreadCall) -> io::Result<()> {
        self.add(Stream::Overlapping, &(number, call))
    }

    pub fn finish(&mut self) -> io::Result<()> {
        RANK_STREAMS.into_iter().try_for_each(|stream| self.flush_from(1, stream))
    }

    fn add(&mut self, stream: Stream, item: &impl Serialize) -> io::Result<()> {
        postcard::to_io(item, &mut self.unwritten[place(stream)]).map_err(io::Error::other)?;
        self.flush_from(CHUNK_BYTES, stream)
    }

    fn flush_from(&mut self, least: usize, stream: Stream) -> io::Result<()> {
        let items = &mut self.unwritten[place(stream)];
        if items.len() >= least {
            self.file.write_all(&chunk::encode(self.rank, stream, items))?;
            items.clear();
        }
        Ok(())
    }
}

fn place(stream: Stream) -> usize {
    chunk::place_of(stream as u16).expect("it is one of a rank's")
}
