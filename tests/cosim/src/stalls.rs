use crate::Random;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Says in which cycles a driver holds back.
pub struct Stalls {
    /// `None` never stalls.
    random: Option<Random>,
    share: f64,
    cycles_left: u32,
}

impl Stalls {
    pub fn never() -> Self {
        Self { random: None, share: 0.0, cycles_left: 0 }
    }

    /// Stretches of full speed, of stutter and of standstill, so that queues both fill and drain.
    pub fn random(random: &mut Random) -> Self {
        Self { random: Some(Random::from_rng(random)), ..Self::never() }
    }

    /// Whether to stall in this cycle.
    pub fn now(&mut self) -> bool {
        let Some(random) = &mut self.random else { return false };
        if self.cycles_left == 0 {
            self.cycles_left = random.random_range(1..64);
            self.share = *[0.0, 0.0, 0.1, 0.5, 0.9, 1.0].choose(random).expect("not empty");
        }
        self.cycles_left -= 1;
        random.random_bool(self.share)
    }
}
