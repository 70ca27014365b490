//! Where each block RAM goes on the chip.
//!
//! The design takes nearly all of them, and nextpnr then scatters those of one block over the whole
//! die. Once they are pinned, the logic gathers around them by itself.
//!
//! ```text
//! rows 22, 46 │ memory, card 0 … its port │ the switch's ports │ its port … card 1, memory │
//! rows 70, 82 │     card 0's matcher      │  the trees' data   │     card 1's matcher      │
//! ```

use serde_json::Value;
use std::collections::BTreeSet;

/// The top of the flattened netlist.
const TOP: &str = "matchwire_fpga";

/// The parts of a node, from the edge of the chip inwards, by the starts of their names.
const MATCHER: [&str; 7] = [
    "card.matcher.queues.indexes_0",
    "card.matcher.queues.indexes_1",
    "card.matcher.queues.entries",
    "card.matcher.queues.ages",
    "card.matcher.queues.indexes_2",
    "card.matcher.queues.indexes_3",
    "card.matcher",
];
const REST_OF_NODE: [&str; 10] = [
    "host_memory",
    "card.host",
    "card.endpoints",
    "card.transmit.sequencer",
    "card.transmit.command",
    "card.transmit.responder",
    "card.transmit",
    "card.receive",
    "card.port",
    "",
];
const TREE_DATA: [&str; 2] =
    ["switch.aggregator.intakes_0.payloads", "switch.aggregator.intakes_1.payloads"];
const REST_OF_MIDDLE: [&str; 6] = [
    "switch.ports_0",
    "switch.routes_0",
    "bridge",
    "switch.aggregator",
    "switch.routes_1",
    "switch.ports_1",
];

/// Pins the block RAMs of Yosys's netlist to an ECP5-85. Any that the plan has no name or no room
/// for are left to nextpnr.
pub fn pin_block_rams(netlist: &mut Value) {
    let cells = netlist.pointer_mut(&format!("/modules/{TOP}/cells"));
    let Some(cells) = cells.and_then(Value::as_object_mut) else { return };
    let rams = cells.iter().filter(|(_, cell)| cell["type"] == "DP16KD");
    let mut unplaced: BTreeSet<String> = rams.map(|(name, _)| name.clone()).collect();
    for (rows, node, middle) in
        [([70, 82], &MATCHER[..], &TREE_DATA[..]), ([22, 46], &REST_OF_NODE, &REST_OF_MIDDLE)]
    {
        let mut band = take(&mut unplaced, "board.nodes_0.", node);
        band.extend(take(&mut unplaced, "board.", middle));
        band.extend(take(&mut unplaced, "board.nodes_1.", node).into_iter().rev());
        let sites = sites(rows);
        band.truncate(sites.len());
        for (place, name) in band.iter().enumerate() {
            cells[name]["attributes"]["BEL"] = sites[place * sites.len() / band.len()][..].into();
        }
    }
}

fn take(unplaced: &mut BTreeSet<String>, whole: &str, parts: &[&str]) -> Vec<String> {
    let mut taken = Vec::new();
    for part in parts {
        let start = format!("{whole}{part}");
        taken.extend(unplaced.iter().filter(|name| name.starts_with(&start)).cloned());
        unplaced.retain(|name| !name.starts_with(&start));
    }
    taken
}

/// The sites of two rows, from left to right. They come in 13 groups of 4, with a gap mid-chip.
fn sites(rows: [u32; 2]) -> Vec<String> {
    let groups = (0..7).map(|group| 4 + 9 * group).chain((0..6).map(|group| 69 + 9 * group));
    let columns = groups.flat_map(|first| (0..4).map(move |place| (first + 2 * place, place)));
    columns.flat_map(|(x, place)| rows.map(|y| format!("X{x}/Y{y}/EBR{place}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Map, json};

    fn sites_given(names: &[String]) -> Vec<Value> {
        let ram = json!({ "type": "DP16KD", "attributes": {} });
        let cells: Map<_, _> = names.iter().map(|name| (name.clone(), ram.clone())).collect();
        let mut netlist = json!({ "modules": { TOP: { "cells": cells } } });
        pin_block_rams(&mut netlist);
        let cells = &netlist["modules"][TOP]["cells"];
        names.iter().map(|name| cells[name]["attributes"]["BEL"].clone()).collect()
    }

    #[test]
    fn the_nodes_lie_on_either_side_of_the_switch() {
        let names = ["nodes_0.host_memory", "switch.ports_0", "nodes_1.host_memory", "other"];
        let sites = sites_given(&names.map(|name| format!("board.{name}.mem")));
        assert_eq!(json!(sites), json!(["X4/Y22/EBR0", "X42/Y22/EBR1", "X82/Y46/EBR2", null]));
    }

    #[test]
    fn no_site_is_given_twice_even_when_a_band_overflows() {
        let names: Vec<_> = (0..110).map(|n| format!("board.nodes_0.card.matcher.{n}")).collect();
        let sites = sites_given(&names);
        let distinct: BTreeSet<_> = sites.iter().filter_map(Value::as_str).collect();
        assert_eq!((distinct.len(), sites.iter().filter(|site| site.is_null()).count()), (104, 6));
    }
}
