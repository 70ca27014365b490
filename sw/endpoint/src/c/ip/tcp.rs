//! Streams. Sockets move only while the stack is polled, so each call sends all that it can.

use super::{CAddress, Ip, NO_PORT, slice_start};
use crate::Error;
use crate::c::interfaces::with;
use crate::error::at_most;
use smoltcp::socket::tcp::{RecvError, Socket, SocketBuffer, State};
use std::ffi::c_int;
use std::ops::RangeInclusive;

/// `smoltcp` panics at more.
const MOST_BUFFER_BYTES: usize = 1 << 30;
const OWN_PORTS: RangeInclusive<u16> = 49_152..=u16::MAX;
const BROKEN: Error = Error::Misuse(
    "the connection was refused or reset; listen before connecting, and close sockets before stacks",
);

fn new_socket(buffer_bytes: usize) -> Result<Socket<'static>, Error> {
    if at_most("a socket's buffer", buffer_bytes, MOST_BUFFER_BYTES)? == 0 {
        return Err(Error::Misuse("a socket's buffer needs a byte at least"));
    }
    let buffer = || SocketBuffer::new(vec![0; buffer_bytes]);
    Ok(Socket::new(buffer(), buffer()))
}

fn is_connecting(socket: &Socket) -> bool {
    matches!(socket.state(), State::SynSent | State::SynReceived)
}

fn has_begun(socket: &Socket) -> bool {
    !socket.is_listening() && !is_connecting(socket)
}

/// Whether bytes have come, or none ever will.
pub fn has_news(socket: &Socket) -> bool {
    socket.can_recv() || (has_begun(socket) && !socket.may_recv())
}

fn shut_down(ip: &mut Ip, number: c_int) -> Result<(), Error> {
    ip.once(number, |socket| !is_connecting(socket))?.close();
    ip.stack.poll()
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_tcp_listen(
    ip: Option<&mut Ip>,
    port: u16,
    buffer_bytes: usize,
    out: Option<&mut c_int>,
) -> c_int {
    with(ip.zip(out), |(ip, out)| {
        let mut socket = new_socket(buffer_bytes)?;
        socket.listen(port).map_err(|_| NO_PORT)?;
        *out = ip.add(socket);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_tcp_connect(
    ip: Option<&mut Ip>,
    to: CAddress,
    buffer_bytes: usize,
    out: Option<&mut c_int>,
) -> c_int {
    with(ip.zip(out), |(ip, out)| {
        let (to, mut socket) = (to.checked()?, new_socket(buffer_bytes)?);
        // In turn, since the far node may still hold the last connection of a port.
        let ports = OWN_PORTS.cycle().skip(ip.last_number as usize % OWN_PORTS.len());
        let port = ports.take(OWN_PORTS.len()).find(|&port| {
            ip.all::<Socket>().filter_map(Socket::local_endpoint).all(|own| own.port != port)
        });
        let port = port.ok_or(Error::Misuse("no port is free; close some sockets"))?;
        socket.connect(ip.stack.interface.context(), to, port).map_err(|_| NO_PORT)?;
        let number = ip.add(socket);
        ip.stack.poll().map(|()| *out = number).inspect_err(|_| ip.remove(number))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_tcp_send(
    ip: Option<&mut Ip>,
    number: c_int,
    start: *const u8,
    bytes: usize,
) -> c_int {
    with(ip, |ip| {
        // SAFETY: the caller passes its data.
        let mut left = unsafe { std::slice::from_raw_parts(slice_start(start, bytes)?, bytes) };
        let is_idle = |socket: &Socket| socket.send_queue() == 0 || !socket.may_send();
        let mut socket = ip.once(number, has_begun)?;
        while !left.is_empty() || socket.send_queue() > 0 {
            let cause = match socket.state() {
                State::Closed => BROKEN,
                _ => Error::Misuse("this socket has been shut down; send before that"),
            };
            left = &left[socket.send_slice(left).map_err(|_| cause)?..];
            socket = ip.once(number, is_idle)?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn matchwire_tcp_receive(
    ip: Option<&mut Ip>,
    number: c_int,
    into: *mut u8,
    room: usize,
    bytes: Option<&mut usize>,
) -> c_int {
    with(ip.zip(bytes), |(ip, bytes)| {
        if room == 0 {
            return Err(Error::Misuse("give room for a byte at least, since 0 bytes mean the end"));
        }
        // SAFETY: the caller passes its buffer.
        let into = unsafe { std::slice::from_raw_parts_mut(slice_start(into, room)?, room) };
        *bytes = match ip.once(number, has_news)?.recv_slice(into) {
            Ok(taken) => taken,
            Err(RecvError::Finished) => 0,
            Err(RecvError::InvalidState) => return Err(BROKEN),
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_tcp_shutdown(ip: Option<&mut Ip>, number: c_int) -> c_int {
    with(ip, |ip| shut_down(ip, number))
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_tcp_close(ip: Option<&mut Ip>, number: c_int) -> c_int {
    with(ip, |ip| {
        ip.socket::<Socket>(number)?;
        let closed = shut_down(ip, number).and_then(|()| {
            // The far end's closing waits behind its bytes.
            let has_work = |socket: &Socket| socket.can_recv() || !socket.is_open();
            while ip.once(number, has_work)?.recv(|unread| (unread.len(), ())).is_ok() {}
            Ok(())
        });
        ip.remove(number);
        closed
    })
}
