//! The diary, held to a slow and obvious version of itself that looks at every minute.

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

use crate::testing::*;

const DAY: u32 = 1440;
const ZONES: [&str; 5] =
    ["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"];
/// Each is shortly before one of those zones changes its clocks.
const FIRST_DAYS: [i64; 5] = [82, 89, 243, 271, 292];

/// A block as it is generated. Its minutes count from the start of its list's day, and may be past that day's end.
#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u32,
    end: Option<u32>,
    activity: Activity,
}

#[derive(Clone, Debug)]
struct Days {
    usual: Vec<Entry>,
    weekday: u32,
    weekly: Vec<Entry>,
    cycle_days: u32,
    first_of_cycle: Vec<Entry>,
    /// A variant for the first day of each season.
    odd: Option<Vec<Entry>>,
    /// One before that, for rain on a day of the short season.
    wet: Vec<Entry>,
    is_raining: bool,
}

/// Cuts 24 hours that start at any time of the day into pieces, and makes some of them blocks.
fn day() -> impl Strategy<Value = Vec<Entry>> {
    let origin = prop_oneof![Just(0), 0..DAY];
    (origin, btree_set(0..DAY, 0..6), vec((0..14usize, any::<bool>()), 6)).prop_map(
        |(origin, cuts, choices)| {
            let cuts = Vec::from_iter(cuts.into_iter().map(|cut| origin + cut));
            let entry = |(index, &start): (usize, &u32)| {
                let (end, (activity, has_end)) =
                    (cuts.get(index + 1).copied().unwrap_or(cuts[0] + DAY), choices[index]);
                let end = Some(end).filter(|end| has_end && end - start < DAY);
                Some(Entry { start, end, activity: *Activity::ALL[..10].get(activity)? })
            };
            cuts.iter().enumerate().filter_map(entry).collect()
        },
    )
}

prop_compose! {
    fn days()(
        usual in day(),
        (weekday, weekly) in (0..7u32, day()),
        (cycle_days, first_of_cycle) in (1..4u32, day()),
        odd in prop::option::of(day()),
        (wet, is_raining) in (day(), any::<bool>()),
    ) -> Days {
        Days { usual, weekday, weekly, cycle_days, first_of_cycle, odd, wet, is_raining }
    }
}

fn blocks(entries: &[Entry]) -> Vec<Block> {
    let block = |entry: &Entry| {
        let block = block_of_minutes(entry.start, entry.end.unwrap_or_default() % DAY, entry.activity, None);
        if entry.end.is_some() { block } else { block.open_ended() }
    };
    entries.iter().rev().map(block).collect()
}

impl Days {
    fn schedule(&self) -> Schedule {
        let wet = when_set(&["rain"]).but(|when| when.seasons.push("short".into()));
        let schedule = schedule(blocks(&self.usual))
            .on_weekday(self.weekday, blocks(&self.weekly))
            .cycling(self.cycle_days, [(0, blocks(&self.first_of_cycle))])
            .unless("wet", wet, blocks(&self.wet));
        let odd = || when_set(&[]).but(|when| when.days.push(1));
        self.odd.iter().fold(schedule, |schedule, entries| schedule.unless("odd", odd(), blocks(entries)))
    }

    fn occasion(&self) -> Occasion {
        let calendar = line(1).with_seasons("1970-01-01", &[("short", 2), ("long", 3)]).calendar;
        let flags = Flags::from_iter(self.is_raining.then(|| "rain".to_owned()));
        Occasion::default().but(|occasion| (occasion.calendar, occasion.flags[0]) = (calendar, flags))
    }

    /// Days count from 1970, which began on a Thursday.
    fn entries_of(&self, day: u32) -> &[Entry] {
        match &self.odd {
            _ if self.is_raining && day % 5 < 2 => &self.wet,
            Some(odd) if [0, 2].contains(&(day % 5)) => odd,
            _ if (day + 3) % 7 == self.weekday => &self.weekly,
            _ if day.is_multiple_of(self.cycle_days) => &self.first_of_cycle,
            _ => &self.usual,
        }
    }

    /// The day's own list comes first, then yesterday's, then that of the day before.
    fn activity_at(&self, own_minute: u32) -> Activity {
        for days_ago in 0..3 {
            let (entries, minute) =
                (self.entries_of(own_minute / DAY - days_ago), own_minute % DAY + days_ago * DAY);
            for (index, entry) in entries.iter().enumerate() {
                let next_start = entries.get(index + 1).map_or(entries[0].start + DAY, |next| next.start);
                if (entry.start..entry.end.unwrap_or(next_start)).contains(&minute) {
                    return entry.activity;
                }
            }
        }
        Personal
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_timeline_is_the_block_of_each_minute_of_a_clock_that_never_runs_backwards(
        days in days(),
        zone in prop::sample::select(&ZONES[..]),
        offset in -23..=23,
        first_day in prop::sample::select(&FIRST_DAYS[..]),
    ) {
        let schedule = days.schedule().in_zone(zone).offset_by(offset);
        prop_assert!(Faults::gather(|faults| schedule.check(faults)).is_ok());
        let from = at("00:00") + Span::days(first_day);
        let diary = schedule.diary(days.occasion());
        let slots = diary.timeline(from, from + Span::days(3));
        for pair in slots.windows(2) {
            prop_assert!(pair[0].end == pair[1].start && pair[0].activity() != pair[1].activity());
        }
        let mut own_minute = 0;
        for now in (0..3 * 1440).map(|minute| from + Span::minutes(minute)) {
            let wall_minute = schedule.timezone.local(now).naive_local().and_utc().timestamp() / 60;
            own_minute = own_minute.max((wall_minute + i64::from(offset) * 60) as u32);
            let (listed, current) = (slots.iter().find(|slot| slot.end > now).unwrap(), diary.slot_at(now));
            prop_assert_eq!([listed.activity(), current.activity()], [days.activity_at(own_minute); 2], "at {}", now);
            prop_assert!(current.end > now);
        }
    }
}
