//! Says now and then how far a long run has come. Whole lines, since the ranks print too.

use matchwire_engine::Progress;
use matchwire_report::figures::{duration, grouped};
use matchwire_system::output;
use std::time::{Duration, Instant};

const FIRST_AFTER: Duration = Duration::from_secs(3);
const LONGEST_GAP: Duration = Duration::from_secs(30);

pub struct ProgressPrinter {
    started: Instant,
    next_after: Duration,
    transactions: u64,
    /// When `transactions` last changed.
    busy_at: Instant,
}

impl ProgressPrinter {
    pub fn new() -> Self {
        let started = Instant::now();
        Self { started, next_after: FIRST_AFTER, transactions: 0, busy_at: started }
    }

    pub fn show(&mut self, progress: &Progress) {
        if std::mem::replace(&mut self.transactions, progress.transactions) != self.transactions {
            self.busy_at = Instant::now();
        }
        let elapsed = self.started.elapsed();
        if elapsed < self.next_after {
            return;
        }
        self.next_after = elapsed + elapsed.min(LONGEST_GAP);
        let mut line = format!(
            "{} s wall-clock, {} simulated, {} messages",
            elapsed.as_secs(),
            duration(progress.now.seconds()),
            grouped(progress.messages)
        );
        if let idle @ 1.. = self.busy_at.elapsed().as_secs() {
            line += &format!("; the cards have been idle for {idle} s: {}", progress.ranks);
        }
        output::note(&line);
    }
}
