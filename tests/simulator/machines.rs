//! Machines that are described by settings alone, and the one that is calibrated.

use crate::support::{BACKENDS, Run, compile, in_repository};
use crate::targets::{bench, figure, of_size, with_matching};

const QUICK_LINK: &str = "network.link_gbit_s=400";
const QUICK_CLOCK: &str = "nic.clock_mhz=1000";

#[test]
fn a_stream_runs_near_the_limit_that_the_summary_names() {
    const BYTES: usize = 1 << 20;
    let cases: [(&[&str], &str, f64); 5] = [
        (&["network.link_gbit_s=25"], "the link", 25.0),
        (&["nic.clock_mhz=125"], "the card's data path", 64.0),
        (&["host.pcie_lanes=4"], "PCIe Gen3 x4", 29.0),
        (&[QUICK_LINK, QUICK_CLOCK], "PCIe Gen3 x16", 114.0),
        (&[QUICK_LINK, QUICK_CLOCK, "host.pcie_generation=5"], "DMA reads in flight", 220.0),
    ];
    for backend in BACKENDS {
        for (settings, part, limit) in cases {
            let run = Run::new(backend, 2, compile("pingpong")).set("host.translation_miss_ns=0");
            let run = settings.iter().fold(run, |run, setting| run.set(setting));
            let named = format!("bandwidth limit   {part}, at {limit} Gb/s");
            let finished = run.args([BYTES.to_string()]).finish().ended(0, &[&named]);
            let gbit_s = (8 * BYTES) as f64 / finished.stdout.trim().parse::<f64>().unwrap();
            assert!((0.8 * limit..limit).contains(&gbit_s), "{gbit_s}: {finished:?}");
        }
    }
}

/// A slow card takes stores slowly, so the driver turns to DMA sooner.
#[test]
fn the_driver_and_the_report_go_by_the_clock_that_is_set() {
    for backend in BACKENDS {
        let report = |mhz: u32| {
            let run = Run::new(backend, 2, compile("pingpong")).args(["768"]);
            let report = run.set(&format!("nic.clock_mhz={mhz}")).report();
            let cycles = figure(&report, "simulated_seconds") * 1e6 * f64::from(mhz);
            assert!((figure(&report, "cycles") - cycles).abs() <= 1.0, "{cycles} at {mhz} MHz");
            report
        };
        let by_dma = [250, 10].map(|mhz| figure(&report(mhz)["ranks"][0]["sends"], "dma") > 0.0);
        assert_eq!(by_dma, [false, true], "{backend}");
    }
}

#[test]
fn sixteen_pairs_send_100_million_messages_a_second_through_a_card_of_400_gbit_s() {
    let file = in_repository("examples/settings/400g.toml");
    let rows = bench("pair-rate", "rtl", &["--config", file.to_str().unwrap()]);
    let row = with_matching(&rows, "hash").find(|row| row["pairs"] == 16).unwrap();
    assert!(figure(row, "messages_per_s") >= 100e6, "{rows:?}");
}

#[test]
fn a_preset_that_is_sized_for_400_gbit_s_fills_the_link() {
    let files = ["examples/presets/large/400g.toml", "examples/settings/400g.toml"];
    let [preset, settings] = files.map(in_repository);
    let options = ["--preset", preset.to_str().unwrap(), "--config", settings.to_str().unwrap()];
    let rows = bench("bandwidth", "model", &options);
    assert!((370.0..400.0).contains(&figure(of_size(&rows, 4 << 20), "gbit_s")), "{rows:?}");

    let rows = bench("pair-rate", "model", &options);
    let row = with_matching(&rows, "hash").find(|row| row["pairs"] == 16).unwrap();
    assert!(figure(row, "messages_per_s") >= 100e6, "{rows:?}");

    let run = Run::new("model", 2, compile("pingpong")).options(options).args(["8"]);
    run.finish().ended(0, &["bandwidth limit   the link, at 400 Gb/s"]);
}

#[test]
#[ignore = "make slow-tests"]
fn csd3_is_described_within_the_errors_that_the_manual_promises() {
    let rows = bench("calibration", "model", &["--machine", "csd3"]);
    for (benchmark, points, mean_percent, worst_percent) in [
        ("osu_latency", 24, 5.0, Some(15.0)),
        ("osu_bw", 23, 8.0, Some(20.0)),
        ("osu_mbw_mr", 18, 25.0, None),
        ("osu_allreduce", 19, 25.0, None),
        ("osu_alltoall", 21, 25.0, None),
    ] {
        let own = rows.iter().filter(|row| row["benchmark"] == benchmark);
        let errors = Vec::from_iter(own.map(|row| figure(row, "error_percent").abs()));
        assert_eq!(errors.len(), points, "{benchmark}");
        let is_close = errors.iter().sum::<f64>() <= mean_percent * points as f64
            && worst_percent.is_none_or(|worst| errors.iter().all(|&error| error <= worst));
        assert!(is_close, "{benchmark}: {errors:?}");
    }
}

#[test]
fn a_short_dma_read_takes_as_long_as_pcie_bench_measured() {
    let rows = bench("dma-reads", "rtl", &[]);
    for bytes in [8, 64, 256] {
        assert!(figure(of_size(&rows, bytes), "error_percent").abs() < 10.0, "{rows:?}");
    }
}
