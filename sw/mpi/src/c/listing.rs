//! The page of the manual that says who does each function.

use super::*;
use std::fmt::Write;

pub struct Call {
    pub name: &'static str,
    /// It is the work of the cards or the switches.
    pub is_offloaded: bool,
    pub has_large_form: bool,
    /// `None` for those that need no library, which are not recorded.
    pub replayer: Option<replay::Replayer>,
}

const CHAPTERS: &[(&str, &[&[Call]])] = &[
    (
        "Point-to-point",
        &[sends::CALLS, buffers::CALLS, receives::CALLS, probe::CALLS, completion::CALLS],
    ),
    ("Partitioned messages", &[partitioned::CALLS]),
    ("Datatypes", &[constructors::CALLS, datatypes::CALLS]),
    ("Collectives", &[collectives::CALLS, operations::CALLS]),
    ("Groups, communicators and caching", &[groups::CALLS, communicators::CALLS, caching::CALLS]),
    ("Topologies", &[topologies::CALLS]),
    (
        "Environment",
        &[
            environment::CALLS,
            hardware::CALLS,
            abi::CALLS,
            errors::CALLS,
            info::CALLS,
            values::CALLS,
        ],
    ),
    ("One-sided", &[one_sided::CALLS, windows::CALLS]),
    ("Statuses and generalized requests", &[status::CALLS, generalized::CALLS]),
    ("Tools", &[tools::CALLS]),
    ("Sessions", &[sessions::CALLS]),
    ("Dynamic processes", &[]),
    ("Files", &[files::CALLS, file_access::CALLS]),
    ("MPICH's extensions", &[]),
    ("Open MPI's extensions", &[]),
    ("Packet handlers", &[packet_handlers::CALLS]),
];

const INTRODUCTION: &str = "\
# MPI's functions

<!-- Generated from sw/mpi/src/c by `make docs`. -->

*Offloaded* functions are the work of the cards or the switches, as far as [MPI](mpi.md) says. Those \
*in software* are the host's, though any message that they send is still matched and moved by the \
cards. A *missing* one exists, so that a program which names it loads, but fails by name if it is \
called.

Each has a `PMPI_` name too. `MPI_` is left out, and a star marks a `_c` form for large counts.
";

pub fn calls() -> impl Iterator<Item = &'static Call> {
    CHAPTERS.iter().flat_map(|&(_, lists)| lists).copied().flatten()
}

/// `docs/functions.md`.
pub fn coverage() -> String {
    let mut page = String::from(INTRODUCTION);
    for &(title, lists) in CHAPTERS {
        let present = |offloaded: bool| {
            let calls = lists.iter().copied().flatten();
            let calls = calls.filter(|call| call.is_offloaded == offloaded);
            calls.map(|call| (call.name, call.has_large_form)).collect()
        };
        let missing = unsupported::CALLS.iter().filter(|(chapter, _)| *chapter == title);
        let missing: Vec<_> = missing.flat_map(|(_, names)| names.iter().copied()).collect();
        let is_twin =
            |name: &str| name.strip_suffix("_c").is_some_and(|usual| missing.contains(&usual));
        let has_twin = |name: &str| missing.contains(&format!("{name}_c").as_str());
        let missing =
            missing.iter().filter(|name| !is_twin(name)).map(|&name| (name, has_twin(name)));

        write!(page, "\n## {title}\n\n| done | count | functions |\n|---|---|---|\n")
            .expect("a string");
        let rows: [(_, Vec<_>); 3] = [
            ("offloaded", present(true)),
            ("in software", present(false)),
            ("missing", missing.collect()),
        ];
        for (how, mut calls) in rows.into_iter().filter(|(_, calls)| !calls.is_empty()) {
            calls.sort_unstable();
            let shown = calls.iter().map(|&(name, large)| {
                format!("`{}`{}", name.trim_start_matches("MPI_"), if large { "\\*" } else { "" })
            });
            let shown = shown.collect::<Vec<_>>().join(", ");
            writeln!(page, "| {how} | {} | {shown} |", calls.len()).expect("a string");
        }
    }
    page
}
