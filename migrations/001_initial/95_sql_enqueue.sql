-- queueflow.enqueue creates a job inside the caller's own transaction. Its checks mirror those of
-- shared/job in Go, and one table of cases tests both.

CREATE TABLE queueflow.enqueue_grants (
    role   name NOT NULL,
    tenant text COLLATE "C" NOT NULL,
    PRIMARY KEY (role, tenant)
);
COMMENT ON TABLE queueflow.enqueue_grants IS 'The tenants for which a role and its members may call queueflow.enqueue.';

-- What the handlers were last started with.
CREATE TABLE queueflow.defaults (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    queue    text NOT NULL
);
INSERT INTO queueflow.defaults (queue) VALUES ('default');

CREATE FUNCTION queueflow.require(holds boolean, problem text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS FALSE THEN
        RAISE invalid_parameter_value USING MESSAGE = 'validation error: ' || problem;
    END IF;
END $$;

-- Each check_ function returns its value cleaned, or NULL for one that is absent or null.

CREATE FUNCTION queueflow.check_type(field text, value jsonb, type text) RETURNS jsonb
LANGUAGE plpgsql STRICT AS $$
BEGIN
    PERFORM queueflow.require(jsonb_typeof(value) IN (type, 'null'), format('%s must be a JSON %s', field, type));
    RETURN nullif(value, 'null');
END $$;

CREATE FUNCTION queueflow.check_fields(field text, value jsonb, known text[]) RETURNS jsonb
LANGUAGE plpgsql STRICT AS $$
BEGIN
    value := queueflow.check_type(field, value, 'object');
    PERFORM queueflow.require(name = ANY (known), format('%s.%s is not a known field; the fields are %s',
                                                         field, left(name, 100), array_to_string(known, ', ')))
    FROM jsonb_object_keys(value) name;
    RETURN value;
END $$;

-- What Go's unicode.IsSpace matches.
CREATE FUNCTION queueflow.spaces() RETURNS text
LANGUAGE sql IMMUTABLE AS $$ SELECT '[\t-\r \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]' $$;

CREATE FUNCTION queueflow.check_name(field text, value jsonb, max_bytes integer DEFAULT 255) RETURNS text
LANGUAGE plpgsql STRICT AS $$
DECLARE
    name text := queueflow.check_type(field, value, 'string') #>> '{}';
BEGIN
    PERFORM queueflow.require(octet_length(name) <= max_bytes, format('%s is %s bytes; the limit is %s', field, octet_length(name), max_bytes));
    PERFORM queueflow.require(name !~ ('^' || queueflow.spaces() || '*$'), field || ' is required and must not be blank');
    PERFORM queueflow.require(name !~ '\ufffd', field || ' is not valid UTF-8');
    PERFORM queueflow.require(name !~ '[\u0001-\u001f\u007f-\u009f]', field || ' must not contain control characters');
    RETURN name;
END $$;

CREATE FUNCTION queueflow.check_number(field text, value jsonb, low numeric, high numeric, whole boolean DEFAULT true) RETURNS numeric
LANGUAGE plpgsql STRICT AS $$
DECLARE
    number numeric := queueflow.check_type(field, value, 'number');
BEGIN
    PERFORM queueflow.require(NOT whole OR scale(number) = 0, field || ' must be an integer');
    PERFORM queueflow.require(number BETWEEN low AND high, format('%s must be between %s and %s', field, low, high));
    RETURN number;
END $$;

CREATE FUNCTION queueflow.check_time(field text, value jsonb) RETURNS timestamptz
LANGUAGE plpgsql STRICT AS $$
DECLARE
    problem CONSTANT text := field || ' must be an RFC 3339 time with a zone, within the years 1 to 9999';
    written text := btrim(queueflow.check_type(field, value, 'string') #>> '{}');
BEGIN
    PERFORM queueflow.require(written ~* '^\d{4}-\d\d-\d\d[T ]([01]\d|2[0-3]):\d\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$', problem);
    PERFORM queueflow.require(date_part('year', written::timestamptz AT TIME ZONE 'UTC') BETWEEN 1 AND 9999, problem);
    RETURN written;
EXCEPTION WHEN datetime_field_overflow OR invalid_time_zone_displacement_value THEN
    RAISE invalid_parameter_value USING MESSAGE = 'validation error: ' || problem;
END $$;

CREATE FUNCTION queueflow.check_object(field text, value json, max_bytes integer) RETURNS text
LANGUAGE plpgsql STRICT AS $$
DECLARE
    written text := nullif(btrim(value::text, E' \t\r\n'), 'null');
BEGIN
    PERFORM queueflow.require(left(written, 1) = '{', field || ' must be a JSON object');
    PERFORM queueflow.require(octet_length(written) <= max_bytes, format('%s is %s bytes; the limit is %s', field, octet_length(written), max_bytes));
    IF length(written) - length(translate(written, '{[', '')) > 128 THEN
        PERFORM queueflow.require(max(depth) <= 128, field || ' is nested too deeply; the depth limit is 128') FROM (
            SELECT sum(CASE WHEN bracket IN ('{', '[') THEN 1 ELSE -1 END) OVER (ROWS UNBOUNDED PRECEDING) AS depth
            FROM unnest(string_to_array(regexp_replace(regexp_replace(written, '\\.', '', 'g'), '"[^"]*"|[^][{}"]+', '', 'g'), NULL)) bracket) levels;
    END IF;
    RETURN written;
END $$;

-- job.Settings in Go.
CREATE FUNCTION queueflow.settings_of(config jsonb) RETURNS jsonb
LANGUAGE plpgsql STRICT AS $$
DECLARE
    timeout      numeric := queueflow.check_number('config.timeout', config -> 'timeout', 1, 86400);
    timeout_secs numeric := queueflow.check_number('config.timeout_secs', config -> 'timeout_secs', 1, 86400);
BEGIN
    PERFORM queueflow.require(timeout = timeout_secs, 'config.timeout and config.timeout_secs differ; give only one');
    PERFORM queueflow.require(config ->> 'retry_backoff' IN ('fixed', 'linear', 'exponential'), 'config.retry_backoff must be fixed, linear or exponential');
    RETURN nullif(jsonb_strip_nulls(jsonb_build_object(
        'max_retries', queueflow.check_number('config.max_retries', config -> 'max_retries', 0, 1000),
        'retry_delay_secs', queueflow.check_number('config.retry_delay_secs', config -> 'retry_delay_secs', 0, 2592000),
        'retry_max_delay_secs', queueflow.check_number('config.retry_max_delay_secs', config -> 'retry_max_delay_secs', 0, 2592000),
        'jitter_factor', round(queueflow.check_number('config.jitter_factor', config -> 'jitter_factor', 0, 1, false), 17)::float8,
        'retry_backoff', config -> 'retry_backoff', 'timeout_secs', coalesce(timeout_secs, timeout))), '{}');
END $$;

-- job.Dedupe in Go.
CREATE FUNCTION queueflow.dedupe_of(dedupe jsonb, has_run_at boolean) RETURNS jsonb
LANGUAGE plpgsql STRICT AS $$
DECLARE
    mode text := coalesce(nullif(dedupe ->> 'mode', ''), 'unique');
    secs float8 := round(queueflow.check_number('dedupe.secs', dedupe -> 'secs', 0, 2592000, false), 9);
BEGIN
    PERFORM queueflow.require(mode IN ('unique', 'throttle', 'debounce'), 'dedupe.mode must be unique, throttle or debounce');
    PERFORM queueflow.require(mode = 'unique' OR (secs > 0) IS TRUE, format('dedupe.secs is required with mode %s, and must be above 0', mode));
    PERFORM queueflow.require(mode <> 'unique' OR secs IS NULL, 'dedupe.secs does not apply to mode unique, which lasts as long as its job is live');
    PERFORM queueflow.require(mode <> 'debounce' OR NOT has_run_at, 'run_at cannot go with dedupe mode debounce, which schedules the job itself');
    RETURN jsonb_build_object('key', queueflow.check_name('dedupe.key', coalesce(nullif(dedupe -> 'key', 'null'), '""')), 'mode', mode, 'secs', secs);
END $$;

-- job.Extras in Go.
CREATE FUNCTION queueflow.extras_of(options jsonb, config jsonb, run_at timestamptz) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    start_by    timestamptz := queueflow.check_time('config.start_by', config -> 'start_by');
    tags        jsonb := queueflow.check_type('tags', options -> 'tags', 'array');
    traceparent text := nullif(queueflow.check_type('traceparent', options -> 'traceparent', 'string') #>> '{}', '');
BEGIN
    PERFORM queueflow.require(start_by > run_at, 'config.start_by must be after run_at');
    PERFORM queueflow.require(jsonb_array_length(tags) <= 20, format('tags holds %s tags; the limit is 20', jsonb_array_length(tags)));
    PERFORM queueflow.require(traceparent ~ '^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$', 'traceparent must be a W3C traceparent of version 00');
    RETURN nullif(jsonb_strip_nulls(jsonb_build_object(
        'key', queueflow.check_name('config.key', config -> 'key'),
        'start_by', to_jsonb(start_by AT TIME ZONE 'UTC') #>> '{}' || 'Z',
        'enforce_timeout', nullif(queueflow.check_type('config.enforce_timeout', config -> 'enforce_timeout', 'boolean'), 'false'),
        'tags', (SELECT jsonb_agg(tag ORDER BY first) FROM (
            SELECT queueflow.check_name(format('tags[%s]', n - 1), coalesce(nullif(value, 'null'), '""')) AS tag, min(n) AS first
            FROM jsonb_array_elements(tags) WITH ORDINALITY AS t (value, n) GROUP BY 1) distinct_tags),
        'dedupe', queueflow.dedupe_of(queueflow.check_fields('dedupe', options -> 'dedupe', '{key,mode,secs}'), run_at IS NOT NULL),
        'traceparent', traceparent)), '{}');
END $$;

-- The SET clauses pin its plans as prepare_transaction would, and end when it returns.
CREATE FUNCTION queueflow.enqueue(tenant text, task text, payload json DEFAULT NULL, options jsonb DEFAULT NULL) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET jit = off SET max_parallel_workers_per_gather = 0 SET plan_cache_mode = force_generic_plan
SET standard_conforming_strings = on AS $$
#variable_conflict use_variable
DECLARE
    -- current_user is the owner here.
    caller   name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    id       uuid := lpad(to_hex(floor(date_part('epoch', clock_timestamp()) * 1000)::bigint), 12, '0')
                     || '7' || right(replace(gen_random_uuid()::text, '-', ''), 19);
    config   jsonb;
    queue    text;
    run_at   timestamptz;
    key      text;
    extras   jsonb;
BEGIN
    IF NOT pg_has_role(caller, current_user, 'USAGE') AND NOT EXISTS (
        SELECT FROM queueflow.enqueue_grants g WHERE g.tenant = tenant AND pg_has_role(caller, to_regrole(quote_ident(g.role)), 'USAGE')
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = format('role %I may not enqueue for tenant %L', caller, left(tenant, 255));
    END IF;

    options := queueflow.check_fields('options', options, '{config,run_at,idempotency_key,metadata,tags,dedupe,traceparent}');
    config := queueflow.check_fields('config', options -> 'config',
        '{queue,priority,max_retries,retry_delay_secs,retry_max_delay_secs,retry_backoff,jitter_factor,timeout,timeout_secs,key,start_by,enforce_timeout}');
    queue := coalesce(queueflow.check_name('config.queue', config -> 'queue', 128), (SELECT d.queue FROM queueflow.defaults d));
    PERFORM queueflow.require(queue !~ queueflow.spaces(), 'config.queue must not contain spaces');
    PERFORM queueflow.require(queue NOT IN ('/', '.', '..'), format('config.queue must not be "%s", which a URL cannot hold', queue));
    PERFORM queueflow.require(NOT queueflow.check_type('metadata', options -> 'metadata', 'object') ? 'queueflow', 'metadata.queueflow is reserved');
    run_at := queueflow.check_time('run_at', options -> 'run_at');
    key := queueflow.check_name('idempotency_key', to_jsonb(nullif(regexp_replace(
        queueflow.check_type('idempotency_key', options -> 'idempotency_key', 'string') #>> '{}',
        format('^%1$s+|%1$s+$', queueflow.spaces()), '', 'g'), '')));
    extras := queueflow.extras_of(options, config, run_at);

    RETURN coalesce((queueflow.insert_jobs(
        p_tenants => ARRAY[queueflow.check_name('tenant', to_jsonb(coalesce(tenant, '')))], p_queues => ARRAY[queue],
        p_tasks => ARRAY[queueflow.check_name('task_name', to_jsonb(coalesce(task, '')))], p_kind_refs => '{1}', p_ids => ARRAY[id],
        p_payloads => ARRAY[coalesce(queueflow.check_object('payload', payload, 1048576), '{}')],
        p_priorities => ARRAY[queueflow.check_number('config.priority', config -> 'priority', -2147483648, 2147483647)::integer],
        p_run_ats => ARRAY[run_at], p_configs => ARRAY[queueflow.settings_of(config)::text],
        p_metadatas => ARRAY[queueflow.check_object('metadata', (options -> 'metadata')::json, 65536)],
        p_extras => array_remove(ARRAY[extras], NULL), p_steps => '{}', p_keys => array_remove(ARRAY[key], NULL), p_key_scope => 'job',
        p_batch_key => NULL)).holders[1], id);
END $$;
