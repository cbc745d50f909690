-- A day of one tenant's jobs, on 10 queues of 3 tasks each. One job in 7 has a key and a tag, and one
-- finished job in 101 has failed, except among the eighth that are in bundles. It is a format for: finished jobs, waiting jobs, tenant.

INSERT INTO queueflow.kinds (tenant, queue, task)
SELECT '%[3]s', 'queue-' || mod(n, 10), 'task-' || n / 10 FROM generate_series(0, 29) n ORDER BY n;

CREATE TEMPORARY VIEW history AS
SELECT n, bundled, lpad(to_hex(n), 32, '0')::uuid AS id, now() - interval '1 day' * (1 - m::float8 / (%[1]d + %[2]d)) AS at,
       1 + mod(m, 30) AS kind, '%[3]s' AS tenant, 'queue-' || mod(m, 10) AS queue, 'task-' || mod(m, 30) / 10 AS task,
       CASE WHEN m > %[1]d THEN 'pending' WHEN mod(n, 101) = 1 AND NOT bundled THEN 'failed' ELSE 'completed' END AS status,
       mod(n, 7) = 0 AND NOT bundled AS marked, 'the upstream answered with status ' || 500 + mod(n, 4) AS error
FROM (SELECT n, bundled, CASE WHEN bundled THEN n - mod(n, 256) ELSE n END AS m
      FROM (SELECT n, mod(n, 512) BETWEEN 257 AND 318 AS bundled FROM (SELECT generate_series(1, %[1]d + %[2]d) AS n) numbers) b) m;

INSERT INTO queueflow.jobs (id, created_at, kind, priority, tenant, queue, task, payload, extras)
SELECT id, at, kind, 0, tenant, queue, task, concat('{"n":', n, ',"to":"user@example.com","body":"', repeat('x', 56), '"}'),
       CASE WHEN marked THEN jsonb_build_object('key', 'key-' || mod(n, 1001), 'tags', jsonb_build_array('tag-' || mod(n, 11))) END
FROM history;

INSERT INTO queueflow.job_tags SELECT * FROM queueflow.marks_of_jobs(ARRAY(SELECT id FROM history WHERE marked)) WHERE tag <> '';
SELECT queueflow.mark_ended(ARRAY(SELECT id FROM history WHERE status = 'failed' AND marked), 'failed');

INSERT INTO queueflow.outcomes (id, created_at, due, finished_at, kind, status, deliveries, retries, started_at, leased_at)
SELECT id, at, at, at, kind, status::queueflow.status, 1, 0, at, CASE WHEN status = 'completed' THEN at END
FROM history WHERE status <> 'pending' AND NOT bundled;

INSERT INTO queueflow.ready (id, created_at, due, rank, kind, size, deliveries, retries, is_step, queue, tenant)
SELECT id, at, at, -1, kind, 600, 0, 0, false, queue, tenant FROM history WHERE status = 'pending' AND NOT bundled;

WITH bundles AS (
    SELECT lpad(to_hex(max(n)), 32, '0')::uuid AS id, bit_or(1::bigint << mod(n, 256)) AS members, at, kind, queue, tenant, status
    FROM history WHERE bundled GROUP BY at, kind, queue, tenant, status
), waiting AS (
    INSERT INTO queueflow.ready_bundles SELECT id, members, at, -1, kind, 600, queue, tenant FROM bundles WHERE status = 'pending'
)
INSERT INTO queueflow.completed_bundles SELECT id, members, at, at, at, id, kind FROM bundles WHERE status = 'completed';

WITH letters AS (
    INSERT INTO queueflow.dead_letters (job_id, created_at, kind, is_step, tenant, queue, task, reason, error)
    SELECT id, at, kind, false, tenant, queue, task, 'non_retryable', error FROM history WHERE status = 'failed'
    RETURNING *
)
INSERT INTO queueflow.attempts (job_id, started_at, ended_at, secret, number, outcome, error)
SELECT job_id, created_at, created_at, job_id, 1, 'failed', error FROM letters;

WITH by_minute AS (
    INSERT INTO queueflow.minutes (minute, expires_at, tenant, queue, completed, failed, retried, growth)
    SELECT date_trunc('minute', at), now() + interval '1 hour', tenant, queue, count(*) FILTER (WHERE status = 'completed'),
           count(*) FILTER (WHERE status = 'failed'), 0, count(*) FILTER (WHERE status = 'pending')
    FROM history GROUP BY 1, 3, 4
    RETURNING *
)
INSERT INTO queueflow.counts (tenant, queue, ready, completed, failed, dead_letters)
SELECT tenant, queue, sum(growth), sum(completed), sum(failed), sum(failed) FROM by_minute GROUP BY tenant, queue;
