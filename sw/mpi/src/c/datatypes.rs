//! Datatypes: queries on the predefined ones, and addresses.

use super::pointer::{Choice, Pointer};
use std::ffi::c_int;

functions! {
    anytime fn MPI_Type_size(_, datatype: c_int, size: Pointer<c_int>) {
        size.set(datatype.datatype()?.size() as c_int)
    }

    anytime fn MPI_Type_get_extent(_, datatype: c_int, lb: Pointer<isize>, extent: Pointer<isize>) {
        extent.set(datatype.datatype()?.extent() as isize)?;
        lb.set(0)
    }

    anytime fn MPI_Type_get_name(
        _, datatype: c_int, type_name: Pointer<u8>, resultlen: Pointer<c_int>,
    ) {
        type_name.set_text(datatype.datatype()?.name, resultlen)
    }

    anytime fn MPI_Get_address(_, location: Choice, address: Pointer<usize>) {
        address.set(location.address())
    }
}

export! { fn MPI_Aint_add(base: isize, disp: isize) -> isize { base.wrapping_add(disp) } }
export! { fn MPI_Aint_diff(addr1: isize, addr2: isize) -> isize { addr1.wrapping_sub(addr2) } }
