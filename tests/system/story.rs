//! One player's afternoon, played with a `game` token alone: a talk, an escort and a chase.

use std::collections::BTreeMap;

use crate::access::{TOKENS, holding};
use crate::play::{assert_mirrored, hold};
use crate::prelude::*;

const HOPS: usize = 12;

type Warps = BTreeMap<i32, Vec<i32>>;

/// A walk of `HOPS` hops that begins like this one, along two-way warps and never through a sector twice.
fn lengthened(walk: Vec<i32>, warps: &Warps) -> Option<Vec<i32>> {
    if walk.len() > HOPS {
        return Some(walk);
    }
    let here = walk.last()?;
    let mut ways_on = warps[here].iter().filter(|next| warps[next].contains(here) && !walk.contains(next));
    ways_on.find_map(|next| lengthened([&walk[..], &[*next]].concat(), warps))
}

/// The sectors that a player passes through, after the one that it starts in. `None` in a corner of the map.
fn flight(game: &Api, region: &str, from: i32) -> Option<Vec<i32>> {
    let sectors = game.all(msg!(GetMapRequest { region_id: region }), |page| page.sectors);
    let warps = sectors.into_iter().map(|sector| (sector.sector_id, sector.warps)).collect();
    Some(lengthened(vec![from], &warps)?.split_off(1))
}

fn on_duty(game: &Api, archetype: NpcArchetype) -> Vec<Npc> {
    let request = msg!(ListNpcsRequest { archetype: archetype, status: OnDuty, view: NpcView::Basic });
    let mut npcs = game.all(request, |page| page.npcs);
    npcs.retain(|npc| !npc.role.ends_with("captain"));
    npcs
}

fn hail_a_marshal(system: &System, game: &Api) {
    let marshal = on_duty(game, NpcArchetype::LawEnforcement).remove(0);
    let waypoint = marshal.travel.unwrap().destination_sector_id;
    game.ok(msg!(SetDirectiveRequest { npc_id: &marshal.id, directive: hold("talk", "15m") }));
    system.advance("14m");
    let standing = game.npc(&marshal.id);
    assert_eq!((state(&standing), standing.travel), ((marshal.current_sector_id, Patrol, OnDuty), None));

    system.advance("1m");
    let going_on = game.npc(&marshal.id).travel.unwrap();
    assert_eq!(going_on.destination_sector_id, waypoint);
    system.move_clock(time(going_on.arrives_at) - game.now());
    system.tick();
    assert_eq!(state(&game.npc(&marshal.id)), (Some(waypoint), Patrol, OnDuty));
}

fn hire_an_escort(system: &System, game: &Api) {
    let with_a_journey = |npc: Npc| Some((flight(game, &npc.home_region_id, npc.current_sector_id())?, npc));
    let (journey, escort) =
        on_duty(game, NpcArchetype::HostileRaider).into_iter().find_map(with_a_journey).unwrap();
    let hire = Directive { label: "escorts".to_owned(), reserved: true, ..hold("escort", "1h") };
    game.ok(msg!(SetDirectiveRequest { npc_id: &escort.id, directive: hire }));
    for sector in journey {
        game.ok(msg!(MoveNpcRequest { npc_ids: [escort.id.clone()], sector_id: sector }));
        system.advance("10s");
        let present =
            game.ok(msg!(GetSectorPresenceRequest { sector_id: sector, view: NpcView::Basic })).npcs;
        assert!(present.iter().any(|npc| npc.id == escort.id && npc.activity_label == "escorts"), "{sector}");
    }
    game.ok(msg!(ClearDirectiveRequest { npc_id: &escort.id, key: "escort" }));
    assert!(game.npc(&escort.id).travel.is_some());
}

fn offend_and_flee(system: &System, game: &Api) {
    let marshal = on_duty(game, NpcArchetype::LawEnforcement).remove(0);
    let scene = game.npc(&marshal.id).home_sector_id();
    let offence = msg!(RequestResponseRequest { sector_id: scene, faction_code: POLICE, squad_size: 3 });
    let fight = game.ok(offence).engagement.unwrap();
    assert_eq!(fight.npc_ids.len(), 3);
    let flight = flight(game, &fight.region_id, scene).unwrap();
    let sequence = game.events().pop().unwrap().sequence;
    for &sector in &flight {
        system.advance("40s");
        let moved = game.ok(msg!(MoveEngagementRequest { engagement_id: &fight.id, sector_id: sector }));
        assert_eq!(moved.engagement.unwrap().active_npc_ids, fight.npc_ids);
    }
    assert_eq!(game.now(), at("14:03"));
    for id in &fight.npc_ids {
        let is_hop = |event: &Event| event.sequence > sequence && event.from_sector_id != event.sector_id;
        assert!(game.events_of(id).iter().any(is_hop), "the squad follows while the player flees");
    }

    system.advance("15m");
    for npc in fight.npc_ids.iter().map(|id| game.npc(id)) {
        assert_eq!(
            (npc.current_sector_id, npc.status(), &npc.engagement_id, npc.shift_preempt_pending),
            (flight.last().copied(), NpcStatus::Engaged, &fight.id, true)
        );
    }
    game.ok(msg!(ResolveEngagementRequest { engagement_id: fight.id }));
}

/// In a world of one player-owned region, at its start. `system` only moves the clock.
pub fn play(system: &System) {
    let (_registry, api) = system.another_registry(&["--tokens-file", &system.file("tokens", TOKENS)]);
    let game = holding(&api, "game-secret-0123456789");
    system.jump_to("13:00");
    hail_a_marshal(system, &game);
    hire_an_escort(system, &game);
    system.jump_to("13:55");
    offend_and_flee(system, &game);
    assert_mirrored(&game);
}

#[test]
fn a_player_hails_hires_and_flees_on_the_demos_frontier() {
    let frontier = npcctl::demo::galaxy().into_iter().find(|region| region.name == "frontier").unwrap();
    play(&System::with(frontier).0);
}
