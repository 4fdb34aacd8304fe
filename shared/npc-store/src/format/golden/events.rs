//! `event_log.payload`.

use std::sync::Arc;

use npc_core::{Event, EventKind, Heading, Life, Move, Schedule, SectorId, Story, Timetable, Whereabouts};

use super::*;
use crate::format::event::{Packer, decompress, schedule_ids, unpack};
use crate::schedules::Schedules;

const SCHEDULE_IDS: [u128; 2] = [0xa, 0xb];

/// Each event after its length.
fn framed(events: &[Vec<u8>]) -> Vec<u8> {
    events.iter().flat_map(|event| bytes(1, event).split_off(1)).collect()
}

/// The format byte, the schedules that the events name, and the events in an LZ4 block.
fn payload(schedules: &[u128], events: &[Vec<u8>]) -> Vec<u8> {
    let ids = Vec::from_iter(schedules.iter().flat_map(|id| id.to_be_bytes()));
    let ids = if ids.is_empty() { ids } else { bytes(1, ids) };
    [vec![2], ids, bytes(2, lz4_flex::compress_prepend_size(&framed(events)))].concat()
}

fn read(payload: &[u8], count: usize) -> Vec<Event> {
    let stored = SCHEDULE_IDS.map(|number| Timetable::stored(id(number), Arc::new(Schedule::default())));
    unpack(payload, count, &Schedules::from_iter(stored))
}

/// Reads a stored event, and checks that it is written again as it was.
#[track_caller]
fn pinned(schedules: &[u128], fields: &[Vec<u8>]) -> Event {
    let stored = payload(schedules, &[fields.concat()]);
    let (event, mut packer) = (read(&stored, 1).remove(0), Packer::default());
    assert_ne!(event.kind(), EventKind::Unreadable);
    packer.push(&event).unwrap();
    let written = packer.finish();
    // As text, which shows where a story differs.
    let text = |payload: &[u8]| {
        let mut block = &payload[2 + if schedules.is_empty() { 0 } else { 2 + 16 * schedules.len() }..];
        prost::decode_length_delimiter(&mut block).unwrap();
        decompress(block).unwrap().escape_ascii().to_string()
    };
    assert_eq!(text(&written), text(&stored));
    assert_eq!(written, stored);
    assert_eq!(schedule_ids(&stored), Vec::from_iter(schedules.iter().copied().map(Uuid::from_u128)));
    event
}

/// A story's JSON is stored without the line breaks that it has here. `#7` is short for the id that ends in 7.
fn story(json: &str) -> Vec<u8> {
    let compact: String = json.lines().map(str::trim).collect();
    bytes(6, compact.replace('#', "00000000-0000-0000-0000-00000000000"))
}

fn story_of(event: Event) -> Story {
    let Event::Story(story) = event else { panic!("{event:?} is no story") };
    *story
}

fn at() -> Vec<u8> {
    number(1, START_MILLIS)
}

fn plain_move() -> Vec<u8> {
    [at(), uuid(2, 7), bytes(4, [number(1, 5), number(2, 2)].concat())].concat()
}

#[test]
fn a_move_with_nothing_optional_in_a_block_that_is_not_compressed() {
    let to = Whereabouts::bare(Some(SectorId(5)), Activity::Patrol, Status::OnDuty, after(0));
    let expected = Event::Move(Move { at: after(0), npc_id: id(7), from_sector: None, to, caught_up: false });
    assert_eq!(pinned(&[], &[plain_move()]), expected);

    // The block's size, and then 32 bytes as they are.
    let block = [vec![32, 0, 0, 0, 0xf0, 32 - 15], framed(&[plain_move()])].concat();
    assert_eq!(read(&[vec![2], bytes(2, block)].concat(), 1), [expected]);
}

#[test]
fn a_move_with_everything() {
    let whereabouts = [
        number(1, 5),
        number(2, 1),
        number(3, 3),
        seconds(4, -20),
        number(5, 6),
        bytes(6, "docks"),
        bytes(7, "fish"),
        number(8, 8),
        seconds(9, 60),
        number(10, 9),
        seconds(11, 180),
    ];
    let heading = Heading {
        next_sector_id: SectorId(8),
        next_hop_at: after(60),
        destination_sector_id: SectorId(9),
        arrives_at: after(180),
    };
    let to = Whereabouts {
        resting_sector: Some(SectorId(6)),
        sector_name: Some("docks".into()),
        label: Some("fish".into()),
        heading: Some(heading),
        ..Whereabouts::bare(Some(SectorId(5)), Activity::Commute, Status::EngagedPendingArrival, after(-20))
    };
    assert_eq!(
        pinned(&[], &[at(), uuid(2, 7), number(3, 4), bytes(4, whereabouts.concat()), number(5, 1)]),
        Event::Move(Move {
            at: after(0),
            npc_id: id(7),
            from_sector: Some(SectorId(4)),
            to,
            caught_up: true
        })
    );
}

