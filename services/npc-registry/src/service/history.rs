use npc_api::v1::history_service_server::HistoryService;
use npc_api::v1::{
    AuditEntry, AuditedResource, ListAuditEntriesRequest, ListAuditEntriesResponse, ListNewsRequest,
    ListNewsResponse, NewsItem,
};
use npc_api::{ToWire, read, reflect};
use npc_core::EventKind;
use npc_store::{AuditFilter, AuditRecord, Before, Error, NEWS_KINDS, NewsFilter, Page, Result, Tx};
use prost_reflect::DynamicMessage;
use serde_json::Value;
use tonic::Request;

use super::Registry;
use crate::backend::Reply;
use crate::paging::{Paging, paging};

/// An entry can be large, and a page is read whole before it is cut to the size of a reply.
const ENTRIES_A_PAGE: usize = 100;

fn list_news(tx: &mut Tx<'_>, request: &ListNewsRequest) -> Result<ListNewsResponse> {
    let (region_id, faction_code, npc_id, kinds, start_time, end_time): (_, _, _, Vec<EventKind>, _, _) =
        read!(request; region_id, faction_code, npc_id, kinds, start_time, end_time)?;
    if let Some(index) = kinds.iter().position(|kind| !NEWS_KINDS.contains(kind)) {
        let known = NEWS_KINDS.map(|kind| kind.to_string()).join(", ");
        return Err(npc_core::Error::invalid(
            &format!("kinds[{index}]"),
            format_args!("is not news; that is {known}"),
        )
        .into());
    }
    let kinds = NEWS_KINDS.into_iter().filter(|kind| kinds.contains(kind)).collect();
    let filter = NewsFilter { region_id, faction_code, npc_id, kinds, start_time, end_time };
    let paging: Paging<Before> = paging!(request)?;
    let (news, next_page_token) =
        paging.finish(&tx.list_news(&filter, paging.after, paging.size)?, news_item);
    Ok(ListNewsResponse { news, next_page_token })
}

fn news_item(item: &npc_store::NewsItem) -> NewsItem {
    NewsItem {
        id: item.id,
        kind: item.kind.to_wire(),
        at: item.at.to_wire(),
        headline: item.headline.clone(),
        region_id: item.region_id.to_wire(),
        region_name: item.region_name.clone(),
        npc_id: item.npc_id.to_wire(),
        npc_name: item.npc_name.to_wire(),
        faction_code: item.faction_code.clone(),
        sector_id: item.sector_id.to_wire(),
    }
}

fn list_audit_entries(
    tx: &mut Tx<'_>,
    request: &ListAuditEntriesRequest,
) -> Result<ListAuditEntriesResponse> {
    let (resource_id, caller, method, start_time, end_time): (Option<String>, _, Option<String>, _, _) =
        read!(request; resource_id, caller, method, start_time, end_time)?;
    // A UUID may come in capitals, and a method with its service.
    let resource_id = resource_id.map(|id| id.parse::<npc_core::NpcId>().map_or(id, |uuid| uuid.to_string()));
    let method = method.map(|path| path.rsplit('/').next().unwrap_or_default().to_owned());
    let filter = AuditFilter { resource_id, caller, method, start_time, end_time };
    let paging: Paging<Before> = paging!(request)?;
    let Page { items, next } =
        tx.list_audit_entries(&filter, paging.after, paging.size.min(ENTRIES_A_PAGE))?;
    let items = items.into_iter().map(|(key, record)| Ok((key, entry(record)?))).collect::<Result<_>>()?;
    let (entries, next_page_token) = paging.finish(&Page { items, next }, AuditEntry::clone);
    Ok(ListAuditEntriesResponse { entries, next_page_token })
}

fn entry(record: AuditRecord) -> Result<AuditEntry> {
    let resource = |json: Value| {
        let message = DynamicMessage::deserialize(reflect::descriptor::<AuditedResource>(), json)?;
        message.transcode_to().map_err(|error| Error::Internal(error.to_string()))
    };
    let resources: Vec<Value> = serde_json::from_str(record.resources())?;
    Ok(AuditEntry {
        id: record.id,
        at: record.at.to_wire(),
        resources: resources.into_iter().map(resource).collect::<Result<_>>()?,
        request_id: record.request_id.map(|id| id.to_string()).unwrap_or_default(),
        caller: record.caller,
        method: record.method,
        resource_count: record.resource_count,
        summary: record.summary,
    })
}

#[tonic::async_trait]
impl HistoryService for Registry {
    async fn list_news(&self, request: Request<ListNewsRequest>) -> Reply<ListNewsResponse> {
        self.backend.read(request, list_news).await
    }

    async fn list_audit_entries(
        &self,
        request: Request<ListAuditEntriesRequest>,
    ) -> Reply<ListAuditEntriesResponse> {
        self.backend.read(request, list_audit_entries).await
    }
}
