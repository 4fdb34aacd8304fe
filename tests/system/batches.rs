//! Commands that commit together, and regions that are busy.

use std::sync::Arc;
use std::time::Duration;

use npc_core::{NpcId, rule};
use npc_store::{Call, Command, Receipt, Target, Verdict};

use crate::prelude::*;

fn officers(first_sector: i32, count: usize) -> RegionSpec {
    let npcs = Vec::from_iter((0..count).map(|n| officer(&format!("{first_sector}-{n}"), first_sector)));
    line_from(first_sector, 2, json!({"npcs": npcs}))
}

fn ids_in(system: &System, region: &Region) -> Vec<String> {
    system.npcs().into_iter().filter(|npc| npc.home_region_id == region.id).map(|npc| npc.id).collect()
}

fn medals(system: &System, id: &str) -> Vec<String> {
    let history = system.npc(id).role_history.unwrap_or_default();
    history.decorations.into_iter().map(|medal| medal.medal_id).collect()
}

/// Answers with the medal's name. One that is called `regretted` is awarded, and then refused.
fn award(id: &str, medal: &'static str) -> Command {
    let id: NpcId = id.parse().unwrap();
    let rule = Box::new(move |region: &mut npc_core::Region<'_>| {
        rule::award_medal(region, id, medal, "")?;
        if medal == "regretted" { Err(Reason::InUse.because("on second thoughts")) } else { Ok(medal.into()) }
    });
    Command { call: Call::within(PATIENCE), receipt: None, target: Target::Npc(id), recall: None, rule }
}

fn run(system: &System, commands: &[Command]) -> Vec<String> {
    let word = |verdict| match verdict {
        Verdict::Answered(answer) => String::from_utf8(answer).unwrap(),
        Verdict::Refused(error) => error.reason().to_string(),
        Verdict::Busy(_) => "busy".to_owned(),
        Verdict::Postponed => "postponed".to_owned(),
    };
    system.store.run_batch(&Vec::from_iter(commands), None).unwrap().into_iter().map(word).collect()
}

/// A busy machine may run out of a batch's time, so what is postponed goes into the next.
fn run_all(system: &System, mut commands: Vec<Command>) -> Vec<String> {
    let mut words = Vec::new();
    while !commands.is_empty() {
        let ended = run(system, &commands).into_iter().take_while(|word| word != "postponed");
        let count = ended.map(|word| words.push(word)).count();
        commands.drain(..count);
    }
    words
}

#[test]
fn a_refused_or_late_command_leaves_no_trace_and_each_event_names_its_own_caller() {
    let (system, region) = System::with(officers(1, 1));
    let ada = ids_in(&system, &region).remove(0);
    let by = |caller: &str, mut command: Command| {
        command.call.caller = Some(Arc::from(caller));
        command
    };
    let commands = vec![
        by("north", award(&ada, "first")),
        by("south", award(&ada, "regretted")),
        Command { call: Call::within(Duration::ZERO), ..award(&ada, "late") },
        award(&new_id(), "lost"),
        by("east", award(&ada, "second")),
    ];
    assert_eq!(run_all(&system, commands), ["first", "IN_USE", "DEADLINE_EXCEEDED", "NOT_FOUND", "second"]);
    assert_eq!(medals(&system, &ada), ["first", "second"]);
    let decorated = system.events_like(EventKind::NpcDecorated);
    assert_eq!(Vec::from_iter(decorated.iter().map(|event| &*event.caller)), ["north", "east"]);
    assert_eq!(decorated[1].npc.as_deref(), Some(&system.npc(&ada)));
}

#[test]
fn a_retry_in_the_batch_of_its_original_waits_for_the_next_and_gets_the_first_answer() {
    let (system, region) = System::with(officers(1, 1));
    let (ada, id) = (ids_in(&system, &region).remove(0), new_id().parse().unwrap());
    let sent = |medal, fingerprint| Command {
        receipt: Some(Receipt { id, fingerprint: vec![fingerprint] }),
        ..award(&ada, medal)
    };
    let commands = [sent("first", 1), sent("twin", 1), sent("other", 2)];
    assert_eq!(run(&system, &commands), ["first", "postponed", "postponed"]);
    assert_eq!(run(&system, &commands[1..]), ["first", "REQUEST_ID_REUSED"]);
    assert_eq!(medals(&system, &ada), ["first"]);
}

