//! U-Net, between endpoints on the card and emulated ones in every pairing.

use crate::{assert_refused, is_zero, on_nodes, pattern};
use matchwire_endpoint::unet::{Address, Content, Descriptor, UNet};
use matchwire_endpoint::{Delivery, Refusal};

#[test]
fn both_modes_work_alike_on_the_card_and_in_emulation() {
    const NUMBERS: [u8; 4] = [0, 1, 2, 200];
    on_nodes(2, |node| {
        let (unet, other) = (UNet::new(node), 1 - node.rank());
        let mut endpoints = NUMBERS.map(|number| unet.open(number, 20_000).unwrap());
        for pair in (0..4).flat_map(|first| (0..4).map(move |second| [first, second])) {
            let [own, far] = [node.rank(), other].map(|rank| pair[usize::from(rank)]);
            let endpoint = &mut endpoints[own];
            let channel = endpoint.connect(Address { node: other, endpoint: NUMBERS[far] })?;
            let (segment, theirs) = (endpoint.segment(), pattern(4 * other + far as u16, 7000));
            segment
                .write(0, &[pattern(4 * node.rank() + own as u16, 7000), vec![0; 13_000]].concat());
            endpoint.give_buffer(8000)?;
            endpoint.allow_direct_access()?;
            endpoint.flush()?;
            node.barrier();

            endpoint.send(channel, 0..32)?;
            endpoint.send(channel, 0..2048)?;
            endpoint.deposit(channel, 12_001, 0..7000)?;
            let contents = [
                Content::Small(theirs[..32].into()),
                Content::Buffer(8000..10_048),
                Content::Deposited(12_001..19_001),
            ];
            for content in contents {
                assert_eq!(endpoint.receive()?, Descriptor { channel, content }, "{pair:?}");
            }
            assert_eq!(segment.to_vec::<u8>(8000..10_048), theirs[..2048]);
            assert_eq!(segment.to_vec::<u8>(12_001..19_001), theirs);
            assert!(is_zero(segment, 10_048..12_001) && is_zero(segment, 19_001..20_000));
            endpoint.flush()?;
            node.barrier();
        }
        Ok(())
    });
}

#[test]
fn direct_access_copies_nothing_and_a_message_without_a_buffer_is_dropped() {
    const BYTES: usize = 100_000;
    on_nodes(2, |node| {
        let (mut endpoint, other) = (UNet::new(node).open(0, 2 * BYTES)?, 1 - node.rank());
        let channel = endpoint.connect(Address { node: other, endpoint: 0 })?;
        endpoint.segment().write(0, &pattern(node.rank(), BYTES));
        node.barrier();
        endpoint.send(channel, 0..2000)?;
        assert_refused(endpoint.flush(), Refusal::NoBuffer);
        endpoint.deposit(channel, BYTES, 0..2000)?;
        assert_refused(endpoint.flush(), Refusal::WrongKey);
        node.barrier();
        assert!(endpoint.poll()?.is_none() && is_zero(endpoint.segment(), BYTES..2 * BYTES));

        endpoint.allow_direct_access()?;
        node.barrier();
        endpoint.deposit(channel, BYTES, 0..BYTES)?;
        assert_eq!(endpoint.receive()?.content, Content::Deposited(BYTES..2 * BYTES));
        assert_eq!(endpoint.segment().to_vec::<u8>(BYTES..2 * BYTES), pattern(other, BYTES));
        endpoint.flush()?;
        let counts = endpoint.counts();
        assert_eq!((counts.copied_bytes, counts.inline_bytes, counts.refused), (0, 0, 2));
        node.barrier();
        Ok(())
    });
}

#[test]
fn a_deposit_by_no_channel_or_past_the_end_changes_nothing_in_any_pairing() {
    on_nodes(2, |node| {
        let (unet, other) = (UNet::new(node).delivering(Delivery::Interrupting), 1 - node.rank());
        let [mut stranger, mut sender] = [6, 5].map(|number| unet.open(number, 8000).unwrap());
        for number in [0, 7] {
            let mut target = unet.open(number, 5000)?;
            let from_sender = target.connect(Address { node: other, endpoint: 5 })?;
            target.allow_direct_access()?;
            let far = Address { node: other, endpoint: number };
            let (unwanted, wanted) = (stranger.connect(far)?, sender.connect(far)?);
            node.barrier();
            // A card tells the sender, and a kernel counts it at the receiver.
            assert_eq!(stranger.deposit(unwanted, 0, &[1; 100]).is_err(), number == 0);
            assert_eq!(sender.deposit(wanted, 1, &[1; 5000]).is_err(), number == 0);
            stranger.send(unwanted, b"no")?;
            sender.send(wanted, b"yes")?;
            assert_eq!(target.receive()?.content, Content::Small(b"yes".into()));
            node.barrier();

            target.disconnect(from_sender)?;
            node.barrier();
            assert_eq!(sender.deposit(wanted, 0, &[1; 100]).is_err(), number == 0);
            sender.flush()?;
            node.barrier();
            assert!(target.poll()?.is_none() && is_zero(target.segment(), 0..5000));
            assert_eq!(target.counts().refused, if number == 0 { 3 } else { 4 });
        }
        Ok(())
    });
}
