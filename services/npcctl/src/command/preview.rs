//! A schedule as a timeline in the terminal.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use npc_api::v1::{GetClockRequest, GetNpcRequest};
use npc_api::{FromWire, v1};
use npc_core::{Activity, Error, Faults, Place, Schedule, Slot, Span, Time, limits};
use serde_json::json;

use crate::connect::Connection;
use crate::files::{self, Node};
use crate::output::{self, Format, Lines, safe, say};
use crate::{lookup, spelling};

const DAY: Span = Span::days(1);
const CELL: Span = Span::minutes(20);
const CELLS_A_DAY: i64 = DAY.millis() / CELL.millis();
/// Up to this long, each block is also listed.
const LISTED: Span = Span::days(2);

#[derive(Args)]
pub struct Preview {
    /// A schedule, or a file or folder with routines in it
    #[arg(required_unless_present = "npc", conflicts_with = "npc")]
    file: Option<PathBuf>,
    /// Which of the routines
    #[arg(long, value_name = "ID")]
    routine: Option<String>,
    /// Previews an NPC's schedule from the server
    #[arg(long)]
    npc: Option<String>,
    /// Where the timeline starts [default: the start of today]
    #[arg(long, value_name = "TIME")]
    from: Option<Time>,
    /// Where it ends [default: a day after the start]
    #[arg(long, value_name = "TIME", conflicts_with = "week")]
    to: Option<Time>,
    /// Shows seven days
    #[arg(long)]
    week: bool,
}

impl Preview {
    pub async fn run(self, connection: &Connection, format: Format) -> Result<()> {
        let (schedule, now) = match &self.file {
            Some(file) if !file.exists() && file.extension().is_none() => {
                bail!("there is no file {}; for an NPC on the server, use --npc", file.display())
            }
            Some(file) => (read(file, self.routine.as_deref())?, chrono::Utc::now().into()),
            None => {
                let client = connection.open().await?;
                let npc = client
                    .call(GetNpcRequest { id: lookup::optional(&client, &self.npc, lookup::npc).await? })
                    .await?
                    .npc
                    .unwrap_or_default();
                if npc.directive.is_some() {
                    output::note("it has a directive, which outranks this schedule for a while");
                }
                // A changed routine is what it is about to live by.
                let mut schedule = npc.daily_schedule;
                if let Some(definition) = npc.definition.filter(|_| npc.follows_routine) {
                    let routine =
                        client.call(v1::GetDefinitionRequest { id: definition.routine }).await?.definition;
                    if let Some(v1::definition::Kind::Routine(routine)) =
                        routine.and_then(|routine| routine.kind)
                    {
                        schedule = routine.schedule;
                    }
                }
                let now = client.call(GetClockRequest {}).await?.clock.unwrap_or_default().now;
                Faults::gather(|faults| {
                    (Schedule::from_wire(&schedule, faults), Time::from_wire(&now, faults))
                })?
            }
        };
        let from = self.from.unwrap_or(now.floor(DAY));
        let to = self.to.unwrap_or(from + Span::days(if self.week { 7 } else { 1 }));
        ensure!(from < to && to - from <= limits::PREVIEW, "--to must be after --from, by at most 366 days");
        let slots = schedule.diary(Default::default()).timeline(from, to);
        if format == Format::Json {
            return output::json(
                &slots
                    .iter()
                    .map(|slot| json!({"start": slot.start, "end": slot.end, "activity": slot.activity().to_string()}))
                    .collect(),
            );
        }
        draw(&slots, from, to)?;
        if to - from > LISTED {
            return Ok(());
        }
        say("")?;
        let time = |time: Time| time.utc().format("%a %H:%M").to_string();
        output::table(
            &["from", "to", "activity", "place"],
            slots
                .iter()
                .map(|slot| vec![time(slot.start), time(slot.end), slot.activity().to_string(), place(slot)]),
        )
    }
}

