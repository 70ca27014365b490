//! The FPGA flow: from the board design's Verilog, and a board's file, to a bitstream.
//! `area` is the flow for standard cells, and shares its `tools` and `work_folder`.

mod area;
mod board;
mod figures;
mod part;
mod tools;
mod work_folder;
mod wrapper;

pub use area::{AreaRequest, measure_area};

use board::Board;
use figures::Figures;
use matchwire_system::output;
use matchwire_system::{Failure, Supervisor};
use std::path::Path;
use std::process::Command;
use tools::{Runner, Tools};
use work_folder::WorkFolder;
use wrapper::Pll;

const RESULTS: [&str; 3] = ["netlist.v", "matchwire.bit", "synthesis.json"];

/// The exit status for a design that is too large or too slow.
const DOES_NOT_CLOSE: u8 = 1;

/// The mapper lets every path grow as long as the longest, so cards, switch and ALUs are mapped
/// apart, and so is what follows a hart's block RAMs. It maps to 4-input LUTs alone, since wider
/// ones take a tenth more of the chip. The design then stays a module of its own until its netlist
/// has been written for simulation. What nothing reads is dropped once all is flat.
const YOSYS_SCRIPT: &str = "\
read_verilog board.v top.v
setattr -mod -set keep_hierarchy 1 matchwire_board
setattr -set keep_hierarchy 1 */card */switch *_combiner/alu */alus_0 *_hart/decoder *_hart/loader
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
opt_clean
write_json netlist.json
";

pub struct Request<'a> {
    /// That of `matchwire_board`.
    pub verilog: &'a str,
    /// The clock that it must meet.
    pub clock_mhz: f64,
    /// A built-in board's name, or a board's file.
    pub board: &'a str,
    /// For the results. It may be missing, so that a fault of the board is told first.
    pub folder: Option<&'a Path>,
    /// Starts the placer differently.
    pub seed: u32,
    pub netlist_only: bool,
}

/// A line for each.
pub fn built_in_boards() -> Result<String, Failure> {
    let line = |board: Board| {
        format!("{:<10} {}, {} MHz oscillator\n", board.name, board.part.name, board.clock_mhz)
    };
    Board::built_in().map(|board| board.map(line)).collect()
}

pub fn synthesise(request: &Request) -> Result<(), Failure> {
    let board = Board::find(request.board)?;
    let clock_mhz = request.clock_mhz;
    let pll = Pll::new(board.clock_mhz, clock_mhz).ok_or_else(|| {
        Failure::usage(format!(
            "the PLL cannot make {clock_mhz} MHz from {} MHz; use another oscillator",
            board.clock_mhz
        ))
    })?;
    let folder = request
        .folder
        .ok_or_else(|| Failure::usage("name a folder for the bitstream with -o DIR"))?;
    let supervisor = Supervisor::start(None)?;
    let work = WorkFolder::start(folder, &RESULTS, Board::file(request.board).as_slice())?;
    let flow = Flow { work, runner: Runner(&supervisor) };
    let outcome = flow.run(&board, &pll, request);
    outcome.inspect_err(|_| flow.work.abandon(supervisor.check().is_err()))
}

struct Flow<'a> {
    work: WorkFolder,
    runner: Runner<'a>,
}

impl Flow<'_> {
    fn run(&self, board: &Board, pll: &Pll, request: &Request) -> Result<(), Failure> {
        let work = &self.work;
        let tools = Tools::find_or_install(&self.runner, &work.file("install.log"))?;
        work.write("board.v", request.verilog)?;
        work.write("top.v", &wrapper::verilog(board, pll))?;
        work.write("pins.lpf", &wrapper::preferences(board))?;
        work.write("synthesis.ys", YOSYS_SCRIPT)?;
        self.step("synthesising", Command::new(&tools.yosys).arg("synthesis.ys"), "yosys.log")?;
        if request.netlist_only {
            return work.publish(&["netlist.v"]);
        }

        let figures = self.place_and_route(&tools, board, pll.mhz, request.seed)?;
        output::note(&figures.summary());
        if figures.fmax_mhz < figures.clock_mhz {
            return Err(Failure::new(
                DOES_NOT_CLOSE,
                format!(
                    "the design misses its clock, so there is no bitstream. The critical path is in {}; \
                 pipeline it, or try another --seed.",
                    work.file("nextpnr.log").display()
                ),
            ));
        }
        let pack = ["--compress", "routed.config", "matchwire.bit"];
        self.step("packing", Command::new(&tools.ecppack).args(pack), "ecppack.log")?;
        let json =
            serde_json::to_string_pretty(&figures).expect("figures are plain numbers and text");
        work.write("synthesis.json", &(json + "\n"))?;
        work.publish(&RESULTS)
    }

    fn step(&self, step: &str, command: &mut Command, log: &str) -> Result<(), Failure> {
        self.runner.run(step, command.current_dir(self.work.path()), &self.work.file(log))
    }

    fn place_and_route(
        &self,
        tools: &Tools,
        board: &Board,
        clock_mhz: f64,
        seed: u32,
    ) -> Result<Figures, Failure> {
        let work = &self.work;
        let mut nextpnr = Command::new(&tools.nextpnr);
        nextpnr.args(&board.part.nextpnr_options).args(["--seed", &seed.to_string()]);
        nextpnr.args(["--json", "netlist.json", "--lpf", "pins.lpf", "--timing-allow-fail"]);
        // The default placer leaves a third more wire in this design, and misses the clock.
        nextpnr.args(["--placer", "static"]);
        nextpnr.args(["--textcfg", "routed.config", "--report", "report.json"]);
        self.step("placing and routing", &mut nextpnr, "nextpnr.log").map_err(|failure| {
            let shortages = figures::shortages(&tools::text_of(&work.file("nextpnr.log")));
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
        let report = work.file("report.json");
        Figures::new(&tools::text_of(&report), &board.name, &board.part.name, clock_mhz, seed)
            .ok_or_else(|| {
                Failure::internal(format!(
                    "{} lacks the figures; use a newer nextpnr",
                    report.display()
                ))
            })
    }
}
