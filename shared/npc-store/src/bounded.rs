//! Loads rows one by one, so that a bound on memory applies before they have all arrived.

use diesel::pg::PgRowByRowLoadingMode;
use diesel::prelude::*;
use diesel::query_dsl::LoadQuery;

use crate::sql::Typed;
use crate::{Account, Result};

/// What the rows of one page may weigh. A thousand ordinary NPCs are well within it.
const PAGE_WEIGHT: usize = 8 << 20;
/// A row that a rule works on is held as a row, as a record, and perhaps again to be stored.
const COPIES_IN_A_RULE: usize = 2;

/// The leading rows that fit into a page, always with the first, and whether any were left out.
pub(crate) fn load_page<'q, Row: Typed>(
    conn: &mut PgConnection,
    query: impl LoadQuery<'q, PgConnection, Row, PgRowByRowLoadingMode> + 'q,
) -> Result<(Vec<Row>, bool)> {
    let (mut rows, mut weight) = (Vec::new(), 0);
    for row in query.load_iter::<Row, PgRowByRowLoadingMode>(conn)? {
        if weight > PAGE_WEIGHT {
            return Ok((rows, true));
        }
        let row = row?;
        weight += row.weight();
        rows.push(row);
    }
    Ok((rows, false))
}

/// Every row, or a refusal as soon as the budget has no room for the next.
pub(crate) fn load_charged<'q, Row: Typed>(
    conn: &mut PgConnection,
    memory: &Account,
    query: impl LoadQuery<'q, PgConnection, Row, PgRowByRowLoadingMode> + 'q,
) -> Result<Vec<Row>> {
    let charged = |row: QueryResult<Row>| {
        let row = row?;
        memory.charge(COPIES_IN_A_RULE * row.weight()).map(|()| row)
    };
    query.load_iter::<Row, PgRowByRowLoadingMode>(conn)?.map(charged).collect()
}
