//! Telling the platform what a rank waits for, for the report of a deadlock or a timeout.

use crate::library::Library;
use matchwire_driver::Cookie;
use std::fmt;

/// A reason names at most this many requests per rank, and as many unfinished collectives.
const NAMED_REQUESTS: usize = 4;
/// A reason costs as much as tens of polls, so a loop of them renews it only this often.
const POLLS_PER_REASON: u32 = 4096;

impl Library {
    pub fn set_wait_reason(&self, reason: fmt::Arguments) {
        self.polls_since_reason.set(0);
        if self.waiters.may_overlap {
            let mut own = self.waiters.reason.borrow_mut();
            own.clear();
            fmt::write(&mut *own, reason).expect("a string");
            self.platform.waiting_for(format_args!("{own}"));
        } else {
            self.platform.waiting_for(reason);
        }
    }

    /// Gives the reason of a call that polls, if it is the first of a loop or the last is old.
    #[inline]
    pub fn now_and_then(&self, tell: impl FnOnce()) {
        let polls = self.polls_since_reason.get();
        if polls == 0 {
            tell();
        }
        self.polls_since_reason.set((polls + 1) % POLLS_PER_REASON);
    }

    /// Tells which of these requests the running call is held up by.
    pub fn announce(&self, cookies: impl IntoIterator<Item = Cookie>) {
        let mut pending = cookies.into_iter().filter(|&cookie| self.requests.is_pending(cookie));
        let named: [_; NAMED_REQUESTS] = std::array::from_fn(|_| pending.next());
        let has_more = pending.next().is_some();
        let reason = fmt::from_fn(|f| {
            for (index, &cookie) in named.iter().flatten().enumerate() {
                let request = &self.requests[cookie];
                match index {
                    0 if request.call == self.call => return write!(f, "{request}"),
                    0 => write!(f, "{} on {request}", self.call)?,
                    _ => write!(f, ", {request}")?,
                }
            }
            f.write_str(if has_more { " and more" } else { "" })
        });
        // Such a collective holds up later ones, and other ranks may be waiting for it.
        let unfinished = fmt::from_fn(|f| {
            let others = self.runs.nonblocking().filter(|&cookie| !named.contains(&Some(cookie)));
            let mut named = others.take(NAMED_REQUESTS).map(|cookie| &self.requests[cookie]);
            named.try_for_each(|request| write!(f, "; its {request} is unfinished"))
        });
        self.set_wait_reason(format_args!("{reason}{unfinished}"));
    }
}
