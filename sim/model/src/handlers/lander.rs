//! Brings what was read or combined into the cores' memories, in the order in which it was asked for.

use super::{Cycle, Handlers, delays};
use crate::sender::Sender;
use matchwire_spec::WAITING_LANDINGS;
use std::collections::VecDeque;

pub struct Landing {
    pub core: usize,
    pub to: usize,
    /// `None` until the host has answered.
    pub data: Option<Vec<u8>>,
    pub ready_at: Cycle,
}

#[derive(Default)]
pub struct Lander {
    awaited: VecDeque<Landing>,
    /// Those that have had the bus, each ready when its handler knows.
    passing: VecDeque<Landing>,
    free_at: Cycle,
}

impl Lander {
    /// For a read, or for so many `results` of the ALU. Few of those can wait behind a read.
    pub fn has_room(&self, results: Option<usize>, beat_bytes: usize) -> bool {
        let behind_read = self.awaited.iter().skip_while(|landing| landing.data.is_some());
        let stalls = |bytes: usize| {
            let waiting =
                behind_read.clone().filter_map(|landing| Some(landing.data.as_ref()?.len()));
            let beats: usize = waiting.chain([bytes]).map(|bytes| bytes.div_ceil(beat_bytes)).sum();
            behind_read.clone().next().is_some() && beats > delays::RESULT_BEATS
        };
        self.awaited.len() < WAITING_LANDINGS && !results.is_some_and(stalls)
    }

    pub fn expect(&mut self, landing: Landing) {
        self.awaited.push_back(landing);
    }

    /// The scheduler takes the bus for so many rows.
    pub fn give_way(&mut self, now: Cycle, rows: Cycle) {
        if let Some(current) = self.passing.back_mut().filter(|_| now < self.free_at) {
            current.ready_at += rows;
        }
        self.free_at = self.free_at.max(now) + rows;
    }

    pub fn alarms(&self) -> impl Iterator<Item = Cycle> {
        let next = self.awaited.front().map(|next| next.ready_at.max(self.free_at));
        next.into_iter().chain(self.passing.front().map(|first| first.ready_at))
    }
}

impl Handlers {
    /// Ends a landing or begins one, if it can. Says whether it did.
    pub(super) fn land(&mut self, reader: &mut Sender) -> bool {
        let (now, lander) = (self.now, &mut self.lander);
        if let Some(Landing { core, to, data, .. }) =
            lander.passing.pop_front_if(|first| first.ready_at <= now)
        {
            let (core, mut data) = (&mut self.cores[core], data.unwrap_or_default());
            data.resize(data.len().next_multiple_of(4), 0);
            core.hart.local()[to..to + data.len()].copy_from_slice(&data);
            core.job.transfers -= 1;
            return true;
        }
        let Some(mut next) = lander.awaited.pop_front_if(|next| {
            next.ready_at.max(lander.free_at) <= now
                && (next.data.is_some() || reader.ready().is_some())
        }) else {
            return false;
        };
        let data =
            next.data.get_or_insert_with(|| reader.take_packet().expect("it is ready").0.payload);
        self.lander.free_at = now + 1 + self.beats(data.len());
        next.ready_at = self.lander.free_at + delays::LANDED;
        self.lander.passing.push_back(next);
        true
    }
}
