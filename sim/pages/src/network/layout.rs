//! Where each card and switch is drawn, worked out from the names of the links' ends alone.
//!
//! A fat tree has a row for each level. Anything else is a ring of switches with their cards
//! outside it, and with those of one group together.

use crate::frame::WIDTH;
use crate::lettering::{LINE_HEIGHT, width};
use matchwire_report::Link;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::f64::consts::TAU;

pub type Point = (f64, f64);

/// The stems of a fat tree's switches, from the cards up, and the names of their rows.
const LEVELS: [(&str, &str); 4] =
    [("switch", "switch"), ("leaf", "leaves"), ("spine", "spines"), ("core", "cores")];
/// In pixels: the side of a switch that has room for its number, and that of a card.
const SWITCH: f64 = 46.0;
const CARD: f64 = 12.0;
/// With more switches in a row, or in a ring, the picture is a large one.
const SMALL_ROW: usize = 16;
const SMALL_RING: usize = 48;

pub struct Device<'a> {
    pub name: &'a str,
    pub at: Point,
    pub side: f64,
    /// Cards are not, unless one hangs on no switch.
    pub is_switch: bool,
    /// Switches of one group of a ring are joined by arcs.
    group: Option<usize>,
}

#[derive(Default)]
pub struct Layout<'a> {
    pub size: (u32, u32),
    /// For `style.css`, which gives a large picture more of the page.
    pub class: &'static str,
    pub devices: Vec<Device<'a>>,
    /// By the middle of each.
    pub labels: Vec<(Point, String)>,
    places: HashMap<&'a str, usize>,
}

/// Each switch in order, with its cards by their places among `slots`.
struct Cabling<'a> {
    switches: Vec<(&'a str, Vec<(usize, &'a str)>)>,
    slots: usize,
}

/// `leaf1.3` is port 3 of `leaf1`.
fn device_and_port(end: &str) -> (&str, u32) {
    let with_port = end.rsplit_once('.').and_then(|(name, port)| Some((name, port.parse().ok()?)));
    with_port.unwrap_or((end, 0))
}

fn stem_and_number(name: &str) -> (&str, &str) {
    name.split_at(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len())
}

/// `group3-switch1` is of `group3`. A name without a dash is of the group of its stem.
fn group_of(name: &str) -> &str {
    name.rsplit_once('-').map_or(stem_and_number(name).0, |(group, _)| group)
}

impl<'a> Cabling<'a> {
    fn new(links: &'a [Link]) -> Self {
        let pairs = || {
            let ends =
                links.iter().map(|link| [&link.from, &link.to].map(|end| device_and_port(end)));
            ends.flat_map(|[from, to]| [(from, to), (to, from)])
        };
        let is_card = |name: &str| name.starts_with("card");
        let hung = pairs().filter(|((near, _), (far, _))| is_card(near) && !is_card(far));
        let homes = BTreeMap::from_iter(hung.map(|((card, _), home)| (card, home)));
        // A port that has a card on any switch has a place on all, so empty places show.
        let ports = Vec::from_iter(BTreeSet::from_iter(homes.values().map(|&(_, port)| port)));
        let names = pairs().map(|((name, _), _)| name).filter(|name| !homes.contains_key(name));
        let mut cards = BTreeMap::from_iter(names.map(|name| (name, Vec::new())));
        for (&card, (switch, port)) in &homes {
            cards
                .entry(switch)
                .or_default()
                .push((ports.partition_point(|other| other < port), card));
        }
        let mut switches = Vec::from_iter(cards);
        let natural = |name| {
            let (stem, number) = stem_and_number(name);
            (stem, number.len(), number)
        };
        switches.sort_by_key(|&(name, _)| (natural(group_of(name)), natural(name)));
        Self { switches, slots: ports.len().max(1) }
    }

    /// How far across its switch's share of the picture a card is, from -0.5 to 0.5.
    fn offset(&self, slot: usize) -> f64 {
        0.9 * ((slot as f64 + 0.5) / self.slots as f64 - 0.5)
    }
}

impl<'a> Layout<'a> {
    pub fn new(links: &'a [Link]) -> Self {
        let (cabling, mut layout) = (Cabling::new(links), Self::default());
        let level = |name| LEVELS.iter().position(|(stem, _)| *stem == stem_and_number(name).0);
        let levels =
            Option::<Vec<_>>::from_iter(cabling.switches.iter().map(|(name, _)| level(name)));
        match levels.filter(|levels| levels.len() == 1 || !levels.contains(&0)) {
            Some(levels) => layout.add_rows(&cabling, &levels),
            None => layout.add_ring(&cabling),
        }
        layout
    }

    /// The place in `devices` of the one that has this end.
    pub fn place_of(&self, end: &str) -> usize {
        self.places[device_and_port(end).0]
    }