#[test]
fn a_story_about_no_npc() {
    let json = r##"{"kind":"flags_changed","headline":"It rains","sector":5,"roster_id":"#1","lodging_id":"#2",
        "added_flags":["rain"],"removed_flags":["sun"]}"##;
    let told = story_of(pinned(&[], &[at(), number(3, 4), story(json)]));
    assert_eq!((told.at, told.kind, &*told.headline), (after(0), EventKind::FlagsChanged, "It rains"));
    assert_eq!((told.from_sector, told.sector), (Some(SectorId(4)), Some(SectorId(5))));
    assert_eq!((told.roster_id, told.lodging_id), (Some(id(1)), Some(id(2))));
    assert_eq!([told.added_flags.as_slice(), told.removed_flags.as_slice()], [["rain"], ["sun"]]);
}

#[test]
fn a_story_with_an_engagement_and_a_death() {
    let json = r##"{"kind":"npc_died","headline":"Ada died",
        "engagement":{"id":"#1","region_id":"#2","serial":9,"state":"resolved","sector_id":5,"faction_code":"crown",
            "squad_size":3,"include_captain":true,"npc_ids":["#3","#4"],"active_npc_ids":["#4"],
            "requested_at":"2030-01-07T00:00:01Z","dispatched_at":"2030-01-07T00:00:02Z","ended_at":"2030-01-07T00:00:03Z",
            "due_at":"2030-01-07T00:00:04Z","written_at":"1970-01-01T00:00:00Z"},
        "death":{"id":"#5","npc_id":"#3","killed_by_player_id":"#6","sector_id":5,"home_region_id":"#2",
            "combat_log_id":"#7","request_id":"#8","destruction_cause":"self_destruct","killed_at":"2030-01-07T00:00:05Z",
            "region_name":"ashby","npc_name":"Ada","npc_title":"Marshal","role":"marshal","faction_code":"crown",
            "respawn_eligible_at":"2030-01-07T00:15:05Z","engagement_id":"#1","witness_npc_ids":["#4"]}}"##;
    let told = story_of(pinned(&[], &[at(), story(json)]));
    let (fight, death) = (told.engagement.unwrap(), told.death.unwrap());
    assert_eq!(
        [Some(fight.requested_at), fight.dispatched_at, fight.ended_at, fight.due_at],
        [1, 2, 3, 4].map(|it| Some(after(it)))
    );
    assert_eq!((fight.npc_ids, fight.active_npc_ids), (vec![id(3), id(4)], vec![id(4)]));
    assert_eq!((death.killed_at, death.respawn_eligible_at), (after(5), Some(after(905))));
    assert_eq!((death.engagement_id, death.witness_npc_ids), (Some(id(1)), vec![id(4)]));
}

const NPC: &str = r##"{"id":"#1","home_region_id":"#2","key":"ada","name":"Ada","folded_name":"ada","title":"Marshal",
    "faction_code":"crown","archetype":"LAW_ENFORCEMENT","lifecycle_stage":"recruit","behavior_tree_id":"bold",
    "schedule_id":"#a","schedule_shifted_by":8,"schedule_source":"template","next_schedule_id":"#b",
    "home_sector_id":5,"home_barracks_id":"#3","home_outlaw_base_id":null,"roster_id":"#4","seat":3,
    "role":"marshal","duty_role":"primary_marshal","primary_of_shift":1,
    "role_history":{"current_role":"marshal","role_history":[],"promotion_eligible_at":null,"decorations":[]},
    "mentor_id":"#5","replaced_by_id":"#6","ship_id":"#7","ship_hull_class":"npc_only",
    "shift_handoff_state":{"threat":1},"shift_preempt_pending":true,"preempted_prior_shift_npc_id":"#8",
    "promotion_pending_at":"2030-01-07T00:00:04Z","npc_social_affinity":{"allies":["#9"]},
    "backstory":{"origin":"Vega","personality_traits":[],"skills":[],"voice_pack":"","portrait_id":""},
    "tags":["smith"],"definition":null,
    "directives":[{"activity":"dine","place":{"location_type":"home"},"starts_at":"2030-01-07T00:00:00Z",
        "ends_at":"2030-01-07T01:00:00Z","reason":"","roster_id":null,"in_force":true,"serial":1}],
    "data":{"hp":42},"flags":["wet"],"squad_size":3,"spawned_at":"2030-01-06T00:00:00Z",
    "destroyed_at":"2030-01-07T00:00:00Z","respawn_eligible_at":"2030-01-07T00:15:00Z",
    "career":{"serial":12,"graduates_at":"2030-01-07T00:00:01Z","senior_at":"2030-01-07T00:00:02Z",
        "retires_at":"2030-01-07T00:00:03Z","promotion":{"roster_id":"#c","seat":1,"pending_at":"2030-01-07T00:00:04Z"},
        "regarded_by":{"rivals":["#d"]},"engagement_id":"#e","deaths":2},
    "version":77}"##;

fn about(npc: &str) -> [Vec<u8>; 3] {
    let json = format!(
        r#"{{"kind":"npc_set_aside","headline":"Ada","npc":{npc},"damage":"torn","set_aside":"why"}}"#
    );
    [at(), bytes(4, [number(2, 7), number(3, 5)].concat()), story(&json)]
}

