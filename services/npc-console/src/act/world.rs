//! What can be done to the clock, a region, a roster or a fight.

use npc_api::v1::{
    AdvanceClockRequest, Clock, ClockMode, PauseRegionRequest, RequestResponseRequest,
    ResolveEngagementRequest, ResumeRegionRequest, Roster, UpdateClockRequest, UpdateRosterRequest,
};
use prost_types::FieldMask;

use super::form::{Control, Input};
use super::subject::{Kind, Subject};
use super::{Act, Wording};

pub fn acts() -> Vec<Act> {
    vec![pace(), advance(), dispatch(), pause(), resume(), resize(), resolve()]
}

fn mask(paths: &[&str]) -> Option<FieldMask> {
    Some(FieldMask { paths: paths.iter().map(|&path| path.to_owned()).collect() })
}

fn pace() -> Act {
    let wording = Wording {
        button: "Set the pace",
        about: "Sets how fast world time passes. Once it is ahead of real time, it cannot become real again until real time catches up.",
        done: "The clock is set.",
    };
    let inputs = vec![
        Input::new("pace", "Pace", Control::Text)
            .hint("real, manual, or a factor such as 60x")
            .default("60x"),
    ];
    Act::new(Kind::World, "pace", wording, inputs, |form| {
        let (mode, factor) = match form.text("pace").to_lowercase().as_str() {
            "real" => (ClockMode::Real, 0.0),
            "manual" => (ClockMode::Manual, 0.0),
            other => {
                let factor = other.trim_end_matches(['x', '×']).parse();
                (
                    ClockMode::Scaled,
                    factor
                        .map_err(|_| form.fault("pace", "must be real, manual, or a factor such as 60x"))?,
                )
            }
        };
        let clock = Some(Clock { mode: mode.into(), factor, ..Default::default() });
        Ok(UpdateClockRequest {
            clock,
            update_mask: mask(&["mode", "factor"]),
            request_id: form.request_id(),
        })
    })
    .for_good()
}

fn advance() -> Act {
    let wording = Wording {
        button: "Advance the clock",
        about: "World time jumps forward, and the scheduler catches up. It never goes back.",
        done: "The clock is advanced.",
    };
    Act::new(Kind::World, "advance", wording, vec![Input::duration("By", "1h")], |form| {
        Ok(AdvanceClockRequest {
            duration: Some(form.duration()?),
            wait: false,
            request_id: form.request_id(),
        })
    })
    .when(|subject| matches!(subject, Subject::World(clock) if clock.mode() != ClockMode::Real))
    .for_good()
}

fn dispatch() -> Act {
    let wording = Wording {
        button: "Send a squad",
        about: "The nearest NPCs of a faction who are on duty go to a sector, as they would for an offence.",
        done: "The call has gone out.",
    };
    let inputs = vec![
        Input::new("sector", "Sector", Control::Sector),
        Input::new("faction", "Faction code", Control::Faction),
        Input::new("size", "How many", Control::Number).default("2"),
    ];
    Act::new(Kind::Region, "dispatch", wording, inputs, |form| {
        Ok(RequestResponseRequest {
            sector_id: form.sector()?,
            faction_code: form.text("faction"),
            squad_size: form.number("size")?,
            request_id: form.request_id(),
            include_captain: false,
        })
    })
}

fn pause() -> Act {
    let wording = Wording {
        button: "Pause",
        about: "Nothing moves in the region until it is resumed. The world's clock goes on.",
        done: "The region is paused.",
    };
    Act::new(Kind::Region, "pause", wording, Vec::new(), |form| {
        Ok(PauseRegionRequest { region_id: form.id(), request_id: form.request_id() })
    })
    .when(|subject| matches!(subject, Subject::Region(region) if !region.paused))
}

fn resume() -> Act {
    let wording = Wording {
        button: "Resume",
        about: "The region catches up with the world's clock.",
        done: "The region is running.",
    };
    Act::new(Kind::Region, "resume", wording, Vec::new(), |form| {
        Ok(ResumeRegionRequest { region_id: form.id(), request_id: form.request_id() })
    })
    .when(|subject| matches!(subject, Subject::Region(region) if region.paused))
}

fn resize() -> Act {
    let wording = Wording {
        button: "Resize",
        about: "New seats are filled with recruits. With fewer seats, nobody is removed: they close as their holders leave.",
        done: "The roster is resized.",
    };
    let seats = Input::new("seats", "Seats", Control::Number)
        .default_from(|target| target.roster.as_ref().map_or(0, |roster| roster.target_count).to_string());
    Act::new(Kind::Roster, "resize", wording, vec![seats], |form| {
        let roster =
            Some(Roster { id: form.id(), target_count: form.number("seats")?, ..Default::default() });
        Ok(UpdateRosterRequest {
            roster,
            update_mask: mask(&["target_count"]),
            request_id: form.request_id(),
        })
    })
}

fn resolve() -> Act {
    let wording = Wording {
        button: "End",
        about: "Everyone in the fight goes back to their schedule. A call that is still waiting is called off.",
        done: "The fight is over.",
    };
    Act::new(Kind::Fight, "resolve", wording, Vec::new(), |form| {
        Ok(ResolveEngagementRequest {
            engagement_id: form.id(),
            npc_ids: Vec::new(),
            request_id: form.request_id(),
        })
    })
}
