-- A workflow and its sub-workflows are a family. Whoever changes any of it first locks the root's
-- row in `workflows`. A job's end takes no such lock: it leaves a note, and the daemon follows it up.
-- Workflows are counted in `counts` too, under the queue ''.

CREATE TABLE queueflow.workflows (
    id               uuid PRIMARY KEY,
    root_id          uuid NOT NULL,
    created_at       timestamptz NOT NULL,
    completed_at     timestamptz,
    deadline_at      timestamptz,
    tenant           text COLLATE "C" NOT NULL,
    name             text NOT NULL,
    default_queue    text NOT NULL,
    metadata         text NOT NULL,
    extras           jsonb NOT NULL,   -- job.Extras in Go, for its jobs to inherit
    timeout_secs     integer,
    step_count       integer NOT NULL,
    size             integer NOT NULL, -- about how many bytes it takes in a reply, before its context
    idempotency_key  text COLLATE "C",
    parent_id        uuid,
    parent_step      integer,
    parent_step_name text,
    parent_run       integer,
    version          bigint NOT NULL,  -- rises with every change
    -- workflow.State in Go
    status           text COLLATE "C" NOT NULL,
    retries          integer NOT NULL,
    open             integer NOT NULL,
    succeeded        integer NOT NULL,
    skipped          integer NOT NULL,
    error            text NOT NULL,
    error_step       integer NOT NULL,
    context_seq      bigint NOT NULL,
    context_bytes    integer NOT NULL,

    signal_bytes     integer NOT NULL DEFAULT 0 -- of all the bodies in `signals`
);
-- The predicate is always true. It keeps the planner from using this index to find one workflow.
CREATE INDEX workflows_listing ON queueflow.workflows (tenant, status, created_at, id) WHERE tenant IS NOT NULL;
CREATE INDEX workflows_ended ON queueflow.workflows (completed_at) WHERE parent_id IS NULL AND completed_at IS NOT NULL;
CREATE INDEX workflows_descendants ON queueflow.workflows (root_id) WHERE parent_id IS NOT NULL;

CREATE TABLE queueflow.steps (
    workflow_id  uuid NOT NULL,
    started_at   timestamptz,
    completed_at timestamptz,
    -- workflow.Node in Go
    number       integer NOT NULL,
    run          integer NOT NULL,
    waiting      integer NOT NULL,
    started      boolean NOT NULL,
    passed       boolean NOT NULL,
    job_id       uuid,
    child_id     uuid,
    name         text NOT NULL,
    status       text COLLATE "C" NOT NULL,
    error        text NOT NULL,
    items        json,
    -- workflow.Plan in Go, which never changes
    signal       text COLLATE "C",
    dependents   integer[] NOT NULL,
    definition   text NOT NULL,
    PRIMARY KEY (workflow_id, number)
);
CREATE INDEX steps_by_signal ON queueflow.steps (workflow_id, signal) WHERE signal IS NOT NULL;

-- A context is stored once, as the members that it had gained by each seq since the one before,
-- and put together when read.
-- Seq 0 is the context that the workflow was given. A negative seq is a fan-out's own whole context.
CREATE TABLE queueflow.context_parts (
    workflow_id uuid NOT NULL,
    seq         bigint NOT NULL,
    members     text NOT NULL, -- a JSON object without its braces
    PRIMARY KEY (workflow_id, seq)
);

CREATE TABLE queueflow.signals (
    workflow_id uuid NOT NULL,
    name        text COLLATE "C" NOT NULL,
    body        text NOT NULL,
    PRIMARY KEY (workflow_id, name)
);

-- What the daemon has yet to act on, or will when it is due. See workflow.Kind in Go.
CREATE TABLE queueflow.notes (
    due         timestamptz NOT NULL,
    root_id     uuid NOT NULL,
    workflow_id uuid NOT NULL,
    step        integer NOT NULL,
    run         integer NOT NULL,
    item        integer, -- for a 'stop', how many there are
    subject     uuid, -- the job or sub-workflow that ended
    kind        text COLLATE "C" NOT NULL,
    reason      text, -- of a 'stop'
    -- Of the job that ended: the key of its outcome, and its reply_size.
    job_kind       integer,
    job_created_at timestamptz,
    job_size       integer
) WITH (vacuum_truncate = false);
CREATE INDEX notes_by_due ON queueflow.notes (due);
ALTER TABLE queueflow.notes REPLICA IDENTITY FULL;

