//! Every other call and command, once each, to show what grows with the world.

use npc_api::Call;
use npc_api::v1::*;
use npc_tests::build::*;
use npc_tests::msg;
use serde_json::json;

use crate::report::{number, table, timed};
use crate::world::World;

pub type Timings = Vec<(String, f64)>;

struct Clocked<'w> {
    world: &'w World,
    timings: Timings,
}

impl Clocked<'_> {
    #[track_caller]
    fn call<C: Call>(&mut self, request: C) -> C::Response {
        let (answer, time) = timed(|| self.world.call(request));
        self.timings.push((C::NAME.trim_end_matches("Request").to_owned(), time.as_secs_f64() * 1e3));
        answer.unwrap()
    }

    /// Words in capitals stand for `value`.
    fn npcctl(&mut self, line: &str, value: &str) {
        let args: Vec<_> = line
            .split(' ')
            .map(|word| if word.chars().all(|c| c.is_ascii_uppercase()) { value } else { word })
            .collect();
        self.timings
            .push((format!("npcctl {line}"), timed(|| self.world.npcctl(&args).ok()).1.as_secs_f64() * 1e3));
    }
}

pub fn time_all(world: &World) -> Timings {
    let (mut t, region) = (Clocked { world, timings: Vec::new() }, &world.regions[0]);
    let (region_id, first) = (&region.id, region.first_sector_id);
    let of_role = |role: &str| {
        world
            .ok(msg!(ListRostersRequest { region_id: region_id, role: role }))
            .rosters
            .into_iter()
            .min_by_key(|roster| roster.host_sector_id)
            .unwrap()
    };
    let (marshals, captains) = (of_role("marshal"), of_role("marshal_captain"));
    let officer = Npc {
        daily_schedule: Some(spelt(json!({"blocks": [patrol("00:00", "24:00", &[first])]}))),
        faction_code: POLICE.into(),
        ..civilian("Timed Officer", region)
    };
    let id = t.call(msg!(CreateNpcRequest { npc: officer })).npc.unwrap().id;
    let batch = t.call(msg!(BatchCreateNpcsRequest { npcs: vec![civilian("Extra", region); 50] })).ids;
    t.call(msg!(BatchGetNpcsRequest { ids: batch.clone() }));
    t.call(msg!(UpdateNpcRequest { npc: msg!(Npc { id: &id, title: "Sir" }) }));
    t.call(msg!(ExplainNpcRequest { npc_id: &id }));
    t.call(msg!(PreviewScheduleRequest { npc_id: &id }));
    t.call(msg!(GetSuccessionRequest { npc_id: &id }));
    let ship = new_id();
    t.call(msg!(AssignShipRequest { npc_id: &id, ship_id: &ship, hull_class: HullClass::Other }));
    t.call(msg!(ReportShipDestroyedRequest { ship_id: ship }));
    t.call(msg!(AwardMedalRequest { npc_id: &id, medal_id: "star" }));
    t.call(msg!(SetHandoffNotesRequest { npc_id: &id }));
    let fight = t.call(msg!(BeginCombatRequest { npc_ids: vec![id.clone()] })).engagement.unwrap().id;
    t.call(msg!(ConfirmArrivalRequest { engagement_id: &fight }));
    t.call(msg!(ExtendEngagementRequest { engagement_id: &fight }));
    t.call(msg!(GetEngagementRequest { id: &fight }));
    t.call(msg!(ResolveEngagementRequest { engagement_id: fight }));
    t.call(msg!(RequestResponseRequest { sector_id: first, faction_code: POLICE, squad_size: 3 }));
    t.call(msg!(ReportDeathRequest { npc_id: &batch[3], destruction_cause: DestructionCause::Combat }));
    t.call(msg!(CountDeathsRequest { region_id: region_id }));
    t.call(msg!(SetDirectiveRequest {
        roster_id: &marshals.id,
        directive: msg!(Directive { activity: NpcActivity::Dine, ends_at: stamp("9000d 00:00") })
    }));
    t.call(msg!(ClearDirectiveRequest { roster_id: &marshals.id }));
    t.call(msg!(PromoteNpcRequest { npc_id: &id, roster_id: &captains.id }));
    t.call(msg!(ReassignNpcRequest { npc_id: &batch[0], roster_id: &marshals.id }));
    t.call(msg!(RetireNpcRequest { npc_id: &batch[1] }));
    t.call(msg!(DeleteNpcRequest { id: &batch[2] }));
    t.call(msg!(ListEventsRequest { npc_id: &id }));

    let inn = msg!(Lodging {
        region_id: region_id,
        name: "Inn",
        faction_code: "guild",
        archetype: NpcArchetype::Trader,
        sector_id: first,
        capacity: 9
    });
    let inn = t.call(msg!(CreateLodgingRequest { lodging: inn })).lodging.unwrap();
    let guild = Roster {
        region_id: region_id.clone(),
        ..npcctl::demo::roster("guild", "merchant_captain", NpcArchetype::Trader, 5, first)
    };
    let guild = t.call(msg!(CreateRosterRequest { roster: guild })).roster.unwrap();
    t.call(msg!(GetRosterRequest { id: &guild.id }));
    t.call(msg!(GetLodgingRequest { id: &inn.id }));
    t.call(msg!(UpdateRosterRequest { roster: Roster { target_count: 6, ..guild.clone() } }));
    t.call(msg!(UpdateLodgingRequest { lodging: Lodging { capacity: 8, ..inn.clone() } }));
    t.call(msg!(DeleteRosterRequest { id: guild.id, force: true }));
    t.call(msg!(DeleteLodgingRequest { id: inn.id }));
    t.call(msg!(GetRegionRequest { id: region_id }));
    t.call(msg!(UpdateRegionRequest { region: msg!(Region { id: region_id, display_name: "Timed" }) }));
    t.call(msg!(GetMapRequest { region_id: region_id }));
    t.call(msg!(UpdateMapRequest {
        region_id: region_id,
        add_warps: vec![warp(first, first + 60), warp(first, first + 61)]
    }));
    t.call(msg!(PauseRegionRequest { region_id: region_id }));
    t.call(msg!(ResumeRegionRequest { region_id: region_id }));
    t.call(GetClockRequest {});
    t.call(GetSettingsRequest {});
    t.call(GetStatusRequest {});
    t.call(msg!(UpdateSettingsRequest { settings: msg!(Settings { respawn_delay: duration("16m") }) }));
    t.call(msg!(CheckInvariantsRequest { region_id: region_id }));

    let town = format!("{}/fixtures/millbrook", env!("CARGO_MANIFEST_DIR"));
    for file in ["millbrook", "people", "routines"] {
        // The town's sector ids are moved clear of the world's.
        world.file(
            &format!("town/{file}.yaml"),
            std::fs::read_to_string(format!("{town}/{file}.yaml")).unwrap().replace("90", "900000"),
        );
    }
    t.npcctl("apply -f DIR", &world.dir.path().join("town").display().to_string());
    t.call(msg!(GetDefinitionRequest { id: "town:smith" }));
    t.call(msg!(ListDefinitionsRequest { tag: "town:merchant" }));
    t.call(msg!(SpawnFromDefinitionRequest {
        definition_id: "town:innkeeper",
        region_id: region_id,
        faction_code: "guild"
    }));
    t.npcctl("status", "");
    t.npcctl("explain NAME", "Timed Officer");
    t.npcctl("get npc KEY", "town:smith");
    t.npcctl("list npcs --needs-help", "");
    t.npcctl("list npcs --region REGION -o json", &region.name);
    t.npcctl("export --region REGION", &region.name);
    t.npcctl("check", "");
    t.call(msg!(DeleteRegionRequest { id: region_id, force: true }));
    t.timings
}

pub fn print(worlds: &[(&str, Timings)]) {
    let Some((_, first)) = worlds.first() else { return };
    let row = |(index, (name, _)): (usize, &(String, f64))| {
        Vec::from_iter(
            [name.clone()].into_iter().chain(worlds.iter().map(|(_, timings)| number(timings[index].1))),
        )
    };
    table(
        Vec::from_iter(["Once, ms"].into_iter().chain(worlds.iter().map(|(name, _)| *name))),
        first.iter().enumerate().map(row),
    );
}
