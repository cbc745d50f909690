-- Takes a claim's locks, and says whether it is still open. Pausing the queue and closing the claim
-- wait for these locks, so once either has been answered no job is taken against it.
CREATE FUNCTION queueflow.begin_claim(p_queue text, p_claim_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    ignored text := pg_advisory_xact_lock_shared(queueflow.lock_id('queue', p_queue));
BEGIN
    IF p_claim_id IS NULL THEN
        RETURN true;
    END IF;
    ignored := pg_advisory_xact_lock(queueflow.lock_id('claim', p_claim_id));
    RETURN NOT EXISTS (SELECT FROM queueflow.closed_claims WHERE claim_id = p_claim_id);
END $$;

-- Moves up to p_max of a queue's jobs that fell due within p_recent to `ready`, and returns how many.
CREATE FUNCTION queueflow.promote_due(p_queue text, p_max integer, p_recent interval DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    now  timestamptz := clock_timestamp();
    rows tid[] := ARRAY(
        SELECT ctid FROM queueflow.scheduled
        WHERE queue = p_queue AND due <= now AND due > coalesce(now - p_recent, '-infinity')
        ORDER BY due LIMIT p_max FOR UPDATE SKIP LOCKED);
BEGIN
    IF cardinality(rows) > 0 THEN
        WITH moved AS (
            DELETE FROM queueflow.scheduled WHERE ctid = ANY (rows) RETURNING *
        ), to_ready AS (
            INSERT INTO queueflow.ready
            SELECT id, created_at, due, queueflow.entry_rank(tenant, queue, line, rank), kind, size, deliveries, retries,
                   is_step, queue, tenant, started_at, line, in_line, start_by, max_secs
            FROM moved RETURNING due, rank, line, tenant
        ), turned AS (
            INSERT INTO queueflow.turns
            SELECT min(due), line, tenant, p_queue FROM to_ready WHERE queueflow.is_parked(rank) GROUP BY line, tenant
        )
        INSERT INTO queueflow.count_deltas (tenant, queue, scheduled, ready)
        SELECT tenant, p_queue, -count(*), count(*) FROM moved GROUP BY tenant;
    END IF;
    RETURN cardinality(rows);
END $$;

-- The first tenant with a number above p_after that may have ready jobs. Those in p_assumed, whose
-- numbers ascend, are taken to have some: looking would walk the dead entries that their floors avoid.
CREATE FUNCTION queueflow.next_tenant(p_queue text, p_after bigint, p_assumed text[], p_numbers bigint[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    next    integer := width_bucket(p_after, p_numbers) + 1;
    highest bigint := coalesce(p_numbers[next] - 1, 9223372036854775807);
BEGIN
    RETURN coalesce((SELECT tenant FROM queueflow.ready r
                     WHERE queueflow.in_queue(r, p_queue) AND queueflow.number_of(tenant) > p_after AND queueflow.number_of(tenant) <= highest
                     ORDER BY queueflow.number_of(tenant) LIMIT 1), p_assumed[next]);
END $$;

-- Locked rows of `ready`. `more` says that another round may find more. If a limit holds jobs back
-- until a known time, next_chance is that time.
CREATE TYPE queueflow.picked AS (rows tid[], bytes bigint, more boolean, next_chance timestamptz);

-- Locks a tenant's next jobs: at most p_max, and past the first only while they fit in p_bytes.
-- The scan starts at the floor, if there is one and no higher priority is waiting.
CREATE FUNCTION queueflow.pick(
    p_queue text, p_tenant text, p_max integer, p_bytes bigint, p_floor_rank integer,
    p_floor_due timestamptz, p_now timestamptz) RETURNS queueflow.picked
LANGUAGE plpgsql AS $$
DECLARE
    picked queueflow.picked;
BEGIN
    IF p_floor_rank IS NULL OR EXISTS (
        SELECT FROM queueflow.ready r WHERE queueflow.in_lane(r, p_tenant, p_queue) AND rank < p_floor_rank
    ) THEN
        p_floor_rank := -2147483648;
        p_floor_due := '-infinity';
    END IF;

    -- Others skip whatever is locked, so lock few more than will be taken.
    IF p_max > 1 THEN
        p_max := least(p_max, 1 + p_bytes / (
            SELECT size FROM queueflow.ready r
            WHERE queueflow.in_lane(r, p_tenant, p_queue) AND (rank, due) >= (p_floor_rank::bigint, p_floor_due)
            ORDER BY rank, due LIMIT 1));
    END IF;

    SELECT coalesce(array_agg(ctid), '{}'), coalesce(sum(size), 0), count(*) = p_max INTO picked.rows, picked.bytes, picked.more
    FROM (SELECT ctid, size, sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS total
          FROM (SELECT ctid, size FROM queueflow.ready r
                WHERE queueflow.in_lane(r, p_tenant, p_queue)
                  AND (rank, due) >= (p_floor_rank::bigint, p_floor_due) AND (start_by < p_now) IS NOT TRUE
                ORDER BY rank, due, created_at LIMIT p_max FOR UPDATE SKIP LOCKED) locked) summed
    WHERE total <= p_bytes OR total = size AND p_bytes > 0;
    RETURN picked;
END $$;

CREATE FUNCTION queueflow.failed_attempt(p_job_id uuid, p_number integer) RETURNS queueflow.attempts
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT a FROM queueflow.attempts a
            WHERE a.job_id = p_job_id AND a.number = p_number AND a.outcome <> 'released');
END $$;

-- A leased job as a worker gets it. What is usual is NULL, which costs nothing to send: due is
-- created_at and numbers are 0.
CREATE TYPE queueflow.delivery AS (
    id uuid, created_at timestamptz, due timestamptz, priority integer, earlier_deliveries integer,
    retries integer, tenant text, turn bigint, leased_at timestamptz, started_at timestamptz, task text,
    payload text, config text, metadata text, idempotency_key text, step text, extras text, error text,
    next_retry_at timestamptz, line uuid, claim_id text);

-- Leases up to p_max jobs, in no order. Tenants take equal turns by their numbers, starting after p_last_turn.
-- The floor arrays, sorted by that number, say where each tenant's scan may start.
-- p_claim_ids has one id, or else one for each job, if several claims are made as one.
-- If jobs are held back until a known time, a last row with no id has that time as its `due`.
CREATE FUNCTION queueflow.claim(
    p_queue text, p_max integer, p_bytes bigint, p_term_secs integer, p_secret uuid, p_claim_ids text[],
    p_last_turn bigint, p_floor_tenants text[], p_floor_turns bigint[], p_floor_ranks integer[], p_floor_dues timestamptz[])
RETURNS SETOF queueflow.delivery
LANGUAGE plpgsql AS $$
DECLARE
    lowest    CONSTANT bigint := -9223372036854775808;
    -- A visit costs more than a job, so where tenants are many a large claim takes a few jobs from each.
    helping   CONSTANT integer := greatest(1, least(8, p_max / 32));
    shared    CONSTANT boolean := cardinality(p_claim_ids) > 1;
    claim_id  text;
    reached   bigint := p_last_turn;           -- how far the search for tenants has come
    candidate text;
    wrapped   boolean := false;
    lapped    boolean := false;
    lane      queueflow.queues;
    capped    text[] := '{}';                  -- tenants with limits
    has_feed  boolean := false;
    chance    timestamptz;
    turns     text[] := '{}';                  -- tenants in this round
    served    text[];
    stayers   text[] := '{}';                  -- those that may have more, and wait until all have had a turn
    rationed  boolean;                         -- there are tenants outside this round
    share     integer;
    floor     integer;
    picked    queueflow.picked;
    notice    queueflow.delivery;
    rows      tid[];
    counts    integer[];                       -- of those rows, for each turn
    earlier   integer := 0;                    -- jobs taken in earlier rounds
    now       timestamptz;
    ignored   text;
BEGIN
    FOREACH claim_id IN ARRAY p_claim_ids LOOP
        IF NOT queueflow.begin_claim(p_queue, claim_id) THEN
            p_max := 0;
            chance := CASE WHEN shared THEN clock_timestamp() END; -- for the others, each alone
        END IF;
    END LOOP;
    ignored := queueflow.promote_due(p_queue, 1000, CASE WHEN p_floor_tenants <> '{}' THEN interval '2 seconds' END);

    WHILE p_max > 0 AND p_bytes > 0 LOOP
        WHILE NOT lapped AND cardinality(turns) * helping < p_max LOOP
            candidate := queueflow.next_tenant(p_queue, reached, p_floor_tenants, p_floor_turns);
            IF candidate IS NULL AND NOT wrapped THEN
                wrapped := true;
                candidate := queueflow.next_tenant(p_queue, lowest, p_floor_tenants, p_floor_turns);
            END IF;
            reached := queueflow.number_of(candidate);
            lapped := reached IS NULL OR wrapped AND reached >= p_last_turn;
            CONTINUE WHEN lapped AND reached IS DISTINCT FROM p_last_turn;
            SELECT * INTO lane FROM queueflow.queues WHERE (tenant, queue) = (candidate, p_queue);
            IF lane.paused_until > clock_timestamp() THEN
                chance := least(chance, nullif(lane.paused_until, 'infinity'));
                CONTINUE;
            ELSIF lane.limited THEN
                ignored := queueflow.lock_limits(p_queue);
                capped := capped || candidate;
            END IF;
            has_feed := has_feed OR lane.events IS TRUE;
            turns := turns || candidate;
        END LOOP;
        IF cardinality(turns) = 0 THEN
            EXIT WHEN cardinality(stayers) = 0;
            turns := stayers;
            stayers := '{}';
        END IF;
        rationed := NOT lapped OR cardinality(stayers) > 0;

        now := clock_timestamp();
        rows := '{}';
        counts := '{}';
        FOR i IN 1 .. cardinality(turns) LOOP
            share := CASE WHEN rationed THEN least(helping, p_max) ELSE ceil(p_max::float8 / (cardinality(turns) - i + 1)) END;
            IF turns[i] = ANY (capped) THEN
                picked := queueflow.pick_limited(p_queue, turns[i], share, p_bytes, now);
                chance := least(chance, picked.next_chance);
            ELSE
                floor := array_position(p_floor_tenants, turns[i]);
                picked := queueflow.pick(p_queue, turns[i], share, p_bytes, p_floor_ranks[floor], p_floor_dues[floor], now);
            END IF;
            rows := rows || picked.rows;
            counts[i] := cardinality(picked.rows);
            p_max := p_max - cardinality(picked.rows);
            p_bytes := p_bytes - picked.bytes;
            IF picked.more THEN
                stayers := stayers || turns[i];
            END IF;
            EXIT WHEN p_max = 0 OR p_bytes <= 0;
        END LOOP;
        served := turns;
        turns := '{}';
        CONTINUE WHEN cardinality(rows) = 0;

        INSERT INTO queueflow.count_deltas (tenant, queue, ready, running)
        SELECT served[i], p_queue, -counts[i], counts[i] FROM generate_series(1, cardinality(counts)) i WHERE counts[i] > 0;
        IF has_feed THEN
            PERFORM queueflow.after_moves(array_agg((id, tenant, queue, 'running', now, NULL, false, false)::queueflow.move))
            FROM queueflow.ready WHERE ctid = ANY (rows);
        END IF;
        RETURN QUERY
        WITH taken AS (
            DELETE FROM queueflow.ready WHERE ctid = ANY (rows)
            RETURNING *, now AS leased_at, queueflow.lease_end(now, p_term_secs, now, max_secs), p_secret, p_term_secs,
                      CASE WHEN shared THEN p_claim_ids[earlier + array_position(rows, ctid)] ELSE claim_id END AS holder, tenant = ANY (capped)
        ), leased AS (
            INSERT INTO queueflow.leases SELECT * FROM taken
        )
        SELECT t.id, t.created_at, nullif(t.due, t.created_at), nullif(~queueflow.rank_if(false, t.rank), 0)::integer, nullif(t.deliveries, 0),
               nullif(t.retries, 0), t.tenant, queueflow.number_of(t.tenant), now, t.started_at, j.*,
               CASE WHEN t.deliveries > 0 THEN (queueflow.failed_attempt(t.id, t.deliveries)).error END,
               CASE WHEN t.deliveries > 0 THEN (queueflow.failed_attempt(t.id, t.deliveries)).retry_at END,
               CASE WHEN queueflow.is_parked(t.rank) THEN t.line END, CASE WHEN shared THEN t.holder END
        FROM taken t, LATERAL (
            SELECT task, payload, config::text, metadata, idempotency_key, step::text, extras::text
            FROM queueflow.jobs WHERE id = t.id OFFSET 0) j;
        earlier := earlier + cardinality(rows);
    END LOOP;

    IF chance IS NOT NULL THEN
        notice.due := chance;
        notice.leased_at := clock_timestamp();
        RETURN NEXT notice;
    END IF;
END $$;

-- Whether a claim would get a job. Only a claim can tell, so this makes one and takes it back.
CREATE FUNCTION queueflow.has_claimable(p_queue text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM queueflow.claim(p_queue, 1, 1, 1, gen_random_uuid(), '{NULL}', 0, '{}', '{}', '{}', '{}') WHERE id IS NOT NULL) THEN
        RAISE SQLSTATE 'QF001';
    END IF;
    RETURN false;
EXCEPTION WHEN SQLSTATE 'QF001' THEN
    RETURN true;
END $$;
