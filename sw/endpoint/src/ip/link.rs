//! A link between all nodes that keeps order and loses nothing.
//!
//! Each node has a ring for every other, which that one writes packets into. Credits say how far
//! the ring has been emptied, and what finds no room waits at its sender.

use crate::endpoint::Pending;
use crate::error::warn;
use crate::progress::Task;
use crate::{Delivery, Endpoint, Error, Node, NoticeKind, Place, Rights};
use matchwire_driver::user::Watch;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

/// IPv4's longest.
pub const MOST_PACKET_BYTES: usize = u16::MAX as usize;

const KEY: u32 = 0x49_5034;
/// For the completion entries of packets, and for credits.
const ARRIVALS: u8 = 1;
const MOST_ARRIVALS: usize = 24_576;
/// A packet never wraps, but runs on into the room after its ring.
const RING_BYTES: usize = 128 << 10;
const RING_STRIDE: usize = RING_BYTES + MOST_PACKET_BYTES + 1;
const RING_PACKETS: usize = 128;
/// A credit is due for each quarter of a ring's bytes or packets, and there is one on closing.
const CREDITS: usize = 10;
/// In place of a credit, which is a count of packets.
const CLOSED: u64 = u64::MAX;
const GONE: Error =
    Error::Undeliverable("its node has closed its stack; put a barrier before that");

/// The packets in a ring, each with where it starts in the endless run of the ring's laps.
struct Ring<T> {
    packets: VecDeque<(usize, T)>,
    end: usize,
}

impl<T> Default for Ring<T> {
    fn default() -> Self {
        Self { packets: VecDeque::new(), end: 0 }
    }
}

impl<T> Ring<T> {
    fn has_room(&self, bytes: usize) -> bool {
        self.packets.front().is_none_or(|&(start, _)| self.end + bytes - start <= RING_BYTES)
    }

    fn next_offset(&self) -> usize {
        self.end % RING_BYTES
    }

    fn push(&mut self, bytes: usize, packet: T) {
        self.packets.push_back((self.end, packet));
        self.end += bytes.next_multiple_of(64);
    }
}

pub struct Packet {
    pub bytes: Vec<u8>,
    /// If not, nothing is lost when its node has gone.
    pub has_data: bool,
}

#[derive(Default)]
struct Neighbour {
    /// Our ring there, and what waits for room in it.
    ring: Ring<()>,
    backlog: VecDeque<Packet>,
    is_closed: bool,
    /// What has been taken from its ring here since the last credit.
    taken_packets: usize,
    taken_bytes: usize,
}

pub struct Link {
    endpoint: Endpoint,
    neighbours: Vec<Neighbour>,
    ring_packets: usize,
    /// The ring after the neighbours', which the card sends from.
    staging: Ring<Pending>,
    /// What has come while the stack was not polled.
    inbox: VecDeque<Vec<u8>>,
    failure: Option<Error>,
}

