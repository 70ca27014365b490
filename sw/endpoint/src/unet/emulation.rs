//! Endpoints beyond the card's, as U-Net's kernel had them: many on one real endpoint.

use super::drops::Drops;
use super::{
    Address, CAPACITY, CHANNELS, Channel, Content, Descriptor, KEY, RECEIVES, SHARED, channel,
    direct,
};
use crate::endpoint::parts;
use crate::progress;
use crate::progress::Task;
use crate::{
    Counts, Data, Delivery, Endpoint, Error, MESSAGE_BYTES, Node, Peer, Place, Refusal,
    SHORT_MESSAGE_BYTES, Segment,
};
use matchwire_driver::user::Watch;
use matchwire_runtime::Launcher;
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

/// What a message's `value` says, since the card knows nothing of emulated endpoints.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub to: u8,
    pub from: u8,
    pub part: Option<Part>,
}

/// A message that stands for some of a deposit.
#[derive(Clone, Copy)]
pub enum Part {
    /// It holds the deposit's start and end, as two `u32`.
    Start,
    /// Its bytes go to this offset.
    Bytes(u32),
    /// All have come. It holds what `Start` did.
    End,
}

impl Envelope {
    pub fn value(self) -> u64 {
        let (kind, offset) = match self.part {
            None => (0, 0),
            Some(Part::Bytes(offset)) => (1, offset),
            Some(Part::Start) => (2, 0),
            Some(Part::End) => (3, 0),
        };
        u64::from(offset) << 32 | u64::from(u32::from_le_bytes([self.to, self.from, kind, 0]))
    }

    pub fn of(value: u64) -> Self {
        let [to, from, kind, ..] = value.to_le_bytes();
        let part = match kind {
            0 => None,
            1 => Some(Part::Bytes((value >> 32) as u32)),
            2 => Some(Part::Start),
            _ => Some(Part::End),
        };
        Self { to, from, part }
    }
}

struct Emulated {
    segment: Segment,
    channels: Vec<Channel>,
    free: VecDeque<usize>,
    received: VecDeque<Descriptor>,
    direct_access: bool,
    /// The channels whose deposit under way has been refused.
    refusing: Vec<Channel>,
    drops: Drops,
}

impl Emulated {
    /// Does what the card would, or refuses.
    fn take_in(&mut self, channel: Channel, part: Option<Part>, bytes: &[u8]) -> Option<()> {
        // A deposit that has begun has its place in the queue.
        let has_begun = matches!(part, Some(Part::Bytes(_) | Part::End));
        let is_allowed =
            self.channels.contains(&channel) && (has_begun || self.received.len() < CAPACITY);
        if let Some(Part::Start) = part {
            let fits = deposited(bytes).is_some_and(|whole| self.segment.holds(&whole));
            let is_refused = !(is_allowed && fits && self.direct_access);
            self.refusing.retain(|refused| *refused != channel);
            self.refusing.extend(is_refused.then_some(channel));
            return (!is_refused).then_some(());
        } else if part.is_some() && self.refusing.contains(&channel) {
            return Some(());
        }
        (is_allowed && (part.is_none() || self.direct_access)).then_some(())?;
        let content = match part {
            None if bytes.len() <= SHORT_MESSAGE_BYTES => Content::Small(bytes.into()),
            None => {
                let start = self.free.pop_front()?;
                self.segment.write(start, bytes);
                Content::Buffer(start..start + bytes.len())
            }
            Some(Part::Bytes(start)) => {
                let place = start as usize..start as usize + bytes.len();
                return self.segment.holds(&place).then(|| self.segment.write(place.start, bytes));
            }
            Some(Part::Start | Part::End) => {
                Content::Deposited(deposited(bytes).filter(|all| self.segment.holds(all))?)
            }
        };
        self.received.push_back(Descriptor { channel, content });
        Some(())
    }
}

/// The kernel's segment has free buffers up to here, and then a byte to read into.
const SCRATCH: usize = 16 * MESSAGE_BYTES;

pub struct Kernel {
    pub endpoint: Endpoint,
    emulated: HashMap<u8, Emulated>,
    /// Of messages for endpoints that are not open.
    strays: Drops,
}

