//! The functions of `matchwire_ip.h`: here the stack, and its sockets by number.

mod tcp;
mod udp;

use super::NULL;
use super::interfaces::{HandleOut, attached, close, open, with};
use crate::Error;
use crate::error::at_most;
use crate::ip::{Stack, address};
use smoltcp::iface::SocketHandle;
use smoltcp::socket::{AnySocket, Socket};
use smoltcp::wire::IpEndpoint;
use std::collections::BTreeMap;
use std::ffi::c_int;

const NO_PORT: Error = Error::Misuse("there is no port 0; use one from 1 on");

struct Ip {
    stack: Stack,
    /// `smoltcp` panics at a stale handle, and uses it again. These numbers come once each, from 1.
    sockets: BTreeMap<c_int, SocketHandle>,
    last_number: c_int,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct CAddress {
    node: u16,
    port: u16,
}

impl CAddress {
    fn checked(self) -> Result<IpEndpoint, Error> {
        at_most("a node", self.node.into(), usize::from(attached()?.size()) - 1)?;
        (self.port > 0).then(|| (address(self.node), self.port).into()).ok_or(NO_PORT)
    }
}

impl Ip {
    fn add(&mut self, socket: impl AnySocket<'static>) -> c_int {
        self.last_number += 1;
        self.sockets.insert(self.last_number, self.stack.sockets.add(socket));
        self.last_number
    }

    fn remove(&mut self, number: c_int) {
        if let Some(handle) = self.sockets.remove(&number) {
            self.stack.sockets.remove(handle);
        }
    }

    fn all<T: AnySocket<'static> + 'static>(&self) -> impl Iterator<Item = &T> {
        self.stack.sockets.iter().filter_map(|(_, socket)| T::downcast(socket))
    }

    fn find(&mut self, number: c_int) -> Result<(SocketHandle, &mut Socket<'static>), Error> {
        let wanted = self.sockets.get(&number).copied();
        let found = self.stack.sockets.iter_mut().find(|(handle, _)| Some(*handle) == wanted);
        found.ok_or(Error::Misuse("that socket is not open on this stack"))
    }

    fn socket<T: AnySocket<'static>>(&mut self, number: c_int) -> Result<&mut T, Error> {
        T::downcast_mut(self.find(number)?.1)
            .ok_or(Error::Misuse("that socket is of the other protocol; use the calls of its own"))
    }

    /// Polls until the socket is as wanted, and gives it.
    fn once<T: AnySocket<'static>>(
        &mut self,
        number: c_int,
        is_ready: impl Fn(&T) -> bool,
    ) -> Result<&mut T, Error> {
        self.socket::<T>(number)?;
        let (handle, _) = self.find(number)?;
        self.stack.poll_until(|sockets| is_ready(sockets.get(handle)))?;
        self.socket(number)
    }
}

/// A pointer that a slice of so many bytes may start at.
fn slice_start(start: *const u8, bytes: usize) -> Result<*mut u8, Error> {
    match at_most("a length", bytes, isize::MAX as usize)? {
        0 => Ok(std::ptr::dangling_mut()),
        _ if start.is_null() => Err(NULL),
        _ => Ok(start.cast_mut()),
    }
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_ip_open(number: u8, ip: HandleOut<Ip>) -> c_int {
    open(ip, |node| {
        Ok(Ip { stack: Stack::new(node, number)?, sockets: BTreeMap::new(), last_number: 0 })
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_ip_close(ip: Option<Box<Ip>>) -> c_int {
    close(ip, |ip| {
        // Their far ends would otherwise wait for good.
        for (_, socket) in ip.stack.sockets.iter_mut() {
            match socket {
                Socket::Tcp(socket) if socket.is_open() => socket.abort(),
                _ => {}
            }
        }
        ip.stack.poll()
    })
}

#[unsafe(no_mangle)]
extern "C" fn matchwire_ip_poll(
    ip: Option<&mut Ip>,
    socket: c_int,
    ready: Option<&mut c_int>,
) -> c_int {
    with(ip.zip(ready), |(ip, ready)| {
        ip.stack.poll()?;
        *ready = c_int::from(match ip.find(socket)?.1 {
            Socket::Tcp(socket) => tcp::has_news(socket),
            other => AnySocket::downcast(other).is_some_and(smoltcp::socket::udp::Socket::can_recv),
        });
        Ok(())
    })
}
