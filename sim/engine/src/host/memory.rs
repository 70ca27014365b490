//! A rank's memory, as DMA reaches it while the rank sleeps.
//!
//! The arena is mapped here too. All else takes a system call, so reads fetch ahead and writes
//! are gathered; neither outlives the rank's sleep. For the long ones, the system's copy goes
//! straight to or from the packets, and is the only one.

use super::InboxWrite;
use matchwire_mailbox::{ARENA_BYTES, INBOX_OFFSET, Mailbox};
use matchwire_spec::PAGE_BYTES;
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;
use std::collections::VecDeque;
use std::io::{IoSlice, IoSliceMut};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

const CACHED_PAGES: usize = 4;
/// For one system call. More would only crowd the processor's caches.
const MOST_BYTES: usize = 64 << 10;
const MOST_PIECES: usize = 256;

/// An access that the system refused.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub writing: bool,
    pub address: u64,
    pub cause: Errno,
}

pub enum Owner {
    Process(Pid),
    /// A replay's ranks have these addresses of ours. Any other is of a payload that is not kept.
    Simulator(Range<usize>),
}

pub struct Memory {
    owner: Owner,
    mailbox: Rc<Mailbox>,
    /// Where the rank has mapped the arena.
    arena: u64,
    pages: VecDeque<(u64, Vec<u8>)>,
    /// Payloads that were read ahead, by address.
    ahead: VecDeque<(u64, Vec<u8>)>,
    /// Writes that wait, and the runs of memory that they go to.
    gathered: Vec<Vec<u8>>,
    destinations: Vec<RemoteIoVec>,
}

impl Memory {
    pub fn new(owner: Owner, mailbox: Rc<Mailbox>, arena: u64) -> Self {
        let (pages, ahead, gathered, destinations) = Default::default();
        Self { owner, mailbox, arena, pages, ahead, gathered, destinations }
    }

    /// Reads within one page.
    pub fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Refusal> {
        if let Some(from) = self.in_arena(address, into.len()) {
            // SAFETY: the range lies in the arena, which is ours while the rank sleeps.
            unsafe { from.copy_to(into.as_mut_ptr(), into.len()) };
            return Ok(());
        }
        if self.is_replayed() {
            into.fill(0);
            return Ok(());
        }
        let page = self.page(address)?;
        into.copy_from_slice(&page[address as usize % PAGE_BYTES..][..into.len()]);
        Ok(())
    }

    /// Reads anywhere. Calls for the `following` bytes are expected, in parts of the same size.
    pub fn read_long(
        &mut self,
        address: u64,
        bytes: usize,
        following: usize,
    ) -> Result<Vec<u8>, Refusal> {
        let known = self.ahead.iter().position(|(at, data)| (*at, data.len()) == (address, bytes));
        if let Some((_, data)) = known.and_then(|place| self.ahead.remove(place)) {
            return Ok(data);
        }
        let mut first = vec![0; bytes];
        if self.is_replayed() || self.in_arena(address, bytes).is_some() {
            return self.read(address, &mut first).map(|()| first);
        }
        let total = bytes + following.min(MOST_BYTES / bytes * bytes);
        let starts = (bytes..total).step_by(bytes);
        let mut rest: Vec<_> = starts.map(|start| vec![0; bytes.min(total - start)]).collect();
        let pieces = std::iter::once(&mut first).chain(&mut rest);
        let read = self.fetch(address, pieces.map(|piece| IoSliceMut::new(piece)).collect())?;
        if read < bytes {
            return Err(Refusal {
                writing: false,
                address: address + read as u64,
                cause: Errno::EFAULT,
            });
        }
        // What lies past a bad page is refused when it is asked for.
        let whole = if read == total { rest.len() } else { read / bytes - 1 };
        self.ahead.extend((address..).step_by(bytes).skip(1).zip(rest).take(whole));
        Ok(first)
    }

