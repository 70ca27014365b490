//! TCP and UDP.

use super::line::{Interface, Line, Outcome};
use matchwire_endpoint::ip::smoltcp::iface::SocketHandle;
use matchwire_endpoint::ip::smoltcp::socket::{tcp, udp};
use matchwire_endpoint::ip::{self, Stack};
use matchwire_endpoint::{MESSAGE_BYTES, Node};

const PORT: u16 = 7;

pub struct OnIp {
    stack: Stack,
    socket: SocketHandle,
    is_tcp: bool,
    other: u16,
}

impl OnIp {
    pub fn new(interface: Interface, node: &Node) -> Outcome<Self> {
        let (mut stack, other, is_tcp) =
            (Stack::new(node, 0)?, 1 - node.rank(), interface == Interface::Tcp);
        let socket = if is_tcp {
            let buffer = || tcp::SocketBuffer::new(vec![0; u16::MAX.into()]);
            let mut socket = tcp::Socket::new(buffer(), buffer());
            socket.set_nagle_enabled(false);
            socket.set_ack_delay(None);
            match other {
                0 => socket.listen(PORT)?,
                _ => socket.connect(stack.interface.context(), (ip::address(other), PORT), PORT)?,
            }
            let socket = stack.sockets.add(socket);
            stack.poll_until(|sockets| sockets.get::<tcp::Socket>(socket).may_send())?;
            socket
        } else {
            let buffer = || {
                udp::PacketBuffer::new(
                    vec![udp::PacketMetadata::EMPTY; 64],
                    vec![0; 64 * MESSAGE_BYTES],
                )
            };
            let mut socket = udp::Socket::new(buffer(), buffer());
            socket.bind(PORT).map(|()| stack.sockets.add(socket))?
        };
        Ok(Self { stack, socket, is_tcp, other })
    }
}

impl Line for OnIp {
    fn send(&mut self, mut bytes: usize) -> Outcome {
        let (socket, to) = (self.socket, (ip::address(self.other), PORT));
        while self.is_tcp && bytes > 0 {
            if !self.stack.sockets.get::<tcp::Socket>(socket).can_send() {
                self.stack.poll_until(|sockets| sockets.get::<tcp::Socket>(socket).can_send())?;
            }
            let socket = self.stack.sockets.get_mut::<tcp::Socket>(socket);
            bytes -= socket.send(|room| (room.len().min(bytes), room.len().min(bytes)))?;
        }
        if !self.is_tcp {
            self.stack.sockets.get_mut::<udp::Socket>(socket).send(bytes, to)?;
        }
        Ok(self.stack.poll()?)
    }

    fn receive(&mut self, mut bytes: usize) -> Outcome {
        let socket = self.socket;
        while self.is_tcp && bytes > 0 {
            self.stack.poll_until(|sockets| sockets.get::<tcp::Socket>(socket).can_recv())?;
            let socket = self.stack.sockets.get_mut::<tcp::Socket>(socket);
            bytes -= socket.recv(|come| (come.len().min(bytes), come.len().min(bytes)))?;
        }
        if !self.is_tcp {
            self.stack
                .poll_until(|sockets| sockets.get_mut::<udp::Socket>(socket).recv().is_ok())?;
        }
        Ok(())
    }

    fn credit_limit(&mut self) -> Option<usize> {
        Some(self.stack.endpoint().slots())
    }

    fn copied_bytes(&mut self) -> u64 {
        self.stack.endpoint().counts().copied_bytes
    }

    fn finish(&mut self) -> Outcome {
        Ok(())
    }
}
