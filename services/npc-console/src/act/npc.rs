//! What can be done to an NPC.

use npc_api::v1::{
    AwardMedalRequest, DestructionCause, Npc, NpcStatus, PromoteNpcRequest, ReassignNpcRequest,
    RecoverNpcRequest, ReportDeathRequest, RespawnNpcRequest, RetireNpcRequest,
};

use super::form::{Control, Input};
use super::subject::{Kind, Subject};
use super::{Act, Wording};
use crate::parts;
use crate::words::Word;

pub fn acts() -> Vec<Act> {
    vec![recover(), respawn(), medal(), promote(), reassign(), retire(), kill()]
}

pub fn is(subject: Subject<'_>, holds: fn(&Npc) -> bool) -> bool {
    matches!(subject, Subject::Npc(npc) if holds(npc))
}

pub fn is_alive(subject: Subject<'_>) -> bool {
    is(subject, |npc| !parts::is_gone(npc) && npc.status() != NpcStatus::Respawning)
}

fn recover() -> Act {
    let wording = Wording {
        button: "Recover",
        about: "Puts a stranded or set-aside NPC back to work.",
        done: "It is back at work.",
    };
    let inputs = vec![
        Input::new("sector", "Where to put it", Control::Sector).optional().hint("At home, if left empty"),
    ];
    Act::new(Kind::Npc, "recover", wording, inputs, |form| {
        Ok(RecoverNpcRequest {
            npc_id: form.id(),
            sector_id: form.optional_sector()?,
            request_id: form.request_id(),
        })
    })
    .when(|subject| is(subject, parts::needs_help))
}

fn respawn() -> Act {
    let wording =
        Wording { button: "Respawn", about: "It returns now, without waiting.", done: "It is back." };
    Act::new(Kind::Npc, "respawn", wording, Vec::new(), |form| {
        Ok(RespawnNpcRequest { npc_id: form.id(), request_id: form.request_id() })
    })
    .when(|subject| is(subject, |npc| npc.status() == NpcStatus::Respawning))
}

fn medal() -> Act {
    let wording = Wording {
        button: "Award a medal",
        about: "Each medal adds to its combat and scanner modifiers, and to its claim to a promotion.",
        done: "The medal is awarded.",
    };
    let inputs =
        vec![Input::new("medal", "Medal", Control::Text).hint("The game's id for it"), Input::reason()];
    Act::new(Kind::Npc, "medal", wording, inputs, |form| {
        let (medal_id, reason) = (form.text("medal"), form.text("reason"));
        Ok(AwardMedalRequest { npc_id: form.id(), medal_id, reason, request_id: form.request_id() })
    })
    .when(is_alive)
}

fn promote() -> Act {
    let wording = Wording {
        button: "Promote",
        about: "It moves to another roster of its region and faction, when its present block ends.",
        done: "The promotion is pending.",
    };
    Act::new(
        Kind::Npc,
        "promote",
        wording,
        vec![Input::new("roster", "Roster", Control::NearRoster)],
        |form| {
            Ok(PromoteNpcRequest {
                npc_id: form.id(),
                roster_id: form.text("roster"),
                request_id: form.request_id(),
            })
        },
    )
    .when(is_alive)
}

fn reassign() -> Act {
    let wording = Wording {
        button: "Reassign",
        about: "It moves to a roster of any region, and is in transit for an hour.",
        done: "It is in transit.",
    };
    let inputs =
        vec![Input::new("roster", "Roster", Control::AnyRoster).hint("Its reference, as its page shows it")];
    Act::new(Kind::Npc, "reassign", wording, inputs, |form| {
        Ok(ReassignNpcRequest {
            npc_id: form.id(),
            roster_id: form.text("roster"),
            request_id: form.request_id(),
        })
    })
    .when(is_alive)
}

fn retire() -> Act {
    let wording = Wording {
        button: "Retire",
        about: "It leaves the world for good. If it holds a seat, a successor follows.",
        done: "It has retired.",
    };
    Act::new(Kind::Npc, "retire", wording, vec![Input::reason()], |form| {
        Ok(RetireNpcRequest { npc_id: form.id(), reason: form.text("reason"), request_id: form.request_id() })
    })
    .when(is_alive)
    .for_good()
}

fn kill() -> Act {
    let wording = Wording {
        button: "Report death",
        about: "The death is logged for ever. A raider returns; anyone else is gone, unless its roster or definition says otherwise.",
        done: "The death is logged.",
    };
    let inputs = vec![Input::new("cause", "Cause", Control::Choice(parts::choices(DestructionCause::all())))];
    Act::new(Kind::Npc, "kill", wording, inputs, |form| {
        let destruction_cause = DestructionCause::number(&form.text("cause"))?;
        Ok(ReportDeathRequest {
            npc_id: form.id(),
            destruction_cause,
            request_id: form.request_id(),
            ..Default::default()
        })
    })
    .when(is_alive)
    .for_good()
}
