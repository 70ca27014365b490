//! Reads and writes: where they start, and those that a rank does by itself.

use super::datarep::Datarep;
use super::{File, mode};
use crate::elements::{Elements, Staged};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::regroup::cut_to;
use crate::request::{Envelope, Status};
use matchwire_driver::Cookie;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

/// Where an access starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// An offset in etypes.
    At(usize),
    OwnPointer,
    SharedPointer,
}

/// One rank's data, on its way to or from a file.
pub struct Access {
    pub(super) direction: Direction,
    elements: Elements,
    datarep: Datarep,
    /// As it is in the file.
    pub(super) memory: Staged,
    /// Where that lies there, once the access has been placed.
    pub(super) pieces: Vec<Range<usize>>,
    /// How much of it has been moved, if this rank has done so by itself.
    moved: usize,
}

impl Access {
    pub(super) fn bytes(&self) -> usize {
        self.memory.buffer().bytes()
    }

    /// Leaves out all from the first byte that a file of this size lacks.
    pub(super) fn stop_at(&mut self, size: usize) {
        self.pieces.retain_mut(|piece| {
            piece.end = piece.end.min(size);
            piece.start < piece.end
        });
    }

    /// Once its pieces have been moved. Gives the bytes that its status counts.
    pub(super) fn finish(self, mpi: &mut Library) -> Result<usize> {
        let moved = self.moved + self.pieces.iter().map(Range::len).sum::<usize>();
        match self.direction {
            Direction::Write => Ok(if moved == self.bytes() { self.elements.bytes() } else { 0 }),
            Direction::Read => self.datarep.decode(mpi, self.memory, moved, &self.elements),
        }
    }
}

impl File {
    pub fn require_random_access(&self) -> Result {
        match self.amode & mode::SEQUENTIAL {
            0 => Ok(()),
            _ => Err(Class::Unsupported.error(format!(
                "{} was opened with MPI_MODE_SEQUENTIAL; read and write at the shared pointer",
                self.stored
            ))),
        }
    }

    pub fn require(&self, direction: Direction) -> Result {
        let (class, given) = match direction {
            Direction::Read if self.amode & mode::WRONLY != 0 => (Class::Access, "WRONLY"),
            Direction::Write if self.amode & mode::RDONLY != 0 => (Class::ReadOnly, "RDONLY"),
            _ => return Ok(()),
        };
        let name = &self.stored;
        Err(class.error(format!("{name} was opened with MPI_MODE_{given}; use MPI_MODE_RDWR")))
    }
}

impl Library {
    /// An access that has no place yet.
    pub fn stage_access(
        &mut self,
        file: &File,
        direction: Direction,
        elements: Elements,
    ) -> Result<Access> {
        file.require(direction)?;
        let datarep = file.view().datarep.clone();
        let memory = match direction {
            Direction::Read => datarep.room_for(self, &elements)?,
            Direction::Write => datarep.encode(self, &elements)?,
        };
        Ok(Access { direction, elements, datarep, memory, pieces: Vec::new(), moved: 0 })
    }

    /// A pointer moves on by what was asked for, even at the end of the file.
    pub fn place_access(&mut self, file: &File, access: Access, start: Start) -> Result<Access> {
        let position = match start {
            Start::At(offset) => file.require_random_access().and(file.view().position(offset))?,
            Start::OwnPointer => file.require_random_access().map(|()| file.position.get())?,
            Start::SharedPointer => self.advance_shared(file, access.bytes())?,
        };
        let pieces = file.view().pieces(position, access.bytes())?;
        if start == Start::OwnPointer {
            file.position.set(position + access.bytes());
        }
        Ok(Access { pieces, ..access })
    }

    /// Places every rank's at the shared pointer, in the order of the ranks.
    pub fn place_in_order(&mut self, file: &File, access: Result<Access>) -> Result<Access> {
        self.await_collectives(file);
        let own = access.as_ref().map_or(0, Access::bytes);
        let lengths = self.share(&file.comm, &[own as i64])?;
        let before = |rank: usize| lengths[..rank].iter().map(|own| own[0] as usize).sum();
        let start =
            self.on_first_rank(&file.comm, |mpi| mpi.advance_shared(file, before(lengths.len())));
        let (access, position) = (access?, start? + before(file.comm.place));
        Ok(Access { pieces: file.view().pieces(position, own)?, ..access })
    }

    /// An independent access.
    pub fn start_access_alone(&mut self, file: &File, mut access: Access) -> Cookie {
        let (request, moved) = self.move_alone(file, &mut access);
        let outcome = moved.and_then(|()| access.finish(self));
        self.set_outcome(request, file, outcome);
        request
    }

    /// Moves the data at once, and leaves the access no pieces. The request takes storage's time.
    pub(super) fn move_alone(&mut self, file: &File, access: &mut Access) -> (Cookie, Result) {
        let over =
            |mpi: &mut Self| mpi.complete_at_once(Envelope::of_comm(&file.comm), Status::EMPTY);
        match &file.window {
            _ if access.pieces.is_empty() => (over(self), Ok(())),
            // The lock is not kept beyond the call, since this rank may not call MPI again for long.
            Some(window) if file.is_atomic.get() => {
                self.under_guard(window, access.direction == Direction::Write, |mpi| {
                    let (request, moved) = mpi.move_unguarded(file, access);
                    mpi.wait_all(&[request]);
                    (request, moved)
                })
            }
            _ => self.move_unguarded(file, access),
        }
    }

    fn move_unguarded(&mut self, file: &File, access: &mut Access) -> (Cookie, Result) {
        let (stored, mut runs) = (&file.stored, std::mem::take(&mut access.pieces));
        let memory = access.memory.buffer();
        let moved = match access.direction {
            Direction::Read => self.as_recorded(stored, "read", || stored.read(&runs, memory)),
            Direction::Write => {
                stored.is_dirty.set(true);
                self.as_recorded(stored, "write", || stored.write(&runs, memory.memory()))
            }
        };
        access.moved = *moved.as_ref().unwrap_or(&0);
        cut_to(&mut runs, access.moved);
        (self.occupy_storage(&file.comm, &runs), moved.map(drop))
    }

    pub(super) fn set_outcome(&mut self, request: Cookie, file: &File, outcome: Result<usize>) {
        let request = &mut self.requests[request];
        request.status = Some(Status { bytes: *outcome.as_ref().unwrap_or(&0), ..Status::EMPTY });
        request.failure = outcome.err().map(|error| Box::new((error, file.object.clone())));
    }
}
