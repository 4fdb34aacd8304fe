//! What every page starts from: who is looking, when, and the ways to ask for more.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use chrono::{DateTime, Utc};
use futures_util::future::try_join_all;
use npc_api::v1::{
    Access, BatchGetNpcsRequest, Clock, GetCallerRequest, GetCallerResponse, GetClockRequest,
    GetRegionRequest, Npc, NpcView, Region,
};
use npc_api::{Call, Client, reflect};
use quick_cache::sync::Cache;
use uuid::Uuid;

use crate::chart::{Chart, Charts};
use crate::params::Params;
use crate::problem::{Problem, Result};
use crate::words;

const REGION_NAMES_KEPT: usize = 20_000;

/// What all requests share.
pub struct Shared {
    pub client: Client,
    /// The path that all pages are under.
    pub root: String,
    charts: Charts,
    /// By id. A region's name never changes.
    region_names: Cache<String, String>,
    /// The role that each call needs, by its path.
    roles: HashMap<String, Access>,
}

impl Shared {
    pub fn new(client: Client, root: String) -> Self {
        let roles =
            reflect::methods().iter().map(|call| (reflect::path(call), reflect::access(call))).collect();
        Self { client, root, charts: Charts::new(), region_names: Cache::new(REGION_NAMES_KEPT), roles }
    }

    pub async fn call<C: Call>(&self, request: C) -> Result<C::Response> {
        Ok(self.client.call(request).await?)
    }

    /// By id or by name.
    pub async fn region(&self, text: &str) -> Result<Region> {
        let request = match Uuid::try_parse(text) {
            Ok(_) => GetRegionRequest { id: text.to_owned(), ..Default::default() },
            Err(_) => GetRegionRequest { name: text.to_owned(), ..Default::default() },
        };
        Ok(self.call(request).await?.region.unwrap_or_default())
    }

    pub async fn region_and_chart(&self, id: &str) -> Result<(Region, Arc<Chart>)> {
        let region = self.region(id).await?;
        let chart = self.charts.of(&self.client, &region).await?;
        Ok((region, chart))
    }

    /// The names of these regions, by id.
    pub async fn region_names(&self, ids: BTreeSet<&str>) -> Result<HashMap<String, String>> {
        let mut lookups = Vec::new();
        for id in ids {
            lookups.push(self.region_name(id.to_owned()));
        }
        Ok(try_join_all(lookups).await?.into_iter().collect())
    }

    async fn region_name(&self, id: String) -> Result<(String, String)> {
        let lookup = async { self.region(&id).await.map(|region| region.name) };
        let name = self.region_names.get_or_insert_async(&id, lookup).await?;
        Ok((id, name))
    }

    /// Those of these NPCs that exist, by id, in the basic view.
    pub async fn npcs(&self, ids: Vec<String>) -> Result<HashMap<String, Npc>> {
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        let found = self.call(BatchGetNpcsRequest { ids, view: NpcView::Basic.into() }).await?.npcs;
        Ok(found.into_iter().map(|npc| (npc.id.clone(), npc)).collect())
    }
}

/// One request for a page.
pub struct Visit {
    shared: Arc<Shared>,
    pub params: Params,
    pub caller: GetCallerResponse,
    pub clock: Clock,
    /// World time.
    pub now: DateTime<Utc>,
}

impl std::ops::Deref for Visit {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl FromRequestParts<Arc<Shared>> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, shared: &Arc<Shared>) -> Result<Self> {
        // The role is asked for each time, since an operator may change it.
        let (caller, clock) =
            tokio::try_join!(shared.call(GetCallerRequest {}), shared.call(GetClockRequest {}))?;
        let clock = clock.clock.unwrap_or_default();
        Ok(Self {
            shared: shared.clone(),
            params: Params::parse(request.uri.query().unwrap_or_default()),
            caller,
            now: words::time(clock.now).unwrap_or_default(),
            clock,
        })
    }
}

impl Visit {
    /// Whether the user's role allows the call with this path.
    pub fn may(&self, path: &str) -> bool {
        self.roles.get(path).is_some_and(|needed| *needed <= self.caller.role())
    }

    /// The id of the region that a list is narrowed to, or nothing. An id may be that of a deleted region.
    pub async fn region_filter(&self) -> Result<String> {
        match self.params.get("region") {
            text if text.is_empty() || Uuid::try_parse(text).is_ok() => Ok(text.to_owned()),
            name => Ok(self.region(name).await?.id),
        }
    }
}
