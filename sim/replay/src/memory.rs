//! The ranks' memory: one region, with an equal share for each. Nothing in it is ever unmapped,
//! and only what is touched takes room.

use matchwire_mailbox::FILE_BYTES;
use matchwire_mpi::payloads;
use matchwire_system::Failure;
use std::ops::Range;
use std::sync::OnceLock;

/// Programs have nothing from here to 20 TiB, where their mappings start if the stack has no limit.
/// So a recorded address cannot pass for one of the region's.
const PREFERRED_START: usize = 1 << 40;
const MOST_BYTES: usize = 1 << 44;
const LARGEST_SHARE: usize = 1 << 36;
/// No kernel's pages are larger.
const PAGE_BYTES: usize = 64 << 10;
pub const STACK_BYTES: usize = 1 << 20;

static REGION: OnceLock<Region> = OnceLock::new();

pub struct Region {
    pub shares: Range<usize>,
    share_bytes: usize,
}

/// One rank's.
pub struct Share {
    pub heap: Range<usize>,
    /// For the driver, once its arena is full, and for the stacks of threads.
    pub pages: Range<usize>,
    /// It starts with a guard page.
    pub stack: Range<usize>,
    pub mailbox: usize,
}

impl Region {
    pub fn reserve(ranks: u16) -> Result<&'static Self, Failure> {
        assert!(REGION.get().is_none(), "a process replays once");
        let ranks = usize::from(ranks);
        let share_bytes = LARGEST_SHARE.min(MOST_BYTES / ranks.next_power_of_two());
        let bytes = ranks * share_bytes + 2 * payloads::MOST_BYTES;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let (wish, rights) = (PREFERRED_START as _, libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new mapping, which replaces none.
        let start = match unsafe { libc::mmap(wish, bytes, rights, kind, -1, 0) } {
            libc::MAP_FAILED => Err(Failure::internal(format!(
                "a replay of {ranks} ranks needs {} TiB of addresses, though little memory: {}. \
                 Lift `ulimit -v`, and set vm.overcommit_memory to 0 or 1.",
                bytes.div_ceil(1 << 40),
                std::io::Error::last_os_error()
            ))),
            start => Ok(start),
        }?;
        // SAFETY: it is only advice. With huge pages, each part that is touched would take 2 MiB.
        unsafe { libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE) };
        let shares = start.expose_provenance()..start.addr() + ranks * share_bytes;
        // SAFETY: the ranks' heaps and stacks are in their shares, and the zeros follow those.
        unsafe { payloads::leave_out(shares.clone(), shares.end) };
        Ok(REGION.get_or_init(|| Self { shares, share_bytes }))
    }

    /// The start of the share that has this address, which is also its heap's.
    #[inline]
    pub fn share_at(address: usize) -> Option<usize> {
        let Self { shares, share_bytes } = REGION.get()?;
        shares.contains(&address).then(|| address - (address - shares.start) % share_bytes)
    }

    pub fn share(&self, rank: usize) -> Share {
        let start = self.shares.start + rank * self.share_bytes;
        let mailbox = start + self.share_bytes - FILE_BYTES.next_multiple_of(PAGE_BYTES);
        let stack = mailbox - STACK_BYTES;
        let middle = start.midpoint(stack).next_multiple_of(PAGE_BYTES);
        guard(stack);
        Share { heap: start..middle, pages: middle..stack, stack: stack..mailbox, mailbox }
    }
}

/// Makes the first page of a new stack its guard.
pub fn guard(stack: usize) {
    // SAFETY: nothing uses that page. Without its guard the stack is only less well watched.
    unsafe { libc::mprotect(stack as _, PAGE_BYTES, libc::PROT_NONE) };
}
