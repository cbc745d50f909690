-- Cancels those of the jobs that have one of the given live statuses, and returns their ids.
-- A job that moves meanwhile is followed until it is caught or has another status.
CREATE FUNCTION queueflow.cancel_jobs(p_ids uuid[], p_statuses queueflow.status[], p_error text,
                                      OUT cancelled uuid[], OUT wake text[])
LANGUAGE plpgsql AS $$
DECLARE
    bundled_ids uuid[];
    caught_ids  uuid[];
BEGIN
    LOOP
        SELECT array_agg(id), array_agg(id) FILTER (WHERE bundled) INTO p_ids, bundled_ids
        FROM queueflow.job_states WHERE id = ANY (p_ids) AND status = ANY (p_statuses);
        EXIT WHEN p_ids IS NULL;
        PERFORM queueflow.unbundle_live(bundled_ids);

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
    PERFORM queueflow.mark_ended(cancelled, 'cancelled');
END $$;
