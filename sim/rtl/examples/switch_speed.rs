//! Prints the wall-clock time of one cycle of the Verilated switch, under three loads.

use matchwire_rtl::{Beat, Switch};
use matchwire_spec::{
    CollectiveHeader, Element, MAX_PAYLOAD_BYTES, PacketHead, PacketKind, Preset, RECORD_BYTES,
    SWITCH_PORTS,
};
use std::time::Instant;

const CYCLES: usize = 1000;
/// The quickest of many short tries is the one that nothing interrupted.
const TRIES: usize = 100;
/// Cycles between packets, so that no buffer fills.
const GAP: usize = 2;

fn main() {
    println!("preset      one flow  16 flows  16-way sum   (wall clock, us per cycle)");
    for preset in Preset::ALL {
        let loads = [(PacketKind::Data, 1), (PacketKind::Data, 16), (PacketKind::Collective, 16)];
        let [one, all, sum] = loads.map(|(kind, senders)| {
            (0..TRIES).map(|_| microseconds(preset, kind, senders)).fold(f64::MAX, f64::min)
        });
        println!("{:10} {one:9.1} {all:9.1} {sum:11.1}", preset.name());
    }
}

/// What a port sends in every beat: the header's first word, which also serves as payload.
fn beat_data(kind: PacketKind, port: usize) -> Vec<u8> {
    let [word, ..] = match kind {
        PacketKind::Collective => {
            let (element, members) = (Element::F64, u16::MAX);
            CollectiveHeader { kind, element, members, everyone: true, ..Default::default() }
                .encode()
        }
        _ => PacketHead { kind, destination: port as u16 ^ 1, ..Default::default() }.encode(),
    };
    word.to_le_bytes().repeat(8)
}

fn microseconds(preset: Preset, kind: PacketKind, senders: usize) -> f64 {
    let Switch { mut model, ports, .. } = Switch::new(preset);
    let data: [_; SWITCH_PORTS] = std::array::from_fn(|port| beat_data(kind, port));
    let beats = (RECORD_BYTES + MAX_PAYLOAD_BYTES).div_ceil(preset.beat_bytes());
    let channel = kind.channel() as u8;
    let start = Instant::now();
    for step in (0..beats + GAP).cycle().take(CYCLES) {
        for (n, port) in ports.iter().enumerate().take(senders.max(2)) {
            let beat = Beat { channel, last: step + 1 == beats, data: &data[n] };
            port.set_beat(&mut model, (n < senders && step < beats).then_some(beat));
            let refund = u8::from(port.beat(&model).is_some()) << channel;
            port.set_credits(&mut model, refund);
            port.set_ready(&mut model, true);
        }
        model.tick();
    }
    start.elapsed().as_secs_f64() * 1e6 / CYCLES as f64
}
