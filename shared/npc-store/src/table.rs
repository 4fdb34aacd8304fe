//! Writes any number of a table's rows with one statement, which takes each column as an array.

use diesel::PgConnection;

use crate::Result;
use crate::sql::{Sql, Value};

/// Declares a row of a table, with its column list and one set-wise statement that writes any number of them.
macro_rules! row {
    ($(#[$attribute:meta])* $name:ident in $table:ident by $key:literal { $($(#[$each:meta])* $field:ident: $type:ty,)+ }) => {
        #[derive(Debug, diesel::Queryable, diesel::Selectable)]
        $(#[$attribute])*
        #[diesel(table_name = $crate::schema::$table, check_for_backend(diesel::pg::Pg))]
        pub struct $name {
            $($(#[$each])* pub $field: $type,)+
        }

        impl $crate::sql::Typed for $name {
            type Sql = ($(<$crate::schema::$table::$field as diesel::Expression>::SqlType,)+);

            fn weight(&self) -> usize {
                size_of::<Self>() $(+ $crate::sql::Typed::weight(&self.$field))+
            }
        }

        impl $crate::table::Row for $name {
            const TABLE: &str = stringify!($table);
            const KEY: &str = $key;
            const COLUMNS: &[&str] = &[$(stringify!($field)),+];

            fn values(rows: &[Self]) -> Vec<$crate::sql::Value<'_>> {
                vec![$(Box::new(rows.iter().map(|row| &row.$field).collect::<Vec<_>>())),+]
            }

            fn statements() -> &'static [String; 2] {
                static TEXTS: std::sync::LazyLock<[String; 2]> = std::sync::LazyLock::new($crate::table::write_statements::<$name>);
                &TEXTS
            }
        }
    };
}
pub(crate) use row;

/// Bounds the memory of one statement, on both sides.
const ROWS_A_STATEMENT: usize = 5_000;

pub trait Row: Sized {
    const TABLE: &str;
    const KEY: &str;
    const COLUMNS: &[&str];

    fn values(rows: &[Self]) -> Vec<Value<'_>>;

    fn statements() -> &'static [String; 2];

    /// Its columns for a select list.
    fn list(alias: &str) -> String {
        Self::COLUMNS.iter().map(|column| format!("{alias}.{column}")).collect::<Vec<_>>().join(", ")
    }

    fn insert(conn: &mut PgConnection, rows: impl IntoIterator<Item = Result<Self>>) -> Result<()> {
        write(conn, &Self::statements()[0], rows.into_iter(), ROWS_A_STATEMENT)
    }

    /// One statement, because the constraints between rows hold only once all are written.
    fn upsert(conn: &mut PgConnection, rows: impl IntoIterator<Item = Result<Self>>) -> Result<()> {
        write(conn, &Self::statements()[1], rows.into_iter(), usize::MAX)
    }

    /// Where all rows are known to be new, and none refers to another, a plain insert is cheaper.
    fn put(
        conn: &mut PgConnection,
        all_new: bool,
        rows: impl IntoIterator<Item = Result<Self>>,
    ) -> Result<()> {
        if all_new { Self::insert(conn, rows) } else { Self::upsert(conn, rows) }
    }
}

fn write<R: Row>(
    conn: &mut PgConnection,
    text: &str,
    mut rows: impl Iterator<Item = Result<R>>,
    at_once: usize,
) -> Result<()> {
    loop {
        let batch = rows.by_ref().take(at_once).collect::<Result<Vec<_>>>()?;
        if batch.is_empty() {
            return Ok(());
        }
        Sql::new(text, R::values(&batch)).run(conn)?;
    }
}

pub fn write_statements<R: Row>() -> [String; 2] {
    let arrays = vec!["unnest(?)"; R::COLUMNS.len()].join(", ");
    let insert = format!("INSERT INTO {} ({}) SELECT {arrays}", R::TABLE, R::COLUMNS.join(", "));
    let changes: Vec<_> = R::COLUMNS.iter().map(|column| format!("{column} = excluded.{column}")).collect();
    let upsert = format!("{insert} ON CONFLICT ({}) DO UPDATE SET {}", R::KEY, changes.join(", "));
    [insert, upsert]
}
