-- What limits and reports on a lane, which is one tenant's part of a queue.
--
-- A key of a lane is known by its `line`, a hash. Where a per-key setting is on, a keyed job is
-- parked: its rank is raised by 2^32, which takes it out of the lane's main order and into its
-- line's. Slots in use are never stored. They are counted from the leases, so none can leak.

CREATE TABLE queueflow.queues (
    tenant          text COLLATE "C" NOT NULL,
    queue           text COLLATE "C" NOT NULL,
    paused_until    timestamptz, -- 'infinity' until it is resumed
    concurrency     integer,
    rate_limit      integer,
    rate_secs       float8,
    key_concurrency integer,
    key_rate_limit  integer,
    key_rate_secs   float8,
    fifo            text,
    events          boolean NOT NULL DEFAULT false,
    has_overrides   boolean NOT NULL DEFAULT false,
    by_key          boolean NOT NULL GENERATED ALWAYS AS (
                        has_overrides OR num_nonnulls(key_concurrency, key_rate_limit, fifo) > 0) STORED,
    limited         boolean NOT NULL GENERATED ALWAYS AS (
                        has_overrides OR num_nonnulls(key_concurrency, key_rate_limit, fifo, concurrency, rate_limit) > 0) STORED,
    PRIMARY KEY (tenant, queue)
);
CREATE INDEX queues_with_events ON queueflow.queues (events) WHERE events;

CREATE TABLE queueflow.key_overrides (
    line         uuid PRIMARY KEY,
    tenant       text COLLATE "C" NOT NULL,
    queue        text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL,
    concurrency  integer,
    rate_limit   integer,
    rate_secs    float8,
    paused_until timestamptz
);
CREATE INDEX key_overrides_by_lane ON queueflow.key_overrides (tenant, queue) WHERE tenant IS NOT NULL;

-- "Look at this line, from this time on." Whatever may let a line run appends a turn, and takes no
-- lock for it. A claim visits the oldest, and removes all the turns of each line that it visits.
-- A line that is full or empty has none, so no claim walks it.
CREATE TABLE queueflow.turns (
    at     timestamptz NOT NULL,
    line   uuid NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    queue  text COLLATE "C" NOT NULL
) WITH (vacuum_truncate = false);
CREATE INDEX turns_in_order ON queueflow.turns (tenant, queue, at) WHERE tenant IS NOT NULL;
CREATE INDEX turns_by_line ON queueflow.turns (line) WHERE line IS NOT NULL;
ALTER TABLE queueflow.turns REPLICA IDENTITY FULL;

-- What a rate has admitted. With a running total, two probes measure any window exactly.
CREATE TABLE queueflow.starts (
    line       uuid NOT NULL, -- that of the key '' for the lane's own rate
    at         timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    total      bigint NOT NULL,
    jobs       integer NOT NULL,
    lane       uuid NOT NULL, -- the line of the key ''
    PRIMARY KEY (line, at, total)
) WITH (vacuum_truncate = false);
CREATE INDEX starts_by_expiry ON queueflow.starts (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE queueflow.dedupe_keys (
    line     uuid PRIMARY KEY,
    job_id   uuid NOT NULL,
    until    timestamptz,         -- the end of a throttle's term
    check_at timestamptz NOT NULL -- when the janitor next asks whether the row is still needed
);
CREATE INDEX dedupe_keys_to_check ON queueflow.dedupe_keys (check_at) WHERE check_at IS NOT NULL;

-- Changes of status on lanes with `events`, in the order that they were made. They are numbered later,
-- once they have committed.
CREATE TABLE queueflow.new_events (
    seq    bigint GENERATED ALWAYS AS IDENTITY,
    at     timestamptz NOT NULL,
    job_id uuid NOT NULL,
    status queueflow.status NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    queue  text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, queue, seq)
) WITH (vacuum_truncate = false);

-- When a worker last asked a queue for jobs, to within a few seconds.
CREATE TABLE queueflow.polls (
    queue   text COLLATE "C" PRIMARY KEY,
    seen_at timestamptz NOT NULL
);
