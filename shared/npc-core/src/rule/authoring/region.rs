//! Changes to a region's own row.

use crate::data::EventKind;
use crate::{Faults, Region, Result, limits};

pub fn rename(region: &mut Region<'_>, display_name: Option<String>) -> Result<()> {
    Faults::gather(|faults| {
        display_name.iter().for_each(|text| faults.text("display_name", text, limits::NAME))
    })?;
    if region.state().display_name != display_name {
        region.state_mut().display_name = display_name;
        announce_region(region, "was renamed");
    }
    Ok(())
}

pub fn set_paused(region: &mut Region<'_>, paused: bool) -> Result<()> {
    if std::mem::replace(&mut region.state_mut().paused, paused) != paused {
        announce_region(region, if paused { "was paused" } else { "was resumed" });
    }
    Ok(())
}

fn announce_region(region: &mut Region<'_>, what: &str) {
    region.revise();
    region.tell(region.story(EventKind::RegionUpdated, format!("Region {} {what}", region.state().name)));
}
