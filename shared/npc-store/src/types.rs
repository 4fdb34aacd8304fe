//! How values travel to and from PostgreSQL.

use std::io::Write;

use diesel::deserialize::{self, FromSql, FromSqlRow};
use diesel::expression::AsExpression;
use diesel::pg::{Pg, PgValue};
use diesel::query_builder::QueryId;
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{Jsonb, SqlType};
use npc_core::Vocabulary;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Result;
use crate::format::Stored;
use crate::schema::sql_types as pg;
use crate::sql::Typed;

/// An enum of the core as PostgreSQL holds it: by name, in a column of the matching type or in JSON.
#[derive(Clone, Copy, Debug, PartialEq, AsExpression, FromSqlRow)]
#[diesel(sql_type = pg::NpcArchetype, sql_type = pg::NpcStatus, sql_type = pg::NpcActivity)]
#[diesel(sql_type = pg::NpcLifecycleStage, sql_type = pg::EngagementState, sql_type = pg::ClockMode)]
pub struct PgEnum<T>(pub T);

macro_rules! pg_enums {
    ($($core:ident => $sql:ident),+) => {$(
        impl ToSql<pg::$sql, Pg> for PgEnum<npc_core::$core> {
            fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
                Ok(out.write_all(self.0.as_str().as_bytes()).map(|()| IsNull::No)?)
            }
        }

        impl FromSql<pg::$sql, Pg> for PgEnum<npc_core::$core> {
            fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
                Ok(Self(Vocabulary::parse(str::from_utf8(value.as_bytes())?)?))
            }
        }

        impl Typed for PgEnum<npc_core::$core> {
            type Sql = pg::$sql;
        }
    )+};
}

pg_enums!(
    Archetype => NpcArchetype, Status => NpcStatus, Activity => NpcActivity, Stage => NpcLifecycleStage,
    LodgingType => NpcLodgingType, HullClass => HullClass, DestructionCause => DestructionCause,
    EngagementState => EngagementState, ClockMode => ClockMode, ScheduleSource => ScheduleSource
);

/// The text of a `jsonb` value. It is parsed apart from its row, so that a damaged one spoils only itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, AsExpression, FromSqlRow)]
#[diesel(sql_type = Jsonb)]
pub struct Json(pub String);

const JSONB_VERSION: u8 = 1;

impl Json {
    pub fn of(value: &impl Stored) -> Result<Self> {
        Ok(Self(serde_json::to_string(&value.to_stored())?))
    }

    /// An empty list is stored as no value at all.
    pub fn unless_empty<T: Stored>(list: &[T]) -> Result<Option<Self>> {
        let forms: Vec<_> = list.iter().map(T::to_stored).collect();
        Ok((!list.is_empty()).then(|| serde_json::to_string(&forms)).transpose()?.map(Self))
    }

    pub fn read<T: Stored>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.0).map(T::from_stored)
    }
}

/// Within other JSON it stands as itself.
impl Serialize for Json {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::<RawValue>::deserialize(deserializer)?.get().to_owned()))
    }
}

impl ToSql<Jsonb, Pg> for Json {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        out.write_all(&[JSONB_VERSION])?;
        Ok(out.write_all(self.0.as_bytes()).map(|()| IsNull::No)?)
    }
}

impl FromSql<Jsonb, Pg> for Json {
    fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
        let text = value.as_bytes().strip_prefix(&[JSONB_VERSION]).ok_or("unknown jsonb version")?;
        Ok(Self(str::from_utf8(text)?.to_owned()))
    }
}

#[derive(Debug, QueryId, SqlType)]
#[diesel(postgres_type(oid = 27, array_oid = 1010))]
pub struct Tid;

/// Where a row lies (`ctid`). It holds while its region is locked, and spares an update the index lookup.
#[derive(Clone, Copy, Debug, FromSqlRow)]
pub struct Address([u8; 6]);

impl ToSql<Tid, Pg> for Address {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        Ok(out.write_all(&self.0).map(|()| IsNull::No)?)
    }
}

impl FromSql<Tid, Pg> for Address {
    fn from_sql(value: PgValue<'_>) -> deserialize::Result<Self> {
        Ok(Self(value.as_bytes().try_into()?))
    }
}

impl Address {
    pub fn bytes(&self) -> [u8; 6] {
        self.0
    }
}
