//! What gRPC's own documents ask of a server: codes, compression, health and a graceful stop.

use npc_launcher::{Service, Signal};
use tonic::Code;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::transport::Endpoint;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::access::{guarded, holding};
use crate::prelude::*;

pub fn calls(registry: &Service, method: &str, code: &str) -> f64 {
    metric(registry, &format!(r#"npc_grpc_calls_total{{method="{method}",code="{code}"}}"#))
}

/// A client whose unread streams are soon full.
pub fn with_a_tiny_window(registry: &Service) -> Api {
    let endpoint = Endpoint::from_shared(format!("http://{}", registry.grpc.unwrap())).unwrap();
    Api(npc_api::Client::new(RUNTIME.block_on(endpoint.initial_stream_window_size(64).connect()).unwrap()))
}

/// Makes more messages than there are buffers on the way to such a client. `reader` keeps them apart.
pub fn await_a_stall(system: &System, reader: &mut Watch) {
    let region = system.provision(line(2, json!({})));
    for _ in 0..8 {
        let id = system.ok(msg!(CreateNpcRequest { npc: civilian(&new_id(), &region) })).npc.unwrap().id;
        reader.until(|event| event.npc_id == id);
    }
}

#[test]
fn an_unknown_method_is_unimplemented_for_a_known_caller() {
    let (system, file) = guarded();
    let (_registry, api) = system.another_registry(&["--tokens-file", &file]);
    for path in ["/npc.v1.NpcService/Levitate", "/npc.v2.NpcService/GetNpc"] {
        let code = |api: &Api| api.call_raw(path, Vec::new()).unwrap_err().code();
        assert_eq!(
            [code(&system), code(&holding(&api, "reader-secret-0123456789")), code(&api)],
            [Code::Unimplemented, Code::Unimplemented, Code::Unauthenticated]
        );
    }
}

#[test]
fn a_gzipped_request_is_served_and_limited_by_its_decompressed_size() {
    let (system, region) = System::with(line(2, json!({})));
    let channel = system.0.channel.clone();
    let mut npcs = npc_service_client::NpcServiceClient::new(channel.clone()).send_compressed(Gzip);
    let created = RUNTIME.block_on(npcs.create_npc(msg!(CreateNpcRequest { npc: civilian("Ada", &region) })));
    assert_eq!(created.unwrap().into_inner().npc.unwrap().name, "Ada");
    let mut health = HealthClient::new(channel).send_compressed(Gzip);
    RUNTIME.block_on(health.check(HealthCheckRequest::default())).unwrap();

    let oversized = msg!(GetNpcRequest { id: "x".repeat(33 << 20) });
    assert_eq!(RUNTIME.block_on(npcs.get_npc(oversized.clone())).unwrap_err().code(), Code::OutOfRange);
    assert_eq!(system.call(oversized).unwrap_err().code(), Code::OutOfRange, "as without compression");
}

#[test]
fn a_stream_is_counted_once_with_the_code_that_ends_it() {
    let system = System::start();
    let (registry, api) = system.another_registry(&["--max-connection-age", "2s"]);
    let mut left = api.watch(Default::default()).unwrap();
    left.try_next().unwrap();
    drop(left);
    let mut aged = api.watch(Default::default()).unwrap();
    eventually("the stream to reach its age", || aged.try_next().is_err());
    let counts = ["Ok", "Cancelled", "Unavailable"].map(|code| calls(&registry, "WatchEvents", code));
    assert_eq!(counts, [0.0, 1.0, 1.0]);
}

#[test]
fn no_open_stream_or_silent_client_holds_up_a_stop() {
    let system = System::start();
    let (mut registry, api) = system.another_registry(&["--shutdown-grace", "1h"]);
    let _silent = std::net::TcpStream::connect(registry.grpc.unwrap()).unwrap();
    let _unread = with_a_tiny_window(&registry).watch(Default::default()).unwrap();
    await_a_stall(&system, &mut api.watch(Default::default()).unwrap());
    let mut client = HealthClient::new(api.0.channel.clone());
    let mut health = RUNTIME.block_on(client.watch(HealthCheckRequest::default())).unwrap().into_inner();
    let mut next =
        || RUNTIME.block_on(health.message()).map(|it| it.unwrap().status()).map_err(|it| it.code());
    assert_eq!(next(), Ok(ServingStatus::Serving));

    assert!(registry.process.stop(Signal::SIGTERM).unwrap().success());
    assert_eq!([next(), next()], [Ok(ServingStatus::NotServing), Err(Code::Unavailable)]);
}
