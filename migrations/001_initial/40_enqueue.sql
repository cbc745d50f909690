CREATE FUNCTION queueflow.kind_of(p_tenant text, p_queue text, p_task text) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    -- A list reads every kind that matches, so a queue gets only so many.
    max_kinds CONSTANT integer := 200;
    kind integer;
BEGIN
    SELECT id INTO kind FROM queueflow.kinds
    WHERE (tenant, queue, task) = (p_tenant, p_queue, p_task) LIMIT 1;
    IF FOUND THEN
        RETURN kind;
    END IF;
    IF p_task <> '' AND max_kinds <=
        (SELECT count(*) FROM queueflow.kinds WHERE (tenant, queue) = (p_tenant, p_queue)) THEN
        RETURN queueflow.kind_of(p_tenant, p_queue, '');
    END IF;
    INSERT INTO queueflow.kinds (tenant, queue, task) VALUES (p_tenant, p_queue, p_task)
    RETURNING id INTO kind;
    RETURN kind;
END $$;

-- Gives each idempotency key to the first id that asks for it. Returns, for each id, the holder of
-- its key, which is the id itself if it won or has no key.
CREATE FUNCTION queueflow.take_keys(p_scope text, p_tenants text[], p_keys text[], p_ids uuid[]) RETURNS uuid[]
LANGUAGE plpgsql AS $$
DECLARE
    holders uuid[];
BEGIN
    LOOP
        INSERT INTO queueflow.idempotency_keys (holder, tenant, key, scope)
        SELECT id, tenant, key, p_scope
        FROM unnest(p_tenants, p_keys, p_ids) WITH ORDINALITY AS asker (tenant, key, id, n)
        WHERE key IS NOT NULL
        ORDER BY tenant COLLATE "C", key COLLATE "C", n
        ON CONFLICT DO NOTHING;

        holders := ARRAY(
            SELECT CASE WHEN asker.key IS NULL THEN asker.id ELSE (
                SELECT k.holder FROM queueflow.idempotency_keys k
                WHERE (k.tenant, k.key, k.scope) = (asker.tenant, asker.key, p_scope)) END
            FROM unnest(p_tenants, p_keys, p_ids) AS asker (tenant, key, id));
        -- Retention may have removed a holder between the two statements.
        IF array_position(holders, NULL) IS NULL THEN
            PERFORM queueflow.await_standby();
            RETURN holders;
        END IF;
    END LOOP;
END $$;

CREATE FUNCTION queueflow.free_keys(p_tenants text[], p_keys text[], p_holders uuid[]) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM queueflow.idempotency_keys WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM queueflow.idempotency_keys k WHERE (k.tenant, k.key, k.holder) = (h.tenant, h.key, h.id))
        FROM unnest(p_tenants, p_keys, p_holders) AS h (tenant, key, id)))
$$;

-- Returns NULL if the key is now ours, and otherwise the jobs of the batch that holds it.
CREATE FUNCTION queueflow.take_batch_key(p_tenant text, p_key text, p_ids uuid[]) RETURNS uuid[]
LANGUAGE plpgsql AS $$
DECLARE
    earlier uuid[];
BEGIN
    LOOP
        INSERT INTO queueflow.batch_keys VALUES (p_tenant, p_key, clock_timestamp(), p_ids)
        ON CONFLICT DO NOTHING;
        EXIT WHEN FOUND;
        SELECT job_ids INTO earlier FROM queueflow.batch_keys WHERE (tenant, key) = (p_tenant, p_key);
        EXIT WHEN FOUND;
    END LOOP;
    PERFORM queueflow.await_standby();
    RETURN earlier;
END $$;

-- Creates jobs. The first three arrays name the kinds in use, and p_kind_refs points each job at one.
-- An optional array may end early: the rest is NULL.
-- `holders` is NULL if no key was involved. Otherwise it has the id to answer with for each job,
-- and a job was created only if that id is its own.
-- Job i was created at `now` plus i microseconds. For p_runs and what follows it, see insert_plain_jobs.
CREATE FUNCTION queueflow.insert_jobs(
    p_tenants text[], p_queues text[], p_tasks text[], p_kind_refs integer[], p_ids uuid[],
    p_payloads text[], p_priorities integer[], p_run_ats timestamptz[], p_configs text[],
    p_metadatas text[], p_extras jsonb[], p_steps jsonb[], p_keys text[], p_key_scope text, p_batch_key text,
    p_runs integer[] DEFAULT NULL, p_run_bytes integer[] DEFAULT NULL,
    p_secret uuid DEFAULT NULL, p_term_secs integer DEFAULT NULL, p_claim_id text DEFAULT NULL,
    OUT holders uuid[], OUT batch_replayed boolean, OUT handed_over boolean, OUT now timestamptz, OUT wake text[])
LANGUAGE plpgsql AS $$
DECLARE
    kinds      integer[];
    by_key     boolean[];
    deduped    record;
    superseded uuid[];
