//! Datatypes: asking about them, and packing.

use super::argument::Arg;
use super::constants::DATATYPE_NULL;
use super::parameter::{Count, Form};
use super::pointer::{Choice, Counts, Pointer};
use crate::buffer::Buffer;
use crate::datatype::{Basic, Contents, Kind, PREDEFINED, handle, size_in_handle};
use crate::error::{Class, Result};
use crate::face;
use crate::library::Library;
use std::ffi::c_int;
use std::ops::Range;

const COMBINER_NAMED: c_int = 1;

/// The types of `MPI_TYPECLASS_REAL`, `_INTEGER` and `_COMPLEX`, which are 1, 2 and 3.
const SIZED_TYPES: [&[c_int]; 3] = [
    &[handle::REAL2, handle::REAL4, handle::REAL8, handle::REAL16],
    &[handle::INTEGER1, handle::INTEGER2, handle::INTEGER4, handle::INTEGER8, handle::INTEGER16],
    &[handle::COMPLEX4, handle::COMPLEX8, handle::COMPLEX16, handle::COMPLEX32],
];

functions! {
    local fn MPI_Type_commit(mpi, datatype: Pointer<c_int>) {
        mpi.datatype(datatype.pointee()?)?.committed.set(true);
        Ok(())
    }

    local fn MPI_Type_free(mpi, datatype: Pointer<c_int>) {
        let handle = datatype.pointee()?;
        let freed = mpi.datatype(handle)?;
        match mpi.types.derived.holds(handle.value) {
            _ if freed.is_predefined => return Err(handle.refuse_handle(Class::Type, "is predefined")),
            0 => return Err(handle.refuse_handle(Class::Type, "has been freed")),
            1 => mpi.delete_attributes(&freed.object)?,
            _ => {}
        }
        mpi.types.derived.release(handle.value);
        datatype.set(DATATYPE_NULL)
    }

    // Some programs ask for every element, so a basic type's answer needs no library.
    query fn MPI_Type_size[_c](mpi, datatype: c_int, size: Counts) {
        size.set(match mpi {
            Some(mpi) => mpi.datatype(datatype)?.size,
            None => size_in_handle(datatype.value).ok_or_else(|| Class::Type.error(""))?,
        })
    }

    local fn MPI_Type_size_x(mpi, datatype: c_int, size: Pointer<usize>) {
        size.set(mpi.datatype(datatype)?.size)
    }

    local fn MPI_Type_get_extent[_c](mpi, datatype: c_int, lb: Pointer<isize>, extent: Pointer<isize>) {
        set_bounds(&mpi.datatype(datatype)?.bounds, lb, extent)
    }

    local fn MPI_Type_get_extent_x(mpi, datatype: c_int, lb: Pointer<isize>, extent: Pointer<isize>) {
        set_bounds(&mpi.datatype(datatype)?.bounds, lb, extent)
    }

    local fn MPI_Type_get_true_extent[_c](
        mpi, datatype: c_int, true_lb: Pointer<isize>, true_extent: Pointer<isize>,
    ) {
        set_bounds(&mpi.datatype(datatype)?.true_bounds, true_lb, true_extent)
    }

    local fn MPI_Type_get_true_extent_x(
        mpi, datatype: c_int, true_lb: Pointer<isize>, true_extent: Pointer<isize>,
    ) {
        set_bounds(&mpi.datatype(datatype)?.true_bounds, true_lb, true_extent)
    }

    local fn MPI_Type_extent(mpi, datatype: c_int, extent: Pointer<isize>) {
        extent.set(mpi.datatype(datatype)?.extent())
    }

    local fn MPI_Type_lb(mpi, datatype: c_int, displacement: Pointer<isize>) {
        displacement.set(mpi.datatype(datatype)?.bounds.start)
    }

    local fn MPI_Type_ub(mpi, datatype: c_int, displacement: Pointer<isize>) {
        displacement.set(mpi.datatype(datatype)?.bounds.end)
    }

    anytime fn MPI_Get_address(_, location: Choice, address: Pointer<usize>) {
        address.set(location.address())
    }

    anytime fn MPI_Address(_, location: Choice, address: Pointer<usize>) {
        address.set(location.address())
    }

    local fn MPI_Type_match_size(_, typeclass: c_int, size: c_int, datatype: Pointer<c_int>) {
        let class = typeclass.value.checked_sub(1).and_then(|at| SIZED_TYPES.get(at as usize));
        let class = class.ok_or_else(|| typeclass.refuse(Class::Arg, "is not a class"))?;
        let has_size = |basic: &&Basic| class.contains(&basic.handle) && basic.size() as c_int == size.value;
        let basic = PREDEFINED.iter().find(has_size);
        datatype.set(basic.ok_or_else(|| size.refuse(Class::Arg, "is not a size of that class"))?.handle)
    }

    local fn MPI_Type_get_value_index(mpi, value_type: c_int, index_type: c_int, pair_type: Pointer<c_int>) {
        let kind_of = |handle| Ok(mpi.datatype(handle)?.predefined().map(|basic| basic.kind));
        let kind = match (kind_of(value_type)?, kind_of(index_type)?) {
            (Some(Kind::Integer(value) | Kind::Float(value)), Some(Kind::Integer(index))) => {
                Some(Kind::Pair(value, index))
            }
            _ => None,
        };
        let pair = PREDEFINED.iter().find(|basic| Some(basic.kind) == kind);
        pair_type.set(pair.map_or(DATATYPE_NULL, |basic| basic.handle))
    }

    local fn MPI_Type_get_envelope(
        mpi, datatype: c_int, num_integers: Pointer<c_int>, num_addresses: Pointer<c_int>,
        num_datatypes: Pointer<c_int>, combiner: Pointer<c_int>,
    ) {
        let recipe = recipe(mpi, Form::Usual, datatype)?;
        num_integers.set(recipe.integers.len() as c_int)?;
        num_addresses.set(recipe.addresses.len() as c_int)?;
        num_datatypes.set(recipe.datatypes.len() as c_int)?;
        combiner.set(recipe.combiner)
    }

    local fn MPI_Type_get_envelope_c(
        mpi, datatype: c_int, num_integers: Pointer<usize>, num_addresses: Pointer<usize>,
        num_large_counts: Pointer<usize>, num_datatypes: Pointer<usize>, combiner: Pointer<c_int>,
    ) {
        let recipe = recipe(mpi, Form::Large, datatype)?;
        num_integers.set(recipe.integers.len())?;
        num_addresses.set(recipe.addresses.len())?;
        num_large_counts.set(recipe.large_counts.len())?;
        num_datatypes.set(recipe.datatypes.len())?;
        combiner.set(recipe.combiner)
    }

    local fn MPI_Type_get_contents(
        mpi, datatype: c_int, max_integers: Count, max_addresses: Count, max_datatypes: Count,
        array_of_integers: Pointer<c_int>, array_of_addresses: Pointer<isize>,
        array_of_datatypes: Pointer<c_int>,
    ) {
        let recipe = contents(mpi, Form::Usual, datatype, max_datatypes.size()?, array_of_datatypes)?;
        array_of_integers.set_all(recipe.integers.into_iter().take(max_integers.size()?))?;
        array_of_addresses.set_all(recipe.addresses.into_iter().take(max_addresses.size()?))
    }

    local fn MPI_Type_get_contents_c(
        mpi, datatype: c_int, max_integers: isize, max_addresses: isize, max_large_counts: isize,
        max_datatypes: isize, array_of_integers: Pointer<c_int>, array_of_addresses: Pointer<isize>,
        array_of_large_counts: Pointer<i64>, array_of_datatypes: Pointer<c_int>,
    ) {
        let recipe = contents(mpi, Form::Large, datatype, max_datatypes.size()?, array_of_datatypes)?;
        array_of_integers.set_all(recipe.integers.into_iter().take(max_integers.size()?))?;
        array_of_addresses.set_all(recipe.addresses.into_iter().take(max_addresses.size()?))?;
        array_of_large_counts.set_all(recipe.large_counts.into_iter().take(max_large_counts.size()?))
    }

    local fn MPI_Pack_size[_c](mpi, incount: Count, datatype: c_int, comm: c_int, size: Counts) {
        mpi.comm(comm)?;
        size.set(incount.count()?.checked_mul(mpi.datatype(datatype)?.size))
    }

    local fn MPI_Pack[_c](
        mpi, inbuf: Choice, incount: Count, datatype: c_int, outbuf: Choice, outsize: Count,
        position: Counts, comm: c_int,
    ) {
        mpi.comm(comm)?;
        let elements = mpi.elements(inbuf, incount, datatype)?;
        advance(outbuf, outsize.size()?, position, elements.bytes())?.fill(&elements.pack());
        Ok(())
    }

    local fn MPI_Unpack[_c](
        mpi, inbuf: Choice, insize: Count, position: Counts, outbuf: Choice, outcount: Count,
        datatype: c_int, comm: c_int,
    ) {
        mpi.comm(comm)?;
        let elements = mpi.elements(outbuf, outcount, datatype)?;
        elements.unpack(advance(inbuf, insize.size()?, position, elements.bytes())?.memory());
        Ok(())
    }

    local fn MPI_Pack_external_size[_c](
        mpi, datarep: Pointer<u8>, incount: Count, datatype: c_int, size: Pointer<usize>,
    ) {
        require_external32(datarep)?;
        size.set(incount.count()?.saturating_mul(mpi.datatype(datatype)?.external_size()))
    }

    local fn MPI_Pack_external[_c](
        mpi, datarep: Pointer<u8>, inbuf: Choice, incount: Count, datatype: c_int, outbuf: Choice,
        outsize: isize, position: Pointer<i64>,
    ) {
        require_external32(datarep)?;
        let elements = mpi.elements(inbuf, incount, datatype)?;
        let external = elements.datatype().export(elements.count(), &elements.pack());
        advance(outbuf, outsize.size()?, position.with(Counts::Large(position.value)), external.len())?.fill(&external);
        Ok(())
    }

    local fn MPI_Unpack_external[_c](
        mpi, datarep: Pointer<u8>, inbuf: Choice, insize: isize, position: Pointer<i64>,
        outbuf: Choice, outcount: Count, datatype: c_int,
    ) {
        require_external32(datarep)?;
        let elements = mpi.elements(outbuf, outcount, datatype)?;
        let bytes = elements.count() * elements.datatype().external_size();
        let external = advance(inbuf, insize.size()?, position.with(Counts::Large(position.value)), bytes)?;
        elements.unpack(&elements.datatype().import(elements.count(), external.memory()));
        Ok(())
    }
}

