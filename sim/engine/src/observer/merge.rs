//! Puts the card's searches and the driver's into one order, in which the receives are as the program
//! made them.

use super::Observer;
use matchwire_fabric::Time;
use matchwire_mailbox::SCHEDULE_CONTEXTS;
use matchwire_spec::{MatchTrace, Role};
use std::collections::VecDeque;

/// The error is a trace that contradicts the earlier ones.
type Followed = Result<(), MatchTrace>;

#[derive(Default)]
pub struct Merge {
    /// The driver's receives that the card has searched for.
    posts: u32,
    /// The driver's own searches that came after further receives, each with their count.
    held: VecDeque<(MatchTrace, u32)>,
    /// The card has yet to show so many searches that the driver has settled.
    echoes: u64,
}

impl Observer {
    pub fn follow_card(&mut self, at: Time, trace: MatchTrace) -> Followed {
        let Some(echoes) = self.merge.echoes.checked_sub(1) else { return self.follow(at, trace) };
        self.merge.echoes = echoes;
        Ok(())
    }

    pub fn follow_settled(&mut self, at: Time, trace: MatchTrace) -> Followed {
        self.merge.echoes += 1;
        self.follow(at, trace)
    }

    /// For a search that the driver has made after leaving so many receives to the card.
    pub fn follow_driver(&mut self, at: Time, trace: MatchTrace, posts: u32) -> Followed {
        self.merge.held.push_back((trace, posts));
        self.release(at)
    }

    fn follow(&mut self, at: Time, trace: MatchTrace) -> Followed {
        self.record(at, &trace).ok_or(trace)?;
        let is_post = trace.role == Role::Receive && trace.context < SCHEDULE_CONTEXTS;
        self.merge.posts = self.merge.posts.wrapping_add(is_post.into());
        self.release(at)
    }

    fn release(&mut self, at: Time) -> Followed {
        let searched = self.merge.posts;
        let is_due = |(_, posts): &mut (_, u32)| searched.wrapping_sub(*posts).cast_signed() >= 0;
        while let Some((trace, _)) = self.merge.held.pop_front_if(is_due) {
            self.record(at, &trace).ok_or(trace)?;
        }
        Ok(())
    }
}
