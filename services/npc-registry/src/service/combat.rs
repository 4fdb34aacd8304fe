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
use npc_core::{Death, DeathReport, Error, NpcId, ResponseRequest, rule};
use npc_store::{DeathFilter, Target};
use tonic::Request;

use super::{Registry, convert};
use crate::backend::Reply;
use crate::paging::paging;
use crate::write::Command;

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
            .command(request, |request| {
                let offence: ResponseRequest = convert("", request)?;
                Ok(Command::on(Target::Sector(offence.sector_id), move |region| {
                    Ok(RequestResponseResponse {
                        engagement: rule::request_response(region, offence.clone())?.to_wire(),
                    })
                }))
            })
            .await
    }

    async fn confirm_arrival(
        &self,
        request: Request<ConfirmArrivalRequest>,
    ) -> Reply<ConfirmArrivalResponse> {
        self.backend
            .command(request, |request| {
                let (id, npcs): (_, Vec<_>) = read!(request; engagement_id, npc_ids)?;
                Ok(Command::on(Target::Engagement(id), move |region| {
                    Ok(ConfirmArrivalResponse {
                        engagement: rule::confirm_arrival(region, id, &npcs)?.to_wire(),
                    })
                }))
            })
            .await
    }

    async fn begin_combat(&self, request: Request<BeginCombatRequest>) -> Reply<BeginCombatResponse> {
        self.backend
            .command(request, |request| {
                let npcs: Vec<NpcId> = read!(request; npc_ids)?;
                let first = *npcs.first().ok_or_else(|| Error::invalid("npc_ids", "is required"))?;
                let wake = request.wake;
                Ok(Command::on(Target::Npc(first), move |region| {
                    Ok(BeginCombatResponse { engagement: rule::begin_combat(region, &npcs, wake)?.to_wire() })
                }))
            })
            .await
    }

    async fn extend_engagement(
        &self,
        request: Request<ExtendEngagementRequest>,
    ) -> Reply<ExtendEngagementResponse> {
        self.backend
            .command(request, |request| {
                let (id, lease) = read!(request; engagement_id, lease)?;
                Ok(Command::on(Target::Engagement(id), move |region| {
                    Ok(ExtendEngagementResponse {
                        engagement: rule::extend_engagement(region, id, lease)?.to_wire(),
                    })
                }))
            })
            .await
    }

    async fn move_engagement(
        &self,
        request: Request<MoveEngagementRequest>,
    ) -> Reply<MoveEngagementResponse> {
        self.backend
            .command(request, |request| {
                let (id, sector) = read!(request; engagement_id, sector_id)?;
                Ok(Command::on(Target::Engagement(id), move |region| {
                    Ok(MoveEngagementResponse {
                        engagement: rule::move_engagement(region, id, sector)?.to_wire(),
                    })
                }))
            })
            .await
    }

    async fn resolve_engagement(
        &self,
        request: Request<ResolveEngagementRequest>,
    ) -> Reply<ResolveEngagementResponse> {
        self.backend
            .command(request, |request| {
                let (id, npcs): (_, Vec<_>) = read!(request; engagement_id, npc_ids)?;
                Ok(Command::on(Target::Engagement(id), move |region| {
                    Ok(ResolveEngagementResponse {
                        engagement: rule::resolve_engagement(region, id, &npcs)?.to_wire(),
                    })
                }))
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
            .command(request, |request| {
                let (id, notes) = read!(request; npc_id, shift_handoff_state)?;
                Ok(Command::on(Target::Npc(id), move |region| {
                    rule::set_handoff_notes(region, id, Clone::clone(&notes))?;
                    Ok(SetHandoffNotesResponse { npc: region.profile(id)?.to_wire() })
                }))
            })
            .await
    }

    async fn report_death(&self, request: Request<ReportDeathRequest>) -> Reply<ReportDeathResponse> {
        self.backend
            .command(request, |request| {
                let report: DeathReport = convert("", request)?;
                let (answer, repeat) =
                    (|death: Death| ReportDeathResponse { death: death.to_wire() }, report.clone());
                let command = Command::on(Target::Npc(report.npc_id), move |region| {
                    rule::report_death(region, report.clone()).map(answer)
                });
                // The death log answers by NPC and request id for ever, so the rest cannot matter for a day either.
                let identity = request.npc_id.to_ascii_lowercase().into_bytes();
                Ok(command.unless_recalled(identity, move |tx| Ok(tx.logged_death(&repeat)?.map(answer))))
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
