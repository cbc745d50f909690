-- PostgreSQL lets everyone call a new function, so each version that adds one must end like this.
REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA queueflow FROM PUBLIC;

-- A view's functions run as its reader. These are job_status's, and use nothing but their arguments.
GRANT EXECUTE ON FUNCTION queueflow.full_config, queueflow.reply_size, queueflow.bare_size, queueflow.waiting_status,
    queueflow.holds, queueflow.at_slot, queueflow.slot_of, queueflow.has_slot, queueflow.result_at TO PUBLIC;
