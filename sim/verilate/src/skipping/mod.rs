//! Rewrites a design so that a cycle evaluates only what has changed.
//!
//! Verilator evaluates all of a design at every edge, though most of a busy card stands still. The
//! rewritten Verilog has the same expressions and shows the same pins after every edge. It differs
//! only in when each statement runs:
//!
//! - `tokens`, `modules` and `statements` read the text, which `flatten` makes one `netlist`;
//! - `checks` gives a `refusal` for a design whose meaning the later steps could change;
//! - `fields` cuts a beat's data from the few bits that travel with it;
//! - `aliases` removes the wires that only rename another;
//! - `handles` lets multiplexers choose a beat without copying it;
//! - `schedule` gathers the processes into clusters, and puts those in order;
//! - `locals` finds the wires that need not be kept from one cycle to the next;
//! - `flags` says which clusters a change wakes, and `write` gives the text.
//!
//! The clusters follow Beamer and Donofrio, "Efficiently Exploiting Low Activity Factors to
//! Accelerate RTL Simulation".

mod aliases;
mod checks;
mod fields;
mod flags;
mod flatten;
mod handles;
mod locals;
mod modules;
mod netlist;
mod refusal;
mod schedule;
mod statements;
mod tokens;
mod write;

pub use refusal::{Reason, Refusal};

use tokens::Cursor;

/// Takes what `hw/export` writes, with the top last, and refuses any other Verilog. The instances
/// of each of the `shared` modules run one copy of its code.
pub fn rewrite(verilog: &str, shared: &[&str]) -> Result<String, Refusal> {
    let tokens = tokens::split(verilog);
    let mut netlist = flatten::flatten(&modules::read(Cursor::new(verilog, &tokens))?, shared)?;
    fields::split(&mut netlist)?;
    aliases::remove(&mut netlist)?;
    handles::choose(&mut netlist);
    let schedule = schedule::Schedule::new(&netlist)?;
    locals::share(&mut netlist, &schedule);
    Ok(write::text(&netlist, &schedule))
}

/// Whether a word stands anywhere outside the comments.
pub(crate) fn has_word(verilog: &str, word: &str) -> bool {
    verilog.contains(word) && tokens::split(verilog).contains(&word)
}

/// Each of some modules, with the names of its inputs.
pub(crate) fn inputs(verilog: &str, of: &[String]) -> Result<Vec<(String, Vec<String>)>, Refusal> {
    let tokens = tokens::split(verilog);
    let modules = modules::read(Cursor::new(verilog, &tokens))?;
    let inputs = |name: &String| {
        let module = modules.iter().find(|it| it.name == name).ok_or(Reason::NotShared.at(name))?;
        let inputs = module.ports.iter().filter(|port| port.is_input);
        Ok((name.clone(), inputs.map(|port| port.name.to_owned()).collect()))
    };
    of.iter().map(inputs).collect()
}
