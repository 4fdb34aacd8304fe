-- No foreign keys: news and the audit trail outlive what they are about.

CREATE TABLE news (
    -- World time.
    at           timestamptz NOT NULL,
    id           bigint GENERATED ALWAYS AS IDENTITY,
    -- Wall time, by which it is pruned.
    written_at   timestamptz NOT NULL DEFAULT now(),
    region_id    uuid NOT NULL,
    npc_id       uuid,
    sector_id    integer,
    -- The kind of its event, such as npc_died.
    kind         text NOT NULL,
    headline     text NOT NULL,
    region_name  text NOT NULL,
    npc_name     text,
    faction_code text COLLATE "C" NOT NULL,
    PRIMARY KEY (at, id)
);

CREATE INDEX news_region ON news (region_id, at, id);
CREATE INDEX news_npc ON news (npc_id, at, id);
CREATE INDEX news_faction ON news (faction_code, at, id);

CREATE TABLE audit_entries (
    -- Wall time.
    at             timestamptz NOT NULL,
    id             bigserial,
    request_id     uuid,
    resource_count integer NOT NULL,
    caller         text COLLATE "C" NOT NULL,
    method         text COLLATE "C" NOT NULL,
    summary        text NOT NULL,
    -- A list of AuditedResource, as the API has it.
    resources      jsonb NOT NULL,
    PRIMARY KEY (at, id)
) WITH (toast_tuple_target = 8160);

CREATE INDEX audit_entries_caller ON audit_entries (caller, at, id);
CREATE INDEX audit_entries_method ON audit_entries (method, at, id);

-- Each thing that an entry is about, whether or not the entry has room to list it.
CREATE TABLE audit_subjects (
    at          timestamptz NOT NULL,
    entry_id    bigint NOT NULL,
    resource_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (resource_id, at, entry_id)
);

CREATE INDEX audit_subjects_age ON audit_subjects (at);
