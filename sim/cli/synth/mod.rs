//! `matchwire synth`: from the board design to a bitstream.

mod board;
mod build;
mod figures;
mod floorplan;
mod part;
mod tools;
mod wrapper;

use crate::arguments::SynthArguments;
use board::Board;
use build::{Build, RESULTS};
use figures::Figures;
use matchwire_spec::Preset;
use matchwire_system::output;
use matchwire_system::{Failure, Supervisor};
use std::process::Command;
use tools::{Runner, Tools};
use wrapper::Pll;

/// The exit status for a design that is too large or too slow.
const DOES_NOT_CLOSE: u8 = 1;

/// The mapper lets every path grow as long as the longest, so cards, switch and ALUs are mapped
/// apart. It maps to 4-input LUTs alone, since wider ones take a tenth more of the chip.
/// The design then stays a module of its own until its netlist has been written for simulation.
const YOSYS_SCRIPT: &str = "\
read_verilog board.v top.v
setattr -mod -set keep_hierarchy 1 matchwire_board
setattr -set keep_hierarchy 1 */card */switch */alu */alus_0
synth_ecp5 -top matchwire_fpga -run :map_luts
abc -lut 4
synth_ecp5 -top matchwire_fpga -run map_cells:
setattr -unset keep_hierarchy
flatten
select matchwire_board
write_verilog -noattr -selected netlist.v
select -clear
setattr -mod -unset keep_hierarchy matchwire_board
flatten
hierarchy -top matchwire_fpga
write_json netlist.json
";

pub fn synth(arguments: SynthArguments) -> Result<(), Failure> {
    if arguments.board.eq_ignore_ascii_case("list") {
        let line = |board: Board| {
            format!("{:<10} {}, {} MHz oscillator\n", board.name, board.part.name, board.clock_mhz)
        };
        return output::print(
            &Board::built_in().map(|board| board.map(line)).collect::<Result<String, _>>()?,
        );
    }
    let board = Board::find(&arguments.board)?;
    let clock_mhz = Preset::Ecp5.clock_mhz() as f64;
    let pll = Pll::new(board.clock_mhz, clock_mhz).ok_or_else(|| {
        Failure::usage(format!(
            "the PLL cannot make {clock_mhz} MHz from {} MHz; use another oscillator",
            board.clock_mhz
        ))
    })?;
    let folder = arguments
        .output
        .ok_or_else(|| Failure::usage("name a folder for the bitstream with -o DIR"))?;
    let supervisor = Supervisor::start(None)?;
    let build = Build::start(&folder, Board::file(&arguments.board).as_deref())?;
    let flow = Flow { build, runner: Runner(&supervisor) };
    let outcome = flow.run(&board, &pll, arguments.seed, arguments.netlist_only);
    outcome.inspect_err(|_| flow.build.abandon(supervisor.check().is_err()))
}

struct Flow<'a> {
    build: Build,
    runner: Runner<'a>,
}

impl Flow<'_> {
    fn run(&self, board: &Board, pll: &Pll, seed: u32, netlist_only: bool) -> Result<(), Failure> {
        let build = &self.build;
        let tools = Tools::find_or_install(&self.runner, &build.file("install.log"))?;
        build.write("board.v", matchwire_board::VERILOG)?;
        build.write("top.v", &wrapper::verilog(board, pll))?;
        build.write("pins.lpf", &wrapper::preferences(board))?;
        build.write("synthesis.ys", YOSYS_SCRIPT)?;
        self.step("synthesising", Command::new(&tools.yosys).arg("synthesis.ys"), "yosys.log")?;
        if netlist_only {
            return build.publish(&["netlist.v"]);
        }

        if board.part.is_largest {
            self.apply_floorplan()?;
        }
        let figures = self.place_and_route(&tools, board, pll.mhz, seed)?;
        output::note(&figures.summary());
        if figures.fmax_mhz < figures.clock_mhz {
            return Err(Failure::new(
                DOES_NOT_CLOSE,
                format!(
                    "the design misses its clock, so there is no bitstream. The critical path is in {}; \
                 pipeline it, or try another --seed.",
                    build.file("nextpnr.log").display()
                ),
            ));
        }
        let pack = ["--compress", "routed.config", "matchwire.bit"];
        self.step("packing", Command::new(&tools.ecppack).args(pack), "ecppack.log")?;
        let json =
            serde_json::to_string_pretty(&figures).expect("figures are plain numbers and text");
        build.write("synthesis.json", &(json + "\n"))?;
        build.publish(&RESULTS)
    }

    fn step(&self, step: &str, command: &mut Command, log: &str) -> Result<(), Failure> {
        self.runner.run(step, command.current_dir(self.build.folder()), &self.build.file(log))
    }

    fn apply_floorplan(&self) -> Result<(), Failure> {
        let build = &self.build;
        let file = build.file("netlist.json");
        let mut netlist = serde_json::from_str(&tools::text_of(&file)).map_err(|error| {
            Failure::internal(format!("Yosys left no netlist in {}: {error}", file.display()))
        })?;
        floorplan::pin_block_rams(&mut netlist);
        build.write("netlist.json", &netlist.to_string())
    }

    fn place_and_route(
        &self,
        tools: &Tools,
        board: &Board,
        clock_mhz: f64,
        seed: u32,
    ) -> Result<Figures, Failure> {
        let build = &self.build;
        let mut nextpnr = Command::new(&tools.nextpnr);
        nextpnr.args(&board.part.nextpnr_options).args(["--seed", &seed.to_string()]);
        nextpnr.args(["--json", "netlist.json", "--lpf", "pins.lpf", "--timing-allow-fail"]);
        // The default placer leaves a third more wire in this design, and misses the clock.
        nextpnr.args(["--placer", "static"]);
        nextpnr.args(["--textcfg", "routed.config", "--report", "report.json"]);
        self.step("placing and routing", &mut nextpnr, "nextpnr.log").map_err(|failure| {
            let shortages = figures::shortages(&tools::text_of(&build.file("nextpnr.log")));
            if shortages.is_empty() || self.runner.0.check().is_err() {
                return failure;
            }
            let needs = shortages.join(", and ");
            Failure::new(
                DOES_NOT_CLOSE,
                format!(
                    "the design does not fit {}: it needs {needs}. Use a larger part.",
                    board.part.name
                ),
            )
        })?;
        let report = build.file("report.json");
        Figures::new(&tools::text_of(&report), &board.name, &board.part.name, clock_mhz, seed)
            .ok_or_else(|| {
                Failure::internal(format!(
                    "{} lacks the figures; use a newer nextpnr",
                    report.display()
                ))
            })
    }
}
