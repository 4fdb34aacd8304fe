//! The basic view, and those who rest in a sector.

use crate::prelude::*;

/// What the manual says that the basic view keeps.
pub fn basic(npc: Npc) -> Npc {
    Npc {
        id: npc.id,
        key: npc.key,
        name: npc.name,
        title: npc.title,
        display_name: npc.display_name,
        faction_code: npc.faction_code,
        archetype: npc.archetype,
        home_region_id: npc.home_region_id,
        roster_id: npc.roster_id,
        role: npc.role,
        lifecycle_stage: npc.lifecycle_stage,
        ship_id: npc.ship_id,
        engagement_id: npc.engagement_id,
        status: npc.status,
        current_activity: npc.current_activity,
        activity_label: npc.activity_label,
        current_sector_id: npc.current_sector_id,
        current_sector_name: npc.current_sector_name,
        resting_sector_id: npc.resting_sector_id,
        resting_sector_name: npc.resting_sector_name,
        last_seen_at: npc.last_seen_at,
        travel: npc.travel,
        ..Npc::default()
    }
}

fn all_basic(npcs: Vec<Npc>) -> Vec<Npc> {
    npcs.into_iter().map(basic).collect()
}

fn names(npcs: &[Npc]) -> Vec<&str> {
    let mut names = Vec::from_iter(npcs.iter().map(|npc| &*npc.name));
    names.sort_unstable();
    names
}

fn snapshot(system: &System, request: WatchEventsRequest) -> Vec<Npc> {
    let mut watch = system.watch(WatchEventsRequest { snapshot: true, ..request }).unwrap();
    let messages = std::iter::repeat_with(|| watch.try_next().unwrap());
    messages.take_while(|message| !message.snapshot_ends).flat_map(|message| message.snapshot).collect()
}

/// Between them, its NPCs have a value in every field of the basic view.
fn varied_world() -> System {
    let mut cook = person("Cy", "CIVILIAN", 2, json!([block("00:00", "24:00", "dine", 2)]));
    cook["daily_schedule"]["blocks"][0]["label"] = json!("cooks");
    let mut spec = line(
        6,
        json!({"rosters": [roster("marshal", 6, 1), roster("pirate_enforcer", 2, 6)], "npcs": [officer("Ada", 1), cook]}),
    );
    spec.sectors.iter_mut().for_each(|sector| sector.name = format!("Mile {}", sector.sector_id));
    let (system, _) = System::with(spec);
    system.jump_to("07:00");
    let ada = system.named("Ada").id;
    system.ok(msg!(AssignShipRequest { npc_id: &ada, ship_id: new_id(), hull_class: HullClass::NpcOnly }));
    system.fight(&ada);
    system.kill(&system.seated("marshal", 3).id);
    system.kill(&system.seated("pirate_enforcer", 0).id);
    let npcs = system.npcs();
    assert!(
        npcs.iter().any(|npc| npc.travel.is_some()) && npcs.iter().any(|npc| npc.activity_label == "cooks")
    );
    assert!(npcs.iter().any(|npc| npc.resting_sector_name == "Mile 1"));
    system
}

#[test]
fn every_read_of_many_npcs_gives_the_basic_view_when_asked() {
    let system = varied_world();
    let (whole, view) = (system.npcs(), NpcView::Basic);
    let (ids, expected) = (Vec::from_iter(whole.iter().map(|npc| npc.id.clone())), all_basic(whole.clone()));
    assert!(whole.iter().all(|npc| npc.daily_schedule.is_some()), "the default is the whole NPC");
    assert_eq!(system.ok(msg!(ListNpcsRequest { view: NpcView::Full })).npcs, whole);

    assert_eq!(system.all(msg!(ListNpcsRequest { view: view, page_size: 3 }), |page| page.npcs), expected);
    assert_eq!(
        names(&system.ok(msg!(ListNpcsRequest { view: view, status: NpcStatus::Engaged })).npcs),
        ["Ada"]
    );
    let absent = new_id();
    let batch = system
        .ok(msg!(BatchGetNpcsRequest { view: view, ids: [ids.clone(), vec![absent.clone()]].concat() }));
    assert_eq!((&batch.npcs, batch.missing_ids), (&expected, vec![absent]));
    assert_eq!(snapshot(&system, msg!(WatchEventsRequest { view: view })), expected);
    assert_eq!(snapshot(&system, msg!(WatchEventsRequest { view: view, npc_ids: &ids[..1] })), expected[..1]);

    let mut squads = 0;
    for sector in 1..=6 {
        let ask = |view: NpcView| {
            system.ok(msg!(GetSectorPresenceRequest { sector_id: sector, view: view, include_resting: true }))
        };
        let (full, brief) = (ask(NpcView::Unspecified), ask(view));
        squads += brief.squads.len();
        assert_eq!(
            snapshot(&system, msg!(WatchEventsRequest { view: view, sector_ids: [sector] })),
            brief.npcs
        );
        assert_eq!(
            (brief.npcs, brief.resting, brief.squads),
            (all_basic(full.npcs), all_basic(full.resting), full.squads)
        );
    }
    assert!(squads > 0);

    assert_eq!(system.faulty_fields(msg!(ListNpcsRequest { view: 9 })), ["view"]);
    assert_eq!(system.faulty_fields(msg!(BatchGetNpcsRequest { view: 9, ids: ids })), ["view"]);
    assert_eq!(system.faulty_fields(msg!(GetSectorPresenceRequest { view: 9, sector_id: 1 })), ["view"]);
    assert_eq!(
        system.watch(msg!(WatchEventsRequest { view: 9 })).err().unwrap().code(),
        tonic::Code::InvalidArgument
    );
}

