//! The inputs of an act: how each is shown, and how what was typed is read.

use std::collections::BTreeSet;
use std::str::FromStr;

use maud::{Markup, html};
use npc_api::v1::{ListRostersRequest, Roster, Sector};

use super::subject::Target;
use crate::params::Params;
use crate::parts;
use crate::problem::{Problem, Result};
use crate::visit::Visit;

/// How many sectors, rosters or factions an input suggests. Others can be typed.
const SUGGESTIONS: usize = 200;
/// Of the whole galaxy's rosters, of which a few say little anyway.
const FAR_SUGGESTIONS: usize = 50;

pub struct Input {
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    control: Control,
    is_required: bool,
    default: Box<dyn Fn(&Target) -> String + Send + Sync>,
}

pub enum Control {
    Text,
    /// Several lines.
    Lines,
    Number,
    /// Each value with its label.
    Choice(Vec<(String, String)>),
    Sector,
    /// One of the factions that have a roster in the subject's region.
    Faction,
    /// A roster of the NPC's own region and faction, but not its own.
    NearRoster,
    /// Any roster, by its reference.
    AnyRoster,
}

impl Input {
    pub fn new(name: &'static str, label: &'static str, control: Control) -> Self {
        Self { name, label, hint: "", control, is_required: true, default: Box::new(|_| String::new()) }
    }

    pub fn duration(label: &'static str, default: &'static str) -> Self {
        Self::new("duration", label, Control::Text).hint("In world time, such as 90m or 2d").default(default)
    }

    pub fn reason() -> Self {
        Self::new("reason", "Reason", Control::Text).optional()
    }

    pub fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    pub fn default(self, value: &'static str) -> Self {
        self.default_from(move |_| value.to_owned())
    }

    pub fn default_from(self, default: impl Fn(&Target) -> String + Send + Sync + 'static) -> Self {
        Self { default: Box::new(default), ..self }
    }
}

pub fn with_defaults(values: Params, inputs: &[Input], target: &Target) -> Params {
    let fill = |values: Params, input: &Input| {
        if values.has(input.name) { values } else { values.with(input.name, &(input.default)(target)) }
    };
    inputs.iter().fold(values, fill)
}

pub async fn render(visit: &Visit, inputs: &[Input], target: &Target, values: &Params) -> Result<Markup> {
    let mut all_choices = Vec::new();
    for input in inputs {
        all_choices.push(choices(visit, &input.control, target).await?);
    }
    Ok(html! {
        @for (index, (input, choices)) in inputs.iter().zip(&all_choices).enumerate() {
            @let (name, value) = (input.name, values.get(input.name));
            label {
                span { (input.label) @if !input.is_required { span.dim { " (optional)" } } }
                @match input.control {
                    Control::Choice(_) | Control::NearRoster => {
                        select name=(name) required autofocus[index == 0] { (parts::options(choices, value)) }
                        @if choices.is_empty() { small { "There is none to choose." } }
                    }
                    Control::Lines => { textarea name=(name) rows="6" required autofocus[index == 0] { (value) } }
                    _ => {
                        @let kind = if matches!(input.control, Control::Number) { "number" } else { "text" };
                        @let list = (!choices.is_empty()).then(|| format!("{name}-choices"));
                        input type=(kind) name=(name) value=(value) list=[list.as_ref()] autocomplete="off"
                            required[input.is_required] autofocus[index == 0];
                        @if let Some(list) = list { datalist id=(list) { (parts::options(choices, "")) } }
                    }
                }
                @if !input.hint.is_empty() { small { (input.hint) } }
            }
        }
    })
}

