//! The things that acts are done to.

use std::sync::Arc;

use npc_api::v1::{
    Clock, Engagement, GetEngagementRequest, GetNpcRequest, GetRosterRequest, Npc, Region, Roster,
};

use crate::chart::Chart;
use crate::frame::Section;
use crate::problem::Result;
use crate::visit::Visit;
use crate::{parts, words};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    World,
    Region,
    Roster,
    Npc,
    Fight,
}

impl Kind {
    pub fn section(self) -> Section {
        match self {
            Self::World | Self::Region | Self::Fight => Section::Galaxy,
            Self::Roster => Section::Rosters,
            Self::Npc => Section::Npcs,
        }
    }
}

/// What a page shows buttons for.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    World(&'a Clock),
    Region(&'a Region),
    Roster(&'a Roster),
    Npc(&'a Npc),
    Fight(&'a Engagement),
}

impl<'a> Subject<'a> {
    pub(super) fn kind(self) -> Kind {
        match self {
            Self::World(_) => Kind::World,
            Self::Region(_) => Kind::Region,
            Self::Roster(_) => Kind::Roster,
            Self::Npc(_) => Kind::Npc,
            Self::Fight(_) => Kind::Fight,
        }
    }

    pub(super) fn id(self) -> &'a str {
        match self {
            Self::World(_) => "",
            Self::Region(region) => &region.id,
            Self::Roster(roster) => &roster.id,
            Self::Npc(npc) => &npc.id,
            Self::Fight(fight) => &fight.id,
        }
    }
}

/// What a form needs to know of its subject.
#[derive(Default)]
pub struct Target {
    pub id: String,
    pub title: String,
    /// Where the user goes afterwards.
    pub page: String,
    /// Of its region.
    pub chart: Option<Arc<Chart>>,
    pub npc: Option<Npc>,
    pub roster: Option<Roster>,
}

impl Target {
    /// The thing of this kind whose id is in the address.
    pub async fn load(visit: &Visit, kind: Kind) -> Result<Self> {
        let id = visit.params.text("id");
        let mut target = Self { id: id.clone(), ..Self::default() };
        let region_id = match kind {
            Kind::World => return Ok(Self { title: "Galaxy".to_owned(), ..target }),
            Kind::Region => id,
            Kind::Fight => {
                visit.call(GetEngagementRequest { id }).await?.engagement.unwrap_or_default().region_id
            }
            Kind::Roster => {
                let roster = visit.call(GetRosterRequest { id }).await?.roster.unwrap_or_default();
                target.roster.insert(roster).region_id.clone()
            }
            Kind::Npc => {
                let npc = visit.call(GetNpcRequest { id }).await?.npc.unwrap_or_default();
                target.npc.insert(npc).home_region_id.clone()
            }
        };
        let (region, chart) = visit.region_and_chart(&region_id).await?;
        let (title, page) = match (&target.npc, &target.roster) {
            (Some(npc), _) => (npc.display_name.clone(), parts::npc_link(&npc.id)),
            (_, Some(roster)) => (roster.bang_roster_ref.clone(), format!("rosters/{}", roster.id)),
            _ => (words::region_title(&region).to_owned(), format!("regions/{}", region.id)),
        };
        let id = if kind == Kind::Region { region.id } else { target.id };
        Ok(Self { id, title, page, chart: Some(chart), ..target })
    }
}
