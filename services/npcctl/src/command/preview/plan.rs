//! Finds the blocks that a preview shows, in files or on the server.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use npc_api::v1::{self, LocationType, PlannedBlock};
use npc_api::{Client, FromWire, MAX_PAGE_SIZE, ToWire, field};
use npc_core::{Activity, Calendar, Error, Faults, Flags, Galaxy, Occasion, Profile, Schedule, Time, rule};

use crate::command::content::read_pack;
use crate::command::request;
use crate::files::{self, Node};
use crate::output::{self, Lines};
use crate::{lookup, spelling};

pub struct Question {
    pub from: Time,
    pub to: Time,
    pub flags: Flags,
}

pub struct Plan {
    pub from: Time,
    pub to: Time,
    pub calendar: Option<Arc<Calendar>>,
    pub stretches: Vec<Stretch>,
}

pub struct Stretch {
    pub start: Time,
    pub end: Time,
    pub activity: Activity,
    pub label: Option<String>,
    pub place: String,
    pub variant: Option<String>,
}

/// What a region calls the places that its schedules have by id.
#[derive(Default)]
struct Names {
    sectors: BTreeMap<i32, String>,
    lodgings: HashMap<String, String>,
}

impl Plan {
    pub fn of_schedule(path: &Path, routine: Option<&str>, question: Question) -> Result<Self> {
        let (schedule, calendar) = read(path, routine)?;
        output::note_unused_flags(question.flags.as_slice(), &schedule.flags());
        let occasion =
            Occasion { calendar: calendar.clone(), flags: [question.flags.clone(), Flags::default()] };
        let blocks = schedule.diary(occasion).timeline(question.from, question.to).to_wire();
        Self::new(&question, calendar, blocks, &Names::default())
    }

    /// `wanted` is its key or its name.
    pub fn of_npc_in_files(path: &Path, wanted: &str, question: Question) -> Result<Self> {
        let mut pack = read_pack(&[path.to_owned()], false)?;
        let contents = pack.check(&[])?;
        pack.finish()?;
        let mut galaxy = Galaxy::new(0, question.from);
        galaxy.apply_pack(contents.as_pack())?;
        let everyone = galaxy.profiles()?;
        let by_key = everyone.iter().find(|it| it.npc.key.as_deref() == Some(wanted));
        let by_name = || everyone.iter().find(|it| it.npc.name.to_lowercase() == wanted.to_lowercase());
        let Some(Profile { npc, .. }) = by_key.or_else(by_name) else {
            let hint = Faults::default().hint(wanted, everyone.iter().map(|it| it.npc.name.as_str()));
            bail!("{} has no NPC called {wanted}{hint}", path.display())
        };
        output::note_unused_flags(question.flags.as_slice(), &npc.daily_schedule.schedule().flags());
        let (preview, calendar, names) = galaxy.command_npc(npc.id, |region| {
            let names = Names {
                sectors: region.map().sectors().filter_map(|it| Some((it.sector_id.0, it.name?))).collect(),
                lodgings: region
                    .layout()
                    .lodgings
                    .values()
                    .map(|it| (it.id.to_string(), it.name.clone()))
                    .collect(),
            };
            Ok((rule::preview(region, npc.id, &question.flags)?, region.state().calendar.clone(), names))
        })?;
        Self::new(&question, calendar, preview.timeline(question.from, question.to).to_wire(), &names)
    }

    pub async fn of_npc_on_server(client: &Client, npc: &str, question: Question) -> Result<Self> {
        let id = lookup::npc(client, npc).await?;
        let npc = client.call(request!(GetNpcRequest { id })).await?.npc.unwrap_or_default();
        if npc.directive.is_some() {
            output::note("it has a directive, which outranks this schedule for a while");
        }
        let mut request = request!(PreviewScheduleRequest {
            npc_id: npc.id,
            start_time: question.from.to_wire(),
            end_time: question.to.to_wire(),
            flags: question.flags.to_wire()
        });
        let mut blocks = Vec::new();
        while request.start_time.is_some() {
            let page = client.call(request.clone()).await?;
            blocks.extend(page.blocks);
            request.start_time = page.next_start_time;
        }
        let region_id = npc.home_region_id;
        let region = client
            .call(request!(GetRegionRequest { id: region_id.clone() }))
            .await?
            .region
            .unwrap_or_default();
        let sectors = lookup::sector_names(client, &region_id).await?;
        let request = request!(ListLodgingsRequest { page_size: MAX_PAGE_SIZE, region_id });
        let lodgings = client.all(request, |page| page.lodgings).await?;
        let names = Names { sectors, lodgings: lodgings.into_iter().map(|it| (it.id, it.name)).collect() };
        Self::new(&question, npc_api::read!(region; calendar)?, blocks, &names)
    }

