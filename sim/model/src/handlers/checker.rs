//! What a core may ask of the card. One checker serves all, a call at a time.

use super::cores::{Core, Job, Stage};
use super::mover::{Move, Movement};
use super::{Cycle, Handlers, Notice, Surroundings, delays};
use crate::Packet;
use crate::contexts::context_at;
use matchwire_spec::arithmetic::combine;
use matchwire_spec::describe::{Words, from_bytes, to_bytes};
use matchwire_spec::*;

/// Of an order's second word. Only a `Combine` needs them to hold a code that has a name.
const ELEMENT_BITS: u64 = 7 << 51;

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Order,
    /// Its job has failed.
    Failure,
    /// Its job was the last of a message whose end the host is told.
    Finish,
}

/// What the mover is to do, if anything.
type Verdict = Result<Option<Movement>, Ending>;

impl Job {
    fn order_words(&self) -> Words {
        std::array::from_fn(|n| {
            u64::from(self.order[2 * n + 1]) << 32 | u64::from(self.order[2 * n])
        })
    }

    /// `None` if it has a code without a name.
    pub fn order(&self) -> Option<HandlerOrder> {
        let mut words = self.order_words();
        if words[0] % 16 != HandlerAction::Combine as u64 {
            words[1] &= !ELEMENT_BITS;
        }
        let order = HandlerOrder::decode(words)?;
        Some(HandlerOrder {
            in_turn: order.in_turn || order.action == HandlerAction::Supply,
            ..order
        })
    }
}

/// The channel of the packet that it sends, if any.
fn channel_of(action: HandlerAction) -> Option<VirtualChannel> {
    match action {
        HandlerAction::Enqueue | HandlerAction::Put | HandlerAction::Get => {
            Some(VirtualChannel::Request)
        }
        HandlerAction::Supply => Some(VirtualChannel::Data),
        _ => None,
    }
}

fn is_well_formed(order: &HandlerOrder, job: &Job) -> bool {
    let (local, bytes) = (usize::from(order.local), usize::from(order.bytes));
    let fits = |start: usize| bytes <= MAX_PAYLOAD_BYTES && start + bytes <= LOCAL_BYTES;
    let fits_in_words = |start: usize| fits(start) && start.is_multiple_of(4);
    match order.action {
        HandlerAction::Read => fits_in_words(local),
        HandlerAction::Combine => {
            fits_in_words(local)
                && fits_in_words(order.offset as usize)
                && bytes.is_multiple_of(order.element.bytes())
        }
        HandlerAction::Tell => bytes <= EVENT_DATA_BYTES,
        HandlerAction::Get => order.length as usize <= MAX_ACCESS_BYTES,
        HandlerAction::Supply => {
            fits(local)
                && job.record.kind == JobKind::Sending
                && job.record.bytes == order.bytes
                && !job.has_had_turn
        }
        HandlerAction::Write | HandlerAction::Enqueue | HandlerAction::Put => fits(local),
    }
}

impl Handlers {
    /// Gives a call to the checker, if it need not wait, and says when the verdict is due.
    pub(super) fn call(&mut self, number: usize, call: Call) -> Option<Cycle> {
        if self.is_checking || self.now < self.checker_free_at {
            return None;
        }
        let job = &self.cores[number].job;
        let order = job.order().filter(|_| call == Call::Order);
        let channel = order.and_then(|order| channel_of(order.action));
        let awaited = match order {
            Some(order) if order.in_turn => self.cores_where(|elder| !elder.has_had_turn),
            _ if call == Call::Finish => u32::MAX,
            _ => 0,
        };
        let is_full = channel.is_some_and(|channel| !self.outbox(channel).has_room(self.now));
        let may_fail = channel == Some(VirtualChannel::Request) && self.gives_up();
        if job.elders & awaited != 0 || (is_full && !may_fail) {
            return None;
        }
        (self.is_checking, self.last_caller) = (true, number);
        Some(self.now + delays::CHECK + if channel.is_some() { 0 } else { delays::REGION_CHECK })
    }

