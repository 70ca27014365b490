//! Starts a rank, with its memory laid out the same way in every run.

use super::Labels;
use super::wakeup::{WakeupDescriptors, shared_file};
use matchwire_mailbox::{
    DESCRIPTORS, FILE_BYTES, LAUNCHERS_PREFIXES, Mailbox, RANK_VARIABLE, RECORDING_DESCRIPTOR,
    Setup,
};
use matchwire_runtime::Rank;
use matchwire_spec::PAGE_BYTES;
use matchwire_system::{Failure, cannot, status};
use nix::libc;
use nix::sys::personality::{self, Persona};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const PADDING_VARIABLE: &str = "MATCHWIRE_PADDING";

type Environment = BTreeMap<OsString, OsString>;

/// What some consecutive ranks run.
#[derive(Clone, Default)]
pub struct Application {
    pub ranks: usize,
    /// The file itself, with a folder in its name.
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// Added to our own.
    pub environment: Vec<(OsString, OsString)>,
    /// Where they start, if not where we are.
    pub folder: Option<PathBuf>,
}

/// What the job's ranks run.
pub struct Launch {
    pub applications: Vec<Application>,
    /// The MPI library. Its other names lie in the same folder.
    pub library: PathBuf,
    /// Where the ranks' output goes, if not to ours.
    pub stdout: Option<File>,
    /// Each line of it starts with its rank.
    pub labels: bool,
    /// Where they append their calls.
    pub recording: Option<File>,
}

impl Launch {
    /// Turns off address randomisation for the processes started from now on. With it on, buffers
    /// would be aligned differently in each run, and DMA would take a different time.
    pub fn fix_addresses() -> io::Result<()> {
        personality::set(personality::get()? | Persona::ADDR_NO_RANDOMIZE)?;
        Ok(())
    }

    pub fn ranks(&self) -> u16 {
        let ranks: usize = self.applications.iter().map(|application| application.ranks).sum();
        ranks.try_into().expect("the command line has refused more")
    }

    pub(crate) fn application_of(&self, rank: Rank) -> usize {
        let ends = self.applications.iter().scan(0, |end, application| {
            *end += application.ranks;
            Some(*end)
        });
        ends.take_while(|&end| end <= rank.index()).count()
    }

    pub(crate) fn start(
        &self,
        setup: Setup,
        wakeup: &WakeupDescriptors,
        labels: &mut Labels,
    ) -> Result<(Child, Mailbox), Failure> {
        let (file, mailbox) = open_mailbox().map_err(cannot("make memory to share with a rank"))?;
        mailbox.set_setup(Setup { is_recorded: self.recording.is_some(), ..setup });

        let application = &self.applications[usize::from(setup.application)];
        let mut command = Command::new(&application.program);
        command.args(&application.arguments);
        command.env_clear().envs(application.environment(setup, &self.library));
        if let Some(folder) = &application.folder {
            command.current_dir(folder);
        }
        if self.labels {
            let [stdout, stderr] =
                labels.add(setup.rank).map_err(cannot("label a rank's output"))?;
            command.stdout(stdout).stderr(stderr);
        }
        if setup.rank != Rank(0) {
            command.stdin(Stdio::null());
        }
        if let Some(stdout) = &self.stdout {
            command.stdout(stdout.try_clone().map_err(cannot("capture a rank's output"))?);
        }
        let ours =
            [file.as_raw_fd(), wakeup.file.as_raw_fd(), wakeup.event.descriptor().as_raw_fd()];
        let recording = self.recording.as_ref().map(File::as_raw_fd);
        // SAFETY: between fork and exec the closure only makes system calls, on open descriptors.
        unsafe {
            command.pre_exec(move || {
                // One of ours may have the number that another is to get.
                let clear = |fd| libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, RECORDING_DESCRIPTOR + 1);
                let recording = recording.map(|fd| (clear(fd), RECORDING_DESCRIPTOR));
                for (from, to) in ours.map(clear).into_iter().zip(DESCRIPTORS).chain(recording) {
                    nix::errno::Errno::result(libc::dup2(from, to))?;
                }
                // A rank that is woken should not push the simulator off its core. It is only a hint.
                libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
                Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
            })
        };
        let child = command.spawn().map_err(|error| application.cannot_start(&error))?;
        Ok((child, mailbox))
    }
}

