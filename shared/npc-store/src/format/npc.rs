//! The JSON columns of an NPC.

use chrono::{DateTime, Utc};
use npc_core::{
    Activity, Affinity, Backstory, Career, Decoration, Directive, Npc, NpcId, Place, Promotion, RegionId,
    RoleHistory, RosterId, Seniority, Stint, Time,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Stored, is_default, stored};
use crate::types::PgEnum;

stored!(RoleHistory as StoredRoleHistory {
    current_role: Option<String>,
    role_history: Vec<Stint>,
    promotion_eligible_at: Option<Time>,
    decorations: Vec<Decoration>,
});

stored!(Stint as StoredStint {
    role: String,
    region_id: RegionId,
    started_at: Time,
    ended_at: Option<Time>,
    reason: String,
    end_reason: Option<String>,
});

stored!(Decoration as StoredDecoration {
    medal_id: String,
    awarded_at: Time,
    reason: String,
});

stored!(Backstory as StoredBackstory {
    origin: String,
    personality_traits: Vec<String>,
    skills: Vec<String>,
    voice_pack: String,
    portrait_id: String,
});

stored!(Affinity as StoredAffinity {} optional {
    allies: Vec<NpcId>,
    rivals: Vec<NpcId>,
});

#[derive(Serialize, Deserialize)]
pub struct StoredDirective {
    activity: Option<PgEnum<Activity>>,
    place: <Place as Stored>::Form,
    starts_at: DateTime<Utc>,
    ends_at: DateTime<Utc>,
    reason: String,
    roster_id: Option<Uuid>,
    /// Whether it has begun. Another may outrank it.
    in_force: bool,
    #[serde(default)]
    serial: i64,
    #[serde(skip_serializing_if = "is_default")]
    key: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    priority: i32,
    #[serde(skip_serializing_if = "is_default")]
    label: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    reserved: bool,
}

impl Stored for Directive {
    type Form = StoredDirective;

    fn to_stored(&self) -> StoredDirective {
        StoredDirective {
            activity: self.activity.to_stored(),
            place: self.place.to_stored(),
            starts_at: self.starts_at.utc(),
            ends_at: self.ends_at.utc(),
            reason: self.reason.clone(),
            roster_id: self.roster_id.to_stored(),
            in_force: self.has_begun,
            serial: self.serial,
            key: self.key.clone(),
            priority: self.priority,
            label: self.label.to_stored(),
            reserved: self.reserved,
        }
    }

    fn from_stored(form: StoredDirective) -> Self {
        Self {
            activity: Stored::from_stored(form.activity),
            place: Stored::from_stored(form.place),
            starts_at: form.starts_at.into(),
            ends_at: form.ends_at.into(),
            reason: form.reason,
            roster_id: Stored::from_stored(form.roster_id),
            has_begun: form.in_force,
            serial: form.serial,
            key: form.key,
            priority: form.priority,
            label: Stored::from_stored(form.label),
            reserved: form.reserved,
        }
    }
}

stored!(Promotion as StoredPromotion {
    roster_id: RosterId,
    seat: u32,
    pending_at: Time,
});

/// It also holds the one date of [`Life`] that has no column.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredCareer {
    serial: i64,
    #[serde(skip_serializing_if = "is_default")]
    graduates_at: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "is_default")]
    senior_at: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "is_default")]
    retires_at: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "is_default")]
    pub transfer_ends_at: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "is_default")]
    promotion: Option<StoredPromotion>,
    #[serde(skip_serializing_if = "is_default")]
    regarded_by: StoredAffinity,
    #[serde(skip_serializing_if = "is_default")]
    engagement_id: Option<Uuid>,
    deaths: u32,
}

impl StoredCareer {
    pub fn of(npc: &Npc) -> Self {
        let Career {
            serial,
            graduates_at,
            seniority,
            retires_at,
            promotion,
            regarded_by,
            engagement_id,
            deaths,
        } = &npc.career;
        Self {
            serial: *serial,
            graduates_at: graduates_at.to_stored(),
            senior_at: seniority.due_at().to_stored(),
            retires_at: retires_at.to_stored(),
            transfer_ends_at: npc.life.arrives_at().to_stored(),
            promotion: promotion.to_stored(),
            regarded_by: regarded_by.to_stored(),
            engagement_id: engagement_id.to_stored(),
            deaths: *deaths,
        }
    }
}

impl From<StoredCareer> for Career {
    fn from(form: StoredCareer) -> Self {
        Self {
            serial: form.serial,
            graduates_at: Stored::from_stored(form.graduates_at),
            seniority: form.senior_at.map_or(Seniority::Senior, |at| Seniority::DueAt(at.into())),
            retires_at: Stored::from_stored(form.retires_at),
            promotion: Stored::from_stored(form.promotion),
            regarded_by: Stored::from_stored(form.regarded_by),
            engagement_id: Stored::from_stored(form.engagement_id),
            deaths: form.deaths,
        }
    }
}
