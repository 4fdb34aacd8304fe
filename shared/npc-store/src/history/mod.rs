//! What outlasts the event log: news, and the audit trail.
//!
//! Both are queued while a transaction works, and written at its end with one statement each.

mod news;
mod trail;

use std::time::Duration;

use chrono::{DateTime, Utc};
use npc_core::{Changes, Region, Revision, Time};

use self::news::NewsRow;
pub use self::news::{NEWS_KINDS, NewsFilter, NewsItem};
pub use self::trail::{AuditEntry, AuditFilter, AuditRecord};
use crate::query::Page;
use crate::{Result, Tx};

/// A filter that no index serves looks at this many rows a page, so that every page costs the same.
const ROWS_SCANNED_A_PAGE: i64 = 20_000;

/// Where a list that runs from the newest to the oldest goes on: before this time and id, or from its start.
pub type Before = Option<(Time, i64)>;

/// What a transaction has yet to write.
pub(crate) struct History {
    is_kept: bool,
    news: Vec<NewsRow>,
    entries: Vec<AuditEntry>,
    /// What the command has changed so far, while [`Tx::audited`] runs it.
    revisions: Option<Vec<Revision>>,
}

impl History {
    pub fn new(is_kept: bool) -> Self {
        Self { is_kept, news: Vec::new(), entries: Vec::new(), revisions: None }
    }

    pub fn note_news(&mut self, changes: &Changes) {
        if self.is_kept {
            self.news.extend(news::among(&changes.state, &changes.events));
        }
    }

    /// Whether old values are wanted.
    pub fn is_auditing(&self) -> bool {
        self.revisions.is_some()
    }

    pub fn note_revisions(&mut self, revisions: impl IntoIterator<Item = Revision>) {
        if let Some(so_far) = &mut self.revisions {
            so_far.extend(revisions);
        }
    }
}

/// Runs a rule on regions and, if it is audited, also gives what it changed.
pub(crate) fn revising<'s, T>(
    is_audited: bool,
    regions: &mut [Region<'s>],
    rule: impl FnOnce(&mut [Region<'s>]) -> npc_core::Result<T>,
) -> npc_core::Result<(T, Vec<Revision>)> {
    if is_audited {
        regions.iter_mut().for_each(Region::remember_originals);
    }
    let value = rule(regions)?;
    let mut revisions = Vec::new();
    for region in regions {
        revisions.extend(region.take_revisions()?);
    }
    Ok((value, revisions))
}

impl Tx<'_> {
    /// Runs a command, and if it succeeds queues the entry that `describe` makes of what it changed.
    pub fn audited<T>(
        &mut self,
        command: impl FnOnce(&mut Self) -> Result<T>,
        describe: impl FnOnce(Vec<Revision>) -> Result<AuditEntry>,
    ) -> Result<T> {
        self.history.revisions = self.history.is_kept.then(Vec::new);
        let outcome = command(self);
        if let Some(revisions) = self.history.revisions.take().filter(|_| outcome.is_ok()) {
            self.history.entries.push(describe(revisions)?);
        }
        outcome
    }

    /// It comes before the events, so that the log's lock is not held meanwhile.
    pub(crate) fn write_history(&mut self) -> Result<()> {
        news::insert(self.conn, std::mem::take(&mut self.history.news))?;
        trail::insert(self.conn, std::mem::take(&mut self.history.entries))
    }

    /// Deletes up to `most` expired rows of each table, and says whether there may be more.
    pub(crate) fn prune_history(&mut self, news: Duration, audit: Duration, most: i64) -> Result<bool> {
        let deleted = news::prune(self.conn, news, most)?.max(trail::prune(self.conn, audit, most)?);
        Ok(deleted as i64 == most)
    }
}

/// A page from up to `size + 1` items. If the search stopped at `window_end`, the next goes on from there.
fn page<T>(items: Vec<T>, size: usize, window_end: Before, key: fn(&T) -> (Time, i64)) -> Page<T, Before> {
    let page = Page::of(items, size, |item| Some(key(item)));
    Page { next: page.next.or(window_end.map(Some)), ..page }
}

/// A time from a page token, which anyone can make up.
fn bounded(time: Time) -> DateTime<Utc> {
    time.clamp(Time::default(), Time::LATEST).utc()
}