impl Task for RefCell<Option<Kernel>> {
    fn serve(&self) -> Option<Watch> {
        let mut kernel = self.try_borrow_mut().ok()?;
        let kernel = kernel.as_mut()?;
        // The same fault meets the program in its next call.
        kernel.sort_arrivals().and_then(|()| kernel.endpoint.watch(RECEIVES)).ok()
    }

    fn settle(&self) {
        if let Ok(mut kernel) = self.try_borrow_mut()
            && let Some(kernel) = &mut *kernel
        {
            kernel.emulated.values_mut().for_each(|own| own.drops.report());
            kernel.strays.report();
        }
    }
}

impl Kernel {
    pub fn new(node: &Node, delivery: Delivery) -> Result<Self, Error> {
        let mut endpoint = node.open(SHARED, SCRATCH + 1)?;
        endpoint.open_queue(RECEIVES, 4 * CAPACITY, delivery)?;
        for buffer in 0..endpoint.slots().min(16) {
            endpoint.give_buffer(buffer * MESSAGE_BYTES)?;
        }
        endpoint.flush().map(|()| Self {
            endpoint,
            emulated: HashMap::new(),
            strays: Drops::new(node, SHARED),
        })
    }

    pub fn open(&mut self, number: u8, segment: Segment) -> Result<(), Error> {
        if self.emulated.contains_key(&number) {
            return Err(Error::EndpointTaken(number));
        }
        let (channels, free, received, refusing) = Default::default();
        self.emulated.insert(
            number,
            Emulated {
                segment,
                channels,
                free,
                received,
                direct_access: false,
                refusing,
                drops: Drops::new(self.endpoint.node(), number),
            },
        );
        Ok(())
    }

    pub fn close(&mut self, number: u8) {
        self.emulated.remove(&number);
    }

    pub fn counts(&mut self, number: u8) -> Counts {
        Counts { refused: self.own(number).drops.count(), ..self.endpoint.counts() }
    }

    pub fn connect(&mut self, number: u8, far: Address) -> Result<(), Error> {
        self.endpoint.connect(far.on_card()).map(|()| self.own(number).channels.push(Channel(far)))
    }

    pub fn disconnect(&mut self, number: u8, channel: Channel) -> Result<(), Error> {
        self.sort_arrivals().map(|()| self.own(number).channels.retain(|open| *open != channel))
    }

    pub fn give_buffer(&mut self, number: u8, offset: usize) -> Result<(), Error> {
        let own = self.own(number);
        let fits = own.segment.holds(&(offset..offset.saturating_add(MESSAGE_BYTES)));
        fits.then(|| own.free.push_back(offset)).ok_or(Error::Refused(Refusal::OutOfBounds))
    }

    pub fn allow_direct_access(&mut self, number: u8) -> Result<(), Error> {
        self.own(number).direct_access = true;
        Ok(())
    }

    pub fn send(
        &mut self,
        number: u8,
        peer: Peer,
        envelope: Envelope,
        data: Data,
    ) -> Result<(), Error> {
        let bytes = self.copy_in(number, data)?;
        self.endpoint.enqueue(peer, RECEIVES, envelope.value(), &bytes).map(drop)
    }

    pub fn deposit(
        &mut self,
        number: u8,
        peer: Peer,
        envelope: Envelope,
        offset: usize,
        data: Data,
    ) -> Result<(), Error> {
        let bytes = self.copy_in(number, data)?;
        if peer.endpoint == SHARED {
            let launcher = self.endpoint.node().launcher;
            return in_parts(launcher, envelope, offset, Data::Bytes(&bytes), |value, part| {
                // The far kernel may be waiting for room here.
                self.sort_arrivals()?;
                enqueue_now(&mut self.endpoint, peer, value, part)
            });
        }
        let own = Address { node: self.endpoint.node().rank(), endpoint: number };
        let shown = Place::new(peer, CHANNELS, KEY, own.place_in_channels());
        let read = self.endpoint.read(shown, SCRATCH..SCRATCH + 1)?;
        self.endpoint.wait(read)?;
        if self.endpoint.segment().get::<u8>(SCRATCH) == 0 {
            return Err(Error::Refused(Refusal::ClosedChannel));
        }
        // So that a deposit that is too long is neither sent nor counted part by part.
        let probe = self.endpoint.write(Place::new(peer, 0, KEY, offset + bytes.len()), &[])?;
        self.endpoint.wait(probe)?;
        let written = self.endpoint.write(direct(peer, number, offset), &bytes)?;
        self.endpoint.wait(written).map(drop)
    }

