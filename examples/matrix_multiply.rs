//! C = A B, with a block of rows of each on every node. A node gets the next block of B while it
//! multiplies by the last: Split-C's split phase.
//!
//! `cargo build --release --examples && matchwire run -n 4 target/release/examples/matrix_multiply`

use matchwire_endpoint::Error;
use matchwire_endpoint::split_c::{Global, SplitC};

/// On each node.
const ROWS: usize = 8;

fn a(i: usize, k: usize) -> f64 {
    ((i + 2 * k) % 7) as f64
}

fn b(k: usize, j: usize) -> f64 {
    ((3 * k + j) % 5) as f64
}

pub fn main() -> Result<(), Error> {
    matchwire_endpoint::run(|node| {
        let (me, nodes) = (usize::from(node.rank()), usize::from(node.size()));
        let order = ROWS * nodes;
        let block_bytes = ROWS * order * size_of::<f64>();
        // The segment has this node's block of B, and two buffers that take turns.
        let buffer = |step: usize| (1 + step % 2) * block_bytes..(2 + step % 2) * block_bytes;
        let block = |step: usize| Global { node: ((me + step) % nodes) as u16, offset: 0 };
        let mut space = SplitC::new(node.open(0, 3 * block_bytes)?)?;
        let own: Vec<_> = (0..ROWS * order).map(|n| b(ROWS * me + n / order, n % order)).collect();
        space.local().write(0, &own);
        space.barrier()?;

        let mut c = vec![0.0; ROWS * order];
        space.get(block(0), buffer(0))?;
        for step in 0..nodes {
            space.sync()?;
            if step + 1 < nodes {
                space.get(block(step + 1), buffer(step + 1))?;
            }
            let rows: Vec<f64> = space.local().to_vec(buffer(step));
            let first_row = ROWS * usize::from(block(step).node);
            for (n, sum) in c.iter_mut().enumerate() {
                let (i, j) = (ROWS * me + n / order, n % order);
                *sum += (0..ROWS).map(|k| a(i, first_row + k) * rows[k * order + j]).sum::<f64>();
            }
        }

        for (n, &found) in c.iter().enumerate() {
            let (i, j) = (ROWS * me + n / order, n % order);
            assert_eq!(found, (0..order).map(|k| a(i, k) * b(k, j)).sum::<f64>());
        }
        space.barrier()?;
        if me == 0 {
            println!("the product of order {order} is right");
        }
        Ok(())
    })
}
