//! Work that is bounded by counting steps, so that the answer is the same on every machine.

pub const FOR_AN_EXAMPLE: u64 = 1_000_000;

/// The question was left open: the effort ran out, or the schema is beyond this engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Undecided;

/// The steps that may still be taken. One step is about one keyword looked at.
#[derive(Debug, Clone, Copy)]
pub struct Effort(u64);

impl Effort {
    pub fn new(steps: u64) -> Self {
        Self(steps)
    }

    pub fn left(self) -> u64 {
        self.0
    }

    /// Counts work that cannot be refused. The next [`Self::spend`] notices.
    pub fn charge(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps as u64);
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Undecided> {
        self.charge(steps);
        if self.0 == 0 { Err(Undecided) } else { Ok(()) }
    }
}
