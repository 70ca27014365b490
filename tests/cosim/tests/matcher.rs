//! The matcher against two plain lists.

use matchwire_cosim::designs::{DATACENTER_MATCHER, ECP5_MATCHER, TINY_MATCHER};
use matchwire_cosim::{Design, Drain, Feed, Fields, Model, Random, Stalls, for_seeds, run_cycles};
use matchwire_hw::matching::{Answer, Request};
use matchwire_model::{Envelope, Full, ListMatcher, Pattern};
use matchwire_spec::MAX_TAG;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

const REQUEST: Fields = Fields(Request::FIELDS);
const ANSWER: Fields = Fields(Answer::FIELDS);

#[derive(Clone, Copy, Debug)]
enum Operation {
    Post(Pattern),
    Arrive(Envelope),
}

/// What the matcher keeps without looking at it.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Baggage {
    address: u64,
    length: u64,
    cookie: u64,
}

struct Bench {
    model: Model,
    requests: Feed,
    answers: Drain,
    oracle: ListMatcher<Baggage, (Baggage, u64, u64)>,
    /// Receives refused for want of a sequence number.
    exhausted: usize,
}

impl Bench {
    fn new(design: &'static Design, limit: usize, stalls: [Stalls; 2]) -> Self {
        let mut model = Model::new(design, "matcher");
        model.set(model.pin("limit"), limit as u64);
        let [request_stalls, answer_stalls] = stalls;
        let requests = Feed::new(&model, "request", request_stalls);
        let answers = Drain::new(&model, "answer", answer_stalls);
        Self { model, requests, answers, oracle: ListMatcher::new(limit), exhausted: 0 }
    }

    /// Checks one answer against the lists, and gives its cycles from request to answer.
    fn check(&mut self, operation: Operation, random: &mut Random) -> u64 {
        let mut bits = |width: u32| random.random::<u64>() >> (64 - width);
        let own = Baggage { address: bits(48), length: bits(32), cookie: bits(24) };
        let (offer, origin) = (bits(1), bits(16));
        let (posting, Pattern { context, source, tag }) = match operation {
            Operation::Post(pattern) => (true, pattern),
            Operation::Arrive(envelope) => (false, exactly(envelope)),
        };
        self.requests.push(REQUEST.pack(&[
            ("posting", posting.into()),
            ("any_source", source.is_none().into()),
            ("any_tag", tag.is_none().into()),
            ("context", context.into()),
            ("source", source.map_or(bits(16), u64::from)),
            ("tag", tag.map_or(bits(28), u64::from)),
            ("address", own.address),
            ("length", own.length),
            ("cookie", own.cookie),
            ("offer", offer),
            ("origin", origin),
        ]));
        let (answer, cycles) = self.exchange();
        let field = |name: &str| ANSWER.get(&answer, name);
        let half = |side| Baggage {
            address: field(&format!("{side}_address")),
            length: field(&format!("{side}_length")),
            cookie: field(&format!("{side}_cookie")),
        };
        let envelope =
            Envelope { context, source: field("source") as u16, tag: field("tag") as u32 };
        let message = (envelope, (half("message"), field("offer"), field("origin")));
        let pair = (field("hit") == 1).then_some((message, half("receive")));
        let answered = if field("full") == 1 { Err(Full) } else { Ok(pair) };

        let expected = match operation {
            Operation::Post(pattern) => {
                self.oracle.post(pattern, own).map(|hit| hit.map(|message| (message, own)))
            }
            Operation::Arrive(envelope) => {
                let message = (own, offer, origin);
                let outcome = self.oracle.arrive(envelope, message);
                outcome.map(|hit| hit.map(|receive| ((envelope, message), receive)))
            }
        };
        assert_eq!(answered, expected, "{operation:?}");
        assert_eq!(field("posting") == 1, posting);
        if field("exhausted") == 1 && expected == Ok(None) {
            assert!(posting && self.oracle.posted.len() > 1, "nothing old is posted");
            self.oracle.posted.pop();
            self.exhausted += 1;
        }
        cycles
    }

    /// The answer to the waiting request, and how long after the request it was first offered.
    fn exchange(&mut self) -> (Vec<u8>, u64) {
        let (mut asked, mut offered, mut answer) = (0, None, None);
        let valid = self.model.pin("answer_valid");
        run_cycles(100_000, |now| {
            self.requests.drive(&mut self.model);
            self.answers.drive(&mut self.model);
            self.model.eval();
            if self.requests.observe(&self.model).is_some() {
                asked = now;
                let length = |queue| self.model.get(self.model.pin(queue)) as usize;
                assert_eq!(length("posted_length"), self.oracle.posted.len());
                assert_eq!(length("unexpected_length"), self.oracle.unexpected.len());
            }
            offered = offered.or(self.model.is_high(valid).then_some(now));
            answer = self.answers.observe(&self.model);
            self.model.tick();
            answer.is_some()
        });
        (answer.expect("it ended"), offered.expect("it ended") - asked)
    }
}

fn exactly(Envelope { context, source, tag }: Envelope) -> Pattern {
    Pattern { context, source: Some(source), tag: Some(tag) }
}

