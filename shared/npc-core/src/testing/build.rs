//! Short ways to write maps, people, rosters and definitions.

use std::sync::Arc;

use super::*;

pub const POLICE: &str = "terran_federation";
pub const PIRATES: &str = "pirates";

/// Changes a few fields of what a builder gave.
pub trait But: Sized {
    fn but(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}

impl<T> But for T {}

/// Something that a region's spec lists.
pub trait Part {
    fn add_to(self, region: &mut RegionSpec);
}

impl Part for NpcSpec {
    fn add_to(self, region: &mut RegionSpec) {
        region.npcs.push(self);
    }
}

impl Part for RosterSpec {
    fn add_to(self, region: &mut RegionSpec) {
        region.rosters.push(self);
    }
}

impl Part for LodgingSpec {
    fn add_to(self, region: &mut RegionSpec) {
        region.lodgings.push(self);
    }
}

impl Part for Station {
    fn add_to(self, region: &mut RegionSpec) {
        region.stations.push(self);
    }
}

impl RegionSpec {
    pub(crate) fn with(self, part: impl Part) -> Self {
        self.but(|region| part.add_to(region))
    }

    pub(crate) fn with_seasons(self, starts_on: &str, seasons: &[(&str, u32)]) -> Self {
        let seasons = seasons.iter().map(|&(name, days)| Season { name: name.into(), days }).collect();
        Self { calendar: Some(Arc::new(Calendar { starts_on: starts_on.parse().unwrap(), seasons })), ..self }
    }
}

pub fn sector(id: i32, warps: &[i32]) -> Sector {
    Sector { sector_id: SectorId(id), warps: ids(warps), ..Sector::default() }
}

impl Sector {
    /// Gives one of its warps a time of its own.
    pub(crate) fn taking(self, to: i32, time: &str) -> Self {
        self.but(|sector| _ = sector.warp_times.insert(SectorId(to), span(time)))
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// As if its file had left out its id.
    pub(crate) fn unnumbered(self) -> Self {
        Self { is_provisional: true, ..self }
    }
}

pub fn ids(sectors: &[i32]) -> Vec<SectorId> {
    sectors.iter().copied().map(SectorId).collect()
}

/// A region of these sectors. It is named after the first, such as `region1`.
pub fn map(sectors: impl IntoIterator<Item = Sector>) -> RegionSpec {
    let sectors = Vec::from_iter(sectors);
    RegionSpec { name: format!("region{}", sectors[0].sector_id), sectors, ..RegionSpec::default() }
}

/// Sectors from 1 to `count`, each joined both ways to the next.
pub fn line(count: i32) -> RegionSpec {
    line_from(1, count)
}

pub fn line_from(first: i32, count: i32) -> RegionSpec {
    let all = first..first + count;
    let neighbours = |id: i32| Vec::from_iter([id - 1, id + 1].into_iter().filter(|to| all.contains(to)));
    map(all.clone().map(|id| sector(id, &neighbours(id))))
}

/// Sectors from 1 to `count`, each with a one-way warp to the next, and the last to the first.
pub fn ring(count: i32) -> RegionSpec {
    map((1..=count).map(|id| sector(id, &[id % count + 1])))
}

/// Sectors from 1 to `count`, each one hop from every other.
pub fn all_linked(count: i32) -> RegionSpec {
    map((1..=count).map(|id| sector(id, &Vec::from_iter(1..=count))))
}

pub fn warp(from: i32, to: i32) -> Warp {
    Warp { from_sector_id: SectorId(from), to_sector_id: SectorId(to), time: None }
}

pub fn station(id: &str, sector: i32) -> Station {
    Station { station_id: id.into(), name: String::new(), sector_id: SectorId(sector) }
}

pub fn barracks(name: &str, sector: i32, capacity: u32) -> LodgingSpec {
    LodgingSpec {
        name: name.into(),
        faction_code: POLICE.into(),
        archetype: Some(LawEnforcement),
        sector_id: Some(SectorId(sector)),
        capacity,
        ..LodgingSpec::default()
    }
}

/// A roster of a built-in role. Those that start with `pirate` are the pirates', the rest the police's.
pub fn roster(role: &str, seats: u32, host: i32) -> RosterSpec {
    RosterSpec {
        faction_code: if role.starts_with("pirate") { PIRATES } else { POLICE }.into(),
        role: role.into(),
        target_count: seats,
        host_sector_id: Some(SectorId(host)),
        ..RosterSpec::default()
    }
}

impl RosterSpec {
    pub(crate) fn in_squads_of(self, size: u32) -> Self {
        Self { squad_size: Some(size), ..self }
    }

