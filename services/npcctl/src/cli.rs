use clap::{Parser, Subcommand};

use crate::command::*;
use crate::connect::Connection;
use crate::output::Format;

const EXAMPLES: &str = "\
Examples:
  npcctl dev                                   a database, both services and a demo galaxy
  npcctl list npcs --region terra --status on_duty
  npcctl watch --region frontier
  npcctl explain NAME                          why an NPC of that list is where it is
  npcctl respond 41 terran_federation --size 2
  npcctl apply -f examples/town --dry-run
  npcctl simulate examples/town --days 14

An NPC is named by id, key or whole name; a region by id or name; a roster by id, bang_roster_ref or REGION/ROLE.";

/// Runs, inspects and authors a world of NPCs.
#[derive(Parser)]
#[command(name = "npcctl", version, after_help = EXAMPLES)]
pub struct Cli {
    /// How answers are printed
    #[arg(short, long, global = true, default_value = "table", value_name = "FORMAT", ignore_case = true)]
    pub output: Format,

    #[command(subcommand)]
    pub command: Command,

    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
pub enum Command {
    /// Starts a database, the registry and the scheduler on this machine
    #[command(
        after_help = "Examples:\n  npcctl dev\n  npcctl dev --data-dir /tmp/trial --listen 127.0.0.1:0 --clock manual --start 2030-01-07 --seed 7"
    )]
    Dev(dev::Dev),
    /// Serves a live view of the world to your browser, and prints its link
    #[command(
        after_help = "Examples:\n  npcctl console\n  npcctl console --addr https://npc.example.com:50051 --listen 127.0.0.1:8080"
    )]
    Console(console::Console),
    /// Lists things, all pages of them
    #[command(subcommand)]
    List(list::List),
    /// Shows one thing
    #[command(subcommand)]
    Get(get::Get),
    /// Prints events as they happen
    #[command(
        after_help = "Examples:\n  npcctl watch --region terra\n  npcctl watch --kind npc_died --kind npc_spawned -o json"
    )]
    Watch(watch::Watch),
    #[command(flatten)]
    World(world::World),
    #[command(flatten)]
    Npc(npc::Npc),
    #[command(flatten)]
    Orders(orders::Directives),
    #[command(flatten)]
    Play(play::Play),
    /// Lists the moves that will follow if no call intervenes
    #[command(
        after_help = "Examples:\n  npcctl forecast --npc \"Ilse Dray\" --for 8h\n  npcctl forecast --sector 41"
    )]
    Forecast(forecast::Forecast),
    #[command(flatten)]
    Combat(combat::Combat),
    #[command(flatten)]
    Content(content::Content),
    /// Draws a schedule as a timeline. A file needs no server
    #[command(
        after_help = "Examples:\n  npcctl preview routine.yaml --week\n  npcctl preview --npc core:bram\n  npcctl preview day.json --from 2030-01-07 --to 2030-01-09 -o json"
    )]
    Preview(preview::Preview),
    /// Runs the real rules on files, in memory, and writes an HTML report
    #[command(
        after_help = "Example:\n  npcctl simulate examples/town --days 30 --deaths-per-day 0.5 --report town.html"
    )]
    Simulate(crate::simulate::Simulate),
    /// Prints a completion script
    #[command(after_help = "Example:\n  source <(npcctl completions bash)")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}
