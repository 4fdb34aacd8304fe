//! Lets a process choose how the world begins, though another has started first.

use std::time::Duration;

use diesel::connection::SimpleConnection;
use diesel::{ExpressionMethods, RunQueryDsl};
use npc_core::{Clock, ClockMode};

use crate::schema::world;
use crate::{Call, Genesis, Result, Store, Tx, World};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Store {
    /// Gives the world this seed and clock if nothing has happened in it yet, and returns it as it
    /// then is. A real clock is the default, so it changes no other.
    pub fn begin_again(&self, genesis: &Genesis) -> Result<World> {
        self.write(&Call::within(LONGEST_WAIT), |tx| {
            if !is_untouched(tx)? {
                return tx.world();
            }
            // Waits for a first region that is on its way.
            tx.conn.batch_execute("LOCK TABLE regions IN SHARE MODE")?;
            if !is_untouched(tx)? {
                return tx.world();
            }
            if let Some(seed) = genesis.seed {
                diesel::update(world::table).set(world::world_seed.eq(seed)).execute(tx.conn)?;
            }
            let old = tx.world()?;
            let start = genesis.start.unwrap_or(old.clock.world_anchor);
            if genesis.clock.mode == ClockMode::Real {
                return Ok(old);
            }
            let new = Clock::new(genesis.clock, start, old.wall)?;
            let face = |clock: Clock| (clock.mode, clock.factor, clock.world_anchor);
            if face(new) == face(old.clock) { Ok(old) } else { tx.update_clock(|_| Ok(new)) }
        })
    }
}

fn is_untouched(tx: &mut Tx<'_>) -> Result<bool> {
    Ok(tx.log_head()?.position == 0)
}
