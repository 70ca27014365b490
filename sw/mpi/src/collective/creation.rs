//! Making communicators, whose members must agree on an id that is free on all of them.

use crate::buffer::Buffer;
use crate::communicator::{Comm, FreeIds, IDS};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::op::Op;

/// A rank's colour and key.
type Choice = [[u8; 4]; 2];

impl Library {
    /// Groups the ranks by `colour`, and orders each group by `key` and then by rank. A rank with
    /// a negative colour joins no group.
    pub fn split(&mut self, parent: &Comm, colour: i32, key: i32) -> Result<Option<Comm>> {
        // One bitwise AND does it all: it leaves the ids that are free everywhere, and each rank's
        // choice in a place where the others have put ones.
        let free = if colour < 0 { [!0; _] } else { self.comms.free_ids() };
        let mut choices: Vec<Choice> = vec![[[!0; 4]; 2]; parent.size()];
        choices[parent.rank] = [colour, key].map(i32::to_le_bytes);
        let mut ballot = [&free, choices.as_flattened().as_flattened()].concat();
        self.collective(parent, |all| {
            let ballot = Buffer::of_bytes(&mut ballot);
            all.reduce_uncounted(Op::BitAnd, ballot, ballot, None);
        })?;
        let (free, choices) = ballot.split_at(size_of::<FreeIds>());

        let id = (0..IDS).find(|id| free[id / 8] >> (id % 8) & 1 == 1).ok_or_else(|| {
            Class::Other.error(format!(
                "all {IDS} communicator ids are in use; free some with MPI_Comm_free"
            ))
        })?;
        let choices: &[Choice] = choices.as_chunks().0.as_chunks().0;
        let choice = |rank: usize| choices[rank].map(i32::from_le_bytes);
        let mut ranks: Vec<_> =
            (0..parent.size()).filter(|&rank| choice(rank)[0] == colour).collect();
        ranks.sort_by_key(|&rank| choice(rank)[1]);

        let own = ranks.iter().position(|&rank| rank == parent.rank).filter(|_| colour >= 0);
        Ok(own.map(|own| {
            let nodes = ranks.iter().map(|&rank| parent.nodes[rank]).collect();
            let comm = self.comms.create(id, nodes, own);
            comm.set_errors_return(parent.errors_return());
            comm
        }))
    }
}
