//! The copies of the endpoint library in this process, which get a turn whenever MPI waits.

use matchwire_runtime::abi::{Serve, Watches};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy)]
pub struct ProgressHook {
    pub serve: Serve,
    pub settle: extern "C" fn(),
}

static ALL: Mutex<Vec<ProgressHook>> = Mutex::new(Vec::new());
/// Spares the lock to a program without endpoints.
static HAS_ANY: AtomicBool = AtomicBool::new(false);

/// Says whether it is the first.
pub fn add(new: ProgressHook) -> bool {
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    all.retain(|old| !std::ptr::fn_addr_eq(old.serve, new.serve));
    all.push(new);
    !HAS_ANY.swap(true, Relaxed)
}

pub fn all() -> Vec<ProgressHook> {
    ALL.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Gives the words that they wait on, if there are any.
#[inline]
pub fn serve() -> Option<Watches> {
    HAS_ANY.load(Relaxed).then_some(())?;
    let mut watches = Watches::default();
    all().iter().for_each(|hook| (hook.serve)(&mut watches));
    Some(watches).filter(|watches| watches.iter().next().is_some())
}
