use strum::{Display, IntoStaticStr, VariantArray};

use crate::Time;
use crate::data::{
    Archetype, Death, Engagement, Flags, LodgingId, NpcId, Profile, RosterId, SectorId, Whereabouts,
};

/// `events.proto` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    NpcMoved,
    NpcSpawned,
    NpcUpdated,
    NpcDeleted,
    NpcStranded,
    NpcRecovered,
    NpcSetAside,
    NpcGraduated,
    NpcBecameSenior,
    NpcDecorated,
    NpcPromotionPending,
    NpcPromoted,
    NpcBecamePrimary,
    NpcRetired,
    NpcDeparted,
    NpcReassigned,
    NpcReportedForDuty,
    NpcDied,
    NpcRespawned,
    NpcSucceeded,
    NpcEngaged,
    NpcReleased,
    ShipAssigned,
    ShipLost,
    ShiftPreempted,
    ShiftRerouted,
    DirectiveSet,
    DirectiveEnded,
    EngagementWaiting,
    EngagementStarted,
    EngagementExtended,
    EngagementResolved,
    EngagementExpired,
    MassKillAlert,
    RosterChanged,
    RosterDeleted,
    LodgingChanged,
    LodgingDeleted,
    RegionProvisioned,
    RegionUpdated,
    RegionDeleted,
    MapUpdated,
    ClockChanged,
    SettingsChanged,
    ContentChanged,
    Unreadable,
    NpcDataChanged,
    EngagementMoved,
    FlagsChanged,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Move(Move),
    Story(Box<Story>),
}

/// A hop or a change of activity. Nearly all events are these, so they are small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub at: Time,
    pub npc_id: NpcId,
    pub from_sector: Option<SectorId>,
    pub to: Whereabouts,
    /// It stands for any number of hops.
    pub caught_up: bool,
}

/// Anything else that happens.
#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    pub at: Time,
    pub kind: EventKind,
    pub headline: String,
    /// The NPC as the event left it.
    pub profile: Option<Profile>,
    pub from_sector: Option<SectorId>,
    pub sector: Option<SectorId>,
    pub roster_id: Option<RosterId>,
    pub lodging_id: Option<LodgingId>,
    pub engagement: Option<Engagement>,
    pub death: Option<Death>,
    pub added_flags: Flags,
    pub removed_flags: Flags,
}

impl Story {
    /// The headline quotes users' names, and becomes one plain line whatever they hold.
    pub fn new(at: Time, kind: EventKind, headline: String) -> Self {
        let headline = if headline.contains(is_unprintable) {
            headline.replace(is_unprintable, "\u{fffd}")
        } else {
            headline
        };
        let (profile, engagement, death) = (None, None, None);
        let (from_sector, sector, roster_id, lodging_id) = (None, None, None, None);
        let (added_flags, removed_flags) = Default::default();
        Self {
            at,
            kind,
            headline,
            profile,
            from_sector,
            sector,
            roster_id,
            lodging_id,
            engagement,
            death,
            added_flags,
            removed_flags,
        }
    }

    pub fn ship_needed(&self) -> bool {
        matches!(self.kind, EventKind::NpcSpawned | EventKind::NpcRespawned | EventKind::ShipLost)
    }

    /// It has just taken a seat, and no bed was free.
    pub fn unhoused(&self) -> bool {
        matches!(self.kind, EventKind::NpcSpawned | EventKind::NpcPromoted | EventKind::NpcReassigned)
            && self.profile.as_ref().is_some_and(|Profile { npc, .. }| {
                npc.seat.is_some() && npc.lodging.is_none() && npc.archetype != Archetype::Civilian
            })
    }
}

impl From<Story> for Event {
    fn from(story: Story) -> Self {
        Self::Story(Box::new(story))
    }
}

impl Event {
    pub fn at(&self) -> Time {
        match self {
            Self::Move(step) => step.at,
            Self::Story(story) => story.at,
        }
    }

    pub fn kind(&self) -> EventKind {
        match self {
            Self::Move(_) => EventKind::NpcMoved,
            Self::Story(story) => story.kind,
        }
    }

    pub fn npc_id(&self) -> Option<NpcId> {
        match self {
            Self::Move(step) => Some(step.npc_id),
            Self::Story(story) => story.profile.as_ref().map(|profile| profile.npc.id),
        }
    }

    /// Where it came from, and where it happened.
    pub fn sectors(&self) -> [Option<SectorId>; 2] {
        match self {
            Self::Move(step) => [step.from_sector, step.to.sector],
            Self::Story(story) => [story.from_sector, story.sector],
        }
    }
}

/// Controls, line breaks, and the marks that change the direction of what follows.
fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
