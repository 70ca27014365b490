//! Files: opening them, their views, pointers and properties.

use super::argument::Arg;
use super::info::info_handle;
use super::parameter::Form;
use super::pointer::Pointer;
use crate::datatype::{Datatype, Type};
use crate::error::{Class, Result};
use crate::face;
use crate::file::{
    Command, Datarep, DatarepFunction, Direction, FILE_NULL, File, Stored, UserDatarep, View,
    Whence, mode,
};
use crate::library::Library;
use crate::object::Object;
use std::ffi::c_int;
use std::rc::Rc;

const DISPLACEMENT_CURRENT: isize = -54_278_278;
const WHENCES: [(c_int, Whence); 3] =
    [(600, Whence::Start), (602, Whence::Current), (604, Whence::End)];

functions! {
    communicating fn MPI_File_open(
        mpi, comm: c_int, filename: Pointer<u8>, amode: c_int, info: c_int, fh: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm);
        mpi.blame_no_file();
        fh.set_file(FILE_NULL)?;
        // A rank whose arguments are bad still votes, so that the call fails on all.
        let (name, hints) = (filename.text(), info.hints());
        let amode = name.clone().and(hints.clone()).and(checked_mode(amode));
        let stored = Stored::named(name.unwrap_or_default());
        fh.set_file(mpi.open_file(&comm?, stored, amode, &hints.unwrap_or_default())?)
    }

    communicating fn MPI_File_close(mpi, fh: Pointer<c_int>) {
        mpi.blame_no_file();
        let file = mpi.file(fh.pointee()?)?;
        fh.set_file(FILE_NULL)?;
        mpi.close_file(&file)
    }

    communicating fn MPI_File_delete(mpi, filename: Pointer<u8>, info: c_int) {
        mpi.blame_no_file();
        info.hints()?;
        mpi.command(&mpi.comms.own.clone(), &Stored::named(filename.text()?), Command::Delete).map(drop)
    }

    communicating fn MPI_File_set_size(mpi, fh: c_int, size: isize) {
        resize(mpi, fh, size, Command::Resize)
    }

    communicating fn MPI_File_preallocate(mpi, fh: c_int, size: isize) {
        resize(mpi, fh, size, Command::Allocate)
    }

    communicating fn MPI_File_get_size(mpi, fh: c_int, size: Pointer<usize>) {
        let file = mpi.file(fh)?;
        size.set(mpi.command(&file.comm, &file.stored, Command::Size)?)
    }

    communicating fn MPI_File_sync(mpi, fh: c_int) {
        let file = mpi.file(fh)?;
        mpi.sync_file(&file)
    }

    local fn MPI_File_get_group(mpi, fh: c_int, group: Pointer<c_int>) {
        let file = mpi.file(fh)?;
        group.set(mpi.group_handle(file.comm.group(), file.comm.session.get()))
    }

    local fn MPI_File_get_amode(mpi, fh: c_int, amode: Pointer<c_int>) {
        amode.set(mpi.file(fh)?.amode)
    }

    local fn MPI_File_set_info(mpi, fh: c_int, info: c_int) {
        let file = mpi.file(fh)?;
        info.hints().map(|hints| file.take_hints(&hints))
    }

    local fn MPI_File_get_info(mpi, fh: c_int, info_used: Pointer<c_int>) {
        info_used.set(info_handle(mpi.file(fh)?.hints_in_force()))
    }

    communicating fn MPI_File_set_atomicity(mpi, fh: c_int, flag: c_int) {
        let file = mpi.file(fh)?;
        mpi.set_atomicity(&file, flag.is_true())
    }

    local fn MPI_File_get_atomicity(mpi, fh: c_int, flag: Pointer<c_int>) {
        flag.set(mpi.file(fh)?.is_atomic.get().into())
    }

    communicating fn MPI_File_set_view(
        mpi, fh: c_int, disp: isize, etype: c_int, filetype: c_int, datarep: Pointer<u8>, info: c_int,
    ) {
        let file = mpi.file(fh)?;
        if disp.value == DISPLACEMENT_CURRENT {
            // Others may yet be moving the shared pointer.
            mpi.await_collectives(&file);
            mpi.all_succeed(&file.comm, Ok(0))?;
        }
        let hints = info.hints();
        let view = hints.clone().and_then(|_| view(mpi, &file, disp, [etype, filetype], datarep));
        mpi.set_view(&file, view)?;
        hints.map(|hints| file.take_hints(&hints))
    }

    local fn MPI_File_get_view(
        mpi, fh: c_int, disp: Pointer<usize>, etype: Pointer<c_int>, filetype: Pointer<c_int>,
        datarep: Pointer<u8>,
    ) {
        let view = mpi.file(fh)?.view();
        disp.set(view.displacement)?;
        datarep.set_text(view.datarep.name(), longest_name() + 1)?;
        etype.set(copy_of(mpi, &view.etype))?;
        filetype.set(copy_of(mpi, &view.filetype))
    }

    local fn MPI_File_get_type_extent[_c](mpi, fh: c_int, datatype: c_int, extent: Pointer<isize>) {
        let (view, datatype) = (mpi.file(fh)?.view(), mpi.datatype(datatype)?);
        extent.set(view.datarep.layout(mpi, &datatype)?.extent())
    }

    local fn MPI_File_get_byte_offset(mpi, fh: c_int, offset: isize, disp: Pointer<usize>) {
        let view = mpi.file(fh)?.view();
        disp.set(view.byte_at(view.position(offset.size()?)?)?)
    }

    communicating fn MPI_File_seek(mpi, fh: c_int, offset: isize, whence: c_int) {
        let file = mpi.file(fh)?;
        let whence = checked_whence(&file, whence)?;
        mpi.sought(&file, file.position.get(), offset.value, whence).map(|to| file.position.set(to))
    }

    local fn MPI_File_get_position(mpi, fh: c_int, offset: Pointer<usize>) {
        let file = mpi.file(fh)?;
        file.require_random_access()?;
        offset.set(file.view().offset(file.position.get()))
    }

    communicating fn MPI_File_seek_shared(mpi, fh: c_int, offset: isize, whence: c_int) {
        let file = mpi.file(fh)?;
        mpi.seek_shared(&file, checked_whence(&file, whence).map(|whence| (offset.value, whence)))
    }

    communicating fn MPI_File_get_position_shared(mpi, fh: c_int, offset: Pointer<usize>) {
        let file = mpi.file(fh)?;
        offset.set(file.view().offset(mpi.advance_shared(&file, 0)?))
    }

    local fn MPI_Register_datarep[_c](
        mpi in form, datarep: Pointer<u8>, read_conversion_fn: Option<DatarepFunction>,
        write_conversion_fn: Option<DatarepFunction>, dtype_file_extent_fn: Option<DatarepFunction>,
        extra_state: usize,
    ) {
        mpi.blame_no_file();
        let name = datarep.text()?;
        let refuse = |class: Class, why| class.error(format!("datarep={} {why}", name.escape_ascii()));
        if !(1..=longest_name()).contains(&name.len()) {
            return Err(refuse(Class::Arg, "is empty, or too long for MPI_MAX_DATAREP_STRING"));
        }
        if Datarep::named(mpi, &name).is_some() {
            return Err(refuse(Class::DupDatarep, "exists already; choose another name"));
        }
        mpi.files.datareps.push(Rc::new(UserDatarep {
            name,
            read: read_conversion_fn.value,
            write: write_conversion_fn.value,
            extent: dtype_file_extent_fn.function()?,
            extra_state: extra_state.value,
            most_items: if form == Form::Large { usize::MAX } else { c_int::MAX as usize },
            face: face::current(),
            sizes: Default::default(),
        }));
        Ok(())
    }
}

