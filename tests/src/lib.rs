//! What the end-to-end tests, the soak and the benchmarks stand on: a real PostgreSQL, the real
//! binaries, and a blocking client. A failure here is a failed test, so it panics.

mod api;
pub mod browser;
pub mod build;
pub mod bulk;
pub mod commands;
mod console;
mod database;
pub mod faults;
mod mirror;
mod proxy;
mod server;
pub mod settlements;
mod system;

use std::time::Duration;

pub use api::{Api, RUNTIME, Watch};
pub use console::{Answer, Console, console_link};
pub use database::{Database, Sql};
pub use mirror::Mirror;
pub use proxy::{Proxy, free_port};
pub use server::Server;
pub use system::{
    Output, System, connect, http_get, metric, npcctl, resident_mib, service_command, start_service,
};

/// Long enough for a loaded machine. No test passes or fails by how fast something is.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits until a condition holds.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    npc_launcher::wait_until(what, PATIENCE, || Ok(holds().then_some(()))).unwrap();
}

/// A message with the given fields, each converted with `into`, and the rest unset.
#[macro_export]
macro_rules! msg {
    ($name:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        #[allow(clippy::needless_update, clippy::useless_conversion)]
        let message = npc_api::v1::$name { $($field: $value.into(),)* ..Default::default() };
        message
    }};
}

/// Runs each piece of work on its own thread, all starting together.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let start = std::sync::Barrier::new(count);
    let run = |index| {
        start.wait();
        work(index)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || run(index))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
