//! A seeded random stream of every command. Each is written once for memory and once for the
//! services, side by side, so that the two worlds can be held to each other.

mod lives;
mod play;
mod world;

use npc_api::v1::{self, RegionPreset};
use npc_api::{Call, ToWire, apply_mask};
use npc_core::*;
use serde_json::json;

use crate::build::{self, POLICE, core, spelt};
use crate::{System, msg};

/// Each step costs the population, so the dead are cleared away past this.
const CROWD: usize = 90;

pub struct Stream<'s> {
    pub galaxy: Galaxy,
    system: Option<&'s System>,
    dice: Dice,
    everyone: Vec<Profile>,
    engagements: Vec<Engagement>,
    /// The last command, for a failure's message.
    pub last: String,
    pub accepted: std::collections::BTreeSet<&'static str>,
}

fn regions() -> Vec<v1::RegionSpec> {
    let guards = json!({"faction_code": POLICE, "role": "guard", "default_archetype": "STATION_SECURITY", "target_count": 2, "length_of_service": "9d"});
    let traders = json!({"faction_code": "traders", "role": "merchant_captain", "target_count": 2, "replacement_delay": "3h", "replacement_jitter": "2h", "host_sector_id": 25});
    let pack = json!({"faction_code": "wolves", "role": "raider", "default_archetype": "HOSTILE_RAIDER", "target_count": 3, "squad_size": 3, "respawn_delay": "1h", "respawn_jitter": "5h", "host_sector_id": 23});
    let seasons = json!({"starts_on": "2030-01-01", "seasons": [{"name": "summer", "days": 3}, {"name": "winter", "days": 2}]});
    let villager = msg!(Npc { definition_id: "core:villager", faction_code: "villagers" });
    vec![
        v1::RegionSpec {
            preset: RegionPreset::PlayerOwned.into(),
            rosters: vec![spelt(guards)],
            npcs: vec![villager],
            calendar: Some(spelt(seasons.clone())),
            ..npcctl::demo::region("east", 1, 16)
        },
        v1::RegionSpec {
            rosters: vec![spelt(traders), spelt(pack), spelt(build::roster("marshal", 4, 21))],
            calendar: Some(spelt(seasons)),
            ..npcctl::demo::region("west", 21, 10)
        },
    ]
}

fn definitions(wakes_at: u32) -> Vec<v1::Definition> {
    let routine = json!({"id": "core:day", "schedule": {"blocks": [{"start_minute": wakes_at, "end_minute": 1200, "activity": "socialize", "location_type": "social"}]}});
    let npc = json!({"id": "core:villager", "character": "core:body", "name": "core:villager", "routine": "core:day", "tags": [],
        "lifecycle": {"respawn": "same_ref", "delay_ticks": wakes_at * 100}});
    [v1::definition::Kind::Routine(spelt(routine)), v1::definition::Kind::Npc(spelt(npc))]
        .map(|kind| v1::Definition { kind: Some(kind) })
        .into()
}

impl<'s> Stream<'s> {
    /// With a system, every command also goes to it, and must get the same answer.
    pub fn new(seed: u64, system: Option<&'s System>) -> Self {
        let world_seed = if system.is_some() { build::SEED } else { seed as i64 };
        let (galaxy, dice) =
            (Galaxy::new(world_seed, build::at("00:00")), Dice::new("commands").with_number(seed));
        let mut stream = Self {
            galaxy,
            system,
            dice,
            everyone: Vec::new(),
            engagements: Vec::new(),
            last: String::new(),
            accepted: Default::default(),
        };
        stream.apply(definitions(400), regions());
        stream
    }

    /// Runs one command in memory, and on the system if there is one.
    fn both<C: Call + std::fmt::Debug, T>(
        &mut self,
        request: C,
        in_memory: impl FnOnce(&mut Galaxy, &C) -> Result<T>,
    ) -> Option<T> {
        self.last = format!("{:.600}", format!("{request:?}"));
        let outcome = in_memory(&mut self.galaxy, &request);
        if let Some(system) = self.system {
            let answer = system
                .call(request)
                .map(drop)
                .map_err(|status| (npc_api::reason_of(&status), status.message().to_owned()));
            let expected = outcome.as_ref().err().map(|error| Some(error.reason()));
            assert_eq!(
                answer.as_ref().err().map(|(reason, _)| *reason),
                expected,
                "{answer:?} for {}",
                self.last
            );
        }
        self.accepted.extend(outcome.is_ok().then_some(C::NAME));
        outcome.ok()
    }

