//! Each page of the console in the large world, against the same page in the small one.

use npc_tests::{Console, msg};

use crate::report::{Bound, Report, number, percentile, table, timed};
use crate::world::World;

const ROUNDS: usize = 31;
/// Enough to fill a page of news and of the audit trail in both worlds.
const HISTORY: usize = 30;

/// The name and the path of each page.
fn pages(world: &World) -> Vec<(&'static str, String)> {
    let (region, name) = (&world.regions[0].id, &world.regions[0].name);
    let roster =
        world.ok(msg!(ListRostersRequest { region_id: region, role: "marshal" })).rosters.remove(0).id;
    let npc = world
        .ok(msg!(ListNpcsRequest { roster_id: &roster }))
        .npcs
        .into_iter()
        .find(|npc| npc.seat.is_some())
        .unwrap();
    for round in 0..HISTORY {
        world.ok(msg!(AwardMedalRequest { npc_id: &npc.id, medal_id: "star" }));
        world.ok(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &npc.id, title: format!("Title {round}") }) }));
    }
    vec![
        ("Galaxy", String::new()),
        ("A region's thumbnail", format!("regions/{region}/thumbnail")),
        ("Region", format!("regions/{region}")),
        ("Region, with an NPC chosen", format!("regions/{region}?npc={}", npc.id)),
        ("Region, with a sector chosen", format!("regions/{region}?sector={}", npc.home_sector_id())),
        ("A region's chart", format!("regions/{region}/chart")),
        ("NPCs", "npcs".to_owned()),
        ("NPCs by name", format!("npcs?name={}", npc.name.split(' ').next().unwrap())),
        ("NPCs by region", format!("npcs?region={name}")),
        ("NPCs by status", "npcs?status=on_duty".to_owned()),
        ("NPC", format!("npcs/{}", npc.id)),
        ("Rosters", "rosters".to_owned()),
        ("Roster", format!("rosters/{roster}")),
        ("News", "news".to_owned()),
        ("Audit trail", "audit".to_owned()),
        ("The form to reassign", format!("acts/reassign?id={}", npc.id)),
    ]
}

pub fn compare(report: &mut Report, large: &World, small: &World) {
    let [large, small] = [large, small].map(|world| (Console::of(world), pages(world)));
    let medians = |index: usize| {
        let time = |(console, pages): &(Console, Vec<(_, String)>)| timed(|| console.page(&pages[index].1)).1;
        let (in_large, in_small) = (0..ROUNDS).map(|_| (time(&large), time(&small))).unzip();
        (large.1[index].0, percentile(in_large, 50), percentile(in_small, 50))
    };
    let rows: Vec<_> = (0..large.1.len()).map(medians).collect();
    let row = |&(name, large, small): &(&str, f64, f64)| {
        [name.to_owned(), number(large), number(small), number(large / small)]
    };
    table(["Console page", "Large world, ms", "1,000 NPCs, ms", "Ratio"], rows.iter().map(row));
    let (name, large, small) = rows.into_iter().max_by(|a, b| (a.1 / a.2).total_cmp(&(b.1 / b.2))).unwrap();
    let work = format!("Console page against 1,000 NPCs, ms, at worst ({name})");
    report.ratio(Some("console_page"), &work, large, small, Bound::AtMost(3.0));
}
