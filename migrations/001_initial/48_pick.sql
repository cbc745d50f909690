-- The first tenant with a number above p_after that may have ready jobs. Those in p_assumed, whose
-- numbers ascend, are taken to have some: looking would walk the dead entries that their floors avoid.
CREATE FUNCTION queueflow.next_tenant(p_queue text, p_after bigint, p_assumed text[], p_numbers bigint[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    next    integer := width_bucket(p_after, p_numbers) + 1;
    highest bigint := coalesce(p_numbers[next] - 1, 9223372036854775807);
    single  text;
    bundled text;
BEGIN
    SELECT (SELECT tenant FROM queueflow.ready r
            WHERE queueflow.in_queue(r, p_queue) AND queueflow.number_of(tenant) > p_after AND queueflow.number_of(tenant) <= highest
            ORDER BY queueflow.number_of(tenant) LIMIT 1),
           (SELECT tenant FROM queueflow.ready_bundles b
            WHERE queueflow.in_queue(b, p_queue) AND queueflow.number_of(tenant) > p_after AND queueflow.number_of(tenant) <= highest
            ORDER BY queueflow.number_of(tenant) LIMIT 1)
    INTO single, bundled;
    RETURN CASE WHEN queueflow.number_of(bundled) < queueflow.number_of(single) THEN bundled ELSE coalesce(single, bundled, p_assumed[next]) END;
END $$;

-- What a claim is about to lease: locked rows of `ready`, and bundles that are no longer in `ready_bundles`.
-- `more` says that another round may find more, and `ran_out` that pick_singles took all there were between its spots.
-- If a limit holds jobs back until a known time, next_chance is that time.
CREATE TYPE queueflow.picked AS (
    rows tid[], bundles queueflow.ready_bundles[], jobs integer, bytes bigint, more boolean, ran_out boolean, next_chance timestamptz);

CREATE FUNCTION queueflow.nothing_picked() RETURNS queueflow.picked
LANGUAGE sql IMMUTABLE AS $$ SELECT ('{}', NULL, 0, 0, false, true, NULL)::queueflow.picked $$;

-- Locks a lane's next single jobs between two spots: at most p_max, and past the first only while they
-- fit in p_bytes. With no p_before it goes on to the end.
CREATE FUNCTION queueflow.pick_singles(
    p_queue text, p_tenant text, p_max integer, p_bytes bigint, p_after queueflow.spot, p_before queueflow.spot, p_now timestamptz)
RETURNS queueflow.picked
LANGUAGE plpgsql AS $$
DECLARE
    picked    queueflow.picked := queueflow.nothing_picked();
    last_rank bigint := coalesce(p_before.rank, 9223372036854775807);
    first     record;
    most      integer;
BEGIN
    -- Others skip whatever is locked, so lock few more than will be taken.
    IF p_max > 4 THEN
        SELECT size, queueflow.is_after(r, p_before) AS is_beyond INTO first FROM queueflow.ready r
        WHERE queueflow.in_lane(r, p_tenant, p_queue) AND queueflow.is_after(r, p_after) AND rank <= last_rank
        ORDER BY rank, due, created_at, id LIMIT 1;
        IF NOT FOUND OR first.is_beyond THEN
            RETURN picked;
        END IF;
        p_max := least(p_max, 1 + p_bytes / first.size);
    END IF;

    -- An index scan cannot stop at a spot, only at a rank. So this looks a little way, and then further.
    most := CASE WHEN p_before IS NULL THEN p_max ELSE least(p_max, 16) END;
    LOOP
        SELECT coalesce(array_agg(ctid) FILTER (WHERE fits AND is_within), '{}'), count(*) FILTER (WHERE fits AND is_within),
               coalesce(sum(size) FILTER (WHERE fits AND is_within), 0), count(*) FILTER (WHERE is_within AND NOT fits) = 0
        INTO picked.rows, picked.jobs, picked.bytes, picked.ran_out
        FROM (SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) <= greatest(p_bytes, size) AS fits
              FROM (SELECT ctid, size, queueflow.is_after(r, p_before) IS NOT TRUE AS is_within FROM queueflow.ready r
                    WHERE queueflow.in_lane(r, p_tenant, p_queue) AND queueflow.is_after(r, p_after) AND rank <= last_rank
                      AND (start_by < p_now) IS NOT TRUE
                    ORDER BY rank, due, created_at, id LIMIT most FOR UPDATE SKIP LOCKED) locked) summed;
        EXIT WHEN picked.jobs < most OR most = p_max;
        most := least(p_max, 4 * most);
    END LOOP;
    picked.more := picked.jobs = p_max;
    picked.ran_out := picked.ran_out AND NOT picked.more;
    RETURN picked;
END $$;

-- Takes a lane's next jobs in claim order, from its bundles and the single jobs between them.
CREATE FUNCTION queueflow.pick_bundles(p_queue text, p_tenant text, p_max integer, p_bytes bigint, p_after queueflow.spot, p_now timestamptz)
RETURNS queueflow.picked
LANGUAGE plpgsql AS $$
DECLARE
    rows    tid[] := '{}';
    bundles queueflow.ready_bundles[];
    wanted  integer := p_max;
    room    bigint := p_bytes;
    singles queueflow.picked;
    clear   bigint := p_after.rank - 1; -- a rank up to which there are known to be no singles
    next    record;
    part    queueflow.ready_bundles;
    jobs    integer;
    rest    bigint; -- the members that stay
BEGIN
    WHILE wanted > 0 AND room > 0 LOOP
        SELECT ctid, b, rank, (rank, created_at, created_at, id)::queueflow.spot AS spot INTO next FROM queueflow.ready_bundles b
        WHERE queueflow.in_lane(b, p_tenant, p_queue) AND (rank, created_at, id) > (p_after.rank, p_after.due, p_after.id)
        ORDER BY rank, created_at, id LIMIT 1 FOR UPDATE SKIP LOCKED;
        IF next.rank > clear THEN
            PERFORM FROM queueflow.ready r WHERE queueflow.in_lane(r, p_tenant, p_queue) AND queueflow.is_after(r, p_after) AND rank <= next.rank
            ORDER BY rank LIMIT 1;
            clear := CASE WHEN FOUND THEN clear ELSE next.rank END;
        END IF;
        IF next.rank IS DISTINCT FROM clear THEN
            singles := queueflow.pick_singles(p_queue, p_tenant, wanted, room, p_after, next.spot, p_now);
            rows := rows || singles.rows;
            wanted := wanted - singles.jobs;
            room := room - singles.bytes;
            EXIT WHEN NOT singles.ran_out OR room <= 0;
        END IF;
        EXIT WHEN next.ctid IS NULL;

        part := next.b;
        jobs := least(wanted, greatest(1, room / part.size), queueflow.member_count(part.members));
        rest := part.members & (part.members << jobs);
        IF rest = 0 THEN
            DELETE FROM queueflow.ready_bundles WHERE ctid = next.ctid;
        ELSE
            UPDATE queueflow.ready_bundles SET members = rest WHERE ctid = next.ctid;
            part.members := part.members & ~rest;
            part.id := queueflow.last_member(part.id, part.members);
        END IF;
        bundles := bundles || part;
        wanted := wanted - jobs;
        room := room - jobs * part.size;
        EXIT WHEN rest <> 0;
        p_after := next.spot;
    END LOOP;
    RETURN (rows, bundles, p_max - wanted, p_bytes - room, wanted = 0 OR singles.more IS TRUE, false, NULL)::queueflow.picked;
END $$;

-- Picks a tenant's next jobs, as pick_singles does. With p_singly, none comes in a bundle.
-- The scan starts at the floor, if there is one and no higher priority is waiting.
CREATE FUNCTION queueflow.pick(
    p_queue text, p_tenant text, p_max integer, p_bytes bigint, p_floor_rank integer, p_floor_due timestamptz,
    p_singly boolean, p_now timestamptz) RETURNS queueflow.picked
LANGUAGE plpgsql AS $$
DECLARE
    floor  queueflow.spot := queueflow.head_of_lane();
    bundle queueflow.spot;
    picked queueflow.picked;
    spare  integer := 0;
BEGIN
    IF p_floor_rank IS NOT NULL THEN
        PERFORM FROM queueflow.ready r WHERE queueflow.in_lane(r, p_tenant, p_queue) AND rank < p_floor_rank
        UNION ALL SELECT FROM queueflow.ready_bundles b WHERE queueflow.in_lane(b, p_tenant, p_queue) AND rank < p_floor_rank LIMIT 1;
        IF NOT FOUND THEN
            floor.rank := p_floor_rank;
            floor.due := p_floor_due;
        END IF;
    END IF;
    SELECT rank, created_at, created_at, id INTO bundle FROM queueflow.ready_bundles b
    WHERE queueflow.in_lane(b, p_tenant, p_queue) AND (rank, created_at) >= (floor.rank, floor.due) ORDER BY rank, created_at, id LIMIT 1;
    IF NOT FOUND THEN
        RETURN queueflow.pick_singles(p_queue, p_tenant, p_max, p_bytes, floor, NULL, p_now);
    END IF;

    -- To skip a locked bundle would be to skip the jobs that are about to be left in it. So claims take
    -- turns at bundles, and small ones that have had to wait break up enough to go on side by side.
    IF p_singly OR NOT pg_try_advisory_xact_lock(queueflow.lock_id('bundles', p_queue)) THEN
        picked := queueflow.pick_singles(p_queue, p_tenant, p_max, p_bytes, floor, bundle, p_now);
        IF NOT picked.ran_out THEN
            RETURN picked;
        ELSIF NOT pg_try_advisory_xact_lock(queueflow.lock_id('bundles', p_queue)) THEN
            spare := CASE WHEN queueflow.await_bundles(p_queue) AND (p_singly OR p_max < 64) THEN 250 ELSE 0 END;
        END IF;
        IF p_singly OR spare > 0 THEN
            PERFORM queueflow.unbundle_first(p_queue, p_tenant, p_max + spare, floor);
            RETURN queueflow.pick_singles(p_queue, p_tenant, p_max, p_bytes, floor, NULL, p_now);
        END IF;
    END IF;
    RETURN queueflow.pick_bundles(p_queue, p_tenant, p_max, p_bytes, floor, p_now);
END $$;
