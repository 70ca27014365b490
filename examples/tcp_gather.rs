//! The other nodes send a megabyte in all to node 0 by TCP, with sockets of several sizes.
//!
//! `cargo build --release --examples && matchwire run -n 4 target/release/examples/tcp_gather`

use matchwire_endpoint::Node;
use matchwire_endpoint::ip::smoltcp::iface::SocketSet;
use matchwire_endpoint::ip::smoltcp::socket::tcp::{Socket, SocketBuffer, State};
use matchwire_endpoint::ip::{Stack, address};
use std::time::{Duration, Instant};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const BYTES: usize = 1_000_000;

pub fn main() -> Outcome {
    matchwire_endpoint::run(|node| {
        assert!(node.size() > 1, "it takes two or more");
        for socket_bytes in [256, 512, 1 << 10, 8 << 10, 64 << 10, 4 << 20] {
            let taken =
                gather(node, socket_bytes, BYTES / usize::from(node.size() - 1), Duration::ZERO)?;
            if node.rank() == 0 {
                println!("sockets of {socket_bytes} bytes: {taken:?} (simulated)");
            }
        }
        Ok(())
    })
}

/// Every other node sends so many `bytes` to node 0, which has `work` after each read, and closes.
/// Gives how long that took.
pub fn gather(node: &Node, socket_bytes: usize, bytes: usize, work: Duration) -> Outcome<Duration> {
    let (mut stack, rank) = (Stack::new(node, 0)?, node.rank());
    let mut streams = Vec::new();
    for sender in (1..node.size()).filter(|&sender| rank == 0 || sender == rank) {
        let buffer = || SocketBuffer::new(vec![0; socket_bytes]);
        let mut socket = Socket::new(buffer(), buffer());
        match rank {
            0 => socket.listen(sender)?,
            _ => socket.connect(stack.interface.context(), (address(0), sender), 49_152)?,
        }
        streams.push((
            stack.sockets.add(socket),
            Vec::from_iter((0..bytes).map(|at| (at % 251) as u8 ^ sender as u8)),
            0,
        ));
    }
    let is_over = |socket: &Socket| matches!(socket.state(), State::Closed | State::TimeWait);
    let has_work = |socket: &Socket| match rank {
        0 => socket.can_recv() || socket.state() == State::CloseWait,
        _ => socket.can_send(),
    };
    let handles = Vec::from_iter(streams.iter().map(|stream| stream.0));
    let all_are_over = |sockets: &SocketSet| handles.iter().all(|&at| is_over(sockets.get(at)));
    node.barrier();
    let start = Instant::now();
    while !all_are_over(&stack.sockets) {
        stack.poll_until(|sockets| {
            all_are_over(sockets) || handles.iter().any(|&at| has_work(sockets.get(at)))
        })?;
        for (handle, data, done) in &mut streams {
            let socket = stack.sockets.get_mut::<Socket>(*handle);
            if rank == 0 && socket.can_recv() {
                let count = |come: &mut [u8]| {
                    (come.len(), data[*done..].starts_with(come).then_some(come.len()))
                };
                *done += socket.recv(count)?.expect("the right bytes");
            } else if rank > 0 && socket.can_send() {
                *done += socket.send_slice(&data[*done..])?;
            }
            if *done == bytes && has_work(socket) {
                socket.close();
            }
        }
        if rank == 0 && !work.is_zero() {
            stack.endpoint().compute(work, |_| Ok(()))?;
        }
    }
    assert!(streams.iter().all(|stream| stream.2 == bytes));
    let taken = start.elapsed();
    node.barrier();
    Ok(taken)
}
