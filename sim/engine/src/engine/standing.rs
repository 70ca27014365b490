//! What all parts of a cluster must agree on before each leap.

use super::nodes::Mishap;
use crate::node::Leap;
use matchwire_channel::END_OF_TIME;
use matchwire_fabric::{Time, earlier};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Standing {
    /// The next event of each.
    pub hosts: Option<Time>,
    pub fabric: Option<Time>,
    /// No host but that of the first event has one before this.
    pub other_hosts: Option<Time>,
    pub first_mishap: Option<Mishap>,
    pub any_away: bool,
    pub any_joined: bool,
}

pub fn first_of(one: Option<Mishap>, other: Option<Mishap>) -> Option<Mishap> {
    one.into_iter().chain(other).min_by_key(|&(at, order, _)| (at, order))
}

impl Standing {
    pub fn merged(self, other: Self) -> Self {
        let later = self.hosts.zip(other.hosts).map(|(one, other)| one.max(other));
        Self {
            other_hosts: earlier(later, earlier(self.other_hosts, other.other_hosts)),
            hosts: earlier(self.hosts, other.hosts),
            fabric: earlier(self.fabric, other.fabric),
            first_mishap: first_of(self.first_mishap, other.first_mishap),
            any_away: self.any_away || other.any_away,
            any_joined: self.any_joined || other.any_joined,
        }
    }

    /// What the hosts can do alone, if transactions take so long on the way down and up.
    pub fn leap(&self, down: Time, up: Time) -> Option<Leap> {
        let by_others = earlier(self.other_hosts.map(|at| at + down), self.fabric);
        Some(Leap {
            horizon: self.earliest(down, up)?,
            first_host: self.hosts.unwrap_or_default(),
            quiet_for_first: by_others.map_or(END_OF_TIME, |at| at + up),
        })
    }

    /// The hosts' next event or the fabric's, each put off by its delay, whichever comes first.
    pub fn earliest(&self, host_delay: Time, fabric_delay: Time) -> Option<Time> {
        earlier(self.hosts.map(|at| at + host_delay), self.fabric.map(|at| at + fabric_delay))
    }
}
