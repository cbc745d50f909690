-- Makes a job due now if it is waiting for a later time. A claim or cancel that gets there first
-- leaves nothing to do, and one that comes second finds the job where it has gone.
CREATE FUNCTION queueflow.promote_job(p_id uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    now timestamptz := clock_timestamp();
    job record;
BEGIN
    SELECT kind, created_at, queue INTO job FROM queueflow.jobs WHERE id = p_id;
    UPDATE queueflow.scheduled SET due = now
    WHERE (kind, created_at, id) = (job.kind, job.created_at, p_id) AND (due > now) IS TRUE;
    IF FOUND THEN
        UPDATE queueflow.attempts SET retry_at = now WHERE job_id = p_id AND retry_at > now;
        PERFORM queueflow.promote_due(job.queue, 1000);
    END IF;
END $$;

-- Removes the dedupe keys of jobs that are about to be deleted. A key stays if a newer job
-- has taken it or is taking it, or if it is a throttle's and its term is not over.
CREATE FUNCTION queueflow.forget_dedupe_keys(p_ids uuid[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM queueflow.dedupe_keys WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM queueflow.dedupe_keys k
                WHERE k.line = queueflow.line_of(j.tenant, j.queue, j.extras #>> '{dedupe,key}')
                  AND k.job_id = j.id AND (k.until > now()) IS NOT TRUE FOR UPDATE SKIP LOCKED)
        FROM queueflow.jobs j WHERE j.id = ANY (p_ids) AND j.extras ? 'dedupe'));
END $$;

-- Deletes up to p_max jobs of a locked root's family, and with the last of them the family.
-- Returns 'deleted' or 'more', or else what is in the way: a 'running' sub-workflow, or a 'live' job.
CREATE FUNCTION queueflow.delete_workflow(p_root_id uuid, p_max integer) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    family  uuid[];
    running boolean;
    jobs    uuid[];
BEGIN
    SELECT p_root_id || array_agg(id), bool_or(status = 'running') INTO family, running
    FROM queueflow.workflows WHERE root_id = p_root_id AND parent_id IS NOT NULL;
    IF running THEN
        RETURN 'running';
    END IF;
    jobs := ARRAY(SELECT id FROM queueflow.jobs WHERE workflow_id = ANY (family) LIMIT p_max);
    IF queueflow.delete_jobs(jobs, p_with_steps => true) < cardinality(jobs) THEN
        RETURN 'live';
    ELSIF cardinality(jobs) = p_max THEN
        RETURN 'more';
    END IF;
    PERFORM queueflow.delete_families(ARRAY[p_root_id]);
    RETURN 'deleted';
END $$;
