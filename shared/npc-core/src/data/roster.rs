use std::sync::Arc;

use crate::data::{
    Archetype, Directive, LodgingId, LodgingType, NpcId, RegionId, RosterId, Schedule, Seat, SectorId,
    Timetable,
};
use crate::{Dice, Faults, Span, Time, defaults, limits};

pub const SHIFTS: u32 = 3;
pub const SHIFT_HOURS: i32 = 8;
pub const DEFAULT_HOP_CAP: u32 = 5;
const CAPTAIN_HOP_CAP: u32 = 8;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Roster {
    pub id: RosterId,
    pub region_id: RegionId,
    pub bang_roster_ref: String,
    pub faction_code: String,
    pub role: String,
    pub default_archetype: Archetype,
    pub schedule_template: Timetable,
    pub default_lodging_id: Option<LodgingId>,
    pub default_lodging_type: LodgingType,
    pub target_count: u32,
    pub host_sector_id: SectorId,
    pub name_pool: NamePool,
    pub promotes_to_roster_id: Option<RosterId>,
    pub replacement_delay: Span,
    pub hop_cap: u32,
    pub length_of_service: Option<Span>,
    /// With this its members return from death, whatever their archetype.
    pub respawn_delay: Option<Span>,
    pub respawn_jitter: Span,
    pub replacement_jitter: Span,
    pub squad_size: u32,
    /// Each is given to whoever joins before it ends.
    pub directives: Vec<Directive>,
    pub version: i64,
    /// Why the stored roster could not be read whole. The unreadable parts hold defaults.
    pub damage: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NamePool {
    pub first_names: Vec<String>,
    pub surnames: Vec<String>,
    /// Whole names.
    pub names: Vec<String>,
    pub title_template: String,
}

/// An empty seat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vacancy {
    pub roster_id: RosterId,
    pub seat: u32,
    pub predecessor_id: Option<NpcId>,
    pub predecessor_name: Option<String>,
    pub claim: Claim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    DueAt(Time),
    /// Held for an NPC whose promotion is pending.
    PromisedTo(NpcId),
}

/// A roster as it is authored. What is `None` gets its default. References take an id or a name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RosterSpec {
    pub bang_roster_ref: Option<String>,
    pub faction_code: String,
    pub role: String,
    pub default_archetype: Option<Archetype>,
    pub schedule_template: Option<Arc<Schedule>>,
    pub default_lodging_id: Option<String>,
    pub default_lodging_type: Option<LodgingType>,
    pub target_count: u32,
    pub host_sector_id: Option<SectorId>,
    pub name_pool: NamePool,
    pub promotes_to_roster_id: Option<String>,
    pub replacement_delay: Option<Span>,
    pub hop_cap: Option<u32>,
    pub length_of_service: Option<Span>,
    pub respawn_delay: Option<Span>,
    pub respawn_jitter: Option<Span>,
    pub replacement_jitter: Option<Span>,
    pub squad_size: Option<u32>,
}

fn is_police_captain(archetype: Archetype, role: &str) -> bool {
    archetype == Archetype::LawEnforcement && role.ends_with("captain")
}

/// A `bang_roster_ref` made from a region's name and what tells the roster from its neighbours.
pub fn roster_ref(region: &str, local: &str) -> String {
    let whole = format!("{region}/{local}");
    if whole.chars().count() <= limits::ROSTER_REF {
        return whole;
    }
    let head: String = whole.chars().take(limits::ROSTER_REF - 17).collect();
    format!("{head}~{:016x}", Dice::new("roster ref").with(&whole).roll() as u64)
}

impl Roster {
    pub fn is_police_captain(&self) -> bool {
        is_police_captain(self.default_archetype, &self.role)
    }

    pub fn title(&self) -> Option<String> {
        let written = self.name_pool.title_template.replace("{name}", "");
        let title = Some(written.trim()).filter(|title| !title.is_empty());
        title.or_else(|| defaults::role(&self.role).map(|role| role.title)).map(str::to_owned)
    }

