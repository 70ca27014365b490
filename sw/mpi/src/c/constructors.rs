//! Datatypes: making them.

use super::argument::Arg;
use super::constants::UNDEFINED;
use super::parameter::{Count, Form};
use super::pointer::{Counts, Pointer};
use crate::datatype::{Block, Combiner, Contents, Datatype, Distribution, Slices, Type, handle};
use crate::error::{Class, Result};
use crate::face::Kind;
use crate::library::Library;
use std::ffi::c_int;

const ORDER_C: c_int = 56;
const ORDER_FORTRAN: c_int = 57;
const DISTRIBUTE_BLOCK: c_int = 121;
const DISTRIBUTE_CYCLIC: c_int = 122;
const DISTRIBUTE_NONE: c_int = 123;
const DISTRIBUTE_DFLT_DARG: c_int = -49767;

/// Fortran's kinds, each with the decimal precision and range that it has.
const F90_INTEGERS: [(c_int, c_int, c_int); 4] = [
    (handle::INTEGER1, 0, 2),
    (handle::INTEGER2, 0, 4),
    (handle::INTEGER4, 0, 9),
    (handle::INTEGER8, 0, 18),
];
const F90_REALS: [(c_int, c_int, c_int); 4] = [
    (handle::REAL4, 6, 37),
    (handle::REAL8, 15, 307),
    (handle::LONG_DOUBLE, 18, 4931),
    (handle::REAL16, 33, 4931),
];
const F90_COMPLEXES: [(c_int, c_int, c_int); 4] = [
    (handle::COMPLEX8, 6, 37),
    (handle::COMPLEX16, 15, 307),
    (handle::C_LONG_DOUBLE_COMPLEX, 18, 4931),
    (handle::COMPLEX32, 33, 4931),
];

/// The constructors that have a name from MPI 1 as well, and then all others.
macro_rules! with_old_names {
    ($([$hvector:ident $hindexed:ident $structure:ident $($large:ident)?])* $entry:ident $($rest:tt)*) => {
        functions! {
            $(
                local fn $hvector$([$large])?(
                    mpi in form, count: Count, blocklength: Count, stride: isize, oldtype: c_int,
                    newtype: Pointer<c_int>,
                ) {
                    let mut new = TypeBuilder::new(mpi, form, Combiner::Hvector);
                    let (rounds, length) = (new.count(count)?, new.count(blocklength)?);
                    let (stride, block) = (new.address(stride.value), Block::new(0, length, &new.datatype(oldtype)?));
                    new.finish(Datatype::repeated(vec![block], rounds, stride), newtype)
                }

                local fn $hindexed$([$large])?(
                    mpi in form, count: Count, array_of_blocklengths: Counts,
                    array_of_displacements: Pointer<isize>, oldtype: c_int, newtype: Pointer<c_int>,
                ) {
                    let mut new = TypeBuilder::new(mpi, form, Combiner::Hindexed);
                    let count = new.count(count)?;
                    let lengths = new.counts(array_of_blocklengths, count)?;
                    let starts = new.addresses(array_of_displacements, count)?;
                    let blocks = blocks(starts, lengths, std::iter::repeat(new.datatype(oldtype)?));
                    new.finish(Datatype::of_blocks(blocks), newtype)
                }

                local fn $structure$([$large])?(
                    mpi in form, count: Count, array_of_blocklengths: Counts,
                    array_of_displacements: Pointer<isize>, array_of_types: Pointer<c_int>,
                    newtype: Pointer<c_int>,
                ) {
                    let mut new = TypeBuilder::new(mpi, form, Combiner::Struct);
                    let count = new.count(count)?;
                    let lengths = new.counts(array_of_blocklengths, count)?;
                    let starts = new.addresses(array_of_displacements, count)?;
                    let types = array_of_types.each(count, |datatype| new.datatype(datatype))?;
                    new.finish(Datatype::structure(blocks(starts, lengths, types)), newtype)
                }
            )*
            $entry $($rest)*
        }
    };
}

