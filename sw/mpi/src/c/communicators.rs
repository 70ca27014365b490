//! Communicators and intercommunicators.

use super::argument::Arg;
use super::constants::*;
use super::groups::compare;
use super::hardware::{colour_of_split, unless_folders_differ};
use super::pointer::Pointer;
use crate::communicator::{Comm, Occasion, SELF_ID, WORLD_ID, published_rank_and_size};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::object::{Family, Hints};
use std::ffi::c_int;
use std::rc::Rc;

functions! {
    query fn MPI_Comm_rank(mpi, comm: c_int, rank: Pointer<c_int>) {
        rank.set(rank_and_size(mpi, comm)?.0)
    }

    query fn MPI_Comm_size(mpi, comm: c_int, size: Pointer<c_int>) {
        size.set(rank_and_size(mpi, comm)?.1)
    }

    local fn MPI_Comm_remote_size(mpi, comm: c_int, size: Pointer<c_int>) {
        size.set(mpi.intercomm(comm)?.remote.len() as c_int)
    }

    local fn MPI_Comm_test_inter(mpi, comm: c_int, flag: Pointer<c_int>) {
        flag.set(mpi.comm(comm)?.is_inter().into())
    }

    local fn MPI_Comm_group(mpi, comm: c_int, group: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        group.set(mpi.group_handle(comm.group(), comm.session.get()))
    }

    local fn MPI_Comm_remote_group(mpi, comm: c_int, group: Pointer<c_int>) {
        let comm = mpi.intercomm(comm)?;
        group.set(mpi.group_handle(comm.remote_group(), comm.session.get()))
    }

    local fn MPI_Comm_compare(mpi, comm1: c_int, comm2: c_int, result: Pointer<c_int>) {
        let (second, first) = (mpi.comm(comm2)?, mpi.comm(comm1)?);
        let local = compare(first.group(), second.group());
        let groups = local.max(compare(first.remote_group(), second.remote_group()));
        result.set(if first.id == second.id { IDENT } else { groups.max(CONGRUENT) })
    }

    // No rank is ever spawned.
    local fn MPI_Comm_get_parent(_, parent: Pointer<c_int>) {
        parent.set(COMM_NULL)
    }

    communicating fn MPI_Comm_dup(mpi, comm: c_int, newcomm: Pointer<c_int>) {
        duplicate(mpi, comm, Hints::new(), newcomm, None)
    }

    communicating fn MPI_Comm_dup_with_info(mpi, comm: c_int, info: c_int, newcomm: Pointer<c_int>) {
        duplicate(mpi, comm, info.hints()?, newcomm, None)
    }

    communicating fn MPI_Comm_idup(mpi, comm: c_int, newcomm: Pointer<c_int>, request: Pointer<c_int>) {
        duplicate(mpi, comm, Hints::new(), newcomm, Some(request))
    }

    communicating fn MPI_Comm_idup_with_info(
        mpi, comm: c_int, info: c_int, newcomm: Pointer<c_int>, request: Pointer<c_int>,
    ) {
        duplicate(mpi, comm, info.hints()?, newcomm, Some(request))
    }

    communicating fn MPI_Comm_split(
        mpi, comm: c_int, color: c_int, key: c_int, newcomm: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        if color.value < 0 && color.value != UNDEFINED {
            return Err(color.refuse(Class::Arg, "is negative, and is not MPI_UNDEFINED"));
        }
        newcomm.make(|| mpi.split(&comm, color.value, key.value))
    }

    communicating fn MPI_Comm_split_type(
        mpi, comm: c_int, split_type: c_int, key: c_int, info: c_int, newcomm: Pointer<c_int>,
    ) {
        let comm = mpi.comm(comm)?;
        let colour = colour_of_split(mpi, &comm, split_type, info)?;
        // The program's later calls count on these members, however a replay places the ranks.
        let colour = mpi.journal.decide(colour.into()) as c_int;
        newcomm.make(|| {
            let part = mpi.split(&comm, colour, key.value)?;
            unless_folders_differ(mpi, part, split_type, info)
        })
    }

    communicating fn MPI_Comm_create(mpi, comm: c_int, group: c_int, newcomm: Pointer<c_int>) {
        let comm = mpi.comm(comm)?;
        let ranks = mpi.ranks_of(group, &comm)?;
        // The ranks of an intracommunicator may give different groups, if none overlap.
        let (colour, key) = match ranks.iter().position(|&rank| rank == comm.rank()) {
            Some(key) => (if comm.is_inter() { 0 } else { ranks[0] as c_int }, key as c_int),
            None => (UNDEFINED, 0),
        };
        newcomm.make(|| mpi.split(&comm, colour, key))
    }

    communicating fn MPI_Comm_create_group(
        mpi, comm: c_int, group: c_int, tag: c_int, newcomm: Pointer<c_int>,
    ) {
        let comm = mpi.intracomm(comm)?;
        let occasion = comm.occasion(tag.tag()?);
        let is_member = mpi.ranks_of(group, &comm)?.contains(&comm.rank());
        let members = mpi.group(group)?.to_vec();
        newcomm.make(|| is_member.then(|| mpi.twin(&comm.ad_hoc(members, occasion))).transpose())
    }

    communicating fn MPI_Intercomm_create(
        mpi, local_comm: c_int, local_leader: c_int, peer_comm: c_int, remote_leader: c_int,
        tag: c_int, newintercomm: Pointer<c_int>,
    ) {
        let local = mpi.intracomm(local_comm)?;
        let leader = local_leader.rank(&local, Class::Rank)?;
        let mut other = None;
        if leader == local.rank() {
            let peers = mpi.comm(peer_comm)?;
            let occasion = peers.occasion(tag.tag()?);
            let member = peers.remote_group()[remote_leader.rank(&peers, Class::Rank)?];
            if local.members.contains(&member) {
                return Err(remote_leader.refuse(Class::Rank, "is in the local group"));
            }
            other = Some((member, occasion));
        }
        newintercomm.make(|| mpi.bridge(&local, leader, other))
    }

    communicating fn MPI_Comm_create_from_group(
        mpi, group: c_int, stringtag: Pointer<u8>, info: c_int, errhandler: c_int,
        newcomm: Pointer<c_int>,
    ) {
        from_group(mpi, [group, info, errhandler], stringtag, newcomm, |mpi, members| mpi.twin(members).map(Some))
    }

    communicating fn MPI_Intercomm_create_from_groups(
        mpi, local_group: c_int, local_leader: c_int, remote_group: c_int, remote_leader: c_int,
        stringtag: Pointer<u8>, info: c_int, errhandler: c_int, newintercomm: Pointer<c_int>,
    ) {
        from_group(mpi, [local_group, info, errhandler], stringtag, newintercomm, |mpi, local| {
            let leader = local_leader.rank(local, Class::Rank)?;
            let mut other = None;
            if leader == local.rank() {
                let remote = mpi.group(remote_group)?;
                let member = remote[remote_leader.below(remote.len(), Class::Rank)?];
                if local.members.contains(&member) {
                    return Err(remote_leader.refuse(Class::Rank, "is in the local group"));
                }
                other = Some((member, Occasion::named(stringtag.text()?)));
            }
            mpi.bridge(local, leader, other)
        })
    }

    communicating fn MPI_Intercomm_merge(mpi, intercomm: c_int, high: c_int, newintracomm: Pointer<c_int>) {
        let comm = mpi.intercomm(intercomm)?;
        newintracomm.make(|| mpi.merge(&comm, high.is_true()))
    }

    communicating fn MPI_Comm_free(mpi, comm: Pointer<c_int>) {
        free(mpi, comm, |_, _| {})
    }

    communicating fn MPI_Comm_disconnect(mpi, comm: Pointer<c_int>) {
        free(mpi, comm, |mpi, freed| mpi.drain(|request| Rc::ptr_eq(&request.envelope.comm, freed)))
    }
}

