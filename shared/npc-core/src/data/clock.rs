use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::Vocabulary;
use crate::{Error, Faults, Reason, Result, Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ClockMode {
    Real,
    Scaled,
    Manual,
}

/// How a clock is asked to run. It is written `real`, `manual` or like `60x`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClockSetting {
    pub mode: ClockMode,
    /// Matters only to a scaled clock.
    pub factor: f64,
}

impl std::str::FromStr for ClockSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (ClockMode::parse(text), text.strip_suffix(['x', 'X']).and_then(|factor| factor.parse().ok())) {
            (Ok(mode @ (ClockMode::Real | ClockMode::Manual)), _) => Ok(Self { mode, factor: 0.0 }),
            (_, Some(factor)) if Clock::FACTORS.contains(&factor) => {
                Ok(Self { mode: ClockMode::Scaled, factor })
            }
            _ => Err("must be real, manual, or a factor from 0.001x to 100000x".to_owned()),
        }
    }
}

impl std::fmt::Display for ClockSetting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.mode == ClockMode::Scaled { write!(f, "{}x", self.factor) } else { self.mode.fmt(f) }
    }
}

/// World time as a function of wall time: it stood at `world_anchor` at `wall_anchor`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    pub mode: ClockMode,
    /// World seconds to a wall second: 1 when real, 0 when manual.
    pub factor: f64,
    pub world_anchor: Time,
    pub wall_anchor: Time,
}

impl Clock {
    const FACTORS: std::ops::RangeInclusive<f64> = 0.001..=100_000.0;

    pub fn new(ClockSetting { mode, factor }: ClockSetting, world: Time, wall: Time) -> Result<Self> {
        let factor = match mode {
            ClockMode::Real => 1.0,
            ClockMode::Manual => 0.0,
            ClockMode::Scaled => {
                Faults::gather(|faults| faults.range("factor", factor, Self::FACTORS))?;
                factor
            }
        };
        if mode == ClockMode::Real && world > wall {
            let message =
                format_args!("world time ({world}) is ahead of real time, and never runs backwards");
            return Err(Reason::ClockAhead.because(message));
        }
        let world_anchor = if mode == ClockMode::Real { wall } else { world };
        Ok(Self { mode, factor, world_anchor, wall_anchor: wall })
    }

    pub fn now(&self, wall: Time) -> Time {
        let elapsed = (wall - self.wall_anchor).max(Span::ZERO).millis() as f64 * self.factor;
        (self.world_anchor + Span::from_millis(elapsed as i64)).min(Time::LATEST)
    }

    pub fn switched(&self, setting: ClockSetting, wall: Time) -> Result<Self> {
        // Others go by the old rate until this change commits, so a slower clock starts from where they may get to.
        const LONGEST_COMMIT: Span = Span::from_millis(250);
        let new = Self::new(setting, self.now(wall), wall)?;
        if new.factor < self.factor {
            Self::new(setting, self.now(wall + LONGEST_COMMIT), wall)
        } else {
            Ok(new)
        }
    }

    pub fn setting(&self) -> ClockSetting {
        let factor = if self.mode == ClockMode::Scaled { self.factor } else { 0.0 };
        ClockSetting { mode: self.mode, factor }
    }

    /// Whether files that say `files`, and last said `last`, leave it as an operator has set it.
    /// World time never runs backwards, so they do not start a clock that is stopped.
    pub fn outranks(&self, files: ClockSetting, last: Option<ClockSetting>) -> bool {
        self.mode == ClockMode::Manual || last == Some(files)
    }

    pub fn advanced(&self, by: Span, wall: Time) -> Result<Self> {
        if self.mode == ClockMode::Real {
            return Err(
                Reason::ClockIsReal.because("a real clock cannot be advanced; switch it to manual first")
            );
        }
        let world_anchor = self.now(wall) + by;
        if world_anchor > Time::LATEST {
            return Err(Error::invalid("duration", "would take the clock past the year 3000"));
        }
        Ok(Self { world_anchor, wall_anchor: wall, ..*self })
    }
}
