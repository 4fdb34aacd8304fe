//! The columns of an NPC that the basic view needs.

use npc_core::{Archetype, Basics, Career, Stage};
use uuid::Uuid;

use super::PositionRow;
use crate::format::StoredCareer;
use crate::table::row;
use crate::types::{Json, PgEnum};

row!(BasicRow in npc_characters by "id" {
    id: Uuid,
    home_region_id: Uuid,
    key: Option<String>,
    name: String,
    title: Option<String>,
    faction_code: String,
    archetype: PgEnum<Archetype>,
    lifecycle_stage: PgEnum<Stage>,
    roster_id: Option<Uuid>,
    role: Option<String>,
    ship_id: Option<Uuid>,
    career: Json,
});

pub type BasicRows = (BasicRow, PositionRow);

impl BasicRow {
    pub fn basics(self, position: &PositionRow) -> Basics {
        // As in the whole view, a career that cannot be read has its defaults.
        let career = Career::from(serde_json::from_str::<StoredCareer>(&self.career.0).unwrap_or_default());
        Basics {
            id: self.id.into(),
            key: self.key,
            name: self.name,
            title: self.title,
            faction_code: self.faction_code,
            archetype: self.archetype.0,
            home_region_id: self.home_region_id.into(),
            roster_id: self.roster_id.map(Into::into),
            role: self.role,
            lifecycle_stage: self.lifecycle_stage.0,
            ship_id: self.ship_id.map(Into::into),
            engagement_id: career.engagement_id,
            whereabouts: position.whereabouts(),
        }
    }
}
