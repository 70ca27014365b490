//! Caching: the attributes, names and hints of communicators, datatypes and windows.

use super::argument::Arg;
use super::constants::*;
use super::entry;
use super::errors::last_used_code;
use super::info::info_handle;
use super::pointer::Pointer;
use crate::attribute::{
    CopyFunction, CopyProxy, DeleteFunction, DeleteProxy, Form, Keyval, POINTER,
};
use crate::error::{Class, Result};
use crate::face::{self, Kind};
use crate::library::Library;
use crate::object::{Family, Object};
use matchwire_spec::MAX_TAG;
use std::ffi::c_int;
use std::rc::Rc;

/// Each family's functions, under the names that follow it, and then all others.
macro_rules! with_families {
    ($(
        $family:ident, $object:ident: $create:ident $free:ident $set:ident $get:ident $delete:ident;
    )* + $($named:ident, $name_of:ident: $set_name:ident $get_name:ident;)* + $($rest:tt)*) => {
        functions! {
            $(
                local fn $create(
                    mpi, copy_fn: Option<CopyFunction>, delete_fn: Option<DeleteFunction>,
                    keyval: Pointer<c_int>, extra_state: usize,
                ) {
                    keyval.set(mpi.keyvals.insert(|handle| Keyval {
                        handle,
                        family: Family::$family,
                        copy: copy_fn.value,
                        delete: delete_fn.value,
                        extra_state: extra_state.value,
                        proxies: None.into(),
                        face: face::current(),
                    }))
                }

                local fn $free(mpi, keyval: Pointer<c_int>) {
                    let key = key(mpi, Family::$family, keyval.pointee()?)?;
                    mpi.keyvals.release(key.handle);
                    keyval.set(KEYVAL_INVALID)
                }

                local fn $set(mpi, $object: c_int, keyval: c_int, attribute_val: usize) {
                    set(mpi, Family::$family, [$object, keyval], attribute_val.value, POINTER)
                }

                local fn $get(
                    mpi, $object: c_int, keyval: c_int, attribute_val: Pointer<usize>,
                    flag: Pointer<c_int>,
                ) {
                    get(mpi, Family::$family, [$object, keyval], attribute_val, flag, POINTER)
                }

                local fn $delete(mpi, $object: c_int, keyval: c_int) {
                    let object = mpi.object(Family::$family, $object)?;
                    mpi.delete_attribute(&object, &*key(mpi, Family::$family, keyval)?)
                }
            )*
            $(
                local fn $set_name(mpi, $name_of: c_int, name: Pointer<u8>) {
                    let object = mpi.object(Family::$named, $name_of)?;
                    object.name.replace(name.text()?.trim_ascii_end().into());
                    Ok(())
                }

                local fn $get_name(mpi, $name_of: c_int, name: Pointer<u8>, resultlen: Pointer<c_int>) {
                    let room = face::current().limit("MPI_MAX_OBJECT_NAME");
                    resultlen.set(name.set_text(name_of(mpi, Family::$named, $name_of)?, room)?)
                }
            )*
            $($rest)*
        }
    };
}

with_families! {
    Comm, comm: MPI_Comm_create_keyval MPI_Comm_free_keyval
        MPI_Comm_set_attr MPI_Comm_get_attr MPI_Comm_delete_attr;
    Comm, comm: MPI_Keyval_create MPI_Keyval_free MPI_Attr_put MPI_Attr_get MPI_Attr_delete;
    Type, datatype: MPI_Type_create_keyval MPI_Type_free_keyval
        MPI_Type_set_attr MPI_Type_get_attr MPI_Type_delete_attr;
    Win, win: MPI_Win_create_keyval MPI_Win_free_keyval
        MPI_Win_set_attr MPI_Win_get_attr MPI_Win_delete_attr;
    +
    Comm, comm: MPI_Comm_set_name MPI_Comm_get_name;
    Type, datatype: MPI_Type_set_name MPI_Type_get_name;
    Win, win: MPI_Win_set_name MPI_Win_get_name;
    +

    local fn MPI_Comm_set_info(mpi, comm: c_int, info: c_int) {
        mpi.comm(comm)?.object.take_hints(&info.hints()?);
        Ok(())
    }

    local fn MPI_Comm_get_info(mpi, comm: c_int, info_used: Pointer<c_int>) {
        info_used.set(info_handle(mpi.comm(comm)?.object.hints_in_force()))
    }

    local fn MPI_Win_set_info(mpi, win: c_int, info: c_int) {
        mpi.window(win)?.object.take_hints(&info.hints()?);
        Ok(())
    }

    local fn MPI_Win_get_info(mpi, win: c_int, info_used: Pointer<c_int>) {
        info_used.set(info_handle(mpi.window(win)?.object.hints_in_force()))
    }
}

impl Library {
    pub fn object(&mut self, family: Family, handle: Arg<c_int>) -> Result<Rc<Object>> {
        Ok(match family {
            Family::Comm => self.comm(handle)?.object.clone(),
            Family::Session => self.session(handle)?,
            Family::Type => self.datatype(handle)?.object.clone(),
            Family::Win => self.window(handle)?.object.clone(),
            Family::File => self.file_or_null(handle)?,
        })
    }
}

