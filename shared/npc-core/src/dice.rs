use std::hash::{Hash, Hasher};

use siphasher::sip128::{Hasher128, SipHasher13};
use uuid::{Builder, Uuid};

use crate::Span;

/// Random choices that depend only on what they are for, and are the same on every platform.
#[derive(Clone)]
pub struct Dice(SipHasher13);

impl Dice {
    pub fn new(purpose: &str) -> Self {
        Self(SipHasher13::new()).with(purpose)
    }

    #[must_use]
    pub fn with(mut self, key: impl AsRef<[u8]>) -> Self {
        self.0.write(key.as_ref());
        self.0.write(&[0xff]);
        self
    }

    #[must_use]
    pub fn with_number(self, key: impl Into<i128>) -> Self {
        self.with(key.into().to_le_bytes())
    }

    /// Makes the dice depend on all of a value. The result may differ between releases.
    #[must_use]
    pub fn with_value(mut self, value: &impl Hash) -> Self {
        value.hash(&mut self.0);
        self
    }

    pub fn roll(&mut self) -> u128 {
        self.0.write(&[1]);
        self.0.finish128().as_u128()
    }

    /// A number in `0..bound`, or 0 if that is empty.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.roll() as u64 % bound.max(1) as u64) as usize
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.get(self.below(choices.len()))
    }

    /// A length from nothing up to and including `most`.
    pub fn up_to(&mut self, most: Span) -> Span {
        Span::from_millis((self.roll() % (most.millis().max(0) as u128 + 1)) as i64)
    }

    pub fn uuid(&mut self) -> Uuid {
        Builder::from_random_bytes(self.roll().to_be_bytes()).into_uuid()
    }
}
