-- Plain jobs that are created together travel together: one row, a bundle, stands for up to 62 of
-- them in a place. They share a kind, a priority and a creation time, and are on their first delivery.
-- Their ids differ only in the last byte, the slot, which counts from 1. `members` has a bit for the slot
-- of each job that the row holds, and the row's id is that of the last.

CREATE TABLE queueflow.ready_bundles (
    id         uuid NOT NULL,
    members    bigint NOT NULL,  -- with no gaps
    created_at timestamptz NOT NULL,
    rank       bigint NOT NULL,
    kind       integer NOT NULL,
    size       integer NOT NULL, -- of the largest
    queue      text COLLATE "C" NOT NULL,
    tenant     text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, created_at, id)
) WITH (vacuum_truncate = false, fillfactor = 90);
CREATE INDEX ready_bundles_claim_order ON queueflow.ready_bundles (queueflow.number_of(queue), queueflow.number_of(tenant), rank, created_at, id)
    WHERE queue IS NOT NULL;

CREATE FUNCTION queueflow.in_queue(b queueflow.ready_bundles, p_queue text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT queueflow.number_of(b.queue) = queueflow.number_of(p_queue) AND b.queue = p_queue $$;

CREATE FUNCTION queueflow.in_lane(b queueflow.ready_bundles, p_tenant text, p_queue text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT queueflow.in_queue(b, p_queue) AND queueflow.number_of(b.tenant) = queueflow.number_of(p_tenant) AND b.tenant = p_tenant
$$;

CREATE TABLE queueflow.leased_bundles (
    LIKE queueflow.ready_bundles,
    leased_at  timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    secret     uuid NOT NULL, -- marked, so that a report says where to look: see job.ID.ForBundles
    term_secs  integer NOT NULL,
    claim_id   text COLLATE "C",
    PRIMARY KEY (id)
) WITH (vacuum_truncate = false);

-- Those that completed with at most a small result, and left no progress or logs.
CREATE TABLE queueflow.completed_bundles (
    id          uuid NOT NULL,
    members     bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    leased_at   timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    secret      uuid NOT NULL,
    kind        integer NOT NULL,
    results     text, -- by slot, divided by a control character, which JSON cannot hold; see result_at
    PRIMARY KEY (kind, created_at, id)
);
ALTER TABLE queueflow.completed_bundles ALTER results SET STATISTICS 0;

-- NULL is {}, as in `outcomes`.
CREATE FUNCTION queueflow.result_at(results text, slot integer) RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT nullif(split_part(results, chr(31), slot), '') $$;

CREATE FUNCTION queueflow.slot_of(id uuid) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT get_byte(uuid_send(id), 15) $$;

CREATE FUNCTION queueflow.at_slot(id uuid, slot integer) RETURNS uuid
LANGUAGE sql IMMUTABLE AS $$ SELECT encode(set_byte(uuid_send(id), 15, slot), 'hex')::uuid $$;

CREATE FUNCTION queueflow.has_slot(members bigint, slot integer) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT (members >> slot) & 1 = 1 $$;

CREATE FUNCTION queueflow.member_count(members bigint) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT octet_length(replace(members::bit(64)::text, '0', '')) $$;

CREATE FUNCTION queueflow.last_member(id uuid, members bigint) RETURNS uuid
LANGUAGE sql IMMUTABLE AS $$ SELECT queueflow.at_slot(id, 64 - position(B'1' IN members::bit(64))) $$;

CREATE FUNCTION queueflow.first_member(id uuid, members bigint) RETURNS uuid
LANGUAGE sql IMMUTABLE AS $$ SELECT queueflow.last_member(id, members & -members) $$;

CREATE FUNCTION queueflow.member_ids(id uuid, members bigint) RETURNS SETOF uuid
LANGUAGE sql IMMUTABLE AS $$
    SELECT queueflow.at_slot(id, slot) FROM generate_series(0, queueflow.slot_of(id)) slot WHERE queueflow.has_slot(members, slot)
$$;

-- Whether a bundle holds a job, in the form that an index on the bundle's id answers.
CREATE FUNCTION queueflow.holds(id uuid, members bigint, job_id uuid) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT id BETWEEN job_id AND queueflow.at_slot(job_id, 62) AND queueflow.has_slot(members, queueflow.slot_of(job_id))
$$;
