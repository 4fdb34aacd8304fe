use npc_api::v1::content_service_server::ContentService;
use npc_api::v1::{
    ApplyContentRequest, ApplyContentResponse, DeleteDefinitionRequest, DeleteDefinitionResponse,
    GetDefinitionRequest, GetDefinitionResponse, ListDefinitionsRequest, ListDefinitionsResponse,
    SpawnFromDefinitionRequest, SpawnFromDefinitionResponse,
};
use npc_api::{ToWire, read};
use npc_core::{ClockSetting, Error, Fault, NpcSpec, Pack, PackOutcome, rule};
use npc_store::{Result, Target, Tx};
use tonic::Request;

use super::{Registry, convert};
use crate::backend::Reply;
use crate::paging::{Paging, fitting, paging};

/// They fit into the room that a list leaves in a reply.
const NOTE_BYTES: usize = 32 << 10;

fn fitting_notes(mut notes: Vec<String>) -> Vec<String> {
    let mut bytes = 0;
    let fits = |note: &&String| {
        bytes += note.len() + 4;
        bytes <= NOTE_BYTES
    };
    let (fit, all) = (notes.iter().take_while(fits).count(), notes.len());
    notes.truncate(fit);
    notes.extend((fit < all).then(|| format!("and {} more notes", all - fit)));
    notes
}

fn spawn(tx: &mut Tx<'_>, request: &SpawnFromDefinitionRequest) -> Result<SpawnFromDefinitionResponse> {
    let (definition, region, faction_code, archetype, home_sector_id, name): (String, _, _, _, _, _) =
        read!(request; definition_id, region_id, faction_code, archetype, home_sector_id, display_name)?;
    let spec = NpcSpec {
        definition_id: Some(definition.clone()),
        name,
        faction_code,
        archetype,
        home_sector_id,
        ..NpcSpec::default()
    };
    let catalog = tx.catalog_for([&spec])?;
    catalog.npc(&definition).ok_or_else(|| Error::not_found("NPC definition", &definition))?;
    let as_requested = |fault: Fault| {
        if fault.field == "name" { Fault { field: "display_name".to_owned(), ..fault } } else { fault }
    };
    tx.command(Target::Region(region), |region| match rule::spawn_from_definition(region, &spec, &catalog) {
        Ok((id, created)) => Ok(SpawnFromDefinitionResponse { npc: region.profile(id)?.to_wire(), created }),
        Err(Error::Invalid(faults)) => Err(Error::Invalid(faults.into_iter().map(as_requested).collect())),
        Err(other) => Err(other),
    })
}

#[tonic::async_trait]
impl ContentService for Registry {
    async fn apply_content(&self, request: Request<ApplyContentRequest>) -> Reply<ApplyContentResponse> {
        self.backend
            .write(request, |tx, request| {
                let (definitions, regions, settings, clock): (Vec<_>, Vec<_>, _, Option<ClockSetting>) =
                    read!(request; definitions, regions, settings, clock)?;
                if request.dry_run {
                    tx.discard();
                }
                let pack = Pack {
                    definitions: &definitions,
                    regions: &regions,
                    settings,
                    overwrite: request.overwrite,
                    prune: request.prune,
                };
                let mut outcome = tx.apply_content(pack)?;
                if let Some(clock) = clock {
                    tx.apply_clock(clock, request.overwrite, &mut outcome)?;
                }
                let PackOutcome { differences, notes, .. } = outcome;
                Ok(ApplyContentResponse {
                    notes: fitting_notes(notes),
                    differences: fitting(differences.iter().map(ToWire::to_wire)),
                    difference_count: differences.len() as i32,
                })
            })
            .await
    }

    async fn get_definition(&self, request: Request<GetDefinitionRequest>) -> Reply<GetDefinitionResponse> {
        self.backend
            .read(request, |tx, request| {
                let id: String = read!(request; id)?;
                let definition =
                    tx.catalog(&[&id])?.0.remove(&id).ok_or_else(|| Error::not_found("definition", &id))?;
                Ok(GetDefinitionResponse { definition: Some(definition.to_wire()) })
            })
            .await
    }

    async fn list_definitions(
        &self,
        request: Request<ListDefinitionsRequest>,
    ) -> Reply<ListDefinitionsResponse> {
        self.backend
            .read(request, |tx, request| {
                let (tag, namespace): (Option<String>, Option<String>) = read!(request; tag, namespace)?;
                let paging: Paging<String> = paging!(request)?;
                let page = tx.list_definitions(
                    tag.as_deref(),
                    namespace.as_deref(),
                    &convert::<String, _>("page_token", &paging.after)?,
                    paging.size,
                )?;
                let (definitions, next_page_token) = paging.finish(&page, ToWire::to_wire);
                Ok(ListDefinitionsResponse { definitions, next_page_token })
            })
            .await
    }

    async fn delete_definition(
        &self,
        request: Request<DeleteDefinitionRequest>,
    ) -> Reply<DeleteDefinitionResponse> {
        self.backend
            .write(request, |tx, request| {
                tx.delete_definition(&convert::<String, _>("id", &request.id)?)
                    .map(|()| DeleteDefinitionResponse {})
            })
            .await
    }

    async fn spawn_from_definition(
        &self,
        request: Request<SpawnFromDefinitionRequest>,
    ) -> Reply<SpawnFromDefinitionResponse> {
        self.backend.write(request, spawn).await
    }
}