fn set_bounds(
    bounds: &Range<isize>,
    lb: Arg<Pointer<isize>>,
    extent: Arg<Pointer<isize>>,
) -> Result {
    lb.set(bounds.start)?;
    extent.set(bounds.end - bounds.start)
}

fn recipe(mpi: &Library, form: Form, datatype: Arg<c_int>) -> Result<Contents> {
    let named = Contents { combiner: COMBINER_NAMED, ..Contents::default() };
    let recipe = mpi.datatype(datatype)?.recipe.clone().unwrap_or(named);
    if !recipe.large_counts.is_empty() && form == Form::Usual {
        return Err(
            datatype.refuse_handle(Class::Type, "has large counts; use this call's _c form")
        );
    }
    Ok(recipe)
}

/// Hands out the datatypes, which the program is to free, and returns the rest.
fn contents(
    mpi: &mut Library,
    form: Form,
    datatype: Arg<c_int>,
    most: usize,
    datatypes: Arg<Pointer<c_int>>,
) -> Result<Contents> {
    let mut recipe = recipe(mpi, form, datatype)?;
    if recipe.combiner == COMBINER_NAMED {
        return Err(datatype.refuse_handle(Class::Type, "is predefined, and so has no contents"));
    }
    let used = recipe.datatypes.iter().take(most);
    datatypes.set_all(used.map(|used| mpi.types.derived.share(used.object.handle)))?;
    for &(index, kind) in &recipe.constants {
        recipe.integers[index] = face::current().argument(kind, recipe.integers[index]) as c_int;
    }
    Ok(recipe)
}

/// The next so many bytes of a packed buffer, past which `position` is moved.
fn advance(
    buffer: Arg<Choice>,
    size: usize,
    position: Arg<Counts>,
    bytes: usize,
) -> Result<Buffer<'static>> {
    let start = position.items(1)?[0].size()?;
    if start + bytes > size {
        return Err(Class::Truncate.error(format!(
            "{} has {size} bytes, too few for {bytes} more at position={start}",
            buffer.name
        )));
    }
    let part = buffer.bytes(start + bytes)?.part(start..start + bytes);
    position.set(start + bytes).map(|()| part)
}

fn require_external32(datarep: Arg<Pointer<u8>>) -> Result {
    match &datarep.text()?[..] {
        b"external32" => Ok(()),
        other => {
            Err(Class::Datarep.error(format!("datarep={} is not external32", other.escape_ascii())))
        }
    }
}
