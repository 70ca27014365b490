//! Operations that the program defines, and applying one locally.

use super::argument::Arg;
use super::constants::{OP_NULL, USER_OP_BASE};
use super::pointer::{Choice, Pointer};
use crate::error::Class;
use crate::op::{AnyOp, UserFunction};
use std::ffi::c_int;

functions! {
    local fn MPI_Op_create(mpi, user_fn: Option<UserFunction>, commute: c_int, op: Pointer<c_int>) {
        let function = user_fn.value.ok_or_else(|| Class::Arg.error("user_fn is a null pointer"))?;
        let place = mpi.user_ops.iter().position(Option::is_none).unwrap_or(mpi.user_ops.len());
        op.set(USER_OP_BASE + place as c_int)?;
        mpi.user_ops.resize(mpi.user_ops.len().max(place + 1), None);
        mpi.user_ops[place] = Some(AnyOp::User { function, commutes: commute.value != 0 });
        Ok(())
    }

    local fn MPI_Op_free(mpi, op: Pointer<c_int>) {
        let handle = Arg { name: op.name, value: op.get()? };
        if let AnyOp::Predefined(_) = mpi.any_op(handle)? {
            return Err(handle.refuse_handle(Class::Op, "is predefined, and cannot be freed"));
        }
        mpi.user_ops[(handle.value - USER_OP_BASE) as usize] = None;
        op.set(OP_NULL)
    }

    local fn MPI_Op_commutative(mpi, op: c_int, commute: Pointer<c_int>) {
        commute.set(mpi.any_op(op)?.commutes().into())
    }

    local fn MPI_Reduce_local(
        mpi, inbuf: Choice, inoutbuf: Choice, count: c_int, datatype: c_int, op: c_int,
    ) {
        let op = mpi.op(op, datatype.datatype()?)?;
        op.combine(inbuf.elements(count, datatype)?, inoutbuf.elements(count, datatype)?);
        Ok(())
    }
}