    fn apply(&mut self, definitions: Vec<v1::Definition>, regions: Vec<v1::RegionSpec>) {
        let request = msg!(ApplyContentRequest { definitions: definitions, regions: regions });
        self.both(request, |galaxy, r| {
            galaxy.apply(&core::<Vec<_>, _>(&r.definitions), &core::<Vec<_>, _>(&r.regions))
        });
    }

    fn chance(&mut self, one_in: usize) -> bool {
        self.dice.below(one_in) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.dice.pick(choices).cloned()
    }

    /// Mostly one that fits, so that commands get past their guards, and sometimes anyone.
    fn npc(&mut self, fits: impl Fn(&Profile) -> bool) -> Option<Profile> {
        let is_choosy = !self.chance(8);
        let fitting: Vec<_> =
            self.everyone.iter().filter(|profile| fits(profile) || !is_choosy).cloned().collect();
        self.pick(&fitting)
    }

    fn roster(&mut self) -> Option<Roster> {
        let rosters: Vec<_> =
            self.galaxy.regions().flat_map(|region| region.layout().rosters.values()).cloned().collect();
        self.pick(&rosters)
    }

    fn region(&self, id: RegionId) -> &Region<'static> {
        self.galaxy.regions().find(|region| region.id() == id).unwrap()
    }

    fn sector(&mut self, region: RegionId) -> i32 {
        let ids = self.region(region).map().sector_ids().to_vec();
        self.pick(&ids).unwrap().0
    }

    fn schedule(&mut self, region: RegionId) -> v1::Schedule {
        let (start, route) = (self.dice.below(1440), [(); 3].map(|()| self.sector(region)));
        let blocks = json!([
            {"start_minute": start, "end_minute": (start + 300) % 1440, "activity": "patrol", "location_type": "patrol_route", "location_ref": route},
            {"start_minute": (start + 300) % 1440, "end_minute": (start + 310) % 1440, "activity": "commute"},
            {"start_minute": (start + 310) % 1440, "end_minute": (start + 600) % 1440, "activity": "dine", "location_type": "social"},
        ]);
        let stay = |start: usize, sector: i32, arrive_by: bool| json!({"start_minute": start, "activity": "train", "label": format!("at {start}"), "arrive_by": arrive_by, "location_type": "sector", "location_ref": {"sector_id": sector}});
        let variants = json!([
            {"name": "wet", "when": {"flags": ["rain"], "not_flags": ["brave"]}, "blocks": [stay(start / 2, route[0], false), stay(800, route[1], true)]},
            {"name": "cold", "when": {"seasons": ["winter"]}, "blocks": [stay(start / 3, route[2], true), stay(1500, route[0], true)]},
        ]);
        spelt(
            json!({"timezone": self.pick(&["UTC", "Europe/Berlin", "Australia/Lord_Howe"]), "blocks": blocks, "variants": variants}),
        )
    }

    pub fn step(&mut self) {
        self.everyone = self.galaxy.profiles().unwrap();
        let ids: Vec<_> = self.galaxy.regions().map(Region::id).collect();
        let region = self.pick(&ids).unwrap();
        // A command for which there is nobody is no command; the next step will find one.
        let _ = match self.dice.below(100) {
            0..30 => self.pass_time(),
            30..49 => self.combat(region),
            49..62 => self.career(),
            62..80 => self.play(region),
            80..90 => self.author(region),
            _ => self.operate(region),
        };
    }

    fn pass_time(&mut self) -> Option<()> {
        let now = self.galaxy.now();
        let to_next_shift = now.floor(Span::hours(2)) + Span::hours(2) - now;
        let by = match self.dice.below(20) {
            0..8 => Span::seconds(1 + self.dice.below(400) as i64),
            // Shifts change on even hours, and most of the rules' corners lie around them.
            8..14 => now + to_next_shift + Span::minutes(self.dice.below(12) as i64) - now,
            14..17 => Span::from_millis((to_next_shift.millis() - 120_000).max(1)),
            17..19 => Span::minutes(self.dice.below(120) as i64),
            _ => Span::minutes(self.dice.below(3000) as i64),
        };
        let pace = if self.chance(2) { Pace::EveryHop } else { Pace::CatchingUp };
        let request = v1::AdvanceClockRequest { duration: by.to_wire(), ..Default::default() };
        // No scheduler runs, so the next commands find their regions behind the clock.
        if self.chance(6) {
            return self.both(request, |galaxy, _| {
                galaxy.move_clock(now + by);
                Ok(())
            });
        }
        self.both(request, |galaxy, _| galaxy.advance(now + by, pace))?;
        self.system.inspect(|system| system.tick());
        Some(())
    }
}
