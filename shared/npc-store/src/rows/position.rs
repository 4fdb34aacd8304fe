use std::sync::Arc;

use diesel::pg::Pg;
use diesel::prelude::*;
use npc_core::{
    Activity, Errand, Motion, Npc, NpcId, Presence, Profile, RegionId, SectorId, Status, Time, Whereabouts,
};
use uuid::Uuid;

use super::{NpcRow, Timestamp};
use crate::cache::Caches;
use crate::format::plan;
use crate::schedules::Schedules;
use crate::schema::{npc_characters as npcs, npc_positions as positions};
use crate::table::row;
use crate::types::PgEnum;

row!(PositionRow in npc_positions by "npc_id" {
    npc_id: Uuid,
    region_id: Uuid,
    last_seen_at: Timestamp,
    due_at: Option<Timestamp>,
    current_sector_id: Option<i32>,
    resting_sector_id: Option<i32>,
    current_activity: PgEnum<Activity>,
    status: PgEnum<Status>,
    indexed: bool,
    plan: Vec<u8>,
    set_aside_reason: Option<String>,
});

/// An NPC's two rows.
pub type NpcRows = (NpcRow, PositionRow);
type Joined = diesel::dsl::InnerJoin<npcs::table, positions::table>;
type Selection = (diesel::dsl::AsSelect<NpcRow, Pg>, diesel::dsl::AsSelect<PositionRow, Pg>);

pub fn everyone<'a>() -> diesel::dsl::IntoBoxed<'a, diesel::dsl::Select<Joined, Selection>, Pg> {
    npcs::table
        .inner_join(positions::table)
        .select((NpcRow::as_select(), PositionRow::as_select()))
        .into_boxed()
}

/// The schedules that these NPCs live by.
pub fn schedules_of<'r>(
    conn: &mut PgConnection,
    caches: &Caches,
    rows: impl IntoIterator<Item = &'r NpcRows>,
) -> crate::Result<Schedules> {
    caches.schedules.get(conn, rows.into_iter().flat_map(|(record, _)| record.schedule_ids()))
}

impl PositionRow {
    pub fn of(region: RegionId, id: NpcId, motion: &Motion, indexed: bool) -> Self {
        let Whereabouts { sector, resting_sector, activity, status, last_seen_at, .. } = motion.whereabouts();
        Self {
            npc_id: id.0,
            region_id: region.0,
            last_seen_at: last_seen_at.utc(),
            due_at: motion.due_at().map(Time::utc),
            current_sector_id: sector.map(|sector| sector.0),
            resting_sector_id: resting_sector.map(|sector| sector.0),
            current_activity: PgEnum(activity),
            status: PgEnum(status),
            indexed,
            plan: plan::encode(motion),
            set_aside_reason: motion.set_aside.clone(),
        }
    }

    /// Its plan, unless that is unreadable or is not what the columns say.
    fn motion(&self) -> Option<Motion> {
        plan::decode(&self.plan).filter(|motion| {
            let Whereabouts { sector, activity, status, last_seen_at, .. } = motion.whereabouts();
            Whereabouts::bare(sector, activity, status, last_seen_at) == self.columns()
                && motion.due_at() == self.due_at.map(Time::from)
        })
    }

    fn columns(&self) -> Whereabouts {
        Whereabouts::bare(
            self.current_sector_id.map(SectorId),
            self.current_activity.0,
            self.status.0,
            self.last_seen_at.into(),
        )
    }

    pub fn whereabouts(&self) -> Whereabouts {
        self.motion().map_or_else(|| self.columns(), |motion| motion.whereabouts())
    }

    pub fn profile(self, record: NpcRow, schedules: &Schedules) -> Profile {
        let (npc, whereabouts) = (record.npc(schedules), self.whereabouts());
        // Until the scheduler gets to it, a reader must not take its defaults for the truth.
        let set_aside = self.set_aside_reason.or_else(|| npc.damage.clone());
        Profile { npc: Arc::new(npc), whereabouts, set_aside }
    }

    /// An NPC for the rules. If it has no sound plan, it is
    /// marked as damaged and stands still where the columns put it.
    pub fn with_record(self, record: NpcRow, schedules: &Schedules) -> (NpcId, Motion, Option<Arc<Npc>>) {
        let mut npc = record.npc(schedules);
        let motion = self.motion().unwrap_or_else(|| {
            let (shown, due_at) = (self.columns(), self.due_at.map(Time::from));
            npc.damage = Some("its stored position does not match its plan".to_owned());
            let presence = match shown.status {
                Status::Kia => Presence::Kia,
                Status::Retired => Presence::Retired,
                Status::Respawning => Presence::Respawning,
                Status::Reassigned => Presence::InTransit,
                Status::OnDuty | Status::OffDuty | Status::Engaged | Status::EngagedPendingArrival => {
                    let errand = Errand::idle(
                        shown.sector.unwrap_or(npc.home_sector_id),
                        due_at.or(Some(Time::LATEST)),
                    );
                    Presence::Present(errand)
                }
            };
            Motion {
                presence,
                last_seen_at: shown.last_seen_at,
                deadline: due_at,
                set_aside: self.set_aside_reason,
            }
        });
        (npc.id, motion, Some(Arc::new(npc)))
    }
}
