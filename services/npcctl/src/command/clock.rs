use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use npc_api::v1::{Clock, GetClockRequest};
use npc_api::{Client, FromWire, ToWire};
use npc_core::{ClockSetting, Faults, Span, Time};

use super::{mask, request};
use crate::output::{self, Format};

const REASSURE_AFTER: Duration = Duration::from_secs(5);
const POLL_EVERY: Duration = Duration::from_millis(20);

#[derive(Subcommand)]
pub enum ClockAction {
    /// Moves a manual or scaled clock on, and returns when the scheduler has caught up
    Advance {
        /// Such as 90m or 8d
        by: Span,
        /// Returns at once
        #[arg(long)]
        no_wait: bool,
    },
    /// Switches to real, manual, or a factor such as 60x
    Set {
        /// real, manual, or a factor
        clock: ClockSetting,
    },
}

pub async fn run(client: &Client, format: Format, action: Option<ClockAction>) -> Result<()> {
    let clock = match action {
        None => client.call(GetClockRequest {}).await?.clock.unwrap_or_default(),
        Some(ClockAction::Set { clock }) => set(client, clock).await?,
        Some(ClockAction::Advance { by, no_wait }) => advance(client, by, no_wait).await?,
    };
    output::one(format, &Clock { etag: String::new(), ..clock })
}

pub async fn set(client: &Client, ClockSetting { mode, factor }: ClockSetting) -> Result<Clock> {
    let clock = Some(request!(Clock { mode: mode.to_wire(), factor }));
    Ok(client
        .call(request!(UpdateClockRequest { clock, update_mask: mask(["mode", "factor"]) }))
        .await?
        .clock
        .unwrap_or_default())
}

async fn advance(client: &Client, by: Span, no_wait: bool) -> Result<Clock> {
    let time = |time| Faults::gather(|faults| Option::<Time>::from_wire(&time, faults));
    let mut clock = client
        .call(request!(AdvanceClockRequest { duration: by.to_wire() }))
        .await?
        .clock
        .unwrap_or_default();
    let (target, spinner) = (time(clock.now)?, output::spinner("Waiting for the scheduler"));
    let (mut oldest, mut since, mut has_reassured) = (None, std::time::Instant::now(), false);
    while let Some(due) =
        time(clock.lag.and(clock.next_due_at))?.filter(|due| !no_wait && Some(*due) <= target)
    {
        if oldest.replace(due) != Some(due) {
            since = std::time::Instant::now();
            spinner.set_message(format!("The scheduler has reached {due}"));
        }
        if since.elapsed() > REASSURE_AFTER && !std::mem::replace(&mut has_reassured, true) {
            spinner.suspend(|| {
                output::note("the clock is advanced, and stays so if you stop waiting for the scheduler")
            });
        }
        if client.timeout.is_some_and(|timeout| since.elapsed() > timeout) {
            bail!(
                "the clock was advanced, but work due at {due} is not being applied. Is a scheduler running, and what does its /readyz say?"
            );
        }
        tokio::time::sleep(POLL_EVERY).await;
        clock = client.call(GetClockRequest {}).await?.clock.context("the answer has no clock")?;
    }
    Ok(clock)
}
