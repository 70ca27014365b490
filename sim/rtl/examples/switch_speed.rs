//! Prints the wall-clock time of one cycle of the Verilated switch, under three loads.

use matchwire_model::{Beat, Port};
use matchwire_rtl::Switch;
use matchwire_spec::{MAX_PAYLOAD_BYTES, PacketHead, PacketKind, Preset, RECORD_BYTES};
use std::time::{Duration, Instant};

const CYCLES: usize = 1000;
/// The quickest of many short tries is the one that nothing interrupted.
const TRIES: usize = 20;

fn main() {
    println!("preset       at rest  one flow  16 flows   (wall clock, us per cycle)");
    for preset in Preset::ALL {
        let [none, one, all] = [0, 1, 16].map(|senders| {
            (0..TRIES).map(|_| microseconds(preset, senders)).fold(f64::MAX, f64::min)
        });
        println!("{:10} {none:9.1} {one:9.1} {all:9.1}", preset.name());
    }
}

/// What a port sends in every beat: the header's first word, which also serves as payload.
fn beat_data(port: usize) -> [u8; 64] {
    let destination = port as u16 ^ 1;
    let head = PacketHead { kind: PacketKind::Data, destination, ..Default::default() };
    std::array::from_fn(|byte| head.encode()[0].to_le_bytes()[byte % 8])
}

fn microseconds(preset: Preset, senders: usize) -> f64 {
    let Switch { mut model, ports, .. } = Switch::new(preset);
    let mut far_ends = ports.map(|_| (Port::new(preset), 0));
    let beats = (RECORD_BYTES + MAX_PAYLOAD_BYTES).div_ceil(preset.beat_bytes());
    let channel = PacketKind::Data.channel() as u8;
    let mut spent = Duration::ZERO;
    for _ in 0..CYCLES {
        for (n, (pins, (far, sent))) in ports.iter().zip(&mut far_ends).enumerate() {
            while n < senders && far.can_send(channel) {
                *sent += 1;
                far.send(Beat { data: beat_data(n), last: *sent % beats == 0, channel });
            }
            pins.set_transfer(&mut model, far.next_transfer().as_ref());
            pins.set_ready(&mut model, true);
            pins.transfer(&model).into_iter().for_each(|transfer| far.accept(transfer));
            far.receive(channel);
        }
        let start = Instant::now();
        model.tick();
        spent += start.elapsed();
    }
    spent.as_secs_f64() * 1e6 / CYCLES as f64
}
