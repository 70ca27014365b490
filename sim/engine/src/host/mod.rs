//! What lies between a rank's processor and its card: write-combining buffers, the link down to
//! the card, address translation and memory.

mod combining;
mod memory;
mod reads;
mod translation;

pub use memory::{Memory, Refusal};

use combining::{CombiningBuffers, Line};
use matchwire_fabric::{PcieLane, Shape, Time, ToCard, ToHost, earlier};
use matchwire_spec::{ADDRESS_BITS, PAGE_BYTES, READ_BURST_BYTES, WRITE_BURST_BYTES};
use rand::Rng;
use reads::{PendingReads, Piece};
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use translation::TranslationCache;

/// What the processor may notice of an event.
pub enum Effect {
    None,
    MemoryChanged,
    Loaded(u64),
}

/// Transactions from the card that take effect in their order of arrival.
enum Ordered {
    Write { arrived: Time, address: u64, data: Vec<u8> },
    Loaded(u64),
}

/// The link down to the card.
struct Downlink {
    lane: PcieLane,
    sent: Vec<(Time, ToCard)>,
}

impl Downlink {
    fn send(&mut self, now: Time, transaction: ToCard) {
        self.sent.push((self.lane.send(now, transaction.wire_bytes()), transaction));
    }
}

pub struct Host {
    beat_bytes: usize,
    memory_latency: Time,
    buffers: CombiningBuffers,
    downlink: Downlink,
    translations: TranslationCache,
    ordered: VecDeque<(Time, Ordered)>,
    /// When the newest of `ordered` takes effect. Nothing passes it.
    ordered_until: Time,
    reads: PendingReads,
}

impl Host {
    /// Each component draws from its own generator, so that the order of calls among them is free.
    pub fn new(shape: &Shape, settings: &matchwire_settings::Host, seeds: &mut impl Rng) -> Self {
        let entries = NonZeroUsize::new(settings.translation_entries as usize);
        let entries = entries.expect("its range starts at 1");
        Self {
            beat_bytes: shape.preset.beat_bytes(),
            memory_latency: settings.memory,
            buffers: CombiningBuffers::new(seeds.random()),
            downlink: Downlink { lane: PcieLane::new(shape.pcie), sent: Vec::new() },
            translations: TranslationCache::new(entries, settings.translation_miss),
            ordered: VecDeque::new(),
            ordered_until: Time::ZERO,
            reads: PendingReads::new(seeds.random()),
        }
    }

    pub fn store(&mut self, now: Time, offset: u32, value: u64) {
        self.downlink.send(now, Line::with_word(offset, value).into_store());
    }

    pub fn store_combining(&mut self, now: Time, offset: u32, value: u64) {
        self.buffers.store(offset, value, |line| self.downlink.send(now, line.into_store()));
    }

    pub fn fence(&mut self, now: Time) {
        self.buffers.fence(|line| self.downlink.send(now, line.into_store()));
    }

    pub fn load(&mut self, now: Time, offset: u32) {
        self.downlink.send(now, ToCard::Load { offset });
    }

    /// What has been sent to the card since the last call, with the times of arrival.
    pub fn take_sent(&mut self) -> impl Iterator<Item = (Time, ToCard)> {
        self.downlink.sent.drain(..)
    }

    /// Schedules a transaction that will arrive `at`, or says which rule it breaks.
    pub fn accept(&mut self, at: Time, transaction: ToHost) -> Result<(), String> {
        match transaction {
            ToHost::Loaded(value) => self.queue(at, Ordered::Loaded(value)),
            ToHost::Write { address, data } => {
                check_burst("write", address, data.len(), 1, WRITE_BURST_BYTES)?;
                let translated = self.translations.translate(at, address);
                self.queue(translated, Ordered::Write { arrived: at, address, data });
            }
            ToHost::LongWrite { address, data } => {
                // Each page's translation started when the first burst for it came.
                let end = address + data.len() as u64;
                let translated = pages(address, data.len()).fold(at, |ready, start| {
                    let later = ((end - start) as usize).saturating_sub(WRITE_BURST_BYTES);
                    let (lead, rest) = (PcieLane::time(later), PcieLane::time(later / 8));
                    ready.max(self.translations.translate(at.max(lead) - lead, start) + rest)
                });
                self.queue(translated, Ordered::Write { arrived: at, address, data });
            }
            ToHost::LongRead { tag, address, bytes, following } => {
                let translated = pages(address, bytes).map(|a| self.translations.translate(at, a));
                let start =
                    translated.fold(at, Time::max).max(self.written_before(at, address, bytes));
                self.reads.begin_long(start + self.memory_latency, tag, address, bytes, following);
            }
            ToHost::Read { tag, address, bytes } => {
                check_burst("read", address, bytes, self.beat_bytes, READ_BURST_BYTES)?;
                if self.reads.is_in_use(tag) {
                    return Err(format!("a DMA read with tag {tag}, which is still in use"));
                }
                let start = self.translations.translate(at, address).max(self.ordered_until);
                self.reads.begin(start + self.memory_latency, tag, address, bytes);
            }
        }
        Ok(())
    }

    /// When the writes that a long read must not pass take effect. A write may have been accepted
    /// well ahead of its arrival, and then it counts only if it is to the same bytes.
    fn written_before(&self, at: Time, start: u64, bytes: usize) -> Time {
        let comes_first = |(_, transaction): &&(Time, Ordered)| {
            matches!(transaction, Ordered::Write { arrived, address, data } if *arrived <= at
                || *address < start + bytes as u64 && start < address + data.len() as u64)
        };
        self.ordered.iter().rfind(comes_first).map_or(Time::ZERO, |(effect, _)| *effect)
    }

