//! Directives and affinity, and what `ExplainNpc` says of them.

use crate::prelude::*;

fn explain(system: &System, id: &str) -> ExplainNpcResponse {
    system.ok(msg!(ExplainNpcRequest { npc_id: id }))
}

fn order(sector: i32, starts: &str, ends: &str) -> Directive {
    let place = msg!(LocationRef { sector_id: sector });
    msg!(Directive {
        activity: Socialize,
        location_type: LocationType::Sector,
        location_ref: place,
        starts_at: stamp(starts),
        ends_at: stamp(ends),
        reason: "Founding Day"
    })
}

#[test]
fn an_engagement_outranks_a_directive_and_a_directive_needs_a_way_back() {
    let (system, region) = System::with(line(4, json!({"npcs": [officer("Ada", 1)]})));
    let id = system.named("Ada").id;
    system.ok(msg!(UpdateMapRequest { region_id: region.id, remove_warps: vec![warp(4, 3)] }));
    assert_eq!(
        system.refused(msg!(SetDirectiveRequest { npc_id: &id, directive: order(4, "00:00", "05:00") })),
        Reason::NoPath
    );
    let fight = system.fight(&id);
    system.ok(msg!(SetDirectiveRequest { npc_id: &id, directive: order(3, "00:00", "05:00") }));
    system.advance("10m");
    assert_eq!(explain(&system, &id).cause(), Cause::Engagement);
    system.ok(msg!(ResolveEngagementRequest { engagement_id: fight.id }));
    system.advance("10m");
    assert_eq!(state(&system.npc(&id)), (Some(3), Socialize, OffDuty));
    system.ok(msg!(ClearDirectiveRequest { npc_id: &id }));
    system.advance("10m");
    assert_eq!(state(&system.npc(&id)), (Some(1), Patrol, OnDuty));
}

#[test]
fn an_empty_roster_is_refused_an_order_that_would_strand_its_recruits() {
    let (system, region) = System::with(line(3, json!({"rosters": [roster("marshal", 0, 1)]})));
    system.ok(msg!(UpdateMapRequest { region_id: region.id, remove_warps: vec![warp(2, 3)] }));
    let order = |sector: &str| {
        system.npcctl(&["direct", "--roster", "line1/marshal", "dine", "--sector", sector, "--for", "1h"])
    };
    assert!(order("3").error().contains("has no way to sector 3"));
    order("2").ok();
}

#[test]
fn an_order_to_several_npcs_ends_the_ones_that_it_replaces() {
    let (system, _) = System::with(line(3, json!({"npcs": [officer("Ada", 1), officer("Bo", 1)]})));
    let order = |whom: &[&str]| {
        system.npcctl(&[&["direct", "dine", "--for", "1h", "-o", "json"], whom].concat()).json()
    };
    order(&["--npc", "Ada"]);
    assert_eq!(order(&["--npc", "Ada", "--npc", "Bo"]), json!({"npc_count": 2, "replaced_count": 1}));
    let ended = system.events_like(EventKind::DirectiveEnded);
    assert_eq!(
        Vec::from_iter(ended.iter().map(|event| &*event.headline)),
        ["Ada had an order replaced by another"]
    );
}
