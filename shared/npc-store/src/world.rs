//! The clock, the seed and the settings.

use chrono::{DateTime, Utc};
use diesel::prelude::*;
use npc_core::{
    Clock, ClockMode, ClockSetting, Difference, EventKind, Faults, PackOutcome, Revision, Settings, Story,
    Time, Versions,
};

use crate::schema::{regions, world};

use crate::types::{Json, PgEnum};
use crate::{Genesis, Result, Tx};

#[derive(Clone, Copy, Debug)]
pub struct World {
    pub seed: i64,
    pub clock: Clock,
    pub settings: Settings,
    /// The database's wall time when this was read, so that every process goes by one clock.
    pub wall: Time,
}

impl World {
    pub fn now(&self) -> Time {
        self.clock.now(self.wall)
    }
}

diesel::table! {
    #[sql_name = "__diesel_schema_migrations"]
    migrations (version) {
        version -> Text,
    }
}

diesel::allow_tables_to_appear_in_same_query!(migrations, world);

define_sql_function!(fn clock_timestamp() -> Timestamptz);

impl Tx<'_> {
    /// Read once a transaction. It fails once a later release has migrated the database, which is
    /// what keeps this process from writing to a schema that it does not know.
    pub fn world(&mut self) -> Result<World> {
        if let Some(world) = self.world {
            return Ok(world);
        }
        type Row =
            (i64, PgEnum<ClockMode>, f64, DateTime<Utc>, DateTime<Utc>, Json, DateTime<Utc>, Option<String>);
        let newest_migration = migrations::table.select(diesel::dsl::max(migrations::version)).single_value();
        let columns = (
            world::world_seed,
            world::clock_mode,
            world::clock_factor,
            world::world_anchor,
            world::wall_anchor,
            world::settings,
            clock_timestamp(),
            newest_migration,
        );
        let (seed, mode, factor, world_anchor, wall_anchor, settings, wall, schema): Row =
            world::table.select(columns).get_result(self.conn)?;
        schema.map_or(Ok(()), crate::migrate::require_known)?;
        // The column holds an empty object until the settings are first changed.
        let settings = if settings.0 == "{}" { Settings::default() } else { settings.read()? };
        let clock = Clock {
            mode: mode.0,
            factor,
            world_anchor: world_anchor.into(),
            wall_anchor: wall_anchor.into(),
        };
        Ok(*self.world.insert(World { seed, clock, settings, wall: wall.into() }))
    }

    /// When the oldest unapplied work of any running region is due.
    pub fn next_due_at(&mut self) -> Result<Option<Time>> {
        let running = regions::table.filter(diesel::dsl::not(regions::paused));
        let oldest: Option<DateTime<Utc>> =
            running.select(diesel::dsl::min(regions::next_due_at)).get_result(self.conn)?;
        Ok(oldest.map(Time::from))
    }

    pub fn update_clock(&mut self, change: impl FnOnce(&World) -> npc_core::Result<Clock>) -> Result<World> {
        let old = self.lock_world()?;
        let new = World { clock: change(&old)?, ..old };
        let Clock { mode, factor, world_anchor, wall_anchor } = new.clock;
        let anchors = (world::world_anchor.eq(world_anchor.utc()), world::wall_anchor.eq(wall_anchor.utc()));
        diesel::update(world::table)
            .set((world::clock_mode.eq(PgEnum(mode)), world::clock_factor.eq(factor), anchors))
            .execute(self.conn)?;
        self.world = Some(new);
        let before = Clock { world_anchor: old.now(), wall_anchor: old.wall, ..old.clock };
        self.history.note_revisions([Revision::Clock(Versions::updated(before, new.clock))]);
        self.announce(EventKind::ClockChanged, format!("The clock is {mode}, and shows {}", new.now()))?;
        Ok(new)
    }

    pub fn update_settings(
        &mut self,
        change: impl FnOnce(&Settings) -> npc_core::Result<Settings>,
    ) -> Result<Settings> {
        let old = self.lock_world()?;
        let settings = change(&old.settings)?;
        Faults::gather(|faults| faults.at("settings", |faults| settings.check(faults)))?;
        if settings != old.settings {
            diesel::update(world::table).set(world::settings.eq(Json::of(&settings)?)).execute(self.conn)?;
            self.world = Some(World { settings, ..old });
            self.history.note_revisions([Revision::Settings(Versions::updated(old.settings, settings))]);
            self.announce(EventKind::SettingsChanged, "The world's settings changed".to_owned())?;
        }
        Ok(settings)
    }

    /// Notes the settings that files give, and returns those that they gave last.
    pub(crate) fn replace_applied_settings(&mut self, files: Settings) -> Result<Option<Settings>> {
        let last: Option<Json> =
            world::table.select(world::applied_settings).for_update().get_result(self.conn)?;
        diesel::update(world::table).set(world::applied_settings.eq(Json::of(&files)?)).execute(self.conn)?;
        Ok(last.map(|json| json.read()).transpose()?)
    }

    /// Sets the clock as files have it, and adds what came of that to `outcome`.
    pub fn apply_clock(
        &mut self,
        files: ClockSetting,
        overwrite: bool,
        outcome: &mut PackOutcome,
    ) -> Result<()> {
        let clock = self.lock_world()?.clock;
        let last: Option<String> = world::table.select(world::applied_clock).get_result(self.conn)?;
        diesel::update(world::table).set(world::applied_clock.eq(files.to_string())).execute(self.conn)?;
        let now = clock.setting();
        if now == files {
            return Ok(());
        }
        if !overwrite && clock.outranks(files, last.and_then(|last| last.parse().ok())) {
            outcome
                .notes
                .push(format!("the clock is {now}, not {files}, and stays so; --overwrite resets that"));
            return Ok(());
        }
        outcome.differences.extend(Difference::of("clock", files, Some(vec!["clock"])));
        self.update_clock(|world| world.clock.switched(files, world.wall)).map(drop)
    }

    /// An event that belongs to no region.
    pub(crate) fn announce(&mut self, kind: EventKind, headline: String) -> Result<()> {
        let story = Story::new(self.world()?.now(), kind, headline);
        self.outbox.push(None, vec![story.into()])
    }

    fn lock_world(&mut self) -> Result<World> {
        world::table.select(world::singleton).for_update().execute(self.conn)?;
        self.world = None;
        self.world()
    }

    pub(crate) fn create_world(&mut self, genesis: &Genesis) -> Result<()> {
        let exists = diesel::dsl::exists(world::table.select(world::singleton));
        let (exists, wall): (bool, DateTime<Utc>) =
            diesel::select((exists, clock_timestamp())).get_result(self.conn)?;
        if !exists {
            let clock = Clock::new(genesis.clock, genesis.start.unwrap_or(wall.into()), wall.into())?;
            let row = (
                world::world_seed.eq(genesis.seed.unwrap_or_else(rand::random)),
                world::clock_mode.eq(PgEnum(clock.mode)),
                world::clock_factor.eq(clock.factor),
                world::world_anchor.eq(clock.world_anchor.utc()),
                world::wall_anchor.eq(clock.wall_anchor.utc()),
            );
            diesel::insert_into(world::table).values(row).execute(self.conn)?;
        }
        Ok(())
    }
}
