//! End-to-end tests. They are one binary, so that they link once and share one PostgreSQL.

mod access;
mod batches;
mod browser;
mod careers;
mod cli;
mod combat;
mod console;
mod content;
mod conventions;
mod credentials;
mod databases;
mod death;
mod designer;
mod determinism;
mod dev;
mod directives;
mod edits;
mod event_log;
mod fuzz;
mod generated;
mod grpc;
mod history;
mod hostile;
mod manual;
mod movement;
mod operations;
mod overload;
mod play;
mod population;
mod properties;
mod real_town;
mod real_worlds;
mod release;
mod restore;
mod retries;
mod schedules;
mod schema;
mod shifts;
mod simulation;
mod story;
mod town;
mod views;
mod watching;
mod yaml;

/// What nearly every test uses.
mod prelude {
    pub use npc_api::v1::NpcActivity::*;
    pub use npc_api::v1::NpcStatus::{EngagedPendingArrival, OffDuty, OnDuty, Respawning};
    pub use npc_api::v1::*;
    pub use npc_core::Reason;
    pub use npc_tests::build::*;
    pub use npc_tests::*;
    pub use serde_json::{Value, json};

    /// A path in the checkout.
    pub fn in_repo(path: &str) -> String {
        format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
    }
}
