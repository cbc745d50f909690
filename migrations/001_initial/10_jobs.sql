-- A job is written once, to `jobs`. Its state is a narrow row in exactly one of four places:
-- `scheduled`, `ready`, `leases` or `outcomes`, unless it shares a row with others: see 11_bundles.sql.
-- Only the transaction that deletes that row may move the job. There are no foreign keys: they
-- would share-lock a parent row for every job.

CREATE TYPE queueflow.status AS ENUM
    ('pending', 'retrying', 'running', 'completed', 'failed', 'cancelled');

-- A kind numbers a (tenant, queue, task). The places are keyed by kind and creation time, so
-- one index on each serves lookups and every combination of list filters.
-- Twins are harmless and allowed: a unique index would make one enqueuer wait for another.
CREATE TABLE queueflow.kinds (
    id     integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text COLLATE "C" NOT NULL,
    queue  text COLLATE "C" NOT NULL,
    task   text COLLATE "C" NOT NULL -- '' stands for all further tasks of a queue that has many
);
CREATE INDEX kinds_by_name ON queueflow.kinds (tenant, queue, task);

-- Users' JSON is text: jsonb would reject or rewrite some of it, and json would parse it again.
CREATE TABLE queueflow.jobs (
    id              uuid PRIMARY KEY,
    created_at      timestamptz NOT NULL,
    kind            integer NOT NULL,
    priority        integer NOT NULL,
    run_at          timestamptz,
    tenant          text COLLATE "C" NOT NULL,
    queue           text COLLATE "C" NOT NULL,
    task            text COLLATE "C" NOT NULL,
    payload         text NOT NULL,
    config          jsonb, -- only what the producer set: see full_config
    metadata        text,
    idempotency_key text COLLATE "C",
    workflow_id     uuid,
    extras          jsonb, -- job.Extras in Go
    in_line         timestamptz, -- in a FIFO line, if it is not created_at
    step            jsonb  -- job.StepLink in Go
);
CREATE INDEX jobs_by_step ON queueflow.jobs (workflow_id, ((step -> 'number')::integer)) WHERE workflow_id IS NOT NULL;

CREATE TABLE queueflow.ready (
    id         uuid NOT NULL,
    created_at timestamptz NOT NULL,
    due        timestamptz NOT NULL,
    rank       bigint NOT NULL,  -- ~priority, so that claim order ascends in every column; see is_parked
    kind       integer NOT NULL,
    size       integer NOT NULL, -- about how many bytes the job takes in a reply
    deliveries integer NOT NULL, -- those that have ended
    retries    integer NOT NULL,
    is_step    boolean NOT NULL, -- of a workflow
    queue      text COLLATE "C" NOT NULL,
    tenant     text COLLATE "C" NOT NULL,
    started_at timestamptz,
    line       uuid,             -- of its key, with its place in that line
    in_line    timestamptz,
    start_by   timestamptz,      -- until it has started
    max_secs   integer,          -- a timeout that the server enforces
    PRIMARY KEY (kind, created_at, id)
);

-- Stands for a queue or a tenant in the claim order, where comparing their names would be a fifth
-- of the cost of a new job. Whatever takes jobs checks the names too. It is odd, so that
-- the lowest bigint comes before them all.
CREATE FUNCTION queueflow.number_of(name text) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$ SELECT hashtextextended(name COLLATE "C", 0) | 1 $$;

-- The predicate is always true. It keeps the planner from using this index to find one job.
CREATE INDEX ready_claim_order ON queueflow.ready (queueflow.number_of(queue), queueflow.number_of(tenant), rank, due, created_at, id)
    WITH (deduplicate_items = off) WHERE queue IS NOT NULL;
CREATE INDEX ready_retrying ON queueflow.ready (kind, created_at, id) WHERE deliveries > 0;
CREATE INDEX ready_line_order ON queueflow.ready (line, rank, due, created_at) WHERE line IS NOT NULL AND rank > 2147483647;
CREATE INDEX ready_fifo_order ON queueflow.ready (line, in_line) WHERE line IS NOT NULL AND rank > 2147483647;
-- The array keeps the planner from finding these jobs by walking the claim order.
CREATE INDEX ready_unparked ON queueflow.ready ((ARRAY[queue, tenant])) WHERE line IS NOT NULL AND rank <= 2147483647;
CREATE INDEX ready_start_by ON queueflow.ready (start_by) WHERE start_by IS NOT NULL;

