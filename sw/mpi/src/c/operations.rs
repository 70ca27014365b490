//! Operations that the program defines, and applying one locally.

use super::argument::Arg;
use super::constants::{NO_OP, OP_NULL, REPLACE};
use super::entry;
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use crate::callback::{Destructor, ExtraState};
use crate::error::Class;
use crate::op::{AnyOp, Convention, CxxProxy, ExtendedFunction, UserFunction, UserOp};
use std::ffi::c_int;

functions! {
    local fn MPI_Op_create[_c](mpi, user_fn: Option<UserFunction>, commute: c_int, op: Pointer<c_int>) {
        let function = Convention::Plain(user_fn.function()?, None.into());
        op.set(mpi.user_ops.insert(|_| UserOp::new(function, commute.is_true())))
    }

    local fn MPIX_Op_create_x(
        mpi, user_fn: Option<ExtendedFunction>, destructor_fn: Option<Destructor>, commute: c_int,
        extra_state: usize, op: Pointer<c_int>,
    ) {
        let state = ExtraState { pointer: extra_state.value, destructor: destructor_fn.value };
        let function = Convention::Extended(user_fn.function()?, state);
        op.set(mpi.user_ops.insert(|_| UserOp::new(function, commute.is_true())))
    }

    local fn MPI_Op_free(mpi, op: Pointer<c_int>) {
        let handle = op.pointee()?;
        if let AnyOp::Predefined(_) = mpi.any_op(handle)? {
            return Err(handle.refuse_handle(Class::Op, "is predefined, and cannot be freed"));
        }
        mpi.user_ops.release(handle.value);
        op.set(OP_NULL)
    }

    local fn MPI_Op_commutative(mpi, op: c_int, commute: Pointer<c_int>) {
        commute.set((!matches!(op.value, REPLACE | NO_OP) && mpi.any_op(op)?.commutes()).into())
    }

    local fn MPI_Reduce_local[_c](
        mpi, inbuf: Choice, inoutbuf: Choice, count: Count, datatype: c_int, op: c_int,
    ) {
        let left = mpi.elements(inbuf, count, datatype)?;
        let right = mpi.elements(inoutbuf, count, datatype)?;
        if left.bytes() > 0 && left.address() == right.address() {
            return Err(Class::Buffer.error("inbuf and inoutbuf are the same memory"));
        }
        mpi.reduce_locally(&mpi.reducer(op, datatype)?, &left, &right);
        Ok(())
    }
}

/// For MPICH 4's C++ library.
#[unsafe(no_mangle)]
extern "C" fn MPII_Op_set_cxx(value: c_int, proxy: Option<CxxProxy>) {
    entry::local("MPI_Op_create", &mut |mpi| {
        if let AnyOp::User(op) = mpi.any_op(Arg { name: "op", value })?
            && let Convention::Plain(_, way) = &op.function
        {
            way.set(proxy);
        }
        Ok(())
    });
}
