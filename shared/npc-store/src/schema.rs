//! The tables, as `migrations/` makes them.

pub mod sql_types {
    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "clock_mode"))]
    pub struct ClockMode;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "npc_archetype"))]
    pub struct NpcArchetype;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "npc_lodging_type"))]
    pub struct NpcLodgingType;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "npc_status"))]
    pub struct NpcStatus;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "npc_lifecycle_stage"))]
    pub struct NpcLifecycleStage;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "npc_activity"))]
    pub struct NpcActivity;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "hull_class"))]
    pub struct HullClass;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "destruction_cause"))]
    pub struct DestructionCause;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "engagement_state"))]
    pub struct EngagementState;

    #[derive(Debug, diesel::query_builder::QueryId, diesel::sql_types::SqlType)]
    #[diesel(postgres_type(name = "schedule_source"))]
    pub struct ScheduleSource;
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    world (singleton) {
        singleton -> Bool,
        world_seed -> Int8,
        clock_mode -> ClockMode,
        clock_factor -> Float8,
        world_anchor -> Timestamptz,
        wall_anchor -> Timestamptz,
        settings -> Jsonb,
        applied_settings -> Nullable<Jsonb>,
        applied_clock -> Nullable<Text>,
    }
}

diesel::table! {
    region_names (name) {
        name -> Text,
        incarnations -> Int4,
    }
}

diesel::table! {
    regions (id) {
        id -> Uuid,
        name -> Text,
        display_name -> Nullable<Text>,
        paused -> Bool,
        region_time -> Timestamptz,
        next_due_at -> Nullable<Timestamptz>,
        serial -> Int8,
        population -> Int4,
        alarm -> Jsonb,
        version -> Nullable<Int8>,
        first_sector_id -> Int4,
        sector_count -> Int4,
        map_stamp -> Int8,
        layout_stamp -> Int8,
        provisioned_from -> Nullable<Bytea>,
        calendar -> Nullable<Jsonb>,
        flags -> Nullable<Jsonb>,
    }
}

diesel::table! {
    sector_runs (last_sector_id) {
        first_sector_id -> Int4,
        last_sector_id -> Int4,
        region_id -> Uuid,
        warps_from -> Array<Int4>,
        warps_to -> Array<Int4>,
        details -> Nullable<Jsonb>,
    }
}

diesel::table! {
    stations (region_id, station_id) {
        region_id -> Uuid,
        station_id -> Text,
        name -> Text,
        sector_id -> Int4,
    }
}

