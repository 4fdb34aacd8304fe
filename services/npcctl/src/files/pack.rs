//! A set of files, read as one request, that can say where each of its faults stands.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use npc_api::v1::{self, ApplyContentRequest, definition::Kind};
use npc_api::{FromWire, field};
use npc_core::{ClockSetting, Definition, Error, Fault, Faults, Galaxy, RegionSpec, Settings, Time};

use super::kind::{self, DocumentKind};
use super::{Node, Value};
use crate::{bang, spelling};

struct Source {
    file: PathBuf,
    node: Node,
}

/// What a pack holds, as the rules take it.
pub struct Contents {
    pub definitions: Vec<Definition>,
    pub regions: Vec<RegionSpec>,
    pub settings: Option<Settings>,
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
    settings: Option<Source>,
    /// The routine of each NPC definition that `check` has seen.
    routines: HashMap<String, String>,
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
        let place = format!("{}:{}", file.display(), node.get("kind").unwrap_or(&node).line);
        let typed = node.get("kind").and_then(Node::text).map(|kind| kind.trim().to_ascii_lowercase());
        if let Value::Map(entries) = &mut node.value {
            entries.iter().position(|(key, _)| key == "kind").map(|index| entries.remove(index));
            entries.retain(|(key, _)| key != "$schema");
        }
        if node.get("kind").is_some() {
            let problem = "is given twice; is a \"---\" missing before it?";
            return self.unreadable.push(format!("{place}: kind: {problem}"));
        }
        let Some(typed) = typed else {
            return match node.get("npcRosters") {
                None => self.unreadable.push(format!("{place}: kind: is required: {}", kind::ALL)),
                Some(_) if takes_bang => self.add_bang(file, node),
                Some(_) => {
                    self.unreadable.push(format!("{place}: is a BANG world; use `npcctl import bang`"))
                }
            };
        };
        let wrong = format!("{place}: kind: {typed:?} is not {}", kind::ALL);
        match (DocumentKind::meant_by(&typed, &node), node.get("id").and_then(Node::text)) {
            (Some(kind), _) => {
                if kind.name() != typed {
                    self.unreadable.push(format!("{wrong}; did you mean {}?", kind.name()));
                }
                self.add_as(kind, faults, Source { file: file.to_owned(), node });
            }
            // Other tools' definitions have an id.
            (None, Some(id)) => self.skipped.push(format!("{place}: {typed} {id}")),
            (None, None) => self.unreadable.push(wrong),
        }
    }

    fn add_as(&mut self, kind: DocumentKind, faults: &mut Faults, source: Source) {
        match kind {
            DocumentKind::Npc | DocumentKind::Routine => {
                let kind = faults.at(&format!("definitions[{}]", self.definitions.len()), |faults| {
                    if kind == DocumentKind::Npc {
                        Kind::Npc(spelling::read(&source.node, faults))
                    } else {
                        Kind::Routine(spelling::read(&source.node, faults))
                    }
                });
                self.request.definitions.push(v1::Definition { kind: Some(kind) });
                self.definitions.push(source);
            }
            DocumentKind::Region => {
                let path = format!("regions[{}]", self.regions.len());
                self.request.regions.push(faults.at(&path, |faults| spelling::read(&source.node, faults)));
                self.regions.push(source);
            }
            DocumentKind::Settings => self.add_settings(faults, source),
        }
    }

    /// The document also has the clock, which the API keeps apart from the settings.
    fn add_settings(&mut self, faults: &mut Faults, source: Source) {
        if let Some(first) = &self.settings {
            let (second, first) = (source.place(), first.place());
            return self
                .unreadable
                .push(format!("{second}: a world has one set of settings, and {first} has them"));
        }
        let mut node = source.node.clone();
        if let Value::Map(entries) = &mut node.value
            && let Some(index) = entries.iter().position(|(key, _)| key == "clock")
        {
            let (_, clock) = entries.remove(index);
            faults.require(clock.is_null() || clock.text().is_some(), "clock", "must be a single value");
            self.request.clock = clock.text().unwrap_or_default().trim().to_owned();
        }
        self.request.settings = Some(faults.at("settings", |faults| spelling::read(&node, faults)));
        self.settings = Some(source);
    }

    fn add_bang(&mut self, file: &Path, node: Node) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let sectors = self.request.regions.iter().flat_map(|region| &region.sectors);
        let last = sectors.filter(|it| !it.is_provisional).map(|it| it.sector_id).max().unwrap_or(0);
        match bang::region(file, &node, &name, &[]).and_then(|region| bang::renumbered(region, last)) {
            Ok(region) => {
                self.request.regions.push(region);
                self.regions.push(Source { file: file.to_owned(), node });
            }
            Err(error) => self.unreadable.push(format!("{error:#}")),
        }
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
    pub fn check(&mut self, stored: &[v1::Definition]) -> Result<Contents> {
        let mut faults = Faults::default();
        let contents = Contents {
            definitions: field!(faults, self.request, definitions),
            regions: field!(faults, self.request, regions),
            settings: field!(faults, self.request, settings),
        };
        let _: Option<ClockSetting> = field!(faults, self.request, clock);
        self.absorb(faults.finish())?;
        let stored: Vec<Definition> = Faults::gather(|faults| Vec::from_wire(&stored.to_vec(), faults))?;
        let follows = |it: &Definition| Some((it.id().to_owned(), it.routine_id()?.to_owned()));
        self.routines = stored.iter().chain(&contents.definitions).filter_map(follows).collect();
        let mut galaxy = Galaxy::new(0, Time::default());
        galaxy.apply(&stored, &[])?;
        let applied = galaxy.apply_pack(contents.as_pack()).map(|outcome| self.notes = outcome.notes);
        self.absorb(applied)?;
        Ok(contents)
    }

    /// Fails with one line for each problem, in order of file and line.
    pub fn finish(&self) -> Result<()> {
        let (mut seen, mut told, mut located) = (HashSet::new(), HashSet::new(), Vec::new());
        for Fault { field, problem } in &self.faults {
            let is_in_doubt =
                problem.starts_with("there is no ") && !problem.ends_with('?') && !self.unreadable.is_empty();
            let problem =
                if is_in_doubt { format!("{problem} in what could be read") } else { problem.clone() };
            let (source, field) =
                self.origin(field).map_or((None, field.into()), |(it, path)| (Some(it), path));
            let fault = Fault { field: as_in_files(&field), problem };
            let (document, line) =
                (source.map(std::ptr::from_ref), source.map(|it| it.node.line_of(&fault.field)));
            // A YAML alias repeats a mistake under another path, but at the same line and key.
            let key = fault.field.rsplit('.').next().unwrap_or_default().to_owned();
            let is_yaml = source.is_some_and(|it| !super::has_extension(&it.file, &["json"]));
            if seen.insert((document, fault.field.clone()))
                && (told.insert((document, line, key, fault.problem.clone())) || !is_yaml)
            {
                located.push(match source {
                    Some(Source { file, node }) => {
                        (Some(file), node.line_of(&fault.field), node.locate(file, &fault))
                    }
                    None => (None, 0, fault.to_string()),
                });
            }
        }
        located.sort();
        let lines: Vec<_> =
            self.unreadable.iter().cloned().chain(located.into_iter().map(|(_, _, line)| line)).collect();
        match lines.len() {
            0 => Ok(()),
            count => bail!(crate::output::Lines(crate::output::counted(count, "problem"), lines)),
        }
    }

    /// The document that a field of the request came from, and the field's path in it.
    fn origin<'f>(&self, field: &'f str) -> Option<(&Source, Cow<'f, str>)> {
        let (head, path) = field.split_once('.').unwrap_or((field, ""));
        let index =
            |list: &str| head.strip_prefix(list)?.strip_prefix('[')?.strip_suffix(']')?.parse::<usize>().ok();
        let by_id =
            |id: &str| self.definitions.iter().find(|it| it.node.get("id").and_then(Node::text) == Some(id));
        if let Some(index) = index("regions") {
            let region = self.regions.get(index)?;
            // A place that a routine names wrongly is found through each NPC that follows it.
            let in_routine = path.split_once("].definition_id.routine.").and_then(|(npc, path)| {
                let npc = self.request.regions[index]
                    .npcs
                    .get(npc.strip_prefix("npcs[")?.parse::<usize>().ok()?)?;
                Some((by_id(self.routines.get(&npc.definition_id)?)?, format!("schedule.{path}").into()))
            });
            return in_routine.or(Some((region, path.into())));
        }
        match (head, index("definitions")) {
            (_, Some(index)) => Some((self.definitions.get(index)?, path.into())),
            ("settings", _) => Some((self.settings.as_ref()?, path.into())),
            ("clock", _) => Some((self.settings.as_ref()?, field.into())),
            // A routine that does not fit a region where it is in use is named by its id.
            _ => Some((by_id(head)?, path.into())),
        }
    }
}

impl Source {
    fn place(&self) -> String {
        format!("{}:{}", self.file.display(), self.node.line)
    }
}

impl Contents {
    pub fn as_pack(&self) -> npc_core::Pack<'_> {
        let Self { definitions, regions, settings } = self;
        npc_core::Pack { definitions, regions, settings: *settings, ..Default::default() }
    }
}

fn as_in_files(path: &str) -> String {
    let step = |step: &str| {
        let (key, index) = step.split_at(step.find('[').unwrap_or(step.len()));
        format!("{}{index}", spelling::key_in_files(key))
    };
    path.split('.').map(step).collect::<Vec<_>>().join(".")
}
