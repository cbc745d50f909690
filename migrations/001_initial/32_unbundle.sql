-- Whatever does not deal in whole bundles first breaks them up, and then works on single rows.
-- A job never goes back into a bundle.

-- Waits for the transaction's turn at a queue's ready bundles, and says whether it came. Turns only keep
-- claims in order, so a transaction gives up on one that is stuck, and then waits for no other.
CREATE FUNCTION queueflow.await_bundles(p_queue text) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '50ms' AS $$
BEGIN
    IF current_setting('queueflow.gave_up', true) = 'on' THEN
        RETURN false;
    END IF;
    PERFORM pg_advisory_xact_lock(queueflow.lock_id('bundles', p_queue));
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    PERFORM set_config('queueflow.gave_up', 'on', true);
    RETURN false;
END $$;

-- Puts the jobs of bundles, whose rows the caller has removed, in `ready`.
CREATE FUNCTION queueflow.ready_singly(p_bundles queueflow.ready_bundles[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO queueflow.ready
    SELECT member, created_at, created_at, rank, kind, size, 0, 0, false, queue, tenant
    FROM unnest(p_bundles) b, queueflow.member_ids(b.id, b.members) member;
END $$;

-- The same for `leases`.
CREATE FUNCTION queueflow.lease_singly(p_bundles queueflow.leased_bundles[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO queueflow.leases (id, created_at, due, rank, kind, size, deliveries, retries, is_step, queue, tenant,
                                  leased_at, expires_at, secret, term_secs, claim_id, limited)
    SELECT member, created_at, created_at, rank, kind, size, 0, 0, false, queue, tenant,
           leased_at, expires_at, secret, term_secs, claim_id, false
    FROM unnest(p_bundles) b, queueflow.member_ids(b.id, b.members) member;
END $$;

-- Breaks up a lane's first bundles from a floor, until they have yielded p_jobs.
CREATE FUNCTION queueflow.unbundle_first(p_queue text, p_tenant text, p_jobs integer, p_floor queueflow.spot) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    bundle  queueflow.ready_bundles;
    bundles queueflow.ready_bundles[];
BEGIN
    WHILE p_jobs > 0 LOOP
        DELETE FROM queueflow.ready_bundles WHERE ctid = (
            SELECT ctid FROM queueflow.ready_bundles b
            WHERE queueflow.in_lane(b, p_tenant, p_queue) AND (rank, created_at) >= (p_floor.rank, p_floor.due)
            ORDER BY rank, created_at, id LIMIT 1 FOR UPDATE SKIP LOCKED)
        RETURNING * INTO bundle;
        EXIT WHEN NOT FOUND;
        bundles := bundles || bundle;
        p_jobs := p_jobs - queueflow.member_count(bundle.members);
    END LOOP;
    IF bundles IS NOT NULL THEN
        PERFORM queueflow.ready_singly(bundles);
    END IF;
END $$;

-- Breaks up the ready and leased bundles that hold the jobs. One that changes meanwhile is missed.
CREATE FUNCTION queueflow.unbundle_live(p_ids uuid[]) RETURNS void
LANGUAGE plpgsql STRICT AS $$
DECLARE
    leased  queueflow.leased_bundles[];
    waiting queueflow.ready_bundles[];
    rows    tid[];
    queues  text[];
BEGIN
    WITH removed AS (
        DELETE FROM queueflow.leased_bundles b WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM queueflow.leased_bundles b WHERE queueflow.holds(b.id, b.members, job) FOR UPDATE)
            FROM unnest(p_ids) job ORDER BY job))
        RETURNING b)
    SELECT array_agg(b) INTO leased FROM removed;
    PERFORM queueflow.lease_singly(leased);

    SELECT array_agg(b.ctid), array_agg(DISTINCT j.queue) INTO rows, queues FROM queueflow.jobs j, LATERAL (
        SELECT ctid FROM queueflow.ready_bundles b
        WHERE (b.kind, b.created_at) = (j.kind, j.created_at) AND queueflow.holds(b.id, b.members, j.id) LIMIT 1) b
    WHERE j.id = ANY (p_ids);
    PERFORM queueflow.await_bundles(queue) FROM unnest(queues) queue;
    WITH removed AS (DELETE FROM queueflow.ready_bundles b WHERE ctid = ANY (rows) RETURNING b)
    SELECT array_agg(b) INTO waiting FROM removed;
    PERFORM queueflow.ready_singly(waiting);
END $$;

-- Breaks up the completed bundles that hold the jobs.
CREATE FUNCTION queueflow.unbundle_completed(p_ids uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH removed AS (
        DELETE FROM queueflow.completed_bundles WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM queueflow.completed_bundles b
                    WHERE (b.kind, b.created_at) = (j.kind, j.created_at) AND queueflow.holds(b.id, b.members, j.id))
            FROM queueflow.jobs j WHERE j.id = ANY (p_ids)))
        RETURNING *)
    INSERT INTO queueflow.outcomes (id, created_at, due, finished_at, kind, status, deliveries, retries, started_at, leased_at, secret, result)
    SELECT member, created_at, created_at, finished_at, kind, 'completed', 1, 0, leased_at, leased_at, secret,
           queueflow.result_at(results, queueflow.slot_of(member))
    FROM removed b, queueflow.member_ids(b.id, b.members) member;
END $$;
