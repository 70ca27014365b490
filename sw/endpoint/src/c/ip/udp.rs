//! Datagrams.

use super::{CAddress, Ip, NO_PORT, slice_start};
use crate::Error;
use crate::c::interfaces::with;
use crate::error::at_most;
use crate::ip::node_at;
use smoltcp::socket::udp::{PacketBuffer, PacketMetadata, Socket};
use std::ffi::c_int;
use std::net::IpAddr;

/// A socket holds the longest, so that none is dropped. Those that find it full wait in the stack.
const DATAGRAM_BYTES: usize = 65_507;
const DATAGRAMS: usize = 16;

#[unsafe(no_mangle)]
extern "C" fn matchwire_udp_open(ip: Option<&mut Ip>, port: u16, out: Option<&mut c_int>) -> c_int {
    with(ip.zip(out), |(ip, out)| {
        if ip.all::<Socket>().any(|socket| socket.endpoint().port == port) {
            return Err(Error::Misuse("that port has a socket already; close it, or use another"));
        }
        let buffer =
            || PacketBuffer::new(vec![PacketMetadata::EMPTY; DATAGRAMS], vec![0; DATAGRAM_BYTES]);
        let mut socket = Socket::new(buffer(), buffer());
        socket.bind(port).map_err(|_| NO_PORT)?;
        *out = ip.add(socket);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_udp_close(ip: Option<&mut Ip>, number: c_int) -> c_int {
    with(ip, |ip| {
        ip.socket::<Socket>(number)?;
        ip.remove(number);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_udp_send(
    ip: Option<&mut Ip>,
    number: c_int,
    to: CAddress,
    start: *const u8,
    bytes: usize,
) -> c_int {
    with(ip, |ip| {
        let start = slice_start(start, at_most("a datagram", bytes, DATAGRAM_BYTES)?)?;
        // SAFETY: the caller passes its data.
        let data = unsafe { std::slice::from_raw_parts(start, bytes) };
        let sent = ip.socket::<Socket>(number)?.send_slice(data, to.checked()?);
        sent.map_err(|_| Error::Undeliverable("its socket is full"))?;
        ip.stack.poll()
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_udp_receive(
    ip: Option<&mut Ip>,
    number: c_int,
    into: *mut u8,
    room: usize,
    bytes: Option<&mut usize>,
    from: Option<&mut CAddress>,
) -> c_int {
    with(ip.zip(bytes), |(ip, bytes)| {
        // SAFETY: the caller passes its buffer.
        let into = unsafe { std::slice::from_raw_parts_mut(slice_start(into, room)?, room) };
        let socket = ip.once(number, Socket::can_recv)?;
        // Looking first keeps one that is too long for a later call.
        *bytes = socket.peek().map_or(0, |(datagram, _)| datagram.len());
        at_most("the length of the datagram for this buffer", *bytes, room)?;
        if let (Ok((_, sender)), Some(from)) = (socket.recv_slice(into), from)
            && let IpAddr::V4(address) = sender.endpoint.addr.into()
            && let Some(node) = node_at(address)
        {
            *from = CAddress { node, port: sender.endpoint.port };
        }
        Ok(())
    })
}
