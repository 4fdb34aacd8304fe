//! Graduation, seniority, medals and retirement.

use crate::data::{Decoration, EventKind, Life, NpcId, Seniority};
use crate::rule::ground::guard;
use crate::rule::ground::guard::refuse;
use crate::rule::life::removal;
use crate::{Faults, Reason, Region, Result, limits};

pub(crate) fn graduate(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    region.edit(id, |npc| npc.career.graduates_at = None)?;
    region.announce(id, EventKind::NpcGraduated, "finished training")
}

pub(crate) fn make_senior(region: &mut Region<'_>, id: NpcId) -> Result<()> {
    region.edit(id, |npc| npc.career.seniority = Seniority::Senior)?;
    region.announce(id, EventKind::NpcBecameSenior, "reached senior rank")
}

pub fn award_medal(region: &mut Region<'_>, id: NpcId, medal_id: &str, reason: &str) -> Result<()> {
    Faults::gather(|faults| {
        faults.text("medal_id", medal_id, limits::NAME);
        faults.optional_text("reason", reason, limits::SENTENCE);
    })?;
    let npc = guard::living(region, id)?;
    if npc.role_history.decorations.len() >= limits::MEDALS {
        return refuse(&npc, Reason::LimitReached, "has as many medals as an NPC may");
    }
    let medal =
        Decoration { medal_id: medal_id.to_owned(), awarded_at: region.clock(), reason: reason.to_owned() };
    region.edit(id, |npc| npc.role_history.decorations.push(medal))?;
    region.announce(id, EventKind::NpcDecorated, format_args!("was awarded {medal_id}"))
}

pub fn retire(region: &mut Region<'_>, id: NpcId, reason: &str) -> Result<()> {
    Faults::gather(|faults| faults.optional_text("reason", reason, limits::SENTENCE))?;
    guard::free(region, id)?;
    removal::end_career(region, id, Life::Retired, if reason.is_empty() { "retired" } else { reason })?;
    region.announce(id, EventKind::NpcRetired, "retired")
}
