//! Moving file pointers. The shared one is a word of the first rank's, which cards add to.

use super::{Command, File};
use crate::error::{Class, Result};
use crate::library::Library;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whence {
    Start,
    Current,
    End,
}

impl Library {
    /// The position that a seek by so many etypes comes to.
    pub fn sought(
        &mut self,
        file: &File,
        current: usize,
        offset: isize,
        whence: Whence,
    ) -> Result<usize> {
        let view = file.view();
        let from = match whence {
            Whence::Start => 0,
            Whence::Current => view.offset(current),
            Whence::End => view.end(self.command(&file.comm, &file.stored, Command::Size)?),
        };
        let before_start =
            || Class::Arg.error(format!("offset={offset} from {from} is before the view's start"));
        view.position(from.checked_add_signed(offset).ok_or_else(before_start)?)
    }

    /// Returns where the shared pointer was. A replay keeps that, whoever comes first there.
    pub fn advance_shared(&mut self, file: &File, bytes: usize) -> Result<usize> {
        file.require_sharing()?;
        let old = match &file.window {
            Some(window) => self.add_to_counter(window, bytes as u64) as usize,
            None => file.lone_position.replace(file.lone_position.get().wrapping_add(bytes)),
        };
        Ok(self.journal.decide(old as i64) as usize)
    }

    pub fn seek_shared(&mut self, file: &File, seek: Result<(isize, Whence)>) -> Result {
        self.await_collectives(file);
        let offset = seek.clone().map(|(offset, _)| offset as usize);
        self.all_give(&file.comm, "offset", offset)?;
        let (offset, whence) = seek?;
        self.move_shared(file, |mpi, current| mpi.sought(file, current, offset, whence))
    }

    /// For all ranks to call, once none uses the pointer.
    pub(super) fn reset_shared(&mut self, file: &File, position: usize) -> Result {
        if file.can_share() { self.move_shared(file, |_, _| Ok(position)) } else { Ok(()) }
    }

    fn move_shared(
        &mut self,
        file: &File,
        to: impl FnOnce(&mut Self, usize) -> Result<usize>,
    ) -> Result {
        let moved = self.on_first_rank(&file.comm, |mpi| {
            let current = mpi.advance_shared(file, 0)?;
            let distance = to(mpi, current)?.wrapping_sub(current);
            if distance == 0 { Ok(0) } else { mpi.advance_shared(file, distance) }
        });
        moved.map(drop)
    }
}
