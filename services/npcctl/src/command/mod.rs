//! One module for each group of commands, with its arguments.

mod clock;
pub mod combat;
pub mod console;
pub mod content;
pub mod dev;
mod export;
pub mod forecast;
pub mod get;
mod health;
mod history;
pub mod list;
pub mod npc;
pub mod orders;
pub mod play;
pub mod preview;
pub mod watch;
pub mod world;

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use npc_core::Vocabulary;

use crate::cli::{Cli, Command};

pub async fn run(Cli { output: format, command, connection }: Cli) -> Result<()> {
    match command {
        Command::Dev(dev) => dev.run().await,
        Command::Console(console) => console.run(connection.open().await?).await,
        Command::List(list) => list.run(&connection.open().await?, format).await,
        Command::Get(get) => get.run(&connection.open().await?, format).await,
        Command::Watch(watch) => watch.run(&connection.open().await?, format).await,
        Command::World(world) => world.run(&connection.open().await?, format).await,
        Command::Npc(npc) => npc.run(&connection.open().await?, format).await,
        Command::Orders(orders) => orders.run(&connection.open().await?, format).await,
        Command::Play(play) => play.run(&connection.open().await?, format).await,
        Command::Forecast(forecast) => forecast.run(&connection.open().await?, format).await,
        Command::Combat(combat) => combat.run(&connection.open().await?, format).await,
        Command::Content(content) => content.run(&connection, format).await,
        Command::Preview(preview) => preview.run(&connection, format).await,
        Command::Simulate(simulate) => simulate.run(format),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "npcctl", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

/// One of an enum's words, which help and completion then list. Use it with `ignore_case`.
fn words<T: Vocabulary + Send + Sync>() -> impl TypedValueParser<Value = T> {
    words_where(|_: T| true)
}

fn words_where<T: Vocabulary + Send + Sync>(fits: fn(T) -> bool) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().filter(|value| fits(**value)).map(|value| value.as_str()))
        .try_map(|word| T::parse(&word))
}

fn text(value: &Option<String>) -> String {
    value.clone().unwrap_or_default()
}

fn mask(paths: impl IntoIterator<Item = impl Into<String>>) -> Option<prost_types::FieldMask> {
    Some(prost_types::FieldMask { paths: paths.into_iter().map(Into::into).collect() })
}

/// A request with the given fields, and the rest unset.
macro_rules! request {
    ($name:ident { $($fields:tt)* }) => {{
        #[allow(clippy::needless_update)]
        let request = npc_api::v1::$name { $($fields)*, ..Default::default() };
        request
    }};
}
use request;
