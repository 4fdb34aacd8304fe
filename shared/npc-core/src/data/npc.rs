//! An NPC's record: everything about it that a hop does not change.

use std::sync::Arc;

use strum::{Display, IntoStaticStr, VariantArray};

use crate::data::{
    Archetype, Directive, EngagementId, Flags, HullClass, LodgingId, LodgingType, NpcDefinition, NpcId,
    Object, Place, Presence, RegionId, RosterId, Route, SHIFTS, Schedule, SectorId, ShipId, Stage, Timetable,
    Whereabouts, check_tags,
};
use crate::{Faults, Time, limits};

/// The reason of a stint that began with a reassignment.
pub(crate) const REASSIGNED: &str = "reassigned";
const RECRUIT_COMBAT_PERCENT: i32 = -20;
/// For senior rank, and again for each medal.
const HONOUR_COMBAT_PERCENT: i32 = 5;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Npc {
    pub id: NpcId,
    pub home_region_id: RegionId,
    /// What files call an authored NPC. One that a roster generated has none.
    pub key: Option<String>,
    pub name: String,
    pub title: Option<String>,
    pub faction_code: String,
    pub archetype: Archetype,
    pub behavior_tree_id: String,
    pub daily_schedule: Timetable,
    pub schedule_source: ScheduleSource,
    /// A changed routine, which takes over at the next block boundary.
    pub next_schedule: Option<Timetable>,
    pub home_sector_id: SectorId,
    pub lodging: Option<Bed>,
    /// Stays after its career ends.
    pub roster_id: Option<RosterId>,
    pub seat: Option<Seat>,
    pub role_history: RoleHistory,
    pub mentor_id: Option<NpcId>,
    pub replaced_by_id: Option<NpcId>,
    pub ship: Option<Ship>,
    pub shift_handoff_state: Option<Object>,
    pub shift_preempt_pending: bool,
    pub preempted_prior_shift_npc_id: Option<NpcId>,
    pub npc_social_affinity: Affinity,
    pub backstory: Backstory,
    pub tags: Vec<String>,
    pub definition: Option<Arc<NpcDefinition>>,
    /// Its own orders and its roster's, in the order in which they were given.
    pub directives: Vec<Directive>,
    /// The game's own.
    pub data: Option<Arc<Object>>,
    pub flags: Flags,
    pub spawned_at: Time,
    pub life: Life,
    pub career: Career,
    /// Changes with every change to this record.
    pub version: i64,
    /// Why the stored record could not be read whole. The unreadable parts hold defaults.
    pub damage: Option<String>,
}

/// An NPC as callers see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub npc: Arc<Npc>,
    pub whereabouts: Whereabouts,
    pub set_aside: Option<String>,
}

/// Where an NPC stands in life. [`Presence`] repeats it without the dates, for hops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Life {
    Present,
    Respawning {
        died_at: Time,
        returns_at: Time,
    },
    /// On its way to a new roster.
    InTransit {
        arrives_at: Time,
    },
    Kia {
        died_at: Time,
    },
    Retired,
}

/// Whose changes an NPC's schedule follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ScheduleSource {
    /// Nobody's.
    Own,
    /// Its roster's.
    Template,
    /// Its definition's.
    Routine,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Seniority {
    DueAt(Time),
    #[default]
    Senior,
}

/// The rules' own notes on an NPC, mostly deadlines.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Career {
    /// The order in which NPCs were made in the region, which spreads them along a shared route.
    pub serial: i64,
    /// Set while it is in training.
    pub graduates_at: Option<Time>,
    pub seniority: Seniority,
    pub retires_at: Option<Time>,
    pub promotion: Option<Promotion>,
    /// The NPCs that list this one as an ally or a rival.
    pub regarded_by: Affinity,
    pub engagement_id: Option<EngagementId>,
    pub deaths: u32,
}

impl Life {
    pub fn died_at(self) -> Option<Time> {
        match self {
            Self::Respawning { died_at, .. } | Self::Kia { died_at } => Some(died_at),
            Self::Present | Self::InTransit { .. } | Self::Retired => None,
        }
    }

    pub fn respawns_at(self) -> Option<Time> {
        if let Self::Respawning { returns_at, .. } = self { Some(returns_at) } else { None }
    }

