//! Active Messages, and Split-C.

use crate::{LOSSY, assert_refused, on_nodes, on_nodes_with, pattern};
use matchwire_endpoint::active::ActiveMessages;
use matchwire_endpoint::remote_write::RemoteWrite;
use matchwire_endpoint::split_c::{Global, SplitC};
use matchwire_endpoint::{Delivery, Refusal};
use std::time::Duration;

#[test]
fn a_flood_of_requests_from_all_to_all_gets_one_reply_each() {
    const REQUESTS: u64 = 60;
    #[derive(Default)]
    struct Tally {
        handled: u64,
        replies: u64,
        sum: u64,
    }
    on_nodes_with(4, &[&[], LOSSY], |node| {
        let mut port = ActiveMessages::new(node.open(0, 0)?, Tally::default())?;
        let add = port.on_reply(|tally, message| {
            tally.replies += 1;
            tally.sum += message.arguments[0];
        });
        let square_if_odd = port.on_request(move |tally, message| {
            let [number, .., sender] = message.arguments;
            assert_eq!(sender, u64::from(message.node));
            tally.handled += 1;
            (number % 2 == 1).then(|| add.with([number * number]))
        });
        for to in 0..node.size() {
            for number in 0..REQUESTS {
                port.request(to, square_if_odd.with([number, 0, 0, node.rank().into()]))?;
            }
        }
        port.barrier()?;
        let (nodes, Tally { handled, replies, sum }) = (u64::from(node.size()), &port.state);
        let squares: u64 = (1..REQUESTS).step_by(2).map(|number| number * number).sum();
        assert_eq!(
            [*handled, *replies, *sum],
            [REQUESTS, REQUESTS / 2, squares].map(|each| nodes * each)
        );
        let counts = port.endpoint().counts();
        assert_eq!((counts.faults, counts.refused), (0, 0));
        Ok(())
    });
}

#[test]
fn a_bulk_stores_handler_finds_its_bytes_and_a_get_brings_them_back() {
    const BYTES: usize = 70_000;
    on_nodes(2, |node| {
        let mut port = ActiveMessages::new(node.open(0, 3 * BYTES)?, 0)?;
        let (other, segment) = (1 - node.rank(), port.endpoint().segment());
        let check = port.on_request(|checked, message| {
            assert_eq!(
                message.segment.to_vec::<u8>(BYTES..2 * BYTES),
                pattern(message.node, BYTES)
            );
            *checked += 1;
            None
        });
        segment.write(0, &pattern(node.rank(), BYTES));
        assert_refused(
            port.store(other, 3 * BYTES - 1, 0..2, check.with([])),
            Refusal::OutOfBounds,
        );
        port.store(other, BYTES, 0..BYTES, check.with([]))?;
        let back = port.get(other, BYTES, 2 * BYTES..3 * BYTES)?;
        port.endpoint().wait(back)?;
        port.barrier()?;
        assert_eq!(
            (port.state, segment.to_vec(2 * BYTES..3 * BYTES)),
            (1, pattern(node.rank(), BYTES))
        );
        Ok(())
    });
}

#[test]
fn split_phase_puts_and_gets_are_over_at_the_sync() {
    on_nodes(3, |node| {
        let mut space = SplitC::new(node.open(0, 9000)?)?;
        let [next, previous] = [1, 2].map(|step| (node.rank() + step) % 3);
        space.local().write(0, &pattern(node.rank(), 3000));
        space.barrier()?;
        space.put(Global { node: next, offset: 3000 }, 0..3000)?;
        space.get(Global { node: next, offset: 0 }, 6000..9000)?;
        space.sync()?;
        assert_eq!(space.local().to_vec::<u8>(6000..9000), pattern(next, 3000));
        space.put(Global { node: next, offset: 9000 }, &[1])?;
        assert_refused(space.sync(), Refusal::OutOfBounds);
        space.barrier()?;
        assert_eq!(space.local().to_vec::<u8>(3000..6000), pattern(previous, 3000));
        Ok(())
    });
}

#[test]
fn segments_of_unlike_sizes_are_refused_where_an_interface_relies_on_one() {
    on_nodes(3, |node| {
        let open = |number| node.open(number, if node.rank() == 1 { 8 } else { 16 });
        let errors = [ActiveMessages::new(open(0)?, ()).err(), RemoteWrite::new(open(1)?).err()];
        for error in errors.map(|error| error.map(|error| error.to_string().contains("one size"))) {
            assert_eq!(error, (node.rank() == 0).then_some(true));
        }
        Ok(())
    });
}

#[test]
fn with_interrupts_handlers_run_while_a_node_computes() {
    on_nodes(2, |node| {
        for (number, delivery) in [(0, Delivery::Polled), (1, Delivery::Interrupting)] {
            let mut port = ActiveMessages::new(node.open(number, 0)?.delivering(delivery), 0)?;
            let count = port.on_request(|count, _| {
                *count += 1;
                None
            });
            port.request(1 - node.rank(), count.with([]))?;
            port.compute(Duration::from_micros(20))?;
            assert_eq!(port.state, number);
            port.barrier()?;
            assert_eq!(port.state, 1);
            port.endpoint().flush()?;
            node.barrier();
        }
        Ok(())
    });
}
