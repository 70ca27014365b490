//! The workloads of `examples/handlers`, each done by the card and by the host.

use crate::measure::{rounded, text_of_run};
use matchwire_job::{Cluster, ClusterOptions};
use matchwire_settings::{Backend, PresetChoice};
use matchwire_system::Failure;
use serde_json::{Value, json};

/// Each program, its nodes, and the unit of work that `host_ns` is for.
const WORKLOADS: [(&str, usize, &str); 4] = [
    ("key_value", 2, "request"),
    ("virtual_switch", 3, "frame"),
    ("storage_target", 2, "read"),
    ("training_input", 2, "batch"),
];

pub fn handlers(options: &ClusterOptions, cluster: &mut Cluster) -> Result<Vec<Value>, Failure> {
    // MPI uses any cores that it finds, so only a card without them leaves the work to the host.
    let plain = PresetChoice { built: options.settings.preset.built, ..PresetChoice::default() };
    let (with_cores, without) = (cluster.settings.preset, plain.load()?);
    if cluster.backend == Backend::Rtl {
        plain.require_rtl(without, None)?;
    }
    let mut rows = vec![strided(cluster, "card")?];
    cluster.settings.preset = without;
    rows.push(strided(cluster, "host")?);
    cluster.settings.preset = with_cores;

    for (workload, nodes, unit) in WORKLOADS {
        for place in ["card", "host"] {
            let mut row = blank_row(workload, place, unit);
            for line in text_of_run(cluster, nodes, workload, [place.into()], None)?.0.lines() {
                let (name, figure) = line.split_once(' ').ok_or_else(|| misprinted(line))?;
                let figure: f64 = figure.parse().map_err(|_| misprinted(line))?;
                *row.get_mut(name).ok_or_else(|| misprinted(line))? =
                    if name == "reads_per_s" { json!(figure as u64) } else { json!(figure) };
            }
            rows.push(row);
        }
    }
    Ok(rows)
}

fn strided(cluster: &mut Cluster, place: &str) -> Result<Value, Failure> {
    let (text, _) = text_of_run(cluster, 2, "strided", [], None)?;
    let numbers = Vec::from_iter(text.split([' ', '%']).filter_map(|word| word.parse().ok()));
    let [gbit_s, hidden, host_us]: [f64; 3] = numbers.try_into().map_err(|_| misprinted(&text))?;
    let mut row = blank_row("strided", place, "message");
    row["gbit_s"] = json!(gbit_s);
    row["hidden_percent"] = json!(hidden);
    row["host_ns"] = json!(rounded(1e3 * host_us, 1));
    Ok(row)
}

fn blank_row(workload: &str, place: &str, unit: &str) -> Value {
    json!({
        "workload": workload,
        "where": place,
        "gbit_s": null,
        "hidden_percent": null,
        "round_trip_ns": null,
        "get_ns": null,
        "reads_per_s": null,
        "training_percent": null,
        "host_ns": null,
        "for_each": unit,
    })
}

fn misprinted(text: &str) -> Failure {
    Failure::internal(format!("a workload printed `{text}`"))
}
