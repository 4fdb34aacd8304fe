use std::collections::BTreeSet;

use npc_api::Write;
use npc_api::reflect::{methods, to_dynamic};

use crate::prelude::*;

/// Sends each write twice at once to each of two replicas, and once to a world of its own.
struct Twins {
    doubled: System,
    other: Api,
    control: System,
    sent: BTreeSet<&'static str>,
}

impl Twins {
    fn send<W: Write<Response: PartialEq + std::fmt::Debug>>(&mut self, request: W) -> W::Response {
        let mut identified = to_dynamic(&request).unwrap();
        identified.set_field_by_name("request_id", prost_reflect::Value::String(new_id()));
        let request: W = identified.transcode_to().unwrap();
        let expected = self.control.ok(request.clone());
        for answer in at_once(4, |index| [&self.doubled.api, &self.other][index % 2].ok(request.clone())) {
            assert_eq!(answer, expected, "{}", W::NAME);
        }
        assert_eq!(
            (self.doubled.events(), self.doubled.npcs()),
            (self.control.events(), self.control.npcs()),
            "{}",
            W::NAME
        );
        self.sent.insert(W::NAME);
        expected
    }
}

#[test]
fn every_write_sent_twice_at_once_to_two_replicas_takes_effect_once() {
    let doubled = System::start();
    let (_second, other) = doubled.another_registry(&[]);
    let mut twins = Twins { doubled, other, control: System::start(), sent: BTreeSet::new() };
    let region = twins
        .send(msg!(ProvisionRegionRequest {
            region: line(4, json!({"npcs": [officer("Ada", 1), officer("Bo", 2)]}))
        }))
        .region
        .unwrap();
    let ([ada, bo], region_id) = (["Ada", "Bo"].map(|name| twins.control.named(name).id), &region.id);
    let npc = twins.send(msg!(CreateNpcRequest { npc: civilian("Cy", &region) })).npc.unwrap().id;
    let batch = twins.send(msg!(BatchCreateNpcsRequest { npcs: vec![civilian("Di", &region); 2] })).ids;
    let etag = twins.control.npc(&npc).etag;
    twins.send(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &npc, title: "Elder", etag: etag }) }));
    twins.send(msg!(DeleteNpcRequest { id: &batch[0] }));
    let ship = new_id();
    twins.send(msg!(AssignShipRequest { npc_id: &npc, ship_id: &ship, hull_class: HullClass::Other }));
    twins.send(msg!(ReportShipDestroyedRequest { ship_id: ship }));
    twins.send(msg!(AwardMedalRequest { npc_id: &npc, medal_id: "star" }));
    twins.send(msg!(SetDirectiveRequest {
        npc_id: &npc,
        directive: msg!(Directive { activity: Dine, ends_at: stamp("05:00") })
    }));
    twins.send(msg!(ClearDirectiveRequest { npc_id: &npc }));
    twins.send(msg!(MoveNpcRequest { npc_ids: vec![bo.clone()], sector_id: 3 }));
    twins.send(msg!(PatchNpcDataRequest { npc_id: &npc, patch: object(json!({"hp": 7})) }));
    twins.send(msg!(SetFlagsRequest { region_id: region_id, add: vec!["rain".to_owned()] }));
    twins.send(msg!(SetHandoffNotesRequest { npc_id: &ada, shift_handoff_state: object(json!({"a": 1})) }));

    let engagement = twins
        .send(msg!(RequestResponseRequest { sector_id: 3, faction_code: POLICE, squad_size: 1 }))
        .engagement
        .unwrap()
        .id;
    twins.send(msg!(MoveEngagementRequest { engagement_id: &engagement, sector_id: 4 }));
    twins.send(msg!(ConfirmArrivalRequest { engagement_id: &engagement }));
    twins.send(msg!(ExtendEngagementRequest { engagement_id: &engagement, lease: duration("2h") }));
    twins.send(msg!(UpdateMapRequest { region_id: region_id, remove_warps: vec![warp(3, 2)] }));
    twins.send(msg!(ResolveEngagementRequest { engagement_id: engagement }));
    twins.send(msg!(RecoverNpcRequest { npc_id: &bo }));
    twins.send(msg!(BeginCombatRequest { npc_ids: vec![ada.clone()] }));
    twins.send(msg!(ReportDeathRequest { npc_id: ada, destruction_cause: DestructionCause::Combat }));

    let lodging = msg!(Lodging {
        region_id: region_id,
        name: "Inn",
        faction_code: POLICE,
        archetype: NpcArchetype::LawEnforcement,
        sector_id: 1
    });
    let lodging = twins.send(msg!(CreateLodgingRequest { lodging: lodging })).lodging.unwrap();
    twins.send(msg!(UpdateLodgingRequest { lodging: Lodging { capacity: 5, ..lodging.clone() } }));
    let marshals = twins
        .send(msg!(CreateRosterRequest {
            roster: Roster { region_id: region_id.clone(), ..spelt(roster("marshal", 1, 1)) }
        }))
        .roster
        .unwrap();
    twins.send(msg!(UpdateRosterRequest { roster: Roster { target_count: 2, ..marshals.clone() } }));
    twins.send(msg!(PromoteNpcRequest { npc_id: bo, roster_id: &marshals.id }));
    twins.send(msg!(ReassignNpcRequest { npc_id: npc, roster_id: &marshals.id }));
    twins.send(msg!(RetireNpcRequest { npc_id: &batch[1] }));
    twins.send(msg!(DeleteLodgingRequest { id: lodging.id, force: true }));
    twins.send(msg!(DeleteRosterRequest { id: marshals.id, force: true }));

    twins.send(msg!(ApplyContentRequest { definitions: crate::content::bram_and_his_day(480) }));
    twins.send(msg!(SpawnFromDefinitionRequest {
        definition_id: "core:bram",
        region_id: region_id,
        faction_code: "villagers"
    }));
    let pirate = Npc { archetype: NpcArchetype::HostileRaider.into(), ..civilian("Ed", &region) };
    let pirate = twins.send(msg!(CreateNpcRequest { npc: pirate })).npc.unwrap().id;
    twins.send(msg!(ReportDeathRequest { npc_id: &pirate, destruction_cause: DestructionCause::Combat }));
    twins.send(msg!(RespawnNpcRequest { npc_id: pirate }));
    twins.send(msg!(UpdateRegionRequest { region: msg!(Region { id: region_id, display_name: "Line" }) }));
    twins.send(msg!(PauseRegionRequest { region_id: region_id }));
    twins.send(msg!(ResumeRegionRequest { region_id: region_id }));
    twins.send(msg!(UpdateSettingsRequest { settings: msg!(Settings { hop_time: duration("30s") }) }));
    twins.send(msg!(UpdateClockRequest { clock: msg!(Clock { mode: ClockMode::Manual }) }));
    twins.send(msg!(AdvanceClockRequest { duration: duration("1m") }));
    twins.send(msg!(DeleteRegionRequest { id: region_id, force: true }));
    twins.send(msg!(DeleteDefinitionRequest { id: "core:bram" }));

    let is_a_read = |name: &str| {
        ["Get", "BatchGet", "List", "Count", "Preview", "Explain", "Check", "Watch", "Forecast"]
            .iter()
            .any(|verb| name.starts_with(verb))
    };
    let writes: BTreeSet<_> = methods()
        .iter()
        .filter(|method| !is_a_read(method.name()))
        .map(|method| method.input().name().to_owned())
        .collect();
    assert_eq!(writes, twins.sent.iter().map(|&name| name.to_owned()).collect());
}

#[test]
fn a_request_id_belongs_to_one_request_and_a_refusal_does_not_use_it_up() {
    let (system, region) = System::with(line(2, json!({})));
    let id = new_id();
    let create = |name: &str| msg!(CreateNpcRequest { npc: civilian(name, &region), request_id: &id });
    assert_eq!(system.refused(create("")), Reason::InvalidInput);
    let first = system.ok(create("Ada"));
    assert_eq!(system.refused(create("Bo")), Reason::RequestIdReused);
    assert_eq!(
        system.refused(msg!(PauseRegionRequest { region_id: &region.id, request_id: &id })),
        Reason::RequestIdReused
    );
    system.ok(msg!(DeleteNpcRequest { id: &first.npc.as_ref().unwrap().id }));
    assert_eq!((system.ok(create("Ada")), system.npcs()), (first, vec![]));
    assert_eq!(
        system.faulty_fields(CreateNpcRequest { request_id: "7".into(), ..create("Cy") }),
        ["request_id"]
    );
}
