//! TCP and UDP.

use crate::{on_nodes, on_nodes_with, pattern};
use matchwire_endpoint::ip::smoltcp::socket::{tcp, udp};
use matchwire_endpoint::ip::{Stack, address};

const PORT: u16 = 7;

#[test]
fn datagrams_go_round_a_ring_whole() {
    on_nodes(3, |node| {
        let mut stack = Stack::new(node, 0)?;
        let buffer = || udp::PacketBuffer::new(vec![udp::PacketMetadata::EMPTY; 4], vec![0; 8192]);
        let handle = stack.sockets.add(udp::Socket::new(buffer(), buffer()));
        stack.sockets.get_mut::<udp::Socket>(handle).bind(PORT)?;
        let [next, previous] = [1, 2].map(|step| (node.rank() + step) % 3);
        for length in [1, 5, 2020] {
            let socket = stack.sockets.get_mut::<udp::Socket>(handle);
            socket.send_slice(&pattern(node.rank(), length), (address(next), PORT))?;
            stack.poll_until(|sockets| sockets.get::<udp::Socket>(handle).can_recv())?;
            let (bytes, from) = stack.sockets.get_mut::<udp::Socket>(handle).recv()?;
            assert_eq!(
                (bytes, from.endpoint),
                (&*pattern(previous, length), (address(previous), PORT).into())
            );
        }
        stack.endpoint().flush()?;
        node.barrier();
        Ok(())
    });
}

#[test]
fn a_tcp_stream_longer_than_its_buffers_arrives_in_order_each_way() {
    const BYTES: usize = 60_000;
    on_nodes_with(2, &[&[], &["--preset", "ecp5"]], |node| {
        let mut stack = Stack::new(node, 1)?;
        let buffer = || tcp::SocketBuffer::new(vec![0; 16_384]);
        let mut socket = tcp::Socket::new(buffer(), buffer());
        socket.set_ack_delay(None);
        match node.rank() {
            0 => socket.listen(PORT)?,
            _ => socket.connect(stack.interface.context(), (address(0), PORT), 49_152)?,
        }
        let handle = stack.sockets.add(socket);
        let (own, mut sent, mut received) = (pattern(node.rank(), BYTES), 0, Vec::new());
        while sent < BYTES || received.len() < BYTES {
            stack.poll_until(|sockets| {
                let socket = sockets.get::<tcp::Socket>(handle);
                socket.can_recv() || (socket.can_send() && sent < BYTES)
            })?;
            let socket = stack.sockets.get_mut::<tcp::Socket>(handle);
            sent += socket.send_slice(&own[sent..])?;
            socket.recv(|bytes| (bytes.len(), received.extend_from_slice(bytes)))?;
        }
        stack.poll_until(|sockets| sockets.get::<tcp::Socket>(handle).send_queue() == 0)?;
        assert_eq!(received, pattern(1 - node.rank(), BYTES));
        node.barrier();
        Ok(())
    });
}