    pub fn arrives_at(self) -> Option<Time> {
        if let Self::InTransit { arrives_at } = self { Some(arrives_at) } else { None }
    }

    /// What stands in its [`Motion`], unless it is present.
    pub(crate) fn absence(self) -> Option<Presence> {
        match self {
            Self::Present => None,
            Self::Respawning { .. } => Some(Presence::Respawning),
            Self::InTransit { .. } => Some(Presence::InTransit),
            Self::Kia { .. } => Some(Presence::Kia),
            Self::Retired => Some(Presence::Retired),
        }
    }
}

impl Seniority {
    pub fn due_at(self) -> Option<Time> {
        if let Self::DueAt(at) = self { Some(at) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Promotion {
    pub roster_id: RosterId,
    pub seat: u32,
    pub pending_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seat {
    pub number: u32,
    pub is_primary: bool,
    /// Its roster's, which never changes.
    pub squad_size: u32,
}

/// Consecutive seats make a squad, and consecutive squads the shifts of one post.
impl Seat {
    pub fn shift(self, archetype: Archetype) -> u32 {
        if archetype.works_shifts() { self.number / self.squad_size % SHIFTS } else { 0 }
    }

    /// The seats of one post share a route.
    pub fn post(self, archetype: Archetype) -> u32 {
        self.number / self.squad_size / if archetype.works_shifts() { SHIFTS } else { 1 }
    }

    /// The seat in the same place of the squad that works the same post, some shifts on in number.
    pub(crate) fn counterpart(self, shifts_on: u32) -> u32 {
        let squad = self.number / self.squad_size;
        (squad - squad % SHIFTS + (squad + shifts_on) % SHIFTS) * self.squad_size
            + self.number % self.squad_size
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bed {
    pub lodging_id: LodgingId,
    pub lodging_type: LodgingType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ship {
    pub id: ShipId,
    pub hull_class: HullClass,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RoleHistory {
    pub current_role: Option<String>,
    pub role_history: Vec<Stint>,
    pub promotion_eligible_at: Option<Time>,
    pub decorations: Vec<Decoration>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stint {
    pub role: String,
    pub region_id: RegionId,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// Why it began.
    pub reason: String,
    pub end_reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decoration {
    pub medal_id: String,
    pub awarded_at: Time,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Backstory {
    pub origin: String,
    pub personality_traits: Vec<String>,
    pub skills: Vec<String>,
    pub voice_pack: String,
    pub portrait_id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affinity {
    pub allies: Vec<NpcId>,
    pub rivals: Vec<NpcId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatModifiers {
    pub combat_percent: i32,
    pub scanner_range: i32,
    pub is_trainee: bool,
}

/// The authored part of an NPC. What is `None` gets its default. References take an id or a name.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct NpcSpec {
    pub key: Option<String>,
    pub name: String,
    pub title: Option<String>,
    pub faction_code: String,
    pub archetype: Option<Archetype>,
    pub behavior_tree_id: Option<String>,
    pub daily_schedule: Option<Arc<Schedule>>,
    /// The legacy form of a patrol block.
    pub patrol_route: Option<Route>,
    pub home_sector_id: Option<SectorId>,
    pub home_barracks_id: Option<String>,
    pub home_outlaw_base_id: Option<String>,
    pub roster_id: Option<String>,
    pub definition_id: Option<String>,
    pub npc_social_affinity: AffinitySpec,
    pub backstory: Option<Backstory>,
    pub tags: Vec<String>,
    pub data: Option<Arc<Object>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffinitySpec {
    pub allies: Vec<String>,
    pub rivals: Vec<String>,
}

impl Affinity {
    pub fn is_empty(&self) -> bool {
        self.allies.is_empty() && self.rivals.is_empty()
    }

    pub fn everyone(&self) -> impl Iterator<Item = NpcId> {
        self.allies.iter().chain(&self.rivals).copied()
    }

    pub(crate) fn forget(&mut self, gone: impl Fn(&NpcId) -> bool) {
        self.allies.retain(|id| !gone(id));
        self.rivals.retain(|id| !gone(id));
    }
}

impl RoleHistory {
    pub(crate) fn begin(&mut self, role: &str, region_id: RegionId, at: Time, reason: &str) {
        self.end(at, reason);
        self.current_role = Some(role.to_owned());
        let (role, reason) = (role.to_owned(), reason.to_owned());
        // Most NPCs only ever have one, where a list would make room for four.
        self.role_history.reserve_exact(1);
        self.role_history.push(Stint {
            role,
            region_id,
            started_at: at,
            ended_at: None,
            reason,
            end_reason: None,
        });
    }

    pub(crate) fn end(&mut self, at: Time, reason: &str) {
        if let Some(stint) = self.role_history.last_mut().filter(|stint| stint.ended_at.is_none()) {
            (stint.ended_at, stint.end_reason) = (Some(at), Some(reason.to_owned()));
        }
    }
}

/// The title first, once.
pub fn display_name(title: Option<&str>, name: &str) -> String {
    let leads_with =
        |title: &str| name.strip_prefix(title).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    title
        .filter(|title| !leads_with(title))
        .map_or_else(|| name.to_owned(), |title| format!("{title} {name}"))
}

impl Npc {
    pub fn display_name(&self) -> String {
        display_name(self.title.as_deref(), &self.name)
    }

    /// Its present role, or its last.
    pub fn role(&self) -> Option<&str> {
        self.role_history.current_role.as_deref()
    }

    pub fn duty_role(&self) -> Option<String> {
        let rank = if self.seat?.is_primary { "primary" } else { "backup" };
        Some(format!("{rank}_{}", self.role()?))
    }

    /// Its roster and seat, while it holds one.
    pub fn post(&self) -> Option<(RosterId, Seat)> {
        self.roster_id.zip(self.seat)
    }

    /// Not dead for good, and not retired.
    pub fn is_serving(&self) -> bool {
        !matches!(self.life, Life::Kia { .. } | Life::Retired)
    }

    /// Whether its schedule is its definition's routine, and changes with it.
    pub fn follows_routine(&self) -> bool {
        self.schedule_source == ScheduleSource::Routine
    }

    /// Whether its schedule is its roster's template, and changes with it.
    pub fn follows_template(&self) -> bool {
        self.schedule_source == ScheduleSource::Template && self.seat.is_some()
    }

    pub fn is_senior(&self) -> bool {
        self.career.seniority == Seniority::Senior
    }

    pub fn stage(&self) -> Stage {
        match self.life {
            Life::Kia { .. } => Stage::Kia,
            Life::Retired => Stage::Retired,
            Life::InTransit { .. } => Stage::Reassigned,
            _ if self.career.graduates_at.is_some() => Stage::Recruit,
            _ if !self.role_history.decorations.is_empty() => Stage::Decorated,
            _ if self.is_senior() => Stage::Senior,
            Life::Present | Life::Respawning { .. } => Stage::Active,
        }
    }

    pub fn stat_modifiers(&self) -> StatModifiers {
        let is_trainee = self.career.graduates_at.is_some();
        let honours = self.role_history.decorations.len() as i32 + i32::from(self.is_senior());
        let combat_percent = honours * HONOUR_COMBAT_PERCENT + i32::from(is_trainee) * RECRUIT_COMBAT_PERCENT;
        StatModifiers { combat_percent, scanner_range: honours, is_trainee }
    }

    pub fn lodging_in(&self, lodging_type: LodgingType) -> Option<LodgingId> {
        self.lodging.filter(|bed| bed.lodging_type == lodging_type).map(|bed| bed.lodging_id)
    }

    /// The order in force.
    pub fn active_directive(&self) -> Option<&Directive> {
        self.directives.iter().filter(|order| order.has_begun).max_by_key(|order| order.rank())
    }

    /// The order in force, else the one that will be first.
    pub fn leading_directive(&self) -> Option<&Directive> {
        let next =
            || self.directives.iter().max_by_key(|order| (std::cmp::Reverse(order.starts_at), order.rank()));
        self.active_directive().or_else(next)
    }

    /// An order keeps it from being dispatched, even while another outranks that order.
    pub(crate) fn is_reserved(&self) -> bool {
        self.directives.iter().any(|order| order.has_begun && order.reserved)
    }

    /// Every region that it has lived in, unless it began with no role and so left no record of the first.
    pub fn regions(&self) -> Option<Vec<RegionId>> {
        let stints = &self.role_history.role_history;
        let is_whole = stints
            .first()
            .is_none_or(|first| first.started_at == self.spawned_at && first.reason != REASSIGNED);
        is_whole.then(|| stints.iter().map(|stint| stint.region_id).chain([self.home_region_id]).collect())
    }

    /// Retirement waits until the NPC is present and out of combat.
    pub(crate) fn may_retire(&self) -> bool {
        self.career.engagement_id.is_none() && self.life == Life::Present
    }

    pub(crate) fn next_deadline(&self) -> Option<Time> {
        let Career { graduates_at, seniority, retires_at, .. } = self.career;
        let directive = self.directives.iter().map(Directive::due_at).min();
        let retires_at = retires_at.filter(|_| self.may_retire());
        let all = [
            graduates_at,
            seniority.due_at(),
            retires_at,
            self.life.arrives_at(),
            self.life.respawns_at(),
            directive,
        ];
        all.into_iter().flatten().min().filter(|_| self.is_serving())
    }

    pub fn timetables(&self) -> impl Iterator<Item = &Timetable> {
        [&self.daily_schedule].into_iter().chain(&self.next_schedule)
    }

    /// Every place that it is bound to go to.
    pub(crate) fn places(&self) -> impl Iterator<Item = &Place> {
        self.timetables()
            .flat_map(|timetable| timetable.schedule().places())
            .chain(self.directives.iter().map(|order| &order.place))
    }
}

impl NpcSpec {
    /// Everything that can be checked without a region.
    pub fn check(&self, faults: &mut Faults) {
        let required = |faults: &mut Faults, field, text: &str, most, has_default: bool| {
            if !(has_default && text.is_empty()) {
                faults.text(field, text, most);
            }
        };
        let (defined, enrolled) = (self.definition_id.is_some(), self.roster_id.is_some());
        required(faults, "name", &self.name, limits::NAME, defined);
        required(faults, "faction_code", &self.faction_code, limits::CODE, enrolled);
        faults.require(self.archetype.is_some() || defined || enrolled, "archetype", "is required");
        for (field, text, most) in [
            ("key", &self.key, limits::CONTENT_ID),
            ("title", &self.title, limits::CODE),
            ("behavior_tree_id", &self.behavior_tree_id, limits::NAME),
        ] {
            text.iter().for_each(|text| faults.text(field, text, most));
        }
        self.daily_schedule
            .iter()
            .for_each(|schedule| faults.at("daily_schedule", |faults| schedule.check(faults)));
        self.patrol_route.iter().for_each(|route| faults.at("patrol_route", |faults| route.check(faults)));
        let both = self.home_barracks_id.is_some() && self.home_outlaw_base_id.is_some();
        faults.require(!both, "home_outlaw_base_id", "cannot be set together with home_barracks_id");

        faults.at("npc_social_affinity", |faults| {
            faults.texts("allies", &self.npc_social_affinity.allies, limits::SHORT_LIST, limits::CONTENT_ID);
            faults.texts("rivals", &self.npc_social_affinity.rivals, limits::SHORT_LIST, limits::CONTENT_ID);
        });
        self.backstory.iter().for_each(|backstory| faults.at("backstory", |faults| backstory.check(faults)));
        check_tags(faults, &self.tags);
        self.data.iter().for_each(|data| faults.json("data", data));
    }

    /// What identifies it in a file.
    pub fn file_key(&self) -> &str {
        self.definition_id.as_deref().or(self.key.as_deref()).unwrap_or(&self.name)
    }
}

impl Backstory {
    fn check(&self, faults: &mut Faults) {
        faults.optional_text("origin", &self.origin, limits::SENTENCE);
        faults.texts("personality_traits", &self.personality_traits, limits::SHORT_LIST, limits::NAME);
        faults.texts("skills", &self.skills, limits::SHORT_LIST, limits::NAME);
        faults.optional_text("voice_pack", &self.voice_pack, limits::CONTENT_ID);
        faults.optional_text("portrait_id", &self.portrait_id, limits::CONTENT_ID);
    }
}
