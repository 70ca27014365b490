//! How a placement and a list of links are written.

use super::domain::Domain;
use crate::network::{DownLinks, NodePlacement};
use matchwire_spec::MAX_NODES;
use matchwire_system::text_file;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

const NAMED: [(&str, NodePlacement); 3] = [
    ("packed", NodePlacement::Packed),
    ("spread", NodePlacement::Spread),
    ("random", NodePlacement::Random),
];
const NO_LINKS: &str = "none";

/// The items of a list, but for comments.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r']).filter_map(|line| line.split('#').next());
    let items =
        lines.flat_map(|line| line.split(|mark: char| mark.is_whitespace() || ",;".contains(mark)));
    items.filter(|item| !item.is_empty())
}

/// A file's list is kept and shown as a list, so that a report or a recording needs no file.
pub struct Places;

fn listed(text: &str) -> Result<NodePlacement, String> {
    let rows = text.lines().map(|line| Vec::from_iter(items(line))).filter(|row| !row.is_empty());
    let is_numbered =
        |(node, row): (usize, Vec<&str>)| row.len() == 2 && row[0] == node.to_string();
    if rows.clone().count() > 1 && rows.enumerate().all(is_numbered) {
        return Err("its first column numbers the nodes; give only their places, in order".into());
    }
    let (mut places, mut taken) = (Vec::new(), BTreeSet::new());
    for (node, item) in items(text).enumerate() {
        let place = item.parse().ok().filter(|&place| usize::from(place) < MAX_NODES);
        let place: u16 = place.ok_or_else(|| {
            format!(
                "the place of node {node} must be a whole number below {MAX_NODES}, not `{item}`"
            )
        })?;
        if !taken.insert(place) {
            return Err(format!(
                "node {node} has place {place}, as an earlier one has; give each its own"
            ));
        }
        places.push(place);
    }
    match places.is_empty() {
        true => Err("it lists no places; give a number for each node".into()),
        false => Ok(NodePlacement::Listed(places.into_iter().collect())),
    }
}

impl Domain<NodePlacement> for Places {
    fn parse(&self, text: &str) -> Option<NodePlacement> {
        NAMED.iter().find(|(name, _)| *name == text).map(|&(_, placement)| placement)
    }

    fn read(&self, text: &str) -> Result<NodePlacement, String> {
        if let Some(named) = self.parse(&text.to_lowercase()) {
            return Ok(named);
        }
        if text.contains('\n') || items(text).all(|item| item.parse::<f64>().is_ok()) {
            return listed(text);
        }
        let unread = |why| {
            format!("it takes {}. As a file, from the current folder: {why}", self.describe())
        };
        listed(&text_file::decode(&text_file::read(Path::new(text), 1).map_err(unread)?))
    }

    fn to_json(&self, value: NodePlacement) -> Value {
        match value {
            NodePlacement::Listed(places) => {
                Vec::from_iter(places.iter().map(u16::to_string)).join(" ").into()
            }
            _ => NAMED.iter().find(|(_, named)| *named == value).map(|(name, _)| *name).into(),
        }
    }

    fn describe(&self) -> String {
        "packed, spread, random, a list with the number of each node's place, or a file of those"
            .into()
    }
}

pub struct LinkNames;

impl Domain<DownLinks> for LinkNames {
    fn parse(&self, text: &str) -> Option<DownLinks> {
        DownLinks::new(&Vec::from_iter(items(text).filter(|&name| name != NO_LINKS)).join(" "))
    }

    fn to_json(&self, value: DownLinks) -> Value {
        Some(value.text()).filter(|text| !text.is_empty()).unwrap_or(NO_LINKS).into()
    }

    fn describe(&self) -> String {
        format!(
            "{NO_LINKS}, or one end of each link, as in \"leaf0.8 spine1.2\", in up to {} characters",
            DownLinks::MOST_BYTES
        )
    }
}
