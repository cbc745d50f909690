-- Claims on a queue's limited lanes take turns on one lock, which nothing else waits for: not an
-- enqueue, and not a report. That is what makes the limits exact across processes.
CREATE FUNCTION queueflow.lock_limits(p_queue text) RETURNS void
LANGUAGE sql AS $$ SELECT pg_advisory_xact_lock(queueflow.lock_id('limits', p_queue)) $$;

CREATE FUNCTION queueflow.running_in(p_tenant text, p_queue text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    jobs   bigint;
    deltas bigint;
BEGIN
    SELECT coalesce(sum(running), 0), count(*) INTO jobs, deltas FROM (
        SELECT running FROM queueflow.counts WHERE (tenant, queue) = (p_tenant, p_queue) UNION ALL
        SELECT running FROM queueflow.count_deltas WHERE (tenant, queue) = (p_tenant, p_queue)) c;
    -- Every claim reads these, so they cannot be left to the janitor.
    IF deltas > 100 THEN
        WITH folded AS (
            DELETE FROM queueflow.count_deltas WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM queueflow.count_deltas WHERE (tenant, queue) = (p_tenant, p_queue)
                  AND least(completed, failed, cancelled) >= 0 -- a deletion must not cancel out in `tallies`
                FOR UPDATE SKIP LOCKED))
            RETURNING *)
        INSERT INTO queueflow.count_deltas
        SELECT sum(scheduled), sum(ready), sum(running), sum(completed), sum(failed), sum(cancelled), sum(retries),
               sum(dead_letters), tenant, queue
        FROM folded GROUP BY tenant, queue;
    END IF;
    RETURN jobs;
END $$;

-- How many more starts a rate admits now, when it next admits one more, and its running total.
CREATE FUNCTION queueflow.allowance(
    p_line uuid, p_limit integer, p_secs float8, p_now timestamptz, OUT free bigint, OUT next_at timestamptz, OUT total bigint)
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    span   interval := p_secs * interval '1 second';
    oldest queueflow.starts;
BEGIN
    total := coalesce((SELECT s.total FROM queueflow.starts s WHERE line = p_line ORDER BY at DESC, s.total DESC LIMIT 1), 0);
    SELECT * INTO oldest FROM queueflow.starts s WHERE line = p_line AND at > p_now - span ORDER BY at, s.total LIMIT 1;
    free := greatest(0, p_limit - coalesce(total - oldest.total + oldest.jobs, 0));
    -- After the limit is lowered, more than the oldest may have to pass.
    IF total - oldest.total >= p_limit THEN
        SELECT * INTO oldest FROM queueflow.starts s
        WHERE line = p_line AND at > oldest.at AND s.total > allowance.total - p_limit ORDER BY at, s.total LIMIT 1;
    END IF;
    next_at := oldest.at + span;
END $$;

-- The one job of a FIFO line that may run, or else why none may, and when to look again even if
-- nothing gives the line a turn.
CREATE FUNCTION queueflow.fifo_head(
    p_line uuid, p_fifo text, p_now timestamptz, OUT id uuid, OUT address tid, OUT blocked text, OUT recheck_at timestamptz)
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF p_fifo = 'hold' AND EXISTS (
        SELECT FROM queueflow.dead_letters WHERE line = p_line AND replayed_at IS NULL AND NOT is_step
    ) THEN
        blocked := 'held';
        recheck_at := p_now + interval '10 seconds';
        RETURN;
    END IF;
    SELECT head.id, head.ctid, CASE WHEN head.ctid IS NULL THEN 'behind' END, head.recheck_at
    INTO id, address, blocked, recheck_at
    FROM ((SELECT in_line, r.id, ctid, NULL::timestamptz AS recheck_at FROM queueflow.ready r
           WHERE line = p_line AND queueflow.is_parked(rank) ORDER BY in_line LIMIT 1)
          UNION ALL
          (SELECT in_line, s.id, NULL, CASE WHEN NOT queueflow.is_parked(rank) THEN p_now + interval '1 second' END
           FROM queueflow.scheduled s WHERE line = p_line ORDER BY in_line LIMIT 1)
          ORDER BY in_line LIMIT 1) head;
END $$;

