//! Loads a handler into each card that has cores, and passes a message through it each way.

use crate::failure::{Cause, expect};
use crate::node::Node;
use matchwire_driver::handlers::{ARGUMENT_BYTES, HandlerMemory};
use matchwire_driver::{Address, Cookie, Outcome, Receipt, Span};
use matchwire_spec::Attachment;
use std::io::{Read, Write};

const CODE: &[u8] = include_bytes!("../handlers/scale.bin");
const WORDS: [u32; 3] = [1, 0x8000_0003, 0xfedc_ba98];
const BYTES: usize = size_of_val(&WORDS);
/// Each product has carries through all its bits.
const FACTOR: u32 = 0x9e37_79b9;
const ADDEND: u32 = 0x0123_4567;
const TAG: u32 = 30;
const SEND: u32 = 5;
const RECEIVE: u32 = 6;

pub fn check<L: Read + Write>(nodes: &mut [Node<L>; 2]) -> Result<String, Cause> {
    let mut checked = Vec::new();
    for own in 0..2 {
        let [node, other] = nodes.get_disjoint_mut([own, 1 - own]).expect("there are two");
        if node.endpoint.has_handlers() {
            node.endpoint.load_handler(HandlerMemory::Code, 0, CODE)?;
            node.endpoint.load_handler(HandlerMemory::State, 0, &ADDEND.to_le_bytes())?;
            pass(node, other, Side::Sender)?;
            pass(other, node, Side::Receiver)?;
            checked.push(format!("node {own}"));
        }
    }
    Ok(match checked.is_empty() {
        true => "neither card has cores".into(),
        false => format!("a program scaled a message each way on {}", checked.join(" and ")),
    })
}

/// Whose handler a message passes through.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Sender,
    Receiver,
}

fn pass<L: Read + Write>(
    sender: &mut Node<L>,
    receiver: &mut Node<L>,
    side: Side,
) -> Result<(), Cause> {
    let source = sender.number;
    let payload = sender.stage(WORDS.map(u32::to_le_bytes).as_flattened(), 0)?.span();
    let buffer = receiver.buffer(BYTES, 4)?;
    let receipt = Receipt { source, tag: TAG, length: BYTES as u32 };
    let (send, receive, due) = match side {
        Side::Sender => (attach(sender, SEND, payload)?, RECEIVE, Outcome::Received(receipt)),
        Side::Receiver => {
            (SEND, attach(receiver, RECEIVE, buffer.span)?, Outcome::Handled(receipt))
        }
    };
    receiver.post((Some(source), Some(TAG)), buffer.span, receive)?;
    sender.send_rts((source, TAG), payload, send)?;
    expect("the receive's outcome", receiver.complete(RECEIVE)?, due)?;
    expect("the send's outcome", sender.complete(SEND)?, Outcome::Done)?;
    let scaled = WORDS.map(|word| word.wrapping_mul(FACTOR).wrapping_add(ADDEND).to_le_bytes());
    receiver.expect_contents(&buffer, scaled.as_flattened())
}

fn attach<L: Read + Write>(node: &mut Node<L>, request: u32, region: Span) -> Result<u32, Cause> {
    let Span { address: Address(region), bytes } = region;
    let attachment = Attachment {
        region,
        region_bytes: bytes as u32,
        budget: 100,
        code_words: (CODE.len() / 4) as u16,
        state_grains: 1,
        base: region as u32,
        ..Attachment::default()
    };
    let mut arguments = [0; ARGUMENT_BYTES];
    arguments[..4].copy_from_slice(&FACTOR.to_le_bytes());
    Ok(node.endpoint.attach(Cookie(request), attachment, &arguments)?.0)
}