-- Which rows of `ready` are in a queue, or in a lane, in the form that the claim order answers.
CREATE FUNCTION queueflow.in_queue(r queueflow.ready, p_queue text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT queueflow.number_of(r.queue) = queueflow.number_of(p_queue) AND r.queue = p_queue $$;

CREATE FUNCTION queueflow.in_lane(r queueflow.ready, p_tenant text, p_queue text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT queueflow.in_queue(r, p_queue) AND queueflow.number_of(r.tenant) = queueflow.number_of(p_tenant) AND r.tenant = p_tenant
$$;

-- A point in a lane's claim order.
CREATE TYPE queueflow.spot AS (rank bigint, due timestamptz, created_at timestamptz, id uuid);

CREATE FUNCTION queueflow.head_of_lane() RETURNS queueflow.spot
LANGUAGE sql IMMUTABLE AS $$ SELECT (-2147483648, '-infinity', '-infinity', '00000000-0000-0000-0000-000000000000')::queueflow.spot $$;

CREATE FUNCTION queueflow.is_after(r queueflow.ready, spot queueflow.spot) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT (r.rank, r.due, r.created_at, r.id) > (spot.rank, spot.due, spot.created_at, spot.id) $$;

-- Future jobs wait apart, so that a claim never walks past them.
CREATE TABLE queueflow.scheduled (LIKE queueflow.ready, PRIMARY KEY (kind, created_at, id));
CREATE INDEX scheduled_by_due ON queueflow.scheduled (queue, due);
CREATE INDEX scheduled_retrying ON queueflow.scheduled (kind, created_at, id) WHERE deliveries > 0;
CREATE INDEX scheduled_fifo_order ON queueflow.scheduled (line, in_line) WHERE line IS NOT NULL;
CREATE INDEX scheduled_start_by ON queueflow.scheduled (start_by) WHERE start_by IS NOT NULL;

-- expires_at has no index, so that a heartbeat touches one heap page.
CREATE TABLE queueflow.leases (
    LIKE queueflow.ready,
    leased_at  timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    secret     uuid NOT NULL, -- one per claim; a lease token is made from it and the job's id
    term_secs  integer NOT NULL,
    claim_id   text COLLATE "C",
    limited    boolean NOT NULL, -- its end may let another job start
    PRIMARY KEY (id)
);
CREATE INDEX leases_by_line ON queueflow.leases (line) WHERE line IS NOT NULL;

CREATE TABLE queueflow.outcomes (
    id          uuid NOT NULL,
    created_at  timestamptz NOT NULL,
    due         timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    kind        integer NOT NULL,
    status      queueflow.status NOT NULL,
    deliveries  integer NOT NULL,
    retries     integer NOT NULL,
    started_at  timestamptz,
    leased_at   timestamptz, -- with secret: the delivery that completed or was cancelled
    secret      uuid,
    result      text,        -- NULL is {}
    error       text,        -- why it was cancelled; a failure's error is in `attempts`
    PRIMARY KEY (kind, status, created_at, id)
);

-- Deliveries that failed, expired or were handed back. Only the latest hand-back of a number is
-- kept, so that a job may be snoozed for ever.
CREATE TABLE queueflow.attempts (
    job_id     uuid NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at   timestamptz NOT NULL,
    retry_at   timestamptz,
    secret     uuid NOT NULL,
    number     integer NOT NULL,
    outcome    text COLLATE "C" NOT NULL,
    error      text,
    PRIMARY KEY (job_id, number, outcome)
);

-- A key lasts as long as its holder, which is a job or a workflow.
CREATE TABLE queueflow.idempotency_keys (
    holder uuid NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    key    text COLLATE "C" NOT NULL,
    scope  text COLLATE "C" NOT NULL, -- 'job', 'cron' or 'workflow'
    borrowed boolean NOT NULL DEFAULT false, -- the holder won a dedupe, and does not know the key
    PRIMARY KEY (tenant, key, scope)
);
CREATE INDEX idempotency_keys_borrowed ON queueflow.idempotency_keys (holder) WHERE borrowed;

CREATE TABLE queueflow.batch_keys (
    tenant     text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    job_ids    uuid[] NOT NULL,
    PRIMARY KEY (tenant, key)
);
CREATE INDEX batch_keys_by_age ON queueflow.batch_keys (created_at);

-- Claims that their worker has given up on. They may take no more jobs.
CREATE TABLE queueflow.closed_claims (
    claim_id  text COLLATE "C" PRIMARY KEY,
    closed_at timestamptz NOT NULL
);

-- When a process in each role was last seen, and since when one has been seen without a gap.
CREATE TABLE queueflow.presence (
    role    text PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    since   timestamptz NOT NULL
);

-- Truncation locks the whole table, and these fill again at once.
ALTER TABLE queueflow.ready SET (vacuum_truncate = false);
ALTER TABLE queueflow.scheduled SET (vacuum_truncate = false);
ALTER TABLE queueflow.leases SET (vacuum_truncate = false);

-- At its usual pace autovacuum falls behind retention on a busy queue.
ALTER TABLE queueflow.jobs SET (autovacuum_vacuum_cost_limit = 4000);
ALTER TABLE queueflow.outcomes SET (autovacuum_vacuum_cost_limit = 4000);

-- No plan depends on these, and sorting samples of them would be most of an ANALYZE.
ALTER TABLE queueflow.jobs ALTER payload SET STATISTICS 0, ALTER metadata SET STATISTICS 0, ALTER config SET STATISTICS 0,
    ALTER extras SET STATISTICS 0, ALTER step SET STATISTICS 0;
ALTER TABLE queueflow.outcomes ALTER result SET STATISTICS 0, ALTER secret SET STATISTICS 0;
