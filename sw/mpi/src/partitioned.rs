//! Partitioned messages.
//!
//! A send and a receive are matched once, by a header that the sender posts as it is made. Each
//! start then sends the partitions as they become ready, in *chunks* that are messages of their own.
//! The header gives the chunks' tags and length, so the receiver may have other partitions.

use crate::elements::{Elements, Staged};
use crate::error::{Class, Result};
use crate::library::Library;
use crate::message::Mode;
use crate::request::{Envelope, Peer, Request, Role, Status};
use matchwire_driver::Cookie;
use matchwire_runtime::Kept;
use matchwire_spec::MAX_TAG;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

/// With more partitions than this, neighbours share a chunk.
const MOST_CHUNKS: usize = 256;
/// Each send has so many tags of its own.
const STRIDE: u32 = MOST_CHUNKS as u32;

/// The first tags of a rank's sends. They go round, since the chunks of a send that has been freed
/// may have yet to be received.
#[derive(Default)]
pub struct ChunkTags {
    next: Cell<u32>,
    in_use: RefCell<BTreeSet<u32>>,
}

/// The tags of one send, until it is dropped.
struct Lease(Rc<ChunkTags>, u32);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.in_use.borrow_mut().remove(&self.1);
    }
}

#[derive(Clone, Copy, Default)]
struct Header {
    first_tag: usize,
    chunks: usize,
    chunk_bytes: usize,
    bytes: usize,
}

impl Header {
    fn encode(self) -> Vec<u8> {
        let words = [self.first_tag, self.chunks, self.chunk_bytes, self.bytes];
        words.into_iter().flat_map(|word| (word as u32).to_le_bytes()).collect()
    }

    fn decode(bytes: &[u8]) -> Self {
        let word = |index| bytes.as_chunks().0.get(index).copied().map_or(0, u32::from_le_bytes);
        let [first_tag, chunks, chunk_bytes, bytes] = [0, 1, 2, 3].map(|at| word(at) as usize);
        Self { first_tag, chunks, chunk_bytes, bytes }
    }
}

pub struct Partitioned {
    /// The call that made it, and the envelope that it was given.
    call: &'static str,
    envelope: Envelope,
    /// The same in the contexts that partitioned messages have to themselves.
    apart: Envelope,
    elements: Elements,
    pub partitions: usize,
    /// Only a send has one.
    lease: Option<Lease>,
    /// A receive has none until it has met its send.
    header: Cell<Option<Header>>,
    round: RefCell<Round>,
}

/// From a start to its completion.
#[derive(Default)]
struct Round {
    /// The request that the program waits for.
    whole: Option<Cookie>,
    /// Of a send: by partition whether it is ready, and by chunk how many are not.
    is_ready: Vec<bool>,
    unready: Vec<usize>,
    /// Of a receive: by partition, the bytes to come. One that has none arrives with the whole.
    missing: Vec<Option<usize>>,
    /// Where the chunks gather if the elements have gaps.
    image: Vec<u8>,
}

impl Partitioned {
    pub fn is_send(&self) -> bool {
        self.lease.is_some()
    }

    pub fn envelope(&self) -> &Envelope {
        &self.envelope
    }

    fn per_chunk(&self) -> usize {
        self.partitions.div_ceil(MOST_CHUNKS).max(1)
    }

    fn partition_bytes(&self) -> usize {
        self.elements.bytes() / self.partitions.max(1)
    }

    fn part(&self, partitions: Range<usize>) -> Elements {
        let count = self.elements.count() / self.partitions.max(1);
        self.elements.part(partitions.start * count..partitions.end * count)
    }

    fn chunk_envelope(&self, header: Header, chunk: usize) -> Envelope {
        let peer = match self.apart.peer {
            Peer::Rank(rank) => Peer::Rank(self.apart.comm.remote.start + rank),
            nobody => nobody,
        };
        let tag = Some((header.first_tag + chunk) as u32);
        Envelope { tag, ..Envelope::in_collective(&self.apart.comm, peer) }
    }

    /// These bytes of the message are in the buffer or in the image.
    fn arrive(&self, bytes: Range<usize>) {
        let (round, width) = (&mut *self.round.borrow_mut(), self.partition_bytes());
        for partition in covering(&bytes, width) {
            let own = partition * width..(partition + 1) * width;
            let Some(missing) = &mut round.missing[partition] else { continue };
            *missing -= own.end.min(bytes.end) - own.start.max(bytes.start);
            if *missing == 0 && !round.image.is_empty() {
                let message = &round.image[own.start..own.end.min(round.image.len())];
                self.part(partition..partition + 1).unpack(message);
            }
        }
    }
}

/// The pieces of this width that have any of these bytes.
fn covering(bytes: &Range<usize>, width: usize) -> Range<usize> {
    if bytes.is_empty() { 0..0 } else { bytes.start / width..bytes.end.div_ceil(width) }
}

impl Library {
    pub fn init_partitioned(
        &mut self,
        role: Role,
        elements: Elements,
        partitions: usize,
        envelope: Envelope,
    ) -> Result<Rc<Partitioned>> {
        let apart = Envelope { comm: envelope.comm.for_partitions(), ..envelope.clone() };
        let lease = (role == Role::Send).then(|| self.lease_tags()).transpose()?;
        let (call, header, round) = (self.call, Cell::default(), RefCell::default());
        let own = Partitioned { call, envelope, apart, elements, partitions, lease, header, round };
        let own = Rc::new(own);
        let request = if let Some(Lease(_, first_tag)) = own.lease {
            let header = Header {
                first_tag: first_tag as usize,
                chunks: partitions.div_ceil(own.per_chunk()),
                chunk_bytes: own.per_chunk() * own.partition_bytes(),
                bytes: own.elements.bytes(),
            };
            own.header.set(Some(header));
            self.start_send(header.encode().into(), own.apart.clone(), Mode::Standard)
        } else {
            let (keeper, starter) = (own.clone(), own.clone());
            let keep = move |bytes: &[u8]| keeper.header.set(Some(Header::decode(bytes)));
            let memory = Staged::bound_for(Header::default().encode(), keep);
            let request = self.start_receive(memory, own.apart.clone());
            self.after(request, move |mpi| {
                // Nothing comes from `MPI_PROC_NULL`.
                starter.header.update(|header| header.or(Some(Header::default())));
                mpi.receive_chunks(&starter);
            });
            request
        };
        self.abandon(request);
        Ok(own)
    }

