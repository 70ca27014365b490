//! A flag for each cluster, raised when something that it reads has changed.

use super::netlist::Place;
use super::schedule::{Schedule, Stage};
use std::collections::BTreeMap;
use std::ops::Range;

pub const WORD_BITS: usize = 32;
/// A family's `stirred` has a bit for each.
pub const MOST_COPIES: usize = 64;

/// The flags of some clusters in a row. A family has one such word for each copy.
pub struct Word {
    pub number: usize,
    pub stage: Stage,
    pub family: Option<usize>,
    pub clusters: Range<usize>,
}

pub struct Flags<'a> {
    schedule: &'a Schedule,
    pub words: Vec<Word>,
}

/// The brackets that choose a copy: one by number, or the one that is running.
pub fn subscript(family: Option<usize>, copy: Option<usize>) -> String {
    match (family, copy) {
        (None, _) => String::new(),
        (Some(_), Some(copy)) => format!("[{copy}]"),
        (Some(family), None) => format!("[copy{family}]"),
    }
}

impl Word {
    pub fn name(&self, prefix: &str, copy: Option<usize>) -> String {
        format!("{prefix}{}{}", self.number, subscript(self.family, copy))
    }
}

impl<'a> Flags<'a> {
    pub fn new(schedule: &'a Schedule) -> Self {
        let mut words: Vec<Word> = Vec::new();
        let alike = schedule.clusters.chunk_by(|a, b| (a.stage, a.family) == (b.stage, b.family));
        for clusters in alike.flat_map(|alike| alike.chunks(WORD_BITS)) {
            let start = words.last().map_or(0, |word| word.clusters.end);
            words.push(Word {
                number: words.len(),
                stage: clusters[0].stage,
                family: clusters[0].family,
                clusters: start..start + clusters.len(),
            });
        }
        Self { schedule, words }
    }

    /// Statements that wake the readers of a place, but for one cluster.
    pub fn wake_readers(&self, place: Place, family: Option<usize>, but: Option<usize>) -> String {
        // Outside a family, each copy of its outputs has readers of its own.
        let mut by_copy = BTreeMap::<_, Vec<_>>::new();
        for (process, named) in self.schedule.readers(place) {
            if let Some(cluster) = self.schedule.cluster_of[process].filter(|&c| Some(c) != but) {
                by_copy.entry(named.filter(|_| place.1.is_none())).or_default().push(cluster);
            }
        }
        let always = self.wake(&by_copy.remove(&None).unwrap_or_default(), place.1);
        let arm = |(copy, clusters): (&Option<usize>, &Vec<usize>)| {
            Some(format!("{}: begin\n{}end\n", (*copy)?, self.wake(clusters, None)))
        };
        match family.filter(|_| !by_copy.is_empty()) {
            Some(family) => {
                let arms: String = by_copy.iter().filter_map(arm).collect();
                format!("{always}case (copy{family})\n{arms}default: ;\nendcase\n")
            }
            None => always,
        }
    }

    /// Statements that raise these clusters' flags, in the running copy unless another is named.
    pub fn wake(&self, clusters: &[usize], copy: Option<usize>) -> String {
        let (mut masks, mut stirred) = (BTreeMap::<usize, u32>::new(), None);
        for &cluster in clusters {
            let word = &self.words[self.words.partition_point(|w| w.clusters.end <= cluster)];
            *masks.entry(word.number).or_default() |= 1 << (cluster - word.clusters.start);
            stirred = stirred.or(word.family.zip(copy));
        }
        let masks =
            masks.into_iter().map(|(word, mask)| (self.words[word].name("due", copy), mask));
        let stir = stirred.map(|(family, copy)| format!("stirred{family}[{copy}] = 1;\n"));
        let raise = |(name, mask)| format!("{name} = {name} | 32'h{mask:x};\n");
        masks.map(raise).chain(stir).collect()
    }
}
