//! Content definitions, and packs that hold them and whole regions.

use diesel::prelude::*;
use npc_core::rule::PackTarget;
use npc_core::{
    Catalog, Definition, EventKind, NpcId, NpcSpec, Pack, PackOutcome, Reason, Region, RegionId, RegionSpec,
    Revision, SectorId, Settings, Versions, rule,
};
use uuid::Uuid;

use crate::schema::{applied_specs, content_definitions as definitions, npc_characters as npcs};
use crate::sql::sql;
use crate::store::Lock;
use crate::table::{Row, row};
use crate::types::Json;
use crate::{Error, Result, Target, Tx};

row!(DefinitionRow in content_definitions by "id" {
    id: String,
    routine_id: Option<String>,
    tags: Json,
    body: String,
});

impl DefinitionRow {
    fn of(definition: &Definition) -> Result<Self> {
        let tags = if let Definition::Npc(npc) = definition { npc.tags.clone() } else { Vec::new() };
        let (id, routine_id) = (definition.id().to_owned(), definition.routine_id().map(str::to_owned));
        Ok(Self { id, routine_id, tags: Json::of(&tags)?, body: Json::of(definition)?.0 })
    }
}

impl Tx<'_> {
    /// The definitions that these NPCs are spawned from.
    pub fn catalog_for<'s>(&mut self, specs: impl IntoIterator<Item = &'s NpcSpec>) -> Result<Catalog> {
        let ids: Vec<_> = specs.into_iter().filter_map(|spec| spec.definition_id.as_deref()).collect();
        if ids.is_empty() {
            return Ok(Catalog::default());
        }
        self.hold_off_packs()?;
        self.catalog(&ids)
    }

    /// The definition that this NPC was spawned from, if it was.
    pub fn catalog_of(&mut self, id: NpcId) -> Result<Catalog> {
        let key = npcs::table.find(id.0).filter(npcs::definition.is_not_null()).select(npcs::key);
        let definition_id = key.get_result::<Option<String>>(self.conn).optional()?.flatten();
        self.catalog_for([&NpcSpec { definition_id, ..NpcSpec::default() }])
    }

    /// A pack finds the NPCs that it changes before it locks their regions, so none may come or move meanwhile.
    pub(crate) fn hold_off_packs(&mut self) -> Result<()> {
        sql!("SELECT pg_advisory_xact_lock_shared(?, 0)", Lock::Content as i32).run(self.conn).map(drop)
    }

    /// These definitions, and the routines that they follow.
    pub fn catalog(&mut self, ids: &[&str]) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        self.add_definitions(&mut catalog, ids)?;
        let followed =
            catalog.0.values().filter_map(Definition::routine_id).filter(|id| !catalog.0.contains_key(*id));
        let routines: Vec<_> = followed.map(str::to_owned).collect();
        if !routines.is_empty() {
            self.add_definitions(&mut catalog, &Vec::from_iter(routines.iter().map(String::as_str)))?;
        }
        Ok(catalog)
    }

    fn add_definitions(&mut self, catalog: &mut Catalog, ids: &[&str]) -> Result<()> {
        let rows = definitions::table
            .filter(definitions::id.eq_any(ids))
            .select((definitions::id, definitions::body));
        for (id, body) in rows.load::<(String, String)>(self.conn)? {
            catalog.0.insert(id, Json(body).read()?);
        }
        Ok(())
    }

    /// Tells the audit trail of definitions that are about to be replaced, or deleted.
    fn note_definitions(&mut self, coming: &[(&str, Option<&Definition>)]) -> Result<()> {
        if coming.is_empty() || !self.history.is_auditing() {
            return Ok(());
        }
        let mut stored = Catalog::default();
        self.add_definitions(&mut stored, &Vec::from_iter(coming.iter().map(|(id, _)| *id)))?;
        let versions =
            coming.iter().map(|(id, new)| Versions { old: stored.0.remove(*id), new: new.cloned() });
        self.history.note_revisions(versions.map(Box::new).map(Revision::Definition));
        Ok(())
    }

    pub fn apply_content(&mut self, pack: Pack<'_>) -> Result<PackOutcome> {
        self.lock(Lock::Content, 0)?;
        // Its regions are built one after another.
        self.make_room_for(pack.regions.iter().map(RegionSpec::population).max().unwrap_or(0))?;
        let outcome = rule::apply_pack(self, pack)?;
        if outcome.definitions_changed > 0 {
            self.announce(
                EventKind::ContentChanged,
                format!("{} definitions were applied", outcome.definitions_changed),
            )?;
        }
        Ok(outcome)
    }

    pub fn delete_definition(&mut self, id: &str) -> Result<()> {
        self.lock(Lock::Content, 0)?;
        let follower: Option<String> = definitions::table
            .filter(definitions::routine_id.eq(id))
            .select(definitions::id)
            .first(self.conn)
            .optional()?;
        let spawned: Option<(String, Uuid)> = npcs::table
            .filter(npcs::definition.is_not_null().and(npcs::key.eq(id)))
            .select((npcs::name, npcs::id))
            .first(self.conn)
            .optional()?;
        if let Some(user) = follower.or(spawned.map(|(name, id)| format!("NPC {name} ({id})"))) {
            return Err(Reason::InUse.because(format_args!("{id} is used by {user}")).into());
        }
        self.note_definitions(&[(id, None)])?;
        if diesel::delete(definitions::table.find(id)).execute(self.conn)? == 0 {
            return Err(Error::Rule(npc_core::Error::not_found("definition", id)));
        }
        self.announce(EventKind::ContentChanged, format!("Definition {id} was deleted"))
    }
}

