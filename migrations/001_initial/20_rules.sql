-- The first statement of each of our transactions. A queue's tables swing between empty and huge
-- faster than statistics can follow, so plans are pinned: every query is written to have one
-- index path, and other paths are switched off. The settings end with the transaction, which
-- makes them safe behind a pooler.
CREATE FUNCTION queueflow.prepare_transaction(lock_timeout_ms integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    ignored text;
BEGIN
    ignored := set_config('enable_seqscan', 'off', true)
        || set_config('enable_bitmapscan', 'off', true)
        || set_config('enable_sort', 'off', true)
        || set_config('jit', 'off', true)
        || set_config('max_parallel_workers_per_gather', '0', true)
        || set_config('plan_cache_mode', 'force_generic_plan', true)
        || set_config('lock_timeout', lock_timeout_ms::text, true);
END $$;

-- Advisory locks are shared with whatever else uses the database, so ours carry a prefix.
CREATE FUNCTION queueflow.lock_id(topic text, name text) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT hashtextextended('queueflow ' || topic || ' ' || name COLLATE "C", 0)
$$;

CREATE FUNCTION queueflow.full_config(config jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE AS $$
    SELECT '{"max_retries": 3, "retry_delay_secs": 60, "retry_max_delay_secs": 3600,
             "retry_backoff": "exponential", "jitter_factor": 0.1, "timeout_secs": 300}'::jsonb
        || coalesce(config, '{}')
$$;

CREATE FUNCTION queueflow.timeout_of(config jsonb) RETURNS integer
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN queueflow.full_config(config) -> 'timeout_secs';
END $$;

-- When a lease ends if it gets p_secs from now. An enforced timeout cannot be put off.
CREATE FUNCTION queueflow.lease_end(p_now timestamptz, p_secs integer, p_leased_at timestamptz, p_max_secs integer)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT least(p_now + p_secs * interval '1 second', p_leased_at + p_max_secs * interval '1 second')
$$;

-- Seconds before retry n, counted from 0. At the cap, jitter spreads downwards only.
CREATE FUNCTION queueflow.backoff(config jsonb, n integer) RETURNS float8
LANGUAGE plpgsql AS $$
DECLARE
    cap    float8 := config ->> 'retry_max_delay_secs';
    jitter float8 := config ->> 'jitter_factor';
    delay  float8 := least(cap, (config ->> 'retry_delay_secs')::float8 *
        CASE config ->> 'retry_backoff' WHEN 'fixed' THEN 1 WHEN 'linear' THEN n + 1
                                        ELSE 2::float8 ^ least(n, 62) END);
    low    float8 := delay * (1 - jitter);
BEGIN
    RETURN low + random() * (least(cap, delay * (1 + jitter)) - low);
END $$;

-- About how many bytes a job takes in a reply, with no payload or anything else optional.
CREATE FUNCTION queueflow.bare_size(tenant text, queue text, task text) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$ SELECT 600 + octet_length(tenant) + octet_length(queue) + octet_length(task) $$;

-- With all that it was created with. Declared IMMUTABLE, it would not be inlined, since pg_column_size is not.
CREATE FUNCTION queueflow.reply_size(j queueflow.jobs) RETURNS integer
LANGUAGE sql STABLE AS $$
    SELECT queueflow.bare_size(j.tenant, j.queue, j.task) + octet_length(j.payload) + coalesce(octet_length(j.metadata), 0)
        + coalesce(octet_length(j.idempotency_key), 0) + coalesce((j.step -> 'context_bytes')::integer, 0)
        + coalesce(pg_column_size(j.extras), 0)
$$;

CREATE FUNCTION queueflow.waiting_status(deliveries integer) RETURNS queueflow.status
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN deliveries > 0 THEN 'retrying'::queueflow.status ELSE 'pending' END
$$;
