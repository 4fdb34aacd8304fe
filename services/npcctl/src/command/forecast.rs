//! The moves that are to come.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use clap::{ArgGroup, Args};
use npc_api::v1::ForecastRequest;
use npc_api::{Client, ToWire};
use npc_core::Span;
use serde_json::json;

use crate::lookup;
use crate::output::{self, Format};
use crate::spelling::{self, Style};

const COLUMNS: &[&str] = &[
    "at",
    "name",
    "from=from_sector_id",
    "to=sector_id",
    "rests in=resting_sector_id",
    "place=sector_name",
    "activity",
    "label=activity_label",
];

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).args(["npc", "sector"])))]
pub struct Forecast {
    /// Every move of this NPC
    #[arg(long)]
    npc: Option<String>,
    /// The moves into and out of this sector
    #[arg(long)]
    sector: Option<String>,
    /// How far ahead, up to 7d
    #[arg(long = "for", value_name = "SPAN", default_value = "1h")]
    length: Span,
}

impl Forecast {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let request = ForecastRequest {
            npc_id: lookup::optional(client, &self.npc, lookup::npc).await?,
            sector_id: lookup::optional_sector(client, "", &self.sector).await?,
            duration: self.length.to_wire(),
        };
        let forecast = client.call(request).await?;
        if format == Format::Json {
            return output::one(format, &forecast);
        }
        let movers = BTreeSet::from_iter(forecast.moves.iter().map(|step| step.npc_id.clone()));
        let names: HashMap<_, _> = lookup::display_names(client, Vec::from_iter(movers)).await?;
        let (mut list, answer) =
            (output::List::new(format, COLUMNS), spelling::write(&forecast, Style::Brief)?);
        for step in &forecast.moves {
            let mut row = spelling::write(step, Style::Brief)?;
            // One that has yet to spawn has no name.
            row["name"] = json!(names.get(&step.npc_id).unwrap_or(&step.npc_id));
            list.push(&row)?;
        }
        list.finish()?;
        output::say(format!("That is every move until {}.", output::cell(&answer["until"])))
    }
}
