//! One-sided communication: windows and their synchronisation.

use super::argument::Arg;
use super::constants::WIN_NULL;
use super::parameter::Count;
use super::pointer::{Choice, Counts, Pointer, allocate, free};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::window::{Flavor, Region, Shared, Window};
use std::ffi::c_int;
use std::sync::atomic::{Ordering::SeqCst, fence};

const LOCK_EXCLUSIVE: c_int = 234;
const LOCK_SHARED: c_int = 235;
const MODE_NOCHECK: c_int = 1024;
const MODE_NOSUCCEED: c_int = 16384;
const ALL_MODES: c_int = 2 * MODE_NOSUCCEED - MODE_NOCHECK;

functions! {
    communicating fn MPI_Win_create[_c](
        mpi, base: Choice, size: isize, disp_unit: Count, info: c_int, comm: c_int,
        win: Pointer<c_int>,
    ) {
        create(mpi, Flavor::Create, [info, comm], win, |_| {
            Ok((region(base.bytes(size.natural(Class::Size)?)?.address(), size, disp_unit)?, None))
        })
    }

    communicating fn MPI_Win_allocate[_c](
        mpi, size: isize, disp_unit: Count, info: c_int, comm: c_int, baseptr: Pointer<usize>,
        win: Pointer<c_int>,
    ) {
        create(mpi, Flavor::Allocate, [info, comm], win, |mpi| Ok((allocated(mpi, size, disp_unit, baseptr)?, None)))
    }

    communicating fn MPI_Win_allocate_shared[_c](
        mpi, size: isize, disp_unit: Count, info: c_int, comm: c_int, baseptr: Pointer<usize>,
        win: Pointer<c_int>,
    ) {
        let ranks = mpi.intracomm(comm)?;
        if ranks.nodes(mpi.job.placement).count() > 1 {
            let why = "spans nodes; use MPI_Comm_split_type";
            return Err(comm.refuse_handle(Class::RmaShared, why));
        }
        let apart = info.hints()?.contains(&("alloc_shared_noncontig".into(), "true".into()));
        create(mpi, Flavor::Shared, [info, comm], win, |mpi| {
            let shape = region(0, size, disp_unit)?;
            baseptr.require()?;
            let shared = mpi.allocate_shared(&ranks, shape.bytes, apart)?;
            let base = shared.base_of(ranks.place);
            baseptr.set(base).map(|()| (Region { base, ..shape }, Some(shared)))
        })
    }

    communicating fn MPI_Win_create_dynamic(mpi, info: c_int, comm: c_int, win: Pointer<c_int>) {
        create(mpi, Flavor::Dynamic, [info, comm], win, |_| Ok((Region::EMPTY, None)))
    }

    // The card can reach all memory, so these only keep a list.
    local fn MPI_Win_attach(mpi, win: c_int, base: Choice, size: isize) {
        let window = mpi.window(win)?;
        let memory = base.bytes(size.natural(Class::Size)?)?;
        require_dynamic(&window).map(|()| *window.attached.borrow_mut().entry(memory.address()).or_default() += 1)
    }

    local fn MPI_Win_detach(mpi, win: c_int, base: Choice) {
        let window = mpi.window(win)?;
        require_dynamic(&window)?;
        let mut attached = window.attached.borrow_mut();
        let times = attached.remove(&base.address());
        let times = times.ok_or_else(|| Class::Arg.error("base is not attached"))?;
        attached.extend((times > 1).then_some((base.address(), times - 1)));
        Ok(())
    }

    local fn MPI_Win_shared_query[_c](
        mpi, win: c_int, rank: c_int, size: Pointer<usize>, disp_unit: Counts, baseptr: Pointer<usize>,
    ) {
        let window = mpi.window(win)?;
        let region = window.mapped_region(rank.peer(&window.comm)?);
        size.set(region.bytes)?;
        disp_unit.set(region.unit as usize)?;
        baseptr.set(region.base)
    }

    local fn MPI_Win_get_group(mpi, win: c_int, group: Pointer<c_int>) {
        let window = mpi.window(win)?;
        group.set(mpi.group_handle(window.comm.group(), window.comm.session.get()))
    }

    communicating fn MPI_Win_free(mpi, win: Pointer<c_int>) {
        let window = mpi.window(win.pointee()?)?;
        mpi.free_window(&window)?;
        if window.flavor == Flavor::Allocate && !mpi.journal.is_replaying() {
            // SAFETY: `allocated` gave it, and no rank uses the window any more.
            unsafe { free(window.own_region().base) };
        }
        win.set(WIN_NULL)
    }

    offloaded fn MPI_Win_fence(mpi, assert: c_int, win: c_int) {
        let window = mpi.window(win)?;
        mpi.fence(&window, lacks(assert, MODE_NOSUCCEED)?)
    }

    communicating fn MPI_Win_post(mpi, group: c_int, assert: c_int, win: c_int) {
        let window = mpi.window(win)?;
        mpi.post(&window, &mpi.ranks_of(group, &window.comm)?, lacks(assert, MODE_NOCHECK)?)
    }

    communicating fn MPI_Win_start(mpi, group: c_int, assert: c_int, win: c_int) {
        let window = mpi.window(win)?;
        mpi.start_access(&window, mpi.ranks_of(group, &window.comm)?, lacks(assert, MODE_NOCHECK)?)
    }

    communicating fn MPI_Win_complete(mpi, win: c_int) {
        let window = mpi.window(win)?;
        mpi.complete_access(&window)
    }

    communicating fn MPI_Win_wait(mpi, win: c_int) {
        let window = mpi.window(win)?;
        mpi.end_exposure(&window, true).map(drop)
    }

    communicating fn MPI_Win_test(mpi, win: c_int, flag: Pointer<c_int>) {
        let window = mpi.window(win)?;
        flag.require()?;
        flag.set(mpi.end_exposure(&window, false)?.into())
    }

    offloaded fn MPI_Win_lock(mpi, lock_type: c_int, rank: c_int, assert: c_int, win: c_int) {
        let window = mpi.window(win)?;
        if !matches!(lock_type.value, LOCK_EXCLUSIVE | LOCK_SHARED) {
            return Err(lock_type.refuse(Class::LockType, "is not MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED"));
        }
        let Some(rank) = rank.peer(&window.comm)? else { return Ok(()) };
        mpi.lock(&window, rank, lock_type.value == LOCK_EXCLUSIVE, lacks(assert, MODE_NOCHECK)?)
    }

    offloaded fn MPI_Win_unlock(mpi, rank: c_int, win: c_int) {
        let window = mpi.window(win)?;
        rank.peer(&window.comm)?.map_or(Ok(()), |rank| mpi.unlock(&window, rank))
    }

    offloaded fn MPI_Win_lock_all(mpi, assert: c_int, win: c_int) {
        let window = mpi.window(win)?;
        mpi.lock_all(&window, lacks(assert, MODE_NOCHECK)?)
    }

    offloaded fn MPI_Win_unlock_all(mpi, win: c_int) {
        let window = mpi.window(win)?;
        mpi.unlock_all(&window)
    }

    // The card says that a put is over only once it has arrived, so a local flush is a flush.
    communicating fn MPI_Win_flush(mpi, rank: c_int, win: c_int) { flush(mpi, Some(rank), win) }
    communicating fn MPI_Win_flush_local(mpi, rank: c_int, win: c_int) { flush(mpi, Some(rank), win) }
    communicating fn MPI_Win_flush_all(mpi, win: c_int) { flush(mpi, None, win) }
    communicating fn MPI_Win_flush_local_all(mpi, win: c_int) { flush(mpi, None, win) }

    communicating fn MPI_Win_sync(mpi, win: c_int) {
        mpi.window(win)?;
        mpi.take_completions();
        fence(SeqCst);
        Ok(())
    }
}

