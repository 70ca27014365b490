//! The C boundary: each function decodes its handles, checks its arguments and calls safe Rust.

/// Exports functions under their `MPI_` and `PMPI_` names, and lists them in `CALLS`.
///
/// The word before `fn` names the function of [`entry`] through which the call goes, and the first
/// parameter is what that function hands the body. In the body each other parameter is an
/// [`Arg`](argument::Arg), which knows its name for error messages. `[_c]` after the name exports
/// the form with large counts too. A body that must know which [`Form`](parameter::Form) was called
/// names it after the first parameter, as in `mpi in form`.
macro_rules! functions {
    ($($entry:ident fn $name:tt $([$large:ident])? ($($parameters:tt)*) $body:block)*) => {
        pub const CALLS: &[$crate::c::listing::Call] = &[$($crate::c::listing::Call {
            name: name!($name),
            is_offloaded: function!(@is_offloaded $entry),
            has_large_form: function!(@has_large_form $($large)?),
            replayer: function! { $entry $name [$($large)?] ($($parameters)*) $body },
        }),*];
    };
}

macro_rules! function {
    ($entry:ident $name:tt $large:tt ($mpi:pat_param $(in $form:ident)? $(, $arg:ident: $type:ty)* $(,)?) $body:block) => {{
        #[allow(clippy::too_many_arguments, reason = "the standard sets the signatures")]
        fn shared(call: &'static str, _form: $crate::c::parameter::Form, $($arg: $type),*) -> std::ffi::c_int {
            $(let $form = _form;)?
            $(let $arg = $crate::c::argument::Arg { name: stringify!($arg), value: $arg };)*
            $crate::c::entry::$entry(call, if_recorded! {
                $entry,
                &mut |library| library.journaled([$(&$arg),*], &mut |$mpi| $body),
                &mut |$mpi| $body
            })
        }
        function! { @form Usual (name!($name)) ($($arg: $type),*) }
        function! { @large $large $name ($($arg: $type),*) }
        if_recorded! {
            $entry,
            Some(|recorded| {
                let form = recorded.form;
                let call = [name!($name), concat!(name!($name), "_c")][form as usize];
                Some(shared(call, form, $(recorded.next::<$type>()?),*))
            }),
            None
        }
    }};
    (@is_offloaded offloaded) => { true };
    (@is_offloaded $entry:ident) => { false };
    (@has_large_form _c) => { true };
    (@has_large_form) => { false };
    (@large [] $($rest:tt)*) => {};
    (@large [_c] $name:tt $parameters:tt) => {
        function! { @form Large (concat!(name!($name), "_c")) $parameters }
    };
    (@form $form:ident $name:tt ($($arg:ident: $type:ty),*)) => {
        export! {
            $form fn $name($($arg: $type),*) -> std::ffi::c_int {
                shared(name!($name), $crate::c::parameter::Form::$form, $($arg),*)
            }
        }
    };
}

/// Chooses by whether the calls through this function of [`entry`] can change the library.
macro_rules! if_recorded {
    (anytime, $yes:expr, $no:expr) => {
        $no
    };
    (query, $yes:expr, $no:expr) => {
        $no
    };
    (tool, $yes:expr, $no:expr) => {
        $no
    };
    ($entry:ident, $yes:expr, $no:expr) => {
        $yes
    };
}

/// A function's name, from an identifier or from an expression in brackets.
macro_rules! name {
    ($name:ident) => {
        stringify!($name)
    };
    (($name:expr)) => {
        $name
    };
}

/// Exports one function under each of its names, of which none calls another.
macro_rules! export {
    (fn $($rest:tt)*) => { export! { Usual fn $($rest)* } };
    ($form:ident fn $name:tt($($arg:ident: $type:ty),*) -> $result:ty $body:block) => {
        const _: () = {
            use $crate::c::export::{Caller, Exported};
            static FUNCTION: Exported = Exported::new(name!($name), |_arguments| {
                $(let $arg: $type = _arguments.take($crate::c::parameter::Form::$form);)*
                let result: $result = $body;
                result as isize
            });
            #[unsafe(export_name = name!($name))]
            extern "C-unwind" fn plain($($arg: usize),*) -> isize {
                FUNCTION.call(Caller::Plain, &[$($arg),*])
            }
            #[unsafe(export_name = concat!("P", name!($name)))]
            extern "C-unwind" fn profiled($($arg: usize),*) -> isize {
                FUNCTION.call(Caller::Profiled, &[$($arg),*])
            }
            #[unsafe(export_name = concat!("matchwire_fortran_", name!($name)))]
            extern "C-unwind" fn fortran($($arg: usize),*) -> isize {
                FUNCTION.call(Caller::OpenMpiFortran, &[$($arg),*])
            }
        };
    };
}

// What the chapters share.
mod argument;
mod blocks;
mod constants;
mod entry;
mod export;
mod listing;
mod parameter;
mod pointer;
mod record;
mod replay;
mod requests;
mod symbols;

// The chapters.
mod abi;
mod buffers;
mod caching;
mod collectives;
mod communicators;
mod completion;
mod constructors;
mod datatypes;
mod environment;
mod errors;
mod file_access;
mod files;
mod generalized;
mod groups;
mod hardware;
mod info;
mod one_sided;
mod open_mpi_cxx;
mod operations;
mod packet_handlers;
mod partitioned;
mod probe;
mod receives;
mod sends;
mod sessions;
mod status;
mod tools;
mod topologies;
mod unsupported;
mod values;
mod windows;

pub use entry::leave_at_exit;
pub use listing::coverage;
pub use replay::replay;
