//! The command ring and the registers against the model's.

use matchwire_cosim::designs::{DATACENTER_HOST_PORT, ECP5_HOST_PORT};
use matchwire_cosim::{Design, Drain, Fields, Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_fabric::{ToCard, ToHost};
use matchwire_hw::host_port::{CardStatus, RingStatus};
use matchwire_model::{Card, CommandRing};
use matchwire_spec::describe::{Value, to_bytes};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

fn ports() -> [(Preset, &'static Design); 2] {
    [
        (matchwire_presets::datacenter(), &DATACENTER_HOST_PORT),
        (matchwire_presets::ecp5(), &ECP5_HOST_PORT),
    ]
}

const INCREMENTING: u64 = 1;
const WRAPPING: u64 = 2;
const OKAY: u64 = 0;
const SLVERR: u64 = 2;

/// The port, an AXI manager that dawdles, and what has come out.
struct Bench {
    model: Model,
    beat: usize,
    stalls: Stalls,
    commands: Drain,
    payloads: Drain,
    records_seen: Vec<Vec<u8>>,
    payloads_seen: Vec<Vec<u8>>,
    payload: Vec<u8>,
}

impl Bench {
    fn new(preset: Preset, design: &'static Design, random: &mut Random) -> Self {
        let mut model = Model::new(design, "port");
        model.set(model.pin("endpoint_stores_ready"), true);
        Self {
            beat: preset.beat_bytes(),
            stalls: Stalls::random(random),
            commands: Drain::new(&model, "commands", Stalls::random(random)),
            payloads: Drain::new(&model, "payloads", Stalls::random(random)),
            model,
            records_seen: Vec::new(),
            payloads_seen: Vec::new(),
            payload: Vec::new(),
        }
    }

    fn set(&mut self, pin: &str, value: u64) {
        self.model.set(self.model.pin(&format!("axi_{pin}")), value);
    }

    fn get(&self, pin: &str) -> u64 {
        self.model.get(self.model.pin(&format!("axi_{pin}")))
    }

    fn cycle(&mut self) {
        self.commands.drive(&mut self.model);
        self.payloads.drive(&mut self.model);
        self.model.eval();
        self.records_seen.extend(self.commands.observe(&self.model));
        if let Some(beat) = self.payloads.observe(&self.model) {
            self.payload.extend(&beat[..self.beat]);
            if beat[self.beat] == 1 {
                self.payloads_seen.push(std::mem::take(&mut self.payload));
            }
        }
        self.model.tick();
    }

    /// Waits a while, raises `own`, and goes on until the port's `other` is high too. Gives what
    /// `look` sees then.
    fn handshake<T>(&mut self, own: &str, other: &str, look: impl Fn(&Self) -> T) -> T {
        while self.stalls.now() {
            self.cycle();
        }
        self.set(own, 1);
        let mut seen = None;
        run_cycles(10_000, |_| {
            seen = (self.get(other) == 1).then(|| look(self));
            self.cycle();
            seen.is_some()
        });
        self.set(own, 0);
        seen.expect("it ended")
    }

    fn address(&mut self, channel: &str, offset: u32, size: usize, beats: usize, kind: u64) -> u64 {
        let id = u64::from(offset / 8 % 251);
        let size = size.ilog2().into();
        for (pin, value) in [
            ("addr", offset.into()),
            ("len", beats as u64 - 1),
            ("size", size),
            ("burst", kind),
            ("id", id),
        ] {
            self.set(&format!("{channel}{pin}"), value);
        }
        self.handshake(&format!("{channel}valid"), &format!("{channel}ready"), |_| ());
        id
    }

    /// Writes a line as one burst, of `size` bytes per beat. Gives the response.
    fn write(
        &mut self,
        offset: u32,
        data: &[u8; LINE_BYTES],
        strobes: u64,
        size: usize,
        kind: u64,
    ) -> u64 {
        let id = self.address("aw", offset, size, LINE_BYTES / size, kind);
        for at in (0..LINE_BYTES).step_by(size) {
            let row = at / self.beat * self.beat;
            self.model.set_bytes(self.model.pin("axi_wdata"), &data[row..]);
            self.set("wstrb", (strobes & u64::MAX >> (64 - size) << at) >> row);
            self.set("wlast", (at + size == LINE_BYTES).into());
            self.handshake("wvalid", "wready", |_| ());
        }
        let (answered, response) =
            self.handshake("bready", "bvalid", |b| (b.get("bid"), b.get("bresp")));
        assert_eq!(answered, id);
        response
    }

    /// Reads consecutive words as one burst.
    fn read(&mut self, offset: u32, words: usize) -> Vec<u64> {
        let id = self.address("ar", offset, 8, words, INCREMENTING);
        let word = |n: usize| {
            self.handshake("rready", "rvalid", |b| {
                assert_eq!(
                    (b.get("rid"), b.get("rresp"), b.get("rlast") == 1),
                    (id, OKAY, n + 1 == words)
                );
                let lanes = b.model.bytes(b.model.pin("axi_rdata")).as_chunks().0;
                u64::from_le_bytes(lanes[(offset as usize + 8 * n) % b.beat / 8])
            })
        };
        (0..words).map(word).collect()
    }

    fn freed_lines(&self) -> u16 {
        let ring =
            Fields(CardStatus::FIELDS).bytes(self.model.bytes(self.model.pin("status")), "ring");
        Fields(RingStatus::FIELDS).get(&ring, "head") as u16
    }
}

/// A line that holds the word for this offset, and the strobes of that word.
fn one_word(offset: u32, value: u64) -> (u32, [u8; LINE_BYTES], u64) {
    let within = offset as usize % LINE_BYTES;
    let mut data = [0xa5; LINE_BYTES];
    data[within..][..8].copy_from_slice(&value.to_le_bytes());
    (offset - within as u32, data, 0xff << within)
}

fn set_head(record: &mut [u8], opcode: Opcode, words: usize) {
    record[..2]
        .copy_from_slice(&to_bytes(CommandHead { opcode, words: words as u16 }.encode())[..2]);
}

/// Cuts a command into stores of any of the words of a line, in any order.
fn scatter(
    first_line: u16,
    bytes: &[u8],
    random: &mut Random,
) -> Vec<(u32, [u8; LINE_BYTES], u64)> {
    let mut stores = Vec::new();
    for (n, line) in bytes.chunks(LINE_BYTES).enumerate() {
        let offset = COMMAND_RING_PAGE
            + ((first_line as usize + n) * LINE_BYTES % COMMAND_RING_BYTES) as u32;
        let mut parts = vec![(offset, [0; LINE_BYTES], 0); *[1, 1, 2, 4].choose(random).unwrap()];
        parts.iter_mut().for_each(|part| random.fill(&mut part.1));
        for (at, word) in (0..).step_by(8).zip(line.chunks(8)) {
            let chosen = random.random_range(0..parts.len());
            parts[chosen].1[at..at + 8].copy_from_slice(word);
            parts[chosen].2 |= 0xff << at;
        }
        stores.extend(parts.into_iter().filter(|part| part.2 != 0));
    }
    stores.shuffle(random);
    stores
}

#[test]
fn commands_leave_whole_and_in_order_however_their_words_come() {
    for_seeds(3, |random| {
        for (preset, design) in ports() {
            let mut bench = Bench::new(preset, design, random);
            let mut oracle = CommandRing::default();
            let mut expected = Vec::new();
            for _ in 0..100 {
                let sizes = [4, 4, 5, 8, 9, random.random_range(4..40), MAX_COMMAND_WORDS];
                let is_pair = random.random_ratio(1, 4);
                let words = if is_pair { 8 } else { *sizes.choose(random).unwrap() };
                let mut bytes: Vec<u8> = (0..8 * words).map(|_| random.random()).collect();
                let opcode = if is_pair { Opcode::Post } else { Opcode::SendInline };
                set_head(&mut bytes, opcode, words);
                if is_pair {
                    set_head(&mut bytes[RECORD_BYTES..], Opcode::Send, 4);
                }
                let end = usize::from(oracle.head()) * LINE_BYTES + bytes.len();
                run_cycles(100_000, |_| {
                    bench.cycle();
                    end <= usize::from(bench.freed_lines()) * LINE_BYTES + COMMAND_RING_BYTES
                });
                for (offset, data, strobes) in scatter(oracle.head(), &bytes, random) {
                    assert!(
                        bench.records_seen.len() <= expected.len(),
                        "it left before it was whole"
                    );
                    let size = *[8, bench.beat].choose(random).unwrap();
                    assert_eq!(bench.write(offset, &data, strobes, size, INCREMENTING), OKAY);
                    oracle.store(offset, &data, strobes).unwrap();
                }
                expected.extend(std::iter::from_fn(|| oracle.take()).map(Result::unwrap));
            }
            (0..10_000).for_each(|_| bench.cycle());

            assert_eq!(bench.freed_lines(), oracle.head());
            let records: Vec<_> = expected
                .iter()
                .map(|command| {
                    let mut record = to_bytes(command.record);
                    set_head(&mut record, command.opcode, 4 + command.inline.len() / 8);
                    record
                })
                .collect();
            assert_eq!(bench.records_seen, records);
            expected.retain(|command| !command.inline.is_empty());
            assert_eq!(bench.payloads_seen.len(), expected.len());
            for (seen, command) in bench.payloads_seen.iter().zip(expected) {
                let start = RECORD_BYTES % bench.beat;
                assert_eq!(seen.len(), (start + command.inline.len()).next_multiple_of(bench.beat));
                assert_eq!(seen[start..][..command.inline.len()], command.inline);
            }
        }
    });
}

#[test]
fn registers_read_as_the_models_do() {
    for_seeds(3, |random| {
        for (preset, design) in ports() {
            let mut bench = Bench::new(preset, design, random);
            let mut oracle = Card::new(preset);
            let (contexts, words) = ([0, 1, 38, 63].map(ContextId), Register::ALL.len() as u32 + 1);
            for _ in 0..300 {
                let [reader, writer] = [(); 2].map(|()| *contexts.choose(random).unwrap());
                let load = |word| oracle.accept(ToCard::Load { offset: reader.offset(8 * word) });
                let loaded = bench.read(reader.offset(REGISTER_PAGE), words as usize);
                let loaded = Vec::from_iter(loaded.into_iter().map(ToHost::Loaded));
                assert_eq!(loaded, Vec::from_iter((0..words).filter_map(load)));
                let page =
                    *[REGISTER_PAGE, REGISTER_PAGE, REGISTER_PAGE, 0x4000].choose(random).unwrap();
                let value = random.random::<u64>() >> random.random_range(0..64);
                let (offset, data, strobes) =
                    one_word(writer.offset(page + 8 * random.random_range(0..words)), value);
                assert_eq!(bench.write(offset, &data, strobes, bench.beat, INCREMENTING), OKAY);
                oracle.accept(ToCard::Store { offset, data, strobes });
            }
            assert_eq!(bench.read(DOORBELL_PAGE, 1), [0]);
        }
    });
}

#[test]
fn a_wrong_size_or_part_of_a_word_is_a_fault_and_the_next_command_runs() {
    let head = |words| CommandHead { opcode: Opcode::Post, words }.encode()[0];
    for_seeds(1, |random| {
        for (preset, design) in ports() {
            for (words, strobe_mask) in
                [(3, 0xff), (MAX_COMMAND_WORDS as u16 + 1, 0xff), (516, 0xff), (4, 0x0f)]
            {
                let mut bench = Bench::new(preset, design, random);
                let (offset, data, strobes) = one_word(COMMAND_RING_PAGE, head(words));
                bench.write(offset, &data, strobes & strobe_mask, 8, INCREMENTING);
                assert_eq!(
                    bench.read(Register::FirstFault.offset(), 1),
                    [Fault::BadCommand.to_bits()]
                );

                let (offset, data, _) = one_word(COMMAND_RING_PAGE, head(4));
                bench.write(offset, &data, 0xffff_ffff, 8, INCREMENTING);
                (0..1000).for_each(|_| bench.cycle());
                assert_eq!(bench.records_seen, [&data[..RECORD_BYTES]]);
            }
        }
    });
}

#[test]
fn a_burst_that_does_not_increment_is_refused() {
    for_seeds(1, |random| {
        for (preset, design) in ports() {
            let mut bench = Bench::new(preset, design, random);
            let (offset, data, strobes) = one_word(Register::Node.offset(), 5);
            assert_eq!(bench.write(offset, &data, strobes, 8, WRAPPING), SLVERR);
            assert_eq!(bench.read(Register::Node.offset(), 1), [0]);
        }
    });
}
