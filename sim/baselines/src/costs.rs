//! The price of a search.

use crate::Walk;
use matchwire_fabric::Time;
use matchwire_settings::{BaselineKind, CostModels, Host, Matching};

#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    kind: BaselineKind,
    costs: CostModels,
    /// One access of the host to a hash table.
    lookup: Time,
}

impl Baseline {
    /// `None` for our own matcher.
    pub fn new(matching: Matching, host: &Host, costs: CostModels) -> Option<Self> {
        match matching {
            Matching::Hash => None,
            Matching::Baseline(kind) => Some(Self { kind, costs, lookup: host.lookup }),
        }
    }

    pub fn price(&self, Walk { inspected, wild_share }: Walk) -> Time {
        let CostModels { search, entry, buckets, alpu_entries, alpu, nic_slowdown } = self.costs;
        let [lookup, search, entry, alpu] =
            [self.lookup, search, entry, alpu].map(|time| time.0 as f64);
        let on_host = |entries: usize| search + entry * entries as f64;
        let on_nic = |entries| nic_slowdown * on_host(entries);
        let picoseconds = match self.kind {
            BaselineKind::HostList => on_host(inspected),
            BaselineKind::HostHash => {
                // Keys are taken to spread evenly over the buckets.
                let in_bucket = (1.0 - wild_share) / f64::from(buckets.max(1));
                lookup + entry * inspected as f64 * (wild_share + in_bucket)
            }
            BaselineKind::NicCpuList => on_nic(inspected),
            BaselineKind::Alpu => match inspected.saturating_sub(alpu_entries as usize) {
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
        let costs =
            CostModels { search, entry, buckets: 100, alpu_entries: 256, alpu, nic_slowdown: 10.0 };
        let prices = |inspected, wild_share| {
            let walk = Walk { inspected, wild_share };
            let price = |&kind| Baseline { kind, costs, lookup }.price(walk).0 / 1000;
            Vec::from_iter(BaselineKind::ALL.iter().map(price))
        };
        assert_eq!(prices(0, 0.0), [10, 25, 100, 30]);
        assert_eq!(prices(256, 0.0), [1290, 37, 12_900, 30]);
        assert_eq!(prices(1000, 0.0), [5010, 75, 50_100, 37_330]);
        assert_eq!(prices(1000, 1.0), [5010, 5025, 50_100, 37_330]);
    }
}