    pub fn take(&mut self, number: u8) -> Option<Descriptor> {
        self.own(number).received.pop_front()
    }

    /// Hands all that has come to the emulated endpoints.
    pub fn sort_arrivals(&mut self) -> Result<(), Error> {
        let _inside = self.endpoint.node().launcher.enter();
        while let Some(arrival) = self.endpoint.poll(RECEIVES)? {
            let bytes = match arrival.short_message() {
                Some(bytes) => bytes.into(),
                None => {
                    let bytes = self.endpoint.segment().to_vec(arrival.range.clone());
                    self.endpoint.give_buffer(arrival.range.start).map(|_| bytes)?
                }
            };
            drop(self.endpoint.note_copy(bytes.len()));
            let Envelope { to, from, part } = Envelope::of(arrival.value);
            let Some(own) = self.emulated.get_mut(&to) else {
                self.strays.add();
                continue;
            };
            if own.take_in(channel(arrival.from, from), part, &bytes).is_none() {
                own.drops.add();
            }
        }
        Ok(())
    }

    fn copy_in(&mut self, number: u8, data: Data) -> Result<Vec<u8>, Error> {
        let segment = self.own(number).segment;
        let _copying = self.endpoint.note_copy(data.len().min(segment.size()));
        match data {
            Data::Bytes(bytes) => Ok(bytes.into()),
            Data::Segment(range) if segment.holds(&range) => Ok(segment.to_vec(range)),
            Data::Segment(_) => Err(Error::Refused(Refusal::OutOfBounds)),
        }
    }

    fn own(&mut self, number: u8) -> &mut Emulated {
        self.emulated.get_mut(&number).expect("it is open until it is dropped")
    }
}

/// Sends a deposit to an emulated endpoint as messages. `attempt` says whether one found room.
pub fn in_parts(
    launcher: Launcher,
    envelope: Envelope,
    offset: usize,
    data: Data,
    mut attempt: impl FnMut(u64, Data) -> Result<bool, Error>,
) -> Result<(), Error> {
    let whole = bounds(offset, data.len());
    let messages = parts(data.len(), MESSAGE_BYTES)
        .map(|part| (Part::Bytes((offset + part.start) as u32), data.part(part)));
    let [start, end] = [Part::Start, Part::End].map(|part| [(part, Data::Bytes(&whole))]);
    for (part, data) in start.into_iter().chain(messages).chain(end) {
        let value = Envelope { part: Some(part), ..envelope }.value();
        let mut pause = Duration::from_micros(1);
        while !attempt(value, data.clone())? {
            progress::idle(launcher, format_args!("room for a U-Net deposit"), &[], Some(pause));
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }
    Ok(())
}

/// Between tries at a kernel that has no room, since its node computes.
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// Sends a message and waits for it. Says whether it found room.
pub fn enqueue_now(
    endpoint: &mut Endpoint,
    peer: Peer,
    value: u64,
    data: Data,
) -> Result<bool, Error> {
    let sent = endpoint.enqueue(peer, RECEIVES, value, data)?;
    match endpoint.wait(sent) {
        Err(Error::Refused(Refusal::NoBuffer | Refusal::QueueFull)) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

fn bounds(offset: usize, bytes: usize) -> [u8; 8] {
    bytemuck::cast([offset as u32, (offset + bytes) as u32])
}

/// The deposit that a message of `Part::Start` or `Part::End` tells of.
fn deposited(bytes: &[u8]) -> Option<std::ops::Range<usize>> {
    let [start, end]: [u32; 2] = bytemuck::try_pod_read_unaligned(bytes).ok()?;
    Some(start as usize..end as usize)
}
