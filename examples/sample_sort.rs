//! Sample sort: the nodes agree on splitters from a sample, and put each key where it belongs.
//!
//! `cargo build --release --examples && matchwire run -n 4 target/release/examples/sample_sort`

use matchwire_endpoint::Error;
use matchwire_endpoint::split_c::{Global, SplitC};

/// From each node.
const KEYS: usize = 1000;
const SAMPLES: usize = 16;

fn keys_of(node: usize) -> Vec<u32> {
    (node * KEYS..(node + 1) * KEYS).map(|n| (n as u32).wrapping_mul(0x9e37_79b9)).collect()
}

pub fn main() -> Result<(), Error> {
    matchwire_endpoint::run(|node| {
        let (me, nodes) = (usize::from(node.rank()), usize::from(node.size()));
        // A segment has a part for each sender: its samples, a count, and that many keys.
        let samples = |sender: usize| 4 * sender * (SAMPLES + 1 + KEYS);
        let count = |sender| samples(sender) + 4 * SAMPLES;
        let mut space = SplitC::new(node.open(0, samples(nodes))?)?;
        let local = space.local();

        let mut keys = keys_of(me);
        keys.sort();
        let sample: Vec<_> =
            (0..SAMPLES).flat_map(|n| keys[n * KEYS / SAMPLES].to_le_bytes()).collect();
        for node in 0..node.size() {
            space.put(Global { node, offset: samples(me) }, &sample)?;
        }
        space.barrier()?;

        let mut sample: Vec<u32> =
            (0..nodes).flat_map(|n| local.to_vec(samples(n)..count(n))).collect();
        sample.sort();
        let owner = |key: u32| (1..nodes).filter(|n| sample[n * SAMPLES] <= key).count();
        for run in keys.chunk_by(|&a, &b| owner(a) == owner(b)) {
            let words = std::iter::once(run.len() as u32).chain(run.iter().copied());
            let bytes: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
            space.put(Global { node: owner(run[0]) as u16, offset: count(me) }, &bytes)?;
        }
        space.barrier()?;

        let run = |n| count(n) + 4..count(n) + 4 + 4 * local.get::<u32>(count(n)) as usize;
        let mut sorted: Vec<u32> = (0..nodes).flat_map(|n| local.to_vec(run(n))).collect();
        sorted.sort();

        let mut all: Vec<_> = (0..nodes).flat_map(keys_of).collect();
        all.sort();
        all.retain(|&key| owner(key) == me);
        assert_eq!(sorted, all);
        space.barrier()?;
        if me == 0 {
            println!("{} keys are in order", nodes * KEYS);
        }
        Ok(())
    })
}
