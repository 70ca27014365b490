//! Memory for a replay, which has the addresses of the program's buffers but not their contents.
//!
//! The card is given the recorded addresses, so its DMA meets the same pages. Only where the library
//! itself would touch such a buffer does it read zeros, or write where nothing reads.

use std::ops::Range;
use std::sync::OnceLock;

/// How long a buffer may be in a replay.
pub const MOST_BYTES: usize = 1 << 40;

struct StandIn {
    real: Range<usize>,
    zeros: usize,
}

static STAND_IN: OnceLock<StandIn> = OnceLock::new();

/// From now on, every buffer outside `real` is taken to be a recorded program's.
///
/// # Safety
/// All that the library allocates, and its stacks, must lie in `real`. Twice `MOST_BYTES` of zeroed
/// memory must be at `zeros`, for good and for nothing else.
pub unsafe fn leave_out(real: Range<usize>, zeros: usize) {
    STAND_IN.get_or_init(|| StandIn { real, zeros });
}

pub fn is_real(address: usize) -> bool {
    STAND_IN.get().is_none_or(|stand_in| stand_in.real.contains(&address))
}

/// Where the library finds the bytes of this address.
#[inline]
pub fn located(address: usize, is_for_writing: bool) -> usize {
    match STAND_IN.get() {
        Some(StandIn { real, zeros }) if !real.contains(&address) => {
            zeros + usize::from(is_for_writing) * MOST_BYTES
        }
        _ => address,
    }
}
