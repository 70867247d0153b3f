CREATE TABLE scan (
    parcel_id bigint NOT NULL REFERENCES parcel,
    region text NOT NULL,
    depot text NOT NULL,
    seen timestamptz NOT NULL
) PARTITION BY LIST (region);

CREATE TABLE scan_eu PARTITION OF scan FOR VALUES IN ('eu');
CREATE TABLE scan_us PARTITION OF scan FOR VALUES IN ('us');
CREATE INDEX ON scan (parcel_id, seen);
