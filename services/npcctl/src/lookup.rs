//! Turns the names that people type into ids.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, anyhow, bail, ensure};
use npc_api::Client;
use npc_api::v1::{
    BatchGetNpcsRequest, GetMapRequest, GetRegionRequest, ListLodgingsRequest, ListNpcsRequest,
    ListRegionsRequest, ListRostersRequest, Npc, NpcStatus, NpcView,
};
use npc_core::{Faults, Sector};

use crate::output::Lines;

const CANDIDATES_SHOWN: usize = 10;
/// A title is at most this many words of what is typed.
const TITLE_WORDS: usize = 3;

fn is_id(text: &str) -> bool {
    uuid::Uuid::try_parse(text).is_ok()
}

fn only(what: &str, text: &str, mut candidates: Vec<(String, String)>) -> Result<String> {
    match candidates.len() {
        0 => bail!("there is no {what} called {text}"),
        1 => Ok(candidates.remove(0).0),
        count => {
            let lines = candidates
                .iter()
                .take(CANDIDATES_SHOWN)
                .map(|(id, label)| format!("{id}  {label}"))
                .collect();
            bail!(Lines(format!("{count} match the {what} {text}; use an id"), lines))
        }
    }
}

pub async fn region(client: &Client, text: &str) -> Result<String> {
    if is_id(text) {
        return Ok(text.to_owned());
    }
    match client.call(GetRegionRequest { name: text.to_owned(), ..Default::default() }).await {
        Err(status) if status.code() == tonic::Code::NotFound => {
            let request = ListRegionsRequest { page_size: 1000, ..Default::default() };
            let mut names: Vec<_> = client
                .all(request, |page| page.regions)
                .await?
                .into_iter()
                .map(|region| region.name)
                .collect();
            ensure!(!names.is_empty(), "there is no region {text}, nor any other");
            names.sort_by_cached_key(|name| {
                strsim::damerau_levenshtein(&name.to_lowercase(), &text.to_lowercase())
            });
            names.truncate(CANDIDATES_SHOWN);
            bail!(Lines(format!("there is no region {text}; these are the nearest names"), names))
        }
        answer => Ok(answer?.region.unwrap_or_default().id),
    }
}

/// By id, key, or whole name with or without the title. Part of a name is never enough, since the
/// command may be a kill. The living come before namesakes who are gone.
pub async fn npc(client: &Client, text: &str) -> Result<String> {
    if is_id(text) {
        return Ok(text.to_owned());
    }
    let (wanted, mut found) = (text.to_lowercase(), Vec::new());
    for words in 1..=TITLE_WORDS + 1 {
        let Some(name) = text.splitn(words, ' ').nth(words - 1).filter(|name| !name.is_empty()) else {
            break;
        };
        found.extend(
            client
                .all(
                    ListNpcsRequest { name_prefix: name.to_owned(), page_size: 1000, ..Default::default() },
                    |page| page.npcs,
                )
                .await?,
        );
    }
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found.dedup_by(|a, b| a.id == b.id);
    let (mut named, similar): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|npc| [&npc.name, &npc.display_name].iter().any(|name| name.to_lowercase() == wanted));
    if named.is_empty() && !text.is_empty() {
        named = client
            .all(ListNpcsRequest { key: text.to_owned(), page_size: 1000, ..Default::default() }, |page| {
                page.npcs
            })
            .await?;
    }
    let is_serving = |npc: &Npc| !matches!(npc.status(), NpcStatus::Kia | NpcStatus::Retired);
    if named.iter().any(is_serving) {
        named.retain(is_serving);
    }
    let labelled = |npc: Npc| {
        let job = format!("{} {}", npc.faction_code, npc.role);
        (npc.id, format!("{} ({})", npc.display_name, job.trim_end()))
    };
    if named.is_empty() && !similar.is_empty() {
        let lines = similar
            .into_iter()
            .take(CANDIDATES_SHOWN)
            .map(labelled)
            .map(|(id, label)| format!("{id}  {label}"))
            .collect();
        bail!(Lines(format!("there is no NPC called {text}; these names are near it"), lines));
    }
    only("NPC", text, named.into_iter().map(labelled).collect())
}

/// What those of these NPCs that exist are called, by id.
pub async fn display_names(client: &Client, ids: Vec<String>) -> Result<HashMap<String, String>> {
    let mut names = HashMap::new();
    for some in ids.chunks(npc_core::limits::BATCH) {
        let mut ids = some.to_vec();
        while !ids.is_empty() {
            let found = client.call(BatchGetNpcsRequest { ids, view: NpcView::Basic.into() }).await?;
            names.extend(found.npcs.into_iter().map(|npc| (npc.id, npc.display_name)));
            ids = found.unprocessed_ids;
        }
    }
    Ok(names)
}

