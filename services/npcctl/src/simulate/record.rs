//! What a report needs to know about one region's run, gathered from its events alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use npc_core::{
    Activity, Event, EventKind, Flags, Map, Npc, NpcId, Occasion, Profile, Region, RegionId, Roster, SHIFTS,
    SectorId, Span, Status, Story, Time, Whereabouts,
};
use rustc_hash::FxHashMap;

use super::HOUR;

/// Timelines are kept for this long and for this many NPCs, which bounds both memory and the report.
pub const TIMELINE_DAYS: u32 = 7;
pub const TIMELINES: usize = 200;

pub struct Record {
    pub name: String,
    pub map: Arc<Map>,
    pub start: Time,
    pub end: Time,
    pub rosters: Vec<Coverage>,
    /// In order of appearance.
    pub lives: Vec<Life>,
    /// The time that NPCs spent patrolling each sector, in milliseconds.
    pub patrolled: FxHashMap<SectorId, i64>,
    pub counts: BTreeMap<EventKind, usize>,
    pub moves: usize,
    pub founders: usize,
    pub unhoused: usize,
    /// Blocks that were over before their NPC got there.
    pub missed_blocks: usize,
    /// The headline of each stranding and of each NPC that found no bed, and each NPC's first missed block.
    pub warnings: Vec<String>,
    /// The region's calendar and flags.
    occasion: Occasion,
    index: FxHashMap<NpcId, usize>,
}

pub struct Coverage {
    pub roster: Roster,
    /// For each hour of the run: NPC-milliseconds on duty, and milliseconds with nobody on duty.
    pub hours: Vec<(i64, i64)>,
    on_duty: i64,
    since: Time,
}

pub struct Life {
    pub npc: Arc<Npc>,
    pub roster: Option<usize>,
    /// When each stint began.
    pub timeline: Vec<(Time, Stint)>,
    now: Whereabouts,
    since: Time,
    on_its_way_since: Option<Time>,
    has_missed_a_block: bool,
}

#[derive(PartialEq)]
pub struct Stint {
    /// `None` is being dead or retired.
    pub activity: Option<Activity>,
    pub label: Option<Arc<str>>,
    /// The name of the sector, unless the NPC is on the move.
    pub place: Option<Arc<str>>,
}

impl Coverage {
    /// Whether the rules promise somebody on duty at every minute.
    pub fn is_round_the_clock(&self) -> bool {
        self.roster.default_archetype.works_shifts() && self.roster.target_count >= SHIFTS
    }

    pub fn gap_minutes(&self) -> i64 {
        let unmanned: i64 = self.hours.iter().map(|(_, unmanned)| unmanned).sum();
        if self.is_round_the_clock() { (unmanned + 59_999) / 60_000 } else { 0 }
    }

    fn change(&mut self, start: Time, at: Time, by: i64) {
        while self.since < at {
            let hour = (self.since - start).millis() / HOUR.millis();
            let until = at.min(start + Span::hours(hour + 1));
            if let Some((manned, unmanned)) = self.hours.get_mut(hour as usize) {
                *manned += self.on_duty * (until - self.since).millis();
                *unmanned += i64::from(self.on_duty == 0) * (until - self.since).millis();
            }
            self.since = until;
        }
        self.on_duty += by;
    }
}

impl Record {
    pub fn new(region: &Region<'_>, start: Time, days: u32) -> Self {
        let mut rosters: Vec<_> = region.layout().rosters.values().cloned().collect();
        rosters.sort_by(|a, b| {
            (a.host_sector_id, &a.faction_code, &a.role).cmp(&(b.host_sector_id, &b.faction_code, &b.role))
        });
        let coverage =
            |roster| Coverage { roster, hours: vec![(0, 0); days as usize * 24], on_duty: 0, since: start };
        Self {
            name: region.state().display_name.clone().unwrap_or_else(|| region.state().name.clone()),
            map: region.map().clone(),
            start,
            end: start + Span::days(days.into()),
            rosters: rosters.into_iter().map(coverage).collect(),
            lives: Vec::new(),
            patrolled: FxHashMap::default(),
            counts: BTreeMap::new(),
            moves: 0,
            founders: region.state().population as usize,
            unhoused: 0,
            missed_blocks: 0,
            warnings: Vec::new(),
            occasion: region.state().occasion(&Flags::default()),
            index: FxHashMap::default(),
        }
    }

    pub fn gap_minutes(&self) -> i64 {
        self.rosters.iter().map(Coverage::gap_minutes).sum()
    }

    /// A sector's name, or else its id.
    pub fn name_of(&self, sector: SectorId) -> String {
        self.map.name(sector).map_or_else(|| sector.to_string(), ToString::to_string)
    }

    pub fn life(&self, id: NpcId) -> Option<&Life> {
        self.lives.get(*self.index.get(&id)?)
    }

    pub fn in_a_sector(&self) -> Vec<NpcId> {
        self.lives.iter().filter(|life| life.now.sector.is_some()).map(|life| life.npc.id).collect()
    }

