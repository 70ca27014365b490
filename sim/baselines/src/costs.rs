//! The price of a search.

use crate::Walk;
use matchwire_fabric::Time;

/// Who searches, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The host walks a list, as MPICH does.
    HostList,
    /// The host hashes into a fixed number of buckets and lists wildcards apart, as UCX does.
    HostHash,
    /// A slow processor on the card walks a list.
    NicCpuList,
    /// Comparators search the oldest entries at once, and that processor walks the rest.
    Alpu,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::HostList, Self::HostHash, Self::NicCpuList, Self::Alpu];

    pub const fn name(self) -> &'static str {
        match self {
            Self::HostList => "host-list",
            Self::HostHash => "host-hash",
            Self::NicCpuList => "nic-cpu-list",
            Self::Alpu => "alpu",
        }
    }

    pub fn is_on_host(self) -> bool {
        matches!(self, Self::HostList | Self::HostHash)
    }
}

/// The settings of the cost models. Any bytes are a valid value.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Costs {
    /// One access of the host to a hash table.
    pub lookup: Time,
    /// What the host spends on a search of a list, besides its steps.
    pub search: Time,
    /// One step of the host along a list.
    pub entry: Time,
    pub buckets: u32,
    pub alpu_entries: u32,
    pub alpu: Time,
    /// How many times slower than the host the card's processor is.
    pub nic_slowdown: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    pub kind: Kind,
    pub costs: Costs,
}

impl Baseline {
    pub fn price(&self, Walk { inspected, wild_share }: Walk) -> Time {
        let Costs { lookup, search, entry, buckets, alpu_entries, alpu, nic_slowdown } = self.costs;
        let [lookup, search, entry, alpu] = [lookup, search, entry, alpu].map(|time| time.0 as f64);
        let on_host = |entries: usize| search + entry * entries as f64;
        let on_nic = |entries| nic_slowdown * on_host(entries);
        let picoseconds = match self.kind {
            Kind::HostList => on_host(inspected),
            Kind::HostHash => {
                // Keys are taken to spread evenly over the buckets.
                let in_bucket = (1.0 - wild_share) / f64::from(buckets.max(1));
                lookup + entry * inspected as f64 * (wild_share + in_bucket)
            }
            Kind::NicCpuList => on_nic(inspected),
            Kind::Alpu => match inspected.saturating_sub(alpu_entries as usize) {
                0 => alpu,
                rest => alpu + on_nic(rest),
            },
        };
        Time(picoseconds.round() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_pays_for_the_entries_that_it_would_touch() {
        let [lookup, search, entry, alpu] = [25, 10, 5, 30].map(Time::from_ns);
        let costs = Costs {
            lookup,
            search,
            entry,
            buckets: 100,
            alpu_entries: 256,
            alpu,
            nic_slowdown: 10.0,
        };
        let prices = |inspected, wild_share| {
            let walk = Walk { inspected, wild_share };
            Kind::ALL.map(|kind| Baseline { kind, costs }.price(walk).0 / 1000)
        };
        assert_eq!(prices(0, 0.0), [10, 25, 100, 30]);
        assert_eq!(prices(256, 0.0), [1290, 37, 12_900, 30]);
        assert_eq!(prices(1000, 0.0), [5010, 75, 50_100, 37_330]);
        assert_eq!(prices(1000, 1.0), [5010, 5025, 50_100, 37_330]);
    }
}