    pub fn write(&mut self, address: u64, data: Vec<u8>) -> Result<(), Refusal> {
        if let Some(to) = self.in_arena(address, data.len()) {
            // SAFETY: the range lies in the arena, which is ours while the rank sleeps.
            unsafe { to.copy_from(data.as_ptr(), data.len()) };
            return Ok(());
        }
        if self.is_replayed() {
            return Ok(());
        }
        let run = RemoteIoVec { base: address as usize, len: data.len() };
        self.pages.retain(|(start, page)| !overlap(&run, *start, page.len()));
        self.ahead.retain(|(start, payload)| !overlap(&run, *start, payload.len()));
        match self.destinations.last_mut() {
            Some(last) if last.base + last.len == run.base => last.len += run.len,
            _ => self.destinations.push(run),
        }
        self.gathered.push(data);
        let is_full = self.gathered.len() >= MOST_PIECES
            || self.destinations.iter().map(|run| run.len).sum::<usize>() >= MOST_BYTES;
        if is_full { self.flush() } else { Ok(()) }
    }

    pub fn write_inbox(
        &mut self,
        InboxWrite { writer, offset, data }: InboxWrite,
    ) -> Result<(), Refusal> {
        self.write(self.arena + (INBOX_OFFSET + offset) as u64, data)?;
        self.mailbox.marks().fetch_or(1 << writer.0, Relaxed);
        Ok(())
    }

    /// Must come before the rank runs again.
    pub fn hand_back(&mut self) -> Result<(), Refusal> {
        self.pages.clear();
        self.ahead.clear();
        self.flush()
    }

    fn is_replayed(&self) -> bool {
        matches!(self.owner, Owner::Simulator(_))
    }

    fn pid(&self) -> Pid {
        let Owner::Process(pid) = self.owner else { unreachable!("a replay needs no system call") };
        pid
    }

    /// All of a replayed rank's memory counts as its arena.
    fn in_arena(&self, address: u64, bytes: usize) -> Option<*mut u8> {
        if let Owner::Simulator(own) = &self.owner {
            let is_within =
                own.contains(&(address as usize)) && bytes <= own.end - address as usize;
            return is_within.then_some(address as *mut u8);
        }
        let offset = address.checked_sub(self.arena)? as usize;
        (offset <= ARENA_BYTES.checked_sub(bytes)?)
            .then(|| self.mailbox.arena().wrapping_add(offset))
    }

    fn page(&mut self, address: u64) -> Result<&[u8], Refusal> {
        let start = page_of(address);
        if let Some(index) = self.pages.iter().position(|(cached, _)| *cached == start) {
            return Ok(&self.pages[index].1);
        }
        let mut page = vec![0; PAGE_BYTES];
        self.fetch(start, vec![IoSliceMut::new(&mut page)]).map_err(|refusal| {
            if refusal.writing { refusal } else { Refusal { address, ..refusal } }
        })?;
        self.pages.truncate(CACHED_PAGES - 1);
        self.pages.push_front((start, page));
        Ok(&self.pages[0].1)
    }

    /// Says how many bytes it has read, which is too few if it came to a bad page.
    fn fetch(&mut self, address: u64, mut pieces: Vec<IoSliceMut>) -> Result<usize, Refusal> {
        let len = pieces.iter().map(|piece| piece.len()).sum();
        if self.destinations.iter().any(|run| overlap(run, address, len)) {
            self.flush()?;
        }
        process_vm_readv(self.pid(), &mut pieces, &[RemoteIoVec { base: address as usize, len }])
            .map_err(|cause| Refusal { writing: false, address, cause })
    }

    fn flush(&mut self) -> Result<(), Refusal> {
        let Some(first) = self.destinations.first() else { return Ok(()) };
        let refusal =
            |address: usize, cause| Refusal { writing: true, address: address as u64, cause };
        let pieces: Vec<_> = self.gathered.iter().map(|piece| IoSlice::new(piece)).collect();
        let written = process_vm_writev(self.pid(), &pieces, &self.destinations);
        let mut written = written.map_err(|cause| refusal(first.base, cause));
        self.gathered.clear();
        // A write that runs into a bad page stops short there.
        for RemoteIoVec { base, len } in self.destinations.drain(..) {
            let left = written?;
            written = left.checked_sub(len).ok_or(refusal(base + left, Errno::EFAULT));
        }
        written.map(drop)
    }
}

fn overlap(run: &RemoteIoVec, address: u64, bytes: usize) -> bool {
    run.base < address as usize + bytes && (address as usize) < run.base + run.len
}

fn page_of(address: u64) -> u64 {
    address - address % PAGE_BYTES as u64
}
