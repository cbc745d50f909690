-- Finding jobs by key and by tag. Both are indexed as the places are, by kind and creation time,
-- so that a search can hop between the two. A job with neither adds no entry.

CREATE INDEX jobs_by_key ON queueflow.jobs (kind, ((extras ->> 'key') COLLATE "C"), created_at, id) WHERE extras ? 'key';

CREATE TABLE queueflow.job_tags (
    id         uuid NOT NULL,
    created_at timestamptz NOT NULL,
    kind       integer NOT NULL,
    tag        text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, tag, created_at, id)
);

CREATE FUNCTION queueflow.tags_of(p_ids uuid[]) RETURNS SETOF queueflow.job_tags
LANGUAGE sql STABLE AS $$
    SELECT j.id, j.created_at, j.kind, tag
    FROM queueflow.jobs j, LATERAL (SELECT DISTINCT jsonb_array_elements_text(j.extras -> 'tags') AS tag) tags
    WHERE j.id = ANY (p_ids)
$$;

-- Indexes the tags of those of the drafts that became jobs.
CREATE FUNCTION queueflow.tag_jobs(p_ids uuid[], p_extras jsonb[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    p_ids := ARRAY(SELECT id FROM unnest(p_ids, p_extras) AS draft (id, extras) WHERE extras ? 'tags');
    IF p_ids <> '{}' THEN
        INSERT INTO queueflow.job_tags SELECT * FROM queueflow.tags_of(p_ids);
    END IF;
END $$;
