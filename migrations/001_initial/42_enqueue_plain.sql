-- Whether none of the lanes has limits or events, which deal in single jobs.
CREATE FUNCTION queueflow.are_plain_lanes(p_tenants text[], p_queues text[]) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. cardinality(p_queues) LOOP
        PERFORM FROM queueflow.queues WHERE (tenant, queue) = (p_tenants[i], p_queues[i]) AND (limited OR events);
        IF FOUND THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END $$;

-- Whether new jobs may go straight to a waiting claim: nothing is ahead of them or holds them back.
CREATE FUNCTION queueflow.may_hand_over(p_tenant text, p_queue text, p_claim_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT queueflow.begin_claim(p_queue, p_claim_id) THEN
        RETURN false;
    END IF;
    RETURN NOT EXISTS (
        SELECT FROM queueflow.ready r WHERE queueflow.in_queue(r, p_queue)
        UNION ALL SELECT FROM queueflow.ready_bundles b WHERE queueflow.in_queue(b, p_queue)
        UNION ALL SELECT FROM queueflow.scheduled WHERE queue = p_queue AND due <= now()
        UNION ALL SELECT FROM queueflow.queues WHERE (tenant, queue) = (p_tenant, p_queue)
                                              AND (paused_until > now() OR limited OR events));
END $$;

-- The short way through insert_jobs, for jobs with no run_at, no step, and no extras but a trace. They come
-- in runs, each a bundle or one job at slot 0. p_runs has the position of each run's last job, and
-- p_run_bytes what its largest adds to bare_size. With p_secret they are leased at once.
-- Job i, counted from 0, was created at the time that is returned plus i microseconds, less its slot.
CREATE FUNCTION queueflow.insert_plain_jobs(
    p_tenants text[], p_queues text[], p_tasks text[], p_kinds integer[], p_kind_refs integer[], p_ids uuid[],
    p_payloads text[], p_priorities integer[], p_configs text[], p_metadatas text[], p_extras jsonb[], p_keys text[],
    p_runs integer[], p_run_bytes integer[], p_secret uuid, p_term_secs integer, p_claim_id text) RETURNS timestamptz
LANGUAGE plpgsql AS $$
DECLARE
    now     timestamptz := clock_timestamp();
    runs    queueflow.ready_bundles[];
    bundles integer := 0;
BEGIN
    INSERT INTO queueflow.jobs (id, created_at, kind, priority, tenant, queue, task, payload, config, metadata, extras, idempotency_key)
    SELECT id, now + (n - queueflow.slot_of(id)) * interval '1 microsecond', p_kinds[ref], coalesce(priority, 0),
           p_tenants[ref], p_queues[ref], p_tasks[ref], payload, config::jsonb, metadata, extras, key
    FROM (SELECT generate_series(0, cardinality(p_ids) - 1) AS n, unnest(p_ids) AS id, unnest(p_kind_refs) AS ref, unnest(p_payloads) AS payload,
                 unnest(p_priorities) AS priority, unnest(p_configs) AS config, unnest(p_metadatas) AS metadata,
                 unnest(p_extras) AS extras, unnest(p_keys) AS key) input;

    IF p_secret IS NOT NULL THEN
        INSERT INTO queueflow.leases (id, created_at, due, rank, kind, size, deliveries, retries, is_step, queue, tenant,
                                      leased_at, expires_at, secret, term_secs, claim_id, limited)
        SELECT id, created_at, created_at, ~priority, kind, queueflow.reply_size(j), 0, 0, false, queue, tenant,
               created_at, now + p_term_secs * interval '1 second', p_secret, p_term_secs, p_claim_id, false
        FROM queueflow.jobs j WHERE id = ANY (p_ids);
        INSERT INTO queueflow.count_deltas (tenant, queue, running) VALUES (p_tenants[1], p_queues[1], cardinality(p_ids));
        RETURN now;
    END IF;

    runs := ARRAY(
        SELECT (p_ids[n], greatest(1, ~((-2::bigint << slot) | 1)), now + (n - 1 - slot) * interval '1 microsecond',
                ~coalesce(p_priorities[n], 0), p_kinds[ref], queueflow.bare_size(p_tenants[ref], p_queues[ref], p_tasks[ref]) + bytes,
                p_queues[ref], p_tenants[ref])::queueflow.ready_bundles
        FROM (SELECT n, bytes, queueflow.slot_of(p_ids[n]) AS slot, p_kind_refs[n] AS ref
              FROM (SELECT unnest(p_runs) AS n, unnest(p_run_bytes) AS bytes) given) run);
    IF cardinality(runs) < cardinality(p_ids) THEN
        INSERT INTO queueflow.ready_bundles SELECT * FROM unnest(runs) WHERE members <> 1;
        GET DIAGNOSTICS bundles = ROW_COUNT;
    END IF;
    IF bundles < cardinality(runs) THEN
        INSERT INTO queueflow.ready
        SELECT id, created_at, created_at, rank, kind, size, 0, 0, false, queue, tenant FROM unnest(runs) WHERE members = 1;
    END IF;
    IF cardinality(p_kinds) = 1 THEN -- which is usual, and spares a grouping
        INSERT INTO queueflow.count_deltas (tenant, queue, ready) VALUES (p_tenants[1], p_queues[1], cardinality(p_ids));
    ELSE
        INSERT INTO queueflow.count_deltas (tenant, queue, ready)
        SELECT p_tenants[ref], p_queues[ref], count(*) FROM unnest(p_kind_refs) ref GROUP BY 1, 2;
    END IF;
    RETURN now;
END $$;
