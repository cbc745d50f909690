-- A later version, as one might be. It takes the busiest tables in an order that no request does.
ALTER TABLE queueflow.outcomes ADD COLUMN remark text;
ALTER TABLE queueflow.jobs ADD COLUMN remark text;
CREATE INDEX leases_by_claim ON queueflow.leases (claim_id) WHERE claim_id IS NOT NULL;

UPDATE queueflow.migrations SET compatible_from = version - 1 WHERE version = (SELECT max(version) FROM queueflow.migrations);
