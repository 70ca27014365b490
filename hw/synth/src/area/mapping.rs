//! Maps one block to the library with Yosys, unless the work folder has it from an earlier run.

use super::design::Design;
use super::library::Library;
use super::{buffers, memo};
use crate::tools::{Runner, text_of};
use crate::work_folder::WorkFolder;
use matchwire_system::Failure;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

pub const CELLS: &str = "cells.lib";

/// Enables and resets stay as logic, where ABC can balance them with the rest. Flip-flops are named
/// after their registers, so that a path can be read.
const YOSYS_SCRIPT: &str = "\
proc -norom
flatten
opt -fast -nodffe -nosdff
wreduce
alumacc
opt_clean
techmap
opt_expr
opt_clean
rename -wire t:$_DFF_*
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr loads.txt -script map.abc
splitnets
opt_clean -purge
write_verilog -noattr -noexpr -nohex -simple-lhs block.v
";

/// `&if -g` turns chains, such as carries and priorities, into trees. With `-t` it does so for every
/// output and not only the deepest, since ABC cannot see how much of a cycle a RAM or another
/// block has taken. `map` knows each cell's delay, where `&nf` would count all as equal.
const ABC_SCRIPT: &str = "\
strash
&get -n
&if -g -t; &st
&if -g -t; &st
&if -g -t; &st
&if -g -t; &st
&put
map
topo
buffer -p
upsize
dnsize -I 1
";

/// The cells of a netlist, without its RAMs and the blocks within it.
#[derive(Clone, Copy, Default)]
pub struct Logic {
    pub um2: f64,
    pub cells: u64,
    pub flip_flops: u64,
}

pub struct Mapper<'a> {
    work: &'a WorkFolder,
    runner: &'a Runner<'a>,
    yosys: &'a Path,
    library: &'a Library,
    /// Of all that a netlist depends on, but for its Verilog.
    stamp: u64,
}

impl<'a> Mapper<'a> {
    pub fn new(
        work: &'a WorkFolder,
        runner: &'a Runner,
        yosys: &'a Path,
        library: &'a Library,
    ) -> Result<Self, Failure> {
        let cells = library.text();
        let (buffer, input_ff) = library.buffer();
        // A block's neighbours are unknown: a small buffer drives it, and it drives four.
        let loads = format!("set_driving_cell {buffer}\nset_load {}\n", 4.0 * input_ff);
        work.write(CELLS, &cells)?;
        work.write("loads.txt", &loads)?;
        work.write("map.abc", ABC_SCRIPT)?;
        let stamp = memo::stamp(yosys, &format!("{cells}{loads}{YOSYS_SCRIPT}{ABC_SCRIPT}"));
        Ok(Self { work, runner, yosys, library, stamp })
    }

    /// Leaves the block in its [`netlist`]. `place` is for the user, such as "3 of 12".
    pub fn map(&self, design: &Design, block: &str, place: &str) -> Result<Logic, Failure> {
        let contents = design.contents(block);
        let own: String = contents.flattened.iter().map(|name| design.text(name)).collect();
        let rams = contents.rams.iter().map(|(module, _)| *module);
        let boxes = BTreeSet::from_iter(contents.blocks.iter().map(|block| block.1).chain(rams));
        let boxes: String = boxes.iter().map(|name| design.text(name)).collect();
        let from = (self.stamp, &*format!("{own}{boxes}"));
        let text = memo::remember(self.work, &netlist(block), from, || {
            self.work.write("own.v", &own)?;
            self.work.write("boxes.v", &boxes)?;
            self.run_yosys(block, place)
        })?;
        let text = buffers::balance(&text, &self.library.buffer_pins());
        self.work.write(&netlist(block), &text)?;
        self.count(block, &text)
    }

    fn run_yosys(&self, block: &str, place: &str) -> Result<String, Failure> {
        let script = format!(
            "read_liberty -lib {CELLS}\nread_verilog -lib boxes.v\nread_verilog own.v\n\
             hierarchy -check -top {block}\n{YOSYS_SCRIPT}"
        );
        self.work.write("map.ys", &script)?;
        let mut yosys = Command::new(self.yosys);
        // ABC's files are large, and a Yosys that is stopped does not remove them.
        let scratch = self.work.scratch()?;
        yosys.arg("map.ys").current_dir(self.work.path()).env("TMPDIR", scratch.name());
        let log = self.work.file(&format!("{block}.log"));
        self.runner.run(&format!("mapping {block} ({place})"), &mut yosys, &log)?;
        match text_of(&self.work.file("block.v")) {
            text if text.contains("endmodule") => Ok(text),
            _ => Err(Failure::internal(format!("Yosys left no netlist; see {}", log.display()))),
        }
    }

    fn count(&self, block: &str, netlist: &str) -> Result<Logic, Failure> {
        let sizes = self.library.sizes();
        let mut logic = Logic::default();
        let instances = netlist.lines().filter(|line| line.ends_with('('));
        for cell in instances.filter_map(|line| line.split_whitespace().next()) {
            if let Some(&(um2, is_flip_flop)) = sizes.get(cell) {
                logic.um2 += um2;
                logic.cells += 1;
                logic.flip_flops += u64::from(is_flip_flop);
            } else if cell.starts_with("\\$") {
                return Err(Failure::usage(format!(
                    "the library has no cell for {cell} in {block}"
                )));
            }
        }
        Ok(logic)
    }
}

/// Within the work folder.
pub fn netlist(block: &str) -> String {
    format!("{block}.v")
}
