//! What content costs: timed warps, variants and flags, each against a world that lacks it.

use std::time::Duration;

use npc_api::v1::{Link, RegionSpec};
use npc_core::Span;
use npc_launcher::Postgres;
use npc_tests::build::{duration, spelt};
use npc_tests::msg;
use npc_tests::settlements::{NPCS_A_REGION, small_region};
use npcctl::demo::region;
use serde_json::{Value, json};

use crate::report::{Bound, Report, percentile, timed};
use crate::world::World;

const SECTORS: i32 = 100;
const VARIANTS: usize = 500;
const FLAG_CHANGES: usize = 200;
/// Short enough for every hop to get its event.
const STEP: Span = Span::minutes(10);

pub fn timed_warps(report: &mut Report, postgres: &Postgres, npcs: usize, hours: i64) {
    let with_times = |index| {
        let mut spec = small_region(index);
        for sector in &mut spec.sectors {
            let seconds = |to: i32| 30 + (sector.sector_id * 7 + to * 13) % 61;
            let link = |&to: &i32| Link { to, time: Some(duration(&format!("{}s", seconds(to)))) };
            sector.timed_warps = sector.warps.iter().map(link).collect();
        }
        spec
    };
    let timed = World::build(postgres, "timed_warps", npcs / NPCS_A_REGION, with_times);
    let [timed, plain] = moves_a_second([&timed, &World::of(postgres, "plain_warps", npcs)], hours);
    let name = "Moves/s with every warp timed, against none";
    report.ratio(Some("timed_warps"), name, timed, plain, Bound::AtLeast(0.7));
}

/// No variant holds, so each is looked at, and both worlds make the same moves.
pub fn variants(report: &mut Report, postgres: &Postgres, npcs: usize, hours: i64) {
    let worlds = [("many_variants", VARIANTS), ("no_variants", 0)].map(|(name, variants)| {
        World::build(postgres, name, npcs / NPCS_A_REGION, |index| village(index, NPCS_A_REGION, variants))
    });
    let [many, plain] = moves_a_second(worlds.each_ref(), hours).map(|rate| 1e6 / rate);
    let name = "A move, µs, with 500 variants against none";
    report.ratio(Some("variants"), name, many, plain, Bound::AtMost(2.0));
}

/// Everybody's schedule names the flag, in a variant that also needs another.
pub fn idle_flag(report: &mut Report, postgres: &Postgres, npcs: usize) {
    let worlds = [("flag_large", npcs), ("flag_small", NPCS_A_REGION)]
        .map(|(name, npcs)| World::build(postgres, name, 1, |index| village(index, npcs, 3)));
    let toggle = |world: &World, round: usize| {
        let mut request = msg!(SetFlagsRequest { region_id: &world.regions[0].id });
        if round.is_multiple_of(2) { &mut request.add } else { &mut request.remove }.push("rain".to_owned());
        timed(|| world.ok(request)).1
    };
    let rounds: Vec<_> =
        (0..FLAG_CHANGES).map(|round| worlds.each_ref().map(|it| toggle(it, round))).collect();
    let [large, small] =
        [0, 1].map(|index| percentile(rounds.iter().map(|round| round[index]).collect(), 50));
    let name = format!("A flag that changes nobody's day, ms, among {npcs} NPCs against 100");
    report.ratio(Some("idle_flag"), &name, large, small, Bound::AtMost(10.0));
}

/// The worlds take turns to live the same hours from 06:00, each through the tick of one worker.
fn moves_a_second(worlds: [&World; 2], hours: i64) -> [f64; 2] {
    worlds.iter().for_each(|world| world.jump_to("06:00"));
    let mut totals = [(0, Duration::ZERO); 2];
    for _ in 0..Span::hours(hours).millis() / STEP.millis() {
        for (world, (moves, spent)) in worlds.iter().zip(&mut totals) {
            world.move_clock(STEP);
            let ticks = std::iter::repeat_with(|| world.ticker.run_once().unwrap());
            let (made, time) =
                timed(|| ticks.take_while(|it| !it.regions.is_empty()).map(|it| it.moves).sum::<usize>());
            (*moves, *spent) = (*moves + made, *spent + time);
        }
    }
    totals.map(|(moves, spent)| moves as f64 / spent.as_secs_f64())
}

/// One roster, whose members go somewhere else every half hour.
fn village(index: usize, npcs: usize, variants: usize) -> RegionSpec {
    let first = index as i32 * SECTORS + 1;
    let day = |blocks: i32, stride: i32| -> Value {
        let block = |n: i32| {
            let at = (first + n * stride % SECTORS).to_string();
            json!({"start_minute": n * 1440 / blocks, "activity": "work_station", "label": format!("job {n}"), "at": at})
        };
        (0..blocks).map(block).collect()
    };
    let variant = |n: usize| {
        let when = match n % 3 {
            0 => json!({"flags": ["rain", format!("story_{n}")]}),
            1 => json!({"seasons": ["june", "july"], "days": [n % 28 + 1]}),
            _ => json!({"flags": [format!("story_{n}")], "weekdays": [n % 7]}),
        };
        json!({"name": format!("day {n}"), "when": when, "blocks": day(6, n as i32)})
    };
    let roster = spelt(json!({
        "faction_code": "village", "role": "villager", "default_archetype": "CIVILIAN", "target_count": npcs,
        "schedule_template": {"blocks": day(48, 7), "variants": Vec::from_iter((0..variants).map(variant))},
    }));
    RegionSpec { rosters: vec![roster], ..region(&format!("region{index}"), first, SECTORS) }
}
