//! Prints `docs/functions.md`.

fn main() {
    print!("{}", matchwire_mpi::coverage());
}
