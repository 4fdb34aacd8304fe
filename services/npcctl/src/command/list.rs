use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use clap::{Args, Subcommand};
use npc_api::v1::{CountDeathsRequest, ListDeathsRequest, NpcView};
use npc_api::{Client, MAX_PAGE_SIZE, ToWire};
use npc_core::{Activity, Archetype, EngagementState, EventKind, Stage, Status, Time};
use serde_json::json;

use super::{history, request, text, words};
use crate::lookup;
use crate::output::{self, Format};
use crate::spelling::{self, Style};

pub const NPC_COLUMNS: &[&str] = &[
    "name=display_name",
    "role",
    "region",
    "sector=current_sector_id",
    "bound for=destination_sector_id",
    "activity=current_activity",
    "label=activity_label",
    "status",
    "stage=lifecycle_stage",
    "id",
];
const ROSTER_COLUMNS: &[&str] = &[
    "roster=bang_roster_ref",
    "archetype=default_archetype",
    "host=host_sector_id",
    "target=target_count",
    "held=seats_held",
    "vacant=seats_vacant",
    "pending=seats_pending",
    "unhoused=unhoused_count",
];
const LODGING_COLUMNS: &[&str] = &[
    "name",
    "type=lodging_type",
    "sector=sector_id",
    "capacity",
    "residents=resident_count",
    "inside=occupant_count",
    "id",
];
const REGION_COLUMNS: &[&str] = &[
    "name",
    "first sector=first_sector_id",
    "sectors=sector_count",
    "npcs=npc_count",
    "paused",
    "next due=next_due_at",
    "id",
];
const DEATH_COLUMNS: &[&str] = &[
    "at=killed_at",
    "name=npc_name",
    "role",
    "region=region_name",
    "sector=sector_id",
    "cause=destruction_cause",
    "player=killed_by_player_id",
];
const ENGAGEMENT_COLUMNS: &[&str] = &[
    "id",
    "state",
    "sector=sector_id",
    "faction=faction_code",
    "requested=requested_at",
    "lease ends=lease_expires_at",
    "npcs=active_npc_ids",
];
const EVENT_COLUMNS: &[&str] =
    &["at", "kind", "from=from_sector_id", "sector=sector_id", "npc=npc_id", "headline"];

#[derive(Args)]
pub struct Scope {
    /// Only this region's
    #[arg(long)]
    region: Option<String>,
    /// Only this faction's
    #[arg(long)]
    faction: Option<String>,
}

#[derive(Subcommand)]
pub enum List {
    /// NPCs, the dead included
    #[command(
        alias = "npc",
        after_help = "Examples:\n  npcctl list npcs --region frontier --status on_duty\n  npcctl list npcs --needs-help\n  npcctl list npcs -o json"
    )]
    Npcs {
        #[command(flatten)]
        scope: Scope,
        /// Only those in this sector
        #[arg(long)]
        sector: Option<String>,
        /// Only this roster's
        #[arg(long)]
        roster: Option<String>,
        /// Only those with this role
        #[arg(long)]
        role: Option<String>,
        /// Only this archetype
        #[arg(long, ignore_case = true, value_parser = words::<Archetype>())]
        archetype: Option<Archetype>,
        /// Only this status
        #[arg(long, ignore_case = true, value_parser = words::<Status>())]
        status: Option<Status>,
        /// Only those who do this now
        #[arg(long, ignore_case = true, value_parser = words::<Activity>())]
        activity: Option<Activity>,
        /// Only this stage of a career
        #[arg(long, ignore_case = true, value_parser = words::<Stage>())]
        stage: Option<Stage>,
        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
        /// Only those whose name starts with this
        #[arg(long, value_name = "PREFIX")]
        name: Option<String>,
        /// Only those that are stranded or set aside
        #[arg(long)]
        needs_help: bool,
    },
    /// Regions
    Regions,
    /// Rosters, with their seats
    Rosters(Scope),
    /// Barracks and outlaw bases
    #[command(alias = "lodging")]
    Lodgings(Scope),
    /// The death log, newest first
    Deaths {
        #[command(flatten)]
        scope: Scope,
        /// Only this NPC's
        #[arg(long)]
        npc: Option<String>,
        /// Only this player's kills
        #[arg(long, value_name = "UUID")]
        player: Option<String>,
        /// Only those with this role
        #[arg(long)]
        role: Option<String>,
        /// Only those at or after this time
        #[arg(long, value_name = "TIME")]
        from: Option<Time>,
        /// Only those before this time
        #[arg(long, value_name = "TIME")]
        to: Option<Time>,
        /// Prints only how many
        #[arg(long)]
        count: bool,
    },
    /// Engagements, and requests that wait
    Engagements {
        /// Only this region's
        #[arg(long)]
        region: Option<String>,
        /// Only those in this state
        #[arg(long, ignore_case = true, value_parser = words::<EngagementState>())]
        state: Option<EngagementState>,
    },
    /// The history that the event log still holds
    Events {
        /// Only this region's
        #[arg(long)]
        region: Option<String>,
        /// Only this NPC's
        #[arg(long)]
        npc: Option<String>,
        /// Only these kinds
        #[arg(long, ignore_case = true, value_parser = words::<EventKind>())]
        kind: Vec<EventKind>,
    },
    /// Deaths, medals, promotions and the like, newest first
    #[command(
        after_help = "Examples:\n  npcctl list news --limit 20\n  npcctl list news --faction pirates --kind npc_died"
    )]
    News(history::News),
    /// Who changed what with the admin role, newest first
    #[command(
        after_help = "Examples:\n  npcctl list audit --limit 20\n  npcctl list audit --roster terra/marshal -o json"
    )]
    Audit(history::Audit),
    /// NPC definitions and routines
    Definitions {
        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
        /// Only those of this namespace
        #[arg(long)]
        namespace: Option<String>,
    },
}