impl Library {
    /// From here on, the handler of `MPI_FILE_NULL` deals with the call's errors.
    pub fn blame_no_file(&mut self) {
        self.blamed = Some(self.files.null.clone());
    }

    /// From here on, this file's handler does.
    pub fn file(&mut self, handle: Arg<c_int>) -> Result<Rc<File>> {
        self.blame_no_file();
        if handle.value == FILE_NULL {
            return Err(Class::File.error(format!("{} is MPI_FILE_NULL", handle.name)));
        }
        let file = handle.found(self.files.open.get(handle.value), Class::File, "an open file")?;
        self.blamed = Some(file.object.clone());
        Ok(file)
    }

    /// For the calls about error handlers, of which `MPI_FILE_NULL` has one too.
    pub fn file_or_null(&mut self, handle: Arg<c_int>) -> Result<Rc<Object>> {
        match self.file(handle) {
            Err(_) if handle.value == FILE_NULL => Ok(self.files.null.clone()),
            file => Ok(file?.object.clone()),
        }
    }
}

fn longest_name() -> usize {
    face::current().limit("MPI_MAX_DATAREP_STRING") - 1
}

fn checked_mode(amode: Arg<c_int>) -> Result<c_int> {
    let has = |modes: c_int| amode.value & modes != 0;
    let why = if has(!mode::ALL) {
        "is not a set of MPI_MODE_ values for a file"
    } else if (amode.value & (mode::RDONLY | mode::WRONLY | mode::RDWR)).count_ones() != 1 {
        "needs just one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR"
    } else if has(mode::RDONLY) && has(mode::CREATE | mode::EXCL) {
        "has MPI_MODE_CREATE or MPI_MODE_EXCL, which do not go with MPI_MODE_RDONLY"
    } else if has(mode::RDWR) && has(mode::SEQUENTIAL) {
        "has MPI_MODE_SEQUENTIAL, which does not go with MPI_MODE_RDWR"
    } else {
        return Ok(amode.value);
    };
    Err(amode.refuse(Class::Amode, why))
}

