//! MPI-IO on real files, in simulated time. `docs/files.md` has the model.

mod access;
mod agreement;
mod datarep;
mod pointers;
mod storage;
mod tuning;
mod two_phase;
mod view;

pub use access::{Direction, Start};
pub use datarep::{Datarep, DatarepFunction, UserDatarep};
pub use pointers::Whence;
pub use storage::{Command, Stored};
pub use view::View;

use crate::communicator::Comm;
use crate::error::{Class, Result};
use crate::handler::Handler;
use crate::handles::Handles;
use crate::library::Library;
use crate::object::{Family, Hints, Object};
use crate::window::{Flavor, Region, Window};
use matchwire_driver::Cookie;
use matchwire_spec::Engine;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::c_int;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::rc::Rc;
use std::time::Duration;
use tuning::Tuning;
use two_phase::TwoPhase;

pub const FILE_NULL: c_int = 0;

/// `MPI_MODE_CREATE` and so on.
pub mod mode {
    use std::ffi::c_int;

    pub const CREATE: c_int = 1;
    pub const RDONLY: c_int = 2;
    pub const WRONLY: c_int = 4;
    pub const RDWR: c_int = 8;
    pub const DELETE_ON_CLOSE: c_int = 16;
    pub const EXCL: c_int = 64;
    pub const APPEND: c_int = 128;
    pub const SEQUENTIAL: c_int = 256;
    pub const ALL: c_int = 2 * SEQUENTIAL - 1;
}

/// This rank's files.
pub struct Files {
    pub open: Handles<File>,
    /// It has the handler of `MPI_FILE_NULL`, which a file starts with.
    pub null: Rc<Object>,
    pub datareps: Vec<Rc<UserDatarep>>,
    storage_busy_until: Duration,
}

impl Files {
    pub fn new() -> Self {
        let null = Object::new(Family::File, FILE_NULL, "");
        null.handler.replace(Handler::Return);
        let open = Handles::starting_at(0x9000_0000);
        Self { open, null, datareps: Vec::new(), storage_busy_until: Duration::ZERO }
    }
}

pub struct File {
    pub object: Rc<Object>,
    /// Its own, for its collectives.
    pub comm: Comm,
    pub amode: c_int,
    pub stored: Stored,
    view: RefCell<Rc<View>>,
    /// The individual pointer.
    pub position: Cell<usize>,
    /// It holds the shared pointer and the lock of atomic mode. A lone rank needs none, and a card
    /// without user endpoints can have none.
    window: Option<Rc<Window>>,
    /// The shared pointer of a lone rank.
    lone_position: Cell<usize>,
    pub is_atomic: Cell<bool>,
    tuning: Cell<Tuning>,
    /// The request of the collective access that is under way, and those that wait for it.
    running: Cell<Option<Cookie>>,
    queued: RefCell<VecDeque<Box<TwoPhase>>>,
    /// The split collective that has begun: the call that ends it, and its request.
    pub split: Cell<Option<(&'static str, Cookie)>>,
}

impl File {
    pub fn view(&self) -> Rc<View> {
        self.view.borrow().clone()
    }

    /// Whether its ranks can share a pointer and a lock.
    fn can_share(&self) -> bool {
        self.window.is_some() || self.comm.size() == 1
    }

    fn require_sharing(&self) -> Result {
        let why = "shared file pointers and atomic mode need user endpoints; add \"endpoints\" to \
                   the preset's engines";
        self.can_share().then_some(()).ok_or_else(|| Class::Unsupported.error(why))
    }

