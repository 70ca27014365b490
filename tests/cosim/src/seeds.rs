use rand::SeedableRng;
use std::{env, thread};

pub type Random = rand::rngs::SmallRng;

/// Runs `test` with the seeds 1 to `count`. `MATCHWIRE_SEEDS` sets another count, and
/// `MATCHWIRE_SEED` picks one seed. A failure prints the command that replays it.
pub fn for_seeds(count: u64, mut test: impl FnMut(&mut Random)) {
    let seeds = match number("MATCHWIRE_SEED") {
        Some(seed) => seed..=seed,
        None => 1..=number("MATCHWIRE_SEEDS").unwrap_or(count).max(1),
    };
    for seed in seeds {
        let _replay = Replay(seed);
        test(&mut Random::seed_from_u64(seed));
    }
}

fn number(variable: &str) -> Option<u64> {
    let text = env::var(variable).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} must be a number, not {text:?}")))
}

struct Replay(u64);

impl Drop for Replay {
    fn drop(&mut self) {
        if thread::panicking() {
            // Cargo calls a test's program FILE-HASH, and its thread after the test.
            let program = env::current_exe().unwrap_or_default();
            let program = program.file_name().unwrap_or_default().to_string_lossy();
            let file = program.split('-').next().unwrap_or_default();
            let preset =
                env::var("MATCHWIRE_PRESET").map(|file| format!("MATCHWIRE_PRESET='{file}' "));
            let preset = preset.unwrap_or_default();
            eprintln!(
                "replay: {preset}MATCHWIRE_SEED={} cargo test --release -p matchwire-cosim --test {file} -- --exact {}",
                self.0,
                thread::current().name().unwrap_or_default(),
            );
        }
    }
}
