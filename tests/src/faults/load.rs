//! Callers that behave as the manual asks: they retry with the same `request_id`, on any replica.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use npc_api::Call;
use npc_api::v1::*;
use npc_core::Reason;

use serde_json::json;

use crate::build::{civilian, duration, new_id, object};
use crate::{Api, Mirror, PATIENCE, at_once, msg};

/// The name of the NPC whose arrival tells the watcher that it has seen everything.
pub const LAST: &str = "The Last";
/// So that batches are in flight when a fault strikes.
const MEDALS_AT_ONCE: usize = 8;
const PAUSE: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct Ledger {
    /// Each NPC that was created, by id, with its name, its medals and its death.
    lives: BTreeMap<String, (String, Vec<String>, Death)>,
    /// Those of them that a player met.
    met: BTreeSet<String>,
    pub retries: usize,
}

/// Repeats a call until it is answered, and says how often it had to.
pub fn insist<C: Call>(replicas: &[Api], request: C) -> (C::Response, usize) {
    insist_despite(replicas, &[], request)
}

fn insist_despite<C: Call>(replicas: &[Api], also_retried: &[Reason], request: C) -> (C::Response, usize) {
    let (started, first) = (Instant::now(), uuid::Uuid::new_v4().as_bytes()[0].into());
    for (retries, api) in replicas.iter().cycle().skip(first).enumerate() {
        let hurried = Api(npc_api::Client { timeout: Some(Duration::from_secs(1)), ..api.0.clone() });
        match hurried.call(request.clone()) {
            Ok(answer) => return (answer, retries),
            Err(status) => {
                let may_pass = npc_api::reason_of(&status).is_none_or(|reason| {
                    matches!(reason, Reason::Unavailable | Reason::DeadlineExceeded | Reason::Overloaded)
                        || also_retried.contains(&reason)
                });
                assert!(may_pass && started.elapsed() < PATIENCE, "{} failed: {status:?}", C::NAME);
                std::thread::sleep(PAUSE);
            }
        }
    }
    unreachable!("there is a replica")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Servers {
    Current,
    /// Some are of the last release, which lacks the newer calls, and answers `INTERNAL` once it is outdated.
    Upgrading,
}

/// Writes until it is stopped.
pub fn write(
    replicas: &[Api],
    servers: Servers,
    region: &Region,
    stop: &AtomicBool,
    acknowledged: &AtomicUsize,
) -> Ledger {
    let mut ledger = Ledger::default();
    let also_retried: &[Reason] = if servers == Servers::Upgrading { &[Reason::Internal] } else { &[] };
    macro_rules! send {
        ($name:ident { $($fields:tt)* }) => {{
            let (answer, retries) = insist_despite(replicas, also_retried, msg!($name { request_id: new_id(), $($fields)* }));
            ledger.retries += retries;
            acknowledged.fetch_add(1, Ordering::Relaxed);
            answer
        }};
    }
    while !stop.load(Ordering::Relaxed) {
        let (name, mut medals) = (new_id(), Vec::from_iter((0..MEDALS_AT_ONCE).map(|_| new_id())));
        let id = send!(CreateNpcRequest { npc: civilian(&name, region) }).npc.unwrap().id;
        let award = |index: usize| {
            let request =
                msg!(AwardMedalRequest { request_id: new_id(), npc_id: &id, medal_id: &medals[index] });
            insist_despite(replicas, also_retried, request).1
        };
        ledger.retries += at_once(MEDALS_AT_ONCE, award).into_iter().sum::<usize>();
        acknowledged.fetch_add(MEDALS_AT_ONCE, Ordering::Relaxed);
        medals.sort();

        if servers == Servers::Current {
            // A player meets it.
            let (here, there) = (region.first_sector_id, region.first_sector_id + 1);
            let place = msg!(LocationRef { sector_id: here });
            let order = msg!(Directive {
                key: "talk",
                activity: NpcActivity::Patrol,
                location_type: LocationType::Sector,
                location_ref: place,
                duration: duration("300d")
            });
            assert_eq!(send!(SetDirectiveRequest { npc_id: &id, directive: order }).replaced_count, 0);
            send!(MoveNpcRequest { npc_ids: vec![id.clone()], sector_id: here });
            send!(PatchNpcDataRequest { npc_id: &id, patch: object(json!({"met": &name})) });
            let fight = send!(BeginCombatRequest { npc_ids: vec![id.clone()] }).engagement.unwrap().id;
            send!(MoveEngagementRequest { engagement_id: fight, sector_id: there });
            send!(SetFlagsRequest { npc_id: &id, add: vec!["met".to_owned()] });
            ledger.met.insert(id.clone());
        }
        let death = send!(ReportDeathRequest { npc_id: &id, destruction_cause: DestructionCause::Combat })
            .death
            .unwrap();
        ledger.lives.insert(id, (name, medals, death));
        std::thread::sleep(PAUSE);
    }
    ledger
}

pub fn watch(replicas: &[Api], stop: &AtomicBool) -> Mirror {
    let mut mirror = Mirror::default();
    for api in replicas.iter().cycle().take_while(|_| !stop.load(Ordering::Relaxed)) {
        let mut stream = api.watch(msg!(WatchEventsRequest { snapshot: true, cursor: &mirror.cursor }));
        while let Ok(message) =
            stream.as_mut().map_err(|status| status.clone()).and_then(|watch| watch.try_next()).inspect_err(
                |status| {
                    assert_ne!(
                        npc_api::reason_of(status),
                        Some(Reason::CursorExpired),
                        "an event that was delivered has been lost"
                    );
                },
            )
        {
            let is_done =
                message.events.iter().any(|event| event.npc.as_ref().is_some_and(|npc| npc.name == LAST));
            mirror.take(message);
            if is_done || stop.load(Ordering::Relaxed) {
                return mirror;
            }
        }
        std::thread::sleep(PAUSE);
    }
    mirror
}

/// Every acknowledged write is there, once, and nothing else is.
pub fn assert_kept(ledgers: &[Ledger], npcs: &[Npc], deaths: &[Death]) {
    let expected: BTreeMap<_, _> = ledgers.iter().flat_map(|ledger| &ledger.lives).collect();
    let written: Vec<_> = npcs.iter().filter(|npc| !npc.key.is_empty() && npc.name != LAST).collect();
    assert_eq!((written.len(), deaths.len()), (expected.len(), expected.len()));
    let deaths: BTreeMap<_, _> = deaths.iter().map(|death| (&death.npc_id, death)).collect();
    for npc in written {
        let mut medals: Vec<_> = npc
            .role_history
            .iter()
            .flat_map(|history| &history.decorations)
            .map(|medal| medal.medal_id.clone())
            .collect();
        medals.sort();
        assert_eq!(expected[&npc.id], &(npc.name.clone(), medals, deaths[&npc.id].clone()));
        if ledgers.iter().any(|ledger| ledger.met.contains(&npc.id)) {
            assert_eq!(
                (&npc.data, &npc.flags),
                (&Some(object(json!({"met": npc.name}))), &vec!["met".to_owned()])
            );
        }
    }
}
