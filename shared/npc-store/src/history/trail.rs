//! The audit trail. The registry words its entries, since they speak of the API's fields.

use std::time::Duration;

use chrono::{DateTime, Utc};
use diesel::pg::Pg;
use diesel::prelude::*;
use npc_core::{RequestId, Time};
use uuid::Uuid;

use super::{Before, ROWS_SCANNED_A_PAGE, bounded, page};
use crate::query::{Page, narrow};
use crate::schema::{audit_entries as entries, audit_subjects as subjects};
use crate::sql::sql;
use crate::types::Json;
use crate::{Result, Tx};

/// An entry that is to be written.
#[derive(Clone, Debug)]
pub struct AuditEntry {
    pub caller: String,
    pub method: String,
    pub request_id: Option<RequestId>,
    pub summary: String,
    pub resource_count: i32,
    /// As JSON text.
    pub resources: String,
    /// The ids by which it can be found, each once.
    pub subjects: Vec<String>,
}

/// An entry that was written.
#[derive(Debug, Queryable, Selectable)]
#[diesel(table_name = entries, check_for_backend(Pg))]
pub struct AuditRecord {
    pub id: i64,
    #[diesel(deserialize_as = DateTime<Utc>)]
    pub at: Time,
    pub caller: String,
    pub method: String,
    pub request_id: Option<Uuid>,
    pub summary: String,
    pub resource_count: i32,
    resources: Json,
}

impl AuditRecord {
    /// As JSON text.
    pub fn resources(&self) -> &str {
        &self.resources.0
    }
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub resource_id: Option<String>,
    pub caller: Option<String>,
    pub method: Option<String>,
    pub start_time: Option<Time>,
    pub end_time: Option<Time>,
}

pub(super) fn insert(conn: &mut PgConnection, new: Vec<AuditEntry>) -> Result<()> {
    if new.is_empty() {
        return Ok(());
    }
    let places =
        new.iter().zip(1..).flat_map(|(entry, place)| entry.subjects.iter().map(move |id| (id, place)));
    let (subjects, places): (Vec<&String>, Vec<i32>) = places.unzip();
    // A subject names its entry by that entry's place among these.
    sql!(
        "WITH written AS (
             INSERT INTO audit_entries (at, caller, method, request_id, summary, resource_count, resources)
             SELECT date_trunc('milliseconds', statement_timestamp()), * FROM unnest(?, ?, ?, ?, ?, ?)
             RETURNING at, id)
         INSERT INTO audit_subjects (at, entry_id, resource_id)
         SELECT w.at, w.ids[s.place], s.id
         FROM (SELECT min(at) AS at, array_agg(id ORDER BY id) AS ids FROM written) w, unnest(?, ?) s (id, place)",
        Vec::from_iter(new.iter().map(|entry| &entry.caller)),
        Vec::from_iter(new.iter().map(|entry| &entry.method)),
        Vec::from_iter(new.iter().map(|entry| entry.request_id.map(|id| id.0))),
        Vec::from_iter(new.iter().map(|entry| &entry.summary)),
        Vec::from_iter(new.iter().map(|entry| entry.resource_count)),
        Vec::from_iter(new.iter().map(|entry| Json(entry.resources.clone()))),
        subjects,
        places,
    )
    .run(conn)
    .map(drop)
}

/// Returns the larger of the two tables' counts.
pub(super) fn prune(conn: &mut PgConnection, retention: Duration, most: i64) -> Result<usize> {
    let mut delete = |table: &str| {
        let text = format!(
            "DELETE FROM {table} WHERE ctid = ANY(ARRAY(
                 SELECT ctid FROM {table} WHERE at < now() - make_interval(secs => ?) LIMIT ? FOR UPDATE SKIP LOCKED))"
        );
        sql!(&text, retention.as_secs_f64(), most).run(conn)
    };
    Ok(delete("audit_subjects")?.max(delete("audit_entries")?))
}

type Key = (DateTime<Utc>, i64);

impl Tx<'_> {
    /// Newest first.
    pub fn list_audit_entries(
        &mut self,
        filter: &AuditFilter,
        before: Before,
        size: usize,
    ) -> Result<Page<AuditRecord, Before>> {
        let mut query = entries::table.select(AuditRecord::as_select()).into_boxed();
        let mut window_end = None;
        if let Some(resource_id) = &filter.resource_id {
            let is_narrowed = filter.caller.is_some() || filter.method.is_some();
            let most = if is_narrowed { ROWS_SCANNED_A_PAGE } else { size as i64 + 1 };
            let keys = self.audit_keys(resource_id, filter, before, most)?;
            window_end =
                keys.last().filter(|_| keys.len() as i64 == most).map(|&(time, id)| (time.into(), id));
            let (times, ids): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
            query = query.filter(sql!("(at, id) IN (SELECT * FROM unnest(?, ?))", times, ids));
        }
        narrow!(query;
            &filter.caller => |caller| entries::caller.eq(caller),
            &filter.method => |method| entries::method.eq(method),
            filter.start_time => |time| entries::at.ge(time.utc()),
            filter.end_time => |time| entries::at.lt(time.utc()),
            before => |(time, id)| sql!("(at, id) < (?, ?)", bounded(time), id),
        );
        let found =
            query.order((entries::at.desc(), entries::id.desc())).limit(size as i64 + 1).load(self.conn)?;
        Ok(page(found, size, window_end, |record| (record.at, record.id)))
    }

    /// The keys of the newest entries about one thing.
    fn audit_keys(
        &mut self,
        resource_id: &str,
        filter: &AuditFilter,
        before: Before,
        most: i64,
    ) -> Result<Vec<Key>> {
        let mut query = subjects::table.filter(subjects::resource_id.eq(resource_id)).into_boxed();
        narrow!(query;
            filter.start_time => |time| subjects::at.ge(time.utc()),
            filter.end_time => |time| subjects::at.lt(time.utc()),
            before => |(time, id)| sql!("(at, entry_id) < (?, ?)", bounded(time), id),
        );
        let newest = query.order((subjects::at.desc(), subjects::entry_id.desc())).limit(most);
        Ok(newest.select((subjects::at, subjects::entry_id)).load(self.conn)?)
    }
}