    fn new(
        question: &Question,
        calendar: Option<Arc<Calendar>>,
        blocks: Vec<PlannedBlock>,
        names: &Names,
    ) -> Result<Self> {
        let stretches = Faults::gather(|faults| {
            let stretch = |block: &PlannedBlock| Stretch {
                start: field!(faults, block, start),
                end: field!(faults, block, end),
                activity: field!(faults, block, activity),
                label: field!(faults, block, label),
                place: names.place(block),
                variant: field!(faults, block, variant),
            };
            blocks.iter().map(stretch).collect()
        })?;
        Ok(Self { from: question.from, to: question.to, calendar, stretches })
    }
}

impl Names {
    fn place(&self, block: &PlannedBlock) -> String {
        let place = block.location_ref.clone().unwrap_or_default();
        let name = |id: &i32| self.sectors.get(id).cloned();
        match block.location_type() {
            _ if !block.at.is_empty() => block.at.clone(),
            LocationType::Unspecified if block.activity() == v1::NpcActivity::Commute => {
                "to the next block".to_owned()
            }
            LocationType::Unspecified | LocationType::Home => "home".to_owned(),
            LocationType::Sector => place
                .sector_id
                .map_or(place.sector_name, |id| name(&id).unwrap_or_else(|| format!("sector {id}"))),
            LocationType::Station => format!("station {}", place.station_id),
            LocationType::Lodging => {
                format!("lodging {}", self.lodgings.get(&place.lodging_id).unwrap_or(&place.lodging_id))
            }
            LocationType::PatrolRoute if block.location_ref.is_none() => "a generated route".to_owned(),
            LocationType::PatrolRoute => {
                let stops = place.sectors.iter().map(|id| name(id).unwrap_or_else(|| id.to_string()));
                format!("route {}", stops.chain(place.sector_names).collect::<Vec<_>>().join(" "))
            }
            LocationType::Social => "a venue near home".to_owned(),
            LocationType::Here => "where it is".to_owned(),
        }
    }
}

/// The one schedule of a file or folder: the whole document, or what stands under `schedule` or `daily_schedule`.
/// With it comes the calendar of the first region there that has one.
fn read(path: &Path, routine: Option<&str>) -> Result<(Schedule, Option<Arc<Calendar>>)> {
    let mut documents = Vec::new();
    for file in files::list(&[path.to_owned()])? {
        let items = |node: Node| if let files::Value::List(items) = node.value { items } else { vec![node] };
        documents.extend(files::read(&file)?.into_iter().flat_map(items).map(|node| (file.clone(), node)));
    }
    let calendar = documents.iter().find_map(|(file, node)| Some((file, node.get("calendar")?)));
    let read_calendar = |(file, node): (&PathBuf, &Node)| {
        located("calendar", file, node, |faults| {
            let calendar = Calendar::from_wire(&spelling::read::<v1::Calendar>(node, faults), faults);
            calendar.check(faults);
            Arc::new(calendar)
        })
    };
    let calendar = calendar.map(read_calendar).transpose()?;
    let id = |node: &Node| node.get("id").and_then(Node::text).unwrap_or_default().to_owned();
    documents.retain(|(_, node)| inner(node).is_some() && routine.is_none_or(|wanted| id(node) == wanted));
    fn inner(node: &Node) -> Option<&Node> {
        node.get("schedule").or(node.get("daily_schedule")).or(node.get("kind").is_none().then_some(node))
    }
    let (file, node) = match &documents[..] {
        [(file, node)] => (file, inner(node).unwrap_or(node)),
        [] => bail!(
            "{} has no schedule or routine{}; for an NPC of a region, use --npc",
            path.display(),
            routine.map(|id| format!(" {id}")).unwrap_or_default()
        ),
        _ => bail!(Lines(
            "there are several routines; choose one with --routine, or an NPC with --npc".to_owned(),
            documents.iter().map(|(_, node)| id(node)).collect()
        )),
    };
    let schedule = located("schedule", file, node, |faults| {
        let schedule = Schedule::from_wire(&spelling::read::<v1::Schedule>(node, faults), faults);
        schedule.check(faults);
        schedule.check_seasons(faults, &Occasion { calendar: calendar.clone(), ..Occasion::default() });
        schedule
    })?;
    Ok((schedule, calendar))
}

/// Reads a part of a file, and fails with each fault at its line.
fn located<T>(what: &str, file: &Path, node: &Node, read: impl FnOnce(&mut Faults) -> T) -> Result<T> {
    match Faults::gather(read) {
        Err(Error::Invalid(faults)) => {
            let lines = faults.iter().map(|fault| node.locate(file, fault)).collect();
            bail!(Lines(format!("the {what} is not valid"), lines))
        }
        other => Ok(other?),
    }
}
