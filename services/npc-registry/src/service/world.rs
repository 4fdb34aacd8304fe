use npc_api::v1::world_service_server::WorldService;
use npc_api::v1::{
    Access, AdvanceClockRequest, AdvanceClockResponse, CheckInvariantsRequest, CheckInvariantsResponse,
    DeleteRegionRequest, DeleteRegionResponse, GetCallerRequest, GetCallerResponse, GetClockRequest,
    GetClockResponse, GetMapRequest, GetMapResponse, GetRegionRequest, GetRegionResponse, GetSettingsRequest,
    GetSettingsResponse, GetStatusRequest, GetStatusResponse, ListRegionsRequest, ListRegionsResponse,
    PauseRegionRequest, PauseRegionResponse, ProvisionRegionRequest, ProvisionRegionResponse, Region,
    ResumeRegionRequest, ResumeRegionResponse, Sector, SetFlagsRequest, SetFlagsResponse, Station,
    UpdateClockRequest, UpdateClockResponse, UpdateMapRequest, UpdateMapResponse, UpdateRegionRequest,
    UpdateRegionResponse, UpdateSettingsRequest, UpdateSettingsResponse,
};
use npc_api::{MAX_PAGE_SIZE, ToWire, apply_mask, check_etag, read};
use npc_core::{RegionId, SectorId, rule};
use npc_store::{Audit, Census, Numbering, RegionView, Result, Target, Tx};
use prost::Message;
use sha2::{Digest, Sha256};
use tonic::{Request, Response};

use super::{Either, Registry, clock, convert, either, resource};
use crate::backend::{Reply, call_of, status};
use crate::paging::{Paging, fitting, paging};

fn region(view: &RegionView) -> Region {
    let (first_sector_id, sector_count) = (view.first_sector_id.0, view.sector_count);
    Region { first_sector_id, sector_count, next_due_at: view.next_due_at.to_wire(), ..view.state.to_wire() }
}

