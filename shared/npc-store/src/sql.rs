//! Raw SQL, which is the exception: set-wise statements through `unnest`, locks and catalogs that
//! Diesel's builder cannot express, and reads whose plans were measured.
//!
//! Unlike `diesel::sql_query`, these are prepared once a connection. Values are always bound.

use std::marker::PhantomData;

use chrono::{DateTime, Utc};
use diesel::deserialize::FromSqlRow;
use diesel::expression::{ValidGrouping, is_aggregate};
use diesel::pg::Pg;
use diesel::prelude::*;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::query_dsl::LoadQuery;
use diesel::serialize::ToSql;
use diesel::sql_types::{self as st, HasSqlType};

use crate::Result;
use crate::types::{Address, Json, Tid};

/// A Rust type with one obvious SQL type.
pub trait Typed {
    type Sql;

    /// About how much memory it takes beyond its own size, once the core has parsed it.
    fn weight(&self) -> usize {
        0
    }
}

macro_rules! typed {
    ($($rust:ty => $sql:ty),+) => {$(impl Typed for $rust { type Sql = $sql; })+};
}

impl Typed for String {
    type Sql = st::Text;

    fn weight(&self) -> usize {
        2 * self.len()
    }
}

impl Typed for Json {
    type Sql = st::Jsonb;

    /// Each value in it costs far more than its text.
    fn weight(&self) -> usize {
        2 * self.0.len() + 64 * self.0.bytes().filter(|byte| *byte == b',').count()
    }
}

typed!(
    bool => st::Bool, i32 => st::Int4, i64 => st::Int8, f64 => st::Float8, str => st::Text,
    uuid::Uuid => st::Uuid, DateTime<Utc> => st::Timestamptz, Vec<u8> => st::Bytea, Address => Tid
);

impl<T: Typed + ?Sized> Typed for &T {
    type Sql = T::Sql;
}

impl<T: Typed<Sql: st::SqlType>> Typed for Option<T> {
    type Sql = st::Nullable<T::Sql>;

    fn weight(&self) -> usize {
        self.as_ref().map_or(0, T::weight)
    }
}

impl<T: Typed<Sql: 'static>> Typed for Vec<T> {
    type Sql = st::Array<T::Sql>;
}

macro_rules! typed_tuples {
    ($first:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: Typed, $($rest: Typed),+> Typed for ($first, $($rest),+) {
            type Sql = ($first::Sql, $($rest::Sql),+);

            #[allow(non_snake_case, reason = "each part is named after its type")]
            fn weight(&self) -> usize {
                let ($first, $($rest),+) = self;
                $first.weight() $(+ $rest.weight())+
            }
        }
        typed_tuples!($($rest)+);
    };
}

typed_tuples!(A B C D E F G H);

pub trait Bind {
    fn bind<'b>(&'b self, out: AstPass<'_, 'b, Pg>) -> QueryResult<()>;
}

impl<T: Typed + ToSql<T::Sql, Pg>> Bind for T
where
    Pg: HasSqlType<T::Sql>,
{
    fn bind<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        out.push_bind_param::<T::Sql, T>(self)
    }
}

pub type Value<'a> = Box<dyn Bind + Send + 'a>;

/// SQL text in which each `?` stands for the next value. It serves as a statement or as a filter.
pub struct Sql<'a, ST> {
    text: &'a str,
    values: Vec<Value<'a>>,
    result: PhantomData<ST>,
}

macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::sql::Sql::new($text, vec![$(Box::new($value)),*])
    };
}
pub(crate) use sql;

impl<'a> Sql<'a, st::Bool> {
    pub fn new(text: &'a str, values: Vec<Value<'a>>) -> Self {
        Self { text, values, result: PhantomData }
    }

    /// Returns how many rows it affected.
    pub fn run(self, conn: &mut PgConnection) -> Result<usize> {
        Ok(self.execute(conn)?)
    }

    pub fn rows<Row>(self, conn: &mut PgConnection) -> Result<Vec<Row>>
    where
        Row: Typed + FromSqlRow<Row::Sql, Pg>,
        Sql<'a, Row::Sql>: LoadQuery<'a, PgConnection, Row>,
    {
        Ok(self.giving::<Row>().load(conn)?)
    }

    /// As a query whose rows are of this type.
    pub fn giving<Row: Typed>(self) -> Sql<'a, Row::Sql> {
        Sql { text: self.text, values: self.values, result: PhantomData }
    }

    /// For a statement that always gives one row.
    pub fn row<Row>(self, conn: &mut PgConnection) -> Result<Row>
    where
        Row: Typed + FromSqlRow<Row::Sql, Pg>,
        Sql<'a, Row::Sql>: LoadQuery<'a, PgConnection, Row>,
    {
        Ok(self.rows(conn)?.pop().ok_or(diesel::NotFound)?)
    }
}

impl<ST> QueryFragment<Pg> for Sql<'_, ST> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        debug_assert_eq!(self.text.matches('?').count(), self.values.len(), "{}", self.text);
        let mut values = self.values.iter();
        for piece in self.text.split('?') {
            out.push_sql(piece);
            values.next().map_or(Ok(()), |value| value.bind(out.reborrow()))?;
        }
        Ok(())
    }
}

impl<ST> QueryId for Sql<'_, ST> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<ST> Query for Sql<'_, ST> {
    type SqlType = ST;
}

impl<ST> RunQueryDsl<PgConnection> for Sql<'_, ST> {}

impl Expression for Sql<'_, st::Bool> {
    type SqlType = st::Bool;
}

impl<Source> AppearsOnTable<Source> for Sql<'_, st::Bool> {}

impl<Source> SelectableExpression<Source> for Sql<'_, st::Bool> {}

impl ValidGrouping<()> for Sql<'_, st::Bool> {
    type IsAggregate = is_aggregate::Never;
}
