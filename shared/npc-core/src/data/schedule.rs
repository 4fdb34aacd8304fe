//! A daily schedule, and what makes one valid.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::{Block, Condition, Occasion, Place, Route, Zone};
use crate::{Faults, limits};

/// A day's blocks are those of the first variant that holds, else of its weekly override, else of
/// its day of the cycle, else `blocks`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub timezone: Zone,
    pub shift_offset_hours: i32,
    pub blocks: Vec<Block>,
    pub weekly_overrides: Vec<WeeklyOverride>,
    pub route_cycle: Option<RouteCycle>,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WeeklyOverride {
    /// 0 is Monday.
    pub weekday: u32,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RouteCycle {
    pub cycle_days: u32,
    pub days: BTreeMap<u32, Vec<Block>>,
}

/// A kind of day.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub name: String,
    pub when: Condition,
    pub blocks: Vec<Block>,
}

impl Schedule {
    pub fn of(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }

    pub(crate) fn lists(&self) -> impl Iterator<Item = &[Block]> {
        let weekly = self.weekly_overrides.iter().map(|day| &day.blocks);
        let cycle = self.route_cycle.iter().flat_map(|cycle| cycle.days.values());
        let variants = self.variants.iter().map(|variant| &variant.blocks);
        [&self.blocks].into_iter().chain(weekly).chain(cycle).chain(variants).map(Vec::as_slice)
    }

    /// The path of each of [`Self::lists`] in the schedule.
    fn paths(&self) -> impl Iterator<Item = String> {
        let weekly =
            (0..self.weekly_overrides.len()).map(|index| format!("weekly_overrides[{index}].blocks"));
        let cycle = self
            .route_cycle
            .iter()
            .flat_map(|cycle| cycle.days.keys())
            .map(|day| format!("route_cycle.days.{day}"));
        let variants = (0..self.variants.len()).map(|index| format!("variants[{index}].blocks"));
        ["blocks".to_owned()].into_iter().chain(weekly).chain(cycle).chain(variants)
    }

    pub(crate) fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        self.lists().flatten()
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.all_blocks().filter_map(|block| block.place.as_ref())
    }

    /// In the order of [`Self::places`].
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let weekly = self.weekly_overrides.iter_mut().flat_map(|day| &mut day.blocks);
        let cycle = self.route_cycle.iter_mut().flat_map(|cycle| cycle.days.values_mut().flatten());
        let variants = self.variants.iter_mut().flat_map(|variant| &mut variant.blocks);
        self.blocks.iter_mut().chain(weekly).chain(cycle).chain(variants)
    }

    /// The flags on which its days depend.
    pub fn flags(&self) -> BTreeSet<&str> {
        self.variants
            .iter()
            .flat_map(|it| it.when.flags.iter().chain(&it.when.not_flags))
            .map(String::as_str)
            .collect()
    }

    /// Calls `check` on every place, at its block's path.
    pub fn check_places(&self, faults: &mut Faults, mut check: impl FnMut(&mut Faults, &Place)) {
        for (path, blocks) in self.paths().zip(self.lists()) {
            faults.list(&path, blocks, usize::MAX, |faults, block| {
                block.place.iter().for_each(|place| check(faults, place))
            });
        }
    }

    pub fn check_seasons(&self, faults: &mut Faults, occasion: &Occasion) {
        faults.list("variants", &self.variants, usize::MAX, |faults, variant| {
            faults.list("when.seasons", &variant.when.seasons, usize::MAX, |faults, season| {
                let known = occasion.seasons();
                if !known.iter().any(|known| known.eq_ignore_ascii_case(season)) {
                    let hint = faults.hint(season, known.iter().copied());
                    faults.here(format_args!(
                        "there is no season {season}{hint}; the seasons are {:.200}",
                        known.join(", ")
                    ));
                }
            });
        });
    }

    /// Its blocks, waypoints, and the entries of its conditions.
    fn parts(&self) -> usize {
        let waypoints: usize = self.places().filter_map(Place::route).map(Route::waypoints).sum();
        self.all_blocks().count()
            + waypoints
            + self.variants.iter().map(|variant| variant.when.parts()).sum::<usize>()
    }

    /// The bytes of the names and labels in it.
    fn text_bytes(&self) -> usize {
        let conditions = self
            .variants
            .iter()
            .flat_map(|it| [&it.when.flags, &it.when.not_flags, &it.when.seasons])
            .flatten();
        let names = self.places().flat_map(Place::names).chain(conditions).map(String::len);
        names.chain(self.all_blocks().flat_map(|block| &block.label).map(|label| label.len())).sum()
    }

    /// Everything that can be checked without a region.
    pub fn check(&self, faults: &mut Faults) {
        faults.range("shift_offset_hours", self.shift_offset_hours, -23..=23);
        let mut weekdays = Vec::new();
        faults.list("weekly_overrides", &self.weekly_overrides, 7, |faults, day| {
            faults.range("weekday", day.weekday, 0..=6);
            faults.require(!weekdays.contains(&day.weekday), "weekday", "has an override already");
            weekdays.push(day.weekday);
        });
        if let Some(cycle) = &self.route_cycle {
            faults.range("route_cycle.cycle_days", cycle.cycle_days, 1..=limits::CYCLE_DAYS);
            if let Some((day, _)) = cycle.days.range(cycle.cycle_days..).next() {
                faults.add(
                    &format!("route_cycle.days.{day}"),
                    "is past the cycle's last day; days count from 0",
                );
            }
        }
        faults.list("variants", &self.variants, limits::VARIANTS, |faults, variant| {
            faults.optional_text("name", &variant.name, limits::NAME);
            faults.at("when", |faults| variant.when.check(faults));
        });
        let (parts, most) = (self.parts(), limits::SCHEDULE_PARTS);
        if parts > most {
            return faults.here(format_args!(
                "has {parts} blocks, waypoints and conditions in all; the limit is {most}"
            ));
        }
        self.paths().zip(self.lists()).for_each(|(path, blocks)| Block::check_list(faults, &path, blocks));
        let (bytes, most) = (self.text_bytes(), limits::SCHEDULE_TEXT_BYTES);
        faults.require(
            bytes <= most,
            "",
            format_args!("has {bytes} bytes of names and labels in all; the limit is {most}"),
        );
    }
}
