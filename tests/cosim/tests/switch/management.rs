use crate::bench::Bench;
use crate::for_presets;
use crate::traffic::{ROUTED, send};
use matchwire_model::Packet;
use matchwire_spec::{
    FatTree, MessageHeader, NODE_ADDRESS_BITS, Network, OWN_PORT, PacketKind, RouteEntry,
    SWITCH_PORTS, SwitchRegister,
};
use rand::Rng;
use rand::seq::IndexedRandom;

fn store_in_band(bench: &mut Bench, port: usize, to: usize, register: SwitchRegister, value: u32) {
    let header = MessageHeader {
        kind: PacketKind::Rts,
        last: true,
        destination: to as u16,
        origin: port as u16,
        source: register as u16,
        length: value,
        tag: value >> 4,
        ..Default::default()
    };
    bench.send(port, Packet { header: header.encode(), payload: Vec::new() });
}

#[test]
fn packets_follow_the_routing_table() {
    let topology = Network::packed(FatTree::new(1024, 16, 1).unwrap(), false);
    for_presets(2, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        let switch = random.random_range(0..topology.switches());
        topology
            .routing_stores(switch, preset)
            .into_iter()
            .for_each(|(register, value)| bench.store(register, value));
        bench.settle();
        for _ in 0..600 {
            let to = random.random_range(0..1500) + [0, 0, 0, 0x8000].choose(random).unwrap();
            let (from, kind) = (random.random_range(0..16), *ROUTED.choose(random).unwrap());
            send(&mut bench, random, kind, (from, to), 70);
            let (kind, destination, origin) = (PacketKind::Credit, to as u16, from as u16);
            let header =
                MessageHeader { kind, for_switch: true, destination, origin, ..Default::default() };
            if to != topology.address(switch) {
                bench.send(from, Packet { header: header.encode(), payload: Vec::new() });
            }
        }
        bench.finish();
    });
}

#[test]
fn a_store_needs_context_0_or_for_switch() {
    const OTHER_CONTEXT: usize = 3 << NODE_ADDRESS_BITS;
    for_presets(1, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        store_in_band(&mut bench, 1, OTHER_CONTEXT | OWN_PORT, SwitchRegister::Addresses, 1);
        bench.finish();
        let (destination, origin) = (OWN_PORT as u16, OTHER_CONTEXT as u16 | 1);
        let (kind, source) = (PacketKind::Credit, SwitchRegister::Tree as u16);
        let store = MessageHeader { kind, destination, origin, source, ..Default::default() };
        let header = MessageHeader { for_switch: true, ..store }.encode();
        bench.send(1, Packet { header, payload: Vec::new() });
        bench.finish();
        let answers = bench.arrivals[1].iter().map(|arrival| arrival.packet.head());
        assert_eq!(
            Vec::from_iter(answers.map(|head| (head.destination, head.detail))),
            [(origin, 0)]
        );
    });
}

#[test]
fn every_port_can_store_at_once_and_each_is_answered() {
    for_presets(2, |preset, random| {
        let mut bench = Bench::stalling(preset, random);
        for address in 0..4 * SWITCH_PORTS {
            let port = if address == 7 { OWN_PORT } else { address / 4 } as u8;
            let [entry, ..] = RouteEntry { address: address as u16, port }.encode();
            store_in_band(&mut bench, address % 16, OWN_PORT, SwitchRegister::Route, entry as u32);
        }
        bench.finish();
        for arrivals in &mut bench.arrivals {
            assert_eq!(arrivals.drain(..).count(), 4);
        }
        store_in_band(&mut bench, 3, OWN_PORT, SwitchRegister::Addresses, 60);
        bench.finish();
        bench.arrivals[3].clear();

        // The switch has moved to address 7, and the last four routes are not in use.
        (8..64).for_each(|to| send(&mut bench, random, PacketKind::Eager, (0, to), 8));
        store_in_band(&mut bench, 1, 7, SwitchRegister::Addresses, 60);
        bench.finish();
        let counts = bench.arrivals.each_ref().map(Vec::len);
        assert_eq!(counts, [0, 1, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 0]);
    });
}
