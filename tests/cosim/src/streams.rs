//! The far ends of a block's `Sink` and `Source`. A value is its bytes, lowest first.

use crate::{Model, Pin, Stalls};
use std::collections::VecDeque;

struct Handshake {
    valid: Pin,
    ready: Pin,
    data: Pin,
}

impl Handshake {
    fn find(model: &Model, name: &str) -> Self {
        let pin = |suffix| model.pin(&format!("{name}_{suffix}"));
        Self { valid: pin("valid"), ready: pin("ready"), data: pin("data") }
    }
}

/// Offers values to a block's `Sink`, and holds each until it is taken.
pub struct Feed {
    pins: Handshake,
    stalls: Stalls,
    queue: VecDeque<Vec<u8>>,
    offering: bool,
}

impl Feed {
    /// Drives `NAME_valid` and `NAME_data`.
    pub fn new(model: &Model, name: &str, stalls: Stalls) -> Self {
        Self { pins: Handshake::find(model, name), stalls, queue: VecDeque::new(), offering: false }
    }

    pub fn push(&mut self, value: impl Into<Vec<u8>>) {
        self.queue.push_back(value.into());
    }

    /// Whether every value has been taken.
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn drive(&mut self, model: &mut Model) {
        self.offering |= !self.stalls.now() && !self.queue.is_empty();
        model.set(self.pins.valid, self.offering);
        if self.offering {
            model.set_bytes(self.pins.data, &self.queue[0]);
        } else {
            // Spoil the data, which nothing may use now.
            let spoilt: Vec<_> = model.bytes(self.pins.data).iter().map(|byte| !byte).collect();
            model.set_bytes(self.pins.data, &spoilt);
        }
    }

    /// The value that the block takes at the coming edge.
    pub fn observe(&mut self, model: &Model) -> Option<Vec<u8>> {
        if !(self.offering && model.is_high(self.pins.ready)) {
            return None;
        }
        self.offering = false;
        self.queue.pop_front()
    }
}

/// Takes values from a block's `Source`, and checks that a stalled one holds still.
pub struct Drain {
    name: String,
    pins: Handshake,
    stalls: Stalls,
    stalled: Option<Vec<u8>>,
}

impl Drain {
    /// Drives `NAME_ready`.
    pub fn new(model: &Model, name: &str, stalls: Stalls) -> Self {
        Self { name: name.to_owned(), pins: Handshake::find(model, name), stalls, stalled: None }
    }

    pub fn drive(&mut self, model: &mut Model) {
        model.set(self.pins.ready, !self.stalls.now());
    }

    /// The value that leaves the block at the coming edge.
    pub fn observe(&mut self, model: &Model) -> Option<Vec<u8>> {
        let offered = model.is_high(self.pins.valid).then(|| model.bytes(self.pins.data).to_vec());
        if let Some(stalled) = self.stalled.take() {
            assert_eq!(offered, Some(stalled), "{} changed while stalled", self.name);
        }
        if model.is_high(self.pins.ready) {
            return offered;
        }
        self.stalled = offered;
        None
    }
}
