//! Converts the stored bytes that SQL cannot: plans and events. It runs in the transaction of the
//! migrations, after the last of them, so the rest of the code knows one format.

mod events;
mod plans;

use crate::{Result, Tx};

/// The first byte of a plan or a payload that release 0.1 wrote. The rest was in postcard's format.
const FORMAT_1: u8 = 1;
/// The migration with which that format ended.
const ENDS_FORMAT_1: &str = "20270104000005";

/// `applied` has the migrations that this transaction has run.
pub(crate) fn convert(tx: &mut Tx<'_>, applied: &[String]) -> Result<()> {
    if applied.iter().any(|version| version == ENDS_FORMAT_1) {
        plans::convert(tx)?;
        events::convert(tx)?;
    }
    Ok(())
}
