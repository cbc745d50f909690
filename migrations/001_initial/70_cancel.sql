-- Cancels those of the jobs that have one of the given live statuses, and returns their ids.
-- A job that moves meanwhile is followed until it is caught or has another status.
CREATE FUNCTION queueflow.cancel_jobs(p_ids uuid[], p_statuses queueflow.status[], p_error text,
                                      OUT cancelled uuid[], OUT wake text[])
LANGUAGE plpgsql AS $$
DECLARE
    caught_ids uuid[];
BEGIN
    LOOP
        p_ids := ARRAY(SELECT id FROM queueflow.job_states WHERE id = ANY (p_ids) AND status = ANY (p_statuses));
        EXIT WHEN cardinality(p_ids) = 0;

        WITH target AS MATERIALIZED (
            SELECT kind, created_at, id FROM queueflow.jobs WHERE id = ANY (p_ids)
        ), from_leases AS (
            DELETE FROM queueflow.leases WHERE id = ANY (p_ids) AND 'running' = ANY (p_statuses) RETURNING *
        ), from_scheduled AS (
            DELETE FROM queueflow.scheduled
            WHERE ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM queueflow.scheduled s
                        WHERE (s.kind, s.created_at, s.id) = (t.kind, t.created_at, t.id)) FROM target t))
              AND queueflow.waiting_status(deliveries) = ANY (p_statuses)
            RETURNING *
        ), from_ready AS (
            DELETE FROM queueflow.ready
            WHERE ctid = ANY (ARRAY(
                SELECT (SELECT ctid FROM queueflow.ready r
                        WHERE (r.kind, r.created_at, r.id) = (t.kind, t.created_at, t.id)) FROM target t))
              AND queueflow.waiting_status(deliveries) = ANY (p_statuses)
            RETURNING *
        ), caught AS (
            SELECT 'leases' AS source, id, created_at, due, kind, deliveries + 1 AS deliveries, retries,
                   is_step, queue, tenant, coalesce(started_at, leased_at) AS started_at, leased_at, secret, rank, line, limited
            FROM from_leases
            UNION ALL
            SELECT 'scheduled', id, created_at, due, kind, deliveries, retries, is_step, queue, tenant, started_at, NULL, NULL, rank, line, false
            FROM from_scheduled
            UNION ALL
            SELECT 'ready', id, created_at, due, kind, deliveries, retries, is_step, queue, tenant, started_at, NULL, NULL, rank, line, false
            FROM from_ready
        ), finished AS (
            INSERT INTO queueflow.outcomes (id, created_at, due, finished_at, kind, status, deliveries,
                                            retries, started_at, leased_at, secret, error)
            SELECT id, created_at, due, clock_timestamp(), kind, 'cancelled', deliveries, retries,
                   started_at, leased_at, secret, p_error
            FROM caught
        ), counted AS (
            INSERT INTO queueflow.count_deltas (tenant, queue, running, scheduled, ready, cancelled)
            SELECT tenant, queue, -count(*) FILTER (WHERE source = 'leases'),
                   -count(*) FILTER (WHERE source = 'scheduled'), -count(*) FILTER (WHERE source = 'ready'), count(*)
            FROM caught GROUP BY tenant, queue
        )
        SELECT array_agg(id), wake || queueflow.after_moves(array_agg(
            (id, tenant, queue, 'cancelled', clock_timestamp(), queueflow.line_to_turn(tenant, queue, line, rank), is_step, limited)::queueflow.move))
        INTO caught_ids, wake FROM caught;
        cancelled := cancelled || caught_ids;
    END LOOP;
END $$;

-- Removes those of the jobs that are finished, with all that hangs from them, and returns how many.
-- A step's job stays for as long as its workflow does, unless p_with_steps.
-- Retention leaves events to their own clock.
CREATE FUNCTION queueflow.delete_jobs(p_ids uuid[], p_with_events boolean DEFAULT true, p_with_steps boolean DEFAULT false)
RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    ignored    text;
    workflows  uuid[];
    any_extras boolean;
