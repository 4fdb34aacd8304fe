//! Regions, rosters and settings.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use npc_api::v1::{self, GetSettingsRequest, Region, Roster};
use npc_api::{Client, ToWire};
use npc_core::{Archetype, Faults, Span};
use serde_json::json;

use super::clock::{self, ClockAction};
use super::{health, mask, request};
use crate::files::{Node, Value};
use crate::output::{self, Format, one, say};
use crate::{bang, files, lookup, spelling};

#[derive(Subcommand)]
pub enum World {
    /// Shows the clock, the scheduler's lag, and what needs attention
    Status,
    /// Checks the world's invariants, and fails if any is broken
    Check {
        /// Only this region
        #[arg(long)]
        region: Option<String>,
    },
    /// Shows, advances or switches the world clock
    #[command(after_help = "Examples:\n  npcctl clock advance 90m\n  npcctl clock set 60x")]
    Clock {
        #[command(subcommand)]
        action: Option<ClockAction>,
    },
    /// Shows or changes the world's settings
    #[command(after_help = "Example:\n  npcctl settings hop_time=30s training_period=3d")]
    Settings {
        /// The settings to change; with none, all are shown
        #[arg(value_name = "NAME=VALUE", value_parser = pair)]
        changes: Vec<(String, String)>,
    },
    /// Makes a region from a generator's file
    #[command(subcommand)]
    Import(Import),
    /// Stops applying a region's work
    Pause { region: String },
    /// Lets a paused region catch up
    Resume { region: String },
    /// Sets how many seats a roster has
    Resize {
        roster: String,
        /// The number of seats. Lowering it removes nobody
        target_count: i32,
    },
    /// Opens a warp between two sectors, or closes it
    #[command(after_help = "Example:\n  npcctl warp terra 7 12 --two-way")]
    Warp {
        region: String,
        /// The sector that it leaves, by id or name
        from: String,
        /// The sector that it leads to
        to: String,
        /// How long it takes [default: the hop time of the settings]
        #[arg(long, value_name = "SPAN", conflicts_with = "remove")]
        time: Option<Span>,
        /// Also the warp back
        #[arg(long)]
        two_way: bool,
        /// Closes it
        #[arg(long)]
        remove: bool,
    },
    /// Deletes something for good
    Delete {
        /// What it is
        #[arg(value_parser = ["npc", "roster", "lodging", "region", "definition", "routine"])]
        kind: String,
        /// Its id or name
        name: String,
        /// Also deletes or displaces what depends on it
        #[arg(long)]
        force: bool,
    },
}

#[derive(Subcommand)]
pub enum Import {
    /// Imports a BANG world. Importing it again changes nothing
    #[command(
        after_help = "Example:\n  npcctl import bang world.json --region outer_rim --kind smuggler=TRADER"
    )]
    Bang {
        /// The generator's JSON
        file: PathBuf,
        /// The new region's name
        #[arg(long, value_name = "NAME")]
        region: String,
        /// The id of its first sector [default: the next free one]
        #[arg(long, value_name = "ID")]
        first_sector_id: Option<i32>,
        /// Maps a roster kind that is not built in
        #[arg(long, value_name = "KIND=ARCHETYPE", value_parser = kind)]
        kind: Vec<(String, Archetype)>,
    },
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("expected a name, \"=\" and a value")
}

fn kind(text: &str) -> Result<(String, Archetype), String> {
    pair(text)
        .map_err(str::to_owned)
        .and_then(|(kind, archetype)| Ok((kind, <Archetype as npc_core::Vocabulary>::parse(&archetype)?)))
}

