use std::collections::BTreeMap;

use npc_api::v1::*;

/// A copy of the NPCs, kept from a snapshot and events alone, as the manual tells a game to.
#[derive(Default)]
pub struct Mirror {
    pub npcs: BTreeMap<String, Npc>,
    pub cursor: String,
    /// The last event's number, once there has been one.
    pub sequence: Option<i64>,
    pub snapshots: usize,
}

impl Mirror {
    /// For an unfiltered stream, in which a gap or a repeat in the numbers is a failure.
    pub fn take(&mut self, message: WatchEventsResponse) {
        if message.snapshot_begins {
            *self = Self { snapshots: self.snapshots + 1, ..Self::default() };
        }
        self.npcs.extend(message.snapshot.into_iter().map(|npc| (npc.id.clone(), npc)));
        for event in message.events {
            assert!(
                self.sequence.replace(event.sequence).is_none_or(|last| event.sequence == last + 1),
                "{event:?} is out of turn"
            );
            self.apply(event);
        }
        self.cursor = message.cursor;
    }

    pub fn apply(&mut self, event: Event) {
        if event.kind() == EventKind::NpcDeleted {
            self.npcs.remove(&event.npc_id).expect("only an NPC that exists is deleted");
        } else if let Some(npc) = event.npc {
            self.npcs.insert(event.npc_id, *npc);
        } else if let Some(movement) = event.movement {
            let npc = self.npcs.get_mut(&event.npc_id).expect("only an NPC that exists moves");
            assert_eq!(
                npc.current_sector_id, event.from_sector_id,
                "a move starts where the last event left {}",
                npc.id
            );
            npc.current_sector_id = event.sector_id;
            Movement {
                current_activity: npc.current_activity,
                activity_label: npc.activity_label,
                status: npc.status,
                last_seen_at: npc.last_seen_at,
                travel: npc.travel,
                current_sector_name: npc.current_sector_name,
                resting_sector_id: npc.resting_sector_id,
                resting_sector_name: npc.resting_sector_name,
                caught_up: _,
            } = movement;
        }
    }

    #[track_caller]
    pub fn assert_equals(&self, npcs: &[Npc]) {
        npcs.iter().for_each(|npc| assert_eq!(self.npcs.get(&npc.id), Some(npc)));
        assert_eq!(self.npcs.len(), npcs.len());
    }
}
