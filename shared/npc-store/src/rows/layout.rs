use npc_core::{
    Archetype, Claim, Lodging, LodgingId, LodgingType, NpcId, Premises, RegionId, Roster, RosterId, SectorId,
    Span, Vacancy, defaults,
};
use uuid::Uuid;

use super::{Salvage, Timestamp};
use crate::schedules::Schedules;
use crate::table::row;
use crate::types::{Json, PgEnum};

row!(RosterRow in npc_rosters by "id" {
    id: Uuid,
    region_id: Uuid,
    faction_code: String,
    role: String,
    default_archetype: PgEnum<Archetype>,
    schedule_id: Uuid,
    default_lodging_id: Option<Uuid>,
    default_lodging_type: PgEnum<LodgingType>,
    target_count: i32,
    host_sector_id: i32,
    bang_roster_ref: String,
    name_pool: Json,
    promotes_to_roster_id: Option<Uuid>,
    replacement_delay_ms: i64,
    hop_cap: i32,
    length_of_service_ms: Option<i64>,
    respawn_delay_ms: Option<i64>,
    respawn_jitter_ms: i64,
    replacement_jitter_ms: i64,
    squad_size: i32,
    directives: Option<Json>,
    version: i64,
});

impl RosterRow {
    pub fn of(roster: &Roster) -> crate::Result<Self> {
        Ok(Self {
            id: roster.id.0,
            region_id: roster.region_id.0,
            faction_code: roster.faction_code.clone(),
            role: roster.role.clone(),
            default_archetype: PgEnum(roster.default_archetype),
            schedule_id: roster.schedule_template.id().0,
            default_lodging_id: roster.default_lodging_id.map(Uuid::from),
            default_lodging_type: PgEnum(roster.default_lodging_type),
            target_count: roster.target_count as i32,
            host_sector_id: roster.host_sector_id.0,
            bang_roster_ref: roster.bang_roster_ref.clone(),
            name_pool: Json::of(&roster.name_pool)?,
            promotes_to_roster_id: roster.promotes_to_roster_id.map(Uuid::from),
            replacement_delay_ms: roster.replacement_delay.millis(),
            hop_cap: roster.hop_cap as i32,
            length_of_service_ms: roster.length_of_service.map(Span::millis),
            respawn_delay_ms: roster.respawn_delay.map(Span::millis),
            respawn_jitter_ms: roster.respawn_jitter.millis(),
            replacement_jitter_ms: roster.replacement_jitter.millis(),
            squad_size: roster.squad_size as i32,
            directives: Json::unless_empty(&roster.directives)?,
            version: roster.version,
        })
    }

    pub fn roster(self, schedules: &Schedules) -> Roster {
        let (row, mut salvage) = (self, Salvage::default());
        let template = salvage.keep("schedule_template", schedules.get(row.schedule_id));
        Roster {
            id: row.id.into(),
            region_id: row.region_id.into(),
            bang_roster_ref: row.bang_roster_ref,
            faction_code: row.faction_code,
            role: row.role,
            default_archetype: row.default_archetype.0,
            schedule_template: template.unwrap_or_else(|| defaults::schedule(row.default_archetype.0)),
            default_lodging_id: row.default_lodging_id.map(LodgingId),
            default_lodging_type: row.default_lodging_type.0,
            target_count: row.target_count as u32,
            host_sector_id: SectorId(row.host_sector_id),
            name_pool: salvage.read("name_pool", &row.name_pool),
            promotes_to_roster_id: row.promotes_to_roster_id.map(RosterId),
            replacement_delay: Span::from_millis(row.replacement_delay_ms),
            hop_cap: row.hop_cap as u32,
            length_of_service: row.length_of_service_ms.map(Span::from_millis),
            respawn_delay: row.respawn_delay_ms.map(Span::from_millis),
            respawn_jitter: Span::from_millis(row.respawn_jitter_ms),
            replacement_jitter: Span::from_millis(row.replacement_jitter_ms),
            squad_size: row.squad_size as u32,
            directives: salvage.optional("directives", row.directives.as_ref()).unwrap_or_default(),
            version: row.version,
            damage: salvage.damage,
        }
    }
}

