//! Scalars, well-known types and containers.

use std::sync::Arc;

use npc_core::{
    Action, Activity, Archetype, Cause, ClockMode, CombatLogId, DeathId, DestructionCause, EngagementId,
    EngagementState, EventKind, Faults, Flags, HullClass, LocationType, LodgingId, LodgingType, NpcId,
    Object, PlayerId, Preset, RegionId, RequestId, Respawn, RosterId, SectorId, ShipId, Span, Stage, Status,
    Time, Vocabulary, limits,
};
use prost_types::value::Kind;
use prost_types::{Duration, ListValue, Struct, Timestamp};
use serde_json::Value;

use super::{FromWire, ToWire};

const NANOS_A_MILLI: i32 = 1_000_000;
/// Up to here a double holds every whole number.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// Declares both directions of a conversion. A zero value on the wire is `None` for an option,
/// and a fault otherwise.
macro_rules! scalar {
    ($($core:ty),+ => $wire:ty, |$value:ident| $write:expr, |$input:ident| $read:expr, $stand_in:expr) => {$(
        impl ToWire<$wire> for $core {
            fn to_wire(&self) -> $wire {
                let $value = self;
                $write
            }
        }

        impl ToWire<$wire> for Option<$core> {
            fn to_wire(&self) -> $wire {
                self.as_ref().map(ToWire::to_wire).unwrap_or_default()
            }
        }

        impl FromWire<$wire> for $core {
            fn from_wire($input: &$wire, faults: &mut Faults) -> Self {
                faults.require(*$input != <$wire>::default(), "", "is required");
                $read.map_err(|problem: &str| faults.here(problem)).unwrap_or($stand_in)
            }
        }

        impl FromWire<$wire> for Option<$core> {
            fn from_wire(wire: &$wire, faults: &mut Faults) -> Self {
                (*wire != <$wire>::default()).then(|| FromWire::from_wire(wire, faults))
            }
        }
    )+};
}

scalar!(
    NpcId, RegionId, RosterId, LodgingId, EngagementId, DeathId, ShipId, PlayerId, CombatLogId, RequestId => String,
    |id| id.0.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).to_owned(),
    |text| text.parse().map_err(|_| "must be a UUID"),
    Self::default()
);

// An enum's number is its place in the core's list, counted from 1. A test holds the names to it.
scalar!(
    Archetype, Status, Stage, Activity, DestructionCause, LodgingType, HullClass, LocationType, EngagementState, EventKind,
    ClockMode, Preset, Respawn, Action, Cause => i32,
    |value| value.index() as i32 + 1,
    |number| Self::ALL.get((*number as usize).wrapping_sub(1)).copied().ok_or("is not a value of this enum"),
    Self::ALL[0]
);

macro_rules! same {
    ($($type:ty),+) => {$(
        impl ToWire<$type> for $type {
            fn to_wire(&self) -> Self {
                *self
            }
        }

        impl FromWire<$type> for $type {
            fn from_wire(wire: &Self, _: &mut Faults) -> Self {
                *wire
            }
        }
    )+};
}

same!(bool, i32, i64, u32, f64);

impl ToWire<String> for String {
    fn to_wire(&self) -> String {
        self.clone()
    }
}

impl ToWire<String> for Option<String> {
    fn to_wire(&self) -> String {
        self.clone().unwrap_or_default()
    }
}

impl FromWire<String> for String {
    fn from_wire(wire: &String, faults: &mut Faults) -> Self {
        faults.require(!wire.contains('\0'), "", Faults::NUL);
        wire.clone()
    }
}

impl FromWire<String> for Option<String> {
    fn from_wire(wire: &String, faults: &mut Faults) -> Self {
        (!wire.is_empty()).then(|| String::from_wire(wire, faults))
    }
}

impl ToWire<String> for Option<Arc<str>> {
    fn to_wire(&self) -> String {
        self.as_deref().unwrap_or_default().to_owned()
    }
}

impl FromWire<String> for Option<Arc<str>> {
    fn from_wire(wire: &String, faults: &mut Faults) -> Self {
        Option::<String>::from_wire(wire, faults).map(Arc::from)
    }
}

impl ToWire<Vec<String>> for Flags {
    fn to_wire(&self) -> Vec<String> {
        self.as_slice().to_vec()
    }
}

impl FromWire<Vec<String>> for Flags {
    fn from_wire(wire: &Vec<String>, faults: &mut Faults) -> Self {
        faults.texts("", wire, limits::FLAGS, limits::NAME);
        wire.iter().take(limits::FLAGS).cloned().collect()
    }
}

impl ToWire<i32> for u32 {
    fn to_wire(&self) -> i32 {
        *self as i32
    }
}

impl FromWire<i32> for u32 {
    fn from_wire(wire: &i32, faults: &mut Faults) -> Self {
        Self::try_from(*wire).map_err(|_| faults.here("cannot be negative")).unwrap_or_default()
    }
}

impl ToWire<i32> for SectorId {
    fn to_wire(&self) -> i32 {
        self.0
    }
}

impl FromWire<i32> for SectorId {
    fn from_wire(wire: &i32, faults: &mut Faults) -> Self {
        faults.require(*wire > 0, "", "must be a sector id, which is positive");
        Self(*wire)
    }
}

impl ToWire<Timestamp> for Time {
    fn to_wire(&self) -> Timestamp {
        Timestamp {
            seconds: self.millis().div_euclid(1000),
            nanos: self.millis().rem_euclid(1000) as i32 * NANOS_A_MILLI,
        }
    }
}