    fn queue(&mut self, at: Time, transaction: Ordered) {
        self.ordered_until = self.ordered_until.max(at);
        self.ordered.push_back((self.ordered_until, transaction));
    }

    /// Whether it has sent the card nothing from this time on, and owes it no answer.
    pub fn is_silent_since(&self, time: Time) -> bool {
        self.downlink.lane.free_at() <= time && self.reads.next_ready().is_none()
    }

    /// When the processor may next notice something.
    pub fn next_effect(&self) -> Option<Time> {
        self.ordered.front().map(|(at, _)| *at)
    }

    pub fn next_event(&self) -> Option<Time> {
        earlier(self.next_effect(), self.reads.next_ready())
    }

    /// Carries out the event of `next_event`.
    pub fn step(&mut self, memory: &mut Memory) -> Result<Effect, Refusal> {
        let due = self.next_event();
        match self.ordered.pop_front_if(|(at, _)| Some(*at) == due) {
            Some((_, Ordered::Loaded(value))) => return Ok(Effect::Loaded(value)),
            Some((_, Ordered::Write { address, data, .. })) => {
                return memory.write(address, data).map(|()| Effect::MemoryChanged);
            }
            None => {}
        }
        self.reads.pop().map_or(Ok(()), |piece| self.answer(piece, memory)).map(|()| Effect::None)
    }

    fn answer(&mut self, piece: Piece, memory: &mut Memory) -> Result<(), Refusal> {
        let Piece { ready, tag, address, bytes, last, following } = piece;
        let completion = |data| ToCard::Completion { tag, data, last, failed: false };
        let Some(following) = following else {
            let mut data = vec![0; bytes];
            memory.read(address, &mut data)?;
            self.downlink.send(ready, completion(data));
            return Ok(());
        };
        let beats = ToHost::bursts(address, bytes, self.beat_bytes) * self.beat_bytes;
        let [whole, first] = [beats, beats.min(READ_BURST_BYTES)].map(PcieLane::answer_bytes);
        let at = self.downlink.lane.send(ready, whole) - PcieLane::time(whole - first);
        self.downlink.sent.push((at, completion(memory.read_long(address, bytes, following)?)));
        Ok(())
    }
}

/// Where some bytes start in each of the pages that they touch.
fn pages(address: u64, bytes: usize) -> impl Iterator<Item = u64> {
    let next = |start: &u64| Some((start + 1).next_multiple_of(PAGE_BYTES as u64));
    std::iter::successors(Some(address), next).take_while(move |&at| at < address + bytes as u64)
}

/// A burst is whole `grain`s, at least one, inside one aligned `block`.
fn check_burst(
    kind: &str,
    address: u64,
    bytes: usize,
    grain: usize,
    block: usize,
) -> Result<(), String> {
    let start = address as usize % block;
    let flaw = if bytes == 0 {
        "is empty".into()
    } else if address >> ADDRESS_BITS != 0 {
        format!("has an address wider than {ADDRESS_BITS} bits")
    } else if !start.is_multiple_of(grain) || !bytes.is_multiple_of(grain) {
        format!("is not whole beats of {grain} bytes")
    } else if start + bytes > block {
        format!("crosses a multiple of {block}")
    } else {
        return Ok(());
    };
    Err(format!("a DMA {kind} of {bytes} bytes at {address:#x}, which {flaw}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    fn host() -> Host {
        let (preset, wire, pcie) =
            (matchwire_presets::datacenter(), Time::from_ns(50), Time::from_ns(250));
        let shape = Shape::flat(preset, 1, wire, pcie);
        let mut settings = matchwire_settings::Settings::defaults(preset).host;
        settings.translation_entries = 1;
        Host::new(&shape, &settings, &mut rand::rngs::SmallRng::seed_from_u64(1))
    }

    #[test]
    fn bursts_that_break_the_rules_are_refused() {
        let mut host = host();
        let read = |tag, address, bytes| ToHost::Read { tag, address, bytes };
        host.accept(Time::ZERO, read(0, 0, 512)).unwrap();
        for (burst, flaw) in [
            (read(0, 512, 64), "still in use"),
            (read(1, 448, 128), "crosses a multiple of 512"),
            (read(1, 8, 64), "not whole beats"),
            (read(1, 0, 0), "is empty"),
            (read(1, 1 << 48, 64), "wider than 48 bits"),
            (ToHost::Write { address: 255, data: vec![0; 2] }, "crosses a multiple of 256"),
        ] {
            assert!(host.accept(Time::ZERO, burst).unwrap_err().contains(flaw), "{flaw}");
        }
    }

    #[test]
    fn a_read_does_not_pass_a_write_that_waits_for_its_translation() {
        let mut host = host();
        host.translations = TranslationCache::new(2.try_into().unwrap(), Time::from_ns(200));
        host.translations.translate(Time::ZERO, 0);
        host.accept(Time::from_ns(1000), ToHost::Write { address: 4096, data: vec![0] }).unwrap();
        host.accept(Time::from_ns(1010), ToHost::Read { tag: 0, address: 0, bytes: 64 }).unwrap();
        assert_eq!(host.next_effect(), Some(Time::from_ns(1200)));
        assert_eq!(host.reads.next_ready(), Some(Time::from_ns(1280)));
    }
}
