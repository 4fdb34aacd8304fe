//! The core's algorithms, held to slow and obvious versions of themselves.

use npc_api::ToWire;
use npc_api::reflect::POOL;
use npc_core::*;
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::prelude::at;

fn config() -> Config {
    Config { cases: 100, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Cuts the clock at random minutes, and makes some of the pieces blocks.
fn day() -> impl Strategy<Value = Vec<Block>> {
    (btree_set(0..1440u32, 0..6), vec(0..14usize, 6)).prop_map(|(cuts, choices)| {
        let cuts = Vec::from_iter(cuts);
        let block = |(index, start): (usize, &u32)| {
            let (end_minute, activity) =
                (cuts[(index + 1) % cuts.len()], *Activity::ALL[..10].get(choices[index])?);
            (end_minute != *start).then(|| Block::new(*start, Some(end_minute), activity, None))
        };
        cuts.iter().enumerate().filter_map(block).collect()
    })
}

fn schedule() -> impl Strategy<Value = Schedule> {
    let zones = prop::sample::select(vec![
        "UTC",
        "Europe/Berlin",
        "America/Santiago",
        "Australia/Lord_Howe",
        "Asia/Kathmandu",
    ]);
    (zones, -23..=23, day(), (0..7u32, day()), (1..4u32, day())).prop_map(
        |(zone, shift_offset_hours, blocks, (weekday, weekly), (cycle_days, cyclic))| Schedule {
            timezone: zone.parse().unwrap(),
            shift_offset_hours,
            blocks,
            weekly_overrides: vec![WeeklyOverride { weekday, blocks: weekly }],
            route_cycle: Some(RouteCycle { cycle_days, days: [(0, cyclic)].into() }),
            variants: Vec::new(),
        },
    )
}

fn activity_at(schedule: &Schedule, own_minute: i64) -> Activity {
    let blocks_of = |day: i64| {
        let (weekly, cycle) = (&schedule.weekly_overrides[0], schedule.route_cycle.as_ref().unwrap());
        let cyclic = cycle.days.get(&((day % i64::from(cycle.cycle_days)) as u32));
        if (day + 3) % 7 == i64::from(weekly.weekday) {
            &weekly.blocks
        } else {
            cyclic.unwrap_or(&schedule.blocks)
        }
    };
    let (day, minute) = (own_minute / 1440, (own_minute % 1440) as u32);
    let end = |block: &Block| block.end_minute.unwrap();
    let today = blocks_of(day).iter().find(|block| {
        block.start_minute <= minute && (minute < end(block) || end(block) < block.start_minute)
    });
    let last_night =
        blocks_of(day - 1).iter().find(|block| end(block) < block.start_minute && minute < end(block));
    today.or(last_night).map_or(Activity::Personal, |block| block.activity)
}

fn sectors() -> impl Strategy<Value = Vec<Sector>> {
    vec(vec(1..=12, 0..3), 12).prop_map(|all| {
        all.into_iter()
            .zip(1..)
            .map(|(warps, id)| Sector {
                sector_id: SectorId(id * 3),
                warps: warps.into_iter().map(|to| SectorId(to * 3)).collect(),
                ..Default::default()
            })
            .collect()
    })
}

proptest! {
    #![proptest_config(config())]

    /// The days are those around the zones' clock changes.
    #[test]
    fn a_timeline_is_the_block_of_each_minute_of_a_clock_that_never_runs_backwards(schedule in schedule(), day in prop::sample::select(vec![82, 89, 243, 271, 292])) {
        prop_assert!(Faults::gather(|faults| schedule.check(faults)).is_ok());
        let from = at("00:00") + Span::days(day);
        let (slots, mut own) = (schedule.diary(Default::default()).timeline(from, from + Span::days(3)), 0);
        prop_assert!(slots.windows(2).all(|pair| pair[0].end == pair[1].start && pair[0].activity() != pair[1].activity()));
        for now in (0..3 * 1440).map(|minute| from + Span::minutes(minute)) {
            let wall = schedule.timezone.local(now).naive_local().and_utc().timestamp() / 60;
            own = own.max(wall + i64::from(schedule.shift_offset_hours) * 60);
            let (listed, current) = (slots.iter().find(|slot| slot.end > now).unwrap(), schedule.diary(Default::default()).slot_at(now));
            prop_assert_eq!([listed.activity(), current.activity()], [activity_at(&schedule, own); 2], "at {}", now);
            prop_assert!(current.end > now);
        }
    }

    #[test]
    fn a_span_is_read_as_it_is_written(count in 0..100_000_i64, unit in prop::sample::select(vec![1, 1000, 60_000, 3_600_000])) {
        let span = Span::from_millis(count * unit);
        prop_assert_eq!(span.to_string().parse(), Ok(span));
    }

    #[test]
    fn a_schedule_survives_the_wire(schedule in schedule()) {
        prop_assert_eq!(crate::prelude::core::<Schedule, npc_api::v1::Schedule>(&schedule.to_wire()), schedule);
    }

    #[test]
    fn a_path_is_a_shortest_one_and_takes_the_lowest_sector_at_each_tie(sectors in sectors()) {
        let (map, far) = (Map::new(&sectors, Vec::new()), 99);
        let mut hops = [[far; 12]; 12];
        for (from, sector) in sectors.iter().enumerate() {
            sector.warps.iter().for_each(|to| hops[from][to.0 as usize / 3 - 1] = 1);
            hops[from][from] = 0;
        }
        let pairs = || (0..12).flat_map(|from| (0..12).map(move |to| (from, to)));
        (0..12).for_each(|via| pairs().for_each(|(from, to)| hops[from][to] = hops[from][to].min(hops[from][via] + hops[via][to])));
        for (from, to) in pairs() {
            let next = |here: &usize| (0..12).find(|&next| hops[*here][next] == 1 && hops[next][to] + 1 == hops[*here][to]);
            let expected = (hops[from][to] < far).then(|| std::iter::successors(next(&from), next).map(|node| sectors[node].sector_id).collect());
            let (a, b) = (sectors[from].sector_id, sectors[to].sector_id);
            prop_assert_eq!(map.way(a, b, Span::minutes(1), 99).map(|way| way.hops), expected);
            prop_assert_eq!((map.reaches(a, b), map.round_trip(a, b)), (hops[from][to] < far, hops[from][to].max(hops[to][from]) < far));
        }
    }
}

/// Enums convert by position, so this is what holds each name to its number.
#[test]
fn each_enum_has_the_same_values_in_the_core_the_api_and_the_database() {
    let system = npc_tests::System::start();
    macro_rules! check {
        ($($core:ident $api:literal $($sql:literal)?),+) => {$(
            let words = Vec::from_iter($core::ALL.iter().map(|value| value.as_str()));
            let api = POOL.get_enum_by_name(concat!("npc.v1.", $api)).unwrap();
            assert_eq!(Vec::from_iter(words.iter().map(|word| npcctl::spelling::enum_number(&api, word))), Vec::from_iter((1..api.values().len() as i32).map(Ok)));
            $(assert_eq!(system.sql().texts(concat!("SELECT unnest(enum_range(NULL::", $sql, "))")), words);)?
        )+};
    }
    check!(
        Archetype "NpcArchetype" "npc_archetype", Status "NpcStatus" "npc_status", Stage "NpcLifecycleStage" "npc_lifecycle_stage",
        Activity "NpcActivity" "npc_activity", DestructionCause "DestructionCause" "destruction_cause", HullClass "HullClass" "hull_class",
        LodgingType "LodgingType" "npc_lodging_type", EngagementState "EngagementState" "engagement_state", ClockMode "ClockMode" "clock_mode",
        LocationType "LocationType", EventKind "EventKind", Preset "RegionPreset", Respawn "Respawn", Action "Action", Cause "Cause", Reason "ErrorReason"
    );
}
