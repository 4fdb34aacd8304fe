//! The JSON columns of the world, a region and a roster.

use npc_core::{Alarm, NamePool, Settings, Span, Time};

use super::stored;

stored!(Alarm as StoredAlarm {} optional {
    police_deaths: Vec<Time>,
    raised_until: Option<Time>,
});

stored!(NamePool as StoredNamePool {
    first_names: Vec<String>,
    surnames: Vec<String>,
    names: Vec<String>,
    title_template: String,
});

stored!(Settings as StoredSettings {
    hop_time: Span,
    training_period: Span,
    seniority_period: Span,
    respawn_delay: Span,
    engagement_lease: Span,
    tick_length: Span,
});
