use std::collections::HashMap;

use anyhow::Result;
use clap::Subcommand;
use npc_api::v1::{
    GetDefinitionRequest, GetEngagementRequest, GetLodgingRequest, GetMapResponse, GetNpcRequest,
    GetRosterRequest, GetSectorPresenceResponse, GetSuccessionRequest, Link, Sector,
};
use npc_api::{Client, FromWire};
use npc_core::{Faults, Span};

use super::list::NpcList;
use super::request;
use crate::output::{self, Format, one};
use crate::{lookup, spelling};

#[derive(Subcommand)]
pub enum Get {
    /// An NPC, by id, key or whole name
    Npc { npc: String },
    /// Who is in a sector, and their squads
    Sector {
        /// By id, name or REGION/NAME
        sector: String,
        /// Also those who sleep or have personal time there
        #[arg(long)]
        resting: bool,
    },
    /// The predecessors and successors of an NPC
    Succession { npc: String },
    /// A region, by id or name
    Region { region: String },
    /// A region's sectors, with their warps and stations
    Map { region: String },
    /// A roster, by id, bang_roster_ref or REGION/ROLE
    Roster { roster: String },
    /// A lodging, by id or name
    Lodging {
        /// Its id or name
        lodging: String,
    },
    /// An engagement
    Engagement {
        /// As `npcctl list engagements` shows it
        id: String,
    },
    /// An NPC definition or a routine, as a file would have it
    Definition {
        /// Such as core:bram
        id: String,
    },
}

impl Get {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        match self {
            Self::Npc { npc } => one(
                format,
                &client
                    .call(GetNpcRequest { id: lookup::npc(client, &npc).await? })
                    .await?
                    .npc
                    .unwrap_or_default(),
            ),
            Self::Sector { sector, resting } => {
                sector_presence(client, format, lookup::sector(client, &sector).await?, resting).await
            }
            Self::Succession { npc } => {
                let chain = client
                    .call(GetSuccessionRequest { npc_id: lookup::npc(client, &npc).await? })
                    .await?
                    .chain;
                let mut list = output::List::new(
                    format,
                    &[
                        "name=display_name",
                        "stage=lifecycle_stage",
                        "from=spawned_at",
                        "until=ended_at",
                        "id=npc_id",
                    ],
                );
                list.extend(&chain).and_then(|()| list.finish())
            }
            Self::Region { region } => one(
                format,
                &client
                    .call(request!(GetRegionRequest { id: lookup::region(client, &region).await? }))
                    .await?
                    .region
                    .unwrap_or_default(),
            ),
            Self::Map { region } => {
                show_map(format, whole_map(client, lookup::region(client, &region).await?).await?)
            }
            Self::Roster { roster } => one(
                format,
                &client
                    .call(GetRosterRequest { id: lookup::roster(client, &roster).await? })
                    .await?
                    .roster
                    .unwrap_or_default(),
            ),
            Self::Lodging { lodging } => one(
                format,
                &client
                    .call(GetLodgingRequest { id: lookup::lodging(client, &lodging).await? })
                    .await?
                    .lodging
                    .unwrap_or_default(),
            ),
            Self::Engagement { id } => {
                one(format, &client.call(GetEngagementRequest { id }).await?.engagement.unwrap_or_default())
            }
            Self::Definition { id } => {
                let definition = spelling::definition(
                    &client.call(GetDefinitionRequest { id }).await?.definition.unwrap_or_default(),
                )?;
                if format == Format::Json { output::json(&definition) } else { output::fields(&definition) }
            }
        }
    }
}

async fn sector_presence(
    client: &Client,
    format: Format,
    sector_id: i32,
    include_resting: bool,
) -> Result<()> {
    let mut all = GetSectorPresenceResponse::default();
    let request =
        request!(GetSectorPresenceRequest { sector_id, include_resting, view: NpcList::view(format) });
    for page in client.all(request, |page| vec![page]).await? {
        all.npcs.extend(page.npcs);
        all.resting.extend(page.resting);
        for squad in page.squads {
            match all.squads.iter_mut().find(|known| known.patrol_id == squad.patrol_id) {
                Some(known) => {
                    known.ship_count += squad.ship_count;
                    known.npc_character_ids.extend(squad.npc_character_ids);
                }
                None => all.squads.push(squad),
            }
        }
    }
    if format == Format::Json {
        return one(format, &all);
    }
    let mut list = NpcList::new(client, format).await?;
    list.extend([all.npcs, all.resting].concat())?;
    list.finish(client).await?;
    all.squads.iter().try_for_each(|squad| {
        output::say(format!("A squad of {}: {} {}", squad.ship_count, squad.faction_code, squad.squad_kind))
    })
}

pub async fn whole_map(client: &Client, region_id: String) -> Result<GetMapResponse> {
    let mut map = GetMapResponse::default();
    for page in client.all(request!(GetMapRequest { region_id }), |page| vec![page]).await? {
        map.sectors.extend(page.sectors);
        map.stations.extend(page.stations);
    }
    Ok(map)
}

fn show_map(format: Format, map: GetMapResponse) -> Result<()> {
    if format == Format::Json {
        return one(format, &map);
    }
    let mut stations = HashMap::<_, Vec<_>>::new();
    map.stations.iter().for_each(|station| {
        stations.entry(station.sector_id).or_default().push(output::safe(&station.station_id))
    });
    let named = map.sectors.iter().filter(|sector| !sector.name.is_empty());
    let names: HashMap<_, _> = named.map(|sector| (sector.sector_id, output::safe(&sector.name))).collect();
    let name = |id: &i32| names.get(id).cloned().unwrap_or_else(|| id.to_string());
    let row = |Sector { sector_id, warps, timed_warps, .. }: &Sector| {
        let span = |link: &Link| Some((link.to, Span::from_wire(&link.time?, &mut Faults::default())));
        let times: HashMap<_, _> = timed_warps.iter().filter_map(span).collect();
        let warp = |to| times.get(to).map_or_else(|| name(to), |time| format!("{} ({time})", name(to)));
        vec![
            names.get(sector_id).map_or(sector_id.to_string(), |name| format!("{sector_id} {name}")),
            warps.iter().map(warp).collect::<Vec<_>>().join(if names.is_empty() { " " } else { ", " }),
            stations.remove(sector_id).unwrap_or_default().join(" "),
        ]
    };
    output::table(&["sector", "warps to", "stations"], map.sectors.iter().map(row))
}
