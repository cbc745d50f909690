-- A commit whose wait for a synchronous standby was broken off shows on the primary, though a
-- failover would lose it. A repeat of its request finds the work done and writes nothing, so its
-- own commit would not wait either. Whoever answers for an earlier commit calls await_standby,
-- which writes something: the commit then waits until the standby has all that came before.

CREATE TABLE queueflow.fences (id uuid PRIMARY KEY); -- always empty

CREATE FUNCTION queueflow.await_standby() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    fence uuid;
BEGIN
    IF current_setting('synchronous_standby_names') <> '' AND pg_current_xact_id_if_assigned() IS NULL THEN
        INSERT INTO queueflow.fences VALUES (gen_random_uuid()) RETURNING id INTO fence;
        DELETE FROM queueflow.fences WHERE id = fence;
    END IF;
END $$;
