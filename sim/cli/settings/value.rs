//! What a setting can hold.

use serde_json::Value;
use std::fmt;

/// The values that a setting takes. Bounds are inclusive.
#[derive(Clone, Copy)]
pub enum Range {
    Integer(i64, i64),
    Real(f64, f64),
    Choice(&'static [&'static str]),
    Flag,
}

impl Range {
    /// `None` if the text, in lower case, is no value in this range.
    pub fn parse(self, text: &str) -> Option<Value> {
        let digits = text.replace('_', "");
        match self {
            Self::Integer(least, most) => {
                let whole = digits.strip_suffix(".0").unwrap_or(&digits);
                whole.parse().ok().filter(|number| (least..=most).contains(number)).map(Value::from)
            }
            Self::Real(least, most) => {
                let number =
                    digits.parse().ok().filter(|number| (least..=most).contains(number))?;
                Some(if f64::fract(number) == 0.0 { (number as i64).into() } else { number.into() })
            }
            Self::Choice(names) => names.contains(&text).then(|| text.into()),
            Self::Flag => text.parse::<bool>().ok().map(Value::from),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(least, most) => write!(out, "a whole number from {least} to {most}"),
            Self::Real(least, most) => write!(out, "a number from {least} to {most}"),
            Self::Choice(names) => write!(out, "one of {}", names.join(", ")),
            Self::Flag => write!(out, "true or false"),
        }
    }
}
