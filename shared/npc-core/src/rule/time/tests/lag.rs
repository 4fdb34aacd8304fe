//! What a caller starts is dated and timed by the clock, though its region is paused or its scheduler lags.

use crate::testing::*;

/// A world whose clock moves while its region does not.
struct Stalled {
    world: World,
    is_paused: bool,
}

impl Stalled {
    /// Runs a test once with a pause, and once with a scheduler that has stopped. The clock starts at 00:00.
    fn each_way(region: RegionSpec, test: impl Fn(&World, &Self)) {
        // The walker has work due every few minutes, which holds the region's own time back.
        let walker = person("Walker", Civilian, 1).living([patrol("00:00", "24:00", &[1, 2])]);
        for is_paused in [true, false] {
            let stalled = Self { world: World::new(region.clone().with(walker.clone())), is_paused };
            stalled.world.set_paused(is_paused);
            test(&stalled.world, &stalled);
        }
    }

    fn until(&self, time: &str) {
        if self.is_paused { self.world.go_to(time) } else { self.world.move_clock_to(time) }
    }

    fn resume_and_go_to(&self, time: &str) {
        self.world.set_paused(false);
        self.world.go_to(time);
    }
}

#[test]
fn a_lease_runs_from_the_clock() {
    Stalled::each_way(line(3).with(officer("Ada", 1)), |world, stalled| {
        stalled.until("02:00");
        let fight = world.fight("Ada");
        assert_eq!((fight.requested_at, fight.due_at), (at("02:00"), Some(at("03:00"))));
        stalled.until("02:30");
        assert_eq!(world.extend(&fight, Some("1h")).unwrap().due_at, Some(at("03:30")));
        stalled.resume_and_go_to("03:29");
        assert_eq!(world.status("Ada"), Status::Engaged);
        world.go_to("04:00");
        assert_eq!(world.times_of(EventKind::EngagementExpired), ["03:30"]);
    });
}

#[test]
fn a_game_that_renews_its_lease_on_time_keeps_its_fight() {
    Stalled::each_way(line(3).with(officer("Ada", 1)), |world, stalled| {
        let fight = world.fight("Ada");
        for time in ["00:50", "01:40", "02:30"] {
            stalled.until(time);
            world.extend(&fight, None).unwrap();
        }
        stalled.resume_and_go_to("03:29");
        assert_eq!(
            (world.reread(&fight).state, world.status("Ada")),
            (EngagementState::Active, Status::Engaged)
        );
    });
}

#[test]
fn a_raider_is_dead_for_fifteen_minutes_by_the_clock() {
    Stalled::each_way(line(3).with(person("Rex", HostileRaider, 1)), |world, stalled| {
        stalled.until("02:00");
        let death = world.kill("Rex");
        assert_eq!((death.killed_at, death.respawn_eligible_at), (at("02:00"), Some(at("02:15"))));
        stalled.resume_and_go_to("02:14:59");
        assert_eq!(refusal(world.try_kill("Rex")), Reason::NpcDead);
        world.go_to("03:00");
        assert_eq!(world.times_of(EventKind::NpcDied), ["02:00"]);
        assert_eq!(world.times_of(EventKind::NpcRespawned), ["02:15"]);
    });
}

#[test]
fn a_seat_is_refilled_by_the_clock() {
    let marshal = roster("marshal", 1, 1).but(|roster| roster.replacement_delay = Some(span("1h")));
    Stalled::each_way(line(3).with(marshal), |world, stalled| {
        stalled.until("02:00");
        world.kill(("marshal", 0));
        stalled.resume_and_go_to("04:00");
        assert_eq!(world.npc(("marshal", 0)).spawned_at, at("03:00"));
    });
}

#[test]
fn the_alert_counts_half_an_hour_of_the_clock() {
    Stalled::each_way(line(3).with(roster("marshal", 5, 1)), |world, stalled| {
        for (seat, time) in (0..).zip(["01:00", "02:00", "03:00", "03:10", "03:20"]) {
            stalled.until(time);
            world.kill(("marshal", seat));
        }
        assert_eq!(world.times_of(EventKind::MassKillAlert), ["03:20"]);
    });
}

