//! Checks input.

use std::fmt::{Display, Write};
use std::ops::RangeInclusive;

use crate::data::Object;
use crate::{Error, Fault, Result, limits};

/// Nobody reads more, and a million would take a gigabyte.
const MOST_KEPT: usize = 20_000;

/// Collects every fault of an input while a check walks it, so that one answer names them all.
#[derive(Debug, Default)]
pub struct Faults {
    path: String,
    found: Vec<Fault>,
    count: usize,
}

impl Faults {
    /// Runs `check`, and fails with whatever it reported.
    pub fn gather<T>(check: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let mut faults = Self::default();
        let value = check(&mut faults);
        faults.finish().map(|()| value)
    }

    pub fn finish(self) -> Result<()> {
        if self.found.is_empty() { Ok(()) } else { Err(self.into_error()) }
    }

    /// It has the first problem of each field: the rest follow from it.
    pub fn into_error(mut self) -> Error {
        let mut seen = std::collections::HashSet::new();
        self.found.retain(|fault| seen.insert(fault.field.clone()));
        Error::Invalid(self.found)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn at<T>(&mut self, field: &str, check: impl FnOnce(&mut Self) -> T) -> T {
        let parent = self.path.len();
        if parent > 0 && !field.is_empty() {
            self.path.push('.');
        }
        self.path.push_str(field);
        let value = check(self);
        self.path.truncate(parent);
        value
    }

    pub fn at_index<T>(&mut self, index: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let parent = self.path.len();
        let _ = write!(self.path, "[{index}]");
        let value = check(self);
        self.path.truncate(parent);
        value
    }

    /// Checks the length of a list and, if that is in order, each of its items.
    pub fn list<'a, T>(
        &mut self,
        field: &str,
        items: &'a [T],
        most: usize,
        mut check: impl FnMut(&mut Self, &'a T),
    ) {
        self.at(field, |faults| {
            if items.len() > most {
                return faults.here(format_args!("has {} items; the limit is {most}", items.len()));
            }
            for (index, item) in items.iter().enumerate() {
                faults.at_index(index, |faults| check(faults, item));
            }
        });
    }

    /// Reports the current field.
    pub fn here(&mut self, problem: impl Display) {
        self.count += 1;
        if self.found.len() < MOST_KEPT {
            self.found.push(Fault { field: self.path.clone(), problem: problem.to_string() });
        }
    }

    pub fn add(&mut self, field: &str, problem: impl Display) {
        self.at(field, |faults| faults.here(problem));
    }

    pub fn require(&mut self, holds: bool, field: &str, problem: impl Display) {
        if !holds {
            self.add(field, problem);
        }
    }

    /// "; did you mean ...?" with the nearest of some names, or nothing if none is near.
    pub fn hint<'n>(&self, typed: &str, names: impl Iterator<Item = &'n str>) -> String {
        self.nearest(typed, names).map(|name| format!("; did you mean {name}?")).unwrap_or_default()
    }

    /// The name that a slip of the pen could have turned into `typed`.
    pub fn nearest<'n>(&self, typed: &str, names: impl Iterator<Item = &'n str>) -> Option<&'n str> {
        // Only the first faults of a call are told, and only they are worth a search.
        let names = names.take(if self.count() < 100 && typed.len() <= 4 * limits::NAME { 5_000 } else { 0 });
        let typed = typed.to_lowercase();
        let nearest = names.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name)).min();
        let near = nearest.filter(|(distance, _)| *distance <= (typed.chars().count() / 3).max(1));
        near.map(|(_, name)| name)
    }

    /// Files the faults of a nested step under the current field, and passes other errors on.
    pub fn absorb<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Invalid(faults)) => {
                faults.into_iter().for_each(|fault| self.add(&fault.field, fault.problem));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn range<T: PartialOrd + Display>(&mut self, field: &str, value: T, range: RangeInclusive<T>) {
        let (low, high) = (range.start(), range.end());
        self.require(
            range.contains(&value),
            field,
            format_args!("must be from {low} to {high}, not {value}"),
        );
    }

    /// Text that must say something.
    pub fn text(&mut self, field: &str, text: &str, most: usize) {
        self.require(!text.trim().is_empty(), field, "is required");
        self.optional_text(field, text, most);
    }

    pub fn optional_text(&mut self, field: &str, text: &str, most: usize) {
        let length = text.chars().count();
        self.require(length <= most, field, format_args!("has {length} characters; the limit is {most}"));
    }

    pub fn texts(&mut self, field: &str, texts: &[String], most: usize, most_each: usize) {
        self.list(field, texts, most, |faults, text| faults.text("", text, most_each));
    }

    /// Free-form JSON: bounded, and free of the one character that PostgreSQL cannot store.
    pub fn json(&mut self, field: &str, object: &Object) {
        fn flaw(value: &serde_json::Value, depth: usize) -> Option<&'static str> {
            use serde_json::Value::{Array, Object, String};
            match value {
                String(text) if text.contains('\0') => Some(NUL),
                Array(_) | Object(_) if depth > limits::JSON_DEPTH => Some("is nested more than 32 deep"),
                Array(items) => items.iter().find_map(|item| flaw(item, depth + 1)),
                Object(object) => object_flaw(object, depth),
                _ => None,
            }
        }
        fn object_flaw(object: &Object, depth: usize) -> Option<&'static str> {
            object
                .iter()
                .find_map(|(key, value)| if key.contains('\0') { Some(NUL) } else { flaw(value, depth + 1) })
        }
        const NUL: &str = Faults::NUL;
        if let Some(problem) = object_flaw(object, 1) {
            return self.add(field, problem);
        }
        let bytes = serde_json::to_vec(object).map_or(usize::MAX, |json| json.len());
        self.require(
            bytes <= limits::JSON_BYTES,
            field,
            format_args!("is {bytes} bytes of JSON; the limit is 64 KiB"),
        );
    }

    pub const NUL: &str = "contains the NUL character, which cannot be stored";
}
