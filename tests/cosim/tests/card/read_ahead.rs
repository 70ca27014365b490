//! The start of a payload is read while its RTS is on its way.

use crate::host::MEMORY_BYTES;
use crate::twins::{Twins, shape};
use crate::{message, post, send};
use matchwire_cosim::{Random, for_seeds, whole_cards};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

const AHEAD: u32 = READ_AHEAD_BYTES as u32;

/// On cards with one context and with two. Host 0 is to send to the one that `test` is given.
fn on_wide_cards(seeds: u64, test: impl Fn(&mut Twins, usize, &mut Random)) {
    for_seeds(seeds, |random| {
        for preset in whole_cards().filter(|preset| reads_ahead(preset.beat_bytes())) {
            test(&mut Twins::new(shape(preset, 2), random), 1, random);
            if preset.contexts() > 1 {
                test(&mut Twins::shared(preset, random), random.random_range(1..4), random);
            }
        }
    });
}

/// Gives the address of the payload.
fn offer(twins: &mut Twins, to: usize, tag: u32, length: u32) -> u64 {
    let (address, node) = (twins.buffer(0, length), to as u16);
    let rts = SendCommand { node, tag, address, reads_ahead: true, ..message(Opcode::Rts, length) };
    send(twins, 0, rts);
    twins.compare();
    address
}

/// Gives what the buffer holds afterwards.
fn take(twins: &mut Twins, host: usize, tag: u32, length: u32) -> Vec<u8> {
    let address = twins.buffer(host, length);
    post(twins, host, PostCommand { tag, length, address, ..Default::default() });
    twins.compare();
    twins.memory(host, address, length as usize)
}

fn invert(twins: &mut Twins, address: u64, length: u32) {
    let bytes = address as usize..address as usize + length as usize;
    twins.on_both(0, |host| host.memory[bytes.clone()].iter_mut().for_each(|byte| *byte ^= !0));
}

/// The sender breaks its promise, which shows when each byte was read.
#[test]
fn the_start_of_a_payload_is_read_before_its_receive_is_posted() {
    on_wide_cards(1, |twins, to, random| {
        for length in [AHEAD + 1, random.random_range(AHEAD + 1..3 * AHEAD)] {
            let address = offer(twins, to, 0, length);
            let early = twins.memory(0, address, AHEAD as usize);
            // A narrower card has no room for the last of it.
            invert(twins, address, AHEAD / 2);
            invert(twins, address + u64::from(AHEAD), length - AHEAD);
            let late = twins.memory(0, address + u64::from(AHEAD), (length - AHEAD) as usize);
            assert!(take(twins, to, 0, length) == [early, late].concat());
        }
    });
}

#[test]
fn a_wrong_guess_is_dropped() {
    on_wide_cards(2, |twins, to, random| {
        let lengths = [0, 100, AHEAD, AHEAD + 1, 20_000, 20_000];
        for _ in 0..3 {
            let mut offers = Vec::from_iter((0..3).map(|tag| {
                let length = *lengths.choose(random).unwrap();
                (tag, length, offer(twins, to, tag, length))
            }));
            offers.shuffle(random);
            for (tag, length, address) in offers {
                let length = length.min(*lengths.choose(random).unwrap());
                assert!(take(twins, to, tag, length) == twins.memory(0, address, length as usize));
            }
        }
    });
}

/// As after the first has been withdrawn.
#[test]
fn a_second_rts_for_a_buffer_gets_what_that_holds_now() {
    on_wide_cards(1, |twins, to, _| {
        let (address, node) = (offer(twins, to, 0, 2 * AHEAD), to as u16);
        invert(twins, address, 2 * AHEAD);
        send(twins, 0, SendCommand { node, tag: 1, address, ..message(Opcode::Rts, 2 * AHEAD) });
        twins.compare();
        assert!(take(twins, to, 1, 2 * AHEAD) == twins.memory(0, address, 2 * AHEAD as usize));
    });
}

#[test]
fn what_was_read_ahead_stays_if_the_region_has_shrunk_since() {
    on_wide_cards(1, |twins, to, _| {
        let (length, node) = (2 * AHEAD, to as u16);
        let address = MEMORY_BYTES - u64::from(length);
        let rts = SendCommand { node, address, reads_ahead: true, ..message(Opcode::Rts, length) };
        send(twins, 0, rts);
        twins.compare();
        twins.set(0, Register::RegionLast, MEMORY_BYTES - 2);
        twins.compare();
        let buffer = twins.buffer(to, 0);
        let before = twins.memory(to, buffer, length as usize);
        assert!(take(twins, to, 0, length) == before);
    });
}
