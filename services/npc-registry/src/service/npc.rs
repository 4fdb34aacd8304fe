use std::collections::BTreeSet;

use npc_api::v1::npc_service_server::NpcService;
use npc_api::v1::{
    self, AssignShipRequest, AssignShipResponse, AwardMedalRequest, AwardMedalResponse,
    BatchCreateNpcsRequest, BatchCreateNpcsResponse, BatchGetNpcsRequest, BatchGetNpcsResponse,
    ClearDirectiveRequest, ClearDirectiveResponse, CreateNpcRequest, CreateNpcResponse, DeleteNpcRequest,
    DeleteNpcResponse, ExplainNpcRequest, ExplainNpcResponse, ForecastRequest, ForecastResponse,
    GetNpcRequest, GetNpcResponse, GetSectorPresenceRequest, GetSectorPresenceResponse, GetSuccessionRequest,
    GetSuccessionResponse, ListNpcsRequest, ListNpcsResponse, MoveNpcRequest, MoveNpcResponse,
    PatchNpcDataRequest, PatchNpcDataResponse, PreviewScheduleRequest, PreviewScheduleResponse,
    PromoteNpcRequest, PromoteNpcResponse, ReassignNpcRequest, ReassignNpcResponse, RecoverNpcRequest,
    RecoverNpcResponse, ReportShipDestroyedRequest, ReportShipDestroyedResponse, RespawnNpcRequest,
    RespawnNpcResponse, RetireNpcRequest, RetireNpcResponse, SetDirectiveRequest, SetDirectiveResponse,
    UpdateNpcRequest, UpdateNpcResponse,
};
use npc_api::{ToWire, apply_mask, check_etag, field, read};
use npc_core::{
    Basics, DirectiveSpec, Error, Faults, NpcId, NpcSpec, Object, RegionId, RosterId, Ship, Want, limits,
    rule,
};
use npc_store::{Result, Target, Tx};
use tonic::{Request, Response};

use super::{Either, Registry, convert, either, npc_query, on_npc, presence, resource};
use crate::backend::{Reply, status};
use crate::write::Command;

fn new_npc(faults: &mut Faults, npc: &v1::Npc) -> (RegionId, NpcSpec) {
    let spec: NpcSpec = npc_api::FromWire::from_wire(npc, faults);
    spec.check(faults);
    (field!(faults, npc, home_region_id), spec)
}

/// Whom an order is for.
fn addressee(ids: (Option<NpcId>, Option<RosterId>)) -> npc_core::Result<(Target, Either<NpcId, RosterId>)> {
    Ok(match either(["npc_id", "roster_id"], ids)? {
        npc @ Either::First(id) => (Target::Npc(id), npc),
        roster @ Either::Second(id) => (Target::Roster(id), roster),
    })
}

fn create_all(tx: &mut Tx<'_>, npcs: &[(RegionId, NpcSpec)]) -> Result<Vec<NpcId>> {
    let catalog = tx.catalog_for(npcs.iter().map(|(_, spec)| spec))?;
    let ids = Vec::from_iter(npcs.iter().map(|(region, _)| *region).collect::<BTreeSet<_>>());
    tx.command_all(&ids, |regions| {
        let (mut faults, mut created) = (Faults::default(), Vec::new());
        for (index, (id, spec)) in npcs.iter().enumerate() {
            let region = &mut regions[ids.partition_point(|other| other < id)];
            if spec.key.is_some() {
                region.prefetch(Want::Authored)?;
            }
            let outcome = rule::create_npc(region, spec, &catalog)
                .map_err(|error| error.under(&format!("npcs[{index}]")));
            created.extend(faults.absorb(outcome)?);
        }
        faults.finish().map(|()| created)
    })
}

