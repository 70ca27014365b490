//! `matchwire handler-cc`: a cross-compiler, with the header and the layout of a handler.

use crate::{Language, run, stops_before_linking, take_show};
use matchwire_embedded::EmbeddedFiles;
use matchwire_system::Failure;
use std::ffi::{OsStr, OsString};

/// A user's own come after these, and so overrule them. Handlers cast packets as they please.
const FLAGS: [&str; 12] = [
    "-march=rv32im",
    "-mabi=ilp32",
    "-O2",
    "-g",
    "-Wall",
    "-Werror=stack-usage=1984",
    "-ffreestanding",
    "-fno-strict-aliasing",
    "-ffunction-sections",
    "-fdata-sections",
    "-nostdlib",
    "-I",
];

fn hides_variables(flag: &OsStr) -> bool {
    let name = flag.to_str().and_then(|flag| flag.split('=').next());
    matches!(name, Some("-flto" | "-fwhole-program"))
}

pub fn wrap_for_handler(mut arguments: Vec<OsString>) -> Result<(), Failure> {
    if arguments.is_empty() {
        let cure = "name something to compile: matchwire handler-cc -o count.elf count.c";
        return Err(Failure::usage(cure));
    }
    if let Some(flag) = arguments.iter().find(|flag| hides_variables(flag)) {
        return Err(Failure::usage(format!(
            "{} would fold away the variables that a handler's owner sets and gets; leave it out",
            flag.display()
        )));
    }
    let only_show = take_show(&mut arguments);
    let links = !stops_before_linking(&arguments);
    let embedded = EmbeddedFiles::unpack()?;
    let mut words = vec![Language::Handler.compiler()];
    words.extend(FLAGS.map(OsString::from));
    words.push(embedded.folder().into());
    words.append(&mut arguments);
    if links {
        let layout = embedded.folder().join("matchwire_handler.ld");
        words.extend(["-T".into(), layout.into(), "-Wl,--gc-sections".into(), "-lgcc".into()]);
    }
    run(Language::Handler, &words, only_show)
}