fn checked_whence(file: &File, whence: Arg<c_int>) -> Result<Whence> {
    file.require_random_access()?;
    let known = WHENCES.iter().find(|(value, _)| *value == whence.value).map(|&(_, known)| known);
    known.ok_or_else(|| {
        whence.refuse(Class::Arg, "is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END")
    })
}

fn resize(
    mpi: &mut Library,
    fh: Arg<c_int>,
    size: Arg<isize>,
    command: fn(usize) -> Command,
) -> Result {
    let file = mpi.file(fh)?;
    let allowed = file.require(Direction::Write).and(file.require_no_split());
    mpi.change_file(&file, allowed.and(size.size()), command)
}

fn view(
    mpi: &mut Library,
    file: &File,
    disp: Arg<isize>,
    [etype, filetype]: [Arg<c_int>; 2],
    datarep: Arg<Pointer<u8>>,
) -> Result<View> {
    file.require_no_split()?;
    let displacement = match disp.value {
        DISPLACEMENT_CURRENT if file.amode & mode::SEQUENTIAL != 0 => {
            file.view().byte_at(mpi.advance_shared(file, 0)?)?
        }
        _ => disp.size()?,
    };
    let (types, name) = ([mpi.committed(etype, 1)?, mpi.committed(filetype, 1)?], datarep.text()?);
    // ROMIO takes the standard's names in capitals too.
    let known =
        Datarep::named(mpi, &name).or_else(|| Datarep::named(mpi, &name.to_ascii_lowercase()));
    let known = known.ok_or_else(|| {
        Class::Datarep.error(format!(
            "datarep={} is not native, internal or external32; call MPI_Register_datarep first",
            name.escape_ascii()
        ))
    })?;
    mpi.view(displacement, types, known, file.amode & mode::RDONLY == 0)
}

/// A derived datatype is handed out as a new one, for the program to free.
fn copy_of(mpi: &mut Library, datatype: &Type) -> c_int {
    match &datatype.recipe {
        Some(recipe) if !datatype.is_predefined => {
            mpi.types.insert(Datatype::clone(datatype), recipe.clone())
        }
        _ => datatype.object.handle,
    }
}