#[tonic::async_trait]
impl NpcService for Registry {
    async fn create_npc(&self, request: Request<CreateNpcRequest>) -> Reply<CreateNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let npc = resource("npc", &request.npc)?;
                let (region, spec) =
                    Faults::gather(|faults| faults.at("npc", |faults| new_npc(faults, npc)))?;
                let catalog = tx.catalog_for([&spec])?;
                let profile = tx.command(Target::Region(region), |region| {
                    let id = rule::create_npc(region, &spec, &catalog).map_err(|error| error.under("npc"))?;
                    region.profile(id)
                })?;
                Ok(CreateNpcResponse { npc: profile.to_wire() })
            })
            .await
    }

    async fn batch_create_npcs(
        &self,
        request: Request<BatchCreateNpcsRequest>,
    ) -> Reply<BatchCreateNpcsResponse> {
        self.backend
            .write(request, |tx, request| {
                let mut npcs = Vec::new();
                Faults::gather(|faults| {
                    faults.list("npcs", &request.npcs, limits::BATCH, |faults, npc| {
                        npcs.push(new_npc(faults, npc))
                    })
                })?;
                Ok(BatchCreateNpcsResponse { ids: create_all(tx, &npcs)?.to_wire() })
            })
            .await
    }

    async fn get_npc(&self, request: Request<GetNpcRequest>) -> Reply<GetNpcResponse> {
        let id: NpcId = read!(request.get_ref(); id).map_err(status)?;
        let npc = self.npcs.get(id).await?.ok_or_else(|| status(Error::not_found("NPC", id)))?;
        Ok(Response::new(GetNpcResponse { npc: npc.to_wire() }))
    }

    async fn batch_get_npcs(&self, request: Request<BatchGetNpcsRequest>) -> Reply<BatchGetNpcsResponse> {
        self.backend.read(request, npc_query::batch_get).await
    }

    async fn update_npc(&self, request: Request<UpdateNpcRequest>) -> Reply<UpdateNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let patch = resource("npc", &request.npc)?;
                let id = convert("npc.id", &patch.id)?;
                let catalog = tx.catalog_of(id)?;
                let npc = on_npc(tx, id, |region| {
                    let current: v1::Npc = region.profile(id)?.to_wire();
                    let spec =
                        convert("npc", &apply_mask(&current, patch, request.update_mask.as_ref(), "npc")?)?;
                    rule::update_npc(region, id, &spec, &catalog).map_err(|error| error.under("npc"))
                })?;
                Ok(UpdateNpcResponse { npc })
            })
            .await
    }

    async fn delete_npc(&self, request: Request<DeleteNpcRequest>) -> Reply<DeleteNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let id = read!(request; id)?;
                tx.command(Target::Npc(id), |region| {
                    check_etag(&request.etag, region.npc(id)?.version)?;
                    rule::delete_npc(region, id, request.force).map(|()| DeleteNpcResponse {})
                })
            })
            .await
    }

    async fn list_npcs(&self, request: Request<ListNpcsRequest>) -> Reply<ListNpcsResponse> {
        self.backend.read(request, npc_query::list).await
    }

    async fn get_sector_presence(
        &self,
        request: Request<GetSectorPresenceRequest>,
    ) -> Reply<GetSectorPresenceResponse> {
        presence::get(self, request).await
    }

    async fn get_succession(&self, request: Request<GetSuccessionRequest>) -> Reply<GetSuccessionResponse> {
        self.backend
            .read(request, |tx, request| {
                Ok(GetSuccessionResponse { chain: tx.succession(read!(request; npc_id)?)?.to_wire() })
            })
            .await
    }

    async fn assign_ship(&self, request: Request<AssignShipRequest>) -> Reply<AssignShipResponse> {
        self.backend
            .command(request, |request| {
                let (npc, id, hull_class) = read!(request; npc_id, ship_id, hull_class)?;
                let replace = request.replace;
                Ok(Command::on(Target::Npc(npc), move |region| {
                    rule::assign_ship(region, npc, Ship { id, hull_class }, replace)?;
                    Ok(AssignShipResponse { npc: region.profile(npc)?.to_wire() })
                }))
            })
            .await
    }

    async fn report_ship_destroyed(
        &self,
        request: Request<ReportShipDestroyedRequest>,
    ) -> Reply<ReportShipDestroyedResponse> {
        self.backend
            .write(request, |tx, request| {
                Ok(ReportShipDestroyedResponse {
                    npc: tx.report_ship_destroyed(read!(request; ship_id)?)?.to_wire(),
                })
            })
            .await
    }

    async fn award_medal(&self, request: Request<AwardMedalRequest>) -> Reply<AwardMedalResponse> {
        self.backend
            .command(request, |request| {
                let (id, medal, reason): (_, String, String) = read!(request; npc_id, medal_id, reason)?;
                Ok(Command::on(Target::Npc(id), move |region| {
                    rule::award_medal(region, id, &medal, &reason)?;
                    Ok(AwardMedalResponse { npc: region.profile(id)?.to_wire() })
                }))
            })
            .await
    }

    async fn promote_npc(&self, request: Request<PromoteNpcRequest>) -> Reply<PromoteNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, roster) = read!(request; npc_id, roster_id)?;
                tx.roster(roster)?;
                Ok(PromoteNpcResponse { npc: on_npc(tx, id, |region| rule::promote(region, id, roster))? })
            })
            .await
    }

    async fn retire_npc(&self, request: Request<RetireNpcRequest>) -> Reply<RetireNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, reason): (_, String) = read!(request; npc_id, reason)?;
                Ok(RetireNpcResponse { npc: on_npc(tx, id, |region| rule::retire(region, id, &reason))? })
            })
            .await
    }

    async fn reassign_npc(&self, request: Request<ReassignNpcRequest>) -> Reply<ReassignNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, roster) = read!(request; npc_id, roster_id)?;
                Ok(ReassignNpcResponse { npc: tx.reassign(id, roster)?.to_wire() })
            })
            .await
    }

    async fn recover_npc(&self, request: Request<RecoverNpcRequest>) -> Reply<RecoverNpcResponse> {
        self.backend
            .write(request, |tx, request| {
                let (id, sector) = read!(request; npc_id, sector_id)?;
                Ok(RecoverNpcResponse { npc: on_npc(tx, id, |region| rule::recover(region, id, sector))? })
            })
            .await
    }

    async fn set_directive(&self, request: Request<SetDirectiveRequest>) -> Reply<SetDirectiveResponse> {
        self.backend
            .command(request, |request| {
                let (npc, roster, directive): (_, _, DirectiveSpec) =
                    read!(request; npc_id, roster_id, directive)?;
                let (target, whom) = addressee((npc, roster))?;
                Ok(Command::on(target, move |region| {
                    let tally = match whom {
                        Either::First(id) => rule::direct_npc(region, id, directive.clone())?,
                        Either::Second(id) => rule::direct_roster(region, id, directive.clone())?,
                    };
                    Ok(SetDirectiveResponse {
                        npc_count: tally.npcs as i32,
                        replaced_count: tally.ended as i32,
                    })
                }))
            })
            .await
    }

    async fn clear_directive(
        &self,
        request: Request<ClearDirectiveRequest>,
    ) -> Reply<ClearDirectiveResponse> {
        self.backend
            .command(request, |request| {
                let (npc, roster, key): (_, _, Option<String>) = read!(request; npc_id, roster_id, key)?;
                let (target, whom) = addressee((npc, roster))?;
                Ok(Command::on(target, move |region| {
                    let tally = match whom {
                        Either::First(id) => rule::clear_npc_directives(region, id, key.as_deref())?,
                        Either::Second(id) => rule::clear_roster_directives(region, id, key.as_deref())?,
                    };
                    Ok(ClearDirectiveResponse {
                        npc_count: tally.npcs as i32,
                        cleared_count: tally.ended as i32,
                    })
                }))
            })
            .await
    }

    async fn move_npc(&self, request: Request<MoveNpcRequest>) -> Reply<MoveNpcResponse> {
        self.backend
            .command(request, |request| {
                let (ids, sector): (Vec<NpcId>, _) = read!(request; npc_ids, sector_id)?;
                let first = *ids.first().ok_or_else(|| Error::invalid("npc_ids", "is required"))?;
                Ok(Command::on(Target::Npc(first), move |region| {
                    rule::move_npcs(region, &ids, sector)?;
                    let npcs = ids.iter().map(|&id| Ok(Basics::of(&region.profile(id)?).to_wire()));
                    Ok(MoveNpcResponse { npcs: npcs.collect::<npc_core::Result<_>>()? })
                }))
            })
            .await
    }

    async fn patch_npc_data(&self, request: Request<PatchNpcDataRequest>) -> Reply<PatchNpcDataResponse> {
        self.backend
            .command(request, |request| {
                let (id, patch): (_, Option<Object>) = read!(request; npc_id, patch)?;
                let (patch, etag) =
                    (patch.ok_or_else(|| Error::invalid("patch", "is required"))?, request.etag.clone());
                Ok(Command::on(Target::Npc(id), move |region| {
                    check_etag(&etag, region.npc(id)?.version)?;
                    rule::patch_data(region, id, patch.clone())?;
                    Ok(PatchNpcDataResponse { npc: region.profile(id)?.to_wire() })
                }))
            })
            .await
    }

    async fn respawn_npc(&self, request: Request<RespawnNpcRequest>) -> Reply<RespawnNpcResponse> {
        self.backend
            .command(request, |request| {
                let id = read!(request; npc_id)?;
                Ok(Command::on(Target::Npc(id), move |region| {
                    rule::respawn_now(region, id)?;
                    Ok(RespawnNpcResponse { npc: region.profile(id)?.to_wire() })
                }))
            })
            .await
    }

    async fn forecast(&self, request: Request<ForecastRequest>) -> Reply<ForecastResponse> {
        self.backend.read(request, npc_query::forecast).await
    }

    async fn preview_schedule(
        &self,
        request: Request<PreviewScheduleRequest>,
    ) -> Reply<PreviewScheduleResponse> {
        self.backend.read(request, npc_query::preview).await
    }

    async fn explain_npc(&self, request: Request<ExplainNpcRequest>) -> Reply<ExplainNpcResponse> {
        self.backend
            .read(request, |tx, request| {
                let id = read!(request; npc_id)?;
                tx.inspect(Target::Npc(id), |region| {
                    Ok(ExplainNpcResponse {
                        npc: region.profile(id)?.to_wire(),
                        ..rule::explain(region, id)?.to_wire()
                    })
                })
            })
            .await
    }
}