diesel::table! {
    content_definitions (id) {
        id -> Text,
        routine_id -> Nullable<Text>,
        tags -> Jsonb,
        body -> Text,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    npc_barracks (id) {
        id -> Uuid,
        region_id -> Uuid,
        name -> Text,
        faction_code -> Text,
        archetype -> NpcArchetype,
        sector_id -> Int4,
        station_id -> Nullable<Text>,
        capacity -> Int4,
        amenities -> Jsonb,
        version -> Int8,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    outlaw_bases (id) {
        id -> Uuid,
        region_id -> Uuid,
        name -> Text,
        faction_code -> Text,
        archetype -> NpcArchetype,
        sector_id -> Int4,
        capacity -> Int4,
        amenities -> Jsonb,
        is_player_discoverable -> Bool,
        discovery_requirements -> Jsonb,
        defenses -> Jsonb,
        version -> Int8,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    npc_rosters (id) {
        id -> Uuid,
        region_id -> Uuid,
        faction_code -> Text,
        role -> Text,
        default_archetype -> NpcArchetype,
        schedule_id -> Uuid,
        default_lodging_id -> Nullable<Uuid>,
        default_lodging_type -> NpcLodgingType,
        target_count -> Int4,
        host_sector_id -> Int4,
        bang_roster_ref -> Text,
        name_pool -> Jsonb,
        promotes_to_roster_id -> Nullable<Uuid>,
        replacement_delay_ms -> Int8,
        hop_cap -> Int4,
        length_of_service_ms -> Nullable<Int8>,
        respawn_delay_ms -> Nullable<Int8>,
        respawn_jitter_ms -> Int8,
        replacement_jitter_ms -> Int8,
        squad_size -> Int4,
        directives -> Nullable<Jsonb>,
        version -> Int8,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    npc_characters (id) {
        id -> Uuid,
        home_region_id -> Uuid,
        key -> Nullable<Text>,
        name -> Text,
        folded_name -> Text,
        title -> Nullable<Text>,
        faction_code -> Text,
        archetype -> NpcArchetype,
        lifecycle_stage -> NpcLifecycleStage,
        behavior_tree_id -> Text,
        schedule_id -> Uuid,
        schedule_shifted_by -> Int4,
        schedule_source -> ScheduleSource,
        next_schedule_id -> Nullable<Uuid>,
        patrol_route -> Nullable<Jsonb>,
        home_sector_id -> Int4,
        home_barracks_id -> Nullable<Uuid>,
        home_outlaw_base_id -> Nullable<Uuid>,
        roster_id -> Nullable<Uuid>,
        seat -> Nullable<Int4>,
        role -> Nullable<Text>,
        duty_role -> Nullable<Text>,
        primary_of_shift -> Nullable<Int4>,
        role_history -> Jsonb,
        mentor_id -> Nullable<Uuid>,
        replaced_by_id -> Nullable<Uuid>,
        ship_id -> Nullable<Uuid>,
        ship_hull_class -> Nullable<HullClass>,
        shift_handoff_state -> Nullable<Jsonb>,
        shift_preempt_pending -> Bool,
        preempted_prior_shift_npc_id -> Nullable<Uuid>,
        promotion_pending_at -> Nullable<Timestamptz>,
        npc_social_affinity -> Jsonb,
        backstory -> Jsonb,
        tags -> Nullable<Jsonb>,
        definition -> Nullable<Text>,
        directives -> Nullable<Jsonb>,
        data -> Nullable<Jsonb>,
        flags -> Nullable<Jsonb>,
        squad_size -> Nullable<Int4>,
        spawned_at -> Timestamptz,
        destroyed_at -> Nullable<Timestamptz>,
        respawn_eligible_at -> Nullable<Timestamptz>,
        career -> Jsonb,
        version -> Int8,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    npc_positions (npc_id) {
        npc_id -> Uuid,
        region_id -> Uuid,
        last_seen_at -> Timestamptz,
        due_at -> Nullable<Timestamptz>,
        current_sector_id -> Nullable<Int4>,
        current_activity -> NpcActivity,
        status -> NpcStatus,
        indexed -> Bool,
        plan -> Bytea,
        set_aside_reason -> Nullable<Text>,
        indexed_due_at -> Nullable<Timestamptz>,
        indexed_sector_id -> Nullable<Int4>,
        needs_help -> Bool,
        resting_sector_id -> Nullable<Int4>,
        indexed_resting_sector_id -> Nullable<Int4>,
    }
}

diesel::table! {
    npc_vacancies (roster_id, seat) {
        roster_id -> Uuid,
        seat -> Int4,
        region_id -> Uuid,
        predecessor_id -> Nullable<Uuid>,
        predecessor_name -> Nullable<Text>,
        due_at -> Nullable<Timestamptz>,
        promised_to -> Nullable<Uuid>,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    engagements (id) {
        id -> Uuid,
        region_id -> Uuid,
        serial -> Int8,
        state -> EngagementState,
        sector_id -> Int4,
        faction_code -> Text,
        squad_size -> Int4,
        include_captain -> Bool,
        npc_ids -> Jsonb,
        active_npc_ids -> Jsonb,
        requested_at -> Timestamptz,
        dispatched_at -> Nullable<Timestamptz>,
        ended_at -> Nullable<Timestamptz>,
        due_at -> Nullable<Timestamptz>,
        written_at -> Timestamptz,
    }
}

diesel::table! {
    use diesel::sql_types::*;
    use super::sql_types::*;

    npc_death_log (id) {
        id -> Uuid,
        npc_id -> Uuid,
        killed_by_player_id -> Nullable<Uuid>,
        sector_id -> Int4,
        home_region_id -> Uuid,
        region_id_snapshot -> Nullable<Uuid>,
        combat_log_id -> Nullable<Uuid>,
        request_id -> Nullable<Uuid>,
        destruction_cause -> DestructionCause,
        killed_at -> Timestamptz,
        region_name -> Text,
        npc_name -> Text,
        npc_title -> Nullable<Text>,
        role -> Nullable<Text>,
        faction_code -> Text,
        respawn_eligible_at -> Nullable<Timestamptz>,
        engagement_id -> Nullable<Uuid>,
        witness_npc_ids -> Nullable<Jsonb>,
    }
}

diesel::table! {
    event_log (position) {
        position -> Int8,
        end_offset -> Int8,
        token -> Int8,
        written_at -> Timestamptz,
        event_count -> Int4,
        region_id -> Nullable<Uuid>,
        caller -> Nullable<Text>,
        payload -> Bytea,
    }
}

diesel::table! {
    answered_requests (request_id) {
        request_id -> Uuid,
        fingerprint -> Bytea,
        answer -> Bytea,
        written_at -> Timestamptz,
    }
}

diesel::table! {
    schedules (id) {
        id -> Uuid,
        body -> Jsonb,
        unused_since -> Nullable<Int8>,
    }
}

diesel::table! {
    schedule_flags (schedule_id, flag) {
        flag -> Text,
        schedule_id -> Uuid,
    }
}

diesel::table! {
    applied_specs (region_id) {
        region_id -> Uuid,
        spec -> Text,
    }
}

diesel::joinable!(npc_positions -> npc_characters (npc_id));
diesel::allow_tables_to_appear_in_same_query!(
    npc_characters,
    npc_positions,
    content_definitions,
    npc_death_log,
    npc_rosters,
    npc_barracks,
    outlaw_bases,
    engagements,
    regions,
    schedules,
    schedule_flags
);

diesel::table! {
    news (at, id) {
        at -> Timestamptz,
        id -> Int8,
        written_at -> Timestamptz,
        region_id -> Uuid,
        npc_id -> Nullable<Uuid>,
        sector_id -> Nullable<Int4>,
        kind -> Text,
        headline -> Text,
        region_name -> Text,
        npc_name -> Nullable<Text>,
        faction_code -> Text,
    }
}

diesel::table! {
    audit_entries (at, id) {
        at -> Timestamptz,
        id -> Int8,
        request_id -> Nullable<Uuid>,
        resource_count -> Int4,
        caller -> Text,
        method -> Text,
        summary -> Text,
        resources -> Jsonb,
    }
}

diesel::table! {
    audit_subjects (resource_id, at, entry_id) {
        at -> Timestamptz,
        entry_id -> Int8,
        resource_id -> Text,
    }
}
