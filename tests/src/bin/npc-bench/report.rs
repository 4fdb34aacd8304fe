use std::path::Path;
use std::time::{Duration, Instant};

use comfy_table::{Table, presets};
use serde_json::Value;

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
    failures: Vec<String>,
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

    /// Notes a part that could not be measured.
    pub fn fail(&mut self, part: &str) {
        self.failures.push(part.to_owned());
    }

    pub fn has_missed(&self) -> bool {
        self.rows.iter().any(|row| row[4].ends_with("MISSED"))
    }

    /// Says whether every part could be measured.
    pub fn finish(self, json: Option<&Path>) -> bool {
        table(["Work", "Measured", "Baseline", "Ratio", "Must"], self.rows);
        let rounded =
            |&(key, value): &(&str, f64)| (key.to_owned(), Value::from((value * 1e3).round() / 1e3));
        let results = Value::Object(self.results.iter().map(rounded).collect());
        json.iter().for_each(|path| std::fs::write(path, format!("{results:#}\n")).unwrap());
        self.failures.iter().for_each(|part| println!("FAILED: {part}"));
        self.failures.is_empty()
    }
}
