//! The checks. Each returns a summary of what it showed.

use crate::failure::{Cause, expect};
use crate::node::{Buffer, EAGER_LIMIT, Envelope, Node};
use matchwire_driver::{Cookie, Outcome, Receipt, Reduction, SendPath};
use matchwire_spec::bridge::NODES;
use matchwire_spec::{Element, Engine, NodeId, READ_BURST_BYTES, TreeEntry};
use std::io::{Read, Write};

type Nodes<'a, L> = [Node<'a, L>; 2];
type Check<L> = fn(&mut Nodes<L>) -> Result<String, Cause>;

pub fn all<L: Read + Write>() -> [(&'static str, Check<L>); 7] {
    [
        ("ping-pong", ping_pong),
        ("wildcard matching", wildcards),
        ("unexpected messages", unexpected),
        ("eager DMA", |nodes| dma(nodes, 0, EAGER_LIMIT as usize / 2 + 11, (3, 6))),
        ("rendezvous DMA", |nodes| dma(nodes, 1, READ_BURST_BYTES + 19, (5, 2))),
        ("allreduce", allreduce),
        ("handlers", crate::handlers::check),
    ]
}

fn ping_pong<L: Read + Write>(nodes: &mut Nodes<L>) -> Result<String, Cause> {
    for (from, to, message) in [(0, 1, b"ping"), (1, 0, b"pong")] {
        let (source, tag) = (nodes[from].number, 0xabc_def0);
        let buffer = nodes[to].buffer(message.len(), 2)?;
        nodes[to].post((Some(source), Some(tag)), buffer.span, 1)?;
        nodes[from].send_inline((source, tag), message)?;
        expect_delivery(&mut nodes[to], 1, (source, tag), &buffer, message)?;
    }
    Ok("a message went each way".into())
}

/// The oldest receive that fits must win, whatever its kind.
fn wildcards<L: Read + Write>([sender, receiver]: &mut Nodes<L>) -> Result<String, Cause> {
    let receives =
        [(Some(0), Some(7)), (None, Some(7)), (Some(0), None), (Some(0), Some(7)), (None, None)];
    let messages_and_winners = [((3, 9), 4), ((0, 7), 0), ((0, 7), 1), ((0, 7), 2), ((0, 7), 3)];
    let mut buffers = Vec::new();
    for (cookie, wanted) in (0..).zip(receives) {
        let buffer = receiver.buffer(4, 2)?;
        receiver.post(wanted, buffer.span, cookie)?;
        buffers.push(buffer);
    }
    for (envelope, winner) in messages_and_winners {
        let message = pattern(4, winner as u8);
        sender.send_inline(envelope, &message)?;
        expect_delivery(receiver, winner, envelope, &buffers[winner as usize], &message)?;
    }
    Ok(format!("{} exact, any-source and any-tag receives matched oldest first", receives.len()))
}

/// A receive must pass over an older message that it does not want, and leave it for the next.
fn unexpected<L: Read + Write>([sender, receiver]: &mut Nodes<L>) -> Result<String, Cause> {
    let message = |tag| pattern(8, tag as u8);
    for tag in [11, 12] {
        sender.send_inline((0, tag), &message(tag))?;
    }
    let buffer = receiver.buffer(8, 8)?;
    for (wanted, tag) in [((None, Some(12)), 12), ((Some(0), None), 11)] {
        receiver.post(wanted, buffer.span, tag)?;
        let (receipt, buffered) = match receiver.complete(tag)? {
            Outcome::Buffered(receipt, buffered) => (receipt, buffered),
            other => return Err(Cause::Wrong(format!("an early message ended as {other:?}"))),
        };
        expect("the receipt", receipt, Receipt { source: 0, tag, length: 8 })?;
        let mut collected = vec![0; 8];
        receiver.endpoint.collect(buffered, &mut collected)?;
        expect("the buffered payload", collected, message(tag))?;
    }
    Ok("2 waited for their receives, and were claimed out of order".into())
}

/// `skews` say how far into a word the two buffers start.
fn dma<L: Read + Write>(
    nodes: &mut Nodes<L>,
    from: usize,
    bytes: usize,
    skews: (usize, usize),
) -> Result<String, Cause> {
    let [sender, receiver] = nodes.get_disjoint_mut([from, 1 - from]).expect("there are two");
    let (source, tag) = (sender.number, 20);
    let message = pattern(bytes, from as u8);
    let payload = sender.stage(&message, skews.0)?;
    let buffer = receiver.buffer(bytes, skews.1)?;
    receiver.post((Some(source), Some(tag)), buffer.span, 2)?;
    sender.send((source, tag), payload, 3, SendPath::Dma)?;
    expect_delivery(receiver, 2, (source, tag), &buffer, &message)?;
    expect("the send's outcome", sender.complete(3)?, Outcome::Done)?;
    Ok(format!("{bytes} unaligned bytes arrived, and their guard bytes are intact"))
}

fn allreduce<L: Read + Write>(nodes: &mut Nodes<L>) -> Result<String, Cause> {
    if !nodes.iter().all(|node| node.endpoint.capabilities().has(Engine::Collectives)) {
        return Ok("this design leaves collectives out".into());
    }
    // A carry, a cancellation, a rounding, a change of sign and a lost operand.
    let vectors = [[1.5, 1e9 + 0.25, 0.1, 3.0, 1e300], [2.75, -1e9, 0.2, -7.5, 1.0_f64]];
    let bytes = |vector: [f64; 5]| vector.map(f64::to_le_bytes).concat();
    let sums = bytes(std::array::from_fn(|i| vectors[0][i] + vectors[1][i]));
    let tree = TreeEntry { children: 0b11, is_root: true, ..TreeEntry::default() };
    // The first store frees what an earlier run has left.
    for entry in [TreeEntry::default(), tree] {
        nodes[0].endpoint.store_tree(NodeId::from_index(NODES), entry, Cookie(4))?;
        expect("the switch's answer", nodes[0].complete(4)?, Outcome::Done)?;
    }
    let sum = Reduction { element: Element::F64, bytes: sums.len(), ..Reduction::default() };
    let mut results = Vec::new();
    for (node, vector) in nodes.iter_mut().zip(vectors.map(bytes)) {
        let payload = node.stage(&vector, 0)?;
        let result = node.buffer(sums.len(), 8)?;
        let reduction = Reduction { result: Some(result.span.address), ..sum };
        node.endpoint.reduce(reduction, Some(payload), Cookie(4))?;
        results.push(result);
    }
    for (node, result) in nodes.iter_mut().zip(results) {
        expect("the reduction's outcome", node.complete(4)?, Outcome::Done)?;
        node.expect_contents(&result, &sums)?;
    }
    Ok(format!("the switch summed {} doubles for both cards, bit for bit", vectors[0].len()))
}

fn expect_delivery<L: Read + Write>(
    receiver: &mut Node<L>,
    cookie: u32,
    (source, tag): Envelope,
    buffer: &Buffer,
    message: &[u8],
) -> Result<(), Cause> {
    let receipt = Receipt { source, tag, length: message.len() as u32 };
    expect("the receive's outcome", receiver.complete(cookie)?, Outcome::Received(receipt))?;
    receiver.expect_contents(buffer, message)
}

/// Bytes that repeat at no power of two, so that a misplaced word shows.
fn pattern(bytes: usize, seed: u8) -> Vec<u8> {
    (0..bytes).map(|i| ((i * 37 + usize::from(seed) * 11 + 1) % 251) as u8).collect()
}
