//! `matchwire cc`, `c++` and `fc`: the system's compilers, with our headers and library.

use crate::arguments::OTHER_NAMES;
use crate::carried::Carried;
use crate::{fortran, output};
use matchwire_engine::COMMAND_LINK;
use matchwire_shell::{Failure, status};
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

const STOPS_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    /// Its name, the usual compiler, and the variable that names another. That is not `CC` and so
    /// on, which may well name this very command.
    fn facts(self) -> [&'static str; 3] {
        match self {
            Self::C => ["C", "cc", "MATCHWIRE_CC"],
            Self::Cxx => ["C++", "c++", "MATCHWIRE_CXX"],
            Self::Fortran => ["Fortran", "gfortran", "MATCHWIRE_FC"],
        }
    }

    pub fn cannot_run(self, compiler: &OsStr, error: &io::Error) -> Failure {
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

pub fn wrap(language: Language, mut arguments: Vec<OsString>) -> Result<(), Failure> {
    if arguments.is_empty() {
        return Err(Failure::usage("name something to compile: matchwire cc -o app app.c"));
    }
    let only_show = arguments.extract_if(.., |argument| argument == "-show").count() > 0;
    let carried = Carried::unpack()?;
    // A program that is started alone finds us by it.
    link_to_command(carried.folder(), &[COMMAND_LINK])?;
    let after =
        |prefix: &str, folder: &Path| [prefix.as_ref(), folder.as_os_str()].join("".as_ref());
    let links = arguments != ["-v"]
        && !arguments.iter().any(|given| STOPS_BEFORE_LINKING.iter().any(|stop| given == stop));

    let [_, usual, variable] = language.facts();
    let mut words = vec![std::env::var_os(variable).unwrap_or_else(|| usual.into())];
    let mut libraries = Vec::new();
    if language == Language::Fortran {
        let bindings = fortran::bindings(&words[0], &carried)?;
        words.extend([fortran::FLAG.into(), after("-I", &bindings)]);
        libraries.extend([after("-L", &bindings), format!("-l{}", fortran::LIBRARY).into()]);
    }
    let folder = carried.folder();
    libraries.extend([after("-L", folder), after("-Wl,-rpath,", folder), "-lmpi".into()]);
    words.push(after("-I", folder));
    words.append(&mut arguments);
    if links {
        words.append(&mut libraries);
    }
    if only_show {
        let quoted: Vec<_> = words.iter().map(|word| quote(&word.to_string_lossy())).collect();
        return output::print(&(quoted.join(" ") + "\n"));
    }
    Err(language.cannot_run(&words[0], &Command::new(&words[0]).args(&words[1..]).exec()))
}

/// `matchwire home`: links to this command under the names that build systems look for.
pub fn home() -> Result<(), Failure> {
    let carried = Carried::unpack()?;
    let bin = carried.folder().join("bin");
    link_to_command(&bin, &OTHER_NAMES.map(|(name, _)| name))?;
    output::print(&format!("{}\n", carried.folder().display()))
}

fn link_to_command(folder: &Path, names: &[&str]) -> Result<(), Failure> {
    let link = || {
        fs::create_dir_all(folder)?;
        let (command, drafts) = (std::env::current_exe()?, tempfile::tempdir_in(folder)?);
        names.iter().try_for_each(|name| {
            std::os::unix::fs::symlink(&command, drafts.path().join(name))?;
            fs::rename(drafts.path().join(name), folder.join(name))
        })
    };
    link().map_err(|error| Failure::internal(format!("cannot fill {}: {error}", folder.display())))
}

/// A word as a shell must be given it.
fn quote(word: &str) -> String {
    let plain = |letter: char| letter.is_alphanumeric() || "-_=+/.,:@%".contains(letter);
    if !word.is_empty() && word.chars().all(plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
