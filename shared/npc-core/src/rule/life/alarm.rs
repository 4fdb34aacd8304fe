//! The mass-kill alert, and the shorter training that it brings.

use crate::data::{Alarm, EventKind};
use crate::{Region, Span};

const ALERT_DEATHS: usize = 3;
const ALERT_WINDOW: Span = Span::minutes(30);
const ALERT_LENGTH: Span = Span::hours(1);

pub(crate) fn count_police_death(region: &mut Region<'_>) {
    let now = region.clock();
    let is_raised = alert_is_raised(region);
    let alarm = &mut region.state_mut().alarm;
    alarm.police_deaths.retain(|&at| now - at <= ALERT_WINDOW);
    alarm.police_deaths.push(now);
    alarm.police_deaths.drain(..alarm.police_deaths.len().saturating_sub(ALERT_DEATHS));
    if alarm.police_deaths.len() == ALERT_DEATHS && !is_raised {
        *alarm = Alarm { police_deaths: Vec::new(), raised_until: Some(now + ALERT_LENGTH) };
        let headline =
            format!("{ALERT_DEATHS} officers died in {} within {ALERT_WINDOW}", region.state().name);
        region.tell(region.story(EventKind::MassKillAlert, headline));
    }
}

fn alert_is_raised(region: &Region<'_>) -> bool {
    region.state().alarm.raised_until.is_some_and(|until| region.clock() < until)
}

/// For a recruit who starts now.
pub(crate) fn training_period(region: &Region<'_>) -> Span {
    let usual = region.settings().training_period;
    if alert_is_raised(region) { Span::from_millis(usual.millis() / 2) } else { usual }
}