    /// Acts on a call once the mover has room, and gives the core's next stage.
    pub(super) fn decide(
        &mut self,
        number: usize,
        call: Call,
        around: &Surroundings,
    ) -> Option<(Stage, Cycle)> {
        if !self.mover.has_room() {
            return None;
        }
        let next = self.now + 1;
        (self.is_checking, self.checker_free_at) = (false, next);
        let verdict = match call {
            Call::Order => self.obey(number, around),
            Call::Failure => self.report_failure(number, around),
            Call::Finish => self.finish(number, around),
        };
        let Core { hart, job, .. } = &mut self.cores[number];
        let (owner, mut lends) = (job.id.0, false);
        match verdict {
            Ok(None) => {}
            Ok(Some(movement)) => {
                job.transfers += usize::from(movement.lands());
                lends = movement.lent_bytes() > 0;
                let ready_at = self.now + delays::MOVE;
                self.queue_move(Move { movement, owner, core: number, ready_at });
            }
            Err(ending) if call == Call::Order => {
                return Some((Stage::Stopping(hart.fault(ending, CORE_REGISTER_BASE)), next));
            }
            Err(_) => self.notices.push_back((owner, Notice::Fault)),
        }
        Some(match call {
            Call::Order if lends => (Stage::Lending, next),
            Call::Order => (Stage::Served, next),
            Call::Failure => (Stage::Finishing, next + 1),
            Call::Finish => (Stage::Retiring, next + 1),
        })
    }

    fn obey(&mut self, number: usize, around: &Surroundings) -> Verdict {
        let Core { hart, job, .. } = &mut self.cores[number];
        let order =
            job.order().filter(|order| is_well_formed(order, job)).ok_or(Ending::BadOrder)?;
        let is_request = channel_of(order.action) == Some(VirtualChannel::Request);
        if is_request && !self.requests.has_room(self.now) {
            return Err(Ending::Blocked);
        }
        let (owner, attachment) = (job.id.0, self.pages.attached(job.id).attachment());
        let (to, bytes, local) = (usize::from(order.local), usize::from(order.bytes), hart.local());
        let vector = |start: usize| local[start..start + bytes].to_vec();
        let origin = NetAddress::new(around.node, owner).0;
        job.lost = false;
        Ok(Some(match order.action {
            HandlerAction::Read | HandlerAction::Write | HandlerAction::Combine if bytes == 0 => {
                return Ok(None);
            }
            HandlerAction::Read | HandlerAction::Write => {
                let address = (attachment.region + order.offset) % (1 << ADDRESS_BITS);
                if order.offset + bytes as u64 > attachment.region_bytes.into() {
                    return Err(Ending::OutsideRegion);
                }
                around.check_region(address, bytes)?;
                let fences = job.record.kind != JobKind::Sending;
                match order.action {
                    HandlerAction::Read => Movement::Read { address, bytes, to, fences },
                    _ => Movement::Write { address, data: vector(to) },
                }
            }
            HandlerAction::Combine => {
                let mut result = vector(to);
                combine(
                    order.operation,
                    order.element,
                    &mut result,
                    &vector(order.offset as usize),
                );
                Movement::Combine { result, to }
            }
            HandlerAction::Tell => {
                let mut told = to_bytes(job.order_words());
                told.rotate_left(4);
                let [data, more_data, last_data, _] = from_bytes(&told);
                let (kind, bytes) = (HandlerEventKind::ALL[usize::from(order.event)], bytes as u8);
                let event =
                    HandlerEvent { kind, bytes, data, more_data, last_data, ..Default::default() };
                let movement = self.tell(number, event, SLOTS_FOR_TELLING, around)?;
                self.cores[number].job.lost = movement.is_none();
                return Ok(movement);
            }
            HandlerAction::Supply => {
                let header = DataHeader {
                    kind: PacketKind::Data,
                    last: job.record.last,
                    bytes: order.bytes,
                    destination: job.record.peer,
                    origin,
                    position: job.reply_address,
                    cookie: job.reply_cookie,
                    ..DataHeader::default()
                };
                Movement::Send(Packet { header: header.encode(), payload: vector(to) })
            }
            HandlerAction::Enqueue | HandlerAction::Put | HandlerAction::Get => {
                if (around.strangers)(owner).contains(context_at(self.preset, order.peer)) {
                    return Err(Ending::BadOrder);
                }
                let access = Access { origin, sender: attachment.endpoint, ..request(order, job) };
                let payload = if access.bytes > 0 { vector(to) } else { Vec::new() };
                Movement::Send(Packet { header: access.encode(), payload })
            }
        }))
    }

