//! A schedule as a timeline in the terminal.

mod chart;
mod plan;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use npc_api::FromWire;
use npc_api::v1::GetClockRequest;
use npc_core::{Faults, Span, Time, limits};
use serde_json::json;

use self::plan::{Plan, Question, Stretch};
use crate::connect::Connection;
use crate::output::{self, Format, safe, say};

const DAY: Span = Span::days(1);
/// Up to this long, each block is also listed.
const LISTED: Span = Span::days(2);

#[derive(Args)]
pub struct Preview {
    /// A schedule, or a file or folder with routines or regions in it
    #[arg(required_unless_present = "npc")]
    file: Option<PathBuf>,
    /// Which of the routines
    #[arg(long, value_name = "ID", conflicts_with = "npc")]
    routine: Option<String>,
    /// An NPC of the files or, with none, of the server
    #[arg(long)]
    npc: Option<String>,
    /// Counts this flag as set; may be repeated
    #[arg(long)]
    flag: Vec<String>,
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
        let plan = match (&self.file, &self.npc) {
            (Some(file), _) if !file.exists() && file.extension().is_none() => {
                bail!("there is no file {}; for an NPC on the server, use --npc", file.display())
            }
            (Some(file), Some(npc)) => {
                Plan::of_npc_in_files(file, npc, self.question(chrono::Utc::now().into())?)?
            }
            (Some(file), None) => {
                Plan::of_schedule(file, self.routine.as_deref(), self.question(chrono::Utc::now().into())?)?
            }
            (None, npc) => {
                let client = connection.open().await?;
                let now = client.call(GetClockRequest {}).await?.clock.unwrap_or_default().now;
                let question = self.question(Faults::gather(|faults| Time::from_wire(&now, faults))?)?;
                Plan::of_npc_on_server(&client, npc.as_deref().unwrap_or_default(), question).await?
            }
        };
        if format == Format::Json {
            let spell = |Stretch { start, end, activity, label, place, variant }: &Stretch| json!({"start": start, "end": end, "activity": activity.to_string(), "label": label, "place": place, "variant": variant});
            return output::json(&plan.stretches.iter().map(spell).collect());
        }
        chart::draw(&plan)?;
        if plan.to - plan.from > LISTED {
            return Ok(());
        }
        say("")?;
        let time = |time: Time| time.utc().format("%a %H:%M").to_string();
        let row = |it: &Stretch| {
            let label = it.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
            vec![time(it.start), time(it.end), safe(&format!("{}{label}", it.activity)), safe(&it.place)]
        };
        output::table(&["from", "to", "activity", "place"], plan.stretches.iter().map(row))
    }

    fn question(&self, now: Time) -> Result<Question> {
        let from = self.from.unwrap_or(now.floor(DAY));
        let to = self.to.unwrap_or(from + Span::days(if self.week { 7 } else { 1 }));
        ensure!(from < to && to - from <= limits::PREVIEW, "--to must be after --from, by at most 366 days");
        Ok(Question { from, to, flags: self.flag.iter().cloned().collect() })
    }
}
