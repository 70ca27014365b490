//! Info objects. They work before `MPI_Init` and after `MPI_Finalize` too.

use super::argument::Arg;
use super::constants::*;
use super::entry::with_library;
use super::pointer::{Choice, Pointer};
use crate::error::{Class, Result};
use crate::face;
use crate::object::{Hints, set_hint};
use std::ffi::c_int;
use std::os::unix::ffi::OsStringExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

fn most_value_bytes() -> usize {
    face::current().limit("MPI_MAX_INFO_VAL")
}

/// Other ABIs than MPICH's count the null.
fn most_key_bytes() -> usize {
    let face = face::current();
    face.limit("MPI_MAX_INFO_KEY") - usize::from(face.abi != face::Abi::Mpich)
}

fn infos() -> MutexGuard<'static, Vec<Option<Hints>>> {
    static INFOS: Mutex<Vec<Option<Hints>>> = Mutex::new(Vec::new());
    INFOS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn info_handle(hints: Hints) -> c_int {
    let mut infos = infos();
    let place = infos.iter().position(Option::is_none).unwrap_or(infos.len());
    if place == infos.len() {
        infos.push(None);
    }
    infos[place] = Some(hints);
    INFO_BASE + place as c_int
}

pub fn free_info(handle: c_int) {
    infos()[(handle - INFO_BASE) as usize] = None;
}

/// What is the same before `MPI_Init` and after.
fn command_line() -> Hints {
    let mut words = std::env::args_os().map(OsStringExt::into_vec);
    let mut hints = vec![("command".into(), words.next().unwrap_or_default())];
    hints.push(("argv".into(), words.collect::<Vec<_>>().join(&b' ')));
    hints.retain(|(_, value)| (1..=most_value_bytes()).contains(&value.len()));
    hints
}

/// `MPI_INFO_ENV`.
fn environment() -> Hints {
    let size =
        with_library(|mpi| ("maxprocs".into(), mpi.job.placement.rank_count().to_string().into()));
    command_line().into_iter().chain(size).collect()
}

impl Arg<c_int> {
    /// For a call that takes hints, of which `MPI_INFO_NULL` has none.
    pub fn hints(self) -> Result<Hints> {
        match self.value {
            INFO_NULL | INFO_ENV => Ok(Hints::new()),
            _ => self.read(Hints::clone),
        }
    }

    /// For a call that answers in the object, unless that is a predefined one.
    pub fn offer_hint(self, key: &str, value: &str) {
        _ = self.change(|hints| {
            set_hint(hints.get_or_insert_default(), key.as_bytes(), value.as_bytes())
        });
    }

    fn read<T>(self, read: impl FnOnce(&Hints) -> T) -> Result<T> {
        if self.value == INFO_ENV {
            return Ok(read(&environment()));
        }
        self.change(|info| read(info.get_or_insert_default()))
    }

    fn change<T>(self, change: impl FnOnce(&mut Option<Hints>) -> T) -> Result<T> {
        let mut infos = infos();
        let info = infos.get_mut(self.value.wrapping_sub(INFO_BASE) as usize);
        let info = info.filter(|info| info.is_some());
        Ok(change(self.found(info, Class::Info, "an info object of the program's")?))
    }

    fn value_of(self, key: Arg<Pointer<u8>>, flag: Arg<Pointer<c_int>>) -> Result<Option<Vec<u8>>> {
        let key = key.key()?;
        let value = self.read(|hints| Some(hints.iter().find(|hint| hint.0 == key)?.1.clone()))?;
        flag.set(value.is_some().into())?;
        Ok(value)
    }
}

impl Arg<Pointer<u8>> {
    fn key(self) -> Result<Vec<u8>> {
        let most = most_key_bytes();
        let key = Some(self.text()?).filter(|key| (1..=most).contains(&key.len()));
        key.ok_or_else(|| Class::InfoKey.error(format!("key must have 1 to {most} bytes")))
    }
}

functions! {
    anytime fn MPI_Info_create(_, info: Pointer<c_int>) {
        info.set(info_handle(Hints::new()))
    }

    anytime fn MPI_Info_create_env(_, _argc: c_int, _argv: Choice, info: Pointer<c_int>) {
        info.set(info_handle(command_line()))
    }

    anytime fn MPI_Info_dup(_, info: c_int, newinfo: Pointer<c_int>) {
        newinfo.set(info_handle(info.read(Hints::clone)?))
    }

    anytime fn MPI_Info_free(_, info: Pointer<c_int>) {
        info.pointee()?.change(Option::take)?;
        info.set(INFO_NULL)
    }

    anytime fn MPI_Info_set(_, info: c_int, key: Pointer<u8>, value: Pointer<u8>) {
        let (key, value) = (key.key()?, value.text()?);
        let most = most_value_bytes();
        if value.len() > most {
            return Err(Class::InfoValue.error(format!("value has over {most} bytes")));
        }
        info.change(|hints| set_hint(hints.get_or_insert_default(), &key, &value))
    }

    anytime fn MPI_Info_delete(_, info: c_int, key: Pointer<u8>) {
        let key = key.key()?;
        let take = |hints: &mut Hints| hints.extract_if(.., |hint| hint.0 == key).count();
        match info.change(|hints| hints.as_mut().map(take))? {
            Some(1..) => Ok(()),
            _ => Err(Class::InfoNoKey.error(format!("key={} is not set", key.escape_ascii()))),
        }
    }

    anytime fn MPI_Info_get(
        _, info: c_int, key: Pointer<u8>, valuelen: c_int, value: Pointer<u8>, flag: Pointer<c_int>,
    ) {
        let room = valuelen.size()? + 1;
        info.value_of(key, flag)?.map_or(Ok(()), |text| value.set_text(text, room).map(drop))
    }

    anytime fn MPI_Info_get_string(
        _, info: c_int, key: Pointer<u8>, buflen: Pointer<c_int>, value: Pointer<u8>,
        flag: Pointer<c_int>,
    ) {
        info.value_of(key, flag)?.map_or(Ok(()), |text| value.set_sized_text(text, buflen))
    }

    anytime fn MPI_Info_get_valuelen(
        _, info: c_int, key: Pointer<u8>, valuelen: Pointer<c_int>, flag: Pointer<c_int>,
    ) {
        info.value_of(key, flag)?.map_or(Ok(()), |text| valuelen.set(text.len() as c_int))
    }

    anytime fn MPI_Info_get_nkeys(_, info: c_int, nkeys: Pointer<c_int>) {
        nkeys.set(info.read(Hints::len)? as c_int)
    }

    anytime fn MPI_Info_get_nthkey(_, info: c_int, n: c_int, key: Pointer<u8>) {
        let nth = |hints: &Hints| Ok(hints[n.below(hints.len(), Class::Arg)?].0.clone());
        key.set_text(info.read(nth)??, most_key_bytes() + 1).map(drop)
    }
}
