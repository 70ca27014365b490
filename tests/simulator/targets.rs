//! The simulated figures that the design is held to, as `matchwire bench` prints them.

use crate::collectives::collective_times;
use crate::support::{BACKENDS, Run, compile, finish, matchwire};
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

/// Each is run once, however many tests look at it.
pub fn rows(benchmark: &'static str, backend: &'static str) -> Vec<Value> {
    type Runs = BTreeMap<[&'static str; 2], Arc<OnceLock<Vec<Value>>>>;
    static RUNS: Mutex<Runs> = Mutex::new(Runs::new());
    let run = RUNS.lock().unwrap().entry([benchmark, backend]).or_default().clone();
    run.get_or_init(|| bench(benchmark, backend, &[])).clone()
}

pub fn bench(benchmark: &str, backend: &str, options: &[&str]) -> Vec<Value> {
    let arguments = ["bench", benchmark, "--json", "--backend", backend];
    let run = finish(matchwire().args(arguments).args(options));
    let document: Value = serde_json::from_str(&run.succeeded().stdout).unwrap();
    assert_eq!((&document["format"], &document["benchmark"]), (&1.into(), &benchmark.into()));
    document["rows"].as_array().unwrap().clone()
}

pub fn figure(row: &Value, name: &str) -> f64 {
    row[name].as_f64().unwrap()
}

pub fn of_size(rows: &[Value], bytes: u64) -> &Value {
    rows.iter().find(|row| row["bytes"] == bytes).unwrap()
}

#[test]
fn eight_bytes_take_under_a_microsecond_and_the_automatic_path_is_near_the_best() {
    for backend in BACKENDS {
        let rows = rows("latency", backend);
        // Two crossings of PCIe and two wires are the least that it could take.
        assert!((600.0..=1000.0).contains(&figure(of_size(&rows, 8), "auto_ns")), "{rows:?}");
        for row in &rows {
            assert!(figure(row, "ratio_to_best") <= 1.05, "{backend}: {row}");
        }
    }
}

#[test]
fn long_messages_nearly_fill_the_link() {
    for backend in BACKENDS {
        let gbit_s = figure(of_size(&rows("bandwidth", backend), 4 << 20), "gbit_s");
        assert!((93.4..100.0).contains(&gbit_s), "{backend}: {gbit_s} Gb/s");
    }
}

#[test]
fn deep_queues_do_not_slow_a_match() {
    for backend in BACKENDS {
        let rows = rows("matching", backend);
        assert_eq!(rows.iter().filter(|row| row["entries"] == 4000).count(), 6);
        for row in &rows {
            assert!(figure(row, "ratio_to_empty") <= 1.05, "{backend}: {row}");
            assert!((1.0..=16.0).contains(&figure(row, "mean_match_cycles")), "{backend}: {row}");
        }
    }
}

pub fn with_matching<'a>(rows: &'a [Value], matching: &'a str) -> impl Iterator<Item = &'a Value> {
    rows.iter().filter(move |row| row["matching"] == matching)
}

/// The benchmark's own program, since all its depths and baselines would take minutes.
#[test]
#[ignore = "make slow-tests"]
fn sixteen_times_the_entries_cost_little_and_nothing_once_drained() {
    for queue in ["posted", "unexpected"] {
        let run = Run::new("rtl", 2, compile("queue_depth")).args([queue, "0", "65536"]).finish();
        let printed = run.succeeded().stdout;
        let times: Vec<f64> = printed.split_whitespace().map(|ns| ns.parse().unwrap()).collect();
        let &[_, _, _, empty, _, first, middle, last, behind, drained] = &times[..] else {
            panic!("{printed}")
        };
        assert!([first, middle, last].iter().all(|&time| time <= 2.5 * empty), "{printed}");
        assert!(behind <= 1.05 * empty && drained <= 1.05 * empty, "{printed}");
    }
}

#[test]
fn one_rank_sends_ten_million_messages_a_second() {
    let rows = rows("message-rate", "rtl");
    let rate = |matching, name| figure(with_matching(&rows, matching).last().unwrap(), name);
    assert!(rate("hash", "messages_per_s") >= 10e6, "{rows:?}");
    assert!(rate("nic-cpu-list", "messages_per_s") < 8e6, "{rows:?}");
    assert!(
        rate("hash", "blocking_per_s") >= 0.9 * rate("host-hash", "blocking_per_s"),
        "{rows:?}"
    );
}

#[test]
fn a_message_that_has_come_costs_what_it_does_a_host_with_a_hash_table() {
    let rows = rows("late-receives", "rtl");
    let ratio = |name| {
        let [ours, theirs] =
            ["hash", "host-hash"].map(|one| with_matching(&rows, one).next().unwrap());
        figure(ours, name) / figure(theirs, name)
    };
    assert!(ratio("alone_ns") <= 1.1 && ratio("in_a_row_ns") <= 1.1, "{rows:?}");
    assert!(ratio("served_per_s") >= 0.9, "{rows:?}");
}

#[test]
fn computation_hides_a_long_message_unless_the_host_must_match_it() {
    let rows = rows("overlap", "rtl");
    let hidden = |matching| {
        let row = with_matching(&rows, matching).find(|row| row["bytes"] == 1 << 20).unwrap();
        assert_eq!(row["basis"], if matching == "hash" { "our design" } else { "cost model" });
        figure(row, "hidden_percent")
    };
    assert!(hidden("hash") >= 98.0 && hidden("alpu") >= 98.0, "{rows:?}");
    assert!(hidden("host-list") < 5.0 && hidden("host-hash") < 5.0, "{rows:?}");
}

#[test]
fn comparators_that_are_as_quick_as_our_matcher_receive_as_quickly() {
    let rows = rows("unexpected-bandwidth", "model");
    let pairs = Vec::from_iter(with_matching(&rows, "hash").zip(with_matching(&rows, "alpu")));
    assert_eq!(pairs.len(), 5, "{rows:?}");
    for (ours, alpu) in pairs {
        let ratio = figure(alpu, "expected_gbit_s") / figure(ours, "expected_gbit_s");
        assert!((0.95..1.05).contains(&ratio), "{ours} {alpu}");
    }
}

#[test]
fn an_unexpected_payload_pays_for_its_copy_and_an_unexpected_rts_does_not() {
    let rows = rows("unexpected-bandwidth", "model");
    let ratio = |bytes| figure(of_size(&rows, bytes), "ratio_to_expected");
    assert!(ratio(16_384) < 0.6 && ratio(65_536) > 0.95, "{rows:?}");
}

#[test]
fn sharing_a_card_costs_a_message_little_and_neighbours_use_shared_memory() {
    let rows = rows("node-latency", "rtl");
    let times = |matching| {
        let times = with_matching(&rows, matching).map(|row| figure(row, "one_way_ns"));
        <[f64; 3]>::try_from(Vec::from_iter(times)).unwrap()
    };
    let [alone, shared, _] = times("hash");
    assert!(alone <= 950.0 && shared <= 950.0, "{rows:?}");
    for matching in ["hash", "host-list", "host-hash"] {
        assert!((100.0..250.0).contains(&times(matching)[2]), "{rows:?}");
    }
}

#[test]
fn within_a_node_processor_and_card_together_beat_either() {
    let run = Run::new("rtl", 2, compile("pingpong")).options(["-ppn", "2"]).args(["1048576"]);
    let one_way_ns: f64 = run.finish().succeeded().stdout.trim().parse().unwrap();
    assert!((8 << 20) as f64 / one_way_ns > 120.0, "{one_way_ns} ns");
}

#[test]
fn sixteen_pairs_fill_one_link_and_share_it_evenly() {
    for backend in BACKENDS {
        let rows = rows("pairs", backend);
        let (all, pairs) = rows.split_last().unwrap();
        assert!(pairs.len() == 16 && (93.4..100.0).contains(&figure(all, "gbit_s")), "{rows:?}");
        for pair in pairs {
            assert!((0.9..=1.1).contains(&figure(pair, "ratio_to_share")), "{backend}: {pair}");
        }
    }
}

#[test]
fn a_flooded_rank_that_sleeps_holds_up_nobody_else() {
    for backend in BACKENDS {
        let rows = rows("bystanders", backend);
        assert_eq!(rows.len(), 18);
        for row in &rows {
            let (name, most) = match row["what"] == "next message" {
                true => ("time_ns", 500e3),
                false => ("ratio_to_no_flood", 1.1),
            };
            assert!(figure(row, name) <= most, "{backend}: {row}");
        }
    }
}

#[test]
fn switches_beat_the_hosts_fourfold_at_128_ranks() {
    let [switches, hosts] = ["network", "host"].map(|place| {
        let setting = format!("mpi.collectives={place}");
        let run = |program: &str| Run::new("rtl", 128, compile(program)).set(&setting);
        collective_times(run, &["barrier 0", "allreduce 8"])
    });
    for ([in_switches, _], [on_hosts, _]) in switches.into_iter().zip(hosts) {
        assert!(on_hosts >= 4.0 * in_switches, "{in_switches} ns against {on_hosts}");
    }
}

#[test]
fn a_long_allreduce_streams_like_a_transfer_and_hides_behind_computation() {
    let points =
        ["transfer 4194304", "allreduce 4194304", "iallreduce 1048576", "allreduce-bf16 4194304"];
    let [model, rtl] = ["model", "rtl"].map(|backend| {
        let times = collective_times(|program| Run::new(backend, 16, compile(program)), &points);
        let [[transfer, _], [allreduce, _], [alone, exposed], [bf16, _]] = times[..] else {
            unreachable!()
        };
        assert!(8.0 * 4_194_304.0 / bf16 >= 90.0, "{backend}: {times:?}");
        assert!(transfer >= 0.95 * allreduce && exposed <= 0.05 * alone, "{backend}: {times:?}");
        allreduce
    });
    assert!((model / rtl - 1.0).abs() <= 0.05, "{model} ns on the model, {rtl} on the RTL");
}

#[test]
fn the_benchmark_of_collectives_covers_switches_cards_and_hosts() {
    let rows = rows("collectives", "model");
    for place in ["switches", "cards", "hosts"] {
        let barriers = rows.iter().filter(|row| row["collective"] == "barrier");
        let own = barriers.filter(|row| row["done_by"] == place);
        let ranks: Vec<_> = own.map(|row| figure(row, "ranks") as u32).collect();
        assert_eq!(ranks, [2, 4, 8, 16, 32, 64, 128]);
    }
}

#[test]
fn an_all_to_all_on_a_full_tree_uses_most_of_each_link() {
    let [model, rtl] = ["model", "rtl"].map(|backend| {
        let rows = rows("alltoall", backend);
        let row = rows.iter().find(|row| row["ranks"] == 64 && row["block_bytes"] == 16 << 10);
        figure(row.unwrap(), "ratio_to_link")
    });
    assert!((0.70..1.0).contains(&rtl) && (model / rtl - 1.0).abs() < 0.05, "{model}, {rtl}");
}

/// Senders that stayed in step would use one link at a time, and take 60% longer.
#[test]
fn senders_to_one_rank_fall_out_of_step_on_the_model_as_on_the_rtl() {
    let [model, rtl] = ["model", "rtl"].map(|backend| {
        let run = Run::new(backend, 16, compile("alltoall")).set("mpi.alltoall=post-all");
        run.args(["16384"]).finish().succeeded().stdout.trim().parse::<f64>().unwrap()
    });
    assert!((model / rtl - 1.0).abs() <= 0.1, "{model} ns on the model, {rtl} on the RTL");
}

#[test]
fn without_a_name_the_benchmarks_are_listed() {
    let list = finish(matchwire().arg("bench")).succeeded().stdout;
    assert!(["latency", "bandwidth", "matching"].iter().all(|name| list.contains(name)), "{list}");
}

#[test]
fn user_endpoints_are_quicker_than_mpi_and_fill_the_link() {
    let rows = rows("interfaces", "rtl");
    let of = |interface: &str, bytes: u64, name: &str| {
        let is_it = |row: &&Value| row["interface"] == interface && row["bytes"] == bytes;
        figure(rows.iter().find(is_it).unwrap(), name)
    };
    for interface in ["remote-write", "remote-memory"] {
        let short = of(interface, 8, "one_way_ns");
        assert!((600.0..=850.0).contains(&short) && short < of("mpi", 8, "one_way_ns"), "{short}");
        assert!(of(interface, 512, "gbit_s") >= 50.0, "{rows:?}");
        assert!((93.4..100.0).contains(&of(interface, 65536, "gbit_s")), "{rows:?}");
    }
    assert!(2.0 * of("active-messages", 8, "one_way_ns") <= 1900.0, "{rows:?}");
    for bytes in [8, 512, 2048, 65536] {
        assert_eq!(of("u-net-direct", bytes, "copied_bytes"), 0.0);
        assert!(of("tcp", bytes, "copied_bytes") >= bytes as f64);
    }
}

#[test]
fn a_remote_write_takes_the_quickest_path_and_the_paths_cross() {
    let rows = rows("send-paths", "rtl");
    for row in &rows {
        assert!(figure(row, "ratio_to_best") <= 1.05, "{row}");
    }
    let dma_wins = |bytes| {
        let row = of_size(&rows, bytes);
        figure(row, "dma_ns") < figure(row, "wc_ns")
    };
    assert!(!dma_wins(512) && dma_wins(2048), "{rows:?}");
}

#[test]
fn polling_wins_at_a_fine_grain_and_interrupts_at_a_coarse_one() {
    let rows = rows("notification", "model");
    let of = |way: &str, grain_ns: u64, name: &str| {
        let is_it = |row: &&Value| row["notification"] == way && row["grain_ns"] == grain_ns;
        figure(rows.iter().find(is_it).unwrap(), name)
    };
    assert!(of("poll", 1000, "delay_ns") < of("interrupt", 1000, "delay_ns"));
    assert!(of("poll", 100_000, "delay_ns") > of("interrupt", 100_000, "delay_ns"));
    let overhead = |way| of(way, 1000, "overhead_percent");
    assert!(3.0 * overhead("coalesced") < overhead("interrupt"));
}

/// `collectives`, `barrier` and `queue-depth` take minutes on the RTL. Other tests have parts of them.
#[test]
fn the_models_times_and_rates_are_within_5_percent_of_the_rtls() {
    let benchmarks = "latency bandwidth matching message-rate overlap unexpected-bandwidth \
                      alltoall interfaces send-paths notification node-latency pairs bystanders \
                      late-receives incast pair-rate streams";
    for benchmark in benchmarks.split_whitespace() {
        let [model, rtl] = ["model", "rtl"].map(|backend| rows(benchmark, backend));
        assert!(model.len() == rtl.len() && !rtl.is_empty());
        for (model, rtl) in model.iter().zip(&rtl) {
            // These packets collide by chance, and the RTL's own time moves by 5% with the seed.
            let is_congested = rtl["ranks"] == 64 && rtl["block_bytes"] == 1024;
            let tolerance = if is_congested { 0.1 } else { 0.05 };
            for name in rtl.as_object().unwrap().keys() {
                let is_timed = ["_ns", "gbit_s", "_per_s"].iter().any(|unit| name.ends_with(unit));
                if is_timed {
                    let [found, exact] = [model, rtl].map(|row| figure(row, name));
                    let is_close = (found - exact).abs() <= tolerance * exact;
                    assert!(is_close, "{name} of {benchmark}:\n{model}\n{rtl}");
                }
            }
        }
    }
}

#[test]
#[ignore = "make slow-tests"]
fn each_way_that_the_simulators_benchmark_runs_the_rtl_gives_the_same_cycles() {
    let rows = rows("simulator", "rtl");
    for workload in ["stream", "small-messages", "alltoall"] {
        let ways = rows.iter().filter(|row| row["workload"] == workload && row["backend"] == "rtl");
        let cycles = Vec::from_iter(ways.map(|row| figure(row, "cycles")));
        assert_eq!(cycles, [cycles[0]; 3], "{workload}");
    }
}

#[test]
fn the_simulators_benchmark_refuses_a_small_network_before_it_times_anything() {
    let arguments = ["bench", "simulator", "--set=network.radix=4"];
    let refused = finish(matchwire().args(arguments)).ended(2, &["not 64"]);
    assert!(!refused.stderr.contains("timing"), "{refused:?}");
}

#[test]
#[ignore = "make slow-tests"]
fn a_barrier_on_1024_ranks_grows_with_the_levels_and_the_projection_says_what_it_is() {
    let rows = rows("barrier", "model");
    let [.., largest, projected] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!((&largest["ranks"], &largest["basis"]), (&1024.into(), &"simulated".into()));
    assert_eq!((&projected["ranks"], &projected["basis"]), (&7861.into(), &"projected".into()));
    assert!(figure(largest, "switches_ns") < 2.0 * figure(&rows[3], "switches_ns"), "{rows:?}");
    assert!(figure(largest, "ratio_of_speed_to_hosts") > 5.0, "{rows:?}");
}
