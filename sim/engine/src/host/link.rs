//! What the ranks of a node share on the way to their card: PCIe and address translation.

use super::translation::TranslationCache;
use super::{Host, Ordered};
use matchwire_fabric::{PcieLane, Shape, Time, ToCard, ToHost};
use matchwire_spec::{ContextId, MAX_CONTEXTS, PAGE_BYTES, READ_BURST_BYTES, WRITE_BURST_BYTES};
use std::collections::VecDeque;
use std::num::NonZeroUsize;

pub struct Link {
    beat_bytes: usize,
    memory_latency: Time,
    down: PcieLane,
    /// Its addresses name their contexts.
    translations: TranslationCache,
    /// When the newest write or answer to a load takes effect. Nothing passes it.
    ordered_until: Time,
    /// Whose loads the card has yet to answer, in order.
    loads: VecDeque<ContextId>,
    /// Whose read had each tag last.
    readers: [ContextId; 256],
}

impl Link {
    pub fn new(shape: &Shape, settings: &matchwire_settings::Host) -> Self {
        let entries = NonZeroUsize::new(settings.translation_entries as usize);
        let entries = entries.expect("its range starts at 1");
        Self {
            beat_bytes: shape.preset.beat_bytes(),
            memory_latency: settings.memory,
            down: PcieLane::new(shape),
            translations: TranslationCache::new(entries, settings.translation_miss),
            ordered_until: Time::ZERO,
            loads: VecDeque::new(),
            readers: [ContextId::default(); 256],
        }
    }

    /// Says when a transaction reaches the card. They must be sent in order of time.
    pub fn send(&mut self, now: Time, from: ContextId, transaction: &ToCard) -> Time {
        if matches!(transaction, ToCard::Load { .. }) {
            self.loads.push_back(from);
        }
        self.down.send(now, transaction.wire_bytes())
    }

    /// The same for the answer to a long read, which arrives with its first burst. Bursts are
    /// answered in a mix, so with three or more most of another comes before that. If reads have
    /// waited for one translation, so does most of this one and of the others' `rival_bytes`.
    pub fn send_long(&mut self, now: Time, address: u64, bytes: usize, rival_bytes: usize) -> Time {
        let beats = ToHost::bursts(address, bytes, self.beat_bytes) * self.beat_bytes;
        let [whole, first] = [beats, beats.min(READ_BURST_BYTES)].map(PcieLane::answer_bytes);
        let rest = whole - first;
        let mixed = if rival_bytes > 0 {
            rival_bytes + rest
        } else {
            rest.saturating_sub(first).min(first)
        } * 3
            / 4;
        self.down.send(now, whole) - self.down.rate.time(whole - first) + self.down.rate.time(mixed)
    }

    /// The context that a transaction from the card is for.
    pub fn route(&mut self, transaction: &ToHost) -> Result<ContextId, String> {
        match *transaction {
            ToHost::Loaded(_) => {
                self.loads.pop_front().ok_or_else(|| "an answer to no load".into())
            }
            ToHost::Write { address, .. }
            | ToHost::LongWrite { address, .. }
            | ToHost::Read { address, .. }
            | ToHost::LongRead { address, .. } => match ContextId::of_dma_address(address) {
                (context, within)
                    if context.index() < MAX_CONTEXTS && context.dma_address(within) == address =>
                {
                    Ok(context)
                }
                _ => Err(format!("a DMA at {address:#x}, which names no context")),
            },
        }
    }

    /// Whose read may still be using this tag.
    pub fn last_reader(&self, tag: u8) -> ContextId {
        self.readers[usize::from(tag)]
    }