/// Prints NPCs as they come. A table shows regions by name.
pub struct NpcList {
    list: output::List,
    regions: Option<HashMap<String, String>>,
}

impl NpcList {
    pub async fn new(client: &Client, format: Format) -> Result<Self> {
        let mut regions = None;
        if format == Format::Table {
            let all = client
                .all(request!(ListRegionsRequest { page_size: MAX_PAGE_SIZE }), |page| page.regions)
                .await?;
            regions = Some(all.into_iter().map(|region| (region.id, region.name)).collect());
        }
        Ok(Self { list: output::List::new(format, NPC_COLUMNS), regions })
    }

    /// How much of each NPC to ask for.
    pub fn view(format: Format) -> i32 {
        if format == Format::Table { NpcView::Basic } else { NpcView::Full }.into()
    }

    pub fn extend(&mut self, npcs: Vec<npc_api::v1::Npc>) -> Result<()> {
        let Some(regions) = &self.regions else { return self.list.extend(&npcs) };
        for npc in npcs {
            let region = regions.get(&npc.home_region_id);
            // The table shows none of the bulky parts, and spelling them out is most of the cost.
            let brief = npc_api::v1::Npc { daily_schedule: None, backstory: None, role_history: None, ..npc };
            let mut row = spelling::write(&brief, Style::Brief)?;
            row["region"] = json!(region);
            row["destination_sector_id"] = json!(brief.travel.map(|travel| travel.destination_sector_id));
            if let Some(name) = row.get("current_sector_name").cloned() {
                row["current_sector_id"] = name;
                // The name of where it is bound for has to be looked up.
                row["region_id"] = json!(brief.travel.map(|_| &brief.home_region_id));
            }
            self.list.push(&row)?;
        }
        Ok(())
    }

    pub async fn finish(mut self, client: &Client) -> Result<()> {
        name_sectors(client, &mut self.list).await?;
        self.list.finish()
    }
}

/// Each region costs a call, so a table of more than this many keeps its ids.
const MOST_REGIONS_NAMED: usize = 200;

async fn name_sectors(client: &Client, list: &mut output::List) -> Result<()> {
    let (regions, mut names) = (list.regions_shown(), BTreeMap::new());
    for region in regions.iter().filter(|_| regions.len() <= MOST_REGIONS_NAMED) {
        names.extend(lookup::sector_names(client, region).await?);
    }
    list.name_sectors(&names);
    Ok(())
}

