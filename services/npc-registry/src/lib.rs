//! The registry: converts a call, runs it on the store, and maps the outcome.

mod audit;
mod backend;
mod connections;
mod gate;
mod lines;
mod listener;
mod merged;
mod paging;
mod readiness;
mod reload;
mod service;
mod settings;
mod tls;
mod tokens;
mod watch;
mod write;

use std::sync::Arc;

use anyhow::Context;
use npc_api::v1::combat_service_server::CombatServiceServer;
use npc_api::v1::content_service_server::ContentServiceServer;
use npc_api::v1::event_service_server::EventServiceServer;
use npc_api::v1::history_service_server::HistoryServiceServer;
use npc_api::v1::npc_service_server::NpcServiceServer;
use npc_api::v1::roster_service_server::RosterServiceServer;
use npc_api::v1::world_service_server::WorldServiceServer;
use npc_api::{MAX_REQUEST_BYTES, reflect};
use npc_runtime::Health;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::codec::CompressionEncoding;

use crate::backend::Backend;
use crate::gate::Gate;
pub use crate::paging::Paging;
use crate::readiness::Readiness;
pub use crate::settings::Settings;

pub async fn serve(settings: Settings, stop: CancellationToken) -> anyhow::Result<()> {
    let (tls, tokens) = settings.prepare()?;
    let store = settings.database.store(settings.pool_size);
    let ready = Health::new(Err("starting".to_owned()));
    let probes =
        npc_runtime::serve_probes(settings.probe_listen, store.clone(), Health::new(Ok(())), ready.clone())
            .await?;
    tokens.iter().for_each(|tokens| drop(tokio::spawn(tokens.clone().follow_file())));
    tls.iter().for_each(|tls| drop(tokio::spawn(tls.clone().follow_files())));
    let Some(migrated) =
        stop.run_until_cancelled(npc_runtime::migrate(&store, &settings.database, &ready)).await
    else {
        return Ok(());
    };
    migrated?;

    let backend = Backend::start(store, &settings)?;
    let hub = watch::Hub::start(backend.clone(), &settings);
    let registry = Arc::new(service::Registry::new(backend.clone(), hub, settings.max_queue));
    let (reporter, health) = tonic_health::server::health_reporter();
    // With the google.rpc descriptors, grpcurl can print an error's details.
    let reflection = || {
        let sets = [
            reflect::DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            tonic_types::pb::FILE_DESCRIPTOR_SET,
        ];
        sets.into_iter().fold(tonic_reflection::server::Builder::configure(), |builder, set| {
            builder.register_encoded_file_descriptor_set(set)
        })
    };
    // The generated servers have these methods, but no trait in common.
    macro_rules! service {
        ($server:expr) => {
            $server.accept_compressed(CompressionEncoding::Gzip)
        };
        (ours: $server:ident) => {
            service!($server::from_arc(registry.clone())).max_decoding_message_size(MAX_REQUEST_BYTES)
        };
    }
    let gate = Gate::new(tokens, settings.default_deadline, backend.budget.clone());
    let router = settings
        .server()
        .layer(gate.clone())
        .add_service(service!(health))
        .add_service(service!(reflection().build_v1()?))
        .add_service(service!(reflection().build_v1alpha()?))
        .add_service(service!(ours: NpcServiceServer))
        .add_service(service!(ours: RosterServiceServer))
        .add_service(service!(ours: CombatServiceServer))
        .add_service(service!(ours: WorldServiceServer))
        .add_service(service!(ours: ContentServiceServer))
        .add_service(service!(ours: EventServiceServer))
        .add_service(service!(ours: HistoryServiceServer));

    let listener = TcpListener::bind(settings.listen)
        .await
        .with_context(|| format!("cannot listen on {}", settings.listen))?;
    // Only now, or a caller that trusts the probe could be refused.
    let readiness = Readiness { backend, gate: gate.clone(), tls: tls.clone(), ready, reporter };
    readiness.report(None).await;
    tracing::info!(target: "start", grpc = %listener.local_addr()?, %probes, "serving");
    let drain = async {
        readiness.watch(stop).await;
        tokio::time::sleep(settings.drain_delay).await;
        gate.stop();
    };
    tokio::select! {
        outcome = router.serve_with_incoming_shutdown(listener::connections(listener, tls), drain) => Ok(outcome?),
        () = gate.only_stragglers_remain() => Ok(()),
    }
}
