//! A region's open engagements, for the panel beside its map.

use std::collections::HashMap;

use maud::{Markup, html};
use npc_api::v1::{Engagement, EngagementState, ListEngagementsRequest, Npc};

use crate::act::{self, Subject};
use crate::chart::Chart;
use crate::problem::Result;
use crate::visit::Visit;
use crate::words;

/// Of each state.
const FIGHTS: i32 = 10;
const NAMES_A_FIGHT: usize = 4;

pub struct Fights {
    open: Vec<Engagement>,
    is_cut_off: bool,
    fighters: HashMap<String, Npc>,
}

impl Fights {
    pub async fn of(visit: &Visit, region_id: &str) -> Result<Self> {
        let list = |state: EngagementState| {
            let (region_id, state) = (region_id.to_owned(), state.into());
            visit.call(ListEngagementsRequest { region_id, state, page_size: FIGHTS, ..Default::default() })
        };
        let (waiting, active) =
            tokio::try_join!(list(EngagementState::Waiting), list(EngagementState::Active))?;
        let is_cut_off = !(waiting.next_page_token.is_empty() && active.next_page_token.is_empty());
        let open = [waiting.engagements, active.engagements].concat();
        let ids =
            open.iter().flat_map(|fight| fight.active_npc_ids.iter().take(NAMES_A_FIGHT)).cloned().collect();
        Ok(Self { fighters: visit.npcs(ids).await?, open, is_cut_off })
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// The map marks the sector in each `data-fight`.
    pub fn list(&self, visit: &Visit, chart: &Chart) -> Markup {
        html! {
            ul.rows {
                @for fight in &self.open {
                    li data-fight=(fight.sector_id) {
                        div {
                            @if fight.state() == EngagementState::Waiting { "Unanswered call in " } @else { "Fight in " }
                            (chart.link(fight.sector_id))
                            small { (self.who(fight)) (words::relative(fight.requested_at, visit.now)) }
                        }
                        (act::buttons(visit, Subject::Fight(fight)))
                    }
                }
            }
            @if self.is_cut_off { p.cut { "Only " (self.open.len()) " are listed. The map marks every fight." } }
        }
    }

    fn who(&self, fight: &Engagement) -> Markup {
        let others = fight.active_npc_ids.len().saturating_sub(NAMES_A_FIGHT);
        html! {
            @for npc in fight.active_npc_ids.iter().filter_map(|id| self.fighters.get(id)) {
                a href={ "regions/" (fight.region_id) "?npc=" (npc.id) } { (npc.display_name) } " · "
            }
            @if others > 0 { (others) " more · " }
        }
    }
}