-- What a key's limits allow now. `slots` and `free` are NULL where there is no limit. If `free` is
-- 0, `blocked` says why, and `until` when to look again; without it, a move will give the line a turn.
CREATE FUNCTION queueflow.key_state(lane queueflow.queues, p_line uuid, p_now timestamptz)
RETURNS TABLE (free bigint, slots bigint, unparked boolean, blocked text, until timestamptz,
               head_id uuid, head tid, rate_secs float8, rate_total bigint)
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN why.blocked IS NULL THEN least(busy.slots, (s.rate).free) ELSE 0 END, busy.slots, busy.unparked, why.blocked,
           CASE why.blocked WHEN 'paused' THEN s.paused_until WHEN 'rate' THEN (s.rate).next_at
                            -- A job leased before the setting may have ended too soon to see it.
                            WHEN 'full' THEN CASE WHEN busy.unparked THEN p_now + interval '250 milliseconds' END
                            ELSE (s.fifo).recheck_at END,
           (s.fifo).id, (s.fifo).address, s.rate_secs, (s.rate).total
    FROM (SELECT CASE WHEN lane.fifo IS NULL THEN coalesce(o.concurrency, lane.key_concurrency) ELSE 1 END AS concurrency,
                 o.paused_until, coalesce(o.rate_secs, lane.key_rate_secs) AS rate_secs,
                 queueflow.allowance(p_line, coalesce(o.rate_limit, lane.key_rate_limit), coalesce(o.rate_secs, lane.key_rate_secs), p_now) AS rate,
                 queueflow.fifo_head(p_line, lane.fifo, p_now) AS fifo
          FROM (SELECT) one LEFT JOIN LATERAL (
              SELECT * FROM queueflow.key_overrides WHERE lane.has_overrides AND line = p_line OFFSET 0) o ON true
          OFFSET 0) s,
         LATERAL (SELECT s.concurrency - count(*) AS slots, bool_or(NOT queueflow.is_parked(rank)) AS unparked
                  FROM queueflow.leases WHERE s.concurrency IS NOT NULL AND line = p_line) busy,
         LATERAL (SELECT CASE WHEN s.paused_until > p_now THEN 'paused' WHEN busy.slots <= 0 THEN 'full'
                              WHEN (s.fifo).blocked IS NOT NULL THEN (s.fifo).blocked WHEN (s.rate).free = 0 THEN 'rate' END AS blocked
                  OFFSET 0) why
$$;

