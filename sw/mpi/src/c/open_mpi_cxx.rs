//! What Open MPI's library of the `MPI::` classes does by looking into its objects. Being preloaded,
//! these functions replace its own.

use super::argument::Arg;
use super::constants::ERRHANDLER_NULL;
use super::{entry, errors};
use crate::face::{self, Kind};
use crate::handler::{HandlerCall, HandlerFunction, HandlerProxy, THROWER};
use crate::object::Family;
use crate::op::AnyOp;
use std::ffi::{c_char, c_int};

const LIBRARY: &str = "libmpi_cxx.so.40";

type Handle = usize;

unsafe extern "C-unwind" {
    fn PMPI_Comm_test_inter(comm: Handle, flag: &mut c_int) -> c_int;
    fn PMPI_Topo_test(comm: Handle, status: &mut c_int) -> c_int;
}

#[unsafe(no_mangle)]
extern "C" fn ompi_cxx_errhandler_set_callbacks(_handler: Handle, throw: HandlerFunction) {
    THROWER.get_or_init(|| throw);
}

#[unsafe(no_mangle)]
extern "C-unwind" fn ompi_op_set_cxx_callback(op: Handle, function: usize) {
    let value = face::of_c().inward(Kind::Op, op as i64) as c_int;
    entry::local("MPI_Op_create", &mut |mpi| {
        if let AnyOp::User(op) = mpi.any_op(Arg { name: "op", value })? {
            op.behind_cxx.set(function);
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C-unwind" fn ompi_cxx_comm_get_type(comm: Handle) -> c_int {
    let [intra, inter, cartesian, graph] = [1, 2, 3, 4];
    let (mut is_inter, mut topology) = (0, 0);
    // SAFETY: both take a handle, and a place for their answer.
    unsafe { (PMPI_Comm_test_inter(comm, &mut is_inter), PMPI_Topo_test(comm, &mut topology)) };
    // Open MPI's `MPI_CART` is 1, and its `MPI_GRAPH` 2.
    match (is_inter, topology) {
        (0, 1) => cartesian,
        (0, 2) => graph,
        (0, _) => intra,
        _ => inter,
    }
}

/// A data representation's three functions and its state, which stay as long as the process.
#[unsafe(no_mangle)]
extern "C" fn ompi_cxx_new_intercept_state(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
) -> *mut [usize; 4] {
    Box::into_raw(Box::new([a, b, c, d]))
}

/// Each takes the arguments of a function of the standard, and then some that need not go on.
macro_rules! passed_on {
    ($($name:ident = $function:ident($($word:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C-unwind" fn $name($($word: usize),*) -> c_int {
            unsafe extern "C-unwind" {
                fn $function($($word: usize),*) -> c_int;
            }
            // SAFETY: those are its arguments.
            unsafe { $function($($word),*) }
        }
    )*};
}

passed_on! {
    ompi_cxx_attr_create_keyval_comm = PMPI_Comm_create_keyval(copy, delete, keyval, state);
    ompi_cxx_attr_create_keyval_type = PMPI_Type_create_keyval(copy, delete, keyval, state);
    ompi_cxx_attr_create_keyval_win = PMPI_Win_create_keyval(copy, delete, keyval, state);
    ompi_cxx_errhandler_invoke_comm = PMPI_Comm_call_errhandler(comm, code);
    ompi_cxx_errhandler_invoke_file = PMPI_File_call_errhandler(file, code);
}

macro_rules! handlers {
    ($($family:ident: $name:ident $invoke:literal;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C-unwind" fn $name(function: HandlerFunction) -> Handle {
            extern "C-unwind" fn proxy(_: c_int, object: *mut Handle, code: *mut c_int, function: HandlerFunction) {
                invoke($invoke, object, code, function);
            }
            create_handler(Family::$family, function, proxy)
        }
    )*};
}

handlers! {
    Comm: ompi_cxx_errhandler_create_comm "ompi_mpi_cxx_comm_errhandler_invoke";
    File: ompi_cxx_errhandler_create_file "ompi_mpi_cxx_file_errhandler_invoke";
    Win: ompi_cxx_errhandler_create_win "ompi_mpi_cxx_win_errhandler_invoke";
}

fn create_handler(family: Family, function: HandlerFunction, proxy: HandlerProxy) -> Handle {
    let mut handle = ERRHANDLER_NULL;
    face::of_c().during(|| {
        entry::local("Create_errhandler", &mut |mpi| {
            handle = errors::create(mpi, family, HandlerCall::Plain(function, Some(proxy).into()));
            Ok(())
        })
    });
    face::of_c().argument(Kind::Errhandler, handle)
}

/// Has the C++ library call the program's function, with an object of its class.
fn invoke(name: &str, object: *mut Handle, code: *mut c_int, function: HandlerFunction) {
    type Invoke = extern "C-unwind" fn(*mut Handle, *mut c_int, *const c_char, HandlerFunction);
    let address =
        matchwire_runtime::installed().and_then(|platform| platform.symbol(LIBRARY, name));
    let address = address.expect("the library that has made the handler has this function");
    // SAFETY: that is its signature.
    unsafe { std::mem::transmute::<usize, Invoke>(address)(object, code, c"".as_ptr(), function) }
}
