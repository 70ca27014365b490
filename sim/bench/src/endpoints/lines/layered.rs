//! The interfaces that are a layer of software on the primitives.

use super::line::{Interface, LANDING, Line, Outcome, SEGMENT_BYTES};
use matchwire_endpoint::active::{ActiveMessages, Handler, Request};
use matchwire_endpoint::alewife::{Alewife, Descriptor};
use matchwire_endpoint::remote_write::RemoteWrite;
use matchwire_endpoint::unet::{self, Content, UNet, UNetEndpoint};
use matchwire_endpoint::{Endpoint, MESSAGE_BYTES, Node};
use std::ops::Range;
use std::slice::from_ref;

pub struct OnUNet {
    endpoint: UNetEndpoint,
    channel: unet::Channel,
    credit_limit: Option<usize>,
}

impl OnUNet {
    pub fn new(interface: Interface, node: &Node) -> Outcome<Self> {
        let buffers = node.open(1, 0)?.slots();
        let number = if interface == Interface::UNetEmulated { 2 } else { 0 };
        let mut endpoint = UNet::new(node).open(number, SEGMENT_BYTES)?;
        let channel =
            endpoint.connect(unet::Address { node: 1 - node.rank(), endpoint: number })?;
        (0..buffers)
            .try_for_each(|buffer| endpoint.give_buffer(LANDING + buffer * MESSAGE_BYTES))?;
        endpoint.allow_direct_access()?;
        Ok(Self {
            endpoint,
            channel,
            credit_limit: (interface != Interface::UNetDirect).then_some(buffers),
        })
    }
}

impl Line for OnUNet {
    fn send(&mut self, bytes: usize) -> Outcome {
        Ok(match self.credit_limit {
            Some(_) => self.endpoint.send(self.channel, 0..bytes),
            None => self.endpoint.deposit(self.channel, LANDING, 0..bytes),
        }?)
    }

    fn receive(&mut self, _: usize) -> Outcome {
        if let Content::Buffer(Range { start, .. }) = self.endpoint.receive()?.content {
            self.endpoint.give_buffer(start)?;
        }
        Ok(())
    }

    fn credit_limit(&mut self) -> Option<usize> {
        self.credit_limit
    }

    fn copied_bytes(&mut self) -> u64 {
        self.endpoint.counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.endpoint.flush()?)
    }
}

impl Line for (RemoteWrite, u16) {
    fn send(&mut self, bytes: usize) -> Outcome {
        match bytes {
            8 => self.0.short(self.1, 0),
            _ => self.0.normal(
                self.1,
                from_ref(&(0..bytes)),
                from_ref(&(LANDING..LANDING + bytes)),
                0,
            ),
        }?;
        Ok(())
    }

    fn receive(&mut self, _: usize) -> Outcome {
        Ok(self.0.event().map(drop)?)
    }

    fn copied_bytes(&mut self) -> u64 {
        self.0.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.0.endpoint().flush()?)
    }
}

impl Line for (Alewife, u16) {
    fn send(&mut self, bytes: usize) -> Outcome {
        let block = 0..bytes;
        let blocks = if bytes > 8 { from_ref(&block) } else { &[] };
        Ok(self.0.launch(self.1, &Descriptor { operands: &[0], blocks })?)
    }

    fn receive(&mut self, _: usize) -> Outcome {
        let head = self.0.head()?;
        Ok(self.0.store_back(head, LANDING)?)
    }

    fn copied_bytes(&mut self) -> u64 {
        self.0.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.0.await_decisions()?)
    }
}

/// A short round trip is a request and its reply. Any other message is a request, or a bulk store.
pub struct Active {
    /// Its state is the handlers that have run.
    port: ActiveMessages<u64>,
    note: Handler<Request>,
    echo: Handler<Request>,
    awaited: u64,
    other: u16,
}

impl Active {
    pub fn new(endpoint: Endpoint) -> Outcome<Self> {
        let other = 1 - endpoint.node().rank();
        let mut port = ActiveMessages::new(endpoint, 0)?;
        let answered = port.on_reply(|handled, _| *handled += 1);
        let echo = port.on_request(move |handled, _| {
            *handled += 1;
            Some(answered.with([0]))
        });
        let note = port.on_request(|handled, _| {
            *handled += 1;
            None
        });
        Ok(Self { port, note, echo, awaited: 0, other })
    }
}

impl Line for Active {
    fn send(&mut self, bytes: usize) -> Outcome {
        Ok(match bytes {
            8 => self.port.request(self.other, self.note.with([0])),
            _ => self.port.store(self.other, LANDING, 0..bytes, self.note.with([])),
        }?)
    }

    fn receive(&mut self, _: usize) -> Outcome {
        self.awaited += 1;
        Ok(self.port.serve_until(|&handled| handled >= self.awaited)?)
    }

    fn round_trip(&mut self, bytes: usize) -> Outcome {
        if bytes == 8 {
            self.port.request(self.other, self.echo.with([0]))?
        } else {
            self.send(bytes)?
        }
        self.receive(bytes)
    }

    fn echo(&mut self, bytes: usize) -> Outcome {
        self.receive(bytes)?;
        if bytes == 8 { Ok(()) } else { self.send(bytes) }
    }

    fn copied_bytes(&mut self) -> u64 {
        self.port.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(self.port.barrier()?)
    }
}
