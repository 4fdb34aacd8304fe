use npc_core::{
    Affinity, AffinitySpec, Backstory, Decoration, Explanation, Heading, LodgingType, NpcDefinition, NpcSpec,
    Profile, RoleHistory, Squad, StatModifiers, Stint,
};

use super::scalar::Ready;
use super::{FromWire, ToWire, Unset, both_ways, from_wire, to_wire, when_absent};
use crate::v1;

both_ways!(Backstory <=> Backstory { origin, personality_traits, skills, voice_pack, portrait_id });
to_wire!(RoleHistory => RoleHistory, |it| { current_role, role_history, promotion_eligible_at, decorations });
to_wire!(Stint => RoleStint, |it| { role, region_id, started_at, ended_at, reason, end_reason });
to_wire!(Decoration => Decoration, |it| { medal_id, awarded_at, reason });
to_wire!(StatModifiers => StatModifiers, |it| { combat_percent, scanner_range, is_trainee });
to_wire!(Affinity => SocialAffinity, |it| { allies, rivals });
from_wire!(SocialAffinity => AffinitySpec { allies, rivals });
when_absent!(false: SocialAffinity => AffinitySpec);
when_absent!(true: Npc => NpcSpec);

from_wire!(Npc => NpcSpec {
    key, name, title, faction_code, archetype, behavior_tree_id, daily_schedule, patrol_route, home_sector_id, home_barracks_id,
    home_outlaw_base_id, roster_id, definition_id, npc_social_affinity, backstory, tags, data
} check);

to_wire!(Heading => Travel, |it| { next_sector_id, next_hop_at, destination_sector_id, arrives_at });

impl ToWire<v1::Npc> for Profile {
    fn to_wire(&self) -> v1::Npc {
        let Self { npc, whereabouts, set_aside } = self;
        let definition =
            |it: &NpcDefinition| v1::NpcDefinition { tags: Vec::new(), look: it.look(), ..it.to_wire() };
        v1::Npc {
            id: npc.id.to_wire(),
            name: npc.name.clone(),
            title: npc.title.to_wire(),
            display_name: npc.display_name(),
            faction_code: npc.faction_code.clone(),
            home_region_id: npc.home_region_id.to_wire(),
            archetype: npc.archetype.to_wire(),
            status: whereabouts.status.to_wire(),
            current_activity: whereabouts.activity.to_wire(),
            current_sector_id: whereabouts.sector.to_wire(),
            current_sector_name: whereabouts.sector.and(whereabouts.sector_name.clone()).to_wire(),
            resting_sector_id: whereabouts.resting_sector.to_wire(),
            resting_sector_name: whereabouts.resting_sector.and(whereabouts.sector_name.clone()).to_wire(),
            activity_label: whereabouts.label.to_wire(),
            travel: whereabouts.heading.to_wire(),
            last_seen_at: whereabouts.last_seen_at.to_wire(),
            lifecycle_stage: npc.stage().to_wire(),
            key: npc.key.to_wire(),
            roster_id: npc.roster_id.to_wire(),
            seat: npc.seat.map(|seat| seat.number).to_wire(),
            role: npc.role_history.current_role.to_wire(),
            duty_role: npc.duty_role().unwrap_or_default(),
            behavior_tree_id: npc.behavior_tree_id.clone(),
            daily_schedule: npc.daily_schedule.to_wire(),
            follows_routine: npc.follows_routine(),
            follows_template: npc.follows_template(),
            patrol_route: None,
            home_sector_id: npc.home_sector_id.to_wire(),
            home_barracks_id: npc.lodging_in(LodgingType::Barracks).to_wire(),
            home_outlaw_base_id: npc.lodging_in(LodgingType::OutlawBase).to_wire(),
            ship_id: npc.ship.map(|ship| ship.id).to_wire(),
            ship_hull_class: npc.ship.map(|ship| ship.hull_class).to_wire(),
            role_history: npc.role_history.to_wire(),
            stat_modifiers: npc.stat_modifiers().to_wire(),
            mentor_id: npc.mentor_id.to_wire(),
            replaced_by_id: npc.replaced_by_id.to_wire(),
            engagement_id: npc.career.engagement_id.to_wire(),
            shift_handoff_state: npc.shift_handoff_state.to_wire(),
            shift_preempt_pending: npc.shift_preempt_pending,
            preempted_prior_shift_npc_id: npc.preempted_prior_shift_npc_id.to_wire(),
            promotion_pending_at: npc.career.promotion.map(|promotion| promotion.pending_at).to_wire(),
            directive: npc.leading_directive().map(|directive| Box::new(directive.to_wire())),
            directives: npc.directives.to_wire(),
            data: npc.data.to_wire(),
            flags: npc.flags.to_wire(),
            npc_social_affinity: (!npc.npc_social_affinity.is_empty())
                .then(|| npc.npc_social_affinity.to_wire()),
            backstory: npc.backstory.to_wire(),
            tags: npc.tags.clone(),
            definition_id: npc.definition.as_ref().map(|it| it.id.clone()).unwrap_or_default(),
            definition: npc.definition.as_deref().map(|it| Box::new(definition(it))),
            spawned_at: npc.spawned_at.to_wire(),
            destroyed_at: npc.life.died_at().to_wire(),
            respawn_eligible_at: npc.life.respawns_at().to_wire(),
            set_aside_reason: set_aside.to_wire(),
            etag: npc.version.to_string(),
        }
    }
}

impl ToWire<Option<v1::Npc>> for Profile {
    fn to_wire(&self) -> Option<v1::Npc> {
        Some(self.to_wire())
    }
}

to_wire!(Profile => Succession, |it| {;
    npc_id: it.npc.id,
    display_name: it.npc.display_name(),
    lifecycle_stage: it.npc.stage(),
    spawned_at: it.npc.spawned_at,
    ended_at: it.npc.role_history.role_history.last().and_then(|stint| stint.ended_at).or(it.npc.life.died_at()).filter(|_| !it.npc.is_serving()),
});

to_wire!(Squad => Squad, |it| {
    faction_code, squad_kind, npc_character_ids, wanted_threshold, deployed_at;
    patrol_id: it.patrol_id.to_string(),
    ship_count: Ready(it.npc_character_ids.len() as i32), scheduled_clear_at: Unset,
});

to_wire!(Explanation => ExplainNpcResponse, |it| { cause, why, destination_sector_id, next, next_at, variant; npc: Unset });
