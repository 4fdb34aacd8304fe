//! Engagements and deaths.

use anyhow::{Context, Result};
use clap::Subcommand;
use npc_api::{Client, ToWire};
use npc_core::{DestructionCause, Object, Span};

use super::{npc, request, text, words};
use crate::lookup;
use crate::output::{Format, note, one};

#[derive(Subcommand)]
pub enum Combat {
    /// Reports an offence: the nearest on-duty NPCs of a faction are sent to a sector
    #[command(after_help = "Example:\n  npcctl respond 41 terran_federation --size 2 --captain")]
    Respond {
        /// By id, name or REGION/NAME
        sector: String,
        faction: String,
        /// How many to send
        #[arg(long, value_name = "N", default_value_t = 1)]
        size: i32,
        /// Adds the nearest police captain
        #[arg(long)]
        captain: bool,
    },
    /// Has an engagement's NPCs, or some of them, arrive now
    Arrive { engagement: String, npcs: Vec<String> },
    /// Puts NPCs straight into combat where they are
    Fight {
        #[arg(required = true)]
        npcs: Vec<String>,
        /// Those who sleep or have personal time fight where they lie
        #[arg(long)]
        wake: bool,
    },
    /// Moves a fight, or a request that waits, to another sector. Its squad follows
    Chase { engagement: String, sector: String },
    /// Renews an engagement's lease
    Extend {
        engagement: String,
        /// Counted from now [default: the engagement_lease setting]
        lease: Option<Span>,
    },
    /// Releases an engagement's NPCs, or some of them
    Resolve { engagement: String, npcs: Vec<String> },
    /// Sets the threat notes that pass to an NPC's relief
    #[command(after_help = "Example:\n  npcctl notes \"Ilse Dray\" '{\"threats\": [\"smugglers in 44\"]}'")]
    Notes {
        npc: String,
        /// A JSON object; none clears them
        json: Option<String>,
    },
    /// Reports a death
    Kill {
        npc: String,
        /// How it died
        #[arg(long, default_value = "combat", ignore_case = true, value_parser = words::<DestructionCause>())]
        cause: DestructionCause,
        /// The player who did it
        #[arg(long, value_name = "UUID")]
        player: Option<String>,
        /// The game's record of the fight
        #[arg(long, value_name = "UUID")]
        combat_log: Option<String>,
    },
}

impl Combat {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let ids = async |npcs: &[String]| lookup::each(client, npcs, lookup::npc).await;
        let engagement = match self {
            Self::Respond { sector, faction, size, captain } => {
                let request = request!(RequestResponseRequest {
                    sector_id: lookup::sector(client, &sector).await?,
                    faction_code: faction,
                    squad_size: size,
                    include_captain: captain
                });
                let engagement = client.call(request).await?.engagement;
                if let Some(waiting) = engagement.as_ref().filter(|engagement| engagement.npc_ids.is_empty())
                {
                    note(format!(
                        "nobody of a faction {} is on duty in range, so the request waits",
                        waiting.faction_code
                    ));
                }
                engagement
            }
            Self::Arrive { engagement, npcs } => {
                client
                    .call(request!(ConfirmArrivalRequest {
                        engagement_id: engagement,
                        npc_ids: ids(&npcs).await?
                    }))
                    .await?
                    .engagement
            }
            Self::Fight { npcs, wake } => {
                client
                    .call(request!(BeginCombatRequest { npc_ids: ids(&npcs).await?, wake }))
                    .await?
                    .engagement
            }
            Self::Chase { engagement, sector } => {
                let sector_id = lookup::sector(client, &sector).await?;
                let request = request!(MoveEngagementRequest { engagement_id: engagement, sector_id });
                client.call(request).await?.engagement
            }
            Self::Extend { engagement, lease } => {
                client
                    .call(request!(ExtendEngagementRequest {
                        engagement_id: engagement,
                        lease: lease.to_wire()
                    }))
                    .await?
                    .engagement
            }
            Self::Resolve { engagement, npcs } => {
                client
                    .call(request!(ResolveEngagementRequest {
                        engagement_id: engagement,
                        npc_ids: ids(&npcs).await?
                    }))
                    .await?
                    .engagement
            }
            Self::Notes { npc, json } => {
                let notes: Option<Object> = json
                    .map(|json| serde_json::from_str(&json))
                    .transpose()
                    .context("the notes must be a JSON object")?;
                let request = request!(SetHandoffNotesRequest {
                    npc_id: lookup::npc(client, &npc).await?,
                    shift_handoff_state: notes.to_wire()
                });
                return npc::show(client, format, client.call(request).await?.npc).await;
            }
            Self::Kill { npc, cause, player, combat_log } => {
                let (npc_id, killed_by_player_id, combat_log_id) =
                    (lookup::npc(client, &npc).await?, text(&player), text(&combat_log));
                let request = request!(ReportDeathRequest {
                    npc_id,
                    destruction_cause: cause.to_wire(),
                    killed_by_player_id,
                    combat_log_id
                });
                return one(format, &client.call(request).await?.death.unwrap_or_default());
            }
        };
        one(format, &engagement.unwrap_or_default())
    }
}
