//! Words the audit trail's entry for a call, from what the call changed.
//!
//! An entry speaks in the API's terms: [`fields`] turns both versions of a thing into the JSON of its
//! message, and [`changes`] compares them. A bulk call is counted whole, and listed as far as there is room.

mod changes;
mod fields;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use npc_api::v1::Access;
use npc_api::{Write, reflect};
use npc_core::{RequestId, Revision, Versions};
use npc_store::{AuditEntry, Result, Tx};
use serde::Serialize;

use self::changes::Change;

const RESOURCES_LISTED: usize = 100;
/// Of an entry's resources, as JSON.
const ENTRY_BYTES: usize = 64 << 10;

/// The paths of the calls that need the admin role.
static AUDITED: LazyLock<HashSet<String>> = LazyLock::new(|| {
    reflect::methods()
        .iter()
        .filter(|method| reflect::access(method) == Access::Admin)
        .map(reflect::path)
        .collect()
});

pub fn is_audited<R: Write>() -> bool {
    AUDITED.contains(R::PATH)
}

/// Does the work of a write, and audits it if its call needs the admin role.
pub fn recorded<R: Write, T>(
    tx: &mut Tx<'_>,
    caller: Option<&str>,
    request_id: Option<RequestId>,
    work: impl FnOnce(&mut Tx<'_>) -> Result<T>,
) -> Result<T> {
    if !is_audited::<R>() {
        return work(tx);
    }
    tx.audited(|tx| work(tx), |revisions| entry(caller, R::PATH, request_id, revisions))
}

/// In the order in which an entry lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Clock,
    Settings,
    Definition,
    Region,
    Roster,
    Lodging,
    Npc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Created,
    Updated,
    Deleted,
}

/// The stored form of an `AuditedResource`.
#[derive(Serialize)]
struct Resource {
    kind: Kind,
    id: String,
    name: String,
    action: Action,
    changes: Vec<Change>,
    changes_omitted: bool,
}

impl Resource {
    /// With no changes yet.
    fn of(revision: &Revision) -> Self {
        fn named<T>(kind: Kind, versions: &Versions<T>, id_and_name: fn(&T) -> (String, String)) -> Resource {
            let action = match versions {
                Versions { old: None, .. } => Action::Created,
                Versions { new: None, .. } => Action::Deleted,
                _ => Action::Updated,
            };
            let (id, name) =
                versions.new.as_ref().or(versions.old.as_ref()).map(id_and_name).unwrap_or_default();
            Resource { kind, id, name, action, changes: Vec::new(), changes_omitted: false }
        }
        match revision {
            Revision::Clock(it) => named(Kind::Clock, it, |_| ("clock".to_owned(), String::new())),
            Revision::Settings(it) => named(Kind::Settings, it, |_| ("settings".to_owned(), String::new())),
            Revision::Definition(it) => {
                named(Kind::Definition, it, |it| (it.id().to_owned(), it.id().to_owned()))
            }
            Revision::Region(it) => named(Kind::Region, it, |(it, _)| (it.id.to_string(), it.name.clone())),
            Revision::Roster(it) => {
                named(Kind::Roster, it, |it| (it.id.to_string(), it.bang_roster_ref.clone()))
            }
            Revision::Lodging(it) => named(Kind::Lodging, it, |it| (it.id.to_string(), it.name.clone())),
            Revision::Npc(it) => named(Kind::Npc, it, |it| (it.npc.id.to_string(), it.npc.display_name())),
        }
    }
}

fn entry(
    caller: Option<&str>,
    path: &str,
    request_id: Option<RequestId>,
    revisions: Vec<Revision>,
) -> Result<AuditEntry> {
    // A roster's founders are only counted: the roster stands for them.
    let is_founder = |revision: &Revision| match revision {
        Revision::Npc(npc) => npc.old.is_none() && npc.new.as_ref().is_some_and(|it| it.npc.key.is_none()),
        _ => false,
    };
    let (founders, revisions): (Vec<_>, Vec<_>) = merged(revisions).into_iter().partition(is_founder);
    let mut things: Vec<_> = revisions.iter().map(|revision| (Resource::of(revision), revision)).collect();
    things.sort_by_key(|(resource, _)| resource.kind);
    let mut counts =
        BTreeMap::from_iter((!founders.is_empty()).then_some(((Action::Created, Kind::Npc), founders.len())));
    for (resource, _) in &things {
        *counts.entry((resource.action, resource.kind)).or_default() += 1;
    }
    let subjects: HashSet<_> = things.iter().map(|(resource, _)| resource.id.clone()).collect();
    Ok(AuditEntry {
        caller: caller.unwrap_or_default().to_owned(),
        method: path.rsplit('/').next().unwrap_or_default().to_owned(),
        request_id,
        summary: summary(&counts),
        resource_count: (founders.len() + things.len()) as i32,
        resources: serde_json::to_string(&listed(things)?)?,
        subjects: subjects.into_iter().collect(),
    })
}

