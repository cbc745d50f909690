-- Each of these takes parallel arrays sorted by job id, acts on the leases whose secret matches,
-- and returns the positions that it acted on. `id = ANY` with nested loops off leaves the planner
-- one way to find the leases, however empty the table looked when it planned.
-- `noted` is true if a workflow was left a note, and otherwise NULL.

CREATE FUNCTION queueflow.extend_leases(p_ids uuid[], p_secrets uuid[], p_secs integer[])
RETURNS SETOF bigint
LANGUAGE plpgsql SET enable_nestloop = off AS $$
BEGIN
    RETURN QUERY
    UPDATE queueflow.leases l
    SET expires_at = clock_timestamp() + r.secs * interval '1 second', term_secs = r.secs
    FROM unnest(p_ids, p_secrets, p_secs) WITH ORDINALITY AS r (id, secret, secs, n)
    WHERE l.id = ANY (p_ids) AND (l.id, l.secret) = (r.id, r.secret)
    RETURNING r.n;
END $$;

CREATE FUNCTION queueflow.complete_jobs(p_ids uuid[], p_secrets uuid[], p_results text[])
RETURNS TABLE (n integer, ran_secs float8, noted boolean)
LANGUAGE plpgsql SET enable_nestloop = off AS $$
DECLARE
    now timestamptz := clock_timestamp();
BEGIN
    RETURN QUERY
    WITH ended AS (
        DELETE FROM queueflow.leases l
        USING (SELECT generate_series(1, cardinality(p_ids)) AS n, unnest(p_ids) AS id,
                      unnest(p_secrets) AS secret, unnest(p_results) AS result) r
        WHERE l.id = ANY (p_ids) AND (l.id, l.secret) = (r.id, r.secret)
        RETURNING l.*, r.n, r.result
    ), finished AS (
        INSERT INTO queueflow.outcomes (id, created_at, due, finished_at, kind, status, deliveries,
                                        retries, started_at, leased_at, secret, result)
        SELECT id, created_at, due, now, kind, 'completed', deliveries + 1, retries,
               coalesce(started_at, leased_at), leased_at, secret, result
        FROM ended
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, running, completed)
        SELECT tenant, queue, -count(*), count(*) FROM ended GROUP BY tenant, queue
    )
    SELECT ended.n, date_part('epoch', now - leased_at),
           (SELECT queueflow.note_job_endings(array_agg(id)) FROM ended WHERE is_step)
    FROM ended;
END $$;

-- Ends deliveries that did not complete: each outcome is 'failed', 'expired' or 'released'.
-- A reason makes a failure final. A delay replaces the backoff, or snoozes a released job.
CREATE FUNCTION queueflow.end_attempts(
    p_ids uuid[], p_secrets uuid[], p_outcomes text[], p_errors text[], p_reasons text[], p_delays float8[])
RETURNS TABLE (n integer, ran_secs float8, queue text, place text, noted boolean)
LANGUAGE plpgsql SET enable_nestloop = off AS $$
#variable_conflict use_column
DECLARE
    now timestamptz := clock_timestamp();
BEGIN
    RETURN QUERY
    WITH ended AS (
        DELETE FROM queueflow.leases l
        USING unnest(p_ids, p_secrets, p_outcomes, p_errors, p_reasons, p_delays) WITH ORDINALITY
            AS r (id, secret, outcome, error, reason, delay, n)
        WHERE l.id = ANY (p_ids) AND (l.id, l.secret) = (r.id, r.secret)
        RETURNING l.*, r.n, r.outcome, r.error, r.reason, r.delay, r.outcome <> 'released' AS spent
    ), judged AS MATERIALIZED (
        SELECT e.*, j.task,
               CASE WHEN spent THEN j.size + octet_length(error) ELSE e.size END AS next_size,
               CASE WHEN spent THEN coalesce(started_at, leased_at) ELSE started_at END AS first_start,
               CASE WHEN NOT spent THEN CASE WHEN delay > 0 THEN now + delay * interval '1 second' ELSE due END
                    WHEN reason IS NULL AND deliveries < (j.config ->> 'max_retries')::integer
                    THEN now + coalesce(delay, queueflow.backoff(j.config, deliveries)) * interval '1 second'
               END AS next_due -- NULL: the job is dead
        FROM ended e, LATERAL (
            SELECT j.task, queueflow.full_config(j.config) AS config, queueflow.reply_size(j) AS size
            FROM queueflow.jobs j WHERE j.id = e.id LIMIT 1) j
    ), placed AS MATERIALIZED (
        SELECT *, (outcome = 'failed' AND next_due IS NOT NULL)::integer AS retried,
               CASE WHEN next_due IS NULL THEN 'outcomes' WHEN next_due > now THEN 'scheduled' ELSE 'ready' END AS place
        FROM judged
    ), recorded AS (
        INSERT INTO queueflow.attempts (job_id, started_at, ended_at, retry_at, secret, number, outcome, error)
        SELECT id, leased_at, now, CASE WHEN spent THEN next_due END, secret, deliveries + 1, outcome, error
        FROM placed
        ON CONFLICT (job_id, number, outcome) DO UPDATE
        SET started_at = excluded.started_at, ended_at = excluded.ended_at, secret = excluded.secret
    ), to_ready AS (
        INSERT INTO queueflow.ready
        SELECT id, created_at, next_due, kind, rank, next_size, deliveries + spent::integer,
               retries + retried, is_step, queue, tenant, first_start
        FROM placed WHERE place = 'ready'
    ), to_scheduled AS (
        INSERT INTO queueflow.scheduled
        SELECT id, created_at, next_due, kind, rank, next_size, deliveries + spent::integer,
               retries + retried, is_step, queue, tenant, first_start
        FROM placed WHERE place = 'scheduled'
    ), to_outcomes AS (
        INSERT INTO queueflow.outcomes (id, created_at, due, finished_at, kind, status, deliveries, retries, started_at)
        SELECT id, created_at, due, now, kind, 'failed', deliveries + 1, retries, first_start
        FROM placed WHERE place = 'outcomes'
    ), lettered AS (
        INSERT INTO queueflow.dead_letters (job_id, created_at, kind, is_step, tenant, queue, task, reason, error)
        SELECT id, now, kind, is_step, tenant, queue, task, coalesce(reason, 'max_attempts_exceeded'), error
        FROM placed WHERE place = 'outcomes'
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, running, ready, scheduled, failed, dead_letters, retries)
        SELECT tenant, queue, -count(*), count(*) FILTER (WHERE place = 'ready'),
               count(*) FILTER (WHERE place = 'scheduled'), count(*) FILTER (WHERE place = 'outcomes'),
               count(*) FILTER (WHERE place = 'outcomes'), sum(retried)
        FROM placed GROUP BY tenant, queue
    )
    SELECT n::integer, date_part('epoch', now - leased_at), queue COLLATE "default", place,
           (SELECT queueflow.note_job_endings(array_agg(id)) FROM placed WHERE is_step AND place = 'outcomes')
    FROM placed;
END $$;
