//! Turns ABC's long chains of buffers into trees.
//!
//! ABC takes a block's outputs to be wanted only at the end of the cycle, and so may hang them
//! behind a dozen buffers. That spends time which the next block needs.

use std::collections::{BTreeMap, HashMap};

/// Buffers this near their gate stay where they are, since ABC puts urgent loads first.
const NEAR: usize = 3;
const FANOUT: usize = 8;

/// The input and output pin of each cell that is a buffer.
pub type Pins<'a> = HashMap<&'a str, (&'a str, &'a str)>;

struct Buffer<'a> {
    cell: &'a str,
    input: &'a str,
    /// The line that connects its input.
    line: usize,
}

/// Takes one module as Yosys writes it, with a line for each pin.
pub fn balance(netlist: &str, pins: &Pins) -> String {
    let lines = Vec::from_iter(netlist.lines());
    let buffers = find(&lines, pins);
    let mut far = BTreeMap::<&str, Vec<(usize, &Buffer)>>::new();
    for buffer in buffers.values() {
        let chain = std::iter::successors(Some(buffer), |behind| buffers.get(behind.input));
        let (depth, first) = (1..).zip(chain).last().expect("it starts with one");
        if depth > NEAR {
            far.entry(first.input).or_default().push((depth, buffer));
        }
    }

    let (mut wires, mut added, mut moved) = (String::new(), String::new(), HashMap::new());
    let mut names = (0..).map(|number| format!("tree_{number}"));
    for (root, mut leaves) in far {
        leaves.sort_by_key(|(depth, buffer)| (*depth, buffer.line));
        let cell = leaves[0].1.cell;
        let (input, output) = pins[cell];
        let mut level = vec![root.to_owned()];
        let levels = (1..).find(|levels| FANOUT.pow(*levels) >= leaves.len()).expect("it grows");
        for below in (1..=levels).rev() {
            let mut add = |place: usize| {
                let (name, from) = (names.next().expect("no end"), &level[place / FANOUT]);
                wires += &format!("  wire {name};\n");
                added += &format!(
                    "  {cell} {name}_buffer (\n    .{input}({from}),\n    .{output}({name})\n  );\n"
                );
                name
            };
            level = (0..leaves.len().div_ceil(FANOUT.pow(below))).map(&mut add).collect();
        }
        for (place, (_, leaf)) in leaves.iter().enumerate() {
            let (old, new) = (format!("({})", leaf.input), format!("({})", level[place / FANOUT]));
            moved.insert(leaf.line, lines[leaf.line].replace(&old, &new));
        }
    }

    let heading_end = lines.iter().position(|line| line.ends_with(");"));
    let mut text = String::new();
    for (number, line) in lines.iter().enumerate() {
        if *line == "endmodule" {
            text += &added;
        }
        text.extend([moved.get(&number).map_or(*line, String::as_str), "\n"]);
        if Some(number) == heading_end {
            text += &wires;
        }
    }
    text
}

/// By the net that each drives.
fn find<'a>(lines: &[&'a str], pins: &Pins) -> HashMap<&'a str, Buffer<'a>> {
    let read = |start: usize| {
        let cell = lines[start].strip_suffix('(')?.split_whitespace().next()?;
        let (input, output) = pins.get(cell)?;
        let connection = |pin: &str| {
            (start + 1..start + 3).find_map(|line| {
                let net = lines.get(line)?.trim().strip_prefix('.')?.strip_prefix(pin)?;
                Some((line, net.strip_prefix('(')?.trim_end_matches(',').strip_suffix(')')?))
            })
        };
        let (line, input) = connection(input)?;
        Some((connection(output)?.1, Buffer { cell, input, line }))
    };
    (0..lines.len()).filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_becomes_a_shallow_tree_in_which_every_net_keeps_its_source() {
        let pins = Pins::from([("BUF", ("A", "Y"))]);
        let net = |source: &str, place: usize| format!("\\{source}[{place}] ");
        let buffer = |source, place| {
            let (from, to) = (net(source, place), net(source, place + 1));
            format!("  BUF {source}{place} (\n    .A({from}),\n    .Y({to})\n  );\n")
        };
        let chains = [("a", 100, 4), ("b", 4, 3), ("c", 3, 3)];
        let body =
            chains.map(|(source, n, _)| (0..n).map(|i| buffer(source, i)).collect::<String>());
        let text = balance(&format!("module m(a,\nb);\n{}endmodule\n", body.concat()), &pins);
        let lines = Vec::from_iter(text.lines());
        let buffers = find(&lines, &pins);
        for (source, length, most_depth) in chains {
            for place in 1..=length {
                let last = buffers.get(&*net(source, place));
                let chain = Vec::from_iter(std::iter::successors(last, |b| buffers.get(b.input)));
                assert_eq!(chain.last().unwrap().input, net(source, 0));
                assert!(chain.len() <= most_depth, "{source} {place} in {text}");
            }
        }
        let loads = |net| buffers.values().filter(|buffer| buffer.input == net).count();
        assert!(buffers.keys().all(|net| loads(*net) <= FANOUT));
    }
}
