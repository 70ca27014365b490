//! `matchwire selftest`: checks the board design, on a board or in simulation.

use crate::arguments::SelftestArguments;
use matchwire_board::SimulatedBoard;
use matchwire_selftest::Cause;
use matchwire_serial::Error;
use matchwire_system::output;
use matchwire_system::{Failure, status};
use std::io::{Read, Write};

/// The exit status for a wrong result, or a line that cannot be trusted.
const FAILED: u8 = 1;

pub fn selftest(arguments: SelftestArguments) -> Result<(), Failure> {
    let Some(device) = arguments.port else {
        let mut board = match arguments.handler_core {
            true => SimulatedBoard::with_handler_core(),
            false => SimulatedBoard::default(),
        };
        check(&mut board)?;
        return output::print(&format!("passed, in {} simulated cycles\n", board.cycles()));
    };
    let port = matchwire_serial::open(&device).map_err(|error| {
        Failure::usage(format!("cannot use --port {}: {error}", device.display()))
    })?;
    check(port)?;
    output::print(&format!("passed, on {}\n", device.display()))
}

fn check(line: impl Read + Write) -> Result<(), Failure> {
    let mut printed = Ok(());
    let outcome = matchwire_selftest::run(line, |passed| {
        if printed.is_ok() {
            printed = output::print(&format!("{passed}\n"));
        }
    });
    outcome.map_err(|failure| {
        let status = match failure.cause {
            Cause::Line(Error::Silent | Error::Unanswered(_) | Error::NoCompletion(_)) => {
                status::STUCK
            }
            _ => FAILED,
        };
        Failure::new(status, failure.to_string())
    })?;
    printed
}