row!(VacancyRow in npc_vacancies by "roster_id, seat" {
    roster_id: Uuid,
    seat: i32,
    region_id: Uuid,
    predecessor_id: Option<Uuid>,
    predecessor_name: Option<String>,
    due_at: Option<Timestamp>,
    promised_to: Option<Uuid>,
});

impl VacancyRow {
    pub fn of(region: RegionId, vacancy: &Vacancy) -> Self {
        let (due_at, promised_to) = match vacancy.claim {
            Claim::DueAt(at) => (Some(at.utc()), None),
            Claim::PromisedTo(npc) => (None, Some(npc.0)),
        };
        Self {
            roster_id: vacancy.roster_id.0,
            seat: vacancy.seat as i32,
            region_id: region.0,
            predecessor_id: vacancy.predecessor_id.map(Uuid::from),
            predecessor_name: vacancy.predecessor_name.clone(),
            due_at,
            promised_to,
        }
    }
}

impl From<VacancyRow> for Vacancy {
    fn from(row: VacancyRow) -> Self {
        let due = || Claim::DueAt(row.due_at.unwrap_or_default().into());
        Self {
            roster_id: row.roster_id.into(),
            seat: row.seat as u32,
            predecessor_id: row.predecessor_id.map(NpcId),
            claim: row.promised_to.map_or_else(due, |npc| Claim::PromisedTo(npc.into())),
            predecessor_name: row.predecessor_name,
        }
    }
}

/// The two kinds of lodging share most columns, and differ in those of their premises.
macro_rules! lodging_row {
    ($name:ident in $table:ident { $($field:ident: $type:ty,)+ }) => {
        row!($name in $table by "id" {
            id: Uuid,
            region_id: Uuid,
            name: String,
            faction_code: String,
            archetype: PgEnum<Archetype>,
            sector_id: i32,
            capacity: i32,
            amenities: Json,
            version: i64,
            $($field: $type,)+
        });

        impl $name {
            fn with(lodging: &Lodging, $($field: $type),+) -> crate::Result<Self> {
                Ok(Self {
                    id: lodging.id.0,
                    region_id: lodging.region_id.0,
                    name: lodging.name.clone(),
                    faction_code: lodging.faction_code.clone(),
                    archetype: PgEnum(lodging.archetype),
                    sector_id: lodging.sector_id.0,
                    capacity: lodging.capacity as i32,
                    amenities: Json::of(&lodging.amenities)?,
                    version: lodging.version,
                    $($field,)+
                })
            }

            pub fn lodging(self) -> crate::Result<Lodging> {
                Ok(Lodging {
                    premises: self.premises()?,
                    id: self.id.into(),
                    region_id: self.region_id.into(),
                    name: self.name,
                    faction_code: self.faction_code,
                    archetype: self.archetype.0,
                    sector_id: SectorId(self.sector_id),
                    capacity: self.capacity as u32,
                    amenities: self.amenities.read()?,
                    version: self.version,
                })
            }
        }
    };
}

lodging_row!(BarracksRow in npc_barracks {
    station_id: Option<String>,
});

lodging_row!(BaseRow in outlaw_bases {
    is_player_discoverable: bool,
    discovery_requirements: Json,
    defenses: Json,
});

impl BarracksRow {
    /// `None` for the other kind.
    pub fn of(lodging: &Lodging) -> Option<crate::Result<Self>> {
        let Premises::Barracks { station_id } = &lodging.premises else { return None };
        Some(Self::with(lodging, station_id.clone()))
    }

    fn premises(&self) -> crate::Result<Premises> {
        Ok(Premises::Barracks { station_id: self.station_id.clone() })
    }
}

impl BaseRow {
    /// `None` for the other kind.
    pub fn of(lodging: &Lodging) -> Option<crate::Result<Self>> {
        let Premises::OutlawBase { is_player_discoverable, discovery_requirements, defenses } =
            &lodging.premises
        else {
            return None;
        };
        let row = || {
            Self::with(
                lodging,
                *is_player_discoverable,
                Json::of(discovery_requirements)?,
                Json::of(defenses)?,
            )
        };
        Some(row())
    }

    fn premises(&self) -> crate::Result<Premises> {
        let (discovery_requirements, defenses) = (self.discovery_requirements.read()?, self.defenses.read()?);
        Ok(Premises::OutlawBase {
            is_player_discoverable: self.is_player_discoverable,
            discovery_requirements,
            defenses,
        })
    }
}
