//! Files: reading and writing.

use super::argument::Arg;
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use super::requests::ending;
use super::status::CStatus;
use crate::error::{Class, Result};
use crate::file::{Direction, File, Start};
use crate::library::Library;
use matchwire_driver::Cookie;
use std::ffi::c_int;
use std::rc::Rc;

/// Who takes part in an access.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Party {
    Alone,
    All,
}

/// What a call asks for.
struct Asked {
    direction: Direction,
    party: Party,
    start: Result<Start>,
    data: (Arg<Choice>, Arg<Count>, Arg<c_int>),
}

/// Each line is one kind of access: its blocking form, and any nonblocking and split ones.
macro_rules! accesses {
    ($($direction:ident, $party:ident, $offset:tt $start:tt: $blocking:ident
        $(, later $immediate:ident)? $(, split $begin:ident $end:ident)?;)*) => {
        accesses! {
            @forms
            [$($blocking ($direction $party $start) $offset)*]
            [$($($immediate ($direction $party $start) $offset)?)*]
            [$($($begin $end ($direction $party $start) $offset)?)*]
        }
    };
    (@forms
        [$($blocking:ident $now:tt ($($offset:ident)?))*]
        [$($immediate:ident $later:tt ($($later_offset:ident)?))*]
        [$($begin:ident $end:ident $split:tt ($($split_offset:ident)?))*]
    ) => {
        functions! {
            $(communicating fn $blocking[_c](
                mpi, fh: c_int, $($offset: isize,)? buf: Choice, count: Count, datatype: c_int,
                status: Pointer<CStatus>,
            ) {
                let file = mpi.file(fh)?;
                let request = start(mpi, &file, accesses!(@asked $now $($offset)?, buf count datatype))?;
                finish(mpi, request, status)
            })*

            $(communicating fn $immediate[_c](
                mpi, fh: c_int, $($later_offset: isize,)? buf: Choice, count: Count, datatype: c_int,
                request: Pointer<c_int>,
            ) {
                let file = mpi.file(fh)?;
                mpi.hand_out(request, |mpi| {
                    start(mpi, &file, accesses!(@asked $later $($later_offset)?, buf count datatype))
                })
            })*

            $(communicating fn $begin[_c](
                mpi, fh: c_int, $($split_offset: isize,)? buf: Choice, count: Count, datatype: c_int,
            ) {
                let file = mpi.file(fh)?;
                let request = start(mpi, &file, accesses!(@asked $split $($split_offset)?, buf count datatype))?;
                file.split.set(Some((stringify!($end), request)));
                Ok(())
            }

            communicating fn $end(mpi, fh: c_int, _buf: Choice, status: Pointer<CStatus>) {
                let file = mpi.file(fh)?;
                let begun = file.split.get().filter(|&(end, _)| end == stringify!($end));
                let unbegun = || Class::Io.error(concat!("nothing is to be ended; call ", stringify!($begin), " first"));
                let (_, request) = begun.ok_or_else(unbegun)?;
                file.split.set(None);
                finish(mpi, request, status)
            })*
        }
    };
    (@asked ($direction:ident $party:ident $start:ident) $($offset:ident)?, $($data:ident)*) => {
        Asked {
            direction: Direction::$direction,
            party: Party::$party,
            start: accesses!(@start $start $($offset)?),
            data: ($($data),*),
        }
    };
    (@start $start:ident $offset:ident) => { $offset.size().map(Start::$start) };
    (@start $start:ident) => { Ok(Start::$start) };
}

accesses! {
    Read, Alone, (offset) At: MPI_File_read_at, later MPI_File_iread_at;
    Write, Alone, (offset) At: MPI_File_write_at, later MPI_File_iwrite_at;
    Read, Alone, () OwnPointer: MPI_File_read, later MPI_File_iread;
    Write, Alone, () OwnPointer: MPI_File_write, later MPI_File_iwrite;
    Read, Alone, () SharedPointer: MPI_File_read_shared, later MPI_File_iread_shared;
    Write, Alone, () SharedPointer: MPI_File_write_shared, later MPI_File_iwrite_shared;
    Read, All, (offset) At: MPI_File_read_at_all, later MPI_File_iread_at_all,
        split MPI_File_read_at_all_begin MPI_File_read_at_all_end;
    Write, All, (offset) At: MPI_File_write_at_all, later MPI_File_iwrite_at_all,
        split MPI_File_write_at_all_begin MPI_File_write_at_all_end;
    Read, All, () OwnPointer: MPI_File_read_all, later MPI_File_iread_all,
        split MPI_File_read_all_begin MPI_File_read_all_end;
    Write, All, () OwnPointer: MPI_File_write_all, later MPI_File_iwrite_all,
        split MPI_File_write_all_begin MPI_File_write_all_end;
    Read, All, () SharedPointer: MPI_File_read_ordered,
        split MPI_File_read_ordered_begin MPI_File_read_ordered_end;
    Write, All, () SharedPointer: MPI_File_write_ordered,
        split MPI_File_write_ordered_begin MPI_File_write_ordered_end;
}

/// A rank whose arguments are bad still takes part in a collective access, which then fails on all.
fn start(mpi: &mut Library, file: &Rc<File>, asked: Asked) -> Result<Cookie> {
    let Asked { direction, party, start, data: (buf, count, datatype) } = asked;
    let in_turn = if party == Party::All { file.require_no_split() } else { Ok(()) };
    let access = in_turn.and_then(|()| mpi.elements(buf, count, datatype));
    let access = access.and_then(|elements| mpi.stage_access(file, direction, elements));
    let access = match start {
        Ok(Start::SharedPointer) if party == Party::All => mpi.place_in_order(file, access),
        start => access.and_then(|access| mpi.place_access(file, access, start?)),
    };
    if party == Party::Alone {
        return Ok(mpi.start_access_alone(file, access?));
    }
    let refusal = access.as_ref().err().cloned();
    let request = mpi.start_access_together(file, direction, access);
    refusal.map_or(Ok(request), |error| {
        mpi.abandon(request);
        Err(error)
    })
}

fn finish(mpi: &mut Library, request: Cookie, status: Arg<Pointer<CStatus>>) -> Result {
    mpi.wait_all(&[request]);
    let ended = ending(mpi, request);
    mpi.remove_ended(request);
    // Open MPI's `MPI_STATUS_IGNORE` is null, which programs for ROMIO pass here too.
    if status.address() == 0 { ended.outcome } else { status.report(ended) }
}