impl PackTarget for Tx<'_> {
    fn definitions(&mut self, ids: &[&str]) -> npc_core::Result<Catalog> {
        Ok(self.catalog(ids)?)
    }

    fn store_definitions(&mut self, definitions: &[&Definition]) -> npc_core::Result<()> {
        self.note_definitions(&Vec::from_iter(definitions.iter().map(|&new| (new.id(), Some(new)))))?;
        Ok(DefinitionRow::upsert(self.conn, definitions.iter().copied().map(DefinitionRow::of))?)
    }

    fn spawned_from(&mut self, ids: &[&str]) -> npc_core::Result<Vec<(RegionId, String)>> {
        let following =
            definitions::table.filter(definitions::routine_id.eq_any(ids)).select(definitions::id);
        let mut keys: Vec<String> = following.load(self.conn).map_err(Error::from)?;
        keys.extend(ids.iter().copied().map(str::to_owned));
        let spawned = npcs::table.filter(npcs::definition.is_not_null().and(npcs::key.eq_any(keys)));
        let rows: Vec<(Uuid, String)> = spawned
            .select((npcs::home_region_id, npcs::key.assume_not_null()))
            .load(self.conn)
            .map_err(Error::from)?;
        Ok(rows.into_iter().map(|(region, key)| (region.into(), key)).collect())
    }

    /// Names are locked in their order, and then regions in theirs.
    fn open_regions(&mut self, specs: &[RegionSpec], others: &[RegionId]) -> npc_core::Result<Vec<RegionId>> {
        let mut by_name: Vec<_> = specs.iter().enumerate().collect();
        by_name.sort_unstable_by_key(|(_, spec)| &spec.name);
        let mut ids = vec![RegionId::default(); specs.len()];
        for (index, spec) in by_name {
            ids[index] = self.region_for(spec, None)?.0;
        }
        self.lock_regions(&[others, &ids].concat())?;
        Ok(ids)
    }

    fn highest_sector_id(&mut self) -> npc_core::Result<SectorId> {
        Ok(self.claim_sector_ids()?)
    }

    fn last_applied(&mut self, id: RegionId) -> npc_core::Result<Option<RegionSpec>> {
        let row = applied_specs::table
            .find(id.0)
            .select(applied_specs::spec)
            .get_result(self.conn)
            .optional()
            .map_err(Error::from)?;
        Ok(row.map(|text| Json(text).read()).transpose().map_err(Error::from)?)
    }

    fn store_applied(&mut self, id: RegionId, spec: RegionSpec) -> npc_core::Result<()> {
        let row = (applied_specs::region_id.eq(id.0), applied_specs::spec.eq(Json::of(&spec)?.0));
        let upsert = diesel::insert_into(applied_specs::table)
            .values(row)
            .on_conflict(applied_specs::region_id)
            .do_update();
        upsert
            .set(applied_specs::spec.eq(diesel::upsert::excluded(applied_specs::spec)))
            .execute(self.conn)
            .map_err(Error::from)?;
        Ok(())
    }

    fn apply_settings(
        &mut self,
        files: Settings,
        change: impl FnOnce(Settings, Option<Settings>) -> Settings,
    ) -> npc_core::Result<()> {
        let last = self.replace_applied_settings(files)?;
        Ok(self.update_settings(|old| Ok(change(*old, last))).map(drop)?)
    }

    fn change_region<T>(
        &mut self,
        id: RegionId,
        rule: impl FnOnce(&mut Region<'_>) -> npc_core::Result<T>,
    ) -> npc_core::Result<T> {
        Ok(self.command(Target::Region(id), rule)?)
    }

    fn read_region<T>(
        &mut self,
        id: RegionId,
        rule: impl FnOnce(&mut Region<'_>) -> npc_core::Result<T>,
    ) -> npc_core::Result<T> {
        Ok(self.inspect(Target::Region(id), rule)?)
    }
}
