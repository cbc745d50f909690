-- Each of these takes parallel arrays sorted by job id, acts on the leases whose secret matches,
-- and returns the positions that it acted on. `id = ANY` with nested loops off leaves the planner
-- one way to find the leases, however empty the table looked when it planned.
-- `wake` is from after_moves.

CREATE FUNCTION queueflow.extend_leases(p_ids uuid[], p_secrets uuid[], p_secs integer[])
RETURNS SETOF bigint
LANGUAGE plpgsql SET enable_nestloop = off AS $$
BEGIN
    RETURN QUERY
    UPDATE queueflow.leases l
    SET expires_at = queueflow.lease_end(clock_timestamp(), r.secs, l.leased_at, l.max_secs), term_secs = r.secs
    FROM unnest(p_ids, p_secrets, p_secs) WITH ORDINALITY AS r (id, secret, secs, n)
    WHERE l.id = ANY (p_ids) AND (l.id, l.secret) = (r.id, r.secret)
      AND (l.leased_at + l.max_secs * interval '1 second' <= clock_timestamp()) IS NOT TRUE
    RETURNING r.n;
END $$;

CREATE FUNCTION queueflow.complete_jobs(p_ids uuid[], p_secrets uuid[], p_results text[],
                                        OUT positions integer[], OUT ran_secs float8[], OUT wake text[])
LANGUAGE plpgsql SET enable_nestloop = off AS $$
DECLARE
    now timestamptz := clock_timestamp();
BEGIN
    WITH ended AS (
        DELETE FROM queueflow.leases l
        USING (SELECT generate_series(1, cardinality(p_ids)) AS n, unnest(p_ids) AS id,
                      unnest(p_secrets) AS secret, unnest(p_results) AS result) r
        WHERE l.id = ANY (p_ids) AND (l.id, l.secret) = (r.id, r.secret)
        RETURNING l.id, l.created_at, l.due, l.leased_at, l.secret, l.rank, l.kind, l.deliveries, l.retries, r.n,
                  l.is_step, l.limited, l.tenant, l.queue, l.started_at, l.line, r.result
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
    SELECT array_agg(n), array_agg(date_part('epoch', now - leased_at)), queueflow.after_moves(
        array_agg((id, tenant, queue, 'completed', now, queueflow.line_to_turn(tenant, queue, line, rank), is_step, limited)::queueflow.move)
        FILTER (WHERE is_step OR limited OR line IS NOT NULL OR EXISTS (SELECT FROM queueflow.feeds)))
    INTO positions, ran_secs, wake FROM ended;
END $$;
