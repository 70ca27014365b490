//! Solves A x = b by conjugate gradients, where A is tridiagonal and each node has a stretch of x.
//!
//! `cargo build --release --examples && matchwire run -n 4 target/release/examples/conjugate_gradient`

use matchwire_endpoint::Error;
use matchwire_endpoint::split_c::{Global, SplitC};

/// On each node.
const UNKNOWNS: usize = 50;
type Vector = [f64; UNKNOWNS];

// A segment has the neighbours' nearest elements, and then a term of a sum from each node.
const FROM_LEFT: usize = 0;
const FROM_RIGHT: usize = 8;
const TERMS: usize = 16;

struct Solver {
    space: SplitC,
    me: u16,
    nodes: u16,
}

impl Solver {
    /// A has 4 on its diagonal, and -1 on either side.
    fn times_a(&mut self, v: &Vector) -> Result<Vector, Error> {
        if let Some(node) = self.me.checked_sub(1) {
            self.space.put(Global { node, offset: FROM_RIGHT }, &v[0].to_le_bytes())?;
        }
        if let Some(node) = Some(self.me + 1).filter(|&node| node < self.nodes) {
            self.space.put(Global { node, offset: FROM_LEFT }, &v[UNKNOWNS - 1].to_le_bytes())?;
        }
        self.space.barrier()?;
        let [left, right] = self.space.local().get::<[f64; 2]>(FROM_LEFT);
        let padded = [&[left], &v[..], &[right]].concat();
        self.space.barrier()?;
        Ok(std::array::from_fn(|i| 4.0 * padded[i + 1] - padded[i] - padded[i + 2]))
    }

    fn dot(&mut self, u: &Vector, v: &Vector) -> Result<f64, Error> {
        let term: f64 = u.iter().zip(v).map(|(u, v)| u * v).sum();
        for node in 0..self.nodes {
            let offset = TERMS + 8 * usize::from(self.me);
            self.space.put(Global { node, offset }, &term.to_le_bytes())?;
        }
        self.space.barrier()?;
        let terms = self.space.local().to_vec::<f64>(TERMS..TERMS + 8 * usize::from(self.nodes));
        self.space.barrier().map(|()| terms.iter().sum())
    }
}

fn plus(u: &Vector, scale: f64, v: &Vector) -> Vector {
    std::array::from_fn(|i| u[i] + scale * v[i])
}

pub fn main() -> Result<(), Error> {
    matchwire_endpoint::run(|node| {
        let (me, nodes) = (node.rank(), node.size());
        let space = SplitC::new(node.open(0, TERMS + 8 * usize::from(nodes))?)?;
        let mut solver = Solver { space, me, nodes };
        let answer: Vector =
            std::array::from_fn(|i| ((usize::from(me) * UNKNOWNS + i) as f64).sin());

        let (mut x, mut residual) = ([0.0; UNKNOWNS], solver.times_a(&answer)?);
        let (mut direction, mut error, mut steps) =
            (residual, solver.dot(&residual, &residual)?, 0);
        while error > 1e-18 {
            let image = solver.times_a(&direction)?;
            let stride = error / solver.dot(&direction, &image)?;
            x = plus(&x, stride, &direction);
            residual = plus(&residual, -stride, &image);
            let last_error = std::mem::replace(&mut error, solver.dot(&residual, &residual)?);
            direction = plus(&residual, error / last_error, &direction);
            steps += 1;
        }

        assert!(x.iter().zip(answer).all(|(found, answer)| (found - answer).abs() < 1e-8));
        if me == 0 {
            println!("it converged to the answer in {steps} steps");
        }
        Ok(())
    })
}
