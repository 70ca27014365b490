//! A rank's memory, as DMA reaches it while the rank sleeps.
//!
//! The arena is mapped here too. All else takes a system call, so reads fetch whole pages and
//! adjacent writes are gathered; neither outlives the rank's sleep.

use matchwire_channel::{ARENA_BYTES, Channel};
use matchwire_spec::PAGE_BYTES;
use nix::errno::Errno;
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;
use std::collections::VecDeque;
use std::io::{IoSlice, IoSliceMut};
use std::rc::Rc;

const CACHED_PAGES: usize = 4;
const MOST_GATHERED_BYTES: usize = 256 << 10;

/// An access that the system refused.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub writing: bool,
    pub address: u64,
    pub cause: Errno,
}

pub struct Memory {
    pid: Pid,
    channel: Rc<Channel>,
    /// Where the rank has mapped the arena.
    arena: u64,
    pages: VecDeque<(u64, Vec<u8>)>,
    gathered_at: u64,
    gathered: Vec<u8>,
}

impl Memory {
    pub fn new(pid: Pid, channel: Rc<Channel>, arena: u64) -> Self {
        Self { pid, channel, arena, pages: VecDeque::new(), gathered_at: 0, gathered: Vec::new() }
    }

    /// Reads within one page.
    pub fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Refusal> {
        if let Some(from) = self.in_arena(address, into.len()) {
            // SAFETY: the range lies in the arena, which is ours while the rank sleeps.
            unsafe { from.copy_to(into.as_mut_ptr(), into.len()) };
            return Ok(());
        }
        let page = self.page(address)?;
        into.copy_from_slice(&page[address as usize % PAGE_BYTES..][..into.len()]);
        Ok(())
    }

    /// Writes within one page.
    pub fn write(&mut self, address: u64, data: &[u8]) -> Result<(), Refusal> {
        if let Some(to) = self.in_arena(address, data.len()) {
            // SAFETY: the range lies in the arena, which is ours while the rank sleeps.
            unsafe { to.copy_from(data.as_ptr(), data.len()) };
            return Ok(());
        }
        self.pages.retain(|(start, _)| *start != page_of(address));
        let adjacent = address == self.gathered_at + self.gathered.len() as u64;
        if !adjacent || self.gathered.len() >= MOST_GATHERED_BYTES {
            self.flush()?;
            self.gathered_at = address;
        }
        self.gathered.extend_from_slice(data);
        Ok(())
    }

    /// Must come before the rank runs again.
    pub fn hand_back(&mut self) -> Result<(), Refusal> {
        self.pages.clear();
        self.flush()
    }

    fn in_arena(&self, address: u64, bytes: usize) -> Option<*mut u8> {
        let offset = address.checked_sub(self.arena)? as usize;
        (offset <= ARENA_BYTES - bytes).then(|| self.channel.arena().wrapping_add(offset))
    }

    fn page(&mut self, address: u64) -> Result<&[u8], Refusal> {
        let start = page_of(address);
        if let Some(index) = self.pages.iter().position(|(cached, _)| *cached == start) {
            return Ok(&self.pages[index].1);
        }
        self.flush()?;
        let mut page = vec![0; PAGE_BYTES];
        let remote = RemoteIoVec { base: start as usize, len: PAGE_BYTES };
        process_vm_readv(self.pid, &mut [IoSliceMut::new(&mut page)], &[remote])
            .map_err(|cause| Refusal { writing: false, address, cause })?;
        self.pages.truncate(CACHED_PAGES - 1);
        self.pages.push_front((start, page));
        Ok(&self.pages[0].1)
    }

    fn flush(&mut self) -> Result<(), Refusal> {
        // A write that runs into a bad page stops short, and the next try names that page.
        while !self.gathered.is_empty() {
            let address = self.gathered_at;
            let remote = RemoteIoVec { base: address as usize, len: self.gathered.len() };
            let written = process_vm_writev(self.pid, &[IoSlice::new(&self.gathered)], &[remote])
                .map_err(|cause| Refusal { writing: true, address, cause })?;
            self.gathered.drain(..written);
            self.gathered_at += written as u64;
        }
        Ok(())
    }
}

fn page_of(address: u64) -> u64 {
    address - address % PAGE_BYTES as u64
}