    /// The control point of the quadratic curve between two devices.
    pub fn bend(&self, from: usize, to: usize) -> Point {
        let (from, to) = (&self.devices[from], &self.devices[to]);
        let middle = between(from.at, to.at, 0.5);
        if from.group.is_none() || from.group != to.group {
            return middle;
        }
        let centre = (f64::from(self.size.0) / 2.0, f64::from(self.size.1) / 2.0);
        let distance = |a: Point, b: Point| (a.0 - b.0).hypot(a.1 - b.1);
        let share = 0.9 * distance(from.at, to.at) / distance(middle, centre).max(1.0);
        between(middle, centre, share.min(0.5))
    }

    /// With its number, if the `room` that it has along its row holds that.
    fn add(&mut self, device: Device<'a>, room: f64, label_at: Point) {
        let number = stem_and_number(device.name).1;
        if room >= f64::from(width("00").max(width(number))) + 6.0
            && (1..=4).contains(&number.len())
        {
            self.labels.push((label_at, number.into()));
        }
        self.places.insert(device.name, self.devices.len());
        self.devices.push(device);
    }

    fn add_rows(&mut self, cabling: &Cabling<'a>, levels: &[usize]) {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        levels
            .iter()
            .zip(&cabling.switches)
            .for_each(|(&level, one)| rows.entry(level).or_default().push(one));
        let is_large = rows.values().any(|row| row.len() > SMALL_ROW);
        let (across, rise) = if is_large { (2800, 330.0) } else { (WIDTH, 220.0) };
        let (line, left) = (f64::from(LINE_HEIGHT), f64::from(width("switch") + 30));
        let (lowest, drop) = (line + rise * (rows.len() - 1) as f64, 140.0);
        self.size = (across, (lowest + drop + 1.5 * line) as u32);
        self.class = if is_large { "wide" } else { "small" };
        self.labels.push(((left / 2.0, lowest + drop), "cards".into()));
        for (height, (&level, row)) in rows.iter().enumerate() {
            let (y, room) =
                (lowest - rise * height as f64, (f64::from(across) - left) / row.len() as f64);
            self.labels.push(((left / 2.0, y), LEVELS[level].1.into()));
            for (index, (name, cards)) in row.iter().enumerate() {
                let at = (left + room * (index as f64 + 0.5), y);
                let side = SWITCH.min(0.9 * room);
                self.add(Device { name, at, side, is_switch: true, group: None }, room, at);
                for &(slot, name) in cards {
                    let at = (at.0 + room * cabling.offset(slot), y + drop);
                    let room = 0.9 * room / cabling.slots as f64;
                    let card = Device {
                        name,
                        at,
                        side: CARD.min(0.7 * room),
                        is_switch: false,
                        group: None,
                    };
                    self.add(card, room, (at.0, at.1 + 0.8 * line));
                }
            }
        }
    }

    fn add_ring(&mut self, cabling: &Cabling<'a>) {
        let groups =
            Vec::from_iter(cabling.switches.chunk_by(|a, b| group_of(a.0) == group_of(b.0)));
        let is_large = cabling.switches.len() > SMALL_RING;
        let across = if is_large { 1800 } else { WIDTH };
        (self.size, self.class) = ((across, across), if is_large { "large" } else { "small" });
        // From the edge inwards: the groups' numbers, the cards and the switches.
        let centre = f64::from(across) / 2.0;
        let [outer, middle, inner] = [32.0, 78.0, 160.0].map(|inset| centre - inset);
        // An empty place parts each group from the next.
        let turn = TAU / (cabling.switches.len() + groups.len()) as f64;
        let at = |radius: f64, place: f64| {
            (centre + radius * (turn * place).sin(), centre - radius * (turn * place).cos())
        };
        let (mut first, room) = (1.0, inner * turn);
        for (group, members) in groups.iter().enumerate() {
            let (length, number) =
                (members.len() as f64, stem_and_number(group_of(members[0].0)).1);
            if (1..=3).contains(&number.len()) && outer * turn * (length + 1.0) > 2.0 * SWITCH {
                self.labels.push((at(outer, first + (length - 1.0) / 2.0), number.into()));
            }
            for (index, (name, cards)) in members.iter().enumerate() {
                let place = first + index as f64;
                // Neighbours on a slant are nearer in each direction.
                let (own, room) = (at(inner, place), 0.75 * room);
                let side = SWITCH.min(0.9 * room);
                self.add(
                    Device { name, at: own, side, is_switch: true, group: Some(group) },
                    room,
                    own,
                );
                for &(slot, name) in cards {
                    let at = at(middle, place + cabling.offset(slot));
                    let side = CARD.min(0.8 * room / cabling.slots as f64);
                    self.add(Device { name, at, side, is_switch: false, group: None }, 0.0, at);
                }
            }
            first += length + 1.0;
        }
    }
}

pub fn between(from: Point, to: Point, share: f64) -> Point {
    (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
}