with_old_names! {
    [MPI_Type_create_hvector MPI_Type_create_hindexed MPI_Type_create_struct _c]
    [MPI_Type_hvector MPI_Type_hindexed MPI_Type_struct]

    local fn MPI_Type_contiguous[_c](mpi in form, count: Count, oldtype: c_int, newtype: Pointer<c_int>) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Contiguous);
        let block = Block::new(0, new.count(count)?, &new.datatype(oldtype)?);
        new.finish(Datatype::of_blocks(vec![block]), newtype)
    }

    local fn MPI_Type_vector[_c](
        mpi in form, count: Count, blocklength: Count, stride: Count, oldtype: c_int, newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Vector);
        let (rounds, length, old) = (new.count(count)?, new.count(blocklength)?, new.datatype(oldtype)?);
        let stride = new.offset(stride, &old)?;
        new.finish(Datatype::repeated(vec![Block::new(0, length, &old)], rounds, stride), newtype)
    }

    local fn MPI_Type_indexed[_c](
        mpi in form, count: Count, array_of_blocklengths: Counts, array_of_displacements: Counts,
        oldtype: c_int, newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Indexed);
        let (count, old) = (new.count(count)?, new.datatype(oldtype)?);
        let lengths = new.counts(array_of_blocklengths, count)?;
        let starts = new.offsets(array_of_displacements, count, &old)?;
        new.finish(Datatype::of_blocks(blocks(starts, lengths, std::iter::repeat(old))), newtype)
    }

    local fn MPI_Type_create_indexed_block[_c](
        mpi in form, count: Count, blocklength: Count, array_of_displacements: Counts, oldtype: c_int,
        newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::IndexedBlock);
        let (count, length, old) = (new.count(count)?, new.count(blocklength)?, new.datatype(oldtype)?);
        let starts = new.offsets(array_of_displacements, count, &old)?;
        let blocks = blocks(starts, vec![length; count], std::iter::repeat(old));
        new.finish(Datatype::of_blocks(blocks), newtype)
    }

    local fn MPI_Type_create_hindexed_block[_c](
        mpi in form, count: Count, blocklength: Count, array_of_displacements: Pointer<isize>,
        oldtype: c_int, newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::HindexedBlock);
        let (count, length, old) = (new.count(count)?, new.count(blocklength)?, new.datatype(oldtype)?);
        let starts = new.addresses(array_of_displacements, count)?;
        let blocks = blocks(starts, vec![length; count], std::iter::repeat(old));
        new.finish(Datatype::of_blocks(blocks), newtype)
    }

    local fn MPI_Type_create_resized[_c](
        mpi in form, oldtype: c_int, lb: isize, extent: isize, newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Resized);
        let whole = Datatype::of_blocks(vec![Block::new(0, 1, &new.datatype(oldtype)?)])?;
        let resized = whole.resized(new.address(lb.value), new.address(extent.value));
        new.finish(resized, newtype)
    }

    local fn MPI_Type_dup(mpi in form, oldtype: c_int, newtype: Pointer<c_int>) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Dup);
        let old = new.datatype(oldtype)?;
        let copy = Datatype::of_blocks(vec![Block::new(0, 1, &old)])?;
        copy.committed.set(old.committed.get());
        new.finish(Ok(copy), newtype)?;
        let copy = mpi.datatype(newtype.pointee()?)?;
        mpi.copy_attributes(&old.object, &copy.object).or_else(|error| {
            mpi.types.derived.release(copy.object.handle);
            newtype.set(super::constants::DATATYPE_NULL).and(Err(error))
        })
    }

    local fn MPI_Type_create_subarray[_c](
        mpi in form, ndims: c_int, array_of_sizes: Counts, array_of_subsizes: Counts,
        array_of_starts: Counts, order: c_int, oldtype: c_int, newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Subarray);
        let ndims = new.positive(ndims)?;
        let (sizes, subsizes) = (new.counts(array_of_sizes, ndims)?, new.counts(array_of_subsizes, ndims)?);
        let starts = new.counts(array_of_starts, ndims)?;
        let slices = (0..ndims).map(|axis| {
            let (length, taken) = (sizes[axis], starts[axis]..starts[axis] + subsizes[axis]);
            if taken.end > length {
                return Err(Class::Arg.error(format!(
                    "array_of_starts and array_of_subsizes take {taken:?} of dimension {axis}, whose size is {length}"
                )));
            }
            Ok(Slices { length, taken: vec![taken] })
        });
        new.finish_array(slices.collect::<Result<_>>()?, order, oldtype, newtype)
    }

    local fn MPI_Type_create_darray[_c](
        mpi in form, size: c_int, rank: c_int, ndims: c_int, array_of_gsizes: Counts,
        array_of_distribs: Pointer<c_int>, array_of_dargs: Pointer<c_int>,
        array_of_psizes: Pointer<c_int>, order: c_int, oldtype: c_int, newtype: Pointer<c_int>,
    ) {
        let mut new = TypeBuilder::new(mpi, form, Combiner::Darray);
        let mut stride = new.positive(size)?;
        let (rank, ndims) = (new.integer(rank).below(stride, Class::Rank)?, new.positive(ndims)?);
        let lengths = new.counts(array_of_gsizes, ndims)?;
        let ways = array_of_distribs.each(ndims, |way| Ok(new.constant(Kind::Distribution, way)))?;
        let blocks = array_of_dargs.each(ndims, |block| Ok(new.constant(Kind::BlockSize, block)))?;
        let grid = array_of_psizes.each(ndims, |processes| new.positive(processes))?;
        if grid.iter().copied().fold(1, usize::saturating_mul) != stride {
            return Err(size.refuse(Class::Arg, "is not the product of array_of_psizes"));
        }
        let slices = (0..ndims).map(|axis| {
            stride /= grid[axis];
            let distribution = distribution(lengths[axis], grid[axis], ways[axis], blocks[axis])?;
            Ok(distribution.share_of(rank / stride % distribution.processes))
        });
        new.finish_array(slices.collect::<Result<_>>()?, order, oldtype, newtype)
    }

    local fn MPI_Type_create_f90_integer(mpi, r: c_int, newtype: Pointer<c_int>) {
        newtype.set(of_precision(mpi, Combiner::F90Integer, F90_INTEGERS, None, r)?)
    }

    local fn MPI_Type_create_f90_real(mpi, p: c_int, r: c_int, newtype: Pointer<c_int>) {
        newtype.set(of_precision(mpi, Combiner::F90Real, F90_REALS, Some(p), r)?)
    }

    local fn MPI_Type_create_f90_complex(mpi, p: c_int, r: c_int, newtype: Pointer<c_int>) {
        newtype.set(of_precision(mpi, Combiner::F90Complex, F90_COMPLEXES, Some(p), r)?)
    }
}

