//! The points of a sweep that did not end well.

use crate::html::{self, escaped};
use crate::runs::{Run, Runs};

/// A page stays small, and the CSV has them all.
const MOST_POINTS: usize = 500;

pub fn section(runs: &Runs) -> String {
    let keys = runs.naming();
    let item = |run: &Run| {
        let failed = run.failure.as_ref()?;
        let log = match failed.log_end.as_str() {
            "" => String::new(),
            end => format!("<p>Its log ends:</p><pre>{}</pre>", escaped(end)),
        };
        let (point, reason) = (escaped(&run.label(&keys)), escaped(&failed.reason));
        Some(format!("<dt>{point}</dt><dd>Status {}: {reason}{log}</dd>\n", failed.status))
    };
    match String::from_iter(runs.all.iter().filter_map(item).take(MOST_POINTS)) {
        items if items.is_empty() => items,
        items => {
            html::section("Points that failed", &format!("<dl id=\"failures\">\n{items}</dl>\n"))
        }
    }
}
