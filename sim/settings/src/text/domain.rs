//! The values that a setting takes, and how they are written.

use crate::cores::{MOST_THREADS, threads_or_cores};
use matchwire_fabric::{PcieRate, Time};
use matchwire_spec::{Link, Preset};
use serde_json::Value;
use std::borrow::Borrow;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

/// A setting, with a hold on its value.
pub struct Field<'a> {
    pub key: &'static str,
    pub meaning: &'static str,
    pub unit: Option<&'static str>,
    pub slot: Box<dyn Slot + 'a>,
}

/// A value and its domain, whatever their type.
pub trait Slot {
    fn get(&self) -> Value;
    /// As `Domain::read`.
    fn set(&mut self, text: &str) -> Result<(), String>;
    fn takes(&self) -> String;
}

pub trait Domain<T> {
    /// Takes lower case.
    fn parse(&self, text: &str) -> Option<T>;
    fn to_json(&self, value: T) -> Value;
    /// Finishes the sentence "It takes".
    fn describe(&self) -> String;

    /// Takes the text as the user wrote it. The error says why it is no value of the domain.
    fn read(&self, text: &str) -> Result<T, String> {
        self.parse(&text.to_lowercase()).ok_or_else(|| format!("it takes {}", self.describe()))
    }
}

impl<T: Copy, D: Domain<T>> Slot for (&mut T, D) {
    fn get(&self) -> Value {
        self.1.to_json(*self.0)
    }

    fn set(&mut self, text: &str) -> Result<(), String> {
        self.1.read(text).map(|value| *self.0 = value)
    }

    fn takes(&self) -> String {
        self.1.describe()
    }
}

pub struct Whole(pub RangeInclusive<i64>);

impl<T: TryFrom<i64> + Into<Value>> Domain<T> for Whole {
    fn parse(&self, text: &str) -> Option<T> {
        let digits = text.replace('_', "");
        let number = digits.strip_suffix(".0").unwrap_or(&digits).parse().ok();
        number.filter(|number| self.0.contains(number))?.try_into().ok()
    }

    fn to_json(&self, value: T) -> Value {
        value.into()
    }

    fn describe(&self) -> String {
        format!("a whole number from {} to {}", self.0.start(), self.0.end())
    }
}

/// A count of ranks, for each of which this preset's card must have a context.
pub struct RanksPerCard(pub Preset);

impl Domain<u16> for RanksPerCard {
    fn parse(&self, text: &str) -> Option<u16> {
        Whole(1..=self.0.contexts() as i64).parse(text)
    }

    fn to_json(&self, value: u16) -> Value {
        value.into()
    }

    fn describe(&self) -> String {
        let (most, name) = (self.0.contexts(), self.0.name());
        format!(
            "a whole number from 1 to {most}, which is ranks_per_card of the {name} preset \
             (--preset chooses another)"
        )
    }
}

pub struct Real(pub RangeInclusive<f64>);

impl Domain<f64> for Real {
    fn parse(&self, text: &str) -> Option<f64> {
        text.replace('_', "").parse().ok().filter(|number| self.0.contains(number))
    }

    fn to_json(&self, value: f64) -> Value {
        if value.fract() == 0.0 { (value as i64).into() } else { value.into() }
    }

    fn describe(&self) -> String {
        format!("a number from {} to {}", self.0.start(), self.0.end())
    }
}

/// A time that is written in nanoseconds, and kept to the picosecond.
pub struct Nanoseconds(Real);

/// Up to a millisecond.
pub const COST: Nanoseconds = Nanoseconds(Real(0.0..=1e6));

impl Domain<Time> for Nanoseconds {
    fn parse(&self, text: &str) -> Option<Time> {
        self.0.parse(text).map(|nanoseconds| Time((nanoseconds * 1e3).round() as u64))
    }

    fn to_json(&self, value: Time) -> Value {
        self.0.to_json(value.nanoseconds())
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

/// A link's rate as a preset's file has it.
pub struct LinkRate;

const GBIT_S: Real = Real(1.0..=1600.0);
const PARALLEL: &str = "parallel";

impl Domain<Link> for LinkRate {
    fn parse(&self, text: &str) -> Option<Link> {
        let serial = |gbit_s: f64| Link::Serial { mbit_s: (gbit_s * 1e3).round() as usize };
        GBIT_S.parse(text).map(serial).or((text == PARALLEL).then_some(Link::Parallel))
    }

    fn to_json(&self, value: Link) -> Value {
        match value {
            Link::Parallel => PARALLEL.into(),
            Link::Serial { mbit_s } => GBIT_S.to_json(mbit_s as f64 / 1e3),
        }
    }

    fn describe(&self) -> String {
        format!("{}, or {PARALLEL}", GBIT_S.describe())
    }
}

/// The width of a PCIe link, which may be written as in `x8`.
pub struct Lanes;

impl Domain<u8> for Lanes {
    fn parse(&self, text: &str) -> Option<u8> {
        one_of::<u8>(PcieRate::LANES).parse(text.strip_prefix('x').unwrap_or(text))
    }

    fn to_json(&self, value: u8) -> Value {
        value.into()
    }

    fn describe(&self) -> String {
        one_of::<u8>(PcieRate::LANES).describe()
    }
}

pub struct OneOf<T> {
    choices: Vec<T>,
    /// Why some are left out.
    reason: Option<&'static str>,
}

impl<T> OneOf<T> {
    pub fn because(self, reason: Option<&'static str>) -> Self {
        Self { reason, ..self }
    }
}

pub fn one_of<T: Copy>(choices: impl IntoIterator<Item: Borrow<T>>) -> OneOf<T> {
    OneOf { choices: choices.into_iter().map(|choice| *choice.borrow()).collect(), reason: None }
}

impl<T: Copy + Display> Domain<T> for OneOf<T> {
    fn parse(&self, text: &str) -> Option<T> {
        self.choices.iter().copied().find(|choice| choice.to_string() == text)
    }

    fn to_json(&self, value: T) -> Value {
        value.to_string().into()
    }

    fn describe(&self) -> String {
        let names = Vec::from_iter(self.choices.iter().map(T::to_string)).join(", ");
        let reason = self.reason.map(|reason| format!(", since {reason}")).unwrap_or_default();
        format!("one of {names}{reason}")
    }
}

pub struct Flag;

impl Domain<bool> for Flag {
    fn parse(&self, text: &str) -> Option<bool> {
        text.parse().ok()
    }

    fn to_json(&self, value: bool) -> Value {
        value.into()
    }

    fn describe(&self) -> String {
        "true or false".into()
    }
}

/// A flag that a preset may fix.
pub struct Switchable(pub OneOf<bool>);

impl Domain<bool> for Switchable {
    fn parse(&self, text: &str) -> Option<bool> {
        self.0.parse(text)
    }

    fn to_json(&self, value: bool) -> Value {
        value.into()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

/// A count of threads. One that is left open is written as the number of cores.
pub struct Threads;

const THREAD_COUNTS: Whole = Whole(1..=MOST_THREADS as i64);

impl Domain<Option<NonZeroUsize>> for Threads {
    fn parse(&self, text: &str) -> Option<Option<NonZeroUsize>> {
        THREAD_COUNTS.parse(text).map(NonZeroUsize::new)
    }

    fn to_json(&self, value: Option<NonZeroUsize>) -> Value {
        threads_or_cores(value).into()
    }

    fn describe(&self) -> String {
        Domain::<usize>::describe(&THREAD_COUNTS)
    }
}
