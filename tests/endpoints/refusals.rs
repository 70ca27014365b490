//! A refused access changes nothing, however long it is, and disturbs nobody.

use crate::{KEY, PRESETS, assert_refused, is_zero, on_nodes, on_nodes_with, pattern, shared};
use matchwire_endpoint::remote_write::RemoteWrite;
use matchwire_endpoint::{Data, Delivery, Error, Place, Refusal};
use std::time::Duration;

const BYTES: usize = 70_000;

#[test]
fn no_part_of_a_long_access_lands_if_any_is_refused() {
    on_nodes_with(2, PRESETS, |node| {
        let mut endpoint = shared(node, 0, 2 * BYTES)?;
        endpoint.open_queue(1, 3, Delivery::Polled)?;
        let (segment, bytes) = (endpoint.segment(), pattern(0, BYTES));
        let (own, far) = (0..BYTES, BYTES..2 * BYTES);
        segment.write(0, &bytes);
        node.barrier();
        if node.rank() == 1 {
            let place = Place::new(endpoint.peer(0), 0, KEY, BYTES);
            for _ in 0..4 {
                endpoint.enqueue(endpoint.peer(0), 1, 0, &[])?;
            }
            for (to, data, refusal) in [
                (place.notify(1), Data::Segment(0..9000), Refusal::QueueFull),
                (place.notify(1), Data::Segment(own.clone()), Refusal::QueueFull),
                (place.notify(1), Data::Bytes(&bytes[..5000]), Refusal::QueueFull),
                (place.at(BYTES + 1), Data::Segment(own), Refusal::OutOfBounds),
                (place.at(2 * BYTES - 4999), Data::Bytes(&bytes[..5000]), Refusal::OutOfBounds),
                (place.at(0), Data::Segment(BYTES + 1..2 * BYTES + 1), Refusal::OutOfBounds),
            ] {
                let written = endpoint.write(to, data)?;
                assert_refused(endpoint.wait(written), refusal);
            }
            endpoint.expose(0, 0..0, KEY, matchwire_endpoint::Rights::None)?;
            for (from, into, refusal) in [
                (place.at(0).notify(1), far.clone(), Refusal::QueueFull),
                (place.at(0).notify(1), BYTES..BYTES + 10, Refusal::QueueFull),
                (place.at(0), BYTES + 1..2 * BYTES + 1, Refusal::OutOfBounds),
                (place.at(BYTES + 1), 0..BYTES, Refusal::OutOfBounds),
            ] {
                let read = endpoint.read(from, into)?;
                assert_refused(endpoint.wait(read), refusal);
            }
        }
        node.barrier();
        assert!(segment.to_vec::<u8>(0..BYTES) == bytes && is_zero(segment, far));
        Ok(())
    });
}

#[test]
fn writes_that_race_for_the_last_entries_land_whole_or_not_at_all() {
    const EACH: usize = 9000;
    on_nodes(7, |node| {
        let (mut endpoint, rank) = (shared(node, 0, 7 * EACH)?, node.rank());
        endpoint.open_queue(1, 3, Delivery::Polled)?;
        let part = |rank: u16| usize::from(rank) * EACH..usize::from(rank + 1) * EACH;
        node.barrier();
        if rank > 0 {
            endpoint.segment().write(0, &pattern(rank, EACH));
            let place = Place::new(endpoint.peer(0), 0, KEY, part(rank).start);
            let written = endpoint.write(place.notify(1), 0..EACH)?;
            let outcome = endpoint.wait(written);
            assert!(matches!(outcome, Ok(_) | Err(Error::Refused(Refusal::QueueFull))));
        }
        node.barrier();
        if rank == 0 {
            let arrivals = std::iter::from_fn(|| endpoint.poll(1).unwrap());
            let winners = Vec::from_iter(arrivals.map(|arrival| arrival.from.node));
            assert_eq!(winners.len(), 4);
            for sender in 1..7 {
                let won = winners.contains(&sender);
                let expected = if won { pattern(sender, EACH) } else { vec![0; EACH] };
                assert!(endpoint.segment().to_vec::<u8>(part(sender)) == expected, "{sender}");
            }
        }
        Ok(())
    });
}

#[test]
fn no_stretch_of_a_scattered_message_lands_without_its_event() {
    on_nodes(1, |node| {
        let mut port = RemoteWrite::new(node.open(0, 64)?)?;
        port.endpoint().segment().write(0, &[1_u8; 16]);
        for _ in 0..4096 {
            port.short(0, 0)?;
        }
        let sent = port.normal(0, &[0..16], &[16..24, 40..48], 0)?;
        assert_refused(port.endpoint().wait(sent), Refusal::QueueFull);
        assert!(is_zero(port.endpoint().segment(), 16..64));
        Ok(())
    });
}

#[test]
fn clients_that_retry_do_not_keep_a_server_from_its_work() {
    on_nodes(3, |node| {
        let mut endpoint = shared(node, 0, 0)?;
        endpoint.open_queue(1, 1, Delivery::Polled)?;
        node.barrier();
        for job in 0..if node.rank() == 0 { 10 } else { 5 } {
            if node.rank() == 0 {
                endpoint.receive(1)?;
                endpoint.compute(Duration::from_micros(5), |_| panic!("interrupted"))?;
                continue;
            }
            while endpoint
                .enqueue(endpoint.peer(0), 1, job, &[])
                .and_then(|t| endpoint.wait(t))
                .is_err()
            {}
        }
        node.barrier();
        let counts = endpoint.counts();
        assert!(node.rank() > 0 || (counts.refused > 10 && counts.interrupts == 0), "{counts:?}");
        Ok(())
    });
}