/// Runs a command on a region, and returns the region as it is afterwards.
fn on_region(
    tx: &mut Tx<'_>,
    id: RegionId,
    etag: &str,
    rule: impl FnOnce(&mut npc_core::Region<'_>) -> npc_core::Result<()>,
) -> Result<Option<Region>> {
    tx.command(Target::Region(id), |region| {
        check_etag(etag, region.state().etag()).and_then(|()| rule(region))
    })?;
    Ok(Some(region(&tx.region(id)?)))
}

fn provision(tx: &mut Tx<'_>, request: &ProvisionRegionRequest) -> Result<ProvisionRegionResponse> {
    let (spec, first): (npc_core::RegionSpec, Option<SectorId>) = read!(request; region, first_sector_id)?;
    let numbering = first.map_or(
        if request.renumber_sectors { Numbering::NextFree } else { Numbering::AsGiven },
        Numbering::From,
    );
    let digest = Sha256::digest(resource("region", &request.region)?.encode_to_vec());
    let (id, created) = tx
        .provision(&spec, numbering, &digest)
        .map_err(|error| npc_core::Error::from(error).under("region"))?;
    Ok(ProvisionRegionResponse { region: Some(region(&tx.region(id)?)), created })
}

/// A page is sectors or stations, never both. Its key is the last sector, then the last station.
fn map(tx: &mut Tx<'_>, request: &GetMapRequest) -> Result<GetMapResponse> {
    let paging: Paging<(SectorId, String)> = paging!(request, MAX_PAGE_SIZE)?;
    let (map, (after_sector, after_station)) = (tx.map(read!(request; region_id)?)?, &paging.after);
    let sectors: Vec<Sector> = fitting(
        map.sectors().filter(|sector| sector.sector_id > *after_sector).map(|sector| sector.to_wire()),
    );
    let later = map.stations().iter().filter(|station| station.station_id > *after_station);
    let stations: Vec<Station> =
        fitting(later.take(if sectors.is_empty() { usize::MAX } else { 0 }).map(ToWire::to_wire));
    let next = (
        sectors.last().map_or(*after_sector, |last| SectorId(last.sector_id)),
        stations.last().map_or(after_station, |last| &last.station_id).clone(),
    );
    let has_more = map.sector_ids().last() > Some(&next.0)
        || map.stations().last().is_some_and(|last| last.station_id > next.1);
    Ok(GetMapResponse { sectors, stations, next_page_token: paging.token(has_more.then_some(&next)) })
}

fn check(tx: &mut Tx<'_>, request: &CheckInvariantsRequest) -> Result<CheckInvariantsResponse> {
    let (only, paging): (Option<RegionId>, Paging<RegionId>) =
        (read!(request; region_id)?, paging!(request, MAX_PAGE_SIZE)?);
    let audit = match only {
        Some(id) => Audit { violations: tx.check_region(id)?, regions_checked: 1, last: None },
        None => tx.audit(Some(paging.after))?,
    };
    Ok(CheckInvariantsResponse {
        violations: fitting(audit.violations.iter().take(paging.size).map(ToWire::to_wire)),
        violation_count: audit.violations.len() as i32,
        regions_checked: audit.regions_checked as i32,
        next_page_token: paging.token(audit.last.as_ref()),
    })
}

#[tonic::async_trait]
impl WorldService for Registry {
    async fn provision_region(
        &self,
        request: Request<ProvisionRegionRequest>,
    ) -> Reply<ProvisionRegionResponse> {
        self.backend.write(request, provision).await
    }

    async fn get_region(&self, request: Request<GetRegionRequest>) -> Reply<GetRegionResponse> {
        self.backend
            .read(request, |tx, request| {
                let view = match either::<_, String>(["id", "name"], read!(request; id, name)?)? {
                    Either::First(id) => tx.region(id)?,
                    Either::Second(name) => tx.region_by_name(&name)?,
                };
                Ok(GetRegionResponse { region: Some(region(&view)) })
            })
            .await
    }

    async fn update_region(&self, request: Request<UpdateRegionRequest>) -> Reply<UpdateRegionResponse> {
        self.backend
            .write(request, |tx, request| {
                let patch = resource("region", &request.region)?;
                let region = on_region(tx, convert("region.id", &patch.id)?, "", |region| {
                    let new =
                        apply_mask(&region.state().to_wire(), patch, request.update_mask.as_ref(), "region")?;
                    convert("display_name", &new.display_name)
                        .and_then(|name| rule::rename(region, name))
                        .map_err(|error| error.under("region"))
                })?;
                Ok(UpdateRegionResponse { region })
            })
            .await
    }

    async fn delete_region(&self, request: Request<DeleteRegionRequest>) -> Reply<DeleteRegionResponse> {
        self.backend
            .write(request, |tx, request| {
                tx.command(Target::Region(read!(request; id)?), |region| {
                    check_etag(&request.etag, region.state().etag())?;
                    rule::delete_region(region, request.force).map(|()| DeleteRegionResponse {})
                })
            })
            .await
    }

    async fn list_regions(&self, request: Request<ListRegionsRequest>) -> Reply<ListRegionsResponse> {
        self.backend
            .read(request, |tx, request| {
                let paging: Paging<String> = paging!(request)?;
                let (regions, next_page_token) = paging.finish(
                    &tx.list_regions(
                        request.paused,
                        &convert::<String, _>("page_token", &paging.after)?,
                        paging.size,
                    )?,
                    region,
                );
                Ok(ListRegionsResponse { regions, next_page_token })
            })
            .await
    }

    async fn get_map(&self, request: Request<GetMapRequest>) -> Reply<GetMapResponse> {
        self.backend.read(request, map).await
    }

    async fn update_map(&self, request: Request<UpdateMapRequest>) -> Reply<UpdateMapResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, edit) = (read!(request; region_id)?, convert("", request)?);
                Ok(UpdateMapResponse {
                    region: on_region(tx, id, &request.etag, |region| rule::update_map(region, &edit))?,
                })
            })
            .await
    }

    async fn pause_region(&self, request: Request<PauseRegionRequest>) -> Reply<PauseRegionResponse> {
        self.backend
            .write(request, |tx, request| {
                Ok(PauseRegionResponse {
                    region: on_region(tx, read!(request; region_id)?, "", |region| {
                        rule::set_paused(region, true)
                    })?,
                })
            })
            .await
    }

    async fn resume_region(&self, request: Request<ResumeRegionRequest>) -> Reply<ResumeRegionResponse> {
        self.backend
            .write(request, |tx, request| {
                Ok(ResumeRegionResponse {
                    region: on_region(tx, read!(request; region_id)?, "", |region| {
                        rule::set_paused(region, false)
                    })?,
                })
            })
            .await
    }

    async fn set_flags(&self, request: Request<SetFlagsRequest>) -> Reply<SetFlagsResponse> {
        self.backend
            .write(request, |tx, request| {
                let (region, npc, add, remove): (_, _, Vec<String>, Vec<String>) =
                    read!(request; region_id, npc_id, add, remove)?;
                let flags = match either(["region_id", "npc_id"], (region, npc))? {
                    Either::First(id) => tx.command(Target::Region(id), |region| {
                        rule::set_region_flags(region, &add, &remove).map(|()| region.state().flags.to_wire())
                    })?,
                    Either::Second(id) => tx.command(Target::Npc(id), |region| {
                        rule::set_npc_flags(region, id, &add, &remove)?;
                        Ok(region.npc(id)?.flags.to_wire())
                    })?,
                };
                Ok(SetFlagsResponse { flags })
            })
            .await
    }

    async fn get_clock(&self, request: Request<GetClockRequest>) -> Reply<GetClockResponse> {
        self.backend.read(request, |tx, _| Ok(GetClockResponse { clock: clock::show(tx)? })).await
    }

    async fn update_clock(&self, request: Request<UpdateClockRequest>) -> Reply<UpdateClockResponse> {
        self.backend.write(request, clock::update).await
    }

    async fn advance_clock(&self, request: Request<AdvanceClockRequest>) -> Reply<AdvanceClockResponse> {
        let waits = request.get_ref().wait;
        let mut response = self.backend.write(request, clock::advance).await?;
        if let Some(advanced) = response.get_mut().clock.as_mut().filter(|_| waits) {
            (advanced.lag, advanced.next_due_at) = (None, None);
            clock::caught_up(&self.backend, convert("now", &advanced.now).map_err(status)?)
                .await
                .map_err(status)?;
        }
        Ok(response)
    }

    async fn get_settings(&self, request: Request<GetSettingsRequest>) -> Reply<GetSettingsResponse> {
        self.backend
            .read(request, |tx, _| {
                Ok(GetSettingsResponse { settings: Some(clock::settings(&tx.world()?.settings)) })
            })
            .await
    }

    async fn update_settings(
        &self,
        request: Request<UpdateSettingsRequest>,
    ) -> Reply<UpdateSettingsResponse> {
        self.backend.write(request, clock::update_settings).await
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Reply<GetStatusResponse> {
        self.backend
            .read(request, |tx, _| {
                let Census {
                    regions,
                    paused_regions,
                    npcs,
                    vacancies,
                    stranded_npcs,
                    set_aside_npcs,
                    open_engagements,
                    event_log_bytes,
                } = tx.census()?;
                let clock = clock::show(tx)?;
                Ok(GetStatusResponse {
                    clock,
                    regions,
                    paused_regions,
                    npcs,
                    vacancies,
                    stranded_npcs,
                    set_aside_npcs,
                    open_engagements,
                    event_log_bytes,
                })
            })
            .await
    }

    async fn get_caller(&self, request: Request<GetCallerRequest>) -> Reply<GetCallerResponse> {
        let role = request.extensions().get::<Access>().copied().unwrap_or_default();
        let name = call_of(&request).caller.as_deref().unwrap_or_default().to_owned();
        Ok(Response::new(GetCallerResponse { name, role: role.into() }))
    }

    async fn check_invariants(
        &self,
        request: Request<CheckInvariantsRequest>,
    ) -> Reply<CheckInvariantsResponse> {
        self.backend.read(request, check).await
    }
}
