-- What workers say about a job while it runs. A heartbeat appends or replaces only what it brings.

CREATE TABLE queueflow.job_progress (
    job_id   uuid PRIMARY KEY,
    progress text NOT NULL
);

CREATE TABLE queueflow.job_logs (
    job_id uuid NOT NULL,
    seq    bigint NOT NULL,
    secret uuid NOT NULL, -- of the delivery
    line   text NOT NULL,
    PRIMARY KEY (job_id, seq)
);

-- Records progress and lines from the holder of a job, and keeps the job's newest p_keep lines.
CREATE FUNCTION queueflow.record_run(p_id uuid, p_secret uuid, p_progress text, p_lines text[], p_keep integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    last bigint;
BEGIN
    PERFORM FROM queueflow.leases WHERE id = p_id AND secret = p_secret FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    IF p_progress IS NOT NULL THEN
        INSERT INTO queueflow.job_progress VALUES (p_id, p_progress) ON CONFLICT (job_id) DO UPDATE SET progress = excluded.progress;
    END IF;
    IF cardinality(p_lines) > 0 THEN
        last := coalesce((SELECT seq FROM queueflow.job_logs WHERE job_id = p_id ORDER BY seq DESC LIMIT 1), 0);
        INSERT INTO queueflow.job_logs SELECT p_id, last + n, p_secret, line FROM unnest(p_lines) WITH ORDINALITY AS l (line, n);
        DELETE FROM queueflow.job_logs WHERE job_id = p_id AND seq > last - p_keep AND seq <= last + cardinality(p_lines) - p_keep;
    END IF;
END $$;
