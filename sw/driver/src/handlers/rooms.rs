//! Who has which of a context's code and state. The user endpoints' library fills each from the
//! bottom, by its own accounts, and MPI from the top.

use super::{BUILT_IN_CODE_BYTES, HandlerMemory};
use crate::Error;
use matchwire_spec::STATE_GRAIN_BYTES;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Some of MPI's code or state, which is free again once this is dropped.
#[derive(Debug)]
pub struct Room(Arc<Range<usize>>);

impl Room {
    pub fn bytes(&self) -> Range<usize> {
        Range::clone(&self.0)
    }
}

/// Each pair is by `HandlerMemory`.
#[derive(Default)]
pub struct Rooms {
    /// The highest first.
    of_mpi: [Vec<Weak<Range<usize>>>; 2],
    users_end: [usize; 2],
}

impl Rooms {
    /// As [`Bus::extend_users_handlers`](crate::Bus::extend_users_handlers).
    pub fn extend_users(&mut self, memory: HandlerMemory, end: usize) -> usize {
        let known = &mut self.users_end[memory as usize];
        *known = end.max(*known);
        self.live(memory).last().map_or(usize::MAX, |lowest| lowest.start)
    }

    /// The highest place in a `share` for so many bytes, in whole stores of code or grains of state.
    pub(crate) fn claim(
        &mut self,
        memory: HandlerMemory,
        share: usize,
        bytes: usize,
    ) -> Result<Room, Error> {
        let (kept, grain) = match memory {
            HandlerMemory::Code => (BUILT_IN_CODE_BYTES, size_of::<u64>()),
            HandlerMemory::State => (0, STATE_GRAIN_BYTES),
        };
        if bytes == 0 {
            return Ok(Room(Arc::new(0..0)));
        }
        let (bytes, mut live) = (bytes.next_multiple_of(grain), self.live(memory));
        let (mut end, mut place) = (share, 0);
        while let Some(next) = live.get(place).filter(|next| next.end + bytes > end) {
            (end, place) = (next.start, place + 1);
        }
        let needed = self.users_end[memory as usize].max(kept) + bytes + (share - end);
        if needed > share {
            return Err(Error::HandlerTooLarge { memory, needed, share });
        }
        let room = Arc::new(end - bytes..end);
        live.insert(place, room.clone());
        self.of_mpi[memory as usize] = live.iter().map(Arc::downgrade).collect();
        Ok(Room(room))
    }

    fn live(&self, memory: HandlerMemory) -> Vec<Arc<Range<usize>>> {
        self.of_mpi[memory as usize].iter().filter_map(Weak::upgrade).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mpi_takes_the_highest_gap_and_keeps_clear_of_the_users() {
        let (mut rooms, memory) = (Rooms::default(), HandlerMemory::Code);
        assert_eq!(rooms.extend_users(memory, 520), usize::MAX);
        let [first, second] = [20, 40].map(|bytes| rooms.claim(memory, 608, bytes).unwrap());
        assert_eq!([first.bytes(), second.bytes()], [584..608, 544..584]);
        assert_eq!(rooms.extend_users(memory, 0), 544);
        drop(first);
        let refusal = Error::HandlerTooLarge { memory, needed: 616, share: 608 };
        assert_eq!(rooms.claim(memory, 608, 25).unwrap_err(), refusal);
        let both = [24, 24].map(|bytes| rooms.claim(memory, 608, bytes).unwrap());
        assert_eq!(both.each_ref().map(Room::bytes), [584..608, 520..544]);
    }
}
