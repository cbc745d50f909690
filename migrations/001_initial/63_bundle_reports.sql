-- Reports on jobs that were leased in bundles. These take parallel arrays sorted by id. Each element
-- speaks of the jobs that have its id but for the slot, are in p_members, and were leased under the secret.
-- Bundles are locked before single leases.

-- Takes the jobs out of their bundles. Returns them as new bundles, each with the position that asked for it.
CREATE FUNCTION queueflow.take_leased(
    p_ids uuid[], p_secrets uuid[], p_members bigint[], OUT positions integer[], OUT parts queueflow.leased_bundles[])
LANGUAGE plpgsql AS $$
DECLARE
    held record;
    part queueflow.leased_bundles;
    rest bigint;
BEGIN
    FOR i IN 1 .. cardinality(p_ids) LOOP
        FOR held IN
            SELECT ctid, b FROM queueflow.leased_bundles b
            WHERE id BETWEEN p_ids[i] AND queueflow.at_slot(p_ids[i], 62) AND secret = p_secrets[i] ORDER BY id FOR UPDATE
        LOOP
            part := held.b;
            rest := part.members & ~p_members[i];
            CONTINUE WHEN rest = part.members;
            IF rest = 0 THEN
                DELETE FROM queueflow.leased_bundles WHERE ctid = held.ctid;
            ELSE
                UPDATE queueflow.leased_bundles SET members = rest, id = queueflow.last_member(id, rest) WHERE ctid = held.ctid;
                part.members := part.members & ~rest;
                part.id := queueflow.last_member(part.id, part.members);
            END IF;
            positions := positions || i;
            parts := parts || part;
        END LOOP;
    END LOOP;
END $$;

-- Leaves out the results of all but the members, so that none outlives its job in another's row.
CREATE FUNCTION queueflow.results_of(p_results text, p_members bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN array_to_string(ARRAY(
        SELECT CASE WHEN queueflow.has_slot(p_members, slot) THEN queueflow.result_at(p_results, slot) END
        FROM generate_series(1, 62) slot), chr(31), '');
END $$;

-- Completes those of the jobs that are still in bundles, and says how many.
-- The arrays have an element for each bundle that they now make.
CREATE FUNCTION queueflow.complete_bundles(
    p_ids uuid[], p_secrets uuid[], p_members bigint[], p_results text[],
    OUT jobs integer, OUT positions integer[], OUT completed bigint[], OUT ran_secs float8[])
LANGUAGE plpgsql AS $$
DECLARE
    now   timestamptz := clock_timestamp();
    taken record := queueflow.take_leased(p_ids, p_secrets, p_members);
    parts queueflow.leased_bundles[] := taken.parts;
    part  queueflow.leased_bundles;
    lane  integer := 0; -- jobs in the latest parts, which are of one lane
BEGIN
    jobs := 0;
    positions := taken.positions;
    IF parts IS NULL THEN
        RETURN;
    END IF;
    INSERT INTO queueflow.completed_bundles
    SELECT id, members, created_at, leased_at, now, secret, kind,
           CASE WHEN members = p_members[positions[n]] THEN p_results[positions[n]] ELSE queueflow.results_of(p_results[positions[n]], members) END
    FROM (SELECT *, ordinality::integer AS n FROM unnest(parts) WITH ORDINALITY) b;
    FOR i IN 1 .. cardinality(parts) LOOP
        part := parts[i];
        completed[i] := part.members;
        ran_secs[i] := date_part('epoch', now - part.leased_at);
        lane := lane + queueflow.member_count(part.members);
        IF parts[i + 1].kind IS DISTINCT FROM part.kind THEN
            INSERT INTO queueflow.count_deltas (tenant, queue, running, completed) VALUES (part.tenant, part.queue, -lane, lane);
            jobs := jobs + lane;
            lane := 0;
        END IF;
    END LOOP;
    -- A lane's events may have been turned on since the claim.
    IF EXISTS (SELECT FROM queueflow.feeds) THEN
        PERFORM queueflow.after_moves(array_agg((member, tenant, queue, 'completed', now, NULL, false, false)::queueflow.move))
        FROM unnest(parts) b, queueflow.member_ids(b.id, b.members) member
        WHERE (SELECT events FROM queueflow.queues q WHERE (q.tenant, q.queue) = (b.tenant, b.queue));
    END IF;
END $$;
