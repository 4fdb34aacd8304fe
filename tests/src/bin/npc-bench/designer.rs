//! The tools that need no server, and real worlds.

use std::path::Path;

use npc_launcher::Postgres;
use npc_tests::settlements::small_region;
use npc_tests::{System, npcctl};
use npcctl::spelling::{self, Style};
use serde_json::{Value, json};

use crate::report::{Bound, Report, percentile, timed};
use crate::world::new_database;

pub fn compare(report: &mut Report, database_rate: Option<f64>, is_quick: bool) {
    let dir = tempfile::tempdir().unwrap();
    let file = |name: &str, documents: Vec<Value>| {
        std::fs::write(dir.path().join(name), format!("{:#}", Value::from(documents))).unwrap();
        dir.path().join(name).display().to_string()
    };
    let region = |index| {
        let mut document = spelling::write(&small_region(index), Style::Authored).unwrap();
        document["kind"] = json!("region");
        document
    };
    let (world, page) = (
        file("world.json", (0..10).map(region).collect()),
        dir.path().join("report.html").display().to_string(),
    );
    let (summary, time) = timed(|| {
        npcctl(&[
            "simulate",
            &world,
            "--days",
            if is_quick { "60" } else { "365" },
            "--report",
            &page,
            "-o",
            "json",
        ])
        .json()
    });
    let rate =
        summary.as_array().unwrap().iter().map(|region| region["moves"].as_f64().unwrap()).sum::<f64>()
            / time.as_secs_f64();
    match database_rate {
        Some(database_rate) => report.ratio(
            None,
            "Simulated moves/s, against the database's",
            rate,
            database_rate,
            Bound::AtLeast(20.0),
        ),
        None => report.figure(None, "Simulated moves/s", rate, Bound::None),
    }

    let [few, many] = [1_000, 10_000].map(|count| {
        let definition = |n: usize| match n % 2 {
            0 => json!({"kind": "routine", "id": format!("core:day{n}"), "schedule": {"blocks": [{"start_minute": "06:00", "end_minute": 900, "activity": "dine"}]}}),
            _ => json!({"kind": "npc", "id": format!("core:npc{n}"), "character": "core:body", "name": "core:name", "routine": format!("core:day{}", n - 1),
                "tags": ["core:a", "core:b"], "lifecycle": {"respawn": "never"}}),
        };
        let pack = file("pack.json", (0..count).map(definition).collect());
        percentile((0..5).map(|_| timed(|| npcctl(&["validate", &pack]).ok()).1).collect(), 50)
    });
    report.ratio(None, "Validating 10,000 definitions, ms, against 1,000", many, few, Bound::AtMost(12.0));
}

pub fn real_worlds(report: &mut Report, postgres: &Postgres, folder: &Path) {
    let system = System::on(&new_database(postgres, "real"), &[]);
    for file in npcctl::files::list(&[folder.to_owned()]).unwrap() {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let time =
            timed(|| system.npcctl(&["import", "bang", file.to_str().unwrap(), "--region", name]).ok()).1;
        report.figure(None, &format!("Importing {name}, ms"), time.as_secs_f64() * 1e3, Bound::None);
    }
    report.figure(
        None,
        "Catching those up by 8 days, ms",
        timed(|| system.advance("8d")).1.as_secs_f64() * 1e3,
        Bound::None,
    );
}
