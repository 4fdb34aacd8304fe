//! The model's enums. The order of each is its numbering in the API and in stored plans and
//! events, so new values go last.

use strum::{Display, IntoStaticStr, VariantArray};

/// An enum whose values each have one spelling.
pub trait Vocabulary: VariantArray + Copy + PartialEq + Into<&'static str> {
    const ALL: &'static [Self] = Self::VARIANTS;

    fn as_str(self) -> &'static str {
        self.into()
    }

    /// Its place among all values, counted from 0.
    fn index(self) -> usize {
        Self::ALL.iter().take_while(|value| **value != self).count()
    }

    /// Letter case does not matter.
    fn parse(text: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|value| value.as_str().eq_ignore_ascii_case(text)).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|value| value.as_str()).collect();
            format!("must be one of {}", known.join(", "))
        })
    }
}

impl<T: VariantArray + Copy + PartialEq + Into<&'static str>> Vocabulary for T {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Archetype {
    LawEnforcement,
    FactionPatrol,
    HostileRaider,
    FactionLeader,
    StationOfficial,
    MissionGiver,
    Trader,
    Researcher,
    Civilian,
    StationSecurity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    OnDuty,
    OffDuty,
    Engaged,
    EngagedPendingArrival,
    Kia,
    Respawning,
    Retired,
    Reassigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Recruit,
    Active,
    Senior,
    Decorated,
    Retired,
    Kia,
    Reassigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Activity {
    Sleep,
    Commute,
    Patrol,
    WorkStation,
    Socialize,
    Dine,
    Train,
    Personal,
    Raid,
    Survey,
    Engaged,
    Reassigned,
    ShiftHandoff,
    ShiftReroute,
    ErrorStranded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum DestructionCause {
    Combat,
    Hazard,
    SelfDestruct,
    AbandonmentExpired,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum LodgingType {
    Barracks,
    OutlawBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum HullClass {
    NpcOnly,
    Merchant,
    Capital,
    Other,
}

impl Archetype {
    /// Those who work in shifts are also those who answer an offence.
    pub fn works_shifts(self) -> bool {
        matches!(
            self,
            Self::LawEnforcement | Self::FactionPatrol | Self::StationSecurity | Self::HostileRaider
        )
    }

    pub fn may_lodge_in(self, lodging: LodgingType) -> bool {
        match self {
            Self::Civilian => false,
            Self::FactionLeader => true,
            other => other.usual_lodging() == lodging,
        }
    }

    pub fn usual_lodging(self) -> LodgingType {
        if self == Self::HostileRaider { LodgingType::OutlawBase } else { LodgingType::Barracks }
    }

    /// The one class that this archetype must fly, if it has no choice.
    pub fn required_hull(self) -> Option<HullClass> {
        match self {
            Self::LawEnforcement => Some(HullClass::NpcOnly),
            Self::Trader => Some(HullClass::Merchant),
            _ => None,
        }
    }

    pub fn may_fly(self, hull: HullClass) -> bool {
        self.required_hull().is_none_or(|required| required == hull)
    }

    pub fn behavior_tree_id(self) -> String {
        self.as_str().to_ascii_lowercase()
    }
}

impl Activity {
    /// Whether a block or a directive may ask for it. The rules set the others.
    pub fn is_plannable(self) -> bool {
        !matches!(
            self,
            Self::Engaged | Self::Reassigned | Self::ShiftHandoff | Self::ShiftReroute | Self::ErrorStranded
        )
    }

    pub fn is_duty(self) -> bool {
        matches!(self, Self::WorkStation | Self::Raid | Self::Survey) || self.is_patrolling()
    }

    pub fn is_patrolling(self) -> bool {
        matches!(self, Self::Patrol | Self::ShiftHandoff | Self::ShiftReroute)
    }

    /// An NPC that has arrived for it is in no sector.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Sleep | Self::Personal)
    }
}
