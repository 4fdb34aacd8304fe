//! What news and the audit trail cost a write: the same calls to two registries of one world, of which one
//! writes no history. They take turns, so that both meet the same machine and the same tables.

use std::sync::atomic::{AtomicUsize, Ordering};

use npc_api::v1::DestructionCause;
use npc_launcher::Postgres;
use npc_tests::build::new_id;
use npc_tests::settlements::small_region;
use npc_tests::{Api, at_once, msg};

use crate::report::{Bound, Report, number, percentile, table, timed};
use crate::world::World;

const CALLERS: usize = 32;
const CALLS_A_CALLER: usize = 8;

pub fn compare(report: &mut Report, postgres: &Postgres, npcs: usize, rounds: usize) {
    let world = World::of(postgres, "history", npcs);
    let (_registry, without) = world.another_registry(&["--without-history"]);
    let ids = world.sql().texts("SELECT id FROM npc_characters ORDER BY md5(id::text)");
    let (turn, regions) = (AtomicUsize::new(0), AtomicUsize::new(world.regions.len()));
    let next_npc = || &ids[turn.fetch_add(1, Ordering::Relaxed) % ids.len()];
    let medal = |api: &Api| {
        _ = api.ok(msg!(AwardMedalRequest { npc_id: next_npc(), medal_id: "star", request_id: new_id() }))
    };
    let update = |api: &Api| {
        let npc = msg!(Npc { id: next_npc(), title: new_id() });
        api.ok(msg!(UpdateNpcRequest { npc: npc, request_id: new_id() }));
    };
    let death = |api: &Api| {
        let cause = DestructionCause::Combat;
        api.ok(msg!(ReportDeathRequest {
            npc_id: next_npc(),
            destruction_cause: cause,
            request_id: new_id()
        }));
    };
    let provision = |api: &Api| _ = api.provision(small_region(regions.fetch_add(1, Ordering::Relaxed)));
    let crowd = |call: &(dyn Fn(&Api) + Sync), api: &Api| {
        _ = at_once(CALLERS, |_| (0..CALLS_A_CALLER).for_each(|_| call(api)))
    };

    let medians = |name: &'static str, rounds: usize, work: &dyn Fn(&Api)| {
        let (with, bare) =
            (0..rounds).map(|_| (timed(|| work(&world)).1, timed(|| work(&without)).1)).unzip();
        (name, percentile(with, 50), percentile(bare, 50))
    };
    let rows = [
        medians("AwardMedal, one caller", rounds * 10, &medal),
        medians("AwardMedal, 256 calls by 32 callers", rounds, &|api| crowd(&medal, api)),
        medians("UpdateNpc, one caller", rounds * 10, &update),
        medians("UpdateNpc, 256 calls by 32 callers", rounds, &|api| crowd(&update, api)),
        medians("ProvisionRegion, 100 NPCs", rounds * 2, &provision),
        // Last, and each NPC at most once.
        medians("ReportDeath, one caller", (rounds * 10).min(ids.len() / 2), &death),
    ];
    let row = |(name, with, bare): (&str, f64, f64)| {
        [name.to_owned(), number(with), number(bare), number(with / bare)]
    };
    table(["Write", "With history, ms", "Without, ms", "Ratio"], rows.map(row));
    let (name, with, bare) = rows.into_iter().max_by(|a, b| (a.1 / a.2).total_cmp(&(b.1 / b.2))).unwrap();
    let work = format!("A write with news and audit against without, ms, at worst ({name})");
    report.ratio(Some("history_cost"), &work, with, bare, Bound::AtMost(1.1));
}
