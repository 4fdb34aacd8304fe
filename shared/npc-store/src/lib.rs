//! The schema crate that both services share, and the only one that knows Diesel.
//!
//! Every write has one shape: [`Store::write`] opens a transaction, [`Tx::command`] locks a region
//! and runs a rule of `npc-core` on it, and the changes and their events commit together.
//! [`Store::run_batch`] does the same for many short commands, and the scheduler's [`Store::tick`] for many
//! regions. Everything here blocks.

mod audit;
mod batch;
mod bounded;
mod cache;
mod commands;
mod content;
mod due;
mod error;
mod fitness;
mod forecast;
mod format;
mod genesis;
mod history;
mod housekeeping;
mod loader;
mod locks;
mod log;
mod map;
mod memory;
mod migrate;
mod pool;
mod provision;
mod query;
mod requests;
mod rows;
mod save;
mod schedules;
pub mod schema;
mod sql;
mod store;
mod table;
mod tick;
mod types;
mod unit;
mod upgrade;
mod url;
mod world;

pub use audit::{Audit, Census};
pub use batch::{Answer, Command, Recall, Rule, Verdict};
pub use error::{Error, Result};
pub use history::{AuditEntry, AuditFilter, AuditRecord, Before, NEWS_KINDS, NewsFilter, NewsItem};
pub use housekeeping::Retention;
pub use log::{Chunk, Cursor, LogPage};
pub use memory::{Account, Budget};
pub use migrate::Genesis;
pub use pool::PoolSettings;
pub use provision::Numbering;
pub use query::*;
pub use requests::Receipt;
pub use store::{Call, Store, Tx};
pub use tick::{Claim, Progress};
pub use unit::Target;
pub use world::World;
