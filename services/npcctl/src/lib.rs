//! The command line: a gRPC client, the designer's tools and the local launcher.

pub mod bang;
mod cli;
mod command;
mod connect;
pub mod demo;
pub mod files;
pub mod help;
mod lookup;
mod output;
pub mod simulate;
pub mod spelling;

pub use cli::Cli;
pub use command::run;
pub use output::report;
