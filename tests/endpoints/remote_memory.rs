//! Remote memory, and Hybrid Deposit.

use crate::{KEY, LOSSY, assert_refused, is_zero, on_nodes, on_nodes_with, pattern, shared};
use matchwire_endpoint::{Delivery, NoticeKind, Place, Refusal, Update};

#[test]
fn writes_and_reads_of_any_size_move_their_bytes_and_no_others() {
    const HALF: usize = 80_000;
    let paths = ["auto", "pio", "wc", "dma"].map(|path| format!("host.send_path={path}"));
    let [auto, pio, wc, dma] = paths.each_ref().map(|path| ["--set", path]);
    on_nodes_with(2, &[&auto, &pio, &wc, &dma, &["--preset", "ecp5"]], |node| {
        let mut endpoint = shared(node, 0, 2 * HALF)?;
        let (segment, other) = (endpoint.segment(), 1 - node.rank());
        let far = Place::new(endpoint.peer(other), 0, KEY, 0);
        segment.write(0, &pattern(node.rank(), HALF));
        for length in [0, 1, 8, 9, 63, 513, 2048, 2049, 66_000] {
            let (from, to) = (length % 7, HALF + length % 61 + 1);
            for is_write in [true, false] {
                segment.write(HALF, &[0_u8; HALF]);
                node.barrier();
                if is_write {
                    endpoint.write(far.at(to), from..from + length)?;
                } else {
                    endpoint.read(far.at(from), to..to + length)?;
                }
                endpoint.flush()?;
                node.barrier();
                assert_eq!(
                    segment.to_vec::<u8>(to..to + length),
                    pattern(other, from + length)[from..]
                );
                assert!(is_zero(segment, HALF..to) && is_zero(segment, to + length..2 * HALF));
            }
        }
        assert_eq!(endpoint.counts().copied_bytes, 0);
        Ok(())
    });
}

#[test]
fn an_atomic_gives_the_old_value_and_leaves_the_new() {
    on_nodes(2, |node| {
        let mut endpoint = shared(node, 0, 16)?;
        let word = Place::new(endpoint.peer(1 - node.rank()), 0, KEY, 0);
        node.barrier();
        let steps = [
            (Update::Add(-5_i64), 0),
            (Update::Max(-7), -5),
            (Update::Min(-7), -5),
            (Update::Swap(0b1100), -7),
            (Update::And(0b0110), 0b1100),
            (Update::Or(0b0011), 0b0100),
            (Update::Xor(0b1001), 0b0111),
            (Update::CompareSwap { expected: 0, new: 1 }, 0b1110),
            (Update::CompareSwap { expected: 0b1110, new: 42 }, 0b1110),
        ];
        for (update, old) in steps {
            let ticket = endpoint.atomic(word, update)?;
            assert_eq!(endpoint.wait(ticket)?, old, "{update:?}");
        }
        endpoint.atomic(word.at(12), Update::Add(1.5_f32))?;
        endpoint.atomic(word.at(12), Update::Add(0.25_f32))?;
        endpoint.flush()?;
        node.barrier();
        let segment = endpoint.segment();
        assert_eq!((segment.get(0), segment.get(8), segment.get(12)), (42_i64, 0_u32, 1.75_f32));
        Ok(())
    });
}

#[test]
fn each_access_is_notified_only_if_it_asks() {
    on_nodes(2, |node| {
        let mut endpoint = shared(node, 0, 8192)?;
        endpoint.open_queue(1, 8, Delivery::Polled)?;
        let other = endpoint.peer(1 - node.rank());
        let quiet = Place::new(other, 0, KEY, 0);
        node.barrier();
        for place in [quiet, quiet.notify(1)] {
            endpoint.write(place.at(100).tagged(9), 0..5000)?;
            endpoint.read(place.at(24), 6000..6010)?;
            endpoint.atomic(place.at(8184), Update::Add(3_u64))?;
        }
        endpoint.flush()?;
        node.barrier();
        let mut arrivals = Vec::new();
        while let Some(arrival) = endpoint.poll(1)? {
            assert_eq!(arrival.from, other);
            arrivals.push((arrival.kind, arrival.range, arrival.value));
        }
        let expected = [
            (NoticeKind::Written, 100..5100, 9),
            (NoticeKind::Read, 24..34, 0),
            (NoticeKind::Updated, 8184..8192, 3),
        ];
        assert_eq!(arrivals, expected);
        Ok(())
    });
}

#[test]
fn sixteen_nodes_draw_every_number_once_even_on_lossy_links() {
    const DRAWS: usize = 16;
    on_nodes_with(16, &[&[], LOSSY], |node| {
        let all = DRAWS * usize::from(node.size());
        let mut endpoint = shared(node, 0, 8 * (1 + all))?;
        let counter = Place::new(endpoint.peer(0), 0, KEY, 0);
        node.barrier();
        let draws: Result<Vec<_>, _> =
            (0..DRAWS).map(|_| endpoint.atomic(counter, Update::Add(1_u64))).collect();
        for (draw, ticket) in draws?.into_iter().enumerate() {
            let (number, cell) =
                (endpoint.wait(ticket)?, 1 + DRAWS * usize::from(node.rank()) + draw);
            endpoint.write(counter.at(8 * cell), &number.to_le_bytes())?;
        }
        endpoint.flush()?;
        node.barrier();
        if node.rank() == 0 {
            let mut numbers = endpoint.segment().to_vec::<u64>(0..8 * (1 + all));
            numbers.sort_unstable();
            // The counter itself is the last.
            assert_eq!(numbers, (0..=all as u64).collect::<Vec<_>>());
        }
        Ok(())
    });
}

#[test]
fn deposits_of_many_senders_pack_a_log_until_it_is_full() {
    const START: usize = 40;
    on_nodes(4, |node| {
        let entry = |rank: u16| pattern(rank, 11 * usize::from(rank + 1));
        let end = START + 5 * (0..node.size()).map(|rank| entry(rank).len()).sum::<usize>();
        let mut endpoint = shared(node, 0, end)?;
        endpoint.set_register(0, 3, START as u32)?;
        endpoint.open_queue(1, 32, Delivery::Polled)?;
        let (log, own) = (Place::new(endpoint.peer(0), 0, KEY, 0), entry(node.rank()));
        let append = log.deposit(3, own.len() as u32).notify(1);
        node.barrier();
        for _ in 0..5 {
            endpoint.write(append, &own)?;
        }
        endpoint.flush()?;
        node.barrier();
        let too_late = endpoint.write(append, &own)?;
        assert_refused(endpoint.wait(too_late), Refusal::OutOfBounds);
        let unmoved = endpoint.write(log.relative(3), &[])?;
        assert_eq!(endpoint.wait(unmoved)? as usize, end);

        let mut next = START;
        while let Some(arrival) = endpoint.poll(1)? {
            assert_eq!(std::mem::replace(&mut next, arrival.range.end), arrival.range.start);
            assert_eq!(endpoint.segment().to_vec::<u8>(arrival.range), entry(arrival.from.node));
        }
        assert_eq!(next, if node.rank() == 0 { end } else { START });
        node.barrier();
        Ok(())
    });
}
