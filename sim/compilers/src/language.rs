//! The languages, and their compilers.

use matchwire_system::{Failure, status};
use std::ffi::OsStr;
use std::io;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    /// Its name, the usual compiler, and the variable that names another. That is not `CC` and so
    /// on, which may well name this very command.
    pub(crate) fn facts(self) -> [&'static str; 3] {
        match self {
            Self::C => ["C", "cc", "MATCHWIRE_CC"],
            Self::Cxx => ["C++", "c++", "MATCHWIRE_CXX"],
            Self::Fortran => ["Fortran", "gfortran", "MATCHWIRE_FC"],
        }
    }

    pub(crate) fn cannot_run(self, compiler: &OsStr, error: &io::Error) -> Failure {
        let [name, _, variable] = self.facts();
        let missing = error.kind() == io::ErrorKind::NotFound;
        Failure::new(
            if missing { status::NOT_FOUND } else { status::CANNOT_RUN },
            format!(
                "cannot run the {name} compiler {}: {error}; install one, or name it in {variable}",
                compiler.display()
            ),
        )
    }
}
