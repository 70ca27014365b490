//! One context does all that it should not, while the others run traffic.

use super::*;
use crate::collectives::{barrier, completion, start};
use crate::endpoints::host::{INTERRUPT_WORDS, STATUS_WORDS, line_store};
use crate::host::{BUFFERS, Host, MEMORY_BYTES, REFUSED};
use crate::twins::shape;
use crate::words;
use matchwire_fabric::ToCard;
use matchwire_rtl::RtlFabric;
use matchwire_spec::describe::{Words, to_bytes};
use rand::Rng;
use rand::seq::IndexedRandom;

const COMMANDS: usize = 100_000;
const ROUNDS: usize = 50;
/// Host 3 is of the rogue's job too, and does nothing.
const ROGUE: usize = 1;
const VICTIMS: [usize; 2] = [0, 2];
const RING_LINES: u16 = (COMMAND_RING_BYTES / LINE_BYTES) as u16;

/// It has every page of its context but that of the registers, as a process has.
struct Rogue {
    /// Those of every context in use, and of the switch with each context's number above it.
    addresses: Vec<u16>,
    /// Of its command ring, as far as it knows.
    head: u16,
    lines_run: usize,
}

impl Rogue {
    fn pointer(random: &mut Random) -> u64 {
        let places = [BUFFERS, BUFFERS, REFUSED, MEMORY_BYTES, random.random::<u64>() >> 16];
        (places.choose(random).unwrap() + random.random_range(0..128)).saturating_sub(32)
    }

    fn length(random: &mut Random) -> u32 {
        let most = if random.random_ratio(1, 100) { 9000 } else { 40 };
        random.random_range(0..most)
    }

    /// With a key that the victims' messages and receives have.
    fn entry(&self, random: &mut Random) -> Entry {
        Entry {
            tag: random.random_range(0..2),
            source: random.random_range(0..3),
            role: *[Role::Message, Role::Receive].choose(random).unwrap(),
            rts: random.random(),
            address: Self::pointer(random),
            origin: *self.addresses.choose(random).unwrap(),
            length: Self::length(random),
            cookie: [random.random_range(0..4), COUNTER_COOKIES][random.random_range(0..2)],
            any_source: random.random_ratio(1, 4),
            any_tag: random.random_ratio(1, 4),
            clear_of_messages: random.random(),
            clear_of_receives: random.random(),
            ..Entry::default()
        }
    }

    /// Noise, or a record that the card will get some way with.
    fn record(&self, random: &mut Random) -> Words {
        let Entry { tag, source, address, origin, length, cookie, any_source, any_tag, .. } =
            self.entry(random);
        let (opcode, words) = (*Opcode::ALL.choose(random).unwrap(), words(0));
        let send = SendCommand {
            opcode,
            words,
            tag,
            source,
            length,
            address,
            cookie,
            ..Default::default()
        };
        match opcode {
            _ if random.random_ratio(1, 5) => {
                let mut noise: Words = random.random();
                noise[0] = noise[0] << 16 | u64::from(words) << 4 | random.random_range(0..16);
                noise
            }
            Opcode::Post | Opcode::Probe | Opcode::Claim | Opcode::Cancel | Opcode::Retire => {
                let key = PostCommand { tag, source, any_source, any_tag, ..Default::default() };
                PostCommand { opcode, words, length, address, cookie, ..key }.encode()
            }
            Opcode::RdmaRead => {
                let far =
                    RdmaReadCommand { remote_address: Self::pointer(random), ..Default::default() };
                RdmaReadCommand { opcode, words, node: origin, length, address, cookie, ..far }
                    .encode()
            }
            Opcode::ReduceInline | Opcode::Reduce | Opcode::Combine => {
                ReduceCommand { opcode, cookie, ..add(address, Self::pointer(random), length) }
                    .encode()
            }
            Opcode::Start => {
                let (counter, after) = (random.random_range(0..3), random.random());
                StartCommand { opcode, words, counter, after, address, ..Default::default() }
                    .encode()
            }
            Opcode::SendInline => SendCommand {
                node: origin,
                address: 0,
                words: crate::words(length as usize % 33),
                ..send
            }
            .encode(),
            _ => SendCommand { node: origin, for_switch: random.random(), ..send }.encode(),
        }
    }

    /// Stores a command of one line, with as many words as it says.
    fn store_command(&self, host: &mut Host, line: u16, random: &mut Random) {
        let bytes = [to_bytes(self.record(random)), random.random()].concat();
        let words = usize::from(u16::from_le_bytes([bytes[0], bytes[1]]) >> 4);
        host.stores.push_back(line_store(ring_offset(line), &bytes[..8 * words]));
    }

