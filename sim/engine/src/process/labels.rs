//! Puts its rank before each line that a rank prints.

use matchwire_runtime::Rank;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::thread::{Builder, JoinHandle};

/// A longer line is broken.
const LONGEST_LINE: u64 = 1 << 20;
const STACK_BYTES: usize = 64 << 10;

/// A thread for each stream of each rank.
#[derive(Default)]
pub struct Labels(Vec<JoinHandle<io::Result<()>>>);

impl Labels {
    /// Gives the rank's stdout and stderr.
    pub fn add(&mut self, rank: Rank) -> io::Result<[PipeWriter; 2]> {
        Ok([self.relay(rank, io::stdout())?, self.relay(rank, io::stderr())?])
    }

    fn relay(&mut self, rank: Rank, to: impl Write + Send + 'static) -> io::Result<PipeWriter> {
        let (from, inlet) = io::pipe()?;
        self.0.push(Builder::new().stack_size(STACK_BYTES).spawn(move || copy(rank, from, to))?);
        Ok(inlet)
    }
}

/// Waits for the last lines, so the ranks must have ended.
impl Drop for Labels {
    fn drop(&mut self) {
        // One that could not write has closed its pipe, which has told its rank.
        self.0.drain(..).for_each(|relay| drop(relay.join()));
    }
}

fn copy(rank: Rank, from: PipeReader, mut to: impl Write) -> io::Result<()> {
    let mut from = BufReader::new(from);
    loop {
        let mut line = format!("[{rank}] ").into_bytes();
        if from.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        line.extend((line.last() != Some(&b'\n')).then_some(b'\n'));
        to.write_all(&line)?;
    }
}
