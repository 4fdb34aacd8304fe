//! What a game does to an NPC in play, outside combat: moves it, keeps data on it, and sets flags.

use anyhow::{Context, Result};
use clap::{ArgGroup, Subcommand};
use npc_api::v1::GetNpcRequest;
use npc_api::{Client, ToWire};
use npc_core::Object;
use serde_json::json;

use super::list::NpcList;
use super::{npc, request, text};
use crate::lookup;
use crate::output::{self, Format};
use crate::spelling::{self, Style};

#[derive(Subcommand)]
pub enum Play {
    /// Puts NPCs into a sector of their region, now. Those who hold stay there
    #[command(after_help = "Example:\n  npcctl move 44 \"Ilse Dray\"")]
    Move {
        sector: String,
        #[arg(required = true)]
        npcs: Vec<String>,
    },
    /// Prints the game's own data on an NPC as JSON, after merging a patch into it if one is given
    #[command(after_help = "Example:\n  npcctl data \"Ilse Dray\" '{\"hp\": 42, \"grudge\": null}'")]
    Data {
        npc: String,
        /// A JSON object. A null removes its key, an object is merged, and anything else replaces
        patch: Option<String>,
        /// Fails unless this is the NPC's etag
        #[arg(long, requires = "patch")]
        etag: Option<String>,
    },
    /// Ends the wait of a respawning NPC
    Respawn { npc: String },
    /// Prints the flags of a region or an NPC, after setting and clearing those that are given
    #[command(
        group(ArgGroup::new("whose").required(true).args(["region", "npc"])),
        after_help = "Examples:\n  npcctl flags --region terra --set storm --clear festival\n  npcctl flags --npc \"Ilse Dray\""
    )]
    Flags {
        /// A region, whose flags all its NPCs see
        #[arg(long)]
        region: Option<String>,
        /// An NPC
        #[arg(long)]
        npc: Option<String>,
        /// A flag to set; may be repeated
        #[arg(long, value_name = "FLAG")]
        set: Vec<String>,
        /// A flag to clear; may be repeated
        #[arg(long, value_name = "FLAG")]
        clear: Vec<String>,
    },
}

impl Play {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        match self {
            Self::Move { sector, npcs } => {
                let npc_ids = lookup::each(client, &npcs, lookup::npc).await?;
                let sector_id = lookup::sector(client, &sector).await?;
                let moved = client.call(request!(MoveNpcRequest { npc_ids, sector_id })).await?.npcs;
                let mut list = NpcList::new(client, format).await?;
                list.extend(moved)?;
                list.finish(client).await
            }
            Self::Data { npc, patch, etag } => {
                data(client, lookup::npc(client, &npc).await?, patch, text(&etag)).await
            }
            Self::Respawn { npc } => {
                let request = request!(RespawnNpcRequest { npc_id: lookup::npc(client, &npc).await? });
                npc::show(client, format, client.call(request).await?.npc).await
            }
            Self::Flags { region, npc, set, clear } => {
                let request = request!(SetFlagsRequest {
                    region_id: lookup::optional(client, &region, lookup::region).await?,
                    npc_id: lookup::optional(client, &npc, lookup::npc).await?,
                    add: set,
                    remove: clear
                });
                show_flags(format, flags_after(client, request).await?)
            }
        }
    }
}

async fn data(client: &Client, npc_id: String, patch: Option<String>, etag: String) -> Result<()> {
    let npc = match patch {
        None => client.call(GetNpcRequest { id: npc_id }).await?.npc,
        Some(patch) => {
            let patch: Object = serde_json::from_str(&patch).context("the patch must be a JSON object")?;
            let patch = Some(patch).to_wire();
            client.call(request!(PatchNpcDataRequest { npc_id, patch, etag })).await?.npc
        }
    };
    let npc = spelling::write(&npc.unwrap_or_default(), Style::Brief)?;
    output::json(npc.get("data").unwrap_or(&json!({})))
}

/// With nothing to change it only reads, which a reader's token may.
async fn flags_after(client: &Client, change: npc_api::v1::SetFlagsRequest) -> Result<Vec<String>> {
    Ok(if !(change.add.is_empty() && change.remove.is_empty()) {
        client.call(change).await?.flags
    } else if change.npc_id.is_empty() {
        client
            .call(request!(GetRegionRequest { id: change.region_id }))
            .await?
            .region
            .unwrap_or_default()
            .flags
    } else {
        client.call(GetNpcRequest { id: change.npc_id }).await?.npc.unwrap_or_default().flags
    })
}

fn show_flags(format: Format, flags: Vec<String>) -> Result<()> {
    match format {
        Format::Json => return output::json(&flags.into()),
        Format::Table if flags.is_empty() => output::warn("There are none."),
        Format::Table => flags.iter().try_for_each(output::say)?,
    }
    Ok(())
}
