//! Runs the real rules on files, in memory. Regions never touch, so each runs by itself, on any free core.

mod charts;
mod map;
mod record;
mod report;
mod script;

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use npc_core::{DeathReport, DestructionCause, Dice, EventKind, Galaxy, Pace, Span, Time, limits, rule};
use serde_json::json;

use self::record::Record;
use self::script::{Change, TimedFlag};
use crate::command::content::read_pack;
use crate::files::Contents;
use crate::output::{self, Format, say};

const HOUR: Span = Span::hours(1);

#[derive(Args)]
pub struct Simulate {
    /// Files or folders, as `apply` takes them, or BANG worlds
    #[arg(value_name = "FILES", required = true)]
    files: Vec<PathBuf>,
    /// How long to run
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = value_parser!(u32).range(1..=3650))]
    days: u32,
    /// The world seed. The same files and seed give the same run
    #[arg(long, value_name = "S", default_value_t = 0, allow_negative_numbers = true)]
    seed: i64,
    /// Kills this many NPCs a day on average, at random, among those in a sector
    #[arg(long, value_name = "R", default_value_t = 0.0)]
    deaths_per_day: f64,
    /// When the world starts; the default is a Monday
    #[arg(long, value_name = "TIME", default_value = "2030-01-07")]
    start: Time,
    /// Sets a flag in every region, at the start or at WHEN: a time since the start, such as 2d9h, or a date or time
    #[arg(long, value_name = "FLAG[@WHEN]")]
    flag: Vec<TimedFlag>,
    /// Clears one
    #[arg(long, value_name = "FLAG@WHEN")]
    clear_flag: Vec<TimedFlag>,
    /// Where to write the report
    #[arg(long, value_name = "FILE", default_value = "simulation.html")]
    report: PathBuf,
}

impl Simulate {
    pub fn run(self, format: Format) -> Result<()> {
        ensure!(
            (0.0..=100_000.0).contains(&self.deaths_per_day),
            "--deaths-per-day must be from 0 to 100000"
        );
        let mut pack = read_pack(&self.files, true)?;
        let Contents { definitions, regions, settings } = pack.check(&[])?;
        pack.finish()?;
        pack.notes.iter().for_each(output::note);
        ensure!(!regions.is_empty(), "the files hold no region, so there is nowhere for anyone to live");

        let mut blank = Galaxy::new(self.seed, self.start);
        blank.set_settings(settings.unwrap_or_default())?;
        blank.apply(&definitions, &[])?;
        let found = |spec| {
            let mut galaxy = blank.clone();
            galaxy.apply(&[], std::slice::from_ref(spec)).map(|_| Mutex::new(galaxy))
        };
        let galaxies = regions.iter().map(found).collect::<npc_core::Result<Vec<_>>>()?;
        let during = self.start..self.start + Span::days(self.days.into());
        if let Some(change) = self.changes().iter().find(|change| !during.contains(&change.at)) {
            bail!("a flag changes at {}, and the run is from {} to {}", change.at, during.start, during.end);
        }
        let started = Instant::now();
        let records = self.run_all(galaxies)?;
        let seconds = started.elapsed().as_secs_f64();
        let lives = records
            .iter()
            .flat_map(|record| &record.lives)
            .filter(|_| self.flag.len() + self.clear_flag.len() > 0);
        let used = lives.flat_map(|life| life.npc.daily_schedule.schedule().flags()).collect();
        output::note_unused_flags(self.flag.iter().chain(&self.clear_flag).map(|it| &it.flag), &used);
        std::fs::write(&self.report, report::render(&self, &records))
            .with_context(|| format!("cannot write {}", self.report.display()))?;

        let mut list = output::List::new(
            format,
            &[
                "region",
                "npcs",
                "moves",
                "deaths",
                "recruits",
                "promotions",
                "stranded",
                "unhoused",
                "missed blocks=missed_blocks",
                "gap minutes=gap_minutes",
            ],
        );
        for record in &records {
            let count = |kind| record.counts.get(&kind).copied().unwrap_or(0);
            list.push(&json!({
                "region": record.name, "npcs": record.founders, "moves": record.moves, "deaths": count(EventKind::NpcDied),
                "recruits": count(EventKind::NpcSpawned) - record.founders, "promotions": count(EventKind::NpcPromoted),
                "stranded": count(EventKind::NpcStranded), "unhoused": record.unhoused, "gap_minutes": record.gap_minutes(),
                "missed_blocks": record.missed_blocks,
            }))?;
        }
        list.finish()?;
        let done = format!(
            "Simulated {} days in {seconds:.2} s. The report is {}",
            self.days,
            self.report.display()
        );
        if format == Format::Json {
            output::warn(done)
        } else {
            say(done)?
        }
        Ok(())
    }

