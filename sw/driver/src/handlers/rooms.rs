//! Who has which of a context's code and state. MPI and the user endpoints' library both ask here.

use super::{BUILT_IN_CODE_BYTES, HandlerMemory};
use matchwire_spec::STATE_GRAIN_BYTES;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// Some code or state, which is free again once this is dropped.
#[derive(Debug)]
pub struct Room(Arc<Range<usize>>);

impl Room {
    pub fn bytes(&self) -> Range<usize> {
        Range::clone(&self.0)
    }
}

#[derive(Default)]
pub struct Rooms {
    /// By `HandlerMemory`.
    taken: [Vec<Weak<Range<usize>>>; 2],
    /// Those of the user endpoints' library, which can hold nothing of ours across its C interface.
    lent: Vec<(HandlerMemory, Room)>,
}

impl Rooms {
    /// The lowest place in a `share` for so many bytes, in whole stores of code or grains of state.
    /// Fails with the size of the largest gap.
    pub(crate) fn claim(
        &mut self,
        memory: HandlerMemory,
        share: usize,
        bytes: usize,
    ) -> Result<Room, usize> {
        let (mut start, grain) = match memory {
            HandlerMemory::Code => (BUILT_IN_CODE_BYTES, size_of::<u64>()),
            HandlerMemory::State => (0, STATE_GRAIN_BYTES),
        };
        if bytes == 0 {
            return Ok(Room(Arc::new(0..0)));
        }
        let taken = &mut self.taken[memory as usize];
        taken.retain(|room| room.strong_count() > 0);
        let mut live = Vec::from_iter(taken.iter().filter_map(Weak::upgrade));
        live.sort_by_key(|room| room.start);
        let (bytes, mut most) = (bytes.next_multiple_of(grain), 0);
        for next in live.into_iter().chain([Arc::new(share..share)]) {
            most = most.max(next.start.saturating_sub(start));
            if most >= bytes {
                let room = Arc::new(start..start + bytes);
                taken.push(Arc::downgrade(&room));
                return Ok(Room(room));
            }
            start = next.end;
        }
        Err(most)
    }

    /// As [`Bus::claim_room`](crate::Bus::claim_room).
    pub(crate) fn lend(
        &mut self,
        memory: HandlerMemory,
        share: usize,
        bytes: usize,
    ) -> Result<Range<usize>, usize> {
        let room = self.claim(memory, share, bytes)?;
        let place = room.bytes();
        self.lent.push((memory, room));
        Ok(place)
    }

    pub(crate) fn take_back(&mut self, memory: HandlerMemory, place: Range<usize>) {
        self.lent.retain(|(of, room)| *of != memory || room.bytes() != place);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_takes_the_lowest_gap_and_either_can_have_what_the_other_frees() {
        let (mut rooms, memory) = (Rooms::default(), HandlerMemory::Code);
        assert_eq!(rooms.lend(memory, 608, 40), Ok(512..552));
        let second = rooms.claim(memory, 608, 20).unwrap();
        assert_eq!(second.bytes(), 552..576);
        assert_eq!(rooms.lend(memory, 608, 33), Err(32));
        rooms.take_back(memory, 512..552);
        assert_eq!(rooms.claim(memory, 608, 41).unwrap_err(), 40);
        assert_eq!(rooms.claim(memory, 608, 33).unwrap().bytes(), 512..552);
        drop(second);
        assert_eq!(rooms.lend(memory, 608, 96), Ok(512..608));
    }
}