/// Since MPI 4.1 the null handles have names too.
fn name_of(mpi: &mut Library, family: Family, handle: Arg<c_int>) -> Result<Vec<u8>> {
    Ok(match (family, handle.value) {
        (Family::Comm, COMM_NULL) => "MPI_COMM_NULL".into(),
        (Family::Type, DATATYPE_NULL) => "MPI_DATATYPE_NULL".into(),
        (Family::Win, WIN_NULL) => "MPI_WIN_NULL".into(),
        _ => mpi.object(family, handle)?.name.borrow().clone(),
    })
}

fn key(mpi: &Library, family: Family, keyval: Arg<c_int>) -> Result<Rc<Keyval>> {
    let key = mpi.keyvals.get(keyval.value).filter(|key| key.family == family);
    keyval.found(key, Class::Keyval, "a key that the program has made for such an object")
}

fn set(
    mpi: &mut Library,
    family: Family,
    [object, keyval]: [Arg<c_int>; 2],
    value: usize,
    form: Form,
) -> Result {
    let object = mpi.object(family, object)?;
    mpi.set_attribute(&object, key(mpi, family, keyval)?, value, form)
}

fn get(
    mpi: &mut Library,
    family: Family,
    [handle, keyval]: [Arg<c_int>; 2],
    attribute_val: Arg<Pointer<usize>>,
    flag: Arg<Pointer<c_int>>,
    form: Form,
) -> Result {
    let object = mpi.object(family, handle)?;
    let value = match predefined(mpi, &object, keyval.value, form) {
        Some(value) => value,
        None => object.attribute_value(&*key(mpi, family, keyval)?, form),
    };
    flag.set(value.is_some().into())?;
    value.map_or(Ok(()), |value| attribute_val.set(value))
}

/// `None` for any other key. C is given the address of a number, and Fortran the number.
fn predefined(mpi: &Library, object: &Object, keyval: c_int, form: Form) -> Option<Option<usize>> {
    fn given<T: Copy + TryInto<i64>>(number: &T, form: Form) -> Option<usize> {
        let address = std::ptr::from_ref(number).expose_provenance();
        Some(if form == POINTER { address } else { (*number).try_into().ok()? as usize })
    }
    const UNIFIED: c_int = 2;
    static FLAVORS: [c_int; 5] = [0, 1, 2, 3, 4];
    let window = mpi.windows.get(object.handle);
    let constant = |kind, ours| given(face::current().constant(kind, ours), form);
    // Fortran's keys are one above C's, which are odd.
    Some(match (object.family, keyval.wrapping_sub(1) | 1, window.as_deref()) {
        (Family::Comm, 0x6440_0001, _) => given(&(MAX_TAG as c_int), form), // MPI_TAG_UB
        (Family::Comm, 0x6440_0003, _) => constant(Kind::Rank, &PROC_NULL), // MPI_HOST
        (Family::Comm, 0x6440_0005, _) => constant(Kind::Rank, &ANY_SOURCE), // MPI_IO
        (Family::Comm, 0x6440_0007, _) => given(&1, form),                  // MPI_WTIME_IS_GLOBAL
        (Family::Comm, 0x6440_0009, _) => None,                             // MPI_UNIVERSE_SIZE
        (Family::Comm, 0x6440_000b, _) => Some(last_used_code(form == POINTER)),
        (Family::Comm, 0x6440_000d, _) => given(&mpi.application, form), // MPI_APPNUM
        (_, 0x6600_0001, Some(window)) => Some(window.own_region().base),
        (_, 0x6600_0003, Some(window)) => given(&window.own_region().bytes, form),
        (_, 0x6600_0005, Some(window)) => given(&window.own_region().unit, form),
        (_, 0x6600_0007, Some(window)) => constant(Kind::Flavor, &FLAVORS[window.flavor as usize]),
        (_, 0x6600_0009, Some(_)) => constant(Kind::MemoryModel, &UNIFIED), // MPI_WIN_MODEL
        _ => return None,
    })
}

/// How the Fortran libraries set and get attributes, which are integers there.
macro_rules! for_fortran {
    ($($family:ident: $set:ident $get:ident;)*) => {$(
        export! {
            fn $set(object: c_int, keyval: c_int, value: usize, form: Form) -> c_int {
                let handles = [Arg { name: "handle", value: object }, Arg { name: "keyval", value: keyval }];
                let call = concat!("MPI_", stringify!($family), "_set_attr");
                entry::local(call, &mut |mpi| set(mpi, Family::$family, handles, value, form))
            }
        }

        export! {
            fn $get(object: c_int, keyval: c_int, value: Pointer<usize>, flag: Pointer<c_int>, form: Form) -> c_int {
                let handles = [Arg { name: "handle", value: object }, Arg { name: "keyval", value: keyval }];
                let (value, flag) = (Arg { name: "attribute_val", value }, Arg { name: "flag", value: flag });
                let call = concat!("MPI_", stringify!($family), "_get_attr");
                entry::local(call, &mut |mpi| get(mpi, Family::$family, handles, value, flag, form))
            }
        }
    )*};
}

for_fortran! {
    Comm: MPII_Comm_set_attr MPII_Comm_get_attr;
    Type: MPII_Type_set_attr MPII_Type_get_attr;
    Win: MPII_Win_set_attr MPII_Win_get_attr;
}

#[unsafe(no_mangle)]
extern "C" fn MPII_Keyval_set_proxy(keyval: c_int, copy: CopyProxy, delete: DeleteProxy) {
    entry::local("MPI_Comm_create_keyval", &mut |mpi| {
        mpi.keyvals.get(keyval).inspect(|key| key.proxies.set(Some((copy, delete))));
        Ok(())
    });
}
