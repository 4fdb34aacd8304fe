//! A set of files, read as one request, that can say where each of its faults stands.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use npc_api::v1::{self, ApplyContentRequest, definition::Kind};
use npc_api::{FromWire, field};
use npc_core::{Definition, Error, Fault, Faults, Galaxy, RegionSpec, Time};

use super::{Node, Value};
use crate::{bang, spelling};

struct Source {
    file: PathBuf,
    node: Node,
}

#[derive(Default)]
pub struct Pack {
    pub request: ApplyContentRequest,
    /// Documents of kinds that belong to other tools.
    pub skipped: Vec<String>,
    /// What `check` found allowed but doubtful.
    pub notes: Vec<String>,
    /// Where each of the request's definitions and regions came from.
    definitions: Vec<Source>,
    regions: Vec<Source>,
    /// Whole lines, about things that could not be read at all.
    unreadable: Vec<String>,
    faults: Vec<Fault>,
}

impl Pack {
    /// Reads all that it can. With `takes_bang`, a BANG world file is a region named after the file.
    pub fn read(paths: &[PathBuf], takes_bang: bool) -> Result<Self> {
        let (mut pack, mut faults) = (Self::default(), Faults::default());
        for file in super::list(paths)? {
            for document in super::read(&file)
                .map_err(|error| pack.unreadable.push(format!("{error:#}")))
                .unwrap_or_default()
            {
                match document.value {
                    Value::List(items) => {
                        items.into_iter().for_each(|item| pack.add(&mut faults, &file, item, takes_bang))
                    }
                    _ => pack.add(&mut faults, &file, document, takes_bang),
                }
            }
        }
        pack.absorb(faults.finish())?;
        Ok(pack)
    }

    fn add(&mut self, faults: &mut Faults, file: &Path, mut node: Node, takes_bang: bool) {
        let place = format!("{}:{}", file.display(), node.line);
        let kind = node.get("kind").and_then(Node::text).map(str::to_ascii_lowercase);
        if let Value::Map(entries) = &mut node.value {
            entries.iter().position(|(key, _)| key == "kind").map(|index| entries.remove(index));
            entries.retain(|(key, _)| key != "$schema");
        }
        if let Some(Node { line, .. }) = node.get("kind") {
            return self.unreadable.push(format!(
                "{}:{line}: kind: is given twice; is a \"---\" missing before it?",
                file.display()
            ));
        }
        let (definition, region) =
            (format!("definitions[{}]", self.definitions.len()), format!("regions[{}]", self.regions.len()));
        let sources = match kind.as_deref() {
            Some(kind @ ("npc" | "routine")) => {
                let read = |faults: &mut Faults| {
                    if kind == "npc" {
                        Kind::Npc(spelling::read(&node, faults))
                    } else {
                        Kind::Routine(spelling::read(&node, faults))
                    }
                };
                self.request.definitions.push(v1::Definition { kind: Some(faults.at(&definition, read)) });
                &mut self.definitions
            }
            Some("region") => {
                self.request.regions.push(faults.at(&region, |faults| spelling::read(&node, faults)));
                &mut self.regions
            }
            Some(other) => {
                // Other tools' definitions have an id. Anything else is a slip of the pen.
                return match node.get("id").and_then(Node::text) {
                    Some(id) => self.skipped.push(format!("{place}: {other} {id}")),
                    None => self
                        .unreadable
                        .push(format!("{place}: kind: {other:?} is not npc, routine or region")),
                };
            }
            None if node.get("npcRosters").is_none() => {
                return self.unreadable.push(format!("{place}: kind: is required: npc, routine or region"));
            }
            None if !takes_bang => {
                return self.unreadable.push(format!("{place}: is a BANG world; use `npcctl import bang`"));
            }
            None => {
                let name = file.file_stem().unwrap_or_default().to_string_lossy();
                let first = self
                    .request
                    .regions
                    .iter()
                    .flat_map(|region| &region.sectors)
                    .map(|sector| sector.sector_id)
                    .max()
                    .unwrap_or(0);
                match bang::region(file, &node, &name, &[]).and_then(|region| bang::renumbered(region, first))
                {
                    Ok(region) => self.request.regions.push(region),
                    Err(error) => return self.unreadable.push(format!("{error:#}")),
                }
                &mut self.regions
            }
        };
        sources.push(Source { file: file.to_owned(), node });
    }

    /// Takes in the faults of an outcome, and passes other errors on.
    pub fn absorb(&mut self, outcome: npc_core::Result<()>) -> Result<()> {
        match outcome {
            Err(Error::Invalid(faults)) => self.faults.extend(faults),
            other => other?,
        }
        Ok(())
    }

    pub fn is_sound(&self) -> bool {
        self.faults.is_empty() && self.unreadable.is_empty()
    }

    /// Runs the real rules on the pack, in an empty world that knows only the `stored` definitions.
    pub fn check(&mut self, stored: &[v1::Definition]) -> Result<(Vec<Definition>, Vec<RegionSpec>)> {
        let mut faults = Faults::default();
        let (definitions, regions): (Vec<_>, Vec<_>) =
            (field!(faults, self.request, definitions), field!(faults, self.request, regions));
        self.absorb(faults.finish())?;
        let mut galaxy = Galaxy::new(0, Time::default());
        galaxy.apply(&Faults::gather(|faults| Vec::from_wire(&stored.to_vec(), faults))?, &[])?;
        let applied = galaxy.apply(&definitions, &regions).map(|outcome| self.notes = outcome.notes);
        self.absorb(applied)?;
        Ok((definitions, regions))
    }

    /// Fails with one line for each problem, in order of file and line.
    pub fn finish(&self) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        let mut located: Vec<_> = self
            .faults
            .iter()
            .filter(|fault| seen.insert(&fault.field))
            .map(|fault| match fault.problem.starts_with("there is no ") && !self.unreadable.is_empty() {
                true => self.locate(&Fault {
                    problem: format!("{} in what could be read", fault.problem),
                    ..fault.clone()
                }),
                false => self.locate(fault),
            })
            .collect();
        located.sort();
        let lines: Vec<_> =
            self.unreadable.iter().cloned().chain(located.into_iter().map(|(_, _, line)| line)).collect();
        match lines.len() {
            0 => Ok(()),
            count => bail!(crate::output::Lines(crate::output::counted(count, "problem"), lines)),
        }
    }

    fn locate(&self, fault: &Fault) -> (Option<&Path>, usize, String) {
        let indexed = fault.field.split_once('[').and_then(|(list, rest)| {
            let (index, path) = rest.split_once(']')?;
            let sources = [("definitions", &self.definitions), ("regions", &self.regions)]
                .into_iter()
                .find(|(name, _)| *name == list)?
                .1;
            Some((sources.get(index.parse::<usize>().ok()?)?, path.trim_start_matches('.')))
        });
        // A routine that does not fit a region where it is in use is named by its id.
        let by_id = || {
            let (id, path) = fault.field.split_once('.')?;
            Some((
                self.definitions
                    .iter()
                    .find(|source| source.node.get("id").and_then(Node::text) == Some(id))?,
                path,
            ))
        };
        match indexed.or_else(by_id) {
            Some((Source { file, node }, path)) => (
                Some(file),
                node.line_of(path),
                node.locate(file, &Fault { field: path.to_owned(), ..fault.clone() }),
            ),
            None => (None, 0, fault.to_string()),
        }
    }
}
