//! Finding one regular stride in a datatype, however it was made.

use super::Datatype;

/// Equal blocks at equal distances, in the order of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    /// The offset of the first block.
    pub first: isize,
    pub block_bytes: usize,
    pub blocks: usize,
    /// It means nothing for one block.
    pub stride: isize,
}

impl Strides {
    fn repeated(self, times: usize, step: isize) -> Option<Self> {
        match self.blocks {
            _ if times == 1 => Some(self),
            1 if step == self.block_bytes as isize => {
                Some(Self { block_bytes: self.block_bytes * times, ..self })
            }
            1 => Some(Self { blocks: times, stride: step, ..self }),
            blocks => (self.stride.checked_mul(blocks as isize) == Some(step))
                .then_some(Self { blocks: blocks * times, ..self }),
        }
    }

    fn followed_by(self, next: Self) -> Option<Self> {
        let distance = next.first.checked_sub(self.first)?;
        if self.blocks == 1 && next.blocks == 1 && distance == self.block_bytes as isize {
            return Some(Self { block_bytes: self.block_bytes + next.block_bytes, ..self });
        }
        let stride = if self.blocks == 1 { distance } else { self.stride };
        let goes_on = next.block_bytes == self.block_bytes
            && stride.checked_mul(self.blocks as isize) == Some(distance)
            && (next.blocks == 1 || next.stride == stride);
        goes_on.then_some(Self { blocks: self.blocks + next.blocks, stride, ..self })
    }
}

impl Datatype {
    /// Of so many elements, at least one. `None` if they have no such pattern.
    pub fn strides(&self, count: usize) -> Option<Strides> {
        self.strides_of_one()?.repeated(count, self.extent())
    }

    fn strides_of_one(&self) -> Option<Strides> {
        if self.is_dense {
            let first = self.true_bounds.start;
            return Some(Strides { first, block_bytes: self.size, blocks: 1, stride: 0 });
        }
        let mut parts = self.blocks.iter().map(|block| {
            let part = block.of.strides(block.count)?;
            Some(Strides { first: part.first + block.displacement, ..part })
        });
        let first = parts.next()??;
        let round = parts.try_fold(first, |so_far, next| so_far.followed_by(next?))?;
        round.repeated(self.rounds, self.stride)
    }
}