    pub fn take(&mut self, events: Vec<(RegionId, Event)>) {
        for (_, event) in events {
            match event {
                Event::Move(step) => {
                    self.moves += 1;
                    if let Some(&life) = self.index.get(&step.npc_id) {
                        self.update(life, step.at, step.to, self.lives[life].roster);
                    }
                }
                Event::Story(story) => self.take_story(*story),
            }
        }
    }

    fn take_story(&mut self, story: Story) {
        *self.counts.entry(story.kind).or_default() += 1;
        self.unhoused += usize::from(story.unhoused());
        if story.unhoused() || matches!(story.kind, EventKind::NpcStranded | EventKind::NpcSetAside) {
            self.warnings.push(format!(
                "{}: {}{}",
                story.at,
                story.headline,
                if story.unhoused() { ", and has no bed" } else { "" }
            ));
        }
        if story.kind == EventKind::FlagsChanged && story.profile.is_none() {
            (0..self.lives.len()).for_each(|index| self.count_missed_blocks(index, story.at));
            let kept =
                self.occasion.flags[0].as_slice().iter().filter(|flag| !story.removed_flags.contains(flag));
            self.occasion.flags[0] = kept.chain(story.added_flags.as_slice()).cloned().collect();
        }
        let Some(Profile { npc, whereabouts, .. }) = story.profile else { return };
        let life = *self.index.entry(npc.id).or_insert_with(|| {
            let now = Whereabouts::bare(None, Activity::Personal, Status::OffDuty, whereabouts.last_seen_at);
            self.lives.push(Life {
                npc: npc.clone(),
                roster: None,
                timeline: Vec::new(),
                now,
                since: story.at,
                on_its_way_since: None,
                has_missed_a_block: false,
            });
            self.lives.len() - 1
        });
        let roster = self.rosters.iter().position(|coverage| Some(coverage.roster.id) == npc.roster_id);
        self.lives[life].npc = npc;
        self.update(life, story.at, whereabouts, roster);
    }

    fn update(&mut self, index: usize, at: Time, to: Whereabouts, roster: Option<usize>) {
        let is_on_its_way = to.activity == Activity::Commute;
        if !is_on_its_way {
            self.count_missed_blocks(index, at);
        }
        let life = &mut self.lives[index];
        life.on_its_way_since = is_on_its_way.then(|| life.on_its_way_since.unwrap_or(at));
        let (was, was_in) =
            (std::mem::replace(&mut life.now, to.clone()), std::mem::replace(&mut life.roster, roster));
        let stayed = at - std::mem::replace(&mut life.since, at);
        if let Some(sector) =
            was.sector.filter(|_| was.activity.is_patrolling() || was.activity == Activity::Raid)
        {
            *self.patrolled.entry(sector).or_default() += stayed.millis();
        }
        let manning = |whereabouts: &Whereabouts, roster: Option<usize>| {
            roster.filter(|_| whereabouts.status == Status::OnDuty)
        };
        if manning(&was, was_in) != manning(&to, roster) {
            manning(&was, was_in)
                .into_iter()
                .for_each(|roster| self.rosters[roster].change(self.start, at, -1));
            manning(&to, roster)
                .into_iter()
                .for_each(|roster| self.rosters[roster].change(self.start, at, 1));
        }
        if index < TIMELINES && at - self.start < Span::days(TIMELINE_DAYS.into()) {
            let is_gone = matches!(to.status, Status::Kia | Status::Respawning | Status::Retired);
            let shown = Stint {
                activity: (!is_gone).then_some(to.activity),
                place: to.sector_name.filter(|_| !is_on_its_way && to.heading.is_none()),
                label: to.label,
            };
            if life.timeline.last().is_none_or(|(_, last)| *last != shown) {
                life.timeline.push((at, shown));
            }
        }
    }

    /// Those that lay wholly within the journey that an NPC has been on until `at`.
    fn count_missed_blocks(&mut self, index: usize, at: Time) {
        let life = &mut self.lives[index];
        let Some(since) = life.on_its_way_since.as_mut().map(|since| std::mem::replace(since, at)) else {
            return;
        };
        let diary = life.npc.daily_schedule.diary(self.occasion.clone());
        for slot in diary.timeline(since - Span::INSTANT, at + Span::INSTANT) {
            if slot.block.is_some()
                && slot.activity() != Activity::Commute
                && since <= slot.start
                && slot.end <= at
            {
                self.missed_blocks += 1;
                if !std::mem::replace(&mut life.has_missed_a_block, true) {
                    let what = slot.label().map_or(slot.activity().to_string(), ToString::to_string);
                    let name = life.npc.display_name();
                    self.warnings
                        .push(format!("{}: {name} was still on the way when {what} ended", slot.end));
                }
            }
        }
    }

    /// Counts the time from each last event to the end of the run.
    pub fn close(&mut self) {
        for index in 0..self.lives.len() {
            self.count_missed_blocks(index, self.end);
            self.update(index, self.end, self.lives[index].now.clone(), self.lives[index].roster);
        }
        self.rosters.iter_mut().for_each(|coverage| coverage.change(self.start, self.end, 0));
    }
}