fn blocks(
    starts: Vec<isize>,
    lengths: Vec<usize>,
    types: impl IntoIterator<Item = Type>,
) -> Vec<Block> {
    let blocks = starts.into_iter().zip(lengths).zip(types);
    blocks.map(|((displacement, count), of)| Block { displacement, count, of }).collect()
}

fn distribution(
    length: usize,
    processes: usize,
    way: Arg<c_int>,
    block: Arg<c_int>,
) -> Result<Distribution> {
    let least = length.div_ceil(processes).max(1);
    let (block, processes) = match (way.value, block.value) {
        (DISTRIBUTE_NONE, _) => (length.max(1), 1),
        (DISTRIBUTE_BLOCK, DISTRIBUTE_DFLT_DARG) => (least, processes),
        (DISTRIBUTE_CYCLIC, DISTRIBUTE_DFLT_DARG) => (1, processes),
        (DISTRIBUTE_BLOCK, given @ 1..) if given as usize >= least => (given as usize, processes),
        (DISTRIBUTE_CYCLIC, given @ 1..) => (given as usize, processes),
        (DISTRIBUTE_BLOCK | DISTRIBUTE_CYCLIC, _) => {
            return Err(block.refuse(Class::Arg, "is too small a block"));
        }
        _ => return Err(way.refuse(Class::Arg, "is not a distribution")),
    };
    Ok(Distribution { length, block, processes })
}

