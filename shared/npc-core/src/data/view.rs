//! How much of an NPC a reader is shown.

use std::borrow::Cow;

use crate::data::{Archetype, EngagementId, NpcId, Profile, RegionId, RosterId, ShipId, Stage, Whereabouts};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum View {
    Basic,
    #[default]
    Full,
}

/// The basic view: who, where, doing what, and going where.
#[derive(Clone, Debug, PartialEq)]
pub struct Basics {
    pub id: NpcId,
    pub key: Option<String>,
    pub name: String,
    pub title: Option<String>,
    pub faction_code: String,
    pub archetype: Archetype,
    pub home_region_id: RegionId,
    pub roster_id: Option<RosterId>,
    pub role: Option<String>,
    pub lifecycle_stage: Stage,
    pub ship_id: Option<ShipId>,
    pub engagement_id: Option<EngagementId>,
    pub whereabouts: Whereabouts,
}

/// An NPC in the view that was asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Viewed {
    Basic(Basics),
    Full(Profile),
}

impl Basics {
    pub fn of(Profile { npc, whereabouts, .. }: &Profile) -> Self {
        Self {
            id: npc.id,
            key: npc.key.clone(),
            name: npc.name.clone(),
            title: npc.title.clone(),
            faction_code: npc.faction_code.clone(),
            archetype: npc.archetype,
            home_region_id: npc.home_region_id,
            roster_id: npc.roster_id,
            role: npc.role().map(str::to_owned),
            lifecycle_stage: npc.stage(),
            ship_id: npc.ship.map(|ship| ship.id),
            engagement_id: npc.career.engagement_id,
            whereabouts: whereabouts.clone(),
        }
    }
}

impl Viewed {
    pub fn id(&self) -> NpcId {
        match self {
            Self::Basic(basics) => basics.id,
            Self::Full(profile) => profile.npc.id,
        }
    }

    pub fn home_region_id(&self) -> RegionId {
        match self {
            Self::Basic(basics) => basics.home_region_id,
            Self::Full(profile) => profile.npc.home_region_id,
        }
    }

    /// Not dead for good, and not retired.
    pub fn is_serving(&self) -> bool {
        match self {
            Self::Basic(basics) => !matches!(basics.lifecycle_stage, Stage::Kia | Stage::Retired),
            Self::Full(profile) => profile.npc.is_serving(),
        }
    }

    pub fn whereabouts(&self) -> &Whereabouts {
        match self {
            Self::Basic(basics) => &basics.whereabouts,
            Self::Full(profile) => &profile.whereabouts,
        }
    }

    pub fn basics(&self) -> Cow<'_, Basics> {
        match self {
            Self::Basic(basics) => Cow::Borrowed(basics),
            Self::Full(profile) => Cow::Owned(Basics::of(profile)),
        }
    }
}
