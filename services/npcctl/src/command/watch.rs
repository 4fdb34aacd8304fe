use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use npc_api::v1::Event;
use npc_api::{Client, ToWire};
use npc_core::EventKind;
use tonic::{Code, Status};

use super::{request, text, words};
use crate::lookup;
use crate::output::{self, Format, cell};
use crate::spelling::{self, Style};

const RECONNECT_AFTER: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Watch {
    /// Only events of these regions
    #[arg(long)]
    region: Vec<String>,
    /// Only events in these sectors
    #[arg(long)]
    sector: Vec<String>,
    /// Only events about these NPCs
    #[arg(long)]
    npc: Vec<String>,
    /// Only these kinds
    #[arg(long, ignore_case = true, value_parser = words::<EventKind>())]
    kind: Vec<EventKind>,
    /// Goes on from a cursor that the API gave out
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
    /// Stops after this many events
    #[arg(long, value_name = "N")]
    count: Option<usize>,
}

#[derive(Default)]
struct Names {
    npcs: HashMap<String, String>,
    sectors: HashMap<i32, String>,
}

impl Watch {
    /// With `-o json` it prints one object a line.
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let (region_ids, npc_ids) = (
            lookup::each(client, &self.region, lookup::region).await?,
            lookup::each(client, &self.npc, lookup::npc).await?,
        );
        let mut sector_ids = Vec::new();
        for sector in &self.sector {
            sector_ids.push(lookup::sector(client, sector).await?);
        }
        let mut request = request!(WatchEventsRequest {
            cursor: text(&self.cursor),
            region_ids,
            npc_ids,
            sector_ids,
            kinds: self.kind.to_wire()
        });
        let (mut names, mut left) = (Names::default(), self.count.unwrap_or(usize::MAX));
        let mut follow = async || -> Result<()> {
            let mut stream = client.watch(request.clone()).await?;
            while left > 0 {
                let message =
                    stream.message().await?.ok_or_else(|| Status::unavailable("the stream ended"))?;
                let events = &message.events[..message.events.len().min(left)];
                if format == Format::Table {
                    learn_names(client, events, &mut names.npcs).await?;
                    learn_sectors(client, events, &mut names.sectors).await?;
                }
                events.iter().try_for_each(|event| print(format, event, &names))?;
                (request.cursor, left) = (message.cursor, left - events.len());
            }
            Ok(())
        };
        loop {
            let Err(error) = follow().await else { return Ok(()) };
            // The registry gives every refusal a reason, so a status without one is a broken connection.
            let is_passing =
                |status: &&Status| status.code() == Code::Unavailable || npc_api::reason_of(status).is_none();
            let Some(status) = error.downcast_ref().filter(is_passing) else { return Err(error) };
            output::warn(format!("reconnecting: {}", status.message()));
            tokio::time::sleep(RECONNECT_AFTER).await;
        }
    }
}

async fn learn_names(client: &Client, events: &[Event], names: &mut HashMap<String, String>) -> Result<()> {
    names.extend(
        events
            .iter()
            .filter_map(|event| event.npc.as_ref())
            .map(|npc| (npc.id.clone(), npc.display_name.clone())),
    );
    let ids: Vec<_> = events
        .iter()
        .map(|event| event.npc_id.clone())
        .filter(|id| !id.is_empty() && !names.contains_key(id))
        .collect();
    names.extend(lookup::display_names(client, ids).await?);
    Ok(())
}

/// A move names only where it leads. One that does shows that its region's map is worth fetching.
async fn learn_sectors(client: &Client, events: &[Event], names: &mut HashMap<i32, String>) -> Result<()> {
    for event in events {
        let Some(movement) = &event.movement else { continue };
        let here = [
            (event.sector_id, &movement.current_sector_name),
            (movement.resting_sector_id, &movement.resting_sector_name),
        ];
        for (id, name) in here.into_iter().filter_map(|(id, name)| Some((id?, name))) {
            if !name.is_empty() && names.get(&id) != Some(name) {
                names.extend(lookup::sector_names(client, &event.region_id).await?);
                names.insert(id, name.clone());
            }
        }
    }
    Ok(())
}

fn print(format: Format, event: &Event, names: &Names) -> Result<()> {
    let value = spelling::write(event, Style::Brief)?;
    if format == Format::Json {
        return output::json_line(&value);
    }
    let sector = |id: Option<i32>| {
        id.map_or("home".to_owned(), |id| names.sectors.get(&id).cloned().unwrap_or_else(|| id.to_string()))
    };
    let name = names.npcs.get(&event.npc_id).unwrap_or(&event.npc_id);
    let label = value["movement"]["activity_label"].as_str().map(|label| format!(" ({label})"));
    let activity = cell(&value["movement"]["current_activity"]) + &label.unwrap_or_default();
    let line = match &event.movement {
        None => event.headline.clone(),
        Some(_) if event.from_sector_id == event.sector_id => {
            format!("{name}: {activity} at {}", sector(event.sector_id))
        }
        Some(_) => {
            format!("{name}: {activity}, {} -> {}", sector(event.from_sector_id), sector(event.sector_id))
        }
    };
    let travel = event.movement.as_ref().and_then(|movement| movement.travel);
    let bound = travel.map(|it| format!(", bound for {}", it.destination_sector_id)).unwrap_or_default();
    let skipped = if value["movement"]["caught_up"] == true { " (caught up)" } else { "" };
    output::say(format!("{:.19}Z  {:<22}{line}{bound}{skipped}", cell(&value["at"]), cell(&value["kind"])))
}
