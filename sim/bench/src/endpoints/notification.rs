//! Rank 1 computes in grains while bursts of messages come, and hears of them in one of three ways.

use super::lines::Outcome;
use clap::ValueEnum;
use matchwire_endpoint::{Delivery, Endpoint, Error, Node};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

const QUEUE: u8 = 1;
const BURSTS: u32 = 8;
const BURST_MESSAGES: u8 = 4;
const MESSAGE_INTERVAL: Duration = Duration::from_micros(3);
/// It shares no factor with a grain, so that bursts fall all over one.
const BURST_INTERVAL: Duration = Duration::from_nanos(63_700);
const WORK: Duration = Duration::from_micros(600);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Notification {
    /// After each grain
    Poll,
    /// For each message
    Interrupt,
    /// For each burst
    Coalesced,
}

/// All ranks share it.
fn now_ns() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

pub fn play(node: &Node, way: Notification, grains_ns: &[u64]) -> Outcome {
    let mut endpoint = node.open(0, 0)?;
    endpoint.connect_all()?;
    endpoint.open_queue(
        QUEUE,
        768,
        if way == Notification::Poll { Delivery::Polled } else { Delivery::Interrupting },
    )?;
    if way == Notification::Coalesced {
        endpoint.moderate(BURST_MESSAGES, MESSAGE_INTERVAL * BURST_MESSAGES.into())?;
    }
    for &grain_ns in grains_ns {
        node.barrier();
        if node.rank() == 0 {
            send_bursts(&mut endpoint)?
        } else {
            work(&mut endpoint, way, grain_ns)?
        }
    }
    node.barrier();
    Ok(())
}

fn send_bursts(endpoint: &mut Endpoint) -> Result<(), Error> {
    for _ in 0..BURSTS {
        for _ in 0..BURST_MESSAGES {
            endpoint.enqueue(endpoint.peer(1), QUEUE, now_ns(), &[])?;
            std::thread::sleep(MESSAGE_INTERVAL);
        }
        std::thread::sleep(BURST_INTERVAL - MESSAGE_INTERVAL * BURST_MESSAGES.into());
    }
    endpoint.flush()
}

fn work(endpoint: &mut Endpoint, way: Notification, grain_ns: u64) -> Outcome {
    let mut delays = Vec::new();
    let mut handle = |endpoint: &mut Endpoint| {
        while let Some(message) = endpoint.poll(QUEUE)? {
            delays.push(now_ns() - message.value);
        }
        Ok(())
    };
    let (start, grains) = (Instant::now(), WORK.as_nanos() as u64 / grain_ns);
    for _ in 0..grains {
        endpoint.compute(Duration::from_nanos(grain_ns), &mut handle)?;
        if way == Notification::Poll {
            handle(endpoint)?;
        }
    }
    let lost = start.elapsed().div_duration_f64(WORK) - 1.0;
    // With slow enough settings, some come only after the work.
    while delays.len() < BURSTS as usize * usize::from(BURST_MESSAGES) {
        let sent = endpoint.receive(QUEUE)?.value;
        delays.push(now_ns() - sent);
    }
    println!("{} {lost}", delays.iter().sum::<u64>() as f64 / delays.len() as f64);
    Ok(())
}
