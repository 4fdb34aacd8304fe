//! Flags, seasons and the variants that they choose.

use crate::testing::*;

/// Finn fishes in sector 3, but mends nets in sector 2 when it rains, unless he has an oilskin.
fn finn() -> NpcSpec {
    let wet = when_set(&["rain"]).but(|when| when.not_flags.push("oilskin".into()));
    let days = schedule([block("08:00", "17:00", WorkStation, 3)]).unless(
        "wet days",
        wet,
        [block("08:00", "12:00", Socialize, 2)],
    );
    person("Finn", Civilian, 1).living_by(days)
}

#[test]
fn a_flag_takes_effect_at_once_in_the_middle_of_a_block() {
    let world = World::new(line(3).with(finn()));
    world.go_to("09:00");
    world.flag_region(&["rain"], &[]).unwrap();
    assert!(world.explain("Finn").why.contains("wet days"), "{}", world.explain("Finn").why);
    world.go_to("13:00");
    world.flag_region(&[], &["rain"]).unwrap();
    world.go_to("14:00");
    assert_eq!(world.hops("Finn")[2..], ["09:01 in 2", "12:01 in 1", "13:01 in 2", "13:02 in 3"]);
}

#[test]
fn an_npc_sees_its_own_flags_and_its_regions_and_nobody_elses() {
    let world = World::new(line(3).with(finn()).with(finn().but(|twin| twin.name = "Twin".into())));
    let sectors = || {
        world.wait("5m");
        [world.sector("Finn").unwrap(), world.sector("Twin").unwrap()]
    };
    world.go_to("09:00");
    world.flag_npc("Finn", &["rain"], &[]).unwrap();
    assert_eq!(sectors(), [2, 3]);
    world.flag_region(&["rain"], &[]).unwrap();
    world.flag_npc("Finn", &["oilskin"], &["rain"]).unwrap();
    assert_eq!(sectors(), [3, 2]);
}

#[test]
fn a_change_of_flags_has_one_event_and_touches_only_those_whose_day_it_changes() {
    let world = World::new(line(3).with(finn()).with(patroller("Ada", 1, &[1, 3])));
    world.go_to("09:00:30");
    let (ada, known) = (world.profile("Ada"), world.stories().len());
    world.flag_region(&["rain"], &[]).unwrap();
    world.flag_region(&["rain"], &["absent"]).unwrap();
    assert_eq!((world.profile("Ada"), world.stories().len() - known), (ada, 1));
    world.flag_npc("Finn", &["oilskin"], &[]).unwrap();
    assert_eq!(world.stories().len() - known, 2);
}

#[test]
fn flags_reach_members_of_a_roster_and_wait_for_a_fight_to_end() {
    let world = World::new(
        line(3).with(roster("marshal", 1, 1).but(|it| it.schedule_template = finn().daily_schedule)),
    );
    world.go_to("09:00");
    let fight = world.fight(("marshal", 0));
    world.flag_region(&["rain"], &[]).unwrap();
    world.go_to("09:10");
    world.resolve(&fight);
    world.go_to("09:30");
    assert_eq!(world.hops(("marshal", 0))[2..], ["09:11 in 2"]);
}

#[test]
fn applying_leaves_flags_alone() {
    let world = World::new(line(3).with(finn()).with(finn().but(|twin| twin.name = "Twin".into())));
    world.flag_region(&["rain"], &[]).unwrap();
    world.flag_npc("Twin", &["oilskin"], &[]).unwrap();
    let titled = |name: &str| finn().but(|npc| (npc.name, npc.title) = (name.into(), Some("Old".into())));
    world.overwrite(line(3).with(titled("Finn")).with(titled("Twin"))).unwrap();
    world.go_to("09:00");
    assert_eq!([world.sector("Finn"), world.sector("Twin")], [Some(2), Some(3)]);
}

