//! The system's MPI library. It is loaded when it is wanted, so the build needs none.

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use std::env;
use std::ffi::{OsString, c_int};

/// Names the library's file, if the loader does not find the right one.
pub const LIBRARY_VARIABLE: &str = "MATCHWIRE_SYSTEM_MPI";

/// MPICH's are ints, and Open MPI's pointers. On 64-bit Linux an int argument takes the low half of
/// the same register, so one type serves both.
pub type Handle = usize;
/// Room for either's status.
pub type Status = [u64; 8];

/// A launcher is known by a variable that it sets, and goes with one of some libraries.
struct Launcher {
    variable: &'static str,
    /// The variable has the number of processes.
    gives_size: bool,
    libraries: &'static [&'static str],
}

const LAUNCHERS: [Launcher; 3] = [
    Launcher { variable: "OMPI_COMM_WORLD_SIZE", gives_size: true, libraries: &["libmpi.so.40"] },
    Launcher {
        variable: "PMI_SIZE",
        gives_size: true,
        libraries: &["libmpich.so.12", "libmpi.so.12"],
    },
    Launcher {
        variable: "PMIX_RANK",
        gives_size: false,
        libraries: &["libmpi.so.40", "libmpich.so.12", "libmpi.so.12"],
    },
];
const MPICH_WORLD: Handle = 0x4400_0000;
const MPICH_BYTE: Handle = 0x4c00_010d;

macro_rules! functions {
    ($($field:ident = $name:literal($($argument:ty),*);)+) => {
        pub struct Mpi {
            pub world: Handle,
            pub byte: Handle,
            $(pub $field: unsafe extern "C" fn($($argument),*) -> c_int,)+
        }

        impl Mpi {
            fn bind(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: only the symbol's address is taken.
                let address = |name: &[u8]| unsafe { library.get::<Handle>(name).map(|at| *at) };
                Ok(Self {
                    world: address(b"ompi_mpi_comm_world").unwrap_or(MPICH_WORLD),
                    byte: address(b"ompi_mpi_byte").unwrap_or(MPICH_BYTE),
                    // SAFETY: these are the standard's signatures, and the library stays loaded.
                    $($field: unsafe { *library.get($name.as_bytes())? },)+
                })
            }
        }
    };
}

functions! {
    init = "MPI_Init"(usize, usize);
    finalize = "MPI_Finalize"();
    rank = "MPI_Comm_rank"(Handle, &mut c_int);
    size = "MPI_Comm_size"(Handle, &mut c_int);
    isend = "MPI_Isend"(*const u8, c_int, Handle, c_int, c_int, Handle, &mut Handle);
    test = "MPI_Test"(&mut Handle, &mut c_int, &mut Status);
    iprobe = "MPI_Iprobe"(c_int, c_int, Handle, &mut c_int, &mut Status);
    count = "MPI_Get_count"(&Status, Handle, &mut c_int);
    recv = "MPI_Recv"(*mut u8, c_int, Handle, c_int, c_int, Handle, &mut Status);
}

/// How many processes a launcher has started with this one, if it says.
pub fn launched_copies() -> Option<usize> {
    let mut sizes = LAUNCHERS.iter().filter(|launcher| launcher.gives_size);
    sizes.find_map(|launcher| env::var(launcher.variable).ok()?.parse().ok())
}

/// Whether a launcher has started other processes with this one. PMIx gives only the rank.
pub fn has_siblings() -> bool {
    let is_later = || env::var("PMIX_RANK").is_ok_and(|rank| rank != "0");
    launched_copies().map_or_else(is_later, |copies| copies > 1)
}

impl Mpi {
    /// The one that goes with the launcher that started this process.
    pub fn load() -> Result<Self, String> {
        let launcher = LAUNCHERS.iter().find(|launcher| env::var_os(launcher.variable).is_some());
        let files: Vec<OsString> = match (env::var_os(LIBRARY_VARIABLE), launcher) {
            (Some(file), _) => vec![file],
            (None, Some(launcher)) => launcher.libraries.iter().map(Into::into).collect(),
            (None, None) => {
                return Err("--partitioned must be started by the system's MPI, as in \
                            `mpiexec -n 4 matchwire run --partitioned -n 64 ./app`"
                    .into());
            }
        };
        let mut causes = Vec::new();
        for file in files {
            // SAFETY: loading an MPI library runs nothing that depends on this program.
            match unsafe { Library::open(Some(file), RTLD_NOW | RTLD_GLOBAL) } {
                Ok(library) => match Self::bind(Box::leak(Box::new(library))) {
                    Ok(mpi) => return Ok(mpi),
                    Err(error) => causes.push(error.to_string()),
                },
                Err(error) => causes.push(error.to_string()),
            }
        }
        Err(format!(
            "cannot load the system's MPI library ({}). Name its file in {LIBRARY_VARIABLE}.",
            causes.join("; ")
        ))
    }
}
