//! Sessions and their process sets. All of a rank's share one library with `MPI_Init`.

use super::argument::Arg;
use super::constants::SESSION_NULL;
use super::info::info_handle;
use super::pointer::Pointer;
use crate::communicator::Comm;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::object::{Family, Object, hint};
use std::ffi::c_int;

const PROCESS_SETS: [&str; 2] = ["mpi://WORLD", "mpi://SELF"];
const LEVELS: [&str; 4] =
    ["MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"];

functions! {
    starting fn MPI_Session_init(mpi, info: c_int, errhandler: c_int, session: Pointer<c_int>) {
        let handler = mpi.blame_new(Family::Session, SESSION_NULL, errhandler)?;
        let (hints, [.., multiple]) = (info.hints()?, LEVELS.map(str::as_bytes));
        let level = hint(&hints, "thread_level").unwrap_or(multiple);
        if !LEVELS.map(str::as_bytes).contains(&level) {
            let (level, levels) = (level.escape_ascii(), LEVELS.join(", "));
            return Err(Class::Arg.error(format!("thread_level={level} is none of {levels}")));
        }
        session.require()?;
        mpi.allows_threads |= level == multiple;
        *mpi.open_sessions.get_or_insert(0) += 1;
        session.set(mpi.sessions.insert(|handle| {
            let object = Object::new(Family::Session, handle, "");
            object.handler.replace(handler);
            object.take_hints(&hints);
            object
        }))
    }

    communicating fn MPI_Session_finalize(mpi, session: Pointer<c_int>) {
        let own = mpi.session(session.pointee()?)?;
        mpi.detach(&own.buffer);
        mpi.sessions.release(own.handle);
        mpi.open_sessions = mpi.open_sessions.map(|count| count.saturating_sub(1));
        session.set(SESSION_NULL)
    }

    local fn MPI_Session_get_info(mpi, session: c_int, info_used: Pointer<c_int>) {
        info_used.set(info_handle(mpi.session(session)?.hints_in_force()))
    }

    local fn MPI_Session_get_num_psets(mpi, session: c_int, info: c_int, npset_names: Pointer<c_int>) {
        mpi.session(session).and(info.hints())?;
        npset_names.set(PROCESS_SETS.len() as c_int)
    }

    local fn MPI_Session_get_nth_pset(
        mpi, session: c_int, info: c_int, n: c_int, pset_len: Pointer<c_int>, pset_name: Pointer<u8>,
    ) {
        mpi.session(session).and(info.hints())?;
        pset_name.set_sized_text(PROCESS_SETS[n.below(PROCESS_SETS.len(), Class::Arg)?], pset_len)
    }

    local fn MPI_Session_get_pset_info(mpi, session: c_int, pset_name: Pointer<u8>, info: Pointer<c_int>) {
        mpi.session(session)?;
        let size = named_set(mpi, pset_name)?.size().to_string();
        info.set(info_handle(vec![("mpi_size".into(), size.into())]))
    }

    local fn MPI_Group_from_session_pset(mpi, session: c_int, pset_name: Pointer<u8>, newgroup: Pointer<c_int>) {
        let (session, set) = (mpi.session(session)?, named_set(mpi, pset_name)?);
        newgroup.set(mpi.group_handle(set.group(), Some(&session)))
    }
}

/// The communicator that has the members of a process set.
pub fn process_set(mpi: &Library, name: &[u8]) -> Option<Comm> {
    let place = PROCESS_SETS.iter().position(|set| set.as_bytes().eq_ignore_ascii_case(name))?;
    Some([&mpi.comms.world, &mpi.comms.own][place].clone())
}

fn named_set(mpi: &Library, name: Arg<Pointer<u8>>) -> Result<Comm> {
    let name = name.text()?;
    process_set(mpi, &name).ok_or_else(|| {
        let (name, [world, own]) = (name.escape_ascii(), PROCESS_SETS);
        Class::Arg.error(format!("pset_name={name} is no process set; there are {world} and {own}"))
    })
}
