//! The commands that take more than one lock and one rule.

use diesel::prelude::*;
use npc_core::{NpcId, Profile, RosterId, ShipId, rule};
use uuid::Uuid;

use crate::schema::npc_characters as npcs;
use crate::{Result, Target, Tx};

impl Tx<'_> {
    pub fn reassign(&mut self, id: NpcId, roster: RosterId) -> Result<Profile> {
        self.hold_off_packs()?;
        let (from, to) = (
            self.find_region(Target::Npc(id))?.id.into(),
            self.find_region(Target::Roster(roster))?.id.into(),
        );
        let outcome = self.command_all(&[from, to], |regions| {
            regions.sort_by_key(|region| region.id() != from);
            let (origin, rest) = regions.split_at_mut(1);
            rule::reassign(&mut origin[0], id, roster, rest.first_mut())?;
            rest.first_mut().unwrap_or(&mut origin[0]).profile(id)
        });
        self.unless_moved(Target::Npc(id), from, outcome)
    }

    pub fn report_ship_destroyed(&mut self, ship: ShipId) -> Result<Profile> {
        let pilot: Option<Uuid> =
            npcs::table.filter(npcs::ship_id.eq(ship.0)).select(npcs::id).first(self.conn).optional()?;
        let pilot = NpcId(pilot.ok_or_else(|| npc_core::Error::not_found("pilot of ship", ship))?);
        self.command(Target::Npc(pilot), |region| {
            rule::lose_ship(region, pilot, ship).and_then(|()| region.profile(pilot))
        })
    }
}