    fn store_anything_else(&self, host: &mut Host, random: &mut Random) {
        match random.random_range(0..12) {
            0 => {
                let line =
                    random.random_range(DOORBELL_PAGE..CONTEXT_BYTES) & !(LINE_BYTES as u32 - 1);
                let data = [(); LINE_BYTES].map(|()| random.random());
                let strobes = *[u64::MAX, 0xff, random.random()].choose(random).unwrap();
                host.stores.push_back(ToCard::Store { offset: line, data, strobes });
            }
            1 => host.store(MAILBOX_PAGE + 8 * random.random_range(0..4), random.random()),
            2..6 => {
                let value = random.random_range(0..32) << ADDRESS_BITS | Self::pointer(random);
                host.store(Doorbell::ALL.choose(random).unwrap().offset(), value);
            }
            _ => {
                let kind = *HandoverKind::ALL.choose(random).unwrap();
                let [resume, hit, older_receives, younger_messages] = random.random();
                let flags = Handover { resume, hit, ..Handover::new(kind, self.entry(random)) };
                host.mail(Handover { older_receives, younger_messages, ..flags });
                // Or it would be parked for good, and its searches would go no further.
                if random.random() {
                    (0..8).for_each(|_| {
                        host.mail(Handover { resume: true, ..MatchTrace::default().settled() })
                    });
                }
            }
        }
    }

    /// Until the card has run so many lines of its command ring in all.
    fn run(&mut self, cluster: &mut Cluster, lines: usize, random: &mut Random) {
        let mut stuck = 0;
        while self.lines_run < lines {
            let load = ToCard::Load { offset: Register::RingHead.offset() };
            cluster.hosts[ROGUE].stores.push_back(load);
            while cluster.hosts[ROGUE].loaded.is_empty() {
                assert!(cluster.step(), "the card answers no load");
            }
            let head = cluster.hosts[ROGUE].loaded.pop_front().unwrap() as u16;
            let run = head.wrapping_sub(std::mem::replace(&mut self.head, head));
            self.lines_run += usize::from(run);
            stuck = if run == 0 { stuck + 1 } else { 0 };
            assert!(stuck < 10_000, "the card runs none of the rogue's commands");
            if stuck % 8 == 1 {
                self.store_batch(&mut cluster.hosts[ROGUE], random);
            }
        }
    }

    /// Has its user endpoint opened afresh, and reaches for every context's slot.
    fn store_accesses(&self, host: &mut Host, random: &mut Random) {
        let accesses = [(); 3].map(|()| Access {
            verb: *Verb::ALL[..4].choose(random).unwrap(),
            destination: *self.addresses.choose(random).unwrap(),
            length: *[4, 8, Self::length(random)].choose(random).unwrap(),
            value: random.random::<u64>() >> random.random_range(0..64),
            continues: random.random(),
            more: random.random(),
            ..Access::default()
        });
        open_endpoint(host, &accesses);
    }

    /// Commands that may overrun the command ring, between stores that are no commands at all.
    fn store_batch(&self, host: &mut Host, random: &mut Random) {
        // Part of a word makes the card forget what it has counted, so what follows is framed.
        host.stores.push_back(line_store(ring_offset(self.head), &[0; 4]));
        let lines = random.random_range(1..RING_LINES + 16);
        for line in 0..lines {
            self.store_command(host, self.head.wrapping_add(line), random);
            if random.random_ratio(1, 8) {
                self.store_anything_else(host, random);
            }
        }
        self.store_accesses(host, random);
        for line in 0..random.random_range(0..4) {
            let line = if random.random() { lines + line } else { random.random() };
            let mut data = [(); LINE_BYTES].map(|()| random.random());
            data[1] >>= random.random_range(0..8);
            let strobes = *[u64::MAX, 0xffff_ffff, random.random()].choose(random).unwrap();
            let offset = ring_offset(self.head.wrapping_add(line));
            host.stores.push_back(ToCard::Store { offset, data, strobes });
        }
    }
}

/// Opens user endpoint 0, with a slot at the start of the region, and gives it commands.
fn open_endpoint(host: &mut Host, accesses: &[Access]) {
    const TOKEN: u16 = 1;
    host.store(Register::Token.offset(), TOKEN.into());
    let extent = Extent {
        size: REFUSED - BUFFERS,
        readable: true,
        writable: true,
        interrupts: false,
        ..Extent::default()
    };
    let slot = Access { verb: Verb::SetSlot, value: extent.encode()[0], ..Access::default() };
    for (offset, &access) in
        (endpoint_page(0)..).step_by(LINE_BYTES).zip([slot].iter().chain(accesses))
    {
        let record = Access { origin: TOKEN, ..access }.encode();
        host.stores.push_back(line_store(offset, &to_bytes(record)));
    }
}

