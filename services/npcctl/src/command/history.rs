//! `npcctl list news` and `npcctl list audit`.

use anyhow::Result;
use clap::Args;
use npc_api::v1::{AuditEntry, ListAuditEntriesRequest, ListNewsRequest};
use npc_api::{Client, MAX_PAGE_SIZE, Paged, ToWire};
use npc_core::{EventKind, Time};
use serde_json::Value;

use super::{text, words};
use crate::lookup;
use crate::output::{self, Format};
use crate::spelling::{self, Style};

const NEWS_COLUMNS: &[&str] = &["at", "kind", "region=region_name", "faction=faction_code", "headline"];
/// How many characters of a value a line has room for. JSON has them all.
const VALUE_WIDTH: usize = 60;

/// Which part of a list that runs from the newest to the oldest.
#[derive(Args)]
pub struct Window {
    /// Only those at or after this time
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,
    /// Only those before this time
    #[arg(long, value_name = "TIME")]
    to: Option<Time>,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Window {
    fn page_size(&self) -> i32 {
        self.limit.and_then(|limit| i32::try_from(limit).ok()).unwrap_or(MAX_PAGE_SIZE)
    }

    async fn each<C: Paged, T>(
        &self,
        client: &Client,
        first: C,
        items: fn(C::Response) -> Vec<T>,
        mut print: impl FnMut(&T) -> Result<()>,
    ) -> Result<()> {
        let (mut next, mut left) = (Some(first), self.limit.unwrap_or(usize::MAX));
        while let Some(request) = next.filter(|_| left > 0) {
            let page = client.call(request.clone()).await?;
            next = request.next_page(&page);
            let items = items(page);
            items.iter().take(left).try_for_each(&mut print)?;
            left = left.saturating_sub(items.len());
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct News {
    /// Only this region's
    #[arg(long)]
    region: Option<String>,
    /// Only this faction's
    #[arg(long)]
    faction: Option<String>,
    /// Only that about this NPC
    #[arg(long)]
    npc: Option<String>,
    /// Only these kinds, such as npc_died
    #[arg(long, ignore_case = true, hide_possible_values = true, value_parser = words::<EventKind>())]
    kind: Vec<EventKind>,
    #[command(flatten)]
    window: Window,
}

impl News {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        let request = ListNewsRequest {
            page_size: self.window.page_size(),
            page_token: String::new(),
            region_id: lookup::optional(client, &self.region, lookup::region).await?,
            faction_code: text(&self.faction),
            npc_id: lookup::optional(client, &self.npc, lookup::npc).await?,
            kinds: self.kind.to_wire(),
            start_time: self.window.from.to_wire(),
            end_time: self.window.to.to_wire(),
        };
        let mut list = output::List::new(format, NEWS_COLUMNS);
        self.window
            .each(client, request, |page| page.news, |item| list.extend(std::slice::from_ref(item)))
            .await?;
        list.finish()
    }
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("subject").args(["resource", "region", "roster", "npc"]))]
pub struct Audit {
    /// Only changes to the thing with this id, which may have been deleted; or to `clock` or `settings`
    #[arg(long, value_name = "ID")]
    resource: Option<String>,
    /// Only changes to this region itself, or to its map
    #[arg(long)]
    region: Option<String>,
    /// Only changes to this roster
    #[arg(long)]
    roster: Option<String>,
    /// Only changes to this NPC
    #[arg(long)]
    npc: Option<String>,
    /// Only those of the token with this name
    #[arg(long)]
    caller: Option<String>,
    /// Only those of this call, such as UpdateRoster
    #[arg(long)]
    method: Option<String>,
    #[command(flatten)]
    window: Window,
}

impl Audit {
    pub async fn run(self, client: &Client, format: Format) -> Result<()> {
        // At most one of these is given.
        let subjects = [
            text(&self.resource),
            lookup::optional(client, &self.region, lookup::region).await?,
            lookup::optional(client, &self.roster, lookup::roster).await?,
            lookup::optional(client, &self.npc, lookup::npc).await?,
        ];
        let request = ListAuditEntriesRequest {
            page_size: self.window.page_size(),
            page_token: String::new(),
            resource_id: subjects.concat(),
            caller: text(&self.caller),
            method: text(&self.method),
            start_time: self.window.from.to_wire(),
            end_time: self.window.to.to_wire(),
        };
        // The list prints JSON, or says that there is nothing.
        let (mut list, mut has_printed) = (output::List::new(format, &[]), false);
        let print = |entry: &AuditEntry| match format {
            Format::Json => list.extend(std::slice::from_ref(entry)),
            Format::Table => {
                has_printed = true;
                print_entry(entry)
            }
        };
        self.window.each(client, request, |page| page.entries, print).await?;
        if has_printed { Ok(()) } else { list.finish() }
    }
}

/// A line for the call, one for each thing, and one for each field that an update changed.
fn print_entry(entry: &AuditEntry) -> Result<()> {
    let spelt = spelling::write(entry, Style::Brief)?;
    output::say(format!(
        "{:.19}Z  {}  {}: {}",
        output::cell(&spelt["at"]),
        entry.caller,
        entry.method,
        entry.summary
    ))?;
    for (index, resource) in entry.resources.iter().enumerate() {
        output::say(format!("  {} {} {}", resource.action, resource.kind, resource.name).trim_end())?;
        for (place, change) in resource.changes.iter().enumerate().filter(|_| resource.action == "updated") {
            let values = &spelt["resources"][index]["changes"][place];
            output::say(format!(
                "    {}: {} -> {}",
                change.field,
                brief(&values["old_value"]),
                brief(&values["new_value"])
            ))?;
        }
    }
    Ok(())
}

fn brief(value: &Value) -> String {
    let text = value.to_string();
    if text.chars().count() > VALUE_WIDTH { format!("{text:.VALUE_WIDTH$}...") } else { text }
}
