//! Careers and ships.

use anyhow::Result;
use clap::Subcommand;
use npc_api::v1::{self, ExplainNpcRequest};
use npc_api::{Client, ToWire};
use npc_core::HullClass;

use super::list::NpcList;
use super::{request, text, words};
use crate::lookup;
use crate::output::{self, Format, say};
use crate::spelling::{self, Style};

#[derive(Subcommand)]
pub enum Npc {
    /// Says which rule put an NPC where it is, and what comes next
    Explain { npc: String },
    /// Puts a stranded or set-aside NPC back to work
    Recover {
        npc: String,
        /// Where to put it [default: its home]
        #[arg(long)]
        sector: Option<String>,
    },
    /// Awards a medal
    Medal {
        npc: String,
        /// The game's name for the medal
        medal_id: String,
        /// What for
        #[arg(long)]
        reason: Option<String>,
    },
    /// Promotes an NPC into another roster of its region, at its next block boundary
    #[command(after_help = "Example:\n  npcctl promote \"Ilse Dray\" frontier/marshal_captain")]
    Promote { npc: String, roster: String },
    /// Retires an NPC for good
    Retire {
        npc: String,
        /// Why
        #[arg(long)]
        reason: Option<String>,
    },
    /// Moves an NPC to a roster of any region
    Reassign { npc: String, roster: String },
    /// Gives an NPC a ship
    AssignShip {
        npc: String,
        /// The game's UUID for it
        ship_id: String,
        /// Police fly npc_only hulls, and traders merchant ones
        #[arg(ignore_case = true, value_parser = words::<HullClass>())]
        hull_class: HullClass,
        /// Takes away the ship that it has
        #[arg(long)]
        replace: bool,
    },
    /// Reports a ship destroyed. Its pilot lives
    DestroyShip {
        /// The game's UUID for it
        ship_id: String,
    },
}

/// An NPC after a change: whole as JSON, or as its row of the list.
pub async fn show(client: &Client, format: Format, npc: Option<v1::Npc>) -> Result<()> {
    if format == Format::Json {
        return output::one(format, &npc.unwrap_or_default());
    }
    let mut list = NpcList::new(client, format).await?;
    list.extend(Vec::from_iter(npc))?;
    list.finish(client).await
}

impl Npc {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let id = async |npc: &str| lookup::npc(client, npc).await;
        let roster = async |roster: &str| lookup::roster(client, roster).await;
        let changed = match self {
            Self::Explain { npc } => return explain(client, format, id(&npc).await?).await,
            Self::Recover { npc, sector } => {
                let sector_id = lookup::optional_sector(client, "", &sector).await?;
                client.call(request!(RecoverNpcRequest { npc_id: id(&npc).await?, sector_id })).await?.npc
            }
            Self::Medal { npc, medal_id, reason } => {
                client
                    .call(request!(AwardMedalRequest {
                        npc_id: id(&npc).await?,
                        medal_id,
                        reason: text(&reason)
                    }))
                    .await?
                    .npc
            }
            Self::Promote { npc, roster: to } => {
                client
                    .call(request!(PromoteNpcRequest {
                        npc_id: id(&npc).await?,
                        roster_id: roster(&to).await?
                    }))
                    .await?
                    .npc
            }
            Self::Retire { npc, reason } => {
                client
                    .call(request!(RetireNpcRequest { npc_id: id(&npc).await?, reason: text(&reason) }))
                    .await?
                    .npc
            }
            Self::Reassign { npc, roster: to } => {
                client
                    .call(request!(ReassignNpcRequest {
                        npc_id: id(&npc).await?,
                        roster_id: roster(&to).await?
                    }))
                    .await?
                    .npc
            }
            Self::AssignShip { npc, ship_id, hull_class, replace } => {
                client
                    .call(request!(AssignShipRequest {
                        npc_id: id(&npc).await?,
                        ship_id,
                        hull_class: hull_class.to_wire(),
                        replace
                    }))
                    .await?
                    .npc
            }
            Self::DestroyShip { ship_id } => {
                client.call(request!(ReportShipDestroyedRequest { ship_id })).await?.npc
            }
        };
        show(client, format, changed).await
    }
}

async fn explain(client: &Client, format: Format, npc_id: String) -> Result<()> {
    let answer = client.call(ExplainNpcRequest { npc_id }).await?;
    if format == Format::Json {
        return output::one(format, &answer);
    }
    let at = spelling::write(&answer, Style::Brief)?
        .get("next_at")
        .map(|at| format!(", at {}", output::cell(at)))
        .unwrap_or_default();
    show(client, format, answer.npc).await?;
    ["".to_owned(), format!("Why: {}", answer.why), format!("Next{at}: {}", answer.next)]
        .into_iter()
        .try_for_each(say)
}
