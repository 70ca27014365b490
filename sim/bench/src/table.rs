//! Rows of JSON objects as aligned text, headed by their field names.

use matchwire_report::figures::grouped;
use matchwire_settings::text_of;
use serde_json::Value;
use std::collections::HashSet;

pub fn lay_out(rows: &[Value]) -> String {
    let mut lines = vec![String::new(); rows.len() + 1];
    let mut seen = HashSet::new();
    let names = rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys());
    for name in names.filter(|&name| seen.insert(name)) {
        let cells = rows.iter().map(|row| cell(name, &row[name]));
        let column: Vec<String> = std::iter::once(name.clone()).chain(cells).collect();
        let width = column.iter().map(String::len).max().unwrap_or(0) + 2;
        for (line, cell) in lines.iter_mut().zip(column) {
            *line += &format!("{cell:>width$}");
        }
    }
    lines.join("\n") + "\n"
}

fn cell(name: &str, value: &Value) -> String {
    let decimals = if name.starts_with("ratio") || name.ends_with("load") { 3 } else { 1 };
    match (value.as_u64(), value.as_f64()) {
        (Some(count), _) => grouped(count),
        (None, Some(figure)) => format!("{figure:.decimals$}"),
        (None, None) => {
            if value.is_null() {
                "-".into()
            } else {
                text_of(value)
            }
        }
    }
}
