//! The C source of the library that stands in for Open MPI's `libmpi.so.40`.
//!
//! It has only what a program needs in order to load. The functions are the preloaded library's.

use crate::Kind;
use crate::constants::{self, Value};
use crate::header::{self, Function};

const WRITTEN_OUT: &str = include_str!("../open_mpi.c");

/// Each predefined object with its size, which programs copy when they load.
pub fn open_mpi_objects() -> Vec<(&'static str, usize)> {
    let bytes = |kind| match kind {
        Kind::Op => 2048,
        Kind::File => 1536,
        Kind::Errhandler => 1024,
        Kind::Comm | Kind::Datatype | Kind::Session | Kind::Win => 512,
        _ => 256,
    };
    let objects = constants::rows().into_iter().filter_map(|row| match row.open_mpi? {
        Value::Symbol(name) => Some((name, bytes(row.kind))),
        Value::Number(_) => None,
    });
    objects.collect()
}

/// Open MPI 4 has these as extensions, under `MPIX_`.
pub fn is_persistent_collective(function: &Function) -> bool {
    let has = |name| function.parameters.iter().any(|parameter| parameter.name == name);
    function.name.ends_with("_init") && has("comm") && has("info") && !has("tag")
}

pub fn open_mpi_source() -> String {
    let objects =
        open_mpi_objects().into_iter().map(|(name, bytes)| format!("OBJECT({name}, {bytes})\n"));
    let collectives = header::functions().into_iter().filter(is_persistent_collective);
    let collectives =
        collectives.map(|function| format!("EXTENSION({})\n", &function.name["MPI_".len()..]));
    WRITTEN_OUT.to_owned() + &objects.chain(collectives).collect::<String>()
}
