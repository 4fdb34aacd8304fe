//! Event streams.
//!
//! One task reads the log for all of a replica's watchers, and keeps its latest rows. A watcher that is
//! further behind, because it resumed or is slow, reads the log by itself. Either way it builds a message
//! only when its client is ready for one, and keeps nothing but its cursor in between.

mod filter;
mod hub;
mod recent;
mod snapshot;
mod stream;

pub use filter::Filter;
pub use hub::Hub;
pub use stream::{Messages, Start, open};