    pub fn require_no_split(&self) -> Result {
        let unended = |(end, _)| Class::Io.error(format!("a split collective is open; call {end}"));
        self.split.get().map(unended).map_or(Ok(()), Err)
    }
}

impl Library {
    /// Returns the handle. `amode` is whatever this rank has made of its arguments.
    pub fn open_file(
        &mut self,
        parent: &Comm,
        stored: Stored,
        amode: Result<c_int>,
        hints: &Hints,
    ) -> Result<c_int> {
        let amode = self.all_give(parent, "amode", amode.map(|amode| amode as usize))? as c_int;
        let has = |mode: c_int| amode & mode != 0;
        let mut options = OpenOptions::new();
        options.read(!has(mode::WRONLY)).write(!has(mode::RDONLY));
        let mut making = options.clone();
        making.create(has(mode::CREATE)).create_new(has(mode::CREATE) && has(mode::EXCL));
        making.mode(tuning::permissions(hints));
        let size =
            self.on_first_rank(parent, |mpi| mpi.command(parent, &stored, Command::Open(making)))?;
        let opened = match parent.place {
            0 => Ok(0),
            _ => self.command(parent, &stored, Command::Open(options)),
        };
        self.all_succeed(parent, opened)?;

        let window = self.window_for_file(parent)?;
        let comm = window.as_ref().map_or_else(|| self.twin(parent), |own| Ok(own.comm.clone()))?;
        let view = Rc::new(View::of_bytes(self.types.byte()));
        let start = if has(mode::APPEND) { size } else { 0 };
        let handle = self.files.open.insert(|handle| File {
            object: Object::new(Family::File, handle, ""),
            tuning: Tuning::new(comm.size()).into(),
            comm,
            amode,
            stored,
            view: view.into(),
            position: start.into(),
            window,
            lone_position: 0.into(),
            is_atomic: false.into(),
            running: None.into(),
            queued: RefCell::default(),
            split: None.into(),
        });
        let file = self.files.open.get(handle).expect("it has just been made");
        file.object.handler.replace(self.files.null.handler.borrow().clone());
        file.take_hints(hints);
        if start > 0 {
            self.reset_shared(&file, start)?;
        }
        Ok(handle)
    }

    fn window_for_file(&mut self, parent: &Comm) -> Result<Option<Rc<Window>>> {
        if parent.size() == 1 || !self.endpoint.capabilities().has(Engine::Endpoints) {
            return Ok(None);
        }
        let handle = self.create_window(parent, Flavor::Create, Region::EMPTY, None)?;
        Ok(self.windows.get(handle))
    }

    /// The file is closed even if that fails.
    pub fn close_file(&mut self, file: &File) -> Result {
        file.split.take().into_iter().for_each(|(_, request)| self.abandon(request));
        self.await_collectives(file);
        let outcome = match file.amode & mode::DELETE_ON_CLOSE {
            0 => self.sync_file(file),
            _ => self.change_file(file, Ok(0), |_| Command::Delete),
        };
        match &file.window {
            Some(window) => self.free_window(window)?,
            None => self.free_comm(&file.comm),
        }
        self.files.open.release(file.object.handle);
        outcome
    }

    /// Every rank flushes, since any may have aggregated another's data.
    pub fn sync_file(&mut self, file: &File) -> Result {
        self.await_collectives(file);
        let flushed = match file.stored.is_dirty.get() {
            true => self.command(&file.comm, &file.stored, Command::Flush),
            false => Ok(0),
        };
        self.all_succeed(&file.comm, file.require_no_split().and(flushed)).map(drop)
    }

    /// One rank gives the command, once all have finished what came before.
    pub fn change_file(
        &mut self,
        file: &File,
        size: Result<usize>,
        command: impl FnOnce(usize) -> Command,
    ) -> Result {
        self.await_collectives(file);
        let command = command(self.all_give(&file.comm, "size", size)?);
        self.on_first_rank(&file.comm, |mpi| mpi.command(&file.comm, &file.stored, command))
            .map(drop)
    }

    pub fn set_view(&mut self, file: &File, view: Result<View>) -> Result {
        self.await_collectives(file);
        self.all_succeed(&file.comm, view.as_ref().map(|_| 0).map_err(Clone::clone))?;
        file.view.replace(Rc::new(view?));
        file.position.set(0);
        self.reset_shared(file, 0)
    }

    pub fn set_atomicity(&mut self, file: &File, is_atomic: bool) -> Result {
        self.await_collectives(file);
        let possible = if is_atomic { file.require_sharing() } else { Ok(()) };
        self.all_give(&file.comm, "flag", possible.map(|()| is_atomic.into()))?;
        file.is_atomic.set(is_atomic);
        Ok(())
    }
}