    fn lease_tags(&self) -> Result<Lease> {
        let (tags, most) = (&self.chunk_tags, MAX_TAG / STRIDE);
        let candidates =
            (0..most).map(|_| tags.next.replace((tags.next.get() + 1) % most) * STRIDE);
        let mut free = candidates.filter(|&tag| tags.in_use.borrow_mut().insert(tag));
        let tag = free.next().ok_or_else(|| {
            Class::Other.error(format!("{most} partitioned sends exist already; free some"))
        })?;
        Ok(Lease(tags.clone(), tag))
    }

    pub fn start_partitioned(&mut self, own: &Rc<Partitioned>) -> Cookie {
        let chunks = own.header.get().filter(|_| own.is_send()).map(|header| header.chunks);
        let role = if own.is_send() { Role::Send } else { Role::Receive };
        // A receive's one part stands for the header.
        let (parts, status) = (chunks.unwrap_or(1), Some(Status::EMPTY));
        let request =
            Request { role, parts, status, ..Request::new(own.call, own.envelope.clone()) };
        let whole = self.requests.insert(request);
        let mut round = Round { whole: Some(whole), ..Round::default() };
        if let Some(chunks) = chunks {
            let each = own.per_chunk();
            round.is_ready = vec![false; own.partitions];
            round.unready = (0..chunks).map(|at| each.min(own.partitions - at * each)).collect();
        }
        own.round.replace(round);
        if !own.is_send() {
            self.receive_chunks(own);
        }
        whole
    }

    /// For a send that is active.
    pub fn mark_ready(&mut self, own: &Partitioned, partition: usize) -> Result {
        let (mut round, each) = (own.round.borrow_mut(), own.per_chunk());
        if std::mem::replace(&mut round.is_ready[partition], true) {
            let why = "has been marked ready since the request was last started";
            return Err(Class::Arg.error(format!("partition {partition} {why}")));
        }
        let chunk = partition / each;
        round.unready[chunk] -= 1;
        if let (0, Some(whole), Some(header)) =
            (round.unready[chunk], round.whole, own.header.get())
        {
            drop(round);
            let elements = own.part(chunk * each..own.partitions.min((chunk + 1) * each));
            let envelope = own.chunk_envelope(header, chunk);
            let send = self.start_send(elements.outgoing(), envelope, Mode::Standard);
            self.after(send, move |mpi| mpi.end_part(whole));
            self.abandon(send);
        }
        Ok(())
    }

    /// Posts a receive for each chunk, if the request has been started and the header has come.
    fn receive_chunks(&mut self, own: &Rc<Partitioned>) {
        let (Some(header), Some(whole)) = (own.header.get(), own.round.borrow().whole) else {
            return;
        };
        let (bytes, width) = (header.bytes.min(own.elements.bytes()), own.partition_bytes());
        let Envelope { peer: source, tag, .. } = own.envelope;
        let (tag, dropped) = (tag.filter(|_| source != Peer::Nobody), header.bytes - bytes);
        self.requests[whole].status = Some(Status { source, tag, bytes, dropped, ..Status::EMPTY });
        self.requests[whole].parts += header.chunks;
        let buffer = own.elements.contiguous();
        own.round.replace(Round {
            whole: Some(whole),
            missing: (0..own.partitions)
                .map(|at| Some(bytes.saturating_sub(at * width).min(width)).filter(|&own| own > 0))
                .collect(),
            image: if buffer.is_some() { Vec::new() } else { vec![0; bytes] },
            ..Round::default()
        });
        for chunk in 0..header.chunks {
            let [start, end] = [chunk, chunk + 1].map(|at| bytes.min(at * header.chunk_bytes));
            let (keeper, counter) = (own.clone(), own.clone());
            let keep = move |copy: &[u8]| {
                keeper.round.borrow_mut().image[start..][..copy.len()].copy_from_slice(copy);
            };
            let memory = match buffer {
                Some(buffer) => buffer.part(start..end).into(),
                None => Staged::bound_for(vec![0; end - start], keep),
            };
            let receive = self.start_receive(memory, own.chunk_envelope(header, chunk));
            self.after(receive, move |mpi| {
                counter.arrive(start..end);
                mpi.end_part(whole);
            });
            self.abandon(receive);
        }
        self.end_part(whole);
    }

    /// For a receive that is active. A replay waits if the recorded call found it there.
    pub fn has_arrived(&mut self, own: &Partitioned, partition: usize) -> bool {
        let whole = own.round.borrow().whole;
        let is_there = |mpi: &Self| {
            own.round.borrow().missing.get(partition) == Some(&Some(0))
                || whole.is_none_or(|whole| !mpi.requests.is_pending(whole))
        };
        self.keep(Kept::Poll);
        while !is_there(self) && whole.is_some_and(|whole| self.poll_for(whole)) {}
        let has_come = is_there(self);
        let was_there = self.journal.decide(has_come.into()) != 0;
        if !was_there {
            self.journal.note_fruitless(has_come);
        }
        while was_there && !is_there(self) {
            self.announce(whole);
            self.await_completion();
        }
        was_there
    }
}
