//! Groups.

use super::argument::Arg;
use super::constants::*;
use super::pointer::Pointer;
use crate::communicator::Group;
use crate::error::{Class, Result};
use crate::library::Library;
use matchwire_runtime::Rank;
use std::collections::BTreeSet;
use std::ffi::c_int;

functions! {
    local fn MPI_Group_size(mpi, group: c_int, size: Pointer<c_int>) {
        size.set(mpi.group(group)?.len() as c_int)
    }

    local fn MPI_Group_rank(mpi, group: c_int, rank: Pointer<c_int>) {
        rank.set(rank_in(&mpi.group(group)?, mpi.job.rank))
    }

    local fn MPI_Group_translate_ranks(
        mpi, group1: c_int, n: c_int, ranks1: Pointer<c_int>, group2: c_int, ranks2: Pointer<c_int>,
    ) {
        let (from, into) = (mpi.group(group1)?, mpi.group(group2)?);
        ranks2.set_all(ranks1.each(n.size()?, |rank| match rank.value {
            PROC_NULL => Ok(PROC_NULL),
            _ => Ok(rank_in(&into, from[rank.below(from.len(), Class::Rank)?])),
        })?)
    }

    local fn MPI_Group_compare(mpi, group1: c_int, group2: c_int, result: Pointer<c_int>) {
        result.set(compare(&mpi.group(group1)?, &mpi.group(group2)?))
    }

    local fn MPI_Group_union(mpi, group1: c_int, group2: c_int, newgroup: Pointer<c_int>) {
        let (first, second) = (mpi.group(group1)?, mpi.group(group2)?);
        let session = first.session.as_ref().or(second.session.as_ref());
        newgroup.set(mpi.group_handle(&[first.to_vec(), without(&second, &first)].concat(), session))
    }

    local fn MPI_Group_intersection(mpi, group1: c_int, group2: c_int, newgroup: Pointer<c_int>) {
        let second = mpi.group(group2);
        subset(mpi, group1, newgroup, |first| Ok(without(first, &without(first, &second?))))
    }

    local fn MPI_Group_difference(mpi, group1: c_int, group2: c_int, newgroup: Pointer<c_int>) {
        let second = mpi.group(group2);
        subset(mpi, group1, newgroup, |first| Ok(without(first, &second?)))
    }

    local fn MPI_Group_incl(mpi, group: c_int, n: c_int, ranks: Pointer<c_int>, newgroup: Pointer<c_int>) {
        subset(mpi, group, newgroup, |group| chosen(group, ranks.each(n.size()?, Ok)?))
    }

    local fn MPI_Group_excl(mpi, group: c_int, n: c_int, ranks: Pointer<c_int>, newgroup: Pointer<c_int>) {
        subset(mpi, group, newgroup, |group| Ok(without(group, &chosen(group, ranks.each(n.size()?, Ok)?)?)))
    }

    local fn MPI_Group_range_incl(
        mpi, group: c_int, n: c_int, ranges: Pointer<[c_int; 3]>, newgroup: Pointer<c_int>,
    ) {
        subset(mpi, group, newgroup, |group| in_ranges(group, n, ranges))
    }

    local fn MPI_Group_range_excl(
        mpi, group: c_int, n: c_int, ranges: Pointer<[c_int; 3]>, newgroup: Pointer<c_int>,
    ) {
        subset(mpi, group, newgroup, |group| Ok(without(group, &in_ranges(group, n, ranges)?)))
    }

    local fn MPI_Group_free(mpi, group: Pointer<c_int>) {
        mpi.group(group.pointee()?)?;
        mpi.groups.release(group.get()?);
        group.set(GROUP_NULL)
    }
}

fn subset(
    mpi: &mut Library,
    group: Arg<c_int>,
    newgroup: Arg<Pointer<c_int>>,
    choose: impl FnOnce(&[Rank]) -> Result<Group>,
) -> Result {
    let group = mpi.group(group)?;
    newgroup.set(mpi.group_handle(&choose(&group)?, group.session.as_ref()))
}

pub fn compare(first: &[Rank], second: &[Rank]) -> c_int {
    if first == second {
        IDENT
    } else if BTreeSet::from_iter(first) == BTreeSet::from_iter(second) {
        SIMILAR
    } else {
        UNEQUAL
    }
}

fn rank_in(group: &[Rank], world_rank: Rank) -> c_int {
    group.iter().position(|&member| member == world_rank).map_or(UNDEFINED, |rank| rank as c_int)
}

fn without(group: &[Rank], others: &[Rank]) -> Group {
    let others = BTreeSet::from_iter(others);
    group.iter().filter(|member| !others.contains(member)).copied().collect()
}

fn chosen(group: &[Rank], ranks: impl IntoIterator<Item = Arg<c_int>>) -> Result<Group> {
    let mut seen = BTreeSet::new();
    let member = |rank: Arg<c_int>| match seen.insert(rank.value) {
        true => Ok(group[rank.below(group.len(), Class::Rank)?]),
        false => Err(rank.refuse(Class::Rank, "is given twice")),
    };
    ranks.into_iter().map(member).collect()
}

fn in_ranges(group: &[Rank], n: Arg<c_int>, ranges: Arg<Pointer<[c_int; 3]>>) -> Result<Group> {
    let ranks = ranges.each(n.size()?, |range| {
        let [first, last, stride] = range.value.map(i64::from);
        let steps = (last - first).checked_div(stride).filter(|_| (last - first) * stride >= 0);
        let steps = steps.ok_or_else(|| {
            Class::Arg.error(format!(
                "ranges has the stride {stride}, which leads not from {first} to {last}"
            ))
        })?;
        Ok((0..=steps).map(move |step| range.with((first + step * stride) as c_int)))
    })?;
    chosen(group, ranks.into_iter().flatten())
}