fn of_precision(
    mpi: &mut Library,
    combiner: Combiner,
    kinds: [(c_int, c_int, c_int); 4],
    precision: Option<Arg<c_int>>,
    range: Arg<c_int>,
) -> Result<c_int> {
    let digits = precision.map_or(UNDEFINED, |precision| precision.value);
    let kind = kinds.iter().find(|&&(_, p, r)| digits <= p && range.value <= r);
    let basic = kind.and_then(|&(handle, ..)| mpi.types.get(handle)?.basic);
    let basic = basic
        .ok_or_else(|| range.refuse(Class::Arg, "or the precision is more than any kind has"))?;
    let integers = precision.into_iter().chain([range]).map(|given| given.value).collect();
    let recipe = Contents { combiner: combiner as c_int, integers, ..Contents::default() };
    Ok(mpi.types.of_precision(basic, recipe))
}

/// Checks a constructor's arguments, and notes each for `MPI_Type_get_contents`.
struct TypeBuilder<'a> {
    mpi: &'a mut Library,
    recipe: Contents,
    form: Form,
}

impl<'a> TypeBuilder<'a> {
    fn new(mpi: &'a mut Library, form: Form, combiner: Combiner) -> Self {
        let recipe = Contents { combiner: combiner as c_int, ..Contents::default() };
        Self { mpi, recipe, form }
    }

    fn integer(&mut self, integer: Arg<c_int>) -> Arg<c_int> {
        self.recipe.integers.push(integer.value);
        integer
    }

    /// One that may be a constant of the caller's ABI.
    fn constant(&mut self, kind: Kind, integer: Arg<c_int>) -> Arg<c_int> {
        self.recipe.constants.push((self.recipe.integers.len(), kind));
        self.integer(integer)
    }

    fn positive(&mut self, integer: Arg<c_int>) -> Result<usize> {
        let value = Some(self.integer(integer).size()?).filter(|&value| value > 0);
        value.ok_or_else(|| integer.refuse(Class::Arg, "is not positive"))
    }

    fn number(&mut self, number: Arg<Count>) -> Arg<Count> {
        match self.form {
            Form::Large => self.recipe.large_counts.push(number.value),
            Form::Usual => self.recipe.integers.push(number.value as c_int),
        }
        number
    }

    fn count(&mut self, count: Arg<Count>) -> Result<usize> {
        self.number(count).count()
    }

    fn counts(&mut self, counts: Arg<Counts>, length: usize) -> Result<Vec<usize>> {
        counts.items(length)?.into_iter().map(|count| self.number(count).size()).collect()
    }

    /// Turns a number of elements into bytes.
    fn offset(&mut self, elements: Arg<Count>, of: &Datatype) -> Result<isize> {
        let bytes = (self.number(elements).value as isize).checked_mul(of.extent());
        bytes.ok_or_else(|| elements.refuse(Class::Arg, "makes over 2^63 bytes"))
    }

    fn offsets(
        &mut self,
        offsets: Arg<Counts>,
        length: usize,
        of: &Datatype,
    ) -> Result<Vec<isize>> {
        offsets.items(length)?.into_iter().map(|elements| self.offset(elements, of)).collect()
    }

    fn address(&mut self, address: isize) -> isize {
        match self.form {
            Form::Large => self.recipe.large_counts.push(address as i64),
            Form::Usual => self.recipe.addresses.push(address),
        }
        address
    }

    fn addresses(&mut self, addresses: Arg<Pointer<isize>>, length: usize) -> Result<Vec<isize>> {
        addresses.each(length, |address| Ok(self.address(address.value)))
    }

    fn datatype(&mut self, handle: Arg<c_int>) -> Result<Type> {
        Ok(self.recipe.datatypes.push_mut(self.mpi.datatype(handle)?).clone())
    }

    fn finish_array(
        mut self,
        mut dimensions: Vec<Slices>,
        order: Arg<c_int>,
        oldtype: Arg<c_int>,
        newtype: Arg<Pointer<c_int>>,
    ) -> Result {
        match self.constant(Kind::Order, order).value {
            ORDER_C => dimensions.reverse(),
            ORDER_FORTRAN => {}
            _ => return Err(order.refuse(Class::Arg, "is not MPI_ORDER_C or MPI_ORDER_FORTRAN")),
        }
        let element = self.datatype(oldtype)?;
        self.finish(Datatype::array_part(dimensions.into_iter(), &element), newtype)
    }

    fn finish(self, shape: Result<Datatype>, newtype: Arg<Pointer<c_int>>) -> Result {
        newtype.set(self.mpi.types.insert(shape?, self.recipe))
    }
}
