//! Remote Write, Remote Queues, Hamlyn and Alewife.

use crate::{KEY, assert_refused, is_zero, on_nodes, pattern, shared};
use matchwire_endpoint::alewife::{Alewife, Descriptor};
use matchwire_endpoint::remote_write::{Event, RemoteWrite};
use matchwire_endpoint::{Delivery, Refusal, hamlyn};

#[test]
fn remote_write_gathers_scatters_and_gives_one_event() {
    on_nodes(2, |node| {
        let mut port = RemoteWrite::new(node.open(0, 20_000)?)?;
        let (other, segment) = (1 - node.rank(), port.endpoint().segment());
        segment.write(0, &pattern(node.rank(), 10_000));
        let gather = [9000..9003, 5..5, 100..6100, 7000..7500];
        let scatter = [19_000..20_000, 10_001..15_504];
        port.short(other, u64::MAX)?;
        port.normal(other, &gather, &scatter, 7)?;
        assert!(port.normal(other, &gather, &scatter[1..], 8).is_err());
        port.short(other, 1)?;

        assert_eq!(port.event()?, Event::Short { node: other, value: u64::MAX });
        assert_eq!(port.event()?, Event::Normal { node: other, tag: 7 });
        let theirs = pattern(other, 10_000);
        let sent = gather.map(|part| theirs[part].to_vec()).concat();
        assert_eq!(scatter.map(|part| segment.to_vec::<u8>(part)).concat(), sent);
        assert!(is_zero(segment, 10_000..10_001) && is_zero(segment, 15_504..19_000));
        assert_eq!(port.event()?, Event::Short { node: other, value: 1 });
        port.endpoint().flush()?;
        assert_eq!(port.endpoint().counts().copied_bytes, 0);
        node.barrier();
        Ok(())
    });
}

#[test]
fn remote_queues_keep_each_senders_order_and_a_full_one_stops_no_other() {
    on_nodes(3, |node| {
        let mut endpoint = shared(node, 0, 0)?;
        endpoint.open_queue(1, 3, Delivery::Polled)?;
        endpoint.open_queue(15, 200, Delivery::Interrupting)?;
        node.barrier();
        let keeper = endpoint.peer(0);
        if node.rank() > 0 {
            for value in 0..4 {
                endpoint.enqueue(keeper, 1, value, &[])?;
            }
            endpoint.flush().ok();
            let one_too_many = endpoint.enqueue(keeper, 1, 0, &[])?;
            assert_refused(endpoint.wait(one_too_many), Refusal::QueueFull);
            for value in 0..100 {
                endpoint.enqueue(keeper, 15, value, &pattern(node.rank(), value as usize % 33))?;
            }
            endpoint.flush()?;
        } else {
            let mut next = [0; 3];
            for _ in 0..200 {
                let arrival = endpoint.block(15)?;
                let (from, value) = (arrival.from.node, arrival.value);
                assert_eq!(std::mem::replace(&mut next[usize::from(from)], value + 1), value);
                assert_eq!(arrival.short_message().unwrap(), pattern(from, value as usize % 33));
            }
            assert_eq!(std::iter::from_fn(|| endpoint.poll(1).unwrap()).count(), 4);
        }
        node.barrier();
        Ok(())
    });
}

#[test]
fn a_hamlyn_message_completes_with_its_last_packet_in_any_order() {
    const SOURCE: std::ops::Range<usize> = 8000..11_000;
    on_nodes(2, |node| {
        let slot = hamlyn::Slot { number: 2, key: KEY, queue: 1, start: 64, area_bytes: 6000 };
        let mut endpoint = node.open(0, SOURCE.end)?;
        let (other, segment) = (endpoint.peer(1 - node.rank()), endpoint.segment());
        endpoint.connect(other)?;
        endpoint.open_queue(slot.queue, 8, Delivery::Polled)?;
        slot.open(&mut endpoint)?;
        for order in 0..24 {
            let (entry, offset, metadata) = (order as u8 % 8, 100 * order, [order as u64; 6]);
            segment.write(SOURCE.start, &pattern(order as u16, SOURCE.len()));
            let message = hamlyn::Message { entry, offset, source: SOURCE, metadata };
            let (mut packets, mut choices) = (slot.packets(other, &message, 1000)?, order);
            assert_eq!(packets.len(), 4);
            while !packets.is_empty() {
                node.barrier();
                assert!(endpoint.poll(slot.queue)?.is_none(), "order {order} ended early");
                node.barrier();
                let choice = choices % packets.len();
                choices /= packets.len();
                packets.remove(choice).send(&mut endpoint)?;
                endpoint.flush()?;
            }
            let received = slot.receive(&mut endpoint)?;
            assert_eq!((received.entry, received.metadata), (entry, metadata));
            assert_eq!(received.bytes.start, slot.start + 512 + offset);
            assert_eq!(segment.to_vec::<u8>(received.bytes), pattern(order as u16, SOURCE.len()));
        }
        let message = hamlyn::Message { entry: 0, offset: 0, source: SOURCE, metadata: [0; 6] };
        for wrong in [
            hamlyn::Message { offset: 3001, ..message.clone() },
            hamlyn::Message { source: 10_000..11_001, ..message.clone() },
        ] {
            assert_refused(slot.send(&mut endpoint, other, &wrong), Refusal::OutOfBounds);
        }
        slot.send(&mut endpoint, other, &message)?;
        assert_eq!(slot.receive(&mut endpoint)?.bytes.len(), SOURCE.len());
        hamlyn::Slot { key: KEY + 1, ..slot }.send(&mut endpoint, other, &message)?;
        assert_refused(endpoint.flush(), Refusal::WrongKey);
        node.barrier();
        Ok(())
    });
}

#[test]
fn an_alewife_receiver_stores_back_or_discards_by_the_head() {
    const MESSAGES: u64 = 20;
    on_nodes(2, |node| {
        let mut port = Alewife::new(node.open(0, 20_000)?)?;
        let (segment, sent) = (port.endpoint().segment(), pattern(0, 10_000));
        if node.rank() == 0 {
            segment.write(0, &sent);
            for number in 0..MESSAGES {
                let blocks = [number as usize..3000, 5000..5007];
                port.launch(1, &Descriptor { operands: &[number, 77], blocks: &blocks })?;
            }
            assert!(port.launch(1, &Descriptor { operands: &[0; 4], blocks: &[0..1] }).is_err());
        } else {
            for number in 0..MESSAGES {
                let (head, expected) =
                    (port.head()?, [&sent[number as usize..3000], &sent[5000..5007]].concat());
                assert_eq!(
                    (head.node(), head.operands(), head.bytes()),
                    (0, &[number, 77][..], expected.len())
                );
                assert!(is_zero(segment, 0..20_000));
                if number % 3 == 0 {
                    port.discard(head)?;
                    continue;
                }
                port.store_back(head, 10_001)?;
                assert_eq!(segment.to_vec::<u8>(10_001..10_001 + expected.len()), expected);
                segment.write(10_001, &vec![0_u8; expected.len()]);
            }
        }
        port.await_decisions()?;
        node.barrier();
        Ok(())
    });
}
