use crate::data::{Archetype, Bed, LodgingId, LodgingType, Object, RegionId, SectorId};
use crate::{Faults, limits};

/// A barracks or an outlaw base.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Lodging {
    pub id: LodgingId,
    pub region_id: RegionId,
    /// Unique in the region.
    pub name: String,
    pub faction_code: String,
    pub archetype: Archetype,
    pub sector_id: SectorId,
    pub capacity: u32,
    pub amenities: Vec<String>,
    pub premises: Premises,
    pub version: i64,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Premises {
    Barracks { station_id: Option<String> },
    OutlawBase { is_player_discoverable: bool, discovery_requirements: Object, defenses: Object },
}

/// Lodging as it is authored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LodgingSpec {
    pub name: String,
    pub lodging_type: Option<LodgingType>,
    pub faction_code: String,
    pub archetype: Option<Archetype>,
    pub sector_id: Option<SectorId>,
    pub station_id: Option<String>,
    pub capacity: u32,
    pub amenities: Vec<String>,
    pub is_player_discoverable: bool,
    pub discovery_requirements: Option<Object>,
    pub defenses: Option<Object>,
}

impl Lodging {
    pub fn lodging_type(&self) -> LodgingType {
        match self.premises {
            Premises::Barracks { .. } => LodgingType::Barracks,
            Premises::OutlawBase { .. } => LodgingType::OutlawBase,
        }
    }

    pub fn station_id(&self) -> Option<&str> {
        if let Premises::Barracks { station_id } = &self.premises { station_id.as_deref() } else { None }
    }

    pub fn bed(&self) -> Bed {
        Bed { lodging_id: self.id, lodging_type: self.lodging_type() }
    }
}

impl LodgingSpec {
    pub fn kind(&self) -> LodgingType {
        self.lodging_type.or(self.archetype.map(Archetype::usual_lodging)).unwrap_or(LodgingType::Barracks)
    }

    /// Everything that can be checked without a region.
    pub fn check(&self, faults: &mut Faults) {
        faults.text("name", &self.name, limits::NAME);
        faults.text("faction_code", &self.faction_code, limits::CODE);
        faults.range("capacity", self.capacity, 0..=limits::NPCS_A_REGION);
        faults.texts("amenities", &self.amenities, limits::SHORT_LIST, limits::NAME);
        faults.require(self.sector_id.is_some() || self.station_id.is_some(), "sector_id", "is required");
        let kind = self.kind();
        match self.archetype {
            None => faults.add("archetype", "is required"),
            Some(who) => faults.require(
                who.may_lodge_in(kind),
                "archetype",
                format_args!("{who} cannot live in {kind}"),
            ),
        }
        let is_base = kind == LodgingType::OutlawBase;
        faults.require(!is_base || self.station_id.is_none(), "station_id", "is for barracks only");
        faults.require(
            is_base || !self.is_player_discoverable,
            "is_player_discoverable",
            "is for outlaw bases only",
        );
        for (field, object) in
            [("discovery_requirements", &self.discovery_requirements), ("defenses", &self.defenses)]
        {
            faults.require(is_base || object.is_none(), field, "is for outlaw bases only");
            object.iter().for_each(|object| faults.json(field, object));
        }
    }
}
