use npc_api::v1::combat_service_server::CombatService;
use npc_api::v1::{
    BeginCombatRequest, BeginCombatResponse, ConfirmArrivalRequest, ConfirmArrivalResponse,
    CountDeathsRequest, CountDeathsResponse, ExtendEngagementRequest, ExtendEngagementResponse,
    GetEngagementRequest, GetEngagementResponse, ListDeathsRequest, ListDeathsResponse,
    ListEngagementsRequest, ListEngagementsResponse, MoveEngagementRequest, MoveEngagementResponse,
    ReportDeathRequest, ReportDeathResponse, RequestResponseRequest, RequestResponseResponse,
    ResolveEngagementRequest, ResolveEngagementResponse, SetHandoffNotesRequest, SetHandoffNotesResponse,
};
use npc_api::{ToWire, read};
use npc_core::{Error, NpcId, ResponseRequest, rule};
use npc_store::{DeathFilter, Target};
use tonic::Request;

use super::{Registry, convert, on_npc};
use crate::backend::Reply;
use crate::paging::paging;

macro_rules! death_filter {
    ($request:ident) => {{
        let (npc_id, killed_by_player_id, region_id, faction_code, role, start_time, end_time) =
            read!($request; npc_id, killed_by_player_id, region_id, faction_code, role, start_time, end_time)?;
        DeathFilter { npc_id, killed_by_player_id, region_id, faction_code, role, start_time, end_time }
    }};
}

#[tonic::async_trait]
impl CombatService for Registry {
    async fn request_response(
        &self,
        request: Request<RequestResponseRequest>,
    ) -> Reply<RequestResponseResponse> {
        self.backend
            .write(request, |tx, request| {
                let offence: ResponseRequest = convert("", request)?;
                let engagement = tx.command(Target::Sector(offence.sector_id), |region| {
                    rule::request_response(region, offence)
                })?;
                Ok(RequestResponseResponse { engagement: engagement.to_wire() })
            })
            .await
    }

    async fn confirm_arrival(
        &self,
        request: Request<ConfirmArrivalRequest>,
    ) -> Reply<ConfirmArrivalResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, npcs): (_, Vec<_>) = read!(request; engagement_id, npc_ids)?;
                Ok(ConfirmArrivalResponse {
                    engagement: tx
                        .command(Target::Engagement(id), |region| rule::confirm_arrival(region, id, &npcs))?
                        .to_wire(),
                })
            })
            .await
    }

    async fn begin_combat(&self, request: Request<BeginCombatRequest>) -> Reply<BeginCombatResponse> {
        self.backend
            .write(request, |tx, request| {
                let npcs: Vec<NpcId> = read!(request; npc_ids)?;
                let first = *npcs.first().ok_or_else(|| Error::invalid("npc_ids", "is required"))?;
                Ok(BeginCombatResponse {
                    engagement: tx
                        .command(Target::Npc(first), |region| {
                            rule::begin_combat(region, &npcs, request.wake)
                        })?
                        .to_wire(),
                })
            })
            .await
    }

    async fn extend_engagement(
        &self,
        request: Request<ExtendEngagementRequest>,
    ) -> Reply<ExtendEngagementResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, lease) = read!(request; engagement_id, lease)?;
                Ok(ExtendEngagementResponse {
                    engagement: tx
                        .command(Target::Engagement(id), |region| rule::extend_engagement(region, id, lease))?
                        .to_wire(),
                })
            })
            .await
    }

    async fn move_engagement(
        &self,
        request: Request<MoveEngagementRequest>,
    ) -> Reply<MoveEngagementResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, sector) = read!(request; engagement_id, sector_id)?;
                let engagement =
                    tx.command(Target::Engagement(id), |region| rule::move_engagement(region, id, sector))?;
                Ok(MoveEngagementResponse { engagement: engagement.to_wire() })
            })
            .await
    }

    async fn resolve_engagement(
        &self,
        request: Request<ResolveEngagementRequest>,
    ) -> Reply<ResolveEngagementResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, npcs): (_, Vec<_>) = read!(request; engagement_id, npc_ids)?;
                Ok(ResolveEngagementResponse {
                    engagement: tx
                        .command(Target::Engagement(id), |region| {
                            rule::resolve_engagement(region, id, &npcs)
                        })?
                        .to_wire(),
                })
            })
            .await
    }

    async fn get_engagement(&self, request: Request<GetEngagementRequest>) -> Reply<GetEngagementResponse> {
        self.backend
            .read(request, |tx, request| {
                Ok(GetEngagementResponse { engagement: tx.engagement(read!(request; id)?)?.to_wire() })
            })
            .await
    }

    async fn list_engagements(
        &self,
        request: Request<ListEngagementsRequest>,
    ) -> Reply<ListEngagementsResponse> {
        self.backend
            .read(request, |tx, request| {
                let ((region, state), paging) = (read!(request; region_id, state)?, paging!(request)?);
                let (engagements, next_page_token) = paging
                    .finish(&tx.list_engagements(region, state, paging.after, paging.size)?, ToWire::to_wire);
                Ok(ListEngagementsResponse { engagements, next_page_token })
            })
            .await
    }

    async fn set_handoff_notes(
        &self,
        request: Request<SetHandoffNotesRequest>,
    ) -> Reply<SetHandoffNotesResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, notes) = read!(request; npc_id, shift_handoff_state)?;
                Ok(SetHandoffNotesResponse {
                    npc: on_npc(tx, id, |region| rule::set_handoff_notes(region, id, notes))?,
                })
            })
            .await
    }

    async fn report_death(&self, request: Request<ReportDeathRequest>) -> Reply<ReportDeathResponse> {
        // The death log answers by NPC and request id for ever, so the rest cannot matter for a day either.
        let identity = |request: &ReportDeathRequest| request.npc_id.to_ascii_lowercase().into_bytes();
        self.backend
            .write_identified(request, identity, |tx, request| {
                Ok(ReportDeathResponse { death: tx.report_death(convert("", request)?)?.to_wire() })
            })
            .await
    }

    async fn list_deaths(&self, request: Request<ListDeathsRequest>) -> Reply<ListDeathsResponse> {
        self.backend
            .read(request, |tx, request| {
                let (filter, paging) = (death_filter!(request), paging!(request)?);
                let (deaths, next_page_token) =
                    paging.finish(&tx.list_deaths(&filter, paging.after, paging.size)?, ToWire::to_wire);
                Ok(ListDeathsResponse { deaths, next_page_token })
            })
            .await
    }

    async fn count_deaths(&self, request: Request<CountDeathsRequest>) -> Reply<CountDeathsResponse> {
        self.backend
            .read(request, |tx, request| {
                Ok(CountDeathsResponse { count: tx.count_deaths(&death_filter!(request))? })
            })
            .await
    }
}