#[test]
fn a_region_or_an_npc_has_up_to_1024_flags_of_100_characters() {
    let world = World::new(line(3).with(finn()));
    let flags = Vec::from_iter((0..1024).map(|number| format!("{number:é>100}")));
    let flags = Vec::from_iter(flags.iter().map(String::as_str));
    type Setter<'a> = &'a dyn Fn(&[&str], &[&str]) -> Result<()>;
    let setters: [Setter<'_>; 2] =
        [&|add, remove| world.flag_region(add, remove), &|add, remove| world.flag_npc("Finn", add, remove)];
    for set in setters {
        assert_eq!(refusal(set(&[&"x".repeat(101)], &[])), Reason::InvalidInput);
        set(&flags, &[]).unwrap();
        assert!(set(&["one more"], &[]).is_err());
        set(&["one more"], &flags[..1]).unwrap();
    }
}

/// The days, counted from 0, on whose noon this variant holds.
fn days_when(region: RegionSpec, days: Schedule, count: u32) -> Vec<u32> {
    let world = World::new(region.with(person("Ada", Civilian, 1).living_by(days)));
    let feasts = |day: &u32| {
        world.catch_up_to(&format!("{day}d 12:00"));
        world.activity("Ada") == Dine
    };
    (0..count).filter(feasts).collect()
}

fn feast_when(change: impl FnOnce(&mut Condition)) -> Schedule {
    schedule([]).unless("feast", when_set(&[]).but(change), [all_day(Dine, 1)])
}

/// Its year of 112 days starts on the first day.
fn valley() -> RegionSpec {
    line(1).with_seasons("2030-01-07", &[("spring", 28), ("summer", 28), ("fall", 28), ("winter", 28)])
}

#[test]
fn a_festival_on_a_day_of_a_season_comes_once_a_year_and_beats_the_weekly_override() {
    let festival = feast_when(|when| (when.seasons, when.days) = (vec!["spring".into()], vec![14]));
    assert_eq!(days_when(valley(), festival.on_weekday(6, [all_day(Train, 1)]), 240), [13, 125, 237]);
}

#[test]
fn any_of_a_conditions_seasons_days_and_weekdays_will_do_but_each_list_must_hold() {
    assert_eq!(days_when(valley(), feast_when(|when| when.days = vec![1, 28]), 57), [0, 27, 28, 55, 56]);
    let early_weekends = feast_when(|when| {
        (when.seasons, when.weekdays) = (vec!["summer".into(), "winter".into()], vec![5, 6]);
        when.days = (1..=10).collect();
    });
    assert_eq!(days_when(valley(), early_weekends, 112), [33, 34, 89, 90]);
    assert_eq!(days_when(valley(), feast_when(|_| ()), 3), [0, 1, 2]);
}

#[test]
fn seasons_of_unequal_length_repeat_before_their_start_too() {
    let region = line(1).with_seasons("2030-01-17", &[("wet", 2), ("dry", 5)]);
    assert_eq!(days_when(region, feast_when(|when| when.seasons.push("wet".into())), 18), [3, 4, 10, 11, 17]);
}

#[test]
fn with_no_calendar_the_seasons_are_the_months() {
    let ends = feast_when(|when| {
        (when.seasons, when.days) = (vec!["january".into(), "february".into()], vec![1, 31])
    });
    assert_eq!(days_when(line(1), ends, 90), [24, 25]);
}

#[test]
fn days_go_by_the_npcs_own_clock() {
    let third = || feast_when(|when| when.days.push(3));
    assert_eq!(days_when(valley(), third().offset_by(16), 5), [1]);
    assert_eq!(days_when(valley(), third().in_zone("Pacific/Kiritimati"), 5), [1]);
}

#[test]
fn the_first_variant_that_holds_wins_and_all_its_flags_must_be_set() {
    let days = schedule([]).unless("storm", when_set(&["rain", "wind"]), [all_day(Sleep, 1)]);
    let days = days.unless("wet", when_set(&["rain"]), [all_day(Dine, 1)]);
    let world = World::new(line(1).with(person("Ada", Civilian, 1).living_by(days)));
    let after = |add: &[&str], remove: &[&str]| {
        world.flag_region(add, remove).unwrap();
        world.activity("Ada")
    };
    assert_eq!(
        [after(&["wind"], &[]), after(&["rain"], &[]), after(&[], &["wind"])],
        [Personal, Sleep, Dine]
    );
}

#[test]
fn an_unknown_season_is_an_error_also_when_the_calendar_changes_under_a_schedule() {
    let feasting_in = |season: &str| {
        person("Ada", Civilian, 1).living_by(feast_when(|when| when.seasons.push(season.into())))
    };
    let world = World::new(valley());
    assert_eq!(
        faulty_fields(world.create(feasting_in("march"))),
        ["daily_schedule.variants[0].when.seasons[0]"]
    );
    world.create(feasting_in("fall")).unwrap();
    let error = world.apply(line(1).with_seasons("2030-01-07", &[("autumn", 28)])).unwrap_err();
    assert!(error.to_string().contains("fall"), "{error}");
}

#[test]
fn a_changed_calendar_takes_effect_at_once() {
    let world = World::new(valley());
    world.create(person("Ada", Civilian, 1).living_by(feast_when(|when| when.days.push(2)))).unwrap();
    world.apply(line(1).with_seasons("2030-01-06", &[("spring", 28)])).unwrap();
    assert_eq!(world.activity("Ada"), Dine);
}