/// Makes one revision of two that are about the same region or NPC, as when an NPC leaves one region and
/// enters another. A call changes nothing else twice.
fn merged(revisions: Vec<Revision>) -> Vec<Revision> {
    let (mut places, mut merged) = (HashMap::new(), Vec::with_capacity(revisions.len()));
    for revision in revisions {
        let id = match &revision {
            Revision::Npc(it) => it.old.as_ref().or(it.new.as_ref()).map(|it| it.npc.id.0),
            Revision::Region(it) => it.old.as_ref().or(it.new.as_ref()).map(|(it, _)| it.id.0),
            _ => None,
        };
        let place = id.map_or(merged.len(), |id| *places.entry(id).or_insert(merged.len()));
        match (merged.get_mut(place), revision) {
            (Some(Revision::Npc(first)), Revision::Npc(later)) => first.new = later.new,
            (Some(Revision::Region(first)), Revision::Region(later)) => first.new = later.new,
            (_, revision) => merged.push(revision),
        }
    }
    merged
}

/// As many things as there is room for, and then as many of their changes.
fn listed(things: Vec<(Resource, &Revision)>) -> Result<Vec<Resource>> {
    // What was created can be read from the world, so only a lone creation is spelt out.
    let is_bulk = things.iter().filter(|(resource, _)| resource.action == Action::Created).count() > 1;
    let mut room = Room(ENTRY_BYTES - "[]".len());
    let mut things = room.fill(things.into_iter().take(RESOURCES_LISTED), |(resource, _)| bytes(resource));
    let mut is_full = false;
    for (resource, revision) in &mut things {
        resource.changes_omitted = is_full || is_bulk && resource.action == Action::Created;
        if !resource.changes_omitted {
            let Versions { old, new } = fields::of(revision)?;
            let changes = changes::between(old.unwrap_or_default(), new.unwrap_or_default());
            let count = changes.len();
            resource.changes = room.fill(changes.into_iter(), bytes);
            is_full = resource.changes.len() < count;
            resource.changes_omitted = is_full;
        }
    }
    Ok(things.into_iter().map(|(resource, _)| resource).collect())
}

/// The bytes that are left.
struct Room(usize);

impl Room {
    /// The leading items that fit, each with a comma.
    fn fill<T>(&mut self, items: impl Iterator<Item = T>, size: impl Fn(&T) -> usize) -> Vec<T> {
        items
            .take_while(|item| self.0.checked_sub(size(item) + 1).map(|left| self.0 = left).is_some())
            .collect()
    }
}

fn bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(ENTRY_BYTES, |json| json.len())
}

fn summary(counts: &BTreeMap<(Action, Kind), usize>) -> String {
    let counted = |kind, count| {
        let noun = match kind {
            Kind::Clock => return "the clock".to_owned(),
            Kind::Settings => return "the settings".to_owned(),
            Kind::Definition => "definition",
            Kind::Region => "region",
            Kind::Roster => "roster",
            Kind::Lodging => "lodging",
            Kind::Npc => "NPC",
        };
        format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
    };
    let clause = |(action, verb)| {
        let of_action = counts.iter().filter(|((other, _), _)| *other == action);
        let nouns: Vec<_> = of_action.map(|(&(_, kind), &count)| counted(kind, count)).collect();
        (!nouns.is_empty()).then(|| format!("{verb} {}", nouns.join(", ")))
    };
    let verbs = [(Action::Created, "created"), (Action::Updated, "updated"), (Action::Deleted, "deleted")];
    let clauses: Vec<_> = verbs.into_iter().filter_map(clause).collect();
    if clauses.is_empty() { "changed nothing".to_owned() } else { clauses.join("; ") }
}