pub fn rank_and_size(mpi: Option<&mut Library>, comm: Arg<c_int>) -> Result<(c_int, c_int)> {
    mpi.map(|mpi| mpi.comm(comm)).transpose()?;
    comm.found(published_rank_and_size(comm.value), Class::Comm, "a communicator")
}

fn free(mpi: &mut Library, comm: Arg<Pointer<c_int>>, settle: fn(&mut Library, &Comm)) -> Result {
    let freed = mpi.comm(comm.pointee()?)?;
    if matches!(freed.id, WORLD_ID | SELF_ID) {
        return Err(Class::Comm.error(format!("comm={freed} cannot be freed")));
    }
    // The functions that delete attributes may themselves complete requests, or start some.
    mpi.delete_attributes(&freed.object)?;
    settle(mpi, &freed);
    mpi.free_comm(&freed);
    comm.set(COMM_NULL)
}

impl Arg<Pointer<c_int>> {
    /// Stores the handle of a new communicator, or the null handle if there is none.
    pub fn make(self, make: impl FnOnce() -> Result<Option<Comm>>) -> Result {
        self.set(COMM_NULL)?;
        make()?.map_or(Ok(()), |comm| self.set(comm.object.handle))
    }
}

/// Has the members of a group make a communicator that has no parent.
fn from_group(
    mpi: &mut Library,
    [group, info, errhandler]: [Arg<c_int>; 3],
    stringtag: Arg<Pointer<u8>>,
    newcomm: Arg<Pointer<c_int>>,
    make: impl FnOnce(&mut Library, &Comm) -> Result<Option<Comm>>,
) -> Result {
    let handler = mpi.blame_new(Family::Comm, COMM_NULL, errhandler)?;
    let (members, hints) = (mpi.group(group)?, info.hints()?);
    newcomm.make(|| {
        if !members.contains(&mpi.job.rank) {
            return Ok(None);
        }
        let parent = mpi.comms.world.ad_hoc(members.to_vec(), Occasion::named(stringtag.text()?));
        if let Some(session) = &members.session {
            parent.session.get_or_init(|| session.clone());
        }
        Ok(make(mpi, &parent)?.inspect(|comm| {
            comm.object.handler.replace(handler);
            comm.object.take_hints(&hints);
        }))
    })
}

fn duplicate(
    mpi: &mut Library,
    comm: Arg<c_int>,
    hints: Hints,
    newcomm: Arg<Pointer<c_int>>,
    request: Option<Arg<Pointer<c_int>>>,
) -> Result {
    let parent = mpi.comm(comm)?;
    newcomm.make(|| {
        let twin = match request {
            None => mpi.twin(&parent)?,
            Some(request) => {
                request.require()?;
                let (twin, cookie) = mpi.start_twin(&parent)?;
                mpi.hand_out(request, |_| Ok(cookie))?;
                twin
            }
        };
        if let Some(topology) = parent.topology.get() {
            twin.topology.get_or_init(|| topology.clone());
        }
        twin.object.take_hints(&hints);
        mpi.copy_attributes(&parent.object, &twin.object).inspect_err(|_| mpi.free_comm(&twin))?;
        Ok(Some(twin))
    })
}
