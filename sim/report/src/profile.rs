//! The part of a report that is for pictures. Its size is bounded, however long or large the run.

use crate::LinkKind;
use serde::{Deserialize, Serialize, Serializer};

#[derive(Default, Serialize, Deserialize)]
pub struct Profile {
    /// Summed over the ranks, with the costliest first.
    pub calls: Vec<CallTotals>,
    pub step_seconds: f64,
    pub posted: QueueProfile,
    pub unexpected: QueueProfile,
    pub message_sizes: Row<u64>,
    pub receives: Receives,
    pub traffic: Traffic,
    /// The first releases did not write these three. A run may have no such message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link_load: Option<LinkLoad>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub eager_latencies: Option<Latencies>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rendezvous_latencies: Option<Latencies>,
}

/// The share of each step of time for which wires carried anything.
#[derive(Serialize, Deserialize)]
pub struct LinkLoad {
    pub step_seconds: f64,
    pub kinds: Vec<LoadOfKind>,
    /// Over the whole run, with the busiest first.
    pub busiest: Vec<LinkSteps>,
}

#[derive(Serialize, Deserialize)]
pub struct LoadOfKind {
    pub kind: LinkKind,
    pub mean_percent: Row<f64>,
    pub max_percent: Row<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct LinkSteps {
    pub from: String,
    pub percent: Row<f64>,
}

/// Of messages between nodes. A percentile is the end of its bin, or the greatest if that is less.
#[derive(Serialize, Deserialize)]
pub struct Latencies {
    pub messages: u64,
    pub mean_seconds: f64,
    pub median_seconds: f64,
    pub p99_seconds: f64,
    pub max_seconds: f64,
    /// Where the first bin starts. The starts double every so many bins.
    pub first_bin_seconds: f64,
    pub bins_per_octave: u16,
    pub counts: Row<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct CallTotals {
    pub name: String,
    pub count: u64,
    pub seconds: f64,
    pub waiting_seconds: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct QueueProfile {
    /// Of the ranks' peaks in each step of time.
    pub max_lengths: Row<u64>,
    pub mean_lengths: Row<f64>,
    pub search_lengths: Row<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Receives {
    pub exact: u64,
    pub any_source: u64,
    pub any_tag: u64,
    pub any_source_and_tag: u64,
}

/// By sender, then by receiver.
#[derive(Default, Serialize, Deserialize)]
pub struct Traffic {
    pub ranks_per_cell: u16,
    pub messages: Vec<Row<u64>>,
    pub bytes: Vec<Row<u64>>,
}

/// Numbers that are written on one line.
#[derive(Default, Deserialize)]
pub struct Row<T>(pub Vec<T>);

impl<T: Serialize> Serialize for Row<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let line = serde_json::value::to_raw_value(&self.0).map_err(serde::ser::Error::custom)?;
        line.serialize(serializer)
    }
}
