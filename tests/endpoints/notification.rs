//! Interrupts: their coalescing, their cost, and faults.

use crate::{KEY, Outcome, on_nodes, on_nodes_with, shared};
use matchwire_endpoint::{Delivery, Endpoint, Place};
use std::time::{Duration, Instant};

const WORK: Duration = Duration::from_micros(200);

/// Rank 0 sends so many messages 10 µs apart. Gives how many each of rank 1's interrupts found.
fn batches(endpoint: &mut Endpoint, messages: u64) -> Outcome<Vec<usize>> {
    let (node, mut batches) = (*endpoint.node(), Vec::new());
    node.barrier();
    if node.rank() == 0 {
        for value in 0..messages {
            endpoint.enqueue(endpoint.peer(1), 1, value, &[])?;
            std::thread::sleep(Duration::from_micros(10));
        }
    } else {
        endpoint.compute(WORK, |endpoint| {
            batches.push(std::iter::from_fn(|| endpoint.poll(1).unwrap()).count());
            Ok(())
        })?;
    }
    Ok(batches)
}

#[test]
fn interrupts_coalesce_by_count_and_by_delay_and_cost_what_the_setting_says() {
    on_nodes_with(2, &[&["--set", "host.interrupt_ns=5000"]], |node| {
        let mut endpoint = shared(node, 0, 0)?;
        endpoint.open_queue(1, 100, Delivery::Interrupting)?;
        let start = Instant::now();
        let each = batches(&mut endpoint, 6)?;
        let taken = start.elapsed();
        endpoint.moderate(4, Duration::from_micros(50))?;
        let coalesced = batches(&mut endpoint, 10)?;
        if node.rank() == 1 {
            assert_eq!((each, coalesced), (vec![1; 6], vec![4, 4, 2]));
            assert_eq!(endpoint.counts().interrupts, 9);
            // The rest is the barrier.
            assert!((30..35).contains(&(taken - WORK).as_micros()), "{taken:?}");
        }
        node.barrier();
        Ok(())
    });
}

#[test]
fn a_polled_queue_never_interrupts_and_a_refusal_interrupts_only_its_sender() {
    on_nodes(2, |node| {
        let mut endpoint = shared(node, 0, 8)?;
        endpoint.open_queue(1, 100, Delivery::Polled)?;
        endpoint.moderate(200, Duration::from_micros(250))?;
        assert!(batches(&mut endpoint, 3)?.is_empty());
        assert!(endpoint.block(1).unwrap_err().to_string().contains("open it as interrupting"));
        node.barrier();
        if node.rank() == 0 {
            endpoint.write(Place::new(endpoint.peer(1), 0, KEY + 1, 0), &[1])?;
        }
        let mut seen = Vec::new();
        endpoint.compute(Duration::from_micros(10), |endpoint| {
            let counts = endpoint.counts();
            seen.push((counts.faults, counts.refused));
            Ok(())
        })?;
        assert_eq!(seen, if node.rank() == 0 { vec![(1, 0)] } else { vec![] });
        assert_eq!(endpoint.counts().refused, u64::from(node.rank()));
        Ok(())
    });
}