/// Runs of mostly receives and of mostly messages, so that both queues fill and drain. The keys
/// come from sets of a random size, so that some runs have long lists and others long chains.
fn churn(bench: &mut Bench, random: &mut Random, operations: usize) {
    let mut pool = |most: u32, largest: u32| -> Vec<u32> {
        let mut values = vec![0, largest];
        values.extend((0..random.random_range(0..most)).map(|_| random.random_range(0..=largest)));
        values
    };
    let (contexts, sources, tags) = (pool(2, 0xffff), pool(12, 0xffff), pool(200, MAX_TAG));
    let wild = *[0.02, 0.2, 0.5].choose(random).unwrap();
    let mut posting_share = 0.5;
    for _ in 0..operations {
        if random.random_ratio(1, 2 * bench.oracle.capacity as u32 + 8) {
            posting_share = *[0.03, 0.5, 0.97].choose(random).unwrap();
        }
        let mut pick = |values: &[u32]| *values.choose(random).unwrap();
        let mut envelope = Envelope {
            context: pick(&contexts) as u16,
            source: pick(&sources) as u16,
            tag: pick(&tags),
        };
        let operation = if random.random_bool(posting_share) {
            if let Some(waiting) =
                bench.oracle.unexpected.choose(random).filter(|_| random.random())
            {
                envelope = waiting.0;
            }
            let source = (!random.random_bool(wild)).then_some(envelope.source);
            let tag = (!random.random_bool(wild)).then_some(envelope.tag);
            Operation::Post(Pattern { context: envelope.context, source, tag })
        } else {
            if let Some((waiting, _)) =
                bench.oracle.posted.choose(random).filter(|_| random.random())
            {
                envelope.context = waiting.context;
                envelope.source = waiting.source.unwrap_or(envelope.source);
                envelope.tag = waiting.tag.unwrap_or(envelope.tag);
            }
            Operation::Arrive(envelope)
        };
        bench.check(operation, random);
    }
}

fn stalled(design: &'static Design, limit: usize, random: &mut Random) -> Bench {
    Bench::new(design, limit, [Stalls::random(random), Stalls::random(random)])
}

#[test]
fn it_agrees_with_plain_lists() {
    for_seeds(4, |random| {
        for (design, limit, operations) in [
            (&DATACENTER_MATCHER, 4096, 20_000),
            (&DATACENTER_MATCHER, 7, 1000),
            (&ECP5_MATCHER, 256, 5000),
            (&ECP5_MATCHER, 1, 500),
        ] {
            let mut bench = stalled(design, limit, random);
            churn(&mut bench, random, operations);
            assert_eq!(bench.exhausted, 0);
        }
    });
}

/// Four entries, eight buckets and 5-bit sequence numbers: chains, refusals and wraps are routine.
#[test]
fn order_holds_while_sequence_numbers_wrap() {
    for_seeds(20, |random| churn(&mut stalled(&TINY_MATCHER, 4, random), random, 3000));
}

#[test]
fn a_receive_that_outstays_the_numbers_stops_new_ones_until_it_leaves() {
    for_seeds(1, |random| {
        let mut bench = stalled(&TINY_MATCHER, 4, random);
        let [old, new] = [1, 2].map(|tag| Envelope { context: 0, source: 0, tag });
        bench.check(Operation::Post(exactly(old)), random);
        let mut passed = 0;
        loop {
            bench.check(Operation::Post(exactly(new)), random);
            if bench.exhausted > 0 || passed == 32 {
                break;
            }
            bench.check(Operation::Arrive(new), random);
            passed += 1;
        }
        // The old receive has number 0, and 15 would end the second quarter of 32.
        assert_eq!(passed, 14);
        bench.check(Operation::Arrive(old), random);
        bench.check(Operation::Post(exactly(new)), random);
        assert_eq!((bench.exhausted, bench.oracle.posted.len()), (1, 1));
    });
}

/// Fills either queue to the brim and empties it in random order. `--nocapture` shows the figures.
#[test]
fn a_match_takes_as_long_at_any_depth() {
    type Keys = fn(u32, &mut Random) -> (u16, u32);
    let kinds: [(&str, Keys, u64); 6] = [
        ("equal", |_, _| (1, 7), 7),
        ("consecutive tags", |n, _| (1, n), 10),
        ("tags 1,024 apart", |n, _| (1, n << 10), 10),
        ("tags 1,000 apart", |n, _| (1, n * 1000), 16),
        ("64 sources by 64 tags", |n, _| (n as u16 / 64, n % 64), 16),
        ("random", |_, random| (random.random(), random.random_range(0..=MAX_TAG)), 16),
    ];
    for_seeds(1, |random| {
        for ((name, keys, worst_allowed), posted_first) in
            kinds.iter().flat_map(|k| [(k, true), (k, false)])
        {
            let mut bench =
                Bench::new(&DATACENTER_MATCHER, 4096, [Stalls::never(), Stalls::never()]);
            let envelope = |(source, tag)| Envelope { context: 4, source, tag };
            let mut envelopes: Vec<_> = (0..4096).map(|n| envelope(keys(n, random))).collect();
            let mut cycles = Vec::new();
            for posting in [posted_first, !posted_first] {
                for &envelope in &envelopes {
                    let operation = if posting {
                        Operation::Post(exactly(envelope))
                    } else {
                        Operation::Arrive(envelope)
                    };
                    cycles.push(bench.check(operation, random));
                }
                envelopes.shuffle(random);
            }
            let mean = |cycles: &[u64]| cycles.iter().sum::<u64>() as f64 / cycles.len() as f64;
            let worst_mean = cycles.chunks(256).map(mean).fold(0.0, f64::max);
            let worst = *cycles.iter().max().unwrap();
            println!(
                "{name}, posted first {posted_first}: mean at most {worst_mean:.1}, worst {worst}"
            );
            assert!(worst_mean <= 9.0 && worst <= *worst_allowed, "{name}");
        }
    });
}
