//! Checks the board design through the driver, on any serial line.
//!
//! Each byte on the line costs hundreds of the board's cycles, and a netlist simulates slowly. So
//! the messages are few and short, and each is there for a reason.

#![forbid(unsafe_code)]

mod checks;
mod failure;
mod handlers;
mod node;

pub use failure::{Cause, Failure};

use matchwire_serial::Board;
use node::Node;
use std::io::{Read, Write};

/// Resets the cards and runs every check, giving `passed` a line for each. Stops at a failure.
pub fn run(line: impl Read + Write, mut passed: impl FnMut(&str)) -> Result<(), Failure> {
    let board = Board::connect(line)
        .map_err(|error| Failure { check: "connecting", cause: Cause::Line(error) })?;
    // Whatever else went wrong after the line failed is only a symptom.
    let blame = |check, cause| Failure { check, cause: board.failure().map_or(cause, Cause::Line) };

    let [first, second] = board.buses();
    let set_up = || Ok([Node::set_up(0, first)?, Node::set_up(1, second)?]);
    let mut nodes = set_up().map_err(|cause| blame("set-up", cause))?;
    for (name, check) in checks::all() {
        let summary = check(&mut nodes).map_err(|cause| blame(name, cause))?;
        if let Some(error) = board.failure() {
            return Err(Failure { check: name, cause: Cause::Line(error) });
        }
        passed(&format!("ok  {name:<20}{summary}"));
    }
    Ok(())
}
