//! What the ranks of one node share, and how what each does reaches the card and the others.

use super::rank_table::RankTable;
use crate::Job;
use crate::host::{Link, Outgoing};
use crate::observer::{CardLoad, Delivery};
use matchwire_fabric::{Fabric, Time, ToCard, ToHost};
use matchwire_spec::{ContextId, JobTrace, MatchTrace, NodeId};
use std::ops::Range;

/// A copy between two ranks goes in pieces of this size.
const COPY_BYTES: usize = 64 << 10;

pub struct Node {
    id: NodeId,
    /// Its ranks' places in the `RankTable`, by context.
    places: Range<usize>,
    link: Link,
    between_cores: Time,
    pub load: CardLoad,
    /// What its ranks have done in this lookahead window.
    pub outgoing: Vec<(Time, ContextId, Outgoing)>,
    pub last_delivery: Time,
    /// The messages that have come to its ranks, if the job logs them.
    pub deliveries: Option<Vec<Delivery>>,
}

impl Node {
    /// Those of this partition.
    pub fn all(job: &Job) -> Vec<Self> {
        let mut end = 0;
        let node = |id| {
            let contexts = job.placement.ranks_on(id).len();
            end += contexts;
            Self {
                id,
                places: end - contexts..end,
                link: Link::new(&job.shape, &job.settings.host),
                between_cores: job.settings.host.between_cores(),
                load: CardLoad::new(contexts),
                outgoing: Vec::new(),
                last_delivery: Time::ZERO,
                deliveries: job.log_matches.then(Vec::new),
            }
        };
        job.own_nodes().map(node).collect()
    }

    fn place_of(&self, context: ContextId) -> Result<usize, String> {
        let place = self.places.clone().nth(context.index());
        place.ok_or_else(|| format!("something for context {}, which has no rank", context.0))
    }

    /// Takes a transaction that will arrive `at`, or says which rule it breaks.
    pub fn accept(&mut self, ranks: &mut RankTable, at: Time, what: ToHost) -> Result<(), String> {
        if let ToHost::Read { tag, .. } = what
            && ranks[self.place_of(self.link.last_reader(tag))?].host.is_reading(tag)
        {
            return Err(format!("a DMA read with tag {tag}, which is still in use"));
        }
        // A long read passes no write that has arrived, of whichever context.
        let written = match what {
            ToHost::LongRead { .. } => {
                ranks[self.places.clone()].iter().map(|rank| rank.host.written_by(at)).max()
            }
            _ => None,
        };
        let context = self.link.route(&what)?;
        ranks.change(self.place_of(context)?, |process| {
            process.observer.trace(|to, rank| to.dma(rank, at, &what));
            let delivery = process.observer.stopwatch.see_write(at, &what);
            self.deliveries.iter_mut().for_each(|all| all.extend(delivery));
            self.link.accept(at, what, written.unwrap_or_default(), &mut process.host)
        })
    }

    /// Takes a search of the card's.
    pub fn observe(
        &mut self,
        ranks: &mut RankTable,
        at: Time,
        trace: &MatchTrace,
    ) -> Result<(), String> {
        let context = ContextId(trace.owner);
        ranks.change(self.place_of(context)?, |process| {
            let followed = process.observer.follow_card(at, *trace);
            followed.map_err(|trace| format!("an impossible {trace:?}"))?;
            self.load.set(context, process.observer.load());
            Ok(())
        })
    }

    /// Takes a handler's job that has ended `at`.
    pub fn observe_job(
        &self,
        ranks: &mut RankTable,
        at: Time,
        trace: &JobTrace,
    ) -> Result<(), String> {
        let place = self.place_of(ContextId(trace.owner))?;
        ranks.change(place, |process| process.observer.record_job(at, trace));
        Ok(())
    }

    /// Ends a lookahead window. Its ranks were played in any order, so this puts what they did in
    /// that of time.
    pub fn send_all(&mut self, ranks: &mut RankTable, fabric: &mut dyn Fabric) {
        let mut all = std::mem::take(&mut self.outgoing);
        if self.places.len() > 1 {
            all.sort_by_key(|&(now, context, _)| (now, context));
        }
        for (now, context, outgoing) in all.drain(..) {
            let [own, first] = [self.places.start + context.index(), self.places.start];
            let mut deliver = |at, transaction| {
                let observer = &ranks[own].observer;
                observer.trace(|to, rank| to.follower.going_down(rank, now, at, &transaction));
                self.last_delivery = self.last_delivery.max(at);
                fabric.deliver(self.id.index(), at, transaction);
            };
            match outgoing {
                Outgoing::ToCard(transaction) => {
                    let at = self.link.send(now, context, &transaction);
                    deliver(at, transaction);
                }
                Outgoing::LongAnswer { tag, address, data, rival_bytes } => {
                    let at = self.link.send_long(now, address, data.len(), rival_bytes);
                    deliver(at, ToCard::Completion { tag, data, last: true, failed: false });
                }
                Outgoing::WriteNeighbour(neighbour, write) => {
                    ranks.change(first + neighbour.index(), |process| {
                        process.host.from_neighbours.push_back((now + self.between_cores, write));
                    });
                }
                Outgoing::ReadNeighbour { neighbour, from, to, bytes } => {
                    copy(ranks, now, (first + neighbour.index(), from), (own, to), bytes);
                }
                Outgoing::Load(load) => self.load.set(context, load),
            }
        }
        self.outgoing = all;
    }
}

/// Each end is a rank's place and an address. A bad address is that rank's failure.
fn copy(ranks: &mut RankTable, at: Time, from: (usize, u64), to: (usize, u64), bytes: usize) {
    for done in (0..bytes).step_by(COPY_BYTES) {
        let [source, target] = [from.1, to.1].map(|start| start.wrapping_add(done as u64));
        let (length, mut piece) = (COPY_BYTES.min(bytes - done), Vec::new());
        let is_done = ranks.change(from.0, |sender| {
            sender.lend_memory(at, |memory| {
                memory.read_long(source, length, 0).map(|data| piece = data)
            })
        }) && ranks.change(to.0, |receiver| {
            receiver.lend_memory(at, |memory| memory.write(target, piece))
        });
        if !is_done {
            return;
        }
    }
}
