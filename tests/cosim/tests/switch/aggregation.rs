use crate::bench::Bench;
use crate::for_presets;
use crate::traffic::{
    contribute, contribution, plant, plant_any, ports, root, send_any_collective, sum,
};
use matchwire_model::Packet;
use matchwire_spec::{
    CollectiveHeader, Element, MAX_PAYLOAD_BYTES, MessageHeader, OWN_PORT, Operation, PacketKind,
    RECORD_BYTES, SwitchRegister, TreeEntry,
};
use rand::Rng;

fn arrived(bench: &Bench) -> [usize; 16] {
    bench.arrivals.each_ref().map(Vec::len)
}

#[test]
fn every_tree_and_operation_agrees_with_the_model() {
    for_presets(2, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        let trees = plant_any(&mut bench, random, preset);
        (0..150).for_each(|_| send_any_collective(&mut bench, random, &trees));
        bench.finish();
    });
}

#[test]
fn a_bitwise_vector_may_end_at_any_byte() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        plant(&mut bench, root(0, 0b11));
        let most = 2 * preset.beat_bytes() + 1;
        for bytes in 1..=most {
            let header = CollectiveHeader { operation: Operation::Xor, ..sum(0, bytes) };
            for port in 0..2 {
                let vector = (0..bytes).map(|_| random.random()).collect();
                bench.send(port, contribution(random, header, vector));
            }
        }
        bench.finish();
        let lengths = bench.arrivals[0].iter().map(|got| got.packet.payload.len());
        assert!(lengths.eq(1..=most));
    });
}

#[test]
fn a_barrier_opens_a_fixed_time_after_its_last_member() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        bench.skip_idle = true;
        plant(&mut bench, root(0, !0));
        contribute(&mut bench, random, sum(0, 0), !0x80);
        bench.settle();
        assert_eq!(arrived(&bench), [0; 16]);
        let start = bench.now;
        contribute(&mut bench, random, sum(0, 0), 0x80);
        bench.finish();
        let cycles = 52 + RECORD_BYTES.div_ceil(preset.beat_bytes()) as u64;
        assert_eq!(bench.arrivals.each_ref().map(|got| got[0].first - start), [cycles; 16]);
    });
}

#[test]
fn a_switch_below_the_root_streams_up_and_down_at_once() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        plant(&mut bench, TreeEntry::new(1, 0x7fff, Some(15)));
        let header = sum(1, MAX_PAYLOAD_BYTES);
        let result = CollectiveHeader { kind: PacketKind::Result, ..header };
        for _ in 0..9 {
            contribute(&mut bench, random, header, 0x7fff);
            contribute(&mut bench, random, result, 0x8000);
        }
        bench.finish();
        for arrivals in &bench.arrivals {
            let beats = arrivals[0].packet.beats(preset.beat_bytes()) as u64;
            assert!(arrivals[8].last - arrivals[0].last <= 8 * (beats + 4));
        }
    });
}

#[test]
fn a_sum_has_the_same_bits_in_all_24_orders_of_arrival() {
    const VALUES: [f64; 4] = [1e16, 1.0, -1e16, 1.0];
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        plant(&mut bench, root(0, 0xf));
        let orders = (0..256).map(|n| [0, 2, 4, 6].map(|shift| n >> shift & 3));
        for order in orders.filter(|order| (0..4).all(|port| order.contains(&port))) {
            for port in order {
                let payload = VALUES[port].to_le_bytes().into();
                bench.send(port, contribution(random, sum(0, 8), payload));
                bench.settle();
            }
        }
        bench.finish();
        let sum = (VALUES[0] + VALUES[1]) + (VALUES[2] + VALUES[3]);
        for port in ports(0xf) {
            assert_eq!(bench.arrivals[port].len(), 24);
            assert!(bench.arrivals[port].iter().all(|a| a.packet.payload == sum.to_le_bytes()));
        }
    });
}

#[test]
fn a_whole_credit_limit_may_wait_without_holding_up_another_tree() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        for tree in 0..2 {
            plant(&mut bench, root(tree, 0b11));
        }
        for (tree, port, results) in [(0, 0b01, 0), (1, 0b10, 0), (1, 0b01, 1), (0, 0b10, 2)] {
            for _ in 0..preset.tree_credits() {
                contribute(&mut bench, random, sum(tree, MAX_PAYLOAD_BYTES), port);
            }
            bench.settle();
            assert_eq!(arrived(&bench)[..2], [results * preset.tree_credits(); 2]);
        }
        bench.finish();
    });
}

#[test]
fn complete_trees_take_turns_whatever_their_size() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        let trees = [root(0, 0x0003), root(1, 0xfffc)].map(|entry| plant(&mut bench, entry));
        for TreeEntry { tree, children, .. } in trees.repeat(6) {
            contribute(&mut bench, random, sum(tree, 256), children);
        }
        bench.finish();
        let round_robin = bench.arrivals[0].iter().zip(&bench.arrivals[15]);
        assert!(round_robin.flat_map(|(small, large)| [small.first, large.first]).is_sorted());
    });
}

#[test]
fn children_that_disagree_never_combine_and_hold_up_no_other_tree() {
    let usual = CollectiveHeader { element: Element::F32, ..sum(0, 16) };
    let odd_ones = [
        Some(CollectiveHeader { last: true, ..usual }),
        Some(CollectiveHeader { bytes: 8, ..usual }),
        Some(CollectiveHeader { operation: Operation::Max, ..usual }),
        Some(CollectiveHeader { element: Element::I64, ..usual }),
        // Its code differs only in the top bit.
        Some(CollectiveHeader { element: Element::F16, ..usual }),
        None, // Both abstain.
    ];
    for_presets(1, |preset, random| {
        for odd in
            odd_ones.into_iter().filter(|odd| odd.is_none_or(|it| preset.reduces(it.element)))
        {
            let mut bench = Bench::stalling(preset, random);
            plant(&mut bench, root(0, 0b011));
            plant(&mut bench, root(1, 0b110));
            bench.send(0, contribution(random, usual, Vec::new()));
            match odd {
                Some(odd) => contribute(&mut bench, random, odd, 0b10),
                None => bench.send(1, contribution(random, usual, Vec::new())),
            }
            (0..3).for_each(|_| contribute(&mut bench, random, sum(1, 16), 0b110));
            bench.finish();
            assert_eq!(arrived(&bench)[..3], [0, 3, 3], "{odd:?}");
        }
    });
}

#[test]
fn an_entry_is_granted_once_until_it_is_freed() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        // A contribution may come before its tree.
        contribute(&mut bench, random, sum(1, 8), 0b10);
        let unbuilt = preset.trees() as u8;
        let stores = [(1, 0b110), (1, 0b1), (unbuilt, 0b1), (0, 0b1), (0, 0b10), (1, 0), (1, 0b10)];
        for (tree, children) in stores {
            let header = MessageHeader {
                kind: PacketKind::Rts,
                destination: OWN_PORT as u16,
                source: SwitchRegister::Tree as u16,
                length: root(tree, children).encode()[0] as u32,
                ..MessageHeader::default()
            };
            bench.send(0, Packet { header: header.encode(), payload: Vec::new() });
        }
        bench.finish();
        let answer = |packet: &Packet| MessageHeader::decode(packet.header).unwrap().length;
        let answers: Vec<_> = bench.arrivals[0].iter().map(|got| answer(&got.packet)).collect();
        assert_eq!(answers, [1, 0, 0, 1, 0, 1, 1]);
        assert_eq!(arrived(&bench)[1], 1);
    });
}