#[test]
fn a_request_waits_fifteen_minutes_of_the_clock() {
    Stalled::each_way(line(3), |world, stalled| {
        stalled.until("02:00");
        world.request(offence(3, 1));
        stalled.resume_and_go_to("03:00");
        assert_eq!(world.times_of(EventKind::EngagementExpired), ["02:15"]);
    });
}

#[test]
fn responders_set_out_by_the_clock() {
    Stalled::each_way(line(3).with(officer("Ada", 1)), |world, stalled| {
        stalled.until("02:00");
        world.request(offence(3, 1));
        stalled.resume_and_go_to("02:30");
        assert_eq!(world.hops("Ada"), ["02:01 in 2", "02:02 in 3"]);
    });
}

#[test]
fn an_order_starts_and_ends_by_the_clock() {
    Stalled::each_way(line(3).with(officer("Ada", 1)), |world, stalled| {
        stalled.until("02:00");
        assert_eq!(refusal(world.direct("Ada", order("00:00", "01:00", Dine, 2))), Reason::InvalidInput);
        world.direct("Ada", order("00:00", "03:00", Dine, 2)).unwrap();
        stalled.resume_and_go_to("04:00");
        assert_eq!(world.hops("Ada"), ["02:01 in 2", "03:01 in 1"]);
    });
}

#[test]
fn a_newcomer_is_dated_by_the_clock_and_does_not_live_the_hours_before() {
    Stalled::each_way(line(3), |world, stalled| {
        stalled.until("12:30");
        world.create(commuter("Ada", 1, 2)).unwrap();
        stalled.resume_and_go_to("14:00");
        assert_eq!(world.hops("Ada"), ["13:01 in 2"]);
        let ada = world.npc("Ada");
        assert_eq!((ada.spawned_at, ada.career.graduates_at), (at("12:30"), Some(at("7d 12:30"))));
    });
}

#[test]
fn medals_transits_and_promotions_are_dated_by_the_clock() {
    let region = line(3).with(roster("marshal", 0, 1)).with(officer("Ada", 1)).with(commuter("Bo", 1, 2));
    Stalled::each_way(region, |world, stalled| {
        stalled.until("09:00");
        world.decorate("Ada").unwrap();
        world.reassign("Ada", "marshal").unwrap();
        world.promote("Bo", "marshal").unwrap();
        stalled.resume_and_go_to("13:00");
        assert_eq!(world.npc("Ada").role_history.decorations[0].awarded_at, at("09:00"));
        assert_eq!(world.times_of(EventKind::NpcReportedForDuty), ["10:00"]);
        assert_eq!(world.times_of(EventKind::NpcPromoted), ["12:00"], "not at the boundary of 08:00");
    });
}

#[test]
fn an_npc_that_is_released_takes_up_the_block_of_the_clock() {
    Stalled::each_way(line(3).with(commuter("Ada", 1, 3)), |world, stalled| {
        world.direct("Ada", order("00:00", "00:30", Dine, 1)).unwrap();
        let fight = world.fight("Ada");
        world.extend(&fight, Some("1d")).unwrap();
        stalled.until("14:00");
        world.resolve(&fight);
        stalled.resume_and_go_to("15:00");
        assert_eq!(world.hops("Ada"), ["14:01 in 2", "14:02 in 3"]);
    });
}

#[test]
fn so_does_one_whose_order_is_cancelled_and_one_that_is_moved() {
    Stalled::each_way(line(3).with(commuter("Ada", 1, 3)).with(commuter("Bo", 1, 3)), |world, stalled| {
        world.direct("Ada", errand("1d", Dine, 1)).unwrap();
        stalled.until("14:00");
        world.cancel_order("Ada", None);
        world.put(&["Bo"], 2).unwrap();
        stalled.resume_and_go_to("15:00");
        assert_eq!(world.hops("Ada"), ["14:01 in 2", "14:02 in 3"]);
        assert_eq!(world.hops("Bo"), ["14:01 in 3"]);
    });
}
