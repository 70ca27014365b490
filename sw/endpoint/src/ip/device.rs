//! The link as `smoltcp` wants it.

use super::link::{Link, MOST_PACKET_BYTES, Packet};
use super::node_at;
use super::proxy::{Proxy, Segment};
use crate::Error;
use smoltcp::phy::{self, ChecksumCapabilities, DeviceCapabilities, Medium};
use smoltcp::time::Instant;
use smoltcp::wire::Ipv4Packet;

pub struct Device<'a> {
    pub link: &'a mut Link,
    pub proxy: &'a mut Proxy,
    /// The packet to take in, if any.
    pub incoming: Option<&'a [u8]>,
}

pub struct Incoming<'a>(&'a [u8]);

pub struct Outgoing<'a> {
    link: &'a mut Link,
    proxy: &'a mut Proxy,
    /// `smoltcp` has a packet for it. It says nothing if it then finds that too long.
    is_wanted: bool,
}

impl phy::RxToken for Incoming<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, parse: F) -> R {
        parse(self.0)
    }
}

impl phy::TxToken for Outgoing<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(mut self, length: usize, fill: F) -> R {
        self.is_wanted = false;
        let mut bytes = vec![0; length];
        let result = fill(&mut bytes);
        let sent = self.send(bytes);
        self.link.note(sent);
        result
    }
}

impl Drop for Outgoing<'_> {
    fn drop(&mut self) {
        if self.is_wanted {
            self.link.note::<()>(Err(Error::Undeliverable("a datagram has 65,507 bytes at most")));
        }
    }
}

impl phy::Device for Device<'_> {
    type RxToken<'a>
        = Incoming<'a>
    where
        Self: 'a;
    type TxToken<'a>
        = Outgoing<'a>
    where
        Self: 'a;

    fn receive(&mut self, _: Instant) -> Option<(Incoming<'_>, Outgoing<'_>)> {
        let reply = Outgoing { link: self.link, proxy: self.proxy, is_wanted: false };
        Some((Incoming(self.incoming.take()?), reply))
    }

    fn transmit(&mut self, _: Instant) -> Option<Outgoing<'_>> {
        Some(Outgoing { link: self.link, proxy: self.proxy, is_wanted: true })
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ip;
        capabilities.max_transmission_unit = MOST_PACKET_BYTES;
        // The cards check every frame.
        capabilities.checksum = ChecksumCapabilities::ignored();
        capabilities
    }
}

impl Outgoing<'_> {
    fn send(&mut self, bytes: Vec<u8>) -> Result<(), Error> {
        const NOWHERE: Error =
            Error::Undeliverable("no one node has its address; see `ip::address`");
        let node = node_at(Ipv4Packet::new_unchecked(&bytes).dst_addr());
        let node = node.filter(|&node| node < self.link.endpoint().node().size()).ok_or(NOWHERE)?;
        let packet = match Segment::parse(&bytes).map(|segment| self.proxy.send(segment)) {
            Some(Some(segment)) => {
                Packet { bytes: segment.to_packet(), has_data: segment.has_data() }
            }
            Some(None) => return Ok(()),
            None => Packet { bytes, has_data: true },
        };
        self.link.send(node, packet)
    }
}
