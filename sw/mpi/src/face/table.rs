//! Translating the values of one kind.

use matchwire_abi::Kind;

/// Pairs of values, in order of the first.
type Pairs = Vec<(i64, i64)>;

pub struct Table {
    kind: Kind,
    ours_first: Pairs,
    theirs_first: Pairs,
}

impl Table {
    /// From pairs of our value and theirs.
    pub fn new(kind: Kind, mut ours_first: Pairs) -> Self {
        let mut theirs_first = Pairs::from_iter(ours_first.iter().map(|&(a, b)| (b, a)));
        ours_first.sort_unstable();
        theirs_first.sort_unstable();
        Self { kind, ours_first, theirs_first }
    }

    /// The program's own objects have our handles, which are negative and so no address. What is
    /// no handle at all becomes 0.
    pub fn inward(&self, theirs: i64) -> i64 {
        if self.kind.is_handle() {
            let is_own = (i64::from(i32::MIN)..0).contains(&theirs);
            return if is_own { theirs } else { *find(&self.theirs_first, theirs).unwrap_or(&0) };
        }
        self.permute(theirs, &self.theirs_first, &self.ours_first)
    }

    pub fn outward(&self, ours: i64) -> i64 {
        if self.kind.is_handle() {
            return *find(&self.ours_first, ours).unwrap_or(&ours);
        }
        self.permute(ours, &self.ours_first, &self.theirs_first)
    }

    /// Where their value is kept, if it is a constant.
    pub fn theirs(&self, ours: i64) -> Option<&i64> {
        find(&self.ours_first, ours)
    }

    /// A value that is no constant stays, unless it is one on the other side. It then takes a place
    /// that a constant has left, so what is invalid stays so, and comes back unchanged.
    fn permute(&self, value: i64, forth: &Pairs, back: &Pairs) -> i64 {
        let one = |value| {
            let chain = std::iter::successors(Some(value), |&value| find(back, value).copied());
            find(forth, value).copied().or_else(|| chain.last()).unwrap_or(value)
        };
        if !self.kind.is_bit_set() {
            return one(value);
        }
        let bits = (0..i32::BITS).map(|bit| value & 1 << bit).filter(|&bit| bit != 0);
        i64::from(bits.fold(0, |all, bit| all | one(bit)) as i32)
    }
}

fn find(pairs: &Pairs, first: i64) -> Option<&i64> {
    Some(&pairs[pairs.binary_search_by_key(&first, |pair| pair.0).ok()?].1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_number_never_becomes_a_constant_and_comes_back_unchanged() {
        let ranks = Table::new(Kind::Rank, vec![(-1, -3), (-2, -1), (-3, -4)]);
        assert_eq!([-1, -2, -3, -4, -5, 0].map(|rank| ranks.inward(rank)), [-2, -4, -1, -3, -5, 0]);
        assert!((-9..9).all(|rank| ranks.outward(ranks.inward(rank)) == rank));
    }

    #[test]
    fn each_bit_of_a_set_is_translated() {
        let modes = Table::new(Kind::Assertion, vec![(1024, 1), (8192, 2)]);
        assert_eq!([0, 3, 1024, -1].map(|mode| modes.inward(mode)), [0, 9216, 1, -1]);
    }
}
