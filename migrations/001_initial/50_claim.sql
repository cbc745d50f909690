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
    next_retry_at timestamptz, line uuid, claim_id text, bundled boolean);

-- Leases up to p_max jobs, in no order. Tenants take equal turns by their numbers, starting after p_last_turn.
-- The floor arrays, sorted by that number, say where each tenant's scan may start.
-- p_claim_ids has one id, or else one for each job, if several claims are made as one.
-- Jobs that stay in a bundle are leased under p_bundle_secret; if that is NULL, none does.
-- A last row with no id is a notice. Its `due` is when jobs that are held back may next run, or else NULL: a claim is closed.
CREATE FUNCTION queueflow.claim(
    p_queue text, p_max integer, p_bytes bigint, p_term_secs integer, p_secret uuid, p_bundle_secret uuid, p_claim_ids text[],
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
    fed       text[] := '{}';                  -- and those with events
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
    bundles   queueflow.ready_bundles[];
    counts    integer[];                       -- of the jobs in those, for each turn
    earlier   integer := 0;                    -- jobs taken in earlier rounds
    now       timestamptz;
    ignored   text;
BEGIN
    FOREACH claim_id IN ARRAY p_claim_ids LOOP
        IF NOT queueflow.begin_claim(p_queue, claim_id) THEN
            notice.leased_at := clock_timestamp();
            RETURN NEXT notice;
            RETURN;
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
            IF lane.events THEN
                fed := fed || candidate;
            END IF;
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
        bundles := NULL;
        counts := '{}';
        FOR i IN 1 .. cardinality(turns) LOOP
            share := CASE WHEN rationed THEN least(helping, p_max) ELSE ceil(p_max::float8 / (cardinality(turns) - i + 1)) END;
            IF turns[i] = ANY (capped) THEN
                picked := queueflow.pick_limited(p_queue, turns[i], share, p_bytes, now);
                chance := least(chance, picked.next_chance);
            ELSE
                floor := array_position(p_floor_tenants, turns[i]);
                picked := queueflow.pick(p_queue, turns[i], share, p_bytes, p_floor_ranks[floor], p_floor_dues[floor],
                                         p_bundle_secret IS NULL OR shared OR turns[i] = ANY (fed), now);
            END IF;
            rows := rows || picked.rows;
            bundles := bundles || picked.bundles;
            counts[i] := picked.jobs;
            p_max := p_max - picked.jobs;
            p_bytes := p_bytes - picked.bytes;
            IF picked.more THEN
                stayers := stayers || turns[i];
            END IF;
            EXIT WHEN p_max = 0 OR p_bytes <= 0;
        END LOOP;
        served := turns;
        turns := '{}';
        CONTINUE WHEN rows = '{}' AND bundles IS NULL;

        INSERT INTO queueflow.count_deltas (tenant, queue, ready, running)
        SELECT served[i], p_queue, -counts[i], counts[i] FROM generate_series(1, cardinality(counts)) i WHERE counts[i] > 0;
        IF bundles IS NOT NULL THEN
            RETURN QUERY
            WITH leased AS (
                INSERT INTO queueflow.leased_bundles
                SELECT *, now, now + p_term_secs * interval '1 second', p_bundle_secret, p_term_secs, claim_id FROM unnest(bundles)
                RETURNING id, members, created_at, nullif(~rank, 0)::integer AS priority, tenant, queueflow.number_of(tenant) AS turn)
            SELECT j.id, b.created_at, NULL::timestamptz, b.priority, NULL::integer, NULL::integer, b.tenant, b.turn, now, NULL::timestamptz,
                   j.task, j.payload, j.config, j.metadata, j.idempotency_key, NULL, j.extras, NULL, NULL::timestamptz, NULL::uuid, NULL, true
            FROM leased b, LATERAL (
                SELECT id, task, payload, config::text, metadata, idempotency_key, extras::text FROM queueflow.jobs
                WHERE id BETWEEN queueflow.first_member(b.id, b.members) AND b.id OFFSET 0) j;
        END IF;
        CONTINUE WHEN rows = '{}';

        IF fed <> '{}' THEN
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
               CASE WHEN queueflow.is_parked(t.rank) THEN t.line END, CASE WHEN shared THEN t.holder END, NULL::boolean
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
    IF EXISTS (SELECT FROM queueflow.claim(p_queue, 1, 1, 1, gen_random_uuid(), NULL, '{NULL}', 0, '{}', '{}', '{}', '{}') WHERE id IS NOT NULL) THEN
        RAISE SQLSTATE 'QF001';
    END IF;
    RETURN false;
EXCEPTION WHEN SQLSTATE 'QF001' THEN
    RETURN true;
END $$;
