//! Numbers in words.

/// A whole number in full, with commas, and any other to four figures.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        1e15.. => format!("{value:.3e}"),
        1e3.. if value > 0.0 => matchwire_report::figures::grouped(value.round() as u64),
        _ => significant(value, 4),
    }
}

/// To three figures, with k for thousands, M for millions and G for billions.
pub fn short(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (size, unit) = units.into_iter().find(|(size, _)| value >= *size).unwrap_or((1.0, ""));
    significant(value / size, 3) + unit
}

pub fn significant(value: f64, figures: usize) -> String {
    // Adding zero turns a negative one into zero.
    let value = format!("{value:.0$e}", figures - 1).parse().unwrap_or(value) + 0.0;
    if value == 0.0 || (1e-5..1e6).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// With its unit, whose first word may be a plural.
pub fn amount(value: f64, unit: &str) -> String {
    let (number, word) = (rounded(value), unit.split([' ', ',']).next().unwrap_or(unit));
    let singular = match word {
        "entries" => "entry",
        "searches" => "search",
        // The units of time are shorter.
        _ if word.chars().count() > 2 => word.strip_suffix('s').unwrap_or(word),
        _ => word,
    };
    match word {
        "%" => format!("{number}{unit}"),
        _ if number == "1" => format!("1 {singular}{}", &unit[word.len()..]),
        _ => format!("{number} {unit}"),
    }
}

pub fn count(number: usize, unit: &str) -> String {
    amount(number as f64, unit)
}

/// One number, if both ends read alike.
pub fn range(low: f64, high: f64) -> String {
    let (low, high) = (rounded(low), rounded(high));
    if low == high { low } else { format!("{low} to {high}") }
}

/// The unit in which a page gives every simulated time.
#[derive(Clone, Copy)]
pub struct TimeUnit {
    pub name: &'static str,
    pub per_second: f64,
}

impl TimeUnit {
    pub fn suiting(seconds: f64) -> Self {
        let units = [("s", 1.0), ("ms", 1e3), ("µs", 1e6)];
        let suits = |(_, per_second): &(_, f64)| seconds * per_second >= 1.0;
        let (name, per_second) = units.into_iter().find(suits).unwrap_or(("ns", 1e9));
        Self { name, per_second }
    }

    pub fn label(self) -> String {
        format!("{}, simulated", self.name)
    }
}
