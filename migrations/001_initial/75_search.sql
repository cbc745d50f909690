-- Finding jobs by key and by tag. Both are indexed as the places are, by kind and creation time,
-- so that a search can hop between the two. A job with neither adds no entry.

-- A job's marks: each choice of key and tag that a filter finds it by, where '' is no choice.
CREATE FUNCTION queueflow.marks_of(extras jsonb) RETURNS TABLE (key text, tag text)
LANGUAGE sql IMMUTABLE AS $$
    SELECT * FROM (SELECT '' UNION ALL SELECT extras ->> 'key' WHERE extras ->> 'key' <> '') keys,
                  (SELECT '' UNION ALL SELECT DISTINCT jsonb_array_elements_text(extras -> 'tags')) tags
$$;

CREATE INDEX jobs_by_key ON queueflow.jobs (kind, ((extras ->> 'key') COLLATE "C"), created_at, id) WHERE extras ? 'key';

-- Those marks of live and completed jobs that have a tag.
CREATE TABLE queueflow.job_tags (
    id         uuid NOT NULL,
    created_at timestamptz NOT NULL,
    kind       integer NOT NULL,
    key        text COLLATE "C" NOT NULL,
    tag        text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, tag, key, created_at, id)
);

CREATE FUNCTION queueflow.marks_of_jobs(p_ids uuid[]) RETURNS SETOF queueflow.job_tags
LANGUAGE sql STABLE AS $$
    SELECT j.id, j.created_at, j.kind, m.key, m.tag
    FROM queueflow.jobs j, queueflow.marks_of(j.extras) m
    WHERE j.id = ANY (p_ids) AND j.extras ?| '{key,tags}' AND (m.key, m.tag) <> ('', '')
$$;

-- Indexes the tags of those of the drafts that became jobs.
CREATE FUNCTION queueflow.tag_jobs(p_ids uuid[], p_extras jsonb[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    p_ids := ARRAY(SELECT id FROM unnest(p_ids, p_extras) AS draft (id, extras) WHERE extras ? 'tags');
    IF p_ids <> '{}' THEN
        INSERT INTO queueflow.job_tags SELECT * FROM queueflow.marks_of_jobs(p_ids) WHERE tag <> '';
    END IF;
END $$;

CREATE FUNCTION queueflow.untag_jobs(p_ids uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM queueflow.job_tags WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM queueflow.job_tags t
                WHERE (t.kind, t.tag, t.key, t.created_at, t.id) = (m.kind, m.tag, m.key, m.created_at, m.id))
        FROM queueflow.marks_of_jobs(p_ids) m WHERE m.tag <> ''));
END $$;

-- The marks of failed and cancelled jobs. They are kept apart, so that a search for them need not
-- hop over the completed ones, whose ending writes nothing here.
CREATE TABLE queueflow.ended_marks (
    LIKE queueflow.job_tags,
    status queueflow.status NOT NULL,
    PRIMARY KEY (kind, tag, key, status, created_at, id)
);

CREATE FUNCTION queueflow.mark_ended(p_ids uuid[], p_status queueflow.status) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF p_ids <> '{}' THEN
        PERFORM queueflow.untag_jobs(p_ids);
        INSERT INTO queueflow.ended_marks SELECT *, p_status FROM queueflow.marks_of_jobs(p_ids);
    END IF;
END $$;

-- Removes the marks of jobs that are about to be deleted, of which p_ended failed or were cancelled.
CREATE FUNCTION queueflow.forget_marks(p_ids uuid[], p_ended uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM queueflow.untag_jobs(p_ids);
    DELETE FROM queueflow.ended_marks WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM queueflow.ended_marks e
                WHERE (e.kind, e.tag, e.key, e.status, e.created_at, e.id) = (m.kind, m.tag, m.key, ended.status, m.created_at, m.id))
        FROM queueflow.marks_of_jobs(p_ended) m, unnest('{failed,cancelled}'::queueflow.status[]) AS ended (status)));
END $$;
