//! Writes a world's authored data as files. Ids differ between systems, so its parts name each other by name.

mod sector_names;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npc_api::v1::{
    Block, GetMapResponse, GetSettingsRequest, NamePool, Region, RegionSpec, Schedule, Settings,
    SocialAffinity,
};
use npc_api::{Client, FromWire, MAX_PAGE_SIZE, ToWire};
use npc_core::{Archetype, Faults, defaults};
use serde_json::{Value, json};

use super::request;
use crate::files::to_yaml;
use crate::lookup;
use crate::output::{self, Format, say};
use crate::spelling::{self, Style};

pub async fn run(client: &Client, format: Format, dir: Option<&Path>, only: &[String]) -> Result<()> {
    let is_free =
        dir.is_none_or(|dir| fs::read_dir(dir).map_or(true, |mut entries| entries.next().is_none()));
    ensure!(
        is_free,
        "{} is not empty, and an export overwrites nothing",
        dir.unwrap_or(Path::new("")).display()
    );
    let (spinner, only) = (output::spinner("Exporting"), lookup::each(client, only, lookup::region).await?);
    let definitions = client
        .all(request!(ListDefinitionsRequest { page_size: MAX_PAGE_SIZE }), |page| page.definitions)
        .await?;
    let mut files = vec![(
        "definitions".to_owned(),
        definitions.iter().map(spelling::definition).collect::<Result<Vec<_>>>()?,
    )];
    files.push(("settings".to_owned(), Vec::from_iter(settings(client).await?)));
    let mut taken = HashSet::new();
    for region in
        client.all(request!(ListRegionsRequest { page_size: MAX_PAGE_SIZE }), |page| page.regions).await?
    {
        if only.is_empty() || only.contains(&region.id) {
            spinner.set_message(output::safe(&format!("Exporting {}", region.name)));
            files.push((file_name(&region.name, &mut taken), vec![document(client, region).await?]));
        }
    }
    drop(spinner);
    files.retain(|(_, documents)| !documents.is_empty());
    let Some(dir) = dir else {
        let documents: Vec<_> = files.into_iter().flat_map(|(_, documents)| documents).collect();
        return if format == Format::Json {
            output::json(&documents.into())
        } else {
            Ok(std::io::stdout().write_all(to_yaml(&documents)?.as_bytes())?)
        };
    };
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    for (name, documents) in &files {
        let (extension, text) = if format == Format::Json {
            ("json", serde_json::to_string_pretty(documents)? + "\n")
        } else {
            ("yaml", to_yaml(documents)?)
        };
        let path = dir.join(format!("{name}.{extension}"));
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    say(format!("wrote {} to {}", output::counted(files.len(), "file"), dir.display()))
}

/// A region's name as one harmless part of a path, distinct even where letter case is ignored.
fn file_name(region: &str, taken: &mut HashSet<String>) -> String {
    let stem: String = region
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || c == '-' { c.to_ascii_lowercase() } else { '_' })
        .collect();
    let candidates =
        (1..).map(|copy| if copy == 1 { format!("region-{stem}") } else { format!("region-{stem}-{copy}") });
    { candidates }.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// `None` while they are the defaults. The clock is left out: it says how one system is run.
async fn settings(client: &Client) -> Result<Option<Value>> {
    let stored = client.call(GetSettingsRequest {}).await?.settings.unwrap_or_default();
    let settings = Settings { etag: String::new(), ..stored };
    let default: Settings = npc_core::Settings::default().to_wire();
    (settings != default)
        .then(|| with_kind("settings", spelling::write(&settings, Style::Authored)?))
        .transpose()
}

fn with_kind(kind: &str, document: Value) -> Result<Value> {
    let Value::Object(fields) = document else { anyhow::bail!("a {kind} is spelt as a map") };
    Ok([("kind".to_owned(), json!(kind))].into_iter().chain(fields).collect())
}

async fn document(client: &Client, region: Region) -> Result<Value> {
    let (page_size, id) = (MAX_PAGE_SIZE, || region.id.clone());
    let mut spec = request!(RegionSpec {
        name: region.name.clone(),
        display_name: region.display_name.clone(),
        calendar: region.calendar.clone()
    });
    GetMapResponse { sectors: spec.sectors, stations: spec.stations, .. } =
        super::get::whole_map(client, id()).await?;
    spec.lodgings = client
        .all(request!(ListLodgingsRequest { page_size, region_id: id() }), |page| page.lodgings)
        .await?;
    spec.rosters =
        client.all(request!(ListRostersRequest { page_size, region_id: id() }), |page| page.rosters).await?;
    spec.npcs = client
        .all(request!(ListNpcsRequest { page_size, region_id: id(), authored: true }), |page| page.npcs)
        .await?;
    spec.lodgings.sort_by(|a, b| a.name.cmp(&b.name));
    spec.rosters.sort_by(|a, b| a.bang_roster_ref.cmp(&b.bang_roster_ref));
    drop_what_seats_give(&mut spec);
    use_names(&mut spec);
    // Seats are given out in the order of the file.
    spec.npcs.sort_by(|a, b| {
        (&a.roster_id, a.seat, &a.key, &a.definition_id).cmp(&(
            &b.roster_id,
            b.seat,
            &b.key,
            &b.definition_id,
        ))
    });
    with_kind("region", sector_names::write(spec)?)
}

fn blocks_of(schedule: &mut Schedule) -> impl Iterator<Item = &mut Block> {
    let Schedule { blocks, weekly_overrides, route_cycle, variants, .. } = schedule;
    let weekly = weekly_overrides.iter_mut().flat_map(|day| &mut day.blocks);
    let cyclic =
        route_cycle.iter_mut().flat_map(|cycle| cycle.days.values_mut().flat_map(|day| &mut day.blocks));
    blocks.iter_mut().chain(weekly).chain(cyclic).chain(variants.iter_mut().flat_map(|it| &mut it.blocks))
}

fn archetype(number: i32) -> Archetype {
    Archetype::from_wire(&number, &mut Faults::default())
}

/// An NPC may get another seat where the files are applied, and must then get that seat's shift and bed.
fn drop_what_seats_give(spec: &mut RegionSpec) {
    let rosters: HashMap<_, _> = spec.rosters.iter().map(|roster| (&roster.id, roster)).collect();
    for npc in &mut spec.npcs {
        let Some(roster) = rosters.get(&npc.roster_id) else { continue };
        npc.daily_schedule.take_if(|_| npc.follows_template);
        [&mut npc.home_barracks_id, &mut npc.home_outlaw_base_id]
            .into_iter()
            .filter(|id| **id == roster.default_lodging_id)
            .for_each(String::clear);
    }
}

/// Replaces ids with names, and drops what would only repeat a default.
fn use_names(spec: &mut RegionSpec) {
    let lodgings = spec.lodgings.iter().map(|lodging| (lodging.id.clone(), lodging.name.clone()));
    let rosters = spec.rosters.iter().map(|roster| (roster.id.clone(), roster.bang_roster_ref.clone()));
    let names: HashMap<_, _> = lodgings
        .chain(rosters)
        .chain(spec.npcs.iter().map(|npc| (npc.id.clone(), npc.key.clone())))
        .collect();
    let rename = |id: &mut String| *id = names.get(id).cloned().unwrap_or_default();
    let tidy = |schedule: &mut Option<Schedule>, kind: i32, may_drop: bool| {
        schedule.take_if(|schedule| {
            may_drop && *schedule == defaults::schedule(archetype(kind)).schedule().to_wire()
        });
        let places = schedule.iter_mut().flat_map(blocks_of).flat_map(|block| &mut block.location_ref);
        places.for_each(|place| rename(&mut place.lodging_id));
    };
    for roster in &mut spec.rosters {
        [&mut roster.default_lodging_id, &mut roster.promotes_to_roster_id].into_iter().for_each(rename);
        tidy(&mut roster.schedule_template, roster.default_archetype, true);
        roster.name_pool.take_if(|pool| *pool == NamePool::default());
    }
    for npc in &mut spec.npcs {
        [&mut npc.roster_id, &mut npc.home_barracks_id, &mut npc.home_outlaw_base_id]
            .into_iter()
            .for_each(rename);
        npc.daily_schedule.take_if(|_| npc.follows_routine);
        tidy(
            &mut npc.daily_schedule,
            npc.archetype,
            npc.roster_id.is_empty() && npc.definition_id.is_empty(),
        );
        for ties in npc
            .npc_social_affinity
            .iter_mut()
            .flat_map(|affinity| [&mut affinity.allies, &mut affinity.rivals])
        {
            ties.iter_mut().for_each(rename);
            // A generated NPC is not exported, so a tie to one cannot be.
            ties.retain(|key| !key.is_empty());
        }
        npc.npc_social_affinity.take_if(|affinity| *affinity == SocialAffinity::default());
        if !npc.definition_id.is_empty() {
            (npc.key, npc.tags) = Default::default();
        }
    }
}
