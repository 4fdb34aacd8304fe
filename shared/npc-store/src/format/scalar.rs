//! The stored forms of single values and of containers.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, Utc};
use npc_core::{
    Activity, Archetype, CombatLogId, DeathId, EngagementId, Flags, LodgingId, LodgingType, NpcId, Object,
    PlayerId, Preset, RegionId, RequestId, Respawn, Result, RosterId, SectorId, Span, Time, Vocabulary,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Stored;
use crate::types::PgEnum;

/// Declares the stored form of some types, and the conversion each way.
macro_rules! scalar {
    ($($core:ty),+ => $form:ty, |$value:ident| $write:expr, |$stored:ident| $read:expr) => {$(
        impl Stored for $core {
            type Form = $form;

            fn to_stored(&self) -> $form {
                let $value = self;
                $write
            }

            fn from_stored($stored: $form) -> Self {
                $read
            }
        }
    )+};
}

scalar!(Arc<str> => String, |text| text.to_string(), |text| text.into());
scalar!(Flags => Vec<String>, |flags| flags.as_slice().to_vec(), |flags| flags.into_iter().collect());
scalar!(bool, i32, u32, i64, f64, NaiveDate => Self, |value| *value, |value| value);
scalar!(String, Object => Self, |value| value.clone(), |value| value);
scalar!(SectorId => i32, |id| id.0, |id| Self(id));
scalar!(Span => i64, |span| span.millis(), |millis| Self::from_millis(millis));
scalar!(Time => DateTime<Utc>, |time| time.utc(), |time| time.into());
scalar!(
    NpcId, RegionId, RosterId, LodgingId, EngagementId, DeathId, PlayerId, CombatLogId, RequestId => Uuid,
    |id| id.0, |id| Self(id)
);
scalar!(Activity, Archetype, LodgingType, Preset, Respawn => PgEnum<Self>, |value| PgEnum(*value), |word| word.0);

impl<T: Vocabulary> Serialize for PgEnum<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.as_str())
    }
}

impl<'de, T: Vocabulary> Deserialize<'de> for PgEnum<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::parse(&String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

impl<T: Vocabulary> Default for PgEnum<T> {
    fn default() -> Self {
        Self(T::ALL[0])
    }
}

impl<T: Stored> Stored for Option<T> {
    type Form = Option<T::Form>;

    fn to_stored(&self) -> Self::Form {
        self.as_ref().map(T::to_stored)
    }

    fn from_stored(form: Self::Form) -> Self {
        form.map(T::from_stored)
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Form = Vec<T::Form>;

    fn to_stored(&self) -> Self::Form {
        self.iter().map(T::to_stored).collect()
    }

    fn from_stored(form: Self::Form) -> Self {
        form.into_iter().map(T::from_stored).collect()
    }
}

impl<T: Stored> Stored for Arc<T> {
    type Form = T::Form;

    fn to_stored(&self) -> Self::Form {
        T::to_stored(self)
    }

    fn from_stored(form: Self::Form) -> Self {
        Self::new(T::from_stored(form))
    }
}

impl<K: Ord + Clone + Serialize + DeserializeOwned, T: Stored> Stored for BTreeMap<K, T> {
    type Form = BTreeMap<K, T::Form>;

    fn to_stored(&self) -> Self::Form {
        self.iter().map(|(key, value)| (key.clone(), value.to_stored())).collect()
    }

    fn from_stored(form: Self::Form) -> Self {
        form.into_iter().map(|(key, value)| (key, T::from_stored(value))).collect()
    }
}
