//! What a rendezvous adds to a message.

use crate::support::{Run, compile};

/// Without reading ahead, each would take 450 ns longer.
#[test]
fn a_rendezvous_takes_no_longer_than_an_eager_message() {
    let sizes = ["32768", "65536", "262144"];
    let one_way_ns = |backend, setting| {
        let run = Run::new(backend, 2, compile("pingpong")).set(setting).args(sizes);
        let printed = run.finish().succeeded().stdout;
        let times = printed.split_whitespace().map(|ns| ns.parse().unwrap());
        <[f64; 3]>::try_from(Vec::from_iter(times)).unwrap()
    };
    let eager = one_way_ns("rtl", "mpi.eager_limit=262144");
    let [model, rtl] = ["model", "rtl"].map(|backend| one_way_ns(backend, "mpi.eager_limit=16384"));
    for ((eager, model), rtl) in eager.into_iter().zip(model).zip(rtl) {
        assert!(rtl <= eager + 100.0, "{rtl} ns by rendezvous, and {eager} eagerly");
        assert!((model / rtl - 1.0).abs() <= 0.05, "{model} ns on the model, {rtl} on the RTL");
    }
}
