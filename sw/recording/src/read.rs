//! Reading a recording. Each error is a sentence with its cause and its cure.

use crate::chunk::{self, HEAD_BYTES, Head, RANK_STREAMS, Stream};
use crate::{Event, FORMAT, Header, Match, SIGNATURE, ThreadCall};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const DAMAGED: &str = "is damaged; copy it again, or make a new recording";
const TRUNCATED: &str = "is truncated; copy it again, or make a new recording";
const FOREIGN: &str = "is not a recording; make one with `matchwire run --record FILE`";

struct Source {
    path: PathBuf,
    file: File,
}

impl Source {
    fn flaw(&self, what: &str) -> String {
        format!("{} {what}", self.path.display())
    }

    fn read(&self, range: Range<u64>) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        match self.file.read_exact_at(&mut bytes, range.start) {
            Ok(()) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(self.flaw(TRUNCATED)),
            Err(error) => Err(unreadable(&self.path, &error)),
        }
    }

    /// Gives where the chunks start.
    fn check_format(&self, length: u64) -> Result<u64, String> {
        let signature = self.read(0..length.min(SIGNATURE.len() as u64))?;
        if signature.is_empty() || !SIGNATURE.starts_with(&signature) {
            return Err(self.flaw(FOREIGN));
        }
        let field = SIGNATURE.len() as u64..(SIGNATURE.len() + size_of_val(&FORMAT)) as u64;
        match u32::from_le_bytes(self.read(field.clone())?.try_into().expect("it has that size")) {
            1..=FORMAT => Ok(field.end),
            0 => Err(self.flaw(DAMAGED)),
            newer => Err(self.flaw(&format!(
                "is a recording of format {newer}, but this matchwire reads only up to {FORMAT}; \
                 use a newer one"
            ))),
        }
    }

    /// The intact chunk that starts there, in a file of that length.
    fn chunk_at(&self, start: u64, length: u64) -> Result<(Head, Vec<u8>), String> {
        let head = self.read(start..start + HEAD_BYTES as u64)?;
        let head = Head::decode(head.try_into().expect("it has that size"));
        if start + head.bytes > length {
            return Err(self.flaw(TRUNCATED));
        }
        let chunk = self.read(start..start + head.bytes)?;
        if chunk::is_intact(&chunk) { Ok((head, chunk)) } else { Err(self.flaw(DAMAGED)) }
    }
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

/// A recording that has been found whole.
pub struct Recording {
    pub header: Header,
    source: Arc<Source>,
    /// By rank and stream.
    chunks: Vec<[Vec<Range<u64>>; RANK_STREAMS.len()]>,
}

impl Recording {
    /// Whether the file starts as one, or is named as one.
    pub fn is_one(path: &Path) -> bool {
        let mut start = [0; SIGNATURE.len()];
        let mut read = || File::open(path)?.read_exact(&mut start);
        path.extension().is_some_and(|extension| extension == "mwr")
            || (path.is_file() && read().is_ok() && start == SIGNATURE)
    }

    pub fn open(path: &Path) -> Result<Self, String> {
        // Opening a pipe would wait for its writer.
        let metadata = path.metadata().map_err(|error| unreadable(path, &error))?;
        if !metadata.is_file() {
            return Err(format!("{} is not an ordinary file; name a recording", path.display()));
        }
        let file = File::open(path).map_err(|error| unreadable(path, &error))?;
        let (source, length) = (Source { path: path.into(), file }, metadata.len());
        let mut start = source.check_format(length)?;
        let (head, chunk) = source.chunk_at(start, length)?;
        let header = chunk::items(&chunk).and_then(|items| postcard::from_bytes(&items).ok());
        let header: Header = header.ok_or_else(|| source.flaw(DAMAGED))?;
        start += head.bytes;

        let mut chunks = vec![<[Vec<_>; RANK_STREAMS.len()]>::default(); header.ranks.into()];
        loop {
            let (Head { rank, stream, bytes }, _) = source.chunk_at(start, length)?;
            if stream == Stream::End as u16 && start + bytes == length {
                return Ok(Self { header, source: source.into(), chunks });
            }
            let own = chunks.get_mut(usize::from(rank));
            let own = own.and_then(|streams| streams.get_mut(chunk::place_of(stream)?));
            own.ok_or_else(|| source.flaw(DAMAGED))?.push(start..start + bytes);
            start += bytes;
        }
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn reader(&self, rank: u16) -> Result<RankReader, String> {
        let [events, matches, mut cancels, overlapping] =
            self.chunks[usize::from(rank)].clone().map(|chunks| {
                let (source, chunks) = (self.source.clone(), chunks.into_iter());
                Items { source, chunks, items: Vec::new(), taken: 0 }
            });
        let cancelled = std::iter::from_fn(|| cancels.next::<u64>().transpose());
        let cancelled = cancelled.collect::<Result<_, _>>()?;
        let (matches, overlapping) = (Numbered::new(matches), Numbered::new(overlapping));
        Ok(RankReader { events, matches, overlapping, cancelled })
    }
}

/// One stream of one rank.
struct Items {
    source: Arc<Source>,
    chunks: std::vec::IntoIter<Range<u64>>,
    items: Vec<u8>,
    taken: usize,
}

impl Items {
    fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, String> {
        let damaged = || self.source.flaw(DAMAGED);
        if self.taken == self.items.len() {
            let Some(chunk) = self.chunks.next() else { return Ok(None) };
            self.items = chunk::items(&self.source.read(chunk)?).ok_or_else(damaged)?;
            self.taken = 0;
        }
        let (item, rest) =
            postcard::take_from_bytes(&self.items[self.taken..]).map_err(|_| damaged())?;
        self.taken = self.items.len() - rest.len();
        Ok(Some(item))
    }
}

/// A stream whose items are asked for by number, in another order than they were written in.
struct Numbered<T> {
    items: Items,
    /// Those that came before one that has been asked for.
    early: BTreeMap<u64, T>,
}

impl<T: DeserializeOwned> Numbered<T> {
    fn new(items: Items) -> Self {
        Self { items, early: BTreeMap::new() }
    }

    fn take(&mut self, number: u64, number_of: fn(&T) -> u64) -> Result<Option<T>, String> {
        while !self.early.contains_key(&number)
            && let Some(item) = self.items.next()?
        {
            self.early.insert(number_of(&item), item);
        }
        Ok(self.early.remove(&number))
    }
}

pub struct RankReader {
    events: Items,
    matches: Numbered<Match>,
    overlapping: Numbered<(u64, ThreadCall)>,
    cancelled: BTreeSet<u64>,
}

impl RankReader {
    pub fn next_event(&mut self) -> Result<Option<Event>, String> {
        self.events.next()
    }

    pub fn was_cancelled(&self, number: u64) -> bool {
        self.cancelled.contains(&number)
    }

    /// For a receive with a wildcard. `None` if it never got a message.
    pub fn match_of(&mut self, number: u64) -> Result<Option<Match>, String> {
        self.matches.take(number, |found| found.number)
    }

    /// The call that an `Event::Begin` stands for. `None` if it never returned.
    pub fn overlapping(&mut self, number: u64) -> Result<Option<ThreadCall>, String> {
        Ok(self.overlapping.take(number, |found| found.0)?.map(|(_, call)| call))
    }
}
