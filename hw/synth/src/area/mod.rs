//! The standard-cell flow: from the Verilog and a Liberty library to a clock and an area.

mod buffers;
mod design;
mod figures;
mod liberty;
mod library;
mod mapping;
mod memo;
mod rams;
mod timing;

use crate::tools::{self, Runner};
use crate::work_folder::WorkFolder;
use design::Design;
use figures::{Assumptions, Figures, Top};
use library::Library;
use mapping::Mapper;
use matchwire_system::{Failure, Supervisor, nearest, output};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const RESULT: &str = "area.json";
const PREFIX: &str = "matchwire_";
const TOPS: [&str; 2] = ["matchwire_nic", "matchwire_switch"];
/// Assumed, unless a density is given. It then follows the process, as a figure in mm² would not.
const RAM_BITS_IN_A_FLIP_FLOP: f64 = 5.0;

pub struct AreaRequest<'a> {
    pub preset: &'a str,
    pub match_entries: u64,
    /// The name and Verilog of each module of the card and the switch.
    pub modules: &'a [(&'a str, &'a str)],
    /// One of them, to take in place of card and switch.
    pub only: Option<&'a str>,
    pub liberty: &'a [PathBuf],
    /// Patterns of cells' names, with `*` and `?`.
    pub dont_use: &'a [String],
    pub ram_delay_ns: f64,
    pub ram_setup_ns: f64,
    pub ram_mbit_per_mm2: Option<f64>,
    pub wire_ff: f64,
    pub folder: &'a Path,
}

pub fn measure_area(request: &AreaRequest) -> Result<(), Failure> {
    let design = Design::new(request.modules);
    let tops = match request.only {
        Some(name) => vec![find_module(&design, name)?],
        None => TOPS.into(),
    };
    let library = Library::read(request.liberty, request.dont_use, request.wire_ff)?;
    let yosys = tools::require("yosys", "Yosys", "yosys")?;
    let sta = tools::require("sta", "OpenSTA", "opensta")?;
    let supervisor = Supervisor::start(None)?;
    let work = WorkFolder::start(request.folder, &[RESULT], request.liberty)?;
    let flow = Flow { request, design, library, yosys, sta, work, runner: Runner(&supervisor) };
    flow.run(&tops).inspect_err(|_| flow.work.abandon(supervisor.check().is_err()))
}

fn find_module<'a>(design: &Design<'a>, name: &str) -> Result<&'a str, Failure> {
    let wanted = format!("{PREFIX}{}", name.trim_start_matches(PREFIX));
    design.names().find(|module| *module == wanted).ok_or_else(|| {
        let nearest = nearest(&wanted, design.names()).trim_start_matches(PREFIX);
        Failure::usage(format!("this preset has no module {name}; the nearest is {nearest}"))
    })
}

struct Flow<'a> {
    request: &'a AreaRequest<'a>,
    design: Design<'a>,
    library: Library,
    yosys: PathBuf,
    sta: PathBuf,
    work: WorkFolder,
    runner: Runner<'a>,
}

impl<'a> Flow<'a> {
    fn run(&self, tops: &[&'a str]) -> Result<(), Failure> {
        let Self { request, design, library, work, runner, .. } = self;
        let assumed = self.assumptions();
        let mapper = Mapper::new(work, runner, &self.yosys, library)?;
        let mut figures =
            Figures::new(request.preset, request.match_entries, &library.sources, assumed);
        for top in tops {
            let blocks = BTreeSet::from_iter(design.blocks(top).into_iter().map(|block| block.1));
            let blocks = Vec::from_iter(blocks);
            let mut logic = BTreeMap::new();
            for (number, block) in (1..).zip(&blocks) {
                let place = format!("{number} of {}", blocks.len());
                logic.insert(*block, mapper.map(design, block, &place)?);
            }
            work.write(timing::RAMS, &self.ram_library(&blocks, &assumed))?;
            let paths = timing::time(work, runner, &self.sta, top, &blocks)?;
            let found = Top::new(design, top, &logic, &paths, &assumed);
            figures.tops.insert(top.trim_start_matches(PREFIX), found);
        }
        let json = serde_json::to_string_pretty(&figures).expect("plain numbers and text");
        work.write(RESULT, &(json + "\n"))?;
        work.publish(&[RESULT])?;
        output::print(&figures.to_string())
    }

    fn assumptions(&self) -> Assumptions<'a> {
        let AreaRequest { ram_delay_ns, ram_setup_ns, wire_ff, dont_use, .. } = *self.request;
        let density = RAM_BITS_IN_A_FLIP_FLOP / self.library.flip_flop_um2();
        let rounded = format!("{density:.2e}").parse().expect("it was a number");
        let ram_mbit_per_mm2 = self.request.ram_mbit_per_mm2.unwrap_or(rounded);
        Assumptions { ram_delay_ns, ram_setup_ns, ram_mbit_per_mm2, wire_ff, dont_use }
    }

    fn ram_library(&self, blocks: &[&'a str], assumed: &Assumptions) -> String {
        let rams = BTreeMap::from_iter(blocks.iter().flat_map(|b| self.design.contents(b).rams));
        let (_, input_ff) = self.library.buffer();
        let cells = rams.into_iter().map(|(name, ram)| rams::cell(name, ram, assumed, input_ff));
        self.library.wrap("rams", &cells.collect::<String>())
    }
}
