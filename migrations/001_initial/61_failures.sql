-- Ends deliveries that did not complete: each outcome is 'failed', 'expired' or 'released'.
-- A reason makes a failure final. A delay replaces the backoff, or snoozes a released job.
-- handed_back names the queues in which a job went back to its old place.
CREATE FUNCTION queueflow.end_attempts(
    p_ids uuid[], p_secrets uuid[], p_outcomes text[], p_errors text[], p_reasons text[], p_delays float8[],
    OUT positions integer[], OUT ran_secs float8[], OUT dead integer, OUT retrying integer, OUT handed_back text[], OUT wake text[])
LANGUAGE plpgsql SET enable_nestloop = off AS $$
DECLARE
    now    timestamptz := clock_timestamp();
    marked uuid[]; -- the dead that have a key or tags
BEGIN
    WITH ended AS (
        DELETE FROM queueflow.leases l
        USING unnest(p_ids, p_secrets, p_outcomes, p_errors, p_reasons, p_delays) WITH ORDINALITY
            AS r (id, secret, outcome, error, reason, delay, n)
        WHERE l.id = ANY (p_ids) AND (l.id, l.secret) = (r.id, r.secret)
        RETURNING l.*, r.n, r.outcome, r.error, r.reason, r.delay, r.outcome <> 'released' AS spent
    ), judged AS MATERIALIZED (
        SELECT e.*, j.task, j.is_marked,
               CASE WHEN spent THEN j.size + octet_length(error) ELSE e.size END AS next_size,
               CASE WHEN spent THEN coalesce(started_at, leased_at) ELSE started_at END AS first_start,
               CASE WHEN NOT spent THEN start_by END AS next_start_by,
               CASE WHEN NOT spent THEN CASE WHEN delay > 0 THEN now + delay * interval '1 second' ELSE due END
                    WHEN reason IS NULL AND deliveries < (j.config ->> 'max_retries')::integer
                    THEN now + coalesce(delay, queueflow.backoff(j.config, deliveries)) * interval '1 second'
               END AS next_due -- NULL: the job is dead
        FROM ended e, LATERAL (
            SELECT j.task, j.extras ?| '{key,tags}' AS is_marked, queueflow.full_config(j.config) AS config, queueflow.reply_size(j) AS size
            FROM queueflow.jobs j WHERE j.id = e.id LIMIT 1) j
    ), placed AS MATERIALIZED (
        SELECT *, queueflow.entry_rank(tenant, queue, line, rank) AS next_rank,
               (outcome = 'failed' AND next_due IS NOT NULL)::integer AS retried,
               CASE WHEN next_due IS NULL THEN 'outcomes' WHEN next_due > now THEN 'scheduled' ELSE 'ready' END AS destination
        FROM judged
    ), recorded AS (
        INSERT INTO queueflow.attempts (job_id, started_at, ended_at, retry_at, secret, number, outcome, error)
        SELECT id, leased_at, now, CASE WHEN spent THEN next_due END, secret, deliveries + 1, outcome, error
        FROM placed
        ON CONFLICT (job_id, number, outcome) DO UPDATE
        SET started_at = excluded.started_at, ended_at = excluded.ended_at, secret = excluded.secret
    ), to_ready AS (
        INSERT INTO queueflow.ready
        SELECT id, created_at, next_due, next_rank, kind, next_size, deliveries + spent::integer,
               retries + retried, is_step, queue, tenant, first_start, line, in_line, next_start_by, max_secs
        FROM placed WHERE destination = 'ready'
    ), to_scheduled AS (
        INSERT INTO queueflow.scheduled
        SELECT id, created_at, next_due, next_rank, kind, next_size, deliveries + spent::integer,
               retries + retried, is_step, queue, tenant, first_start, line, in_line, next_start_by, max_secs
        FROM placed WHERE destination = 'scheduled'
    ), to_outcomes AS (
        INSERT INTO queueflow.outcomes (id, created_at, due, finished_at, kind, status, deliveries, retries, started_at)
        SELECT id, created_at, due, now, kind, 'failed', deliveries + 1, retries, first_start
        FROM placed WHERE destination = 'outcomes'
    ), lettered AS (
        INSERT INTO queueflow.dead_letters (job_id, created_at, kind, is_step, tenant, queue, task, reason, error, line)
        SELECT id, now, kind, is_step, tenant, queue, task, coalesce(reason, 'max_attempts_exceeded'), error, line
        FROM placed WHERE destination = 'outcomes'
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, running, ready, scheduled, failed, dead_letters, retries)
        SELECT tenant, queue, -count(*), count(*) FILTER (WHERE destination = 'ready'),
               count(*) FILTER (WHERE destination = 'scheduled'), count(*) FILTER (WHERE destination = 'outcomes'),
               count(*) FILTER (WHERE destination = 'outcomes'), sum(retried)
        FROM placed GROUP BY tenant, queue
    )
    SELECT array_agg(n), array_agg(date_part('epoch', now - leased_at)) FILTER (WHERE outcome = 'failed'),
           count(*) FILTER (WHERE destination = 'outcomes'), count(*) FILTER (WHERE spent AND destination <> 'outcomes'),
           array_agg(DISTINCT queue) FILTER (WHERE NOT spent AND destination = 'ready'),
           array_agg(DISTINCT queue) FILTER (WHERE destination = 'ready') || queueflow.after_moves(
               array_agg((id, tenant, queue,
                          CASE WHEN destination = 'outcomes' THEN 'failed' ELSE queueflow.waiting_status(deliveries + spent::integer) END,
                          now, CASE WHEN queueflow.is_parked(greatest(rank, next_rank)) THEN line END, is_step, limited)::queueflow.move)
               FILTER (WHERE is_step OR limited OR queueflow.is_parked(greatest(rank, next_rank)) OR EXISTS (SELECT FROM queueflow.feeds))),
           array_agg(id) FILTER (WHERE is_marked AND destination = 'outcomes')
    INTO positions, ran_secs, dead, retrying, handed_back, wake, marked FROM placed;
    PERFORM queueflow.mark_ended(marked, 'failed');
END $$;
