//! Ids and versions. Each is derived from the seed and from what it names. So the same calls give the
//! same world, and yet a database that is restored, and counts again, cannot give an old id to a new thing.

use std::hash::Hash;

use derive_more::{Display, From, FromStr, Into};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Dice;

macro_rules! ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Display, From, FromStr, Into)]
        #[derive(Serialize, Deserialize)]
        pub struct $name(pub Uuid);
    )+};
}

ids!(
    NpcId,
    RegionId,
    RosterId,
    LodgingId,
    EngagementId,
    DeathId,
    ScheduleId,
    ShipId,
    PlayerId,
    CombatLogId,
    RequestId
);

/// Unique across the galaxy.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize,
)]
pub struct SectorId(pub i32);

impl RegionId {
    /// `incarnation` counts earlier regions of this name, whose ids live on in the death log.
    pub fn derive(world_seed: i64, name: &str, incarnation: i32, first_map: &impl Hash) -> Self {
        Self(
            Dice::new("region")
                .with_number(world_seed)
                .with(name)
                .with_number(incarnation)
                .with_value(first_map)
                .uuid(),
        )
    }

    /// The id of the `serial`th thing made in this region. It starts as the region's id does, which
    /// keeps a region's rows together in every index.
    pub(crate) fn child(self, serial: i64, description: &impl Hash) -> Uuid {
        let mut bytes =
            Dice::new("id").with(self.0).with_number(serial).with_value(description).uuid().into_bytes();
        bytes[..4].copy_from_slice(&self.0.as_bytes()[..4]);
        Uuid::from_bytes(bytes)
    }
}

/// The version that follows `old` when something has become `content`. Callers see it as an etag.
pub(crate) fn next_version(old: i64, content: &impl Hash) -> i64 {
    Dice::new("version").with_number(old).with_value(content).roll() as i64 & i64::MAX
}
