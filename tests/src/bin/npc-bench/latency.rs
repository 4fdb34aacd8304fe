//! `ReportDeath` and `RequestResponse`, one caller at a time.

use std::time::{Duration, Instant};

use npc_api::v1::*;
use npc_core::{Dice, Span};
use npc_launcher::Postgres;
use npc_tests::build::{POLICE, new_id};
use npc_tests::{msg, resident_mib};

use crate::baseline::simple_update;
use crate::report::{Bound, Report, percentile, timed};
use crate::world::World;

/// While the world is busy, calls come at this pace whatever they take, so that slow spells get their share.
const PACE: Duration = Duration::from_millis(25);

/// NPCs to kill, and sectors near police to offend in.
struct Targets {
    victims: Vec<String>,
    sectors: Vec<i32>,
    dice: Dice,
}

impl Targets {
    fn of(world: &World) -> Self {
        let mut sql = world.sql();
        let victims = sql.texts("SELECT id FROM npc_characters WHERE destroyed_at IS NULL AND seat % 2 = 0 ORDER BY md5(id::text) LIMIT 20000");
        let sectors = sql.texts("SELECT target FROM npc_rosters JOIN sector_runs USING (region_id), unnest(warps_from, warps_to) w (origin, target) WHERE role = 'marshal' AND origin = host_sector_id");
        Self {
            victims,
            sectors: sectors.iter().map(|id| id.parse().unwrap()).collect(),
            dice: Dice::new("offences"),
        }
    }

    fn time_both(&mut self, world: &World) -> Option<[Duration; 2]> {
        let offence = msg!(RequestResponseRequest {
            sector_id: *self.dice.pick(&self.sectors)?,
            faction_code: POLICE,
            squad_size: 3,
            request_id: new_id()
        });
        let (answer, responding) = timed(|| world.ok(offence));
        world.ok(msg!(ResolveEngagementRequest { engagement_id: answer.engagement?.id }));
        let death = msg!(ReportDeathRequest {
            npc_id: self.victims.pop()?,
            destruction_cause: DestructionCause::Combat,
            request_id: new_id()
        });
        Some([timed(|| world.ok(death)).1, responding])
    }
}

fn percentiles(times: &[[Duration; 2]], percent: usize) -> [f64; 2] {
    [0, 1].map(|call| percentile(times.iter().map(|pair| pair[call]).collect(), percent))
}

pub fn against_pgbench(report: &mut Report, postgres: &Postgres, time: Duration) {
    let world = World::one_region(postgres, "wide", 1000, 5000);
    let (baseline, mut targets) = (simple_update(&world.url, time / 2), Targets::of(&world));
    let [death, response] =
        percentiles(&Vec::from_iter(std::iter::from_fn(|| targets.time_both(&world)).take(300)), 50);
    report.ratio(Some("report_death"), "Median ReportDeath, ms", death, baseline, Bound::AtMost(7.0));
    report.ratio(
        Some("request_response"),
        "Median RequestResponse, ms, 5,000 sectors",
        response,
        baseline,
        Bound::AtMost(7.0),
    );
}

/// Returns the scheduler's peak memory.
pub fn while_busy(report: &mut Report, world: &World, time: Duration) -> f64 {
    let (scheduler, mut targets) = (world.scheduler(&[]), Targets::of(world));
    let mut p99 = |starts_at: Span, factor: f64, time: Duration| {
        let ahead = Span::from_millis(
            (starts_at.millis() - world.now().millis()).rem_euclid(Span::hours(8).millis()),
        );
        world.ok(AdvanceClockRequest {
            duration: npc_api::ToWire::to_wire(&ahead),
            wait: true,
            ..Default::default()
        });
        world.sql().run("CHECKPOINT");
        world.set_clock(factor);
        let started = Instant::now();
        let turns = (0..).map(|turn| PACE * turn).take_while(|turn| *turn < time);
        let paced = turns.map_while(|turn| {
            std::thread::sleep(turn.saturating_sub(started.elapsed()));
            targets.time_both(world)
        });
        let times: Vec<_> = paced.collect();
        world.set_clock(0.0);
        percentiles(&times, 99)
    };
    // Shifts change every eight hours from 06:00, and two NPCs in three with them.
    let ordinary = Span::seconds(5 * 3600 + 20 * 60 - 1);
    let idle = p99(ordinary, 0.0, time / 2);
    for (key, moment, busy) in [
        (Some("busy_p99"), "in real time", p99(ordinary, 1.0, time)),
        (None, "across a change of shift", p99(Span::seconds(6 * 3600 - 1), 1.0, time / 2)),
    ] {
        let worse = usize::from(busy[1] / idle[1] > busy[0] / idle[0]);
        report.ratio(
            key,
            &format!("p99 {moment}, ms ({})", ["ReportDeath", "RequestResponse"][worse]),
            busy[worse],
            idle[worse],
            Bound::AtMost(10.0),
        );
    }
    resident_mib(&scheduler, "VmHWM")
}
