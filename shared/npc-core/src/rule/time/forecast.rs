//! Says what moves will follow if no call intervenes, by running the tick itself.

use super::tick::{self, Pace};
use crate::data::{Event, Move, NpcId, Profile, SectorId, Whereabouts};
use crate::{Due, Faults, Region, Result, Span, Time, limits};

/// These bound the work.
const MOST_CHORES: usize = 300_000;
const MOST_MOVES: usize = 20_000;
const CHORES_AT_ONCE: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Every move of this NPC.
    Npc(NpcId),
    /// The moves into and out of this sector.
    Sector(SectorId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forecast {
    pub moves: Vec<Move>,
    /// Every move up to and including this time is listed.
    pub until: Time,
}

impl Forecast {
    /// Leaves out what happens at this time or later.
    pub fn end_before(&mut self, time: Time) {
        self.until = self.until.min(time - Span::INSTANT);
        self.moves.retain(|step| step.at < time);
    }
}

impl Subject {
    /// The move that an event tells of this subject, if it tells one. `last` is what the last event about
    /// an NPC that is the subject said, for a story is a move only if it changes that.
    pub fn move_in(self, event: Event, last: &mut Option<Whereabouts>) -> Option<Move> {
        let (step, is_story) = match event {
            Event::Move(step) => (step, false),
            Event::Story(story) => {
                let Profile { npc, whereabouts, .. } = story.profile?;
                (
                    Move {
                        at: story.at,
                        npc_id: npc.id,
                        from_sector: story.from_sector,
                        to: whereabouts,
                        caught_up: false,
                    },
                    true,
                )
            }
        };
        let counts = match self {
            Self::Sector(sector) => (step.from_sector == Some(sector)) != (step.to.sector == Some(sector)),
            Self::Npc(id) if id == step.npc_id => {
                let shown = |it: &Whereabouts| (it.sector, it.activity, it.label.clone());
                let before = last.replace(step.to.clone());
                !is_story || before.as_ref().map(shown) != Some(shown(&step.to))
            }
            Self::Npc(_) => false,
        };
        counts.then_some(step)
    }
}

/// When a forecast of this length ends.
pub fn forecast_end(now: Time, duration: Span) -> Result<Time> {
    Faults::gather(|faults| faults.range("duration", duration, Span::INSTANT..=limits::FORECAST))?;
    Ok(now + duration)
}

/// It changes the region, which the caller must throw away. What is due must be loaded as for [`tick::advance`].
pub fn forecast(
    region: &mut Region<'_>,
    subject: Subject,
    end: Time,
    horizon: Option<Due>,
) -> Result<Forecast> {
    let mut last = match subject {
        Subject::Npc(id) => Some(region.profile(id)?.whereabouts),
        Subject::Sector(_) => None,
    };
    if region.state().paused {
        return Ok(Forecast { moves: Vec::new(), until: end });
    }
    let (mut moves, mut chores) = (Vec::new(), 0);
    while chores < MOST_CHORES && moves.len() < MOST_MOVES {
        let done = tick::advance(region, end, horizon, &|done| done < CHORES_AT_ONCE, Pace::EveryHop)?;
        moves.extend(region.take_news()?.0.into_iter().filter_map(|event| subject.move_in(event, &mut last)));
        chores += done;
        if done < CHORES_AT_ONCE {
            break;
        }
    }
    // The instant of the first chore that was left, or perhaps not loaded, is not complete.
    let mut forecast = Forecast { moves, until: end };
    region
        .next_due_at()
        .into_iter()
        .chain(horizon.map(|last| last.at))
        .for_each(|at| forecast.end_before(at));
    Ok(forecast)
}
