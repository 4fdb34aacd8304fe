//! Every call, from the descriptors, with values that are well formed and ill meant. Most fields
//! get a value that works, so that the one which does not is met deep inside the call.

use std::collections::BTreeSet;

use npc_api::reflect::{methods, use_of};
use npc_core::Dice;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MapKey, MessageDescriptor, Value as Field};
use tonic::Code;

use crate::prelude::*;

struct Forger {
    dice: Dice,
    npcs: Vec<Npc>,
    rosters: Vec<Roster>,
    lodgings: Vec<Lodging>,
    engagements: Vec<Engagement>,
    tokens: Vec<String>,
    method: String,
}

impl Forger {
    fn new(system: &System, round: usize) -> Self {
        let engagements = system
            .all(msg!(ListEngagementsRequest { state: EngagementState::Active }), |page| page.engagements);
        let tokens = vec![
            system.ok(msg!(ListNpcsRequest { page_size: 1 })).next_page_token,
            system.watch(Default::default()).unwrap().try_next().unwrap().cursor,
        ];
        let dice = Dice::new("hostile").with_number(round as u64);
        Self {
            dice,
            npcs: system.npcs(),
            rosters: system.rosters(),
            lodgings: system.lodgings(),
            engagements,
            tokens,
            method: String::new(),
        }
    }

    fn any<T: Clone>(&mut self, choices: &[T]) -> T {
        self.dice.pick(choices).unwrap().clone()
    }

    fn message(&mut self, descriptor: &MessageDescriptor, depth: usize) -> DynamicMessage {
        let mut message = DynamicMessage::new(descriptor.clone());
        for field in descriptor.fields().filter(|field| field.name() != "wait") {
            let is_needed = use_of(&field) == Use::Required
                || ["id", "name", "faction_code", "archetype", "home_region_id", "region_id"]
                    .contains(&field.name());
            if self.dice.below(20) >= if is_needed { 19 } else { 5 - depth.min(4) } {
                continue;
            }
            let count = 1 + self.dice.below(2);
            let value = match field.kind() {
                Kind::Message(entry) if field.is_map() => Field::Map(
                    [(
                        MapKey::I32(self.any(&[0, 1, -1, i32::MAX])),
                        self.value(&entry.map_entry_value_field(), depth),
                    )]
                    .into(),
                ),
                _ if field.is_list() => Field::List((0..count).map(|_| self.value(&field, depth)).collect()),
                _ => self.value(&field, depth),
            };
            message.set_field(&field, value);
        }
        message
    }

    fn value(&mut self, field: &FieldDescriptor, depth: usize) -> Field {
        let is_hostile = self.dice.below(8) == 0;
        match field.kind() {
            Kind::String if is_hostile => Field::String(self.hostile_text()),
            Kind::String => Field::String(self.plausible_text(field)),
            Kind::Int32 => Field::I32(if is_hostile {
                self.any(&[i32::MIN, -1, 0, 1440, 100_001, i32::MAX])
            } else {
                1 + self.dice.below(6) as i32
            }),
            Kind::Int64 => Field::I64(self.any(&[i64::MIN, 0, i64::MAX])),
            Kind::Uint32 => Field::U32(self.any(&[0, 1, u32::MAX])),
            Kind::Double => Field::F64(self.any(&[f64::NAN, f64::INFINITY, -1.0, 0.0, 1e-300, 1.0, 1e300])),
            Kind::Bool => Field::Bool(true),
            Kind::Enum(_) if is_hostile => Field::EnumNumber(self.any(&[i32::MIN, -1, 99, i32::MAX])),
            Kind::Enum(values) => Field::EnumNumber(1 + self.dice.below(values.values().len() - 1) as i32),
            Kind::Message(inner) if inner.package_name() == "npc.v1" => {
                Field::Message(self.message(&inner, depth + 1))
            }
            Kind::Message(inner) => Field::Message(self.well_known(inner, is_hostile)),
            other => panic!("teach this test to forge {other:?}"),
        }
    }

    fn well_known(&mut self, descriptor: MessageDescriptor, is_hostile: bool) -> DynamicMessage {
        let mut message = DynamicMessage::new(descriptor.clone());
        let extreme = (
            self.any(&[i64::MIN, -1, 0, 3_153_600_000, 32_503_680_000, 253_402_300_800, i64::MAX]),
            self.any(&[0, 0, -1, 1, i32::MAX]),
        );
        let (seconds, nanos) = if is_hostile { extreme } else { (self.any(&[3600, 7200]), 0) };
        match descriptor.name() {
            "Duration" => message.transcode_from(&prost_types::Duration { seconds, nanos }),
            "Timestamp" => message.transcode_from(&prost_types::Timestamp {
                seconds: if is_hostile { seconds } else { stamp("1d 00:00").seconds + seconds },
                nanos,
            }),
            "FieldMask" => message.transcode_from(&mask(&[self.any(&[
                "*",
                "name",
                "daily_schedule.blocks",
                "etag",
                "",
                "a..b",
                "id.id",
                "\0",
            ])])),
            _ => {
                let deep = (0..self.any(&[1, 30, 31]))
                    .fold(json!(self.any(&[1e308, 5e-324, -0.0, 1e19])), |inner, _| json!([inner]));
                let mut notes =
                    object(json!({self.hostile_text(): self.any(&[deep, Value::Null, json!("\0")])}));
                notes.fields.extend(is_hostile.then(|| ("nan".to_owned(), f64::NAN.into())));
                notes.fields.insert("unset".to_owned(), prost_types::Value::default());
                message.transcode_from(&notes)
            }
        }
        .unwrap();
        message
    }

