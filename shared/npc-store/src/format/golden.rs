//! Holds each stored format to the letter, in both directions.
//!
//! Databases in use hold these bytes. When a test here fails, it is the code that must change. A new
//! field gets a new example beside the old ones, which show that old rows still read.

mod events;
mod json;
mod plans;

use npc_core::{Activity, Span, Status, Time, Vocabulary};
use prost::encoding::{WireType, encode_key, encode_varint};
use uuid::Uuid;

/// 2030-01-07T00:00:00Z.
const START_MILLIS: u64 = 1_893_974_400_000;

/// So many seconds after the start.
fn after(seconds: i64) -> Time {
    Time::from_millis(START_MILLIS as i64) + Span::seconds(seconds)
}

fn id<Id: From<Uuid>>(number: u128) -> Id {
    Uuid::from_u128(number).into()
}

// Fields of Protocol Buffers. They are written here by number, so that no test shares a message's declaration.

fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::Varint, &mut field);
    encode_varint(value, &mut field);
    field
}

/// A length of time, in milliseconds as a `sint64`.
fn seconds(tag: u32, seconds: i64) -> Vec<u8> {
    let millis = seconds * 1000;
    number(tag, ((millis << 1) ^ (millis >> 63)) as u64)
}

/// Also text, a message, or a packed list of numbers below 128.
fn bytes(tag: u32, value: impl AsRef<[u8]>) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::LengthDelimited, &mut field);
    encode_varint(value.as_ref().len() as u64, &mut field);
    [&field, value.as_ref()].concat()
}

fn uuid(tag: u32, number: u128) -> Vec<u8> {
    bytes(tag, number.to_be_bytes())
}

/// Values may be added at the end.
#[track_caller]
fn starts_with<T: Vocabulary>(words: &str) {
    let (stored, known) =
        (Vec::from_iter(words.split_whitespace()), Vec::from_iter(T::ALL.iter().map(|it| it.as_str())));
    assert_eq!(known[..stored.len()], stored);
}

#[test]
fn the_enums_that_are_stored_by_number_keep_their_order() {
    starts_with::<Activity>(
        "sleep commute patrol work_station socialize dine train personal raid survey
         engaged reassigned shift_handoff shift_reroute error_stranded",
    );
    starts_with::<Status>(
        "on_duty off_duty engaged engaged_pending_arrival kia respawning retired reassigned",
    );
}

/// The others that are stored by name are types of PostgreSQL too, and a system test holds them to those.
#[test]
fn the_enums_that_are_stored_by_name_keep_their_spelling() {
    starts_with::<npc_core::Respawn>("same_ref never");
    starts_with::<npc_core::Preset>("central_nexus player_owned terran_space");
    starts_with::<npc_core::ScheduleSource>("own template routine");
    starts_with::<npc_core::EventKind>(
        "npc_moved npc_spawned npc_updated npc_deleted npc_stranded npc_recovered npc_set_aside npc_graduated
         npc_became_senior npc_decorated npc_promotion_pending npc_promoted npc_became_primary npc_retired
         npc_departed npc_reassigned npc_reported_for_duty npc_died npc_respawned npc_succeeded npc_engaged
         npc_released ship_assigned ship_lost shift_preempted shift_rerouted directive_set directive_ended
         engagement_waiting engagement_started engagement_extended engagement_resolved engagement_expired
         mass_kill_alert roster_changed roster_deleted lodging_changed lodging_deleted region_provisioned
         region_updated region_deleted map_updated clock_changed settings_changed content_changed unreadable
         npc_data_changed engagement_moved flags_changed",
    );
}