fn millis(seconds: i64, nanos: i32) -> Option<i64> {
    seconds
        .checked_mul(1000)?
        .checked_add((nanos / NANOS_A_MILLI).into())
        .filter(|_| (0..1_000_000_000).contains(&nanos))
}

impl FromWire<Timestamp> for Time {
    fn from_wire(wire: &Timestamp, faults: &mut Faults) -> Self {
        Self::checked(millis(wire.seconds, wire.nanos).unwrap_or(-1))
            .map_err(|problem| faults.here(problem))
            .unwrap_or_default()
    }
}

impl ToWire<Duration> for Span {
    fn to_wire(&self) -> Duration {
        Duration { seconds: self.millis() / 1000, nanos: (self.millis() % 1000) as i32 * NANOS_A_MILLI }
    }
}

impl FromWire<Duration> for Span {
    fn from_wire(wire: &Duration, faults: &mut Faults) -> Self {
        let span = millis(wire.seconds, wire.nanos)
            .map(Self::from_millis)
            .filter(|span| (Self::ZERO..=limits::LONGEST_SPAN).contains(span));
        faults.require(span.is_some(), "", "must be from nothing to 100 years");
        span.unwrap_or_default()
    }
}

/// A value that must be there, in a field that tracks whether it is.
macro_rules! present {
    ($($core:ty => $wire:ty),+) => {$(
        impl ToWire<Option<$wire>> for $core {
            fn to_wire(&self) -> Option<$wire> {
                Some(self.to_wire())
            }
        }

        impl FromWire<Option<$wire>> for $core {
            fn from_wire(wire: &Option<$wire>, faults: &mut Faults) -> Self {
                faults.require(wire.is_some(), "", "is required");
                wire.as_ref().map(|wire| Self::from_wire(wire, faults)).unwrap_or_default()
            }
        }
    )+};
}

present!(u32 => i32, SectorId => i32, Time => Timestamp, Span => Duration);

impl ToWire<Struct> for Object {
    fn to_wire(&self) -> Struct {
        fn value(json: &Value) -> prost_types::Value {
            let kind = match json {
                Value::Null => Kind::NullValue(0),
                Value::Bool(flag) => Kind::BoolValue(*flag),
                Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap_or_default()),
                Value::String(text) => Kind::StringValue(text.clone()),
                Value::Array(items) => {
                    Kind::ListValue(ListValue { values: items.iter().map(value).collect() })
                }
                Value::Object(object) => Kind::StructValue(object.to_wire()),
            };
            prost_types::Value { kind: Some(kind) }
        }
        Struct { fields: self.iter().map(|(key, json)| (key.clone(), value(json))).collect() }
    }
}

impl FromWire<Struct> for Object {
    fn from_wire(wire: &Struct, faults: &mut Faults) -> Self {
        fn json(value: &prost_types::Value, faults: &mut Faults) -> Value {
            match &value.kind {
                None | Some(Kind::NullValue(_)) => Value::Null,
                Some(Kind::BoolValue(flag)) => Value::Bool(*flag),
                Some(Kind::NumberValue(number)) if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT => {
                    (*number as i64).into()
                }
                Some(Kind::NumberValue(number)) => {
                    faults.require(number.is_finite(), "", "holds a number that JSON cannot");
                    (*number).into()
                }
                Some(Kind::StringValue(text)) => text.as_str().into(),
                Some(Kind::ListValue(list)) => list.values.iter().map(|item| json(item, faults)).collect(),
                Some(Kind::StructValue(object)) => Object::from_wire(object, faults).into(),
            }
        }
        wire.fields.iter().map(|(key, value)| (key.clone(), json(value, faults))).collect()
    }
}

/// A value that the registry sent, as JSON.
pub fn to_json(value: &prost_types::Value) -> Value {
    let holder = Struct { fields: [(String::new(), value.clone())].into() };
    Object::from_wire(&holder, &mut Faults::default()).remove("").unwrap_or_default()
}

impl<T: ToWire<W>, W> ToWire<Option<W>> for Option<T> {
    fn to_wire(&self) -> Option<W> {
        self.as_ref().map(T::to_wire)
    }
}

impl<T: FromWire<W>, W> FromWire<Option<W>> for Option<T> {
    fn from_wire(wire: &Option<W>, faults: &mut Faults) -> Self {
        wire.as_ref().map(|wire| T::from_wire(wire, faults))
    }
}

impl<T: ToWire<W>, W> ToWire<Vec<W>> for Vec<T> {
    fn to_wire(&self) -> Vec<W> {
        self.iter().map(T::to_wire).collect()
    }
}

impl<T: FromWire<W>, W> FromWire<Vec<W>> for Vec<T> {
    fn from_wire(wire: &Vec<W>, faults: &mut Faults) -> Self {
        // No list of the API may be longer, and tiny messages can stand for large values.
        const LONGEST_LIST: usize = 2_000_000;
        let mut items = Self::new();
        faults.list("", wire, LONGEST_LIST, |faults, item| items.push(T::from_wire(item, faults)));
        items
    }
}

impl<T: ToWire<W>, W> ToWire<W> for Arc<T> {
    fn to_wire(&self) -> W {
        T::to_wire(self)
    }
}

impl<T: FromWire<W>, W> FromWire<W> for Arc<T> {
    fn from_wire(wire: &W, faults: &mut Faults) -> Self {
        Self::new(T::from_wire(wire, faults))
    }
}

/// A field's value that has been converted by hand.
pub(super) struct Ready<W>(pub W);

impl<W> Ready<W> {
    #[allow(clippy::wrong_self_convention, reason = "stands in for the trait's method")]
    pub fn to_wire(self) -> W {
        self.0
    }
}
