//! One-sided communication: the accesses.

use super::argument::Arg;
use super::constants::{NO_OP, REPLACE};
use super::parameter::Count;
use super::pointer::{Choice, Pointer};
use crate::datatype::Datatype;
use crate::datatype::Kind;
use crate::elements::Elements;
use crate::error::{Class, Result};
use crate::library::Library;
use crate::op::AnyOp;
use crate::request::{Envelope, Status};
use crate::window::{Change, Target, Window};
use matchwire_driver::Cookie;
use std::ffi::c_int;

/// Each access without and with a request, and then all other functions. The body starts it on
/// the window, which is the last argument.
macro_rules! with_accesses {
    ($(
        fn $plain:ident, $requested:ident($mpi:ident, $window:ident $(, $arg:ident: $type:ty)* $(,)?)
        $body:block
    )* + $($rest:tt)*) => {
        $(
            #[allow(non_snake_case, clippy::too_many_arguments, reason = "as in the standard")]
            fn $plain($mpi: &mut Library, $window: &Window, $($arg: Arg<$type>),*) -> Result<Cookie> $body
        )*
        functions! {
            $(
                offloaded fn $plain[_c](mpi, $($arg: $type,)* win: c_int) {
                    let window = mpi.window(win)?;
                    $plain(mpi, &window, $($arg),*).map(|request| mpi.abandon(request))
                }

                offloaded fn $requested[_c](mpi, $($arg: $type,)* win: c_int, request: Pointer<c_int>) {
                    let window = mpi.window(win)?;
                    mpi.hand_out(request, |mpi| $plain(mpi, &window, $($arg),*))
                }
            )*
            $($rest)*
        }
    };
}

with_accesses! {
    fn MPI_Put, MPI_Rput(
        mpi, window, origin_addr: Choice, origin_count: Count, origin_datatype: c_int,
        target_rank: c_int, target_disp: isize, target_count: Count, target_datatype: c_int,
    ) {
        let origin = mpi.elements(origin_addr, origin_count, origin_datatype)?;
        let place = (target_rank, target_disp, target_count, target_datatype);
        let Some(mut target) = target(mpi, window, place)? else { return Ok(nothing(mpi, window)) };
        fits(origin.bytes(), "origin", target.bytes(), "target")?;
        target.cut_to(origin.bytes());
        Ok(mpi.put(window, &origin, &target))
    }

    fn MPI_Get, MPI_Rget(
        mpi, window, origin_addr: Choice, origin_count: Count, origin_datatype: c_int,
        target_rank: c_int, target_disp: isize, target_count: Count, target_datatype: c_int,
    ) {
        let origin = mpi.elements(origin_addr, origin_count, origin_datatype)?;
        let place = (target_rank, target_disp, target_count, target_datatype);
        let Some(target) = target(mpi, window, place)? else { return Ok(nothing(mpi, window)) };
        fits(target.bytes(), "target", origin.bytes(), "origin")?;
        Ok(mpi.get(window, &origin, &target))
    }

    fn MPI_Accumulate, MPI_Raccumulate(
        mpi, window, origin_addr: Choice, origin_count: Count, origin_datatype: c_int,
        target_rank: c_int, target_disp: isize, target_count: Count, target_datatype: c_int,
        op: c_int,
    ) {
        let place = (target_rank, target_disp, target_count, target_datatype);
        accumulate(mpi, window, (origin_addr, origin_count, origin_datatype), None, place, op)
    }

    fn MPI_Get_accumulate, MPI_Rget_accumulate(
        mpi, window, origin_addr: Choice, origin_count: Count, origin_datatype: c_int,
        result_addr: Choice, result_count: Count, result_datatype: c_int, target_rank: c_int,
        target_disp: isize, target_count: Count, target_datatype: c_int, op: c_int,
    ) {
        let result = Some(mpi.elements(result_addr, result_count, result_datatype)?);
        let place = (target_rank, target_disp, target_count, target_datatype);
        accumulate(mpi, window, (origin_addr, origin_count, origin_datatype), result, place, op)
    }
    +

    offloaded fn MPI_Fetch_and_op(
        mpi, origin_addr: Choice, result_addr: Choice, datatype: c_int, target_rank: c_int,
        target_disp: isize, op: c_int, win: c_int,
    ) {
        let (window, one) = (mpi.window(win)?, datatype.with(1));
        let result = Some(mpi.elements(result_addr, one, datatype)?);
        let place = (target_rank, target_disp, one, datatype);
        let request = accumulate(mpi, &window, (origin_addr, one, datatype), result, place, op)?;
        mpi.abandon(request);
        Ok(())
    }

    offloaded fn MPI_Compare_and_swap(
        mpi, origin_addr: Choice, compare_addr: Choice, result_addr: Choice, datatype: c_int,
        target_rank: c_int, target_disp: isize, win: c_int,
    ) {
        let (window, one) = (mpi.window(win)?, datatype.with(1));
        let kind = mpi.datatype(datatype)?.predefined().map(|basic| basic.kind);
        if !matches!(kind, Some(Kind::Integer(_) | Kind::Logical(_) | Kind::Byte | Kind::Opaque(_))) {
            return Err(datatype.refuse_handle(Class::Type, "is not an integer, a logical or a byte"));
        }
        let Some(target) = target(mpi, &window, (target_rank, target_disp, one, datatype))? else {
            return Ok(());
        };
        let [new, expected, result] =
            [origin_addr, compare_addr, result_addr].map(|buf| mpi.elements(buf, one, datatype));
        let (change, result) = (Change::Swap { new: new?.pack(), expected: expected?.pack() }, result?);
        let (old, request) = mpi.accumulate(&window, &target, change, true);
        result.unpack(&old);
        mpi.abandon(request);
        Ok(())
    }
}

