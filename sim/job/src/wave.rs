//! Carries a waveform from Verilator to its file, and puts a layout beside that.
//!
//! Verilator deadlocks when a write fails, as on a full disk. So it writes into a pipe that always
//! drains, and any error is ours to report.

use matchwire_system::Failure;
use matchwire_system::output::Destination;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

pub struct WaveRelay {
    path: PathBuf,
    inlet: PipeWriter,
    copier: JoinHandle<io::Result<u64>>,
}

impl WaveRelay {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let mut file = File::create(path).map_err(|error| Failure::usage(why(path, &error)))?;
        let (mut outlet, inlet) = io::pipe().map_err(|e| Failure::internal(why(path, &e)))?;
        let copier = thread::spawn(move || {
            let copied = io::copy(&mut outlet, &mut file);
            io::copy(&mut outlet, &mut io::sink()).and(copied)
        });
        Ok(Self { path: path.into(), inlet, copier })
    }

    /// The name for Verilator to open.
    pub fn inlet(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.inlet.as_raw_fd()).into()
    }

    /// Call it once Verilator has closed the inlet.
    pub fn finish(self) -> Result<(), Failure> {
        drop(self.inlet);
        let copied = self.copier.join().expect("copying does not panic");
        copied.map(drop).map_err(|error| Failure::internal(why(&self.path, &error)))
    }
}

/// Writes `run.gtkw` for `run.vcd`. One that is there already stays, since GTKWave saves its user's
/// own layout under that name. A wave that goes to a pipe gets none.
pub fn write_layout(wave: &Path, signals: &str) -> Result<(), Failure> {
    let layout = wave.with_extension("gtkw");
    if !wave.is_file() || layout.exists() {
        return Ok(());
    }
    // With both names, GTKWave finds the wave beside the layout, wherever the two are moved.
    let (wave, own) = (wave.display(), layout.display());
    // A zoom that shows some 300 ns, and none of its 27 markers.
    let view = format!("*-17.0{}", " -1".repeat(27));
    let text = format!("[dumpfile] \"{wave}\"\n[savefile] \"{own}\"\n{view}\n{signals}");
    Destination::check("--wave's layout", &layout)?.write(&text)
}

fn why(path: &Path, error: &io::Error) -> String {
    format!("cannot write --wave {}: {error}", path.display())
}
