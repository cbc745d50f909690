-- Every job with its state, read in one snapshot so that a moving job is always found.
CREATE VIEW queueflow.job_states AS
SELECT j.*, queueflow.reply_size(j) AS size, place.*,
       coalesce(place.cancel_error, (
           SELECT a.error FROM queueflow.attempts a
           WHERE place.status <> 'completed' AND place.deliveries > 0 AND a.job_id = j.id AND a.error IS NOT NULL
           ORDER BY a.number DESC LIMIT 1)) AS error,
       (SELECT a.retry_at FROM queueflow.attempts a
        WHERE place.status <> 'completed' AND place.deliveries > 0 AND a.job_id = j.id AND a.retry_at IS NOT NULL
        ORDER BY a.number DESC LIMIT 1) AS next_retry_at
FROM queueflow.jobs j, LATERAL (
    SELECT * FROM (
        SELECT 'completed'::queueflow.status AS status, j.created_at AS due, 1 AS deliveries, 0 AS retries, b.leased_at AS started_at,
               b.leased_at, b.secret, b.finished_at, coalesce(queueflow.result_at(b.results, queueflow.slot_of(j.id)), '{}') AS result,
               NULL AS cancel_error, true AS bundled
        FROM queueflow.completed_bundles b WHERE (b.kind, b.created_at) = (j.kind, j.created_at) AND queueflow.holds(b.id, b.members, j.id)
        UNION ALL
        SELECT 'pending', j.created_at, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, true
        FROM queueflow.ready_bundles b WHERE (b.kind, b.created_at) = (j.kind, j.created_at) AND queueflow.holds(b.id, b.members, j.id)
        UNION ALL
        SELECT 'running', j.created_at, 1, 0, b.leased_at, b.leased_at, b.secret, NULL, NULL, NULL, true
        FROM queueflow.leased_bundles b WHERE queueflow.holds(b.id, b.members, j.id)
    ) bundles WHERE queueflow.slot_of(j.id) > 0
    UNION ALL
    SELECT 'running', l.due, l.deliveries + 1, l.retries, coalesce(l.started_at, l.leased_at), l.leased_at, l.secret,
           NULL, NULL, NULL, false
    FROM queueflow.leases l WHERE l.id = j.id
    UNION ALL
    SELECT queueflow.waiting_status(r.deliveries), r.due, r.deliveries, r.retries, r.started_at,
           NULL, NULL, NULL, NULL, NULL, false
    FROM queueflow.ready r WHERE (r.kind, r.created_at, r.id) = (j.kind, j.created_at, j.id)
    UNION ALL
    SELECT o.status, o.due, o.deliveries, o.retries, o.started_at, o.leased_at, o.secret,
           o.finished_at, CASE WHEN o.status = 'completed' THEN coalesce(o.result, '{}') END, o.error, false
    FROM unnest('{completed,failed,cancelled}'::queueflow.status[]) AS final (status), LATERAL (
        SELECT * FROM queueflow.outcomes o
        WHERE (o.kind, o.status, o.created_at, o.id) = (j.kind, final.status, j.created_at, j.id)
        LIMIT 1) o
    UNION ALL
    SELECT queueflow.waiting_status(s.deliveries), s.due, s.deliveries, s.retries, s.started_at,
           NULL, NULL, NULL, NULL, NULL, false
    FROM queueflow.scheduled s WHERE (s.kind, s.created_at, s.id) = (j.kind, j.created_at, j.id)
    LIMIT 1) place;

CREATE VIEW queueflow.job_status AS
SELECT id, tenant, queue, task, status::text, priority, payload::json, result::json,
       coalesce(metadata, '{}')::json AS metadata, queueflow.full_config(config) AS config,
       idempotency_key, error AS error_message, deliveries AS delivery_count,
       retries AS retry_count, created_at, due AS scheduled_at, started_at,
       finished_at AS completed_at, next_retry_at, workflow_id, step ->> 'name' AS workflow_step,
       extras ->> 'key' AS key, coalesce(extras -> 'tags', '[]') AS tags
FROM queueflow.job_states;
COMMENT ON VIEW queueflow.job_status IS 'One row per job. The supported way to read jobs in SQL.';

CREATE VIEW queueflow.totals AS
SELECT tenant, queue, sum(scheduled)::bigint AS scheduled, sum(ready)::bigint AS ready,
       sum(running)::bigint AS running, sum(completed)::bigint AS completed,
       sum(failed)::bigint AS failed, sum(cancelled)::bigint AS cancelled,
       sum(retries)::bigint AS retries, sum(dead_letters)::bigint AS dead_letters
FROM (SELECT * FROM queueflow.counts UNION ALL SELECT * FROM queueflow.count_deltas) c
GROUP BY tenant, queue;
