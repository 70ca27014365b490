//! The matcher against two plain lists, with a driver that hands entries over at random.

use matchwire_cosim::designs::{DATACENTER_MATCHER, ECP5_MATCHER, TINY_MATCHER};
use matchwire_cosim::{Design, Drain, Feed, Fields, Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_hw::matching::{Answer, Holdings, Limits, Outcome};
use matchwire_model::ListMatcher;
use matchwire_spec::describe::{from_bytes, to_bytes};
use matchwire_spec::*;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use std::collections::VecDeque;

const ANSWER: Fields = Fields(Answer::FIELDS);
const HOLDINGS: Fields = Fields(Holdings::FIELDS);
const ENTRY_BYTES: usize = 24;
const OWNERS: usize = 4;

/// The driver's part of a queue, oldest first.
#[derive(Default)]
struct Spilled {
    older: Vec<Entry>,
    younger: VecDeque<Entry>,
}

struct Bench {
    model: Model,
    requests: Feed,
    handovers: Feed,
    answers: Drain,
    limit: usize,
    /// The bits of an entry's MPI context that the matcher gets as its owner instead.
    owner_bits: u16,
    requesters: VecDeque<u16>,
    /// Whose the hand-overs are.
    owner: u16,
    /// Holds both whole queues, and has already made the searches in `due`.
    oracle: ListMatcher,
    due: VecDeque<(Entry, Option<Entry>)>,
    spilled: [[Spilled; 2]; OWNERS],
    /// How often each outcome has come, and the cycles of each search.
    outcomes: [usize; 8],
    latencies: Vec<u64>,
    cycles: u64,
}

impl Bench {
    fn new(design: &'static Design, limit: usize, numbers: u32, stalls: [Stalls; 3]) -> Self {
        let mut model = Model::new(design, "matcher");
        let limits = [("entries", limit as u64), ("numbers", numbers.into())];
        model.set_bytes(model.pin("limits"), &Fields(Limits::FIELDS).pack(&limits));
        while model.is_high(model.pin("working")) {
            model.tick();
        }
        let [request_stalls, handover_stalls, answer_stalls] = stalls;
        Self {
            requests: Feed::new(&model, "request", request_stalls),
            handovers: Feed::new(&model, "handovers", handover_stalls),
            answers: Drain::new(&model, "answer", answer_stalls),
            model,
            limit,
            owner_bits: 0,
            requesters: VecDeque::new(),
            owner: 0,
            oracle: ListMatcher::default(),
            due: VecDeque::new(),
            spilled: Default::default(),
            outcomes: [0; 8],
            latencies: Vec::new(),
            cycles: 0,
        }
    }

    fn stalled(design: &'static Design, limit: usize, numbers: u32, random: &mut Random) -> Self {
        let mut stalls = || if random.random() { Stalls::random(random) } else { Stalls::never() };
        Self::new(design, limit, numbers, [stalls(), stalls(), stalls()])
    }

    fn without_owner(&self, entry: Entry) -> Entry {
        Entry { context: entry.context & !self.owner_bits, ..entry }
    }

    fn request(&mut self, search: Entry) {
        self.requests.push(&to_bytes(self.without_owner(search).encode())[..ENTRY_BYTES]);
        self.requesters.push_back(search.context & self.owner_bits);
        self.due.push_back((search, self.oracle.search(search)));
    }

    fn mail(&mut self, kind: HandoverKind, entry: Entry) {
        self.handovers.push(to_bytes(Handover::new(kind, self.without_owner(entry)).encode()));
    }

    fn cycle(&mut self) -> Option<Vec<u8>> {
        self.requests.drive(&mut self.model);
        self.handovers.drive(&mut self.model);
        self.answers.drive(&mut self.model);
        self.model.set(self.model.pin("requester"), *self.requesters.front().unwrap_or(&0));
        self.model.set(self.model.pin("handover_owner"), self.owner);
        self.model.eval();
        if self.requests.observe(&self.model).is_some() {
            self.requesters.pop_front();
        }
        self.handovers.observe(&self.model);
        assert!(!self.model.is_high(self.model.pin("refused")));
        let answer = self.answers.observe(&self.model);
        self.model.tick();
        self.cycles += 1;
        answer
    }

    /// The next answer: its outcome, `found`, and its two entries.
    fn answer(&mut self) -> (u64, bool, [Entry; 2]) {
        let mut answer = None;
        run_cycles(100_000, |_| {
            answer = self.cycle();
            answer.is_some()
        });
        let answer = answer.expect("it came");
        let owner = ANSWER.get(&answer, "owner") as u16;
        let entry = |name| {
            let bytes = ANSWER.bytes(&answer, name);
            let words = from_bytes(&std::array::from_fn(|i| *bytes.get(i).unwrap_or(&0)));
            let entry = Entry::decode(words)?;
            Some(Entry { clear_of_receives: false, context: entry.context | owner, ..entry })
        };
        let outcome = ANSWER.get(&answer, "outcome");
        self.outcomes[outcome as usize] += 1;
        if outcome == Outcome::Asked as u64 {
            self.owner = owner;
        }
        self.latencies.push(ANSWER.get(&answer, "cycles"));
        let entries = ["own", "partner"].map(|name| entry(name).unwrap_or_default());
        (outcome, ANSWER.get(&answer, "found") == 1, entries)
    }

    /// Checks one answer against the lists. Says whether it was a pause, which has then been ended.
    fn step(&mut self, random: &mut Random) -> bool {
        let (outcome, found, [own, partner]) = self.answer();
        let is = |other: Outcome| outcome == other as u64;
        if is(Outcome::Asked) || is(Outcome::Paused) {
            self.hand_over(is(Outcome::Asked).then_some((own, found)), random);
            return true;
        }
        assert_eq!((own, is(Outcome::Hit).then_some(partner)), self.due.pop_front().unwrap());
        if is(Outcome::Spilled) {
            let spilled = &mut self.spilled[usize::from(own.context & self.owner_bits)];
            spilled[own.role.joins().unwrap() as usize].younger.push_back(own);
        }
        false
    }

    fn finish(&mut self, random: &mut Random) {
        while !self.due.is_empty() {
            self.step(random);
        }
    }

    fn holding(&self, field: &str) -> usize {
        HOLDINGS.get(self.model.bytes(self.model.pin("holdings")), field) as usize
    }

    fn held(&self, queue: Queue) -> usize {
        self.holding(["posted", "unexpected"][queue as usize])
    }

    /// Any evictions and restorations that the contract allows.
    fn hand_over(&mut self, question: Option<(Entry, bool)>, random: &mut Random) {
        let (mut last, owner) = (Handover::default(), usize::from(self.owner));
        for queue in Queue::BOTH {
            let (held, index) = (self.held(queue), queue as usize);
            let numbers_out = queue == Queue::Posted && self.holding("numbers_out") == 1;
            let some = random.random_range(0..=held.min(8));
            let evicting = *[None, None, None, Some(some), Some(held)].choose(random).unwrap();
            let evicting = evicting.filter(|&count| count < 300 || random.random_ratio(1, 50));
            if let Some(count) = evicting {
                let order = Entry { role: queue.role(), length: count as u32, ..Entry::default() };
                self.mail(HandoverKind::Evict, order);
                for _ in 0..count {
                    let (outcome, _, [_, evicted]) = self.answer();
                    assert_eq!(outcome, Outcome::Evicted as u64);
                    self.spilled[owner][index].older.push(evicted);
                }
            }
            let Spilled { older, younger } = &mut self.spilled[owner][index];
            let emptied = evicting == Some(held);
            if emptied {
                older.extend(younger.drain(..));
                younger.extend(older.drain(random.random_range(0..=older.len())..));
            }
            let room = self.limit + evicting.unwrap_or(0) - held;
            let most = if numbers_out && !emptied { 0 } else { room.min(younger.len()) };
            let restoring = *[0, random.random_range(0..=most), most].choose(random).unwrap();
            let restored: Vec<_> = younger.drain(..restoring).collect();

            if let Some((search, found)) = question.filter(|(s, _)| s.role.searches() == queue) {
                assert_eq!(search, self.due[0].0);
                last = self.reply(search, found && !emptied).unwrap_or(last);
            }
            for entry in restored {
                let clear_of_receives = random.random() && self.is_clear_of_receives(&entry);
                self.mail(HandoverKind::Restore, Entry { clear_of_receives, ..entry });
            }
            // The driver may store nothing else while it waits for the next queue's evictions.
            run_cycles(1_000_000, |_| self.cycle().is_none() && self.handovers.is_empty());
        }
        let [receives, messages] = &self.spilled[owner];
        self.handovers.push(to_bytes(
            Handover {
                resume: true,
                older_receives: !receives.older.is_empty(),
                younger_receives: !receives.younger.is_empty(),
                older_messages: !messages.older.is_empty(),
                younger_messages: !messages.younger.is_empty(),
                ..last
            }
            .encode(),
        ));
    }

    fn is_clear_of_receives(&self, new: &Entry) -> bool {
        let overlaps = |old: &Entry| {
            old.context == new.context
                && (old.any_source || new.any_source || old.source == new.source)
                && (old.any_tag || new.any_tag || old.tag == new.tag)
        };
        new.role == Role::Receive
            && !self.spilled[usize::from(self.owner)][0].older.iter().any(overlaps)
    }

    /// Lends the entry that the lists gave, if it is spilled; or else says that the search misses.
    fn reply(&mut self, search: Entry, card_has_one: bool) -> Option<Handover> {
        let Spilled { older, younger } =
            &mut self.spilled[usize::from(self.owner)][search.role.searches() as usize];
        let winner = self.due[0].1;
        let [in_older, in_younger] = [&older[..], younger.make_contiguous()]
            .map(|part| part.iter().position(|entry| Some(*entry) == winner));
        assert!(in_younger.is_none() || !card_has_one || search.role == Role::Cancel);
        match (in_older, in_younger) {
            (None, None) if search.role == Role::Cancel => return None,
            (None, None) => {
                return Some(Handover::new(HandoverKind::KnownMiss, self.without_owner(search)));
            }
            _ if !search.role.takes() => {}
            (Some(at), _) => drop(older.remove(at)),
            (_, Some(at)) => drop(younger.remove(at)),
        }
        Some(Handover::new(HandoverKind::Lend, self.without_owner(winner?)))
    }
}

/// An entry with random baggage, which the matcher must keep without looking at it.
fn entry(role: Role, (context, source, tag): (u16, u16, u32), random: &mut Random) -> Entry {
    let is_message = role == Role::Message;
    Entry {
        tag,
        source,
        context,
        role,
        rts: is_message && random.random(),
        address: random.random::<u64>() >> 16,
        origin: random.random(),
        length: random.random(),
        cookie: random.random_range(0..=MAX_COOKIE),
        ..Entry::default()
    }
}

/// Runs of mostly receives and of mostly messages, so that both queues fill and drain. The keys
/// come from sets of a random size, so that some runs have long lists and others long chains.
fn churn(bench: &mut Bench, random: &mut Random, searches: usize, longest: usize) {
    let mut pool = |most: u32, largest: u32| -> Vec<u32> {
        let mut values = vec![0, largest];
        values.extend((0..random.random_range(0..most)).map(|_| random.random_range(0..=largest)));
        values
    };
    let (mut contexts, sources, tags) = (pool(2, 0xffff), pool(12, 0xffff), pool(200, MAX_TAG));
    contexts.extend(1..=u32::from(bench.owner_bits));
    let wild = *[0.02, 0.2, 0.5].choose(random).unwrap();
    let (mut posting_share, mut aiming) = (0.5, 0.5);
    let mut key = (0, 0, 0);
    for _ in 0..searches {
        if random.random_ratio(1, longest as u32 + 8) {
            posting_share = *[0.03, 0.5, 0.97].choose(random).unwrap();
            aiming = *[0.1, 0.5, 0.9].choose(random).unwrap();
        }
        let role = match random.random_range(0..20) {
            0 => Role::Probe,
            1 => *[Role::Claim, Role::Retire].choose(random).unwrap(),
            2 => Role::Cancel,
            _ if random.random_bool(posting_share) => Role::Receive,
            _ => Role::Message,
        };
        let full =
            role.joins().is_some_and(|own| bench.oracle.queues[own as usize].len() >= longest);
        let role = if full { role.searches().role() } else { role };
        // A key often comes twice running, so that the pipeline must forward.
        if random.random_ratio(2, 3) {
            let mut pick = |values: &[u32]| *values.choose(random).unwrap();
            key = (pick(&contexts) as u16, pick(&sources) as u16, pick(&tags));
        }
        let waiting = &bench.oracle.queues[role.searches() as usize];
        let recent = if random.random() { waiting.last() } else { waiting.choose(random) };
        let target = recent.copied().filter(|_| random.random_bool(aiming));
        key = target.map_or(key, |target| (target.context, target.source, target.tag));
        let mut search = entry(role, key, random);
        if role != Role::Message {
            (search.any_source, search.any_tag) =
                (random.random_bool(wild), random.random_bool(wild));
        }
        bench.request(
            target.filter(|_| role == Role::Cancel).map_or(search, |t| Entry { role, ..t }),
        );

        if random.random_ratio(1, 200) {
            // It would cut another context's hand-over short.
            if bench.owner_bits > 0 {
                bench.finish(random);
                run_cycles(1000, |_| bench.cycle().is_none() && bench.handovers.is_empty());
                bench.owner = random.random_range(0..=bench.owner_bits);
            }
            bench.mail(HandoverKind::Pause, Entry::default());
            while !bench.step(random) {}
        }
        while bench.due.len() > 8 {
            bench.step(random);
        }
    }
    bench.finish(random);
}

#[test]
fn it_agrees_with_plain_lists() {
    for_seeds(4, |random| {
        for (design, limit, searches) in [
            (&DATACENTER_MATCHER, 4096, 20_000),
            (&ECP5_MATCHER, 256, 10_000),
            (&TINY_MATCHER, 4, 20_000),
        ] {
            let mut bench = Bench::stalled(design, limit, MAX_SEQUENCE_NUMBERS, random);
            churn(&mut bench, random, searches, limit - 1);
        }
    });
}

#[test]
fn order_holds_across_any_hand_over() {
    for_seeds(4, |random| {
        for (design, limit) in
            [(&DATACENTER_MATCHER, 1), (&ECP5_MATCHER, 7), (&ECP5_MATCHER, 64), (&TINY_MATCHER, 4)]
        {
            let mut bench = Bench::stalled(design, limit, MAX_SEQUENCE_NUMBERS, random);
            churn(&mut bench, random, 5000, 4 * limit + 4);
            let seen = &bench.outcomes[Outcome::Hit as usize..=Outcome::Evicted as usize];
            assert!(seen.iter().all(|&count| count > 0), "{seen:?}");
        }
    });
}

#[test]
fn contexts_share_the_pipeline_and_keep_their_own_order() {
    for_seeds(4, |random| {
        for (design, owner_bits, limit, longest) in [
            (&DATACENTER_MATCHER, 3, 1024, 100),
            (&DATACENTER_MATCHER, 3, 3, 16),
            (&ECP5_MATCHER, 1, 7, 24),
        ] {
            let bench = Bench::stalled(design, limit, MAX_SEQUENCE_NUMBERS, random);
            churn(&mut Bench { owner_bits, ..bench }, random, 5000, longest);
        }
    });
}

#[test]
fn a_search_of_another_context_costs_no_cycle() {
    for_seeds(1, |random| {
        let cycles = [0, 3].map(|owner_bits| {
            let never = [Stalls::never(), Stalls::never(), Stalls::never()];
            let bench = Bench::new(&DATACENTER_MATCHER, 1024, MAX_SEQUENCE_NUMBERS, never);
            let mut bench = Bench { owner_bits, ..bench };
            for role in [Role::Receive, Role::Message] {
                (0..200).for_each(|n| bench.request(entry(role, (n % 4, 1, 7), random)));
            }
            bench.finish(random);
            bench.cycles
        });
        assert!(cycles[0] == cycles[1] && cycles[0] < 3 * 400 + 10, "{cycles:?}");
    });
}

#[test]
fn order_holds_while_sequence_numbers_run_out() {
    for_seeds(4, |random| {
        for numbers in [1, 3, 16] {
            churn(&mut Bench::stalled(&ECP5_MATCHER, 256, numbers, random), random, 3000, 40);
        }
    });
}

#[test]
fn a_known_miss_spares_the_question_until_the_next_eviction() {
    for_seeds(1, |random| {
        let never = [Stalls::never(), Stalls::never(), Stalls::never()];
        let mut bench = Bench::new(&ECP5_MATCHER, 8, MAX_SEQUENCE_NUMBERS, never);
        let evict = |bench: &mut Bench, random: &mut Random| {
            bench.request(entry(Role::Receive, (0, 0, 1), random));
            bench.finish(random);
            bench.mail(HandoverKind::Pause, Entry::default());
            bench.answer();
            bench.mail(
                HandoverKind::Evict,
                Entry { role: Role::Receive, length: 1, ..Entry::default() },
            );
            bench.answer();
            let resume = Handover { resume: true, older_receives: true, ..Handover::default() };
            bench.handovers.push(to_bytes(resume.encode()));
            run_cycles(1000, |now| bench.cycle().is_none() && now > MISS_CACHE_ENTRIES as u64 + 20);
        };
        let asks = |bench: &mut Bench, tag, random: &mut Random| {
            let message = entry(Role::Message, (0, 0, tag), random);
            bench.requests.push(&to_bytes(message.encode())[..ENTRY_BYTES]);
            let asked = bench.answer().0 == Outcome::Asked as u64;
            if asked {
                let known_miss = Handover::new(HandoverKind::KnownMiss, message);
                let resume = Handover { resume: true, older_receives: true, ..known_miss };
                bench.handovers.push(to_bytes(resume.encode()));
                bench.answer();
            }
            asked
        };
        for _ in 0..2 {
            evict(&mut bench, random);
            let asked = [2, 2, 3, 2, 3].map(|tag| asks(&mut bench, tag, random));
            assert_eq!(asked, [true, false, true, false, false]);
        }
    });
}

type Keys = fn(u32, &mut Random) -> (u16, u32);
const PATTERNS: [(&str, Keys); 7] = [
    ("equal", |_, _| (1, 7)),
    ("consecutive tags", |n, _| (1, n)),
    ("tags 1,024 apart", |n, _| (1, n << 10)),
    ("tags 1,000 apart", |n, _| (1, n * 1000)),
    ("64 sources by 64 tags", |n, _| (n as u16 / 64, n % 64)),
    ("random", |_, random| (random.random(), random.random_range(0..=MAX_TAG))),
    ("mixed", |n, random| PATTERNS[random.random_range(0..6)].1(n, random)),
];

/// Fills either queue to the brim, turns it over once while full, and empties it in random order,
/// with searches back to back. `--nocapture` shows the figures.
#[test]
fn a_match_takes_under_four_cycles_at_any_depth() {
    const STRETCH: usize = 256;
    for_seeds(1, |random| {
        for ((name, keys), queue) in PATTERNS.iter().flat_map(|p| Queue::BOTH.map(|q| (p, q))) {
            let never = [Stalls::never(), Stalls::never(), Stalls::never()];
            let mut bench = Bench::new(&DATACENTER_MATCHER, 4096, MAX_SEQUENCE_NUMBERS, never);
            let mut keys: Vec<_> = (0..4096).map(|n| keys(n, random)).collect();
            let (fills, takes) = (queue.role(), queue.role().searches().role());
            for roles in [&[fills][..], &[takes, fills], &[takes]] {
                for (&(source, tag), &role) in
                    keys.iter().flat_map(|key| roles.iter().map(move |role| (key, role)))
                {
                    bench.request(entry(role, (4, source, tag), random));
                }
                keys.shuffle(random);
            }
            let mut stretches = Vec::new();
            while !bench.due.is_empty() {
                let start = bench.cycles;
                (0..STRETCH).for_each(|_| assert!(!bench.step(random)));
                stretches.push((bench.cycles - start) as f64 / STRETCH as f64);
            }
            let mean = stretches.iter().sum::<f64>() / stretches.len() as f64;
            let slowest = stretches.into_iter().fold(0.0, f64::max);
            let longest = bench.latencies.iter().max().unwrap();
            println!(
                "{name}, {queue:?}: {mean:.2} cycles, {slowest:.2} at worst; latency {longest}"
            );
            assert!(slowest <= 4.0 && *longest <= 20, "{name}");
        }
    });
}
