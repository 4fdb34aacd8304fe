//! Finds the parts of a schedule that can never be lived as they are written.

use std::cell::Cell;

use crate::data::{Activity, Block, Itinerary, MINUTES_A_DAY, Place, Schedule, SectorId};
use crate::rule::ground::place;
use crate::{Region, Span};

/// The checks are advice, so they stop after this many searches of the map.
const MOST_SEARCHES: usize = 50_000;

pub(super) struct Timing<'r, 's> {
    region: &'r Region<'s>,
    searches: Cell<usize>,
}

impl<'r, 's> Timing<'r, 's> {
    pub fn new(region: &'r Region<'s>) -> Self {
        Self { region, searches: Cell::new(0) }
    }

    /// The first block that is over before the NPC can get there from the block before it.
    pub fn missed_block(&self, home: SectorId, schedule: &Schedule) -> Option<String> {
        schedule.lists().find_map(|list| {
            let mut in_order = Vec::from_iter(list);
            in_order.sort_unstable_by_key(|block| block.start_minute);
            let befores = in_order.iter().cycle().skip(in_order.len().saturating_sub(1));
            in_order.iter().zip(befores).find_map(|(block, before)| {
                // Time that no block covers is spent at home.
                let follows_at_once = (before.start_minute + minutes(list, before)) % MINUTES_A_DAY
                    == block.start_minute % MINUTES_A_DAY;
                let from = if follows_at_once { self.sector_of(home, before)? } else { home };
                let way = self.travel_time(from, self.sector_of(home, block)?)?;
                // A block that is alone in its list comes a whole day after itself.
                let since_before =
                    (block.start_minute + 2 * MINUTES_A_DAY - before.start_minute - 1) % MINUTES_A_DAY + 1;
                let allowed = minutes(list, block) + if block.arrive_by { since_before } else { 0 };
                let is_late = way >= Span::minutes(allowed.into()) && block.activity != Activity::Commute;
                is_late.then(|| format!("{} {}, {way} away", block.activity, block.hours()))
            })
        })
    }

    /// The first block that is over before a lap of its route is.
    pub fn long_lap(&self, schedule: &Schedule) -> Option<String> {
        schedule.lists().flat_map(|list| list.iter().map(move |block| (list, block))).find_map(
            |(list, block)| {
                let route = block.place.as_ref()?.route().filter(|route| route.sectors.len() > 1)?;
                self.spend(route.sectors.len())?;
                let itinerary = Itinerary {
                    stops: route.sectors.clone(),
                    waits: route.waits_at_stops(),
                    ..Itinerary::default()
                };
                let lap = itinerary
                    .leg_times(self.region.map(), self.region.settings().hop_time)?
                    .into_iter()
                    .fold(Span::ZERO, |a, b| a + b);
                (lap > Span::minutes(minutes(list, block).into()))
                    .then(|| format!("{} {}, a lap of {lap}", block.activity, block.hours()))
            },
        )
    }

    /// `None` for a place that is not one fixed sector.
    fn sector_of(&self, home: SectorId, block: &Block) -> Option<SectorId> {
        match &block.place {
            None if block.activity == Activity::Commute => None,
            None | Some(Place::Home) => Some(home),
            Some(place) => {
                <[_; 1]>::try_from(place::named_sectors(self.region, place).ok()?).ok().map(|[sector]| sector)
            }
        }
    }

    fn travel_time(&self, from: SectorId, to: SectorId) -> Option<Span> {
        self.spend(usize::from(from != to))?;
        self.region.map().travel_time(from, to, self.region.settings().hop_time)
    }

    fn spend(&self, searches: usize) -> Option<()> {
        self.searches.set(self.searches.get() + searches);
        (self.searches.get() <= MOST_SEARCHES).then_some(())
    }
}

fn minutes(list: &[Block], block: &Block) -> u32 {
    Block::cover(list, block.start_minute).until.map_or(0, |end| end - block.start_minute)
}

/// The first variant that an earlier one always hides.
pub(super) fn hidden_variant(schedule: &Schedule) -> Option<String> {
    let name = |index: usize| {
        Some(&schedule.variants[index].name)
            .filter(|name| !name.is_empty())
            .map_or(format!("variants[{index}]"), String::clone)
    };
    schedule.variants.iter().enumerate().find_map(|(index, variant)| {
        let earlier =
            schedule.variants[..index].iter().position(|earlier| earlier.when.covers(&variant.when))?;
        Some(format!("{} behind {}", name(index), name(earlier)))
    })
}
