//! The calls that a game or an operator makes. Those that few tests expect to fail unwrap their answer.

use std::sync::Arc;

use super::*;

impl World {
    /// Runs a command in [`Self::region`].
    pub fn run<T>(&self, command: impl FnOnce(&mut Region<'static>) -> Result<T>) -> Result<T> {
        let region = self.region();
        self.galaxy().command(region, command)
    }

    /// Runs a command in an NPC's region.
    #[track_caller]
    pub fn on<T>(
        &self,
        who: impl Who,
        command: impl FnOnce(&mut Region<'static>, NpcId) -> Result<T>,
    ) -> Result<T> {
        let id = self.id(who);
        self.galaxy().command_npc(id, |region| command(region, id))
    }

    pub fn apply_pack(&self, definitions: &[Definition], regions: &[RegionSpec]) -> Result<PackOutcome> {
        self.galaxy().apply(definitions, regions)
    }

    pub fn apply(&self, region: RegionSpec) -> Result<PackOutcome> {
        self.apply_pack(&[], &[region])
    }

    pub fn overwrite(&self, region: RegionSpec) -> Result<PackOutcome> {
        self.galaxy().apply_pack(Pack { regions: &[region], overwrite: true, ..Pack::default() })
    }

    pub fn prune(&self, region: RegionSpec) -> Result<PackOutcome> {
        self.galaxy().apply_pack(Pack { regions: &[region], prune: true, ..Pack::default() })
    }

    /// Applies a file of settings.
    pub fn apply_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<PackOutcome> {
        self.galaxy().apply_pack(Pack { settings: Some(Settings::default().but(change)), ..Pack::default() })
    }

    #[track_caller]
    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) {
        let settings = self.galaxy().regions().next().map(|region| *region.settings()).unwrap_or_default();
        self.galaxy().set_settings(settings.but(change)).unwrap();
    }

    #[track_caller]
    pub fn set_paused(&self, paused: bool) {
        self.run(|region| rule::set_paused(region, paused)).unwrap();
    }

    pub fn edit_map(&self, change: impl FnOnce(&mut MapEdit)) -> Result<()> {
        self.run(|region| rule::update_map(region, &MapEdit::default().but(change)))
    }

    #[track_caller]
    pub fn cut(&self, from: i32, to: i32) {
        self.edit_map(|edit| edit.remove_warps.push(warp(from, to))).unwrap();
    }

    #[track_caller]
    pub fn link(&self, from: i32, to: i32) {
        self.edit_map(|edit| edit.add_warps.push(warp(from, to))).unwrap();
    }

    pub fn create(&self, spec: NpcSpec) -> Result<NpcId> {
        let catalog = self.galaxy().catalog().clone();
        self.run(|region| rule::create_npc(region, &spec, &catalog))
    }

    /// Writes the NPC back as it is, but for `change`.
    #[track_caller]
    pub fn update_npc(&self, who: impl Who, change: impl FnOnce(&mut NpcSpec)) -> Result<()> {
        let (npc, catalog) = (self.npc(who), self.galaxy().catalog().clone());
        let texts = |ids: &[NpcId]| ids.iter().map(NpcId::to_string).collect();
        let spec = NpcSpec {
            name: npc.name.clone(),
            title: npc.title.clone(),
            faction_code: npc.faction_code.clone(),
            archetype: Some(npc.archetype),
            behavior_tree_id: Some(npc.behavior_tree_id.clone()),
            daily_schedule: Some(Arc::new(npc.daily_schedule.to_schedule())),
            home_sector_id: Some(npc.home_sector_id),
            home_barracks_id: npc.lodging_in(LodgingType::Barracks).map(|id| id.to_string()),
            home_outlaw_base_id: npc.lodging_in(LodgingType::OutlawBase).map(|id| id.to_string()),
            npc_social_affinity: AffinitySpec {
                allies: texts(&npc.npc_social_affinity.allies),
                rivals: texts(&npc.npc_social_affinity.rivals),
            },
            backstory: Some(npc.backstory.clone()),
            tags: npc.tags.clone(),
            data: npc.data.clone(),
            ..NpcSpec::default()
        };
        self.on(who, |region, id| rule::update_npc(region, id, &spec.but(change), &catalog))
    }

    #[track_caller]
    pub fn set_day(&self, who: impl Who, blocks: impl IntoIterator<Item = Block>) {
        self.update_npc(who, |npc| npc.daily_schedule = Some(Arc::new(schedule(blocks)))).unwrap();
    }

    /// Writes the roster back as it is, but for `change`.
    #[track_caller]
    pub fn update_roster(&self, role: &str, change: impl FnOnce(&mut RosterSpec)) -> Result<()> {
        let old = self.roster(role);
        let write = |region: &mut Region<'static>| {
            let spec = rule::as_spec(region)?.rosters.into_iter().find(|spec| spec.role == role).unwrap();
            rule::write_roster(region, Some(old.id), &spec.but(change)).map(drop)
        };
        self.galaxy().command(old.region_id, write)
    }

    #[track_caller]
    pub fn resize(&self, role: &str, seats: u32) {
        self.update_roster(role, |roster| roster.target_count = seats).unwrap();
        self.tick();
    }

    #[track_caller]
    pub fn set_template(&self, role: &str, template: Schedule) {
        self.update_roster(role, |roster| roster.schedule_template = Some(Arc::new(template))).unwrap();
    }

    /// Creates the lodging, or replaces the one of its name.
    pub fn write_lodging(&self, spec: LodgingSpec) -> Result<()> {
        self.run(|region| {
            let id = region.layout().find_lodging(&spec.name).map(|old| old.id);
            rule::write_lodging(region, id, &spec).map(drop)
        })
    }

