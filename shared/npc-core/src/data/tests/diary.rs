//! Which block a schedule has at a time. All times here are UTC, and the first day is a Monday.

use crate::testing::*;

/// When each activity starts.
fn plan(schedule: &Schedule, from: &str, to: &str) -> Vec<String> {
    Faults::gather(|faults| schedule.check(faults)).unwrap();
    let slots = schedule.diary(Occasion::default()).timeline(at(from), at(to));
    slots.iter().map(|slot| format!("{} {}", clock(slot.start), slot.activity())).collect()
}

fn work(start: &str, end: &str) -> Schedule {
    schedule([spend(start, end, WorkStation)])
}

#[test]
fn any_minute_left_over_is_personal_time() {
    assert_eq!(
        plan(&work("08:00", "12:00"), "00:00", "24:00"),
        ["00:00 personal", "08:00 work_station", "12:00 personal"]
    );
}

#[test]
fn at_an_offset_of_8_a_block_that_says_08_00_starts_at_midnight() {
    let day = |offset| plan(&work("08:00", "12:00").offset_by(offset), "00:00", "24:00");
    assert_eq!(day(8), ["00:00 work_station", "04:00 personal"]);
    assert_eq!(day(-5), ["00:00 personal", "13:00 work_station", "17:00 personal"]);
}

#[test]
fn weekdays_go_by_the_own_clock() {
    let tuesdays = schedule([]).on_weekday(1, [spend("02:00", "03:00", Train)]).offset_by(8);
    assert_eq!(plan(&tuesdays, "00:00", "7d 00:00"), ["00:00 personal", "18:00 train", "19:00 personal"]);
}

#[test]
fn the_own_clock_is_that_of_its_zone() {
    let starts = |zone| plan(&work("08:00", "09:00").in_zone(zone), "00:00", "24:00").remove(1);
    assert_eq!(starts("Europe/Berlin"), "07:00 work_station");
    assert_eq!(starts("Asia/Kathmandu"), "02:15 work_station");
}

#[test]
fn vancouver_is_seven_hours_behind_in_the_winter_of_2027() {
    let (schedule, day) =
        (work("08:00", "09:00").in_zone("America/Vancouver"), "2027-01-05".parse().unwrap());
    assert_eq!(schedule.diary(Occasion::default()).slot_at(day).end.to_string(), "2027-01-05T15:00:00Z");
}

/// Berlin's clocks jump from 02:00 to 03:00 at 01:00 UTC on day 83.
#[test]
fn a_boundary_in_the_skipped_hour_falls_at_the_jump() {
    assert_eq!(
        plan(&work("02:30", "05:00").in_zone("Europe/Berlin"), "83d 00:00", "83d 12:00"),
        ["83d 00:00 personal", "83d 01:00 work_station", "83d 03:00 personal"]
    );
}

/// They go back from 03:00 to 02:00 at 01:00 UTC on day 293.
#[test]
fn a_boundary_in_the_repeated_hour_falls_the_first_time_only() {
    assert_eq!(
        plan(&work("02:15", "02:45").in_zone("Europe/Berlin"), "293d 00:00", "293d 12:00"),
        ["293d 00:00 personal", "293d 00:15 work_station", "293d 00:45 personal"]
    );
}

/// The first day is day 21,921 since 1970, which starts a cycle of three.
#[test]
fn a_weekly_override_comes_before_the_cycle_and_the_cycle_before_the_blocks() {
    let whole_day = |activity| vec![spend("00:00", "24:00", activity)];
    let days = schedule(whole_day(WorkStation))
        .cycling(3, [(0, whole_day(Survey)), (1, whole_day(Train))])
        .on_weekday(3, whole_day(Dine));
    assert_eq!(
        plan(&days, "00:00", "5d 00:00"),
        ["00:00 survey", "1d 00:00 train", "2d 00:00 work_station", "3d 00:00 dine", "4d 00:00 train"]
    );
}

#[test]
fn a_block_runs_into_the_next_day_and_gives_way_for_exactly_that_days_blocks() {
    let nights = schedule([])
        .on_weekday(0, [spend("22:00", "06:00", Sleep)])
        .on_weekday(1, [spend("02:00", "03:00", Dine)]);
    assert_eq!(
        plan(&nights, "00:00", "2d 00:00"),
        ["00:00 personal", "22:00 sleep", "1d 02:00 dine", "1d 03:00 sleep", "1d 06:00 personal"]
    );
}

#[test]
fn a_block_with_no_end_lasts_until_the_next_and_the_last_until_the_firsts_time_comes_round() {
    let day = schedule([from("22:00", Sleep), from("09:00", WorkStation), spend("12:00", "13:00", Dine)]);
    assert_eq!(
        plan(&day, "00:00", "1d 10:00"),
        [
            "00:00 sleep",
            "09:00 work_station",
            "12:00 dine",
            "13:00 personal",
            "22:00 sleep",
            "1d 09:00 work_station"
        ]
    );
}

#[test]
fn the_last_block_ends_at_the_first_start_of_its_own_list_and_gives_way_to_the_new_days() {
    let mondays = |tuesday| {
        schedule([]).on_weekday(0, [from("09:00", Train), from("22:00", Sleep)]).on_weekday(1, [tuesday])
    };
    assert_eq!(
        plan(&mondays(spend("11:00", "12:00", Dine)), "23:00", "1d 11:30"),
        ["23:00 sleep", "1d 09:00 personal", "1d 11:00 dine"]
    );
    assert_eq!(plan(&mondays(from("06:00", Dine)), "23:00", "1d 11:30"), ["23:00 sleep", "1d 06:00 dine"]);
}

#[test]
fn a_start_from_24_00_on_falls_in_the_next_day_and_gives_way_to_that_days_own() {
    let late = [from("18:00", Socialize), from("24:00", Dine), spend("24:30", "06:00", Sleep)];
    let mondays = schedule([]).on_weekday(0, late).on_weekday(1, [spend("04:00", "05:00", Train)]);
    assert_eq!(
        plan(&mondays, "00:00", "3d 00:00"),
        [
            "00:00 personal",
            "18:00 socialize",
            "1d 00:00 dine",
            "1d 00:30 sleep",
            "1d 04:00 train",
            "1d 05:00 sleep",
            "1d 06:00 personal"
        ]
    );
}

#[test]
fn a_variant_comes_before_all_else_even_if_it_has_no_blocks() {
    let tuesdays = when_set(&[]).but(|when| when.weekdays.push(1));
    let days = work("00:00", "24:00").on_weekday(1, [all_day(Train, 1)]).unless("day off", tuesdays, []);
    assert_eq!(
        plan(&days, "00:00", "3d 00:00"),
        ["00:00 work_station", "1d 00:00 personal", "2d 00:00 work_station"]
    );
}