impl Application {
    fn cannot_start(&self, error: &io::Error) -> Failure {
        let program = self.program.display();
        match error.raw_os_error() {
            Some(libc::ENOENT) => Failure::new(
                status::NOT_FOUND,
                format!(
                    "cannot run {program}: the interpreter that it names does not exist. If it is \
                     a script, check its first line, which must not end in CRLF."
                ),
            ),
            Some(libc::EAGAIN | libc::ENOMEM | libc::EMFILE | libc::EBADF) => Failure::internal(
                format!("cannot start a rank: {error}; check the limits in `ulimit -a`"),
            ),
            _ => Failure::new(status::CANNOT_RUN, format!("cannot run {program}: {error}")),
        }
    }

    fn environment(&self, Setup { rank, placement, .. }: Setup, library: &Path) -> Environment {
        let mut environment: Environment = std::env::vars_os().collect();
        // What a launcher has told this process is not true of its ranks.
        let is_launchers = |name: &OsString| {
            LAUNCHERS_PREFIXES
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        environment.retain(|name, _| !is_launchers(name));
        environment.extend(self.environment.iter().cloned());
        environment.extend(self.folder.iter().map(|folder| ("PWD".into(), folder.into())));
        let mut add = |name: &str, ours: &OsStr, is_first: bool| {
            let list = environment.entry(name.into()).or_default();
            let both = if is_first { [ours, list] } else { [list, ours] };
            *list = Vec::from_iter(both.into_iter().filter(|part| !part.is_empty()))
                .join(OsStr::new(":"));
        };
        // Preloading beats a program's RPATH, but must leave a preloaded profiler ahead.
        add("LD_PRELOAD", library.as_ref(), false);
        // The search path supplies the library's other names.
        add("LD_LIBRARY_PATH", library.parent().unwrap_or(library).as_ref(), true);
        // AddressSanitizer fears for its own functions, but we pass on those that we replace.
        add("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref(), true);
        // An idle thread's spinning counts as work, and where cores are shared it spins far longer.
        // A lone rank's threads may spin a little, or short parallel regions would be slow.
        let waiting = if placement.rank_count() > 1 {
            ("OMP_WAIT_POLICY", "passive")
        } else {
            ("GOMP_SPINCOUNT", "2000")
        };
        let waiting =
            Some(waiting).filter(|_| !environment.contains_key(OsStr::new("OMP_WAIT_POLICY")));
        // Fortran and Python then write each line as it ends, as C does.
        let unbuffered = [("GFORTRAN_UNBUFFERED_PRECONNECTED", "y"), ("PYTHONUNBUFFERED", "1")];
        for (name, value) in unbuffered.into_iter().chain(waiting) {
            environment.entry(name.into()).or_insert(value.into());
        }
        environment.insert(RANK_VARIABLE.into(), rank.to_string().into());
        // As MPICH's launcher sets them. Debian's h5py takes them as the sign of a parallel job.
        let neighbours = placement.ranks_on(placement.node_of(rank)).len();
        environment.insert("MPI_LOCALNRANKS".into(), neighbours.to_string().into());
        environment
            .insert("MPI_LOCALRANKID".into(), placement.context_of(rank).0.to_string().into());
        environment.insert(PADDING_VARIABLE.into(), OsString::new());
        let padding = PAGE_BYTES - self.stack_taken(&environment) % PAGE_BYTES;
        environment.insert(PADDING_VARIABLE.into(), ".".repeat(padding).into());
        environment
    }

    /// What names, arguments and environment take from the top of the stack, give or take a
    /// constant. Padded to whole pages, they do not move a local buffer within its page.
    fn stack_taken(&self, environment: &Environment) -> usize {
        let names = 2 * (self.program.as_os_str().len() + 1);
        let arguments: usize = self.arguments.iter().map(|argument| argument.len() + 1).sum();
        let variables: usize = environment.iter().map(|(k, v)| k.len() + v.len() + 2).sum();
        let pointers = self.arguments.len() + environment.len();
        names + arguments + variables + pointers / 2 * 16
    }
}

fn open_mailbox() -> io::Result<(File, Mailbox)> {
    let file = shared_file(FILE_BYTES)?;
    let mailbox = Mailbox::new(&file)?;
    Ok((file, mailbox))
}
