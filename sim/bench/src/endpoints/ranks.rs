//! What the two ranks of an endpoint benchmark do. Rank 1 prints a line for each point.

use super::lines::{self, Interface, Line, Outcome};
use super::notification::{self, Notification};
use clap::Subcommand;
use matchwire_endpoint::Node;
use matchwire_system::Failure;
use std::time::Instant;

#[derive(Subcommand)]
pub enum RankProgram {
    /// Nanoseconds one way, and between the arrivals of a stream; bytes copied for each message
    Interface { interface: Interface, sizes: Vec<usize> },
    /// The first of those alone
    Latency { interface: Interface, sizes: Vec<usize> },
    /// Nanoseconds until a message is handled, and the share of time lost
    Notification { way: Notification, grains_ns: Vec<u64> },
}

/// Messages in a stream: enough for the steady state.
pub fn stream_length(bytes: usize) -> usize {
    ((1 << 20) / bytes).clamp(17, 129)
}

pub fn play(program: RankProgram) -> Result<(), Failure> {
    let played = matchwire_endpoint::run(|node| {
        let (interface, sizes, streams) = match program {
            RankProgram::Interface { interface, sizes } => (interface, sizes, true),
            RankProgram::Latency { interface, sizes } => (interface, sizes, false),
            RankProgram::Notification { way, grains_ns } => {
                return notification::play(node, way, &grains_ns);
            }
        };
        let mut line = lines::open(interface, node)?;
        for bytes in sizes {
            let mut figures = vec![one_way_ns(node, &mut *line, bytes)?];
            if streams {
                let (copied, count) = (line.copied_bytes(), stream_length(bytes));
                figures.push(gap_ns(node, &mut *line, bytes, count)?);
                figures.push((line.copied_bytes() - copied) as f64 / count as f64);
            }
            if node.rank() == 1 {
                println!("{}", figures.iter().map(f64::to_string).collect::<Vec<_>>().join(" "));
            }
        }
        line.finish()?;
        node.barrier();
        Ok(())
    });
    played.map_err(|error| Failure::internal(error.to_string()))
}

/// Half a round trip. The first few warm the translation cache.
fn one_way_ns(node: &Node, line: &mut dyn Line, bytes: usize) -> Outcome<f64> {
    let mut round_trips = |rounds: usize| {
        let start = Instant::now();
        for _ in 0..rounds {
            if node.rank() == 1 {
                line.round_trip(bytes)?;
            } else if line.is_two_sided() {
                line.echo(bytes)?;
            }
        }
        Ok(start.elapsed().as_nanos() as f64 / (2 * rounds) as f64)
    };
    let rounds = if bytes > 4096 { 2 } else { 16 };
    round_trips(rounds).and_then(|_| round_trips(rounds))
}

/// From one message's arrival at rank 1 to the next. Where the receiver's room is scarce, it
/// acknowledges each half of the credit limit.
fn gap_ns(node: &Node, line: &mut dyn Line, bytes: usize, count: usize) -> Outcome<f64> {
    if !line.is_two_sided() {
        return if node.rank() == 1 { line.stream_alone(bytes, count) } else { Ok(0.0) };
    }
    signal_sender(node, line)?;
    let half = line.credit_limit().map_or(count, |credit_limit| credit_limit / 2);
    let is_acknowledged = |message: usize| message % half == half - 1 && message + half < count - 1;
    let mut start = Instant::now();
    for message in 0..count {
        if node.rank() == 0 {
            if message >= 2 * half && message % half == 0 {
                line.receive(8)?;
            }
            line.send(bytes)?;
            continue;
        }
        line.receive(bytes)?;
        if message == 0 {
            start = Instant::now();
        }
        if is_acknowledged(message) {
            line.send(8)?;
        }
    }
    let gap = start.elapsed().as_nanos() as f64 / (count - 1) as f64;
    signal_sender(node, line).map(|()| gap)
}

/// A barrier would not do: TCP sends the rest of a message only while the sender is inside it.
fn signal_sender(node: &Node, line: &mut dyn Line) -> Outcome {
    if node.rank() == 1 { line.send(8) } else { line.receive(8) }
}