#[test]
fn a_batch_takes_as_many_statements_as_one_command_and_skips_a_locked_region() {
    let system = System::start();
    let regions = [1, 11, 21].map(|first| system.provision(officers(first, 4)));
    let everyone = regions.each_ref().map(|region| ids_in(&system, region)).concat();
    let statements = |ids: &[String], medal| {
        let before = system.store.statement_count();
        run(&system, &Vec::from_iter(ids.iter().map(|id| award(id, medal))));
        system.store.statement_count() - before
    };
    // The first batches on each connection fill the caches, and look up types.
    ["a", "b", "c"].into_iter().for_each(|medal| _ = statements(&everyone, medal));
    assert_eq!(statements(&everyone, "all"), statements(&everyone[..1], "one"));

    let mut holder = system.sql();
    holder.run(&format!("BEGIN; SELECT FROM regions WHERE id = '{}' FOR UPDATE", regions[0].id));
    assert_eq!(run(&system, &[award(&everyone[0], "x"), award(&everyone[4], "y")]), ["busy", "y"]);
}

fn await_writes(system: &System, count: usize) {
    eventually("the writes to arrive", || metric(&system.registry, "npc_writes_unanswered") == count as f64);
}

/// Sends the calls while no region can be locked, so that all but the first few wait for the same batch.
fn together<T: Send>(system: &System, count: usize, call: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let mut holder = system.sql();
    holder.run("BEGIN; LOCK regions IN EXCLUSIVE MODE");
    std::thread::scope(|scope| {
        let callers = scope.spawn(|| at_once(count, call));
        await_writes(system, count);
        holder.run("COMMIT");
        callers.join().unwrap()
    })
}

#[test]
fn a_command_that_the_database_refuses_fails_alone() {
    let (mut system, region) = System::with(officers(1, 12));
    system.expects_damage = true;
    system.sql().run("ALTER TABLE npc_characters ADD CHECK (role_history::text NOT LIKE '%cursed%')");
    let ids = ids_in(&system, &region);
    let medal = |index: usize| if index % 4 == 3 { "cursed" } else { "star" };
    let refusals = together(&system, 12, |index| {
        let request =
            msg!(AwardMedalRequest { npc_id: &ids[index], medal_id: medal(index), request_id: new_id() });
        system.call(request).err().and_then(|status| npc_api::reason_of(&status))
    });
    assert_eq!(refusals, [[None, None, None, Some(Reason::Internal)]; 3].concat());
    assert_eq!(Vec::from_iter(ids.iter().map(|id| medals(&system, id).len())), [[1, 1, 1, 0]; 3].concat());
    assert_eq!(system.violations(), []);
}

#[test]
fn reports_of_one_death_that_wait_together_all_get_that_death() {
    let (system, region) = System::with(officers(1, 1));
    let (ada, fight) = (ids_in(&system, &region).remove(0), new_id());
    let deaths = together(&system, 8, |_| {
        system.ok(msg!(ReportDeathRequest {
            npc_id: &ada,
            combat_log_id: &fight,
            destruction_cause: DestructionCause::Combat,
            request_id: new_id()
        }))
    });
    assert_eq!(deaths, vec![deaths[0].clone(); 8]);
    assert_eq!(system.events_like(EventKind::NpcDied).len(), 1);
}

