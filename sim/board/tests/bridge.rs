//! The protocol, byte by byte, on the Verilated board.

use matchwire_board::SimulatedBoard;
use matchwire_serial::{Bridge, Error, Place, frame};
use matchwire_spec::bridge::{Action, BAUD, ESCAPE, FLAG, MEMORY_BYTES, VERSION, Verdict};
use matchwire_spec::{IDENTITY, Register};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::io::{Read, Write};

const MEMORY: Place = Place { node: 0, memory: true, offset: 0 };
const NODE_REGISTER: Place =
    Place { node: 1, memory: false, offset: Register::Node.offset() as u64 };

/// Sends bytes, and returns the board's until it has ended a frame or fallen silent.
fn ask(board: &mut SimulatedBoard, bytes: &[u8]) -> Vec<u8> {
    board.write_all(bytes).unwrap();
    let (mut reply, mut byte) = (Vec::new(), [0]);
    while !matches!(reply[..], [FLAG, _, .., FLAG]) && board.read_exact(&mut byte).is_ok() {
        reply.extend(byte);
    }
    reply
}

fn reply(verdict: Verdict) -> Vec<u8> {
    frame::encode(&[VERSION, verdict as u8])
}

/// The body of a request to write ones to a memory.
fn write_ones(node: u8, offset: u16, words: u8) -> Vec<u8> {
    let [low, high] = offset.to_le_bytes();
    let header = [VERSION, Action::Write as u8 | 1 << 2 | node << 3, low, high, words];
    [&header[..], &vec![0xff; 8 * usize::from(words)]].concat()
}

#[track_caller]
fn assert_untouched(board: &mut SimulatedBoard) {
    let mut bridge = Bridge::connect(board).unwrap();
    for offset in [0, MEMORY_BYTES as u64 - 8] {
        assert_eq!(bridge.read(Place { offset, ..MEMORY }, 1), Ok(vec![0]));
    }
}

#[test]
fn version_1_has_these_bytes() {
    let read_identity = [0x7e, 1, 1, 0, 0, 1, 0xa1, 0x76, 0x6, 0xcb, 0x7e];
    let identity = [0x7e, 1, 1, 0, 0, b'e', b'r', b'i', b'w', b'm', 0, 0x4, 0x16, 0x24, 0xf8, 0x7e];
    assert_eq!(ask(&mut SimulatedBoard::default(), &read_identity), identity);
}

#[test]
fn words_come_back_from_the_memory_that_they_were_written_to() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut words: Vec<u64> = (0..256).map(|_| random.random()).collect();
    words[..2].copy_from_slice(&[[FLAG; 8], [ESCAPE; 8]].map(u64::from_le_bytes));
    let top = Place { offset: (MEMORY_BYTES - 8 * words.len()) as u64, ..MEMORY };
    let other = Place { node: 1, ..top };
    let mut bridge = Bridge::connect(SimulatedBoard::default()).unwrap();
    bridge.write(top, &words).unwrap();
    bridge.fill(other, 2, words[9]).unwrap();
    assert_eq!(bridge.read(other, 3), Ok(vec![words[9], words[9], 0]));
    assert_eq!(bridge.read(top, words.len()), Ok(words));
}

#[test]
fn a_damaged_frame_changes_nothing_and_the_next_is_found() {
    let mut board = SimulatedBoard::default();
    let body = write_ones(0, 0, 1);
    let good = frame::encode(&body);
    let mut damaged = vec![
        frame::encode(&body[..body.len() - 1]),
        frame::encode(&[&body[..], &[0]].concat()),
        frame::encode(&[&body[..], &[0; 2048]].concat()),
        [&good[..good.len() - 1], &[ESCAPE, FLAG]].concat(),
    ];
    for at in 1..good.len() - 1 {
        damaged.push([&good[..at], &[good[at] ^ 1 << (at % 8)], &good[at + 1..]].concat());
        damaged.push([&good[..at], &good[at + 1..]].concat());
        damaged.push([&good[..at.max(2)], &[FLAG]].concat());
    }
    for frame in damaged {
        assert_eq!(ask(&mut board, &frame), reply(Verdict::Damaged), "{frame:02x?}");
    }
    assert_untouched(&mut board);
    assert_eq!(ask(&mut board, &[&[FLAG; 3], &good[..]].concat()), reply(Verdict::Done));
    assert_eq!(Bridge::connect(board).unwrap().read(MEMORY, 1), Ok(vec![u64::MAX]));
}

#[test]
fn a_request_out_of_range_or_of_another_version_changes_nothing() {
    let mut board = SimulatedBoard::default();
    let last = MEMORY_BYTES as u16 - 8;
    for (node, offset, words) in [(2, 0, 1), (0, 4, 1), (0, last, 2), (0, 0xfff8, 2)] {
        let request = frame::encode(&write_ones(node, offset, words));
        assert_eq!(ask(&mut board, &request), reply(Verdict::OutOfRange));
    }
    let mut newer = write_ones(0, 0, 1);
    newer[0] += 1;
    assert_eq!(ask(&mut board, &frame::encode(&newer)), reply(Verdict::WrongVersion));
    assert_untouched(&mut board);
}

#[test]
fn connecting_recovers_from_garbage_and_from_an_unread_reply() {
    let mut random = SmallRng::seed_from_u64(1);
    let garbage = (0..300).map(|_| random.random()).collect();
    let long_read = frame::encode(&[VERSION, Action::Read as u8, 0, 0, 20]);
    for leftover in [garbage, long_read] {
        let mut board = SimulatedBoard::default();
        board.write_all(&leftover).unwrap();
        assert_untouched(&mut board);
    }
}

#[test]
fn a_request_the_button_or_a_lost_lock_resets_the_cards_but_not_the_memories() {
    let mut board = SimulatedBoard::default();
    let read_node = frame::encode(&[VERSION, Action::Read as u8 | 1 << 3, 24, 0, 1]);
    let node = |board: &mut _| frame::decode(&ask(board, &read_node)).map(|body| body[1]);
    for cause in [None, Some(("reset", true)), Some(("locked", false))] {
        let mut bridge = Bridge::connect(&mut board).unwrap();
        bridge.write(NODE_REGISTER, &[5]).unwrap();
        bridge.write(MEMORY, &[6]).unwrap();
        assert_eq!(node(&mut board), Some(5));
        if let Some((input, level)) = cause {
            board.hold(input, level);
            assert_eq!(Bridge::connect(&mut board).err(), Some(Error::Silent));
            board.hold(input, !level);
        } else {
            Bridge::connect(&mut board).unwrap();
        }
        assert_eq!(node(&mut board), Some(0));
        assert_eq!(Bridge::connect(&mut board).unwrap().read(MEMORY, 1), Ok(vec![6]));
    }
}

#[test]
fn the_two_ends_may_differ_by_3_percent_in_rate() {
    for baud in [BAUD / 100 * 97, BAUD / 100 * 103] {
        let mut board = SimulatedBoard::default();
        board.set_baud(baud);
        let identity = Place { memory: false, ..MEMORY };
        assert_eq!(Bridge::connect(board).unwrap().read(identity, 1), Ok(vec![IDENTITY]));
    }
}
