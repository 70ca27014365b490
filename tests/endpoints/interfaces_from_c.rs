//! The examples in C, and mistakes with the headers of the interfaces.

use crate::PRESETS;
use crate::support::{BACKENDS, Run, compile};

#[test]
fn each_example_checks_its_answer() {
    for example in ["primitives", "active_messages", "split_c", "u_net", "tcp_udp"] {
        for backend in BACKENDS {
            for preset in PRESETS {
                Run::new(backend, 3, compile(example)).options(*preset).passes();
            }
            Run::with_defaults(backend, 4, compile(example)).set("host.ranks_per_node=2").passes();
        }
    }
}

#[test]
fn a_mistake_gives_its_cause_and_the_interface_goes_on() {
    for backend in BACKENDS {
        for part in ["active", "split-c", "u-net", "udp", "tcp", "detached", "finalized"] {
            let run = Run::new(backend, 2, compile("interface_mistakes")).args([part]);
            let finished = run.finish().succeeded();
            assert_eq!(finished.stdout, "ok\n", "{finished:?}");
            assert!(!finished.stderr.contains("warning"), "{finished:?}");
        }
    }
}
