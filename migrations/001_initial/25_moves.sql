CREATE FUNCTION queueflow.line_of(tenant text, queue text, key text) RETURNS uuid
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN encode(substr(sha256(convert_to(concat_ws(E'\n', tenant, queue, key), 'UTF8')), 1, 16), 'hex')::uuid;
END $$;

CREATE FUNCTION queueflow.is_parked(rank bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT rank > 2147483647 $$;

CREATE FUNCTION queueflow.rank_if(parked boolean, rank bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
    SELECT rank + 4294967296 * (parked::integer - queueflow.is_parked(rank)::integer)
$$;

CREATE FUNCTION queueflow.is_by_key(p_tenant text, p_queue text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT by_key FROM queueflow.queues WHERE (tenant, queue) = (p_tenant, p_queue)) IS TRUE;
END $$;

-- The rank with which a job enters `ready`, by its lane's settings as they are now.
CREATE FUNCTION queueflow.entry_rank(tenant text, queue text, line uuid, rank bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN line IS NULL THEN rank ELSE queueflow.rank_if(queueflow.is_by_key(tenant, queue), rank) END
$$;

-- The line that a job's end should give a turn to, if any.
CREATE FUNCTION queueflow.line_to_turn(tenant text, queue text, line uuid, rank bigint) RETURNS uuid
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN line IS NOT NULL AND (queueflow.is_parked(rank) OR queueflow.is_by_key(tenant, queue)) THEN line END
$$;

-- A job that has moved. `line` is set if that needs a turn, `status` if that has changed, and
-- `freed` if the job gave up a slot that some limit counts.
CREATE TYPE queueflow.move AS (
    id uuid, tenant text, queue text, status queueflow.status, at timestamptz, line uuid, is_step boolean, freed boolean);

-- The lanes with events. While there are none, a plain job's move is not passed to after_moves.
CREATE VIEW queueflow.feeds AS SELECT tenant, queue FROM queueflow.queues WHERE events;

-- Writes what follows from moves, in their own transaction. Returns the waitlists to wake.
CREATE FUNCTION queueflow.after_moves(p_moves queueflow.move[]) RETURNS text[]
LANGUAGE plpgsql STRICT AS $$
DECLARE
    ended_steps uuid[];
    any_parked  boolean;
    wake        text[];
BEGIN
    SELECT array_agg(id) FILTER (WHERE is_step AND status IN ('completed', 'failed', 'cancelled')),
           bool_or(line IS NOT NULL), array_agg(DISTINCT queue) FILTER (WHERE freed OR line IS NOT NULL)
    INTO ended_steps, any_parked, wake FROM unnest(p_moves);

    IF ended_steps IS NOT NULL THEN
        PERFORM queueflow.note_job_endings(ended_steps);
        wake := wake || 'workflow notes'::text;
    END IF;
    IF any_parked THEN
        INSERT INTO queueflow.turns
        SELECT min(at), line, tenant, queue FROM unnest(p_moves) WHERE line IS NOT NULL GROUP BY line, tenant, queue;
    END IF;
    IF EXISTS (SELECT FROM queueflow.feeds) THEN
        INSERT INTO queueflow.new_events (at, job_id, status, tenant, queue)
        SELECT at, id, status, tenant, queue FROM unnest(p_moves) m
        WHERE status IS NOT NULL AND (SELECT events FROM queueflow.queues q WHERE (q.tenant, q.queue) = (m.tenant, m.queue));
    END IF;
    RETURN wake;
END $$;
