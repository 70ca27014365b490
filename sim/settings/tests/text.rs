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
    let given = ["host.line_ns=0.125", "network.drop_rate=1e-7", "sim.threads=3"];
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
fn a_refusal_says_what_the_setting_takes() {
    for (assignment, phrase) in [
        ("host.translation_entries=0", "a whole number from 1 to 1048576"),
        ("host.call_ns=nan", "a number from 0 to 1000000"),
        ("mpi.alltoall=some", "one of auto, post-all"),
        ("sim.threads=0", "a whole number from 1 to 1024"),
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
