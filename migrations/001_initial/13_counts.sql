-- Rows per place. Every move appends a delta, so no row is hot; the janitor folds them in.
CREATE TABLE queueflow.counts (
    scheduled    bigint NOT NULL DEFAULT 0,
    ready        bigint NOT NULL DEFAULT 0,
    running      bigint NOT NULL DEFAULT 0,
    completed    bigint NOT NULL DEFAULT 0,
    failed       bigint NOT NULL DEFAULT 0,
    cancelled    bigint NOT NULL DEFAULT 0,
    retries      bigint NOT NULL DEFAULT 0,
    dead_letters bigint NOT NULL DEFAULT 0,
    tenant       text COLLATE "C" NOT NULL,
    queue        text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, queue)
);
CREATE TABLE queueflow.count_deltas (LIKE queueflow.counts INCLUDING DEFAULTS) WITH (vacuum_truncate = false);
CREATE INDEX count_deltas_by_queue ON queueflow.count_deltas (tenant, queue);
-- Without a key, deletes would fail in a database that publishes all its tables.
ALTER TABLE queueflow.count_deltas REPLICA IDENTITY FULL;

-- All that has ever happened on a queue, for metrics. Unlike `counts`, retention does not lower it.
CREATE TABLE queueflow.tallies (
    queue     text COLLATE "C" PRIMARY KEY,
    created   bigint NOT NULL,
    completed bigint NOT NULL,
    failed    bigint NOT NULL,
    retried   bigint NOT NULL
);

-- What happened on a tenant's queue in each recent minute, for charts. The janitor adds to it as it
-- folds the deltas.
CREATE TABLE queueflow.minutes (
    minute     timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    completed  bigint NOT NULL,
    failed     bigint NOT NULL,
    retried    bigint NOT NULL,
    growth     bigint NOT NULL, -- of `ready`
    tenant     text COLLATE "C" NOT NULL,
    queue      text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, queue, minute)
);
CREATE INDEX minutes_by_expiry ON queueflow.minutes (expires_at);
