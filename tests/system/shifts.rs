//! Handoff notes, over the wire. The shift of seat 0 ends at 14:00, and seat 2 relieves it.

use crate::prelude::*;

fn before_the_change() -> (System, [String; 2]) {
    let (system, _) = System::with(line(8, json!({"rosters": [roster("marshal", 3, 4)]})));
    system.jump_to("13:50");
    let pair = [0, 2].map(|seat| system.seated("marshal", seat).id);
    (system, pair)
}

#[test]
fn both_are_in_handoff_for_fifteen_minutes_and_the_notes_pass() {
    let (system, pair) = before_the_change();
    let notes = object(json!({"threats": ["smugglers"], "level": 3}));
    system.ok(msg!(SetHandoffNotesRequest { npc_id: &pair[0], shift_handoff_state: notes.clone() }));
    for time in ["14:00", "14:14"] {
        system.jump_to(time);
        assert!(
            pair.iter().all(|id| matches!(state(&system.npc(id)), (Some(_), ShiftHandoff, OnDuty))),
            "at {time}"
        );
    }
    system.jump_to("14:15");
    let [outgoing, relief] = pair.map(|id| system.npc(&id));
    assert_eq!((outgoing.status(), relief.current_activity()), (OffDuty, Patrol));
    assert_eq!((outgoing.shift_handoff_state, relief.shift_handoff_state), (None, Some(notes)));
}
