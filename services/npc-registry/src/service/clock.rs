//! The clock and the settings, for `WorldService`.

use std::time::Duration;

use npc_api::v1::{
    AdvanceClockRequest, AdvanceClockResponse, Clock, Settings, UpdateClockRequest, UpdateClockResponse,
    UpdateSettingsRequest, UpdateSettingsResponse,
};
use npc_api::{ToWire, apply_mask, etag_of, read};
use npc_core::{ClockSetting, Time};
use npc_store::{Result, Tx, World};

use super::{convert, resource};
use crate::backend::Backend;

const POLL_EVERY: Duration = Duration::from_millis(20);

/// The part that an update can change, with its etag.
fn rate(world: &World) -> Clock {
    let rate = Clock { mode: world.clock.mode.to_wire(), factor: world.clock.factor, ..Default::default() };
    Clock { etag: etag_of(&rate), ..rate }
}

pub fn show(tx: &mut Tx<'_>) -> Result<Option<Clock>> {
    let (world, due) = (tx.world()?, tx.next_due_at()?);
    let lag = due.filter(|due| *due <= world.now()).map(|due| world.now() - due);
    Ok(Some(Clock {
        now: world.now().to_wire(),
        next_due_at: due.to_wire(),
        lag: lag.to_wire(),
        ..rate(&world)
    }))
}

pub fn update(tx: &mut Tx<'_>, request: &UpdateClockRequest) -> Result<UpdateClockResponse> {
    tx.update_clock(|world| {
        let new = apply_mask(
            &rate(world),
            resource("clock", &request.clock)?,
            request.update_mask.as_ref(),
            "clock",
        )?;
        let setting = ClockSetting { mode: convert("clock.mode", &new.mode)?, factor: new.factor };
        let asks_for_a_factor =
            request.clock.as_ref().is_some_and(|patch| ![0.0, 1.0].contains(&patch.factor));
        if asks_for_a_factor
            && new.factor != world.clock.factor
            && setting.mode != npc_core::ClockMode::Scaled
        {
            return Err(npc_core::Error::invalid("clock.factor", "needs the mode SCALED"));
        }
        world.clock.switched(setting, world.wall).map_err(|error| error.under("clock"))
    })?;
    Ok(UpdateClockResponse { clock: show(tx)? })
}

pub fn advance(tx: &mut Tx<'_>, request: &AdvanceClockRequest) -> Result<AdvanceClockResponse> {
    let by = read!(request; duration)?;
    tx.update_clock(|world| world.clock.advanced(by, world.wall))?;
    Ok(AdvanceClockResponse { clock: show(tx)? })
}

/// Returns once nothing that was due by `time` is left. The call's deadline bounds the wait.
pub async fn caught_up(backend: &Backend, time: Time) -> Result<()> {
    while backend.run(|store| store.glance(|tx| tx.next_due_at())).await?.is_some_and(|due| due <= time) {
        tokio::time::sleep(POLL_EVERY).await;
    }
    Ok(())
}

pub fn settings(settings: &npc_core::Settings) -> Settings {
    let values: Settings = settings.to_wire();
    Settings { etag: etag_of(&values), ..values }
}

pub fn update_settings(tx: &mut Tx<'_>, request: &UpdateSettingsRequest) -> Result<UpdateSettingsResponse> {
    let patch = resource("settings", &request.settings)?;
    let new = tx.update_settings(|old| {
        convert("settings", &apply_mask(&settings(old), patch, request.update_mask.as_ref(), "settings")?)
    })?;
    Ok(UpdateSettingsResponse { settings: Some(settings(&new)) })
}
