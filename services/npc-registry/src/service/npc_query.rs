//! The reads of `NpcService` that take more than a line.

use std::collections::HashMap;
use std::sync::Arc;

use npc_api::v1::{
    self, BatchGetNpcsRequest, BatchGetNpcsResponse, ForecastRequest, ForecastResponse, ListNpcsRequest,
    ListNpcsResponse, PlannedBlock, PreviewScheduleRequest, PreviewScheduleResponse,
};
use npc_api::{MAX_LIST_BYTES, MAX_PAGE_SIZE, ToWire, field, read};
use npc_core::{
    Calendar, Error, Faults, Flags, NpcId, Occasion, Preview, Schedule, Span, Subject, Time, Timetable,
    limits, rule,
};
use npc_store::{NpcFilter, Result, Target, Tx};
use prost::Message;

use super::{Either, either};
use crate::paging::{fitting, paging};

pub const PAGE: usize = MAX_PAGE_SIZE as usize;

pub fn list(tx: &mut Tx<'_>, request: &ListNpcsRequest) -> Result<ListNpcsResponse> {
    macro_rules! filter {
        ($($field:ident),+) => {
            Faults::gather(|faults| NpcFilter { $($field: field!(faults, request, $field)),+, living_only: false, include_resting: false })?
        };
    }
    let filter = filter!(
        region_id,
        sector_id,
        faction_code,
        roster_id,
        role,
        archetype,
        status,
        activity,
        lifecycle_stage,
        tag,
        name_prefix,
        authored,
        needs_help,
        key
    );
    let (view, paging) = (read!(request; view)?, paging!(request)?);
    let (npcs, next_page_token) =
        paging.finish(&tx.list_npcs(&filter, view, paging.after, paging.size)?, ToWire::to_wire);
    Ok(ListNpcsResponse { npcs, next_page_token })
}

pub fn batch_get(tx: &mut Tx<'_>, request: &BatchGetNpcsRequest) -> Result<BatchGetNpcsResponse> {
    Faults::gather(|faults| faults.list("ids", &request.ids, limits::BATCH, |_, _| ()))?;
    let (ids, view): (Vec<NpcId>, _) = read!(request; ids, view)?;
    let mut response = BatchGetNpcsResponse::default();
    // Room is kept for every id that may have to be listed instead.
    let mut bytes = ids.len() * 40;
    let mut rest = &ids[..];
    while !rest.is_empty() {
        let (found, count) = if bytes > MAX_LIST_BYTES {
            (Vec::new(), rest.len())
        } else {
            tx.leading_npcs(&rest[..rest.len().min(PAGE / 4)], view)?
        };
        let some;
        (some, rest) = rest.split_at(count);
        let found: HashMap<_, _> = found.iter().map(|npc| (npc.id(), npc)).collect();
        for id in some {
            let npc: Option<v1::Npc> =
                found.get(id).filter(|_| bytes <= MAX_LIST_BYTES).map(|npc| npc.to_wire());
            bytes += npc.as_ref().map_or(0, |npc| npc.encoded_len() + 8);
            match npc {
                Some(npc) if bytes <= MAX_LIST_BYTES || response.npcs.is_empty() => response.npcs.push(npc),
                _ if bytes > MAX_LIST_BYTES => response.unprocessed_ids.push(id.to_wire()),
                _ => response.missing_ids.push(id.to_wire()),
            }
        }
    }
    Ok(response)
}

pub fn preview(tx: &mut Tx<'_>, request: &PreviewScheduleRequest) -> Result<PreviewScheduleResponse> {
    let (npc, schedule, start, end, flags, calendar): (
        _,
        _,
        Option<Time>,
        Option<Time>,
        Flags,
        Option<Arc<Calendar>>,
    ) = read!(request; npc_id, schedule, start_time, end_time, flags, calendar)?;
    let preview = match either::<_, Arc<Schedule>>(["npc_id", "schedule"], (npc, schedule))? {
        Either::First(_) if calendar.is_some() => {
            return Err(Error::invalid("calendar", "is for a schedule: an NPC has its region's").into());
        }
        Either::First(id) => tx.inspect(Target::Npc(id), |region| rule::preview(region, id, &flags))?,
        Either::Second(schedule) => {
            let occasion = Occasion { calendar, flags: [flags, Flags::default()] };
            Faults::gather(|faults| {
                occasion
                    .calendar
                    .iter()
                    .for_each(|calendar| faults.at("calendar", |faults| calendar.check(faults)));
                faults.at("schedule", |faults| {
                    schedule.check(faults);
                    schedule.check_seasons(faults, &occasion);
                });
            })?;
            Preview::of(Timetable::new(schedule), occasion)
        }
    };
    let start = start.unwrap_or(tx.world()?.now());
    let end = end.unwrap_or(start + Span::days(1));
    Faults::gather(|faults| {
        faults.require(
            start < end && end - start <= limits::PREVIEW,
            "end_time",
            "must be after the start, by at most 366 days",
        );
    })?;
    let slots = preview.timeline(start, end);
    let blocks: Vec<PlannedBlock> = fitting(slots.iter().map(ToWire::to_wire));
    Ok(PreviewScheduleResponse {
        next_start_time: slots.get(blocks.len()).map(|slot| slot.start).to_wire(),
        blocks,
    })
}

pub fn forecast(tx: &mut Tx<'_>, request: &ForecastRequest) -> Result<ForecastResponse> {
    let (npc, sector, duration) = read!(request; npc_id, sector_id, duration)?;
    let subject = match either(["npc_id", "sector_id"], (npc, sector))? {
        Either::First(id) => Subject::Npc(id),
        Either::Second(id) => Subject::Sector(id),
    };
    let mut forecast = tx.forecast(subject, duration)?;
    let fit = fitting::<v1::ForecastMove>(forecast.moves.iter().map(ToWire::to_wire)).len();
    if let Some(first_left_out) = forecast.moves.get(fit) {
        forecast.end_before(first_left_out.at);
    }
    Ok(forecast.to_wire())
}
