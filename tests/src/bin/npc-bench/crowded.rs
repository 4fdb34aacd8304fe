//! One region of very many NPCs.

use std::time::Duration;

use npc_tests::build::warp;
use npc_tests::{msg, resident_mib};

use crate::report::{Bound, Report, percentile, timed};
use crate::world::World;
use crate::{reads, ticks};

const EDITS: usize = 9;

pub fn figures(report: &mut Report, world: &World, time: Duration) {
    report.figure(None, "One region: spawns/s", world.spawn_rate, Bound::None);
    let scheduler = world.scheduler(&[]);
    report.figure(
        None,
        "One region: moves/s",
        ticks::moves_a_second(world, &scheduler, 9, time),
        Bound::None,
    );
    let memory = resident_mib(&scheduler, "VmHWM").max(resident_mib(&world.registry, "VmHWM"));
    report.figure(None, "One region: peak resident MiB", memory, Bound::None);
    drop(scheduler);
    reads::compare(report, world, time / 2, false);
}

/// The medians of `UpdateRoster` and of `UpdateMap`, in milliseconds. The warp is added and removed in turns.
fn edits(world: &World) -> [f64; 2] {
    let (region, roster) =
        (&world.regions[0], world.ok(msg!(ListRostersRequest { role: "colonist" })).rosters.remove(0));
    let update_roster = |turn: usize| {
        let roster = msg!(Roster { id: &roster.id, hop_cap: 3 + turn as i32 });
        timed(|| world.ok(msg!(UpdateRosterRequest { roster: roster }))).1
    };
    // Shortcuts lead forwards round the ring, so no map has this one.
    let last = region.first_sector_id + region.sector_count - 1;
    let shortcut = vec![warp(last, last - region.sector_count / 2)];
    let update_map = |turn: usize| {
        let (add, remove) =
            if turn.is_multiple_of(2) { (shortcut.clone(), vec![]) } else { (vec![], shortcut.clone()) };
        timed(|| {
            world.ok(msg!(UpdateMapRequest { region_id: &region.id, add_warps: add, remove_warps: remove }))
        })
        .1
    };
    [
        percentile((0..EDITS).map(update_roster).collect(), 50),
        percentile((0..EDITS).map(update_map).collect(), 50),
    ]
}

pub fn compare_edits(report: &mut Report, crowded: &World, small: &World) {
    let (large, small) = (edits(crowded), edits(small));
    let worse = usize::from(large[1] / small[1] > large[0] / small[0]);
    for (index, call) in ["UpdateRoster", "UpdateMap"].into_iter().enumerate() {
        let (key, name) = (
            (index == worse).then_some("crowded_edit"),
            format!("{call} in one large region, ms, against one of 100"),
        );
        report.ratio(key, &name, large[index], small[index], Bound::AtMost(20.0));
    }
}
