//! The world's behaviours, as functions of a [`Region`](crate::Region).
//!
//! The folders are layers. A rule may use those of its own folder and of the folders above it in
//! this list, and its imports show which it does.
//!
//! 1. `ground`
//! 2. `movement`
//! 3. `duty`
//! 4. `life`
//! 5. `authoring`
//! 6. `time`
//! 7. `report`

mod authoring;
mod duty;
mod ground;
mod life;
mod movement;
mod report;
mod time;

pub use self::authoring::apply::{Applied, Reapply, apply};
pub use self::authoring::as_spec::as_spec;
pub use self::authoring::author::{create_npc, spawn_from_definition, update_npc};
pub use self::authoring::lodging::{delete_lodging, write_lodging};
pub use self::authoring::map_change::update_map;
pub use self::authoring::pack::{Pack, PackOutcome, PackTarget, apply_pack};
pub use self::duty::chase::{move_engagement, move_npcs};
pub use self::life::data::patch_data;
pub use self::movement::flags::{set_npc_flags, set_region_flags};
pub use self::report::preview::{Preview, preview};
pub use self::time::forecast::{Forecast, Subject, forecast, forecast_end};

pub use self::authoring::recover::recover;
pub use self::authoring::region::{rename, set_paused};
pub use self::authoring::roster::{create_roster, delete_roster, write_roster};
pub use self::duty::directive::{
    Tally, clear_npc_directives, clear_roster_directives, direct_npc, direct_roster,
};
pub use self::duty::dispatch::request_response;
pub use self::duty::engagement::{begin_combat, confirm_arrival, extend_engagement, resolve_engagement};
pub use self::duty::shift::set_handoff_notes;
pub use self::life::career::{award_medal, retire};
pub use self::life::death::{report_death, respawn_now};
pub use self::life::promotion::promote;
pub use self::life::removal::{delete_npc, delete_region, forget};
pub use self::life::ship::{assign_ship, lose_ship};
pub use self::life::transfer::reassign;
pub use self::report::explain::{Cause, Explanation, explain};
pub use self::report::invariants::{Invariant, Violation, check, check_among};
pub use self::report::squad::squads;
pub use self::time::tick::{Pace, advance};

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    const LAYERS: [&str; 7] = ["ground", "movement", "duty", "life", "authoring", "time", "report"];

    #[test]
    fn no_rule_uses_a_later_layer() {
        for (index, layer) in LAYERS.iter().enumerate() {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rule").join(layer);
            for path in
                fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
            {
                let source = fs::read_to_string(&path).unwrap();
                let rules = source.split("#[cfg(test)]").next().unwrap();
                for later in &LAYERS[index + 1..] {
                    assert!(!rules.contains(&format!("rule::{later}")), "{} uses {later}", path.display());
                }
            }
        }
    }
}
