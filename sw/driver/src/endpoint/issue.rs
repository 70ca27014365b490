//! The way of commands into the command ring. Those without payload go two to a line where they can.

use super::Endpoint;
use crate::command_ring::command_words;
use crate::{Bus, Error, SendPath};
use matchwire_spec::describe::{Words, to_bytes};
use matchwire_spec::{CommandHead, Opcode, PostCommand};

impl<B: Bus> Endpoint<B> {
    /// Until [`end_batch`](Self::end_batch), a command may wait for the next to share its line.
    pub fn begin_batch(&mut self) {
        self.is_batching = true;
    }

    pub fn end_batch(&mut self) -> Result<(), Error> {
        self.is_batching = false;
        self.issue_unless_batching()
    }

    /// Issues a command without payload, behind those that are deferred.
    pub(super) fn issue(&mut self, record: Words) -> Result<(), Error> {
        self.deferred.push_back(record);
        self.issue_all_but(self.is_batching.into())
    }

    /// The same for one with its payload after the record.
    pub(super) fn issue_inline(
        &mut self,
        path: SendPath,
        record: Words,
        payload: &[u8],
    ) -> Result<(), Error> {
        self.issue_all_but(0)?;
        self.count_awaited(record);
        self.make_room()?;
        self.store_command(path, record, payload)
    }

    #[inline]
    pub(super) fn has_deferred(&self) -> bool {
        self.has_commands() || self.has_reads_from_neighbours()
    }

    #[inline]
    fn has_commands(&self) -> bool {
        !self.deferred.is_empty() || self.windows.as_ref().is_some_and(|all| all.any_reopened())
    }

    /// Issues the driver's own commands and those that were held, as far as the command ring has
    /// room. They cannot be issued as they arise, since that may be half way through another command.
    pub(super) fn issue_deferred(&mut self) -> Result<(), Error> {
        while self.has_commands() && self.command_ring.free_lines() > 0 {
            while self.deferred.len() < 2 && self.release_held() {}
            self.issue_line()?;
        }
        self.finish_reads_from_neighbours();
        Ok(())
    }

    /// Ends a request. It waits for room, so that what is deferred cannot pile up.
    pub(super) fn issue_unless_batching(&mut self) -> Result<(), Error> {
        self.issue_all_but(self.is_batching.into())?;
        if self.is_batching { Ok(()) } else { self.issue_deferred() }
    }

    /// Waits for room until no more than so many commands are deferred.
    pub(super) fn issue_all_but(&mut self, kept: usize) -> Result<(), Error> {
        while self.deferred.len() > kept {
            self.await_line()?;
            self.issue_line()?;
        }
        Ok(())
    }

    fn issue_line(&mut self) -> Result<(), Error> {
        // That may issue a command itself, so it must come before one is chosen.
        self.make_room()?;
        let has_room = self.command_ring.free_lines() > 0;
        let Some(first) = self.deferred.pop_front_if(|_| has_room) else { return Ok(()) };
        self.count_awaited(first);
        let (path, line) = (self.paths.for_record(), self.command_ring.tail());
        let second = self.deferred.front().filter(|_| path == SendPath::WriteCombining);
        match second.and_then(|&second| CommandHead::pair(first, second)) {
            Some([first, second]) => {
                self.deferred.pop_front();
                self.count_awaited(second);
                // The first of a pair leaves the ring before the head passes its line.
                self.note_stored(first, line);
                self.note_stored(second, line + 1);
                self.store_command(path, first, &to_bytes(second))
            }
            None => {
                self.note_stored(first, line + 1);
                self.store_command(path, first, &[])
            }
        }
    }

    fn note_stored(&mut self, record: Words, searched_from: u64) {
        if let Some(PostCommand { opcode: Opcode::Post, cookie, .. }) = PostCommand::decode(record)
        {
            self.unanswered.stored(cookie, searched_from);
        }
    }

    pub(super) fn await_line(&mut self) -> Result<(), Error> {
        while self.command_ring.free_lines() == 0 {
            self.await_completion()?;
        }
        Ok(())
    }

    pub(super) fn store_command(
        &mut self,
        path: SendPath,
        record: Words,
        inline: &[u8],
    ) -> Result<(), Error> {
        let mut command = std::mem::take(&mut self.command);
        command_words(&mut command, record, inline);
        // Two full commands do not fit, so store what does while the card frees the rest.
        let mut rest = &command[..];
        while !rest.is_empty() {
            self.await_line()?;
            rest = self.command_ring.store(&mut self.bus, path, rest);
        }
        self.bus.fence();
        self.command = command;
        Ok(())
    }
}
