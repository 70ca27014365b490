//! Requests and their replies.

use crate::{Error, frame};
use matchwire_spec::CONTEXT_BYTES;
use matchwire_spec::bridge::{
    Action, BridgeRequest, FLAG, MAX_WORDS, MEMORY_BYTES, NODES, REQUEST_BYTES, VERSION, Verdict,
};
use matchwire_spec::describe::{Value, to_bytes};
use std::io::{BufReader, Read, Write};
use std::time::{Duration, Instant};

/// A reply's version and verdict.
const REPLY_BYTES: usize = 2;
/// A line that does not fall silent in this time never will: a reply lasts 14 ms at most.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// Where a run of words starts.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub node: u8,
    /// The node's memory, rather than its card.
    pub memory: bool,
    /// In bytes, a multiple of 8.
    pub offset: u64,
}

/// The computer's end of the protocol. It never repeats a load or store, since a doorbell must not
/// ring twice.
pub struct Bridge<L> {
    line: BufReader<L>,
}

impl<L: Read + Write> Bridge<L> {
    /// Resets the cards and the switch.
    pub fn connect(line: L) -> Result<Self, Error> {
        let mut bridge = Self { line: BufReader::new(line) };
        let reset = BridgeRequest { version: VERSION, action: Action::Reset, ..Default::default() };
        // The last user may have left half a frame on the line, in either direction.
        if let Err(error) = bridge.exchange(reset, &[]) {
            if error != Error::Noisy {
                return Err(error);
            }
            bridge.await_silence()?;
            bridge.exchange(reset, &[])?;
        }
        Ok(bridge)
    }

    pub fn read(&mut self, from: Place, words: usize) -> Result<Vec<u64>, Error> {
        let mut read = Vec::new();
        for request in requests(Action::Read, from, words)? {
            read.extend(self.exchange(request, &[])?);
        }
        Ok(read)
    }

    pub fn write(&mut self, to: Place, words: &[u64]) -> Result<(), Error> {
        let mut parts = requests(Action::Write, to, words.len())?.zip(words.chunks(MAX_WORDS));
        parts.try_for_each(|(request, words)| self.exchange(request, words).map(drop))
    }

    /// Stores `value` in each of so many words.
    pub fn fill(&mut self, to: Place, words: usize, value: u64) -> Result<(), Error> {
        requests(Action::Fill, to, words)?
            .try_for_each(|request| self.exchange(request, &[value]).map(drop))
    }

    fn exchange(&mut self, request: BridgeRequest, words: &[u64]) -> Result<Vec<u64>, Error> {
        let mut body = to_bytes(request.encode())[..REQUEST_BYTES].to_vec();
        body.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self.line.get_mut().write_all(&frame::encode(&body))?;
        self.line.get_mut().flush()?;

        let due = if request.action == Action::Read { 8 * usize::from(request.words) } else { 0 };
        let reply = self.receive(frame::longest(REPLY_BYTES + due))?;
        let (read, verdict) = match &reply[..] {
            _ if reply == body => return Err(Error::Echo),
            [VERSION, read @ .., verdict] => (read, Verdict::from_bits((*verdict).into())),
            [version, _, ..] => return Err(Error::WrongVersion(*version)),
            _ => return Err(Error::Noisy),
        };
        match verdict {
            Some(Verdict::Done) if read.len() == due => {
                Ok(read.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
            }
            Some(Verdict::OutOfRange) => Err(Error::OutOfRange),
            Some(Verdict::Unanswered) => Err(Error::Unanswered(request.node)),
            _ => Err(Error::Noisy),
        }
    }

    /// The body of the next frame, which must end within `limit` bytes.
    fn receive(&mut self, limit: usize) -> Result<Vec<u8>, Error> {
        let mut received = Vec::new();
        for _ in 0..limit {
            match self.next_byte() {
                Ok(FLAG) if received == [FLAG] => {}
                Ok(byte) => received.push(byte),
                Err(Error::Silent) if !received.is_empty() => break,
                Err(error) => return Err(error),
            }
            match received[..] {
                [FLAG, .., FLAG] => return frame::decode(&received).ok_or(Error::Noisy),
                [FLAG, ..] => {}
                _ => break,
            }
        }
        Err(Error::Noisy)
    }

    fn await_silence(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        while start.elapsed() < SETTLING_TIME {
            match self.next_byte() {
                Ok(_) => {}
                Err(Error::Silent) => return Ok(()),
                Err(error) => return Err(error),
            }
        }
        Err(Error::Noisy)
    }

    fn next_byte(&mut self) -> Result<u8, Error> {
        let mut byte = [0];
        self.line.read_exact(&mut byte)?;
        Ok(byte[0])
    }
}

/// Cuts a run of words into frames. It is checked whole, so that a bad one changes nothing.
fn requests(
    action: Action,
    Place { node, memory, offset }: Place,
    words: usize,
) -> Result<impl Iterator<Item = BridgeRequest>, Error> {
    let end = offset.saturating_add((words as u64).saturating_mul(8));
    let limit = if memory { MEMORY_BYTES as u64 } else { CONTEXT_BYTES.into() };
    if usize::from(node) >= NODES || end > limit || !offset.is_multiple_of(8) {
        return Err(Error::OutOfRange);
    }
    Ok((0..words).step_by(MAX_WORDS).map(move |done| BridgeRequest {
        version: VERSION,
        action,
        memory,
        node,
        offset: offset as u16 + 8 * done as u16,
        words: (words - done).min(MAX_WORDS) as u8,
    }))
}
