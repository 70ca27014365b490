//! What a wire carries, how long that takes, and what may happen to it.

use crate::{Shape, Time};
use matchwire_spec::describe::{Words, from_bytes, to_bytes};
use matchwire_spec::{
    EXTENSION_MARK_BITS, EXTENSION_TRAILER_BITS, End, Extension, Link, MARK_BITS, Preset, Sideband,
    TRAILER_BITS,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// What is on a link's pins in one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// A narrower beat is followed by zeros.
    pub data: [u8; 64],
    pub last: bool,
    /// The number of the far buffer. Only its low two bits are on `tid`.
    pub channel: u8,
    pub sideband: Sideband,
    /// Those of its `Extension`.
    pub more_credits: u32,
}

impl Transfer {
    pub fn extension(&self) -> Extension {
        Extension { buffer: self.channel >> 2, credits: self.more_credits }
    }

    /// How long it holds the wire.
    #[inline]
    pub fn duration(&self, framing: Framing) -> Time {
        framing.time(1, (!self.sideband.empty).into(), self.sideband.closing.into())
    }

    pub fn encode(&self) -> Vec<u8> {
        let (marks, credits) = ([self.last.into(), self.channel], self.more_credits.to_le_bytes());
        [&self.data[..], &marks, &credits, &to_bytes(self.sideband.encode())].concat()
    }

    /// Of what `encode` gave.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (&data, rest) = bytes.split_first_chunk()?;
        let (&[last, channel], rest) = rest.split_first_chunk()?;
        let (&credits, sideband) = rest.split_first_chunk()?;
        let sideband = Sideband::decode(from_bytes(sideband.try_into().ok()?))?;
        Some(Self {
            data,
            last: last != 0,
            channel,
            sideband,
            more_credits: u32::from_le_bytes(credits),
        })
    }

    /// Flips one of the bits that cross the wire.
    pub fn corrupt(&mut self, framing: Framing, random: &mut impl Rng) {
        let (beats, frames) =
            (usize::from(!self.sideband.empty), usize::from(self.sideband.closing));
        let bit = random.random_range(0..framing.bits(1, beats, frames));
        let usual_bits = Framing { has_lanes: false, ..framing }.bits(1, beats, frames);
        match (
            bit.checked_sub(beats * 8 * framing.preset.beat_bytes()),
            bit.checked_sub(usual_bits),
        ) {
            (_, Some(mark @ ..EXTENSION_MARK_BITS)) => self.channel ^= 4 << mark,
            (_, Some(later)) => self.more_credits ^= 1 << (later - EXTENSION_MARK_BITS),
            (None, _) => self.data[bit / 8] ^= 1 << (bit % 8),
            (Some(0), _) => self.last ^= true,
            (Some(mark @ (1 | 2)), _) => self.channel ^= mark as u8,
            (Some(later), _) => {
                let mut words = self.sideband.encode();
                words[(later - 3) / 64] ^= 1 << ((later - 3) % 64);
                self.sideband = Sideband::decode(words).expect("a sideband has no codes");
            }
        }
    }
}

/// How one link puts its transfers on the wire.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    pub preset: Preset,
    /// Each has an `Extension`.
    pub has_lanes: bool,
}

impl Framing {
    pub fn of(shape: &Shape, end: End) -> Self {
        Self { preset: shape.preset, has_lanes: shape.topology.has_lanes(end) }
    }

    /// How long so many transfers hold the wire, if `beats` of them have data and `frames` a trailer.
    #[inline]
    pub fn time(self, transfers: usize, beats: usize, frames: usize) -> Time {
        let cycle = Time::cycle(self.preset);
        match self.preset.link() {
            Link::Parallel => cycle * transfers as u64,
            Link::Serial { mbit_s } => {
                let bits = self.bits(transfers, beats, frames) as u64;
                // A link may be quicker than the data path that feeds it.
                Time((bits * 1_000_000).div_ceil(mbit_s as u64)).max(cycle * beats as u64)
            }
        }
    }

    #[inline]
    fn bits(self, transfers: usize, beats: usize, frames: usize) -> usize {
        let more = transfers * EXTENSION_MARK_BITS + frames * EXTENSION_TRAILER_BITS;
        let marks =
            transfers * MARK_BITS + frames * TRAILER_BITS + usize::from(self.has_lanes) * more;
        marks + beats * 8 * self.preset.beat_bytes()
    }
}

/// A packet's way across one link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    pub to: End,
    pub header: Words,
    /// When its first bit enters the wire.
    pub left: Time,
    /// When the far end has its first beat, and its last.
    pub head: Time,
    pub tail: Time,
}

/// How bad the wires are. Each rate is per packet or empty frame, and per link crossed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    pub drop_rate: f64,
    pub corrupt_rate: f64,
    pub seed: u64,
    /// When the wires become perfect, if ever.
    pub until: Option<Time>,
}

impl Faults {
    #[inline]
    pub fn can_strike(&self) -> bool {
        self.drop_rate + self.corrupt_rate > 0.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    Drop,
    Corrupt,
}

/// One wire's share of the faults.
pub struct Hazard {
    faults: Faults,
    pub random: SmallRng,
}

impl Hazard {
    /// For the wire that starts at `from`.
    pub fn new(faults: Faults, from: End) -> Self {
        let wire = match from {
            End::Card(node) => node,
            End::Port { switch, port } => (switch + 1) << 16 | port,
        };
        Self { faults, random: SmallRng::seed_from_u64(faults.seed.rotate_left(32) ^ wire as u64) }
    }

    /// The fate of the next packet.
    #[inline]
    pub fn draw(&mut self, now: Time) -> Option<Harm> {
        let Faults { drop_rate, corrupt_rate, until, .. } = self.faults;
        if !self.faults.can_strike() || until.is_some_and(|until| now >= until) {
            None
        } else if self.random.random_bool(drop_rate) {
            Some(Harm::Drop)
        } else {
            self.random.random_bool(corrupt_rate).then_some(Harm::Corrupt)
        }
    }
}

/// What one direction of a link has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LinkUse {
    /// Of whole beats, with headers, padding and replays.
    pub bytes: u64,
    /// How long the wire has carried anything.
    pub busy: Time,
    /// How long some beat has waited for a credit.
    pub stalled: Time,
    pub replays: u64,
    pub dropped: u64,
    pub corrupted: u64,
    pub held: HeldCredit,
}

/// The beats, of all channels, for which a sending end has spent credit and not had it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct HeldCredit {
    pub beats: u64,
    /// Their integral over time, up to the last change.
    pub beat_ps: u128,
    since: Time,
}

impl HeldCredit {
    /// A change that is dated before the last one takes effect with that.
    #[inline]
    pub fn set(&mut self, at: Time, beats: u64) {
        let at = at.max(self.since);
        self.beat_ps += u128::from(self.beats) * u128::from((at - self.since).0);
        (self.since, self.beats) = (at, beats);
    }
}

impl LinkUse {
    pub fn count(&mut self, harm: Harm) {
        match harm {
            Harm::Drop => self.dropped += 1,
            Harm::Corrupt => self.corrupted += 1,
        }
    }
}