impl World {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let show_region = |region: Option<Region>| one(format, &region.unwrap_or_default());
        match self {
            Self::Status => health::status(client, format).await,
            Self::Check { region } => {
                health::check(client, format, lookup::optional(client, &region, lookup::region).await?).await
            }
            Self::Clock { action } => clock::run(client, format, action).await,
            Self::Settings { changes } if changes.is_empty() => {
                one(format, &client.call(GetSettingsRequest {}).await?.settings.unwrap_or_default())
            }
            Self::Settings { changes } => {
                let entry =
                    |(name, text)| (name, Node { line: 0, value: Value::Scalar { text, is_quoted: true } });
                let node = Node { line: 0, value: Value::Map(changes.into_iter().map(entry).collect()) };
                let settings = Some(Faults::gather(|faults| spelling::read(&node, faults))?);
                one(
                    format,
                    &client
                        .call(request!(UpdateSettingsRequest { settings }))
                        .await?
                        .settings
                        .unwrap_or_default(),
                )
            }
            Self::Import(Import::Bang { file, region, first_sector_id, kind }) => {
                let region = Some(bang::region(&file, &files::read_one(&file)?, &region, &kind)?);
                let spinner = output::spinner("Provisioning");
                let answer = client
                    .call(request!(ProvisionRegionRequest {
                        region,
                        renumber_sectors: true,
                        first_sector_id
                    }))
                    .await?;
                drop(spinner);
                let (region, verb) = (
                    answer.region.unwrap_or_default(),
                    if answer.created { "imported" } else { "was imported already" },
                );
                let Region { name, id, first_sector_id, sector_count, npc_count, .. } = &region;
                match format {
                    Format::Json => one(format, &region),
                    Format::Table => say(format!(
                        "region {name} ({id}) {verb}: first sector id {first_sector_id}, {sector_count} sectors, {npc_count} NPCs"
                    )),
                }
            }
            Self::Pause { region } => show_region(
                client
                    .call(request!(PauseRegionRequest { region_id: lookup::region(client, &region).await? }))
                    .await?
                    .region,
            ),
            Self::Resume { region } => show_region(
                client
                    .call(request!(ResumeRegionRequest { region_id: lookup::region(client, &region).await? }))
                    .await?
                    .region,
            ),
            Self::Resize { roster, target_count } => {
                let roster =
                    Some(request!(Roster { id: lookup::roster(client, &roster).await?, target_count }));
                let roster = client
                    .call(request!(UpdateRosterRequest { roster, update_mask: mask(["target_count"]) }))
                    .await?
                    .roster
                    .unwrap_or_default();
                one(
                    format,
                    &Roster {
                        schedule_template: roster
                            .schedule_template
                            .clone()
                            .filter(|_| format == Format::Json),
                        ..roster
                    },
                )
            }
            Self::Warp { region, from, to, time, two_way, remove } => {
                let region_id = lookup::region(client, &region).await?;
                let start = lookup::sector_in(client, &region_id, &from).await?;
                let end = lookup::sector_in(client, &region_id, &to).await?;
                let ends = [(start, end)].into_iter().chain(two_way.then_some((end, start)));
                let warps = ends
                    .map(|(from_sector_id, to_sector_id)| v1::Warp {
                        from_sector_id,
                        to_sector_id,
                        time: time.to_wire(),
                    })
                    .collect();
                let (add_warps, remove_warps) =
                    if remove { (Vec::new(), warps) } else { (warps, Vec::new()) };
                let before = client.call(request!(GetRegionRequest { id: region_id.clone() })).await?.region;
                let after = client
                    .call(request!(UpdateMapRequest { region_id, add_warps, remove_warps }))
                    .await?
                    .region;
                let etag = |region: &Option<Region>| region.as_ref().map(|region| region.etag.clone());
                if etag(&before) == etag(&after) {
                    output::note(format!("a warp leads from {from} to {to} already"));
                }
                show_region(after)
            }
            Self::Delete { kind, name, force } => {
                match kind.as_str() {
                    "npc" => client
                        .call(request!(DeleteNpcRequest { id: lookup::npc(client, &name).await?, force }))
                        .await
                        .map(drop)?,
                    "roster" => client
                        .call(request!(DeleteRosterRequest {
                            id: lookup::roster(client, &name).await?,
                            force
                        }))
                        .await
                        .map(drop)?,
                    "lodging" => client
                        .call(request!(DeleteLodgingRequest {
                            id: lookup::lodging(client, &name).await?,
                            force
                        }))
                        .await
                        .map(drop)?,
                    "region" => client
                        .call(request!(DeleteRegionRequest {
                            id: lookup::region(client, &name).await?,
                            force
                        }))
                        .await
                        .map(drop)?,
                    _ => {
                        client.call(request!(DeleteDefinitionRequest { id: name.clone() })).await.map(drop)?
                    }
                }
                if format == Format::Json {
                    output::json(&json!({"deleted": kind, "name": name}))
                } else {
                    say(format!("deleted {kind} {name}"))
                }
            }
        }
    }
}
