//! Handlers.

use super::interfaces::{HandleOut, attached, with};
use super::{NULL, code, kept, on};
use crate::{Completion, Endpoint, Error, Handler, Peer, Program};
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

/// # Safety
/// `start` is null, or has so many items for the life of the result.
unsafe fn items<'a, T>(start: *const T, count: usize) -> Result<&'a [T], Error> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() || count > i32::MAX as usize => Err(NULL),
        // SAFETY: as the caller promises.
        _ => Ok(unsafe { slice::from_raw_parts(start, count) }),
    }
}

/// # Safety
/// `start` is null, or a string for the life of the result.
unsafe fn text<'a>(start: *const c_char) -> Result<&'a CStr, Error> {
    // SAFETY: as the caller promises.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }).ok_or(NULL)
}

fn read_program(path: &Path) -> Result<Program, Error> {
    let refuse = |why: String| {
        Error::Misuse(kept(format!("{}: {why}", path.display())).to_str().unwrap_or_default())
    };
    let file = std::fs::read(path)
        .map_err(|error| refuse(format!("{error}; build it with `matchwire handler-cc`")))?;
    Program::from_elf(&file).map_err(|error| refuse(error.to_string()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_load(
    endpoint: Option<&mut Endpoint>,
    file: *const c_char,
    offset: usize,
    bytes: usize,
    arguments: *const u32,
    count: usize,
    handler: HandleOut<Handler>,
) -> c_int {
    on(endpoint, |endpoint| {
        // SAFETY: the caller passes a name and its arguments.
        let (file, arguments) = unsafe { (text(file)?, items(arguments, count)?) };
        let program = read_program(Path::new(OsStr::from_bytes(file.to_bytes())))?;
        let (handler, region) = (handler.ok_or(NULL)?, offset..offset.saturating_add(bytes));
        let loaded = attached().and_then(|_| endpoint.load(&program, region, arguments))?;
        *handler = Box::into_raw(loaded.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_unload(handler: Option<Box<Handler>>) -> c_int {
    code(|| handler.ok_or(NULL)?.unload())
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_attach_queue(
    endpoint: Option<&mut Endpoint>,
    handler: Option<&Handler>,
    queue: u8,
) -> c_int {
    on(endpoint, |endpoint| endpoint.attach_queue(handler.ok_or(NULL)?, queue))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_attach_slot(
    endpoint: Option<&mut Endpoint>,
    handler: Option<&Handler>,
    slot: u8,
    bytes: usize,
    key: u32,
) -> c_int {
    on(endpoint, |endpoint| endpoint.attach_slot(handler.ok_or(NULL)?, slot, bytes, key))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_network_address(
    endpoint: Option<&mut Endpoint>,
    node: u16,
    address: Option<&mut u32>,
) -> c_int {
    on(endpoint, |endpoint| {
        *address.ok_or(NULL)? = endpoint.network_address(node)?.into();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_process(
    handler: Option<&Handler>,
    to: Peer,
    offset: usize,
    bytes: usize,
    value: u64,
) -> c_int {
    with(handler, |handler| handler.process(to, offset..offset.saturating_add(bytes), value))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_flush_handler(handler: Option<&Handler>) -> c_int {
    with(handler, Handler::flush)
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_wait_handler(
    handler: Option<&Handler>,
    completion: Option<&mut Completion>,
) -> c_int {
    with(handler, |handler| {
        let completion = completion.ok_or(NULL)?;
        handler.wait().map(|next| *completion = next)
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_poll_handler(
    handler: Option<&Handler>,
    completion: Option<&mut Completion>,
    has_come: Option<&mut c_int>,
) -> c_int {
    with(handler, |handler| {
        let (completion, has_come) = completion.zip(has_come).ok_or(NULL)?;
        *has_come = handler.poll()?.map(|next| *completion = next).is_some().into();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_set_variable(
    handler: Option<&Handler>,
    name: *const c_char,
    offset: usize,
    from: *const u8,
    bytes: usize,
) -> c_int {
    with(handler, |handler| {
        // SAFETY: the caller passes a name and its bytes.
        let (name, from) = unsafe { (text(name)?, items(from, bytes)?) };
        handler.set(&name.to_string_lossy(), offset, from)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_get_variable(
    handler: Option<&Handler>,
    name: *const c_char,
    offset: usize,
    into: *mut u8,
    bytes: usize,
) -> c_int {
    with(handler, |handler| {
        if into.is_null() || bytes > i32::MAX as usize {
            return Err(NULL);
        }
        // SAFETY: the caller passes a name, and room for so many bytes.
        let (name, into) = unsafe { (text(name)?, slice::from_raw_parts_mut(into, bytes)) };
        handler.get(&name.to_string_lossy(), offset, into)
    })
}
