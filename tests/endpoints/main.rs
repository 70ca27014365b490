//! Whole programs on user endpoints. A test starts itself as every rank of a job, on each backend.

#![allow(clippy::single_range_in_vec_init, reason = "lists of blocks are meant")]

mod active_messages;
mod endings;
mod examples;
mod from_c;
mod handler_workloads;
mod handlers;
mod interfaces_from_c;
mod ip;
mod messages;
mod notification;
mod order;
mod progress;
mod protection;
mod refusals;
mod remote_memory;
mod shared_cards;
#[path = "../support/mod.rs"]
mod support;
mod tcp;
mod u_net;

use matchwire_endpoint::{Endpoint, Error, Node, Refusal, Rights, Segment};
use std::ops::Range;
use support::{BACKENDS, Run};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const IN_RANK: &str = "MATCHWIRE_TEST_IN_RANK";
const KEY: u32 = 0xab_cdef;
const PRESETS: &[&[&str]] = &[&[], &["--preset", "ecp5"]];
const LOSSY: &[&str] = &["--set", "network.drop_rate=0.01", "--set", "network.corrupt_rate=0.01"];

/// In a rank, runs `program`. Otherwise runs the calling test as a job, with each list of options.
/// `MATCHWIRE_RANKS_PER_NODE` has ranks share cards in every test.
fn as_job(nodes: usize, options: &[&[&str]], test: &str, program: impl FnOnce()) {
    if std::env::var_os(IN_RANK).is_some() {
        return program();
    }
    let test = test.trim_start_matches("endpoints::").trim_end_matches("::{{closure}}");
    let per_node = std::env::var("MATCHWIRE_RANKS_PER_NODE").unwrap_or("1".into());
    for (backend, options) in BACKENDS.iter().flat_map(|b| options.iter().map(move |o| (b, o))) {
        let job = Run::new(backend, nodes, std::env::current_exe().unwrap());
        let job = job.set(&format!("host.ranks_per_node={per_node}")).options(*options);
        let job = job.env(IN_RANK, "1").args(["--exact", test, "--nocapture"]).finish().succeeded();
        assert_eq!(job.stdout.matches(" 1 passed").count(), nodes, "{job:?}");
    }
}

fn on_nodes_with(nodes: usize, options: &[&[&str]], body: impl FnOnce(&Node) -> Outcome) {
    let test = std::any::type_name_of_val(&body);
    as_job(nodes, options, test, || matchwire_endpoint::run(body).unwrap());
}

fn on_nodes(nodes: usize, body: impl FnOnce(&Node) -> Outcome) {
    on_nodes_with(nodes, &[&[]], body);
}

/// An endpoint whose whole segment every node may reach as slot 0, once all have passed a barrier.
fn shared(node: &Node, number: u8, bytes: usize) -> Outcome<Endpoint> {
    let mut endpoint = node.open(number, bytes)?;
    endpoint.connect_all()?;
    endpoint.expose(0, 0..bytes, KEY, Rights::ReadWrite)?;
    Ok(endpoint)
}

/// Bytes that differ by seed and by place, and are never zero.
fn pattern(seed: u16, length: usize) -> Vec<u8> {
    let byte = |at: usize| (((at << 4 | usize::from(seed)) * 2_654_435_761) >> 16) % 255 + 1;
    (0..length).map(|at| byte(at) as u8).collect()
}

fn is_zero(segment: Segment, range: Range<usize>) -> bool {
    segment.to_vec::<u8>(range).iter().all(|&byte| byte == 0)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, refusal: Refusal) {
    assert_eq!(outcome.unwrap_err(), Error::Refused(refusal));
}
