//! `npc_positions.plan`.

use npc_core::{
    Appointment, Bookmark, Convoy, Course, Errand, Itinerary, Motion, Presence, Relief, SectorId, Task,
    Travel,
};

use super::*;
use crate::format::plan::{decode, encode};

/// The format byte and `last_seen_at`, and then these fields in order of their tags.
fn plan(fields: &[Vec<u8>]) -> Vec<u8> {
    [vec![2], number(1, START_MILLIS), fields.concat()].concat()
}

fn motion(presence: Presence) -> Motion {
    Motion { presence, last_seen_at: after(0), deadline: None, set_aside: None }
}

fn sectors(numbers: &[i32]) -> Vec<SectorId> {
    numbers.iter().copied().map(SectorId).collect()
}

/// One who is settled in sector 5, but for `change`.
fn present(change: impl FnOnce(&mut Errand)) -> Motion {
    let mut errand = Errand::idle(SectorId(5), None);
    change(&mut errand);
    motion(Presence::Present(errand))
}

#[track_caller]
fn pinned(motion: &Motion, fields: &[Vec<u8>]) {
    assert_eq!(encode(motion), plan(fields));
    assert_eq!(decode(&plan(fields)).as_ref(), Some(motion));
    let from_a_later_release = [plan(fields), number(900, 1), bytes(901, "later")].concat();
    assert_eq!(decode(&from_a_later_release).as_ref(), Some(motion));
}

#[test]
fn one_who_is_absent() {
    let absences =
        [(1, Presence::Respawning), (2, Presence::InTransit), (3, Presence::Kia), (4, Presence::Retired)];
    for (stored, presence) in absences {
        pinned(&motion(presence), &[number(2, stored)]);
    }
    let set_aside =
        Motion { deadline: Some(after(900)), set_aside: Some("torn".into()), ..motion(Presence::Respawning) };
    pinned(&set_aside, &[number(2, 1), seconds(3, 900), bytes(16, "torn")]);
}

#[test]
fn each_kind_of_task() {
    let doing = |task| present(|errand| errand.task = task);
    let (sector, stops) = (number(4, 5), bytes(7, [5]));
    pinned(&doing(Task::Planned(Activity::Sleep)), &[sector.clone(), stops.clone()]);
    pinned(&doing(Task::Planned(Activity::Dine)), &[sector.clone(), number(6, 5), stops.clone()]);
    let here = [sector.clone(), stops.clone()].concat();
    pinned(&doing(Task::Handoff { until: after(900) }), &[here.clone(), number(19, 1), seconds(20, 900)]);
    pinned(&doing(Task::Reroute { until: after(-60) }), &[here.clone(), number(19, 2), seconds(20, -60)]);
    pinned(&doing(Task::Engagement(id(7))), &[here, number(19, 3), uuid(21, 7)]);
    let hold = Task::Hold { activity: Activity::Commute, is_on_duty: true };
    pinned(&doing(hold), &[sector, number(6, 1), stops, number(19, 4), number(27, 1)]);
}

#[test]
fn each_kind_of_travel() {
    let going = |travel| present(|errand| errand.travel = travel);
    let idle = [number(4, 5), number(6, 7), bytes(7, [5])].concat();
    pinned(&going(Travel::Stranded), &[idle.clone(), number(10, 3)]);

    let course = Course {
        left_at: after(-10),
        hop_at: after(50),
        arrives_at: after(170),
        hop_time: Span::minutes(1),
        hops: sectors(&[8, 7, 6]),
    };
    let stored =
        [seconds(11, 50), bytes(12, [8, 7, 6]), seconds(13, -10), seconds(14, 120), number(15, 60_000)]
            .concat();
    pinned(&going(Travel::Approaching(course.clone())), &[idle.clone(), number(10, 1), stored.clone()]);
    pinned(&going(Travel::Touring(course)), &[idle, number(10, 2), stored]);
}

#[test]
fn all_else_that_an_errand_holds() {
    let convoy = Convoy { since: after(-600), until: after(7200), first_leg: 2, leaves_at: Some(after(300)) };
    let full = present(|errand| {
        (errand.sector_name, errand.label) = (Some("docks".into()), Some("fish".into()));
        errand.block_ends_at = Some(after(3600));
        errand.relief = Some(Relief { npc_id: id(9), since: after(-30) });
        errand.itinerary = Itinerary {
            stops: sectors(&[4, 5, 6]),
            leg: 1,
            waits: vec![10, 0, 20],
            is_venue: true,
            reached: 2,
            convoy: Some(convoy),
        };
        errand.appointment = Some(Appointment {
            sector: SectorId(11),
            at: after(3600),
            leave_at: Some(after(3000)),
            is_under_way: true,
        });
        errand.bookmarks = vec![Bookmark {
            route: 0x0102,
            leg: 3,
            reached: 4,
            has_lapped: true,
            sector: SectorId(12),
            block_ends_at: after(-900),
        }];
    });
    // The route is a `fixed64`.
    let route = vec![0x09, 2, 1, 0, 0, 0, 0, 0, 0];
    pinned(
        &full,
        &[
            number(4, 5),
            seconds(5, 3600),
            number(6, 7),
            bytes(7, [4, 5, 6]),
            number(8, 1),
            bytes(9, [10, 0, 20]),
            uuid(17, 9),
            seconds(18, -30),
            number(22, 1),
            bytes(23, "docks"),
            bytes(24, "fish"),
            bytes(25, [number(1, 11), seconds(2, 3600), seconds(3, 3000), number(4, 1)].concat()),
            bytes(
                26,
                [route, number(2, 3), number(3, 4), number(4, 1), number(5, 12), seconds(6, -900)].concat(),
            ),
            number(28, 2),
            bytes(29, [seconds(1, -600), seconds(2, 7200), number(3, 2), seconds(4, 300)].concat()),
        ],
    );
}

/// Its NPC is then set aside, and the rest go on.
#[test]
fn a_plan_of_an_unknown_kind_or_format_is_not_taken_for_another() {
    for tag in [2, 6, 10, 19] {
        assert_eq!(decode(&plan(&[number(tag, 99)])), None, "field {tag}");
    }
    assert_eq!(decode(&[&[3], &plan(&[])[1..]].concat()), None);
}
