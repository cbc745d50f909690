-- A cron schedule. Whoever holds its row's lock may fire it, and moves next_run_at in the
-- transaction that creates the job.
CREATE TABLE queueflow.schedules (
    id               uuid PRIMARY KEY,
    created_at       timestamptz NOT NULL,
    next_run_at      timestamptz NOT NULL CHECK (isfinite(next_run_at)),
    last_enqueued_at timestamptz,
    paused           boolean NOT NULL,
    ended            boolean NOT NULL, -- it has run out of occurrences, or cannot be read
    tenant           text COLLATE "C" NOT NULL,
    name             text COLLATE "C" NOT NULL,
    expr             text NOT NULL,
    timezone         text NOT NULL,
    default_queue    text COLLATE "C" NOT NULL,
    job              text NOT NULL, -- job.CreateJob in Go
    UNIQUE (name, tenant)
);
-- The predicate is always true. It keeps the planner from using this index to find one schedule.
CREATE INDEX schedules_by_age ON queueflow.schedules (tenant, created_at, id) WHERE created_at > '-infinity';
CREATE INDEX schedules_by_due ON queueflow.schedules (next_run_at) WHERE NOT paused AND NOT ended;
