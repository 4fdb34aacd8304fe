//! Giving, listing and ending orders.

use anyhow::Result;
use clap::{Args, Subcommand};
use npc_api::v1::{self, GetNpcRequest};
use npc_api::{Client, ToWire};
use npc_core::{Activity, DirectiveSpec, Place, Route, Span, Time};

use super::{request, text, words_where};
use crate::lookup;
use crate::output::{self, Format};
use crate::spelling::{self, Style};

/// With a key of its own, a hold replaces nothing but the last hold, and can be ended alone.
const HOLD_KEY: &str = "hold";
const COLUMNS: &[&str] = &[
    "key",
    "priority",
    "activity",
    "label",
    "place",
    "from=starts_at",
    "until=ends_at",
    "to",
    "notes",
    "reason",
];

#[derive(Subcommand)]
pub enum Directives {
    /// Orders NPCs or whole rosters to an activity and place for a while. Orders stack
    #[command(
        after_help = "Examples:\n  npcctl direct --roster terra/colonist socialize --sector 5 --for 3h --reason \"Founding Day\"\n  npcctl direct --npc \"Ilse Dray\" patrol --here --for 2h --key escort --priority 10 --reserved"
    )]
    Direct {
        #[command(flatten)]
        whom: Whom,
        /// What to do there
        #[arg(ignore_case = true, value_parser = words_where(Activity::is_plannable))]
        activity: Activity,
        /// Where; several make a route [default: home]
        #[arg(long, conflicts_with_all = ["station", "here"])]
        sector: Vec<String>,
        /// Where, as a station's id
        #[arg(long, conflicts_with = "here")]
        station: Option<String>,
        /// Wherever the NPC is, or is moved to
        #[arg(long)]
        here: bool,
        #[command(flatten)]
        terms: Terms,
    },
    /// Has NPCs stand where they are for a while, and then go on. The order's key is `hold`, unless --key is given
    #[command(
        after_help = "Examples:\n  npcctl hold \"Ilse Dray\" --for 3m\n  npcctl stand-down --npc \"Ilse Dray\" --key hold"
    )]
    Hold {
        #[arg(required = true)]
        npcs: Vec<String>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Lists an NPC's orders, and its roster's
    Orders { npc: String },
    /// Ends orders early
    StandDown {
        #[command(flatten)]
        whom: Whom,
        /// Only the order with this key [default: all that NPC's own, or that roster's]
        #[arg(long)]
        key: Option<String>,
    },
}

#[derive(Args)]
#[group(required = true)]
pub struct Whom {
    /// An NPC; may be repeated
    #[arg(long)]
    npc: Vec<String>,
    /// A whole roster; may be repeated
    #[arg(long)]
    roster: Vec<String>,
}

/// All of an order but what to do, and where.
#[derive(Args)]
pub struct Terms {
    /// When it starts [default: now]
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,
    /// How long it lasts
    #[arg(long = "for", value_name = "SPAN")]
    length: Span,
    /// Why
    #[arg(long)]
    reason: Option<String>,
    /// Names the order, which replaces the one with that key
    #[arg(long)]
    key: Option<String>,
    /// The highest is in force, and among equals the one given last
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    priority: i32,
    /// The game's word for what is done
    #[arg(long)]
    label: Option<String>,
    /// Keeps the NPC from being sent to an offence meanwhile
    #[arg(long)]
    reserved: bool,
}

impl Whom {
    /// For each call, an NPC's id and a roster's, of which one is empty.
    async fn ids(&self, client: &Client) -> Result<Vec<(String, String)>> {
        let npcs =
            lookup::each(client, &self.npc, lookup::npc).await?.into_iter().map(|id| (id, String::new()));
        let rosters = lookup::each(client, &self.roster, lookup::roster)
            .await?
            .into_iter()
            .map(|id| (String::new(), id));
        Ok(rosters.chain(npcs).collect())
    }
}

impl Terms {
    fn order(self, activity: Option<Activity>, place: Place) -> DirectiveSpec {
        DirectiveSpec {
            activity,
            place: Some(place),
            starts_at: self.from,
            ends_at: None,
            duration: Some(self.length),
            reason: text(&self.reason),
            key: self.key,
            priority: self.priority,
            label: self.label.map(Into::into),
            reserved: self.reserved,
        }
    }
}

impl Directives {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        match self {
            Self::Direct { whom, activity, sector, station, here, terms } => {
                let place = if here { Place::Here } else { place(sector, station) };
                give(client, format, whom, terms.order(Some(activity), place)).await
            }
            Self::Hold { npcs, mut terms } => {
                terms.key.get_or_insert_with(|| HOLD_KEY.to_owned());
                give(client, format, Whom { npc: npcs, roster: Vec::new() }, terms.order(None, Place::Here))
                    .await
            }
            Self::Orders { npc } => {
                let id = lookup::npc(client, &npc).await?;
                list(format, client.call(GetNpcRequest { id }).await?.npc.unwrap_or_default())
            }
            Self::StandDown { whom, key } => {
                let mut total = v1::ClearDirectiveResponse::default();
                for (npc_id, roster_id) in whom.ids(client).await? {
                    let request = request!(ClearDirectiveRequest { npc_id, roster_id, key: text(&key) });
                    let answer = client.call(request).await?;
                    total.npc_count += answer.npc_count;
                    total.cleared_count += answer.cleared_count;
                }
                output::one(format, &total)
            }
        }
    }
}

async fn give(client: &Client, format: Format, whom: Whom, order: DirectiveSpec) -> Result<()> {
    let mut total = v1::SetDirectiveResponse::default();
    for (npc_id, roster_id) in whom.ids(client).await? {
        let request = request!(SetDirectiveRequest { npc_id, roster_id, directive: order.to_wire() });
        let answer = client.call(request).await?;
        total.npc_count += answer.npc_count;
        total.replaced_count += answer.replaced_count;
    }
    output::one(format, &total)
}

fn place(sectors: Vec<String>, station: Option<String>) -> Place {
    match (&sectors[..], station) {
        (_, Some(station_id)) => Place::Station { station_id },
        ([], None) => Place::Home,
        ([sector], None) => Place::NamedSector(sector.clone()),
        _ => Place::PatrolRoute(Some(Route { sector_names: sectors, ..Route::through(Vec::new()) })),
    }
}

fn list(format: Format, npc: v1::Npc) -> Result<()> {
    let mut list = output::List::new(format, COLUMNS);
    if format == Format::Json {
        return list.extend(&npc.directives).and_then(|()| list.finish());
    }
    for order in &npc.directives {
        let mut row = spelling::write(order, Style::Brief)?;
        let place = ["location_type", "location_ref"].into_iter().filter_map(|key| row.get(key));
        row["place"] = place.map(output::cell).collect::<Vec<_>>().into();
        row["to"] = if order.roster_id.is_empty() { "npc" } else { "roster" }.into();
        row["priority"] = order.priority.into();
        let notes = [(npc.directive.as_deref() == Some(order), "leading"), (order.reserved, "reserved")];
        row["notes"] =
            Vec::from_iter(notes.into_iter().filter_map(|(holds, note)| holds.then_some(note))).into();
        list.push(&row)?;
    }
    list.finish()
}