    pub fn seat(&self, number: u32) -> Seat {
        Seat { number, is_primary: false, squad_size: self.squad_size }
    }

    pub fn schedule_for(&self, seat: u32) -> Timetable {
        self.schedule_template.shifted(self.seat(seat).shift(self.default_archetype) as i32 * SHIFT_HOURS)
    }

    /// Whether its members return from death, unless their definitions say otherwise.
    pub(crate) fn respawns(&self) -> bool {
        self.respawn_delay.is_some() || self.default_archetype == Archetype::HostileRaider
    }
}

impl RosterSpec {
    pub fn archetype(&self) -> Option<Archetype> {
        self.default_archetype.or_else(|| defaults::role(&self.role).map(|role| role.archetype))
    }

    pub fn lodging_type(&self) -> LodgingType {
        let of_role = defaults::role(&self.role).filter(|role| Some(role.archetype) == self.archetype());
        let usual = || self.archetype().map_or(LodgingType::Barracks, Archetype::usual_lodging);
        self.default_lodging_type.or(of_role.map(|role| role.lodging_type)).unwrap_or_else(usual)
    }

    /// What identifies it in a file, once its region has filled in the default.
    pub(crate) fn file_key(&self) -> &str {
        self.bang_roster_ref.as_deref().unwrap_or_default()
    }

    pub(crate) fn hop_cap(&self) -> u32 {
        let is_captain = self.archetype().is_some_and(|archetype| is_police_captain(archetype, &self.role));
        self.hop_cap.unwrap_or(if is_captain { CAPTAIN_HOP_CAP } else { DEFAULT_HOP_CAP })
    }

    pub(crate) fn reference(&self, region: &str, host: SectorId) -> String {
        let derived = || roster_ref(region, &format!("{}/{}/{host}", self.faction_code, self.role));
        self.bang_roster_ref.clone().unwrap_or_else(derived)
    }

    /// Everything that can be checked without a region.
    pub fn check(&self, faults: &mut Faults) {
        self.bang_roster_ref.iter().for_each(|text| faults.text("bang_roster_ref", text, limits::ROSTER_REF));
        faults.text("faction_code", &self.faction_code, limits::CODE);
        faults.text("role", &self.role, limits::CODE);
        faults.require(
            self.archetype().is_some(),
            "default_archetype",
            "is required: this role is not a built-in one",
        );
        faults.range("target_count", self.target_count, 0..=limits::NPCS_A_REGION);
        self.schedule_template
            .iter()
            .for_each(|schedule| faults.at("schedule_template", |f| schedule.check(f)));

        self.hop_cap.iter().for_each(|&cap| faults.range("hop_cap", cap, 0..=limits::HOP_CAP));
        self.squad_size.iter().for_each(|&size| faults.range("squad_size", size, 1..=limits::SQUAD));
        self.respawn_delay
            .iter()
            .for_each(|&span| faults.range("respawn_delay", span, Span::seconds(1)..=limits::LONGEST_SPAN));
        let respawns = self.respawn_delay.is_some() || self.archetype() == Some(Archetype::HostileRaider);
        faults.require(
            respawns || self.respawn_jitter.is_none_or(|it| it == Span::ZERO),
            "respawn_jitter",
            "needs a respawn_delay: only raiders return without one",
        );
        // Shorter careers would let one roster keep a scheduler busy with nothing but successors.
        let service = Span::hours(1)..=limits::LONGEST_SPAN;
        self.length_of_service
            .iter()
            .for_each(|&span| faults.range("length_of_service", span, service.clone()));
        faults.at("name_pool", |faults| {
            let NamePool { first_names, surnames, names, title_template } = &self.name_pool;
            faults.texts("first_names", first_names, limits::POOL_NAMES, limits::NAME / 2 - 1);
            faults.texts("surnames", surnames, limits::POOL_NAMES, limits::NAME / 2);
            faults.texts("names", names, limits::POOL_NAMES, limits::NAME);
            faults.optional_text("title_template", title_template, limits::CODE);
        });
    }
}
