//! Reading and writing what a caller of another ABI has in memory, one item at a time.

use super::{Abi, Face, Kind};
use std::ffi::c_int;

/// The five integers of our status, in its order.
pub type StatusWords = [c_int; 5];
/// As many as any ABI's has, and aligned as Open MPI's is.
pub type TheirStatus = [u64; 4];

const SOURCE_TAG_AND_ERROR: [Kind; 3] = [Kind::Rank, Kind::Tag, Kind::Error];

/// What a pointer from such a caller leads to.
#[derive(Clone, Copy)]
pub struct Pointee {
    pub face: &'static Face,
    pub kind: Kind,
}

impl Pointee {
    /// In the caller's array.
    pub fn bytes(self) -> usize {
        match (self.kind, self.face.abi) {
            (Kind::Status, Abi::Standard) => 32,
            (Kind::Status, _) => 24,
            (kind, _) if self.face.is_wide(kind) => 8,
            _ => 4,
        }
    }

    /// Fills `ours`, which is as long as our own type.
    ///
    /// # Safety
    /// `theirs` must lead to such an item.
    pub unsafe fn load(self, theirs: *const u8, ours: &mut [u8]) {
        // SAFETY: the caller has vouched for the item, and all these integers are within it.
        let int = |index| unsafe { theirs.cast::<c_int>().add(index).read_unaligned() };
        if self.kind != Kind::Status {
            let high = if self.bytes() == 8 { int(1) } else { int(0) >> 31 };
            let value = i64::from(high) << 32 | i64::from(int(0) as u32);
            let value = self.face.inward(self.kind, value);
            return ours.copy_from_slice(&value.to_le_bytes()[..ours.len()]);
        }
        let [source, tag, error] = std::array::from_fn(|index| {
            self.face.inward(SOURCE_TAG_AND_ERROR[index], int(index).into()) as c_int
        });
        let [low, high_and_cancelled] = match self.face.abi {
            Abi::Standard => [int(3), int(4)],
            _ => [int(4), int(5) << 1 | c_int::from(int(3) != 0)],
        };
        let words: StatusWords = [low, high_and_cancelled, source, tag, error];
        ours.copy_from_slice(words.map(c_int::to_le_bytes).as_flattened());
    }

    /// A status may be given without its last field, `MPI_ERROR`, which then stays.
    ///
    /// # Safety
    /// `theirs` must lead to room for such an item.
    pub unsafe fn store(self, theirs: *mut u8, ours: &[u8]) {
        // SAFETY: the caller has vouched for the room, and all these integers are within it.
        let put = |index, int| unsafe { theirs.cast::<c_int>().add(index).write_unaligned(int) };
        let ints = ours.as_chunks().0;
        let int = |index: usize| c_int::from_le_bytes(ints[index]);
        if self.kind != Kind::Status {
            let value = ours.try_into().map_or_else(|_| int(0).into(), i64::from_le_bytes);
            let value = self.face.outward(self.kind, value);
            return (0..self.bytes() / 4)
                .for_each(|half| put(half, (value >> (32 * half)) as c_int));
        }
        for (index, &kind) in SOURCE_TAG_AND_ERROR.iter().enumerate().take(ints.len() - 2) {
            put(index, self.face.outward(kind, int(2 + index).into()) as c_int);
        }
        let private = match self.face.abi {
            Abi::Standard => [int(0), int(1), 0],
            _ => [int(1) & 1, int(0), (int(1) as u32 >> 1) as c_int],
        };
        (3..).zip(private).for_each(|(index, value)| put(index, value));
    }
}