BEGIN
    -- Not through job_states, which would first look for each job in every live place.
    WITH target AS MATERIALIZED (
        SELECT extras IS NOT NULL AS has_extras, coalesce(
            (SELECT ctid FROM queueflow.outcomes o WHERE (o.kind, o.status, o.created_at, o.id) = (j.kind, 'completed', j.created_at, j.id)),
            (SELECT ctid FROM queueflow.outcomes o WHERE (o.kind, o.status, o.created_at, o.id) = (j.kind, 'failed', j.created_at, j.id)),
            (SELECT ctid FROM queueflow.outcomes o WHERE (o.kind, o.status, o.created_at, o.id) = (j.kind, 'cancelled', j.created_at, j.id))
        ) AS outcome
        FROM queueflow.jobs j WHERE j.id = ANY (p_ids)
          AND (p_with_steps OR j.workflow_id IS NULL OR (SELECT true FROM queueflow.workflows WHERE id = j.workflow_id) IS NULL)
    ), removed AS (
        DELETE FROM queueflow.outcomes WHERE ctid = ANY (ARRAY(SELECT outcome FROM target))
        RETURNING id, kind, status, retries
    ), letters AS (
        DELETE FROM queueflow.dead_letters
        WHERE job_id = ANY (ARRAY(SELECT id FROM removed WHERE status = 'failed')) RETURNING tenant, queue, line
    ), freed AS ( -- a dead letter may have been holding its line
        INSERT INTO queueflow.turns SELECT DISTINCT now(), line, tenant, queue FROM letters
        WHERE line IS NOT NULL AND queueflow.is_by_key(tenant, queue)
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, completed, failed, cancelled, retries, dead_letters)
        SELECT k.tenant, k.queue, -completed, -failed, -cancelled, -retries, 0
        FROM (SELECT kind, count(*) FILTER (WHERE status = 'completed') AS completed,
                     count(*) FILTER (WHERE status = 'failed') AS failed,
                     count(*) FILTER (WHERE status = 'cancelled') AS cancelled, sum(retries) AS retries
              FROM removed GROUP BY kind) r,
             LATERAL (SELECT * FROM queueflow.kinds WHERE id = r.kind LIMIT 1) k
        UNION ALL
        SELECT tenant, queue, 0, 0, 0, 0, -count(*) FROM letters GROUP BY tenant, queue
    )
    SELECT ARRAY(SELECT id FROM removed), EXISTS (SELECT FROM target WHERE has_extras) INTO p_ids, any_extras;

    DELETE FROM queueflow.idempotency_keys WHERE borrowed AND holder = ANY (p_ids);
    IF p_with_events THEN
        DELETE FROM queueflow.new_events WHERE job_id = ANY (p_ids);
        DELETE FROM queueflow.events WHERE job_id = ANY (p_ids);
    END IF;
    DELETE FROM queueflow.job_logs WHERE job_id = ANY (p_ids);
    DELETE FROM queueflow.job_progress WHERE job_id = ANY (p_ids);
    DELETE FROM queueflow.attempts WHERE job_id = ANY (p_ids);
    IF any_extras THEN
        PERFORM queueflow.forget_extras(p_ids);
    END IF;
    WITH removed AS (
        DELETE FROM queueflow.jobs WHERE id = ANY (p_ids) RETURNING id, tenant, idempotency_key, workflow_id
    )
    SELECT queueflow.free_keys(array_agg(tenant), array_agg(idempotency_key), array_agg(id)),
           ARRAY(SELECT DISTINCT workflow_id FROM removed WHERE workflow_id IS NOT NULL)
    INTO ignored, workflows FROM removed WHERE idempotency_key IS NOT NULL;
    IF workflows <> '{}' THEN
        PERFORM queueflow.delete_unused_contexts(workflows);
    END IF;
    RETURN cardinality(p_ids);
END $$;