impl Link {
    /// Every node calls it at once.
    pub fn open(node: &Node, number: u8) -> Result<Self, Error> {
        let nodes = usize::from(node.size());
        let ring_packets = RING_PACKETS.min(MOST_ARRIVALS / nodes - CREDITS);
        let mut endpoint = node.open(number, (nodes + 1) * RING_STRIDE)?;
        endpoint.open_queue(ARRIVALS, nodes * (ring_packets + CREDITS), Delivery::Polled)?;
        endpoint.expose(0, 0..nodes * RING_STRIDE, KEY, Rights::Write)?;
        // No word of an earlier link's closing may reach this one.
        node.barrier();
        endpoint.connect_all()?;
        node.barrier();
        let neighbours = std::iter::repeat_with(Neighbour::default).take(nodes).collect();
        let (staging, inbox) = Default::default();
        Ok(Self { endpoint, neighbours, ring_packets, staging, inbox, failure: None })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Keeps the first failure for `check`.
    pub fn note<T>(&mut self, outcome: Result<T, Error>) -> Option<T> {
        outcome.inspect_err(|&error| self.failure = self.failure.or(Some(error))).ok()
    }

    /// Fails, once, if a packet has been lost.
    pub fn check(&mut self) -> Result<(), Error> {
        self.failure.take().map_or_else(|| self.endpoint.check(), Err)
    }

    pub fn send(&mut self, node: u16, packet: Packet) -> Result<(), Error> {
        self.neighbours[usize::from(node)].backlog.push_back(packet);
        self.send_backlog(node)
    }

    pub fn receive(&mut self) -> Option<Vec<u8>> {
        self.inbox.pop_front().or_else(|| self.take_packet())
    }

    /// Returns once something has come or `timeout` has run out, if not before.
    pub fn idle(&mut self, timeout: Option<Duration>) -> Result<(), Error> {
        if self.inbox.is_empty() { self.endpoint.await_arrival(ARRIVALS, timeout) } else { Ok(()) }
    }

    fn send_backlog(&mut self, node: u16) -> Result<(), Error> {
        loop {
            let Neighbour { ring, backlog, is_closed, .. } =
                &mut self.neighbours[usize::from(node)];
            if *is_closed {
                return if backlog.drain(..).any(|packet| packet.has_data) {
                    Err(GONE)
                } else {
                    Ok(())
                };
            }
            let Some(packet) = backlog.pop_front_if(|packet| {
                ring.packets.len() < self.ring_packets && ring.has_room(packet.bytes.len())
            }) else {
                return Ok(());
            };
            let offset =
                usize::from(self.endpoint.node().rank()) * RING_STRIDE + ring.next_offset();
            ring.push(packet.bytes.len(), ());
            self.write(Place::new(self.endpoint.peer(node), 0, KEY, offset), &packet)?;
        }
    }

    fn write(&mut self, place: Place, Packet { bytes, has_data }: &Packet) -> Result<(), Error> {
        while !self.staging.has_room(bytes.len())
            && let Some((_, oldest)) = self.staging.packets.pop_front()
        {
            self.endpoint.outlast(&oldest)?;
        }
        let start = self.neighbours.len() * RING_STRIDE + self.staging.next_offset();
        let _copying = self.endpoint.note_copy(bytes.len());
        self.endpoint.segment().write(start, bytes);
        let written = self.endpoint.write(place.notify(ARRIVALS), start..start + bytes.len())?;
        self.staging.push(bytes.len(), written.pending());
        if !has_data {
            written.expend();
        }
        Ok(())
    }

    fn take_packet(&mut self) -> Option<Vec<u8>> {
        loop {
            let arrival = self.endpoint.poll(ARRIVALS);
            let arrival = self.note(arrival)??;
            let (node, value) = (arrival.from.node, arrival.value);
            let neighbour = &mut self.neighbours[usize::from(node)];
            if arrival.kind == NoticeKind::Enqueued {
                neighbour.is_closed |= value == CLOSED;
                neighbour.ring.packets.drain(..neighbour.ring.packets.len().min(value as usize));
                let sent = self.send_backlog(node);
                self.note(sent);
                continue;
            }
            let bytes = arrival.range.len();
            let _copying = self.endpoint.note_copy(bytes);
            let packet = self.endpoint.segment().to_vec(arrival.range);
            neighbour.taken_packets += 1;
            neighbour.taken_bytes += bytes.next_multiple_of(64);
            if 4 * neighbour.taken_packets >= self.ring_packets
                || 4 * neighbour.taken_bytes >= RING_BYTES
            {
                let packets = neighbour.taken_packets as u64;
                (neighbour.taken_packets, neighbour.taken_bytes) = (0, 0);
                self.tell(node, packets);
            }
            return Some(packet);
        }
    }

    fn tell(&mut self, node: u16, credit: u64) {
        let told = self.endpoint.enqueue(self.endpoint.peer(node), ARRIVALS, credit, &[]);
        self.note(told.map(crate::Ticket::expend));
    }

    /// Empties the rings, and sends what credits allow.
    fn take_all(&mut self) {
        while let Some(packet) = self.take_packet() {
            self.inbox.push_back(packet);
        }
    }

    fn has_backlog(&self) -> bool {
        self.neighbours.iter().flat_map(|far| &far.backlog).any(|packet| packet.has_data)
    }

    fn report(&mut self) {
        if self.has_backlog() {
            self.neighbours.iter_mut().for_each(|far| far.backlog.clear());
            self.note::<()>(Err(Error::Undeliverable("it waited for room; drop the stack first")));
        }
        if let Some(error) = self.failure.take() {
            let rank = self.endpoint.node().rank();
            warn(format_args!(
                "the IP stack of node {rank} ends, and no poll has heard that {error}"
            ));
        }
    }

    /// Sends what waits, and tells the others to wait for no more credits.
    fn close(&mut self) -> Result<(), Error> {
        while self.has_backlog() && !std::thread::panicking() {
            self.endpoint.await_arrival(ARRIVALS, None)?;
            self.take_all();
            self.inbox.clear();
        }
        for node in 0..self.endpoint.node().size() {
            if !self.neighbours[usize::from(node)].is_closed {
                self.tell(node, CLOSED);
            }
        }
        Ok(())
    }
}

impl Task for RefCell<Link> {
    fn serve(&self) -> Option<Watch> {
        let mut link = self.try_borrow_mut().ok()?;
        link.take_all();
        link.endpoint.watch(ARRIVALS).ok()
    }

    fn settle(&self) {
        if let Ok(mut link) = self.try_borrow_mut() {
            link.report();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.endpoint.node().launcher.is_in_job() {
            let closed = self.close();
            self.note(closed);
        }
        self.report();
    }
}
