//! Requests that wait for a time on the rank's clock, and not for the card.

use crate::library::Library;
use matchwire_driver::Cookie;
use std::collections::BTreeSet;
use std::time::Duration;

/// Each counts as a part of its request, which has at most one.
pub type Timers = BTreeSet<(Duration, Cookie)>;

impl Library {
    /// Keeps the request pending until then.
    pub fn hold_until(&mut self, cookie: Cookie, time: Duration) {
        if time > self.platform.elapsed() {
            self.requests[cookie].parts += 1;
            self.timers.insert((time, cookie));
        }
    }

    /// How long a wait may last before a timer is due.
    #[inline]
    pub fn time_to_timer(&self) -> Option<Duration> {
        self.timers.first().map(|&(time, _)| time.saturating_sub(self.platform.elapsed()))
    }

    /// Sees out those after which the library has more to do, for a caller that can wait only for
    /// words to change. Other ranks may need that work.
    pub fn await_shared_timers(&mut self) {
        while let Some(&(time, _)) =
            self.timers.iter().find(|&&(_, cookie)| self.requests[cookie].next.is_some())
        {
            self.pause(time.saturating_sub(self.platform.elapsed()));
            self.expire_timers();
        }
    }

    /// Ends those that are due, and says whether there were any.
    #[inline]
    pub fn expire_timers(&mut self) -> bool {
        let mut has_expired = false;
        while self.time_to_timer() == Some(Duration::ZERO)
            && let Some((_, cookie)) = self.timers.pop_first()
        {
            self.end_part(cookie);
            has_expired = true;
        }
        has_expired
    }
}
