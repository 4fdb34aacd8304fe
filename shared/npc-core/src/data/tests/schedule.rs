//! What makes a schedule valid.

use crate::testing::*;

fn check(schedule: &Schedule) -> Result<()> {
    Faults::gather(|faults| schedule.check(faults))
}

/// 96 blocks in each of 68 lists, which makes 6,528, all at one station.
fn crowded(station: &str) -> Schedule {
    let quarter = |index: u32| block_of_minutes(index * 15, index * 15 + 15, Dine, Some(at_station(station)));
    let day = Vec::from_iter((0..96).map(quarter));
    let cycle = schedule(day.clone()).cycling(60, (0..60).map(|number| (number, day.clone())));
    (0..7).fold(cycle, |schedule, weekday| schedule.on_weekday(weekday, day.clone()))
}

#[test]
fn blocks_may_meet_but_not_overlap_even_across_midnight() {
    let after_a_night =
        |start| check(&schedule([spend("22:00", "06:00", Sleep), spend(start, "07:00", Dine)]));
    after_a_night("06:00").unwrap();
    assert_eq!(faulty_fields(after_a_night("05:59")), ["blocks[1]"]);
}

#[test]
fn ten_activities_can_be_planned() {
    let can_be_planned = |activity: &&Activity| check(&schedule([all_day(**activity, 1)])).is_ok();
    assert_eq!(
        Vec::from_iter(Activity::ALL.iter().filter(can_be_planned).copied()),
        [Sleep, Commute, Patrol, WorkStation, Socialize, Dine, Train, Personal, Raid, Survey]
    );
}

#[test]
fn thousands_of_blocks_with_the_longest_station_ids_are_accepted() {
    check(&crowded(&"s".repeat(100))).unwrap();
}

#[test]
fn a_schedule_that_is_too_large_is_refused_with_the_true_cause() {
    let error = check(&crowded(&"🚀".repeat(100))).unwrap_err().to_string();
    assert!(error.contains("2611200 bytes") && !error.contains("waypoints"), "{error}");

    let long_routes = (0..96).map(|index| {
        block_of_minutes(index, index + 1, Patrol, Some(Place::PatrolRoute(Some(route(&[1; 256])))))
    });
    let error = check(&schedule(long_routes)).unwrap_err().to_string();
    assert!(error.contains("24672 blocks, waypoints"), "{error}");
}

#[test]
fn a_start_may_be_as_late_as_47_59_and_a_list_spans_at_most_24_hours() {
    let starts = |first, last| check(&schedule([from(first, Dine), from(last, Sleep)]));
    starts("24:00", "47:59").unwrap();
    starts("09:00", "32:59").unwrap();
    assert_eq!(faulty_fields(starts("24:30", "48:00")), ["blocks[1].start_minute"]);
    assert_eq!(faulty_fields(starts("09:00", "33:01")), ["blocks[1].start_minute"]);
    assert_eq!(
        faulty_fields(check(&schedule([from("09:00", Dine), spend("32:00", "10:00", Sleep)]))),
        ["blocks[1]"]
    );
}

#[test]
fn each_limit_is_allowed_and_one_more_is_not() {
    let holds = |limit: u32, field: &str, make: fn(u32) -> Schedule| {
        check(&make(limit)).unwrap();
        assert_eq!(faulty_fields(check(&make(limit + 1))), [field]);
    };
    holds(288, "blocks", |count| {
        schedule((0..count).map(|minute| block_of_minutes(minute, minute + 1, Dine, None)))
    });
    holds(366, "route_cycle.cycle_days", |days| schedule([]).cycling(days, []));
    holds(512, "variants", |count| {
        (0..count).fold(schedule([]), |it, n| it.unless(&n.to_string(), when_set(&[]), []))
    });
    holds(100, "blocks[0].label", |length| {
        schedule([all_day(Dine, 1).labelled(&"é".repeat(length as usize))])
    });
}

#[test]
fn here_is_for_orders_only_and_waits_are_one_for_each_waypoint() {
    let at_place = |place| faulty_fields(check(&schedule([block_at("08:00", "09:00", Patrol, place)])));
    assert_eq!(at_place(Place::Here), ["blocks[0].location_type"]);
    assert_eq!(
        at_place(Place::PatrolRoute(Some(route(&[1, 2]).with_waits(&[5])))),
        ["blocks[0].location_ref.waits"]
    );
}
