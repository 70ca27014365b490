//! Windows in memory that the ranks of one node all map.

use super::{Region, Window};
use crate::communicator::Comm;
use crate::error::{Class, Result};
use crate::library::Library;
use matchwire_runtime::SharedMemory;
use matchwire_spec::PAGE_BYTES;
use std::io;

/// This rank's view of all the parts.
pub struct Shared {
    /// None if every part is empty.
    memory: Option<Box<dyn SharedMemory>>,
    /// By rank.
    offsets: Vec<usize>,
}

impl Shared {
    pub fn base_of(&self, rank: usize) -> usize {
        self.memory.as_ref().map_or(0, |memory| memory.base() + self.offsets[rank])
    }
}

impl Window {
    /// What this rank can load and store of another's part. `None` is the first that is not empty.
    pub fn mapped_region(&self, rank: Option<usize>) -> Region {
        let first = || self.regions.iter().position(|region| region.bytes > 0);
        let rank = rank.or_else(first).unwrap_or(0);
        match &self.shared {
            Some(shared) => Region { base: shared.base_of(rank), ..self.regions[rank] },
            None if rank == self.comm.place => *self.own_region(),
            None => Region::EMPTY,
        }
    }
}

impl Library {
    /// Gives each rank of one node a part of so many `bytes`. All succeed, or all fail.
    pub fn allocate_shared(&mut self, comm: &Comm, bytes: usize, apart: bool) -> Result<Shared> {
        let wishes = self.share(comm, &[bytes as i64, apart.into()])?;
        // Parts that need not be contiguous start on a page of their own.
        let alignment = if wishes.iter().all(|wish| wish[1] != 0) { PAGE_BYTES } else { 1 };
        let (mut offsets, mut total) = (Vec::new(), 0_usize);
        for wish in &wishes {
            offsets.push(total);
            total = total.saturating_add((wish[0] as usize).next_multiple_of(alignment));
        }
        let memory = (total > 0).then(|| self.map_together(comm, total)).transpose()?;
        Ok(Shared { memory, offsets })
    }

    /// A replay needs no memory, but must fail where the recorded run did.
    fn map(&mut self, bytes: usize, key: Option<u64>) -> io::Result<Box<dyn SharedMemory>> {
        let mapped = self.platform.share_memory(bytes, key);
        match self.journal.decide(mapped.is_ok().into()) {
            0 => mapped.and(Err(io::ErrorKind::OutOfMemory.into())),
            _ => mapped,
        }
    }

    fn map_together(&mut self, comm: &Comm, bytes: usize) -> Result<Box<dyn SharedMemory>> {
        let made = (comm.place == 0).then(|| self.map(bytes, None));
        let key = made.iter().flatten().map(|memory| memory.key() as i64);
        let key = self.share(comm, &Vec::from_iter(key))?[0].first().map(|&key| key as u64);
        let mapped = made.or_else(|| key.map(|key| self.map(bytes, Some(key))));
        let mut all_have_it = [u8::from(matches!(mapped, Some(Ok(_))))];
        self.agree(comm, &mut all_have_it)?;
        let why = match mapped {
            Some(Ok(mut memory)) if all_have_it == [1] => {
                memory.retire_key();
                return Ok(memory);
            }
            Some(Err(error)) => error.to_string(),
            _ => "another rank has failed to".into(),
        };
        Err(Class::NoMem.error(format!(
            "cannot map the {bytes} bytes that the ranks ask for together ({why}); ask for less"
        )))
    }
}
