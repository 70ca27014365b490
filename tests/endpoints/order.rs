//! What may pass a read, and what may not.

use crate::{KEY, Outcome, on_nodes_with, shared};
use matchwire_endpoint::{Delivery, Endpoint, Node, Place, Update};

const FLAG: usize = 0;
const DATA: std::ops::Range<usize> = 64..30_064;

/// Node 1 reads and then gives a sign, at which node 0 overwrites what is read. Says whether node 1
/// has got only the old bytes.
fn read_is_whole(
    node: &Node,
    read_and_sign: impl FnOnce(&mut Endpoint, Place) -> Outcome,
    await_sign: impl FnOnce(&mut Endpoint) -> Outcome,
) -> Outcome<bool> {
    let mut endpoint = shared(node, 0, DATA.end)?;
    endpoint.open_queue(1, 4, Delivery::Polled)?;
    let (segment, owner) = (endpoint.segment(), Place::new(endpoint.peer(0), 0, KEY, FLAG));
    segment.write(DATA.start, &vec![1 - node.rank() as u8; DATA.len()]);
    node.barrier();
    if node.rank() == 0 {
        await_sign(&mut endpoint)?;
        segment.write(DATA.start, &vec![2_u8; DATA.len()]);
    } else {
        read_and_sign(&mut endpoint, owner)?;
        endpoint.flush()?;
    }
    node.barrier();
    Ok(segment.to_vec::<u8>(DATA).iter().all(|&byte| byte == 1))
}

#[test]
fn nothing_that_tells_the_owner_passes_a_read() {
    on_nodes_with(2, crate::PRESETS, |node| {
        for way in ["enqueue", "atomic", "write", "own notice"] {
            let read_and_sign = |endpoint: &mut Endpoint, owner: Place| {
                let from = if way == "own notice" { owner.notify(1) } else { owner };
                endpoint.read(from.at(DATA.start), DATA)?;
                match way {
                    "enqueue" => drop(endpoint.enqueue(endpoint.peer(0), 1, 0, &[])?),
                    "atomic" => drop(endpoint.atomic(owner, Update::Add(1_u64))?),
                    "write" => drop(endpoint.write(owner.notify(1), &[1])?),
                    _ => {}
                }
                Ok(())
            };
            let is_whole = read_is_whole(node, read_and_sign, |endpoint| {
                match way {
                    "atomic" => _ = endpoint.await_change(FLAG, 0),
                    _ => _ = endpoint.receive(1)?,
                }
                Ok(())
            })?;
            assert!(is_whole || node.rank() == 0, "{way}");
        }
        Ok(())
    });
}

#[test]
fn a_plain_write_passes_a_read_on_both_backends() {
    on_nodes_with(2, crate::PRESETS, |node| {
        let mut endpoint = shared(node, 0, DATA.end)?;
        node.barrier();
        if node.rank() == 1 {
            let owner = Place::new(endpoint.peer(0), 0, KEY, FLAG);
            endpoint.read(owner.at(DATA.start), DATA)?;
            endpoint.write(owner.at(DATA.end - 1), &[3])?;
            endpoint.flush()?;
            assert_eq!(endpoint.segment().get::<u8>(DATA.end - 1), 3);
        }
        node.barrier();
        Ok(())
    });
}

#[test]
fn a_long_access_is_noticed_once_with_its_whole_range() {
    const BYTES: usize = 70_000;
    crate::on_nodes(1, |node| {
        let mut endpoint = shared(node, 0, 3 * BYTES)?;
        endpoint.open_queue(1, 4, Delivery::Polled)?;
        endpoint.set_register(0, 2, 100)?;
        endpoint.segment().write(107, &crate::pattern(0, BYTES));
        let from = Place::new(endpoint.peer(0), 0, KEY, 7).relative(2).notify(1);
        endpoint.read(from, 2 * BYTES..3 * BYTES)?;
        endpoint.flush()?;
        assert!(endpoint.segment().to_vec::<u8>(2 * BYTES..3 * BYTES) == crate::pattern(0, BYTES));
        assert_eq!(endpoint.receive(1)?.range, 107..107 + BYTES);
        let to = Place::new(endpoint.peer(0), 0, KEY, BYTES + 200).notify(1).tagged(9);
        endpoint.write(to, 0..BYTES)?;
        endpoint.write(to, &[1; 5000])?;
        for bytes in [BYTES, 5000] {
            let arrival = endpoint.receive(1)?;
            assert_eq!((arrival.range, arrival.value), (BYTES + 200..BYTES + 200 + bytes, 9));
        }
        assert!(endpoint.poll(1)?.is_none());
        Ok(())
    });
}
