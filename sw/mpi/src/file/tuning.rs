//! The hints that a file takes. Any other, and a value that makes no sense, is passed over.

use super::File;
use crate::object::{self, Hints};
use std::num::NonZeroU32;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub struct Tuning {
    /// Collective accesses go in two phases.
    pub aggregates: bool,
    pub aggregators: usize,
    /// Domains start at multiples of this, so a short access has few of them.
    pub block_bytes: usize,
}

impl Tuning {
    pub fn new(ranks: usize) -> Self {
        Self { aggregates: true, aggregators: ranks, block_bytes: 1 << 20 }
    }
}

fn hint<T: FromStr>(hints: &Hints, key: &str) -> Option<T> {
    str::from_utf8(object::hint(hints, key)?).ok()?.trim().parse().ok()
}

/// Of a file that is made, before the umask.
pub fn permissions(hints: &Hints) -> u32 {
    let octal = hint::<String>(hints, "file_perm");
    octal.and_then(|octal| u32::from_str_radix(&octal, 8).ok()).unwrap_or(0o666)
}

impl File {
    pub fn take_hints(&self, hints: &Hints) {
        let number = |key| hint::<NonZeroU32>(hints, key).map(|number| number.get() as usize);
        self.tuning.update(|old| Tuning {
            aggregates: hint(hints, "collective_buffering").unwrap_or(old.aggregates),
            aggregators: number("cb_nodes").unwrap_or(old.aggregators).min(self.comm.size()),
            block_bytes: number("cb_block_size").unwrap_or(old.block_bytes),
        });
    }

    pub fn hints_in_force(&self) -> Hints {
        let Tuning { aggregates, aggregators, block_bytes } = self.tuning.get();
        vec![
            ("collective_buffering".into(), aggregates.to_string().into()),
            ("cb_nodes".into(), aggregators.to_string().into()),
            ("cb_block_size".into(), block_bytes.to_string().into()),
            ("filename".into(), self.stored.name.clone()),
        ]
    }
}
