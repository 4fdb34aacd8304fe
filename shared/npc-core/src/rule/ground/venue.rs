//! Where an NPC spends a `social` block: with its allies, and away from its rivals.

use std::cmp::Reverse;

use crate::data::{Npc, NpcId, SectorId};
use crate::rule::ground::place;
use crate::{Dice, Region, Result, Span};

const VENUES: usize = 3;
/// How many sectors around home are searched for stations.
const NEIGHBOURHOOD: usize = 200;

/// Who an NPC would meet. Either side's word makes two NPCs allies or rivals.
#[derive(Default)]
pub(crate) struct Company {
    pub allies: Vec<(NpcId, SectorId)>,
    pub rivals: Vec<(NpcId, SectorId)>,
}

pub(crate) fn choose_venue(region: &mut Region<'_>, npc: &Npc) -> Result<SectorId> {
    let home = place::home_of(region, npc);
    let mut venues = venues_near(region, home);
    if npc.npc_social_affinity.is_empty() && npc.career.regarded_by.is_empty() {
        let day = region.now().floor(Span::days(1)).millis();
        return Ok(Dice::new("venue").with(npc.id.0).with_number(day).pick(&venues).copied().unwrap_or(home));
    }
    let Company { allies, rivals } = company(region, npc)?;
    venues
        .extend(allies.iter().map(|(_, venue)| *venue).filter(|venue| region.map().round_trip(home, *venue)));
    let at = |who: &[(NpcId, SectorId)], venue| who.iter().filter(|(_, there)| *there == venue).count();
    Ok(venues
        .into_iter()
        .min_by_key(|&venue| (at(&rivals, venue), Reverse(at(&allies, venue))))
        .unwrap_or(home))
}

/// The allies and rivals that are at a venue or on their way to one.
pub(crate) fn company(region: &mut Region<'_>, npc: &Npc) -> Result<Company> {
    let (own, theirs) = (&npc.npc_social_affinity, &npc.career.regarded_by);
    region.need_records(own.everyone().chain(theirs.everyone()))?;
    let at_venues = |own: &[NpcId], theirs: &[NpcId]| -> Result<Vec<_>> {
        let mut found = Vec::new();
        for &id in own.iter().chain(theirs.iter().filter(|id| !own.contains(id))) {
            let errand =
                region.errand(id)?.filter(|errand| errand.itinerary.is_venue && !errand.is_stranded());
            found.extend(errand.and_then(|errand| errand.itinerary.destination()).map(|venue| (id, venue)));
        }
        Ok(found)
    };
    Ok(Company {
        allies: at_venues(&own.allies, &theirs.allies)?,
        rivals: at_venues(&own.rivals, &theirs.rivals)?,
    })
}

fn venues_near(region: &Region<'_>, home: SectorId) -> Vec<SectorId> {
    let nearby = region.map().rings_from(home).flatten().take(NEIGHBOURHOOD);
    nearby
        .filter(|&sector| region.map().has_station(sector) && region.map().round_trip(home, sector))
        .take(VENUES)
        .collect()
}
