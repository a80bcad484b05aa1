//! Seeded chance, so that every run tells the same story.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn weighted<T: Copy>(&mut self, choices: &[(T, u32)]) -> T {
        let tickets: Vec<_> =
            choices.iter().flat_map(|(choice, weight)| (0..*weight).map(move |_| choice)).collect();
        *tickets[self.below(tickets.len())]
    }
}