    pub(crate) fn living(self, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { schedule_template: Some(Arc::new(schedule(blocks))), ..self }
    }
}

/// An NPC with no roster, on its archetype's default day.
pub fn person(name: &str, archetype: Archetype, home: i32) -> NpcSpec {
    NpcSpec {
        name: name.into(),
        faction_code: POLICE.into(),
        archetype: Some(archetype),
        home_sector_id: Some(SectorId(home)),
        ..NpcSpec::default()
    }
}

impl NpcSpec {
    /// Gives it a first value of the game's own data.
    pub(crate) fn knowing(self, data: serde_json::Value) -> Self {
        Self { data: Some(Arc::new(object(data))), ..self }
    }

    pub(crate) fn living(self, blocks: impl IntoIterator<Item = Block>) -> Self {
        self.living_by(schedule(blocks))
    }

    pub(crate) fn living_by(self, schedule: Schedule) -> Self {
        Self { daily_schedule: Some(Arc::new(schedule)), ..self }
    }
}

/// An officer who stands on duty at home all day.
pub fn officer(name: &str, home: i32) -> NpcSpec {
    person(name, LawEnforcement, home).living([patrol("00:00", "24:00", &[home])])
}

/// An officer who patrols a route all day.
pub fn patroller(name: &str, home: i32, waypoints: &[i32]) -> NpcSpec {
    person(name, LawEnforcement, home).living([patrol("00:00", "24:00", waypoints)])
}

/// A civilian who works from 08:00 to 12:00 and from 13:00 to 17:00, and is at home otherwise.
pub fn commuter(name: &str, home: i32, work: i32) -> NpcSpec {
    let day = [block("08:00", "12:00", WorkStation, work), block("13:00", "17:00", WorkStation, work)];
    person(name, Civilian, home).living(day)
}

pub fn offence(sector: i32, squad_size: u32) -> ResponseRequest {
    let faction_code = POLICE.into();
    ResponseRequest { sector_id: SectorId(sector), faction_code, squad_size, include_captain: false }
}

pub fn killing(npc_id: NpcId) -> DeathReport {
    DeathReport {
        npc_id,
        destruction_cause: DestructionCause::Combat,
        killed_by_player_id: None,
        combat_log_id: None,
        request_id: None,
    }
}

pub fn ship(number: u128, hull_class: HullClass) -> Ship {
    Ship { id: uuid::Uuid::from_u128(number).into(), hull_class }
}

/// The definition `core:bram`, who follows `core:bram_day` and returns 300 ticks after a death.
pub fn bram() -> NpcDefinition {
    NpcDefinition {
        id: "core:bram".into(),
        character: "core:bram".into(),
        dialogue: None,
        interaction: None,
        lifecycle: Lifecycle { respawn: Respawn::SameRef, delay_ticks: Some(300) },
        loadout: None,
        look: None,
        name: "core:bram".into(),
        routine: "core:bram_day".into(),
        tags: vec!["core:smith".into()],
        voice: None,
    }
}

/// A definition, and the routine that it follows.
pub fn pack(npc: NpcDefinition, day: impl IntoIterator<Item = Block>) -> [Definition; 2] {
    let routine = Routine { id: npc.routine.clone(), schedule: Arc::new(schedule(day)) };
    [Definition::Npc(Arc::new(npc)), Definition::Routine(routine)]
}

/// An NPC of the definition `core:bram`, named Bram.
pub fn spawn_of_bram() -> NpcSpec {
    let definition_id = Some("core:bram".into());
    NpcSpec { name: "Bram".into(), faction_code: POLICE.into(), definition_id, ..NpcSpec::default() }
}
