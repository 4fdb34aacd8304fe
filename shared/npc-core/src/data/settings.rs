use crate::{Faults, Span, limits};

/// What operators can tune for the whole world. A change affects new deadlines only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub hop_time: Span,
    pub training_period: Span,
    pub seniority_period: Span,
    pub respawn_delay: Span,
    pub engagement_lease: Span,
    /// The game's tick, in which content definitions count their respawn delay.
    pub tick_length: Span,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hop_time: Span::minutes(1),
            training_period: Span::days(7),
            seniority_period: Span::days(90),
            respawn_delay: Span::minutes(15),
            engagement_lease: Span::hours(1),
            tick_length: Span::from_millis(50),
        }
    }
}

impl Settings {
    pub fn check(&self, faults: &mut Faults) {
        let (second, longest) = (Span::seconds(1), limits::LONGEST_SPAN);
        faults.range("hop_time", self.hop_time, second..=Span::days(1));
        faults.range("training_period", self.training_period, second..=longest);
        faults.range("seniority_period", self.seniority_period, second..=longest);
        faults.range("respawn_delay", self.respawn_delay, second..=longest);
        faults.range("engagement_lease", self.engagement_lease, second..=longest);
        faults.range("tick_length", self.tick_length, Span::INSTANT..=Span::minutes(1));
    }
}
