//! Every accepted write is stored: each updatable field of each resource is set, changed and cleared.
//! What a change does to the world is tested beside the rules.

use std::collections::BTreeSet;

use npc_api::reflect::{POOL, use_of};
use prost::Message;
use prost_reflect::DynamicMessage;

use crate::prelude::*;

/// Edits resources of one kind, in the API's JSON. It must have been given every updatable field when it is dropped.
struct Editor<'s> {
    system: &'s System,
    kind: &'static str,
    /// The resource being edited, unless there is only one of its kind.
    id: Option<String>,
    tried: BTreeSet<String>,
}

impl<'s> Editor<'s> {
    fn new(system: &'s System, kind: &'static str, id: Option<String>) -> Self {
        Self { system, kind, id, tried: BTreeSet::new() }
    }

    /// Calls `GetKind` or `UpdateKind`, and returns the resource in the answer.
    fn call(&self, verb: &str, request: Value) -> Result<Value, tonic::Status> {
        let name = format!("{verb}{}", self.kind);
        let method =
            POOL.services().find_map(|it| it.methods().find(|method| method.name() == name)).unwrap();
        let request = DynamicMessage::deserialize(method.input(), request).unwrap();
        let answer = self.system.call_raw(&npc_api::reflect::path(&method), request.encode_to_vec())?;
        let answer = DynamicMessage::decode(method.output(), &answer[..]).unwrap();
        let options = prost_reflect::SerializeOptions::new().use_proto_field_name(true);
        let answer = answer.serialize_with_options(serde_json::value::Serializer, &options).unwrap();
        Ok(answer[self.kind.to_lowercase()].clone())
    }

    fn identity(&self) -> Value {
        self.id.as_ref().map_or(json!({}), |id| json!({"id": id}))
    }

    fn read(&self) -> Value {
        self.call("Get", self.identity()).unwrap()
    }

    /// Masks the one field. Null clears it.
    fn write(&mut self, field: &str, value: &Value) -> Result<Value, tonic::Status> {
        self.tried.insert(field.to_owned());
        let message = POOL.get_message_by_name(&format!("npc.v1.{}", self.kind)).unwrap();
        let mut patch = self.identity();
        if !value.is_null() {
            patch[field] = value.clone();
        }
        let mask = message.get_field_by_name(field).unwrap().json_name().to_owned();
        self.call("Update", json!({self.kind.to_lowercase(): patch, "update_mask": mask}))
    }

    /// Writes a value, and returns the field as it is read afterwards.
    #[track_caller]
    fn stores(&mut self, field: &str, value: Value) -> Value {
        let before = self.read();
        let answer = self.write(field, &value).unwrap_or_else(|status| panic!("{field} = {value}: {status}"));
        let after = self.read();
        assert_eq!(answer[field], after[field], "{field} = {value}");
        assert!(before[field] == after[field] || before["etag"] != after["etag"], "{field} = {value}");
        after[field].clone()
    }

    #[track_caller]
    fn takes(&mut self, field: &str, values: Value) {
        for value in values.as_array().unwrap() {
            assert_eq!(&self.stores(field, value.clone()), value, "{field}");
        }
    }

    /// It takes each value in turn, and has its default once it is cleared.
    #[track_caller]
    fn optional(&mut self, field: &str, values: Value, default: Value) {
        self.takes(field, values);
        assert_eq!(self.stores(field, Value::Null), default, "{field}, cleared");
    }

    /// It takes each value in turn, and cannot be cleared.
    #[track_caller]
    fn required(&mut self, field: &str, values: Value) {
        self.takes(field, values);
        self.refuses(field, Value::Null);
    }

    #[track_caller]
    fn refuses(&mut self, field: &str, value: Value) {
        let before = self.read();
        let status = self.write(field, &value).expect_err(field);
        assert!(
            status.code() == tonic::Code::InvalidArgument && status.message().contains(field),
            "{field}: {status}"
        );
        assert_eq!(self.read()[field], before[field]);
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let message = POOL.get_message_by_name(&format!("npc.v1.{}", self.kind)).unwrap();
        let updatable =
            message.fields().filter(|field| !matches!(use_of(field), Use::OutputOnly | Use::Immutable));
        let untried =
            Vec::from_iter(updatable.map(|it| it.name().to_owned()).filter(|it| !self.tried.contains(it)));
        assert!(untried.is_empty() || std::thread::panicking(), "no test edits {untried:?} of {}", self.kind);
    }
}

fn town() -> (System, Region) {
    let lodging = |name: &str, archetype: &str| json!({"name": name, "faction_code": POLICE, "archetype": archetype, "sector_id": 2, "capacity": 9});
    System::with(line(
        4,
        json!({
            "stations": [{"station_id": "dock", "sector_id": 2}, {"station_id": "bar", "sector_id": 3}],
            "lodgings": [lodging("Keep", "LAW_ENFORCEMENT"), lodging("Fort", "LAW_ENFORCEMENT"), lodging("Den", "HOSTILE_RAIDER"), lodging("Cave", "HOSTILE_RAIDER")],
            "rosters": [roster("faction_leader", 2, 1), roster("marshal", 0, 1), roster("sentinel", 0, 1)],
            "npcs": [{"name": "Ada", "faction_code": POLICE, "archetype": "FACTION_LEADER"}, officer("Bo", 1)],
        }),
    ))
}

