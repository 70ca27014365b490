//! How the ranks of a file come to one outcome of a collective call.

use crate::communicator::Comm;
use crate::datatype::handle;
use crate::elements::Staged;
use crate::error::{Class, Error, Result};
use crate::library::Library;
use crate::op::{AnyOp, Op, Reducer};
use matchwire_driver::Cookie;
use std::cell::Cell;
use std::rc::Rc;

pub fn to_bytes(words: impl IntoIterator<Item = usize>) -> Vec<u8> {
    words.into_iter().flat_map(usize::to_le_bytes).collect()
}

pub fn to_words(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.as_chunks().0.iter().copied().map(usize::from_le_bytes)
}

/// Whether any rank has failed, and the greatest of each of their words, once a vote is over.
#[derive(Clone, Default)]
pub struct Vote(Rc<Cell<Vec<usize>>>);

impl Vote {
    /// A rank that has failed keeps its `own` account.
    pub fn result(&self, own: Result) -> Result<Vec<usize>> {
        let mut words = self.0.take();
        let failure = words.pop().expect("the vote is over");
        let (code, rank) = ((failure >> 32) as i32, !(failure as u32));
        own?;
        let meaning = Class::from_code(code).map_or("an error", Class::meaning);
        let message = || format!("rank {rank} of the file's group failed: {meaning}");
        if code == 0 { Ok(words) } else { Err(Error { code, message: message() }) }
    }
}

impl Library {
    /// The words are compared as signed.
    pub(super) fn start_vote(
        &mut self,
        comm: &Comm,
        own: &Result,
        words: &[usize],
    ) -> (Cookie, Vote) {
        let code = own.as_ref().map_or_else(|error| error.code, |()| 0);
        let failure = (code as usize) << 32 | !(comm.place as u32) as usize;
        let (vote, bytes) = (Vote::default(), to_bytes(words.iter().copied().chain([failure])));
        let keeper = vote.clone();
        let memory = Staged::bound_for(bytes, move |all| keeper.0.set(to_words(all).collect()));
        let datatype = self.types.get(handle::INT64).expect("it is predefined");
        let reducer = Reducer { op: AnyOp::Predefined(Op::Max), datatype };
        (self.start_pooling(comm, reducer, memory, false), vote)
    }

    /// Fails on every rank if it has on any. Otherwise gives the greatest of each word.
    fn vote(&mut self, comm: &Comm, own: Result, words: &[usize]) -> Result<Vec<usize>> {
        let (request, vote) = self.start_vote(comm, &own, words);
        let outcome = self.wait(request).outcome();
        vote.result(own.and(outcome))
    }

    /// Waits for all ranks, and gives the greatest of their values.
    pub fn all_succeed(&mut self, comm: &Comm, own: Result<usize>) -> Result<usize> {
        let value = *own.as_ref().unwrap_or(&0);
        Ok(self.vote(comm, own.map(drop), &[value])?[0])
    }

    /// The same for an argument that must not differ between them.
    pub fn all_give(&mut self, comm: &Comm, name: &str, own: Result<usize>) -> Result<usize> {
        let value = *own.as_ref().unwrap_or(&0);
        let words = self.vote(comm, own.map(drop), &[value, !value])?;
        let (least, most) = (!words[1] as isize, words[0] as isize);
        if least == most {
            return Ok(value);
        }
        Err(Class::NotSame.error(format!(
            "{name} is {least} on one rank and {most} on another; give all the same"
        )))
    }

    /// Gives every rank the outcome of work that only the first does.
    pub fn on_first_rank(
        &mut self,
        comm: &Comm,
        work: impl FnOnce(&mut Self) -> Result<usize>,
    ) -> Result<usize> {
        let own = if comm.place == 0 { work(self) } else { Ok(0) };
        self.all_succeed(comm, own)
    }
}