#[test]
fn callers_who_ask_about_one_sector_at_once_each_get_their_own_view() {
    let system = varied_world();
    let ask = |caller: usize| {
        let view = [NpcView::Basic, NpcView::Full][caller % 2];
        system.ok(msg!(GetSectorPresenceRequest {
            sector_id: 1,
            view: view,
            include_resting: caller % 4 < 2
        }))
    };
    let alone = [0, 1, 2, 3].map(ask);
    at_once(16, |caller| (0..10).for_each(|_| assert_eq!(ask(caller), alone[caller % 4])));
}

#[test]
fn a_sleeper_is_found_only_when_asked_for_and_fights_only_when_woken() {
    let sleeper = person(
        "Bo",
        "CIVILIAN",
        2,
        json!([block("00:00", "06:00", "sleep", 2), block("06:00", "24:00", "dine", 2)]),
    );
    let (system, _) = System::with(line(3, json!({"npcs": [officer("Ada", 2), sleeper]})));
    let there = |sector: i32, resting: bool| {
        let answer =
            system.ok(msg!(GetSectorPresenceRequest { sector_id: sector, include_resting: resting }));
        format!("{:?} {:?}", names(&answer.npcs), names(&answer.resting))
    };
    let bo = system.named("Bo");
    assert_eq!((state(&bo), bo.resting_sector_id), ((None, Sleep, OffDuty), Some(2)));
    assert_eq!(
        [there(2, false), there(2, true), there(1, true)],
        [r#"["Ada"] []"#, r#"["Ada"] ["Bo"]"#, "[] []"]
    );

    let attack = |wake: bool| msg!(BeginCombatRequest { npc_ids: [bo.id.clone()], wake: wake });
    assert_eq!(system.refused(attack(false)), Reason::NpcHasNoSector);
    let fight = system.ok(attack(true)).engagement.unwrap();
    assert_eq!((fight.sector_id, there(2, true)), (2, r#"["Ada", "Bo"] []"#.to_owned()));
    system.ok(msg!(ResolveEngagementRequest { engagement_id: fight.id }));
    assert_eq!(there(2, true), r#"["Ada"] ["Bo"]"#);
    crate::play::assert_mirrored(&system);

    assert_eq!(system.kill(&bo.id).sector_id, 2);
    assert_eq!(there(2, true), r#"["Ada"] []"#);
    crate::play::assert_mirrored(&system);
}

#[test]
fn a_crowded_sector_lists_everyone_who_is_or_rests_there_once() {
    let (system, region) = System::with(line(2, json!({})));
    let resident = |index: usize| {
        let day = json!({"blocks": [block("00:00", "24:00", ["sleep", "dine"][index % 2], 1)]});
        Npc { daily_schedule: Some(spelt(day)), ..civilian(&format!("Resident {index}"), &region) }
    };
    system.ok(msg!(BatchCreateNpcsRequest { npcs: Vec::from_iter((0..1100).map(resident)) }));
    let request =
        msg!(GetSectorPresenceRequest { sector_id: 1, view: NpcView::Basic, include_resting: true });
    let pages = system.all(request, |page| vec![page]);
    assert_eq!(Vec::from_iter(pages.iter().map(|page| page.npcs.len() + page.resting.len())), [1000, 100]);
    let (awake, asleep): (Vec<_>, Vec<_>) =
        all_basic(system.npcs()).into_iter().partition(|npc| npc.current_activity() == Dine);
    assert_eq!(Vec::from_iter(pages.iter().flat_map(|page| page.npcs.clone())), awake);
    assert_eq!(Vec::from_iter(pages.into_iter().flat_map(|page| page.resting)), asleep);
    assert_eq!(asleep.len(), 550);
}
