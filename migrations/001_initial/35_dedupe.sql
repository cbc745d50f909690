CREATE FUNCTION queueflow.is_live(p_job_id uuid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT status IN ('pending', 'retrying', 'running') FROM queueflow.job_states WHERE id = p_job_id) IS TRUE;
END $$;

-- Decides which of the new jobs are duplicates. `holders` and `run_ats` come back amended, and
-- `superseded` lists the jobs that a debounce replaces if they are still waiting.
-- A key's row says only which job took it last. Whether that job still holds it is asked each time,
-- so nothing needs to be freed when a job ends.
CREATE FUNCTION queueflow.dedupe(
    p_tenants text[], p_queues text[], p_kind_refs integer[], p_ids uuid[], p_extras jsonb[],
    INOUT holders uuid[], INOUT run_ats timestamptz[], OUT superseded uuid[])
LANGUAGE plpgsql AS $$
DECLARE
    new       record;
    held      queueflow.dedupe_keys;
    last_line uuid;
    ours      boolean; -- the holder is one of the new jobs
    now       timestamptz := clock_timestamp();
BEGIN
    FOR new IN
        SELECT n::integer, id, queueflow.line_of(p_tenants[ref], p_queues[ref], extras #>> '{dedupe,key}') AS line,
               extras #>> '{dedupe,mode}' AS mode, now + (extras #>> '{dedupe,secs}')::float8 * interval '1 second' AS term_end
        FROM unnest(p_kind_refs, p_ids, p_extras, holders) WITH ORDINALITY AS job (ref, id, extras, holder, n)
        WHERE extras ? 'dedupe' AND holder = id ORDER BY line, n
    LOOP
        IF new.line IS DISTINCT FROM last_line THEN
            INSERT INTO queueflow.dedupe_keys AS k VALUES (new.line, new.id, NULL, now)
            ON CONFLICT (line) DO UPDATE SET job_id = k.job_id RETURNING * INTO held;
            last_line := new.line;
            ours := false;
        END IF;

        IF held.job_id <> new.id AND (new.mode = 'throttle' AND held.until > clock_timestamp()
                                      OR new.mode = 'unique' AND (ours OR queueflow.is_live(held.job_id))) THEN
            holders[new.n] := held.job_id;
            CONTINUE;
        END IF;
        IF new.mode = 'debounce' THEN
            superseded := superseded || nullif(held.job_id, new.id);
            run_ats := run_ats || array_fill(NULL::timestamptz, ARRAY[cardinality(p_ids) - cardinality(run_ats)]);
            run_ats[new.n] := new.term_end;
        END IF;
        UPDATE queueflow.dedupe_keys
        SET job_id = new.id, until = CASE WHEN new.mode = 'throttle' THEN new.term_end END,
            check_at = greatest(new.term_end, now + interval '1 minute')
        WHERE line = new.line RETURNING * INTO held;
        ours := true;
    END LOOP;
END $$;

-- Counts the terms of new throttles from their jobs' creation, which came after any wait for a lock.
CREATE FUNCTION queueflow.start_throttles(
    p_tenants text[], p_queues text[], p_kind_refs integer[], p_ids uuid[], p_extras jsonb[], p_holders uuid[], p_now timestamptz)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    taken record;
BEGIN
    FOR taken IN
        SELECT queueflow.line_of(p_tenants[ref], p_queues[ref], extras #>> '{dedupe,key}') AS line,
               p_now + (n - 1) * interval '1 microsecond' + (extras #>> '{dedupe,secs}')::float8 * interval '1 second' AS until
        FROM unnest(p_kind_refs, p_ids, p_extras, p_holders) WITH ORDINALITY AS job (ref, id, extras, holder, n)
        WHERE extras #>> '{dedupe,mode}' = 'throttle' AND holder = id
    LOOP
        UPDATE queueflow.dedupe_keys SET until = taken.until WHERE line = taken.line AND until IS NOT NULL;
    END LOOP;
END $$;

-- Points the idempotency keys of jobs that turned out to be duplicates, and the repeats of those
-- jobs in the same call, at the jobs that they duplicate.
CREATE FUNCTION queueflow.redirect_keys(
    p_tenants text[], p_kind_refs integer[], p_keys text[], p_ids uuid[], p_before uuid[], INOUT holders uuid[])
LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. cardinality(p_keys) LOOP
        IF p_before[i] <> p_ids[i] THEN
            holders[i] := coalesce(holders[array_position(p_ids, p_before[i])], holders[i]);
        ELSIF holders[i] <> p_ids[i] THEN
            UPDATE queueflow.idempotency_keys SET holder = holders[i], borrowed = true
            WHERE tenant = p_tenants[p_kind_refs[i]] AND key = p_keys[i] AND holder = p_ids[i];
        END IF;
    END LOOP;
END $$;