/// A target's rank, displacement, count and datatype.
type Place = (Arg<c_int>, Arg<isize>, Arg<Count>, Arg<c_int>);

/// `None` for `MPI_PROC_NULL`.
fn target(
    mpi: &Library,
    window: &Window,
    (rank, disp, count, datatype): Place,
) -> Result<Option<Target>> {
    let count = count.count()?;
    let datatype = mpi.committed(datatype, count)?;
    rank.peer(&window.comm)?
        .map(|rank| window.target(rank, disp.value, count, datatype))
        .transpose()
}

fn nothing(mpi: &mut Library, window: &Window) -> Cookie {
    mpi.complete_at_once(Envelope::of_comm(&window.comm), Status::EMPTY)
}

fn fits(bytes: usize, from: &str, room: usize, into: &str) -> Result {
    if bytes <= room {
        return Ok(());
    }
    Err(Class::Truncate
        .error(format!("{from}_count makes {bytes} bytes, but {into}_count has room for {room}")))
}

fn accumulate(
    mpi: &mut Library,
    window: &Window,
    (buf, count, datatype): (Arg<Choice>, Arg<Count>, Arg<c_int>),
    result: Option<Elements>,
    place: Place,
    op: Arg<c_int>,
) -> Result<Cookie> {
    let Some(mut target) = target(mpi, window, place)? else { return Ok(nothing(mpi, window)) };
    if target.datatype.basic.is_none() && target.bytes() > 0 {
        return Err(place.3.refuse_handle(Class::Type, "mixes predefined types"));
    }
    let change = if op.value == NO_OP {
        if result.is_none() {
            return Err(op.refuse_handle(Class::Op, "is only for calls that fetch"));
        }
        Change::Nothing
    } else {
        let origin = mpi.elements(buf, count, datatype)?;
        fits(origin.bytes(), "origin", target.bytes(), "target")?;
        let operands = origin.pack();
        let elements = |of: &Datatype| of.basic.map(|basic| (basic.kind, basic.size()));
        if !operands.is_empty() && elements(&*mpi.datatype(datatype)?) != elements(&target.datatype)
        {
            return Err(datatype.refuse_handle(Class::Type, "has other elements than the target's"));
        }
        target.cut_to(operands.len());
        match (op.value != REPLACE)
            .then(
                || if target.bytes() == 0 { mpi.any_op(op) } else { mpi.op(op, &target.datatype) },
            )
            .transpose()?
        {
            None => Change::Replace(operands),
            Some(AnyOp::Predefined(op)) => Change::Combine(op, operands),
            Some(AnyOp::User(_)) => return Err(op.refuse_handle(Class::Op, "is not predefined")),
        }
    };
    fits(target.bytes(), "target", result.as_ref().map_or(usize::MAX, Elements::bytes), "result")?;
    let (old, request) = mpi.accumulate(window, &target, change, result.is_some());
    result.inspect(|result| result.unpack(&old));
    Ok(request)
}
