-- Tokens made by `queueflow key create`. They are random, so a plain hash protects them.
CREATE TABLE queueflow.access_keys (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    label      text NOT NULL,
    tenant     text COLLATE "C" NOT NULL, -- '' for a worker's key
    read_only  boolean NOT NULL,
    queues     text[],                    -- the only ones that a worker may serve
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
