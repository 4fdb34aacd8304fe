//! Things that are very large, made faster than the API could.

use serde_json::{Map, Value, json};

use crate::System;

/// Adds copies of an NPC whose career has ended.
pub fn copy_npc(system: &System, model: &str, copies: usize) {
    let mut sql = system.sql();
    for (table, key) in [("npc_characters", "id"), ("npc_positions", "npc_id")] {
        let others = sql.texts(&format!(
            "SELECT string_agg(column_name, ', ') FROM information_schema.columns
             WHERE table_name = '{table}' AND is_generated = 'NEVER' AND column_name <> '{key}'"
        ));
        sql.run(&format!(
            "INSERT INTO {table} ({key}, {0})
             SELECT md5(n::text)::uuid, {0} FROM {table}, generate_series(1, {copies}) n WHERE {key} = '{model}'",
            others[0]
        ));
    }
    sql.run("ANALYZE");
}

/// Brings the first NPCs to the limit on tags, which makes each half a megabyte. Indexing those would be slow.
pub fn fill_tags(system: &System, npcs: usize) {
    system.sql().run(&format!(
        "DROP INDEX npc_characters_tags;
         UPDATE npc_characters SET tags = (SELECT jsonb_agg(lpad(n::text, 129, 'x')) FROM generate_series(1, 4096) n)
         WHERE id IN (SELECT id FROM npc_characters ORDER BY id LIMIT {npcs})"
    ));
}

pub fn schedule_of_6528_blocks() -> Value {
    let block = |n: i32| json!({"start_minute": n * 15, "end_minute": n * 15 + 15, "activity": "dine"});
    let blocks = Vec::from_iter((0..96).map(block));
    let days = Map::from_iter((0..60).map(|day| (day.to_string(), json!({"blocks": blocks}))));
    let weekdays = Vec::from_iter((0..7).map(|day| json!({"weekday": day, "blocks": blocks})));
    json!({"blocks": blocks, "weekly_overrides": weekdays, "route_cycle": {"cycle_days": 60, "days": days}})
}
