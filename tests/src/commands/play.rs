//! What players do to NPCs.

use super::*;

impl Stream<'_> {
    pub(super) fn play(&mut self, region: RegionId) -> Option<()> {
        match self.dice.below(14) {
            0..3 => self.hold(),
            3..6 => self.move_npc(),
            6..8 => self.chase(),
            8 => self.patch_data(),
            9 => self.wake(),
            10 => self.respawn(),
            11 if self.chance(8) => self.massacre(region),
            _ => self.set_flag(region),
        }
    }

    fn hold(&mut self) -> Option<()> {
        let id = self.npc(|profile| profile.whereabouts.sector.is_some())?.npc.id;
        let order = DirectiveSpec {
            place: Some(Place::Here),
            duration: Some(Span::seconds(1 + self.dice.below(1200) as i64)),
            key: Some("talk".to_owned()),
            priority: 10,
            ..Default::default()
        };
        let request = v1::SetDirectiveRequest {
            npc_id: id.to_string(),
            directive: order.to_wire(),
            ..Default::default()
        };
        self.both(request, |galaxy, _| galaxy.command_npc(id, |region| rule::direct_npc(region, id, order)))
            .map(drop)
    }

    fn move_npc(&mut self) -> Option<()> {
        let npc = self.npc(|profile| profile.whereabouts.sector.is_some())?.npc;
        let sector = self.sector(npc.home_region_id);
        self.both(
            msg!(MoveNpcRequest { npc_ids: vec![npc.id.to_string()], sector_id: sector }),
            |galaxy, _| {
                galaxy.command_npc(npc.id, |region| rule::move_npcs(region, &[npc.id], SectorId(sector)))
            },
        )
    }

    fn chase(&mut self) -> Option<()> {
        let Engagement { id, region_id, .. } = *self.engagements.last()?;
        let sector = self.sector(region_id);
        self.both(
            msg!(MoveEngagementRequest { engagement_id: id.to_string(), sector_id: sector }),
            |galaxy, _| {
                galaxy.command(region_id, |region| rule::move_engagement(region, id, SectorId(sector)))
            },
        )
        .map(drop)
    }

    fn patch_data(&mut self) -> Option<()> {
        let id = self.npc(|profile| profile.npc.is_serving())?.npc.id;
        let patch = build::object(json!({"hit_points": self.pick(&[None, Some(3), Some(7)])}));
        self.both(msg!(PatchNpcDataRequest { npc_id: id.to_string(), patch: patch }), |galaxy, request| {
            galaxy
                .command_npc(id, |region| rule::patch_data(region, id, core(request.patch.as_ref().unwrap())))
        })
    }

    fn wake(&mut self) -> Option<()> {
        let id = self.npc(|profile| profile.whereabouts.activity == Activity::Sleep)?.npc.id;
        let fight = self
            .both(msg!(BeginCombatRequest { npc_ids: vec![id.to_string()], wake: true }), |galaxy, _| {
                galaxy.command_npc(id, |region| rule::begin_combat(region, &[id], true))
            })?;
        self.engagements.push(fight);
        Some(())
    }

    fn respawn(&mut self) -> Option<()> {
        let id = self.npc(|profile| profile.whereabouts.status == Status::Respawning)?.npc.id;
        self.both(msg!(RespawnNpcRequest { npc_id: id.to_string() }), |galaxy, _| {
            galaxy.command_npc(id, |region| rule::respawn_now(region, id))
        })
    }

    /// Enough deaths at once to raise the alarm.
    fn massacre(&mut self, region: RegionId) -> Option<()> {
        let is_here = |profile: &&Profile| profile.npc.home_region_id == region && profile.npc.is_serving();
        let victims: Vec<_> =
            self.everyone.iter().filter(is_here).map(|profile| profile.npc.id).take(12).collect();
        victims.into_iter().for_each(|id| _ = self.kill(id));
        Some(())
    }

    fn set_flag(&mut self, region: RegionId) -> Option<()> {
        let flag = vec![self.pick(&["rain", "rain", "brave"])?.to_owned()];
        let (add, remove) = if self.chance(2) { (flag, Vec::new()) } else { (Vec::new(), flag) };
        let request = msg!(SetFlagsRequest { add: add.clone(), remove: remove.clone() });
        if self.chance(2) {
            return self
                .both(v1::SetFlagsRequest { region_id: region.to_string(), ..request }, |galaxy, _| {
                    galaxy.command(region, |region| rule::set_region_flags(region, &add, &remove))
                });
        }
        let id = self.npc(|profile| profile.npc.is_serving())?.npc.id;
        self.both(v1::SetFlagsRequest { npc_id: id.to_string(), ..request }, |galaxy, _| {
            galaxy.command_npc(id, |region| rule::set_npc_flags(region, id, &add, &remove))
        })
    }
}