    /// Schedules a transaction that will arrive `at` on the host that `route` has named, or says
    /// which rule it breaks. The writes that have arrived before a long read are `written` then.
    pub fn accept(
        &mut self,
        at: Time,
        transaction: ToHost,
        written: Time,
        host: &mut Host,
    ) -> Result<(), String> {
        let within = |address| ContextId::of_dma_address(address).1;
        let write = |address, data| Ordered::Write { arrived: at, address: within(address), data };
        match transaction {
            ToHost::Loaded(value) => self.queue(at, Ordered::Loaded(value), host),
            ToHost::Write { address, data } => {
                check_burst("write", address, data.len(), 1, WRITE_BURST_BYTES)?;
                let translated = self.translations.translate(at, address);
                self.queue(translated, write(address, data), host);
            }
            ToHost::LongWrite { address, data } => {
                // Each page's translation started when the first burst for it came.
                let end = address + data.len() as u64;
                let translated = pages(address, data.len()).fold(at, |ready, start| {
                    let later = ((end - start) as usize).saturating_sub(WRITE_BURST_BYTES);
                    let (lead, rest) = (self.down.rate.time(later), self.down.rate.time(later / 8));
                    ready.max(self.translations.translate(at.max(lead) - lead, start) + rest)
                });
                self.queue(translated, write(address, data), host);
            }
            ToHost::LongRead { tag, address, bytes, following } => {
                let translated = pages(address, bytes).map(|a| self.translations.translate(at, a));
                let address = within(address);
                let start = translated
                    .fold(at.max(written), Time::max)
                    .max(host.written_to(address, bytes));
                host.reads.begin_long(start + self.memory_latency, tag, address, bytes, following);
            }
            ToHost::Read { tag, address, bytes } => {
                check_burst("read", address, bytes, self.beat_bytes, READ_BURST_BYTES)?;
                self.readers[usize::from(tag)] = host.context;
                let start = self.translations.translate(at, address).max(self.ordered_until);
                host.reads.begin(start + self.memory_latency, tag, within(address), bytes);
            }
        }
        Ok(())
    }

    fn queue(&mut self, at: Time, transaction: Ordered, host: &mut Host) {
        self.ordered_until = self.ordered_until.max(at);
        host.ordered.push_back((self.ordered_until, transaction));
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

    fn node() -> (Link, [Host; 2]) {
        let (preset, wire, pcie) =
            (matchwire_presets::datacenter(), Time::from_ns(50), Time::from_ns(250));
        let settings = matchwire_settings::Settings::defaults(preset).host;
        let mut seeds = rand::rngs::SmallRng::seed_from_u64(1);
        let hosts = [0, 1].map(|context| Host::new(ContextId(context), &mut seeds));
        (Link::new(&Shape::flat(preset, 1, wire, pcie), &settings), hosts)
    }

    fn accept((link, hosts): &mut (Link, [Host; 2]), ns: u64, what: ToHost) -> Result<(), String> {
        let context = link.route(&what)?;
        link.accept(Time::from_ns(ns), what, Time::ZERO, &mut hosts[context.index()])
    }

    fn read(tag: u8, address: u64, bytes: usize) -> ToHost {
        ToHost::Read { tag, address, bytes }
    }

    #[test]
    fn bursts_that_break_the_rules_are_refused() {
        let mut node = node();
        for (burst, flaw) in [
            (read(1, 448, 128), "crosses a multiple of 512"),
            (read(1, 8, 64), "not whole beats"),
            (read(1, 0, 0), "is empty"),
            (read(1, 1 << 54, 64), "names no context"),
            (ToHost::Write { address: 255, data: vec![0; 2] }, "crosses a multiple of 256"),
            (ToHost::Loaded(0), "no load"),
        ] {
            assert!(accept(&mut node, 0, burst).unwrap_err().contains(flaw), "{flaw}");
        }
    }

    #[test]
    fn a_read_does_not_pass_a_write_that_waits_for_its_translation() {
        let mut node = node();
        node.0.translations.translate(Time::ZERO, 0);
        // The same page of another context is another translation.
        let address = ContextId(1).dma_address(0);
        accept(&mut node, 1000, ToHost::Write { address, data: vec![0] }).unwrap();
        accept(&mut node, 1010, read(0, 0, 64)).unwrap();
        assert_eq!(node.1[1].next_effect(), Some(Time::from_ns(1200)));
        assert_eq!(node.1[0].next_event(), Some(Time::from_ns(1280)));
    }

    #[test]
    fn loads_are_answered_to_their_contexts_in_order() {
        let (mut link, _) = node();
        let contexts = [1, 0, 1].map(ContextId);
        for context in contexts {
            link.send(Time::ZERO, context, &ToCard::Load { offset: context.offset(0) });
        }
        assert_eq!([(); 3].map(|()| link.route(&ToHost::Loaded(0)).unwrap()), contexts);
    }
}
