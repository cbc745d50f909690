-- A lane's feed. Events get their numbers only after they have committed, one numberer at a time,
-- so a reader that has seen number n has seen everything before it.

CREATE TABLE queueflow.feed_heads (
    id      uuid PRIMARY KEY, -- the line of the lane's key ''
    last    bigint NOT NULL,
    expired bigint NOT NULL,  -- the last number that was removed for its age
    tenant  text COLLATE "C" NOT NULL,
    queue   text COLLATE "C" NOT NULL
);

CREATE TABLE queueflow.events (
    feed_id uuid NOT NULL,
    number  bigint NOT NULL,
    at      timestamptz NOT NULL,
    job_id  uuid NOT NULL,
    status  queueflow.status NOT NULL,
    task    text NOT NULL,
    PRIMARY KEY (feed_id, number)
);
CREATE INDEX events_by_job ON queueflow.events (job_id) WHERE job_id IS NOT NULL;

-- Numbers some of a lane's new events, and says whether there may be more.
CREATE FUNCTION queueflow.number_events(p_tenant text, p_queue text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT integer := 5000;
    head  queueflow.feed_heads;
    moved integer;
BEGIN
    IF NOT EXISTS (SELECT FROM queueflow.new_events WHERE tenant = p_tenant AND queue = p_queue) THEN
        RETURN false;
    END IF;
    INSERT INTO queueflow.feed_heads AS h VALUES (queueflow.line_of(p_tenant, p_queue, ''), 0, 0, p_tenant, p_queue)
    ON CONFLICT (id) DO UPDATE SET last = h.last RETURNING * INTO head;

    WITH taken AS (
        DELETE FROM queueflow.new_events WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM queueflow.new_events WHERE tenant = p_tenant AND queue = p_queue ORDER BY seq LIMIT batch))
        RETURNING *)
    INSERT INTO queueflow.events
    SELECT head.id, head.last + row_number() OVER (ORDER BY seq), at, job_id, status,
           coalesce((SELECT task FROM queueflow.jobs WHERE id = job_id), '')
    FROM taken;
    GET DIAGNOSTICS moved = ROW_COUNT;
    UPDATE queueflow.feed_heads SET last = last + moved WHERE id = head.id;
    RETURN moved = batch;
END $$;
