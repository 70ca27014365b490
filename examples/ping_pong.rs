//! Two nodes bounce a counter by remote writes, each polling its own memory.
//!
//! `cargo build --release --examples && matchwire run -n 2 target/release/examples/ping_pong`

use matchwire_endpoint::{Error, Place, Rights};
use std::time::Instant;

const KEY: u32 = 1234;
const ROUNDS: u32 = 100;

pub fn main() -> Result<(), Error> {
    matchwire_endpoint::run(|node| {
        assert_eq!(node.size(), 2, "it takes two");
        let mut endpoint = node.open(0, 8)?;
        let other = endpoint.peer(1 - node.rank());
        endpoint.connect(other)?;
        endpoint.expose(0, 0..8, KEY, Rights::Write)?;
        node.barrier();

        let start = Instant::now();
        for round in 1..=u64::from(ROUNDS) {
            if node.rank() == 0 {
                endpoint.write(Place::new(other, 0, KEY, 0), &round.to_le_bytes())?;
            }
            assert_eq!(endpoint.await_change(0, round - 1), round);
            if node.rank() == 1 {
                endpoint.write(Place::new(other, 0, KEY, 0), &round.to_le_bytes())?;
            }
        }
        if node.rank() == 0 {
            println!("one way: {:?} (simulated)", start.elapsed() / (2 * ROUNDS));
        }
        endpoint.flush()
    })
}