#[test]
fn writers_that_wait_for_a_locked_region_hold_two_connections_and_delay_no_neighbour() {
    let system = System::start();
    let [locked, free] = [1, 11].map(|first| system.provision(officers(first, 20)));
    let (waiting, neighbour) = (ids_in(&system, &locked), ids_in(&system, &free).remove(0));
    let mut watch = system.watch(msg!(WatchEventsRequest { region_ids: vec![free.id.clone()] })).unwrap();
    let mut holder = system.sql();
    holder.run(&format!("BEGIN; SELECT FROM regions WHERE id = '{}' FOR UPDATE", locked.id));
    let blocked = || {
        system.sql().number(
            "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()",
        )
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            at_once(40, |index| match waiting.get(index) {
                Some(id) => _ = system.ok(msg!(AwardMedalRequest { npc_id: id, medal_id: "patience" })),
                None => _ = system.ok(msg!(CreateNpcRequest { npc: civilian("Late", &locked) })),
            })
        });
        await_writes(&system, 40);
        eventually("one waiter of each kind", || blocked() == 2);

        system.ok(msg!(AwardMedalRequest { npc_id: &neighbour, medal_id: "luck" }));
        system.ok(msg!(CreateNpcRequest { npc: civilian("Prompt", &free) }));
        watch.until(|event| event.kind() == EventKind::NpcDecorated);
        assert_eq!(medals(&system, &neighbour), ["luck"]);
        assert_eq!((http_get(system.registry.probes, "/readyz").0, blocked() <= 2), (200, true));
        holder.run("COMMIT");
    });
    assert!(waiting.iter().all(|id| medals(&system, id) == ["patience"]));
    assert_eq!(ids_in(&system, &locked).len(), 40);
}

#[test]
fn a_worker_that_must_be_brief_serves_regions_on_time_and_leaves_a_large_one_behind() {
    let system = System::start();
    let large = system.provision(line(4, json!({"rosters": [roster("marshal", 2100, 1)]})));
    system.move_clock(span("20m"));
    let punctual = system.provision(line_from(11, 4, json!({"rosters": [roster("marshal", 3, 11)]})));
    let due = system.ok(msg!(GetRegionRequest { id: &punctual.id })).region.unwrap().next_due_at;
    system.move_clock(time(due) - system.now());
    system.sql().run(&format!(
        "UPDATE regions SET next_due_at = region_time WHERE id = '{}' AND next_due_at > region_time",
        large.id
    ));
    let claimed = |claim| {
        Vec::from_iter(
            system.store.tick(claim, &mut Vec::new()).unwrap().regions.iter().map(ToString::to_string),
        )
    };
    let brief = npc_store::Claim { must_be_brief: true, on_time_first: true, ..Default::default() };
    assert_eq!((claimed(brief), claimed(brief)), (vec![punctual.id], vec![]));
    assert_eq!(claimed(Default::default()), [large.id]);
}

#[test]
fn an_idle_tick_says_how_soon_work_is_due_by_the_wall_clock_if_the_clock_runs() {
    let system = System::start();
    let next_due_in = || system.ticker.run_once().unwrap().next_due_in;
    assert_eq!(next_due_in(), None);
    system.ok(msg!(UpdateClockRequest { clock: msg!(Clock { mode: ClockMode::Scaled, factor: 120.0 }) }));
    // Nothing is due, but a call could start a hop of a minute at any moment.
    assert_eq!(next_due_in(), Some(Duration::from_millis(500)));
}

#[test]
fn a_batch_keeps_its_regions_next_due_time_exact() {
    let (system, region) = System::with(officers(1, 2));
    let ids = ids_in(&system, &region);
    let order = |id: &str, length: &str| {
        let directive = msg!(Directive { activity: Patrol, duration: duration(length) });
        system.ok(msg!(SetDirectiveRequest { npc_id: id, directive: directive }));
    };
    let assert_exact = || {
        let gap = "SELECT extract(epoch FROM next_due_at - (SELECT min(due_at) FROM npc_positions))::bigint FROM regions";
        assert_eq!(system.sql().number(gap), 0);
    };
    for (index, length) in [(0, "20s"), (1, "30s"), (1, "10s"), (1, "40s"), (0, "50s")] {
        order(&ids[index], length);
        assert_exact();
        system.ok(msg!(AwardMedalRequest { npc_id: &ids[index], medal_id: length }));
        assert_exact();
    }
}