BEGIN
    IF p_batch_key IS NOT NULL THEN
        holders := queueflow.take_batch_key(p_tenants[1], p_batch_key, p_ids);
    END IF;
    batch_replayed := holders IS NOT NULL;
    IF batch_replayed THEN
        RETURN;
    END IF;

    IF cardinality(p_keys) > 0 THEN
        holders := queueflow.take_keys(
            p_key_scope, ARRAY(SELECT p_tenants[ref] FROM unnest(p_kind_refs) ref), p_keys, p_ids);
    END IF;
    FOR ref IN 1 .. cardinality(p_tasks) LOOP
        kinds[ref] := queueflow.kind_of(p_tenants[ref], p_queues[ref], p_tasks[ref]);
    END LOOP;

    IF p_runs IS NOT NULL AND coalesce(holders = p_ids, true) AND queueflow.are_plain_lanes(p_tenants, p_queues) THEN
        handed_over := p_secret IS NOT NULL AND queueflow.may_hand_over(p_tenants[1], p_queues[1], p_claim_id);
        now := queueflow.insert_plain_jobs(
            p_tenants, p_queues, p_tasks, kinds, p_kind_refs, p_ids, p_payloads, p_priorities, p_configs, p_metadatas, p_extras,
            p_keys, p_runs, p_run_bytes, CASE WHEN handed_over THEN p_secret END, p_term_secs, p_claim_id);
        RETURN;
    END IF;

    IF cardinality(p_extras) > 0 THEN
        holders := coalesce(holders, p_ids);
        deduped := queueflow.dedupe(p_tenants, p_queues, p_kind_refs, p_ids, p_extras, holders, p_run_ats);
        holders := queueflow.redirect_keys(p_tenants, p_kind_refs, p_keys, p_ids, holders, deduped.holders);
        p_run_ats := deduped.run_ats;
        superseded := deduped.superseded;
        by_key := ARRAY(SELECT queueflow.is_by_key(tenant, queue) FROM unnest(p_tenants, p_queues) AS lane (tenant, queue));
    END IF;
    IF p_batch_key IS NOT NULL AND holders <> p_ids THEN
        UPDATE queueflow.batch_keys SET job_ids = holders WHERE (tenant, key) = (p_tenants[1], p_batch_key);
    END IF;

    now := clock_timestamp();
    WITH inserted AS (
        INSERT INTO queueflow.jobs AS j (id, created_at, kind, priority, run_at, tenant, queue, task, payload,
                                         config, metadata, idempotency_key, workflow_id, step, extras, in_line)
        -- A microsecond each, so that creation time keeps the order of the batch.
        SELECT id, now + n * interval '1 microsecond', kinds[ref], coalesce(priority, 0), run_at,
               p_tenants[ref], p_queues[ref], p_tasks[ref], payload, config::jsonb, metadata, key,
               (step ->> 'workflow_id')::uuid, step, extras - 'in_line', (extras ->> 'in_line')::timestamptz
        FROM (SELECT generate_series(0, cardinality(p_ids) - 1) AS n, unnest(p_ids) AS id,
                     unnest(p_kind_refs) AS ref, unnest(p_payloads) AS payload,
                     unnest(p_priorities) AS priority, unnest(p_run_ats) AS run_at,
                     unnest(p_configs) AS config, unnest(p_metadatas) AS metadata, unnest(p_extras) AS extras,
                     unnest(p_steps) AS step, unnest(p_keys) AS key, unnest(holders) AS holder) input
        WHERE holder IS NULL OR holder = id
        RETURNING id, created_at, coalesce(run_at, created_at) AS due,
                  CASE WHEN extras ? 'key' AND by_key[array_position(kinds, kind)] THEN queueflow.rank_if(true, ~priority) ELSE ~priority END AS rank,
                  kind, queueflow.reply_size(j) AS size, step IS NOT NULL AS is_step, queue, tenant,
                  queueflow.line_of(tenant, queue, extras ->> 'key') AS line,
                  CASE WHEN extras ? 'key' THEN coalesce(in_line, created_at) END AS in_line, (extras ->> 'start_by')::timestamptz AS start_by,
                  CASE WHEN extras ? 'enforce_timeout' THEN queueflow.timeout_of(config) END AS max_secs,
                  (run_at > now) IS TRUE AS later
    ), to_ready AS (
        INSERT INTO queueflow.ready
        SELECT id, created_at, due, rank, kind, size, 0, 0, is_step, queue, tenant, NULL, line, in_line, start_by, max_secs
        FROM inserted WHERE NOT later
    ), to_scheduled AS (
        INSERT INTO queueflow.scheduled
        SELECT id, created_at, due, rank, kind, size, 0, 0, is_step, queue, tenant, NULL, line, in_line, start_by, max_secs
        FROM inserted WHERE cardinality(p_run_ats) > 0 AND later
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, ready, scheduled)
        SELECT tenant, queue, count(*) FILTER (WHERE NOT later), count(*) FILTER (WHERE later)
        FROM inserted GROUP BY tenant, queue
    )
    SELECT queueflow.after_moves(array_agg((id, tenant, queue, 'pending', created_at,
                                            CASE WHEN queueflow.is_parked(rank) THEN line END, false, false)::queueflow.move))
    INTO wake FROM inserted WHERE true = ANY (by_key) OR EXISTS (SELECT FROM queueflow.feeds);

    IF cardinality(p_extras) > 0 THEN
        PERFORM queueflow.tag_jobs(p_ids, p_extras);
        PERFORM queueflow.start_throttles(p_tenants, p_queues, p_kind_refs, p_ids, p_extras, holders, now);
    END IF;
    IF superseded IS NOT NULL THEN
        wake := wake || (queueflow.cancel_jobs(superseded, '{pending,retrying}', 'superseded by a newer job with its dedupe key')).wake;
    END IF;
END $$;