impl List {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let page_size = MAX_PAGE_SIZE;
        let region_of =
            async |region: &Option<String>| lookup::optional(client, region, lookup::region).await;
        macro_rules! print_all {
            ($request:expr, $items:ident, $columns:expr) => {{
                let (request, mut list) = ($request, output::List::new(format, $columns));
                client.each_page(request, |page| list.extend(&page.$items)).await?;
                name_sectors(client, &mut list).await?;
                list.finish()
            }};
        }
        match self {
            Self::Npcs {
                scope,
                sector,
                roster,
                role,
                archetype,
                status,
                activity,
                stage,
                tag,
                name,
                needs_help,
            } => {
                let region_id = region_of(&scope.region).await?;
                let request = request!(ListNpcsRequest {
                    page_size,
                    sector_id: lookup::optional_sector(client, &region_id, &sector).await?,
                    region_id,
                    faction_code: text(&scope.faction),
                    roster_id: lookup::optional(client, &roster, lookup::roster).await?,
                    role: text(&role),
                    archetype: archetype.to_wire(),
                    status: status.to_wire(),
                    activity: activity.to_wire(),
                    lifecycle_stage: stage.to_wire(),
                    tag: text(&tag),
                    name_prefix: text(&name),
                    needs_help,
                    view: NpcList::view(format)
                });
                let mut list = NpcList::new(client, format).await?;
                client.each_page(request, |page| list.extend(page.npcs)).await?;
                list.finish(client).await
            }
            Self::Regions => print_all!(request!(ListRegionsRequest { page_size }), regions, REGION_COLUMNS),
            Self::Rosters(Scope { region, faction }) => {
                print_all!(
                    request!(ListRostersRequest {
                        page_size,
                        region_id: region_of(&region).await?,
                        faction_code: text(&faction)
                    }),
                    rosters,
                    ROSTER_COLUMNS
                )
            }
            Self::Lodgings(Scope { region, faction }) => {
                print_all!(
                    request!(ListLodgingsRequest {
                        page_size,
                        region_id: region_of(&region).await?,
                        faction_code: text(&faction)
                    }),
                    lodgings,
                    LODGING_COLUMNS
                )
            }
            Self::Deaths { scope, npc, player, role, from, to, count } => {
                let (npc_id, region_id) =
                    (lookup::optional(client, &npc, lookup::npc).await?, region_of(&scope.region).await?);
                let (killed_by_player_id, faction_code, role) =
                    (text(&player), text(&scope.faction), text(&role));
                let (start_time, end_time, page_token) = (from.to_wire(), to.to_wire(), String::new());
                if count {
                    let request = CountDeathsRequest {
                        npc_id,
                        killed_by_player_id,
                        region_id,
                        faction_code,
                        role,
                        start_time,
                        end_time,
                    };
                    return output::say(client.call(request).await?.count.to_string());
                }
                let request = ListDeathsRequest {
                    page_size,
                    page_token,
                    npc_id,
                    killed_by_player_id,
                    region_id,
                    faction_code,
                    role,
                    start_time,
                    end_time,
                };
                print_all!(request, deaths, DEATH_COLUMNS)
            }
            Self::Engagements { region, state } => {
                print_all!(
                    request!(ListEngagementsRequest {
                        page_size,
                        region_id: region_of(&region).await?,
                        state: state.to_wire()
                    }),
                    engagements,
                    ENGAGEMENT_COLUMNS
                )
            }
            Self::Events { region, npc, kind } => {
                let (region_id, npc_id) =
                    (region_of(&region).await?, lookup::optional(client, &npc, lookup::npc).await?);
                print_all!(
                    request!(ListEventsRequest { page_size, region_id, npc_id, kinds: kind.to_wire() }),
                    events,
                    EVENT_COLUMNS
                )
            }
            Self::News(news) => news.run(client, format).await,
            Self::Audit(audit) => audit.run(client, format).await,
            Self::Definitions { tag, namespace } => {
                let mut list = output::List::new(format, &["id", "kind", "routine", "character"]);
                let request = request!(ListDefinitionsRequest {
                    page_size,
                    tag: text(&tag),
                    namespace: text(&namespace)
                });
                client
                    .each_page(request, |page| {
                        page.definitions
                            .iter()
                            .try_for_each(|definition| list.push(&spelling::definition(definition)?))
                    })
                    .await?;
                list.finish()
            }
        }
    }
}