-- Parks or unparks some of a lane's ready jobs to match its settings, and says whether there may be more.
-- Jobs enter `ready` the right way unless they race with a change of settings.
CREATE FUNCTION queueflow.realign(p_tenant text, p_queue text, p_by_key boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 5000;
    rows  tid[];
BEGIN
    IF p_by_key THEN
        rows := ARRAY(SELECT ctid FROM queueflow.ready
                      WHERE ARRAY[queue, tenant] = ARRAY[p_queue, p_tenant] AND line IS NOT NULL AND NOT queueflow.is_parked(rank)
                      LIMIT batch FOR UPDATE SKIP LOCKED);
    ELSE
        rows := ARRAY(SELECT ctid FROM queueflow.ready r WHERE queueflow.in_lane(r, p_tenant, p_queue) AND queueflow.is_parked(rank)
                      ORDER BY rank LIMIT batch FOR UPDATE SKIP LOCKED);
    END IF;
    IF cardinality(rows) > 0 THEN
        WITH moved AS (
            UPDATE queueflow.ready SET rank = queueflow.rank_if(p_by_key, rank) WHERE ctid = ANY (rows) RETURNING line, created_at)
        INSERT INTO queueflow.turns SELECT min(created_at), line, p_tenant, p_queue FROM moved WHERE p_by_key GROUP BY line;
    END IF;
    RETURN cardinality(rows) = batch;
END $$;

-- Removes the turns of the p_max lines that have waited longest, and returns those lines in order.
CREATE FUNCTION queueflow.take_turns(lane queueflow.queues, p_max integer, p_now timestamptz, OUT lines uuid[], OUT ats timestamptz[])
LANGUAGE plpgsql AS $$
DECLARE
    due uuid[];
BEGIN
    lines := '{}';
    LOOP
        due := ARRAY(SELECT line FROM queueflow.turns WHERE tenant = lane.tenant AND queue = lane.queue AND at <= p_now
                     ORDER BY at LIMIT p_max);
        EXIT WHEN due = '{}';
        WITH gone AS (DELETE FROM queueflow.turns WHERE line = ANY (due) RETURNING line, at)
        SELECT lines || array_agg(line), ats || array_agg(at), CASE WHEN cardinality(due) = p_max THEN p_max - count(*) ELSE 0 END
        INTO lines, ats, p_max
        FROM (SELECT line, min(at) AS at FROM gone WHERE line <> ALL (lines) GROUP BY line ORDER BY 2) firsts;
        EXIT WHEN p_max = 0;
    END LOOP;
END $$;

-- Shares p_max between the lines that have waited longest, as far as their limits allow, and locks
-- those jobs. Jobs without a key are the line `unkeyed`, which has no limits.
CREATE FUNCTION queueflow.pick_by_key(
    lane queueflow.queues, p_max integer, p_bytes bigint, p_visits integer, p_now timestamptz)
RETURNS queueflow.picked
LANGUAGE plpgsql AS $$
DECLARE
    unkeyed     uuid := queueflow.line_of(lane.tenant, lane.queue, '');
    has_unkeyed boolean := EXISTS (SELECT FROM queueflow.ready r
                                   WHERE queueflow.in_lane(r, lane.tenant, lane.queue) AND NOT queueflow.is_parked(rank));
    turns       record;
    picked      queueflow.picked := queueflow.nothing_picked();
BEGIN
    IF has_unkeyed THEN
        INSERT INTO queueflow.turns SELECT p_now, unkeyed, lane.tenant, lane.queue
        WHERE NOT EXISTS (SELECT FROM queueflow.turns WHERE line = unkeyed);
    END IF;
    -- The jobs are read in a later statement, which sees all that these turns were about.
    turns := queueflow.take_turns(lane, p_visits, p_now);
    IF turns.lines = '{}' THEN
        RETURN picked;
    END IF;

    WITH visited AS MATERIALIZED (
        SELECT t.*, s.*, CASE WHEN t.line = unkeyed THEN has_unkeyed ELSE (
                   SELECT true FROM queueflow.ready r WHERE r.line = t.line AND queueflow.is_parked(rank) LIMIT 1) IS TRUE END AS has_jobs
        FROM unnest(turns.lines, turns.ats) WITH ORDINALITY AS t (line, at, n)
        LEFT JOIN LATERAL (SELECT * FROM queueflow.key_state(lane, t.line, p_now) WHERE t.line <> unkeyed OFFSET 0) s ON true
    ), shared AS MATERIALIZED (
        SELECT *, least(free, (p_max + count(*) OVER () - row_number() OVER (ROWS UNBOUNDED PRECEDING)) / count(*) OVER ()) AS share
        FROM visited WHERE has_jobs AND blocked IS NULL
    ), locked AS (
        SELECT s.line, j.*, sum(j.size) OVER (ROWS UNBOUNDED PRECEDING) AS total
        FROM shared s, LATERAL (
            SELECT * FROM (SELECT ctid, size FROM queueflow.ready r
                           WHERE s.head IS NULL AND r.line = s.line AND queueflow.is_parked(rank) AND (start_by < p_now) IS NOT TRUE
                           ORDER BY rank, due, created_at LIMIT s.share FOR UPDATE SKIP LOCKED) by_priority
            UNION ALL
            SELECT * FROM (SELECT ctid, size FROM queueflow.ready
                           WHERE s.share > 0 AND ctid = s.head AND (start_by < p_now) IS NOT TRUE FOR UPDATE SKIP LOCKED) fifo
            UNION ALL
            SELECT * FROM (SELECT ctid, size FROM queueflow.ready r
                           WHERE s.line = unkeyed AND queueflow.in_lane(r, lane.tenant, lane.queue) AND NOT queueflow.is_parked(rank)
                             AND r.line IS NULL AND (start_by < p_now) IS NOT TRUE
                           ORDER BY rank, due, created_at LIMIT s.share FOR UPDATE SKIP LOCKED) no_key) j
    ), taken AS MATERIALIZED (
        SELECT * FROM locked WHERE total <= p_bytes OR total = size
    ), served AS MATERIALIZED (
        -- The join is full so that it is never a nested loop.
        SELECT s.*, coalesce(t.jobs, 0) AS jobs FROM shared s FULL JOIN (SELECT line, count(*) AS jobs FROM taken GROUP BY line) t USING (line)
    ), admitted AS (
        INSERT INTO queueflow.starts
        SELECT line, p_now, p_now + rate_secs * interval '1 second', rate_total + jobs, jobs, unkeyed
        FROM served WHERE jobs > 0 AND rate_secs IS NOT NULL
    ), next_turns AS (
        INSERT INTO queueflow.turns
        SELECT CASE WHEN share = 0 THEN at                                  -- keeps its place
                    WHEN jobs < share THEN p_now + interval '50 milliseconds' -- empty, unless a job was locked
                    ELSE p_now + (n - p_visits) * interval '1 microsecond' END, line, lane.tenant, lane.queue
        FROM served WHERE jobs IS DISTINCT FROM slots OR unparked             -- else it is full
        UNION ALL
        SELECT until, line, lane.tenant, lane.queue FROM visited WHERE has_jobs AND until IS NOT NULL
        RETURNING at
    )
    SELECT coalesce(array_agg(ctid), '{}'), count(*), coalesce(sum(size), 0),
           cardinality(turns.lines) = p_visits OR EXISTS (SELECT FROM next_turns WHERE at <= p_now)
    INTO picked.rows, picked.jobs, picked.bytes, picked.more FROM taken;
    RETURN picked;
END $$;

-- pick for a limited lane.
CREATE FUNCTION queueflow.pick_limited(p_queue text, p_tenant text, p_max integer, p_bytes bigint, p_now timestamptz)
RETURNS queueflow.picked
LANGUAGE plpgsql AS $$
DECLARE
    picked queueflow.picked := queueflow.nothing_picked();
    lane   queueflow.queues;
    own    uuid := queueflow.line_of(p_tenant, p_queue, '');
    rate   record;
    visits integer;
BEGIN
    SELECT * INTO lane FROM queueflow.queues WHERE (tenant, queue) = (p_tenant, p_queue);
    SELECT * INTO rate FROM queueflow.allowance(own, lane.rate_limit, lane.rate_secs, p_now);
    IF lane.concurrency IS NOT NULL THEN
        p_max := least(p_max, lane.concurrency - queueflow.running_in(p_tenant, p_queue));
    END IF;
    p_max := least(p_max, rate.free);

    IF p_max <= 0 THEN
        picked.next_chance := CASE WHEN rate.free = 0 THEN rate.next_at END;
    ELSIF NOT lane.by_key THEN
        picked := queueflow.pick(p_queue, p_tenant, p_max, p_bytes, NULL, NULL, true, p_now);
    -- A job that is not parked yet could be the head of its line.
    ELSIF NOT queueflow.realign(p_tenant, p_queue, true) THEN
        PERFORM queueflow.unbundle_first(p_queue, p_tenant, p_max, queueflow.head_of_lane());
        -- A visit costs more than a job, so a large claim takes a few jobs from each line.
        visits := ceil(p_max::float8 / greatest(1, least(4, p_max / 16, CASE WHEN lane.fifo IS NULL THEN lane.key_concurrency ELSE 1 END)));
        -- Lines that turn out to be full or empty leave the order, more of them at each try.
        LOOP
            picked := queueflow.pick_by_key(lane, p_max, p_bytes, visits, p_now);
            EXIT WHEN picked.rows <> '{}' OR NOT picked.more OR visits > 10000;
            visits := visits * 4;
        END LOOP;
        IF picked.rows = '{}' THEN
            picked.more := false;
            picked.next_chance := (SELECT at FROM queueflow.turns WHERE tenant = p_tenant AND queue = p_queue ORDER BY at LIMIT 1);
        END IF;
    END IF;

    IF lane.rate_limit IS NOT NULL AND picked.rows <> '{}' THEN
        INSERT INTO queueflow.starts VALUES (
            own, p_now, p_now + lane.rate_secs * interval '1 second', rate.total + picked.jobs, picked.jobs, own);
    END IF;
    RETURN picked;
END $$;
