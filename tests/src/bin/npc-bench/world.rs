use std::time::Duration;

use npc_api::v1::*;
use npc_launcher::Postgres;
use npc_tests::settlements::{NPCS_A_REGION, settlement, small_region};
use npc_tests::{Sql, System, at_once, msg};
use npcctl::demo::region;

use crate::report::timed;

const PROVISIONERS: usize = 4;

/// A database of its own, a registry, and NPCs.
pub struct World {
    system: System,
    pub regions: Vec<Region>,
    pub spawn_rate: f64,
}

impl std::ops::Deref for World {
    type Target = System;

    fn deref(&self) -> &System {
        &self.system
    }
}

pub fn new_database(postgres: &Postgres, name: &str) -> String {
    Sql::connect(&postgres.url("postgres")).run(&format!("CREATE DATABASE {name}"));
    postgres.url(name)
}

/// Settlements spread evenly over one map.
pub fn crowded_region(index: usize, npcs: usize, sectors: i32) -> RegionSpec {
    let (count, first) = ((npcs / NPCS_A_REGION) as i32, index as i32 * sectors + 1);
    let hosts = (0..count).map(|host| first + host * ((sectors - 25) / count));
    RegionSpec {
        rosters: hosts.flat_map(settlement).collect(),
        ..region(&format!("region{index}"), first, sectors)
    }
}

impl World {
    /// Regions of a hundred NPCs.
    pub fn of(postgres: &Postgres, name: &str, npcs: usize) -> Self {
        Self::build(postgres, name, npcs / NPCS_A_REGION, small_region)
    }

    pub fn one_region(postgres: &Postgres, name: &str, npcs: usize, sectors: i32) -> Self {
        Self::build(postgres, name, 1, |index| crowded_region(index, npcs, sectors))
    }

    /// Zero stops it.
    pub fn set_clock(&self, factor: f64) {
        let mode = if factor > 0.0 { ClockMode::Scaled } else { ClockMode::Manual };
        self.ok(msg!(UpdateClockRequest { clock: msg!(Clock { mode: mode, factor: factor }) }));
    }

    pub fn build(
        postgres: &Postgres,
        name: &str,
        count: usize,
        spec: impl Fn(usize) -> RegionSpec + Sync,
    ) -> Self {
        let mut system = System::on(&new_database(postgres, name), &[]);
        (system.expects_damage, system.api.0.timeout) = (true, Some(Duration::from_secs(900)));
        let scheduler = system.scheduler(&[]);
        let (regions, time) = timed(|| {
            at_once(PROVISIONERS, |first| {
                Vec::from_iter(
                    (first..count).step_by(PROVISIONERS).map(|index| system.provision(spec(index))),
                )
            })
            .concat()
        });
        let spawn_rate =
            regions.iter().map(|region| f64::from(region.npc_count)).sum::<f64>() / time.as_secs_f64();
        // Past the first commute, which every NPC starts at once.
        system.ok(msg!(AdvanceClockRequest { duration: npc_tests::build::duration("30m"), wait: true }));
        drop(scheduler);
        ["VACUUM ANALYZE", "CHECKPOINT"].into_iter().for_each(|statement| system.sql().run(statement));
        eprintln!("provisioned {name} in {time:.1?}");
        Self { system, regions, spawn_rate }
    }
}
