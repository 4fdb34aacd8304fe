//! Commands that befall an NPC: combat, careers and directives.

use super::*;

impl Stream<'_> {
    pub(super) fn combat(&mut self, region: RegionId) -> Option<()> {
        let recent = self.engagements[self.engagements.len().saturating_sub(4)..].to_vec();
        let engagement = self.pick(&recent);
        let some_of = |stream: &mut Self, engagement: &Engagement| {
            Vec::from_iter(stream.pick(&engagement.npc_ids).filter(|_| stream.chance(2)))
        };
        let started = match self.dice.below(12) {
            0..3 => {
                let faction = self.pick(&[POLICE, POLICE, "pirates"])?;
                let request = msg!(RequestResponseRequest {
                    sector_id: self.sector(region),
                    faction_code: faction,
                    squad_size: 1 + self.dice.below(3) as i32,
                    include_captain: self.chance(3)
                });
                self.both(request, |galaxy, r| {
                    galaxy.command(region, |region| rule::request_response(region, core(r)))
                })?
            }
            3..5 => {
                let id = self.npc(|profile| profile.whereabouts.status == Status::OnDuty)?.npc.id;
                self.both(msg!(BeginCombatRequest { npc_ids: vec![id.to_string()] }), |galaxy, _| {
                    galaxy.command_npc(id, |region| rule::begin_combat(region, &[id], false))
                })?
            }
            choice @ 5..8 => {
                let engagement = engagement?;
                let (id, region, npcs) = (engagement.id, engagement.region_id, some_of(self, &engagement));
                let (engagement_id, npc_ids) = (id.to_string(), ToWire::<Vec<String>>::to_wire(&npcs));
                return match choice {
                    5 => self.both(
                        msg!(ConfirmArrivalRequest { engagement_id: engagement_id, npc_ids: npc_ids }),
                        |g, _| g.command(region, |r| rule::confirm_arrival(r, id, &npcs)),
                    ),
                    6 => self.both(
                        msg!(ResolveEngagementRequest { engagement_id: engagement_id, npc_ids: npc_ids }),
                        |g, _| g.command(region, |r| rule::resolve_engagement(r, id, &npcs)),
                    ),
                    _ => self.both(msg!(ExtendEngagementRequest { engagement_id: engagement_id }), |g, _| {
                        g.command(region, |r| rule::extend_engagement(r, id, None))
                    }),
                }
                .map(drop);
            }
            8 => {
                let (id, notes) = (
                    self.npc(|profile| profile.whereabouts.status == Status::OnDuty)?.npc.id,
                    build::object(json!({"threat": self.dice.below(9)})),
                );
                let request =
                    msg!(SetHandoffNotesRequest { npc_id: id.to_string(), shift_handoff_state: notes });
                return self.both(request, |galaxy, r| {
                    galaxy.command_npc(id, |region| {
                        rule::set_handoff_notes(region, id, core(&r.shift_handoff_state))
                    })
                });
            }
            choice => {
                let is_at_a_corner = |profile: &Profile| {
                    profile.npc.career.promotion.is_some()
                        || profile.npc.shift_preempt_pending
                        || profile.whereabouts.activity == Activity::ShiftHandoff
                };
                let id = self
                    .npc(
                        |profile| {
                            if choice == 9 { profile.npc.is_serving() } else { is_at_a_corner(profile) }
                        },
                    )?
                    .npc
                    .id;
                return self.kill(id);
            }
        };
        self.engagements.push(started);
        Some(())
    }

    pub(super) fn kill(&mut self, id: NpcId) -> Option<()> {
        let request = msg!(ReportDeathRequest {
            npc_id: id.to_string(),
            destruction_cause: v1::DestructionCause::Combat
        });
        self.both(request, |galaxy, r| galaxy.command_npc(id, |region| rule::report_death(region, core(r))))
            .map(drop)
    }

    pub(super) fn career(&mut self) -> Option<()> {
        let (Profile { npc, .. }, roster) = (self.npc(|profile| profile.npc.is_serving())?, self.roster()?);
        let (id, npc_id, roster_id) = (npc.id, npc.id.to_string(), roster.id.to_string());
        match self.dice.below(12) {
            0 => self.both(msg!(AwardMedalRequest { npc_id: npc_id, medal_id: "star" }), |g, _| {
                g.command_npc(id, |r| rule::award_medal(r, id, "star", ""))
            }),
            1 | 2 => self.both(msg!(PromoteNpcRequest { npc_id: npc_id, roster_id: roster_id }), |g, _| {
                g.command_npc(id, |r| rule::promote(r, id, roster.id))
            }),
            3 | 4 => self.both(msg!(RetireNpcRequest { npc_id: npc_id }), |g, _| {
                g.command_npc(id, |r| rule::retire(r, id, ""))
            }),
            5 => self.both(msg!(ReassignNpcRequest { npc_id: npc_id, roster_id: roster_id }), |g, _| {
                g.reassign(id, roster.id)
            }),
            6 => {
                let ship = Ship { id: self.dice.uuid().into(), hull_class: self.pick(HullClass::ALL)? };
                let request = msg!(AssignShipRequest {
                    npc_id: npc_id,
                    ship_id: ship.id.to_string(),
                    hull_class: ToWire::<i32>::to_wire(&ship.hull_class)
                });
                self.both(request, |g, _| g.command_npc(id, |r| rule::assign_ship(r, id, ship, false)))
            }
            7 => {
                let pilot = self.npc(|profile| profile.npc.ship.is_some())?.npc;
                let ship = pilot.ship?.id;
                self.both(msg!(ReportShipDestroyedRequest { ship_id: ship.to_string() }), |g, _| {
                    g.command_npc(pilot.id, |r| rule::lose_ship(r, pilot.id, ship))
                })
            }
            8 | 9 => self.direct(id, npc.home_region_id, &roster),
            10 if self.chance(2) => self
                .both(msg!(ClearDirectiveRequest { npc_id: npc_id }), |g, _| {
                    g.command_npc(id, |r| rule::clear_npc_directives(r, id, None))
                })
                .map(drop),
            10 => self
                .both(msg!(ClearDirectiveRequest { roster_id: roster_id }), |g, _| {
                    g.command(roster.region_id, |r| rule::clear_roster_directives(r, roster.id, None))
                })
                .map(drop),
            _ => {
                let id = self.npc(|profile| profile.whereabouts.activity == Activity::ErrorStranded)?.npc.id;
                self.both(msg!(RecoverNpcRequest { npc_id: id.to_string() }), |g, _| {
                    g.command_npc(id, |r| rule::recover(r, id, None))
                })
            }
        }
    }

    pub(super) fn direct(&mut self, npc: NpcId, region: RegionId, roster: &Roster) -> Option<()> {
        let is_for_all = self.chance(3);
        let (starts_at, sector) = (
            self.galaxy.now() + Span::minutes(30 * self.dice.below(2) as i64),
            self.sector(if is_for_all { roster.region_id } else { region }),
        );
        let (activity, place) = (
            self.pick(&[Activity::Patrol, Activity::Socialize, Activity::Sleep])?,
            Place::Sector { sector_id: SectorId(sector) },
        );
        let order = DirectiveSpec {
            activity: Some(activity),
            place: Some(place),
            starts_at: Some(starts_at),
            duration: Some(Span::minutes(1 + self.dice.below(180) as i64)),
            key: self.pick(&["quest", "feast"]).filter(|_| self.chance(2)).map(String::from),
            priority: self.dice.below(3) as i32,
            reserved: self.chance(4),
            ..Default::default()
        };
        let request = v1::SetDirectiveRequest { directive: order.to_wire(), ..Default::default() };
        if is_for_all {
            self.both(v1::SetDirectiveRequest { roster_id: roster.id.to_string(), ..request }, |g, _| {
                g.command(roster.region_id, |r| rule::direct_roster(r, roster.id, order))
            })
            .map(drop)
        } else {
            self.both(v1::SetDirectiveRequest { npc_id: npc.to_string(), ..request }, |g, _| {
                g.command_npc(npc, |r| rule::direct_npc(r, npc, order))
            })
            .map(drop)
        }
    }
}
