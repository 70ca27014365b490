use crate::bench::Bench;
use crate::for_presets;
use crate::traffic::{allreduce, any_collective, contribute, contribution, ports};
use matchwire_spec::{CollectiveHeader, MAX_PAYLOAD_BYTES};

#[test]
fn every_group_and_operation_agrees_with_the_model() {
    for_presets(2, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        for _ in 0..150 {
            let header = any_collective(random);
            contribute(&mut bench, random, header, header.members);
        }
        bench.finish();
    });
}

#[test]
fn a_barrier_opens_46_cycles_after_its_last_member() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        bench.skip_idle = true;
        contribute(&mut bench, random, allreduce(!0, 0), !0x80);
        bench.settle();
        assert!(bench.arrivals.iter().all(Vec::is_empty));
        let start = bench.now;
        contribute(&mut bench, random, allreduce(!0, 0), 0x80);
        bench.finish();
        assert_eq!(bench.arrivals.each_ref().map(|arrivals| arrivals[0].first - start), [46; 16]);
    });
}

#[test]
fn sixteen_members_stream_with_two_cycles_between_packets() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        (0..8).for_each(|_| contribute(&mut bench, random, allreduce(!0, MAX_PAYLOAD_BYTES), !0));
        bench.finish();
        // The first packet is a cycle late, as the ports change channel.
        for pair in bench.arrivals.iter().flat_map(|arrivals| arrivals[1..].windows(2)) {
            let beats = pair[0].packet.beats(preset.beat_bytes()) as u64;
            assert_eq!(pair[1].last - pair[0].last, beats + 2);
        }
    });
}

#[test]
fn a_sum_has_the_same_bits_in_all_24_orders_of_arrival() {
    const VALUES: [f64; 4] = [1e16, 1.0, -1e16, 1.0];
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        let orders = (0..256).map(|n| [0, 2, 4, 6].map(|shift| n >> shift & 3));
        for order in orders.filter(|order| (0..4).all(|port| order.contains(&port))) {
            for port in order {
                let payload = VALUES[port].to_le_bytes().into();
                bench.send(port, contribution(random, allreduce(0xf, 8), payload));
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
fn disjoint_groups_take_turns_whatever_their_size() {
    for_presets(1, |preset, random| {
        let mut bench = Bench::prompt(preset, random);
        for members in [0x0003, 0xfffc].repeat(6) {
            contribute(&mut bench, random, allreduce(members, 256), members);
        }
        bench.finish();
        let turns = bench.arrivals[0].iter().zip(&bench.arrivals[15]);
        assert!(turns.flat_map(|(small, large)| [small.first, large.first]).is_sorted());
    });
}

#[test]
fn headers_that_differ_in_any_field_never_combine_and_hold_up_no_other_group() {
    let usual = allreduce(0b11, 16);
    let odd_ones = [
        CollectiveHeader { last: true, ..usual },
        CollectiveHeader { bytes: 8, ..usual },
        CollectiveHeader { group: 0x80, ..usual },
        CollectiveHeader { operation: matchwire_spec::Operation::Max, ..usual },
        CollectiveHeader { element: matchwire_spec::Element::I64, ..usual },
        CollectiveHeader { everyone: false, ..usual },
        CollectiveHeader { root: 1, ..usual },
        CollectiveHeader { members: 0x8003, ..usual },
        CollectiveHeader { members: 0, ..usual },
    ];
    for_presets(1, |preset, random| {
        for odd in odd_ones {
            let mut bench = Bench::stalling(preset, random);
            contribute(&mut bench, random, usual, 0b01);
            contribute(&mut bench, random, odd, 0b10);
            (0..3).for_each(|_| contribute(&mut bench, random, allreduce(0b1100, 16), 0b1100));
            bench.settle();
            assert_eq!(bench.arrivals.each_ref().map(Vec::len)[..4], [0, 0, 3, 3], "{odd:?}");
        }
    });
}
