//! Remote memory among the ranks of one job, on a user endpoint that spans the address space.

use super::Endpoint;
use crate::user::{AccessPayload, Registry, UserEndpoint, Watch};
use crate::{Address, Bus, Completion, Cookie, Error, Outcome, Payload, SendPath, Span};
use matchwire_spec::*;
use matchwire_table::Map;

const KEY: u32 = 0x4d_5049;
const ANSWERS: u16 = 1024;
/// So that no answer finds its queue full.
const MOST_PENDING: usize = ANSWERS as usize / 2;

/// A place in another rank's memory, or in this one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remote {
    pub owner: NetAddress,
    pub address: Address,
}

/// An atomic operation on one aligned element.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub atomic: Atomic,
    /// One of `Element::WORDS`.
    pub element: Element,
    pub operand: u64,
    /// For `CompareSwap`.
    pub expected: u64,
}

pub(super) struct RemoteMemory {
    endpoint: UserEndpoint,
    /// By the cookie of an access, its verb and the request that it ends, if any.
    pending: Map<u16, (Verb, Option<Cookie>)>,
    last_cookie: u16,
}

impl<B: Bus> Endpoint<B> {
    /// Lets the job's `nodes` reach all of this process's memory. They must meet before they do.
    pub fn open_remote_memory(&mut self, nodes: u16) -> Result<(), Error> {
        if self.remote.is_some() {
            return Ok(());
        }
        self.grant.sizes.require(matchwire_spec::Engine::Endpoints)?;
        let (bus, own) = (&mut self.bus, Registry::FOR_MPI);
        let size = (1 << ADDRESS_BITS) - 1;
        let bytes = usize::from(ANSWERS) * QUEUE_ENTRY_BYTES;
        let answers = bus.allocate(bytes).ok_or(Error::OutOfMemory(bytes))?;
        let registry = bus.registry();
        let mut registry = registry.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let lease = registry.open(bus, own, Span { address: Address(0), bytes: size as usize })?;
        registry.connect(bus, own, NodeId(0)..NodeId(nodes), own, true);
        drop(registry);

        let mut endpoint =
            UserEndpoint::new(lease, self.grant.sizes, self.paths.costs, self.paths.forced);
        endpoint.set_queue(bus, 0, answers.0, ANSWERS, false);
        self.remote = Some(RemoteMemory { endpoint, pending: Map::default(), last_cookie: 0 });
        let value =
            Extent { size, readable: true, writable: true, ..Extent::default() }.encode()[0];
        let slot = Access { verb: Verb::SetSlot, value, ..Access::default() };
        self.access(slot, AccessPayload::Inline(&[]), None)?;
        while self.remote_watch().is_some() {
            self.await_completion()?;
        }
        Ok(())
    }

    /// Gives `Done` once the payload is in that memory. Operations on one rank keep their order,
    /// except that any may pass the reading of an earlier get. So a put without a cookie, which
    /// needs no answer, is over once a later one is.
    pub fn put(
        &mut self,
        to: Remote,
        payload: Payload,
        cookie: Option<Cookie>,
    ) -> Result<(), Error> {
        let (source, length) = (self.reachable(payload.span())?, payload.bytes.len());
        let is_inline = self.paths.for_payload(length) != SendPath::Dma;
        let most =
            if is_inline { self.capabilities().most_inline_bytes() } else { MAX_ACCESS_BYTES };
        self.in_parts(Verb::Write, to, length, most, cookie, |access, start| {
            let part = &payload.bytes[start..][..access.length as usize];
            if !is_inline {
                AccessPayload::Indirect(source + start as u64)
            } else if part.len() <= 8 {
                access.value = part.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                AccessPayload::Inline(&[])
            } else {
                AccessPayload::Inline(part)
            }
        })
    }

    /// Gives `Done` once the bytes are here.
    pub fn get(&mut self, from: Remote, into: Span, cookie: Cookie) -> Result<(), Error> {
        let buffer = self.reachable(into)?;
        self.in_parts(
            Verb::Read,
            from,
            into.bytes,
            MAX_ACCESS_BYTES,
            Some(cookie),
            |access, start| {
                access.value = buffer + start as u64;
                AccessPayload::Inline(&[])
            },
        )
    }

