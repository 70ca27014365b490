//! `matchwire cc`, `c++`, `fc` and `handler-cc`: the system's compilers, with our headers and library.

mod fortran;
mod handler;
mod language;

pub use handler::wrap_for_handler;
pub use language::Language;

use matchwire_embedded::EmbeddedFiles;
use matchwire_mailbox::COMMAND_LINK;
use matchwire_system::{Failure, output};
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const STOPS_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

pub fn wrap(language: Language, mut arguments: Vec<OsString>) -> Result<(), Failure> {
    if arguments.is_empty() {
        return Err(Failure::usage("name something to compile: matchwire cc -o app app.c"));
    }
    let only_show = take_show(&mut arguments);
    let embedded = EmbeddedFiles::unpack()?;
    // A program that is started alone finds us by it.
    link_to_command(embedded.folder(), &[COMMAND_LINK])?;
    let after =
        |prefix: &str, folder: &Path| [prefix.as_ref(), folder.as_os_str()].join("".as_ref());
    let links = arguments != ["-v"] && !stops_before_linking(&arguments);

    let mut words = vec![language.compiler()];
    let mut libraries = Vec::new();
    if language == Language::Fortran {
        let bindings = fortran::bindings(&words[0], &embedded)?;
        words.extend([fortran::FLAG.into(), after("-I", &bindings)]);
        libraries.extend([after("-L", &bindings), format!("-l{}", fortran::LIBRARY).into()]);
    }
    let folder = embedded.folder();
    libraries.extend([after("-L", folder), after("-Wl,-rpath,", folder), "-lmpi".into()]);
    words.push(after("-I", folder));
    words.append(&mut arguments);
    if links {
        words.append(&mut libraries);
    }
    run(language, &words, only_show)
}

/// Takes out `-show`, which is ours, and says whether it was there.
fn take_show(arguments: &mut Vec<OsString>) -> bool {
    arguments.extract_if(.., |argument| argument == "-show").count() > 0
}

fn stops_before_linking(arguments: &[OsString]) -> bool {
    arguments.iter().any(|given| STOPS_BEFORE_LINKING.iter().any(|stop| given == stop))
}

fn run(language: Language, words: &[OsString], only_show: bool) -> Result<(), Failure> {
    if only_show {
        let quoted: Vec<_> = words.iter().map(|word| quote(&word.to_string_lossy())).collect();
        return output::print(&(quoted.join(" ") + "\n"));
    }
    Err(language.cannot_run(&words[0], &Command::new(&words[0]).args(&words[1..]).exec()))
}

/// `matchwire home`: links to this command under the names that build systems look for.
pub fn home(names: &[&str]) -> Result<(), Failure> {
    let embedded = EmbeddedFiles::unpack()?;
    let bin = embedded.folder().join("bin");
    link_to_command(&bin, names)?;
    output::print(&format!("{}\n", embedded.folder().display()))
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
