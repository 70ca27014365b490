use crate::Model;
use crate::model::context;
use std::fs::File;
use std::io;
use std::path::Path;
use verilated::vcd::Vcd;

/// A VCD file that shows several models, each under its name. Dropping it completes the file.
pub struct Wave {
    vcd: Vcd,
    serials: Vec<u64>,
    written_until: Option<u64>,
}

// SAFETY: the writer has no tie to a thread, and reads its models only while they are lent to it.
unsafe impl Send for Wave {}

impl Wave {
    /// Fails if the file cannot be written, or a model was built without tracing.
    pub fn create<'a>(
        path: &Path,
        models: impl IntoIterator<Item = &'a Model>,
    ) -> io::Result<Self> {
        // Verilator would not say why it cannot.
        File::create(path)?;
        let _context = context();
        let mut vcd = Vcd::default();
        let mut serials = Vec::new();
        for model in models {
            let trace = model.design.entries.trace.ok_or_else(|| {
                io::Error::other(format!("{} was built without tracing", model.design.name()))
            })?;
            // SAFETY: both are alive. The writer keeps a pointer to the model, and follows it only
            // in `open`, below, and in `dump`, which demands the model again.
            unsafe { trace(model.instance, vcd.0.cast()) };
            serials.push(model.serial);
        }
        vcd.open(path)?;
        Ok(Self { vcd, serials, written_until: None })
    }

    /// Records what has changed in the models, which must be those given to `create`, in the same
    /// order. A time that is not after the last one is ignored.
    ///
    /// The clock shows low after [`Model::eval`] and high after [`Model::tick`].
    pub fn dump<'a>(&mut self, picoseconds: u64, models: impl IntoIterator<Item = &'a Model>) {
        let serials = models.into_iter().map(|model| model.serial);
        assert!(serials.eq(self.serials.iter().copied()), "these are not the wave's models");
        if self.written_until < Some(picoseconds) {
            self.written_until = Some(picoseconds);
            self.vcd.dump(picoseconds);
        }
    }
}
