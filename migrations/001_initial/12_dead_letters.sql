-- A row for each failed job.
CREATE TABLE queueflow.dead_letters (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job_id        uuid NOT NULL UNIQUE,
    created_at    timestamptz NOT NULL,
    kind          integer NOT NULL,
    is_step       boolean NOT NULL,
    tenant        text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    task          text COLLATE "C" NOT NULL,
    reason        text NOT NULL,
    error         text NOT NULL,
    replayed_at   timestamptz,
    replay_job_id uuid,
    line          uuid
);
CREATE INDEX dead_letters_holding ON queueflow.dead_letters (line)
    WHERE line IS NOT NULL AND replayed_at IS NULL AND NOT is_step;
CREATE INDEX dead_letters_open ON queueflow.dead_letters (kind, created_at, id)
    WHERE kind IS NOT NULL AND replayed_at IS NULL;
CREATE INDEX dead_letters_replayed ON queueflow.dead_letters (kind, created_at, id)
    WHERE replayed_at IS NOT NULL;
