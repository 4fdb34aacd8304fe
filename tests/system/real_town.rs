//! A real town's schedules, against answers that were worked out from its source. Its licence keeps
//! it out of the project, so these tests are run by `make test-town TOWN=folder`.

use npc_core::{Galaxy, Pace, Span, Time, rule};
use npcctl::files::Pack;

use crate::prelude::*;

/// How long before each moment its flags are set.
const NOTICE: Span = Span::minutes(10);

struct Moment {
    time: Time,
    flags: Vec<String>,
    /// Each NPC's name, with its place and label.
    npcs: Vec<(String, [String; 2])>,
}

fn town_file(name: &str) -> String {
    format!("{}/{name}", std::env::var("NPC_TOWN").expect("NPC_TOWN names the folder of the town"))
}

fn moments() -> Vec<Moment> {
    let answers: Vec<Value> =
        serde_json::from_slice(&std::fs::read(town_file("ridgeside.answers.json")).unwrap()).unwrap();
    let moment = |answer: &Value| Moment {
        time: answer["time"].as_str().unwrap().parse().unwrap(),
        flags: serde_json::from_value(answer["flags"].clone()).unwrap(),
        npcs: (answer["npcs"].as_object().unwrap().iter())
            .map(|(name, seen)| (name.clone(), serde_json::from_value(seen.clone()).unwrap()))
            .collect(),
    };
    answers.iter().map(moment).collect()
}

/// `live` takes the world to a moment, given the flags to remove, and says where each NPC is and with what label.
fn assert_every_answer(mut live: impl FnMut(&Moment, Vec<String>) -> Vec<(String, [String; 2])>) {
    let (mut flags, mut checked, mut wrong) = (Vec::<String>::new(), 0, Vec::new());
    for moment in moments() {
        flags.retain(|flag| !moment.flags.contains(flag));
        let found = live(&moment, std::mem::replace(&mut flags, moment.flags.clone()));
        checked += moment.npcs.len();
        for answer in moment.npcs.iter().filter(|answer| !found.contains(answer)) {
            wrong.push(format!(
                "{}: {answer:?}, not {:?}",
                moment.time,
                found.iter().find(|it| it.0 == answer.0)
            ));
        }
    }
    assert_eq!((checked, wrong.len()), (4924, 0), "{:#?}", &wrong[..wrong.len().min(20)]);
}

#[test]
#[ignore = "needs the real town: make test-town"]
fn every_answer_holds_in_memory() {
    let mut pack = Pack::read(&[town_file("ridgeside.json").into()], false).unwrap();
    let contents = pack.check(&[]).unwrap();
    pack.finish().unwrap();
    let mut galaxy = Galaxy::new(SEED, at("00:00"));
    galaxy.apply_pack(contents.as_pack()).unwrap();
    let id = galaxy.regions().next().unwrap().id();
    assert_every_answer(|moment, remove| {
        galaxy.advance(moment.time - NOTICE, Pace::EveryHop).unwrap();
        galaxy.command(id, |region| rule::set_region_flags(region, &moment.flags, &remove)).unwrap();
        galaxy.advance(moment.time, Pace::EveryHop).unwrap();
        galaxy.take_events();
        let seen = |profile: npc_core::Profile| {
            let now = profile.whereabouts;
            (
                profile.npc.name.clone(),
                [now.sector_name, now.label].map(|text| text.unwrap_or_default().to_string()),
            )
        };
        galaxy.profiles().unwrap().into_iter().map(seen).collect()
    });
    assert_eq!(galaxy.check().unwrap(), []);
}

#[test]
#[ignore = "needs the real town: make test-town"]
fn every_answer_holds_through_the_services() {
    let system = System::start();
    system.npcctl(&["apply", &town_file("ridgeside.json")]).ok();
    let region_id = system.npcs().remove(0).home_region_id;
    let _scheduler = system.scheduler(&[]);
    let go_to = |time: Time| {
        system.move_clock(time - system.now());
        // The scheduler wakes once a second, so the test lends it a hand.
        system.tick();
        system.ok(msg!(AdvanceClockRequest { duration: duration("0s"), wait: true }));
    };
    assert_every_answer(|moment, remove| {
        go_to(moment.time - NOTICE);
        system.ok(msg!(SetFlagsRequest { region_id: &region_id, add: moment.flags.clone(), remove: remove }));
        go_to(moment.time);
        system.npcs().iter().map(|npc| (npc.name.clone(), crate::town::seen(npc))).collect()
    });
    crate::designer::assert_round_trip(&system);
}
