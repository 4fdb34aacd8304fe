//! No id or etag names two different things, even across a restore.

use std::process::Command;

use npc_launcher::postgres_tool;

use crate::prelude::*;

/// A new system on a dump of this one, made and restored as the manual says.
pub fn restored_from(system: &System) -> System {
    let (dump, empty) = (system.file("npc.dump", ""), Database::create());
    let run = |tool, args: &[&str]| Output::of(Command::new(postgres_tool(tool).unwrap()).args(args)).ok();
    run("pg_dump", &["--format=custom", "--file", &dump, &system.url]);
    run("pg_restore", &["--single-transaction", "--no-owner", "--dbname", &empty.url, &dump]);
    System::owning(empty, &[])
}

#[test]
fn what_a_game_kept_from_after_the_dump_names_nothing_in_the_restored_world() {
    let parts = json!({"rosters": [roster("marshal", 1, 1)], "npcs": [officer("Ada", 1), officer("Bo", 1), officer("Cy", 1)]});
    let (lost, region) = System::with(line(3, parts));
    let restored = restored_from(&lost);
    let (cy, marshals, lodging) =
        (lost.named("Cy").id, lost.roster("marshal").id, lost.lodgings().remove(0).id);

    // Both worlds get as many calls of the same kinds, so whatever they count comes out equal.
    let live = |system: &System, name: &str, fighter: &str, number: i32| {
        let newcomer = system.ok(msg!(CreateNpcRequest { npc: civilian(name, &region) })).npc.unwrap();
        let fight = system.fight(&system.named(fighter).id);
        let death = system.kill(&system.named(fighter).id);
        let npc = system.ok(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &cy, title: name }) })).npc.unwrap();
        let roster = msg!(Roster { id: &marshals, hop_cap: number });
        let roster = system.ok(msg!(UpdateRosterRequest { roster: roster })).roster.unwrap();
        let lodging = msg!(Lodging { id: &lodging, capacity: number });
        let lodging = system.ok(msg!(UpdateLodgingRequest { lodging: lodging })).lodging.unwrap();
        let region = msg!(Region { id: &region.id, display_name: name });
        let region = system.ok(msg!(UpdateRegionRequest { region: region })).region.unwrap();
        (newcomer.id, fight.id, death.id, npc, roster, lodging, region)
    };
    let (bandit, fight, death, npc, roster, lodging, renamed) = live(&lost, "Bandit", "Ada", 7);
    let (_, _, other_death, ..) = live(&restored, "Queen", "Bo", 8);

    let report = msg!(ReportDeathRequest { npc_id: bandit, destruction_cause: DestructionCause::Combat });
    assert_eq!(restored.refused(report), Reason::NotFound);
    assert_eq!(restored.named("Queen").destroyed_at, None);
    assert_eq!(restored.refused(msg!(GetEngagementRequest { id: fight })), Reason::NotFound);
    assert_ne!(death, other_death);
    let stale_writes = [
        restored.refused(msg!(UpdateNpcRequest { npc: npc })),
        restored.refused(msg!(UpdateRosterRequest { roster: roster })),
        restored.refused(msg!(UpdateLodgingRequest { lodging: lodging })),
        restored.refused(msg!(UpdateRegionRequest { region: renamed })),
    ];
    assert_eq!(stale_writes, [Reason::EtagMismatch; 4]);
}
