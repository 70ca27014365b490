//! However a program ends, it hears of what was lost.

use crate::support::{Run, compile};
use crate::{IN_RANK, Outcome, ip, on_nodes, shared};
use matchwire_endpoint::Node;
use matchwire_endpoint::ip::Stack;
use matchwire_endpoint::unet::{Address, UNet};

const UNHEARD: &str = "no wait or flush has heard that the access was refused";

#[test]
fn a_c_program_is_warned_once() {
    for ending in ["close", "ticket", "detach", "finalize", "exit"] {
        let job = Run::new("model", 2, compile("endpoint_progress")).args([ending]).finish();
        assert_eq!(job.stderr.matches(UNHEARD).count(), 1, "{job:?}");
        assert!(ending == "exit" || job.status == Some(0), "{job:?}");
    }
}

fn lose(node: &Node, ending: &str) -> Outcome {
    if ending == "emulation" {
        let mut endpoint = UNet::new(node).open(5, 100)?;
        let channel = endpoint.connect(Address { node: 0, endpoint: 5 })?;
        endpoint.send(channel, 0..100)?;
        endpoint.flush()?;
        assert!(endpoint.poll()?.is_none());
        return Ok(());
    } else if ending == "socket" {
        let mut stack = Stack::new(node, 0)?;
        let socket = ip::bind(&mut stack, 1, 10)?;
        ip::send(&mut stack, socket, 0, &[1])?;
        stack.sockets.remove(socket);
        stack.endpoint().flush()?;
        return Ok(stack.poll()?);
    }
    let mut endpoint = shared(node, 0, 0)?;
    let ticket = endpoint.enqueue(endpoint.peer(0), 1, 0, &[])?;
    match ending {
        "ticket" => drop((endpoint, ticket)),
        "forget" => std::mem::forget((endpoint, ticket)),
        "error" => Err("the program fails")?,
        "panic" => panic!("the program fails"),
        "exit" => std::process::exit(1),
        _ => {}
    }
    Ok(())
}

#[test]
fn a_rust_program_is_warned_once() {
    if let Ok(ending) = std::env::var(IN_RANK) {
        return matchwire_endpoint::run(|node| lose(node, &ending)).unwrap();
    }
    let refused = ["drop", "ticket", "forget", "error", "panic", "exit"].map(|way| (way, UNHEARD));
    let dropped = [("emulation", "dropped 1 messages"), ("socket", "no socket is bound")];
    for (ending, warning) in refused.into_iter().chain(dropped) {
        let job = Run::new("model", 1, std::env::current_exe().unwrap()).env(IN_RANK, ending);
        let job = job.args(["a_rust_program_is_warned_once", "--nocapture"]).finish();
        assert_eq!(job.stderr.matches(warning).count(), 1, "{ending}: {job:?}");
    }
}

#[test]
fn a_segment_is_of_no_use_once_its_endpoint_has_closed() {
    on_nodes(1, |node| {
        let stale = node.open(0, 8)?.segment();
        let _next = node.open(0, 8)?;
        let load = std::panic::AssertUnwindSafe(|| stale.get::<u8>(0));
        assert!(std::panic::catch_unwind(load).is_err());
        Ok(())
    });
}
