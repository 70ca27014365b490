//! The languages, and their compilers.

use matchwire_system::{Failure, status};
use std::ffi::{OsStr, OsString};
use std::io;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
    /// C, for the card's cores.
    Handler,
}

impl Language {
    /// Its name, the usual compiler, and the variable that names another. That is not `CC` and so
    /// on, which may well name this very command.
    pub(crate) fn facts(self) -> [&'static str; 3] {
        match self {
            Self::C => ["C", "cc", "MATCHWIRE_CC"],
            Self::Cxx => ["C++", "c++", "MATCHWIRE_CXX"],
            Self::Fortran => ["Fortran", "gfortran", "MATCHWIRE_FC"],
            Self::Handler => ["RISC-V C", "riscv64-unknown-elf-gcc", "MATCHWIRE_HANDLER_CC"],
        }
    }

    pub(crate) fn compiler(self) -> OsString {
        let [_, usual, variable] = self.facts();
        std::env::var_os(variable).unwrap_or_else(|| usual.into())
    }

    pub(crate) fn cannot_run(self, compiler: &OsStr, error: &io::Error) -> Failure {
        let [name, _, variable] = self.facts();
        let missing = error.kind() == io::ErrorKind::NotFound;
        let example =
            if self == Self::Handler { ", such as Debian's gcc-riscv64-unknown-elf" } else { "" };
        Failure::new(
            if missing { status::NOT_FOUND } else { status::CANNOT_RUN },
            format!(
                "cannot run the {name} compiler {}: {error}; install one{example}, or name it in {variable}",
                compiler.display()
            ),
        )
    }
}