    /// Gives `Old`.
    pub fn atomic(&mut self, at: Remote, update: Update, cookie: Cookie) -> Result<(), Error> {
        let (Update { atomic, element, operand, .. }, bytes) = (update, update.element.bytes());
        let expected = update.expected.to_le_bytes();
        self.in_parts(Verb::Atomic, at, bytes, bytes, Some(cookie), |access, _| {
            *access = Access { atomic, element, value: operand, ..*access };
            AccessPayload::Inline(if atomic == Atomic::CompareSwap {
                &expected[..bytes]
            } else {
                &[]
            })
        })
    }

    /// Issues an access for each `most` bytes, which `finish` completes given where that part starts.
    fn in_parts<'a>(
        &mut self,
        verb: Verb,
        Remote { owner, address }: Remote,
        bytes: usize,
        most: usize,
        cookie: Option<Cookie>,
        finish: impl Fn(&mut Access, usize) -> AccessPayload<'a>,
    ) -> Result<(), Error> {
        let offset = self.reachable(Span { address, bytes })?;
        for start in (0..bytes.max(1)).step_by(most) {
            let mut access = Access {
                verb,
                destination: owner.0,
                endpoint: Registry::FOR_MPI,
                offset: offset + start as u64,
                length: most.min(bytes - start) as u32,
                ..Access::default()
            };
            let payload = finish(&mut access, start);
            self.access(access, payload, cookie.filter(|_| start + most >= bytes))?;
        }
        Ok(())
    }

    fn reachable(&self, span: Span) -> Result<u64, Error> {
        match span.address.0.saturating_add(span.bytes as u64) >> ADDRESS_BITS {
            _ if span.bytes == 0 => Ok(0),
            0 => Ok(span.address.0),
            _ => Err(Error::OutsideRegion(span)),
        }
    }

    fn access(
        &mut self,
        access: Access,
        payload: AccessPayload,
        ends: Option<Cookie>,
    ) -> Result<(), Error> {
        loop {
            let remote =
                self.remote.as_mut().ok_or(Error::BadSetup("remote memory is not open"))?;
            let obstacle = remote.endpoint.obstacle(&mut self.bus, payload);
            if obstacle.is_none() && remote.pending.len() < MOST_PENDING {
                while remote.pending.contains_key(&remote.last_cookie) {
                    remote.last_cookie = remote.last_cookie.wrapping_add(1);
                }
                let confirm = ends.is_some() || access.verb != Verb::Write;
                remote.pending.extend(confirm.then_some((remote.last_cookie, (access.verb, ends))));
                let access = Access { key: KEY, cookie: remote.last_cookie, confirm, ..access };
                remote.endpoint.issue(&mut self.bus, access, payload);
                return Ok(());
            }
            self.await_any(obstacle, None)?;
        }
    }

    /// What changes when the next answer comes, if one is owed.
    pub(super) fn remote_watch(&self) -> Option<Watch> {
        self.remote.as_ref().filter(|remote| !remote.pending.is_empty())?.endpoint.watch(0)
    }

    /// Takes an answer, and says whether there was one.
    pub(super) fn poll_answer(&mut self) -> Result<bool, Error> {
        let Some(remote) = self.remote.as_mut().filter(|remote| !remote.pending.is_empty()) else {
            return Ok(false);
        };
        let Some(entry) = remote.endpoint.poll(&mut self.bus, 0)? else { return Ok(false) };
        let EndpointCompletion { cookie, refusal, value, .. } = entry.completion;
        if refusal != Refusal::None {
            return Err(Error::Refused(refusal));
        }
        let (verb, ends) = remote.pending.remove(&cookie).ok_or(Error::BadCompletion)?;
        let outcome = if verb == Verb::Atomic { Outcome::Old(value) } else { Outcome::Done };
        self.completions.extend(ends.map(|cookie| Completion { cookie, outcome }));
        Ok(true)
    }
}