    fn hostile_text(&mut self) -> String {
        let (mut token, length) =
            (self.any(&self.tokens.clone()), self.any(&[49, 50, 51, 80, 100, 101, 129, 500, 100_000]));
        token.truncate(token.len().saturating_sub(self.dice.below(3)));
        let odd = [
            "\0",
            " ",
            "a\0b",
            "'; DROP TABLE regions; --",
            "%_\\?",
            "\u{1b}[2J\n",
            "\u{10ffff}",
            "{\"a\":\"\\u0000\"}",
            "00000000-0000-0000-0000-000000000000",
        ];
        let odd = self.any(&odd).to_owned();
        self.any(&[odd.clone(), odd, "🦀".repeat(length), "İ".repeat(length), token, new_id()])
    }

    fn plausible_text(&mut self, field: &FieldDescriptor) -> String {
        let (name, owner) = (field.name(), format!("{} {}", field.parent_message().name(), self.method));
        let about = |word: &str| {
            name.contains(&word.to_lowercase()) || (["id", "ids"].contains(&name) && owner.contains(word))
        };
        let is_content =
            ["NpcDefinition", "Routine", "Loadout", "ItemStack"].contains(&field.parent_message().name());
        let choices: Vec<String> = match name {
            "page_token" | "cursor" | "etag" | "timezone" => vec![String::new()],
            "request_id" | "ship_id" | "combat_log_id" | "killed_by_player_id" => vec![new_id()],
            "faction_code" => vec![POLICE.into()],
            "role" => vec!["marshal".into(), "sentinel".into()],
            "routine" => vec!["core:bram_day".into()],
            _ if is_content || about("Definition") => vec!["core:bram".into(), "core:other".into()],
            _ if about("Engagement") => self.engagements.iter().map(|it| it.id.clone()).collect(),
            _ if about("Roster") && name != "bang_roster_ref" => {
                self.rosters.iter().map(|it| it.id.clone()).collect()
            }
            _ if about("Lodging") || about("barracks") || about("base") => {
                self.lodgings.iter().map(|it| it.id.clone()).collect()
            }
            _ if about("Region") => self.rosters.iter().map(|it| it.region_id.clone()).collect(),
            _ if about("Npc") || about("allies") || about("rivals") => {
                self.npcs.iter().map(|it| it.id.clone()).collect()
            }
            _ => vec![format!("word{}", self.dice.below(1000))],
        };
        self.dice.pick(&choices).cloned().unwrap_or_else(new_id)
    }
}

#[test]
fn no_hostile_value_gives_internal_breaks_an_invariant_or_stops_the_tick() {
    let (rounds, mut accepted) =
        (std::env::var("NPC_SEEDS").map_or(4, |text| text.parse().unwrap()), BTreeSet::new());
    for round in 0..rounds {
        let (system, _) = System::with(line(
            6,
            json!({"preset": "player_owned", "npcs": [officer("Ada", 1), officer("Bo", 2)]}),
        ));
        system.ok(msg!(ApplyContentRequest { definitions: crate::content::bram_and_his_day(480) }));
        system.fight(&system.named("Ada").id);
        let (mut forger, mut calls) = (Forger::new(&system, round), methods());
        // Deletions come last, and a region's last of all, so that the other calls have a world to work on.
        calls.sort_by_key(|method| (method.name().starts_with("Delete"), method.name() == "DeleteRegion"));
        for method in calls {
            method.name().clone_into(&mut forger.method);
            for _ in 0..15 {
                let request = forger.message(&method.input(), 0);
                match system.call_dynamic(&method, &request) {
                    Ok(_) => _ = accepted.insert(method.name().to_owned()),
                    Err(status) => {
                        let is_a_refusal =
                            ![Code::Internal, Code::Unknown, Code::Unavailable, Code::DeadlineExceeded]
                                .contains(&status.code());
                        assert!(
                            is_a_refusal && npc_api::reason_of(&status).is_some(),
                            "round {round}: {status:?} for {} {:.3000}",
                            method.name(),
                            request.to_string()
                        );
                    }
                }
            }
            if method.input().get_field_by_name("request_id").is_some() {
                let progress = system.store.tick(Default::default(), &mut Vec::new()).unwrap();
                assert_eq!(
                    (progress.set_aside, system.violations()),
                    (vec![], vec![]),
                    "round {round}, after {}",
                    method.name()
                );
            }
        }
    }
    assert!(
        accepted.len() * 4 > methods().len() * 3,
        "most calls should get past their checks, and only these did: {accepted:?}"
    );
}
