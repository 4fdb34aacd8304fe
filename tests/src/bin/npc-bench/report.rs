use std::path::Path;
use std::time::{Duration, Instant};

use comfy_table::{Table, presets};

/// The keys of `bench.json`, in order.
const KEYS: [&str; 13] = [
    "moves",
    "idle_tick",
    "get_npc",
    "sector_presence",
    "report_death",
    "request_response",
    "busy_p99",
    "spawns",
    "last_page",
    "console_page",
    "history_cost",
    "catch_up",
    "memory_mib",
];

#[derive(Clone, Copy)]
pub enum Bound {
    None,
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Default)]
pub struct Report {
    rows: Vec<[String; 5]>,
    results: Vec<(&'static str, f64)>,
}

pub fn number(value: f64) -> String {
    format!(
        "{value:.*}",
        if value >= 100.0 {
            0
        } else if value >= 10.0 {
            1
        } else {
            2
        }
    )
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let started = Instant::now();
    (work(), started.elapsed())
}

/// In milliseconds.
pub fn percentile(mut times: Vec<Duration>, percent: usize) -> f64 {
    times.sort_unstable();
    times[times.len() * percent / 100].as_secs_f64() * 1e3
}

pub fn table<R: Into<comfy_table::Row>>(
    header: impl Into<comfy_table::Row>,
    rows: impl IntoIterator<Item = R>,
) {
    println!("\n{}", Table::new().load_preset(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows));
}

impl Report {
    pub fn ratio(&mut self, key: Option<&'static str>, work: &str, ours: f64, baseline: f64, bound: Bound) {
        self.add(
            key,
            [work.to_owned(), number(ours), number(baseline), format!("{}x", number(ours / baseline))],
            ours / baseline,
            bound,
        );
    }

    pub fn figure(&mut self, key: Option<&'static str>, work: &str, value: f64, bound: Bound) {
        self.add(key, [work.to_owned(), number(value), String::new(), String::new()], value, bound);
    }

    fn add(
        &mut self,
        key: Option<&'static str>,
        [work, ours, baseline, ratio]: [String; 4],
        value: f64,
        bound: Bound,
    ) {
        let verdict = match bound {
            Bound::None => String::new(),
            Bound::AtLeast(least) => {
                format!("at least {least}{}", if value >= least { "" } else { ": MISSED" })
            }
            Bound::AtMost(most) => format!("at most {most}{}", if value <= most { "" } else { ": MISSED" }),
        };
        eprintln!("{work}: {ours} {baseline} {ratio} {verdict}");
        self.rows.push([work, ours, baseline, ratio, verdict]);
        self.results.extend(key.map(|key| (key, value)));
    }

    pub fn finish(self, json: Option<&Path>) {
        table(["Work", "Measured", "Baseline", "Ratio", "Must"], self.rows);
        let result = |key: &str| {
            self.results
                .iter()
                .find(|(name, _)| *name == key)
                .map(|(_, value)| (key.to_owned(), ((value * 1e3).round() / 1e3).into()))
        };
        let results: serde_json::Map<_, _> = KEYS.into_iter().filter_map(result).collect();
        json.iter().for_each(|path| {
            std::fs::write(path, format!("{:#}\n", serde_json::Value::from(results.clone()))).unwrap()
        });
    }
}
