//! What a game master does to steer the story: orders, moves, flags and the game's own data.

use npc_api::ToWire;
use npc_api::v1::{
    ClearDirectiveRequest, Directive, LocationRef, LocationType, MoveNpcRequest, NpcActivity,
    PatchNpcDataRequest, SetDirectiveRequest, SetFlagsRequest,
};
use serde_json::{Map, Value};

use super::form::{Control, Filled, Input};
use super::npc::{is, is_alive};
use super::subject::{Kind, Subject};
use super::{Act, Wording};
use crate::parts;
use crate::problem::Result;
use crate::words::Word;

/// Holding an NPC again replaces the earlier hold, and no other order.
const HOLD_KEY: &str = "hold";
/// A hold is for someone who stands in front of a player, so it outranks ordinary orders.
const HOLD_PRIORITY: i32 = 1_000;

pub fn acts() -> Vec<Act> {
    vec![
        order(Kind::Npc, "order").when(|subject| is(subject, |npc| !parts::is_gone(npc))),
        order(Kind::Roster, "order-roster"),
        clear(Kind::Npc, "clear")
            .when(|subject| is(subject, |npc| npc.directives.iter().any(|order| order.roster_id.is_empty()))),
        clear(Kind::Roster, "clear-roster")
            .when(|subject| matches!(subject, Subject::Roster(roster) if !roster.directives.is_empty())),
        hold(),
        move_to(),
        flags(Kind::Npc, "flags").when(|subject| is(subject, |npc| !parts::is_gone(npc))),
        flags(Kind::Region, "region-flags"),
        patch_data(),
    ]
}

/// The subject's id as an NPC's, or else as that of a roster or a region. The other is empty.
fn npc_or_other(form: &Filled<'_>) -> (String, String) {
    if form.target.npc.is_some() { (form.id(), String::new()) } else { (String::new(), form.id()) }
}

fn set_directive(form: &Filled<'_>, directive: Directive) -> Result<SetDirectiveRequest> {
    let (npc_id, roster_id) = npc_or_other(form);
    let directive = Directive { duration: Some(form.duration()?), reason: form.text("reason"), ..directive };
    Ok(SetDirectiveRequest { npc_id, roster_id, directive: Some(directive), request_id: form.request_id() })
}

fn order(kind: Kind, name: &'static str) -> Act {
    let wording = Wording {
        button: "Give an order",
        about: "An order outranks the schedule, and yields to fights. Of several, the one of highest priority is in force.",
        done: "The order is given.",
    };
    let activities = NpcActivity::all().into_iter().filter(|activity| *activity <= NpcActivity::Survey);
    let inputs = vec![
        Input::new("activity", "Activity", Control::Choice(parts::choices(activities))).default("patrol"),
        Input::new("sector", "Sector", Control::Sector).optional().hint("At home, if left empty"),
        Input::duration("For", "2h"),
        Input::new("label", "Label", Control::Text).optional().hint("The game's own word for it"),
        Input::new("priority", "Priority", Control::Number).default("0"),
        Input::new("key", "Key", Control::Text).optional().hint("It replaces the order with the same key"),
        Input::reason(),
    ];
    Act::new(kind, name, wording, inputs, |form| {
        let place =
            form.optional_sector()?.map(|id| LocationRef { sector_id: Some(id), ..Default::default() });
        let directive = Directive {
            activity: NpcActivity::number(&form.text("activity"))?,
            location_type: if place.is_some() { LocationType::Sector } else { LocationType::Home }.into(),
            location_ref: place,
            label: form.text("label"),
            priority: form.number("priority")?,
            key: form.text("key"),
            ..Default::default()
        };
        set_directive(form, directive)
    })
}

fn clear(kind: Kind, name: &'static str) -> Act {
    let wording = Wording {
        button: "Clear orders",
        about: "Ends orders early. Those that were given to a roster are cleared on the roster's page.",
        done: "The orders are cleared.",
    };
    let inputs = vec![Input::new("key", "Key", Control::Text).optional().hint("All of them, if left empty")];
    Act::new(kind, name, wording, inputs, |form| {
        let (npc_id, roster_id) = npc_or_other(form);
        Ok(ClearDirectiveRequest { npc_id, roster_id, key: form.text("key"), request_id: form.request_id() })
    })
}

fn hold() -> Act {
    let wording = Wording {
        button: "Hold",
        about: "It stays where it is, as for a conversation, and then goes on with what it was doing.",
        done: "It is held.",
    };
    Act::new(Kind::Npc, "hold", wording, vec![Input::duration("For", "30m"), Input::reason()], |form| {
        let (key, location_type) = (HOLD_KEY.to_owned(), LocationType::Here.into());
        set_directive(form, Directive { key, priority: HOLD_PRIORITY, location_type, ..Default::default() })
    })
    .when(is_alive)
}

fn move_to() -> Act {
    let wording = Wording {
        button: "Move",
        about: "It is in the sector at once, and goes on from there with what it was doing.",
        done: "It is moved.",
    };
    Act::new(Kind::Npc, "move", wording, vec![Input::new("sector", "Sector", Control::Sector)], |form| {
        Ok(MoveNpcRequest {
            npc_ids: vec![form.id()],
            sector_id: form.sector()?,
            request_id: form.request_id(),
        })
    })
    .when(|subject| is(subject, |npc| npc.current_sector_id.is_some()))
}

fn flags(kind: Kind, name: &'static str) -> Act {
    let wording = Wording {
        button: "Set flags",
        about: "Flags, such as rain, choose among the variants of a schedule. A change takes effect at once.",
        done: "The flags are set.",
    };
    let inputs = vec![
        Input::new("add", "Set", Control::Text).optional().hint("With commas between them"),
        Input::new("remove", "Remove", Control::Text).optional(),
    ];
    Act::new(kind, name, wording, inputs, |form| {
        let list = |name| {
            let text = form.text(name);
            text.split(',').map(str::trim).filter(|flag| !flag.is_empty()).map(str::to_owned).collect()
        };
        let (npc_id, region_id) = npc_or_other(form);
        Ok(SetFlagsRequest {
            region_id,
            npc_id,
            add: list("add"),
            remove: list("remove"),
            request_id: form.request_id(),
        })
    })
}

fn patch_data() -> Act {
    let wording = Wording {
        button: "Patch data",
        about: "Merges JSON into the game's own data. A null removes its key, and other keys stay as they are.",
        done: "The data is patched.",
    };
    let inputs =
        vec![Input::new("patch", "Patch", Control::Lines).hint(r#"Such as {"mood": "wary", "debt": null}"#)];
    Act::new(Kind::Npc, "data", wording, inputs, |form| {
        let patch: Map<String, Value> = serde_json::from_str(&form.text("patch"))
            .map_err(|error| form.fault("patch", &format!("must be a JSON object ({error})")))?;
        let patch = Some(patch.to_wire());
        Ok(PatchNpcDataRequest {
            npc_id: form.id(),
            patch,
            etag: String::new(),
            request_id: form.request_id(),
        })
    })
    .when(|subject| is(subject, |npc| !parts::is_gone(npc)))
}
