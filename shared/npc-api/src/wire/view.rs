use npc_core::{Basics, Faults, View, Viewed, display_name};

use super::{FromWire, ToWire};
use crate::v1::{self, NpcView};

impl FromWire<i32> for View {
    fn from_wire(number: &i32, faults: &mut Faults) -> Self {
        let view = NpcView::try_from(*number);
        faults.require(view.is_ok(), "", "is not a value of this enum");
        match view.unwrap_or_default() {
            NpcView::Basic => Self::Basic,
            NpcView::Unspecified | NpcView::Full => Self::Full,
        }
    }
}

impl ToWire<v1::Npc> for Basics {
    fn to_wire(&self) -> v1::Npc {
        let whereabouts = &self.whereabouts;
        v1::Npc {
            id: self.id.to_wire(),
            key: self.key.to_wire(),
            name: self.name.clone(),
            title: self.title.to_wire(),
            display_name: display_name(self.title.as_deref(), &self.name),
            faction_code: self.faction_code.clone(),
            archetype: self.archetype.to_wire(),
            home_region_id: self.home_region_id.to_wire(),
            roster_id: self.roster_id.to_wire(),
            role: self.role.to_wire(),
            lifecycle_stage: self.lifecycle_stage.to_wire(),
            ship_id: self.ship_id.to_wire(),
            engagement_id: self.engagement_id.to_wire(),
            status: whereabouts.status.to_wire(),
            current_activity: whereabouts.activity.to_wire(),
            activity_label: whereabouts.label.to_wire(),
            current_sector_id: whereabouts.sector.to_wire(),
            current_sector_name: whereabouts.sector.and(whereabouts.sector_name.clone()).to_wire(),
            resting_sector_id: whereabouts.resting_sector.to_wire(),
            resting_sector_name: whereabouts.resting_sector.and(whereabouts.sector_name.clone()).to_wire(),
            last_seen_at: whereabouts.last_seen_at.to_wire(),
            travel: whereabouts.heading.to_wire(),
            ..v1::Npc::default()
        }
    }
}

impl ToWire<v1::Npc> for Viewed {
    fn to_wire(&self) -> v1::Npc {
        match self {
            Self::Basic(basics) => basics.to_wire(),
            Self::Full(profile) => profile.to_wire(),
        }
    }
}