/// The one schedule of a file or folder: the whole document, or what stands under `schedule` or `daily_schedule`.
fn read(path: &Path, routine: Option<&str>) -> Result<Schedule> {
    let mut documents = Vec::new();
    for file in files::list(&[path.to_owned()])? {
        let items = |node: Node| if let files::Value::List(items) = node.value { items } else { vec![node] };
        documents.extend(files::read(&file)?.into_iter().flat_map(items).map(|node| (file.clone(), node)));
    }
    let id = |node: &Node| node.get("id").and_then(Node::text).unwrap_or_default().to_owned();
    documents.retain(|(_, node)| inner(node).is_some() && routine.is_none_or(|wanted| id(node) == wanted));
    fn inner(node: &Node) -> Option<&Node> {
        node.get("schedule").or(node.get("daily_schedule")).or(node.get("kind").is_none().then_some(node))
    }
    let (file, node) = match &documents[..] {
        [(file, node)] => (file, inner(node).unwrap_or(node)),
        [] => bail!(
            "{} has no schedule or routine{}",
            path.display(),
            routine.map(|id| format!(" {id}")).unwrap_or_default()
        ),
        _ => bail!(Lines(
            "there are several routines; choose one with --routine".to_owned(),
            documents.iter().map(|(_, node)| id(node)).collect()
        )),
    };
    let schedule = Faults::gather(|faults| {
        let schedule = Schedule::from_wire(&spelling::read::<v1::Schedule>(node, faults), faults);
        schedule.check(faults);
        schedule
    });
    match schedule {
        Err(Error::Invalid(faults)) => {
            let lines = faults.iter().map(|fault| node.locate(file, fault)).collect();
            bail!(Lines("the schedule is not valid".to_owned(), lines))
        }
        other => Ok(other?),
    }
}

/// A letter that tells activities apart without colour, and one of the terminal's 256 colours.
fn look(activity: Activity) -> (char, u8) {
    match activity {
        Activity::Sleep => ('z', 60),
        Activity::Commute => ('>', 244),
        Activity::Patrol => ('P', 32),
        Activity::WorkStation => ('W', 36),
        Activity::Socialize => ('s', 169),
        Activity::Dine => ('d', 172),
        Activity::Train => ('t', 100),
        Activity::Raid => ('R', 160),
        Activity::Survey => ('V', 98),
        _ => ('.', 238),
    }
}

fn draw(slots: &[Slot<'_>], from: Time, to: Time) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let has_colour = out.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let paint = |(letter, colour): (char, u8)| {
        if has_colour { format!("\x1b[97;48;5;{colour}m{letter}\x1b[0m") } else { letter.to_string() }
    };
    writeln!(
        out,
        "{:<16}{}",
        "UTC",
        (0..24).step_by(3).map(|hour| format!("{hour:02}:00    ")).collect::<String>().trim_end()
    )?;
    for day in
        std::iter::successors(Some(from.floor(DAY)), |day| Some(*day + DAY)).take_while(|day| *day < to)
    {
        let cell = |index: i64| {
            let middle = day + Span::from_millis(index * CELL.millis() + CELL.millis() / 2);
            let slot = slots
                .get(slots.partition_point(|slot| slot.end <= middle))
                .filter(|slot| slot.start <= middle);
            slot.map_or(" ".to_owned(), |slot| paint(look(slot.activity())))
        };
        writeln!(
            out,
            "{}  {}",
            day.utc().format("%a %Y-%m-%d"),
            (0..CELLS_A_DAY).map(cell).collect::<String>().trim_end()
        )?;
    }
    let shown: std::collections::BTreeSet<_> = slots.iter().map(Slot::activity).collect();
    Ok(writeln!(
        out,
        "\n{}",
        shown
            .into_iter()
            .map(|activity| format!("{} {activity}", paint(look(activity))))
            .collect::<Vec<_>>()
            .join("   ")
    )?)
}

fn place(slot: &Slot<'_>) -> String {
    match slot.place() {
        None if slot.activity() == Activity::Commute => "to the next block".to_owned(),
        None | Some(Place::Home) => "home".to_owned(),
        Some(Place::Sector { sector_id }) => format!("sector {sector_id}"),
        Some(Place::Station { station_id }) => safe(&format!("station {station_id}")),
        Some(Place::Lodging { lodging_id }) => safe(&format!("lodging {lodging_id}")),
        Some(Place::PatrolRoute(None)) => "a generated route".to_owned(),
        Some(Place::PatrolRoute(Some(route))) => {
            format!("route {}", route.sectors.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
        }
        Some(Place::Named(name) | Place::NamedSector(name)) => safe(name),
        Some(Place::Here) => "where it is".to_owned(),
        Some(Place::Social) => "a venue near home".to_owned(),
    }
}