CREATE FUNCTION queueflow.note_job_endings(p_ids uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO queueflow.notes
    SELECT now(), (step ->> 'root_id')::uuid, workflow_id, (step -> 'number')::integer,
           (step -> 'run')::integer, (step -> 'item')::integer, id, 'job', NULL, kind, created_at, queueflow.reply_size(j)
    FROM queueflow.jobs j WHERE id = ANY (p_ids);
END $$;

-- A function, so that job_states is planned and started only for a job that needs it.
CREATE FUNCTION queueflow.job_ending(p_id uuid) RETURNS TABLE (status text, error text, result text)
LANGUAGE plpgsql STABLE ROWS 1 AS $$
BEGIN
    RETURN QUERY SELECT j.status::text, j.error, j.result FROM queueflow.job_states j WHERE id = p_id;
END $$;

-- A name may appear twice; the last one counts.
CREATE FUNCTION queueflow.context_at(p_workflow_id uuid, p_seq bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT concat('{', string_agg(members, ','), '}') FROM (
        SELECT members FROM queueflow.context_parts
        WHERE workflow_id = p_workflow_id AND seq BETWEEN least(p_seq, 0) AND p_seq ORDER BY seq) parts);
END $$;

CREATE FUNCTION queueflow.jobs_of_step(p_workflow_id uuid, p_number integer, p_run integer)
RETURNS TABLE (id uuid, item integer)
LANGUAGE sql STABLE AS $$
    SELECT id, (step -> 'item')::integer FROM queueflow.jobs
    WHERE workflow_id = p_workflow_id AND (step -> 'number')::integer = p_number AND (step -> 'run')::integer = p_run
    OFFSET 0
$$;

-- A pending step shows as running once its work has left the queue.
CREATE VIEW queueflow.step_states AS
SELECT s.*, CASE
    WHEN s.status <> 'pending' OR NOT s.started THEN s.status
    WHEN s.job_id IS NULL OR s.items ->> 'completed' <> '0' OR s.items ->> 'failed' <> '0' OR EXISTS (
        -- A fan-out's items start in order, so its first few tell.
        SELECT FROM (SELECT id FROM queueflow.jobs_of_step(s.workflow_id, s.number, s.run) LIMIT 100) j
        WHERE (SELECT status FROM queueflow.job_states WHERE id = j.id) NOT IN ('pending', 'retrying')) THEN 'running'
    ELSE 'pending' END AS shown_status
FROM queueflow.steps s;

-- Deletes the contexts of those of the workflows that are gone and have no job left. A dead
-- letter can outlive its workflow, and is replayed with its _context.
CREATE FUNCTION queueflow.delete_unused_contexts(p_workflow_ids uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- Two transactions that each delete one of the last two jobs must not both leave the context.
    PERFORM pg_advisory_xact_lock(queueflow.lock_id('janitor', 'contexts'));
    DELETE FROM queueflow.context_parts WHERE workflow_id = ANY (ARRAY(
        SELECT DISTINCT w FROM unnest(p_workflow_ids) w
        WHERE (SELECT true FROM queueflow.workflows WHERE id = w) IS NULL
          AND (SELECT true FROM queueflow.jobs WHERE workflow_id = w LIMIT 1) IS NULL));
END $$;

-- Deletes those of the locked roots' families in which everything has ended, and returns the ids
-- of the workflows. Their jobs stay.
CREATE FUNCTION queueflow.delete_families(p_root_ids uuid[]) RETURNS uuid[]
LANGUAGE plpgsql AS $$
DECLARE
    ids     uuid[];
    ignored text;
BEGIN
    p_root_ids := ARRAY(
        SELECT id FROM queueflow.workflows root WHERE id = ANY (p_root_ids) AND (
            SELECT true FROM queueflow.workflows
            WHERE root_id = root.id AND parent_id IS NOT NULL AND status = 'running' LIMIT 1) IS NULL
          AND status <> 'running');
    ids := p_root_ids || ARRAY(SELECT id FROM queueflow.workflows WHERE root_id = ANY (p_root_ids) AND parent_id IS NOT NULL);

    WITH removed AS (
        DELETE FROM queueflow.workflows WHERE id = ANY (ids) RETURNING id, tenant, status, idempotency_key
    ), counted AS (
        INSERT INTO queueflow.count_deltas (tenant, queue, completed, failed, cancelled)
        SELECT tenant, '', -count(*) FILTER (WHERE status = 'completed'),
               -count(*) FILTER (WHERE status IN ('failed', 'partially_failed')), -count(*) FILTER (WHERE status = 'cancelled')
        FROM removed GROUP BY tenant
    )
    SELECT queueflow.free_keys(array_agg(tenant), array_agg(idempotency_key), array_agg(id)) INTO ignored
    FROM removed WHERE idempotency_key IS NOT NULL;
    DELETE FROM queueflow.steps WHERE workflow_id = ANY (ids);
    DELETE FROM queueflow.signals WHERE workflow_id = ANY (ids);
    PERFORM queueflow.delete_unused_contexts(ids);
    RETURN ids;
END $$;
