//! The calls of a player's encounter, one caller at a time, and the basic view.

use std::path::Path;
use std::time::Duration;

use npc_api::Call;
use npc_api::v1::*;
use npc_launcher::Postgres;
use npc_tests::build::{at, block, civilian, duration, new_id, object, spelt, stamp};
use npc_tests::{System, msg};
use serde_json::json;

use crate::baseline::simple_update;
use crate::reads::{calls_a_second, encoded, in_turns};
use crate::report::{Bound, Report, percentile, timed};
use crate::world::{World, new_database};

pub const KEYS: [&str; 6] =
    ["move_npc", "move_engagement", "set_directive", "patch_npc_data", "forecast", "basic_view"];
const CROWD: usize = 20;

/// The median of a call's milliseconds, over rounds that each have their own request.
fn median<C: Call>(system: &System, rounds: usize, request: impl Fn(usize) -> C) -> f64 {
    percentile((0..rounds).map(request).map(|request| timed(|| system.ok(request)).1).collect(), 50)
}

/// `worlds` is a folder that may have `player_owned.json`.
pub fn compare(
    report: &mut Report,
    postgres: &Postgres,
    worlds: Option<&Path>,
    time: Duration,
    rounds: usize,
) {
    let world = World::one_region(postgres, "play", 200, 1_000);
    let baseline = simple_update(&world.url, time / 2);
    writes(report, &world, baseline, rounds);

    let file = worlds.map(|folder| folder.join("player_owned.json")).filter(|file| file.exists());
    let real = file.map(|file| {
        let system = System::on(&new_database(postgres, "player_owned"), &[]);
        system.npcctl(&["import", "bang", file.to_str().unwrap(), "--region", "player_owned"]).ok();
        system
    });
    let (system, name) = match &real {
        Some(system) => (system, "player_owned.json"),
        None => (&*world, "a generated region like player_owned.json, which is absent"),
    };
    let name = format!("Median Forecast of a sector's hour, ms, in {name}");
    report.ratio(Some("forecast"), &name, forecast(system, rounds / 3), baseline, Bound::AtMost(25.0));
    views(report, &world, time);
}

fn writes(report: &mut Report, world: &World, baseline: f64, rounds: usize) {
    let request = msg!(ListNpcsRequest { role: "marshal", status: NpcStatus::OnDuty });
    let (marshals, sectors) = (world.all(request, |page| page.npcs), world.regions[0].sector_count as usize);
    let (squad, others) = marshals.split_at(3);
    let someone = |round: usize| &others[round % others.len()].id;
    // The generated map is a ring, so each of these sectors is a hop from the one before.
    let next_sector = |round: usize| ((squad[0].current_sector_id() as usize + round) % sectors) as i32 + 1;
    let mut row = |key, call: &str, ours| {
        report.ratio(Some(key), &format!("Median {call}, ms"), ours, baseline, Bound::AtMost(7.0));
    };

    let hold = msg!(Directive { location_type: LocationType::Here, key: "talk", duration: duration("1h") });
    let order = |round| {
        msg!(SetDirectiveRequest { npc_id: someone(round), directive: hold.clone(), request_id: new_id() })
    };
    row("set_directive", "SetDirective", median(world, rounds, order));
    let escort = |round| {
        msg!(MoveNpcRequest {
            npc_ids: [someone(0).clone()],
            sector_id: next_sector(round),
            request_id: new_id()
        })
    };
    row("move_npc", "MoveNpc", median(world, rounds, escort));
    let wound = |round| {
        let patch = object(json!({"hp": round, "last_hit_by": new_id()}));
        msg!(PatchNpcDataRequest { npc_id: someone(round), patch: patch, request_id: new_id() })
    };
    row("patch_npc_data", "PatchNpcData", median(world, rounds, wound));

    let ids = Vec::from_iter(squad.iter().map(|npc| npc.id.clone()));
    world.ok(msg!(MoveNpcRequest { npc_ids: ids.clone(), sector_id: squad[0].current_sector_id() }));
    let fight = world.ok(msg!(BeginCombatRequest { npc_ids: ids })).engagement.unwrap();
    // The offender doubles back after ten hops, as the clock stands still and the squad cannot follow.
    let flee = |round: usize| {
        let sector = next_sector((round % 20).abs_diff(10));
        msg!(MoveEngagementRequest { engagement_id: &fight.id, sector_id: sector, request_id: new_id() })
    };
    row("move_engagement", "MoveEngagement, of three", median(world, rounds, flee));
    world.ok(msg!(ResolveEngagementRequest { engagement_id: &fight.id }));
}

/// At 09:30, while the morning shift is out, of the sectors that NPCs are in.
fn forecast(system: &System, rounds: usize) -> f64 {
    system.jump_to("09:30");
    let sectors = Vec::from_iter(system.npcs().iter().filter_map(|npc| npc.current_sector_id));
    let request = |round: usize| {
        msg!(ForecastRequest { sector_id: sectors[round % sectors.len()], duration: duration("1h") })
    };
    assert_eq!(system.ok(request(0)).until, Some(stamp("10:30")), "the whole hour is forecast");
    assert!((0..rounds).any(|round| !system.ok(request(round)).moves.is_empty()));
    median(system, rounds, request)
}

/// Each caller draws one of many sectors, so that few of them share an answer.
fn views(report: &mut Report, world: &World, time: Duration) {
    let sectors = 2_001..=2_200;
    let region = world.provision(npcctl::demo::region("crowds", *sectors.start(), 200));
    let resident = |sector: i32, index: usize| Npc {
        home_sector_id: Some(sector),
        daily_schedule: Some(spelt(json!({"blocks": [
            block("06:00", "08:00", "train", sector),
            block("08:00", "14:00", "work_station", sector),
            block("14:00", "15:00", "dine", sector),
            block("15:00", "22:00", "socialize", sector),
            block("22:00", "06:00", "sleep", sector),
        ]}))),
        ..civilian(&format!("Resident {index} of {sector}"), &region)
    };
    let npcs = sectors.clone().flat_map(|sector| (0..CROWD).map(move |index| resident(sector, index)));
    world.ok(msg!(BatchCreateNpcsRequest { npcs: Vec::from_iter(npcs) }));
    if world.now() < at("09:30") {
        world.jump_to("09:30");
    }
    world.sql().run("VACUUM ANALYZE");
    assert_eq!(world.ok(msg!(GetSectorPresenceRequest { sector_id: *sectors.end() })).npcs.len(), CROWD);

    let [basic, whole] = [NpcView::Basic, NpcView::Full].map(|view| {
        encoded(
            sectors.clone().map(|sector| msg!(GetSectorPresenceRequest { sector_id: sector, view: view })),
        )
    });
    let (basic, whole) = in_turns(
        |time| calls_a_second(world, &basic, time),
        |time| calls_a_second(world, &whole, time),
        time,
    );
    let name = format!("GetSectorPresence/s of {CROWD} NPCs, basic against whole");
    report.ratio(Some("basic_view"), &name, basic, whole, Bound::AtLeast(1.5));
}