    fn changes(&self) -> Vec<Change> {
        script::changes(self.start, &self.flag, &self.clear_flag)
    }

    fn run_all(&self, galaxies: Vec<Mutex<Galaxy>>) -> Result<Vec<Record>> {
        let population = |galaxy: &Galaxy| {
            galaxy.regions().map(|region| f64::from(region.state().population)).sum::<f64>()
        };
        let everyone: f64 =
            galaxies.iter().filter_map(|galaxy| galaxy.lock().ok()).map(|galaxy| population(&galaxy)).sum();
        let progress = ProgressBar::new(galaxies.len() as u64 * u64::from(self.days));
        progress.set_style(ProgressStyle::with_template("{wide_bar} {percent}% {eta}")?);
        let next = AtomicUsize::new(0);
        let work = || {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let claimed = claims.map_while(|index| Some((index, galaxies.get(index)?.lock().ok()?)));
            let run = |(index, mut galaxy): (usize, std::sync::MutexGuard<'_, Galaxy>)| {
                let share = population(&galaxy) / everyone.max(1.0);
                Ok((index, self.run_one(&mut galaxy, self.deaths_per_day * share, &progress)?))
            };
            claimed.map(run).collect::<Result<Vec<_>>>()
        };
        let mut records = Vec::new();
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..std::thread::available_parallelism().map_or(1, usize::from))
                .map(|_| scope.spawn(work))
                .collect();
            threads.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    .map(|done| records.extend(done))
            })
        })?;
        progress.finish_and_clear();
        records.sort_by_key(|(index, _)| *index);
        Ok(records.into_iter().map(|(_, record)| record).collect())
    }

    fn run_one(&self, galaxy: &mut Galaxy, deaths_per_day: f64, progress: &ProgressBar) -> Result<Record> {
        let region = galaxy.regions().next().context("a simulation has one region")?;
        let (mut record, mut dice) =
            (Record::new(region, self.start, self.days), Dice::new("deaths").with(region.id().0));
        let (id, mut changes) = (region.id(), self.changes().into_iter().peekable());
        // Deaths are independent of each other, so the waits between them are exponential.
        let wait = |dice: &mut Dice| {
            let chance = (dice.below(1 << 30) + 1) as f64 / f64::from((1 << 30) + 1);
            Span::from_millis((-chance.ln() / deaths_per_day * Span::days(1).millis() as f64) as i64)
                .min(limits::LONGEST_SPAN)
        };
        let mut next_death = self.start + wait(&mut dice);
        record.take(galaxy.take_events());
        for hour in 1..=i64::from(self.days) * 24 {
            let until = self.start + Span::from_millis(hour * HOUR.millis());
            loop {
                if let Some(Change { at, add, remove }) =
                    changes.next_if(|it| it.at < until && it.at <= next_death)
                {
                    galaxy.advance(at, Pace::EveryHop)?;
                    galaxy.command(id, |region| rule::set_region_flags(region, &add, &remove))?;
                    record.take(galaxy.take_events());
                    continue;
                }
                if next_death >= until {
                    break;
                }
                galaxy.advance(next_death, Pace::EveryHop)?;
                record.take(galaxy.take_events());
                if let Some(&npc_id) = dice.pick(&record.in_a_sector()) {
                    let report = DeathReport {
                        npc_id,
                        destruction_cause: DestructionCause::Combat,
                        killed_by_player_id: None,
                        combat_log_id: None,
                        request_id: None,
                    };
                    galaxy.command_npc(npc_id, |region| rule::report_death(region, report))?;
                }
                next_death = next_death + wait(&mut dice);
            }
            galaxy.advance(until, Pace::EveryHop)?;
            record.take(galaxy.take_events());
            progress.inc(u64::from(hour % 24 == 0));
        }
        record.close();
        Ok(record)
    }
}