    #[track_caller]
    pub fn delete(&self, who: impl Who) -> Result<()> {
        self.on(who, |region, id| rule::delete_npc(region, id, false))
    }

    #[track_caller]
    pub fn try_kill(&self, who: impl Who) -> Result<Death> {
        self.on(who, |region, id| rule::report_death(region, killing(id)))
    }

    #[track_caller]
    pub fn kill(&self, who: impl Who) -> Death {
        self.try_kill(who).unwrap()
    }

    #[track_caller]
    pub fn respawn(&self, who: impl Who) -> Result<()> {
        self.on(who, rule::respawn_now)
    }

    #[track_caller]
    pub fn begin_combat(&self, fighters: &[impl Who]) -> Result<Engagement> {
        let ids = Vec::from_iter(fighters.iter().map(|&who| self.id(who)));
        self.on(ids[0], |region, _| rule::begin_combat(region, &ids, false))
    }

    #[track_caller]
    pub fn wake_and_fight(&self, who: impl Who) -> Result<Engagement> {
        self.on(who, |region, id| rule::begin_combat(region, &[id], true))
    }

    pub fn move_fight(&self, fight: &Engagement, sector: i32) -> Result<Engagement> {
        self.run(|region| rule::move_engagement(region, fight.id, SectorId(sector)))
    }

    #[track_caller]
    pub fn fight(&self, who: impl Who) -> Engagement {
        self.begin_combat(&[who]).unwrap()
    }

    #[track_caller]
    pub fn request(&self, request: ResponseRequest) -> Engagement {
        self.run(|region| rule::request_response(region, request)).unwrap()
    }

    /// The names of those who are sent.
    #[track_caller]
    pub fn responders(&self, request: ResponseRequest) -> Vec<String> {
        self.names(&self.request(request).npc_ids)
    }

    #[track_caller]
    pub fn resolve(&self, fight: &Engagement) {
        self.run(|region| rule::resolve_engagement(region, fight.id, &[])).unwrap();
    }

    pub fn extend(&self, fight: &Engagement, lease: Option<&str>) -> Result<Engagement> {
        self.run(|region| rule::extend_engagement(region, fight.id, lease.map(span)))
    }

    /// Returns how many orders it replaced.
    #[track_caller]
    pub fn direct(&self, who: impl Who, order: DirectiveSpec) -> Result<usize> {
        Ok(self.on(who, |region, id| rule::direct_npc(region, id, order))?.ended)
    }

    #[track_caller]
    pub fn direct_roster(&self, role: &str, order: DirectiveSpec) -> Result<usize> {
        let id = self.roster(role).id;
        Ok(self.run(|region| rule::direct_roster(region, id, order))?.ended)
    }

    #[track_caller]
    pub fn cancel_order(&self, who: impl Who, key: Option<&str>) {
        self.on(who, |region, id| rule::clear_npc_directives(region, id, key)).unwrap();
    }

    #[track_caller]
    pub fn cancel_roster_order(&self, role: &str, key: Option<&str>) {
        let id = self.roster(role).id;
        self.run(|region| rule::clear_roster_directives(region, id, key)).unwrap();
    }

    /// Moves NPCs as the game does.
    #[track_caller]
    pub fn put(&self, npcs: &[impl Who], sector: i32) -> Result<()> {
        let ids = Vec::from_iter(npcs.iter().map(|&who| self.id(who)));
        self.run(|region| rule::move_npcs(region, &ids, SectorId(sector)))
    }

    pub fn flag_region(&self, add: &[&str], remove: &[&str]) -> Result<()> {
        self.run(|region| rule::set_region_flags(region, &texts(add), &texts(remove)))
    }

    #[track_caller]
    pub fn flag_npc(&self, who: impl Who, add: &[&str], remove: &[&str]) -> Result<()> {
        self.on(who, |region, id| rule::set_npc_flags(region, id, &texts(add), &texts(remove)))
    }

    #[track_caller]
    pub fn patch_data(&self, who: impl Who, patch: serde_json::Value) -> Result<()> {
        self.on(who, |region, id| rule::patch_data(region, id, object(patch)))
    }

    #[track_caller]
    pub fn write_notes(&self, who: impl Who, notes: &Object) {
        self.on(who, |region, id| rule::set_handoff_notes(region, id, Some(notes.clone()))).unwrap();
    }

    #[track_caller]
    pub fn decorate(&self, who: impl Who) -> Result<()> {
        self.on(who, |region, id| rule::award_medal(region, id, "star", "valour"))
    }

    #[track_caller]
    pub fn retire(&self, who: impl Who) -> Result<()> {
        self.on(who, |region, id| rule::retire(region, id, ""))
    }

    #[track_caller]
    pub fn promote(&self, who: impl Who, role: &str) -> Result<()> {
        let roster = self.roster(role).id;
        self.on(who, |region, id| rule::promote(region, id, roster))
    }

    #[track_caller]
    pub fn reassign(&self, who: impl Who, role: &str) -> Result<()> {
        let (id, roster) = (self.id(who), self.roster(role).id);
        self.galaxy().reassign(id, roster)
    }

    #[track_caller]
    pub fn give_ship(&self, who: impl Who, ship: Ship) -> Result<()> {
        self.on(who, |region, id| rule::assign_ship(region, id, ship, false))
    }

    #[track_caller]
    pub fn recover(&self, who: impl Who, sector: Option<i32>) -> Result<()> {
        self.on(who, |region, id| rule::recover(region, id, sector.map(SectorId)))
    }
}
