-- Finding and counting dead letters. Triggers keep all of this in step with `dead_letters`.
-- A bin is the letters that share a kind, a mark, a shelf and a reason.

-- A workflow's unreplayed steps stand apart, since a bulk replay passes over them.
CREATE TYPE queueflow.shelf AS ENUM ('open', 'step', 'replayed');
CREATE TYPE queueflow.reason AS ENUM ('max_attempts_exceeded', 'non_retryable', 'handler_not_found');

CREATE FUNCTION queueflow.shelf_of(l queueflow.dead_letters) RETURNS queueflow.shelf
LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN l.replayed_at IS NOT NULL THEN 'replayed'::queueflow.shelf WHEN l.is_step THEN 'step' ELSE 'open' END
$$;

-- Stands for an error, which may be too long for an index. NULL stands for any error.
CREATE FUNCTION queueflow.digest_of(error text) RETURNS bytea
LANGUAGE sql STABLE AS $$ SELECT coalesce(substr(sha256(convert_to(error, 'UTF8')), 1, 16), '') $$;

-- A letter is in a bin for each of its job's marks, and twice in each: under its error, and under any.
CREATE TABLE queueflow.letter_index (
    id         bigint NOT NULL,
    created_at timestamptz NOT NULL,
    kind       integer NOT NULL,
    shelf      queueflow.shelf NOT NULL,
    reason     queueflow.reason NOT NULL,
    key        text COLLATE "C" NOT NULL,
    tag        text COLLATE "C" NOT NULL,
    digest     bytea NOT NULL,
    PRIMARY KEY (kind, tag, key, shelf, reason, digest, created_at, id)
);

-- This reads the letter's job, so a letter must be deleted first.
CREATE FUNCTION queueflow.entries_of(l queueflow.dead_letters) RETURNS SETOF queueflow.letter_index
LANGUAGE sql STABLE AS $$
    SELECT l.id, l.created_at, l.kind, queueflow.shelf_of(l), l.reason::queueflow.reason, m.key, m.tag, digest
    FROM (SELECT extras, ARRAY[queueflow.digest_of(l.error), queueflow.digest_of(NULL)] AS digests
          FROM queueflow.jobs WHERE id = l.job_id LIMIT 1) j,
         queueflow.marks_of(j.extras) m, unnest(j.digests) digest
$$;

-- A bin's letters by error and task. As with `counts`, a change appends a delta, so no row is hot.
CREATE TABLE queueflow.letter_counts (
    letters bigint NOT NULL,
    kind    integer NOT NULL,
    shelf   queueflow.shelf NOT NULL,
    reason  queueflow.reason NOT NULL,
    key     text COLLATE "C" NOT NULL,
    tag     text COLLATE "C" NOT NULL,
    digest  bytea NOT NULL,
    task    text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, tag, key, shelf, reason, digest, task)
);
CREATE TABLE queueflow.letter_deltas (LIKE queueflow.letter_counts) WITH (vacuum_truncate = false);
CREATE INDEX letter_deltas_by_bin ON queueflow.letter_deltas (kind, tag, key, shelf, reason, digest);
ALTER TABLE queueflow.letter_deltas REPLICA IDENTITY FULL;

CREATE FUNCTION queueflow.index_letters(p_letters queueflow.dead_letters[], p_change integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(p_letters) = 0 THEN
        RETURN;
    END IF;
    WITH entries AS MATERIALIZED (
        SELECT e.*, l.task FROM unnest(p_letters) l, queueflow.entries_of(l) e
    ), added AS (
        INSERT INTO queueflow.letter_index
        SELECT id, created_at, kind, shelf, reason, key, tag, digest FROM entries WHERE p_change > 0
    ), removed AS (
        DELETE FROM queueflow.letter_index WHERE ctid = ANY (ARRAY(
            SELECT (SELECT ctid FROM queueflow.letter_index i
                    WHERE (i.kind, i.tag, i.key, i.shelf, i.reason, i.digest, i.created_at, i.id)
                        = (e.kind, e.tag, e.key, e.shelf, e.reason, e.digest, e.created_at, e.id))
            FROM entries e WHERE p_change < 0))
    )
    INSERT INTO queueflow.letter_deltas
    SELECT p_change * count(*), kind, shelf, reason, key, tag, digest, task FROM entries
    WHERE digest <> queueflow.digest_of(NULL) GROUP BY kind, shelf, reason, key, tag, digest, task;
END $$;

CREATE FUNCTION queueflow.follow_letters() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        PERFORM queueflow.index_letters(ARRAY(SELECT l::queueflow.dead_letters FROM old_letters l), -1);
    END IF;
    IF TG_OP <> 'DELETE' THEN
        PERFORM queueflow.index_letters(ARRAY(SELECT l::queueflow.dead_letters FROM new_letters l), 1);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER follow_inserts AFTER INSERT ON queueflow.dead_letters
    REFERENCING NEW TABLE AS new_letters EXECUTE FUNCTION queueflow.follow_letters();
CREATE TRIGGER follow_updates AFTER UPDATE ON queueflow.dead_letters
    REFERENCING OLD TABLE AS old_letters NEW TABLE AS new_letters EXECUTE FUNCTION queueflow.follow_letters();
CREATE TRIGGER follow_deletes AFTER DELETE ON queueflow.dead_letters
    REFERENCING OLD TABLE AS old_letters EXECUTE FUNCTION queueflow.follow_letters();

-- Folds up to p_max deltas into the counts, and returns how many. One janitor does this at a time.
CREATE FUNCTION queueflow.fold_letter_deltas(p_max integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    emptied tid[];
    taken   integer;
BEGIN
    IF NOT pg_try_advisory_xact_lock(queueflow.lock_id('janitor', 'letters')) THEN
        RETURN 0;
    END IF;
    WITH deltas AS (
        DELETE FROM queueflow.letter_deltas WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM queueflow.letter_deltas ORDER BY kind, tag, key LIMIT p_max))
        RETURNING *
    ), folded AS (
        INSERT INTO queueflow.letter_counts AS c
        SELECT sum(letters), kind, shelf, reason, key, tag, digest, task FROM deltas GROUP BY kind, shelf, reason, key, tag, digest, task
        ON CONFLICT (kind, tag, key, shelf, reason, digest, task) DO UPDATE SET letters = c.letters + excluded.letters
        RETURNING ctid, letters
    )
    SELECT array_agg(ctid), (SELECT count(*) FROM deltas) INTO emptied, taken FROM folded WHERE letters = 0;
    DELETE FROM queueflow.letter_counts WHERE ctid = ANY (emptied);
    RETURN taken;
END $$;
