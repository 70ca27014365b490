//! TCP streams, whatever their sockets' sizes and their readers' habits.

use crate::examples::tcp_gather::gather;
use crate::{Outcome, PRESETS, on_nodes, on_nodes_with, pattern};
use matchwire_endpoint::Node;
use matchwire_endpoint::ip::smoltcp::socket::tcp::{Socket, SocketBuffer};
use matchwire_endpoint::ip::{Stack, address};
use std::time::Duration;

fn no_size_takes_twice_the_best(node: &Node, bytes: usize) -> Outcome {
    let sizes = [1 << 10, 8 << 10, 64 << 10, 4 << 20];
    let times = sizes.map(|size| gather(node, size, bytes, Duration::ZERO).unwrap());
    let [best, worst] = [times.iter().min(), times.iter().max()].map(|time| *time.unwrap());
    assert!(node.rank() > 0 || (worst <= 2 * best && best < Duration::from_millis(1)), "{times:?}");
    Ok(())
}

#[test]
fn one_sender_is_as_quick_with_any_socket() {
    on_nodes_with(2, PRESETS, |node| no_size_takes_twice_the_best(node, 300_000));
}

#[test]
fn three_senders_are_as_quick_with_any_socket() {
    on_nodes_with(4, PRESETS, |node| no_size_takes_twice_the_best(node, 100_000));
}

#[test]
fn a_stream_closes_and_waits_for_no_timer_however_slow_its_reader() {
    on_nodes_with(3, PRESETS, |node| {
        for (socket_bytes, bytes) in [(7, 100), (2008, 10_000), (65_536, 100_000)] {
            let taken = gather(node, socket_bytes, bytes, Duration::from_micros(20))?;
            assert!(taken < Duration::from_millis(5), "{taken:?} with {socket_bytes}");
        }
        // The senders' timers run out meanwhile.
        gather(node, 5000, 12_000, Duration::from_secs(3)).map(drop)
    });
}

#[test]
fn what_was_acknowledged_arrives_though_its_sender_aborts_and_a_writer_hears_of_that() {
    on_nodes(2, |node| {
        let (mut stack, bytes) = (Stack::new(node, 0)?, pattern(0, 5000));
        for port in 1..=3 {
            let mut socket =
                Socket::new(SocketBuffer::new(vec![0; 99]), SocketBuffer::new(vec![0; 5000]));
            match node.rank() {
                0 if port < 3 => socket.listen(port)?,
                0 => {}
                _ => socket.connect(stack.interface.context(), (address(0), port), port)?,
            }
            let (handle, mut come) = (stack.sockets.add(socket), Vec::new());
            node.barrier();
            stack.poll_until(|sockets| {
                let socket = sockets.get_mut::<Socket>(handle);
                socket.may_send() || !socket.is_open()
            })?;
            if node.rank() == 1 && port < 3 {
                stack.sockets.get_mut::<Socket>(handle).send_slice(&bytes)?;
                stack.poll_until(|sockets| sockets.get::<Socket>(handle).send_queue() == 0)?;
                stack.sockets.get_mut::<Socket>(handle).abort();
                stack.poll()?;
            } else if node.rank() == 0 && port == 3 {
                std::thread::sleep(Duration::from_micros(20));
                stack.poll()?;
            }
            while stack.sockets.get::<Socket>(handle).is_open() {
                let socket = stack.sockets.get_mut::<Socket>(handle);
                match port {
                    1 => socket.recv(|more| (more.len(), come.extend_from_slice(more)))?,
                    _ => drop(socket.send_slice(&[1])?),
                }
                stack.poll()?;
            }
            if node.rank() == 0 && port == 1 {
                let socket = stack.sockets.get_mut::<Socket>(handle);
                while socket.can_recv() {
                    socket.recv(|more| (more.len(), come.extend_from_slice(more)))?;
                }
                assert!(come == bytes);
            }
            node.barrier();
        }
        Ok(())
    });
}
