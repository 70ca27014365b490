//! The pictures of several runs: each figure against one variable, with a line for each set of the others.

use crate::axis::Axis;
use crate::chart::{Chart, Point, Series};
use crate::figures::{FIGURES, Figure, ON_HOST, TIME, UNEXPECTED_SHARE, Unit};
use crate::html::paragraph;
use crate::legend::{MOST_SERIES, Style, legend};
use crate::runs::{Run, Runs, grouped, order};
use matchwire_settings::unit_of;
use std::collections::{BTreeMap, HashMap};

/// Each is a row of every chart.
const MOST_NAMES: usize = 64;
/// A figure that spans more gets a logarithmic axis.
const WIDEST_LINEAR: f64 = 50.0;
/// A longer legend would hide the charts if it stayed in view.
const MOST_PINNED: usize = 6;

/// What the charts of all programs share, so that one legend serves them.
pub struct Charts<'a> {
    runs: &'a Runs,
    against: &'a str,
    style: Style,
    /// The variables that tell the series apart, and all the series' names.
    keys: Vec<&'a str>,
    names: Vec<String>,
    /// Single runs of measured computing are drawn, and must not be taken for differences.
    is_noisy: bool,
}

impl<'a> Charts<'a> {
    /// The series are not told apart by the variables in `apart`, which have sections of their own.
    pub fn new(runs: &'a Runs, against: &'a str, apart: &[&str]) -> Self {
        let is_numeric = runs.finished().all(|run| run.value(against).is_number());
        // Names need the room that only the upright axis has.
        let style = if is_numeric { Style::MarkedLines } else { Style::Clusters };
        let but = [apart, &[against]].concat();
        let names = runs.series(&but).into_iter().map(|(name, _)| name).collect();
        let is_noisy = runs.finished().any(|run| run.is_noisy());
        Self { runs, against, style, keys: runs.varying_but(&but), names, is_noisy }
    }

    /// How to read them, and the legend.
    pub fn preface(&self) -> String {
        let mut note = "A mark is the mean of its repeated runs, and its whisker runs from the \
                        least of them to the greatest. A search's length is that of one list; a \
                        longest is over all ranks or cards. Point at a chart for its values, or \
                        reach it with Tab and use the arrow keys."
            .to_string();
        let count = self.names.len();
        if count > MOST_SERIES {
            note += &format!(
                " Only {MOST_SERIES} of {count} series are drawn; give fewer files for the rest."
            );
        }
        let legend = legend(self.style, self.names.iter().take(MOST_SERIES));
        let class = if count <= MOST_PINNED { " class=\"pinned\"" } else { "" };
        format!("{}<div{class}>{legend}</div>\n", paragraph(&note))
    }

    /// Of these runs. Each one's id is its figure's name and `suffix`.
    pub fn figures(&self, members: &[&Run], suffix: &str) -> Vec<String> {
        let against = self.against;
        let mut places = members.to_vec();
        places.sort_by(|a, b| order(a.value(against), b.value(against)));
        places.dedup_by(|a, b| a.value(against) == b.value(against));
        let is_cut = self.style == Style::Clusters && places.len() > MOST_NAMES;
        places.truncate(if is_cut { MOST_NAMES } else { places.len() });
        let groups = HashMap::from_iter(grouped(members.iter().copied(), &self.keys));
        let has_hosts = members.iter().any(|run| run.settings.nic.matching.is_on_host());

        let figure = |figure: &Figure| {
            let chart = self.chart(&groups, &places, figure, figure.plotted_in?);
            let mut points = chart.series.iter().flat_map(|series| &series.points);
            let notes = [
                (is_cut, "Only the first are drawn; the table has the rest."),
                (!chart.x.is_to_scale(), "The values along the foot are in equal steps."),
                (
                    figure.name == TIME.name
                        && self.is_noisy
                        && points.any(|point| point.runs == 1),
                    "Computing was measured in one run for a mark, so gaps between marks may be \
                     noise alone.",
                ),
                (figure.name == UNEXPECTED_SHARE.name && has_hosts, ON_HOST),
            ];
            let notes = Vec::from_iter(notes.iter().filter(|note| note.0).map(|note| note.1));
            let id = format!("{}{suffix}", figure.name);
            Some(chart.figure_without_legend(&id, figure.title, &notes.join(" ")))
        };
        FIGURES.iter().filter_map(figure).collect()
    }

    /// `places` has one run for each value of `against`, in order.
    fn chart(
        &self,
        groups: &HashMap<String, Vec<&Run>>,
        places: &[&Run],
        figure: &Figure,
        unit: Unit,
    ) -> Chart {
        let (against, style) = (self.against, self.style);
        let (label, scale) = unit.on_page(self.runs.time_unit());
        let x = |index: usize| match style {
            Style::MarkedLines => places[index].value(against).as_f64().unwrap_or(0.0),
            _ => index as f64,
        };
        let series = |name: &String| {
            let mut repeats = BTreeMap::<usize, Vec<f64>>::new();
            for run in groups.get(name).into_iter().flatten() {
                let place =
                    places.binary_search_by(|at| order(at.value(against), run.value(against)));
                if let (Ok(place), Some(value)) = (place, run.figure(figure)) {
                    repeats.entry(place).or_default().push(scale * value);
                }
            }
            let points = repeats.iter().map(|(&place, values)| Point::of_runs(x(place), values));
            Series { name: name.clone(), points: points.collect() }
        };
        let series = Vec::from_iter(self.names.iter().take(MOST_SERIES).map(series));

        let points = series.iter().flat_map(|series| &series.points);
        let values = Vec::from_iter(points.flat_map(|point| [point.least, point.most]));
        let most = values.iter().copied().fold(0.0, f64::max);
        let least = values.iter().copied().fold(most, f64::min);
        let y = match style == Style::MarkedLines && least > 0.0 && most > WIDEST_LINEAR * least {
            true => Axis::logarithmic(&label, values),
            false => Axis::linear(&label, values),
        };
        let x = if style == Style::MarkedLines {
            let title =
                unit_of(against).map_or(against.into(), |unit| format!("{against}, {unit}"));
            Axis::swept(&title, &Vec::from_iter((0..places.len()).map(x)))
        } else {
            Axis::named("", places.iter().map(|run| run.words(against)).collect(), MOST_NAMES)
        };
        Chart { style, x, y, series }
    }
}

/// Each choice's change in time from the first, in each of its replays. All have a name.
pub fn replay_by_replay(choices: &[(String, Vec<f64>)]) -> String {
    let Some(((first, base), others @ [_, ..])) = choices.split_first() else {
        return String::new();
    };
    let series = |(name, seconds): &(String, Vec<f64>)| {
        let changes = seconds.iter().zip(base).map(|(own, base)| 100.0 * (own / base - 1.0));
        Series::counted(name, changes)
    };
    let series = Vec::from_iter(others.iter().take(MOST_SERIES).map(series));
    let changes = series.iter().flat_map(|series| &series.points).map(|point| point.y);
    let y = Axis::linear("% of simulated time", changes);
    let x = Axis::named("replay", (1..=base.len()).map(|number| number.to_string()).collect(), 10);
    let subject = if let [only] = &series[..] { &only.name } else { "Each choice" };
    let note = format!("{subject} against {first}, with the same recording and seed.");
    let chart = Chart { style: Style::MarkedLines, x, y, series };
    chart.figure("replays", "Change in time, replay by replay", &note)
}
