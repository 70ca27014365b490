//! The C boundary: each function decodes its handles, checks its arguments and calls safe Rust.

/// Exports functions under their `MPI_` and `PMPI_` names.
///
/// The word before `fn` names the function of [`entry`] through which the call goes, and the first
/// parameter is what that function hands the body. In the body each other parameter is an
/// [`Arg`](argument::Arg), which knows its name for error messages.
macro_rules! functions {
    ($(
        $entry:ident fn $name:ident($mpi:pat_param $(, $arg:ident: $type:ty)* $(,)?) $body:block
    )*) => {$(
        const _: () = {
            #[allow(clippy::too_many_arguments, reason = "the standard sets the signatures")]
            fn shared($($arg: $type),*) -> std::ffi::c_int {
                $(let $arg = $crate::c::argument::Arg { name: stringify!($arg), value: $arg };)*
                $crate::c::entry::$entry(stringify!($name), |$mpi| $body)
            }
            export! { fn $name($($arg: $type),*) -> std::ffi::c_int { shared($($arg),*) } }
        };
    )*};
}

/// Exports one function under both names, neither of which calls the other: a profiler that takes
/// over one must not see the calls to the other.
macro_rules! export {
    (fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block) => {
        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            extern "C" fn plain($($arg: $type),*) -> $result $body
            #[unsafe(export_name = concat!("P", stringify!($name)))]
            extern "C" fn profiled($($arg: $type),*) -> $result $body
        };
    };
}

mod argument;
mod collectives;
mod communicators;
mod completion;
mod constants;
mod datatypes;
mod entry;
mod environment;
mod operations;
mod point_to_point;
mod pointer;
mod probe;
mod status;
mod symbols;
mod unsupported;
