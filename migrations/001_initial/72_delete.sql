-- Removes those of the jobs that are finished, with all that hangs from them, and returns how many.
-- It passes over completed bundles. A step's job stays for as long as its workflow does, unless p_with_steps.
-- Retention leaves events to their own clock.
CREATE FUNCTION queueflow.delete_jobs(p_ids uuid[], p_with_events boolean DEFAULT true, p_with_steps boolean DEFAULT false)
RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    ignored    text;
    workflows  uuid[];
    ended      uuid[];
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
    SELECT ARRAY(SELECT id FROM removed), ARRAY(SELECT id FROM removed WHERE status <> 'completed'), EXISTS (SELECT FROM target WHERE has_extras)
    INTO p_ids, ended, any_extras;

    DELETE FROM queueflow.idempotency_keys WHERE borrowed AND holder = ANY (p_ids);
    IF p_with_events THEN
        DELETE FROM queueflow.new_events WHERE job_id = ANY (p_ids);
        DELETE FROM queueflow.events WHERE job_id = ANY (p_ids);
    END IF;
    DELETE FROM queueflow.job_logs WHERE job_id = ANY (p_ids);
    DELETE FROM queueflow.job_progress WHERE job_id = ANY (p_ids);
    DELETE FROM queueflow.attempts WHERE job_id = ANY (p_ids);
    IF any_extras THEN
        PERFORM queueflow.forget_marks(p_ids, ended), queueflow.forget_dedupe_keys(p_ids);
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

-- Removes the completed bundles with these ids, and their jobs, and returns how many jobs. Nothing else
-- hangs from those but idempotency keys and events.
CREATE FUNCTION queueflow.delete_bundles(p_ids uuid[]) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    jobs    integer;
    ignored text;
BEGIN
    WITH bundles AS (
        DELETE FROM queueflow.completed_bundles WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM queueflow.completed_bundles b WHERE (b.kind, b.created_at, b.id) = (j.kind, j.created_at, j.id))
            FROM queueflow.jobs j WHERE j.id = ANY (p_ids)))
        RETURNING id, members, kind
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, completed)
        SELECT k.tenant, k.queue, -b.jobs FROM (SELECT kind, sum(queueflow.member_count(members)) AS jobs FROM bundles GROUP BY kind) b,
             LATERAL (SELECT * FROM queueflow.kinds WHERE id = b.kind LIMIT 1) k
    ), removed AS (
        DELETE FROM queueflow.jobs WHERE ctid = ANY (ARRAY(
            SELECT j.ctid FROM bundles b, LATERAL (
                SELECT ctid FROM queueflow.jobs
                WHERE id BETWEEN queueflow.first_member(b.id, b.members) AND b.id AND queueflow.has_slot(b.members, queueflow.slot_of(id))
                OFFSET 0) j))
        RETURNING id, tenant, idempotency_key
    )
    SELECT (SELECT count(*) FROM removed), queueflow.free_keys(array_agg(tenant), array_agg(idempotency_key), array_agg(id))
    INTO jobs, ignored FROM removed WHERE idempotency_key IS NOT NULL;
    RETURN jobs;
END $$;