fn connect(host: &mut Host) {
    for (register, index, value) in [
        (Register::StatusWords, 0, STATUS_WORDS),
        (Register::InterruptWords, 0, INTERRUPT_WORDS),
        (Register::Connections, 0, 1),
        (Register::Connections, 1, 1),
        (Register::ConnectionNodes, 0, 2),
        (Register::SegmentStart, 0, BUFFERS),
        (Register::SegmentBytes, 0, REFUSED - BUFFERS),
    ] {
        host.store(register.offset(), Indexed { value, index }.encode()[0]);
    }
    open_endpoint(host, &[]);
}

fn ring_offset(line: u16) -> u32 {
    COMMAND_RING_PAGE + u32::from(line % RING_LINES) * LINE_BYTES as u32
}

fn own_registers(cluster: &mut Cluster, host: usize) -> Vec<(Register, u64)> {
    let mut registers = cluster.registers(host);
    registers.retain(|(name, _)| {
        !matches!(name, Register::CardPostedPeak | Register::CardUnexpectedPeak)
    });
    registers
}

/// The model's cluster has no rogue, and the victims must fare alike on both.
#[test]
fn a_hundred_thousand_wrong_commands_change_nothing_of_another_context() {
    for_seeds(1, |random| {
        let shape = shape(matchwire_presets::ecp5(), 2);
        let tops = matchwire_cosim::mutants(shape.preset)
            .unwrap_or(matchwire_rtl::tops(shape.preset, true));
        let rtl = Box::new(RtlFabric::with_designs(shape, tops, None).unwrap());
        let mut twins = Twins::around(rtl, shape, &[0, 1].map(ContextId), random.random());
        for host in [ROGUE, 3] {
            twins.set(host, Register::MatchEntries, 64);
            twins.set(host, Register::CommonEntries, 128);
            twins.set(host, Register::Patience, 40);
            twins.set(host, Register::Strangers, !0b10);
            twins.set(host, Register::ForeignCounters, !0b10);
            (twins.rtl.hosts[host].is_wild, twins.rtl.hosts[host].is_away) = (true, true);
        }
        (0..4).for_each(|host| twins.on_both(host, connect));
        plant(&mut twins, 0, 0b11);
        let addresses = (0..3).flat_map(|node| {
            (0..4).map(move |context| NetAddress::new(NodeId(node), ContextId(context)).0)
        });
        let mut rogue = Rogue { addresses: addresses.collect(), head: 0, lines_run: 0 };

        let (mut received, mut sends) = (0, Vec::new());
        for round in 1..=ROUNDS {
            // Sends in one round and their receives in the next, or the other way round.
            if round % 2 == 1 {
                let targets = if random.random() { [0, 2] } else { [2, 0] };
                let pairs = VICTIMS.into_iter().zip(targets).cycle().take(16);
                sends = pairs.map(|(from, host)| random_send(from, host, random)).collect();
            }
            for &command @ SendCommand { node, source, tag, length, .. } in &sends {
                if round % 4 < 2 {
                    send(&mut twins, source.into(), command);
                } else {
                    post(
                        &mut twins,
                        node.into(),
                        PostCommand { source, tag, length, ..Default::default() },
                    );
                }
            }
            for host in VICTIMS {
                start(&mut twins, host, (0, 0), &[barrier(0), completion(1)]);
            }
            rogue.run(&mut twins.rtl, round * COMMANDS / ROUNDS, random);
            for cluster in twins.clusters() {
                cluster.settle();
                cluster.history.clear();
            }
            let done =
                [CompletionKind::Received, CompletionKind::Claimed, CompletionKind::RdmaReadDone];
            for host in VICTIMS {
                let completions = twins.compare_host(host, own_registers);
                received += completions.iter().filter(|entry| done.contains(&entry.kind)).count();
            }
        }
        let [reached, untouched] = twins
            .clusters()
            .map(|cluster| cluster.hosts[3].memory[BUFFERS as usize..][..8].to_vec());
        assert_ne!(reached, untouched, "the rogue did not even reach its own job's memory");
        assert_eq!(received, 16 * ROUNDS / 2);
        assert!(twins.rtl.hosts[ROGUE].traces.len() > COMMANDS / 100, "the rogue hardly searched");
    });
}
