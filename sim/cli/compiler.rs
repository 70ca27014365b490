//! `matchwire cc`: the C compiler, with our `mpi.h` and library.

use crate::carried::Carried;
use crate::output;
use matchwire_engine::{Failure, status};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Not `CC`, which may well name this very command.
const COMPILER_VARIABLE: &str = "MATCHWIRE_CC";
const STOPS_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

pub fn cc(mut arguments: Vec<OsString>) -> Result<(), Failure> {
    if arguments.is_empty() {
        return Err(Failure::usage("name something to compile: matchwire cc -o app app.c"));
    }
    let only_show = arguments.extract_if(.., |argument| argument == "-show").count() > 0;
    let carried = Carried::unpack()?;
    let after = |prefix: &str| [prefix.as_ref(), carried.folder().as_os_str()].join("".as_ref());
    let links = arguments != ["-v"]
        && !arguments.iter().any(|given| STOPS_BEFORE_LINKING.iter().any(|stop| given == stop));

    let compiler = std::env::var_os(COMPILER_VARIABLE).unwrap_or_else(|| "cc".into());
    let mut words = vec![compiler, after("-I")];
    words.append(&mut arguments);
    if links {
        words.extend([after("-L"), after("-Wl,-rpath,"), "-lmpi".into()]);
    }
    if only_show {
        let quoted: Vec<_> = words.iter().map(|word| quote(&word.to_string_lossy())).collect();
        return output::print(&(quoted.join(" ") + "\n"));
    }
    let error = Command::new(&words[0]).args(&words[1..]).exec();
    let missing = error.kind() == std::io::ErrorKind::NotFound;
    Err(Failure::new(
        if missing { status::NOT_FOUND } else { status::CANNOT_RUN },
        format!(
            "cannot run the C compiler {}: {error}; install one, or name it in {COMPILER_VARIABLE}",
            words[0].display()
        ),
    ))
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