fn lodging_ids<const N: usize>(system: &System, names: [&str; N]) -> [String; N] {
    names.map(|name| system.lodgings().into_iter().find(|lodging| lodging.name == name).unwrap().id)
}

fn days() -> Value {
    let day = |zone: &str, activity: &str| json!({"timezone": zone, "blocks": [{"start_minute": 60, "end_minute": 120, "activity": activity}]});
    json!([day("UTC", "NPC_ACTIVITY_DINE"), day("Europe/Berlin", "NPC_ACTIVITY_TRAIN")])
}

#[test]
fn each_field_of_an_npc() {
    let (system, _) = town();
    let mut npc = Editor::new(&system, "Npc", Some(system.named("Ada").id));
    let (first, bo) = (npc.read(), system.named("Bo").id);
    npc.required("name", json!(["Adele", "Adelaide"]));
    npc.optional("title", json!(["Queen", "Empress"]), Value::Null);
    npc.required("faction_code", json!(["guild", POLICE]));
    npc.required("archetype", json!(["NPC_ARCHETYPE_TRADER", "NPC_ARCHETYPE_FACTION_LEADER"]));
    npc.optional("behavior_tree_id", json!(["bold", "shy"]), json!("faction_leader"));
    npc.optional("daily_schedule", days(), first["daily_schedule"].clone());
    npc.optional("home_sector_id", json!([2, 3]), json!(1));
    npc.optional("home_barracks_id", json!(lodging_ids(&system, ["Keep", "Fort"])), Value::Null);
    npc.optional("home_outlaw_base_id", json!(lodging_ids(&system, ["Den", "Cave"])), Value::Null);
    npc.optional(
        "npc_social_affinity",
        json!([{"allies": [bo]}, {"rivals": [bo]}]),
        first["npc_social_affinity"].clone(),
    );
    let backstory = json!({"origin": "Vega", "personality_traits": ["wry"], "skills": ["law"], "voice_pack": "v", "portrait_id": "p"});
    npc.optional("backstory", json!([backstory, {"origin": "Sol"}]), first["backstory"].clone());
    npc.optional("data", json!([{"mood": "glad"}, {"quest": {"done": true}}]), first["data"].clone());
    npc.optional("tags", json!([["a", "b"], ["c"]]), Value::Null);

    // This one is written into the patrol blocks of the schedule, and is never read back.
    npc.id = Some(bo);
    for sectors in [[2, 3], [4, 1]] {
        assert_eq!(npc.stores("patrol_route", json!({"sectors": sectors})), Value::Null);
        assert_eq!(npc.read()["daily_schedule"]["blocks"][0]["location_ref"]["sectors"], json!(sectors));
    }
}

#[test]
fn the_tags_of_an_npc_with_a_definition_are_refused_and_not_dropped() {
    let (system, region) = System::with(line(3, json!({})));
    system.ok(msg!(ApplyContentRequest { definitions: crate::content::bram_and_his_day(480) }));
    let spawn = msg!(SpawnFromDefinitionRequest {
        definition_id: "core:bram",
        region_id: region.id,
        faction_code: "villagers"
    });
    let npc = msg!(Npc { id: system.ok(spawn).npc.unwrap().id, tags: vec!["hero".to_owned()] });
    assert_eq!(system.faulty_fields(msg!(UpdateNpcRequest { npc: npc })), ["npc.tags"]);
}

