//! Everything that is printed passes through here, so that no stored text can drive the terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use comfy_table::{Table, presets};
use indicatif::ProgressBar;
use npc_core::{Faults, Reason};
use prost::{Message, Name};
use serde_json::Value;
use tonic::Code;

use crate::spelling::{self, Style};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
}

/// An error with a heading and one line for each problem.
#[derive(Debug)]
pub struct Lines(pub String, pub Vec<String>);

impl std::fmt::Display for Lines {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.0, self.1.join("; "))
    }
}

/// Control characters, and those that reorder text, as `escape` writes them.
fn defused(text: &str, escape: fn(char) -> String) -> String {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::with_capacity(text.len()), |mut safe, c| {
        if is_active(c) {
            safe += &escape(c)
        } else {
            safe.push(c)
        }
        safe
    })
}

pub fn safe(text: &str) -> String {
    defused(text, |c| c.escape_default().to_string())
}

/// Serde escapes only the lowest control characters, so the line breaks left in its output are its own.
fn safe_json(json: &str) -> String {
    defused(json, |c| if c == '\n' { c.to_string() } else { format!("\\u{:04x}", c as u32) })
}

pub fn say(line: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", safe(line.as_ref()))?)
}

pub fn warn(line: impl AsRef<str>) {
    eprintln!("{}", safe(line.as_ref()));
}

pub fn note(line: impl AsRef<str>) {
    warn(format!("note: {}", line.as_ref()));
}

/// A flag that no schedule names changes nothing, and is most likely mistyped.
pub fn note_unused_flags<'f>(flags: impl IntoIterator<Item = &'f String>, used: &BTreeSet<&str>) {
    for flag in flags.into_iter().filter(|flag| !used.contains(flag.as_str())) {
        note(format!(
            "no variant depends on the flag {flag}{}",
            Faults::default().hint(flag, used.iter().copied())
        ));
    }
}

/// Such as "1 region" or "2 regions".
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub fn json(value: &Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", safe_json(&serde_json::to_string_pretty(value)?))?)
}

pub fn json_line(value: &Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", safe_json(&value.to_string()))?)
}

/// Shows that work is going on, if standard error is a terminal.
pub fn spinner(message: &str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(safe(message))
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => safe(text),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().map(cell).collect::<Vec<_>>().join(" ")
        }
        other => safe(&other.to_string()),
    }
}

pub fn table<H: AsRef<str>>(header: &[H], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| name.as_ref().to_uppercase()));
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    Ok(writeln!(io::stdout(), "{}", table.trim_fmt())?)
}

/// One thing: whole as JSON, or as the fields that are set.
pub fn one<M: Message + Name>(format: Format, message: &M) -> Result<()> {
    let value = spelling::write(message, Style::Full)?;
    if format == Format::Json { json(&value) } else { fields(&value) }
}

pub fn fields(value: &Value) -> Result<()> {
    fn flatten(path: &str, value: &Value, rows: &mut Vec<Vec<String>>) {
        let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        match value {
            Value::Null => {}
            Value::Object(block) if block.contains_key("start_minute") => {
                rows.push(vec![safe(path), block_line(value)])
            }
            Value::Object(object) => object.iter().for_each(|(key, value)| flatten(&below(key), value, rows)),
            Value::Array(items) if items.iter().all(Value::is_object) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| flatten(&format!("{path}[{index}]"), item, rows));
            }
            Value::Array(items) => {
                rows.push(vec![safe(path), items.iter().map(cell).collect::<Vec<_>>().join(", ")])
            }
            _ => rows.push(vec![safe(path), cell(value)]),
        }
    }
    let mut rows = Vec::new();
    flatten("", value, &mut rows);
    table::<&str>(&[], rows)
}

