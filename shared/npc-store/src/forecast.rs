//! Runs the tick ahead on a region, and stores nothing.

use npc_core::{Forecast, Span, Subject, rule};

use crate::due::{self, Survey, Workload};
use crate::{Result, Target, Tx};

/// A region with more NPCs due than this is forecast only until the last of them is.
const MOST_DUE: i32 = 5_000;

impl Tx<'_> {
    /// It needs a snapshot to read from.
    pub fn forecast(&mut self, subject: Subject, duration: Span) -> Result<Forecast> {
        let end = rule::forecast_end(self.world()?.now(), duration)?;
        let target = match subject {
            Subject::Npc(id) => Target::Npc(id),
            Subject::Sector(id) => Target::Sector(id),
        };
        self.inspect_with(target, |loader, region| {
            let mut workloads =
                due::load(loader, &mut Survey::default(), std::slice::from_ref(region), MOST_DUE, end)?;
            let Workload { found, horizon } = workloads.remove(&region.id().0).unwrap_or_default();
            region.load(found);
            Ok(rule::forecast(region, subject, end, horizon)?)
        })
    }
}