/// It also pins the `career` column. A new column is added to [`NPC`], since every one is written.
#[test]
fn a_story_with_an_npc() {
    let profile = story_of(pinned(&SCHEDULE_IDS, &about(NPC))).profile.unwrap();
    let (npc, career) = (&profile.npc, &profile.npc.career);
    assert_eq!((npc.damage.as_deref(), profile.set_aside.as_deref()), (Some("torn"), Some("why")));
    assert_eq!(
        (npc.life, profile.whereabouts.status),
        (Life::Respawning { died_at: after(0), returns_at: after(900) }, Status::Respawning)
    );
    assert_eq!(
        [npc.mentor_id, npc.replaced_by_id, npc.preempted_prior_shift_npc_id],
        [5, 6, 8].map(|it| Some(id(it)))
    );
    assert_eq!(
        [career.graduates_at, career.seniority.due_at(), career.retires_at],
        [1, 2, 3].map(|it| Some(after(it)))
    );
    assert_eq!((npc.daily_schedule.shift_offset_hours(), career.serial, career.deaths), (8, 12, 2));
}

#[test]
fn the_end_of_a_transit_is_kept_in_the_career() {
    let in_transit = NPC
        .replace(r#""recruit""#, r#""reassigned""#)
        .replace(r#""destroyed_at":"2030-01-07T00:00:00Z""#, r#""destroyed_at":null"#)
        .replace(r#""2030-01-07T00:15:00Z""#, "null")
        .replace(r#""promotion":"#, r#""transfer_ends_at":"2030-01-07T01:00:00Z","promotion":"#);
    let npc = story_of(pinned(&SCHEDULE_IDS, &about(&in_transit))).profile.unwrap().npc;
    assert_eq!(npc.life, Life::InTransit { arrives_at: after(3600) });
}

/// Never add to this one: it fails when a new column has no default.
#[test]
fn an_npc_with_only_the_columns_that_every_release_writes() {
    let oldest = r##"{"id":"#1","home_region_id":"#2","name":"Ada","folded_name":"ada","faction_code":"crown",
        "archetype":"CIVILIAN","lifecycle_stage":"active","behavior_tree_id":"bold","schedule_id":"#a",
        "schedule_shifted_by":0,"schedule_source":"own","home_sector_id":5,"role_history":{"role_history":[],"decorations":[]},
        "shift_preempt_pending":false,"npc_social_affinity":{},
        "backstory":{"origin":"Vega","personality_traits":[],"skills":[],"voice_pack":"","portrait_id":""},
        "spawned_at":"2030-01-07T00:00:00Z","career":{"serial":1,"deaths":0},"version":1}"##;
    let npc = story_of(read(&payload(&[], &[about(oldest).concat()]), 1).remove(0)).profile.unwrap().npc;
    assert_eq!((&*npc.name, &*npc.backstory.origin, npc.life), ("Ada", "Vega", Life::Present));
}

#[test]
fn fields_from_a_later_release_are_passed_over() {
    let later_npc = NPC.replace(r#""version":"#, r#""mood":{"of":"later"},"version":"#);
    let later = [
        [plain_move(), number(900, 1), bytes(4, bytes(901, "later"))].concat(),
        about(&later_npc).concat(),
        [at(), story(r#"{"kind":"map_updated","weather":[1],"headline":"New"}"#)].concat(),
    ];
    let known = [
        plain_move(),
        about(NPC).concat(),
        [at(), story(r#"{"kind":"map_updated","headline":"New"}"#)].concat(),
    ];
    let read_later = read(&[payload(&[], &later), bytes(900, "later")].concat(), 3);
    assert_eq!(read_later, read(&payload(&[], &known), 3));
    assert_eq!(
        Vec::from_iter(read_later.iter().map(Event::kind)),
        [EventKind::NpcMoved, EventKind::NpcSetAside, EventKind::MapUpdated]
    );
}

#[test]
fn an_event_of_an_unknown_kind_or_a_damaged_one_keeps_its_place_and_spoils_only_itself() {
    let unknown_kind = [at(), story(r#"{"kind":"npc_sneezed","headline":"Ada sneezed"}"#)].concat();
    let unknown_activity = [at(), uuid(2, 7), bytes(4, number(2, 99))].concat();
    for (spoilt, time) in
        [(unknown_kind, after(0)), (unknown_activity, after(0)), (vec![0xff; 3], Time::default())]
    {
        let events = read(&payload(&[], &[plain_move(), spoilt, plain_move()]), 3);
        assert_eq!(
            Vec::from_iter(events.iter().map(|event| (event.kind(), event.at()))),
            [(EventKind::NpcMoved, after(0)), (EventKind::Unreadable, time), (EventKind::NpcMoved, after(0))]
        );
    }
}

#[test]
fn a_row_of_an_unknown_format_gives_as_many_unreadable_events_as_it_counts() {
    let later = [&[3], &payload(&[], &[plain_move(), plain_move()])[1..]].concat();
    assert_eq!(Vec::from_iter(read(&later, 2).iter().map(Event::kind)), [EventKind::Unreadable; 2]);
}
