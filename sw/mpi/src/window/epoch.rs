//! Synchronisation: when a rank may reach into another's window, and when that is over.

use super::Window;
use super::lock::EPOCH_LOCK;
use crate::buffer::Buffer;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::message::Mode;
use crate::request::{Envelope, Peer, Status};
use matchwire_driver::Cookie;
use matchwire_runtime::Kept;
use std::collections::BTreeMap;

/// The tags of the empty messages of `MPI_Win_post` and `MPI_Win_complete`.
const POSTED: u32 = 0;
const COMPLETED: u32 = 1;

#[derive(Clone, Copy)]
struct Held {
    exclusive: bool,
    /// False if the program has vouched that nobody else wants the lock.
    taken: bool,
}

#[derive(Default)]
pub(super) struct Epochs {
    fenced: bool,
    locks: BTreeMap<usize, Held>,
    /// Those locks are from `MPI_Win_lock_all`.
    locked_all: bool,
    /// The targets of `MPI_Win_start`.
    started: Option<Vec<usize>>,
    /// After `MPI_Win_post`, complete once every origin is done.
    exposure: Option<Cookie>,
}

fn require(holds: bool, otherwise: &str) -> Result {
    if holds { Ok(()) } else { Err(Class::RmaSync.error(otherwise)) }
}

impl Epochs {
    pub fn require_access(&self, rank: usize) -> Result {
        let started = self.started.as_ref().is_some_and(|targets| targets.contains(&rank));
        require(
            self.fenced || started || self.locks.contains_key(&rank),
            "no epoch is open on target_rank; call MPI_Win_fence, MPI_Win_start or MPI_Win_lock first",
        )
    }

    pub fn holds_exclusively(&self, rank: usize) -> bool {
        self.locks.get(&rank).is_some_and(|held| held.exclusive)
    }

    pub fn require_closed(&self) -> Result {
        self.require_no_access()?;
        require(self.exposure.is_none(), "the window is exposed; call MPI_Win_wait first")
    }

    fn require_no_access(&self) -> Result {
        require(self.locks.is_empty(), "this rank holds a lock on the window; unlock it first")?;
        self.require_not_started()
    }

    fn require_not_started(&self) -> Result {
        require(self.started.is_none(), "an epoch is open; call MPI_Win_complete first")
    }
}

impl Window {
    /// For the calls that belong to passive targets alone. `None` is any rank.
    pub fn require_lock(&self, rank: Option<usize>) -> Result {
        let locks = &self.epochs.borrow().locks;
        let holds = rank.map_or(!locks.is_empty(), |rank| locks.contains_key(&rank));
        require(holds, "this rank holds no such lock; call MPI_Win_lock or MPI_Win_lock_all first")
    }

    fn notice(&self, rank: usize, tag: u32) -> Envelope {
        Envelope {
            comm: self.comm.clone(),
            peer: Peer::Rank(rank),
            tag: Some(tag),
            collective: false,
            offloaded: false,
        }
    }
}

impl Library {
    pub fn fence(&mut self, window: &Window, opens: bool) -> Result {
        window.epochs.borrow().require_closed()?;
        window.epochs.borrow_mut().fenced = opens;
        self.flush_all(window);
        self.collective(&window.comm, |all| all.barrier())
    }

    /// Unless `checked`, the program has vouched that the origins know already.
    pub fn post(&mut self, window: &Window, origins: &[usize], checked: bool) -> Result {
        require(window.epochs.borrow().exposure.is_none(), "the window is exposed already")?;
        let exposure = self.expect_notices(window, origins, COMPLETED);
        window.epochs.borrow_mut().exposure = Some(exposure);
        if checked {
            self.give_notices(window, origins, POSTED);
        }
        Ok(())
    }

    pub fn start_access(&mut self, window: &Window, targets: Vec<usize>, checked: bool) -> Result {
        window.epochs.borrow().require_no_access()?;
        self.journal.note_synchronisation();
        if checked {
            let posts = self.expect_notices(window, &targets, POSTED);
            self.wait(posts);
        }
        let mut epochs = window.epochs.borrow_mut();
        (epochs.started, epochs.fenced) = (Some(targets), false);
        Ok(())
    }

    pub fn complete_access(&mut self, window: &Window) -> Result {
        let targets = window.epochs.borrow_mut().started.take();
        require(targets.is_some(), "no epoch is open; call MPI_Win_start first")?;
        self.flush_all(window);
        self.give_notices(window, &targets.unwrap_or_default(), COMPLETED);
        Ok(())
    }

    /// Says whether every origin is done, which ends the exposure.
    pub fn end_exposure(&mut self, window: &Window, waits: bool) -> Result<bool> {
        let exposure = window.epochs.borrow().exposure;
        let exposure = exposure.ok_or_else(|| {
            Class::RmaSync.error("the window is not exposed; call MPI_Win_post first")
        })?;
        let is_over = waits || {
            self.keep(Kept::Poll);
            let is_complete = self.test(exposure);
            let was_complete = self.journal.decide(is_complete.into()) != 0;
            if !was_complete {
                self.journal.note_fruitless(is_complete);
            }
            was_complete
        };
        if is_over {
            self.wait(exposure);
            window.epochs.borrow_mut().exposure = None;
        }
        Ok(is_over)
    }

    /// Returns once the lock is held.
    pub fn lock(&mut self, window: &Window, rank: usize, exclusive: bool, checked: bool) -> Result {
        let mut epochs = window.epochs.borrow_mut();
        epochs.require_not_started()?;
        require(!epochs.locks.contains_key(&rank), "this rank holds that lock already")?;
        epochs.locks.insert(rank, Held { exclusive, taken: checked });
        epochs.fenced = false;
        drop(epochs);
        if checked {
            self.acquire(window, rank, EPOCH_LOCK, exclusive);
        }
        Ok(())
    }

    pub fn unlock(&mut self, window: &Window, rank: usize) -> Result {
        window.require_lock(Some(rank))?;
        require(!window.epochs.borrow().locked_all, "all are locked; call MPI_Win_unlock_all")?;
        let held = window.epochs.borrow_mut().locks.remove(&rank);
        self.flush(window, rank);
        if let Some(Held { exclusive, taken: true }) = held {
            self.release(window, rank, EPOCH_LOCK, exclusive);
        }
        Ok(())
    }

    /// In the order of the ranks, since locks that are taken in any order could deadlock.
    pub fn lock_all(&mut self, window: &Window, checked: bool) -> Result {
        window.epochs.borrow().require_no_access()?;
        window.epochs.borrow_mut().locked_all = true;
        (0..window.comm.size()).try_for_each(|rank| self.lock(window, rank, false, checked))
    }

    pub fn unlock_all(&mut self, window: &Window) -> Result {
        let locked_all = std::mem::take(&mut window.epochs.borrow_mut().locked_all);
        require(locked_all, "not all are locked; call MPI_Win_lock_all first")?;
        (0..window.comm.size()).try_for_each(|rank| self.unlock(window, rank))
    }

    fn give_notices(&mut self, window: &Window, ranks: &[usize], tag: u32) {
        for &rank in ranks {
            let send =
                self.start_send(Buffer::empty().into(), window.notice(rank, tag), Mode::Standard);
            self.abandon(send);
        }
    }

    fn expect_notices(&mut self, window: &Window, ranks: &[usize], tag: u32) -> Cookie {
        let all = self.complete_at_once(Envelope::of_comm(&window.comm), Status::EMPTY);
        for &rank in ranks {
            let receive = self.start_receive(Buffer::empty().into(), window.notice(rank, tag));
            self.include(all, receive);
            self.abandon(receive);
        }
        all
    }
}
