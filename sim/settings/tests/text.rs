//! Settings to and from text.

use matchwire_fabric::Time;
use matchwire_settings::{BaselineKind, Compute, Matching, SendPath, SettingSources, Settings};
use serde_json::json;

fn with(assignments: &[&str]) -> SettingSources {
    let assignments = assignments.iter().map(|&text| text.into()).collect();
    SettingSources { assignments, ..SettingSources::default() }
}

#[test]
fn text_becomes_typed_fields() {
    let given = ["Host.Send_Path = 'WC'", "host.pcie_ns=1_000.5", "nic.matching=alpu", "seed=7.0"];
    let settings = with(&given).load().unwrap();
    assert_eq!(settings.host.send_path, SendPath::WriteCombining);
    assert_eq!(settings.host.pcie, Time(1_000_500));
    assert_eq!(settings.nic.matching, Matching::Baseline(BaselineKind::Alpu));
    assert_eq!(settings.seed, 7);
}

#[test]
fn what_is_printed_or_stored_reads_back_the_same() {
    let given = [
        "host.line_ns=0.125",
        "network.drop_rate=1e-7",
        "sim.threads=3",
        "network.link_gbit_s=parallel",
        "host.pcie_lanes=x8",
    ];
    let settings = with(&given).load().unwrap();
    assert_eq!(Settings::from_config(settings.preset, &settings.to_config()), settings);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings.to_toml()).unwrap();
    let sources = SettingSources { file: Some(file.path().into()), ..with(&[]) };
    assert_eq!(sources.load().unwrap(), settings);
}

#[test]
fn the_user_wins_over_a_commands_default() {
    let compute =
        |sources| SettingSources { exact_by_default: true, ..sources }.load().unwrap().host.compute;
    assert_eq!(compute(with(&[])), Compute::None);
    assert_eq!(compute(with(&["host.compute=measured"])), Compute::Measured);
}

#[test]
fn a_machine_wins_over_the_defaults_and_a_file_and_then_set_win_over_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "host.call_ns = 1\nnetwork.wire_ns = 2\n").unwrap();
    let (machine, file) = (Some("CSD3".into()), Some(file.path().into()));
    let settings = SettingSources { machine, file, ..with(&["network.wire_ns=3"]) }.load().unwrap();
    assert_eq!(settings.nic.matching, Matching::Baseline(BaselineKind::HostHash));
    assert_eq!([settings.host.call, settings.network.wire], [1, 3].map(Time::from_ns));
    let unknown = SettingSources { machine: Some("csd4".into()), ..with(&[]) };
    assert!(unknown.load().unwrap_err().to_string().contains("give csd3"));
}

#[test]
fn a_link_that_is_too_slow_for_its_clock_is_refused() {
    let settings = with(&["nic.clock_mhz=2000", "network.link_gbit_s=1"]).load().unwrap();
    assert!(settings.hardware().unwrap_err().starts_with("network.link_gbit_s must be at least 8"));
}

#[test]
fn a_refusal_says_what_the_setting_takes() {
    for (assignment, phrase) in [
        ("host.translation_entries=0", "a whole number from 1 to 1048576"),
        ("host.call_ns=nan", "a number from 0 to 1000000"),
        ("mpi.alltoall=some", "one of auto, post-all"),
        ("sim.threads=0", "a whole number from 1 to 1024"),
        ("host.pcie_lanes=3", "one of 1, 2, 4, 8, 16"),
        ("host.pcie_generation=6", "from 1 to 5"),
        ("network.link_gbit_s=0", "from 1 to 1600, or parallel"),
        ("eager_limit=1", "did you mean `mpi.eager_limit`"),
    ] {
        let refusal = with(&[assignment]).load().unwrap_err().to_string();
        assert!(refusal.contains(phrase), "{refusal}");
    }
}

#[test]
fn a_list_has_each_value_once_and_the_last_list_counts() {
    let given = ["seed=1,2", "host.call_ns=5,5.0,6", "seed=3"];
    let (settings, lists) = with(&given).load_lists().unwrap();
    let lists = Vec::from_iter(lists.into_iter().map(|list| (list.key, list.values)));
    assert_eq!((settings.seed, lists), (3, vec![("host.call_ns", vec![json!(5), json!(6)])]));
}