fn create(
    mpi: &mut Library,
    flavor: Flavor,
    [info, comm]: [Arg<c_int>; 2],
    win: Arg<Pointer<c_int>>,
    memory: impl FnOnce(&mut Library) -> Result<(Region, Option<Shared>)>,
) -> Result {
    let (comm, hints) = (mpi.intracomm(comm)?, info.hints()?);
    win.set(WIN_NULL)?;
    let (own, shared) = memory(mpi)?;
    win.set(mpi.create_window(&comm, flavor, own, shared)?)?;
    mpi.window(win.pointee()?).map(|window| window.object.take_hints(&hints))
}

fn region(base: usize, size: Arg<isize>, disp_unit: Arg<Count>) -> Result<Region> {
    let unit = c_int::try_from(disp_unit.value).ok().filter(|&unit| unit > 0);
    let unit = unit.ok_or_else(|| disp_unit.refuse(Class::Disp, "is not a positive int"))?;
    Ok(Region { base, bytes: size.natural(Class::Size)?, unit })
}

fn allocated(
    mpi: &mut Library,
    size: Arg<isize>,
    disp_unit: Arg<Count>,
    baseptr: Arg<Pointer<usize>>,
) -> Result<Region> {
    let shape = region(0, size, disp_unit)?;
    baseptr.require()?;
    let is_needed = shape.bytes > 0 && !mpi.journal.is_replaying();
    let base = if is_needed { allocate(size, Class::Size).ok() } else { Some(0) };
    let base = usize::try_from(mpi.journal.decide(base.map_or(-1, |base| base as i64)));
    let base = base.map_err(|_| size.refuse(Class::NoMem, "is more than is free"))?;
    baseptr.set(base).map(|()| Region { base, ..shape })
}

fn require_dynamic(window: &Window) -> Result {
    match window.flavor {
        Flavor::Dynamic => Ok(()),
        _ => Err(Class::RmaFlavor.error("win is not from MPI_Win_create_dynamic")),
    }
}

/// Whether the program has not made this assertion.
fn lacks(assert: Arg<c_int>, mode: c_int) -> Result<bool> {
    if assert.value & !ALL_MODES != 0 {
        return Err(assert.refuse(Class::Assert, "is not a set of MPI_MODE_ assertions"));
    }
    Ok(assert.value & mode == 0)
}

/// Without a rank it is for all.
fn flush(mpi: &mut Library, rank: Option<Arg<c_int>>, win: Arg<c_int>) -> Result {
    let window = mpi.window(win)?;
    match rank.map(|rank| rank.peer(&window.comm)).transpose()? {
        Some(None) => Ok(()),
        Some(Some(rank)) => window.require_lock(Some(rank)).map(|()| mpi.flush(&window, rank)),
        None => window.require_lock(None).map(|()| mpi.flush_all(&window)),
    }
}
