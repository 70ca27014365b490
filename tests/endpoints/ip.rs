//! TCP and UDP.

use crate::{Outcome, PRESETS, on_nodes, on_nodes_with, pattern};
use matchwire_endpoint::Error;
use matchwire_endpoint::ip::smoltcp::iface::SocketHandle;
use matchwire_endpoint::ip::smoltcp::socket::{tcp, udp};
use matchwire_endpoint::ip::{Stack, address};

const PORT: u16 = 7;

pub fn bind(stack: &mut Stack, datagrams: usize, bytes: usize) -> Outcome<SocketHandle> {
    let buffer =
        || udp::PacketBuffer::new(vec![udp::PacketMetadata::EMPTY; datagrams], vec![0; bytes]);
    let mut socket = udp::Socket::new(buffer(), buffer());
    socket.bind(PORT)?;
    Ok(stack.sockets.add(socket))
}

pub fn send(stack: &mut Stack, socket: SocketHandle, node: u16, bytes: &[u8]) -> Result<(), Error> {
    stack.sockets.get_mut::<udp::Socket>(socket).send_slice(bytes, (address(node), PORT)).unwrap();
    stack.poll()
}

#[test]
fn datagrams_of_any_size_arrive_though_their_receiver_is_elsewhere_and_its_socket_small() {
    on_nodes_with(2, PRESETS, |node| {
        let mut stack = Stack::new(node, 0)?;
        let socket = bind(&mut stack, 3, 66_000)?;
        let sizes = [2021, 65_507, 0, 0, 0, 0, 40_000, 65_507].into_iter().chain([9; 200]);
        let datagrams = sizes.zip(0..).map(|(bytes, seed)| pattern(seed % 16, bytes));
        if node.rank() == 1 {
            datagrams.clone().try_for_each(|bytes| send(&mut stack, socket, 0, &bytes))?;
            drop(stack);
            node.barrier();
            return Ok(());
        }
        node.barrier();
        for expected in datagrams {
            stack.poll_until(|sockets| sockets.get::<udp::Socket>(socket).can_recv())?;
            assert!(stack.sockets.get_mut::<udp::Socket>(socket).recv()?.0 == expected);
        }
        Ok(())
    });
}

#[test]
fn a_datagram_that_cannot_arrive_fails_its_poll_once() {
    on_nodes(2, |node| {
        let mut stack = Some(Stack::new(node, 0)?).filter(|_| node.rank() == 0);
        node.barrier();
        let Some(stack) = &mut stack else { return Ok(()) };
        let socket = bind(stack, 1, 66_000)?;
        for (to, bytes, cause) in [(0, 65_508, "65,507"), (2, 1, "address"), (1, 1, "closed")] {
            let error = send(stack, socket, to, &vec![1; bytes]).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            stack.poll()?;
        }
        Ok(())
    });
}

#[test]
fn datagrams_go_round_a_ring_whole() {
    on_nodes(3, |node| {
        let mut stack = Stack::new(node, 0)?;
        let handle = bind(&mut stack, 4, 8192)?;
        let [next, previous] = [1, 2].map(|step| (node.rank() + step) % 3);
        for length in [1, 5, 2020] {
            send(&mut stack, handle, next, &pattern(node.rank(), length))?;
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
    on_nodes_with(2, PRESETS, |node| {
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