fn block_line(block: &Value) -> String {
    let time = |key: &str| {
        block[key].as_u64().map(|minute| format!("{:02}:{:02}", minute / 60, minute % 60)).unwrap_or_default()
    };
    let details = ["activity", "label", "at", "location_type", "location_ref"]
        .into_iter()
        .filter_map(|key| block.get(key))
        .map(cell);
    format!("{}-{} {}", time("start_minute"), time("end_minute"), details.collect::<Vec<_>>().join(" "))
}

/// A list that comes a page at a time: one JSON array, or one table.
pub struct List {
    format: Format,
    /// Each is a key, or `heading=key`.
    columns: &'static [&'static str],
    rows: Vec<Vec<String>>,
    regions: BTreeSet<String>,
    out: BufWriter<StdoutLock<'static>>,
    count: usize,
}

impl List {
    pub fn new(format: Format, columns: &'static [&'static str]) -> Self {
        Self {
            format,
            columns,
            rows: Vec::new(),
            regions: BTreeSet::new(),
            out: BufWriter::new(io::stdout().lock()),
            count: 0,
        }
    }

    pub fn push(&mut self, item: &Value) -> Result<()> {
        self.count += 1;
        self.regions
            .extend(item["region_id"].as_str().filter(|_| self.format == Format::Table).map(str::to_owned));
        match self.format {
            Format::Json => write!(
                self.out,
                "{}\n{}",
                if self.count == 1 { "[" } else { "," },
                safe_json(&item.to_string())
            )?,
            Format::Table => self.rows.push(
                self.columns
                    .iter()
                    .map(|column| cell(&item[column.rsplit('=').next().unwrap_or(column)]))
                    .collect(),
            ),
        }
        Ok(())
    }

    pub fn extend<M: Message + Name>(&mut self, items: &[M]) -> Result<()> {
        items.iter().try_for_each(|item| self.push(&spelling::write(item, Style::Full)?))
    }

    /// The ids of the regions that a table's rows are of.
    pub fn regions_shown(&self) -> BTreeSet<String> {
        self.regions.clone()
    }

    /// Puts names in place of ids in a table's columns of sectors.
    pub fn name_sectors(&mut self, names: &BTreeMap<i32, String>) {
        let cells = self.rows.iter_mut().flat_map(|row| row.iter_mut().zip(self.columns));
        for (cell, _) in cells.filter(|(_, column)| column.ends_with("sector_id")) {
            if let Some(name) = cell.parse::<i32>().ok().and_then(|id| names.get(&id)) {
                *cell = safe(name);
            }
        }
    }

    pub fn finish(mut self) -> Result<()> {
        match self.format {
            Format::Json => writeln!(self.out, "{}", if self.count == 0 { "[]" } else { "\n]" })?,
            Format::Table if self.count == 0 => warn("There are none."),
            Format::Table => table(
                &self
                    .columns
                    .iter()
                    .map(|column| column.split('=').next().unwrap_or(column))
                    .collect::<Vec<_>>(),
                self.rows,
            )?,
        }
        Ok(self.out.flush()?)
    }
}

/// Prints a failure, and gives the exit code.
pub fn report(error: anyhow::Error) -> ExitCode {
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if let Some(Lines(heading, lines)) = error.downcast_ref() {
        lines.iter().for_each(warn);
        warn(format!("error: {heading}"));
    } else if let Some(status) = error.downcast_ref::<tonic::Status>() {
        let reason = npc_api::reason_of(status)
            .map_or_else(|| format!("{:?}", status.code()), |reason| reason.to_string());
        let message = match (status.code(), npc_api::reason_of(status)) {
            (Code::Unauthenticated, _) => {
                "the registry wants a known token; put the token alone in NPC_TOKEN".to_owned()
            }
            (Code::Unimplemented, None) => {
                format!("{}. Is --addr the registry's gRPC port?", status.message())
            }
            (_, Some(Reason::HasDependants)) => status.message().replace("set force", "add --force"),
            _ => status.message().to_owned(),
        };
        warn(format!("error: {message} ({reason})"));
    } else {
        format!("error: {error:#}").lines().for_each(warn);
    }
    ExitCode::FAILURE
}