#[test]
fn each_field_of_a_roster() {
    let (system, _) = town();
    let mut roster = Editor::new(&system, "Roster", Some(system.roster("faction_leader").id));
    let first = roster.read();
    roster.optional("bang_roster_ref", json!(["one", "two"]), first["bang_roster_ref"].clone());
    for (field, other) in [("faction_code", "guild"), ("role", "pirate_lord")] {
        roster.refuses(field, json!(other));
        roster.refuses(field, Value::Null);
    }
    roster.refuses("default_archetype", json!("NPC_ARCHETYPE_TRADER"));
    roster.optional("schedule_template", days(), first["schedule_template"].clone());
    roster.refuses("default_lodging_type", json!("LODGING_TYPE_OUTLAW_BASE"));
    roster.optional("default_lodging_id", json!(lodging_ids(&system, ["Keep", "Den"])), Value::Null);
    roster.optional(
        "default_lodging_type",
        json!(["LODGING_TYPE_BARRACKS", "LODGING_TYPE_OUTLAW_BASE"]),
        json!("LODGING_TYPE_BARRACKS"),
    );
    roster.optional("host_sector_id", json!([2, 3]), json!(1));
    let pool = json!({"first_names": ["Ada"], "surnames": ["Kim"], "names": ["Vance"], "title_template": "Chief {name}"});
    roster.optional("name_pool", json!([pool, {"names": ["Bo"]}]), first["name_pool"].clone());
    roster.optional(
        "promotes_to_roster_id",
        json!(["marshal", "sentinel"].map(|role| system.roster(role).id)),
        Value::Null,
    );
    roster.optional("replacement_delay", json!(["60s", "7200s"]), first["replacement_delay"].clone());
    roster.refuses("respawn_jitter", json!("60s"));
    roster.takes("respawn_delay", json!(["30s"]));
    for field in ["respawn_jitter", "respawn_delay", "replacement_jitter"] {
        roster.optional(field, json!(["60s", "7200s"]), first[field].clone());
    }
    roster.refuses("squad_size", json!(3));
    roster.optional("hop_cap", json!([9, 0]), json!(5));
    roster.optional("length_of_service", json!(["7200s", "3600s"]), Value::Null);
    roster.optional("target_count", json!([3, 1]), Value::Null);

    system.advance("3h");
    assert_eq!(
        (system.events_like(EventKind::NpcRetired), system.roster("faction_leader").seats_held),
        (vec![], 2)
    );
}

#[test]
fn each_field_of_a_lodging() {
    let (system, _) = town();
    let [keep, den] = lodging_ids(&system, ["Keep", "Den"]);
    let mut lodging = Editor::new(&system, "Lodging", Some(keep));
    lodging.required("name", json!(["Tower", "Hall"]));
    lodging.refuses("lodging_type", json!("LODGING_TYPE_OUTLAW_BASE"));
    lodging.required("faction_code", json!(["guild", "crown"]));
    lodging.required("archetype", json!(["NPC_ARCHETYPE_TRADER", "NPC_ARCHETYPE_RESEARCHER"]));
    lodging.required("sector_id", json!([4, 2]));
    lodging.takes("station_id", json!(["dock"]));
    lodging.refuses("sector_id", json!(4));
    lodging.optional("station_id", json!([]), Value::Null);
    lodging.takes("sector_id", json!([3]));
    lodging.takes("station_id", json!(["bar"]));
    lodging.optional("capacity", json!([1, 20]), Value::Null);
    lodging.optional("amenities", json!([["gym"], ["mess", "pool"]]), Value::Null);
    lodging.refuses("is_player_discoverable", json!(true));
    lodging.refuses("defenses", json!({"guns": "two"}));

    lodging.id = Some(den);
    let first = lodging.read();
    lodging.refuses("station_id", json!("dock"));
    lodging.optional("is_player_discoverable", json!([true]), Value::Null);
    for field in ["discovery_requirements", "defenses"] {
        lodging.optional(field, json!([{"guns": "two"}, {"mines": true}]), first[field].clone());
    }
}

#[test]
fn each_field_of_a_region() {
    let (system, region) = System::with(line(2, json!({})));
    let mut region = Editor::new(&system, "Region", Some(region.id));
    region.optional("display_name", json!(["The Rim", "The Core"]), Value::Null);

    region.refuses("name", json!("other"));
}

#[test]
fn each_setting() {
    let system = System::start();
    let mut settings = Editor::new(&system, "Settings", None);
    for (field, default) in [
        ("hop_time", "60s"),
        ("training_period", "604800s"),
        ("seniority_period", "7776000s"),
        ("respawn_delay", "900s"),
        ("engagement_lease", "3600s"),
        ("tick_length", "0.050s"),
    ] {
        settings.optional(field, json!(["5s", "30s"]), json!(default));
    }
}

#[test]
fn a_changed_setting_reaches_a_running_scheduler_and_registry() {
    let (system, _) = System::with(line(
        3,
        json!({"npcs": [person("Ada", "LAW_ENFORCEMENT", 1, json!([block("01:00", "09:00", "dine", 3)]))]}),
    ));
    system.jump_to("00:30");
    system.ok(msg!(UpdateSettingsRequest {
        settings: msg!(Settings { hop_time: duration("5m"), engagement_lease: duration("2m") })
    }));
    system.jump_to("01:09");
    assert_eq!(system.named("Ada").current_sector_id, Some(2));
    system.fight(&system.named("Ada").id);
    system.jump_to("01:20");
    assert_eq!(time(system.events_like(EventKind::EngagementExpired)[0].at), at("01:11"));
}

#[test]
fn each_field_of_the_clock() {
    let system = System::with_args(&["--initial-clock", "2x", "--initial-time", "2020-01-01"]);
    let mut clock = Editor::new(&system, "Clock", None);
    clock.required("factor", json!([60.0, 0.5]));
    clock.required("mode", json!(["CLOCK_MODE_MANUAL"]));
    clock.refuses("factor", json!(60.0));
    clock.takes("mode", json!(["CLOCK_MODE_REAL"]));
    clock.refuses("factor", json!(60.0));
}
