-- lz4 is several times faster than the default, but needs PostgreSQL 14 and a build that has it.
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_settings
               WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)) THEN
        EXECUTE 'ALTER TABLE queueflow.jobs ALTER payload SET COMPRESSION lz4';
        EXECUTE 'ALTER TABLE queueflow.outcomes ALTER result SET COMPRESSION lz4';
        EXECUTE 'ALTER TABLE queueflow.completed_bundles ALTER results SET COMPRESSION lz4';
    END IF;
END $$;