/// The values that a control offers, each with its label.
async fn choices(visit: &Visit, control: &Control, target: &Target) -> Result<Vec<(String, String)>> {
    let Some(chart) = &target.chart else { return Ok(fixed_choices(control)) };
    let (own, faction) = target.npc.as_ref().map_or(("", ""), |npc| (&npc.roster_id, &npc.faction_code));
    let itself = |text: String| (text.clone(), text);
    Ok(match control {
        Control::Sector => {
            let sectors = chart.sectors.iter().take(SUGGESTIONS);
            let typed =
                |it: &Sector| if it.name.is_empty() { it.sector_id.to_string() } else { it.name.clone() };
            sectors.map(typed).map(itself).collect()
        }
        Control::Faction => {
            let rosters = rosters(visit, &chart.region_id, "").await?;
            let factions: BTreeSet<_> = rosters.into_iter().map(|roster| roster.faction_code).collect();
            factions.into_iter().map(itself).collect()
        }
        Control::NearRoster => {
            let others =
                rosters(visit, &chart.region_id, faction).await?.into_iter().filter(|it| it.id != own);
            others.map(|roster| (roster.id, roster.bang_roster_ref)).collect()
        }
        Control::AnyRoster => {
            let others = rosters(visit, "", "").await?.into_iter().filter(|it| it.id != own);
            BTreeSet::from_iter(others.map(|roster| roster.bang_roster_ref)).into_iter().map(itself).collect()
        }
        other => fixed_choices(other),
    })
}

fn fixed_choices(control: &Control) -> Vec<(String, String)> {
    if let Control::Choice(choices) = control { choices.clone() } else { Vec::new() }
}

async fn rosters(visit: &Visit, region_id: &str, faction_code: &str) -> Result<Vec<Roster>> {
    let page_size = if region_id.is_empty() { FAR_SUGGESTIONS } else { SUGGESTIONS } as i32;
    let (region_id, faction_code) = (region_id.to_owned(), faction_code.to_owned());
    let request = ListRostersRequest { region_id, faction_code, page_size, ..Default::default() };
    Ok(visit.call(request).await?.rosters)
}

/// Replaces each reference that was typed for a roster with that roster's id.
pub async fn with_roster_ids(visit: &Visit, inputs: &[Input], typed: &Params) -> Result<Params> {
    let mut values = typed.clone();
    for input in inputs {
        if matches!(input.control, Control::AnyRoster) && typed.has(input.name) {
            let reference = typed.get(input.name);
            let request = ListRostersRequest { bang_roster_ref: reference.to_owned(), ..Default::default() };
            let roster = visit.call(request).await?.rosters.pop();
            let roster = roster.ok_or_else(|| Problem::input(format!("There is no roster {reference}.")))?;
            values = values.with(input.name, &roster.id);
        }
    }
    Ok(values)
}

/// A form as it was sent.
pub struct Filled<'a> {
    pub values: Params,
    pub inputs: &'a [Input],
    pub target: &'a Target,
}

impl Filled<'_> {
    /// The subject's.
    pub fn id(&self) -> String {
        self.target.id.clone()
    }

    pub fn request_id(&self) -> String {
        self.text("request_id")
    }

    pub fn text(&self, name: &str) -> String {
        self.values.text(name)
    }

    /// A fault of one input, under its label.
    pub fn fault(&self, name: &str, what: &str) -> Problem {
        let label = self.inputs.iter().find(|input| input.name == name).map_or(name, |input| input.label);
        Problem::input(format!("{label}: {what}."))
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.values.get(name).parse().map_err(|_| self.fault(name, "must be a whole number"))
    }

    pub fn duration(&self) -> Result<prost_types::Duration> {
        let length = humantime::parse_duration(self.values.get("duration")).ok();
        let length = length.and_then(|length| length.try_into().ok());
        length.ok_or_else(|| self.fault("duration", "must be a length of time, like 90m or 2d"))
    }

    pub fn optional_sector(&self) -> Result<Option<i32>> {
        let chart = self.target.chart.as_ref().filter(|_| self.values.has("sector"));
        chart.map(|chart| chart.find(self.values.get("sector"))).transpose()
    }

    pub fn sector(&self) -> Result<i32> {
        self.optional_sector()?.ok_or_else(|| self.fault("sector", "is required"))
    }
}
