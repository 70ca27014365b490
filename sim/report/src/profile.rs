//! The part of a report that is for pictures. Its size is bounded, however long or large the run.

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
