//! Converts what SQL cannot: plans, events, and what files have applied. It runs in the transaction of the
//! migrations, after the last of them, so the rest of the code knows one format.

mod events;
mod plans;

use diesel::prelude::*;
use npc_core::rule::{self, PackTarget};
use uuid::Uuid;

use crate::schema::regions;
use crate::{Error, Result, Target, Tx};

/// The first byte of a plan or a payload that release 0.1 wrote. The rest was in postcard's format.
const FORMAT_1: u8 = 1;
/// The migration with which that format ended.
const ENDS_FORMAT_1: &str = "20270104000005";

/// `applied` has the migrations that this transaction has run.
pub(crate) fn convert(tx: &mut Tx<'_>, applied: &[String]) -> Result<()> {
    if applied.iter().any(|version| version == ENDS_FORMAT_1) {
        plans::convert(tx)?;
        events::convert(tx)?;
        note_applied(tx)?;
    }
    Ok(())
}

/// Release 0.1 kept no note of what files had applied, so what a region of theirs holds counts as that.
fn note_applied(tx: &mut Tx<'_>) -> Result<()> {
    for id in regions::table
        .filter(regions::provisioned_from.is_null())
        .select(regions::id)
        .load::<Uuid>(tx.conn)?
    {
        match tx.inspect(Target::Region(id.into()), rule::as_spec) {
            Ok(spec) => tx.store_applied(id.into(), spec)?,
            // A damaged region must not keep the rest from opening. Its next apply overwrites it.
            Err(Error::Unreadable(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