/// By id, `bang_roster_ref`, or `REGION/ROLE`.
pub async fn roster(client: &Client, text: &str) -> Result<String> {
    if is_id(text) {
        return Ok(text.to_owned());
    }
    let mut found = client
        .all(ListRostersRequest { bang_roster_ref: text.to_owned(), ..Default::default() }, |page| {
            page.rosters
        })
        .await?;
    if let Some((name, role)) =
        text.rsplit_once('/').filter(|(name, _)| found.is_empty() && !name.contains('/'))
    {
        let request = ListRostersRequest {
            region_id: region(client, name).await?,
            role: role.to_owned(),
            ..Default::default()
        };
        found = client.all(request, |page| page.rosters).await?;
    }
    only("roster", text, found.into_iter().map(|roster| (roster.id, roster.bang_roster_ref)).collect())
}

pub async fn lodging(client: &Client, text: &str) -> Result<String> {
    if is_id(text) {
        return Ok(text.to_owned());
    }
    let found = client
        .all(ListLodgingsRequest { name: text.to_owned(), ..Default::default() }, |page| page.lodgings)
        .await?;
    only(
        "lodging",
        text,
        found.into_iter().map(|lodging| (lodging.id, format!("in region {}", lodging.region_id))).collect(),
    )
}

/// The id of a name that may be absent, or else nothing, which a request takes as no filter.
pub async fn optional(
    client: &Client,
    text: &Option<String>,
    find: impl AsyncFn(&Client, &str) -> Result<String>,
) -> Result<String> {
    match text {
        Some(text) => find(client, text).await,
        None => Ok(String::new()),
    }
}

pub async fn each(
    client: &Client,
    texts: &[String],
    find: impl AsyncFn(&Client, &str) -> Result<String>,
) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for text in texts {
        ids.push(find(client, text).await?);
    }
    Ok(ids)
}

/// By id, by `REGION/NAME`, or by a name that only one region has.
pub async fn sector(client: &Client, text: &str) -> Result<i32> {
    if let Ok(id) = text.parse() {
        return Ok(id);
    }
    let request = ListRegionsRequest { page_size: 1000, ..Default::default() };
    let regions = client.all(request, |page| page.regions).await?;
    for region in &regions {
        if let Some(name) = text.strip_prefix(&region.name).and_then(|rest| rest.strip_prefix('/')) {
            return sector_in(client, &region.id, name).await;
        }
    }
    let mut named = Vec::new();
    for region in &regions {
        let names = sector_names(client, &region.id).await?;
        named.extend(names.into_iter().map(|(id, name)| (id, name, region.name.as_str())));
    }
    let mut found = named.iter().filter(|(_, name, _)| Sector::name_key(name) == Sector::name_key(text));
    match (found.next(), found.next()) {
        (Some((id, ..)), None) => Ok(*id),
        (Some((.., one)), Some((.., other))) => {
            bail!("several regions have a sector {text}; write {one}/{text} or {other}/{text}")
        }
        (None, _) => Err(no_sector(text, named.iter().map(|(_, name, _)| name.as_str()))),
    }
}

/// By id, or by its name in this region.
pub async fn sector_in(client: &Client, region_id: &str, text: &str) -> Result<i32> {
    if let Ok(id) = text.parse() {
        return Ok(id);
    }
    let names = sector_names(client, region_id).await?;
    let found = names.iter().find(|(_, name)| Sector::name_key(name) == Sector::name_key(text));
    found.map(|(id, _)| *id).ok_or_else(|| no_sector(text, names.values().map(String::as_str)))
}

/// The same for a sector that may be absent, in a region whose id may be empty.
pub async fn optional_sector(client: &Client, region_id: &str, text: &Option<String>) -> Result<Option<i32>> {
    Ok(match text {
        Some(text) if region_id.is_empty() => Some(sector(client, text).await?),
        Some(text) => Some(sector_in(client, region_id, text).await?),
        None => None,
    })
}

/// The sectors of a region that have a name.
pub async fn sector_names(client: &Client, region_id: &str) -> Result<BTreeMap<i32, String>> {
    let request = GetMapRequest { region_id: region_id.to_owned(), ..Default::default() };
    let sectors = match client.all(request, |page| page.sectors).await {
        // The death log and the events outlive a region.
        Err(status) if status.code() == tonic::Code::NotFound => Vec::new(),
        answer => answer?,
    };
    Ok(sectors.into_iter().filter(|it| !it.name.is_empty()).map(|it| (it.sector_id, it.name)).collect())
}

fn no_sector<'n>(text: &str, names: impl Iterator<Item = &'n str>) -> anyhow::Error {
    anyhow!("there is no sector called {text}{}", Faults::default().hint(text, names))
}
