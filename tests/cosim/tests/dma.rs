//! The DMA reader and writer against plain copies.

use matchwire_cosim::designs::{
    DATACENTER_READER, DATACENTER_WRITER, DEEP_READER, ECP5_READER, ECP5_WRITER, NARROW_DEEP_READER,
};
use matchwire_cosim::{Design, Drain, Feed, Fields, Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_hw::dma::{Burst, Span};
use matchwire_spec::{MAX_PAYLOAD_BYTES, PAGE_BYTES, Preset, READ_BURST_BYTES, WRITE_BURST_BYTES};
use rand::Rng;
use std::collections::VecDeque;
use std::ops::Range;

const SPAN: Fields = Fields(Span::FIELDS);
const BURST: Fields = Fields(Burst::FIELDS);
/// Memory starts here, so that addresses carry into their top bits.
const BASE: usize = (1 << 47) - 2 * PAGE_BYTES;
const OWNER: u64 = 45;
const MEMORY_BYTES: usize = 4 * PAGE_BYTES;

fn readers() -> [(Preset, &'static Design); 4] {
    let deep = |bits: usize, reads: usize| {
        let file = format!("name = 'deep'\ndata_path_bits = {bits}\nreads_in_flight = {reads}");
        matchwire_presets::parse(file.as_bytes()).unwrap()
    };
    [
        (matchwire_presets::datacenter(), &DATACENTER_READER),
        (matchwire_presets::ecp5(), &ECP5_READER),
        (deep(512, 194), &DEEP_READER),
        (deep(64, 26), &NARROW_DEEP_READER),
    ]
}

fn writers() -> [(Preset, &'static Design); 2] {
    [
        (matchwire_presets::datacenter(), &DATACENTER_WRITER),
        (matchwire_presets::ecp5(), &ECP5_WRITER),
    ]
}

/// How many times the usual size its reader is.
fn depth(preset: Preset) -> usize {
    preset.reply_tags() / preset.read_tags()
}

/// Every start within two beats of a page's end, with every length up to two beats.
fn every_alignment(beat: usize) -> Vec<Range<usize>> {
    let starts = 2 * PAGE_BYTES - 2 * beat..2 * PAGE_BYTES;
    starts.flat_map(|start| (1..=2 * beat).map(move |bytes| start..start + bytes)).collect()
}

fn random_spans(random: &mut Random) -> Vec<Range<usize>> {
    let span = |_| {
        let start = random.random_range(0..MEMORY_BYTES - MAX_PAYLOAD_BYTES);
        let bytes = [
            MAX_PAYLOAD_BYTES,
            random.random_range(1..=MAX_PAYLOAD_BYTES),
            random.random_range(1..40),
        ];
        start..start + bytes[random.random_range(0..3)]
    };
    (0..150).map(span).collect()
}

fn random_bytes(random: &mut Random, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    random.fill(&mut bytes[..]);
    bytes
}

fn packed(span: &Range<usize>) -> Vec<u8> {
    let (address, bytes) = ((BASE + span.start) as u64, span.len() as u64);
    SPAN.pack(&[("address", address), ("bytes", bytes), ("owner", OWNER)])
}

/// The memory that a burst covers, which must be whole beats within one block.
fn covered(burst: &[u8], beat: usize, block: usize) -> Range<usize> {
    assert_eq!(BURST.get(burst, "owner"), OWNER);
    let start = BURST.get(burst, "address") as usize - BASE;
    let end = start + beat * (1 + BURST.get(burst, "more_beats") as usize);
    assert!(
        start.is_multiple_of(beat) && start / block == (end - 1) / block,
        "{start:#x}..{end:#x}"
    );
    start..end
}

/// Answers bursts a beat at a time, in random order. Gives the most that were ever in flight.
fn read(
    preset: Preset,
    design: &'static Design,
    spans: &[Range<usize>],
    random: &mut Random,
) -> usize {
    let beat = preset.beat_bytes();
    let memory = random_bytes(random, MEMORY_BYTES);
    let mut model = Model::new(design, "reader");
    let mut feed = Feed::new(&model, "span", Stalls::random(random));
    let mut bursts = Drain::new(&model, "burst", Stalls::random(random));
    let mut beats = Drain::new(&model, "beats", Stalls::random(random));
    let mut reply_stalls = Stalls::random(random);
    let (reply_valid, reply) = (model.pin("reply_valid"), model.pin("reply"));
    let mut expected = VecDeque::new();
    for span in spans {
        feed.push(packed(span));
        for at in (span.start / beat * beat..span.end).step_by(beat) {
            expected
                .push_back([&memory[at..at + beat], &[u8::from(at + beat >= span.end)]].concat());
        }
    }

    let mut in_flight: Vec<(u8, Range<usize>)> = Vec::new();
    let (mut answering, mut most) = (0, 0);
    run_cycles(100 * expected.len() as u64, |now| {
        feed.drive(&mut model);
        bursts.drive(&mut model);
        beats.drive(&mut model);
        // The pause is long enough for every tag to be taken.
        let pauses = now / depth(preset) as u64 % 2000 <= 500;
        let replying = !reply_stalls.now() && !in_flight.is_empty() && !pauses;
        model.set(reply_valid, replying);
        if replying {
            if answering >= in_flight.len() || random.random_ratio(1, 3) {
                answering = random.random_range(0..in_flight.len());
            }
            let (tag, left) = &mut in_flight[answering];
            let data = &memory[left.start..][..beat];
            left.start += beat;
            let last = left.start == left.end;
            model.set_bytes(reply, &[data, &[*tag, last.into()]].concat());
            if last {
                in_flight.swap_remove(answering);
            }
        }
        model.eval();
        feed.observe(&model);
        if let Some(burst) = bursts.observe(&model) {
            let tag = BURST.get(&burst, "id") as u8;
            assert!(in_flight.iter().all(|other| other.0 != tag), "tag {tag} is in use");
            in_flight.push((tag, covered(&burst, beat, READ_BURST_BYTES)));
            most = most.max(in_flight.len());
        }
        if let Some(given) = beats.observe(&model) {
            assert_eq!(Some(given), expected.pop_front());
        }
        model.tick();
        expected.is_empty()
    });
    most
}

/// Each packet is sometimes longer than its span. Checks the place and value of every byte written.
fn write(preset: Preset, design: &'static Design, spans: &[Range<usize>], random: &mut Random) {
    let beat = preset.beat_bytes();
    let mut model = Model::new(design, "writer");
    let mut feed = Feed::new(&model, "span", Stalls::random(random));
    let mut packets = Feed::new(&model, "beats", Stalls::random(random));
    let mut bursts = Drain::new(&model, "burst", Stalls::random(random));
    let mut written = Drain::new(&model, "written", Stalls::random(random));
    let mut expected = Vec::new();
    for span in spans {
        feed.push(packed(span));
        let beats = span.len().div_ceil(beat).max(1) + [0, 0, 1, 3][random.random_range(0..4)];
        let packet = random_bytes(random, beats * beat);
        for (n, data) in packet.chunks(beat).enumerate() {
            packets.push([data, &[u8::from(n + 1 == beats)]].concat());
        }
        expected.extend(span.clone().zip(packet));
    }

    let (mut places, mut data) = (Vec::new(), Vec::new());
    let mut quiet_cycles = 0;
    run_cycles(1000 * spans.len() as u64 + 10 * expected.len() as u64, |_| {
        feed.drive(&mut model);
        packets.drive(&mut model);
        bursts.drive(&mut model);
        written.drive(&mut model);
        model.eval();
        feed.observe(&model);
        packets.observe(&model);
        if let Some(burst) = bursts.observe(&model) {
            let range = covered(&burst, beat, WRITE_BURST_BYTES);
            places.extend(range.clone().step_by(beat).map(|at| (at, at + beat == range.end)));
        }
        data.extend(written.observe(&model));
        model.tick();
        quiet_cycles += u32::from(feed.is_empty() && packets.is_empty());
        quiet_cycles > 2000
    });

    assert_eq!(places.len(), data.len());
    let mut stored = Vec::new();
    for ((at, last), beat_data) in places.into_iter().zip(data) {
        let (bytes, rest) = beat_data.split_at(beat);
        assert_eq!(rest[beat / 8] == 1, last);
        let strobed = (0..beat).filter(|n| rest[n / 8] >> (n % 8) & 1 == 1);
        stored.extend(strobed.map(|n| (at + n, bytes[n])));
    }
    assert!(stored == expected, "the writes differ from the copies");
}

#[test]
fn reads_come_back_in_order_however_their_replies_mix() {
    for_seeds(4, |random| {
        for (preset, design) in readers() {
            let spans = Vec::from_iter((0..depth(preset)).flat_map(|_| random_spans(random)));
            assert_eq!(read(preset, design, &spans, random), preset.reply_tags());
        }
    });
}

#[test]
fn reads_take_any_alignment_across_a_page() {
    for_seeds(1, |random| {
        for (preset, design) in readers() {
            assert!(read(preset, design, &every_alignment(preset.beat_bytes()), random) > 1);
        }
    });
}

#[test]
fn writes_change_their_span_alone_and_drop_the_rest_of_the_packet() {
    for_seeds(4, |random| {
        for (preset, design) in writers() {
            let mut spans = random_spans(random);
            spans.iter_mut().step_by(10).for_each(|span| span.end = span.start);
            write(preset, design, &spans, random);
        }
    });
}

#[test]
fn writes_take_any_alignment_across_a_page() {
    for_seeds(1, |random| {
        for (preset, design) in writers() {
            write(preset, design, &every_alignment(preset.beat_bytes()), random);
        }
    });
}
