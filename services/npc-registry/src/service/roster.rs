use npc_api::v1::roster_service_server::RosterService;
use npc_api::v1::{
    CreateLodgingRequest, CreateLodgingResponse, CreateRosterRequest, CreateRosterResponse,
    DeleteLodgingRequest, DeleteLodgingResponse, DeleteRosterRequest, DeleteRosterResponse,
    GetLodgingRequest, GetLodgingResponse, GetRosterRequest, GetRosterResponse, ListLodgingsRequest,
    ListLodgingsResponse, ListRostersRequest, ListRostersResponse, Lodging, Roster, UpdateLodgingRequest,
    UpdateLodgingResponse, UpdateRosterRequest, UpdateRosterResponse,
};
use npc_api::{ToWire, apply_mask, check_etag, read};
use npc_core::{Faults, LodgingSpec, RegionId, RosterSpec, rule};
use npc_store::{LodgingFilter, LodgingView, RosterFilter, RosterView, Target};
use tonic::Request;

use super::{Registry, convert, resource};
use crate::backend::Reply;
use crate::paging::paging;

fn roster(view: &RosterView) -> Roster {
    let &RosterView { seats_held, seats_vacant, seats_pending, unhoused, .. } = view;
    Roster { seats_held, seats_vacant, seats_pending, unhoused_count: unhoused, ..view.roster.to_wire() }
}

fn lodging(view: &LodgingView) -> Lodging {
    Lodging { resident_count: view.residents, occupant_count: view.occupants, ..view.lodging.to_wire() }
}

/// The region and the spec of a resource that is to be created, or the faults of both.
macro_rules! creation {
    ($request:ident.$field:ident: $spec:ty) => {{
        let message = resource(stringify!($field), &$request.$field)?;
        Faults::gather(|faults| {
            faults.at(stringify!($field), |faults| {
                let spec: $spec = npc_api::FromWire::from_wire(message, faults);
                spec.check(faults);
                let region: RegionId = npc_api::field!(faults, message, region_id);
                (Target::Region(region), spec)
            })
        })?
    }};
}

#[tonic::async_trait]
impl RosterService for Registry {
    async fn create_roster(&self, request: Request<CreateRosterRequest>) -> Reply<CreateRosterResponse> {
        self.backend
            .write(request, |tx, request| {
                let (region, spec) = creation!(request.roster: RosterSpec);
                tx.make_room_for(spec.target_count as usize)?;
                let id = tx.command(region, |region| {
                    rule::create_roster(region, &spec).map_err(|error| error.under("roster"))
                })?;
                Ok(CreateRosterResponse { roster: Some(roster(&tx.roster(id)?)) })
            })
            .await
    }

    async fn get_roster(&self, request: Request<GetRosterRequest>) -> Reply<GetRosterResponse> {
        self.backend
            .read(request, |tx, request| {
                Ok(GetRosterResponse { roster: Some(roster(&tx.roster(read!(request; id)?)?)) })
            })
            .await
    }

    async fn update_roster(&self, request: Request<UpdateRosterRequest>) -> Reply<UpdateRosterResponse> {
        self.backend
            .write(request, |tx, request| {
                let patch = resource("roster", &request.roster)?;
                let id = convert("roster.id", &patch.id)?;
                tx.command(Target::Roster(id), |region| {
                    let new = apply_mask(
                        &region.layout().roster(id)?.to_wire(),
                        patch,
                        request.update_mask.as_ref(),
                        "roster",
                    )?;
                    rule::write_roster(region, Some(id), &convert("roster", &new)?)
                        .map_err(|error| error.under("roster"))
                })?;
                Ok(UpdateRosterResponse { roster: Some(roster(&tx.roster(id)?)) })
            })
            .await
    }

    async fn delete_roster(&self, request: Request<DeleteRosterRequest>) -> Reply<DeleteRosterResponse> {
        self.backend
            .write(request, |tx, request| {
                let id = read!(request; id)?;
                tx.command(Target::Roster(id), |region| {
                    check_etag(&request.etag, region.layout().roster(id)?.version)?;
                    rule::delete_roster(region, id, request.force).map(|()| DeleteRosterResponse {})
                })
            })
            .await
    }

    async fn list_rosters(&self, request: Request<ListRostersRequest>) -> Reply<ListRostersResponse> {
        self.backend
            .read(request, |tx, request| {
                let (region_id, faction_code, role, bang_roster_ref) =
                    read!(request; region_id, faction_code, role, bang_roster_ref)?;
                let (filter, paging) = (
                    RosterFilter { id: None, region_id, faction_code, role, bang_roster_ref },
                    paging!(request)?,
                );
                let (rosters, next_page_token) =
                    paging.finish(&tx.list_rosters(&filter, paging.after, paging.size)?, roster);
                Ok(ListRostersResponse { rosters, next_page_token })
            })
            .await
    }

    async fn create_lodging(&self, request: Request<CreateLodgingRequest>) -> Reply<CreateLodgingResponse> {
        self.backend
            .write(request, |tx, request| {
                let (region, spec) = creation!(request.lodging: LodgingSpec);
                let id = tx
                    .command(region, |region| {
                        rule::write_lodging(region, None, &spec).map_err(|error| error.under("lodging"))
                    })?
                    .id;
                Ok(CreateLodgingResponse { lodging: Some(lodging(&tx.lodging(id)?)) })
            })
            .await
    }

    async fn get_lodging(&self, request: Request<GetLodgingRequest>) -> Reply<GetLodgingResponse> {
        self.backend
            .read(request, |tx, request| {
                Ok(GetLodgingResponse { lodging: Some(lodging(&tx.lodging(read!(request; id)?)?)) })
            })
            .await
    }

    async fn update_lodging(&self, request: Request<UpdateLodgingRequest>) -> Reply<UpdateLodgingResponse> {
        self.backend
            .write(request, |tx, request| {
                let patch = resource("lodging", &request.lodging)?;
                let id = convert("lodging.id", &patch.id)?;
                tx.command(Target::Lodging(id), |region| {
                    let new = apply_mask(
                        &region.layout().lodging(id)?.to_wire(),
                        patch,
                        request.update_mask.as_ref(),
                        "lodging",
                    )?;
                    rule::write_lodging(region, Some(id), &convert("lodging", &new)?)
                        .map_err(|error| error.under("lodging"))
                })?;
                Ok(UpdateLodgingResponse { lodging: Some(lodging(&tx.lodging(id)?)) })
            })
            .await
    }

    async fn delete_lodging(&self, request: Request<DeleteLodgingRequest>) -> Reply<DeleteLodgingResponse> {
        self.backend
            .write(request, |tx, request| {
                let id = read!(request; id)?;
                tx.command(Target::Lodging(id), |region| {
                    check_etag(&request.etag, region.layout().lodging(id)?.version)?;
                    rule::delete_lodging(region, id, request.force).map(|()| DeleteLodgingResponse {})
                })
            })
            .await
    }

    async fn list_lodgings(&self, request: Request<ListLodgingsRequest>) -> Reply<ListLodgingsResponse> {
        self.backend
            .read(request, |tx, request| {
                let (region_id, faction_code, name) = read!(request; region_id, faction_code, name)?;
                let (filter, paging) =
                    (LodgingFilter { id: None, region_id, faction_code, name }, paging!(request)?);
                let (lodgings, next_page_token) =
                    paging.finish(&tx.list_lodgings(&filter, paging.after, paging.size)?, lodging);
                Ok(ListLodgingsResponse { lodgings, next_page_token })
            })
            .await
    }
}