    fn report_failure(&mut self, number: usize, around: &Surroundings) -> Verdict {
        let job = &self.cores[number].job;
        let attached = self.pages.attached(job.id);
        attached.is_stopped |= job.end.ending == Ending::Endless;
        if !job.is_attached || attached.attachment().events == 0 {
            return Err(job.end.ending);
        } else if job.end.ending == Ending::Skipped {
            return Ok(None);
        }
        let ([data, more_data, ..], kind) = (job.end.encode(), HandlerEventKind::Faulted);
        let event = HandlerEvent { kind, data, more_data, ..HandlerEvent::default() };
        self.tell(number, event, SLOTS_FOR_FAULTS, around)
    }

    fn finish(&mut self, number: usize, around: &Surroundings) -> Verdict {
        let job = &self.cores[number].job;
        let kind = match job.record.kind {
            JobKind::Received => CompletionKind::RdmaReadDone,
            JobKind::Sending => CompletionKind::Sent,
            _ => {
                let event = HandlerEvent { kind: HandlerEventKind::Finished, ..Default::default() };
                return self.tell(number, event, EVENT_RING_SLOTS, around);
            }
        };
        let cookie = HANDLER_COOKIES + u32::from(job.id.1);
        Ok(Some(Movement::Complete(CompletionEntry { kind, cookie, ..Default::default() })))
    }

    /// The event is lost if there is no ring, or so `many` of its slots are in use.
    fn tell(
        &mut self,
        number: usize,
        event: HandlerEvent,
        many: usize,
        around: &Surroundings,
    ) -> Verdict {
        let job = &self.cores[number].job;
        let own = self.pages.attached(job.id);
        let (ring, written) = (own.attachment().events, usize::from(own.written));
        if !job.is_attached || ring == 0 {
            return Ok(None);
        }
        let address = 64 * ring + (written % EVENT_RING_SLOTS * RECORD_BYTES) as u64;
        around.check_region(address, RECORD_BYTES)?;
        if usize::from(own.written.wrapping_sub(own.taken)) >= many {
            own.lost = own.lost.wrapping_add(1);
            return Ok(None);
        }
        own.written = own.written.wrapping_add(1);
        let phase = written & EVENT_RING_SLOTS == 0;
        let event = HandlerEvent { peer: job.record.peer, lost: own.lost, phase, ..event };
        Ok(Some(Movement::Tell { address, event: event.encode() }))
    }
}

/// All but where it comes from.
fn request(order: HandlerOrder, job: &Job) -> Access {
    let HandlerOrder { endpoint, queue, notify, slot, key, offset, value, .. } = order;
    let (verb, bytes, length) = match order.action {
        HandlerAction::Get => (Verb::Read, 0, order.length),
        HandlerAction::Enqueue => (Verb::Enqueue, order.bytes, order.bytes.into()),
        _ => (Verb::Write, order.bytes, order.bytes.into()),
    };
    Access {
        kind: PacketKind::Request,
        last: true,
        destination: order.peer,
        cookie: HANDLER_ACCESS | order.tag << 4 | u16::from(job.id.1),
        verb,
        bytes,
        length,
        endpoint,
        queue,
        notify,
        slot,
        key,
        offset,
        value,
        ..Access::default()
    }
}
