//! Prints the register manual, for `make docs`.

fn main() {
    print!("{}", matchwire_spec::manual());
}
