//! Stored events stay readable for as long as they are kept, and one that is not spoils only itself.

use std::time::Duration;

use npc_store::Retention;

use crate::prelude::*;

fn prune(system: &System, events: Duration) {
    system
        .store
        .prune(&Retention {
            events,
            event_bytes: u64::MAX,
            answers: PATIENCE,
            news: PATIENCE,
            audit: PATIENCE,
        })
        .unwrap();
}

fn set_day(system: &System, name: &str, activity: &str) {
    let day: Schedule = spelt(json!({"blocks": [block("07:07", "09:00", activity, 1)]}));
    let npc = msg!(Npc { id: system.named(name).id, daily_schedule: day });
    system.ok(msg!(UpdateNpcRequest { npc: npc, update_mask: mask(&["daily_schedule"]) }));
}

/// The activities of the stored schedules that [`set_day`] made.
fn stored_days(system: &System) -> Vec<String> {
    let query = "SELECT body #>> '{blocks,0,activity}' FROM schedules WHERE body #>> '{blocks,0,start_minute}' = '427' ORDER BY 1";
    system.sql().texts(query)
}

fn decorate(system: &System, name: &str, times: usize) {
    let medal = msg!(AwardMedalRequest { npc_id: system.named(name).id, medal_id: "star" });
    (0..times).for_each(|_| drop(system.ok(medal.clone())));
}

#[test]
fn an_unused_schedule_is_deleted_only_after_its_last_event_is_pruned() {
    let (system, _) = System::with(line(1, json!({"npcs": [officer("Ada", 1), officer("Bo", 1)]})));
    for (name, activity) in [("Ada", "dine"), ("Ada", "train"), ("Bo", "raid"), ("Bo", "survey")] {
        set_day(&system, name, activity);
    }
    let history = system.events();
    for _ in 0..2 {
        prune(&system, PATIENCE * 100);
        decorate(&system, "Ada", 1);
    }
    assert_eq!(stored_days(&system), ["dine", "raid", "survey", "train"]);
    let (_registry, with_no_cache) = system.another_registry(&[]);
    assert_eq!(with_no_cache.events()[..history.len()], history);

    // One that was found unused comes back into use, and goes out of it again in the newest event but one.
    decorate(&system, "Ada", 3);
    set_day(&system, "Bo", "raid");
    set_day(&system, "Bo", "survey");
    prune(&system, Duration::ZERO);
    assert_eq!(stored_days(&system), ["raid", "survey", "train"]);
    decorate(&system, "Ada", 3);
    prune(&system, Duration::ZERO);
    assert_eq!(stored_days(&system), ["survey", "train"]);
}

#[test]
fn an_unreadable_event_keeps_its_place_and_stops_neither_a_stream_nor_a_list() {
    let (mut system, _) = System::with(line(1, json!({"npcs": [officer("Ada", 1)]})));
    system.expects_damage = true;
    let cursor = system.watch(Default::default()).unwrap().try_next().unwrap().cursor;
    decorate(&system, "Ada", 2);
    system
        .sql()
        .run("UPDATE event_log SET payload = 'junk' WHERE position = (SELECT max(position) FROM event_log)");
    system.kill(&system.named("Ada").id);

    let (_registry, with_no_cache) = system.another_registry(&[]);
    let mut watch = with_no_cache.watch(msg!(WatchEventsRequest { cursor: cursor })).unwrap();
    let (streamed, _) = watch.until(|event| event.kind() == EventKind::NpcDied);
    assert_eq!(
        Vec::from_iter(streamed.iter().map(|event| (event.sequence - streamed[0].sequence, event.kind()))),
        [(0, EventKind::NpcDecorated), (1, EventKind::Unreadable), (2, EventKind::NpcDied)]
    );
    assert!(with_no_cache.events().ends_with(&streamed));
}
