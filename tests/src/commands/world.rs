//! Commands of authors and operators.

use super::*;

impl Stream<'_> {
    pub(super) fn author(&mut self, region: RegionId) -> Option<()> {
        let is_crowded = self.everyone.len() > CROWD;
        match self.dice.below(8) {
            0 | 1 if !is_crowded => {
                let roster =
                    self.roster().filter(|roster| roster.region_id == region && self.dice.below(3) == 0);
                let npc = match roster {
                    Some(roster) => msg!(Npc { roster_id: roster.id.to_string() }),
                    None => msg!(Npc {
                        faction_code: POLICE,
                        archetype: 1 + self.dice.below(10) as i32,
                        home_sector_id: self.sector(region)
                    }),
                };
                let request = msg!(CreateNpcRequest {
                    npc: v1::Npc { name: "Newcomer".into(), home_region_id: region.to_string(), ..npc }
                });
                self.both(request, |g, r| {
                    g.command(region, |region| rule::create_npc(region, &core(&r.npc), &Catalog::default()))
                })
                .map(drop)
            }
            2..5 => {
                let profile = self.npc(|profile| profile.npc.is_serving())?;
                let (id, home) = (profile.npc.id, profile.npc.home_region_id);
                let mut tie = || {
                    Vec::from_iter(
                        self.npc(|other| other.npc.home_region_id == home)
                            .map(|other| other.npc.id.to_string()),
                    )
                };
                let affinity = v1::SocialAffinity { allies: tie(), rivals: tie() };
                let patch = if self.chance(2) {
                    msg!(Npc { daily_schedule: self.schedule(home) })
                } else {
                    msg!(Npc { npc_social_affinity: affinity })
                };
                self.both(
                    msg!(UpdateNpcRequest { npc: v1::Npc { id: id.to_string(), ..patch } }),
                    |galaxy, r| {
                        let spec =
                            core(&apply_mask(&profile.to_wire(), r.npc.as_ref().unwrap(), None, "npc")?);
                        galaxy.command_npc(id, |region| {
                            rule::update_npc(region, id, &spec, &Catalog::default())
                        })
                    },
                )
            }
            5 if self.chance(4) => {
                let wakes_at = 1 + self.dice.below(1000) as u32;
                self.apply(definitions(wakes_at), Vec::new());
                Some(())
            }
            _ => (0..if is_crowded { 4 } else { 1 }).try_for_each(|_| {
                let (id, force) =
                    (self.npc(|profile| profile.npc.is_serving() != is_crowded)?.npc.id, self.chance(2));
                self.both(msg!(DeleteNpcRequest { id: id.to_string(), force: force }), |g, _| {
                    g.command_npc(id, |r| rule::delete_npc(r, id, force))
                })
            }),
        }
    }

    pub(super) fn operate(&mut self, region: RegionId) -> Option<()> {
        let (region_id, roster) = (region.to_string(), self.roster()?);
        let lodgings: Vec<_> = self.region(region).layout().lodgings.values().cloned().collect();
        match self.dice.below(40) {
            0..18 => self.change_map(region),
            18..26 => {
                let changed = v1::Roster { target_count: self.dice.below(8) as i32, ..roster.to_wire() };
                let changed = if self.chance(5) {
                    v1::Roster { host_sector_id: Some(self.sector(roster.region_id)), ..changed }
                } else {
                    changed
                };
                let request = msg!(UpdateRosterRequest { roster: changed, update_mask: build::mask(&["*"]) });
                self.both(request, |g, r| {
                    g.command(roster.region_id, |region| {
                        rule::write_roster(region, Some(roster.id), &core(&r.roster))
                    })
                })
                .map(drop)
            }
            26..29 => {
                let lodging = self.pick(&lodgings)?;
                let changed = v1::Lodging {
                    capacity: self.dice.below(12) as i32,
                    sector_id: Some(self.sector(region)),
                    station_id: String::new(),
                    ..lodging.to_wire()
                };
                let request =
                    msg!(UpdateLodgingRequest { lodging: changed, update_mask: build::mask(&["*"]) });
                self.both(request, |g, r| {
                    g.command(region, |region| {
                        rule::write_lodging(region, Some(lodging.id), &core(&r.lodging))
                    })
                })
                .map(drop)
            }
            29 if lodgings.len() > 2 => {
                let id = self.pick(&lodgings)?.id;
                self.both(msg!(DeleteLodgingRequest { id: id.to_string(), force: true }), |g, _| {
                    g.command(region, |r| rule::delete_lodging(r, id, true))
                })
            }
            29 => {
                let (name, sector) = (self.dice.uuid().to_string(), self.sector(region));
                let lodging = msg!(Lodging {
                    region_id: region_id,
                    name: name,
                    faction_code: POLICE,
                    archetype: 1,
                    sector_id: sector,
                    capacity: 3
                });
                self.both(msg!(CreateLodgingRequest { lodging: lodging }), |g, r| {
                    g.command(region, |region| rule::write_lodging(region, None, &core(&r.lodging)))
                })
                .map(drop)
            }
            30 if self.region(roster.region_id).layout().rosters.len() > 4 => {
                let request = msg!(DeleteRosterRequest { id: roster.id.to_string(), force: true });
                self.both(request, |g, _| {
                    g.command(roster.region_id, |r| rule::delete_roster(r, roster.id, true))
                })
            }
            30 => {
                let superior = Some(&roster)
                    .filter(|roster| roster.region_id == region && roster.faction_code == POLICE)
                    .map(|roster| roster.id);
                let new = v1::Roster {
                    region_id,
                    promotes_to_roster_id: superior.to_wire(),
                    ..spelt(build::roster("marshal", 3, self.sector(region)))
                };
                self.both(msg!(CreateRosterRequest { roster: new }), |g, r| {
                    g.command(region, |region| rule::create_roster(region, &core(&r.roster)))
                })
                .map(drop)
            }
            31 => self.both(msg!(PauseRegionRequest { region_id: region_id }), |g, _| {
                g.command(region, |r| rule::set_paused(r, true))
            }),
            32..38 => self.both(msg!(ResumeRegionRequest { region_id: region_id }), |g, _| {
                g.command(region, |r| rule::set_paused(r, false))
            }),
            _ => {
                let (hop_time, seniority_period) =
                    (Span::seconds(30 << self.dice.below(3)), Span::days(1 + self.dice.below(4) as i64));
                let settings = Settings {
                    hop_time,
                    seniority_period,
                    training_period: Span::days(1),
                    ..Settings::default()
                };
                self.both(
                    v1::UpdateSettingsRequest { settings: settings.to_wire(), ..Default::default() },
                    |galaxy, _| galaxy.set_settings(settings),
                )
            }
        }
    }

    pub(super) fn change_map(&mut self, region: RegionId) -> Option<()> {
        let (here, there, map) =
            (self.sector(region), self.sector(region), self.region(region).map().clone());
        let exits: Vec<_> = map.warps_from(SectorId(here)).map(|to| build::warp(here, to.0)).collect();
        let both_ways = |a, b| vec![build::warp(a, b), build::warp(b, a)];
        let edit = match self.dice.below(8) {
            0 => msg!(UpdateMapRequest { remove_warps: exits }),
            1 | 2 => msg!(UpdateMapRequest { remove_warps: Vec::from_iter(self.pick(&exits)) }),
            3 => msg!(UpdateMapRequest { remove_sector_ids: vec![here] }),
            4 if map.sector_ids().len() < 20 => {
                let new = 100 + self.dice.below(1 << 30) as i32;
                let station = msg!(Station { station_id: format!("station-{new}"), sector_id: new });
                msg!(UpdateMapRequest {
                    add_sector_ids: vec![new],
                    add_warps: both_ways(here, new),
                    add_stations: vec![station]
                })
            }
            5 => {
                let time = Span::seconds(5 + self.dice.below(600) as i64).to_wire();
                let timed = both_ways(here, there).into_iter().map(|warp| v1::Warp { time, ..warp });
                msg!(UpdateMapRequest { add_warps: Vec::from_iter(timed) })
            }
            _ => msg!(UpdateMapRequest { add_warps: both_ways(here, there) }),
        };
        self.both(v1::UpdateMapRequest { region_id: region.to_string(), ..edit }, |g, r| {
            g.command(region, |region| rule::update_map(region, &core(r)))
        })
    }
}
